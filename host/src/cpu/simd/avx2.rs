//! Eight lanes of AVX2 and FMA.

use std::arch::x86_64::*;

use isorand_core::internal::{InPlace, Multiplicand, perfect_shuffles};
use isorand_core::lanes::{Float, Lanes, Mask, Pair, Vector, Word};
use isorand_core::stream::MAX_BLOCK_LEN;

use super::registers::long_multiply;

features!(is_x86_feature_detected: "avx2", "fma");

#[derive(Clone, Copy)]
pub struct Avx2;

register!(U32(__m256i):
    BitAnd bitand _mm256_and_si256, BitOr bitor _mm256_or_si256, BitXor bitxor _mm256_xor_si256);
register!(U64(__m256i):
    BitAnd bitand _mm256_and_si256, BitOr bitor _mm256_or_si256, BitXor bitxor _mm256_xor_si256);
register!(Bools(__m256i):
    BitAnd bitand _mm256_and_si256, BitOr bitor _mm256_or_si256, BitXor bitxor _mm256_xor_si256);
register!(Turning(__m256i): BitXor bitxor _mm256_xor_si256);
register!(F32(__m256):
    Add add _mm256_add_ps, Sub sub _mm256_sub_ps, Mul mul _mm256_mul_ps, Div div _mm256_div_ps);
register!(F64(__m256d):
    Add add _mm256_add_pd, Sub sub _mm256_sub_pd, Mul mul _mm256_mul_pd, Div div _mm256_div_pd);
marks!(U32, U64, F32, F64 in ymm_reg with "avx");
derived_operators!(words: U32, U64; floats: F32, F64; masks: Bools);

impl Lanes for Avx2 {
    type U32 = U32;
    type U64 = Pair<U64>;
    type F32 = F32;
    type F64 = Pair<F64>;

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
            let halves = (_mm256_castps256_ps128(x.0), _mm256_extractf128_ps::<1>(x.0));
            Pair(F64(_mm256_cvtps_pd(halves.0)), F64(_mm256_cvtps_pd(halves.1)))
        }
        #[long]
        fn narrow(x: Pair<F64>) -> F32 {
            F32(_mm256_set_m128(_mm256_cvtpd_ps(x.1.0), _mm256_cvtpd_ps(x.0.0)))
        }
    }

    #[inline(always)]
    fn outline<R>(f: impl FnOnce() -> R) -> R {
        outline(f)
    }
}

// Most shuffles stay within the 128-bit halves of a register.
intrinsics! {
    // Both low halves, then both high halves.
    fn halves(a: __m256i, b: __m256i) -> [__m256i; 2] {
        [_mm256_permute2x128_si256::<0x20>(a, b), _mm256_permute2x128_si256::<0x31>(a, b)]
    }
    // Each odd lane, in its own place and in the one before.
    fn odd_lanes(x: U32) -> __m256i { _mm256_shuffle_epi32::<0xf5>(x.0) }
    // Each half of the word is planted in the significand of a power of two, so only the sum
    // rounds. A `bias` of 2^31 makes the high half signed.
    #[long]
    fn convert(word: U64, bias: u32) -> F64 {
        let (low_base, high_base) = ((1u64 << 52) as f64, (1u128 << 84) as f64);
        let low = word & U64::splat(u32::MAX.into()) | U64::splat(low_base.to_bits());
        let high = word >> 32 ^ U64::splat(high_base.to_bits() | u64::from(bias));
        let bases = high_base + (u64::from(bias) << 32) as f64 + low_base;
        F64::from_bits(high) - F64::splat(bases) + F64::from_bits(low)
    }
}

/// [`Vector::zip_all`] from a type's three shuffles. Each 128-bit half is transposed alone, so that
/// only the last step crosses between halves, which is slow.
macro_rules! zip_all {
    ($halves:ident, $low:ident, $high:ident) => {
        intrinsics! {
            #[long]
            fn zip_all(mut vectors: [Self; MAX_BLOCK_LEN], count: usize) -> [Self; MAX_BLOCK_LEN] {
                let within = perfect_shuffles(vectors, count, #[inline(always)] |a, b| {
                    // Unmarked, LLVM merges these with the last step, into more and slower shuffles.
                    [Self($low(a.0, b.0)).mark(), Self($high(a.0, b.0)).mark()]
                });
                for i in 0..count / 2 {
                    let (a, b) = (within[2 * i].0, within[2 * i + 1].0);
                    (vectors[i], vectors[count / 2 + i]) = (Self($halves::<0x20>(a, b)), Self($halves::<0x31>(a, b)));
                }
                vectors
            }
        }
    };
}

