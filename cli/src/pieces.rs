//! Cuts an array into pieces that fit in memory.

use std::ops::Range;

use isorand::array::Part;
pub use isorand_dynamic::count;

/// The shape of large pieces that `fit`, or else of single elements. It has ones, any length, and then
/// whole axes, so that the pieces follow each other in row-major order.
pub fn tile(shape: &[u64], fit: impl Fn(&[u64]) -> bool) -> Vec<u64> {
    let mut tile = vec![1; shape.len()];
    for (axis, &len) in shape.iter().enumerate().rev() {
        tile[axis] = len.max(1);
        while tile[axis] > 1 && !fit(&tile) {
            tile[axis] = 1 << (tile[axis] - 1).ilog2();
        }
        if tile[axis] < len {
            break;
        }
    }
    tile
}

/// The pieces of `part` that have at most the shape `tile`, in row-major order. An empty part has one.
pub fn cut(part: Part, tile: Vec<u64>) -> impl Iterator<Item = Part> {
    let grid: Vec<_> =
        part.shape().iter().zip(&tile).map(|(len, &own)| len.div_ceil(own)).collect();
    (0..count(&grid).max(1)).map(move |n| {
        let axes = part.ranges().iter().zip(&tile).zip(unravel(n, &grid)).enumerate();
        axes.fold(part.clone(), |piece, (axis, ((range, &len), place))| {
            let start = range.start + place * len;
            piece.along(axis, start..start + len.min(range.end - start)).expect("it is within")
        })
    })
}

/// The index of element number `n` of an array of this `shape`.
pub fn unravel(mut n: u64, shape: &[u64]) -> Vec<u64> {
    let mut index = shape.to_vec();
    for place in index.iter_mut().rev() {
        let len = (*place).max(1);
        (*place, n) = (n % len, n / len);
    }
    index
}

/// The number of the element at `index` of an array of this `shape`.
pub fn ravel(index: impl IntoIterator<Item = u64>, shape: &[u64]) -> u64 {
    index.into_iter().zip(shape).fold(0, |n, (place, len)| n * len + place)
}

/// The numbers in the whole array from the first element of `part` to its last.
pub fn span(part: &Part) -> Range<u64> {
    let (ranges, whole) = (part.ranges().iter(), part.whole_shape());
    if ranges.clone().any(Range::is_empty) {
        return 0..0;
    }
    let last = ravel(ranges.clone().map(|range| range.end - 1), whole);
    ravel(ranges.map(|range| range.start), whole)..last + 1
}

/// The step along each axis of a row-major array that is not empty.
pub fn strides(shape: &[u64]) -> Vec<u64> {
    (1..=shape.len()).map(|axis| count(&shape[axis..])).collect()
}

/// Where each element of a piece of this `shape` lies, in memory that has these `strides`.
pub fn offsets(shape: &[u64], strides: &[u64]) -> Vec<usize> {
    shape.iter().zip(strides).fold(vec![0], |outer, (&len, &stride)| {
        let mut inner = Vec::with_capacity(outer.len() * len as usize);
        for first in outer {
            inner.extend((0..len).map(|i| first + (i * stride) as usize));
        }
        inner
    })
}
