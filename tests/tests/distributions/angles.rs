//! The von Mises distribution, against its density summed over a fine grid.

use std::f64::consts::{PI, TAU};

use isorand::Ieee;
use isorand::distributions::VonMises;

use crate::fit::{SAMPLE, assert_rounded};
use crate::{double, sample};

/// The distribution function of an angle from the mean.
fn cdf(concentration: f64) -> impl Fn(f64) -> f64 {
    const CELLS: usize = 1 << 16;
    let reach = PI.min(10.0 / concentration.sqrt());
    let width = 2.0 * reach / CELLS as f64;
    let mut sums = vec![0.0];
    for cell in 0..CELLS {
        let half = ((cell as f64 + 0.5) * width - reach) / 2.0;
        sums.push(sums[cell] + (-2.0 * (concentration.sqrt() * half.sin()).powi(2)).exp());
    }
    move |angle| {
        let place = ((angle + reach) / width).clamp(0.0, CELLS as f64 - 1e-9);
        let (cell, part) = (place as usize, place.fract());
        (sums[cell] + part * (sums[cell + 1] - sums[cell])) / sums[CELLS]
    }
}

#[test]
fn concentrations_from_0_to_the_largest_float() {
    fn check<F: Ieee>(concentration: f64) {
        let values = sample(VonMises::new(F::zero(), F::from_f64(concentration)).unwrap(), SAMPLE);
        assert_rounded(&format!("von Mises {concentration}"), &values, cdf(concentration));
    }
    // Both sides of the changes of candidate, at π / 8 and near 33.6, are among these.
    for concentration in [0.0, 1e-30, 1e-8, 0.39, 0.4, 1.0, 4.0, 33.0, 34.0, 1e3, 1e6, 1e17, 3e38] {
        check::<f32>(concentration);
        check::<f64>(concentration);
    }
    check::<f64>(f64::MAX);
}

#[test]
fn any_mean_is_wrapped_into_one_turn() {
    fn check<F: Ieee>(mean: f64, concentration: f64) {
        let (mean, law) = (F::from_f64(mean), cdf(concentration));
        let values = sample(VonMises::new(mean, F::from_f64(concentration)).unwrap(), SAMPLE);
        assert!(values.iter().all(|x| x.abs() <= F::PI()));
        // The platform's sine and cosine reduce an angle exactly.
        let center = f64::atan2(double(mean).sin(), double(mean).cos());
        let unwrapped =
            |x: f64| [-TAU, 0.0, TAU].map(|turn| law(x - center + turn)).iter().sum::<f64>();
        assert_rounded(&format!("von Mises at {mean:?}"), &values, |x| {
            unwrapped(x) - unwrapped(-PI)
        });
    }
    for (mean, concentration) in
        [(PI, 1e4), (-PI, 2.0), (3.2, 0.1), (-7.0, 50.0), (1e6, 1e4), (-9e14, 1e4)]
    {
        check::<f32>(mean, concentration);
        check::<f64>(mean, concentration);
    }
}
