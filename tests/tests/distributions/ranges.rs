//! Where values may lie, how far the tails reach, and which parameters are refused.

use isorand::distributions::*;
use isorand::{Distribution, Ieee, ParameterError, Real, bf16, f16};

use crate::{blamed, double, everywhere, from_words};

/// Zeros and ones, in each position of a group.
fn extreme_groups() -> impl Iterator<Item = [u32; 4]> {
    (0..16u32).map(|bits| [0, 1, 2, 3].map(|i| (bits >> i & 1).wrapping_neg()))
}

#[test]
fn half_uniforms_never_round_up_to_high() {
    fn check<T: Real<Wide = f32>>(largest: f64) {
        for high in [1.0, 4.0] {
            let uniform = Uniform::<T>::new(0.0, high).unwrap();
            let largest = largest * f64::from(high);
            assert_eq!(double(from_words(uniform, [!0; 4])[0]), largest);
            let values = everywhere(uniform, 100_000);
            assert_eq!(values.into_iter().map(double).fold(0.0, f64::max), largest);
        }
    }
    check::<f16>(1.0 - 2f64.powi(-11));
    check::<bf16>(1.0 - 2f64.powi(-8));
}

#[test]
fn half_normals_are_finite() {
    let normal = Normal::<f16>::standard();
    let extremes = extreme_groups().flat_map(|group| from_words(normal, group));
    assert!(extremes.chain(everywhere(normal, 128 * 128)).all(f16::is_finite));
    assert_eq!(from_words(Normal::<f16>::new(1.5, 0.0).unwrap(), [0; 4]), [f16::from_f32(1.5); 4]);
}

#[test]
fn bf16_truncated_normals_do_not_pile_up_on_a_bound() {
    let values = everywhere(TruncatedNormal::<bf16>::new(0.0, 0.02, -2.0, 2.0).unwrap(), 5000);
    assert!(values.iter().all(|x| x.to_f32().abs() < 0.14));
}

#[test]
fn exponentials_and_gumbels_reach_their_stated_tails() {
    fn check<F: Ieee>(width: i32, tolerance: f64) {
        // The two smallest and the two largest inputs. Words are made odd.
        let (ulp, fill) = (2f64.powi(-width), |low, high| [low, high, low, high]);
        let inputs = [
            (fill(0, 0), -ulp.ln()),
            (fill(2, 0), -(3.0 * ulp).ln()),
            (fill(!2, !0), -(-3.0 * ulp).ln_1p()),
            (fill(!0, !0), -(-ulp).ln_1p()),
        ];
        for (group, expected) in inputs {
            let exponential = double(from_words(Exponential::<F>::standard(), group)[0]);
            assert!((exponential / expected - 1.0).abs() < tolerance, "{exponential} {expected}");
            let gumbel = double(from_words(Gumbel::<F>::standard(), group)[0]);
            assert!((gumbel / -expected.ln() - 1.0).abs() < tolerance, "{gumbel} {expected}");
        }
    }
    check::<f32>(32, 3e-7);
    check::<f64>(64, 5e-16);
}

#[test]
fn extreme_words_stay_in_range() {
    fn check<F: Ieee>() {
        let [zero, half, one, three] = [0.0, 0.5, 1.0, 3.0].map(F::from_f64);
        let inside =
            |values: Vec<F>, low, high| values.iter().all(|&x| (low..high).contains(&double(x)));
        for group in extreme_groups() {
            assert_eq!(from_words(Gumbel::new(half, zero).unwrap(), group)[0], half);
            assert_eq!(from_words(LogNormal::new(zero, zero).unwrap(), group)[0], one);
            assert!(inside(from_words(LogNormal::new(zero, one).unwrap(), group), 1e-5, 2e4));
            assert!(inside(from_words(Gamma::new(half, one).unwrap(), group), 0.0, 100.0));
            assert!(inside(from_words(Beta::new(one, half).unwrap(), group), 0.0, 1f64.next_up()));
            for (low, high) in [(-three, three), (zero, half), (-three, -one)] {
                let truncated = TruncatedNormal::new(zero, one, low, high).unwrap();
                assert!(inside(from_words(truncated, group), double(low), double(high)));
            }
        }
    }
    check::<f32>();
    check::<f64>();
    for group in extreme_groups() {
        for (rate, most) in [(0.0, 0), (0.5, 20), (63.0, 150), (1000.0, 1300)] {
            assert!(from_words(Poisson::new(rate).unwrap(), group)[0] <= most, "{rate}");
        }
        for (trials, p) in [(3, 0.1), (3, 0.9), (127, 0.5), (128, 0.5)] {
            assert!(from_words(Binomial::new(trials, p).unwrap(), group)[0] <= trials);
        }
    }
}

