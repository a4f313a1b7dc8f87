//! The `isorand` command line. It is a library so that tests can run it in process: programs should
//! use the `isorand` crate.

mod block;
mod command;
mod destination;
mod format;
mod generate;
mod indices;
mod input;
mod job;
mod like;
mod number;
mod options;
mod parameters;
mod part;
mod progress;
mod refusal;
mod usage;
mod verify;

use std::ffi::OsString;

use anyhow::Result;
use isorand::Device;

use crate::command::Command;
use crate::generate::Generate;
use crate::like::Like;

/// Runs a command line, less the program's name.
///
/// # Errors
///
/// With one line that names the cause.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<()> {
    let command = usage::parse(arguments)?;
    match &command.0 {
        Command::Generate(Generate { draw, .. }) | Command::Like(Like { draw, .. }) => {
            command.print(&draw.output, || draw.open_device())
        }
        Command::Block(block) => command.print(&block.output, || Ok(Device::cpu()?)),
        Command::Verify => verify::run(),
    }
}

/// The little-endian bytes of the values that a command line asks for, computed on `device`.
///
/// # Errors
///
/// As [`run`].
pub fn raw_output(
    arguments: impl IntoIterator<Item = impl Into<OsString>>,
    device: &Device,
) -> Result<Vec<u8>> {
    usage::parse(arguments)?.raw_output(device)
}
