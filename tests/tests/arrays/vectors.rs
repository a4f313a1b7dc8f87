//! Parts of arrays of vectors, lists for each vector, and choices.

use isorand::array::{Part, Sample, View, ViewMut};
use isorand::cpu::Cpu;
use isorand::distributions::*;
use isorand::{Device, Element, Generator, Philox4x32, Rng, Threefry4x64};
use isorand_tests::{assert_same_bits, cpus, with_threads};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::{KEY, Layout, any_broadcast, any_part, any_start, cases, places};

/// A whole array, from one lane of the CPU.
fn whole<G: Generator, D: Sample>(distribution: &D, start: u64, shape: &[u64]) -> Vec<D::Value> {
    let (part, scalar) = (Part::whole(shape).unwrap(), Device::Cpu(Cpu::SCALAR));
    let mut values = vec![D::Value::default(); part.whole_len() as usize];
    distribution.write::<G>(KEY, start, &part, scalar.output(&mut values).into()).unwrap();
    values
}

/// Checks arrays in which each vector has one of three distributions. `make` is given the shape of an array of
/// their numbers, and those numbers.
fn check<G: Generator, T: Element, D: Sample<Value = T>>(
    seed: u64,
    make: impl Fn(&[u64], &[usize]) -> D,
) {
    let (rng, singles) = (&mut cases(seed), [0, 1, 2].map(|n| make(&[], &[n])));
    let (axis, len) =
        (Vec::from_iter(singles[0].vector_len()), singles[0].vector_len().unwrap_or(1));
    for _ in 0..12 {
        let (part, start) = (any_part(rng, 100, &axis), any_start(rng) / len * len);
        let shape = part.shape();
        let (batch, components) = shape.split_at(shape.len() - axis.len());
        let (own, numbers) = any_broadcast(rng, batch);
        let picks: Vec<_> = (0..own.iter().product()).map(|_| rng.random_range(0..3)).collect();
        let (each, per_vector) = (make(&own, &picks), components.iter().product::<u64>() as usize);
        // One vector at a time shows that none depends on the others.
        let value = |(i, n): (usize, u64)| {
            whole::<G, D>(&singles[picks[numbers[i / per_vector]]], start + n - n % len, &axis)
                [(n % len) as usize]
        };
        let expected: Vec<_> = places(&part).into_iter().enumerate().map(value).collect();
        let fill = |_: &_, out: ViewMut<T>| each.write::<G>(KEY, start, &part, out);
        Layout::any(rng, &shape).check(
            &expected,
            &format!("{part:?} from {start} with {own:?}"),
            &fill,
        );
    }
}

/// Lends `work` an array of this `batch` shape, whose every element is the one of `lists` that is picked.
fn stacked<T: Element, R>(
    lists: [&[T]; 3],
    own: &[u64],
    batch: &[u64],
    picks: &[usize],
    work: impl FnOnce(View<T>) -> R,
) -> R {
    let values: Vec<_> = picks.iter().flat_map(|&n| lists[n]).copied().collect();
    work(View::from(&values).shaped(&[batch, own].concat()).unwrap())
}

#[test]
fn dirichlets() {
    let alphas: [&[f32]; 3] =
        [&[1.0, 2.0, 3.0, 4.0, 5.0], &[1e-3, 0.0, 0.5, 1e-30, 1.0], &[1e-4; 5]];
    check::<Philox4x32, _, _>(1, |batch, picks| {
        stacked(alphas, &[5], batch, picks, |alpha| Dirichlet::new(alpha).unwrap())
    });
    let alphas: [&[f64]; 3] = [&[1.0, 2.0, 3.0], &[1e-3, 0.0, 0.5], &[1e-300; 3]];
    check::<Threefry4x64, _, _>(2, |batch, picks| {
        stacked(alphas, &[3], batch, picks, |alpha| Dirichlet::new(alpha).unwrap())
    });
}

