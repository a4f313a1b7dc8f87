//! Conversions. Each goes through a 64-bit integer or an `f64`, and rounds at most once.

use super::Machine;
use super::float::{canonical, round_to_half};
use super::integer::extend;
use super::machine::{Half, pattern, set_bool, set_pattern};
use crate::DType;
use crate::lanes::{Float, Lanes, Vector, Word};

#[inline(always)]
pub fn run<L: Lanes>(from: DType, to: DType, m: impl Machine<L>) {
    match (from.is_float(), to.is_float()) {
        (false, false) if to == DType::Bool => {
            each!(m => set_bool(m, L::narrow_mask(pattern(m, 0, from).has(!0))));
        }
        (false, false) => each!(m => set_pattern(m, to, extend(pattern(m, 0, from), from))),
        (false, true) => each!(m => {
            let exact = extend(pattern(m, 0, from), from);
            set_float(m, to, integer_to_f64::<L>(exact, from.is_signed(), to != DType::F64));
        }),
        (true, true) => each!(m => set_float(m, to, float(m, from))),
        (true, false) if to == DType::Bool => {
            each!(m => set_bool(m, !L::narrow_mask(float(m, from).equals(Vector::zero()))));
        }
        (true, false) => each!(m => {
            let lanes = float(m, from).to_array();
            set_pattern(m, to, Vector::from_fn(|i| saturate(lanes[i], to)));
        }),
    }
}

/// The operand, a float.
#[inline(always)]
fn float<L: Lanes>(m: &impl Machine<L>, dtype: DType) -> L::F64 {
    match dtype {
        DType::F64 => Float::from_bits(m.wide(0)),
        DType::F32 => L::widen(Float::from_bits(m.narrow(0))),
        _ => L::widen(Half(dtype).widen::<L>(m.narrow(0))),
    }
}

/// Sets the result to the nearest `dtype`.
#[inline(always)]
fn set_float<L: Lanes>(m: &mut impl Machine<L>, dtype: DType, x: L::F64) {
    match dtype {
        DType::F64 => m.set_wide(0, canonical(x)),
        DType::F32 => m.set_narrow(0, canonical(L::narrow(x))),
        _ => m.set_narrow(0, round_to_half::<L>(Half(dtype), x)),
    }
}

/// The nearest `f64` or, if it will be `rounded_again`, one that is rounded to odd.
#[inline(always)]
fn integer_to_f64<L: Lanes>(mut n: L::U64, signed: bool, rounded_again: bool) -> L::F64 {
    if rounded_again {
        // Past 2^53, the low 11 bits make way for one that says whether any was set.
        let (low, limit) = (L::U64::splat(0x7ff), 1 << 53);
        let odd = (n | (n & low).wrapping_add(low)) >> 11 << 11;
        let bias = if signed { limit } else { 0 };
        let fits = n.wrapping_add(Vector::splat(bias)).below(Vector::splat(limit + bias));
        n = Vector::select(fits, n, odd);
    }
    if signed { Float::from_signed(n) } else { Float::from_unsigned(n) }
}

/// Rust's `as`, for any integer dtype.
#[inline(always)]
fn saturate(x: f64, dtype: DType) -> u64 {
    if dtype.is_signed() {
        let greatest = (dtype.mask() / 2).cast_signed();
        (x as i64).max(!greatest).min(greatest).cast_unsigned()
    } else {
        (x as u64).min(dtype.mask())
    }
}
