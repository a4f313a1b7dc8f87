//! The power distribution.

use super::inversion::Inversion;
use super::{moderate, positive};
use crate::each::pad;
use crate::kernel::plain;
use crate::lanes::Float;
use crate::math::{exp, neg_ln_fraction, with_ieee_defaults};
use crate::{Ieee, ParameterError};

/// The power distribution on [0, 1]. For a whole shape, it is that of the largest of so many uniforms.
///
/// The density is `shape x^(shape - 1)`.
///
/// ```
/// use isorand_core::{Key, distributions::Power};
///
/// let radius_in_a_ball: f64 = Key::new(1).draw(Power::new(3.0)?, 0);
/// assert!((0.0..=1.0).contains(&radius_in_a_ball));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is `exp(-E / shape)`, for a standard [`Exponential`](super::Exponential) E. This inverts the distribution
/// function, and keeps its precision at both ends. A value may round to 0 or to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Power<F> {
    shape: F,
}

plain!(Power<F: Ieee> { shape });

impl<F: Ieee> Power<F> {
    /// The power distribution with this shape.
    ///
    /// # Errors
    ///
    /// Unless `shape` is finite and above 0.
    pub fn new(shape: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::checked(pad([shape])))
    }
}

impl<F: Ieee> Inversion for Power<F> {
    type Float = F;
    type Parameters = (F,);

    #[inline(always)]
    fn checked([shape, ..]: [F; 4]) -> Result<Self, ParameterError> {
        positive("shape", shape).map(|()| Self { shape })
    }

    #[inline(always)]
    fn are_ordinary([shape, ..]: [F; 4]) -> bool {
        moderate(shape, 1e-30)
    }

    #[inline(always)]
    fn arguments(&self) -> [F; 4] {
        pad([self.shape])
    }

    #[inline(always)]
    fn quantile<V: Float<Scalar = F>>([shape, ..]: [V; 4], word: V::Bits) -> V {
        exp(-neg_ln_fraction::<V>(word) / shape)
    }
}
