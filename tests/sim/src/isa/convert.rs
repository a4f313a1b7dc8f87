//! `cvt`. As in ptxas, a rounding modifier is required where it matters and illegal elsewhere.

use super::Formula;
use super::format::{Rounding, narrow, round_float, round_integer, widen};
use crate::ptx::Kind::{Float, Signed, Unsigned};
use crate::ptx::Type;

pub fn formula(modifiers: &[&str], to: Type, from: Type) -> Option<Formula> {
    let (modifiers, saturate) = match modifiers {
        [rest @ .., "sat"] => (rest, true),
        _ => (modifiers, false),
    };
    let integral = |mode: &str| Rounding::parse(mode.strip_suffix('i')?);
    let finish = move |result| if saturate { clamp_to_unit(to, result) } else { result };
    Some(match (to.kind, from.kind, modifiers) {
        (Unsigned | Signed, Unsigned | Signed, []) if !saturate => {
            Formula::new(to, [from], move |[a]| to.extend(from.extend(a)))
        }
        (Unsigned | Signed, Unsigned | Signed, []) if can_overflow(to, from) => {
            Formula::new(to, [from], move |[a]| clamp(to, from.value(a)))
        }
        (Unsigned | Signed, Float, [mode]) => {
            let rounding = integral(mode)?;
            // Unlike Rust's `as`, a NaN gives 0 only if neither type has 64 bits.
            let nan = if from.bits.max(to.bits) == 64 { to.extend(1 << (to.bits - 1)) } else { 0 };
            Formula::new(to, [from], move |[a]| match widen(from, a) {
                x if x.is_nan() => nan,
                x => clamp(to, rounding.to_integral(x) as i128),
            })
        }
        (Float, Unsigned | Signed, [mode]) => {
            let rounding = Rounding::parse(mode)?;
            Formula::new(to, [from], move |[a]| finish(round_integer(to, from.value(a), rounding)))
        }
        (Float, Float, []) if to.bits >= from.bits => {
            Formula::new(to, [from], move |[a]| finish(narrow(to, widen(from, a))))
        }
        (Float, Float, [mode]) if to.bits == from.bits => {
            let rounding = integral(mode)?;
            Formula::uniform(to, move |[a]| finish(narrow(to, rounding.to_integral(widen(to, a)))))
        }
        (Float, Float, [mode]) if to.bits < from.bits => {
            let rounding = Rounding::parse(mode)?;
            Formula::new(to, [from], move |[a]| finish(round_float(to, widen(from, a), rounding)))
        }
        _ => return None,
    })
}

fn can_overflow(to: Type, from: Type) -> bool {
    from.range().0 < to.range().0 || from.range().1 > to.range().1
}

fn clamp(to: Type, value: i128) -> u64 {
    let (least, greatest) = to.range();
    value.clamp(least, greatest) as u64
}

/// `.sat` on a float: into [0, 1], with NaN going to +0.
fn clamp_to_unit(ty: Type, raw: u64) -> u64 {
    let x = widen(ty, raw);
    narrow(ty, if x > 0.0 { x.min(1.0) } else { 0.0 })
}
