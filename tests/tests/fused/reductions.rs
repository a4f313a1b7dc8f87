//! Reductions: their values, and that nothing about the division of the work changes them.

use std::ops::Range;

use isorand::distributions::Normal;
use isorand::fused::{Partial, Simulation, Summary};
use isorand::reduce::ReduceError;
use isorand::{Device, Key};
use isorand_tests::sim::Sim;
use isorand_tests::{affordable, seeded, with_threads};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::devices;

fn partial(start: u64, values: &[f64]) -> Partial {
    let mut partial = Partial::new();
    partial.insert(start, values).unwrap();
    partial
}

/// The summary of `values`, once each device has given the bytes that the host gives.
fn summary(values: &[f64]) -> Summary {
    let read = Simulation::<&[f64], f64>::new("x", |item, x| x.get(item.index())).unwrap();
    let (expected, items) = (partial(0, values), 0..values.len() as u64);
    for device in devices() {
        assert!(read.run(&device, items.clone(), values).unwrap() == expected, "on {device}");
    }
    expected.finish(items).unwrap()
}

/// Each value alone in a leaf of zeros.
fn one_to_a_leaf(values: &[f64]) -> Vec<f64> {
    values.iter().flat_map(|&x| (0..1024).map(move |i| if i == 77 { x } else { 0.0 })).collect()
}

#[test]
fn integers_give_the_exact_answers() {
    let mut rng = seeded(1);
    // With the offset, a sum of squares in f64 would have no digit of the variance left.
    for (len, offset) in [(2, 0), (33, -500), (1024, 0), (5000, 0), (5000, 1 << 40)] {
        let values: Vec<i128> = (0..len).map(|_| offset + rng.random_range(-99..99)).collect();
        let found = summary(&values.iter().map(|&x| x as f64).collect::<Vec<_>>());
        let (sum, squares) =
            (values.iter().sum::<i128>(), values.iter().map(|x| x * x).sum::<i128>());
        let (min, max) = (*values.iter().min().unwrap(), *values.iter().max().unwrap());
        // Each quotient is of two exact floats, so it is correctly rounded.
        let variance = (len * squares - sum * sum) as f64 / (len * (len - 1)) as f64;
        assert_eq!(
            [found.count as f64, found.sum, found.mean, found.variance, found.min, found.max],
            [len as f64, sum as f64, sum as f64 / len as f64, variance, min as f64, max as f64]
        );
    }
    assert_eq!(summary(&[0.1; 3000]).variance, 0.0);
}

#[test]
fn a_leaf_is_added_down_its_columns_and_then_across() {
    let mut rng = seeded(2);
    for len in [1024, 700] {
        let values: Vec<f64> = (0..len).map(|_| rng.random_range(-1.0..1.0)).collect();
        let column = |first: usize| values[first..].iter().step_by(32).sum::<f64>();
        assert_eq!(summary(&values).sum, (0..32).map(column).sum::<f64>());
    }
}

#[test]
fn leaves_are_added_exactly_and_rounded_once() {
    let (tiny, half_ulp) = (f64::from_bits(1), f64::EPSILON / 2.0);
    for (totals, sum) in [
        (&[1e300, 1.0, -1e300][..], 1.0),
        (&[f64::MAX, f64::MAX, -f64::MAX], f64::MAX),
        (&[-f64::MAX, -f64::MAX], f64::NEG_INFINITY),
        (&[1.0, half_ulp], 1.0),
        (&[1.0, half_ulp, tiny], 1.0f64.next_up()),
        (&[-1.0f64.next_up(), -half_ulp], -1.0f64.next_up().next_up()),
        (&[2.0f64.next_down(), half_ulp], 2.0),
        (&[tiny, f64::MIN_POSITIVE, -2.0 * tiny], f64::MIN_POSITIVE.next_down()),
    ] {
        assert_eq!(summary(&one_to_a_leaf(totals)).sum, sum, "{totals:?}");
    }
    assert_eq!(summary(&one_to_a_leaf(&[f64::MAX; 2])).mean, f64::MAX / 1024.0);
}

