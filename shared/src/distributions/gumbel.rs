//! The Gumbel distribution.

use super::inversion::Inversion;
use super::{finite, not_negative};
use crate::each::pad;
use crate::kernel::plain;
use crate::lanes::Float;
use crate::math::{ln_of_normal, neg_ln_fraction, with_ieee_defaults};
use crate::{Ieee, ParameterError};

/// The Gumbel distribution, for the maximum of many samples and for choosing among logits.
///
/// The density is `exp(-z - exp(-z)) / scale` for every real x, where `z = (x - location) / scale`.
///
/// ```
/// use isorand_core::{Key, distributions::Gumbel};
///
/// let noise: f32 = Key::new(1).draw(Gumbel::standard(), 0);
/// assert!((-3.2..22.2).contains(&noise));
/// ```
///
/// A value is `location - scale ln(-ln(u))`, where u is a random word as a fraction in (0, 1). This
/// inverts the distribution function (Gumbel, 1935). The inner logarithm keeps its precision as u
/// nears 1, so standard values reach from -3.1 up to 22.18, and in `f64` from -3.79 up to 44.36.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Gumbel<F> {
    location: F,
    scale: F,
}

plain!(Gumbel<F: Ieee> { location, scale });

impl<F: Ieee> Gumbel<F> {
    /// The Gumbel with this location (its mode) and scale. A scale of 0 gives the location.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, `scale` is negative, or the farthest value would overflow.
    pub fn new(location: F, scale: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::checked(pad([location, scale])))
    }

    /// The Gumbel with location 0 and scale 1.
    #[inline(always)]
    pub fn standard() -> Self {
        Self { location: F::zero(), scale: F::one() }
    }
}

impl<F: Ieee> Inversion for Gumbel<F> {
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
        ln_of_normal(neg_ln_fraction::<V>(word)).fma(-scale, location)
    }
}
