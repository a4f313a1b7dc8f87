//! The plainest [`Multiplicand`].

use core::ops::BitXor;

use super::{Multiplicand, Word};

/// The [`Multiplicand`] of words whose lanes are best left where they are.
#[derive(Clone, Copy)]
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
