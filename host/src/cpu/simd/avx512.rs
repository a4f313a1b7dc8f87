//! Sixteen lanes of AVX-512.

use std::arch::x86_64::*;
use std::ops::{BitAnd, BitOr, BitXor};

use isorand_core::internal::{InPlace, Multiplicand};
use isorand_core::lanes::{Float, Lanes, Mask, Pair, Vector, Word};

use super::registers::long_multiply;

features!(is_x86_feature_detected: "avx512f", "avx512dq", "avx512bw", "avx512vl");

#[derive(Clone, Copy)]
pub struct Avx512;

register!(U32(__m512i):
    BitAnd bitand _mm512_and_si512, BitOr bitor _mm512_or_si512, BitXor bitxor _mm512_xor_si512);
register!(U64(__m512i):
    BitAnd bitand _mm512_and_si512, BitOr bitor _mm512_or_si512, BitXor bitxor _mm512_xor_si512);
register!(F32(__m512):
    Add add _mm512_add_ps, Sub sub _mm512_sub_ps, Mul mul _mm512_mul_ps, Div div _mm512_div_ps);
register!(F64(__m512d):
    Add add _mm512_add_pd, Sub sub _mm512_sub_pd, Mul mul _mm512_mul_pd, Div div _mm512_div_pd);
register!(Bools32(__mmask16):
    BitAnd bitand BitAnd::bitand, BitOr bitor BitOr::bitor, BitXor bitxor BitXor::bitxor);
register!(Bools64(__mmask8):
    BitAnd bitand BitAnd::bitand, BitOr bitor BitOr::bitor, BitXor bitxor BitXor::bitxor);
marks!(U32, U64, F32, F64 in zmm_reg with "avx512f");
derived_operators!(words: U32, U64; floats: F32, F64; masks: Bools32, Bools64);

impl Lanes for Avx512 {
    type U32 = U32;
    type U64 = Pair<U64>;
    type F32 = F32;
    type F64 = Pair<F64>;
    const REGISTERS: usize = 32;

    intrinsics! {
        #[long]
        fn join(low: U32, high: U32) -> Pair<U64> {
            let [first, second] = low.zip(high);
            Pair(U64(first.0), U64(second.0))
        }
        #[long]
        fn split(word: Pair<U64>) -> [U32; 2] { U32(word.0.0).unzip(U32(word.1.0)) }
        #[long]
        fn widen(x: F32) -> Pair<F64> {
            let halves = (_mm512_castps512_ps256(x.0), _mm512_extractf32x8_ps::<1>(x.0));
            Pair(F64(_mm512_cvtps_pd(halves.0)), F64(_mm512_cvtps_pd(halves.1)))
        }
        #[long]
        fn narrow(x: Pair<F64>) -> F32 {
            let front = _mm512_castps256_ps512(_mm512_cvtpd_ps(x.0.0));
            F32(_mm512_insertf32x8::<1>(front, _mm512_cvtpd_ps(x.1.0)))
        }
    }

    #[inline(always)]
    fn outline<R>(f: impl FnOnce() -> R) -> R {
        outline(f)
    }
}

intrinsics! {
    // Each odd lane, in its own place and in the one before.
    fn odd_lanes(x: U32) -> U32 { U32(_mm512_shuffle_epi32::<_MM_PERM_DDBB>(x.0)) }
    // The lanes that `indices` names, counting through `a` and then `b`.
    fn pick32(a: U32, b: U32, indices: U32) -> U32 {
        U32(_mm512_permutex2var_epi32(a.0, indices.0, b.0))
    }
    fn pick64(a: U64, b: U64, indices: U64) -> U64 {
        U64(_mm512_permutex2var_epi64(a.0, indices.0, b.0))
    }
}

impl Mask for Bools32 {
    intrinsics! {
        fn splat(value: bool) -> Self { Self(if value { !0 } else { 0 }) }
        fn any(self) -> bool { self.0 != 0 }
    }
}

impl Vector for U32 {
    type Scalar = u32;
    type Mask = Bools32;
    const LANES: usize = 16;

