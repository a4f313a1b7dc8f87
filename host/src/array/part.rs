//! A block of an array, or the elements that index arrays pick from it.

use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use super::{ArrayError, MAX_RANK};
use crate::Result;
use crate::gpu::Buffer;
use crate::walk::Operand::{Offset, Position};
use crate::walk::Walk;

/// A range along each axis of an array. Some axes may be named by [arrays of indices](Self::at) instead.
///
/// ```
/// use isorand::array::Part;
///
/// // NumPy's `weight[:, 2752:5504]`.
/// let shard = Part::whole(&[4096, 11008])?.along(1, 2752..5504)?;
/// assert_eq!(shard.shape(), [4096, 2752]);
/// # Ok::<(), isorand::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    whole: Vec<u64>,
    ranges: Vec<Range<u64>>,
    pub(super) picks: Option<Arc<Picks>>,
}

/// What index arrays make of a whole array: another array, whose axes the ranges of the part then lie along.
#[derive(Debug)]
pub(super) struct Picks {
    /// The walk through that array. Its positions start at 0, and so do its offsets' addresses.
    pub walk: Walk,
    /// What the indices add to the position, for each element of the shape that they broadcast to.
    pub offsets: Offsets,
    pub names_last_axis: bool,
}

#[derive(Debug)]
pub(super) enum Offsets {
    Host(Vec<u64>),
    Gpu(Buffer<u64>),
}

/// Parts with index arrays are equal only if they come from one call of [`Part::at`].
impl PartialEq for Picks {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Picks {}

impl Part {
    /// All of an array of this `shape`.
    ///
    /// # Errors
    ///
    /// If it has more than [`MAX_RANK`] axes, or 2^64 elements or more.
    #[inline]
    pub fn whole(shape: &[u64]) -> Result<Self> {
        count(shape)?;
        Ok(Self {
            whole: shape.into(),
            ranges: shape.iter().map(|&len| 0..len).collect(),
            picks: None,
        })
    }

    /// The same, with this `range` of the whole array along `axis`. It may be empty.
    /// After [`at`](Self::at), the axes are those of what that has picked.
    ///
    /// # Errors
    ///
    /// If there is no such axis, or the range is reversed or passes its end.
    pub fn along(mut self, axis: usize, range: impl RangeBounds<u64>) -> Result<Self> {
        let picked = self
            .picks
            .as_ref()
            .map(|picks| Vec::from_iter(picks.walk.axes.iter().map(|own| own.len)));
        let shape = picked.as_ref().unwrap_or(&self.whole);
        let len =
            *shape.get(axis).ok_or_else(|| ArrayError::Axis { axis, shape: shape.clone() })?;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => u128::from(end) + 1,
            Bound::Excluded(&end) => end.into(),
            Bound::Unbounded => len.into(),
        };
        if end < start.into() || end > len.into() {
            return Err(ArrayError::Range { axis, start, end, len }.into());
        }
        self.ranges[axis] = start..end as u64;
        Ok(self)
    }

    /// The range along each axis.
    #[inline]
    pub fn ranges(&self) -> &[Range<u64>] {
        &self.ranges
    }

    /// The length of each range.
    #[inline]
    pub fn shape(&self) -> Vec<u64> {
        self.ranges.iter().map(|range| range.end - range.start).collect()
    }

    /// The shape of the whole array.
    #[inline]
    pub fn whole_shape(&self) -> &[u64] {
        &self.whole
    }

    /// The number of elements in the whole array, which is how far a fill moves a generator on.
    #[inline]
    pub fn whole_len(&self) -> u64 {
        self.whole.iter().fold(1, |len, &own| own.wrapping_mul(len))
    }

    /// Whether it has index arrays.
    #[inline]
    pub fn has_indices(&self) -> bool {
        self.picks.is_some()
    }

    /// Whether its last axis is that of the whole array, along which a vector lies. It is unless an index array names that.
    #[inline]
    pub fn keeps_last_axis(&self) -> bool {
        self.picks.as_ref().is_none_or(|picks| !picks.names_last_axis)
    }

    /// The same with index arrays. They name these `axes`, in rising order, and the `shape` that they broadcast to goes
    /// before the axis number `place` among the others.
    pub(super) fn with_offsets(
        mut self,
        axes: &[usize],
        place: usize,
        shape: &[u64],
        offsets: Offsets,
    ) -> Result<Self> {
        let mut walk = Walk::counting(&self.whole);
        for &axis in axes.iter().rev() {
            walk.axes.remove(axis);
            self.ranges.remove(axis);
        }
        walk.axes
            .splice(place..place, Walk::new(shape.iter().copied()).with_dense(Offset, 0, 8).axes);
        self.ranges.splice(place..place, shape.iter().map(|&len| 0..len));
        count(&self.shape())?;
        let names_last_axis = axes.last() == Some(&(self.whole.len() - 1));
        Ok(Self { picks: Some(Arc::new(Picks { walk, offsets, names_last_axis })), ..self })
    }

    /// Its walk, in an array whose first element is at position `start`. Any offsets' addresses start at 0.
    #[inline]
    pub(crate) fn walk(&self, start: u64) -> Walk {
        let mut walk = self
            .picks
            .as_ref()
            .map_or_else(|| Walk::counting(&self.whole), |picks| picks.walk.clone());
        walk.firsts[Position] = start;
        for (axis, range) in walk.axes.iter_mut().zip(&self.ranges) {
            (walk.firsts, axis.len) =
                (axis.advance(walk.firsts, range.start), range.end - range.start);
        }
        walk
    }
}

/// The number of elements in an array of this `shape`.
#[inline]
pub(crate) fn count(shape: &[u64]) -> Result<u64> {
    let product = shape.iter().try_fold(1u64, |product, &len| product.checked_mul(len));
    let count = if shape.contains(&0) { Some(0) } else { product };
    Ok(count.filter(|_| shape.len() <= MAX_RANK).ok_or_else(|| ArrayError::Shape(shape.into()))?)
}

/// The shape that these broadcast to by NumPy's rules. Each has a name, for the error.
///
/// # Errors
///
/// If there is none, or it is too large.
#[inline]
pub fn broadcast<'a>(
    shapes: impl IntoIterator<Item = (&'static str, &'a [u64])>,
) -> Result<Vec<u64>> {
    let mut common = Vec::new();
    for (name, shape) in shapes {
        let mut both = [vec![1; shape.len().saturating_sub(common.len())], common.clone()].concat();
        for (len, &own) in both.iter_mut().rev().zip(shape.iter().rev()) {
            if *len != 1 && own != 1 && own != *len {
                let (found, rule) = (shape.into(), "broadcast with the other parameters'");
                return Err(ArrayError::Mismatch { name, found, rule, expected: common }.into());
            }
            *len = if own == 1 { *len } else { own };
        }
        common = both;
    }
    count(&common).map(|_| common)
}

/// Refuses the parameter `name` unless its `shape` broadcasts to `target`.
#[inline]
pub(crate) fn require_broadcast(name: &'static str, shape: &[u64], target: &[u64]) -> Result<()> {
    let mut pairs = shape.iter().rev().zip(target.iter().rev());
    if shape.len() <= target.len() && pairs.all(|(&own, &len)| own == 1 || own == len) {
        return Ok(());
    }
    let (found, expected) = (shape.into(), target.into());
    Err(ArrayError::Mismatch { name, found, rule: "broadcast to", expected }.into())
}