impl Mask for Bools {
    intrinsics! {
        fn splat(value: bool) -> Self { Self(_mm256_set1_epi32(-i32::from(value))) }
        fn any(self) -> bool { _mm256_movemask_epi8(self.0) != 0 }
    }
}

impl Vector for U32 {
    type Scalar = u32;
    type Mask = Bools;
    const LANES: usize = 8;

    zip_all!(_mm256_permute2x128_si256, _mm256_unpacklo_epi32, _mm256_unpackhi_epi32);
    intrinsics! {
        fn splat(value: u32) -> Self { Self(_mm256_set1_epi32(value.cast_signed())) }
        fn load(from: &[u32]) -> Self { Self(_mm256_loadu_si256(from[..8].as_ptr().cast())) }
        fn store(self, to: &mut [u32]) { _mm256_storeu_si256(to[..8].as_mut_ptr().cast(), self.0) }
        #[long]
        fn zip(self, other: Self) -> [Self; 2] {
            let (a, b) = (self.0, other.0);
            let [first, second] = halves(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
            [Self(first), Self(second)]
        }
        #[long]
        fn unzip(self, other: Self) -> [Self; 2] {
            let [front, back] = halves(self.0, other.0);
            let (a, b) = (_mm256_castsi256_ps(front), _mm256_castsi256_ps(back));
            [F32(_mm256_shuffle_ps::<0x88>(a, b)).to_bits(), F32(_mm256_shuffle_ps::<0xdd>(a, b)).to_bits()]
        }
        fn select(mask: Bools, yes: Self, no: Self) -> Self {
            F32::select(mask, F32::from_bits(yes), F32::from_bits(no)).to_bits()
        }
        fn in_order(self) -> Self { self.mark() }
        fn equals(self, other: Self) -> Bools { Bools(_mm256_cmpeq_epi32(self.0, other.0)) }
        fn lesser(self, other: Self) -> Self { Self(_mm256_min_epu32(self.0, other.0)) }
        fn below(self, other: Self) -> Bools {
            let sign = Self::splat(1 << 31);
            Bools(_mm256_cmpgt_epi32((other ^ sign).0, (self ^ sign).0))
        }
    }
}

impl Word for U32 {
    type Multiplicand = Turning;

    intrinsics! {
        fn lanes_in(mask: Self::Mask) -> u32 { _mm256_movemask_ps(_mm256_castsi256_ps(mask.0)) as u32 }
        fn constant(value: u64) -> Self { Self::splat(value as u32) }
        fn wrapping_add(self, other: Self) -> Self { Self(_mm256_add_epi32(self.0, other.0)) }
        fn wrapping_sub(self, other: Self) -> Self { Self(_mm256_sub_epi32(self.0, other.0)) }
        fn wrapping_mul(self, other: Self) -> Self { Self(_mm256_mullo_epi32(self.0, other.0)) }
        #[long]
        fn mul_wide(self, other: Self) -> [Self; 2] {
            // A third multiply for the low halves costs less than shuffling them out of these two.
            let even = Self(_mm256_mul_epu32(self.0, other.0));
            let odd = _mm256_mul_epu32(odd_lanes(self), odd_lanes(other));
            [self.wrapping_mul(other), Self(_mm256_blend_epi32::<0xaa>(odd_lanes(even), odd))]
        }
        fn shl_by(self, counts: Self) -> Self { Self(_mm256_sllv_epi32(self.0, counts.0)) }
        fn shr_by(self, counts: Self) -> Self { Self(_mm256_srlv_epi32(self.0, counts.0)) }
    }
}

/// One shuffle can collect the high halves of the even and the odd products, if it may leave the
/// middle two of every four lanes swapped. That is the turned arrangement.
impl Multiplicand<U32> for Turning {
    intrinsics! {
        #[long]
        fn arrange(words: U32, turned: bool) -> Self {
            Self(if turned { _mm256_shuffle_epi32::<0xd8>(words.0) } else { words.0 })
        }
        fn in_order(self) -> Self { Self(U32(self.0).mark().0) }
        #[long]
        fn restore(self, turned: bool) -> U32 { U32(Self::arrange(U32(self.0), turned).0) }
        #[long]
        fn mul_wide(self, factor: u64) -> [Self; 2] {
            let (words, factor) = (U32(self.0), U32::constant(factor));
            let even = _mm256_castsi256_ps(_mm256_mul_epu32(words.0, factor.0));
            let odd = _mm256_castsi256_ps(_mm256_mul_epu32(odd_lanes(words), factor.0));
            let high = _mm256_castps_si256(_mm256_shuffle_ps::<0xdd>(even, odd));
            [Self(words.wrapping_mul(factor).0), Self(high)]
        }
    }
}

impl Vector for F32 {
    type Scalar = f32;
    type Mask = Bools;
    const LANES: usize = 8;

