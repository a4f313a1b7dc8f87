//! Words as a chain of wide multiplies wants them.
//!
//! x86 multiplies only every other 32-bit lane to 64 bits. Putting the halves of those products
//! back in their lanes costs more than the multiply, and Philox does that twenty times a block. So
//! an instruction set may keep the lanes in an arrangement of its own until the chain ends.

use core::ops::BitXor;

use super::{Pair, Word};

/// The lanes of `W`, in one of two arrangements. Only like arrangements can be xored.
#[doc(hidden)]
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

/// The [`Multiplicand`] of words whose lanes are best left where they are.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct InPlace<W>(W);

impl<W: Word> BitXor for InPlace<W> {
    type Output = Self;
    inline! { fn bitxor(self, other: Self) -> Self { Self(self.0 ^ other.0) } }
}

impl<W: Word> Multiplicand<W> for InPlace<W> {
    inline! {
        fn arrange(words: W, _: bool) -> Self { Self(words) }
        fn restore(self, _: bool) -> W { self.0 }
        fn in_order(self) -> Self { Self(self.0.in_order()) }
        fn mul_wide(self, factor: u64) -> [Self; 2] {
            let [low, high] = self.0.mul_wide(W::constant(factor));
            [Self(low), Self(high)]
        }
    }
}

impl<W, M: Multiplicand<W>> Multiplicand<Pair<W>> for Pair<M> {
    inline! {
        fn arrange(words: Pair<W>, turned: bool) -> Self {
            Pair(M::arrange(words.0, turned), M::arrange(words.1, turned))
        }
        fn restore(self, turned: bool) -> Pair<W> { Pair(self.0.restore(turned), self.1.restore(turned)) }
        fn in_order(self) -> Self { Pair(self.0.in_order(), self.1.in_order()) }
        fn mul_wide(self, factor: u64) -> [Self; 2] {
            Pair(self.0.mul_wide(factor), self.1.mul_wide(factor)).by_part()
        }
    }
}
