//! Sine and cosine. Each writes its angle as a number of quarter turns plus at most an eighth.

use core::f64::consts::{FRAC_2_PI, FRAC_PI_4};

use super::coefficients::{COS, COS_OCTANT, HALF_PI, SIN, SIN_OCTANT};
use super::{horner, nearest_integer, two_to};
use crate::lanes::{Float, Word};

/// The largest magnitude that [`sin_cos`] is accurate for.
pub const SIN_COS_LIMIT: f64 = 32768.0;

/// The sine and cosine of `x` radians, for |`x`| up to [`SIN_COS_LIMIT`].
#[inline(always)]
pub fn sin_cos<F: Float>(x: F) -> [F; 2] {
    // Cody and Waite's reduction subtracts k quarter turns, with π/2 split into three terms. The
    // first subtraction is exact. The third term is so small that only the sine needs it.
    let (k, quarters) = nearest_integer(x.abs(), F::constant(FRAC_2_PI));
    let r = (-k).fma(HALF_PI.get(1), (-k).fma(HALF_PI.get(0), x.abs()));
    let square = r * r;
    let sin = r + (r * square).fma(SIN.at(square), -k * HALF_PI.get(2));
    let cos = square.fma(COS.at(square), F::constant(1.0));
    let [sin, cos] = rotate([sin, cos], quarters << (F::Bits::BITS - 2));
    [sin.flip_sign(x.to_bits()), cos]
}

/// The sine of `x` radians, for |`x`| up to π/4.
#[inline(always)]
pub(crate) fn sin_of_octant<F: Float>(x: F) -> F {
    (x * x * x).fma(SIN.at(x * x), x)
}

/// The sine and cosine of (`word` + ½) / 2^width of a full turn, for a word of `width` bits.
/// Neither is ever zero.
///
/// The quarter turns are taken off the angle in integers, so that step is exact.
#[inline(always)]
pub fn sin_cos_turns<F: Float>(word: F::Bits) -> [F; 2] {
    let width = F::Bits::BITS;
    let rest = (word << 2).wrapping_add(Word::constant(2));
    let eighths = F::from_signed(rest) * F::constant(two_to(1 - width as i32));
    let square = eighths * eighths;
    let [sin, cos] = horner(square, [SIN_OCTANT.terms::<F>(), COS_OCTANT.terms::<F>()], 1);
    let sin = eighths.fma(F::constant(FRAC_PI_4), eighths * sin);
    let cos = square.fma(cos, F::constant(1.0));
    rotate([sin, cos], word.wrapping_add(Word::constant(1 << (width - 3))))
}

/// Adds as many quarter turns as the top two bits of `quarters` say.
#[inline(always)]
fn rotate<F: Float>([sin, cos]: [F; 2], quarters: F::Bits) -> [F; 2] {
    let odd = quarters.has(1 << (F::Bits::BITS - 2));
    [F::select(odd, cos, sin).flip_sign(quarters), F::select(odd, -sin, cos).flip_sign(quarters)]
}
