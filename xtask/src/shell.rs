//! Running other programs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The workspace's folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies within the workspace")
}

/// A folder for build products.
pub fn target(name: &str) -> Result<PathBuf> {
    let folder = root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join(name);
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Cargo, in the workspace's folder, with arguments that are split at spaces.
pub fn cargo(arguments: &str) -> Command {
    let mut command = command(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(arguments.split(' ')).current_dir(root());
    command
}

/// A command without the variables that describe this package. Build scripts watch them, so they
/// would make Cargo rebuild what a direct call had built.
pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"]
            .iter()
            .any(|ours| name.to_string_lossy().starts_with(ours))
        {
            command.env_remove(name);
        }
    }
    command
}

/// Runs a command to its end. Any status but success is an error.
pub trait Run {
    /// Passes its output through.
    fn run(&mut self) -> Result<()>;

    /// Returns its standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let program = self.get_program().display().to_string();
        let output = self.stderr(Stdio::inherit()).output();
        let output =
            output.with_context(|| format!("cannot start {program}; is it on the PATH?"))?;
        ensure!(output.status.success(), "{program} ended with {}", output.status);
        Ok(String::from_utf8(output.stdout)?)
    }
}