/// The least and the greatest value that the extreme words give, none of which may be NaN or infinite.
fn span<F: Ieee>(made: Result<impl Distribution<Value = F> + Sync, ParameterError>) -> [f64; 2] {
    // Half a turn is the other end of an angle.
    let groups = extreme_groups().chain([[0, 1 << 31, 0, 0], [0, 0, 0, 1 << 31]]);
    let distribution = made.unwrap();
    let values = groups.flat_map(|group| from_words(distribution, group)).map(double);
    values.fold([f64::MAX, f64::MIN], |[least, greatest], x| {
        assert!(x.is_finite(), "{}", std::any::type_name_of_val(&distribution));
        [least.min(x), greatest.max(x)]
    })
}

#[test]
fn inversions_reach_their_stated_tails() {
    fn check<F: Ieee>(width: i32, tolerance: f64) {
        let [zero, one, two] = [0.0, 1.0, 2.0].map(F::from_f64);
        let (ulp, reach) = (2f64.powi(-width), f64::from(width) * std::f64::consts::LN_2);
        let both = |x: f64| [-x, x];
        let cases = [
            (span(Cauchy::new(zero, one)), both(1.0 / (ulp * std::f64::consts::PI)), 1.0),
            (span(Laplace::new(zero, one)), both(reach), 1.0),
            (span(Logistic::new(zero, one)), both(reach), 1.0),
            // An exponential magnifies the rounding of its argument.
            (span(Weibull::new(two, one)), [ulp.sqrt(), reach.sqrt()], reach / 2.0),
            (span(Pareto::new(one, one)), [ulp, 1.0 / ulp - 1.0], reach),
            (span(StudentT::new(one)), both(1.0 / ulp), reach),
        ];
        for (found, expected, factor) in cases {
            let is_near = |i: usize| (found[i] / expected[i] - 1.0).abs() < tolerance * factor;
            assert!(is_near(0) && is_near(1), "{found:?} {expected:?}");
        }
        assert_eq!(span(Cauchy::new(two, zero)), [2.0; 2]);
        assert_eq!(span(Laplace::new(two, zero)), [2.0; 2]);
        assert_eq!(span(Logistic::new(two, zero)), [2.0; 2]);
        assert_eq!([span(Weibull::new(two, zero)), span(Pareto::new(two, zero))], [[0.0; 2]; 2]);
    }
    check::<f32>(32, 3e-7);
    check::<f64>(64, 5e-16);
}

/// The last positive parameter that `make` accepts, on the way from 1 to `refused`.
fn edge<F: Ieee, D>(refused: F, make: impl Fn(F) -> Result<D, ParameterError>) -> F {
    let [mut good, mut bad] = [F::one(), refused].map(F::to_pattern);
    while good.abs_diff(bad) > 1 {
        let middle = good.midpoint(bad);
        if make(F::from_pattern(middle)).is_ok() { good = middle } else { bad = middle }
    }
    F::from_pattern(good)
}

#[test]
fn the_last_parameters_that_are_accepted_give_finite_values() {
    /// Checks that the edge lets values come near `far`, and returns it.
    fn last<F: Ieee, D>(refused: F, far: F, make: impl Fn(F) -> Result<D, ParameterError>) -> f64
    where
        D: Distribution<Value = F> + Sync,
    {
        let parameter = edge(refused, &make);
        let [least, greatest] = span(make(parameter));
        assert!(greatest.max(-least) > double(far) / 10.0, "{least} {greatest}");
        double(parameter)
    }
    fn check<F: Ieee>([weibull, pareto, t]: [f64; 3]) {
        let (zero, one, max, infinity) = (F::zero(), F::one(), F::max_value(), F::infinity());
        for location in [zero, max / F::from_f64(2.0), max / F::from_f64(-2.0)] {
            last(infinity, max, |scale| Cauchy::new(location, scale));
            last(infinity, max, |scale| Laplace::new(location, scale));
            last(infinity, max, |scale| Logistic::new(location, scale));
        }
        for shape in [0.3, 1.0, 1e7].map(F::from_f64) {
            last(infinity, max, |scale| Weibull::new(shape, scale));
            last(infinity, zero, |scale| Pareto::new(shape, scale));
        }
        last(infinity, max, Rayleigh::new);
        last(infinity, max, |noncentrality| NoncentralChiSquare::new(one, noncentrality));
        last(infinity, zero, |mean| Wald::new(mean, mean));
        last(infinity, zero, |mean| Wald::new(mean, one));
        last(infinity, zero, |noncentrality| NoncentralF::new(one, one, noncentrality));
        last(zero, zero, |dfden| FisherF::new(one, dfden));
        last(zero, -one, |dfnum| FisherF::new(dfnum, one));
        last(infinity, zero, |concentration| VonMises::new(one, concentration));
        last(infinity, max, ChiSquare::new);
        last(infinity, one, StudentT::new);
        let least = [
            (last(zero, max, |shape| Weibull::new(shape, one)), weibull),
            (last(zero, max, |shape| Pareto::new(shape, one)), pareto),
            (last(zero, max.sqrt(), StudentT::new), double(F::from_f64(t).next_up())),
        ];
        for (found, stated) in least {
            assert!((0.98 * stated..=stated).contains(&found), "{found} {stated}");
        }
        for (left, right) in
            [(zero, max), (-max, zero), (one, one.next_up()), (zero, zero.next_up())]
        {
            for mode in [left, right] {
                let [least, greatest] = span(Triangular::new(left, mode, right));
                assert!(double(left) <= least && greatest <= double(right));
            }
        }
    }
    check::<f32>([0.035, 0.251, 0.5]);
    check::<f64>([0.0054, 0.063, 0.125]);
}

