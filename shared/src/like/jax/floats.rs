//! Uniforms, and the draws that are made from them.

use core::f64::consts::SQRT_2;
use core::marker::PhantomData;

use super::key::Source;
use super::{Backend, Key, stream};
use crate::lanes::{Float, Lanes, Vector, Word};
use crate::like::{nearest, one_to_two, parameter, rounded, short_fraction};
use crate::math::{erfinv, with_ieee_defaults};
use crate::stream::Index;
use crate::{DType, Ieee, ParameterError, Real, Values, Wide};

/// `uniform(key, shape, dtype, low, high)`. Rounding can give `high` itself. If `high` is not above
/// `low`, every value is `low`.
///
/// # Errors
///
/// As [`bits`](super::bits), or if a bound or the width is not finite in `T`.
pub fn uniform<T: Real>(
    key: Key,
    shape: &[u64],
    low: f64,
    high: f64,
) -> Result<Uniform<T>, ParameterError> {
    with_ieee_defaults(|| {
        let read = |name, x| parameter::<T>(name, x).map(nearest::<T>);
        let (low, high) = (read("low", low)?, read("high", high)?);
        let width = read("high - low", (high - low).into())?;
        let one = num_traits::one();
        let fuses = key.backend() == Backend::Cpu && Uniform::<T>::BYTES >= 4;
        let factors = if fuses { [one, width] } else { [width, one] };
        Ok(Uniform { source: Source::new(key, shape, Uniform::<T>::BYTES)?, low, factors })
    })
}

/// The array of [`uniform`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Uniform<T: Real> {
    source: Source,
    low: T::Wide,
    /// A value is fma(fraction * first, second, low). One is the width and the other is 1, so their
    /// order decides whether the product is rounded, with no branch.
    factors: [T::Wide; 2],
}

impl<T: Real> Uniform<T> {
    /// The bytes that a value is made from, and how many of their top bits it keeps.
    const BITS: (usize, u32) = match T::DTYPE {
        DType::Bf16 => (1, 7),
        DType::F16 => (2, 10),
        DType::F32 => (4, 23),
        _ => (8, 52),
    };
    const BYTES: usize = Self::BITS.0;

    /// The values, which are those of `T`, in its working type.
    #[inline(always)]
    fn wide<L: Lanes>(&self, index: Index<L>) -> Wide<T, L> {
        let [low, high] = self.source.halves(index, Self::BYTES);
        let word = T::Wide::word::<L>([low, high, low, high], 0);
        let least = Wide::<T, L>::splat(self.low);
        let (first, second) =
            (Wide::<T, L>::splat(self.factors[0]), Vector::splat(self.factors[1]));
        least.greater(if const { Self::BYTES >= 4 } {
            // The fraction is this less 1, exactly, so the product rounds as the fraction's would.
            one_to_two::<Wide<T, L>>(word).fma(first, -first).fma(second, least)
        } else {
            let top =
                word << (32 - 8 * Self::BYTES as u32) & Word::constant(!0 << 32 >> Self::BITS.1);
            rounded::<T, L>(rounded::<T, L>(short_fraction::<Wide<T, L>>(top) * first) + least)
        })
    }

    #[inline(always)]
    fn value<L: Lanes>(&self, index: Index<L>) -> Values<T, L> {
        T::round_lanes::<L>(self.wide(index))
    }
}

stream!(impl<T: Real> Uniform<T> => T, "uniform", self.source, hot: size_of::<T>() == 4);

/// `normal(key, shape, dtype)`. There are only 1024 values in `f16`, and 128 in `bf16`.
///
/// # Errors
///
/// As [`bits`](super::bits).
pub fn normal<T: Real>(key: Key, shape: &[u64]) -> Result<Normal<T>, ParameterError> {
    with_ieee_defaults(|| {
        let above_minus_one = (-T::one()).next_up();
        Ok(Normal { uniform: uniform(key, shape, above_minus_one.to_wide().into(), 1.0)? })
    })
}

/// The array of [`normal`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Normal<T: Real> {
    uniform: Uniform<T>,
}

