//! The European call on one core: fused, as a plain loop, and fused by hand over our own fills.
//!
//! Each entry finds the mean and the variance of the same payoff, in `f32` with `f64` sums.

use std::hint::black_box;

use isorand::cpu::Cpu;
use isorand::distributions::Normal;
use isorand::internal::{Vectorized, run};
use isorand::lanes::{Float, Lanes, Vector};
use isorand::{Device, Rng, math};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand_distr::Distribution;

#[allow(dead_code, reason = "it is a whole program")]
#[path = "../../host/examples/european_call.rs"]
mod european_call;

const PATHS: usize = 1 << 20;
const SPOT: f32 = 100.0;
const LOG_MEAN: f32 = -0.02;
const DEVIATION: f32 = 0.2;

fn discounted(strike: f32) -> f32 {
    strike * (-0.05f32).exp()
}

fn plain_loop(strike: f32) -> [f64; 2] {
    let (mut rng, strike) = (SmallRng::seed_from_u64(42), discounted(strike));
    let normal = rand_distr::Normal::new(LOG_MEAN, DEVIATION).unwrap();
    let [mut sum, mut squares] = [0.0; 2];
    for _ in 0..PATHS {
        let payoff = f64::from((SPOT * normal.sample(&mut rng).exp() - strike).max(0.0));
        sum += payoff;
        squares += payoff * payoff;
    }
    [sum, squares]
}

/// Fills a piece that stays in cache, and then does all the rest in vector registers.
struct ByHand(f32);

impl Vectorized for ByHand {
    type Output = [f64; 2];

    #[inline(always)]
    fn run<L: Lanes>(self) -> [f64; 2] {
        let (mut rng, mut piece) = (Rng::new(42), [0f32; 4096]);
        let (normal, strike) = (Normal::new(LOG_MEAN, DEVIATION).unwrap(), discounted(self.0));
        let [mut sum, mut squares] = [L::F64::zero(); 2];
        for _ in 0..PATHS / piece.len() {
            rng.fill(normal, &mut piece).unwrap();
            for logs in piece.chunks_exact(L::COUNT) {
                let gain =
                    math::exp(L::F32::load(logs)).fma(Vector::splat(SPOT), Vector::splat(-strike));
                let payoff = L::widen(gain.greater(Vector::zero()));
                (sum, squares) = (sum + payoff, payoff.fma(payoff, squares));
            }
        }
        [sum.to_array().iter().sum(), squares.to_array().iter().sum()]
    }
}

fn main() {
    let mut criterion = isorand_benches::one_core();
    let (cpu, simulation) = (Cpu::new().unwrap(), european_call::simulation().unwrap());
    let fused = |strike: f32| {
        let payoffs =
            simulation.run(&Device::Cpu(cpu), 0..PATHS as u64, (&mut Rng::new(42), strike));
        payoffs.unwrap().finish(0..PATHS as u64).unwrap().sum
    };
    for sum in [plain_loop(100.0)[0], run(cpu, ByHand(100.0))[0]] {
        assert!((sum / fused(100.0) - 1.0).abs() < 0.01, "the entries price different options");
    }
    criterion
        .benchmark_group("European call, 2^20 paths")
        .bench_function("isorand", |b| b.iter(|| fused(black_box(100.0))))
        .bench_function("rand_distr", |b| b.iter(|| plain_loop(black_box(100.0))))
        .bench_function("fused by hand", |b| b.iter(|| run(cpu, ByHand(black_box(100.0)))));
}
