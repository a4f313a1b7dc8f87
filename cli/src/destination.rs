//! Standard output, or a file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;

/// Runs `print` on the file at `path`, or on standard output.
pub fn write(path: Option<&Path>, print: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let (name, outcome) = match path {
        None => ("the output".into(), to_stdout(print)),
        Some(path) => (format!("{path:?}"), to_file(path, print)),
    };
    match outcome {
        Err(error) if error.is::<io::Error>() => Err(error).context(format!("cannot write {name}")),
        other => other,
    }
}

fn to_stdout(print: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    // `Stdout` searches all that it is given for a newline, which is slower than making it.
    let mut stdout = cfg_select! {
        unix => { File::from(std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?) }
        _ => { io::stdout().lock() }
    };
    print(&mut stdout)?;
    Ok(stdout.flush()?)
}

fn to_file(path: &Path, print: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    // Opening what is there changes nothing, and refuses a folder or a file that may not be written.
    match File::options().append(true).open(path) {
        Ok(mut existing) if is_stream(path, &existing)? => return print(&mut existing),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
        _ => {}
    }
    if path.to_string_lossy().trim_end_matches('.').ends_with(std::path::is_separator) {
        return Err(io::Error::from(ErrorKind::IsADirectory).into());
    }
    // On Linux it has no name until it is committed, so even a kill leaves nothing behind.
    let mut file = AtomicWriteFile::open(follow_links(path))?;
    print(&mut file)?;
    Ok(file.commit()?)
}

/// Whether `path` is a device, a pipe or an open descriptor, which are written and not replaced.
fn is_stream(path: &Path, file: &File) -> io::Result<bool> {
    let descriptors = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    Ok(!file.metadata()?.is_file() || descriptors.iter().any(|folder| path.starts_with(folder)))
}

/// The file that `path` leads to, which need not exist. Opening has already refused a cycle.
fn follow_links(path: &Path) -> PathBuf {
    match fs::read_link(path) {
        Ok(target) => follow_links(&path.with_file_name("").join(target)),
        Err(_) => path.into(),
    }
}
