//! Every kind of stored file, as format version 1 wrote it. Each later version must open them all.
//!
//! The files of `vectors/stored` are never written again. Each test retraces how one was made.

use std::fmt::Debug;
use std::ops::Range;

use isorand::fused::{Histogram, Quantiles, Simulation};
use isorand::generators::xoroshiro::{Plus, Plus2016, PlusPlus, StarStar, Variant, Xoroshiro128};
use isorand::like::{curand, numpy, python, torch, torch_cpu};
use isorand::reduce::{Covariance, Partial};
use isorand::{Checkpoint, Device, Key, Philox4x32, Rng, Threefry4x64};

macro_rules! stored {
    ($name:literal) => {
        include_bytes!(concat!("../../vectors/stored/", $name))
    };
}

#[track_caller]
fn assert_opens_as<C: Checkpoint + PartialEq + Debug>(file: &[u8], expected: C) {
    assert_eq!(C::restore(file), Ok(expected));
}

#[test]
fn native_generators() {
    let (key, position) = (Key { seed: 42, stream: 7 }, (1 << 40) + 3);
    assert_opens_as(stored!("philox4x32.state"), Rng::<Philox4x32>::at(key, position));
    assert_opens_as(stored!("threefry4x64.state"), Rng::<Threefry4x64>::at(key, position));
}

#[test]
fn xoroshiro() {
    fn after_a_step<V: Variant>() -> Xoroshiro128<V> {
        let mut rng = Xoroshiro128::new(42);
        rng.next_u64();
        rng
    }
    assert_opens_as(stored!("xoroshiro-plus-2016.state"), after_a_step::<Plus2016>());
    assert_opens_as(stored!("xoroshiro-plus.state"), after_a_step::<Plus>());
    assert_opens_as(stored!("xoroshiro-plus-plus.state"), after_a_step::<PlusPlus>());
    assert_opens_as(stored!("xoroshiro-star-star.state"), after_a_step::<StarStar>());
}

/// Each is stopped with every spare and buffer that it has in use.
#[test]
fn frameworks() {
    let mut torch = torch::Generator::manual_seed(42).with_geometry(torch::Geometry::A100);
    torch.randn(&mut [0f32; 2000]).unwrap();
    assert_opens_as(stored!("torch.state"), torch);

    let mut torch_cpu = torch_cpu::Generator::manual_seed(42);
    torch_cpu.rand(&mut [0f32; 700]).and(torch_cpu.randn(&mut [0f32; 3])).unwrap();
    assert_opens_as(stored!("torch-cpu.state"), torch_cpu);

    let mut curand = curand::curand_init(42, 7, 1);
    _ = (curand::curand_normal(&mut curand), curand::curand_normal_double(&mut curand));
    assert_opens_as(stored!("curand.state"), curand);

    let mut numpy = numpy::Generator::philox(42).jumped(3);
    numpy.random(&mut [0f32; 11]).unwrap();
    assert_opens_as(stored!("numpy.state"), numpy);

    let (mut pcg64, mut dxsm) = (numpy::default_rng(42), numpy::Generator::pcg64dxsm(42));
    pcg64.random(&mut [0f32; 11]).and(dxsm.random(&mut [0f32; 11])).unwrap();
    assert_opens_as(stored!("numpy-pcg64.state"), pcg64);
    assert_opens_as(stored!("numpy-pcg64dxsm.state"), dxsm);

    let mut legacy = numpy::RandomState::new(42);
    legacy.randn(&mut [0.0; 3]).unwrap();
    assert_opens_as(stored!("numpy-legacy.state"), legacy);

    let mut python = python::Random::new(42);
    python.gauss(0.0, 1.0);
    assert_opens_as(stored!("python.state"), python);
}

#[test]
fn a_key_and_a_generator_in_serde() {
    let key = Key { seed: 42, stream: 7 };
    assert_eq!(serde_json::from_str::<Key>(r#"{"seed":42,"stream":7}"#).unwrap(), key);
    let json = format!("{:?}", stored!("philox4x32.state"));
    assert_eq!(serde_json::from_str::<Rng>(&json).unwrap(), Rng::at(key, (1 << 40) + 3));
}

#[test]
fn a_seed_sequence() {
    let mut sequence = numpy::SeedSequence::from_words(&[42, 7]).with_spawn_key(&[3]);
    _ = sequence.spawn(2);
    let json = r#"{"entropy":[42,7],"spawn_key":[3],"n_children_spawned":2}"#;
    assert_eq!(serde_json::from_str::<numpy::SeedSequence>(json).unwrap(), sequence);
}

/// Each partial result is of these ranges of the [`values`]. Both have whole leaves, and loose values at both ends.
const RANGES: [Range<u64>; 2] = [1020..3075, 4090..5125];
const GAPS: [Range<usize>; 3] = [0..1020, 3075..4090, 5125..6000];

/// The variance of n whole numbers in a row is n (n + 1) / 12.
const VARIANCE: f64 = 3_000_500.0;

fn values() -> Vec<f64> {
    (0..6000).map(|i| f64::from(i - 2000)).collect()
}

#[test]
fn a_partial_result() {
    let mut partial = Partial::from_bytes(stored!("two-ranges.partial")).unwrap();
    assert!(partial.ranges().eq(RANGES));
    for gap in GAPS {
        partial.insert(gap.start as u64, &values()[gap]).unwrap();
    }
    let all = partial.finish(0..6000).unwrap();
    assert_eq!([all.mean, all.variance, all.min, all.max], [999.5, VARIANCE, -2000.0, 3999.0]);
}

#[test]
fn a_partial_covariance() {
    let pairs = Vec::from_iter(values().into_iter().map(|x| [x, -2.0 * x]));
    let mut partial = Covariance::<2>::from_bytes(stored!("two-ranges.covariance")).unwrap();
    assert!(partial.ranges().eq(RANGES));
    for gap in GAPS {
        partial.insert(gap.start as u64, &pairs[gap]).unwrap();
    }
    let expected = [[1.0, -2.0], [-2.0, 4.0]].map(|row| row.map(|x| x * VARIANCE));
    assert_eq!(partial.finish(0..6000).unwrap().covariance, expected);
}

#[test]
fn a_partial_histogram_and_sketch() {
    let mut bins = Histogram::from_bytes(stored!("two-ranges.histogram")).unwrap();
    let mut sketch = Quantiles::from_bytes(stored!("two-ranges.quantiles")).unwrap();
    assert!(bins.ranges().eq(RANGES) && sketch.ranges().eq(RANGES));
    let counting = Simulation::<(&[f64], Histogram, Quantiles)>::new(
        ["x", "bins", "sketch"],
        |item, (x, bins, sketch)| {
            bins.add(x.get(item.index()));
            sketch.add(x.get(item.index()));
        },
    );
    let (counting, cpu) = (counting.unwrap(), Device::cpu().unwrap());
    for gap in GAPS {
        let items = gap.start as u64..gap.end as u64;
        counting.run(&cpu, items, (&values()[..], &mut bins, &mut sketch)).unwrap();
    }
    // The bins are four, from -1000 to 3000, and the last includes its upper edge.
    let bins = bins.finish(0..6000).unwrap();
    assert_eq!((bins.below, bins.counts, bins.above), (1000, vec![1000, 1000, 1000, 1001], 999));
    let median = sketch.finish(0..6000).unwrap().quantile(0.5).unwrap();
    assert!((median / 999.5 - 1.0).abs() < 0.01, "{median}");
}
