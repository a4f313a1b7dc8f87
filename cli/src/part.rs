//! `--part`: NumPy's slices and index arrays, less steps and new axes.

use anyhow::{Context, Result, anyhow, bail};
use isorand_dynamic::Slice;

use crate::input::Npy;
use crate::number::{List, bare, each, integer};

pub fn slices(text: &str) -> Result<List<Slice>> {
    each(bare(text).split(',').collect(), slice)
}

fn slice(text: &str) -> Result<Slice> {
    if let Some(path) = text.strip_prefix('@') {
        let array = Npy::open(path.as_ref()).and_then(Npy::into_array);
        return array.map(Slice::Array).map_err(|why| anyhow!("cannot read the file: {why:#}"));
    }
    let bound = |text: &str| (!text.is_empty()).then(|| integer(text)).transpose();
    match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        ["..."] => Ok(Slice::Ellipsis),
        [index] => {
            integer(index).ok().map(Slice::Index).context("expected 2:6, :, 3, @FILE or ...")
        }
        [start, end] | [start, end, ""] => Ok(Slice::Between(bound(start)?, bound(end)?)),
        _ => bail!("a slice cannot have a step"),
    }
}
