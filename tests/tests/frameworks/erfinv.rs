//! The inverse error function, which JAX's normals are made with.

use astro_float::{BigFloat, Consts, RoundingMode::ToEven};
use isorand::math::erfinv;
use isorand_tests::{say, seeded};
use rand::RngExt;

const BITS: usize = 192;

/// How far `y` is from erfinv(`x`), by a step of Newton's method. That is
/// Σ 2^n y^(2n + 1) / (2n + 1)!! - x exp(y²) √π / 2.
fn error(x: f64, y: f64, constants: &mut Consts) -> f64 {
    let big = |x: f64| BigFloat::from_f64(x, BITS);
    let square = big(y).mul(&big(y), BITS, ToEven);
    let (mut term, mut sum) = (big(y), big(y));
    for n in 1..200 {
        term = term.mul(&square, BITS, ToEven).div(&big(f64::from(n) + 0.5), BITS, ToEven);
        sum = sum.add(&term, BITS, ToEven);
    }
    let factor = constants.pi(BITS, ToEven).sqrt(BITS, ToEven).mul(&big(x / 2.0), BITS, ToEven);
    let target = factor.mul(&square.exp(BITS, ToEven, constants), BITS, ToEven);
    sum.sub(&target, BITS, ToEven).to_string().parse::<f64>().unwrap().abs()
}

/// The ULP of `y` in a type with this epsilon.
fn ulp(y: f64, epsilon: f64) -> f64 {
    f64::from_bits(y.to_bits() & 0x7ff << 52) * epsilon
}

#[test]
fn both_precisions_are_within_their_bound() {
    let (mut rng, mut constants) = (seeded(1), Consts::new().unwrap());
    let double = (0..3000).map(|i| {
        let (u, small) = (rng.random_range(0.5..1.0), 2f64.powi(-(i / 3 % 52)));
        let x = [2.0 * u - 1.0, u * small, 1.0 - u * small][i as usize % 3];
        error(x, erfinv(x), &mut constants) / ulp(erfinv(x), f64::EPSILON)
    });
    // Every value that JAX's normal passes it, and small ones.
    let grid = (0..1 << 23).map(|i| (2 * i + 1) as f32 / 2f32.powi(24));
    let single = grid.chain((1 << 23..0x3f80_0000).step_by(4099).map(f32::from_bits)).map(|x| {
        let exact = erfinv(f64::from(x));
        (f64::from(erfinv(x)) - exact).abs() / ulp(exact, f32::EPSILON.into())
    });
    let worst = [single.max_by(f64::total_cmp), double.max_by(f64::total_cmp)].map(Option::unwrap);
    say(&format!("worst ULP of erfinv in f32 and f64: {worst:.2?}"));
    assert!(worst.iter().all(|&error| error <= 2.0));
}

#[test]
fn it_is_odd_and_has_the_usual_ends() {
    assert_eq!([-1.0, 1.0, -0.75].map(erfinv), [f32::NEG_INFINITY, f32::INFINITY, -erfinv(0.75)]);
    assert_eq!([-1.0, 1.0].map(erfinv), [f64::NEG_INFINITY, f64::INFINITY]);
    assert_eq!(erfinv(-0f32).to_bits(), (-0f32).to_bits());
    assert!([1.5, f32::NAN, f32::INFINITY].map(erfinv).iter().all(|y| y.is_nan()));
}
