//! Four pricers in `f64` on one core: fused, and as plain loops of `rand_distr` on `SmallRng`.
//!
//! The two entries of each have the same arithmetic, and find the same means and variances.

#![allow(dead_code, clippy::duplicate_mod, reason = "each example is a whole program")]

#[path = "../../host/examples/asian_option.rs"]
mod asian_option;
#[path = "../../host/examples/heston.rs"]
mod heston;
#[path = "../../host/examples/merton.rs"]
mod merton;

use std::array::from_fn;
use std::hint::black_box;

use isorand::distributions::MultivariateNormal;
use isorand::fused::{Expr, Partial, Simulation};
use isorand::{Device, Rng};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Poisson, StandardNormal};

const PATHS: u64 = 1 << 18;
const STEPS: u32 = 64;
const ASSETS: usize = 5;

/// The mean of the first of what `path` gives. It finds the sums and the squares of them all.
fn plain_loop<const N: usize>(path: impl Fn(&mut SmallRng) -> [f64; N]) -> f64 {
    let (mut rng, mut sums) = (SmallRng::seed_from_u64(42), [[0.0; 2]; N]);
    for _ in 0..PATHS {
        for ([sum, squares], x) in sums.iter_mut().zip(path(&mut rng)) {
            (*sum, *squares) = (*sum + x, *squares + x * x);
        }
    }
    black_box(sums)[0][0] / PATHS as f64
}

fn normal(rng: &mut SmallRng) -> f64 {
    rng.sample(StandardNormal)
}

fn call(stock: f64) -> f64 {
    (-0.05f64).exp() * (stock - 100.0).max(0.0)
}

fn asian_path(rng: &mut SmallRng) -> [f64; 2] {
    let (n, [mut log, mut sum, mut sum_of_logs]) = (f64::from(STEPS), [0.0; 3]);
    for _ in 0..STEPS {
        log += normal(rng) * (0.2 / n.sqrt()) + 0.03 / n;
        (sum, sum_of_logs) = (sum + log.exp(), sum_of_logs + log);
    }
    [call(100.0 * sum / n), call(100.0 * (sum_of_logs / n).exp())]
}

fn heston_path(rng: &mut SmallRng) -> [f64; 3] {
    use heston::*;

    let (dt, own_share) = (1.0 / f64::from(STEPS), (1.0 - CORRELATION * CORRELATION).sqrt());
    let [mut log, mut variance] = [0.0, VARIANCE];
    for _ in 0..STEPS {
        let (positive, shock) = (variance.max(0.0), normal(rng));
        let related = normal(rng) * (own_share * VOLATILITY_OF_VARIANCE)
            + shock * (CORRELATION * VOLATILITY_OF_VARIANCE);
        let deviation = (positive * dt).sqrt();
        log += deviation * shock - 0.5 * dt * positive;
        variance += (VARIANCE - positive) * (REVERSION * dt) + deviation * related;
    }
    let (stock, strike) = (SPOT * log.exp(), STRIKE * (-RATE).exp());
    [(stock - strike).max(0.0), if stock > strike { stock / SPOT } else { 0.0 }, stock]
}

fn merton_path(rng: &mut SmallRng, poisson: &Poisson<f64>) -> [f64; 1] {
    use merton::*;

    let (jumps, mean_jump) =
        (rng.sample(poisson), (JUMP_MEAN + 0.5 * JUMP_DEVIATION * JUMP_DEVIATION).exp_m1());
    let mean = jumps * JUMP_MEAN + (RATE - 0.5 * VOLATILITY * VOLATILITY - INTENSITY * mean_jump);
    let variance = jumps * (JUMP_DEVIATION * JUMP_DEVIATION) + VOLATILITY * VOLATILITY;
    [call(SPOT * (normal(rng) * variance.sqrt() + mean).exp())]
}

