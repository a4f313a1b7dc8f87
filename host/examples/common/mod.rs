//! The command line that the examples share: `[cpu | cuda | cuda:N] [COUNT]`.

use std::error::Error;
use std::process::ExitCode;

use isorand::Device;

/// Prints what `report` makes of the device and the count.
pub fn main(default: u64, report: impl Fn(&Device, u64) -> isorand::Result<String>) -> ExitCode {
    let run = || -> Result<String, Box<dyn Error>> {
        let (mut device, mut count) = (Device::cpu()?, default);
        for word in std::env::args().skip(1) {
            let usage = |_| format!("expected cpu, cuda, cuda:N or a count, got {word:?}");
            match word.split_once(':').unwrap_or((&word, "0")) {
                ("cpu", "0") => device = Device::cpu()?,
                ("cuda", ordinal) => device = Device::cuda(ordinal.parse().map_err(usage)?)?,
                _ => count = word.replace('_', "").parse().map_err(usage)?,
            }
        }
        Ok(report(&device, count)?)
    };
    match run() {
        Ok(text) => println!("{text}"),
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
