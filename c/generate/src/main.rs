//! Writes the generated files of `c/`, or with `--check` fails if one is stale.

mod catalogue;
mod draw;
mod expression;
mod forms;
mod library;
mod ptx;
mod registers;
mod routine;
mod self_test;
mod statements;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// A file's path within `c/`, and its text.
type File = (&'static str, String);

fn main() -> Result<()> {
    let is_checked = std::env::args().any(|argument| argument == "--check");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("it lies within c/")?;
    let functions = catalogue::functions();
    let mut files: Vec<File> = Vec::new();
    files.extend(library::files(folder, &functions)?);
    files.extend(draw::files(&functions, &folder.join("../host/ptx"))?);
    for (name, text) in files {
        // An untouched file spares its users a rebuild.
        if fs::read_to_string(folder.join(name)).ok().as_ref() != Some(&text) {
            ensure!(!is_checked, "c/{name} is stale; run `cargo xtask headers`");
            fs::write(folder.join(name), text)?;
            println!("wrote c/{name}");
        }
    }
    Ok(())
}
