//! Where bytes go: standard output, a file that appears whole or not at all, or a temporary one.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;
pub use tempfile::SpooledTempFile as Spool;

pub type Sink<'a> = &'a mut dyn Write;

/// Room for bytes that must wait: memory at first, and then a temporary file that has no name.
pub fn spool() -> Spool {
    Spool::new(1 << 22)
}

/// Runs `print` on the file at `path`, or on standard output.
pub fn write(path: Option<&Path>, print: impl FnOnce(Sink) -> Result<()>) -> Result<()> {
    let (name, outcome) = match path {
        None => ("the output".into(), to_stdout(print)),
        Some(path) => (format!("{path:?}"), to_file(path, print)),
    };
    match outcome {
        Err(error) if error.is::<io::Error>() => Err(error).context(format!("cannot write {name}")),
        other => other,
    }
}

fn to_stdout(print: impl FnOnce(Sink) -> Result<()>) -> Result<()> {
    // `Stdout` searches all that it is given for a newline, which is slower than making it.
    let mut stdout = cfg_select! {
        unix => { File::from(std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?) }
        _ => { io::stdout().lock() }
    };
    print(&mut stdout)?;
    Ok(stdout.flush()?)
}

fn to_file(path: &Path, print: impl FnOnce(Sink) -> Result<()>) -> Result<()> {
    // Opening what is there changes nothing, and refuses a folder or a file that may not be written.
    match File::options().append(true).open(path) {
        Ok(mut existing) if is_stream(path, &existing)? => return print(&mut existing),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
        _ => {}
    }
    if path.to_string_lossy().trim_end_matches('.').ends_with(std::path::is_separator) {
        return Err(io::Error::from(ErrorKind::IsADirectory).into());
    }
    replace(&follow_links(path), print)
}

/// Puts a new file at `path`, with the owner and permissions of any old one.
fn replace(path: &Path, print: impl FnOnce(Sink) -> Result<()>) -> Result<()> {
    // The last rename is ours. `AtomicWriteFile`'s own goes by way of a longer name than the file's,
    // which may be too long, and leaves that behind if it is refused.
    let staged = path.with_file_name(format!(".isorand-{:x}", RandomState::new().hash_one(path)));
    // On Linux it has no name until it is committed, so a kill before then leaves nothing behind.
    let mut file = AtomicWriteFile::open(&staged)?;
    #[cfg(unix)]
    if let Ok(old) = path.metadata() {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and only a member may give it to a group.
        let _ = fchown(file.as_file(), None, Some(old.gid()));
        let _ = fchown(file.as_file(), Some(old.uid()), None);
        file.set_permissions(old.permissions())?;
    }
    print(&mut file)?;
    let renamed = file.commit().and_then(|()| fs::rename(&staged, path));
    renamed.inspect_err(|_| _ = fs::remove_file(&staged))?;
    // The new name must survive a power cut too.
    #[cfg(unix)]
    File::open(path.with_file_name("."))?.sync_all()?;
    Ok(())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_rename_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("values");
        // No file can be renamed over the folder that appears meanwhile.
        let outcome = write(Some(&path), |to| Ok(fs::create_dir(&path).and(to.write_all(b"1"))?));
        assert!(outcome.unwrap_err().to_string().starts_with("cannot write"));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
