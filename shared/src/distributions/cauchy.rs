//! The Cauchy distribution.

use super::inversion::Inversion;
use super::{finite, not_negative};
use crate::each::pad;
use crate::kernel::plain;
use crate::lanes::Float;
use crate::math::{sin_cos_turns, with_ieee_defaults};
use crate::{Ieee, ParameterError};

/// The Cauchy distribution, for tails so heavy that there is no mean.
///
/// The density is `1 / (π scale (1 + z²))` for every real x, where `z = (x - location) / scale`.
///
/// ```
/// use isorand_core::{Key, distributions::Cauchy};
///
/// let mut draws = (0..1000).map(|i| Key::new(1).draw(Cauchy::new(0f64, 1.0).unwrap(), i));
/// assert!(draws.any(|x| x.abs() > 50.0));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is `location + scale tan(π (u - ½))`, where u is a random word as a fraction in (0, 1).
/// This inverts the distribution function (Devroye, "Non-Uniform Random Variate Generation", 1986,
/// II.2). Standard values reach 1.4e9 from 0, and 5.9e18 in `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Cauchy<F> {
    location: F,
    scale: F,
}

plain!(Cauchy<F: Ieee> { location, scale });

impl<F: Ieee> Cauchy<F> {
    /// The Cauchy with this location (its median) and scale. A scale of 0 gives the location.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, `scale` is negative, or the farthest value would overflow.
    pub fn new(location: F, scale: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::checked(pad([location, scale])))
    }
}

impl<F: Ieee> Inversion for Cauchy<F> {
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
        // Half a turn has a sine above 0, and there tan(x - π/2) is -cos(x) / sin(x).
        let [sin, cos] = sin_cos_turns::<V>(word >> 1);
        (cos / sin).fma(-scale, location)
    }
}
