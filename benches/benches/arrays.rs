//! Parts, parameters for each element, vectors, rounding and logits, each beside what a user would do without them.

use std::hint::black_box;

use criterion::Criterion;
use isorand::array::{Part, PerElement, Request, Sample, ViewMut, sample_logits};
use isorand::distributions::*;
use isorand::{Distribution, Element, Real, Rng, bf16};
use isorand_benches::{Fills, IN_CACHE, is_wide, len_or, one_core};
use rand::rngs::SmallRng;
use rand::seq::index;
use rand::{RngExt, SeedableRng};
use rand_distr::multi::MultiDistribution;
use rand_distr::{Distribution as _, StandardNormal};

fn main() {
    let c = &mut one_core();
    parts(c, "bits", Bits::<u32>::new());
    parts(c, "normal f32", Normal::<f32>::standard());
    layouts(c, "normal f32", Normal::<f32>::standard());
    layouts(c, "normal f64", Normal::<f64>::standard());
    tags(c);
    rounding(c);
    parameters(c);
    vectors(c);
    choices(c);
    sobol(c);
    if !is_wide() {
        logits::<f32>(c);
        logits::<bf16>(c);
    }
    c.final_summary();
}

/// Rows that start on a block, and ones that do not.
fn parts<D: Distribution + Sync>(c: &mut Criterion, name: &str, distribution: D) {
    let len = len_or(IN_CACHE / size_of::<D::Value>());
    let shards = [
        (256, "in phase", 1024, 256),
        (256, "ragged", 1001, 3),
        (4, "in phase", 64, 8),
        (4, "ragged", 61, 3),
    ];
    for (columns, phase, width, first) in shards.into_iter().filter(|shard| shard.0 <= len as u64) {
        let (mut rng, part) =
            (Rng::new(black_box(1)), Part::whole(&[len as u64 / columns, width]).unwrap());
        let part = part.along(1, first..first + columns).unwrap();
        let bytes = (len - len % columns as usize) * size_of::<D::Value>();
        Fills::new(c, &format!("rows of {columns} {name}, {phase}"), bytes)
            .time("isorand", |out| rng.fill_part(black_box(distribution), &part, out).unwrap())
            .time("a plain fill", |out| rng.fill(black_box(distribution), out).unwrap());
    }
}

/// Each call checks its indices, as it must when the particles have moved.
fn tags(c: &mut Criterion) {
    let (count, mut rng, normal) =
        (len_or(3_000_000).div_ceil(3), Rng::new(black_box(1)), Normal::<f32>::standard());
    let tags = rng.draw_vec(Integers::<u64>::new(0, 1 << 40).unwrap(), count).unwrap();
    let part = || Part::whole(&[1 << 40, 3])?.at(0, [black_box(&tags)]);
    Fills::new(c, "3 normal f32 for each scattered tag", 12 * count)
        .time("isorand", |out| {
            Rng::new(black_box(1)).fill_part(normal, &part().unwrap(), out).unwrap()
        })
        .time("a plain fill", |out| rng.fill(normal, out).unwrap());
}

fn rounding(c: &mut Criterion) {
    let (len, mut rng) = (len_or(1 << 15), Rng::new(black_box(1)));
    let x = rng.draw_vec(Normal::<f32>::standard(), len).unwrap();
    // This peer is the usual trick, which is right only for bf16, and not for its NaNs or its greatest values.
    race(
        c,
        ("StochasticRound to bf16", len),
        || StochasticRound::to_bf16(&x),
        |rng, out| {
            for (to, x) in out.iter_mut().zip(&x) {
                *to =
                    bf16::from_bits(((x.to_bits() + u32::from(rng.random::<u16>())) >> 16) as u16);
            }
        },
    );
    for (name, round) in [
        ("StochasticRoundE4m3fn", StochasticRound::to_e4m3fn(&x)),
        ("StochasticRoundE5m2", StochasticRound::to_e5m2(&x)),
    ] {
        let mut words = vec![0; len];
        Fills::new(c, name, len)
            .time("isorand", |out| rng.fill_array(round.clone(), out).unwrap())
            .time("bits", |_| rng.fill(Bits::<u32>::new(), &mut words).unwrap());
    }
}

