//! The `isorand` command line. It is a library so that tests can run it in process: programs should
//! use the `isorand` crate.

mod block;
mod destination;
mod format;
mod generate;
mod input;
mod job;
mod like;
mod number;
mod options;
mod part;
mod pieces;
mod progress;
mod usage;
mod verify;

use std::ffi::OsString;

use anyhow::{Result, bail};
use clap::Parser;
use indicatif::ProgressBar;
use isorand::Device;

use crate::format::Format;
use crate::generate::Generate;
use crate::job::Job;
use crate::like::Like;
use crate::options::Output;

/// Random numbers that are the same bits on every device.
#[derive(Parser)]
#[command(name = "isorand", version, after_help = EXAMPLES)]
enum Command {
    Generate(Generate),
    Like(Like),
    Block(block::Block),
    /// Check that every device and vector width here gives the pinned bits
    Verify,
}

const EXAMPLES: &str = "\
Examples:
  isorand generate normal --seed 42 --count 8
  isorand generate uniform --seed 1 --low -1 --high 1 --dims 4,64,64 -o noise.npy
  isorand generate poisson --seed 1 --rate @rates.npy -o counts.npy
  isorand like triton.rand --seed 42 --count 8
  isorand block philox4x32 --key 0,0 --counter 0,0,0,0

ISORAND_SIMD=scalar|avx2|avx512|neon caps the CPU's vector width. No value depends on it.";

impl Command {
    /// The values that the command asks for.
    fn job(&self) -> Result<Job> {
        match self {
            Self::Generate(generate) => generate.job(),
            Self::Like(like) => like.job(),
            Self::Block(block) => block.job(),
            Self::Verify => bail!("verify prints no values"),
        }
    }

    fn print(&self, output: &Output, open: impl FnOnce() -> Result<Device>) -> Result<()> {
        progress::watch(output.file().is_none(), |bar| {
            let (device, job) = (open()?, self.job()?);
            let format = output.format()?;
            destination::write(output.file(), |to| job.print(&device, format, to, bar))
        })
    }
}

/// Runs a command line, less the program's name.
///
/// # Errors
///
/// With one line that names the cause.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<()> {
    let command = usage::parse(arguments)?;
    match &command {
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
    let mut bytes = Vec::new();
    usage::parse(arguments)?.job()?.print(
        device,
        Format::Raw,
        &mut bytes,
        &ProgressBar::hidden(),
    )?;
    Ok(bytes)
}