#[test]
fn values_that_are_not_finite_have_fixed_results() {
    let (inf, nan) = (f64::INFINITY, f64::from_bits(0x7ff8 << 48));
    let odd_nan = f64::from_bits(u64::MAX);
    let bits = |s: Summary| [s.sum, s.mean, s.variance, s.min, s.max].map(f64::to_bits);
    for (values, expected) in [
        (vec![], [0.0, nan, nan, inf, -inf]),
        (vec![2.0], [2.0, 2.0, nan, 2.0, 2.0]),
        (vec![-0.0; 1030], [0.0; 5]),
        (vec![1.0, odd_nan, 3.0], [nan; 5]),
        (vec![inf, -inf], [nan, nan, nan, -inf, inf]),
        (one_to_a_leaf(&[1.0, odd_nan, 3.0]), [nan; 5]),
        (one_to_a_leaf(&[inf, -1.0]), [inf, inf, nan, -1.0, inf]),
        (one_to_a_leaf(&[inf, -inf]), [nan, nan, nan, -inf, inf]),
    ] {
        assert_eq!(bits(summary(&values)), expected.map(f64::to_bits));
    }
}

/// A heavy-tailed value, whether it is above 1, and a constant.
fn three_reductions() -> Simulation<Key, (f32, bool, f64)> {
    Simulation::<Key, (f32, bool, f64)>::new("key", |item, key| {
        let x = (key.draw(Normal::<f32>::standard(), item.index()) * 5.0).exp();
        (x, x.gt(1.0), item.constant(0.1))
    })
    .unwrap()
}

#[test]
fn no_device_thread_count_or_sharding_changes_a_bit() {
    let (simulation, devices, mut rng) = (three_reductions(), devices(), seeded(3));
    let run =
        |device: &Device, items: Range<u64>| simulation.run(device, items, Key::new(4)).unwrap();
    for items in [0..6000, 1000..7001, u64::MAX - 3000..u64::MAX] {
        let expected = run(&devices[0], items.clone());
        let above = items.clone().filter(|&i| Key::new(4).draw(Normal::<f32>::standard(), i) > 0.0);
        assert_eq!(expected[1].finish(items.clone()).unwrap().sum, above.count() as f64);
        for device in &devices {
            assert!(run(device, items.clone()) == expected, "on {device}");

            let mut cuts: Vec<_> = (0..6).map(|_| rng.random_range(items.clone())).collect();
            cuts.extend([items.start, items.end, cuts[0], cuts[1] + 1]);
            cuts.sort();
            let shard = |(cut, device): (&[u64], _)| run(device, cut[0]..cut[1]);
            let mut shards: Vec<_> =
                cuts.windows(2).zip(devices.iter().cycle()).map(shard).collect();
            shards.shuffle(&mut rng);
            let mut merged: [Partial; 3] = Default::default();
            for (i, part) in shards.iter().flat_map(|shard| shard.iter().enumerate()) {
                merged[i].merge(part).unwrap();
                merged[i] = Partial::from_bytes(&merged[i].to_bytes()).unwrap();
            }
            assert!(merged == expected, "cut at {cuts:?}");
        }
    }
    // On a real GPU this is several batches.
    let last = devices.last().unwrap();
    let long = 5
        ..affordable(last, if matches!(last, Device::Cpu(_)) { 300_000 } else { 5_000_000 }) as u64;
    let expected = run(last, long.clone());
    for threads in [1, 2, 7] {
        assert!(with_threads(threads, || run(&Device::cpu().unwrap(), long.clone())) == expected);
    }
    assert!(expected[0].to_bytes().len() < 2000 + 2 * 1024 * 8);
}

#[test]
fn a_run_may_cross_from_one_of_the_gpus_batches_to_the_next() {
    let indices = Simulation::<(), u64>::new([], |item, ()| item.index()).unwrap();
    let items = (1 << 30) - 1500..(1 << 30) + 2100;
    let expected = partial(items.start, &items.clone().map(|i| i as f64).collect::<Vec<_>>());
    for device in devices() {
        assert!(indices.run(&device, items.clone(), ()).unwrap() == expected, "on {device}");
    }
}

#[test]
fn values_may_come_one_at_a_time_in_any_order() {
    let mut rng = seeded(4);
    let values: Vec<f64> = (0..2500).map(|_| rng.random()).collect();
    let (mut order, mut scattered): (Vec<usize>, _) = ((0..2500).collect(), Partial::new());
    order.shuffle(&mut rng);
    order.iter().for_each(|&i| scattered.insert(i as u64 + 9, &values[i..=i]).unwrap());
    assert!(scattered == partial(9, &values));
    assert_eq!(scattered.finish(9..2509), partial(9, &values).finish(9..2509));
}