/// Whole arrays in memory that is not row-major.
fn layouts<D: Distribution + Sync>(c: &mut Criterion, name: &str, distribution: D) {
    let (len, mut rng) = (len_or(IN_CACHE / size_of::<D::Value>()), Rng::new(black_box(1)));
    let side = len.isqrt();
    let layouts = [
        ("transposed", [side, side], [1, side]),
        ("3 channels last", [3, len / 3], [1, 3]),
        ("64 channels last", [64, len / 64], [1, 64]),
        ("rows of 4 in 8", [len / 4, 4], [8, 1]),
    ];
    for (layout, shape, strides) in layouts.into_iter().filter(|own| !own.1.contains(&0)) {
        let (len, mut memory) = (shape[0] * shape[1], vec![D::Value::default(); 2 * len]);
        let (shape, strides) = (shape.map(|len| len as u64), strides.map(|step| step as isize));
        Fills::new(c, &format!("{name}, {layout}"), len * size_of::<D::Value>())
            .time("isorand", |_| {
                let out = ViewMut::from(&mut memory).strided(0, &shape, &strides).unwrap();
                rng.fill_array(black_box(distribution), out).unwrap();
            })
            .time("a plain fill", |out| rng.fill(black_box(distribution), out).unwrap());
    }
}

/// Times `ours`, beside `theirs`, on `len` values.
fn race<'a, T: Element, D: Sample<Value = T>>(
    c: &'a mut Criterion,
    (work, len): (&str, usize),
    ours: impl Fn() -> D,
    mut theirs: impl FnMut(&mut SmallRng, &mut [T]),
) -> Fills<'a, T> {
    let (mut rng, mut small) = (Rng::new(black_box(1)), SmallRng::seed_from_u64(1));
    Fills::new(c, work, len * size_of::<T>())
        .time("isorand", |out| rng.fill_array(ours(), out).unwrap())
        .time("rand_distr", |out| theirs(&mut small, out))
}

fn parameters(c: &mut Criterion) {
    let (len, mut rng, mut plain) = (len_or(1 << 15), Rng::new(2), Rng::new(3));
    let mut between =
        |low, high| rng.draw_vec(Uniform::<f32>::new(low, high).unwrap(), len).unwrap();
    let (means, stds) = (between(-5.0, 5.0), between(0.1, 2.0));
    race(
        c,
        ("a mean and a deviation each, normal f32", len),
        || Normal::<f32>::each((&means, &stds)),
        |rng, out| {
            for ((x, &mean), &std) in out.iter_mut().zip(&means).zip(&stds) {
                *x = rand_distr::Normal::new(mean, std).unwrap().sample(rng);
            }
        },
    )
    .time("a plain fill", |out| plain.fill(Normal::standard(), out).unwrap());
    let highs = between(5.5, 9.0);
    race(
        c,
        ("bounds each, uniform f32", len),
        || Uniform::<f32>::each((&means, &highs)),
        |rng, out| {
            for ((x, &low), &high) in out.iter_mut().zip(&means).zip(&highs) {
                *x = rng.random_range(low..high);
            }
        },
    )
    .time("a plain fill", |out| plain.fill(Uniform::standard(), out).unwrap());
    race(
        c,
        ("a rate each, exponential f32", len),
        || Exponential::<f32>::each(&stds),
        |rng, out| {
            for (x, &rate) in out.iter_mut().zip(&stds) {
                *x = rand_distr::Exp::new(rate).unwrap().sample(rng);
            }
        },
    )
    .time("a plain fill", |out| plain.fill(Exponential::standard(), out).unwrap());
    for (low, high) in [(1.0, 20.0), (0.1, 5.0)] {
        let (shapes, work) =
            (between(low, high), format!("a shape each from {low} to {high}, gamma f32"));
        race(
            c,
            (&work, len),
            || Gamma::each((&shapes, 1.0)),
            |rng, out| {
                out.iter_mut().zip(&shapes).for_each(|(x, &shape)| {
                    *x = rand_distr::Gamma::new(shape, 1.0).unwrap().sample(rng)
                });
            },
        );
    }
    let logarithms = between(0.1f32.ln(), 200f32.ln()).into_iter().map(f32::exp).collect();
    for (spread, rates) in [("evenly", between(0.1, 200.0)), ("by logarithm", logarithms)] {
        let rates: Vec<_> = rates.into_iter().map(f64::from).collect();
        race(
            c,
            (&format!("a rate each from 0.1 to 200 {spread}, poisson"), len),
            || Poisson::each(&rates),
            |rng, out| {
                out.iter_mut().zip(&rates).for_each(|(x, &rate)| {
                    *x = rand_distr::Poisson::new(rate).unwrap().sample(rng) as u64
                });
            },
        );
    }
}

