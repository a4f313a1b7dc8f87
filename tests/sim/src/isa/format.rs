//! The three binary floating-point formats, and rounding into them.

use crate::ptx::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

impl Rounding {
    pub fn parse(modifier: &str) -> Option<Self> {
        Some(match modifier {
            "rn" => Self::Nearest,
            "rz" => Self::Zero,
            "rm" => Self::Down,
            "rp" => Self::Up,
            _ => return None,
        })
    }

    pub fn to_integral(self, x: f64) -> f64 {
        match self {
            Self::Nearest => x.round_ties_even(),
            Self::Zero => x.trunc(),
            Self::Down => x.floor(),
            Self::Up => x.ceil(),
        }
    }
}

/// The exact value of a float of type `ty`.
#[inline]
pub fn widen(ty: Type, raw: u64) -> f64 {
    match ty.bits {
        64 => f64::from_bits(raw),
        32 => f32::from_bits(raw as u32).into(),
        _ => widen_half(raw as u16),
    }
}

fn widen_half(bits: u16) -> f64 {
    const SMALLEST: f64 = 1.0 / (1 << 24) as f64;
    let magnitude = match ((bits >> 10) & 0x1f, u64::from(bits & 0x3ff)) {
        (0, fraction) => fraction as f64 * SMALLEST,
        (0x1f, 0) => f64::INFINITY,
        (0x1f, _) => f64::NAN,
        (exponent, fraction) => ((0x400 | fraction) << (exponent - 1)) as f64 * SMALLEST,
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

/// The nearest float of type `ty`. Only an f64 NaN keeps its payload; others are `0x7f..ff`.
#[inline]
pub fn narrow(ty: Type, x: f64) -> u64 {
    const QUIET: u64 = 1 << 51;
    match (ty.bits, x.is_nan()) {
        (64, false) => x.to_bits(),
        (64, true) => x.to_bits() | QUIET,
        (32, false) => (x as f32).to_bits().into(),
        (bits, true) => (1 << (bits - 1)) - 1,
        (_, false) => round_float(ty, x, Rounding::Nearest),
    }
}

/// Rounds `x` to a float of type `ty`.
pub fn round_float(ty: Type, x: f64, rounding: Rounding) -> u64 {
    if x.is_nan() {
        return narrow(ty, x);
    }
    let (biased, fraction) = ((x.to_bits() >> 52) as i32 & 0x7ff, x.to_bits() & ((1 << 52) - 1));
    let significand = if biased == 0 { fraction } else { fraction | (1 << 52) };
    // An infinity is exact, but reads here as 2^1024, which only this mode always overflows.
    let rounding = if x.is_infinite() { Rounding::Nearest } else { rounding };
    round(ty, x.is_sign_negative(), significand, biased.max(1) - 1075, rounding)
}

/// Rounds an integer of at most 64 bits to a float of type `ty`.
pub fn round_integer(ty: Type, n: i128, rounding: Rounding) -> u64 {
    round(ty, n < 0, n.unsigned_abs() as u64, 0, rounding)
}

/// Rounds ±`significand` * 2^`exponent`.
fn round(ty: Type, negative: bool, significand: u64, exponent: i32, rounding: Rounding) -> u64 {
    // The width of the fraction field, and the exponent of the smallest subnormal.
    let (fraction_bits, smallest) = match ty.bits {
        16 => (10, -24),
        32 => (23, -149),
        _ => (52, -1074),
    };
    let sign = u64::from(negative) << (ty.bits - 1);
    let Some(top) = significand.checked_ilog2() else { return sign };

    // Split at the result's last place. What is dropped becomes a 64-bit fraction of that place.
    let last_place = (exponent + top as i32 - fraction_bits).max(smallest);
    let fixed = match 64 + exponent - last_place {
        shift @ 0.. => u128::from(significand) << shift,
        _ => 1,
    };
    let (kept, dropped) = ((fixed >> 64) as u64, fixed as u64);

    let outward = rounding == if negative { Rounding::Down } else { Rounding::Up };
    let nearest = rounding == Rounding::Nearest;
    let above_tie = (dropped, kept & 1) > (1 << 63, 0);
    let increment = if nearest { above_tie } else { outward && dropped != 0 };

    // The leading bit of `kept`, and any carry out of it, add themselves to the exponent field.
    let magnitude =
        (((last_place - smallest) as u64) << fraction_bits) + kept + u64::from(increment);
    let infinity = (1 << (ty.bits - 1)) - (1 << fraction_bits);
    sign | magnitude.min(if nearest || outward { infinity } else { infinity - 1 })
}
