//! Four lanes of NEON.

use std::arch::aarch64::*;

use isorand_core::internal::InPlace;
use isorand_core::lanes::{Float, Lanes, Mask, Pair, Vector, Word};

use super::registers::long_multiply;

features!(is_aarch64_feature_detected: "neon");

#[derive(Clone, Copy)]
pub struct Neon;

register!(U32(uint32x4_t): BitAnd bitand vandq_u32, BitOr bitor vorrq_u32, BitXor bitxor veorq_u32);
register!(U64(uint64x2_t): BitAnd bitand vandq_u64, BitOr bitor vorrq_u64, BitXor bitxor veorq_u64);
register!(F32(float32x4_t):
    Add add vaddq_f32, Sub sub vsubq_f32, Mul mul vmulq_f32, Div div vdivq_f32);
register!(F64(float64x2_t):
    Add add vaddq_f64, Sub sub vsubq_f64, Mul mul vmulq_f64, Div div vdivq_f64);
register!(Bools32(uint32x4_t):
    BitAnd bitand vandq_u32, BitOr bitor vorrq_u32, BitXor bitxor veorq_u32);
register!(Bools64(uint64x2_t):
    BitAnd bitand vandq_u64, BitOr bitor vorrq_u64, BitXor bitxor veorq_u64);
derived_operators!(words: U32, U64; floats: F32, F64; masks: Bools32, Bools64);

impl Lanes for Neon {
    type U32 = U32;
    type U64 = Pair<U64>;
    type F32 = F32;
    type F64 = Pair<F64>;
    const REGISTERS: usize = 32;

    intrinsics! {
        #[long]
        fn join(low: U32, high: U32) -> Pair<U64> {
            let [first, second] = low.zip(high);
            Pair(U64(vreinterpretq_u64_u32(first.0)), U64(vreinterpretq_u64_u32(second.0)))
        }
        #[long]
        fn split(word: Pair<U64>) -> [U32; 2] {
            let (a, b) = (vreinterpretq_u32_u64(word.0.0), vreinterpretq_u32_u64(word.1.0));
            U32(a).unzip(U32(b))
        }
        #[long]
        fn widen(x: F32) -> Pair<F64> {
            Pair(F64(vcvt_f64_f32(vget_low_f32(x.0))), F64(vcvt_high_f64_f32(x.0)))
        }
        #[long]
        fn narrow(x: Pair<F64>) -> F32 { F32(vcvt_high_f32_f64(vcvt_f32_f64(x.0.0), x.1.0)) }
    }

    #[inline(always)]
    fn outline<R>(f: impl FnOnce() -> R) -> R {
        outline(f)
    }
}

impl Mask for Bools32 {
    intrinsics! {
        fn splat(value: bool) -> Self { Self(vdupq_n_u32(if value { !0 } else { 0 })) }
        fn any(self) -> bool { vmaxvq_u32(self.0) != 0 }
    }
}

impl Vector for U32 {
    type Scalar = u32;
    type Mask = Bools32;
    const LANES: usize = 4;

    intrinsics! {
        fn splat(value: u32) -> Self { Self(vdupq_n_u32(value)) }
        fn load(from: &[u32]) -> Self { Self(vld1q_u32(from[..4].as_ptr())) }
        fn store(self, to: &mut [u32]) { vst1q_u32(to[..4].as_mut_ptr(), self.0) }
        #[long]
        fn zip(self, other: Self) -> [Self; 2] {
            [Self(vzip1q_u32(self.0, other.0)), Self(vzip2q_u32(self.0, other.0))]
        }
        #[long]
        fn unzip(self, other: Self) -> [Self; 2] {
            [Self(vuzp1q_u32(self.0, other.0)), Self(vuzp2q_u32(self.0, other.0))]
        }
        fn select(mask: Bools32, yes: Self, no: Self) -> Self {
            Self(vbslq_u32(mask.0, yes.0, no.0))
        }
        fn equals(self, other: Self) -> Bools32 { Bools32(vceqq_u32(self.0, other.0)) }
        fn below(self, other: Self) -> Bools32 { Bools32(vcltq_u32(self.0, other.0)) }
    }
}

impl Word for U32 {
    type Multiplicand = InPlace<Self>;