#[test]
fn extreme_words_give_counts_that_their_types_hold() {
    fn greatest<D: Count<Value = u64> + Sync>(made: Result<D, ParameterError>) -> u64 {
        // The second word is the least uniform for a test, and the first is ever farther out in a hat.
        let far = (1..32).flat_map(|i| [[0, 1 << i, !0, !0], [0, !0 << i, !0, !0]]);
        let counts = made.unwrap();
        let values = extreme_groups().chain(far).map(|group| from_words(counts, group)[0]);
        values.max().filter(|&k| k <= counts.most()).unwrap()
    }
    let (narrow, wide) = (i32::MAX as u64, i64::MAX as u64);
    assert!((9e18 as u64..wide).contains(&greatest(Poisson::new(9e18))));
    let rate = edge(1e10, |rate| Counts::<_, i32>::new(Poisson::new(rate)?));
    assert!(greatest(Poisson::new(rate)) <= narrow);
    assert!(greatest(Poisson::new(64.0)) > 64 + 7 * 8);
    assert!(greatest(Binomial::new(u64::MAX, 0.5)).abs_diff(1 << 63) < 1 << 35);
    assert!(greatest(Binomial::new(u64::MAX, 3.5e-18)) < 200);
    assert!((8.8e18 as u64..wide).contains(&greatest(Geometric::new(5e-18))));
    let p = edge(0.0, |p| Counts::<_, i32>::new(Geometric::new(p)?));
    assert!((narrow - 2..=narrow).contains(&greatest(Geometric::new(p))));
    let exponent =
        1.0 + edge(0.0, |rest| Counts::<_, i32>::new(Zipf::new(1.0 + 2.0 * rest)?)) * 2.0;
    assert!(greatest(Zipf::new(exponent)) <= narrow && greatest(Zipf::new(1.001)) <= wide);
    assert!((1 << 58..wide).contains(&greatest(LogSeries::new(1f64.next_down()))));
    for successes in [0.5, 1.0, 1e6, 1e18] {
        let p = edge(0.0, |p| NegativeBinomial::new(successes, p));
        assert!(greatest(NegativeBinomial::new(successes, p)) <= wide);
    }
}

#[test]
fn what_is_certain_always_happens() {
    for (p, all) in [(0.0, 0), (1.0, !0)] {
        assert_eq!(from_words(Bernoulli::new(p).unwrap(), [0, !0, 0, !0]), [all != 0; 4]);
        assert_eq!(everywhere(BernoulliMask::new(p).unwrap(), 100), [all; 100]);
        for trials in [0, 7, 1_000_000_000_000_000, u64::MAX] {
            assert_eq!(everywhere(Binomial::new(trials, p).unwrap(), 50), [trials * p as u64; 50]);
        }
    }
    assert!(extreme_groups().all(|group| from_words(Geometric::new(1.0).unwrap(), group) == [1]));
    for (successes, p) in [(2.5, 1.0), (f64::MAX, 1.0), (0f64.next_up(), 0.5)] {
        assert_eq!(everywhere(NegativeBinomial::new(successes, p).unwrap(), 50), [0; 50]);
    }
    let mut table = [0; 8];
    let choice = Categorical::new(&[0.0, 0.0, 1e-300, 0.0, 0.0], &mut table).unwrap();
    assert!(extreme_groups().all(|group| from_words(choice, group) == [2, 2]));
    assert_eq!(everywhere(TruncatedNormal::<f32>::new(1.0, 0.0, 1.0, 2.0).unwrap(), 9), [1.0; 9]);
    let only = TruncatedNormal::<f64>::new(0.0, 1e-300, 1e300, f64::INFINITY).unwrap();
    assert_eq!(everywhere(only, 9), [1e300; 9]);
}

