//! The continuous distributions against statrs, or against a limit where statrs gives out.

use std::f64::consts::PI;

use isorand::distributions::*;
use isorand::{Ieee, Real, bf16, f16};
use statrs::distribution::{self as peer, ContinuousCDF};
use statrs::function::beta::ln_beta;
use statrs::function::gamma::ln_gamma;

use crate::fit::{SAMPLE, assert_counts, assert_rounded, tally};
use crate::{double, sample, wide};

const INFINITY: f64 = f64::INFINITY;

pub fn normal_cdf(mean: f64, std: f64) -> impl Fn(f64) -> f64 {
    move |x| peer::Normal::standard().cdf((x - mean) / std)
}

/// `cdf`, when what would round to outside [low, high) goes to the nearest value inside.
fn within<T: Real>(low: f64, high: f64, cdf: impl Fn(f64) -> f64) -> impl Fn(f64) -> f64 {
    let least = double(T::at_least(wide::<T>(low)));
    let greatest = double(T::at_least(wide::<T>(high)).next_down());
    move |x| match x {
        x if x < least => 0.0,
        x if x >= greatest => 1.0,
        x => cdf(x),
    }
}

#[test]
fn uniforms_and_normals() {
    fn check<T: Real>() {
        for (low, high) in [(0.0, 1.0), (-1.3, 2.9), (1000.0, 1100.0)] {
            let ours = Uniform::<T>::new(wide::<T>(low), wide::<T>(high)).unwrap();
            let law = peer::Uniform::new(low, high).unwrap();
            let cdf = within::<T>(low, high, |x| law.cdf(x));
            assert_rounded(&format!("uniform {low} {high}"), &sample(ours, SAMPLE), cdf);
        }
        for (mean, std) in [(0.0, 1.0), (-300.0, 20.0), (0.0, 1e-6)] {
            let ours = Normal::<T>::new(wide::<T>(mean), wide::<T>(std)).unwrap();
            let name = format!("normal {mean} {std}");
            assert_rounded(&name, &sample(ours, SAMPLE), normal_cdf(mean, std));
        }
    }
    check::<f16>();
    check::<bf16>();
    check::<f32>();
    check::<f64>();
}

#[test]
fn exponentials_log_normals_and_gumbels() {
    fn check<F: Ieee>() {
        for rate in [1.0, 1e-30, 1e30] {
            let values = sample(Exponential::new(F::from_f64(rate)).unwrap(), SAMPLE);
            let law = peer::Exp::new(rate).unwrap();
            assert_rounded(&format!("exponential {rate}"), &values, |x| law.cdf(x));
        }
        for (mean, std) in [(0.0, 1.0), (-5.0, 12.0), (0.25, 0.001)] {
            let [a, b] = [mean, std].map(F::from_f64);
            let values = sample(LogNormal::new(a, b).unwrap(), SAMPLE);
            let law = peer::LogNormal::new(mean, std).unwrap();
            assert_rounded(&format!("log-normal {mean} {std}"), &values, |x| law.cdf(x));
            let values = sample(Gumbel::new(a, b).unwrap(), SAMPLE);
            let law = peer::Gumbel::new(mean, std).unwrap();
            assert_rounded(&format!("gumbel {mean} {std}"), &values, |x| law.cdf(x));
        }
        // One ULP of these logarithms is tens of ULP of the values.
        for (mean, std) in [(20.0, 1e-4), (-80.0, 1e-3)] {
            let values =
                sample(LogNormal::new(F::from_f64(mean), F::from_f64(std)).unwrap(), SAMPLE);
            let law = peer::LogNormal::new(mean, std).unwrap();
            assert_rounded(&format!("log-normal {mean} {std}"), &values, |x| law.cdf(x));
        }
    }
    check::<f32>();
    check::<f64>();
}

fn check_truncated<T: Real>([mean, std, low, high]: [f64; 4], cdf: impl Fn(f64) -> f64) {
    let [a, b, c, d] = [mean, std, low, high].map(wide::<T>);
    let values = sample(TruncatedNormal::<T>::new(a, b, c, d).unwrap(), SAMPLE);
    let name = format!("truncated normal {mean} {std} {low} {high}");
    assert!(values.iter().all(|x| (c..d).contains(&x.to_wide())), "{name}");
    assert_rounded(&name, &values, within::<T>(low, high, cdf));
}