    intrinsics! {
        fn lanes_in(mask: Self::Mask) -> u32 { vaddvq_u32(vandq_u32(mask.0, Self::load(&[1, 2, 4, 8]).0)) }
        fn constant(value: u64) -> Self { Self::splat(value as u32) }
        fn wrapping_add(self, other: Self) -> Self { Self(vaddq_u32(self.0, other.0)) }
        fn wrapping_sub(self, other: Self) -> Self { Self(vsubq_u32(self.0, other.0)) }
        fn wrapping_mul(self, other: Self) -> Self { Self(vmulq_u32(self.0, other.0)) }
        #[long]
        fn mul_wide(self, other: Self) -> [Self; 2] {
            let front = vmull_u32(vget_low_u32(self.0), vget_low_u32(other.0));
            Neon::split(Pair(U64(front), U64(vmull_high_u32(self.0, other.0))))
        }
        fn shl_by(self, counts: Self) -> Self {
            // The instruction reads only the low byte of a count, as signed.
            Self(vshlq_u32(self.0, vreinterpretq_s32_u32(counts.lesser(Self::splat(32)).0)))
        }
        fn shr_by(self, counts: Self) -> Self {
            let counts = vreinterpretq_s32_u32(counts.lesser(Self::splat(32)).0);
            Self(vshlq_u32(self.0, vnegq_s32(counts)))
        }
    }
}

impl Vector for F32 {
    type Scalar = f32;
    type Mask = Bools32;
    const LANES: usize = 4;

    intrinsics! {
        fn splat(value: f32) -> Self { Self(vdupq_n_f32(value)) }
        fn load(from: &[f32]) -> Self { Self(vld1q_f32(from[..4].as_ptr())) }
        fn store(self, to: &mut [f32]) { vst1q_f32(to[..4].as_mut_ptr(), self.0) }
        #[long]
        fn zip(self, other: Self) -> [Self; 2] {
            [Self(vzip1q_f32(self.0, other.0)), Self(vzip2q_f32(self.0, other.0))]
        }
        #[long]
        fn unzip(self, other: Self) -> [Self; 2] {
            [Self(vuzp1q_f32(self.0, other.0)), Self(vuzp2q_f32(self.0, other.0))]
        }
        fn select(mask: Bools32, yes: Self, no: Self) -> Self {
            Self(vbslq_f32(mask.0, yes.0, no.0))
        }
        fn equals(self, other: Self) -> Bools32 { Bools32(vceqq_f32(self.0, other.0)) }
        fn below(self, other: Self) -> Bools32 { Bools32(vcltq_f32(self.0, other.0)) }
    }
}

impl Float for F32 {
    type Bits = U32;

    intrinsics! {
        fn to_bits(self) -> U32 { U32(vreinterpretq_u32_f32(self.0)) }
        fn from_bits(bits: U32) -> Self { Self(vreinterpretq_f32_u32(bits.0)) }
        fn from_unsigned(word: U32) -> Self { Self(vcvtq_f32_u32(word.0)) }
        #[long]
        fn from_signed(word: U32) -> Self { Self(vcvtq_f32_s32(vreinterpretq_s32_u32(word.0))) }
        fn fma(self, factor: Self, term: Self) -> Self { Self(vfmaq_f32(term.0, self.0, factor.0)) }
        fn sqrt(self) -> Self { Self(vsqrtq_f32(self.0)) }
        fn floor(self) -> Self { Self(vrndmq_f32(self.0)) }
        fn at_most(self, other: Self) -> Bools32 { Bools32(vcleq_f32(self.0, other.0)) }
    }
}

impl Mask for Bools64 {
    intrinsics! {
        fn splat(value: bool) -> Self { Self(vdupq_n_u64(if value { !0 } else { 0 })) }
        fn any(self) -> bool { vmaxvq_u32(vreinterpretq_u32_u64(self.0)) != 0 }
    }
}

impl Vector for U64 {
    type Scalar = u64;
    type Mask = Bools64;
    const LANES: usize = 2;