#[test]
fn the_most_extreme_shapes_give_their_limits() {
    let least = 0f32.next_up();
    assert_eq!(everywhere(Gamma::new(least, 1.0).unwrap(), 50), [0.0; 50]);
    assert_eq!(everywhere(Gamma::new(1e38f32, 1.0).unwrap(), 50), [1e38; 50]);
    assert_eq!(everywhere(Beta::new(f32::MAX, f32::MAX).unwrap(), 50), [0.5; 50]);
    assert_eq!(everywhere(Beta::new(f32::MAX, least).unwrap(), 50), [1.0; 50]);
    assert_eq!(everywhere(Beta::new(least, f32::MAX).unwrap(), 50), [0.0; 50]);
    assert_eq!(everywhere(ChiSquare::new(2.0 * least).unwrap(), 50), [0.0; 50]);
    assert_eq!(everywhere(ChiSquare::new(f32::MAX).unwrap(), 50), [f32::MAX; 50]);
    assert_eq!(everywhere(Weibull::new(f32::MAX, 3.0).unwrap(), 50), [3.0; 50]);
    // A coin that shows 1 with chance α / (α + β).
    let coin = everywhere(Beta::new(least, 3.0 * least).unwrap(), 4000);
    let count = |side| coin.iter().filter(|&&x| x == side).count();
    assert!(count(0.0) + count(1.0) == 4000 && count(1.0).abs_diff(1000) < 120);
}

