//! The exported function of each fill, and of each single draw that Fortran makes.

use isorand_core::DType;

use super::NOTICE;
use super::fills::{Fill, Parameter};

const PREAMBLE: &str = "//! The distributions.
//!
//! # Safety
//!
//! `rng`, `status` and the values at `out` may be written, and are apart. Each list may be read.

#![allow(clippy::missing_safety_doc, clippy::too_many_arguments)]

use std::mem::MaybeUninit;

use isorand::{bf16, f16};

use crate::fill::{Constructor, Given};
use crate::rng::{Key, Rng};
use crate::status::Status;
";

/// The text of `src/catalogue.rs`.
pub fn catalogue(fills: &[Fill]) -> String {
    let mut text = format!("// {NOTICE}\n\n{PREAMBLE}");
    for group in fills.chunk_by(|a, b| a.stem == b.stem) {
        let Fill { family, stem, parameters, .. } = &group[0];
        let names = Vec::from_iter(parameters.iter().map(|own| own.name));
        let name = stem.to_uppercase();
        text +=
            &format!("\nstatic {name}: Constructor = Constructor::new({family:?}, &{names:?});\n");
        for fill in group {
            text += &exports(fill, fill.is_scalar && fill.is_in_fortran(fills));
        }
    }
    text
}

fn exports(fill: &Fill, has_draw: bool) -> String {
    let (name, dtype, constructor) = (fill.name(), fill.dtype, fill.stem.to_uppercase());
    let (summary, all) = (fill.summary, || fill.parameters.iter());
    let about =
        String::from_iter(all().map(|own| format!("/// - `{}`: {}.\n", own.name, own.summary)));
    let declared = String::from_iter(all().map(|&Parameter { name, dtype, .. }| match dtype {
        Some(dtype) => format!(", {name}: {dtype}"),
        None => format!(", {name}: *const f64, {name}_count: usize"),
    }));
    let passed = Vec::from_iter(all().map(|&Parameter { name, dtype, .. }| match dtype {
        _ if fill.is_scalar => format!("{name}.into()"),
        Some(DType::Bool) => format!("Given::Number(u32::from({name}).into())"),
        Some(_) => format!("Given::Number({name}.into())"),
        None => format!("Given::List({name}, {name}_count)"),
    }));
    let (passed, method) = (passed.join(", "), if fill.is_scalar { "fill" } else { "fill_array" });
    let mut text = format!(
        "
/// {summary}.
{about}#[unsafe(no_mangle)]
pub unsafe extern \"C\" fn isorand_fill_{name}(rng: *mut Rng, out: *mut {dtype}, count: usize{declared}) -> Status {{
    // SAFETY: the caller lends the generator, `count` values and any lists.
    unsafe {{ {constructor}.{method}(rng, (out, count), &[{passed}]) }}
}}
"
    );
    if has_draw {
        text += &format!(
            "
/// The value of that fill at one position.
#[unsafe(no_mangle)]
pub unsafe extern \"C\" fn isorand_fortran_{name}(key: Key, position: u64{declared}, out: *mut {dtype}, status: &mut MaybeUninit<Status>) {{
    // SAFETY: the caller lends the value.
    status.write(unsafe {{ {constructor}.draw((key, position), out, &[{passed}]) }});
}}
"
        );
    }
    text
}
