//! Exponentials. Each writes its result as 2^k p, with p in [√½, √2].

use super::coefficients::{EXP, EXP2, LN_2, LOG2_E};
use super::{bias, fraction_bits, nearest_integer};
use crate::lanes::{Float, Word};

/// e^`x`, for every `x`.
#[inline(always)]
pub fn exp<F: Float>(x: F) -> F {
    let x = saturate(x);
    let (k, k_bits) = nearest_integer(x, LOG2_E.get(0));
    let r = (-k).fma(LN_2.get(1), (-k).fma(LN_2.get(0), x));
    scale(r.fma(EXP.at(r), F::constant(1.0)), k_bits)
}

/// 2^`x`, for every `x`. Exact at integers.
#[inline(always)]
pub fn exp2<F: Float>(x: F) -> F {
    let x = saturate(x);
    let (k, k_bits) = nearest_integer(x, F::constant(1.0));
    let r = x - k;
    scale(r.fma(EXP2.at(r), F::constant(1.0)), k_bits)
}

/// Clamps `x` where both functions have reached 0 or infinity, and k is still under twice the bias.
#[inline(always)]
fn saturate<F: Float>(x: F) -> F {
    let limit = F::constant(1.25 * f64::from(bias::<F>()));
    limit.lesser((-limit).greater(x))
}

/// p 2^k, as two factors: neither overflows, and only the second rounds.
#[inline(always)]
fn scale<F: Float>(p: F, k: F::Bits) -> F {
    let half = k >> 1;
    p * power_of_two(half) * power_of_two(k.wrapping_sub(half))
}

/// 2^k, from the low bits of `k`.
#[inline(always)]
fn power_of_two<F: Float>(k: F::Bits) -> F {
    F::from_bits((k << fraction_bits::<F>()).wrapping_add(F::constant(1.0).to_bits()))
}
