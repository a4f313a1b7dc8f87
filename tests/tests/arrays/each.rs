//! Parameters of any shape and strides, on either device.

use isorand::array::{Part, PerElement, Sample, View, ViewMut};
use isorand::distributions::*;
use isorand::{Device, Element, Key, Philox4x32, Rng, bf16, f16};
use isorand_core::internal::each::{Parametric, Value};
use isorand_tests::{assert_same_bits, with_threads};
use rand::RngExt;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use crate::{KEY, Layout, any_broadcast, any_part, any_start, cases, places};

/// A parameter in memory of its own, and its value for each element of a part.
struct Parameter<T> {
    layout: Layout,
    memory: Vec<T>,
    each: Vec<T>,
}

impl<T: Element> Parameter<T> {
    fn any(rng: &mut SmallRng, part: &Part, among: &[T]) -> Self {
        let (shape, numbers) = any_broadcast(rng, &part.shape());
        let values: Vec<_> =
            (0..shape.iter().product()).map(|_| *among.choose(rng).unwrap()).collect();
        let layout = Layout::any(rng, &shape);
        // The padding is a NaN, or a count that is far too large.
        let memory = layout.lay(&values, T::from_pattern(!0));
        Self { layout, memory, each: numbers.into_iter().map(|n| values[n]).collect() }
    }

    /// Lends it to `work`: from a GPU's memory if that is the device and `prefers_it`.
    fn lend<R>(&self, device: &Device, prefers_it: bool, work: impl FnOnce(View<T>) -> R) -> R {
        let buffer = match device {
            Device::Gpu(gpu) if prefers_it => Some(gpu.upload(&self.memory).unwrap()),
            _ => None,
        };
        let (Layout { shape, strides, offset, .. }, flat) =
            (&self.layout, buffer.as_ref().map_or(View::from(&self.memory), View::from));
        work(if shape.is_empty() && !prefers_it {
            self.memory[*offset].into()
        } else {
            flat.strided(*offset, shape, strides).unwrap()
        })
    }
}

fn check<P, A: Element, B: Element>(
    seed: u64,
    firsts: &[A],
    seconds: &[B],
    new: fn(A, B) -> P::Made,
) where
    P: Parametric<Parameters = (A, B)>,
{
    let rng = &mut cases(seed);
    for case in 0..40 {
        let (part, start) =
            (any_part(rng, if case % 8 == 0 { 9000 } else { 300 }, &[]), any_start(rng));
        let (a, b) = (Parameter::any(rng, &part, firsts), Parameter::any(rng, &part, seconds));
        let expected: Vec<_> = places(&part)
            .iter()
            .enumerate()
            .map(|(i, n)| KEY.draw(new(a.each[i], b.each[i]), start + n))
            .collect();
        let (on_gpu, context): ([bool; 2], _) =
            (rng.random(), format!("{part:?} from {start}, {:?} and {:?}", a.layout, b.layout));
        Layout::any(rng, &part.shape()).check(
            &expected,
            &context,
            &|device, out: ViewMut<Value<P>>| {
                a.lend(device, on_gpu[0], |a| {
                    b.lend(device, on_gpu[1], |b| {
                        P::each((a, b)).write::<Philox4x32>(KEY, start, &part, out)
                    })
                })
            },
        );
    }
}

#[test]
fn parameters_broadcast_against_any_part() {
    check::<Normal<bf16>, _, _>(1, &[0.0, -7.0, 1e20], &[1.0, 0.0, 30.0], |a, b| {
        Normal::new(a, b).unwrap()
    });
    check::<Gamma<f64>, _, _>(2, &[0.1, 1.0, 7.0], &[1.0, 1e-5], |a, b| Gamma::new(a, b).unwrap());
}

#[test]
fn counts_broadcast_against_any_part() {
    let binomial = |n, p| Counts::new(Binomial::new(n, p).unwrap()).unwrap();
    check::<Counts<Binomial, i32>, _, _>(
        3,
        &[0, 5, 300, 2_000_000_000],
        &[0.0, 0.1, 0.5, 0.8],
        binomial,
    );
    check::<Integers<i8>, _, _>(4, &[-128, -1, 3], &[4, 127], |a, b| Integers::new(a, b).unwrap());
}

