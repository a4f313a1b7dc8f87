//! Prices a European call by Monte Carlo. Black and Scholes's formula gives 10.450583572185565.
//!
//!     cargo run --release -p isorand --example european_call -- [cpu | cuda] [PATHS]

mod common;

use isorand::distributions::Normal;
use isorand::fused::{Simulation, Summary};
use isorand::{Device, Result, Rng};

const SPOT: f32 = 100.0;
const RATE: f32 = 0.05;
const VOLATILITY: f32 = 0.2;
const YEARS: f32 = 1.0;

/// The discounted payoff of one path, for a strike that is given at run time.
pub fn simulation() -> Result<Simulation<(Rng, f32), f32>> {
    // The price at expiry over today's, less the interest, is log-normal with mean 1.
    let deviation = VOLATILITY * YEARS.sqrt();
    let log_growth = Normal::<f32>::new(-0.5 * deviation * deviation, deviation)?;
    Simulation::<(Rng, f32), f32>::new(["rng", "strike"], |item, (rng, strike)| {
        let discount = item.constant(-RATE * YEARS).exp();
        rng.draw(log_growth).exp().mul_add(SPOT, -strike * discount).max(0.0)
    })
}

/// The payoffs of `paths` paths.
pub fn price(device: &Device, paths: u64, strike: f32) -> Result<Summary> {
    let payoffs = simulation()?.run(device, 0..paths, (&mut Rng::new(42), strike))?;
    Ok(payoffs.finish(0..paths)?)
}

/// What the example prints.
pub fn report(device: &Device, paths: u64) -> Result<String> {
    let payoffs = price(device, paths, 100.0)?;
    Ok(format!("price {:?}\nstandard error {:?}", payoffs.mean, payoffs.standard_error()))
}

fn main() -> std::process::ExitCode {
    common::main(10_000_000, report)
}