fn logits<T: Real<Wide = f32>>(c: &mut Criterion) {
    let (len, mut rng) = (32 * 128_000, Rng::new(black_box(1)));
    let logits = rng.draw_vec(Normal::<T>::new(0.0, 3.0).unwrap(), len).unwrap();
    let sample = |top_k, top_p| {
        let requests = Vec::from_iter(
            (0..32).map(|seed| Request::new(seed, 0, 0.8).top_k(top_k).top_p(top_p)),
        );
        sample_logits(black_box(&logits), &requests, &mut [0u32; 32]).unwrap();
    };
    Fills::of_len(c, &format!("32 rows of 128,000 {} logits", T::DTYPE), len)
        .time("isorand", |_| sample(0, 1.0))
        .time("top-k 50 and top-p 0.9", |_| sample(50, 0.9))
        .time("top-p 0.9", |_| sample(0, 0.9))
        .time("the Gumbel fill alone", |out| rng.fill(Gumbel::<f32>::standard(), out).unwrap());
}

/// `rand_distr` has no multinomial or multivariate normal, so those peers are the loops that its user would write.
fn vectors(c: &mut Criterion) {
    let len = len_or(30_000).next_multiple_of(30);
    for shape in [0.05, 2.0] {
        let alpha = [shape; 10];
        let (ours, theirs) = (
            Dirichlet::<f64>::new(&alpha).unwrap(),
            rand_distr::multi::Dirichlet::new(&alpha).unwrap(),
        );
        race(
            c,
            (&format!("dirichlet of 10 at {shape} f64"), len),
            || &ours,
            |rng, out| {
                out.chunks_mut(10).for_each(|shares| theirs.sample_to_slice(rng, shares));
            },
        );
    }
    let ours = MultivariateHypergeometric::new(&[50.0; 10], 100).unwrap();
    race(
        c,
        ("multivariate hypergeometric of 100 in 10", len),
        || &ours,
        |rng, out| {
            for counts in out.chunks_mut(10) {
                counts.iter_mut().zip((1..=10).rev()).fold(100, |left, (count, colors)| {
                    *count =
                        rand_distr::Hypergeometric::new(50 * colors, 50, left).unwrap().sample(rng);
                    left - *count
                });
            }
        },
    );
    let ours = Permuted::new(10).unwrap();
    race(
        c,
        ("permuted vectors of 10", len),
        || &ours,
        |rng, out| {
            for order in out.chunks_mut(10) {
                order.iter_mut().zip(0u64..).for_each(|(entry, k)| *entry = k);
                rand::seq::SliceRandom::shuffle(order, rng);
            }
        },
    );
    for trials in [100, 100_000] {
        let ours = Multinomial::new(trials, &[1.0; 10]).unwrap();
        race(
            c,
            (&format!("multinomial of {trials} in 10"), len),
            || &ours,
            |rng, out| {
                for counts in out.chunks_mut(10) {
                    counts.iter_mut().zip((1..=10).rev()).fold(
                        trials,
                        |left, (count, categories)| {
                            *count = rand_distr::Binomial::new(left, 1.0 / f64::from(categories))
                                .unwrap()
                                .sample(rng);
                            left - *count
                        },
                    );
                }
            },
        );
    }
    let covariance: Vec<_> = (0..100).map(|i| if i % 11 == 0 { 1.0 } else { 0.3 }).collect();
    let (ours, lower) =
        (MultivariateNormal::<f64>::new(&[0.0; 10], &covariance).unwrap(), black_box(&covariance));
    race(
        c,
        ("multivariate normal of 10 f64", len),
        || &ours,
        |rng, out| {
            for vector in out.chunks_mut(10) {
                let z: [f64; 10] = std::array::from_fn(|_| StandardNormal.sample(rng));
                for (i, x) in vector.iter_mut().enumerate() {
                    *x = lower[10 * i..][..=i].iter().zip(&z).map(|(l, z)| l * z).sum();
                }
            }
        },
    );
    let [circle, sphere] = [2, 3].map(|len| Sphere::<f64>::new(len).unwrap());
    race(
        c,
        ("circle f64", len),
        || &circle,
        |rng, out| out.as_chunks_mut().0.fill_with(|| rand_distr::UnitCircle.sample(rng)),
    );
    race(
        c,
        ("sphere f64", len),
        || &sphere,
        |rng, out| out.as_chunks_mut().0.fill_with(|| rand_distr::UnitSphere.sample(rng)),
    );
}

