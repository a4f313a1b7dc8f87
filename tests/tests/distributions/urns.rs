//! Samples without replacement and shuffled vectors, against exact counting.

use isorand::array::View;
use isorand::distributions::*;

use crate::discrete::assert_huge;
use crate::fit::{SAMPLE, assert_counts, assert_whole, tally};
use crate::{array, blamed, everywhere, sample};

/// The distribution function of a hypergeometric, from the ratios of neighbouring probabilities.
fn cdf([good, bad, taken]: [u64; 3]) -> impl Fn(u64) -> f64 {
    let mean = (u128::from(good) * u128::from(taken) / u128::from(good + bad)) as u64;
    let reach = 9 * good.min(bad).min(taken).isqrt() + 9;
    let first = mean.saturating_sub(reach).max(taken.saturating_sub(bad));
    let mut logs = vec![0.0];
    for k in first..(mean + reach).min(good).min(taken) {
        let ratio = (good - k) as f64 * (taken - k) as f64
            / ((k + 1) as f64 * (bad + k + 1 - taken) as f64);
        logs.push(logs[logs.len() - 1] + ratio.ln());
    }
    let (peak, mut sum) = (logs.iter().copied().fold(0.0, f64::max), 0.0);
    let mut add = |log: f64| {
        sum += (log - peak).exp();
        sum
    };
    let sums = Vec::from_iter(logs.into_iter().map(&mut add));
    move |k| k.checked_sub(first).map_or(0.0, |i| sums.get(i as usize).map_or(1.0, |own| own / sum))
}

#[test]
fn hypergeometrics() {
    const BILLION: u64 = 1_000_000_000;
    let small = [[1, 1, 1], [4, 48, 5], [48, 4, 50], [30, 70, 80], [100, 100, 100]];
    let border = [
        [127, 128, 127],
        [128, 128, 128],
        [129, 128, 129],
        [6399, 633_601, 6400],
        [6400, 633_600, 6400],
        [130, BILLION, BILLION / 2],
    ];
    let billions = [
        [3 * BILLION, 5 * BILLION, BILLION],
        [7 * BILLION, BILLION, 8 * BILLION - 900],
        [BILLION, BILLION, 3],
    ];
    let most = 4_000_000 * BILLION;
    let limits = [
        [most, most, 100],
        [most, 50, most / 2],
        [BILLION / 10, most, BILLION],
        [BILLION, most, 9 * BILLION],
    ];
    for items @ [good, bad, taken] in [&small[..], &border, &billions, &limits].concat() {
        let counts = sample(Hypergeometric::new(good, bad, taken).unwrap(), SAMPLE);
        assert!(counts.iter().all(|k| (taken.saturating_sub(bad)..=good.min(taken)).contains(k)));
        assert_whole(&format!("hypergeometric {items:?}"), &counts, cdf(items));
    }
    let counts = sample(Hypergeometric::new(most, most, most).unwrap(), SAMPLE);
    assert_huge("the largest hypergeometric", &counts, most / 2, most as f64 / 8.0);
    for [good, bad, taken, count] in
        [[0, 0, 0, 0], [5, 0, 3, 3], [0, 5, 3, 0], [most, 9, most + 9, most], [7, 9, 0, 0]]
    {
        assert_eq!(everywhere(Hypergeometric::new(good, bad, taken).unwrap(), 50), [count; 50]);
    }
}

#[test]
fn every_outcome_of_a_small_sample_of_colors_has_its_chance() {
    let choose = |n: usize, k: usize| {
        (0..k).map(|i| n.saturating_sub(i) as f64 / (i + 1) as f64).product::<f64>()
    };
    let counts =
        array(MultivariateHypergeometric::<u32>::new(&[5.0, 0.0, 2.0, 4.0], 4).unwrap(), SAMPLE);
    assert!(counts.chunks(4).all(|k| k[1] == 0 && k.iter().sum::<u32>() == 4));
    let outcomes = tally(25, counts.chunks(4).map(|k| (5 * k[0] + k[2]) as usize));
    assert_counts("colors", &outcomes, |i| match 4usize.checked_sub(i / 5 + i % 5) {
        Some(last) => choose(5, i / 5) * choose(2, i % 5) * choose(4, last) / choose(11, 4),
        None => 0.0,
    });
}

#[test]
fn each_color_of_billions_is_a_hypergeometric() {
    let (colors, taken) = ([3e9, 40.0, 5e9, 1e5], 6_000_000_000);
    let (total, counts) = (
        colors.iter().sum::<f64>() as u64,
        array(MultivariateHypergeometric::<u64>::new(&colors, taken).unwrap(), SAMPLE),
    );
    for (j, items) in colors.map(|items| items as u64).into_iter().enumerate() {
        let own = Vec::from_iter(counts.chunks(4).map(|k| k[j]));
        assert_whole(&format!("color {j}"), &own, cdf([items, total - items, taken]));
    }
}

#[test]
fn bad_urns_are_refused_by_name() {
    let most = 4_000_000_000_000_000;
    assert_eq!(blamed(Hypergeometric::new(most + 1, 0, 0)), "good");
    assert_eq!(blamed(Hypergeometric::new(1, u64::MAX, 0)), "bad");
    assert_eq!(blamed(Hypergeometric::new(2, 3, 6)), "sample");
    for colors in [&[1.5, 2.0][..], &[-1.0], &[f64::NAN], &[3e15, 3e15], &[]] {
        assert_eq!(blamed(MultivariateHypergeometric::<u64>::new(colors, 0)), "colors");
    }
    assert_eq!(blamed(MultivariateHypergeometric::<i32>::new(&[5e9], 1 << 31)), "sample");
    let rows = || View::from(&[5.0, 5.0, 1.0, 2.0]).shaped(&[2, 2]).unwrap();
    assert_eq!(blamed(MultivariateHypergeometric::<u64>::new(rows(), &[10, 3])), "nothing");
    assert_eq!(blamed(MultivariateHypergeometric::<u64>::new(rows(), &[3, 4])), "sample");
    assert_eq!([0, 1 << 29].map(|length| blamed(Permuted::<u64>::new(length))), ["length"; 2]);
}

#[test]
fn every_order_of_a_short_vector_is_as_likely() {
    for (length, orders) in [(2usize, 2), (3, 6), (5, 120)] {
        let entries = array(Permuted::<u32>::new(length as u64).unwrap(), length << 18);
        // Lehmer's code numbers the orders.
        let rank = |order: &[u32]| {
            (0..length).fold(0, |rank, i| {
                rank * (length - i) + order[i..].iter().filter(|&&x| x < order[i]).count()
            })
        };
        assert!(entries.chunks(length).all(|order| (0..length as u32).all(|k| order.contains(&k))));
        assert_counts("orders", &tally(orders, entries.chunks(length).map(rank)), |_| {
            1.0 / orders as f64
        });
    }
}

#[test]
fn a_long_vector_sends_each_place_anywhere() {
    const LENGTH: usize = 1000;
    let entries = array(Permuted::<u32>::new(LENGTH as u64).unwrap(), 1000 * LENGTH);
    assert!(
        entries
            .chunks(LENGTH)
            .all(|order| tally(LENGTH, order.iter().map(|&k| k as usize)) == [1; LENGTH])
    );
    for place in [0, 1, 500, LENGTH - 1] {
        let tenths = tally(10, entries.chunks(LENGTH).map(|order| order[place] as usize / 100));
        assert_counts(&format!("place {place}"), &tenths, |_| 0.1);
    }
}
