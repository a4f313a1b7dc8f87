//! `isorand verify`: do this machine's devices give the pinned bits?

use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use isorand::cpu::Cpu;
use isorand::gpu::GpuError;
use isorand::{Device, Error};
use sha2::{Digest, Sha256};

use crate::usage;

/// Each line is the SHA-256 of a command's raw output, and that command.
const PINNED: &str =
    concat!(include_str!("../pinned/generate.txt"), include_str!("../pinned/like.txt"));

pub fn run() -> Result<()> {
    let mut failures = 0;
    let mut check = |device: Device| {
        let (mut faults, mut total) = (Vec::new(), 0);
        for (digest, command) in PINNED.lines().filter_map(|line| line.split_once(' ')) {
            match usage::parse(command.split(' '))?.raw_output(&device).map(Sha256::digest) {
                Err(error) if error.downcast_ref() == Some(&isorand_dynamic::Error::Sequential) => {
                    continue;
                }
                Err(error) => faults.push(format!("  {command}: {error:#}")),
                Ok(found) if format!("{found:x}") == digest => {}
                Ok(found) => faults.push(format!("  {command}: the digest is {found:x}")),
            }
            total += 1;
        }
        let wrong = faults.len();
        let verdict = if wrong == 0 { "ok" } else { "FAILED" };
        say(format!("{device}: {verdict}, {} of {total} streams match", total - wrong))?;
        failures += usize::from(wrong > 0);
        faults.into_iter().try_for_each(say)
    };
    Cpu::all()?.map(Device::Cpu).try_for_each(&mut check)?;
    for ordinal in 0.. {
        match Device::cuda(ordinal) {
            Ok(device) => check(device)?,
            Err(Error::Gpu(GpuError::NoDevice { count: 1.., .. })) => break,
            Err(Error::Gpu(GpuError::NotBuilt { .. })) => {
                say("cuda: not checked, since this build lacks the feature `cuda`".into())?;
                break;
            }
            Err(Error::Gpu(why @ (GpuError::NoDevice { .. } | GpuError::NoDriver { .. }))) => {
                say(format!("cuda: not checked: {why}"))?;
                break;
            }
            Err(Error::Gpu(why @ GpuError::DeviceTooOld { .. })) => {
                say(format!("cuda:{ordinal}: not checked: {why}"))?;
            }
            Err(other) => return Err(other.into()),
        }
    }
    ensure!(failures == 0, "{failures} devices do not give the pinned bits");
    Ok(())
}

/// Prints a line of the report. A reader that has had enough still gets the verdict, as the status.
fn say(line: String) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the report"),
    }
}
