//! Sobol points: SciPy's when they are plain, and as good as Owen's when they are scrambled.

use std::collections::HashSet;

use isorand::array::Part;
use isorand::distributions::{Sobol, SobolNormal, SobolPoints};
use isorand::lanes::{Scalar, Vector};
use isorand::{Device, Generator, Ieee, Philox4x32, Rng, Threefry4x64};
use isorand_core::internal::sobol::{Coordinate, Scramble, digits, directions, scramble};
use isorand_tests::{affordable, assert_same_bits, cpus, devices, with_threads};
use rand::RngExt;
use rand::seq::IndexedRandom;
use sha2::{Digest, Sha256};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::{KEY, Layout, any_part, any_start, cases, places};

/// The next `count` points of `rng`.
fn next<T: Ieee, const NORMAL: bool>(
    rng: &mut Rng,
    points: &SobolPoints<T, NORMAL>,
    count: usize,
) -> Vec<T> {
    let mut values = vec![T::zero(); count * points.dimensions() as usize];
    rng.fill_array(points, &mut values).map(|()| values).unwrap()
}

fn plain<T: Ieee, const NORMAL: bool>(
    dimensions: u64,
    first: u64,
    count: usize,
    device: &Device,
) -> Vec<T> {
    let points = SobolPoints::<T, NORMAL>::new(dimensions).unwrap().starting_at(first);
    let mut values = vec![T::zero(); count * dimensions as usize];
    points.fill_plain(device.output(&mut values)).map(|()| values).unwrap()
}

fn value<T: Ieee, const NORMAL: bool>(digits: u32, scramble: Option<Scramble<Scalar>>) -> T {
    Coordinate::<T, NORMAL>::value::<Scalar>(digits, scramble).to_array()[0]
}

#[test]
fn plain_points_are_scipys() {
    for line in include_str!("../../vectors/sobol.jsonl").lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let [dimensions, first, count] =
            ["dimensions", "first", "count"].map(|name| case[name].as_u64().unwrap());
        // The simulated GPU takes the cases that have every direction number, or few values.
        let is_key = first > 1 << 31 || dimensions < 100;
        for device in
            devices().iter().filter(|device| is_key || affordable(device, usize::MAX) == usize::MAX)
        {
            let doubles = plain::<f64, false>(dimensions, first, count as usize, device);
            let digest =
                Sha256::digest(Vec::from_iter(doubles.iter().flat_map(|x| x.to_le_bytes())));
            assert_eq!(format!("{digest:x}"), case["sha256"], "{line} on {device}");
            let cut = Vec::from_iter(
                doubles.iter().map(|x| ((x * 16777216.0).floor() / 16777216.0) as f32),
            );
            assert_same_bits(
                &plain::<f32, false>(dimensions, first, count as usize, device),
                &cut,
                line,
            );
        }
    }
}

/// Any part, in any layout and on any device, has what the core defines for each element.
fn parts_follow_the_definition<T: Ieee, const NORMAL: bool, G: Generator>(seed: u64) {
    let rng = &mut cases(seed);
    for _ in 0..30 {
        let len = *[1, 2, 3, 5, 8, 33, 100, 1025, 2500].choose(rng).unwrap();
        let part = any_part(rng, 6000 / len, &[len]);
        let last = (1 << 32) - part.whole_len() / len;
        let first =
            *[0, 1, 1000, (1 << 31) - 7, rng.random_range(0..last), last].choose(rng).unwrap();
        let (position, is_scrambled) = (any_start(rng), rng.random_bool(0.7));
        let coordinate = |n: u64| {
            let (point, dimension) = ((first + n / len) as u32, (n % len) as u32);
            let (numbers, plane) = (directions(dimension), Coordinate::<T, NORMAL>::PLANE);
            let words = scramble::<G, Scalar>(plane, KEY.derive(position).into(), dimension);
            value::<T, NORMAL>(digits(point, |k| numbers[k]), is_scrambled.then_some(words))
        };
        let expected = Vec::from_iter(places(&part).into_iter().map(coordinate));
        let points = SobolPoints::<T, NORMAL>::new(len).unwrap().starting_at(first);
        let context = format!("{points:?} {part:?}");
        Layout::any(rng, &part.shape()).check(&expected, &context, &|_, out| {
            if !is_scrambled {
                return points.fill_plain_part(&part, out);
            }
            let mut rng = Rng::<G>::at(KEY, position);
            rng.fill_part(&points, &part, out).map(|()| assert_eq!(rng.position(), position + 1))
        });
    }
}