fn choices(c: &mut Criterion) {
    let len = len_or(10_000);
    let weights =
        Rng::new(2).draw_vec(Exponential::<f64>::standard(), (10 * len).min(1 << 25)).unwrap();
    let [equal, weighted] = [Choice::of(100 * len as u64), Choice::weighted(&weights)]
        .map(|choice| choice.unwrap().without_replacement());
    let copy = |indices: index::IndexVec, out: &mut [u64]| {
        out.iter_mut().zip(indices).for_each(|(x, i)| *x = i as u64)
    };
    race(
        c,
        ("choice of 1 in 100", len),
        || &equal,
        |rng, out| copy(index::sample(rng, 100 * len, out.len()), out),
    );
    race(
        c,
        ("choice of 1 in 10 weights", len.min(weights.len() / 10)),
        || &weighted,
        |rng, out| {
            copy(
                index::sample_weighted(rng, weights.len(), |i| weights[i], out.len()).unwrap(),
                out,
            );
        },
    );
}

/// `scripts/time_cpu_peers.py` adds SciPy to the groups of f64s.
fn sobol(c: &mut Criterion) {
    let mut rng = Rng::new(black_box(1));
    for dimensions in [1, 2, 3, 5, 64, 1000] {
        let bytes = 4 * len_or(1 << 20).next_multiple_of(dimensions);
        let sobol = Sobol::<f32>::new(dimensions as u64).unwrap();
        let normal = SobolNormal::<f32>::new(dimensions as u64).unwrap();
        Fills::new(c, &format!("Sobol f32 in {dimensions} dimensions"), bytes)
            .time("isorand", |out| rng.fill_array(&sobol, out).unwrap())
            .time("plain", |out| sobol.fill_plain(out).unwrap())
            .time("normal", |out| rng.fill_array(&normal, out).unwrap())
            .time("native uniform", |out| rng.fill(Uniform::standard(), out).unwrap());
    }
    for dimensions in [2, 64, 1024].into_iter().filter(|_| !is_wide()) {
        let sobol = Sobol::<f64>::new(dimensions).unwrap();
        Fills::new(c, &format!("plain Sobol f64 in {dimensions} dimensions"), 8 << 20)
            .time("isorand", |out| sobol.fill_plain(out).unwrap());
    }
}
