//! Where the elements of an array lie.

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