    intrinsics! {
        fn splat(value: u64) -> Self { Self(vdupq_n_u64(value)) }
        fn load(from: &[u64]) -> Self { Self(vld1q_u64(from[..2].as_ptr())) }
        fn store(self, to: &mut [u64]) { vst1q_u64(to[..2].as_mut_ptr(), self.0) }
        #[long]
        fn zip(self, other: Self) -> [Self; 2] {
            [Self(vzip1q_u64(self.0, other.0)), Self(vzip2q_u64(self.0, other.0))]
        }
        #[long]
        fn unzip(self, other: Self) -> [Self; 2] {
            [Self(vuzp1q_u64(self.0, other.0)), Self(vuzp2q_u64(self.0, other.0))]
        }
        fn select(mask: Bools64, yes: Self, no: Self) -> Self {
            Self(vbslq_u64(mask.0, yes.0, no.0))
        }
        fn equals(self, other: Self) -> Bools64 { Bools64(vceqq_u64(self.0, other.0)) }
        fn below(self, other: Self) -> Bools64 { Bools64(vcltq_u64(self.0, other.0)) }
    }
}

impl Word for U64 {
    type Multiplicand = InPlace<Self>;

    intrinsics! {
        fn lanes_in(mask: Self::Mask) -> u32 { vaddvq_u64(vandq_u64(mask.0, Self::load(&[1, 2]).0)) as u32 }
        fn constant(value: u64) -> Self { Self::splat(value) }
        fn wrapping_add(self, other: Self) -> Self { Self(vaddq_u64(self.0, other.0)) }
        fn wrapping_sub(self, other: Self) -> Self { Self(vsubq_u64(self.0, other.0)) }
        #[long]
        fn mul_wide(self, other: Self) -> [Self; 2] {
            long_multiply(self, other, #[inline(always)] |a, b| {
                Self(vmull_u32(vmovn_u64(a.0), vmovn_u64(b.0)))
            })
        }
        fn shl_by(self, counts: Self) -> Self {
            Self(vshlq_u64(self.0, vreinterpretq_s64_u64(counts.lesser(Self::splat(64)).0)))
        }
        fn shr_by(self, counts: Self) -> Self {
            let counts = vreinterpretq_s64_u64(counts.lesser(Self::splat(64)).0);
            Self(vshlq_u64(self.0, vnegq_s64(counts)))
        }
    }
}

impl Vector for F64 {
    type Scalar = f64;
    type Mask = Bools64;
    const LANES: usize = 2;

    intrinsics! {
        fn splat(value: f64) -> Self { Self(vdupq_n_f64(value)) }
        fn load(from: &[f64]) -> Self { Self(vld1q_f64(from[..2].as_ptr())) }
        fn store(self, to: &mut [f64]) { vst1q_f64(to[..2].as_mut_ptr(), self.0) }
        #[long]
        fn zip(self, other: Self) -> [Self; 2] {
            [Self(vzip1q_f64(self.0, other.0)), Self(vzip2q_f64(self.0, other.0))]
        }
        #[long]
        fn unzip(self, other: Self) -> [Self; 2] {
            [Self(vuzp1q_f64(self.0, other.0)), Self(vuzp2q_f64(self.0, other.0))]
        }
        fn select(mask: Bools64, yes: Self, no: Self) -> Self {
            Self(vbslq_f64(mask.0, yes.0, no.0))
        }
        fn equals(self, other: Self) -> Bools64 { Bools64(vceqq_f64(self.0, other.0)) }
        fn below(self, other: Self) -> Bools64 { Bools64(vcltq_f64(self.0, other.0)) }
    }
}

impl Float for F64 {
    type Bits = U64;

    intrinsics! {
        fn to_bits(self) -> U64 { U64(vreinterpretq_u64_f64(self.0)) }
        fn from_bits(bits: U64) -> Self { Self(vreinterpretq_f64_u64(bits.0)) }
        fn from_unsigned(word: U64) -> Self { Self(vcvtq_f64_u64(word.0)) }
        #[long]
        fn from_signed(word: U64) -> Self { Self(vcvtq_f64_s64(vreinterpretq_s64_u64(word.0))) }
        fn fma(self, factor: Self, term: Self) -> Self { Self(vfmaq_f64(term.0, self.0, factor.0)) }
        fn sqrt(self) -> Self { Self(vsqrtq_f64(self.0)) }
        fn floor(self) -> Self { Self(vrndmq_f64(self.0)) }
        fn at_most(self, other: Self) -> Bools64 { Bools64(vcleq_f64(self.0, other.0)) }
    }
}
