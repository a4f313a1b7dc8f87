//! The parts of the Fortran module that follow from the library's source and from the catalogue.

use anyhow::{Result, bail};
use isorand_core::DType;

use super::NOTICE;
use super::fills::{Fill, Parameter};
use super::source::{Item, Kind, Member, prefixed};

/// The longest line that the standard allows, less the mark that continues it.
const WIDTH: usize = 130;

/// The type that Rust calls `rust`. An unsigned integer is the signed one with the same bits.
fn fortran_type(rust: &str) -> Result<String> {
    Ok(match rust {
        "f32" => "real(c_float)".into(),
        "f64" => "real(c_double)".into(),
        "bool" => "logical(c_bool)".into(),
        "usize" => "integer(c_size_t)".into(),
        "Status" | "MaybeUninit<Status>" => "integer(c_int)".into(),
        "*mut Partial" | "*const Partial" => "type(c_ptr)".into(),
        "Key" | "Rng" | "Summary" => format!("type({})", prefixed(rust)),
        _ if let Some(bits @ ("8" | "16" | "32" | "64")) = rust.strip_prefix(['i', 'u']) => {
            format!("integer(c_int{bits}_t)")
        }
        _ => bail!("Fortran has no type for `{rust}`"),
    })
}

/// `text`, with each long line continued after a comma.
fn wrapped(text: &str) -> String {
    let mut lines = format!("! {NOTICE}\n");
    for mut line in text.lines() {
        while let Some(at) = line.get(..WIDTH - 8).and_then(|start| start.rfind(", ")) {
            lines += &format!("{} &\n       ", &line[..=at]);
            line = &line[at + 1..];
        }
        lines += &format!("{line}\n");
    }
    lines
}

/// The constants, the types and the interfaces of those `items` that the text of their `users` needs, and the generic names.
pub fn declarations(items: &[&Item], users: &str, fills: &[Fill]) -> Result<String> {
    let words = Vec::from_iter(users.split(|mark: char| !mark.is_alphanumeric() && mark != '_'));
    let (mut text, mut interfaces) = (String::new(), String::new());
    let constant = |name: &str, value: &str| {
        format!("integer(c_int), parameter, public :: {} = {value}\n", prefixed(name))
    };
    for item in items {
        let (name, bound) = (prefixed(&item.name), item.name.replace("isorand_", "c_"));
        match &item.kind {
            Kind::Constant(value) if words.contains(&&*name) => {
                text += &constant(&item.name, value)
            }
            Kind::Enum(all) => text.extend(all.iter().map(|own| constant(&own.name, &own.rest))),
            Kind::Struct(fields) if words.contains(&&*name) => {
                text += &derived_type(&name, fields)?
            }
            Kind::Function(parameters, result) if words.contains(&&*bound) => {
                interfaces += &interface((&bound, &item.name), parameters, result.as_deref())?;
            }
            _ => {}
        }
    }
    Ok(wrapped(&format!("\n{text}{}\ninterface\n{interfaces}end interface\n", generics(fills))))
}

fn derived_type(name: &str, fields: &[Member]) -> Result<String> {
    let mut text = format!("type, bind(c), public :: {name}\n");
    for Member { name, rest, .. } in fields {
        let own = fortran_type(rest)?;
        let zero =
            if own.starts_with("type") { format!("{}()", prefixed(rest)) } else { "0".into() };
        text += &format!("    {own} :: {name} = {zero}\n");
    }
    Ok(text + "end type\n")
}

