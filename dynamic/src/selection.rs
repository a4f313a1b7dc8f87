//! The part of an array that a call makes, and how parameters are broadcast against it.

use isorand::array::Part;

use crate::error::{Error, Result};

/// What slices and integer indices pick from an array.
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
    /// The shape of the result.
    pub fn shape(&self) -> Vec<u64> {
        let mut shape = self.part.shape();
        self.dropped.iter().rev().for_each(|&axis| _ = shape.remove(axis));
        shape
    }

    /// The shape of each parameter, with a length of 1 for each dropped axis that falls among its own. It then
    /// broadcasts against the part as it did against the result.
    ///
    /// A parameter is given as its name, its shape and the rank of its list. That list is not broadcast, and nor is the
    /// array's last axis if it `has_vectors`.
    ///
    /// # Errors
    ///
    /// If one does not broadcast to the result, or if they would all broadcast to the whole array too, along other axes.
    pub fn align(
        &self,
        parameters: &[(&'static str, &[u64], usize)],
        has_vectors: bool,
    ) -> Result<Vec<Vec<u64>>> {
        let whole = self.part.whole_shape();
        let rank = whole.len().saturating_sub(has_vectors.into());
        let (mut shapes, mut moved, mut fit_the_whole) = (Vec::new(), None, true);
        for &(name, shape, list_rank) in parameters {
            let (batch, list) = shape.split_at(shape.len() - list_rank);
            let mismatch = || Error::Broadcast { name, shape: shape.into(), result: self.shape() };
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
                    return Err(mismatch());
                }
                if own != 1 && aligned.len() > list_rank + before {
                    moved = moved.or(Some((name, shape)));
                }
                fit_the_whole &= own == 1 || own == whole[rank - 1 - before];
                aligned.insert(0, own);
            }
            shapes.push(aligned);
        }
        match moved {
            Some((name, shape)) if fit_the_whole => {
                Err(Error::Ambiguous { name, shape: shape.into(), whole: whole.into() })
            }
            _ => Ok(shapes),
        }
    }
}
