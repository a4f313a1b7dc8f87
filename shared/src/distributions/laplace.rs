//! The Laplace distribution.

use super::inversion::Inversion;
use super::{finite, not_negative};
use crate::each::pad;
use crate::kernel::plain;
use crate::lanes::{Float, Vector, Word};
use crate::math::{neg_ln_fraction, with_ieee_defaults};
use crate::{Ieee, ParameterError};

/// The Laplace, or double exponential, distribution, for noise with a sharp peak and long tails.
///
/// The density is `exp(-|x - location| / scale) / (2 scale)` for every real x.
///
/// ```
/// use isorand_core::{Key, distributions::Laplace};
///
/// let noise: f32 = Key::new(1).draw(Laplace::new(0.0, 2.0)?, 0);
/// assert!(noise.abs() < 45.0);
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// The top bit of a random word picks the side, and the rest give an exponential. This inverts the
/// distribution function (Devroye, "Non-Uniform Random Variate Generation", 1986, II.2). Values
/// reach 22.18 scales from the location, and 44.36 in `f64`. It is not made for differential privacy.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Laplace<F> {
    location: F,
    scale: F,
}

plain!(Laplace<F: Ieee> { location, scale });

impl<F: Ieee> Laplace<F> {
    /// The Laplace with this location (its mean) and scale. A scale of 0 gives the location.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, `scale` is negative, or the farthest value would overflow.
    pub fn new(location: F, scale: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::checked(pad([location, scale])))
    }
}

impl<F: Ieee> Inversion for Laplace<F> {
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
        // The upper half is mirrored, so that each tail comes from the small words, which are precise.
        let is_upper = word.has(1 << (V::Bits::BITS - 1));
        let folded = Vector::select(is_upper, word ^ Word::constant(!0), word) << 1;
        neg_ln_fraction::<V>(folded).flip_sign(word).fma(-scale, location)
    }
}