#[test]
fn truncated_normals() {
    // Each side of each change of regime, and each regime to the left and to the right.
    let ranges = [
        (-2.0, 2.0),
        (-INFINITY, INFINITY),
        (-0.0625, 2.4375),
        (-0.0625, 2.375),
        (0.0, 1.1875),
        (0.0, 1.25),
        (0.0, INFINITY),
        (-INFINITY, -3.0),
        (-6.125, -6.0),
        (8.0, 8.25),
        (20.0, INFINITY),
    ];
    for (a, b) in ranges {
        // The tail that the range is in has the precision.
        let side = if a > 0.0 { -1.0 } else { 1.0 };
        let mass = |z: f64| normal_cdf(0.0, 1.0)(side * z);
        let cdf = |x: f64| (mass((x - 1.0) / 0.5) - mass(a)) / (mass(b) - mass(a));
        let parameters = [1.0, 0.5, 1.0 + 0.5 * a, 1.0 + 0.5 * b];
        check_truncated::<f32>(parameters, cdf);
        check_truncated::<f64>(parameters, cdf);
        if b - a > 1.0 && a < 20.0 {
            check_truncated::<f16>(parameters, cdf);
            check_truncated::<bf16>(parameters, cdf);
        }
    }
}

#[test]
fn truncated_normals_that_are_very_far_or_narrow() {
    fn check<F: Ieee>(far: f64) {
        // That far out the tail is an exponential, to within 1 / far².
        let tail = peer::Exp::new(far).unwrap();
        check_truncated::<F>([-far, 1.0, 0.0, INFINITY], |x| tail.cdf(x));
        check_truncated::<F>([far, 1.0, -INFINITY, 0.0], |x| tail.sf(-x));
        for width in [1.0 / far, 2.0 / far] {
            check_truncated::<F>([-far, 1.0, 0.0, width], |x| tail.cdf(x) / tail.cdf(width));
        }
        check_truncated::<F>([3.0, 1.0, 0.0, 1.0 / far], |x| x * far);
    }
    check::<f32>(1e6);
    check::<f32>(1e30);
    check::<f64>(1e6);
    check::<f64>(1e200);
}

pub fn gamma_cdf(shape: f64, scale: f64) -> impl Fn(f64) -> f64 {
    let law = peer::Gamma::new(shape, 1.0).unwrap();
    move |x: f64| match x / scale {
        // The skew is at most 2e-5.
        x if shape >= 1e10 => normal_cdf(shape, shape.sqrt())(x),
        // statrs takes these for 0. The first term of the series is exact to rounding.
        ..1e-14 => (shape * (x.ln() - scale.ln()) - ln_gamma(shape + 1.0)).exp(),
        x => law.cdf(x),
    }
}

#[test]
fn gammas() {
    fn check<F: Ieee>(shape: f64, scale: f64) {
        let values = sample(Gamma::new(F::from_f64(shape), F::from_f64(scale)).unwrap(), SAMPLE);
        assert_rounded(&format!("gamma {shape} {scale}"), &values, gamma_cdf(shape, scale));
    }
    for shape in [1e-5, 0.003, 0.1, 0.5, 0.999, 1.0, 2.5, 30.0, 6000.0, 5e6] {
        check::<f32>(shape, 1.5);
        check::<f64>(shape, 1.5);
    }
    check::<f32>(0.01, 1e30);
    check::<f32>(2f64.powi(34), 1.0);
    check::<f64>(0.001, 1e300);
    check::<f64>(1e20, 1.0);
}

#[test]
fn a_narrow_beta_favours_no_last_bits() {
    for (alpha, beta) in [(1e6f32, 2e6), (3e6, 2e6)] {
        let values = sample(Beta::new(alpha, beta).unwrap(), SAMPLE);
        let counts = tally(64, values.iter().map(|x| x.to_bits() as usize % 64));
        assert_counts(&format!("beta {alpha} {beta}"), &counts, |_| 1.0 / 64.0);
    }
}

pub fn beta_cdf(alpha: f64, beta: f64) -> impl Fn(f64) -> f64 {
    let (law, sum) = (peer::Beta::new(alpha, beta).unwrap(), alpha + beta);
    move |x: f64| match x {
        // No `f64` tells these apart from 1, so they share a bin.
        0.999_999_999_999.. => 1.0,
        // statrs stops its continued fraction too early for these two limits.
        x if alpha >= 1e6 => normal_cdf(alpha / sum, (alpha * beta / sum.powi(3)).sqrt())(x),
        x if beta >= 1e6 => peer::Gamma::new(alpha, beta).unwrap().cdf(x),
        ..1e-14 => (alpha * x.ln() - alpha.ln() - ln_beta(alpha, beta)).exp(),
        x => law.cdf(x),
    }
}