#[test]
fn a_part_has_the_values_of_the_whole_on_every_device() {
    parts_follow_the_definition::<f32, false, Philox4x32>(1);
    parts_follow_the_definition::<f32, false, Threefry4x64>(2);
    parts_follow_the_definition::<f64, false, Philox4x32>(3);
    parts_follow_the_definition::<f32, true, Philox4x32>(4);
    parts_follow_the_definition::<f64, true, Threefry4x64>(5);
}

#[test]
fn long_fills_are_the_same_on_every_device_and_any_threads() {
    for (dimensions, count) in [(1, 300_001), (3, 100_003), (37, 9001), (700, 501), (21_201, 17)] {
        let sobol = Sobol::<f32>::new(dimensions).unwrap().starting_at(5);
        let fill = |device: &Device, threads| {
            let count = affordable(device, count * dimensions as usize) / dimensions as usize;
            let mut values = vec![0.0; count * dimensions as usize];
            with_threads(threads, || Rng::new(KEY).fill_array(&sobol, device.output(&mut values)))
                .unwrap();
            values
        };
        let expected = fill(&Device::Cpu(cpus()[0]), 1);
        for device in devices() {
            let found = fill(&device, 3);
            assert_same_bits(&found, &expected[..found.len()], format!("{dimensions} on {device}"));
        }
    }
}

/// The first two dimensions are a (0, m, 2)-net, and every dimension alone is a (0, m, 1)-net.
fn keeps_strata<T: Ieee>(dimensions: usize, m: u32, first: u64) {
    let sobol = Sobol::<T>::new(dimensions as u64).unwrap().starting_at(first << m);
    let points = next(&mut Rng::new(KEY), &sobol, 1 << m);
    let cell = |x: T, digits: u32| (Into::<f64>::into(x) * f64::from(1 << digits)) as usize;
    let fills_each_once = |cell: &dyn Fn(&[T]) -> usize| {
        let mut seen = vec![false; 1 << m];
        points.chunks(dimensions).all(|point| !std::mem::replace(&mut seen[cell(point)], true))
    };
    for j in 0..dimensions {
        assert!(fills_each_once(&|point| cell(point[j], m)), "dimension {j}");
    }
    for k in (0..m).filter(|_| dimensions > 1) {
        assert!(
            fills_each_once(&|point| cell(point[0], k) << (m - k) | cell(point[1], m - k)),
            "{k} digits"
        );
    }
}

#[test]
fn scrambled_points_keep_their_strata() {
    for (dimensions, m, first) in [(2, 16, 0), (300, 10, 77), (21_201, 5, (1 << 27) - 1)] {
        keeps_strata::<f32>(dimensions, m, first);
        keeps_strata::<f64>(dimensions, m, first);
    }
    keeps_strata::<f32>(1, 23, 3);
}

#[test]
fn a_scramble_is_nested_in_all_32_digits() {
    let rng = &mut cases(6);
    for (k, _) in (0..32).flat_map(|k| (0..100).map(move |n| (k, n))) {
        // Two coordinates first differ at digit k, and so must their scrambles.
        let (words, a, later) = (rng.random(), rng.random::<u32>(), rng.random::<u32>());
        let [a, b] = [a, a ^ (later | 1) << k]
            .map(|x| (value::<f64, false>(x, Some(words)) * 2f64.powi(32)) as u32);
        assert_eq!((a ^ b).leading_zeros(), k);
    }
}

