//! `--part`: NumPy's slices, and the block of an array that they select.

use std::ops::Range;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use isorand::array::Part;
use isorand_dynamic::Selection;

use crate::number::integer;

/// What NumPy takes between brackets, less steps and new axes. Each item is kept as typed, for errors.
#[derive(Clone, Default)]
pub struct Slices(Vec<(String, Slice)>);

#[derive(Clone, Copy, PartialEq)]
enum Slice {
    Index(i128),
    Between(Option<i128>, Option<i128>),
    Ellipsis,
}

impl FromStr for Slices {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().trim_start_matches(['[', '(']).trim_end_matches([']', ')']).trim();
        let items = text.strip_suffix(',').unwrap_or(text).split(',').map(str::trim);
        let read = |item: &str| match slice(item) {
            Ok(slice) => Ok((item.to_owned(), slice)),
            Err(why) => Err(format!("at {item:?}, {why}")),
        };
        items.map(read).collect::<Result<_, _>>().map(Self)
    }
}

fn slice(text: &str) -> Result<Slice, String> {
    let bound = |text: &str| (!text.is_empty()).then(|| integer(text)).transpose();
    match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        ["..."] => Ok(Slice::Ellipsis),
        [index] => integer(index).map(Slice::Index).map_err(|_| "expected 2:6, :, 3 or ...".into()),
        [start, end] | [start, end, ""] => Ok(Slice::Between(bound(start)?, bound(end)?)),
        _ => Err("a slice cannot have a step".into()),
    }
}

impl Slice {
    /// Unlike NumPy it clamps nothing, since a shard that is silently short is a fault that hides.
    fn range(self, len: u64) -> Result<Range<u64>> {
        let place = |bound: i128, most: i128| {
            let place = if bound < 0 { bound + i128::from(len) } else { bound };
            ensure!((0..=most).contains(&place), "{bound} is out of bounds");
            Ok(place as u64)
        };
        let (start, end) = match self {
            Self::Index(index) => place(index, i128::from(len) - 1).map(|at| (at, at + 1))?,
            Self::Between(start, end) => (
                start.map_or(Ok(0), |start| place(start, len.into()))?,
                end.map_or(Ok(len), |end| place(end, len.into()))?,
            ),
            Self::Ellipsis => (0, len),
        };
        ensure!(start <= end, "the range is reversed");
        Ok(start..end)
    }
}

impl Slices {
    /// The block of the whole array `part` that is printed.
    pub fn select(&self, mut part: Part) -> Result<Selection> {
        let shape = part.shape();
        let mut around = self.0.split(|(_, slice)| *slice == Slice::Ellipsis);
        let (first, last) = (around.next().unwrap_or_default(), around.next().unwrap_or_default());
        ensure!(around.next().is_none(), "--part can have only one ...");
        let given = first.len() + last.len();
        ensure!(given <= shape.len(), "--part has too many slices for the shape {shape:?}");
        let mut dropped = Vec::new();
        for (axis, (text, slice)) in (0..).zip(first).chain((shape.len() - last.len()..).zip(last))
        {
            let len = shape[axis];
            let place = || format!("--part has {text} for axis {axis}, whose length is {len}");
            part = part.along(axis, slice.range(len).with_context(place)?)?;
            dropped.extend(matches!(slice, Slice::Index(_)).then_some(axis));
        }
        Ok(Selection { part, dropped })
    }
}
