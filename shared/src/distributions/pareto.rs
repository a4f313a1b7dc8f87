//! The Pareto distribution.

use super::inversion::Inversion;
use super::{moderate, not_negative, positive};
use crate::each::pad;
use crate::kernel::plain;
use crate::lanes::Float;
use crate::math::{exp_m1, neg_ln_fraction, with_ieee_defaults};
use crate::{Ieee, ParameterError};

/// The Pareto distribution that starts at 0, as NumPy's does. It is also called Lomax, or Pareto II.
///
/// The density is `shape / (scale (1 + x / scale)^(shape + 1))` for x >= 0. Adding `scale` to a value
/// gives the classical Pareto, which starts at `scale`.
///
/// ```
/// use isorand_core::{Key, distributions::Pareto};
///
/// let income: f64 = 20_000.0 + Key::new(1).draw(Pareto::new(1.16, 20_000f64)?, 0);
/// assert!(income >= 20_000.0);
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is `scale (exp(E / shape) - 1)`, for a standard [`Exponential`](super::Exponential) E. This
/// inverts the distribution function (Lomax, "Business failures: another example of the analysis of
/// failure data", 1954).
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Pareto<F> {
    shape: F,
    scale: F,
}

plain!(Pareto<F: Ieee> { shape, scale });

impl<F: Ieee> Pareto<F> {
    /// The Pareto with this shape and scale. NumPy's `pareto(a)` has scale 1.
    ///
    /// # Errors
    ///
    /// Unless `shape` is above 0, `scale` is at least 0, and the largest value is finite. At scale 1
    /// that needs a shape of at least 0.251, or 0.063 in `f64`.
    pub fn new(shape: F, scale: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::checked(pad([shape, scale])))
    }
}

impl<F: Ieee> Inversion for Pareto<F> {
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
        moderate(shape, 0.5) & moderate(scale, 0.0)
    }

    #[inline(always)]
    fn arguments(&self) -> [F; 4] {
        pad([self.shape, self.scale])
    }

    #[inline(always)]
    fn quantile<V: Float<Scalar = F>>([shape, scale, ..]: [V; 4], word: V::Bits) -> V {
        exp_m1(neg_ln_fraction::<V>(word) / shape) * scale
    }
}
