//! The triangular distribution.

use super::finite;
use super::inversion::Inversion;
use crate::each::pad;
use crate::kernel::plain;
use crate::lanes::Float;
use crate::math::{fraction, with_ieee_defaults};
use crate::{Ieee, ParameterError};

/// The triangular distribution, for a quantity of which only the least, the likeliest and the
/// greatest value are known.
///
/// The density rises in a straight line from 0 at `left` to its peak at `mode`, and falls in one to 0
/// at `right`. Values lie in [left, right].
///
/// ```
/// use isorand_core::{Key, distributions::Triangular};
///
/// let days: f32 = Key::new(1).draw(Triangular::new(2.0, 3.0, 10.0)?, 0);
/// assert!((2.0..=10.0).contains(&days));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// It inverts the distribution function (Devroye, "Non-Uniform Random Variate Generation", 1986,
/// II.2). A value is computed as a distance from the bound on its own side of the mode.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Triangular<F> {
    left: F,
    mode: F,
    right: F,
}

plain!(Triangular<F: Ieee> { left, mode, right });

impl<F: Ieee> Triangular<F> {
    /// The triangle with these three corners, in NumPy's order.
    ///
    /// # Errors
    ///
    /// Unless they are finite and in order, `left` is below `right`, and their distance is finite.
    pub fn new(left: F, mode: F, right: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::checked(pad([left, mode, right])))
    }
}

impl<F: Ieee> Inversion for Triangular<F> {
    type Float = F;
    type Parameters = (F, F, F);

    #[inline(always)]
    fn checked([left, mode, right, ..]: [F; 4]) -> Result<Self, ParameterError> {
        finite("left", left)?;
        finite("right", right)?;
        ParameterError::require(left < right, "right", right, "above left")?;
        ParameterError::require(left <= mode && mode <= right, "mode", mode, "from left to right")?;
        finite("right - left", right - left)?;
        Ok(Self { left, mode, right })
    }

    #[inline(always)]
    fn are_ordinary([left, mode, right, ..]: [F; 4]) -> bool {
        Self::checked(pad([left, mode, right])).is_ok()
    }

    #[inline(always)]
    fn arguments(&self) -> [F; 4] {
        pad([self.left, self.mode, self.right])
    }

    #[inline(always)]
    fn quantile<V: Float<Scalar = F>>([left, mode, right, ..]: [V; 4], word: V::Bits) -> V {
        let (width, one) = (right - left, V::constant(1.0));
        let (u, peak) = (fraction::<V>(word), (mode - left) / width);
        let rises = u.below(peak);
        let root = V::select(rises, u * peak, (one - u) * ((right - mode) / width)).sqrt();
        let x = V::select(rises, root.fma(width, left), root.fma(-width, right));
        x.greater(left).lesser(right)
    }
}
