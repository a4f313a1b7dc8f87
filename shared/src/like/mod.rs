//! The streams of other frameworks, under their own function names and with their flaws.
//!
//! Integers and uniforms are the framework's to the bit. Normals are within a few ULP of it, since
//! no framework's are the same on all of its own back ends, and are bit-equal between our devices.

pub mod curand;
pub mod jax;
pub mod numba;
pub mod numpy;
pub mod torch;
pub mod torch_cpu;
pub mod triton;
pub mod tvm;
pub(crate) mod twister;

mod integer;

pub use crate::distributions::WordSized;

use crate::lanes::{Float, Lanes, Precision, Vector, Word};
use crate::math::{ln, sin_cos};
use crate::stream::Index;
use crate::{Ieee, ParameterError, Real, Wide};

/// √(-2 ln `u`), the radius of Box and Muller's transform.
#[inline(always)]
fn radius<F: Float>(u: F) -> F {
    (F::constant(-2.0) * ln(u)).sqrt()
}

/// The sine and cosine of the rounded product of 2π and `v`.
#[inline(always)]
fn direction<F: Float>(v: F) -> [F; 2] {
    sin_cos(F::constant(core::f64::consts::TAU) * v)
}

/// `index + base`, modulo 2^64.
#[inline(always)]
fn add<L: Lanes>(index: Index<L>, base: u64) -> Index<L> {
    let base = Index::<L>::splat(base);
    let (low, high) = (index.low.wrapping_add(base.low), index.high.wrapping_add(base.high));
    Index { low, high: plus_one(high, low.below(base.low)) }
}

/// `word`, raised by one where `mask` is true.
#[inline(always)]
fn plus_one<W: Word>(word: W, mask: W::Mask) -> W {
    W::select(mask, word.wrapping_add(W::constant(1)), word)
}

/// The four entries from `shift` on, of `first` and then `second`. `shift` is less than 4.
#[inline(always)]
fn window<V: Copy>([a, b, c, d]: [V; 4], [e, f, g, _]: [V; 4], shift: u32) -> [V; 4] {
    let [a, b, c, d, e] = if shift & 2 == 0 { [a, b, c, d, e] } else { [c, d, e, f, g] };
    if shift & 1 == 0 { [a, b, c, d] } else { [b, c, d, e] }
}

/// The top bits of `word` as a fraction in [0, 1): one fewer than the significand holds.
#[inline(always)]
fn short_fraction<F: Float>(word: F::Bits) -> F {
    one_to_two::<F>(word) - F::constant(1.0)
}

/// 1 plus that fraction.
#[inline(always)]
fn one_to_two<F: Float>(word: F::Bits) -> F {
    F::from_bits(word >> (F::Bits::BITS - F::Scalar::DIGITS + 1) | F::constant(1.0).to_bits())
}

/// The number of values in a tensor.
fn size(shape: &[u64]) -> Result<u64, ParameterError> {
    let product = shape.iter().fold(1, |n: i128, &extent| n.saturating_mul(extent.into()));
    let fits = product <= u64::MAX.into();
    ParameterError::require(fits, "the size of a shape", product, "below 2^64")?;
    Ok(product as u64)
}

/// A Python float in `T`'s working type, unless it would round to infinity in `T` or is NaN.
fn parameter<T: Real>(name: &'static str, x: f64) -> Result<T::Wide, ParameterError> {
    let wide = T::Wide::from_f64(x);
    ParameterError::require(T::holds(wide), name, x, "finite in the dtype")?;
    Ok(wide)
}

/// The nearest values of `T`, in its working type.
#[inline(always)]
fn rounded<T: Real, L: Lanes>(x: Wide<T, L>) -> Wide<T, L> {
    T::widen_lanes::<L>(T::round_lanes::<L>(x))
}

/// The nearest value of `T`, in its working type.
fn nearest<T: Real>(x: T::Wide) -> T::Wide {
    T::from_wide(x).to_wide()
}

/// A spare normal as a field of a checkpoint. Infinity, which no normal is, stands for none.
fn save_spare<F: Ieee>(spare: Option<F>) -> F {
    spare.unwrap_or(F::infinity())
}

/// The spare normal that [`save_spare`] wrote.
fn restore_spare<F: Ieee>(field: F) -> Result<Option<F>, ParameterError> {
    let spare = Some(field).filter(|&field| field != save_spare(None));
    // The polar method reaches the farthest, which is 12.01.
    let plausible = spare.is_none_or(|z| z.abs() < F::from_f64(12.1));
    ParameterError::require(plausible, "a spare normal", field, "within 12 deviations")?;
    Ok(spare)
}
