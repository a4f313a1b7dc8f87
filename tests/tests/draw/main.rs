//! `draw.h`, under each compiler and in each language, against the library's fills.

#![allow(unsafe_code)]

mod cases;
mod cuda;
mod flags;
mod languages;

use std::path::Path;
use std::process::{Command, Output};

const C: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../c");

/// Runs a `line` of the shell in `folder`. In it, `$C` is the folder `c`, and the headers are on the path.
fn attempt(folder: &Path, line: &str) -> Output {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", line])
        .current_dir(folder)
        .env("C", C)
        .env("CPATH", format!("{C}/include:{C}/tests/draw:."));
    shell.output().unwrap()
}

/// What that prints. It must succeed.
fn run(folder: &Path, line: &str) -> Vec<u8> {
    let Output { status, stdout, stderr } = attempt(folder, line);
    let message: String = String::from_utf8_lossy(&stderr).chars().take(4000).collect();
    assert!(status.success(), "{line}: {status}\n{message}");
    stdout
}

/// A new folder with one file.
fn folder_with(name: &str, text: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    folder
}
