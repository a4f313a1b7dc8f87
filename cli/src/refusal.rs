//! Words what the library refused in terms of the options and the files that were given.

use anyhow::anyhow;
use isorand::array::ArrayError::{Lists, Mismatch};
use isorand::array::Part;
use isorand::{Error::Array, Number};
use isorand_dynamic::{Error, Family};

use crate::input::{Input, locate};

/// `error`, with the option in place of any name that it has.
pub fn by_option(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(Error::DType { .. } | Error::Part(_) | Error::Indices { .. } | Error::Missing(_)) => {
            anyhow!("--{error}")
        }
        Some(Error::Conflict(a, b)) => anyhow!("--{a} and --{b} cannot be used together"),
        Some(Error::Sequential) => error.context(
            "use --device cpu, or for what PyTorch draws on CUDA, torch.rand and torch.randn",
        ),
        _ => error,
    }
}

/// `error`, which is about the shape of an array, with the file's name and its whole shape if one of `files` has that array.
pub fn by_file<'a>(error: Error, files: impl IntoIterator<Item = &'a Input>) -> anyhow::Error {
    let is_named = |file: &&Input| Some(file.layout.name) == error.parameter();
    let Some(file) = files.into_iter().find(is_named) else { return error.into() };
    let must = match &error {
        Error::Typed(Array(Mismatch { rule, expected, .. })) => format!("{rule} {expected:?}"),
        Error::Typed(Array(Lists { expected, .. })) => expected.to_string(),
        Error::Kind { expected, .. } => format!("be {expected}"),
        _ => return anyhow!("{file}: {error}"),
    };
    anyhow!("{file} has the shape {:?}, and must {must}", file.layout.shape)
}

/// `error` came of arguments `of` a family that include these `blocks` of the `files`.
pub fn explain(error: Error, of: &Family, files: &mut [Input], blocks: &[Part]) -> anyhow::Error {
    if let Error::Missing(_) = error {
        let needed = of.parameters().filter(|parameter| parameter.default.is_none());
        return anyhow!("give --{}", Vec::from_iter(needed.map(|own| own.name)).join(" or --"));
    }
    let (Some(refusal), index) = (error.refusal(), error.index()) else {
        return by_file(error, &*files);
    };
    let parameter = of.parameters().find(|parameter| parameter.name == refusal.name);
    let names = parameter.map_or(Vec::new(), |own| [&[own.name], own.related].concat());
    let is_named = |file: &Input| names.contains(&file.layout.name);
    // Where there are lists, an index is in the parameter that is named. Otherwise it is in all of them.
    let has_lists = of.parameters().any(|parameter| parameter.kind.list_rank() > 0);
    let blames_all = !has_lists && !files.iter().any(is_named);
    let mut places = Vec::new();
    for (file, block) in files.iter_mut().zip(blocks) {
        let own = locate(block, &index[index.len().saturating_sub(file.layout.shape.len())..]);
        // A typed value that is bad by itself is refused by name, at the first element.
        let is_suspect = parameter.is_none() || own.iter().any(|&place| place > 0);
        if is_named(file) || blames_all && is_suspect {
            places.push(file.at(&own));
        }
    }
    if places.is_empty() && has_lists && !index.is_empty() {
        places.push(format!("at index {index:?}"));
    }
    let hint = match refusal.found {
        // The refused value may not look like the one that was given.
        Number::Single(_) => " (parameters are rounded to f32 unless --dtype is f64)",
        _ => "",
    };
    let colon = if places.is_empty() { "" } else { ": " };
    anyhow!("{}{colon}{refusal}{hint}", places.join(", and "))
}