impl<T: Real> Normal<T> {
    #[inline(always)]
    fn wide<L: Lanes>(&self, index: Index<L>) -> Wide<T, L> {
        let root = rounded::<T, L>(Float::constant(SQRT_2));
        root * rounded::<T, L>(erfinv(self.uniform.wide(index)))
    }

    #[inline(always)]
    fn value<L: Lanes>(&self, index: Index<L>) -> Values<T, L> {
        T::round_lanes::<L>(self.wide(index))
    }
}

stream!(impl<T: Real> Normal<T> => T, "normal", self.uniform.source, hot: size_of::<T>() == 4);

/// `truncated_normal(key, low, high, shape, dtype)`. Far tails collapse to a few values. If `high`
/// is not above `low`, every value is the float next below `high`.
///
/// # Errors
///
/// As [`bits`](super::bits), or if a bound is NaN, or is infinite on the wrong side.
pub fn truncated_normal<T: Ieee>(
    key: Key,
    low: f64,
    high: f64,
    shape: &[u64],
) -> Result<TruncatedNormal<T>, ParameterError> {
    with_ieee_defaults(|| {
        let (from, to, infinity) = (T::from_f64(low), T::from_f64(high), T::infinity());
        ParameterError::require(from < infinity, "low", low, "below infinity")?;
        ParameterError::require(to > -infinity, "high", high, "above minus infinity")?;
        // libm's is portable arithmetic, and this runs once for an array.
        let erf = |bound: T| libm::erf((bound * (T::from_f64(1.0) / T::from_f64(SQRT_2))).into());
        let normal = Normal { uniform: uniform(key, shape, erf(from), erf(to))? };
        Ok(TruncatedNormal { normal, least: from.next_up(), greatest: to.next_down() })
    })
}

/// The array of [`truncated_normal`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct TruncatedNormal<T: Ieee> {
    normal: Normal<T>,
    least: T,
    greatest: T,
}

impl<T: Ieee> TruncatedNormal<T> {
    #[inline(always)]
    fn value<L: Lanes>(&self, index: Index<L>) -> Values<T, L> {
        let z = Wide::<T, L>::splat(self.least).greater(self.normal.wide(index));
        T::round_lanes::<L>(z.lesser(Vector::splat(self.greatest)))
    }
}

stream!(impl<T: Ieee> TruncatedNormal<T> => T, "truncated_normal", self.normal.uniform.source, hot: false);

/// `bernoulli(key, p, shape)`: whether a uniform of `p`'s type is below `p`. A Python float is an
/// `f32`, or an `f64` with `jax_enable_x64`.
///
/// # Errors
///
/// As [`bits`](super::bits), or if `p` is not finite.
pub fn bernoulli<T: Ieee>(key: Key, p: T, shape: &[u64]) -> Result<Bernoulli<T>, ParameterError> {
    with_ieee_defaults(|| {
        let p = parameter::<T>("p", p.into())?;
        // A uniform is a whole number of steps, so the comparison can be made on its bits.
        let steps = (1u64 << Uniform::<T>::BITS.1) as f64;
        let threshold = libm::ceil(Into::<f64>::into(p).clamp(0.0, 1.0) * steps) as u64;
        Ok(Bernoulli {
            source: Source::new(key, shape, size_of::<T>())?,
            threshold,
            dtype: PhantomData,
        })
    })
}

/// The array of [`bernoulli`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Bernoulli<T> {
    source: Source,
    threshold: u64,
    dtype: PhantomData<T>,
}

impl<T: Ieee> Bernoulli<T> {
    #[inline(always)]
    fn value<L: Lanes>(&self, index: Index<L>) -> L::U32 {
        let [low, high] = self.source.halves(index, size_of::<T>());
        let dropped = 8 * size_of::<T>() as u32 - Uniform::<T>::BITS.1;
        let is_below = if const { size_of::<T>() == 4 } {
            (low >> dropped).below(Word::constant(self.threshold))
        } else {
            L::narrow_mask((L::join(low, high) >> dropped).below(Word::constant(self.threshold)))
        };
        Vector::select(is_below, Word::constant(1), Vector::zero())
    }
}

stream!(impl<T: Ieee> Bernoulli<T> => bool, "bernoulli", self.source, hot: false);
