//! A draw whose parameters are expressions has the bits of one whose parameters are those constants.

use isorand::distributions::*;
use isorand::fused::{Expr, KeyExpr, Scalar, Simulation, WithOperands};
use isorand::{Key, Rng, bf16};
use isorand_tests::ptxas;

use crate::{KEY, agreed, message, patterns, stored};

/// Enough for the simulated GPU to share blocks among items, and to end in the middle of a vector.
const ITEMS: u64 = 1100;

type Draw<A, T, const N: usize> =
    for<'a> fn(KeyExpr<'a>, Expr<'a, u64>, [Expr<'a, A>; N]) -> Expr<'a, T>;

/// Checks `draw` against `expected`, with the sets in turn from item to item and with each as the run's arguments.
fn check<A: Scalar, T: Scalar, const N: usize>(
    sets: &[[A; N]],
    draw: Draw<A, T, N>,
    expected: &dyn Fn(Key, u64, [A; N]) -> T,
) {
    let names = ["key", "sets", "common", "out"];
    let all = Simulation::<(Key, &[A], [A; N], &mut [T])>::new(
        names,
        |item, (key, list, common, out)| {
            let i = item.index();
            let own =
                std::array::from_fn(|k| list.get(i % sets.len() as u64 * N as u64 + k as u64));
            let cases = [
                (key, i + 3, own),
                (key.derive(i), i * i, own),
                (key, i + 3, common),
                (key, i * i, common),
            ];
            cases
                .into_iter()
                .zip(0..)
                .for_each(|((key, at, set), j)| out.set(4 * i + j, draw(key, at, set)));
        },
    );
    let all = all.unwrap();
    if cfg!(feature = "ptxas") {
        ptxas::spills(&all.program().ptx());
    }
    for (&common, items) in sets.iter().zip([ITEMS, 40, 40, 40]) {
        let found = agreed(|device| {
            let mut out = vec![T::default(); 4 * items as usize];
            all.run(device, 0..items, (KEY, sets.as_flattened(), common, &mut out))
                .map(|()| patterns(out))
        });
        let cases = (0..items).flat_map(|i| {
            let own = sets[i as usize % sets.len()];
            [
                (KEY, i + 3, own),
                (KEY.derive(i), i * i, own),
                (KEY, i + 3, common),
                (KEY, i * i, common),
            ]
        });
        assert!(
            found.unwrap() == patterns(cases.map(|(key, at, set)| expected(key, at, set))),
            "{common:?}"
        );
    }
}

macro_rules! each_has_a_test {
    ($($test:ident: $type:ty, ($($name:ident),*) in $sets:expr;)*) => {$(
        #[test]
        #[allow(unused_parens)]
        fn $test() {
            check(
                &$sets,
                |key, at, [$($name),*]| key.draw(<$type>::given(($($name),*)), at),
                &|key, at, [$($name),*]| key.draw(<$type>::new($($name),*).unwrap(), at),
            );
        }
    )*};
}

