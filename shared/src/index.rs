//! The index of a block or of a value, in each lane.

use crate::lanes::{Lanes, Word};

/// A 64-bit index in each lane, kept as two halves.
///
/// Only the low half changes within a fill's inner loop, so whatever a generator computes from the
/// high half is hoisted out of it.
#[derive(Clone, Copy)]
pub struct Index<L: Lanes> {
    /// Bits 0 to 31.
    pub low: L::U32,
    /// Bits 32 to 63.
    pub high: L::U32,
}

impl<L: Lanes> Index<L> {
    /// The index in each lane of `wide`.
    #[inline(always)]
    pub fn new(wide: L::U64) -> Self {
        let [low, high] = L::split(wide);
        Self { low, high }
    }

    /// `index` in every lane.
    #[inline(always)]
    pub fn splat(index: u64) -> Self {
        Self { low: Word::constant(index), high: Word::constant(index >> 32) }
    }

    /// The index as 64-bit lanes.
    #[inline(always)]
    pub fn wide(self) -> L::U64 {
        L::join(self.low, self.high)
    }

    /// Twice the index, plus `bit`.
    #[inline(always)]
    pub(crate) fn doubled(self, bit: u64) -> Self {
        Self { low: self.low << 1 | Word::constant(bit), high: self.high << 1 | self.low >> 31 }
    }

    /// The index divided by `divisor`, a power of two less than 2^32.
    #[inline(always)]
    pub fn quotient(self, divisor: usize) -> Self {
        match divisor.trailing_zeros() {
            0 => self,
            n => Self { low: self.low >> n | self.high << (32 - n), high: self.high >> n },
        }
    }
}
