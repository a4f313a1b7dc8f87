//! Cuts a long job into pieces, which bounds the memory that it needs and lets it be interrupted.

use std::ops::{Range, RangeInclusive};
use std::time::{Duration, Instant};

use isorand::array::Part;
use isorand::internal::check_interrupt;

use crate::error::Result;

/// The values in the first piece of a fill on the CPU.
pub(crate) const FIRST: u64 = 1 << 18;

/// Pieces grow until one takes this long, so that threads and set-up cost little.
const BRISK: Duration = Duration::from_millis(30);

/// A range along each axis.
pub type Piece = [Range<u64>];

/// The least and the greatest number of elements in a piece.
pub(crate) type Lens = RangeInclusive<u64>;

type Work<'a> = &'a mut dyn FnMut(&Piece) -> Result<()>;

/// Calls `work` on pieces of `shape` in row-major order. The first has at most the least of these `lens`, and none
/// has more than the greatest.
pub(crate) fn for_each(shape: &[u64], lens: Lens, work: Work) -> Result<()> {
    let (total, mut done, mut most, mut brisk) = (count(shape), 0, *lens.start(), None);
    while done < total {
        check_interrupt()?;
        let (piece, began) = (next(shape, &mut done, most), Instant::now());
        work(&piece)?;
        // If the first piece is slow, that is set-up, which every piece repeats.
        let took = began.elapsed();
        if took < *brisk.get_or_insert(BRISK.max(2 * took)) {
            most = most.saturating_mul(4).min(*lens.end());
        }
    }
    Ok(())
}

/// The pieces of `part` that have at most `most` elements, in row-major order. An empty part is one piece.
pub fn cut(part: Part, most: u64) -> impl Iterator<Item = Part> {
    let (shape, mut done) = (part.shape(), 0);
    let (total, empty) = (count(&shape), shape.contains(&0).then(|| part.clone()));
    let next = move || (done < total).then(|| narrow(&part, &next(&shape, &mut done, most.max(1))));
    std::iter::from_fn(next).chain(empty)
}

/// The elements in a large piece of `shape` that `fits`, or else 1. It is given the shapes of such pieces.
pub fn largest(shape: &[u64], fits: impl Fn(&[u64]) -> bool) -> u64 {
    let mut piece = vec![1; shape.len()];
    for (axis, &len) in shape.iter().enumerate().rev() {
        piece[axis] = len.max(1);
        while piece[axis] > 1 && !fits(&piece) {
            piece[axis] = 1 << (piece[axis] - 1).ilog2();
        }
        if piece[axis] < len {
            break;
        }
    }
    count(&piece)
}

/// The largest block of at most `most` consecutive elements after those that are `done`, which then include it.
fn next(shape: &[u64], done: &mut u64, mut most: u64) -> Vec<Range<u64>> {
    let (mut ranges, mut first) = (vec![0..0; shape.len()], *done);
    for (range, &len) in ranges.iter_mut().zip(shape).rev() {
        let start = first % len;
        *range = start..start + most.min(len - start);
        (first, most) = (first / len, if *range == (0..len) { most / len } else { 1 });
    }
    *done += ranges.iter().map(|range| range.end - range.start).product::<u64>();
    ranges
}

/// The lengths of the pieces of a sequential call of `size` values. Each has `len`, but for the last, which takes in any
/// remainder. That gives the values of one long call even for PyTorch's blocks of normals.
pub fn lengths(size: u64, len: u64) -> impl Iterator<Item = usize> {
    let whole = size.checked_div(len).unwrap_or(0).saturating_sub(1);
    (0..whole).map(move |_| len).chain([size - whole * len]).map(|len| len as usize)
}

/// The `piece` of `part`, whose ranges count from the part's own start.
///
/// # Panics
///
/// Unless it lies within the whole array.
pub fn narrow(part: &Part, piece: &Piece) -> Part {
    piece.iter().zip(part.ranges()).enumerate().fold(part.clone(), |narrow, (axis, (own, all))| {
        narrow.along(axis, all.start + own.start..all.start + own.end).expect("it is within")
    })
}

/// The number of the element at `index` of an array of this `shape`.
pub fn ravel(index: impl IntoIterator<Item = u64>, shape: &[u64]) -> u64 {
    index.into_iter().zip(shape).fold(0, |n, (place, len)| n * len + place)
}

/// The numbers in the whole array from the first element of `part` to its last. It must have no index arrays.
pub fn span(part: &Part) -> Range<u64> {
    let (ranges, whole) = (part.ranges().iter(), part.whole_shape());
    if ranges.clone().any(Range::is_empty) {
        return 0..0;
    }
    let last = ravel(ranges.clone().map(|range| range.end - 1), whole);
    ravel(ranges.map(|range| range.start), whole)..last + 1
}

/// The step along each axis of an array of this `shape` in row-major order.
pub fn strides(shape: &[u64]) -> Vec<u64> {
    (1..=shape.len()).map(|axis| count(&shape[axis..])).collect()
}

/// The number of elements in an array of this `shape`, or `u64::MAX` if there are more.
#[inline]
pub fn count(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |count, &len| count.saturating_mul(len))
}
