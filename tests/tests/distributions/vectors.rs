//! The distributions of vectors, against the exact laws of their components and of sums of those.

use std::f64::consts::TAU;

use isorand::distributions::*;
use isorand::{Ieee, Rng};
use isorand_tests::seeded;
use rand::RngExt;
use statrs::distribution::{self as peer, Discrete, DiscreteCDF};

use crate::continuous::{beta_cdf, normal_cdf};
use crate::discrete::assert_huge;
use crate::fit::{assert_counts, assert_rounded, assert_whole, tally};
use crate::{array, blamed, double};

/// The vectors in a sample.
const VECTORS: usize = 1 << 18;

/// What `f` makes of each vector of length `len`.
fn each<T, U>(values: &[T], len: usize, f: impl Fn(&[T]) -> U) -> Vec<U> {
    values.chunks(len).map(f).collect()
}

fn floats<F: Ieee>(list: &[f64]) -> Vec<F> {
    list.iter().map(|&x| F::from_f64(x)).collect()
}

/// A sample of the Dirichlet, in which each vector has been checked to be shares of 1.
fn shares<F: Ieee>(alpha: &[f64], vectors: usize) -> Vec<F> {
    let values = array(Dirichlet::new(&floats::<F>(alpha)).unwrap(), vectors * alpha.len());
    let tolerance = double(F::epsilon()) + alpha.len() as f64 * f64::EPSILON;
    for vector in values.chunks(alpha.len()) {
        let is_share = |(&x, &shape)| (0.0..=f64::from(shape > 0.0)).contains(&double(x));
        let sum: f64 = vector.iter().map(|&x| double(x)).sum();
        assert!(vector.iter().zip(alpha).all(is_share), "{vector:?}");
        assert!((sum - 1.0).abs() <= tolerance, "{vector:?}");
    }
    values
}

#[test]
fn dirichlet_shares_are_betas() {
    fn check<F: Ieee>(alpha: &[f64]) {
        let (values, total) = (shares::<F>(alpha, VECTORS), alpha.iter().sum::<f64>());
        for (j, &shape) in alpha.iter().enumerate().filter(|&(_, &shape)| shape > 0.0) {
            let name = format!("dirichlet {alpha:?} at {j}");
            assert_rounded(
                &name,
                &each(&values, alpha.len(), |x| x[j]),
                beta_cdf(shape, total - shape),
            );
        }
    }
    let mixed = [0.3, 0.0, 1.0, 7.0, 0.01, 2.5];
    for alpha in [&[1.0, 1.0][..], &mixed, &[1e-3, 2e-3, 1e-4], &[2e6, 2e6]] {
        check::<f32>(alpha);
        check::<f64>(alpha);
    }
    check::<f64>(&[1e20, 3e20]);
}

