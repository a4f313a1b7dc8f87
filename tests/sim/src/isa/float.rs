//! Floating-point arithmetic, rounded to nearest.
//!
//! Narrow formats are computed in f64 and rounded again. For sums, products, quotients and roots
//! that equals rounding once, because 53 >= 2 * 24 + 2 (Figueroa, 1995).

use super::Formula;
use super::format::{narrow, widen};
use crate::ptx::Type;

/// What an invalid f64 operation gives on hardware.
const DEFAULT_NAN: f64 = f64::from_bits(0xfff8_0000_0000_0000);

pub fn formula(name: &str, modifiers: &[&str], ty: Type) -> Option<Formula> {
    Some(match (name, modifiers, ty.bits) {
        ("add", ["rn"], _) => arithmetic(ty, |[a, b]| a + b),
        ("sub", ["rn"], _) => arithmetic(ty, |[a, b]| a - b),
        ("mul", ["rn"], _) => arithmetic(ty, |[a, b]| a * b),
        // Here alone a detour through f64 could round twice.
        ("fma" | "mad", ["rn"], 32) => {
            arithmetic(ty, |[a, b, c]| (a as f32).mul_add(b as f32, c as f32).into())
        }
        ("fma", ["rn"], _) | ("mad", ["rn"], 64) => arithmetic(ty, |[a, b, c]| a.mul_add(b, c)),
        ("div", ["rn"], 32 | 64) => arithmetic(ty, |[a, b]| a / b),
        ("rcp", ["rn"], 32 | 64) => arithmetic(ty, |[a]| 1.0 / a),
        ("sqrt", ["rn"], 32 | 64) => arithmetic(ty, |[a]| a.sqrt()),
        // These are not bit operations: the NaN that they give is unspecified.
        ("neg", [], _) => arithmetic(ty, |[a]| -a),
        ("abs", [], 32 | 64) => arithmetic(ty, |[a]| a.abs()),
        ("min", [], 32 | 64) => arithmetic(ty, |[a, b]| minimum(a, b)),
        ("max", [], 32 | 64) => arithmetic(ty, |[a, b]| -minimum(-a, -b)),
        // The sign comes first, unlike in C.
        ("copysign", [], 32 | 64) => {
            let sign = 1 << (ty.bits - 1);
            Formula::uniform(ty, move |[a, b]| (a & sign) | (b & !sign))
        }
        ("testp", [class], 32 | 64) => {
            let test = match *class {
                "finite" => f64::is_finite,
                "infinite" => f64::is_infinite,
                "notanumber" => f64::is_nan,
                "number" => |a: f64| !a.is_nan(),
                _ => return None,
            };
            Formula::new(Type::PRED, [ty], move |[a]| test(widen(ty, a)).into())
        }
        _ => return None,
    })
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
