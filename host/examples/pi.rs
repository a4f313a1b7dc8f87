//! Estimates pi as the example in Numba's manual does, with Numba's very draws: each thread has a
//! generator of its own, and counts the points that fall inside a quarter circle.
//!
//!     cargo run --release -p isorand --example pi -- [cpu | cuda] [POINTS PER THREAD]

mod common;

use isorand::fused::{Simulation, numba};
use isorand::{Device, Result};

/// 24 blocks of 64.
pub const THREADS: u64 = 24 * 64;

/// From a seed and a number of points to one thread's estimate.
pub fn simulation() -> Result<Simulation<(u64, u64), f32>> {
    Simulation::<(u64, u64), f32>::new(["seed", "points"], |item, (seed, points)| {
        let start = (numba::State::new(seed, item.index()), item.constant(0u64));
        let (_, inside) = item.repeat(points, start, |_, (mut state, inside)| {
            let (x, y) = (state.uniform_float32(), state.uniform_float32());
            (state, inside + (x * x + y * y).le(1.0).cast::<u64>())
        });
        (4.0 * inside.cast::<f64>() / points.cast::<f64>()).cast()
    })
}

/// What the example prints.
pub fn report(device: &Device, points: u64) -> Result<String> {
    let estimates = simulation()?.run(device, 0..THREADS, (1, points))?.finish(0..THREADS)?;
    Ok(format!("pi {:?} ± {:?}", estimates.mean, estimates.standard_error()))
}

fn main() -> std::process::ExitCode {
    common::main(10_000, report)
}
