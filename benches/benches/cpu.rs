//! The main CPU paths beside Random123, `rand`, `rand_distr` and memset.

use std::hint::black_box;

use criterion::Criterion;
use isorand::distributions::{Bits, Normal, Uniform};
use isorand::like::{jax, numpy};
use isorand::{Distribution, Element, Generator, Key, Philox4x32, Rng, Threefry4x64};
use isorand_benches::{Fills, is_wide, one_core};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rand_distr::{StandardNormal, StandardUniform};

const IN_MEMORY: usize = 1 << 30;

fn main() {
    let c = &mut one_core();
    bits(c);
    floats(c);
    if !is_wide() {
        memory(c);
    }
    c.final_summary();
}

/// Successive fills of `distribution`.
fn ours<G: Generator, T: Element>(
    distribution: impl Distribution<Value = T> + Sync,
) -> impl FnMut(&mut [T]) {
    let mut rng = Rng::<G>::at(black_box(Key::new(1)), 0);
    move |out| rng.fill(black_box(distribution), out).unwrap()
}

/// Adds the entry for one of the functions of `random123.cpp`.
macro_rules! beside_random123 {
    ($generator:ident, $fills:expr) => {
        cfg_select! {
            random123 => {{
                #[allow(unsafe_code)]
                $fills.time("Random123", |out| {
                    unsafe extern "C" {
                        fn $generator(seed: u64, out: *mut u8, bytes: usize);
                    }
                    // SAFETY: it writes no more than `bytes` bytes, and any bytes are a valid word.
                    unsafe { $generator(black_box(1), out.as_mut_ptr().cast(), size_of_val(out)) }
                })
            }}
            _ => { $fills }
        }
    };
}

fn bits(c: &mut Criterion) {
    let mut small = SmallRng::seed_from_u64(1);
    let fills = Fills::<u32>::in_cache(c, "Philox4x32-10 bits")
        .time("isorand", ours::<Philox4x32, _>(Bits::<u32>::new()))
        .time("SmallRng", |out| small.fill(out))
        .time("memset", |out| out.fill(0))
        .one_mkl();
    drop(beside_random123!(fill_philox4x32, fills));

    let fills = Fills::<u64>::in_cache(c, "Threefry4x64-20 bits")
        .time("isorand", ours::<Threefry4x64, _>(Bits::<u64>::new()));
    drop(beside_random123!(fill_threefry4x64, fills));

    // JAX's u64 bits are whole blocks of Threefry2x32, and NumPy's raw words those of Philox4x64.
    let blocks = jax::bits::<u64>(jax::key(1), &[1 << 40]).unwrap();
    let fills = Fills::<u64>::in_cache(c, "Threefry2x32-20 bits")
        .time("isorand", |out| isorand::fill(black_box(&blocks), 0, out).unwrap());
    drop(beside_random123!(fill_threefry2x32, fills));

    let mut philox = numpy::Generator::philox(1);
    let fills = Fills::<u64>::in_cache(c, "Philox4x64-10 bits")
        .time("isorand", |out| philox.random_raw(out).unwrap());
    drop(beside_random123!(fill_philox4x64, fills));
}

fn floats(c: &mut Criterion) {
    Fills::<f32>::in_cache(c, "uniform f32")
        .time("isorand", ours::<Philox4x32, _>(Uniform::standard()))
        .rand_distr(StandardUniform)
        .one_mkl();
    Fills::<f32>::in_cache(c, "normal f32")
        .time("isorand", ours::<Philox4x32, _>(Normal::standard()))
        .rand_distr(StandardNormal)
        .one_mkl();
    Fills::<f64>::in_cache(c, "normal f64")
        .time("isorand", ours::<Philox4x32, _>(Normal::standard()))
        .rand_distr(StandardNormal)
        .one_mkl();
}

fn memory(c: &mut Criterion) {
    let two = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let mut bits = ours::<Philox4x32, _>(Bits::<u32>::new());
    Fills::<u32>::new(c, "1 GiB of bits", IN_MEMORY)
        .time("isorand", &mut bits)
        .time("two threads", |out| two.install(|| bits(out)))
        .time("memset", |out| out.fill(0));
    let mut normals = ours::<Philox4x32, _>(Normal::standard());
    Fills::<f32>::new(c, "1 GiB of normal f32", IN_MEMORY)
        .time("isorand", &mut normals)
        .time("two threads", |out| two.install(|| normals(out)));
}