#[test]
fn multinomials() {
    let weights: [&[f64]; 3] =
        [&[1.0, 2.0, 0.0, 4.0], &[9.0, 1e-3, 0.5, 0.0], &[0.0, 0.0, 1.0, 1.0]];
    check::<Philox4x32, _, _>(3, |batch, picks| {
        stacked([&[0], &[30], &[2_000_000_000]], &[], batch, picks, |trials| {
            stacked(weights, &[4], batch, picks, |weights| {
                Multinomial::<i32>::new(trials, weights).unwrap()
            })
        })
    });
    check::<Threefry4x64, _, _>(4, |_, _| Multinomial::<u64>::new(u64::MAX, &[2.0]).unwrap());
}

#[test]
fn samples_of_colors_and_orders() {
    let colors: [&[f64]; 3] =
        [&[3e9, 2.0, 0.0, 4e9], &[9.0, 900.0, 800.0, 0.0], &[0.0, 0.0, 1000.0, 1.0]];
    check::<Philox4x32, _, _>(20, |batch, picks| {
        stacked([&[2_000_000_000], &[700], &[0]], &[], batch, picks, |sample| {
            stacked(colors, &[4], batch, picks, |colors| {
                MultivariateHypergeometric::<i32>::new(colors, sample).unwrap()
            })
        })
    });
    check::<Threefry4x64, _, _>(21, |_, _| Permuted::<u32>::new(5).unwrap());
}

#[test]
fn multivariate_normals() {
    let covariances: [&[f64]; 3] = [&[1.0, 0.5, 0.5, 2.0], &[1.0; 4], &[0.0, 0.0, 0.0, 9.0]];
    check::<Philox4x32, _, _>(5, |batch, picks| {
        stacked(covariances, &[2, 2], batch, picks, |covariance| {
            MultivariateNormal::new(&[1.0, -5.0], covariance).unwrap()
        })
    });
    let identity: Vec<_> = (0..25).map(|i| f32::from(i % 6 == 0)).collect();
    check::<Threefry4x64, _, _>(6, |batch, picks| {
        stacked([&[0.0; 5], &[7.0; 5], &[-1e9; 5]], &[5], batch, picks, |mean| {
            MultivariateNormal::new(mean, &identity).unwrap()
        })
    });
}

#[test]
fn spheres() {
    for len in [1, 2, 3, 9] {
        check::<Philox4x32, _, _>(len, |_, _| Sphere::<f32>::new(len).unwrap());
        check::<Threefry4x64, _, _>(len, |_, _| Sphere::<f64>::new(len).unwrap());
    }
}

#[test]
fn categoricals() {
    let weights: [&[f64]; 3] = [&[1.0, 2.0, 3.0], &[0.0, 1.0, 0.0], &[5.0, 0.0, 1.0]];
    check::<Threefry4x64, _, _>(7, |batch, picks| {
        stacked(weights, &[3], batch, picks, |weights| Categoricals::<i64>::new(weights).unwrap())
    });
    let plain =
        Rng::new(KEY).draw_vec(Categorical::new(weights[0], &mut [0; 4]).unwrap(), 99).unwrap();
    assert_eq!(
        whole::<Philox4x32, _>(&Categoricals::<u32>::new(weights[0]).unwrap(), 0, &[99]),
        plain
    );
}