#[test]
fn betas() {
    fn check<F: Ieee>(alpha: f64, beta: f64) {
        let values = sample(Beta::new(F::from_f64(alpha), F::from_f64(beta)).unwrap(), SAMPLE);
        assert!(values.iter().all(|&x| (0.0..=1.0).contains(&double(x))));
        assert_rounded(&format!("beta {alpha} {beta}"), &values, beta_cdf(alpha, beta));
    }
    let small = [(1e-4, 3e-4), (0.01, 0.002), (0.5, 0.5), (0.2, 5.0), (3.0, 0.05)];
    let large = [(1.0, 1.0), (2.0, 5.0), (300.0, 1.5), (2.0, 1e8), (4e6, 4e6)];
    for (alpha, beta) in small.into_iter().chain(large) {
        check::<f32>(alpha, beta);
        check::<f64>(alpha, beta);
    }
}

#[test]
fn chi_squares() {
    fn check<F: Ieee>(df: f64) {
        let values = sample(ChiSquare::new(F::from_f64(df)).unwrap(), SAMPLE);
        assert_rounded(&format!("chi-square {df}"), &values, gamma_cdf(df / 2.0, 2.0));
    }
    for df in [1e-4, 0.1, 1.0, 1.999, 2.0, 7.0, 1e4, 2f64.powi(35)] {
        check::<f32>(df);
        check::<f64>(df);
    }
    check::<f64>(1e20);
}

#[test]
fn student_ts() {
    fn check<F: Ieee>(df: f64) {
        let values = sample(StudentT::new(F::from_f64(df)).unwrap(), SAMPLE);
        let cdf = |x: f64| {
            if df >= 1e7 {
                return normal_cdf(0.0, 1.0)(x);
            }
            let tail = 0.5 * beta_cdf(df / 2.0, 0.5)(df / (df + x * x));
            if x < 0.0 { tail } else { 1.0 - tail }
        };
        assert_rounded(&format!("t {df}"), &values, cdf);
    }
    for df in [0.501, 1.0, 2.5, 30.0, 1e3, 1e7, 1e18, 3e38] {
        check::<f32>(df);
        check::<f64>(df);
    }
    check::<f64>(0.126);
    check::<f64>(f64::MAX);
}

#[test]
fn cauchys_laplaces_and_logistics() {
    fn check<F: Ieee>(location: f64, scale: f64) {
        let ([a, b], z) = ([location, scale].map(F::from_f64), |x: f64| (x - location) / scale);
        let name = |family| format!("{family} {location} {scale}");
        let values = sample(Cauchy::new(a, b).unwrap(), SAMPLE);
        assert_rounded(&name("cauchy"), &values, |x| 0.5 + z(x).atan() / PI);
        let (values, law) =
            (sample(Laplace::new(a, b).unwrap(), SAMPLE), peer::Laplace::new(0.0, 1.0));
        assert_rounded(&name("laplace"), &values, |x| law.unwrap().cdf(z(x)));
        let values = sample(Logistic::new(a, b).unwrap(), SAMPLE);
        assert_rounded(&name("logistic"), &values, |x| 1.0 / (1.0 + (-z(x)).exp()));
    }
    for (location, scale) in [(0.0, 1.0), (-300.0, 20.0), (1e6, 3.0), (0.0, 1e-40), (0.0, 2e29)] {
        check::<f32>(location, scale);
        check::<f64>(location, scale);
    }
    check::<f64>(0.0, 1e-310);
    check::<f64>(1e290, 3e289);
}

#[test]
fn weibulls() {
    fn check<F: Ieee>(shape: f64, scale: f64) {
        let values = sample(Weibull::new(F::from_f64(shape), F::from_f64(scale)).unwrap(), SAMPLE);
        let cdf = |x: f64| -(-(x / scale).powf(shape)).exp_m1();
        assert_rounded(&format!("weibull {shape} {scale}"), &values, cdf);
    }
    for (shape, scale) in [(0.035, 1.0), (0.5, 1e30), (1.0, 1e-30), (2.0, 8.0), (1e4, 1.0)] {
        check::<f32>(shape, scale);
        check::<f64>(shape, scale);
    }
    check::<f64>(0.0054, 1.0);
    check::<f64>(1e10, 3.0);
}

