//! The streams of other frameworks, on one core.
//!
//! `scripts/time_cpu_peers.py` adds the frameworks themselves to the groups that are named after them.

use std::hint::black_box;

use bytemuck::cast_slice_mut;
use criterion::Criterion;
use isorand::distributions::{Bits, Uniform};
use isorand::like::numba::{State, fill_subsequences, xoroshiro128p_jump};
use isorand::like::{jax, numpy, torch, torch_cpu, triton, tvm};
use isorand::{Device, Rng, fill};
use isorand_benches::{Fills, is_wide, len_or, one_core};
use isorand_dynamic::like::{Context, Function, State as AnyState};
use isorand_dynamic::{Argument, Kind, Parameter};

/// Enough values that the cost of a call from Python does not count.
const LONG: u64 = 1 << 20;

fn triton(c: &mut Criterion) {
    let mut rng = Rng::new(42);
    Fills::<f32>::in_cache(c, "Triton rand4x")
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

/// Every function of the catalogue, beside a plain fill of as many bytes. No peer in Rust has these streams.
fn catalogue(c: &mut Criterion) {
    let (cpu, len, mut rng) = (Device::cpu().unwrap(), len_or(1), Rng::new(42));
    for function in Function::all().iter().filter(|function| function.len.is_none()) {
        let mut state = seeded(function.framework);
        let needed =
            |own: &&Parameter| own.default.is_none() && (!own.is_optional || own.name == "a");
        let needed = Vec::from_iter(function.parameters.iter().filter(needed));
        let value = |(k, own): (usize, &&Parameter)| match (own.kind, own.name) {
            (Kind::Reals, _) => Argument::from(vec![0.5; len]),
            (_, "population") => len.into(),
            _ => (k + 2).into(),
        };
        let signature = function.signature(&Vec::from_iter(needed.iter().map(|own| own.name)));
        let arguments = signature.unwrap().bind(needed.iter().enumerate().map(value));
        let call = function.call(&state, arguments, None).unwrap();
        let (size, on) = (len * call.dtype.size(), Context::new(&cpu));
        Fills::<u64>::of_len(c, &format!("{function:?}"), len)
            .time("isorand", |out| {
                call.fill(&mut state, on, &mut cast_slice_mut(out)[..size]).unwrap()
            })
            .time("bits", |out| {
                let words: &mut [u32] = cast_slice_mut(out);
                rng.fill(Bits::<u32>::new(), &mut words[..size.div_ceil(4)]).unwrap();
            });
    }
}

fn seeded(framework: &str) -> AnyState {
    match framework {
        "jax" => AnyState::Jax { key: jax::key(7), x64: false },
        "tvm" => AnyState::Tvm(tvm::Key::from_seed([7; 4])),
        "numba" => AnyState::Numba(vec![State::new(7, 0)]),
        "torch" => {
            let (_, model) = torch::Geometry::MODELS[0];
            AnyState::Torch(torch::Generator::manual_seed(7).with_geometry(model))
        }
        "torch-cpu" => AnyState::TorchCpu(torch_cpu::Generator::manual_seed(7).into()),
        "numpy" => AnyState::Numpy(numpy::default_rng(7)),
        "numpy-legacy" => AnyState::NumpyLegacy(numpy::RandomState::new(7).into()),
        "python" => AnyState::Python(isorand::like::python::Random::new(7).into()),
        _ => AnyState::Seed(7),
    }
}

fn main() {
    let c = &mut one_core();
    if is_wide() {
        return catalogue(c);
    }
    triton(c);
    numba(c);
    python(c);
    c.final_summary();
}
