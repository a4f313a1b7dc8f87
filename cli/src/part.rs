//! `--part`: NumPy's slices, less steps and new axes.

use anyhow::{Context, Result, bail};
use isorand_dynamic::Slice;

use crate::number::{List, bare, each, integer};

pub fn slices(text: &str) -> Result<List<Slice>> {
    each(bare(text).split(',').collect(), slice)
}

fn slice(text: &str) -> Result<Slice> {
    let bound = |text: &str| (!text.is_empty()).then(|| integer(text)).transpose();
    match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        ["..."] => Ok(Slice::Ellipsis),
        [index] => integer(index).ok().map(Slice::Index).context("expected 2:6, :, 3 or ..."),
        [start, end] | [start, end, ""] => Ok(Slice::Between(bound(start)?, bound(end)?)),
        _ => bail!("a slice cannot have a step"),
    }
}