#[test]
fn paretos() {
    fn check<F: Ieee>(shape: f64, scale: f64) {
        let values = sample(Pareto::new(F::from_f64(shape), F::from_f64(scale)).unwrap(), SAMPLE);
        let cdf = |x: f64| -(-shape * (x / scale).ln_1p()).exp_m1();
        assert_rounded(&format!("pareto {shape} {scale}"), &values, cdf);
    }
    for (shape, scale) in [(0.251, 1.0), (1.16, 2e4), (3.0, 1e-30), (1e7, 1.0), (1e30, 1e30)] {
        check::<f32>(shape, scale);
        check::<f64>(shape, scale);
    }
    check::<f64>(0.063, 1.0);
    check::<f64>(1e300, 1.0);
}

#[test]
fn triangles() {
    fn check<F: Ieee>(corners: [f64; 3]) {
        let [a, b, c] = corners.map(F::from_f64);
        let values = sample(Triangular::new(a, b, c).unwrap(), SAMPLE);
        assert!(values.iter().all(|x| (a..=c).contains(x)), "{corners:?}");
        let [left, mode, right] = [a, b, c].map(double);
        let beyond =
            |x: f64, end: f64| (x - end) / (mode - end) * ((x - end).abs() / (right - left));
        let cdf = |x: f64| match x {
            x if x >= right => 1.0,
            x if x < mode => beyond(x, left),
            x => 1.0 - beyond(x, right),
        };
        assert_rounded(&format!("triangular {corners:?}"), &values, cdf);
    }
    let lopsided = [[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, 1e-30, 1.0], [2.0, 3.0, 10.0]];
    let far = [[-1e38, 1e37, 2e38], [1e-40, 2e-40, 4e-40], [1e5, 1e5 + 1.0, 1e5 + 3.0]];
    for corners in lopsided.into_iter().chain(far) {
        check::<f32>(corners);
        check::<f64>(corners);
    }
    check::<f64>([-8e307, 1e307, 8e307]);
}

#[test]
fn rayleighs_and_powers() {
    fn check<F: Ieee>() {
        for scale in [1.0, 1e-40, 1e37] {
            let values = sample(Rayleigh::new(F::from_f64(scale)).unwrap(), SAMPLE);
            assert_rounded(&format!("rayleigh {scale}"), &values, |x| {
                -(-0.5 * (x / scale).powi(2)).exp_m1()
            });
        }
        for shape in [1e-4, 0.02, 1.0, 5.0, 1e6] {
            let values = sample(Power::new(F::from_f64(shape)).unwrap(), SAMPLE);
            assert_rounded(&format!("power {shape}"), &values, |x| {
                x.max(0f64.next_up()).min(1.0).powf(shape)
            });
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn walds_however_far_the_mean_is_from_the_scale() {
    fn check<F: Ieee>(mean: f64, scale: f64) {
        let values = sample(Wald::new(F::from_f64(mean), F::from_f64(scale)).unwrap(), SAMPLE);
        assert!(values.iter().all(|&x| x > F::zero()), "wald {mean} {scale}");
        let cdf = |x: f64| {
            let (root, normal) = ((scale / x).sqrt(), normal_cdf(0.0, 1.0));
            let (near, far) = (root * ((x - mean) / mean), root * (x / mean + 1.0));
            // Where the factor would overflow, Mills's ratio gives the product.
            let reflected = match scale / mean {
                ..100.0 => (2.0 * scale / mean).exp() * normal(-far),
                _ => (-0.5 * near * near).exp() / (far * (2.0 * PI).sqrt()),
            };
            normal(near) + reflected
        };
        assert_rounded(&format!("wald {mean} {scale}"), &values, cdf);
    }
    for (mean, scale) in [
        (3.0, 2.0),
        (1.0, 50.0),
        (1e9, 2.25),
        (1e15, 1e-15),
        (1.0, 1e4),
        (1.5, 1e11),
        (1e-30, 1e-30),
    ] {
        check::<f32>(mean, scale);
        check::<f64>(mean, scale);
    }
    check::<f64>(1e150, 1e-150);
    check::<f64>(1.0, 1e22);
}
