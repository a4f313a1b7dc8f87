//! Triton. The tests named `test_*` check what those of Triton's own suite do.

use isorand::generators::philox;
use isorand::lanes::{Lanes, Vector};
use isorand::like::triton::{self, Function, Range, uint_to_uniform_float};
use isorand::stream::Index;
use isorand::{Element, Stream, internal::Vectorized};
use isorand_tests::{assert_same_bits, assert_same_everywhere, conformance, cpus, draw_everywhere};
use rand::RngExt;

use crate::{moments, tensor};

const SEEDS: [u64; 4] = [0, 42, 124, 54];

#[test]
fn cases_match_triton() {
    conformance::check(include_str!("../../vectors/triton.jsonl"), |_| true);
}

/// The first word of Philox4x32-10, written from the paper and sharing nothing with ours.
fn reference(seed: u64, offset: u64) -> u32 {
    const LOW: u64 = 0xffff_ffff;
    let mut x = [offset & LOW, offset >> 32, 0, 0];
    for round in 0..10 {
        let (k0, k1) = ((seed & LOW) + round * 0x9E37_79B9, (seed >> 32) + round * 0xBB67_AE85);
        let (p, q) = (x[0] * 0xD251_1F53, x[2] * 0xCD9E_8D57);
        x = [q >> 32 ^ x[1] ^ k0, q, p >> 32 ^ x[3] ^ k1, p].map(|word| word & LOW);
    }
    x[0] as u32
}

#[test]
fn test_randint() {
    for seed in SEEDS.into_iter().chain([0xffff_ffff, 0xdead_beef_cafe_b0ba]) {
        for size in [10, 4 * 53, 10_000] {
            let expected: Vec<u32> = (0..size).map(|offset| reference(seed, offset)).collect();
            assert_eq!(draw_everywhere(&triton::randint(seed), 0, size as usize), expected);
        }
    }
}

#[test]
fn test_rand() {
    for seed in SEEDS {
        let mut values = draw_everywhere(&triton::rand(seed), 0, 1_000_000);
        values.sort_unstable_by_key(|x| x.to_bits());
        assert!(values.iter().all(|x| (0.0..=1.0).contains(x)));
        // Kolmogorov and Smirnov's statistic.
        let gaps = values.iter().zip(0..).map(|(&x, i)| f64::from(x) - f64::from(i) / 1e6);
        assert!(gaps.map(|gap| gap.max(1e-6 - gap)).fold(0.0, f64::max) < 0.01);
    }
}

#[test]
fn test_randn() {
    for seed in SEEDS {
        let (mean, std) = moments(&draw_everywhere(&triton::randn(seed), 0, 1_000_000));
        assert!(mean.abs() < 1e-2 && (std - 1.0).abs() < 1e-2, "{mean} {std}");
    }
}

/// With no rounds the first word is the offset, so any word can be put through a kernel.
#[test]
fn test_rand_limits() {
    let words = [i32::MIN, i32::MAX, -1, 0];
    let values = tensor(&triton::rand(0).with_rounds(0).unwrap().at_offsets(words));
    assert_eq!(values, words.map(|word| uint_to_uniform_float::<f32>(word.cast_unsigned())));
    assert_eq!(values[0], values[1]);
    assert!((1.0 - f32::EPSILON..1.0).contains(&values[0]));
    assert_eq!(values[2..], [0.0; 2]);
}

#[test]
fn normals_are_finite_and_reach_as_far_as_documented() {
    let values = tensor(&triton::randn4x(0).with_rounds(0).unwrap().at_offsets([0, u64::MAX]));
    assert!(values.iter().all(|x| x.abs() < 5.68));
    assert!((f64::from(values[0]) - (-2.0 * 1e-7f64.ln()).sqrt()).abs() < 1e-6);
}

#[test]
fn an_offset_means_the_same_in_every_width() {
    let words = triton::randint(42);
    let (five, far) = (reference(42, 5), reference(42, (1 << 32) + 5));
    assert_ne!(five, far);
    assert_eq!(tensor(&words.at_offsets([5i32, -1])), [five, reference(42, u32::MAX.into())]);
    assert_eq!(tensor(&words.at_offsets([5i64, -1])), [five, reference(42, u64::MAX)]);
    assert_eq!(tensor(&words.at_offsets([5u64, (1 << 32) + 5])), [five, far]);
}

