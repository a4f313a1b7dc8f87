//! The F and the noncentral distributions, against Poisson mixtures of central ones.

use isorand::Ieee;
use isorand::distributions::*;
use statrs::distribution::{Discrete, Poisson};

use crate::continuous::{beta_cdf, gamma_cdf, normal_cdf};
use crate::fit::{SAMPLE, assert_rounded};
use crate::sample;

/// The mean of `central` over the degrees of freedom that a noncentrality adds.
fn mixed(noncentrality: f64, central: impl Fn(f64) -> f64) -> f64 {
    let Ok(law) = Poisson::new(noncentrality / 2.0) else { return central(0.0) };
    let reach = 6.0 * noncentrality.sqrt() + 12.0;
    let counts = (noncentrality / 2.0 - reach) as u64..(noncentrality / 2.0 + reach) as u64;
    counts.map(|n| law.pmf(n) * central(2.0 * n as f64)).sum()
}

/// The chance that the ratio of two chi-squares is at most `x`.
fn ratio_cdf(above: f64, below: f64, x: f64) -> f64 {
    match x {
        ..1.0 => beta_cdf(above / 2.0, below / 2.0)(x.max(0f64.next_up()) / (1.0 + x)),
        _ => 1.0 - beta_cdf(below / 2.0, above / 2.0)(1.0 / (1.0 + x)),
    }
}

#[test]
fn noncentral_chi_squares() {
    fn check<F: Ieee>(df: f64, noncentrality: f64) {
        let ours = NoncentralChiSquare::new(F::from_f64(df), F::from_f64(noncentrality));
        let cdf = |x: f64| match noncentrality {
            // The skew is at most 1e-4.
            1e9.. => normal_cdf(df + noncentrality, (2.0 * df + 4.0 * noncentrality).sqrt())(x),
            _ => mixed(noncentrality, |more| gamma_cdf((df + more) / 2.0, 2.0)(x)),
        };
        assert_rounded(
            &format!("chi-square {df} {noncentrality}"),
            &sample(ours.unwrap(), SAMPLE),
            cdf,
        );
    }
    let few = [(1e-3, 1.0), (0.5, 1e-6), (0.5, 20.0), (1.0, 3.0), (1.001, 0.2), (0.3, 1023.0)];
    for (df, noncentrality) in
        few.into_iter().chain([(3.0, 0.0), (2.0, 1024.0), (1e3, 7.0), (0.5, 2f64.powi(36))])
    {
        check::<f32>(df, noncentrality);
        check::<f64>(df, noncentrality);
    }
    // A Poisson of this rate would overflow any integer.
    check::<f64>(0.5, 1e22);
}

#[test]
fn central_fs() {
    fn check<F: Ieee>(dfnum: f64, dfden: f64) {
        let values = sample(FisherF::new(F::from_f64(dfnum), F::from_f64(dfden)).unwrap(), SAMPLE);
        let cdf = |x: f64| match (dfnum, dfden) {
            (1e9.., _) => normal_cdf(1.0, (2.0 / dfnum + 2.0 / dfden).sqrt())(x),
            (_, 1e9..) => gamma_cdf(dfnum / 2.0, 2.0 / dfnum)(x),
            _ => ratio_cdf(dfnum, dfden, x * (dfnum / dfden)),
        };
        assert_rounded(&format!("F {dfnum} {dfden}"), &values, cdf);
    }
    for (dfnum, dfden) in
        [(5.0, 20.0), (1.0, 1.0), (0.1, 0.8), (2.0, 2.0), (300.0, 1.5), (3.0, 1e30), (1e9, 1e9)]
    {
        check::<f32>(dfnum, dfden);
        check::<f64>(dfnum, dfden);
    }
    check::<f64>(0.03, 0.15);
    check::<f64>(1e20, 1e300);
}

#[test]
fn noncentral_fs() {
    fn check<F: Ieee>(parameters @ [dfnum, dfden, noncentrality]: [f64; 3]) {
        let [a, b, c] = parameters.map(F::from_f64);
        let values = sample(NoncentralF::new(a, b, c).unwrap(), SAMPLE);
        let cdf = |x: f64| {
            mixed(noncentrality, |more| ratio_cdf(dfnum + more, dfden, x * (dfnum / dfden)))
        };
        assert_rounded(&format!("F {parameters:?}"), &values, cdf);
    }
    for parameters in [[3.0, 20.0, 4.0], [0.1, 1.0, 0.5], [1.0, 1.0, 0.0], [0.5, 300.0, 1100.0]] {
        check::<f32>(parameters);
        check::<f64>(parameters);
    }
    check::<f64>([2.0, 0.15, 9.0]);
}
