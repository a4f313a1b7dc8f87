//! The subcommands.

use anyhow::{Result, bail};
use clap::{ArgMatches, Parser};
use indicatif::ProgressBar;
use isorand::Device;

use crate::block::Block;
use crate::format::Format;
use crate::generate::Generate;
use crate::job::Job;
use crate::like::Like;
use crate::options::Output;
use crate::{destination, progress, refusal};

/// Random numbers that are the same bits on every device.
#[derive(Parser)]
#[command(name = "isorand", version, after_help = EXAMPLES)]
pub enum Command {
    Generate(Generate),
    Like(Like),
    Block(Block),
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

/// A command, and all that was given. The subcommands that come from the catalogues are only among the latter.
pub struct Parsed(pub Command, pub ArgMatches);

impl Parsed {
    /// The values that the command asks for.
    fn job(&self) -> Result<Job> {
        let chosen = self.1.subcommand().and_then(|(_, own)| own.subcommand());
        let job = match (&self.0, chosen) {
            (Command::Generate(generate), Some((name, options))) => generate.job(name, options),
            (Command::Like(like), Some((name, options))) => like.job(name, options),
            (Command::Block(block), _) => block.job(),
            _ => bail!("this command prints no values"),
        };
        job.map_err(refusal::by_option)
    }

    pub fn print(&self, output: &Output, open: impl FnOnce() -> Result<Device>) -> Result<()> {
        progress::watch(output.file().is_none(), |bar| {
            let (device, job) = (open()?, self.job()?);
            let format = output.format()?;
            destination::write(output.file(), |to| job.print(&device, format, to, bar))
        })
    }

    /// The little-endian bytes of its values, computed on `device`.
    pub fn raw_output(&self, device: &Device) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.job()?.print(device, Format::Raw, &mut bytes, &ProgressBar::hidden())?;
        Ok(bytes)
    }
}