/// The interface of the function `symbol`, under the name `bound`. Those that only Fortran calls are pure.
fn interface(
    (bound, symbol): (&str, &str),
    parameters: &[Member],
    result: Option<&str>,
) -> Result<String> {
    let pure = if symbol.starts_with("isorand_fortran_") { "pure " } else { "" };
    let sort = if result.is_some() { "function" } else { "subroutine" };
    let names = Vec::from_iter(parameters.iter().map(|own| &*own.name)).join(", ");
    let mut text =
        format!("    {pure}{sort} {bound}({names}) bind(c, name='{symbol}')\n        import\n");
    for (n, Member { name, rest, .. }) in parameters.iter().enumerate() {
        let is_counted = parameters.get(n + 1).is_some_and(|next| next.rest == "usize");
        let declared = match rest.split_once(' ') {
            Some((_, "c_char")) => "character(kind=c_char), dimension(*), intent(inout)".into(),
            Some(_) if is_counted => "type(c_ptr), value".into(),
            None | Some((_, "Partial")) => fortran_type(rest)? + ", value",
            Some(("*const", target)) => fortran_type(target)? + ", intent(in)",
            Some((_, target)) => fortran_type(target)? + ", intent(inout)",
        };
        text += &format!("        {declared} :: {name}\n");
    }
    if let Some(result) = result {
        text += &format!("        {} :: {bound}\n", fortran_type(result)?);
    }
    Ok(text + &format!("    end {sort}\n"))
}

fn offered(fills: &[Fill]) -> Vec<&Fill> {
    fills.iter().filter(|fill| fill.is_in_fortran(fills)).collect()
}

/// A generic fill for each stem, and a generic draw. Where the arguments do not tell the dtypes apart, that has the widest.
fn generics(fills: &[Fill]) -> String {
    let generic = |name: String, specifics: Vec<String>| {
        let specifics = specifics.join(", ");
        format!(
            "public :: {name}\ninterface {name}\n    module procedure {specifics}\nend interface\n"
        )
    };
    let mut text = String::new();
    for group in offered(fills).chunk_by(|a, b| a.stem == b.stem) {
        let Fill { stem, summary, is_scalar, .. } = group[0];
        text += &format!("\n! {summary}.\n");
        let specifics = group.iter().map(|own| format!("fill_{}", own.name()));
        text += &generic(format!("isorand_fill_{stem}"), specifics.collect());
        if *is_scalar {
            let takes = |own: &Fill| Vec::from_iter(own.parameters.iter().map(|own| own.dtype));
            let is_widest = |own: &&&Fill| {
                group.iter().all(|other| {
                    takes(other) != takes(own) || other.dtype.size() <= own.dtype.size()
                })
            };
            let name = |own: &&Fill| format!("isorand_{}", own.name());
            text += &format!("public :: {}\n", Vec::from_iter(group.iter().map(name)).join(", "));
            text += &generic(
                format!("isorand_{stem}"),
                group.iter().filter(is_widest).map(name).collect(),
            );
        }
    }
    text
}

/// Each specific fill and draw.
pub fn procedures(fills: &[Fill]) -> Result<String> {
    let mut text = String::new();
    for fill in offered(fills) {
        let (name, value) = (fill.name(), fortran_type(fill.dtype.name())?);
        let (mut names, mut declared, mut passed) = (String::new(), String::new(), String::new());
        for &Parameter { name, dtype, .. } in &fill.parameters {
            let (own, argument) = match dtype {
                Some(DType::Bool) => ("logical".into(), format!("logical({name}, c_bool)")),
                Some(dtype) => (fortran_type(dtype.name())?, name.into()),
                None => (
                    "real(c_double), dimension(..), contiguous, target".into(),
                    format!("address({name}), count_of({name})"),
                ),
            };
            names += &format!(", {name}");
            declared += &format!("    {own}, intent(in) :: {name}\n");
            passed += &format!(", {argument}");
        }
        text += &format!(
            "
subroutine fill_{name}(rng, out{names}, stat)
    type(isorand_rng), intent(inout) :: rng
    {value}, dimension(..), contiguous, target, intent(inout) :: out
{declared}    integer, optional, intent(out) :: stat
    call report(c_fill_{name}(rng, address(out), count_of(out){passed}), stat)
end subroutine
"
        );
        if fill.is_scalar {
            let zero = if fill.dtype == DType::Bool { ".false." } else { "0" };
            text += &format!(
                "
elemental function isorand_{name}(key, position{names}) result(drawn)
    type(isorand_key), intent(in) :: key
    integer(c_int64_t), intent(in) :: position
{declared}    {value} :: drawn
    integer(c_int) :: status
    drawn = {zero}
    status = isorand_ok
    call c_fortran_{name}(key, position{passed}, drawn, status)
    if (status /= isorand_ok) call report(status)
end function
"
            );
        }
    }
    Ok(wrapped(&text))
}
