//! Stochastic rounding, as distributions whose one parameter is the array that is rounded.

#![allow(unsafe_code)]

use isorand::DType;
use isorand::array::Part;
use isorand::internal::{RawView, round};
use isorand_core::internal::AnyKey;
use isorand_core::internal::rounding::Format;

use crate::arguments::Argument;
use crate::column::Column;
use crate::error::Result;
use crate::family::{Family, Make};
use crate::parameter::{Kind, Parameter};
use crate::signature::Arguments;
use crate::stream::{AnyStream, Arrays, Writable};

const X: &[Parameter] = &[Parameter {
    name: "x",
    aliases: &[],
    summary: "The value to round",
    kind: Kind::Real,
    default: None,
    is_optional: false,
    related: &[],
}];

pub const TO_DTYPE: Family = Family {
    name: "stochastic_round",
    summary: "Floats, rounded at random to a narrower dtype",
    dtypes: &[DType::Bf16, DType::F16, DType::F32],
    has_vectors: false,
    constructors: &[(
        X,
        Make::Other(|key, dtype, arguments| match dtype {
            DType::Bf16 => stream(key, (dtype, Format::BF16), arguments),
            DType::F16 => stream(key, (dtype, Format::F16), arguments),
            _ => stream(key, (dtype, Format::F32), arguments),
        }),
    )],
};

pub const TO_E4M3FN: Family = Family {
    name: "stochastic_round_e4m3fn",
    summary: "The same, to the bits of 8-bit floats with 4 bits of exponent",
    dtypes: &[DType::U8],
    has_vectors: false,
    constructors: &[(
        X,
        Make::Other(|key, dtype, arguments| stream(key, (dtype, Format::E4M3FN), arguments)),
    )],
};

pub const TO_E5M2: Family = Family {
    name: "stochastic_round_e5m2",
    summary: "The same, with 5 bits of exponent",
    dtypes: &[DType::U8],
    has_vectors: false,
    constructors: &[(
        X,
        Make::Other(|key, dtype, arguments| stream(key, (dtype, Format::E5M2), arguments)),
    )],
};

/// `dtype` has the size of the `format`. A value is rounded alike from any float that holds it.
#[inline(never)]
fn stream(
    key: AnyKey,
    (dtype, format): (DType, Format),
    arguments: &Arguments,
) -> Result<AnyStream> {
    let given = arguments.get(0)?;
    let is_single =
        matches!(given.1, Argument::Foreign(x) if x.dtype().is_float() && x.dtype() != DType::F64);
    let x = Column::new(given, if is_single { DType::F32 } else { DType::F64 }, None)?;
    let (shape, converts) = (x.shape().into(), matches!(x, Column::Converted(_)));
    let write = Box::new(move |start, part: &Part, out: RawView, _: Writable| {
        // SAFETY: the view may be written, and has the stream's dtype.
        Ok(unsafe { round(key, (&x.raw()?, format), start, part, out) }?)
    });
    Ok(AnyStream::of_arrays(
        dtype,
        Arrays { shape, vector_len: None, converts, check: Box::new(|| Ok(())), write },
    ))
}
