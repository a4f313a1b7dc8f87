//! The logistic distribution.

use super::inversion::Inversion;
use super::{finite, not_negative};
use crate::each::pad;
use crate::kernel::plain;
use crate::lanes::{Float, Word};
use crate::math::{neg_ln_fraction, with_ieee_defaults};
use crate::{Ieee, ParameterError};

/// The logistic distribution, whose distribution function is the sigmoid.
///
/// The density is `exp(-z) / (scale (1 + exp(-z))²)` for every real x, where `z = (x - location) / scale`.
///
/// ```
/// use isorand_core::{Key, distributions::Logistic};
///
/// let noise: f32 = Key::new(1).draw(Logistic::new(0.0, 1.0)?, 0);
/// assert!(noise.abs() < 22.2);
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is `location + scale (ln(u) - ln(1 - u))`, where u is a random word as a fraction in (0, 1).
/// This inverts the distribution function (Devroye, "Non-Uniform Random Variate Generation", 1986,
/// II.2). Values reach 22.18 scales from the location, and 44.36 in `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Logistic<F> {
    location: F,
    scale: F,
}

plain!(Logistic<F: Ieee> { location, scale });

impl<F: Ieee> Logistic<F> {
    /// The logistic with this location (its mean) and scale. A scale of 0 gives the location.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, `scale` is negative, or the farthest value would overflow.
    pub fn new(location: F, scale: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::checked(pad([location, scale])))
    }
}

impl<F: Ieee> Inversion for Logistic<F> {
    type Float = F;
    type Parameters = (F, F);

    #[inline(always)]
    fn checked([location, scale, ..]: [F; 4]) -> Result<Self, ParameterError> {
        finite("location", location)?;
        not_negative("scale", scale)?;
        Self { location, scale }.if_finite("scale", scale)
    }

    #[inline(always)]
    fn arguments(&self) -> [F; 4] {
        pad([self.location, self.scale])
    }

    #[inline(always)]
    fn quantile<V: Float<Scalar = F>>([location, scale, ..]: [V; 4], word: V::Bits) -> V {
        // With its lowest bit set, as u's is, this word stands for 1 - u exactly.
        let rest = word ^ Word::constant(!0);
        (neg_ln_fraction::<V>(rest) - neg_ln_fraction(word)).fma(scale, location)
    }
}
