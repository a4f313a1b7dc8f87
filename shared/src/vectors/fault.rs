//! How the set-up of a list fails, or is told to stop.

use crate::{Number, ParameterError};

/// Why a list is refused, with the number of its element that is to blame, if one is.
pub type Fault = (Option<usize>, ParameterError);

/// What the set-up of a covariance takes beside its matrix.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// How far below 0 an eigenvalue may be.
    pub tolerance: f64,
    /// If this gives true, the set-up ends early with a fault that means nothing.
    pub should_stop: Option<fn() -> bool>,
}

impl Options {
    /// NumPy's tolerance, and no interruption.
    pub const DEFAULT: Self = Self { tolerance: 1e-8, should_stop: None };
}

/// Refuses the first of `list` that is not `good`.
///
/// # Errors
///
/// If there is one.
#[inline(always)]
pub fn require_each<T: Copy + Into<Number>>(
    list: &[T],
    name: &'static str,
    expected: &'static str,
    good: impl Fn(T) -> bool,
) -> Result<(), Fault> {
    // This loop has no exit, so the compiler can use vectors.
    if list.iter().fold(true, |all, &x| all & good(x)) {
        return Ok(());
    }
    let check = |(i, &x): (usize, &T)| {
        ParameterError::require(good(x), name, x, expected).map_err(|error| (Some(i), error))
    };
    list.iter().enumerate().try_for_each(check)
}
