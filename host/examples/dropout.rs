//! The seeded dropout of Triton's low-memory tutorial. The mask is Triton's, and is never stored.
//!
//!     cargo run --release -p isorand --example dropout -- [cpu | cuda] [LENGTH]

mod common;

use isorand::fused::{Simulation, triton};
use isorand::{Device, ParameterError, Result};

/// Takes the input, the output, the chance of a drop and the seed.
pub type Dropout = Simulation<(&'static [f32], &'static mut [f32], f32, u64)>;

/// One element.
pub fn simulation() -> Result<Dropout> {
    Dropout::new(["x", "out", "p", "seed"], |item, (x, out, p, seed)| {
        let i = item.index();
        let keep = triton::rand(seed, i).gt(p);
        out.set(i, keep.select(x.get(i) / (1.0 - p), 0.0));
    })
}

/// What the example prints: the same seed drops the same elements.
pub fn report(device: &Device, len: u64) -> Result<String> {
    ParameterError::require(len <= 1 << 20, "the length to print", len, "at most 2^20")?;
    let (dropout, x): (_, Vec<f32>) = (simulation()?, (1..=len).map(|i| i as f32).collect());
    let mut lines = vec![format!("input      {x:?}")];
    for seed in [123, 123, 512] {
        let mut out = vec![0.0; x.len()];
        dropout.run(device, 0..len, (&x, &mut out, 0.5, seed))?;
        lines.push(format!("seed {seed}   {out:?}"));
    }
    Ok(lines.join("\n"))
}

fn main() -> std::process::ExitCode {
    common::main(10, report)
}