#[test]
fn bad_parameters_are_refused_by_name() {
    fn name<D>(made: Result<D, ParameterError>) -> &'static str {
        blamed(made)
    }
    let truncated = TruncatedNormal::<f32>::new;
    for bad in [f32::NAN, f32::INFINITY, -1.0] {
        assert_eq!(name(Exponential::new(bad)), "rate");
        assert_eq!(name(LogNormal::new(0.0, bad)), "std");
        assert_eq!(name(Gumbel::new(0.0, bad)), "scale");
        assert_eq!(name(truncated(0.0, bad, -1.0, 1.0)), "std");
        assert_eq!([name(Gamma::new(bad, 1.0)), name(Gamma::new(1.0, bad))], ["shape", "scale"]);
        assert_eq!([name(Beta::new(bad, 1.0)), name(Beta::new(1.0, bad))], ["alpha", "beta"]);
        assert_eq!([name(ChiSquare::new(bad)), name(StudentT::new(bad))], ["df"; 2]);
        assert_eq!([name(Cauchy::new(0.0, bad)), name(Laplace::new(0.0, bad))], ["scale"; 2]);
        assert_eq!(name(Logistic::new(0.0, bad)), "scale");
        assert_eq!([name(Weibull::new(bad, 1.0)), name(Pareto::new(bad, 1.0))], ["shape"; 2]);
        assert_eq!([name(Weibull::new(1.0, bad)), name(Pareto::new(1.0, bad))], ["scale"; 2]);
        assert_eq!(name(Triangular::new(0.0, bad, 1.0)), "mode");
        assert_eq!(name(Triangular::new(0.0, 0.0, bad)), "right");
        assert_eq!(name(NegativeBinomial::new(bad.into(), 0.5)), "successes");
        assert_eq!([name(Rayleigh::new(bad)), name(Wald::new(1.0, bad))], ["scale"; 2]);
        assert_eq!([name(Power::new(bad)), name(Wald::new(bad, 1.0))], ["shape", "mean"]);
        assert_eq!(name(VonMises::new(0.0, bad)), "concentration");
        assert_eq!(
            [name(FisherF::new(bad, 1.0)), name(FisherF::new(1.0, bad))],
            ["dfnum", "dfden"]
        );
        assert_eq!(name(NoncentralChiSquare::new(bad, 1.0)), "df");
        assert_eq!(
            [name(NoncentralChiSquare::new(1.0, bad)), name(NoncentralF::new(1.0, 1.0, bad))],
            ["noncentrality"; 2]
        );
        assert_eq!(name(LogSeries::new(bad.into())), "p");
        assert_eq!(name(Poisson::new(bad.into())), "rate");
        assert_eq!(name(Categorical::new(&[1.0, bad], &mut [0; 2])), "each of the weights");
    }
    for p in [f64::NAN, -1e-300, 1f64.next_up()] {
        let names =
            [name(Bernoulli::new(p)), name(BernoulliMask::new(p)), name(Binomial::new(1, p))];
        assert_eq!(names, ["p"; 3]);
        assert_eq!([name(Geometric::new(p)), name(NegativeBinomial::new(1.0, p))], ["p"; 2]);
    }
    let cases = [
        (name(Integers::new(3u8, 3)), "high"),
        (name(Integers::inclusive(i64::MAX, i64::MIN)), "high"),
        (name(Exponential::new(0.0)), "rate"),
        (name(Exponential::new(1e-38f32)), "rate"),
        (name(LogNormal::new(89f32, 0.0)), "mean"),
        (name(LogNormal::new(0f32, 14.0)), "std"),
        (name(Gumbel::new(f32::NAN, 1.0)), "location"),
        (name(Gumbel::new(0f32, 2e37)), "scale"),
        (name(Gumbel::new(f32::MIN, 1e36)), "scale"),
        (name(Gamma::new(0.0, 1.0)), "shape"),
        (name(Gamma::new(1f32, 1e38)), "scale"),
        (name(Beta::new(1.0, 0.0)), "beta"),
        (name(truncated(f32::NAN, 1.0, -1.0, 1.0)), "mean"),
        (name(truncated(0.0, 1.0, f32::NAN, 1.0)), "low"),
        (name(truncated(0.0, 1.0, 0.0, f32::NAN)), "high"),
        (name(truncated(0.0, 1.0, 1.0, 1.0)), "high"),
        (name(truncated(0.0, 0.0, 1.0, 2.0)), "std"),
        (name(truncated(0.0, 1e38, 0.0, f32::INFINITY)), "std"),
        (name(TruncatedNormal::<bf16>::new(0.0, 1.0, 1.001, 1.002)), "high"),
        (name(TruncatedNormal::<f16>::new(0.0, 1e4, -1e6, 1e6)), "std"),
        (name(ChiSquare::new(0.0)), "df"),
        (name(ChiSquare::new(0f32.next_up())), "df / 2"),
        (name(StudentT::new(0.4f32)), "df"),
        (name(Cauchy::new(f32::NAN, 1.0)), "location"),
        (name(Cauchy::new(0f32, 1e30)), "scale"),
        (name(Laplace::new(f32::INFINITY, 1.0)), "location"),
        (name(Laplace::new(f32::MAX, 1e36)), "scale"),
        (name(Logistic::new(f32::NEG_INFINITY, 1.0)), "location"),
        (name(Logistic::new(f32::MIN, 1e36)), "scale"),
        (name(Weibull::new(0.03f32, 1.0)), "shape"),
        (name(Weibull::new(1f32, 1e38)), "scale"),
        (name(Pareto::new(0f32.next_up(), 0.0)), "shape"),
        (name(Pareto::new(1f32, 1e30)), "scale"),
        (name(Triangular::new(f32::NAN, 0.0, 1.0)), "left"),
        (name(Triangular::new(1.0, 1.0, 1.0)), "right"),
        (name(Triangular::new(f32::MIN, 0.0, f32::MAX)), "right - left"),
        (name(Wald::new(1e20f32, 1e-20)), "scale"),
        (name(VonMises::new(2e15, 1.0)), "mean"),
        (name(FisherF::new(1.0, 0.1)), "dfden"),
        (name(FisherF::new(1e-30f32, 1.0)), "dfnum"),
        (name(Zipf::new(1.0)), "exponent"),
        (name(Zipf::new(f64::NAN)), "exponent"),
        (name(LogSeries::new(1.0)), "p"),
        (name(Poisson::new(9e18f64.next_up())), "rate"),
        (name(Geometric::new(5e-18f64.next_down())), "p"),
        (name(NegativeBinomial::new(0.0, 0.5)), "successes"),
        (name(NegativeBinomial::new(1.0, 0.0)), "p"),
        (name(NegativeBinomial::new(1.0, 1e-18)), "p"),
        (name(NegativeBinomial::new(1e19, 0.5)), "p"),
        (name(Categorical::new(&[0.0; 0], &mut [0])), "the number of weights"),
        (name(Categorical::new(&[0.0; 2], &mut [0; 2])), "one of the weights"),
        (name(Categorical::new(&[1.0; 3], &mut [0; 3])), "the table's length"),
    ];
    for (i, (found, expected)) in cases.into_iter().enumerate() {
        assert_eq!(found, expected, "case {i}");
    }
}