each_has_a_test! {
    integers: Integers<i16>, (low, high) in [[-5i16, 9], [i16::MIN, i16::MAX], [3, 4]];
    uniform: Uniform<bf16>, (low, high) in [[-1f32, 4.0], [0.0, 1e30]];
    normal: Normal<f32>, (mean, std) in [[1f32, 2.0], [-3.0, 0.0], [1e20, 1e15]];
    truncated_normal: TruncatedNormal<f64>, (mean, std, low, high) in [[0f64, 1.0, -2.0, 2.0], [0.0, 1.0, 0.1, 0.2], [0.0, 1.0, 5.0, 9.0]];
    log_normal: LogNormal<f64>, (mean, std) in [[1f64, 2.0], [-3.0, 0.1]];
    exponential: Exponential<f32>, (rate) in [[1f32], [1e-20]];
    gumbel: Gumbel<f32>, (location, scale) in [[1f32, 2.0], [-3.0, 0.1]];
    gamma: Gamma<f32>, (shape, scale) in [[0.1f32, 2.0], [1.0, 1.0], [7.5, 0.1]];
    beta: Beta<f64>, (alpha, beta) in [[0.1f64, 2.0], [7.0, 1.0], [0.01, 0.01]];
    chi_square: ChiSquare<f32>, (df) in [[0.5f32], [9.0]];
    student_t: StudentT<f64>, (df) in [[2.5f64], [1e30]];
    cauchy: Cauchy<f32>, (location, scale) in [[1f32, 2.0], [-3.0, 0.1]];
    laplace: Laplace<f64>, (location, scale) in [[1f64, 2.0], [-3.0, 0.1]];
    logistic: Logistic<f32>, (location, scale) in [[1f32, 2.0], [-3.0, 0.1]];
    weibull: Weibull<f32>, (shape, scale) in [[0.05f32, 2.0], [3.0, 0.1]];
    pareto: Pareto<f64>, (shape, scale) in [[1.16f64, 2.0], [3.0, 0.1]];
    triangular: Triangular<f32>, (left, mode, right) in [[-1f32, 0.0, 2.0], [0.0, 0.0, 1.0]];
    rayleigh: Rayleigh<f32>, (scale) in [[1f32], [0.0]];
    power: Power<f64>, (shape) in [[0.01f64], [3.0]];
    wald: Wald<f32>, (mean, scale) in [[3f32, 2.0], [1e9, 2.25]];
    von_mises: VonMises<f64>, (mean, concentration) in [[3f64, 0.1], [-9.0, 1e6]];
    fisher_f: FisherF<f32>, (dfnum, dfden) in [[0.1f32, 1.0], [5.0, 20.0]];
    noncentral_chi_square: NoncentralChiSquare<f64>, (df, noncentrality) in [[0.1f64, 1.0], [5.0, 2e3]];
    noncentral_f: NoncentralF<f32>, (dfnum, dfden, noncentrality) in [[0.1f32, 1.0, 0.0], [5.0, 20.0, 3.0]];
    zipf: Zipf, (exponent) in [[1.001f64], [3.0]];
    log_series: LogSeries, (p) in [[0.0f64], [0.999]];
    bernoulli: Bernoulli, (p) in [[0.3f64], [0.0], [1.0]];
    bernoulli_mask: BernoulliMask, (p) in [[0.3f64], [0.999], [1.0]];
    poisson: Poisson, (rate) in [[0.3f64], [0.0], [75.5], [9e18]];
    geometric: Geometric, (p) in [[0.3f64], [1e-12], [1.0]];
    negative_binomial: NegativeBinomial, (successes, p) in [[2.5f64, 0.03], [0.3, 0.9]];
}

#[test]
fn a_hypergeometric_takes_three_integers() {
    check(
        &[[30.0f64, 70.0, 20.0], [7e9, 3e9, 9e9], [0.0; 3]],
        |key, at, [a, b, n]| {
            key.draw(Hypergeometric::given((a.cast::<u64>(), b.cast::<u64>(), n.cast::<u64>())), at)
        },
        &|key, at, [a, b, n]| {
            key.draw(Hypergeometric::new(a as u64, b as u64, n as u64).unwrap(), at)
        },
    );
}

#[test]
fn a_binomial_takes_two_dtypes_and_counts_may_be_narrow() {
    check(
        &[[20.0f64, 0.8], [1e12, 0.3], [0.0, 0.5]],
        |key, at, [n, p]| key.draw(Binomial::given((n.cast::<u64>(), p)), at),
        &|key, at, [n, p]| key.draw(Binomial::new(n as u64, p).unwrap(), at),
    );
    check(
        &[[0.3f64], [0.001]],
        |key, at, [p]| key.draw(Counts::<Geometric, i32>::given(p), at),
        &|key, at, [p]| key.draw(Geometric::new(p).unwrap(), at) as i32,
    );
}

#[test]
fn a_bad_parameter_names_the_first_item_that_has_one() {
    let found = stored(3000, |item, key| {
        let i = item.index();
        vec![key.draw(Gamma::<f32>::given((1.0, (i % 1000).eq(777).select(f32::NAN, 1.0))), i)]
    });
    assert_eq!(message(found), "item 777: a draw from `gamma` was given a bad shape or scale");
}