    intrinsics! {
        fn splat(value: u32) -> Self { Self(_mm512_set1_epi32(value.cast_signed())) }
        fn load(from: &[u32]) -> Self { Self(_mm512_loadu_si512(from[..16].as_ptr().cast())) }
        fn store(self, to: &mut [u32]) { _mm512_storeu_si512(to[..16].as_mut_ptr().cast(), self.0) }
        #[long]
        fn zip(self, other: Self) -> [Self; 2] {
            let first = Self::from_fn(|i| (i / 2 + i % 2 * 16) as u32);
            [pick32(self, other, first), pick32(self, other, first | Self::splat(8))]
        }
        #[long]
        fn unzip(self, other: Self) -> [Self; 2] {
            let evens = Self::from_fn(|i| 2 * i as u32);
            [pick32(self, other, evens), pick32(self, other, evens | Self::splat(1))]
        }
        fn select(mask: Bools32, yes: Self, no: Self) -> Self {
            Self(_mm512_mask_blend_epi32(mask.0, no.0, yes.0))
        }
        fn in_order(self) -> Self { self.mark() }
        fn equals(self, other: Self) -> Bools32 {
            Bools32(_mm512_cmpeq_epu32_mask(self.0, other.0))
        }
        fn below(self, other: Self) -> Bools32 { Bools32(_mm512_cmplt_epu32_mask(self.0, other.0)) }
    }
}

impl Word for U32 {
    type Multiplicand = Spread;

    intrinsics! {
        fn lanes_in(mask: Self::Mask) -> u32 { mask.0.into() }
        fn constant(value: u64) -> Self { Self::splat(value as u32) }
        fn wrapping_add(self, other: Self) -> Self { Self(_mm512_add_epi32(self.0, other.0)) }
        fn wrapping_sub(self, other: Self) -> Self { Self(_mm512_sub_epi32(self.0, other.0)) }
        fn wrapping_mul(self, other: Self) -> Self { Self(_mm512_mullo_epi32(self.0, other.0)) }
        #[long]
        fn mul_wide(self, other: Self) -> [Self; 2] {
            let even = Self(_mm512_mul_epu32(self.0, other.0));
            let odd = Self(_mm512_mul_epu32((U64(self.0) >> 32).0, (U64(other.0) >> 32).0));
            let low = Self::from_fn(|i| (i / 2 * 2 + i % 2 * 16) as u32);
            [pick32(even, odd, low), pick32(even, odd, low | Self::splat(1))]
        }
        fn shl_by(self, counts: Self) -> Self { Self(_mm512_sllv_epi32(self.0, counts.0)) }
        fn shr_by(self, counts: Self) -> Self { Self(_mm512_srlv_epi32(self.0, counts.0)) }
    }
}

/// The even words in one register and the odd words in another, each in the low half of a 64-bit
/// lane whose high half is ignored. A product is then its own low half, and one shuffle from its
/// high half. Both arrangements are the same.
#[derive(Clone, Copy)]
pub struct Spread(Pair<U32>);

impl BitXor for Spread {
    type Output = Self;
    intrinsics! { fn bitxor(self, other: Self) -> Self { Self(self.0 ^ other.0) } }
}

impl Multiplicand<U32> for Spread {
    intrinsics! {
        #[long]
        fn arrange(words: U32, _: bool) -> Self { Self(Pair(words, odd_lanes(words))) }
        fn in_order(self) -> Self { Self(self.0.in_order()) }
        #[long]
        fn restore(self, _: bool) -> U32 {
            let Pair(even, odd) = self.0;
            U32(_mm512_mask_shuffle_epi32::<_MM_PERM_CCAA>(even.0, 0xaaaa, odd.0))
        }
        #[long]
        fn mul_wide(self, factor: u64) -> [Self; 2] {
            let (Pair(even, odd), factor) = (self.0, U32::constant(factor).0);
            let [even, odd] = [U32(_mm512_mul_epu32(even.0, factor)), U32(_mm512_mul_epu32(odd.0, factor))];
            [Self(Pair(even, odd)), Self(Pair(odd_lanes(even), odd_lanes(odd)))]
        }
    }
}

