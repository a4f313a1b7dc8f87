//! The Weibull distribution.

use super::degenerate::{Degenerate, NOT_TINY};
use super::inversion::Inversion;
use super::{moderate, not_negative, positive};
use crate::each::pad;
use crate::kernel::plain;
use crate::lanes::Float;
use crate::math::{exp, ln_of_normal, neg_ln_fraction, with_ieee_defaults};
use crate::{Ieee, ParameterError};

/// The Weibull distribution, for lifetimes, strengths and wind speeds.
///
/// The density is `shape z^(shape - 1) exp(-z^shape) / scale` for x >= 0, where `z = x / scale`.
///
/// ```
/// use isorand_core::{Key, distributions::Weibull};
///
/// let wind: f64 = Key::new(1).draw(Weibull::new(2.0, 8.0)?, 0);
/// assert!((0.0..54.0).contains(&wind));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is `scale E^(1 / shape)`, for a standard [`Exponential`](super::Exponential) E. This inverts
/// the distribution function (Weibull, "A statistical distribution function of wide applicability",
/// 1951). If the shape is small, a value may underflow to 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Weibull<F> {
    shape: F,
    scale: F,
}

plain!(Weibull<F: Ieee> { shape, scale });

impl<F: Ieee> Weibull<F> {
    /// The Weibull with this shape and scale. NumPy's `weibull(a)` has scale 1.
    ///
    /// # Errors
    ///
    /// Unless `shape` is above 0, `scale` is at least 0, and the largest value is finite. At scale 1
    /// that needs a shape of at least 0.035, or 0.0054 in `f64`.
    pub fn new(shape: F, scale: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::checked(pad([shape, scale])))
    }
}

impl<F: Ieee> Inversion for Weibull<F> {
    type Float = F;
    type Parameters = (F, F);

    #[inline(always)]
    fn checked([shape, scale, ..]: [F; 4]) -> Result<Self, ParameterError> {
        positive("shape", shape)?;
        not_negative("scale", scale)?;
        Self { shape, scale: F::one() }.if_finite("shape", shape)?;
        Self { shape, scale }.if_finite("scale", scale)
    }

    #[inline(always)]
    fn are_ordinary([shape, scale, ..]: [F; 4]) -> bool {
        moderate(shape, 0.1) & moderate(scale, 0.0)
    }

    #[inline(always)]
    fn arguments(&self) -> [F; 4] {
        pad([self.shape, self.scale])
    }

    #[inline(always)]
    fn quantile<V: Float<Scalar = F>>([shape, scale, ..]: [V; 4], word: V::Bits) -> V {
        let exponent = ln_of_normal(neg_ln_fraction::<V>(word)) / shape;
        // A tiny power might underflow where the value would not, so its root is applied twice. Other
        // powers are applied whole, since the squares of floats skip every other float.
        let is_tiny = exponent.below(V::constant(-64.0));
        let power = exp(V::select(is_tiny, exponent * V::constant(0.5), exponent));
        scale * power * V::select(is_tiny, power, V::constant(1.0))
    }
}

impl<F: Ieee> Degenerate for Weibull<F> {
    type Real = F;

    #[inline(always)]
    fn constants<V: Float>([shape, _]: [V; 2]) -> (V::Mask, V) {
        (shape.equals(V::zero()), V::zero())
    }

    #[inline(always)]
    fn constant([_, scale]: [F; 2]) -> Result<Self, ParameterError> {
        not_negative("scale", scale)?;
        Ok(Self { shape: F::one(), scale: F::zero() })
    }

    fn allow_rounding([shape, _]: [F; 2], excess: [f64; 2]) -> Result<(), ParameterError> {
        ParameterError::require(excess[0] == 0.0, "shape", shape, NOT_TINY)
    }
}