    zip_all!(_mm256_permute2f128_ps, _mm256_unpacklo_ps, _mm256_unpackhi_ps);
    intrinsics! {
        fn splat(value: f32) -> Self { Self(_mm256_set1_ps(value)) }
        fn load(from: &[f32]) -> Self { Self(_mm256_loadu_ps(from[..8].as_ptr())) }
        fn store(self, to: &mut [f32]) { _mm256_storeu_ps(to[..8].as_mut_ptr(), self.0) }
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
        fn select(mask: Bools, yes: Self, no: Self) -> Self {
            Self(_mm256_blendv_ps(no.0, yes.0, _mm256_castsi256_ps(mask.0)))
        }
        fn in_order(self) -> Self { self.mark() }
        fn equals(self, other: Self) -> Bools {
            Bools(_mm256_castps_si256(_mm256_cmp_ps::<_CMP_EQ_OQ>(self.0, other.0)))
        }
        fn below(self, other: Self) -> Bools {
            Bools(_mm256_castps_si256(_mm256_cmp_ps::<_CMP_LT_OQ>(self.0, other.0)))
        }
        fn lesser(self, other: Self) -> Self { Self(_mm256_min_ps(self.0, other.0)) }
        fn greater(self, other: Self) -> Self { Self(_mm256_max_ps(self.0, other.0)) }
    }
}

impl Float for F32 {
    type Bits = U32;

    intrinsics! {
        fn to_bits(self) -> U32 { U32(_mm256_castps_si256(self.0)) }
        fn from_bits(bits: U32) -> Self { Self(_mm256_castsi256_ps(bits.0)) }
        #[long]
        fn from_unsigned(word: U32) -> Self {
            let low = Self::from_signed(word & U32::splat(0xffff));
            Self::from_signed(word >> 16).fma(Self::splat(65536.0), low)
        }
        fn from_signed(word: U32) -> Self { Self(_mm256_cvtepi32_ps(word.0)) }
        fn fma(self, factor: Self, term: Self) -> Self {
            Self(_mm256_fmadd_ps(self.0, factor.0, term.0))
        }
        fn sqrt(self) -> Self { Self(_mm256_sqrt_ps(self.0)) }
        fn floor(self) -> Self { Self(_mm256_floor_ps(self.0)) }
        fn at_most(self, other: Self) -> Bools {
            Bools(_mm256_castps_si256(_mm256_cmp_ps::<_CMP_LE_OQ>(self.0, other.0)))
        }
    }
}

impl Vector for U64 {
    type Scalar = u64;
    type Mask = Bools;
    const LANES: usize = 4;