#[test]
fn lanes_that_share_a_vector_give_what_one_lane_does() {
    fn check<D: Sample>(distribution: D) {
        let shape = [2, distribution.vector_len().unwrap()];
        let start = ((1 << 32) / shape[1] - 1) * shape[1];
        let all = whole::<Philox4x32, _>(&distribution, start, &shape);
        for first in [0, shape[1] / 3] {
            let part = Part::whole(&shape).unwrap().along(1, first..).unwrap();
            let expected: Vec<_> = places(&part).into_iter().map(|n| all[n as usize]).collect();
            for &cpu in cpus() {
                let mut found = vec![D::Value::default(); expected.len()];
                distribution
                    .write::<Philox4x32>(
                        KEY,
                        start,
                        &part,
                        Device::Cpu(cpu).output(&mut found).into(),
                    )
                    .unwrap();
                assert_same_bits(&found, &expected, format!("{part:?} on {}", cpu.simd()));
            }
        }
    }
    let rng = &mut cases(9);
    for len in [7, 29, 32, 33, 65, 129, 1001, 33_000] {
        // The second list of each pair has other values, which the first must not read.
        let lists = |rng: &mut _, among: &[f64]| {
            Vec::from_iter(
                (0..2 * len).map(|i| if i % len == 1 { 1.5 } else { *among.choose(rng).unwrap() }),
            )
        };
        let shape = [2, len as u64];
        for among in [&[1.0, 2.5, 40.0][..], &[0.0, 1e-4, 0.5, 3.0]] {
            let doubles = lists(rng, among);
            let singles = Vec::from_iter(doubles.iter().map(|&x| x as f32));
            check(Dirichlet::new(View::from(&doubles).shaped(&shape).unwrap()).unwrap());
            check(Dirichlet::new(View::from(&singles).shaped(&shape).unwrap()).unwrap());
            for trials in [3, len as u64, 500 * len as u64, u64::MAX] {
                check(
                    Multinomial::<u64>::new(trials, View::from(&doubles).shaped(&shape).unwrap())
                        .unwrap(),
                );
            }
        }
        let colors =
            lists(rng, &[0.0, 3.0, 40.0, 1e6]).into_iter().map(f64::ceil).collect::<Vec<_>>();
        let least = colors.chunks(len).map(|own| own.iter().sum::<f64>() as u64).min().unwrap();
        for sample in [2, least / 3, least] {
            check(
                MultivariateHypergeometric::<u64>::new(
                    View::from(&colors).shaped(&shape).unwrap(),
                    sample,
                )
                .unwrap(),
            );
        }
        check(Permuted::<u64>::new(shape[1]).unwrap());
        check(Sphere::<f32>::new(shape[1]).unwrap());
        check(Sphere::<f64>::new(shape[1]).unwrap());
    }
}

#[test]
fn threads_change_no_vector_however_long() {
    for shape in [[50_000, 3], [3, 50_000], [70, 3000]] {
        let (sphere, mut found) =
            (Sphere::<f32>::new(shape[1]).unwrap(), vec![0.0; (shape[0] * shape[1]) as usize]);
        with_threads(3, || Rng::new(KEY).fill_array(&sphere, &mut found).unwrap());
        assert_same_bits(&found, &whole::<Philox4x32, _>(&sphere, 0, &shape), format!("{shape:?}"));
    }
}

#[test]
fn a_generator_first_moves_up_to_a_whole_vector() {
    let (sphere, mut rng, mut points) = (Sphere::<f32>::new(3).unwrap(), Rng::new(KEY), [0.0; 6]);
    rng.seek(4);
    rng.fill_array(&sphere, &mut points).unwrap();
    assert_eq!(
        (&points[..], rng.position()),
        (&whole::<Philox4x32, _>(&sphere, 0, &[4, 3])[6..], 12)
    );
}

#[test]
fn a_choice_has_parts_and_is_the_same_in_any_dtype() {
    fn modes<T: WordSized>() -> [Choice<T>; 4] {
        let weights: Vec<_> = (0..900).map(|i| f64::from(i % 7)).collect();
        let [equal, weighted] =
            [Choice::of(2_000_000_000).unwrap(), Choice::weighted(&weights).unwrap()];
        [
            equal.clone(),
            equal.without_replacement(),
            weighted.clone(),
            weighted.without_replacement(),
        ]
    }
    fn check<T: WordSized>(seed: u64) {
        let rng = &mut cases(seed);
        for (choice, reference) in modes::<T>().iter().zip(modes::<u64>()).cycle().take(16) {
            let (part, start) = (any_part(rng, 700, &[]), any_start(rng));
            let all = whole::<Threefry4x64, _>(&reference, start, &[part.whole_len()]);
            let expected: Vec<_> =
                places(&part).into_iter().map(|n| T::from_pattern(all[n as usize])).collect();
            let fill =
                |_: &_, out: ViewMut<T>| choice.write::<Threefry4x64>(KEY, start, &part, out);
            Layout::any(rng, &part.shape()).check(&expected, &format!("{part:?}"), &fill);
        }
    }
    check::<i32>(8);
    check::<u64>(9);
}
