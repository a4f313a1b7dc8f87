//! The part of an array that a call makes, and how parameters are broadcast against it.

use std::fmt;
use std::ops::Range;

use isorand::DType;
use isorand::array::{ArrayError::Mismatch, Part};
use isorand::internal::{broadcast, pick, picks_components};

use crate::error::{Error, Result};
use crate::foreign::Foreign;
use crate::pieces::{Piece, count};

/// What NumPy takes between brackets for one axis, less steps, masks and new axes. Negative places count from the end.
#[derive(Clone, Debug, PartialEq)]
pub enum Slice {
    /// One place, whose axis the result lacks.
    Index(i128),
    /// The places from one bound up to another.
    Between(Option<i128>, Option<i128>),
    /// All of as many axes as the others leave.
    Ellipsis,
    /// An array of places, of any integer dtype and on either device. Several broadcast together.
    Array(Foreign),
}

impl Slice {
    /// Its range along an axis of length `len`, or else what is wrong.
    fn range(&self, len: u64, clamps: bool) -> std::result::Result<Range<u64>, String> {
        let len = i128::from(len);
        let place = |bound: i128, most, clamps| match bound + if bound < 0 { len } else { 0 } {
            place if clamps || (0..=most).contains(&place) => Ok(place.clamp(0, most) as u64),
            _ => Err(format!("{bound} is out of bounds")),
        };
        let (start, end) = match *self {
            Self::Index(index) => return place(index, len - 1, false).map(|at| at..at + 1),
            Self::Between(start, end) => (start.unwrap_or(0), end.unwrap_or(len)),
            Self::Ellipsis | Self::Array(_) => (0, len),
        };
        let (start, end) = (place(start, len, clamps)?, place(end, len, clamps)?);
        let range = (start <= end || clamps).then_some(start..end.max(start));
        range.ok_or_else(|| "the range is reversed".into())
    }
}

impl fmt::Display for Slice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = |bound: &Option<i128>| bound.map_or(String::new(), |bound| bound.to_string());
        match self {
            Self::Index(index) => write!(f, "{index}"),
            Self::Between(start, end) => write!(f, "{}:{}", bound(start), bound(end)),
            Self::Ellipsis => f.write_str("..."),
            Self::Array(array) => write!(f, "{array:?}"),
        }
    }
}

/// How the array of one parameter is broadcast.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The parameter.
    pub name: &'static str,
    /// The array's shape.
    pub shape: Vec<u64>,
    /// The last axes, which are never cut or broadcast: 1 for a list, and 2 for a matrix.
    pub list_rank: usize,
}

impl Layout {
    /// The axes that are broadcast.
    pub fn batch(&self) -> &[u64] {
        &self.shape[..self.shape.len().saturating_sub(self.list_rank)]
    }

    /// The number of values at each place of the batch.
    pub fn list_len(&self) -> u64 {
        count(&self.shape[self.batch().len()..])
    }

    /// What it gives to a `piece` of a shape that its batch broadcasts to.
    ///
    /// # Errors
    ///
    /// If it does not.
    pub fn block(&self, piece: &Piece) -> Result<Part> {
        let axes = self.batch().iter().enumerate().rev().zip(piece.iter().rev());
        let mut own = axes.filter(|&((_, &len), _)| len != 1);
        Ok(own.try_fold(Part::whole(&self.shape)?, |block, ((axis, _), range)| {
            block.along(axis, range.clone())
        })?)
    }

    /// The shape that the batches of `layouts` broadcast to, by NumPy's rules.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn broadcast<'a>(layouts: impl IntoIterator<Item = &'a Self>) -> Result<Vec<u64>> {
        Ok(broadcast(layouts.into_iter().map(|layout| (layout.name, layout.batch())))?)
    }
}

/// What slices, integer indices and index arrays pick from an array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    /// The elements. It has a range of length 1 for each integer index.
    pub part: Part,
    /// The axes of the integer indices, in order. The result lacks them.
    pub dropped: Vec<usize>,
}

impl From<Part> for Selection {
    fn from(part: Part) -> Self {
        Self { part, dropped: Vec::new() }
    }
}

impl Selection {
    /// The `rule` of the error for a parameter that does not fit the result.
    pub const BROADCAST: &str = "broadcast to the output's";

