//! `isorand.h` and `fills.h`.

use anyhow::{Result, bail};
use isorand_core::DType;

use super::NOTICE;
use super::source::{Item, Kind, Member, Module, prefixed};
use crate::catalogue::c_type;

const WIDTH: usize = 120;

const LIBRARY: &str = r#"/* libisorand: random numbers that are the same bits on every device.
 *
 *     isorand_rng rng = {{42, 0}, 0, ISORAND_PHILOX4X32};
 *     float values[1000];
 *     if (isorand_fill_normal_f32(&rng, values, 1000, 0.0f, 1.0f) != ISORAND_OK) puts(isorand_last_error());
 *
 * fills.h lists such a function for each distribution and dtype. No call keeps a pointer. A pointer may be null only if
 * its count is 0, or where its comment says so. */
#ifndef ISORAND_ISORAND_H
#define ISORAND_ISORAND_H

#include <stddef.h>

#include "key.h"

#ifdef __cplusplus
extern "C" {
#endif
"#;

const LIBRARY_END: &str = r#"
#include "fills.h"

#ifdef __cplusplus
}
#endif

#endif
"#;

const FILLS: &str = r#"/* Each function writes the next `count` values to `out`, in host memory, and moves the generator past them.
 * Vectors lie end to end, so `count` is a multiple of their length. A list is followed by its number of entries. */
#ifndef ISORAND_ISORAND_H
#error "include <isorand/isorand.h> instead"
#endif
"#;

/// The text of `isorand.h`, which has a section for each of `modules`.
pub fn library(modules: &[Module]) -> Result<String> {
    let mut text = format!("/* {NOTICE} */\n\n{LIBRARY}");
    for module in modules {
        text += &format!("\n/* {} */\n{}", "-".repeat(WIDTH - 6), comment(&module.comment));
        let mut follows_constant = false;
        // `key.h` has the key.
        for item in module.items.iter().filter(|item| item.name != "Key") {
            let is_constant = matches!(item.kind, Kind::Constant(_));
            text += if is_constant && follows_constant { "" } else { "\n" };
            text += &if is_constant { String::new() } else { comment(&item.comment) };
            text += &declaration(item)?;
            follows_constant = is_constant;
        }
    }
    Ok(text + LIBRARY_END)
}

/// The text of `fills.h`. The dtypes of one distribution share a comment.
pub fn fills(module: &Module) -> Result<String> {
    let (mut text, mut last) = (format!("/* {NOTICE} */\n\n{FILLS}"), &[][..]);
    for item in module.items.iter().filter(|item| item.name.starts_with("isorand_fill_")) {
        if item.comment != last {
            (text, last) = (text + "\n" + &comment(&item.comment), &item.comment);
        }
        text += &declaration(item)?;
    }
    Ok(text)
}

fn comment(lines: &[String]) -> String {
    format!("/* {} */\n", lines.join("\n * ").replace(" * \n", " *\n"))
}

fn declaration(item: &Item) -> Result<String> {
    let name = prefixed(&item.name);
    let body = |members: &[Member], line: &dyn Fn(&Member) -> Result<String>| -> Result<String> {
        let lines = members.iter().map(line).collect::<Result<Vec<_>>>()?;
        let width = lines.iter().map(String::len).max().unwrap_or(0);
        let each =
            |(line, own): (&String, &Member)| format!("    {line:width$} /* {} */\n", own.comment);
        Ok(lines.iter().zip(members).map(each).collect())
    };
    Ok(match &item.kind {
        Kind::Constant(value) => {
            format!("#define {} {value} {}", name.to_uppercase(), comment(&item.comment))
        }
        Kind::Enum(variants) => {
            let line = |own: &Member| {
                Ok(format!("{} = {},", prefixed(&own.name).to_uppercase(), own.rest))
            };
            format!("typedef enum {name} {{\n{}}} {name};\n", body(variants, &line)?)
        }
        Kind::Struct(fields) => {
            let line = |own: &Member| Ok(declarator(&own.rest, &own.name)? + ";");
            format!("typedef struct {name} {{\n{}}} {name};\n", body(fields, &line)?)
        }
        Kind::Opaque => format!("typedef struct {name} {name};\n"),
        Kind::Function(parameters, result) => {
            let mut text = declarator(result.as_deref().unwrap_or("c_void"), &item.name)? + "(";
            let indent = text.len();
            for (n, own) in parameters.iter().enumerate() {
                let next = declarator(&own.rest, &own.name)?;
                let column = text.len() - text.rfind('\n').map_or(0, |at| at + 1);
                if n > 0 {
                    let fits = column + next.len() + 4 <= WIDTH;
                    text += &if fits { ", ".into() } else { format!(",\n{:indent$}", "") };
                }
                text += &next;
            }
            text + if parameters.is_empty() { "void);\n" } else { ");\n" }
        }
    })
}

/// The declaration of `name`, whose type Rust calls `rust`.
fn declarator(rust: &str, name: &str) -> Result<String> {
    if let Some(target) = rust.strip_prefix("*mut ") {
        return declarator(target, &format!("*{name}"));
    } else if let Some(target) = rust.strip_prefix("*const ").filter(|own| !own.starts_with('*')) {
        return Ok(format!("const {}", declarator(target, &format!("*{name}"))?));
    }
    let own = match rust {
        "c_void" => "void".into(),
        "c_char" => "char".into(),
        "usize" => "size_t".into(),
        _ if let Some(dtype) = DType::ALL.into_iter().find(|own| own.name() == rust) => {
            c_type(dtype)
        }
        _ if rust.starts_with(char::is_uppercase) && rust.chars().all(char::is_alphanumeric) => {
            prefixed(rust)
        }
        _ => bail!("C has no type for `{name}: {rust}`"),
    };
    Ok(format!("{own} {name}"))
}
