//! The elementary functions are within 2 ULP: `f32` against `f64`, and `f64` against 192 bits.

use std::f64::consts::{FRAC_PI_2, TAU};

use astro_float::{BigFloat, Consts, RoundingMode};
use isorand::math::{
    SIN_COS_LIMIT, exp, exp2, ln, ln_1p, log2, neg_ln_fraction, sin_cos, sin_cos_turns,
};
use isorand_tests::{say, seeded};
use rand::RngExt;
use rayon::prelude::*;

const BITS: usize = 192;
const NEAREST: RoundingMode = RoundingMode::ToEven;

/// The worst error over every `step`th bit pattern. `pair` gives ours and the reference.
fn worst_f32(step: u32, pair: impl Fn(u32) -> Option<(f32, f64)> + Sync) -> f64 {
    let error = |(found, exact): (f32, f64)| {
        let nearest = exact as f32;
        if !nearest.is_finite() || !found.is_finite() {
            let same = found == nearest || found.is_nan() && nearest.is_nan();
            return if same { 0.0 } else { f64::INFINITY };
        }
        let binade = f64::from_bits(exact.to_bits() & 0x7ff << 52).max(f32::MIN_POSITIVE.into());
        (f64::from(found) - exact).abs() / (binade * f64::from(f32::EPSILON))
    };
    (0..=u32::MAX / step)
        .into_par_iter()
        .filter_map(|i| pair(i * step))
        .map(error)
        .reduce(|| 0.0, f64::max)
}

fn check_f32(step: u32) {
    let of = |ours: fn(f32) -> f32, exact: fn(f64) -> f64, limit: f64| {
        worst_f32(step, |bits| {
            let x = f32::from_bits(bits);
            (f64::from(x.abs()) <= limit).then(|| (ours(x), exact(x.into())))
        })
    };
    // Reduced in integers here too, or the reference would be the less accurate near a zero.
    let sin_turns = |word: u32| {
        let half = (word.wrapping_add(1 << 30) >> 31) << 31;
        let angle = (f64::from(word.wrapping_sub(half).cast_signed()) + 0.5) * TAU / 2f64.powi(32);
        if half == 0 { angle.sin() } else { -angle.sin() }
    };
    let fraction = |word: u32| f64::from(word | 1) / 2f64.powi(32);
    report(
        "f32",
        &[
            ("ln", of(ln, f64::ln, f64::INFINITY)),
            ("log2", of(log2, f64::log2, f64::INFINITY)),
            ("ln_1p", of(ln_1p, f64::ln_1p, f64::INFINITY)),
            ("exp", of(exp, f64::exp, f64::INFINITY)),
            ("exp2", of(exp2, f64::exp2, f64::INFINITY)),
            ("sin", of(|x| sin_cos(x)[0], f64::sin, SIN_COS_LIMIT)),
            ("cos", of(|x| sin_cos(x)[1], f64::cos, SIN_COS_LIMIT)),
            ("neg_ln_fraction", worst_f32(step, |w| Some((neg_ln_fraction(w), -fraction(w).ln())))),
            ("sin_turns", worst_f32(step, |w| Some((sin_cos_turns(w)[0], sin_turns(w))))),
            (
                "cos_turns",
                worst_f32(step, |w| {
                    Some((sin_cos_turns(w)[1], sin_turns(w.wrapping_add(1 << 30))))
                }),
            ),
        ],
    );
}

fn report(dtype: &str, errors: &[(&str, f64)]) {
    say(&format!("worst ULP in {dtype}: {errors:.2?}"));
    assert!(errors.iter().all(|&(_, error)| error <= 2.0));
}

#[test]
fn f32_is_within_two_ulp() {
    check_f32(4099);
}

#[test]
#[ignore = "every f32 and every word: about 20 minutes of processor time"]
fn f32_is_within_two_ulp_exhaustively() {
    check_f32(1);
}

/// `x`, exactly. The library's own conversion mistakes subnormals.
fn big(x: f64) -> BigFloat {
    let scale = if x.is_subnormal() { 2f64.powi(64) } else { 1.0 };
    BigFloat::from_f64(x * scale, BITS).div(&BigFloat::from_f64(scale, BITS), BITS, NEAREST)
}

fn worst_f64<X: Copy>(
    inputs: &[X],
    ours: impl Fn(X) -> f64,
    exact: impl Fn(X, &mut Consts) -> BigFloat,
) -> f64 {
    let constants = &mut Consts::new().unwrap();
    let errors = inputs.iter().map(|&x| {
        let found = ours(x);
        let ulp = (found.abs() - found.abs().next_down()).max(f64::from_bits(1));
        let error = exact(x, constants).sub(&big(found), BITS, NEAREST).div(&big(ulp), 64, NEAREST);
        error.abs().to_string().parse().ok().filter(|e: &f64| !e.is_nan()).unwrap_or(f64::INFINITY)
    });
    errors.fold(0.0, f64::max)
}

