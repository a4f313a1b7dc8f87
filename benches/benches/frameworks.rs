//! The streams of other frameworks, on one core.
//!
//! `scripts/time_cpu_peers.py` adds the frameworks themselves to the groups that are named after them.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use isorand::distributions::Uniform;
use isorand::like::numba::{State, fill_subsequences, xoroshiro128p_jump};
use isorand::like::{jax, numpy, torch_cpu, triton};
use isorand::{Rng, fill};
use isorand_benches::{Fills, IN_CACHE, one_core};

/// Enough values that the cost of a call from Python does not count.
const LONG: u64 = 1 << 20;

fn triton(c: &mut Criterion) {
    let mut rng = Rng::new(42);
    Fills::<f32>::new(c, "Triton rand4x", IN_CACHE)
        .time("isorand", |out| fill(&triton::rand4x(black_box(42)), 0, out).unwrap())
        .time("native uniform", |out| rng.fill(Uniform::standard(), out).unwrap());
}

fn numba(c: &mut Criterion) {
    let first = State::new(1, 0);
    let mut states = vec![first; 1 << 20];
    let jump_into = |states: &mut [State]| {
        let mut next = black_box(first);
        for state in black_box(states) {
            *state = next;
            xoroshiro128p_jump(&mut next);
        }
    };
    c.benchmark_group("Numba, 2^20 states")
        .sample_size(10)
        .bench_function("isorand", |b| b.iter(|| fill_subsequences(first, black_box(&mut states))))
        .bench_function("serial jumps", |b| b.iter(|| jump_into(&mut states)));
    c.benchmark_group("Numba, state 10^18")
        .bench_function("isorand", |b| b.iter(|| State::new(1, black_box(10u64.pow(18)))))
        .bench_function("200 jumps", |b| b.iter(|| jump_into(&mut states[..200])));
}

fn python(c: &mut Criterion) {
    let mut time = |work, run: &mut dyn FnMut(&mut [f32]) -> isorand::Result<()>| {
        Fills::new(c, work, 4 * LONG as usize).time("isorand", |out| run(out).unwrap());
    };
    let key = || black_box(jax::key(42));
    time("JAX uniform f32", &mut |out| {
        fill(&jax::uniform::<f32>(key(), &[LONG], 0.0, 1.0)?, 0, out)
    });
    time("JAX normal f32", &mut |out| fill(&jax::normal::<f32>(key(), &[LONG])?, 0, out));
    let (mut numpy, mut torch) =
        (numpy::Generator::philox(42), torch_cpu::Generator::manual_seed(42));
    time("NumPy random f32", &mut |out| numpy.random(out));
    time("PyTorch CPU randn f32", &mut |out| torch.randn(out));
}

criterion_group! { name = benches; config = one_core(); targets = triton, numba, python }
criterion_main!(benches);
