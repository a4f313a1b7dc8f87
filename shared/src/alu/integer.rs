//! Integers and bools. A bool is an unsigned integer of one bit, apart from `Neg` and `Add`.

use super::machine::{Width, pattern, set_bool, set_pattern};
use super::{Machine, Op};
use crate::lanes::{Lanes, Vector, Word};
use crate::{DType, generators};

#[inline(always)]
pub fn run<L: Lanes, W: Width<L>>(op: Op, dtype: DType, w: W, m: impl Machine<L>) {
    let (mask, sign) = (dtype.mask(), dtype.sign_bit());
    let word = W::Bits::constant;
    macro_rules! value {
        (|$($x:ident $i:literal),*| $result:expr) => {
            each!(m => { $(let $x = w.get(m, $i);)* w.set(m, W::Bits::constant(mask) & $result) })
        };
    }
    macro_rules! truth {
        (|$a:ident, $b:ident| $result:expr) => {
            each!(m => { let ($a, $b) = (w.get(m, 0), w.get(m, 1)); set_bool(m, W::to_mask32($result)) })
        };
    }
    match (op, dtype == DType::Bool) {
        (Op::Neg, true) => value!(|a 0| a ^ word(1)),
        (Op::Neg, _) => value!(|a 0| word(0).wrapping_sub(a)),
        (Op::Or, _) | (Op::Add, true) => value!(|a 0, b 1| a | b),
        (Op::And, _) => value!(|a 0, b 1| a & b),
        (Op::Xor, _) => value!(|a 0, b 1| a ^ b),
        (Op::Add, _) => value!(|a 0, b 1| a.wrapping_add(b)),
        (Op::Sub, _) => value!(|a 0, b 1| a.wrapping_sub(b)),
        (Op::Mul, _) => value!(|a 0, b 1| a.wrapping_mul(b)),
        (Op::MulAcc, _) => value!(|a 0, b 1, c 2| a.wrapping_mul(b).wrapping_add(c)),
        (Op::Max, _) => value!(|a 0, b 1| W::Bits::select(less(a, b, sign), b, a)),
        // The pattern of a negative count is at least the width.
        (Op::Shl, _) => value!(|a 0, b 1| a.shl_by(b)),
        (Op::Shr, _) => value!(|a 0, b 1| {
            let fill = Vector::select(a.has(sign), word(mask), word(0));
            (a ^ fill).shr_by(b) ^ fill
        }),
        (Op::CmpLt, _) => truth!(|a, b| less(a, b, sign)),
        (Op::CmpEq, _) => truth!(|a, b| a.equals(b)),
        (Op::CmpNe, _) => truth!(|a, b| !a.equals(b)),
        _ => unreachable!(),
    }
}

/// Flipping the sign bit turns the signed order into the unsigned one.
#[inline(always)]
fn less<W: Word>(a: W, b: W, sign: u64) -> W::Mask {
    (a ^ W::constant(sign)).below(b ^ W::constant(sign))
}

/// The same values in 64 bits.
#[inline(always)]
pub fn extend<W: Word<Scalar = u64>>(bits: W, dtype: DType) -> W {
    let sign = W::splat(dtype.sign_bit());
    (bits ^ sign).wrapping_sub(sign)
}

/// `Div` and `Mod`, which no instruction set has for vectors.
#[inline(always)]
pub fn divide<L: Lanes>(op: Op, dtype: DType, m: impl Machine<L>) {
    each!(m => {
        let (a, b) = (extend(pattern(m, 0, dtype), dtype), extend(pattern(m, 1, dtype), dtype));
        let (dividends, divisors) = (a.to_array(), b.to_array());
        let quotient = L::U64::from_fn(|i| match (dividends[i], divisors[i]) {
            (_, 0) => 0,
            (a, b) if dtype.is_signed() => a.cast_signed().wrapping_div(b.cast_signed()) as u64,
            (a, b) => a / b,
        });
        let remainder = a.wrapping_sub(b.wrapping_mul(quotient));
        set_pattern(m, dtype, if op == Op::Div { quotient } else { remainder });
    });
}

#[inline(always)]
pub fn threefry<L: Lanes>(m: impl Machine<L>) {
    each!(m => {
        let (counter, key) = (L::split(m.wide(0)), L::split(m.wide(1)));
        let [low, high] = generators::threefry(counter, key, generators::THREEFRY_ROUNDS);
        m.set_wide(0, L::join(low, high));
    });
}
