//! How PyTorch's kernels deal a tensor out to their threads.

use crate::lanes::Scalar;
use crate::{Stream, Values};

/// A stream as PyTorch's own kernel computes it, in which one block makes four elements that lie apart.
pub trait Strided: Stream {
    /// The quotient and the remainder of `index` by the [stride](Stream::stride) T.
    fn divide(&self, index: u32) -> [u32; 2];

    /// Elements `thread` + T (4 `number` + j), for j from 0 to 3.
    fn four(&self, thread: u32, number: u32) -> [Values<Self::Value, Scalar>; 4];
}
