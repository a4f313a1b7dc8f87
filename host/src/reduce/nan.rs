//! The one NaN that results hold, so that their bits do not depend on the machine.

use isorand_core::alu::canonical_nan;

use crate::DType;

pub const NAN: f64 = f64::from_bits(canonical_nan(DType::F64));

/// `x`, or [`NAN`] if it is any NaN.
pub fn canonical(x: f64) -> f64 {
    let is_nan = x.to_bits() << 1 > f64::INFINITY.to_bits() << 1;
    f64::from_bits(if is_nan { NAN.to_bits() } else { x.to_bits() })
}
