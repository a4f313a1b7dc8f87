//! The discrete distributions against statrs, or against a limit where statrs gives out.

use isorand::distributions::*;
use statrs::distribution::{self as peer, ContinuousCDF, Discrete, DiscreteCDF};

use crate::fit::{SAMPLE, assert_counts, assert_whole, tally};
use crate::sample;

/// The normal limit of a count, whose skew must be negligible.
fn normal_limit(mean: f64, variance: f64) -> impl Fn(u64) -> f64 {
    assert!(variance >= 1e8);
    move |k| peer::Normal::standard().cdf((k as f64 - mean + 0.5) / variance.sqrt())
}

#[test]
fn integers() {
    let all = sample(Integers::inclusive(i8::MIN, i8::MAX).unwrap(), SAMPLE);
    assert_counts("i8", &tally(256, all.iter().map(|&i| i as u8 as usize)), |_| 1.0 / 256.0);
    let some = sample(Integers::new(-500i16, 500).unwrap(), SAMPLE);
    assert_counts("i16", &tally(1000, some.iter().map(|&i| (i + 500) as usize)), |_| 1e-3);

    // A single multiply favours one residue of these ranges, and a remainder their first third.
    let cell = |i: u64, third: u64| (i / third * 3 + i % 3) as usize;
    let short = sample(Integers::new(0, 3u32 << 30).unwrap(), SAMPLE);
    assert_counts("u32", &tally(9, short.iter().map(|&i| cell(i.into(), 1 << 30))), |_| 1.0 / 9.0);
    let long = sample(Integers::new(0, 3u64 << 62).unwrap(), SAMPLE);
    assert_counts("u64", &tally(9, long.iter().map(|&i| cell(i, 1 << 62))), |_| 1.0 / 9.0);
}

#[test]
fn bernoullis() {
    for p in [1e-4, 0.1, 0.5, 0.999] {
        let trials = sample(Bernoulli::new(p).unwrap(), SAMPLE);
        assert_counts("bernoulli", &tally(2, trials.into_iter().map(usize::from)), |i| {
            [1.0 - p, p][i]
        });

        let masks = sample(BernoulliMask::new(p).unwrap(), SAMPLE);
        let ones: Vec<u64> = masks.iter().map(|mask| mask.count_ones().into()).collect();
        let law = peer::Binomial::new(p, 32).unwrap();
        assert_whole(&format!("bits in a mask {p}"), &ones, |k| law.cdf(k));
    }
}

#[test]
fn poissons() {
    let draw = |rate| sample(Poisson::new(rate).unwrap(), SAMPLE);
    for rate in [1e-4, 0.5, 4.0, 33.0, 63.999, 64.0, 100.5, 1e4, 1e6] {
        let law = peer::Poisson::new(rate).unwrap();
        assert_whole(&format!("poisson {rate}"), &draw(rate), |k| law.cdf(k));
    }
    for rate in [1e9, 1e12 + 0.5, 1e15] {
        let counts = draw(rate);
        assert_whole(&format!("poisson {rate}"), &counts, normal_limit(rate, rate));
        assert_counts("last digits", &tally(16, counts.iter().map(|k| *k as usize % 16)), |_| {
            0.0625
        });
    }
}

#[test]
fn binomials() {
    let draw = |trials, p| sample(Binomial::new(trials, p).unwrap(), SAMPLE);
    let searched = [(1, 0.3), (10, 0.5), (127, 0.5), (100, 0.9), (1000, 0.0639)];
    for (trials, p) in searched.into_iter().chain([(128, 0.5), (1000, 0.064), (5000, 0.75)]) {
        let law = peer::Binomial::new(p, trials).unwrap();
        let cdf: Vec<f64> = (0..=trials).map(|k| law.pmf(k)).scan(0.0, running_sum).collect();
        assert_whole(&format!("binomial {trials} {p}"), &draw(trials, p), |k| cdf[k as usize]);
    }
    for (trials, p) in [(4e9, 0.3), (1e15, 0.5), (1e15, 0.999)] {
        let cdf = normal_limit(trials * p, trials * p * (1.0 - p));
        assert_whole(&format!("binomial {trials} {p}"), &draw(trials as u64, p), cdf);
    }
    // Rare events are Poisson, to within p.
    for (trials, p) in [(5e9, 1e-9), (1e15, 1e-14), (1e15, 8e-14)] {
        let law = peer::Poisson::new(trials * p).unwrap();
        assert_whole(&format!("binomial {trials} {p}"), &draw(trials as u64, p), |k| law.cdf(k));
    }
}

fn running_sum(sum: &mut f64, term: f64) -> Option<f64> {
    *sum += term;
    Some(*sum)
}

#[test]
fn categoricals() {
    let zipf: Vec<f64> = (1..=1000).map(|rank| 1.0 / f64::from(rank)).collect();
    for weights in [&[1.0, 2.0, 7.0][..], &[1.0; 64], &[1e-4, 1.0], &zipf] {
        let mut table = vec![0; Categorical::table_len(weights.len())];
        let picks = sample(Categorical::new(weights, &mut table).unwrap(), SAMPLE);
        let law = peer::Categorical::new(weights).unwrap();
        let counts = tally(weights.len(), picks.into_iter().map(|i| i as usize));
        assert_counts("categorical", &counts, |i| law.pmf(i as u64));
    }
}
