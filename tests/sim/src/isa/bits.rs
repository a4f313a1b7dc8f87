//! Logic, shifts and bit fields.

use super::Formula;
use crate::ptx::Kind::{Bits, Predicate, Signed, Unsigned};
use crate::ptx::Type;

const U32: Type = Type::U32;

pub fn formula(name: &str, modifiers: &[&str], ty: Type) -> Option<Formula> {
    if ty.bits == 8 {
        return None;
    }
    Some(match (name, modifiers, ty.kind, ty.bits) {
        ("and", [], Bits | Predicate, _) => Formula::uniform(ty, |[a, b]| a & b),
        ("or", [], Bits | Predicate, _) => Formula::uniform(ty, |[a, b]| a | b),
        ("xor", [], Bits | Predicate, _) => Formula::uniform(ty, |[a, b]| a ^ b),
        ("not", [], Bits | Predicate, _) => Formula::uniform(ty, |[a]| !a),
        // Counts are clamped to the width, where a CPU would wrap them.
        ("shl", [], Bits, _) => Formula::new(ty, [ty, U32], |[a, n]| a.unbounded_shl(n as u32)),
        ("shr", [], Bits | Unsigned | Signed, _) => {
            Formula::new(ty, [ty, U32], move |[a, n]| (ty.value(a) >> (n as u32).min(64)) as u64)
        }
        ("shf", ["l", "wrap"], Bits, 32) => {
            Formula::new(ty, [ty, ty, U32], |[low, high, n]| join(low, high) >> (32 - n % 32))
        }
        ("shf", ["r", "wrap"], Bits, 32) => {
            Formula::new(ty, [ty, ty, U32], |[low, high, n]| join(low, high) >> (n % 32))
        }
        ("shf", ["r", "clamp"], Bits, 32) => {
            Formula::new(ty, [ty, ty, U32], |[low, high, n]| join(low, high) >> (n as u32).min(32))
        }
        ("brev", [], Bits, 32) => Formula::uniform(ty, |[a]| (a as u32).reverse_bits().into()),
        ("popc", [], Bits, 64) => Formula::new(U32, [ty], |[a]| a.count_ones().into()),
        ("clz", [], Bits, 32) => Formula::uniform(ty, |[a]| (a as u32).leading_zeros().into()),
        ("clz", [], Bits, 64) => Formula::new(U32, [ty], |[a]| a.leading_zeros().into()),
        ("prmt", [], Bits, 32) => Formula::uniform(ty, |[a, b, c]| permute(join(a, b), c)),
        ("prmt", ["f4e"], Bits, 32) => {
            Formula::uniform(ty, |[a, b, c]| join(a, b) >> (8 * (c & 3)) & 0xffff_ffff)
        }
        ("bfe", [], Unsigned | Signed, 32 | 64) => {
            Formula::new(ty, [ty, U32, U32], move |[a, start, length]| {
                // Extending first supplies the bits of a field that runs off the top.
                let field = (ty.value(a) >> (start as u8).min(64)) as u64;
                match u32::from(length as u8) {
                    0 => 0,
                    length => ty.with_bits(length.min(64)).extend(field),
                }
            })
        }
        _ => return None,
    })
}

fn join(low: u64, high: u64) -> u64 {
    (high << 32) | U32.truncate(low)
}

/// Each nibble of `selectors` picks a byte, or with its top bit set, that byte's sign.
fn permute(bytes: u64, selectors: u64) -> u64 {
    let pick = |i: usize| {
        let selector = selectors as usize >> (4 * i);
        let byte = bytes.to_le_bytes()[selector & 7];
        if selector & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
    };
    u32::from_le_bytes(std::array::from_fn(pick)).into()
}
