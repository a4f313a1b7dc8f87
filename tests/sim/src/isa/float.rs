//! Floating-point arithmetic, rounded to nearest.
//!
//! An f32 is computed in f64 and rounded again. For sums, products, quotients and roots
//! that equals rounding once, because 53 >= 2 * 24 + 2 (Figueroa, 1995).

use super::Formula;
use crate::ptx::Type;

/// What an invalid f64 operation gives on hardware.
const DEFAULT_NAN: f64 = f64::from_bits(0xfff8_0000_0000_0000);

pub fn formula(name: &str, modifiers: &[&str], ty: Type) -> Option<Formula> {
    Some(match (name, modifiers) {
        ("add", ["rn"]) => arithmetic(ty, |[a, b]| a + b),
        ("sub", ["rn"]) => arithmetic(ty, |[a, b]| a - b),
        ("mul", ["rn"]) => arithmetic(ty, |[a, b]| a * b),
        // Here alone a detour through f64 could round twice.
        ("fma", ["rn"]) if ty.bits == 32 => {
            arithmetic(ty, |[a, b, c]| (a as f32).mul_add(b as f32, c as f32).into())
        }
        ("fma", ["rn"]) => arithmetic(ty, |[a, b, c]| a.mul_add(b, c)),
        ("div", ["rn"]) => arithmetic(ty, |[a, b]| a / b),
        ("rcp", ["rn"]) => arithmetic(ty, |[a]| 1.0 / a),
        ("sqrt", ["rn"]) => arithmetic(ty, |[a]| a.sqrt()),
        // These are not bit operations: the NaN that they give is unspecified.
        ("neg", []) => arithmetic(ty, |[a]| -a),
        ("abs", []) => arithmetic(ty, |[a]| a.abs()),
        ("min", []) => arithmetic(ty, |[a, b]| minimum(a, b)),
        ("max", []) => arithmetic(ty, |[a, b]| -minimum(-a, -b)),
        _ => return None,
    })
}

/// The exact value of a float of type `ty`.
#[inline]
pub fn widen(ty: Type, raw: u64) -> f64 {
    if ty.bits == 64 { f64::from_bits(raw) } else { f32::from_bits(raw as u32).into() }
}

/// The nearest float of type `ty`. Only an f64 NaN keeps its payload.
#[inline]
pub fn narrow(ty: Type, x: f64) -> u64 {
    const QUIET: u64 = 1 << 51;
    match (ty.bits, x.is_nan()) {
        (64, false) => x.to_bits(),
        (64, true) => x.to_bits() | QUIET,
        (_, false) => (x as f32).to_bits().into(),
        (_, true) => 0x7fff_ffff,
    }
}

/// A NaN loses to a number, and -0 is less than +0, which `f64::min` does not promise.
fn minimum(a: f64, b: f64) -> f64 {
    if b.is_nan() || a < b || (a == b && a.is_sign_negative()) { a } else { b }
}

fn arithmetic<const N: usize>(
    ty: Type,
    eval: impl Fn([f64; N]) -> f64 + Send + Sync + 'static,
) -> Formula {
    Formula::uniform(ty, move |operands: [u64; N]| {
        let operands = operands.map(|raw| widen(ty, raw));
        let mut result = eval(operands);
        if result.is_nan() {
            // Choose the payload here, so that it does not depend on the host's processor.
            result = operands.into_iter().find(|a| a.is_nan()).unwrap_or(DEFAULT_NAN);
        }
        narrow(ty, result)
    })
}