impl Vector for F32 {
    type Scalar = f32;
    type Mask = Bools32;
    const LANES: usize = 16;

    intrinsics! {
        fn splat(value: f32) -> Self { Self(_mm512_set1_ps(value)) }
        fn load(from: &[f32]) -> Self { Self(_mm512_loadu_ps(from[..16].as_ptr())) }
        fn store(self, to: &mut [f32]) { _mm512_storeu_ps(to[..16].as_mut_ptr(), self.0) }
        #[long]
        fn zip(self, other: Self) -> [Self; 2] {
            let [first, second] = self.to_bits().zip(other.to_bits());
            [Self::from_bits(first), Self::from_bits(second)]
        }
        #[long]
        fn unzip(self, other: Self) -> [Self; 2] {
            let [even, odd] = self.to_bits().unzip(other.to_bits());
            [Self::from_bits(even), Self::from_bits(odd)]
        }
        fn select(mask: Bools32, yes: Self, no: Self) -> Self {
            Self(_mm512_mask_blend_ps(mask.0, no.0, yes.0))
        }
        fn in_order(self) -> Self { self.mark() }
        fn equals(self, other: Self) -> Bools32 {
            Bools32(_mm512_cmp_ps_mask::<_CMP_EQ_OQ>(self.0, other.0))
        }
        fn below(self, other: Self) -> Bools32 {
            Bools32(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.0, other.0))
        }
        fn lesser(self, other: Self) -> Self { Self(_mm512_min_ps(self.0, other.0)) }
        fn greater(self, other: Self) -> Self { Self(_mm512_max_ps(self.0, other.0)) }
    }
}

impl Float for F32 {
    type Bits = U32;

    intrinsics! {
        fn to_bits(self) -> U32 { U32(_mm512_castps_si512(self.0)) }
        fn from_bits(bits: U32) -> Self { Self(_mm512_castsi512_ps(bits.0)) }
        fn from_unsigned(word: U32) -> Self { Self(_mm512_cvtepu32_ps(word.0)) }
        fn from_signed(word: U32) -> Self { Self(_mm512_cvtepi32_ps(word.0)) }
        fn fma(self, factor: Self, term: Self) -> Self {
            Self(_mm512_fmadd_ps(self.0, factor.0, term.0))
        }
        fn sqrt(self) -> Self { Self(_mm512_sqrt_ps(self.0)) }
        fn floor(self) -> Self { Self(_mm512_roundscale_ps::<_MM_FROUND_FLOOR>(self.0)) }
        fn at_most(self, other: Self) -> Bools32 {
            Bools32(_mm512_cmp_ps_mask::<_CMP_LE_OQ>(self.0, other.0))
        }
    }
}

impl Mask for Bools64 {
    intrinsics! {
        fn splat(value: bool) -> Self { Self(if value { !0 } else { 0 }) }
        fn any(self) -> bool { self.0 != 0 }
    }
}

impl Vector for U64 {
    type Scalar = u64;
    type Mask = Bools64;
    const LANES: usize = 8;

    intrinsics! {
        fn splat(value: u64) -> Self { Self(_mm512_set1_epi64(value.cast_signed())) }
        fn load(from: &[u64]) -> Self { Self(_mm512_loadu_si512(from[..8].as_ptr().cast())) }
        fn store(self, to: &mut [u64]) { _mm512_storeu_si512(to[..8].as_mut_ptr().cast(), self.0) }
        #[long]
        fn zip(self, other: Self) -> [Self; 2] {
            let first = Self::from_fn(|i| (i / 2 + i % 2 * 8) as u64);
            [pick64(self, other, first), pick64(self, other, first | Self::splat(4))]
        }
        #[long]
        fn unzip(self, other: Self) -> [Self; 2] {
            let evens = Self::from_fn(|i| 2 * i as u64);
            [pick64(self, other, evens), pick64(self, other, evens | Self::splat(1))]
        }
        fn select(mask: Bools64, yes: Self, no: Self) -> Self {
            Self(_mm512_mask_blend_epi64(mask.0, no.0, yes.0))
        }
        fn in_order(self) -> Self { self.mark() }
        fn equals(self, other: Self) -> Bools64 {
            Bools64(_mm512_cmpeq_epu64_mask(self.0, other.0))
        }
        fn below(self, other: Self) -> Bools64 { Bools64(_mm512_cmplt_epu64_mask(self.0, other.0)) }
    }
}