#[test]
fn every_scramble_of_four_digits_occurs() {
    let rng = &mut cases(7);
    let mut seen = HashSet::new();
    for _ in 0..2_000_000 {
        let words = Some(rng.random());
        seen.insert(
            (0..8).fold(0, |all, x| all << 4 | (value::<f32, false>(x, words) * 16.0) as u32),
        );
    }
    assert_eq!(seen.len(), 1 << 15);
}

#[test]
fn errors_have_the_variance_of_owens_scramble_and_are_normal() {
    // Each dimension is a scramble of its own. Under Owen's, a point is uniform within its stratum and
    // independent of the rest, so the sum of n has variance 1 / 12 n and kurtosis 3 - 1.2 / n.
    let (sobol, mut rng) = (Sobol::<f64>::new(1000).unwrap(), Rng::new(KEY));
    for n in [2, 4, 16, 128, 1024] {
        let mut errors = Vec::new();
        for _ in 0..20 {
            let points = next(&mut rng, &sobol, n);
            let sum = |j: usize| points[j..].iter().step_by(1000).map(|x| x - 0.5).sum::<f64>();
            errors.extend((0..1000).map(|j| sum(j) * (12.0 * n as f64).sqrt()));
        }
        let moment =
            |k| errors.iter().map(|error| error.powi(k)).sum::<f64>() / errors.len() as f64;
        // The bounds are four standard errors.
        let (mean, variance, kurtosis) = (moment(1), moment(2), moment(4) / moment(2).powi(2));
        assert!(mean.abs() < 0.03 && (variance - 1.0).abs() < 0.04, "{n}: {mean}, {variance}");
        assert!((kurtosis - (3.0 - 1.2 / n as f64)).abs() < 0.14, "{n}: {kurtosis}");
    }
}

#[test]
fn the_error_on_a_smooth_integrand_falls_as_n_to_the_minus_three_halves() {
    let (sobol, mut rng) = (Sobol::<f64>::new(2).unwrap(), Rng::new(KEY));
    let mut rms = |n: usize| {
        let mut error = || {
            let sum: f64 = next(&mut rng, &sobol, n).chunks(2).map(|x| (x[0] + x[1]).exp()).sum();
            sum / n as f64 - (std::f64::consts::E - 1.0).powi(2)
        };
        ((0..200).map(|_| error().powi(2)).sum::<f64>() / 200.0).sqrt()
    };
    // The theory has a factor of √log n, which takes about 0.05 off. A digital shift would give 1.
    let rate = (rms(1 << 6) / rms(1 << 14)).log2() / 8.0;
    assert!((1.4..1.55).contains(&rate), "{rate}");
}

#[test]
fn doubles_have_random_digits_below_the_32nd() {
    let (sobol, mut rng) = (Sobol::<f64>::new(2).unwrap(), Rng::new(KEY));
    // They differ from point to point, and for one point from scramble to scramble.
    let across_scrambles = (0..1 << 11).flat_map(|_| next(&mut rng, &sobol, 1)).collect();
    for values in [across_scrambles, next(&mut rng, &sobol, 1 << 11)] {
        for digit in 33..=52 {
            let ones = values.iter().filter(|&&x| (x * 2f64.powi(digit)) as u64 & 1 == 1).count();
            assert!(ones.abs_diff(2048) < 4 * 32, "digit {digit} is 1 in {ones} of 4096");
        }
    }
}

