//! Comparison and selection.

use std::cmp::Ordering;

use super::Formula;
use super::float::widen;
use crate::ptx::{Kind, Type};

// A comparison is the set of outcomes for which it holds.
const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

pub fn formula(name: &str, modifiers: &[&str], ty: Type) -> Option<Formula> {
    const PRED: Type = Type::PRED;
    Some(match (name, modifiers) {
        _ if ty.bits < 16 => return None,
        ("selp", []) if ty.is_data() => {
            Formula::new(ty, [ty, ty, PRED], |[a, b, p]| if p & 1 == 1 { a } else { b })
        }
        ("setp", [comparison]) => {
            let holds = test(comparison, ty)?;
            Formula::new(PRED, [ty, ty], move |[a, b]| holds(a, b))
        }
        ("setp", [comparison, "and"]) => {
            let holds = test(comparison, ty)?;
            Formula::new(PRED, [ty, ty, PRED], move |[a, b, p]| holds(a, b) & p)
        }
        _ => return None,
    })
}

fn test(comparison: &str, ty: Type) -> Option<impl Fn(u64, u64) -> u64 + use<>> {
    let wanted = outcomes(comparison, ty.kind)?;
    Some(move |a, b| {
        let order = match ty.kind {
            Kind::Float => widen(ty, a).partial_cmp(&widen(ty, b)),
            _ => Some(ty.value(a).cmp(&ty.value(b))),
        };
        let outcome = match order {
            Some(Ordering::Less) => LESS,
            Some(Ordering::Equal) => EQUAL,
            Some(Ordering::Greater) => GREATER,
            None => UNORDERED,
        };
        (wanted & outcome != 0).into()
    })
}

fn outcomes(comparison: &str, kind: Kind) -> Option<u8> {
    Some(match (comparison, kind) {
        ("eq", _) => EQUAL,
        ("ne", _) => LESS | GREATER,
        (_, Kind::Bits) => return None,
        ("lt", _) => LESS,
        ("le", _) => LESS | EQUAL,
        ("gt", _) => GREATER,
        ("ge", _) => GREATER | EQUAL,
        ("num", Kind::Float) => LESS | EQUAL | GREATER,
        ("nan", Kind::Float) => UNORDERED,
        ("equ" | "neu" | "ltu" | "leu" | "gtu" | "geu", Kind::Float) => {
            outcomes(&comparison[..2], kind)? | UNORDERED
        }
        _ => return None,
    })
}
