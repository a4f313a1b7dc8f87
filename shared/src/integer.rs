//! The eight integer types.

use num_traits::PrimInt;

use crate::lanes::{Lanes, Word};
use crate::{Element, Values};

/// An integer type of 8 to 64 bits, signed or not. Its arithmetic is that of `num_traits`.
pub trait Integer: Element + PrimInt + Into<i128> + TryFrom<i128> {
    /// The type of the same width without a sign.
    type Unsigned: Integer;

    /// Words that are wide enough for one value in each of the lanes `L`.
    #[doc(hidden)]
    type Word<L: Lanes>: Word;

    /// The words with these low and high halves. A narrow type drops the high one.
    #[doc(hidden)]
    fn word<L: Lanes>(halves: [L::U32; 2]) -> Self::Word<L>;

    /// The values whose bit patterns are the low bits of `word`.
    #[doc(hidden)]
    fn values<L: Lanes>(word: Self::Word<L>) -> Values<Self, L>;

    /// The low and high halves of the bit patterns of `values`, zero-extended.
    #[doc(hidden)]
    fn halves<L: Lanes>(values: Values<Self, L>) -> [L::U32; 2];
}

macro_rules! integers {
    ($($($integer:ident $unsigned:ident),* in $word:ident: |$halves:pat_param| $join:expr, |$values:ident| $split:expr;)*) => {$($(
        impl Integer for $integer {
            type Unsigned = $unsigned;
            type Word<L: Lanes> = L::$word;

            #[inline(always)]
            fn word<L: Lanes>($halves: [L::U32; 2]) -> L::$word { $join }

            #[inline(always)]
            fn values<L: Lanes>(word: L::$word) -> L::$word { word & Word::constant(Self::DTYPE.mask()) }

            #[inline(always)]
            fn halves<L: Lanes>($values: L::$word) -> [L::U32; 2] { $split }
        }
    )*)*};
}

integers! {
    i8 u8, i16 u16, i32 u32, u8 u8, u16 u16, u32 u32 in U32: |[low, _]| low, |values| [values, Word::constant(0)];
    i64 u64, u64 u64 in U64: |[low, high]| L::join(low, high), |values| L::split(values);
}

/// An [`Integer`] of 32 or 64 bits, which are the ones that counts come in, and that frameworks draw ranges in.
pub trait WordSized: Integer {}

impl WordSized for i32 {}
impl WordSized for u32 {}
impl WordSized for i64 {}
impl WordSized for u64 {}