#[test]
fn the_ends_are_finite_and_mirror_each_other() {
    // The last word of a scramble is added to the digits, so it can make them anything.
    let base = (value::<f64, false>(0, Some([0; 4])) * 2f64.powi(32)) as u32;
    let [low, high] =
        [0u32, !0].map(|digits| Some([0, 0, 0, digits.wrapping_sub(base.reverse_bits())]));
    assert_eq!(
        [low, high].map(|end| value::<f32, false>(0, end)),
        [2f32.powi(-24), 1.0 - 2f32.powi(-24)]
    );
    assert!(0.0 < value::<f64, false>(0, low) && value::<f64, false>(0, high) < 1.0);
    let farthest = -6.337_957_754_553_79;
    assert_eq!(value::<f32, true>(0, low), -value::<f32, true>(0, high));
    assert!((f64::from(value::<f32, true>(0, low)) - farthest).abs() < 1e-6);
    assert!(value::<f64, true>(0, low) < -6.23 && value::<f64, true>(0, high) > 6.23);

    assert!((value::<f64, true>(0, None) - farthest).abs() < 1e-14);
    assert_eq!(value::<f32, false>(!0, None), 1f32.next_down());
    assert_same_bits(&[value::<f64, true>(1, None)], &[0.0], "the middle");
    for word in [1u32, 2, 1000, 0x7fff_ffff] {
        let [lower, upper] = [word, word.wrapping_neg()].map(u32::reverse_bits);
        assert_eq!(value::<f32, true>(lower, None), -value::<f32, true>(upper, None));
        assert_eq!(value::<f64, true>(lower, None), -value::<f64, true>(upper, None));
    }
}

#[test]
fn normals_are_the_quantiles_of_the_uniforms() {
    let (rng, standard) = (&mut cases(8), Normal::standard());
    for _ in 0..10_000 {
        let (digits, words) = (rng.random(), rng.random_bool(0.5).then(|| rng.random()));
        let expected = standard.inverse_cdf(value::<f64, false>(digits, words));
        assert!((value::<f64, true>(digits, words) - expected).abs() < 1e-10);
        assert!((f64::from(value::<f32, true>(digits, words)) - expected).abs() < 1e-5);
    }
}

#[test]
fn each_call_takes_one_position_and_a_fresh_scramble() {
    let (sobol, mut rng) = (Sobol::<f64>::new(7).unwrap(), Rng::new(KEY));
    let calls = [10, 0, 10].map(|count| next(&mut rng, &sobol, count));
    assert_eq!(rng.position(), 3);
    assert!(calls[0].iter().zip(&calls[2]).all(|(a, b)| a != b));
    // Neither the number of points nor that of dimensions changes a coordinate.
    rng.seek(2);
    assert_eq!(next(&mut rng, &Sobol::<f64>::new(9).unwrap(), 2)[9..16], calls[2][7..14]);
}

#[test]
fn a_refusal_names_its_cause_and_changes_nothing() {
    for dimensions in [0, 21_202, u64::MAX] {
        let refusal = SobolNormal::<f32>::new(dimensions).unwrap_err().to_string();
        assert_eq!(refusal, format!("dimensions must be from 1 to 21201, got {dimensions}"));
    }
    let whole = |shape: &[u64]| Part::whole(shape).unwrap();
    let start = |points| whole(&[points, 3]).along(0, 0..2).unwrap();
    for (first, position, part, cause) in [
        (0, 5, start((1 << 32) + 1), "the number of points must be at most 2^32, got 4294967297"),
        ((1 << 32) - 1, 5, start(2), "the first point plus the number of points must be at most"),
        (u64::MAX, 5, start(2), "got 18446744073709551617"),
        (0, 5, whole(&[3, 2]), "must end with the dimensions of a point, [3]"),
        (0, 5, whole(&[]), "must end with the dimensions of a point, [3]"),
        (0, 5, whole(&[3, 3]), "the output has the shape [6]"),
        (0, u64::MAX, start(2), "passes the end"),
    ] {
        let sobol = Sobol::<f32>::new(3).unwrap().starting_at(first);
        for device in devices() {
            let (mut rng, mut out) = (Rng::<Philox4x32>::at(KEY, position), [7.0; 6]);
            let refusal =
                rng.fill_part(&sobol, &part, device.output(&mut out)).unwrap_err().to_string();
            assert!(refusal.contains(cause), "{refusal}");
            assert_eq!((rng.position(), out), (position, [7.0; 6]));
        }
    }
    let (sobol, mut out) = (Sobol::<f32>::new(3).unwrap(), [7.0; 7]);
    assert!(sobol.fill_plain(&mut out).is_err() && out == [7.0; 7]);
}