#[test]
fn overlaps_and_gaps_are_refused() {
    let mut shards = partial(10, &[1.0; 10]);
    shards.insert(30, &[1.0; 10]).unwrap();
    let before = shards.clone();
    assert_eq!(shards.merge(&before), Err(ReduceError::Overlap(10)));
    assert_eq!(shards.merge(&partial(19, &[1.0; 5])), Err(ReduceError::Overlap(19)));
    assert_eq!(shards.insert(25, &[1.0; 99]), Err(ReduceError::Overlap(30)));
    assert_eq!(
        shards.insert(u64::MAX, &[1.0]),
        Err(ReduceError::TooFar { start: u64::MAX, count: 1 })
    );
    assert!(shards == before);

    assert_eq!(shards.finish(10..40), Err(ReduceError::Gap(20)));
    shards.insert(20, &[1.0; 10]).unwrap();
    assert_eq!(shards.finish(0..40), Err(ReduceError::Gap(0)));
    assert_eq!(shards.finish(10..41), Err(ReduceError::Gap(40)));
    assert_eq!(shards.finish(11..40), Err(ReduceError::Stray(10)));
    assert_eq!(shards.finish(10..39), Err(ReduceError::Stray(39)));
    assert_eq!(shards.finish(10..40).unwrap().sum, 30.0);
}

fn ragged() -> Partial {
    let mut ragged = partial(1020, &[1.5; 1030]);
    ragged.insert(5000, &[-2.0, 1e300]).unwrap();
    ragged
}

#[test]
fn the_format_is_versioned_and_whole() {
    let mut bytes = ragged().to_bytes();
    assert_eq!((&bytes[..8], bytes.len()), (&b"isor\x01\0\0\0"[..], 8 * (2 + 4 + 214 + 8)));
    assert!((0..bytes.len()).all(|len| Partial::from_bytes(&bytes[..len]).is_err()));
    bytes.push(0);
    assert_eq!(
        Partial::from_bytes(&bytes),
        Err(ReduceError::Malformed("more bytes follow its end"))
    );
    bytes[4] = 2;
    assert_eq!(Partial::from_bytes(&bytes), Err(ReduceError::Version(2)));
}

#[test]
fn mutated_bytes_are_refused_or_usable() {
    let parents = [ragged(), partial(0, &[3.0; 2050]), partial(u64::MAX - 2, &[1.0; 2])];
    let (mut rng, mut accepted) = (seeded(5), 0);
    for parent in parents.iter().cycle().take(6000) {
        let mut bytes = parent.to_bytes();
        for _ in 0..rng.random_range(1..4) {
            let reach = [6, bytes.len() / 8][rng.random_range(0..2)];
            let at = 8 * rng.random_range(0..reach);
            let word = u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap());
            let edges = [0, u64::MAX, 1 << 63, rng.random(), word ^ 1 << rng.random_range(0..64)];
            let mutant = edges[rng.random_range(0..5)].to_le_bytes();
            bytes.splice(at..at + 8, mutant.repeat([1, 1, 1, 1, 0, 2][rng.random_range(0..6)]));
        }
        let Ok(mut read) = Partial::from_bytes(&bytes) else { continue };
        assert!(Partial::from_bytes(&read.to_bytes()).unwrap() == read);
        let first = read.ranges().next().unwrap_or(0..0);
        assert_eq!(read.finish(first.clone()).is_ok(), read.ranges().count() < 2);
        if read.insert(first.end, &[1.0; 1100]).is_ok() {
            assert!(Partial::from_bytes(&read.to_bytes()).unwrap() == read);
        }
        accepted += 1;
    }
    assert!((500..5000).contains(&accepted), "{accepted} were accepted");
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn each_driver_failure_is_an_error() {
    Sim::alone(|sim| {
        let indices = Simulation::<(), u64>::new([], |item, ()| item.index()).unwrap();
        sim.fail_each_call(|| indices.run(&Device::cuda(0)?, 1023..2049, ()));
    });
}