#[test]
fn f64_is_within_two_ulp() {
    const N: usize = 600;
    let mut rng = seeded(2);
    let mut between =
        |low: f64, high: f64| (0..N).map(|_| rng.random_range(low..high)).collect::<Vec<_>>();
    let any_size: Vec<f64> = between(-1074.0, 1023.0).into_iter().map(f64::exp2).collect();
    let positive = [between(0.3, 2.2), between(0.999, 1.001), any_size.clone()].concat();
    let above_minus_one = [between(-1.0, 1.5), between(-1e-9, 1e-9), between(0.0, 1e18)].concat();
    let powers = [between(-2.0, 2.0), between(-750.0, 709.0)].concat();
    let zeros = between(1.0, SIN_COS_LIMIT / 2.0).iter().map(|k| k.floor() * FRAC_PI_2).collect();
    let angles = [between(-7.0, 7.0), between(-SIN_COS_LIMIT, SIN_COS_LIMIT), zeros].concat();
    let words: Vec<u64> = (0..3 * N as u64)
        .map(|i| {
            [rng.random(), rng.random::<u64>() >> (i % 64), !(rng.random::<u64>() >> (i % 64))]
                [i as usize % 3]
        })
        .chain([0, !0, 1 << 61, (1 << 61) - 1, 1 << 62, 1 << 63])
        .collect();

    let fraction = |word, extra| {
        let sum = BigFloat::from_u64(word, BITS).add(&big(extra), BITS, NEAREST);
        sum.div(&big(2f64.powi(64)), BITS, NEAREST)
    };
    let angle = |word, c: &mut Consts| {
        fraction(word, 0.5).mul(&c.pi(BITS, NEAREST), BITS, NEAREST).mul(&big(2.0), BITS, NEAREST)
    };
    let ln_2 = Consts::new().unwrap().ln_2(BITS, NEAREST);
    report(
        "f64",
        &[
            ("ln", worst_f64(&positive, ln, |x, c| big(x).ln(BITS, NEAREST, c))),
            (
                "log2",
                worst_f64(&positive, log2, |x, c| {
                    big(x).ln(BITS, NEAREST, c).div(&ln_2, BITS, NEAREST)
                }),
            ),
            (
                "ln_1p",
                worst_f64(&above_minus_one, ln_1p, |x, c| {
                    big(x).add(&big(1.0), BITS, NEAREST).ln(BITS, NEAREST, c)
                }),
            ),
            ("exp", worst_f64(&powers, exp, |x, c| big(x).exp(BITS, NEAREST, c))),
            (
                "exp2",
                worst_f64(
                    &powers,
                    |x| exp2(1.44 * x),
                    |x, c| big(1.44 * x).mul(&ln_2, BITS, NEAREST).exp(BITS, NEAREST, c),
                ),
            ),
            ("sin", worst_f64(&angles, |x| sin_cos(x)[0], |x, c| big(x).sin(BITS, NEAREST, c))),
            ("cos", worst_f64(&angles, |x| sin_cos(x)[1], |x, c| big(x).cos(BITS, NEAREST, c))),
            (
                "neg_ln_fraction",
                worst_f64(
                    &words,
                    |w| -neg_ln_fraction::<f64>(w),
                    |w, c| fraction(w | 1, 0.0).ln(BITS, NEAREST, c),
                ),
            ),
            (
                "sin_turns",
                worst_f64(
                    &words,
                    |w| sin_cos_turns(w)[0],
                    |w, c| angle(w, c).sin(BITS, NEAREST, c),
                ),
            ),
            (
                "cos_turns",
                worst_f64(
                    &words,
                    |w| sin_cos_turns(w)[1],
                    |w, c| angle(w, c).cos(BITS, NEAREST, c),
                ),
            ),
        ],
    );
}

#[test]
fn special_values_are_those_of_ieee_754() {
    const INF: f64 = f64::INFINITY;
    type Function = fn(f64) -> f64;
    let functions: [(Function, Function); 5] =
        [(ln, f64::ln), (log2, f64::log2), (ln_1p, f64::ln_1p), (exp, f64::exp), (exp2, f64::exp2)];
    for (ours, theirs) in functions {
        for x in [0.0, -0.0, INF, -INF, f64::NAN, -1e300] {
            assert_eq!(format!("{:?}", ours(x)), format!("{:?}", theirs(x)), "at {x}");
        }
    }
    assert_eq!((ln(1.0f64), ln_1p(-1.0f64), exp(710.0f64)), (0.0, -INF, INF));
    assert_eq!(sin_cos(-0.0f64).map(f64::to_bits), [-0.0, 1.0].map(f64::to_bits));
    for k in (-1074..1024).map(f64::from) {
        assert_eq!((exp2(k), log2(k.exp2())), (k.exp2(), k));
    }
}
