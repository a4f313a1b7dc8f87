//! The Rayleigh distribution.

use super::inversion::Inversion;
use super::{moderate, normal, not_negative, tails_fit};
use crate::each::pad;
use crate::kernel::plain;
use crate::lanes::Float;
use crate::math::with_ieee_defaults;
use crate::{Ieee, ParameterError};

/// The Rayleigh distribution, for the length of a vector of two normals, such as a fading signal's amplitude.
///
/// The density is `z exp(-z² / 2) / scale` for x >= 0, where `z = x / scale`.
///
/// ```
/// use isorand_core::{Key, distributions::Rayleigh};
///
/// let amplitude: f64 = Key::new(1).draw(Rayleigh::new(2.0)?, 0);
/// assert!((0.0..19.0).contains(&amplitude));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is `scale √(2 E)`, for a standard [`Exponential`](super::Exponential) E. This inverts the distribution
/// function (Devroye, "Non-Uniform Random Variate Generation", 1986, II.2).
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Rayleigh<F> {
    scale: F,
}

plain!(Rayleigh<F: Ieee> { scale });

impl<F: Ieee> Rayleigh<F> {
    /// The Rayleigh with this scale, which is its mode.
    ///
    /// # Errors
    ///
    /// Unless `scale` is at least 0, and the largest value is finite.
    pub fn new(scale: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::checked(pad([scale])))
    }
}

impl<F: Ieee> Inversion for Rayleigh<F> {
    type Float = F;
    type Parameters = (F,);

    #[inline(always)]
    fn checked([scale, ..]: [F; 4]) -> Result<Self, ParameterError> {
        not_negative("scale", scale)?;
        tails_fit::<F>("scale", scale, normal::reach::<F>() * scale)?;
        Ok(Self { scale })
    }

    #[inline(always)]
    fn are_ordinary([scale, ..]: [F; 4]) -> bool {
        moderate(scale, 0.0)
    }

    #[inline(always)]
    fn arguments(&self) -> [F; 4] {
        pad([self.scale])
    }

    #[inline(always)]
    fn quantile<V: Float<Scalar = F>>([scale, ..]: [V; 4], word: V::Bits) -> V {
        normal::radius::<V>(word) * scale
    }
}
