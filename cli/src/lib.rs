//! The `isorand` command line. It is a library so that tests can run it in process: programs should
//! use the `isorand` crate.

mod block;
mod destination;
mod format;
mod generate;
mod job;
mod like;
mod number;
mod options;
mod usage;
mod verify;

use std::ffi::OsString;

use anyhow::{Result, bail};
use clap::Parser;
use isorand::Device;

use crate::format::Format;
use crate::job::Job;
use crate::options::Output;

/// Random numbers that are the same bits on every device.
#[derive(Parser)]
#[command(name = "isorand", version, after_help = EXAMPLES)]
enum Command {
    Generate(generate::Generate),
    Like(like::Like),
    Block(block::Block),
    /// Check that every device and vector width here gives the pinned bits
    Verify,
}

const EXAMPLES: &str = "\
Examples:
  isorand generate normal --seed 42 --count 8
  isorand generate uniform --seed 1 --low -1 --high 1 --dims 4,64,64 --format npy -o noise.npy
  isorand like triton.rand --seed 42 --count 8
  isorand block philox4x32 --key 0,0 --counter 0,0,0,0

ISORAND_SIMD=scalar|avx2|avx512|neon caps the CPU's vector width. No value depends on it.";

impl Command {
    /// The values that the command asks for, and where they go.
    fn job(&self) -> Result<(Job, &Output)> {
        match self {
            Self::Generate(generate) => Ok((generate.job()?, &generate.draw.output)),
            Self::Like(like) => Ok((like.job()?, &like.draw.output)),
            Self::Block(block) => Ok((block.job()?, &block.output)),
            Self::Verify => bail!("verify prints no values"),
        }
    }
}

/// Runs a command line, less the program's name.
///
/// # Errors
///
/// With one line that names the cause.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<()> {
    match usage::parse(arguments)? {
        Command::Verify => verify::run(),
        command => {
            let (job, output) = command.job()?;
            let device = job.open_device()?;
            destination::write(output.output.as_deref(), |to| job.print(&device, output.format, to))
        }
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
    let mut bytes = Vec::new();
    usage::parse(arguments)?.job()?.0.print(device, Format::Raw, &mut bytes)?;
    Ok(bytes)
}
