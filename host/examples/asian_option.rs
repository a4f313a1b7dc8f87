//! Prices calls on the average of twelve monthly prices, with a loop over the months.
//!
//! The geometric average has a closed form, 5.94020, which makes it a check on the arithmetic one.
//!
//!     cargo run --release -p isorand --example asian_option -- [cpu | cuda] [PATHS]

mod common;

use isorand::distributions::Normal;
use isorand::fused::{Expr, Simulation, Summary};
use isorand::{Device, Result, Rng};

const SPOT: f64 = 100.0;
const RATE: f64 = 0.05;
const VOLATILITY: f64 = 0.2;
const YEARS: f64 = 1.0;

/// From a generator, a strike and a number of steps to the payoffs on the two averages.
pub type Asian = Simulation<(Rng, f64, u32), (f64, f64)>;

/// One path.
pub fn simulation() -> Result<Asian> {
    Asian::new(["rng", "strike", "steps"], |item, (rng, strike, steps)| {
        let n = steps.cast::<f64>();
        let drift = (RATE - 0.5 * VOLATILITY * VOLATILITY) * YEARS / n;
        let deviation = VOLATILITY * (YEARS / n).sqrt();

        let zeros = [item.constant(0.0); 3];
        let [_, sum, sum_of_logs] = item.repeat(steps, zeros, |step, [log, sum, sum_of_logs]| {
            let shock = rng.derive(step).draw(Normal::<f64>::standard());
            let log: Expr<f64> = log + shock.mul_add(deviation, drift);
            [log, sum + log.exp(), sum_of_logs + log]
        });

        let discount = item.constant(-RATE * YEARS).exp();
        let payoff = |growth| discount * Expr::max(SPOT * growth - strike, 0.0);
        (payoff(sum / n), payoff((sum_of_logs / n).exp()))
    })
}

/// The payoffs on the arithmetic average, and on the geometric one.
pub fn prices(device: &Device, paths: u64) -> Result<[Summary; 2]> {
    let [arithmetic, geometric] =
        simulation()?.run(device, 0..paths, (&mut Rng::new(42), 100.0, 12))?;
    Ok([arithmetic.finish(0..paths)?, geometric.finish(0..paths)?])
}

/// What the example prints.
pub fn report(device: &Device, paths: u64) -> Result<String> {
    let [arithmetic, geometric] = prices(device, paths)?
        .map(|payoffs| format!("{:?} ± {:?}", payoffs.mean, payoffs.standard_error()));
    Ok(format!("arithmetic {arithmetic}\ngeometric {geometric}"))
}

fn main() -> std::process::ExitCode {
    common::main(1_000_000, report)
}
