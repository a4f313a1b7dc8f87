//! Fills through the C library's exported functions, beside the same fills in Rust, and `draw.h` beside Random123.

#![allow(unsafe_code)]

use std::hint::black_box;

use criterion::Criterion;
use isorand::distributions::{Gamma, Normal, Uniform};
use isorand::{Distribution, Element, Key, ParameterError, Rng};
use isorand_benches::{Fills, one_core};
use isorand_c::catalogue::*;
use isorand_c::status::Status;

type Export<T> = unsafe extern "C" fn(*mut isorand_c::rng::Rng, *mut T, usize, T, T) -> Status;

fn main() {
    let c = &mut one_core();
    for len in [1, 16, 256, 4096, 1 << 16] {
        race(c, ("normal f32", len), [0.0, 1.0], Normal::<f32>::new, isorand_fill_normal_f32);
    }
    race(c, ("uniform f32", 1 << 16), [0.0, 1.0], Uniform::<f32>::new, isorand_fill_uniform_f32);
    race(c, ("gamma f64", 1 << 16), [2.5, 1.5], Gamma::<f64>::new, isorand_fill_gamma_f64);
    #[cfg(random123)]
    kicks(c);
    c.final_summary();
}

#[cfg(random123)]
fn kicks(c: &mut Criterion) {
    type Kicks = unsafe extern "C" fn(u64, *const u32, *mut [f32; 4], usize);
    unsafe extern "C" {
        fn kicks_in_turn(seed: u64, tags: *const u32, out: *mut [f32; 4], count: usize);
        fn kicks_in_a_loop(seed: u64, tags: *const u32, out: *mut [f32; 4], count: usize);
        fn random123_kicks_in_turn(seed: u64, tags: *const u32, out: *mut [f32; 4], count: usize);
        fn random123_kicks_in_a_loop(seed: u64, tags: *const u32, out: *mut [f32; 4], count: usize);
    }
    let tags = Rng::new(0).draw_vec(isorand::distributions::Bits::<u32>::new(), 1000).unwrap();
    // SAFETY: there are as many tags as outputs.
    let run = |kicks: Kicks, out: &mut [[f32; 4]]| unsafe {
        kicks(black_box(1), tags.as_ptr(), out.as_mut_ptr(), out.len())
    };
    let loops: [(_, Kicks, Kicks); 2] = [
        ("in turn", kicks_in_turn, random123_kicks_in_turn),
        ("in a loop that may be vectorised", kicks_in_a_loop, random123_kicks_in_a_loop),
    ];
    for (how, ours, theirs) in loops {
        Fills::of_len(c, &format!("draw.h: four normals for 1000 tags, {how}"), tags.len())
            .time("isorand", |out| run(ours, out))
            .time("Random123", |out| run(theirs, out));
    }
}

/// C gives the parameters in each call, so Rust does too. A Rust `Rng` computes a loop of short fills ahead, for which C's
/// plain struct has no room. So Rust is also timed with a new `Rng` for each fill.
fn race<T: Element, D: Distribution<Value = T> + Sync>(
    c: &mut Criterion,
    (work, len): (&str, usize),
    parameters: [T; 2],
    new: impl Fn(T, T) -> Result<D, ParameterError>,
    export: Export<T>,
) {
    let (mut state, mut rng, mut position) = (Default::default(), Rng::new(0), 0);
    let distribution = || new(black_box(parameters[0]), black_box(parameters[1])).unwrap();
    Fills::of_len(c, &format!("a fill from C of {len} {work}"), len)
        .time("isorand", |out| {
            let [a, b] = black_box(parameters);
            // SAFETY: the generator and the values are borrowed mutably.
            let status = unsafe { black_box(export)(&mut state, out.as_mut_ptr(), len, a, b) };
            assert_eq!(status, Status::Ok);
        })
        .time("Rust", |out| rng.fill(distribution(), out).unwrap())
        .time("Rust, a new Rng", |out| {
            let mut rng: Rng = Rng::at(black_box(Key::new(0)), position);
            rng.fill(distribution(), out).unwrap();
            position = rng.position();
        });
}
