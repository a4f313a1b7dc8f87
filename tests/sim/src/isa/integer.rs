//! Integer arithmetic.
//!
//! The low bits of a sum or product depend only on the low bits of its operands, so those work
//! on whole registers. Everything else works on exact values.

use super::Formula;
use crate::JUNK;
use crate::ptx::{Kind, Type};

pub fn formula(name: &str, modifiers: &[&str], ty: Type) -> Option<Formula> {
    if !ty.is_integer() || ty.bits < 16 {
        return None;
    }
    let signed = ty.kind == Kind::Signed;
    let wide = ty.with_bits(2 * ty.bits);
    let product = move |a, b| ty.value(a).wrapping_mul(ty.value(b));
    Some(match (name, modifiers) {
        ("add", []) => Formula::uniform(ty, |[a, b]| a.wrapping_add(b)),
        ("sub", []) => Formula::uniform(ty, |[a, b]| a.wrapping_sub(b)),
        ("mul", ["lo"]) => Formula::uniform(ty, |[a, b]| a.wrapping_mul(b)),
        ("mul", ["hi"]) => Formula::uniform(ty, move |[a, b]| (product(a, b) >> ty.bits) as u64),
        ("mul", ["wide"]) if ty.bits < 64 => {
            Formula::new(wide, [ty, ty], move |[a, b]| product(a, b) as u64)
        }
        ("mad", ["lo"]) => Formula::uniform(ty, |[a, b, c]| a.wrapping_mul(b).wrapping_add(c)),
        ("mad", ["wide"]) if ty.bits < 64 => {
            Formula::new(wide, [ty, ty, wide], move |[a, b, c]| {
                (product(a, b) as u64).wrapping_add(c)
            })
        }
        // Division by zero does not trap, and a program may discard its unspecified result.
        ("div", []) => exact(ty, |a, b| a.checked_div(b).unwrap_or(JUNK.into())),
        ("rem", []) => exact(ty, |a, b| a.checked_rem(b).unwrap_or(JUNK.into())),
        ("min", []) => exact(ty, i128::min),
        ("max", []) => exact(ty, i128::max),
        ("neg", []) if signed => Formula::uniform(ty, |[a]| a.wrapping_neg()),
        // ptxas assumes that the result is not negative, so that of the least integer cannot be relied on.
        ("abs", []) if signed => {
            Formula::uniform(ty, move |[a]| match ty.value(a).unsigned_abs() {
                magnitude if magnitude >> (ty.bits - 1) == 0 => magnitude as u64,
                _ => JUNK,
            })
        }
        _ => return None,
    })
}

fn exact(ty: Type, eval: impl Fn(i128, i128) -> i128 + Send + Sync + 'static) -> Formula {
    Formula::uniform(ty, move |[a, b]| eval(ty.value(a), ty.value(b)) as u64)
}
