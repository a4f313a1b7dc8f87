//! The continuous uniform distribution.

use super::degenerate::Degenerate;
use super::{HOLDS_A_VALUE, finite, values_within};
use crate::each::{Arguments, Parametric, Value, pad, splat};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Precision, Vector};
use crate::math::{fraction, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Ieee, ParameterError, Real, Values, Wide, unroll};

/// The uniform distribution, for floats that are spread evenly over a range.
///
/// The density is `1 / (high - low)` on [low, high). No value leaves that range, even by rounding.
///
/// ```
/// use isorand_core::{Key, distributions::Uniform};
///
/// let x: f32 = Key::new(1).draw(Uniform::new(-1.0, 1.0)?, 0);
/// assert!((-1.0..1.0).contains(&x));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is `low + u (high - low)` by a fused multiply-add, where u is the top 24 bits of a
/// random word (53 for `f64`) as a fraction in [0, 1). It is then clamped to the values of `T` in
/// the range, and rounded to `T`.
///
/// The parameters are `f32` for `f16`, `bf16` and `f32` alike. So the dtype `T` comes from where
/// the values go, or is named, as in `Uniform::<f32>::new(0.0, 1.0)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Uniform<T: Real> {
    low: T::Wide,
    width: T::Wide,
    least: T::Wide,
    greatest: T::Wide,
}

plain!(Uniform<T: Real> { low, width, least, greatest });

impl<T: Real> Uniform<T> {
    /// Uniform on [`low`, `high`).
    ///
    /// # Errors
    ///
    /// If a bound is NaN or overflows `T`, `high - low` overflows the type of the parameters, or no
    /// value of `T` lies in the range.
    pub fn new(low: T::Wide, high: T::Wide) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([low, high])))
    }

    /// Uniform on [0, 1).
    #[inline(always)]
    pub fn standard() -> Self {
        let (zero, one) = (num_traits::zero(), num_traits::one());
        let greatest = T::from_wide(one).next_down().to_wide();
        Self { low: zero, width: one, least: zero, greatest }
    }
}

#[inline(always)]
fn require_bound<T: Real>(name: &'static str, bound: T::Wide) -> Result<(), ParameterError> {
    finite(name, bound)?;
    ParameterError::require(T::holds(bound), name, bound, "within the dtype's range")
}

#[inline(always)]
fn value<T: Real, L: Lanes>(
    [low, width, least, greatest]: [Wide<T, L>; 4],
    word: <Wide<T, L> as Float>::Bits,
) -> Values<T, L> {
    let mut x = fraction::<Wide<T, L>>(word).fma(width, low);
    // `x` is at least `low`, so it can round to less only if `T` is `f16` or `bf16`.
    if const { size_of::<T>() < size_of::<T::Wide>() } {
        x = x.greater(least);
    }
    T::round_lanes::<L>(x.capped(greatest))
}

impl<T: Real> Distribution for Uniform<T> {
    type Value = T;
    const PER_GROUP: usize = T::Wide::PER_GROUP;
    const INTERLEAVE: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        const { Self::PLANE.unwrap() }
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        _: &Source<G, L>,
        out: &mut [Values<T, L>],
    ) {
        unroll!(i < Self::PER_GROUP => {
            let constants = splat([self.low, self.width, self.least, self.greatest]);
            out[i] = value::<T, L>(constants, T::Wide::word::<L>(group, i));
        });
    }
}

impl<T: Real> Parametric for Uniform<T> {
    type Parameters = (T::Wide, T::Wide);
    type Argument = T::Wide;

    #[inline(always)]
    fn make([low, high, ..]: [T::Wide; 4]) -> Result<Self, ParameterError> {
        require_bound::<T>("low", low)?;
        require_bound::<T>("high", high)?;
        let [least, greatest] = values_within::<T>(low, high)?;
        finite("high - low", high - low)?;
        Ok(Self { low, width: high - low, least, greatest })
    }

    #[inline(always)]
    fn is_ordinary(arguments @ [low, high, ..]: [T::Wide; 4]) -> bool {
        if const { size_of::<T>() < size_of::<T::Wide>() } {
            return Self::make(arguments).is_ok();
        }
        (low < high) & (high - low < Precision::from_f64(f64::INFINITY))
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<T::Wide, L>,
        group: [L::U32; 4],
        _: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        unroll!(i < Self::PER_GROUP => {
            let [low, high] = arguments.floats(i);
            let [least, greatest] = T::within::<L>(low, high);
            out[i] = value::<T, L>([low, high - low, least, greatest], T::Wide::word::<L>(group, i));
        });
    }
}

impl<T: Real> Degenerate for Uniform<T> {
    type Real = T;

    #[inline(always)]
    fn constants<V: Float>([low, high]: [V; 2]) -> (V::Mask, V) {
        // As in NumPy's `low + (high - low) u`, a low of -0 gives +0.
        (low.equals(high), low + V::zero())
    }

    #[inline(always)]
    fn constant([low, _]: [T::Wide; 2]) -> Result<Self, ParameterError> {
        require_bound::<T>("low", low)?;
        let (low, width) = (low + num_traits::zero(), num_traits::zero());
        Ok(Self { low, width, least: low, greatest: low })
    }

    fn allow_rounding([low, high]: [T::Wide; 2], excess: [f64; 2]) -> Result<(), ParameterError> {
        let is_within = excess[0] <= 0.0 && 0.0 < excess[1] && T::from_wide(low).to_wide() == low;
        ParameterError::require(excess[0] == excess[1] || is_within, "high", high, HOLDS_A_VALUE)
    }
}