/// The factor of a covariance with 0.04 on its diagonal and 0.02 off it.
fn basket_factor() -> [[f64; ASSETS]; ASSETS] {
    let entry = |i: usize, k: usize| match k as f64 {
        _ if k > i => 0.0,
        n if k == i => (0.02 * (n + 2.0) / (n + 1.0)).sqrt(),
        n => (0.02 / ((n + 1.0) * (n + 2.0))).sqrt(),
    };
    from_fn(|i| from_fn(|k| entry(i, k)))
}

fn basket_path(rng: &mut SmallRng, factor: &[[f64; ASSETS]; ASSETS]) -> [f64; 1] {
    let z: [f64; ASSETS] = from_fn(|_| normal(rng));
    let growth = |i: usize| (0.03 + (0..=i).map(|k| factor[i][k] * z[k]).sum::<f64>()).exp();
    [call((0..ASSETS).map(growth).sum::<f64>() * (100.0 / ASSETS as f64))]
}

fn main() -> isorand::Result<()> {
    let (device, mean) = (Device::cpu()?, |all: &Partial| all.finish(0..PATHS).unwrap().mean);
    let (asian, heston) = (asian_option::simulation()?, heston::simulation()?);
    let merton =
        Simulation::<(Rng, f64), f64>::new(["rng", "intensity"], |item, (rng, intensity)| {
            item.constant(-0.05).exp() * (merton::stock(&rng, intensity) - 100.0).max(0.0)
        })?;
    let covariance: [f64; ASSETS * ASSETS] =
        from_fn(|i| if i % (ASSETS + 1) == 0 { 0.04 } else { 0.02 });
    let logs = MultivariateNormal::new(&[0.03; ASSETS], &covariance)?;
    let basket = Simulation::<Rng, f64>::new("rng", |item, rng| {
        let growth: Expr<f64> = rng.draw(&logs).into_iter().map(Expr::exp).sum();
        item.constant(-0.05).exp() * growth.mul_add(100.0 / ASSETS as f64, -100.0).max(0.0)
    })?;
    let (poisson, factor) = (Poisson::new(merton::INTENSITY).unwrap(), black_box(basket_factor()));

    type Entry<'a> = &'a (dyn Fn() -> f64 + Sync);
    let pricers: [(_, Entry, Entry); 4] = [
        (
            "Asian call, 64 steps",
            &|| mean(&asian.run(&device, 0..PATHS, (&mut Rng::new(42), STEPS)).unwrap()[0]),
            &|| plain_loop(asian_path),
        ),
        (
            "Heston, 64 steps",
            &|| {
                heston
                    .run(&device, 0..PATHS, &mut Rng::new(42))
                    .unwrap()
                    .finish(0..PATHS)
                    .unwrap()
                    .each[0]
                    .mean
            },
            &|| plain_loop(heston_path),
        ),
        (
            "Merton",
            &|| {
                mean(
                    &merton.run(&device, 0..PATHS, (&mut Rng::new(42), merton::INTENSITY)).unwrap(),
                )
            },
            &|| plain_loop(|rng| merton_path(rng, &poisson)),
        ),
        (
            "Basket of five",
            &|| mean(&basket.run(&device, 0..PATHS, &mut Rng::new(42)).unwrap()),
            &|| plain_loop(|rng| basket_path(rng, &factor)),
        ),
    ];
    let mut criterion = isorand_benches::one_core();
    for (name, fused, plain) in pricers {
        assert!(
            (fused() / plain() - 1.0).abs() < 0.02,
            "the entries of {name} price different options"
        );
        criterion
            .benchmark_group(format!("{name}, 2^18 paths"))
            .bench_function("isorand", |b| b.iter(fused))
            .bench_function("rand_distr", |b| b.iter(plain));
    }
    // What Python's time for a short run is compared with.
    criterion.benchmark_group("Heston, 1000 paths").bench_function("isorand", |b| {
        b.iter(|| heston.run(&device, 0..1000, &mut Rng::new(42)).unwrap().finish(0..1000))
    });
    Ok(())
}
