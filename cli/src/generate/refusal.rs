//! Says what the library refused, in terms of the options and the files that were given.

use anyhow::anyhow;
use isorand::array::{ArrayError, Part};
use isorand::{Error::Array, Error::Parameter, Number};
use isorand_dynamic::{Error, Family};

use crate::input::{Input, locate};
use crate::options::not_offered;

/// `error` came of arguments that include these `blocks` of the `files`.
pub fn explain(
    error: Error,
    family: &Family,
    files: &mut [Input],
    blocks: &[Part],
) -> anyhow::Error {
    let file = |name| files.iter().find(|file| file.name == name);
    let (index, error) = match error {
        Error::Typed(Array(ArrayError::Element { index, error })) => (index, error),
        Error::Typed(Parameter(error)) => (Vec::new(), error),
        Error::Typed(Array(ArrayError::Mismatch { name, rule, expected, .. }))
            if let Some(file) = file(name) =>
        {
            return anyhow!("{file} has the shape {:?}, and must {rule} {expected:?}", file.shape);
        }
        Error::Typed(Array(ArrayError::Lists { name, expected, .. }))
            if let Some(file) = file(name) =>
        {
            return anyhow!("{file} has the shape {:?}, and must {expected}", file.shape);
        }
        Error::Kind { name, expected } if let Some(file) = file(name) => {
            return anyhow!("{file} has the shape {:?}, and must be {expected}", file.shape);
        }
        Error::DType { found, offered } => return not_offered(found, offered),
        Error::Conflict(a, b) => return anyhow!("--{a} and --{b} cannot be used together"),
        Error::Missing(_) => {
            let needed = family.parameters().filter(|parameter| parameter.default.is_none());
            let names: Vec<_> = needed.map(|parameter| parameter.name).collect();
            return anyhow!("give --{}", names.join(" or --"));
        }
        other => return other.into(),
    };

    // Where there are lists, an index is in the parameter that is named. Otherwise it is in all of them.
    let has_lists = family.has_lists();
    let words = format!("{} {}", error.name, if has_lists { "" } else { error.expected });
    let is_named = |name| words.split([' ', ',']).any(|word| word == name);
    let blames_all = !has_lists && !files.iter().any(|file| is_named(file.name));
    let names_any = family.parameters().any(|parameter| is_named(parameter.name));
    let mut places = Vec::new();
    for (file, block) in files.iter_mut().zip(blocks) {
        let own = locate(block, &index[index.len().saturating_sub(file.shape.len())..]);
        // A typed value that is bad by itself is refused by name, at the first element.
        let is_suspect = !names_any || own.iter().any(|&place| place > 0);
        if is_named(file.name) || blames_all && is_suspect {
            places.push(file.at(&own));
        }
    }
    if places.is_empty() && has_lists && !index.is_empty() {
        places.push(format!("at index {index:?}"));
    }
    let hint = match error.found {
        // The refused value may not look like the one that was given.
        Number::Single(_) => " (parameters are rounded to f32 unless --dtype is f64)",
        _ => "",
    };
    let colon = if places.is_empty() { "" } else { ": " };
    anyhow!("{}{colon}{error}{hint}", places.join(", and "))
}
