//! The native distributions. Each checks its parameters once, when it is made.

mod bits;
mod normal;
mod uniform;

pub use bits::Bits;
pub use normal::Normal;
pub use uniform::Uniform;

use crate::{Ieee, ParameterError};

/// Refuses NaN and the infinities.
fn finite<F: Ieee>(name: &'static str, x: F) -> Result<(), ParameterError> {
    ParameterError::require(Into::<f64>::into(x).is_finite(), name, x, "finite")
}
