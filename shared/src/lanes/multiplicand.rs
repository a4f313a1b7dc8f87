//! The layout of a vector between Philox's rounds, which an instruction set chooses so as to save shuffles.
//!
//! x86 multiplies only every other 32-bit lane to 64 bits. Putting the halves of those products
//! back in their lanes costs more than the multiply, and Philox does that twenty times a block. So
//! an instruction set may keep the lanes in an arrangement of its own until the chain ends.

use core::ops::BitXor;

/// The lanes of `W`, in one of two arrangements. Only like arrangements can be xored.
pub trait Multiplicand<W>: Copy + BitXor<Output = Self> {
    /// `words` in the first arrangement, or in the second if `turned`.
    fn arrange(words: W, turned: bool) -> Self;

    /// The inverse of [`arrange`](Self::arrange).
    fn restore(self, turned: bool) -> W;

    /// The product with `factor`. The low half is arranged as `self` is, and the high half the
    /// other way.
    fn mul_wide(self, factor: u64) -> [Self; 2];

    /// As [`Vector::in_order`](super::Vector::in_order).
    fn in_order(self) -> Self;
}