#[test]
fn the_4x_forms_reach_every_offset() {
    for first in [(1 << 62) - 2, (7 << 32) - 3, u64::MAX - 4] {
        let expected =
            (first..=first + 4).map(|at| philox([at as u32, (at >> 32) as u32, 0, 0], [9, 0], 10));
        let found = draw_everywhere(&triton::randint4x(9).starting_at(first), 0, 20);
        assert_eq!(found, expected.flatten().collect::<Vec<u32>>());
    }
    assert!(isorand::fill(&triton::randint4x(9).starting_at(u64::MAX), 0, &mut [0; 5]).is_err());
}

fn check_function<T: Element, F: Function<Value = T> + Sync>(range: Range<F>) {
    assert_same_everywhere(&range);
    let range = range.with_rounds(13).unwrap();
    assert_same_everywhere(&range.starting_at(u64::from(u32::MAX) - 9));
    check_offsets::<T, F, u32>(range);
    check_offsets::<T, F, u64>(range);
}

fn check_offsets<T: Element, F: Function<Value = T> + Sync, E: isorand::like::WordSized>(
    range: Range<F>,
) {
    let mut rng = isorand_tests::seeded(1);
    let offsets: Vec<E> = (0..77).map(|_| E::from_pattern(rng.random())).collect();
    let starts = offsets.iter().map(|offset| range.starting_at(offset.to_pattern()));
    let expected: Vec<T> =
        starts.flat_map(|at| (0..F::LEN as u64).map(move |i| at.at(i))).collect();
    let stream = range.at_offsets(offsets);
    assert_same_bits(&tensor(&stream), &expected, std::any::type_name::<(F, E)>());
    assert_same_bits(&draw_everywhere(&stream, 3, 70), &expected[3..73], "a part");
}

#[test]
fn every_function_is_the_same_everywhere() {
    let seed = 0xfedc_ba98_7654_3210;
    check_function(triton::randint(seed));
    check_function(triton::rand(seed));
    check_function(triton::randn(seed));
    check_function(triton::randint4x(seed));
    check_function(triton::rand4x(seed));
    check_function(triton::randn4x(seed));
}

#[test]
fn each_lane_may_have_its_own_seed_and_offset() {
    struct OnEachLane;

    impl Vectorized for OnEachLane {
        type Output = Vec<u32>;

        #[inline(always)]
        fn run<L: Lanes>(self) -> Vec<u32> {
            let (seeds, offsets) = (|i| (i as u64) << 30, |i| !(i as u64));
            let offsets = Index::<L>::new(Vector::from_fn(offsets));
            triton::lanes::randint(Vector::from_fn(seeds), offsets, 10).to_array()[..L::COUNT]
                .into()
        }
    }

    for cpu in cpus() {
        let expected: Vec<u32> = (0..cpu.lanes() as u64).map(|i| reference(i << 30, !i)).collect();
        assert_eq!(isorand::internal::run(*cpu, OnEachLane), expected);
    }
}

mod on_gpu {
    use isorand::Error;
    use isorand::gpu::{Gpu, GpuError};
    use isorand_tests::{gpu, sim::Sim};

    use super::*;

    #[test]
    #[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
    fn offsets_are_read_from_device_memory() {
        let offsets = gpu().upload(&[9i64, 5, 1 << 40]).unwrap();
        let stream = triton::randint(42).at_offsets(offsets.slice(1..).unwrap());
        let mut out = gpu().zeros::<u32>(2).unwrap();
        isorand::fill(&stream, 0, &mut out).unwrap();
        assert_eq!(out.to_vec().unwrap(), [reference(42, 5), reference(42, 1 << 40)]);
        assert!(matches!(isorand::fill(&stream, 1, &mut out), Err(Error::Range(_))));
    }

    #[test]
    #[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
    fn offsets_on_another_gpu_are_refused() {
        let offsets = Gpu::new(1).unwrap().upload(&[5u32]).unwrap();
        let stream = triton::rand(1).at_offsets(offsets.as_slice());
        let refusal = isorand::fill(&stream, 0, &mut gpu().zeros::<f32>(1).unwrap());
        assert_eq!(refusal, Err(GpuError::WrongDevice { memory: 1, gpu: 0 }.into()));
    }

    #[test]
    #[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
    fn a_failing_driver_is_an_error() {
        Sim::alone(|sim| {
            sim.fail_each_call(|| {
                let mut out = Gpu::new(0)?.zeros::<f32>(2)?;
                isorand::fill(&triton::rand(1).at_offsets([3u32, 1]), 0, &mut out)?;
                out.to_vec()
            });
        });
    }
}