    /// What `slices` pick from the whole array `part`. If it `clamps`, as NumPy does, a range may pass the end of its axis.
    ///
    /// # Errors
    ///
    /// If there are too many slices or ellipses, or one does not suit its axis. Also those of [`Part::at`].
    pub fn new(mut part: Part, slices: &[Slice], clamps: bool) -> Result<Self> {
        let (shape, mut dropped, mut arrays) = (part.shape(), Vec::new(), Vec::new());
        let mut around = slices.split(|slice| *slice == Slice::Ellipsis);
        let (first, last) = (around.next().unwrap_or_default(), around.next().unwrap_or_default());
        if around.next().is_some() {
            return Err(Error::Part("can have only one ...".into()));
        } else if first.len() + last.len() > shape.len() {
            return Err(Error::Part(format!("has too many slices for the shape {shape:?}")));
        }
        for (axis, slice) in (0..).zip(first).chain((shape.len() - last.len()..).zip(last)) {
            let len = shape[axis];
            let what = || format!("has {slice} for axis {axis}, whose length is {len}");
            let refuse = |why| Error::Part(format!("{}: {why}", what()));
            part = part.along(axis, slice.range(len, clamps).map_err(refuse)?)?;
            dropped.extend(matches!(slice, Slice::Index(_)).then_some(axis));
            if let Slice::Array(array) = slice {
                arrays.push((axis, array.dtype(), array.raw()?));
                // An empty list has no integers to give it their dtype.
                if (array.dtype().is_float() || array.dtype() == DType::Bool)
                    && !array.shape().contains(&0)
                {
                    return Err(Error::Indices { axis, found: array.dtype() });
                }
            }
        }
        let Some(&(first_array, ..)) = arrays.first() else { return Ok(Self { part, dropped }) };

        // As in NumPy, the arrays' shape takes their place if they and any integers stand together. Otherwise it goes first.
        let is_index = |slice: &Slice| matches!(slice, Slice::Index(_) | Slice::Array(_));
        let runs = slices.split(|slice| !is_index(slice)).filter(|run| !run.is_empty()).count();
        let place = if runs == 1 { first_array } else { 0 };
        let part = pick(part, &arrays, place)?;
        let added = part.ranges().len() + arrays.len() - shape.len();
        for axis in &mut dropped {
            *axis -= arrays.iter().filter(|array| array.0 < *axis).count();
            *axis += if *axis < place { 0 } else { added };
        }
        Ok(Self { part, dropped })
    }

    /// The number of axes of the part that parameters are broadcast against: all, less that of any vectors.
    pub fn batch_rank(&self, has_vectors: bool) -> usize {
        self.part.ranges().len().saturating_sub((has_vectors && self.part.keeps_last_axis()).into())
    }

    /// The shape of the result.
    pub fn shape(&self) -> Vec<u64> {
        let mut shape = self.part.shape();
        self.dropped.iter().rev().for_each(|&axis| _ = shape.remove(axis));
        shape
    }

    /// The shape of each of `layouts`, with a length of 1 for each dropped axis that falls among its own. It then
    /// broadcasts against the part as it did against the result. The array's last axis is left out if it `has_vectors`.
    ///
    /// # Errors
    ///
    /// If one does not broadcast to the result, or if they would all broadcast to the whole array too, along other axes.
    pub fn align(&self, layouts: &[&Layout], has_vectors: bool) -> Result<Vec<Vec<u64>>> {
        let (whole, rank) = (self.part.whole_shape(), self.batch_rank(has_vectors));
        let (mut shapes, mut moved, mut fit_the_whole) =
            (Vec::new(), None, !self.part.has_indices());
        for layout @ &Layout { name, ref shape, list_rank } in layouts.iter().copied() {
            let (batch, list) = shape.split_at(layout.batch().len());
            if has_vectors && !self.part.keeps_last_axis() && batch.iter().any(|&len| len != 1) {
                return Err(picks_components(name, shape).into());
            }
            let (found, rule) = (|| shape.clone(), Self::BROADCAST);
            let mismatch = || Mismatch { name, found: found(), rule, expected: self.shape() };
            let mut axes = self.part.ranges()[..rank].iter().enumerate();
            let mut aligned = list.to_vec();
            for (before, &own) in batch.iter().rev().enumerate() {
                let range = loop {
                    match axes.next_back().ok_or_else(mismatch)? {
                        (axis, _) if self.dropped.contains(&axis) => aligned.insert(0, 1),
                        (_, range) => break range,
                    }
                };
                if own != 1 && own != range.end - range.start {
                    return Err(mismatch().into());
                }
                if own != 1 && aligned.len() > list_rank + before {
                    moved = moved.or(Some((name, shape)));
                }
                fit_the_whole = fit_the_whole && (own == 1 || own == whole[rank - 1 - before]);
                aligned.insert(0, own);
            }
            shapes.push(aligned);
        }
        match moved {
            Some((name, shape)) if fit_the_whole => {
                Err(Error::Ambiguous { name, shape: shape.clone(), whole: whole.into() })
            }
            _ => Ok(shapes),
        }
    }
}
