//! `cvt`. As in ptxas, a rounding modifier is required where it matters and illegal elsewhere.

use super::Formula;
use super::float::{narrow, widen};
use crate::ptx::Kind::{Float, Signed, Unsigned};
use crate::ptx::Type;

pub fn formula(modifiers: &[&str], to: Type, from: Type) -> Option<Formula> {
    Some(match (to.kind, from.kind, modifiers) {
        (Unsigned | Signed, Unsigned | Signed, []) => {
            Formula::new(to, [from], move |[a]| to.extend(from.extend(a)))
        }
        (Unsigned | Signed, Float, ["rzi"]) => {
            // Unlike Rust's `as`, a NaN gives 0 only if neither type has 64 bits.
            let nan = if from.bits.max(to.bits) == 64 { to.extend(1 << (to.bits - 1)) } else { 0 };
            let (least, greatest) = to.range();
            Formula::new(to, [from], move |[a]| match widen(from, a) {
                x if x.is_nan() => nan,
                x => (x as i128).clamp(least, greatest) as u64,
            })
        }
        // A detour through f64 could round twice.
        (Float, Unsigned | Signed, ["rn"]) if to.bits == 32 => {
            Formula::new(to, [from], move |[a]| (from.value(a) as f32).to_bits().into())
        }
        (Float, Unsigned | Signed, ["rn"]) => {
            Formula::new(to, [from], move |[a]| (from.value(a) as f64).to_bits())
        }
        (Float, Float, ["rmi"]) if to == from => {
            Formula::uniform(to, move |[a]| narrow(to, widen(from, a).floor()))
        }
        (Float, Float, _)
            if matches!((to.bits, from.bits, modifiers), (64, 32, []) | (32, 64, ["rn"])) =>
        {
            Formula::new(to, [from], move |[a]| narrow(to, widen(from, a)))
        }
        _ => return None,
    })
}
