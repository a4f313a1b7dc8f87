//! One lane, on an x86 processor that has a fused multiply-add.
//!
//! The baseline x86-64 has none, so [`Scalar`] computes it in software. The types here are private,
//! and [`run`] names them only after the instruction has been detected.

#![allow(unsafe_code)]

use core::arch::x86_64::*;
use core::ops::{Add, Div, Mul, Neg, Sub};

use super::{Float, Lanes, OneLane, Scalar, Vector};

cpufeatures::new!(detected, "fma");

/// Runs `work` with the processor's FMA if it has one.
#[inline(always)]
pub fn run<W: OneLane>(work: W) -> W::Output {
    if detected::get() {
        Fma::outline(
            #[inline(always)]
            move || work.run::<Fma>(),
        )
    } else {
        Scalar::outline(
            #[inline(always)]
            move || work.run::<Scalar>(),
        )
    }
}

#[derive(Clone, Copy)]
struct Fma;

impl Lanes for Fma {
    type U32 = u32;
    type U64 = u64;
    type F32 = Fused<f32>;
    type F64 = Fused<f64>;

    inline! {
        fn join(low: u32, high: u32) -> u64 { Scalar::join(low, high) }
        fn split(word: u64) -> [u32; 2] { Scalar::split(word) }
        fn widen(x: Fused<f32>) -> Fused<f64> { Fused(Scalar::widen(x.0)) }
        fn narrow(x: Fused<f64>) -> Fused<f32> { Fused(Scalar::narrow(x.0)) }
    }

    #[inline(always)]
    fn outline<R>(f: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "fma")]
        fn with_fma<R>(f: impl FnOnce() -> R) -> R {
            f()
        }

        // SAFETY: FMA was detected, as the module's comment explains.
        unsafe { with_fma(f) }
    }
}

/// A float whose `fma`, `sqrt` and `floor` are one instruction each.
#[derive(Clone, Copy)]
struct Fused<F>(F);

macro_rules! operators {
    ($($operator:ident $method:ident $(($other:ident))?),*) => {$(
        impl<F: Float> $operator for Fused<F> {
            type Output = Self;

            #[inline(always)]
            fn $method(self $(, $other: Self)?) -> Self {
                Self(self.0.$method($($other.0)?))
            }
        }
    )*};
}

operators!(Add add(other), Sub sub(other), Mul mul(other), Div div(other), Neg neg);

impl<F: Vector<Scalar = F, Mask = bool> + Default> Vector for Fused<F> {
    type Scalar = F;
    type Mask = bool;
    const LANES: usize = 1;

    inline! {
        fn splat(value: F) -> Self { Self(value) }
        fn load(from: &[F]) -> Self { Self(from[0]) }
        fn store(self, to: &mut [F]) { to[0] = self.0 }
        fn zip(self, other: Self) -> [Self; 2] { [self, other] }
        fn unzip(self, other: Self) -> [Self; 2] { [self, other] }
        fn select(mask: bool, yes: Self, no: Self) -> Self { core::hint::select_unpredictable(mask, yes, no) }
        fn equals(self, other: Self) -> bool { self.0.equals(other.0) }
        fn below(self, other: Self) -> bool { self.0.below(other.0) }
    }
}

macro_rules! floats {
    ($($float:ty: $word:ty, $put:ident, $get:ident, $fma:ident, $sqrt:ident, $floor:ident;)*) => {$(
        impl Float for Fused<$float> {
            type Bits = $word;

            inline! {
                fn to_bits(self) -> $word { self.0.to_bits() }
                fn from_bits(bits: $word) -> Self { Self(Float::from_bits(bits)) }
                fn from_unsigned(word: $word) -> Self { Self(Float::from_unsigned(word)) }
                fn from_signed(word: $word) -> Self { Self(Float::from_signed(word)) }
                fn at_most(self, other: Self) -> bool { self.0 <= other.0 }
                fn fma(self, factor: Self, term: Self) -> Self {
                    // SAFETY: FMA was detected.
                    Self(unsafe { $get($fma($put(self.0), $put(factor.0), $put(term.0))) })
                }
                fn sqrt(self) -> Self {
                    // SAFETY: FMA was detected, and it implies SSE2.
                    Self(unsafe { $get($sqrt($put(self.0))) })
                }
                fn floor(self) -> Self {
                    // SAFETY: FMA was detected, and it implies SSE4.1.
                    Self(unsafe { $get($floor($put(self.0))) })
                }
            }
        }
    )*};
}

floats! {
    f32: u32, _mm_set1_ps, _mm_cvtss_f32, _mm_fmadd_ps, _mm_sqrt_ps, _mm_floor_ps;
    f64: u64, _mm_set1_pd, _mm_cvtsd_f64, _mm_fmadd_pd, _mm_sqrt_pd, _mm_floor_pd;
}