    zip_all!(_mm256_permute2x128_si256, _mm256_unpacklo_epi64, _mm256_unpackhi_epi64);
    intrinsics! {
        fn splat(value: u64) -> Self { Self(_mm256_set1_epi64x(value.cast_signed())) }
        fn load(from: &[u64]) -> Self { Self(_mm256_loadu_si256(from[..4].as_ptr().cast())) }
        fn store(self, to: &mut [u64]) { _mm256_storeu_si256(to[..4].as_mut_ptr().cast(), self.0) }
        #[long]
        fn zip(self, other: Self) -> [Self; 2] {
            let (a, b) = (self.0, other.0);
            let [first, second] = halves(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
            [Self(first), Self(second)]
        }
        #[long]
        fn unzip(self, other: Self) -> [Self; 2] {
            let [a, b] = halves(self.0, other.0);
            [Self(_mm256_unpacklo_epi64(a, b)), Self(_mm256_unpackhi_epi64(a, b))]
        }
        fn select(mask: Bools, yes: Self, no: Self) -> Self {
            F64::select(mask, F64::from_bits(yes), F64::from_bits(no)).to_bits()
        }
        fn in_order(self) -> Self { self.mark() }
        fn equals(self, other: Self) -> Bools { Bools(_mm256_cmpeq_epi64(self.0, other.0)) }
        fn below(self, other: Self) -> Bools {
            let sign = Self::splat(1 << 63);
            Bools(_mm256_cmpgt_epi64((other ^ sign).0, (self ^ sign).0))
        }
    }
}

impl Word for U64 {
    type Multiplicand = InPlace<Self>;

    intrinsics! {
        fn lanes_in(mask: Self::Mask) -> u32 { _mm256_movemask_pd(_mm256_castsi256_pd(mask.0)) as u32 }
        fn constant(value: u64) -> Self { Self::splat(value) }
        fn wrapping_add(self, other: Self) -> Self { Self(_mm256_add_epi64(self.0, other.0)) }
        fn wrapping_sub(self, other: Self) -> Self { Self(_mm256_sub_epi64(self.0, other.0)) }
        #[long]
        fn mul_wide(self, other: Self) -> [Self; 2] {
            long_multiply(self, other, #[inline(always)] |a, b| Self(_mm256_mul_epu32(a.0, b.0)))
        }
        fn shl_by(self, counts: Self) -> Self { Self(_mm256_sllv_epi64(self.0, counts.0)) }
        fn shr_by(self, counts: Self) -> Self { Self(_mm256_srlv_epi64(self.0, counts.0)) }
    }
}

impl Vector for F64 {
    type Scalar = f64;
    type Mask = Bools;
    const LANES: usize = 4;

    zip_all!(_mm256_permute2f128_pd, _mm256_unpacklo_pd, _mm256_unpackhi_pd);
    intrinsics! {
        fn splat(value: f64) -> Self { Self(_mm256_set1_pd(value)) }
        fn load(from: &[f64]) -> Self { Self(_mm256_loadu_pd(from[..4].as_ptr())) }
        fn store(self, to: &mut [f64]) { _mm256_storeu_pd(to[..4].as_mut_ptr(), self.0) }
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
        fn select(mask: Bools, yes: Self, no: Self) -> Self {
            Self(_mm256_blendv_pd(no.0, yes.0, _mm256_castsi256_pd(mask.0)))
        }
        fn in_order(self) -> Self { self.mark() }
        fn equals(self, other: Self) -> Bools {
            Bools(_mm256_castpd_si256(_mm256_cmp_pd::<_CMP_EQ_OQ>(self.0, other.0)))
        }
        fn below(self, other: Self) -> Bools {
            Bools(_mm256_castpd_si256(_mm256_cmp_pd::<_CMP_LT_OQ>(self.0, other.0)))
        }
        fn lesser(self, other: Self) -> Self { Self(_mm256_min_pd(self.0, other.0)) }
        fn greater(self, other: Self) -> Self { Self(_mm256_max_pd(self.0, other.0)) }
    }
}

impl Float for F64 {
    type Bits = U64;

    intrinsics! {
        fn to_bits(self) -> U64 { U64(_mm256_castpd_si256(self.0)) }
        fn from_bits(bits: U64) -> Self { Self(_mm256_castsi256_pd(bits.0)) }
        #[long]
        fn from_unsigned(word: U64) -> Self { convert(word, 0) }
        #[long]
        fn from_signed(word: U64) -> Self { convert(word, 1 << 31) }
        fn fma(self, factor: Self, term: Self) -> Self {
            Self(_mm256_fmadd_pd(self.0, factor.0, term.0))
        }
        fn sqrt(self) -> Self { Self(_mm256_sqrt_pd(self.0)) }
        fn floor(self) -> Self { Self(_mm256_floor_pd(self.0)) }
        fn at_most(self, other: Self) -> Bools {
            Bools(_mm256_castpd_si256(_mm256_cmp_pd::<_CMP_LE_OQ>(self.0, other.0)))
        }
    }
}
