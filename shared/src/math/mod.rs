//! Elementary functions from IEEE operations alone, so their bits are the same on every device.
//!
//! Each is within 2 units in the last place (ULP) on its stated domain, for `f32` and `f64`,
//! unless it states another bound. The bits of a NaN result are the one thing that may differ
//! between devices.
//!
//! They are inlined into their caller, and follow the rounding settings of its thread. In a fill or
//! a draw those are always IEEE's defaults. Elsewhere, call them inside [`with_ieee_defaults`].

mod coefficients;
pub(crate) mod environment;
mod erfinv;
mod exp;
mod log;
mod normal;
mod pow;
mod stirling;
mod trig;

pub use environment::with_ieee_defaults;
pub(crate) use environment::with_ieee_defaults_if_single;
pub use erfinv::erfinv;
pub use exp::{exp, exp_m1, exp2, tanh};
pub use log::{ln, ln_1p, log2, neg_ln_fraction};
pub(crate) use log::{ln_1p_minus_x, ln_of_normal};
pub use normal::{normal_cdf, normal_quantile};
pub use pow::pow;
pub(crate) use stirling::{saddle_point, stirling_error};
pub(crate) use trig::sin_of_octant;
pub use trig::{SIN_COS_LIMIT, sin_cos, sin_cos_turns};

use crate::lanes::{Float, Precision, Word};
use crate::unroll;

/// The coefficients of a polynomial, or the terms of a sum, for each precision.
pub(crate) struct Constants {
    pub single: &'static [f32],
    pub double: &'static [f64],
}

impl Constants {
    #[inline(always)]
    pub fn get<F: Float>(&self, i: usize) -> F {
        F::splat(self.terms::<F>()[i])
    }

    /// The two terms of a sum.
    #[inline(always)]
    fn pair<F: Float>(&self) -> [F; 2] {
        [self.get(0), self.get(1)]
    }

    /// The polynomial at `x`, by Horner's rule.
    #[inline(always)]
    pub fn at<F: Float>(&self, x: F) -> F {
        horner(x, [self.terms::<F>()], 1)[0]
    }

    #[inline(always)]
    fn terms<F: Float>(&self) -> &'static [F::Scalar] {
        F::Scalar::pick(self.single, self.double)
    }
}

/// One or two polynomials at one `x`, by Horner's rule. Each takes every `step`th of its `coefficients`.
///
/// They advance a term at a time together, so that a processor need not wait for either.
#[inline(always)]
fn horner<F: Float, const N: usize>(x: F, coefficients: [&[F::Scalar]; N], step: usize) -> [F; N] {
    let (mut sums, mut degrees) = ([x; N], [0; N]);
    unroll!(i < N => {
        degrees[i] = (coefficients[i].len() - 1) / step;
        sums[i] = F::splat(coefficients[i][step * degrees[i]]);
    });
    for k in (0..degrees[0].max(degrees[N - 1])).rev() {
        unroll!(i < N => {
            if k < degrees[i] {
                sums[i] = sums[i].fma(x, F::splat(coefficients[i][step * k])).in_order();
            }
        });
    }
    sums
}

/// 2^`n`, for `n` from -1022 to 1023.
#[inline(always)]
pub(crate) const fn two_to(n: i32) -> f64 {
    f64::from_bits(((1023 + n) as u64) << 52)
}

/// The top bits of `word` as a fraction in [0, 1): as many as the significand holds.
#[inline(always)]
pub fn fraction<F: Float>(word: F::Bits) -> F {
    let digits = F::Scalar::DIGITS;
    let top = word >> (F::Bits::BITS - digits);
    if cfg!(target_arch = "nvptx64") {
        // Read as the bits of a float, `top` stands for `top` times the smallest subnormal. Scaling
        // that up spares a conversion, but only a GPU multiplies subnormals at full speed.
        F::from_bits(top) * F::constant(two_to(bias::<F>() - 2))
    } else {
        F::from_signed(top) * F::constant(two_to(-(digits as i32)))
    }
}

/// The number of stored bits in the significand.
#[inline(always)]
fn fraction_bits<F: Float>() -> u32 {
    F::Scalar::DIGITS - 1
}

/// The exponent field of 1.0.
#[inline(always)]
fn bias<F: Float>() -> i32 {
    (1 << (F::Bits::BITS - F::Scalar::DIGITS - 1)) - 1
}

/// The integer nearest to `x * factor`: as a float, and in the low bits of a word.
///
/// Adding 1.5 * 2^`fraction_bits` leaves no room for a fraction, so the sum does the rounding.
#[inline(always)]
fn nearest_integer<F: Float>(x: F, factor: F) -> (F, F::Bits) {
    let shifter = F::constant(1.5 * two_to(fraction_bits::<F>() as i32));
    let sum = x.fma(factor, shifter);
    (sum - shifter, sum.to_bits())
}