impl Word for U64 {
    type Multiplicand = InPlace<Self>;

    intrinsics! {
        fn lanes_in(mask: Self::Mask) -> u32 { mask.0.into() }
        fn constant(value: u64) -> Self { Self::splat(value) }
        fn wrapping_add(self, other: Self) -> Self { Self(_mm512_add_epi64(self.0, other.0)) }
        fn wrapping_sub(self, other: Self) -> Self { Self(_mm512_sub_epi64(self.0, other.0)) }
        fn wrapping_mul(self, other: Self) -> Self { Self(_mm512_mullo_epi64(self.0, other.0)) }
        #[long]
        fn mul_wide(self, other: Self) -> [Self; 2] {
            long_multiply(self, other, #[inline(always)] |a, b| Self(_mm512_mul_epu32(a.0, b.0)))
        }
        fn shl_by(self, counts: Self) -> Self { Self(_mm512_sllv_epi64(self.0, counts.0)) }
        fn shr_by(self, counts: Self) -> Self { Self(_mm512_srlv_epi64(self.0, counts.0)) }
    }
}

impl Vector for F64 {
    type Scalar = f64;
    type Mask = Bools64;
    const LANES: usize = 8;

    intrinsics! {
        fn splat(value: f64) -> Self { Self(_mm512_set1_pd(value)) }
        fn load(from: &[f64]) -> Self { Self(_mm512_loadu_pd(from[..8].as_ptr())) }
        fn store(self, to: &mut [f64]) { _mm512_storeu_pd(to[..8].as_mut_ptr(), self.0) }
        #[long]
        fn zip(self, other: Self) -> [Self; 2] {
            let [first, second] = self.to_bits().zip(other.to_bits());
            [Self::from_bits(first), Self::from_bits(second)]
        }
        #[long]
        fn unzip(self, other: Self) -> [Self; 2] {
            let [even, odd] = self.to_bits().unzip(other.to_bits());
            [Self::from_bits(even), Self::from_bits(odd)]
        }
        fn select(mask: Bools64, yes: Self, no: Self) -> Self {
            Self(_mm512_mask_blend_pd(mask.0, no.0, yes.0))
        }
        fn in_order(self) -> Self { self.mark() }
        fn equals(self, other: Self) -> Bools64 {
            Bools64(_mm512_cmp_pd_mask::<_CMP_EQ_OQ>(self.0, other.0))
        }
        fn below(self, other: Self) -> Bools64 {
            Bools64(_mm512_cmp_pd_mask::<_CMP_LT_OQ>(self.0, other.0))
        }
        fn lesser(self, other: Self) -> Self { Self(_mm512_min_pd(self.0, other.0)) }
        fn greater(self, other: Self) -> Self { Self(_mm512_max_pd(self.0, other.0)) }
    }
}

impl Float for F64 {
    type Bits = U64;

    intrinsics! {
        fn to_bits(self) -> U64 { U64(_mm512_castpd_si512(self.0)) }
        fn from_bits(bits: U64) -> Self { Self(_mm512_castsi512_pd(bits.0)) }
        fn from_unsigned(word: U64) -> Self { Self(_mm512_cvtepu64_pd(word.0)) }
        fn from_signed(word: U64) -> Self { Self(_mm512_cvtepi64_pd(word.0)) }
        fn fma(self, factor: Self, term: Self) -> Self {
            Self(_mm512_fmadd_pd(self.0, factor.0, term.0))
        }
        fn sqrt(self) -> Self { Self(_mm512_sqrt_pd(self.0)) }
        fn floor(self) -> Self { Self(_mm512_roundscale_pd::<_MM_FROUND_FLOOR>(self.0)) }
        fn at_most(self, other: Self) -> Bools64 {
            Bools64(_mm512_cmp_pd_mask::<_CMP_LE_OQ>(self.0, other.0))
        }
    }
}