#[test]
fn dirichlet_components_and_vectors_share_no_words() {
    fn check<F: Ieee>() {
        let values = shares::<F>(&[0.7; 5], VECTORS);
        // Any two components split their own sum as a beta.
        for j in 1..5 {
            let split = each(&values, 5, |x| double(x[0]) / (double(x[0]) + double(x[j])));
            assert_rounded(&format!("dirichlet 0 and {j}"), &split, beta_cdf(0.7, 0.7));
        }
        let largest = |x: &[F]| (0..5).fold(0, |best, j| if x[j] > x[best] { j } else { best });
        let pairs = each(&values, 10, |x| 5 * largest(&x[..5]) + largest(&x[5..]));
        assert_counts("neighbouring dirichlets", &tally(25, pairs), |_| 0.04);
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn tiny_dirichlets_pick_a_corner_in_proportion_to_its_shape() {
    fn check<F: Ieee>() {
        let weights = [1.0, 0.0, 3.0, 2.0, -0.0, 4.0];
        for unit in [F::zero().next_up(), F::min_positive_value(), F::from_f64(1e-20)] {
            let values = shares::<F>(&weights.map(|weight| weight * double(unit)), 1 << 16);
            let corners = each(&values, 6, |x| x.iter().position(|&x| x == F::one()).unwrap());
            assert_counts(&format!("corners at {unit:?}"), &tally(6, corners), |j| {
                weights[j] / 10.0
            });
        }
        let least = double(F::zero().next_up());
        assert_eq!(shares::<F>(&[least], 50), [F::one(); 50]);
        assert_eq!(shares::<F>(&[least, 1e28, 0.0], 50), floats::<F>(&[0.0, 1.0, 0.0]).repeat(50));
        shares::<F>(&[1e-3; 1001], 100);
        shares::<F>(&[1e28; 1001], 100);
    }
    check::<f32>();
    check::<f64>();
}

/// A sample of the multinomial, in which each vector has been checked to add up.
fn counts(trials: u64, weights: &[f64]) -> Vec<u64> {
    let values = array(Multinomial::<u64>::new(trials, weights).unwrap(), VECTORS * weights.len());
    for vector in values.chunks(weights.len()) {
        assert_eq!(vector.iter().map(|&k| u128::from(k)).sum::<u128>(), trials.into());
        assert!(vector.iter().zip(weights).all(|(&k, &weight)| k == 0 || weight > 0.0));
    }
    values
}

#[test]
fn each_outcome_of_a_small_multinomial_has_its_chance() {
    let weights = [0.0, 5.0, 1.0, 0.0, 2.0, 0.0];
    let chance = |cell: usize| {
        let Some(last) = 4usize.checked_sub(cell / 5 + cell % 5) else { return 0.0 };
        let factor =
            |k: usize, j: usize| (weights[j] / 8f64).powi(k as i32) / [1.0, 1.0, 2.0, 6.0, 24.0][k];
        24.0 * factor(cell / 5, 1) * factor(cell % 5, 2) * factor(last, 4)
    };
    for scale in [1.0, 0f64.next_up(), f64::MAX / 5.5] {
        let cells =
            each(&counts(4, &weights.map(|w| w * scale)), 6, |k| (5 * k[1] + k[2]) as usize);
        assert_counts(&format!("multinomial at {scale:e}"), &tally(25, cells), chance);
    }
    counts(0, &weights);
    counts(u64::MAX, &[3.0]);
    counts(u64::MAX, &[-0.0, 1e-300, -0.0]);
}

/// Checks each second moment of the `deviations`, vectors that are near enough to normal.
#[track_caller]
fn assert_covariance(deviations: &[f64], len: usize, expected: impl Fn(usize, usize) -> f64) {
    let count = (deviations.len() / len) as f64;
    for (i, j) in (0..len).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let found = deviations.chunks(len).map(|x| x[i] * x[j]).sum::<f64>() / count;
        let error = ((expected(i, i) * expected(j, j) + expected(i, j).powi(2)) / count).sqrt();
        assert!((found - expected(i, j)).abs() <= 4.5 * error, "{i} {j}: {found}");
    }
}

#[test]
fn multinomial_counts_are_binomials_with_the_right_covariances() {
    // The chances are exact in binary, and so are the means to within a count.
    let weights = [1.0, 9.0, 0.0, 4.0, 2.0];
    for trials in [1024, u64::MAX] {
        let (values, n) = (counts(trials, &weights), trials as f64);
        let (p, mean) = (weights.map(|w| w / 16.0), weights.map(|w| (n * w / 16.0) as u64));
        for j in [0, 1, 3, 4] {
            let (name, own) = (format!("multinomial {trials} at {j}"), each(&values, 5, |k| k[j]));
            if trials == u64::MAX {
                assert_huge(&name, &own, mean[j], n * p[j] * (1.0 - p[j]));
            } else {
                let law = peer::Binomial::new(p[j], trials).unwrap();
                assert_whole(&name, &own, |k| (0..=k).map(|k| law.pmf(k)).sum());
            }
        }
        let deviation = |(k, &mean): (&u64, _)| k.wrapping_sub(mean) as i64 as f64;
        let deviations: Vec<_> = values.iter().zip(mean.iter().cycle()).map(deviation).collect();
        assert_covariance(&deviations, 5, |i, j| n * p[i] * (f64::from(i == j) - p[j]));
    }
    let narrow = array(Multinomial::<i32>::new(1024, &weights).unwrap(), 500);
    assert!(narrow.iter().zip(counts(1024, &weights)).all(|(&a, b)| a as u64 == b));
}

#[test]
fn rare_categories_keep_their_chances_on_either_side_of_a_common_one() {
    let weights = [1e-19, 1.0, 3e-19, 1e-17];
    let values = counts(u64::MAX, &weights);
    for j in [0, 2, 3] {
        let law = peer::Poisson::new(u64::MAX as f64 * weights[j]).unwrap();
        assert_whole(&format!("rare category {j}"), &each(&values, 4, |k| k[j]), |k| law.cdf(k));
    }
}

/// A sample of the multivariate normal, less its mean.
fn deviations<F: Ieee>(mean: &[f64], covariance: &[f64], vectors: usize) -> Vec<f64> {
    let normal = MultivariateNormal::new(&floats::<F>(mean), &floats::<F>(covariance)).unwrap();
    let values = array(normal, vectors * mean.len());
    values.iter().zip(mean.iter().cycle()).map(|(&x, mean)| double(x) - mean).collect()
}

#[test]
fn multivariate_normals_are_normal_in_every_direction() {
    fn check<F: Ieee>(scale: f64) {
        let stds = [1.0, 30.0, 0.01, 2.0, 0.5].map(|std| std * scale);
        let at = |i: usize, j: usize| stds[i] * stds[j] * (-0.8f64).powi(i.abs_diff(j) as i32);
        let covariance: Vec<_> = (0..25).map(|n| at(n / 5, n % 5)).collect();
        let mean = [0.0, -100.0, 0.125, 3.0, 1.0].map(|mean| mean * scale);
        let values = deviations::<F>(&mean, &covariance, VECTORS);
        let standard: Vec<_> =
            values.iter().zip(stds.iter().cycle()).map(|(x, std)| x / std).collect();
        let correlation = |i: usize, j: usize| at(i, j) / stds[i] / stds[j];
        // Two vectors side by side have no covariance with each other.
        assert_covariance(&standard, 10, |i, j| {
            correlation(i % 5, j % 5) * f64::from(i / 5 == j / 5)
        });
        for a in [[1.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 1.0], [1.0, 2.0, 2.0, 2.0, 1.0]] {
            let variance: f64 =
                (0..25).map(|n| a[n / 5] * a[n % 5] * correlation(n / 5, n % 5)).sum();
            let along = each(&standard, 5, |x| x.iter().zip(a).map(|(x, a)| x * a).sum::<f64>());
            assert_rounded(
                &format!("normal along {a:?}"),
                &along,
                normal_cdf(0.0, variance.sqrt()),
            );
        }
    }
    [1.0, 1e-16, 1e17].into_iter().for_each(check::<f32>);
    [1.0, 1e-150, 1e150].into_iter().for_each(check::<f64>);
}

#[test]
fn singular_covariances_are_accepted() {
    fn check<F: Ieee>() {
        assert_eq!(deviations::<F>(&[1.5, -2.0], &[0.0; 4], 50), [0.0; 100]);
        let exact = [4.0, 0.0, -2.0, 0.0, 0.0, 0.0, -2.0, 0.0, 1.0];
        let values = deviations::<F>(&[0.0; 3], &exact, 1000);
        assert!(values.chunks(3).all(|x| x[0] == -2.0 * x[2] && x[1] == 0.0 && x[2] != 0.0));
        // Rounding makes a pivot negative here, so the diagonal grows by a share of 2^-48.
        let values = deviations::<F>(&[0.0; 2], &[3.0; 4], 1000);
        let spread = (2.0 * 3.0 * 17.0 * f64::EPSILON).sqrt() + 2.0 * double(F::epsilon());
        assert!(values.chunks(2).all(|x| (x[0] - x[1]).abs() < 5.0 * spread));
        // The largest mean and variance cannot overflow.
        let max = double(F::max_value());
        assert_eq!(deviations::<F>(&[max], &[max], 1000), [0.0; 1000]);
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn covariances_of_too_few_samples_are_accepted() {
    fn check<F: Ieee>(len: usize, rank: usize) {
        // The columns differ in scale, and the products are summed in the dtype, as a user's would be.
        let mut rng = seeded(len as u64);
        let datum = |n: usize| rng.random_range(-1.0..1.0) * 10f64.powi((n % len % 7) as i32 - 3);
        let data = floats::<F>(&Vec::from_iter((0..rank * len).map(datum)));
        let at = |i: usize, j: usize| {
            double(data.chunks(len).fold(F::zero(), |sum, x| sum + x[i] * x[j]))
        };
        let covariance = Vec::from_iter((0..len * len).map(|n| at(n / len, n % len)));
        let values = deviations::<F>(&vec![0.0; len], &covariance, 4000);
        let last = each(&values, len, |x| x[len - 3..].to_vec()).concat();
        assert_covariance(&last, 3, |i, j| at(len - 3 + i, len - 3 + j));
    }
    for (len, rank) in [(3, 1), (3, 2), (10, 3), (60, 59), (200, 1), (200, 20)] {
        check::<f32>(len, rank);
        check::<f64>(len, rank);
    }
}

#[test]
fn spheres_favour_no_direction() {
    fn check<F: Ieee>(len: usize, vectors: usize) {
        let (name, values) =
            (format!("sphere {len}"), array(Sphere::<F>::new(len as u64).unwrap(), vectors * len));
        let squares = each(&values, len, |x| x.iter().map(|&x| double(x).powi(2)).sum::<f64>());
        let tolerance = 4.0 * double(F::epsilon()) + len as f64 * f64::EPSILON;
        assert!(squares.iter().all(|sum| (sum - 1.0).abs() < tolerance), "{name}");
        if len == 1 {
            assert!(squares.iter().all(|&sum| sum == 1.0));
            let signs = each(&values, 2, |x| {
                2 * usize::from(x[0] > F::zero()) + usize::from(x[1] > F::zero())
            });
            return assert_counts(&name, &tally(4, signs), |_| 0.25);
        }
        let angles = each(&values, len, |x| double(x[0]).atan2(double(x[len - 1])));
        assert_rounded(&name, &angles, |angle| 0.5 + angle / TAU);
        // The height along any axis, moved to [0, 1], is a beta.
        let beta = beta_cdf((len - 1) as f64 / 2.0, (len - 1) as f64 / 2.0);
        let cdf = |x: f64| beta((x + 1.0) / 2.0);
        assert_rounded(&name, &each(&values, len, |x| x[len - 1]), cdf);
        if len > 2 {
            let sums = each(&values, len, |x| x.iter().map(|&x| double(x)).sum::<f64>());
            assert_rounded(&name, &sums, |sum| cdf(sum / (len as f64).sqrt()));
        }
    }
    for (len, vectors) in [1, 2, 3, 4, 7].map(|len| (len, VECTORS)).into_iter().chain([(501, 4000)])
    {
        check::<f32>(len, vectors);
        check::<f64>(len, vectors);
    }
}

#[test]
fn bad_lists_are_refused_by_name() {
    for list in [&[][..], &[0.0], &[1.0, -1.0], &[1.0, f64::NAN], &[f64::INFINITY]] {
        assert_eq!(blamed(Dirichlet::new(list)), "alpha");
        assert_eq!(blamed(Multinomial::<u64>::new(5, list)), "weights");
    }
    assert_eq!(blamed(Dirichlet::new(&[1.0, 1e28f64.next_up()])), "alpha");
    let trials = [(1 << 31) - 1, 1 << 31].map(|n: u64| blamed(Multinomial::<i32>::new(n, &[1.0])));
    assert_eq!(trials, ["nothing", "trials"]);
    assert_eq!([0, (1 << 28) + 1].map(|len| blamed(Sphere::<f32>::new(len))), ["dimensions"; 2]);
}

#[test]
fn a_tolerance_decides_what_is_refused_and_changes_no_value() {
    // Its eigenvalues are about 1 and -1e-10, which no share of the second variance could mend.
    let (mean, covariance) = ([0.0; 2], [1.0, 1e-5, 1e-5, 0.0]);
    let draw = |tolerance| {
        let (normal, mut out) =
            (MultivariateNormal::with_tolerance(&mean, &covariance, tolerance)?, [0f64; 8]);
        Rng::new(1).fill_array(normal, &mut out).map(|()| out)
    };
    assert!(draw(0.9e-10).is_err() && draw(-1.0).is_err());
    let values = draw(1.1e-10).unwrap();
    assert_eq!([draw(1e-8).unwrap(), draw(f64::INFINITY).unwrap()], [values; 2]);
    assert!(values.chunks(2).all(|pair| (pair[1] - 1e-5 * pair[0]).abs() < 1e-4 && pair[0] != 0.0));
}

#[test]
fn what_is_no_covariance_is_refused() {
    fn check<F: Ieee>(slightly: f64) {
        let name = |mean: &[f64], covariance: &[f64]| {
            blamed(MultivariateNormal::new(&floats::<F>(mean), &floats::<F>(covariance)))
        };
        assert_eq!([name(&[], &[]), name(&[f64::NAN], &[1.0])], ["mean"; 2]);
        let over = 1.0 + slightly;
        for covariance in [
            &[1.0, 0.0, 1.0][..],
            &[1.0, f64::NAN, 0.0, 1.0],
            &[f64::INFINITY, 0.0, 0.0, 1.0],
            &[1.0, 0.0, 0.0, -1e-7],
            &[1.0, 0.5, 0.5 + slightly, 1.0],
            &[1.0, over, over, 1.0],
        ] {
            assert_eq!(name(&[0.0; 2], covariance), "covariance", "{covariance:?}");
        }
        // The least eigenvalues of these are well within NumPy's tolerance.
        for covariance in
            [[1.0, 0.0, 0.0, -1e-30], [1e20, over, over, 1e-20], [0.0, 1e-20, 1e-20, 1.0]]
        {
            let (mean, matrix) = (floats::<F>(&[0.0; 2]), floats::<F>(&covariance));
            let strict = MultivariateNormal::with_tolerance(&mean, &matrix, 0.0);
            assert_eq!(blamed(strict), "covariance", "{covariance:?}");
            // What mends them must not swamp the lesser variance.
            let mut out = [F::zero(); 2000];
            let normal = MultivariateNormal::new(&mean, &matrix).unwrap();
            Rng::new(1).fill_array(normal, &mut out).unwrap();
            let lesser = usize::from(covariance[3] < covariance[0]);
            assert!(each(&out, 2, |pair| double(pair[lesser])).iter().all(|x| x.abs() < 1e-9));
        }
        // Each pair of these is possible, but not all three at once.
        let triangle = [1.0, -0.6, -0.6, -0.6, 1.0, -0.6, -0.6, -0.6, 1.0];
        assert_eq!(name(&[0.0; 3], &triangle), "covariance");
    }
    check::<f32>(1e-3);
    check::<f64>(1e-7);
    // Each entry of these is an f32, but has not been rounded to one.
    for covariance in [[4096.0, 4097.0, 4097.0, 4096.0], [1e4, 5003.0, 5000.0, 1e4]] {
        assert_eq!(blamed(MultivariateNormal::<f64>::new(&[0.0; 2], &covariance)), "covariance");
    }
}