#[test]
fn a_bad_argument_is_named_with_its_value_and_leaves_the_generator() {
    let counts = Simulation::<(Rng, f64), u64>::new(["rng", "rate"], |_, (rng, rate)| {
        rng.draw(Poisson::given(rate * 0.5))
    });
    let (counts, expected) = (counts.unwrap(), Poisson::new(-1.5).unwrap_err());
    for items in [10, 3000] {
        let outcome = agreed(|device| {
            let mut rng = Rng::new(1);
            let outcome = counts.run(device, 0..items, (&mut rng, -3.0));
            assert_eq!(rng.position(), 0);
            outcome
        });
        assert_eq!(outcome, Err(expected.into()));
    }
}

#[test]
fn the_parameters_of_an_item_that_has_left_a_loop_do_not_matter() {
    let found = stored(70, |item, key| {
        let left = item.index() % 5;
        vec![item.repeat(left, item.constant(0), |pass, sum| {
            let rate = left.cast::<f64>() - pass.cast::<f64>() - 0.5;
            sum + key.derive(pass).draw(Poisson::given(rate), item.index())
        })]
    });
    let draw =
        |i: u64, pass| KEY.derive(pass).draw(Poisson::new((i % 5 - pass) as f64 - 0.5).unwrap(), i);
    assert_eq!(
        found.unwrap(),
        (0..70).map(|i| (0..i % 5).map(|pass| draw(i, pass)).sum()).collect::<Vec<u64>>()
    );
}

#[test]
fn distributions_with_the_same_operands_each_check_them() {
    let both = |first: f32| {
        stored(40, move |item, key| {
            let (same, i) =
                ((item.index().cast::<f32>() + first, item.constant(2f32)), item.index());
            vec![key.draw(Normal::<f32>::given(same), i), key.draw(Gamma::given(same), i)]
        })
    };
    let expected = (0..40).flat_map(|i| {
        [
            KEY.draw(Normal::<f32>::new(i as f32 + 1.0, 2.0).unwrap(), i),
            KEY.draw(Gamma::new(i as f32 + 1.0, 2.0).unwrap(), i),
        ]
    });
    assert_eq!(both(1.0).unwrap(), patterns(expected));
    assert!(message(both(-5.0)).contains("`gamma`"));
}

#[test]
fn a_long_program_calls_the_samplers_that_it_has_no_room_to_inline() {
    let many = Simulation::<Key, u64>::new("key", |item, key| {
        (0..60).map(|j| key.draw(Poisson::given(item.index().cast::<f64>()), j)).sum()
    });
    let many = many.unwrap();
    let ptx = many.program().ptx();
    assert!(ptx.len() < 1 << 20 && ptx.contains("poisson_u64_local"));
    if cfg!(feature = "ptxas") {
        ptxas::spills(&ptx);
    }
    let expected: u64 =
        (0..6000).map(|k| KEY.draw(Poisson::new((k / 60) as f64).unwrap(), k % 60)).sum();
    assert_eq!(
        agreed(|device| Ok(many.run(device, 0..100, KEY)?.finish(0..100)?.sum)),
        Ok(expected as f64)
    );
}

#[test]
fn the_verifier_ties_a_draw_to_what_was_checked() {
    let draws = Simulation::<(Key, f32), f32>::new(["key", "x"], |item, (key, x)| {
        key.draw(Gamma::given((x, 2.0)), item.index())
            + key.draw(Dirichlet::given([x, x]), item.index())[0]
    });
    let uops = draws.unwrap().program().uops().to_vec();
    let long: Vec<_> = (0..uops.len()).filter(|&i| uops[i].sources.len() > 4).collect();
    assert_eq!(long.len(), 2);
    for i in long {
        let mut changed = uops.clone();
        changed[i].sources.swap(4, 5);
        assert!(
            message(isorand::uops::Program::new(changed).map_err(Into::into))
                .contains("the parameters that")
        );
    }
}
