//! One lane: the reference, and the GPU thread.

use super::in_place::InPlace;
use super::{Float, Lanes, Mask, Precision, Vector, Word, single};

/// The [`Lanes`] of plain `u32`, `u64`, `f32` and `f64`.
#[derive(Clone, Copy, Debug)]
pub struct Scalar;

impl Lanes for Scalar {
    type U32 = u32;
    type U64 = u64;
    type F32 = f32;
    type F64 = f64;

    #[inline(always)]
    fn join(low: u32, high: u32) -> u64 {
        u64::from(high) << 32 | u64::from(low)
    }

    #[inline(always)]
    fn split(word: u64) -> [u32; 2] {
        [word as u32, (word >> 32) as u32]
    }

    #[inline(always)]
    fn widen(x: f32) -> f64 {
        x.into()
    }

    #[inline(always)]
    fn narrow(x: f64) -> f32 {
        x as f32
    }

    // On the GPU a call would pass its arguments through a stack frame.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    fn outline<R>(f: impl FnOnce() -> R) -> R {
        f()
    }
}

impl Mask for bool {
    inline! {
        fn splat(value: bool) -> Self { value }
        fn any(self) -> bool { self }
    }
}

impl Precision for f32 {
    const DIGITS: u32 = Self::MANTISSA_DIGITS;

    inline! {
        fn from_f64(x: f64) -> Self { x as Self }
        fn pick(single: &'static [f32], _: &'static [f64]) -> &'static [Self] { single }
    }
}

impl Precision for f64 {
    const DIGITS: u32 = Self::MANTISSA_DIGITS;

    inline! {
        fn from_f64(x: f64) -> Self { x }
        fn pick(_: &'static [f32], double: &'static [f64]) -> &'static [Self] { double }
    }
}

macro_rules! vectors {
    ($($scalar:ty),*) => {$(
        impl Vector for $scalar {
            type Scalar = Self;
            type Mask = bool;
            const LANES: usize = 1;

            inline! {
                fn splat(value: Self) -> Self { value }
                fn load(from: &[Self]) -> Self { from[0] }
                fn store(self, to: &mut [Self]) { to[0] = self }
                fn zip(self, other: Self) -> [Self; 2] { [self, other] }
                fn unzip(self, other: Self) -> [Self; 2] { [self, other] }
                fn select(mask: bool, yes: Self, no: Self) -> Self { if mask { yes } else { no } }
                fn equals(self, other: Self) -> bool { self == other }
                fn below(self, other: Self) -> bool { self < other }
            }
        }
    )*};
}

vectors!(u32, u64, f32, f64);

macro_rules! widths {
    ($($word:ident, $signed:ty, $float:ident, $target:ident;)*) => {$(
        impl Word for $word {
            type Multiplicand = InPlace<Self>;

            inline! {
                fn lanes_in(mask: bool) -> u32 { mask.into() }
                fn constant(value: u64) -> Self { value as Self }
                fn wrapping_add(self, other: Self) -> Self { self.wrapping_add(other) }
                fn wrapping_sub(self, other: Self) -> Self { self.wrapping_sub(other) }
                fn wrapping_mul(self, other: Self) -> Self { self.wrapping_mul(other) }
                fn mul_wide(self, other: Self) -> [Self; 2] { $target::mul_wide(self, other) }
                fn shl_by(self, counts: Self) -> Self { $target::shl_by(self, counts) }
                fn shr_by(self, counts: Self) -> Self { self.unbounded_shr(shift_count(counts)) }
            }
        }

        impl Float for $float {
            type Bits = $word;

            inline! {
                fn to_bits(self) -> $word { self.to_bits() }
                fn from_bits(bits: $word) -> Self { Self::from_bits(bits) }
                fn from_unsigned(word: $word) -> Self { word as Self }
                fn from_signed(word: $word) -> Self { word as $signed as Self }
                fn fma(self, factor: Self, term: Self) -> Self { $target::fma(self, factor, term) }
                fn sqrt(self) -> Self { $target::sqrt(self) }
                fn floor(self) -> Self { $target::floor(self) }
                fn at_most(self, other: Self) -> bool { self <= other }
                #[cfg(target_arch = "nvptx64")]
                fn capped(self, ceiling: Self) -> Self { self.min(ceiling) }
            }
        }
    )*};
}

widths! {
    u32, i32, f32, single;
    u64, i64, f64, double;
}

/// A count in 32 bits, that shifts as far. Given `if count < 64` on all 64, LLVM emits a bare PTX
/// shift, which would clamp the count but sees only its low half.
#[inline(always)]
fn shift_count(count: impl Into<u64>) -> u32 {
    let [low, high] = Scalar::split(count.into());
    low | high.min(1) << 6
}

/// The operations on 64 bits that `core` does not spell the same way on every target.
mod double {
    #[cfg(target_arch = "nvptx64")]
    pub use core::f64::math::{floor, mul_add as fma, sqrt};

    #[cfg(not(target_arch = "nvptx64"))]
    pub use libm::{floor, fma, sqrt};

    #[inline(always)]
    pub fn mul_wide(a: u64, b: u64) -> [u64; 2] {
        a.carrying_mul(b, 0).into()
    }

    #[inline(always)]
    pub fn shl_by(word: u64, count: u64) -> u64 {
        word.unbounded_shl(super::shift_count(count))
    }
}
