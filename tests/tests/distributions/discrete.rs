//! The discrete distributions against statrs, or against a limit where statrs gives out.

use isorand::distributions::*;
use statrs::distribution::{self as peer, ContinuousCDF, Discrete, DiscreteCDF};

use crate::continuous::gamma_cdf;
use crate::fit::{SAMPLE, assert_counts, assert_whole, tally};
use crate::{blamed, everywhere, sample};

/// The normal limit of a count, whose skew must be negligible.
fn normal_limit(mean: f64, variance: f64) -> impl Fn(u64) -> f64 {
    assert!(variance >= 1e8);
    move |k| peer::Normal::standard().cdf((k as f64 - mean + 0.5) / variance.sqrt())
}

/// Checks that each six bits of `counts` are even, up to a thousandth of their `spread`.
#[track_caller]
fn assert_even_bits(name: &str, counts: &[u64], spread: f64) {
    for shift in (0..).step_by(5).take_while(|shift| 2f64.powi(shift + 6) < spread / 1e3) {
        let digits = tally(64, counts.iter().map(|k| (k >> shift & 63) as usize));
        assert_counts(&format!("{name} from bit {shift}"), &digits, |_| 1.0 / 64.0);
    }
}

/// Checks counts that are too large for a float against their normal limit, by their exact distances
/// from the `mean`. It checks their variance and their low bits too.
#[track_caller]
pub fn assert_huge(name: &str, counts: &[u64], mean: u64, variance: f64) {
    let origin = 1u64 << 40;
    let moved: Vec<_> = counts.iter().map(|k| k.wrapping_sub(mean).wrapping_add(origin)).collect();
    assert_whole(name, &moved, normal_limit(origin as f64, variance));
    let len = counts.len() as f64;
    let found = counts.iter().map(|k| (k.abs_diff(mean) as f64).powi(2)).sum::<f64>() / len;
    assert!((found / variance - 1.0).abs() < 4.5 * (2.0 / len).sqrt(), "{name}: {found}");
    assert_even_bits(name, counts, variance.sqrt());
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

#[test]
fn huge_poissons_keep_their_variance_and_their_low_bits() {
    for rate in [1e15f64.next_up(), 1e16, 1e17, 9e18] {
        let counts = sample(Poisson::new(rate).unwrap(), SAMPLE);
        assert_huge(&format!("poisson {rate}"), &counts, rate as u64, rate);
    }
}

#[test]
fn huge_binomials_keep_their_variance_and_their_low_bits() {
    let halves = [1_000_000_000_000_001, 1 << 54, u64::MAX].map(|trials| (trials, 0.5));
    let others = [((1 << 63) + 1025, 0.3), (u64::MAX, 0.999), (u64::MAX, 1e-8)];
    for (trials, p) in halves.into_iter().chain(others) {
        let (counts, mean) = (sample(Binomial::new(trials, p).unwrap(), SAMPLE), trials as f64 * p);
        assert_huge(&format!("binomial {trials} {p}"), &counts, mean as u64, mean * (1.0 - p));
    }
}

#[test]
fn rare_outcomes_of_huge_binomials_are_poisson() {
    let searched = [(64_279_706_454_719_456, 6.27043e-17), (u64::MAX, 1e-22), (u64::MAX, 3.4e-18)];
    let rejected = [(u64::MAX, 3.5e-18), (u64::MAX - 1500, 1f64.next_down())];
    for (trials, p) in searched.into_iter().chain(rejected) {
        let counts = sample(Binomial::new(trials, p).unwrap(), SAMPLE).into_iter();
        let rare: Vec<_> = counts.map(|k| if p > 0.5 { trials - k } else { k }).collect();
        let mean = trials as f64 * p.min(1.0 - p);
        let law = peer::Poisson::new(mean).unwrap();
        assert_whole(&format!("binomial {trials} {p}"), &rare, |k| law.cdf(k));
        let found = rare.iter().sum::<u64>() as f64 / SAMPLE as f64;
        assert!((found - mean).abs() < 4.5 * (mean / SAMPLE as f64).sqrt(), "{found} {mean}");
    }
}

#[test]
fn geometrics() {
    // A second word gives the low bits from p = 2^-27 down.
    for p in [0.9999, 0.5, 1.0 / 6.0, 1e-3, 7.5e-9, 7.4e-9, 1e-12, 1e-16, 5e-18] {
        let (name, counts) = (format!("geometric {p}"), sample(Geometric::new(p).unwrap(), SAMPLE));
        assert!(!counts.contains(&0), "{name}");
        assert_whole(&name, &counts, |k| -(k as f64 * f64::ln_1p(-p)).exp_m1());
        assert_even_bits(&name, &counts, 1.0 / p);
    }
}

#[test]
fn negative_binomials() {
    let draw = |n, p| {
        (format!("negative binomial {n} {p}"), sample(NegativeBinomial::new(n, p).unwrap(), SAMPLE))
    };
    // The rates of the fourth and the fifth fall on both sides of the Poisson's change of method.
    let ordinary = [(1.0, 0.5), (0.3, 0.1), (7.0, 0.999), (2.5, 0.01), (64.0, 0.5)];
    for (n, p) in ordinary.into_iter().chain([(1e-4, 1e-3), (1e16, 1.0 - 2f64.powi(-50))]) {
        let (name, counts) = draw(n, p);
        let chances =
            (0..=*counts.iter().max().unwrap()).scan((n * f64::ln(p)).exp(), |next, k| {
                let ratio = (k as f64 + n) * (1.0 - p) / (k as f64 + 1.0);
                Some(std::mem::replace(next, *next * ratio))
            });
        let cdf: Vec<f64> = chances.scan(0.0, running_sum).collect();
        assert_whole(&name, &counts, |k| cdf[k as usize]);
    }
    // Where the rate is huge, the Poisson adds nothing to the spread of the gamma.
    for (n, p) in [(1.0, 1e-17), (30.0, 1e-12)] {
        let ((name, counts), cdf) = (draw(n, p), gamma_cdf(n, 1.0 / p));
        assert_whole(&name, &counts, |k| cdf(k as f64));
        assert_even_bits(&name, &counts, 1.0 / p);
    }
    let (name, counts) = draw(8e18, 0.5);
    assert_huge(&name, &counts, 8e18 as u64, 16e18);
}

/// The sum of `term` over the counts from 1 up to `last`. Past the first thousand it is an `integral` between midpoints.
fn partial_sums(
    term: impl Fn(f64) -> f64,
    integral: impl Fn(f64, f64) -> f64,
) -> impl Fn(u64) -> f64 {
    let first: Vec<f64> = (0..=1000)
        .map(|k| if k == 0 { 0.0 } else { term(k.into()) })
        .scan(0.0, running_sum)
        .collect();
    move |last| {
        first
            .get(last as usize)
            .copied()
            .unwrap_or_else(|| first[1000] + integral(1000.5, last as f64 + 0.5))
    }
}

#[test]
fn zipfs_however_near_the_exponent_is_to_1() {
    for exponent in [1f64.next_up(), 1.000_001, 1.01, 1.1, 1.5, 2.0, 4.0, 12.0] {
        let (shape, counts) = (exponent - 1.0, sample(Zipf::new(exponent).unwrap(), SAMPLE));
        let integral =
            |from: f64, to: f64| -from.powf(-shape) * (-shape * (to / from).ln()).exp_m1() / shape;
        let (name, sum) =
            (format!("zipf {exponent}"), partial_sums(|k| k.powf(-exponent), integral));
        assert!(counts.iter().all(|k| (1..1 << 63).contains(k)), "{name}");
        assert_whole(&name, &counts, |k| sum(k) / sum(i64::MAX as u64));
    }
    let huge: Vec<u64> =
        sample(Zipf::new(1.001).unwrap(), SAMPLE).into_iter().filter(|k| k >> 60 != 0).collect();
    assert_even_bits("huge zipfs", &huge, 1e18);
    for exponent in [70.0, 1e300, f64::INFINITY] {
        assert_eq!(everywhere(Zipf::new(exponent).unwrap(), 50), [1; 50]);
    }
}

#[test]
fn logarithmic_series() {
    for p in [1e-4, 0.3, 0.9, 0.9999, 1.0 - 1e-10, 1f64.next_down()] {
        let (rate, counts) = (-f64::ln(p), sample(LogSeries::new(p).unwrap(), SAMPLE));
        // The midpoint rule, in the logarithm of the count.
        let integral = |from: f64, to: f64| {
            let step = (to / from).ln() / 4000.0;
            (0..4000)
                .map(|i| step * (-rate * from * (step * (f64::from(i) + 0.5)).exp()).exp())
                .sum::<f64>()
        };
        let sum = partial_sums(|k| (-rate * k).exp() / k, integral);
        assert!(!counts.contains(&0));
        assert_whole(&format!("logarithmic series {p}"), &counts, |k| sum(k) / -f64::ln_1p(-p));
        let huge: Vec<u64> = counts.into_iter().filter(|k| k >> 50 != 0).collect();
        if !huge.is_empty() {
            assert_even_bits("huge logarithmic series", &huge, 1e15);
        }
    }
    for p in [0.0, 1e-300] {
        assert_eq!(everywhere(LogSeries::new(p).unwrap(), 50), [1; 50]);
    }
}

#[test]
fn counts_are_the_same_numbers_in_each_type() {
    fn check<T: WordSized + Into<i128>>(counts: impl Count + Sync, expected: Vec<u64>) {
        let found = everywhere(Counts::<_, T>::new(counts).unwrap(), expected.len());
        assert!(found.into_iter().map(Into::into).eq(expected.into_iter().map(i128::from)));
    }
    let (poisson, binomial) =
        (Poisson::new(2e9).unwrap(), Binomial::new(4_000_000_000, 0.9).unwrap());
    check::<i32>(poisson, sample(poisson, 5000));
    check::<u32>(binomial, sample(binomial, 5000));
    let geometric = Geometric::new(5e-18).unwrap();
    check::<i64>(geometric, sample(geometric, 5000));
    let mut table = [0; 4];
    let choice = Categorical::new(&[1.0, 2.0, 7.0], &mut table).unwrap();
    check::<u64>(choice, sample(choice, 5000).into_iter().map(u64::from).collect());
}

#[test]
fn a_type_that_may_not_hold_a_count_is_refused() {
    /// Whether `i32`, `u32`, `i64` and `u64` are refused.
    fn refusals(counts: Result<impl Count, isorand::ParameterError>) -> [bool; 4] {
        let counts = counts.unwrap();
        let names = [
            blamed(Counts::<_, i32>::new(counts)),
            blamed(Counts::<_, u32>::new(counts)),
            blamed(Counts::<_, i64>::new(counts)),
            blamed(Counts::<_, u64>::new(counts)),
        ];
        names.map(|name| name == "the largest possible count")
    }
    let cases = [
        (refusals(Poisson::new(2.146e9)), 0),
        (refusals(Poisson::new(2.1474e9)), 1),
        (refusals(Poisson::new(4.2949e9)), 2),
        (refusals(Poisson::new(9e18)), 2),
        (refusals(Binomial::new((1 << 31) - 1, 1.0)), 0),
        (refusals(Binomial::new(1 << 31, 1.0)), 1),
        (refusals(Binomial::new(u64::MAX, 1e-12)), 0),
        (refusals(Binomial::new(u64::MAX, 0.5)), 3),
        (refusals(Geometric::new(2.1e-8)), 0),
        (refusals(Geometric::new(2e-8)), 1),
        (refusals(Geometric::new(5e-18)), 2),
        (refusals(NegativeBinomial::new(1e4, 1e-4)), 0),
        (refusals(NegativeBinomial::new(1.0, 1e-8)), 2),
    ];
    for (i, (found, too_narrow)) in cases.into_iter().enumerate() {
        assert_eq!(found, [0, 1, 2, 3].map(|n| n < too_narrow), "case {i}");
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