#[test]
fn a_rate_for_each_pixel() {
    let rates: Vec<_> =
        [0.0, 1e-9, 1.0, 63.9, 64.0, 1e6].into_iter().cycle().take(200_000).collect();
    let mut counts = vec![0; rates.len()];
    with_threads(3, || Rng::new(KEY).fill_array(Poisson::each(&rates), &mut counts).unwrap());
    for (first, &rate) in rates[..6].iter().enumerate() {
        let plain = Rng::new(KEY).draw_vec(Poisson::new(rate).unwrap(), rates.len()).unwrap();
        assert!(
            (first..rates.len()).step_by(6).all(|i| counts[i] == plain[i]),
            "at a rate of {rate}"
        );
    }
}

#[test]
fn ndarray_may_hold_the_parameters() {
    let (means, mut out) = (ndarray::array![[1f32], [20.0]], ndarray::Array2::<f32>::zeros((2, 3)));
    Rng::new(KEY).fill_array(Normal::each((&means, 0.0)), &mut out).unwrap();
    assert_eq!(out, means.broadcast((2, 3)).unwrap());
}

#[test]
fn a_flat_output_takes_the_shape_of_the_parameters() {
    let (means, mut out) = ([1.0, 2.0, 3.0, 4.0], [f16::ZERO; 4]);
    let means = View::from(&means).shaped(&[2, 2]).unwrap();
    Rng::new(Key::new(1)).fill_array(Normal::each((means, 0.0)), &mut out).unwrap();
    assert_same_bits(&out, &[1.0, 2.0, 3.0, 4.0].map(f16::from_f32), "no noise");
}

/// A fill trusts the quick test, so it would sample from anything that slipped through.
#[test]
fn the_quick_test_passes_nothing_that_the_constructor_refuses() {
    fn check<P: Parametric>(edges: &[P::Argument]) {
        let (mut arguments, mut passed) = ([edges[0]; 4], 0);
        for mut n in 0..edges.len().pow(P::NAMES.len() as u32) {
            for argument in &mut arguments[..P::NAMES.len()] {
                (*argument, n) = (edges[n % edges.len()], n / edges.len());
            }
            let is_ordinary = P::is_ordinary(arguments);
            assert!(
                !is_ordinary || P::make(arguments).is_ok(),
                "{} at {arguments:?}",
                std::any::type_name::<P>()
            );
            passed += usize::from(is_ordinary);
        }
        assert!(passed > 0);
    }
    let sizes = [
        0.0,
        1e-44,
        1e-30,
        1e-9,
        1e-7,
        1e-4,
        0.1,
        0.5,
        0.6,
        1.0,
        8.0,
        80.0,
        1e3,
        6500.0,
        1e4,
        65504.0,
        1e9,
        3e38,
        f64::INFINITY,
    ];
    let doubles: Vec<_> =
        sizes.into_iter().chain([-1.0, -65504.0, -1e9, f64::NEG_INFINITY, f64::NAN]).collect();
    let singles: Vec<_> = doubles.iter().map(|&x| x as f32).collect();
    macro_rules! floats {
        ($($family:ident),*) => {$(
            check::<$family<f32>>(&singles);
            check::<$family<f64>>(&doubles);
        )*};
    }
    floats!(
        Normal,
        TruncatedNormal,
        LogNormal,
        Exponential,
        ExponentialByScale,
        Gumbel,
        Gamma,
        Beta
    );
    floats!(ChiSquare, StudentT, Cauchy, Laplace, Logistic, Weibull, Pareto, Triangular);
    check::<Normal<f16>>(&singles);
    check::<TruncatedNormal<f16>>(&singles);
    check::<Bernoulli>(&doubles);
    check::<Counts<Poisson, i32>>(&doubles);
    check::<Counts<Geometric, i32>>(&doubles);
    check::<Counts<NegativeBinomial, i32>>(&doubles);
    check::<Counts<Binomial, i32>>(
        &doubles.iter().map(|x| x.to_bits()).chain([(1 << 31) - 1, 1 << 31]).collect::<Vec<_>>(),
    );
}
