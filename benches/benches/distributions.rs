//! Bulk fills of each distribution, beside `rand_distr` on `SmallRng`.

use std::hint::black_box;
use std::ops::Range;

use criterion::Criterion;
use isorand::distributions::*;
use isorand::{Distribution, Element, ParameterError, Rng};
use isorand_benches::{Fills, one_core};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand_distr::num_traits::Float;
use rand_distr::weighted::WeightedAliasIndex;
use rand_distr::{Distribution as _, Open01, StandardNormal};

fn main() {
    let c = &mut one_core();
    whole_numbers(c);
    floats(c);
    counts(c);
    orders(c);
    c.final_summary();
}

/// Times fills of `ours`, and a loop over `theirs`.
fn race<T: Element>(
    c: &mut Criterion,
    work: &str,
    ours: impl Distribution<Value = T> + Sync,
    theirs: impl rand_distr::Distribution<T>,
) {
    let mut rng = Rng::new(black_box(1));
    Fills::in_cache(c, work)
        .time("isorand", |out| rng.fill(black_box(ours), out).unwrap())
        .rand_distr(black_box(theirs))
        .one_mkl();
}

/// Times fills of what `rand_distr` lacks. The wide benchmark has them beside NumPy's.
fn alone<T: Element>(
    c: &mut Criterion,
    work: &str,
    ours: Result<impl Distribution<Value = T> + Sync, ParameterError>,
) {
    let (mut rng, ours) = (Rng::new(black_box(1)), ours.unwrap());
    Fills::in_cache(c, work).time("isorand", |out| rng.fill(black_box(ours), out).unwrap());
}

fn whole_numbers(c: &mut Criterion) {
    let (ours, theirs) = (Integers::new(0, 1000u32), rand_distr::Uniform::new(0, 1000));
    race(c, "u32 below 1000", ours.unwrap(), theirs.unwrap());
    let (ours, theirs) = (Integers::new(0, 1000i64), rand_distr::Uniform::new(0, 1000));
    race(c, "i64 below 1000", ours.unwrap(), theirs.unwrap());
    let (ours, theirs) = (Integers::new(0, 1u64 << 50), rand_distr::Uniform::new(0, 1 << 50));
    race(c, "u64 of 50 bits", ours.unwrap(), theirs.unwrap());
    let trial = rand_distr::Bernoulli::new(0.9).unwrap();
    race(c, "bernoulli", Bernoulli::new(0.9).unwrap(), trial);
    race(c, "bernoulli mask", BernoulliMask::new(0.9).unwrap(), Packed(trial));

    let weights: Vec<f64> = (1..=1000).map(|rank| 1.0 / f64::from(rank)).collect();
    let mut table = vec![0; Categorical::table_len(weights.len())];
    let ours = Categorical::new(&weights, &mut table).unwrap();
    let theirs = WeightedAliasIndex::new(weights).unwrap().map(|index| index as u32);
    race(c, "categorical of 1000", ours, theirs);
}

fn floats(c: &mut Criterion) {
    /// Races the distributions of the same parameters, in both precisions.
    macro_rules! both {
        ($($work:literal: $ours:ident, $theirs:expr, ($($x:expr),*);)*) => {$(
            let (ours, theirs) = ($ours::new($($x),*), $theirs($($x),*));
            race::<f32>(c, concat!($work, " f32"), ours.unwrap(), theirs.unwrap());
            let (ours, theirs) = ($ours::new($($x),*), $theirs($($x),*));
            race::<f64>(c, concat!($work, " f64"), ours.unwrap(), theirs.unwrap());
        )*};
    }
    both! {
        "exponential": Exponential, rand_distr::Exp::new, (1.5);
        "log-normal": LogNormal, rand_distr::LogNormal::new, (0.5, 1.5);
        "gumbel": Gumbel, rand_distr::Gumbel::new, (0.5, 1.5);
        "truncated normal": TruncatedNormal, Within::new, (0.0, 1.0, -2.0, 2.0);
        "gamma 0.5": Gamma, rand_distr::Gamma::new, (0.5, 1.5);
        "gamma 1": Gamma, rand_distr::Gamma::new, (1.0, 1.5);
        "gamma 2.5": Gamma, rand_distr::Gamma::new, (2.5, 1.5);
        "gamma 100": Gamma, rand_distr::Gamma::new, (100.0, 1.5);
        "beta 0.5 0.5": Beta, rand_distr::Beta::new, (0.5, 0.5);
        "beta 2 5": Beta, rand_distr::Beta::new, (2.0, 5.0);
        "chi-square 5": ChiSquare, rand_distr::ChiSquared::new, (5.0);
        "student t 5": StudentT, rand_distr::StudentT::new, (5.0);
        "cauchy": Cauchy, rand_distr::Cauchy::new, (0.5, 1.5);
        "laplace": Laplace, laplace, (0.5, 1.5);
        "logistic": Logistic, logistic, (0.5, 1.5);
        "weibull": Weibull, |shape, scale| rand_distr::Weibull::new(scale, shape), (2.5, 1.5);
        "pareto": Pareto, |shape, scale| rand_distr::Pareto::new(scale, shape), (2.5, 1.5);
        "rayleigh": Rayleigh, |scale| rand_distr::Weibull::new(scale, 2.0), (1.5);
        "power": Power, |shape| rand_distr::Beta::new(shape, 1.0), (5.0);
        "wald": Wald, rand_distr::InverseGaussian::new, (3.0, 2.0);
        "F 5 20": FisherF, rand_distr::FisherF::new, (5.0, 20.0);
        "triangular": Triangular, |left, mode, right| rand_distr::Triangular::new(left, right, mode), (0.0, 1.0, 3.0);
    }
    alone(c, "von Mises 4 f64", VonMises::new(1.0, 4.0));
    alone(c, "noncentral chi-square 3 20 f64", NoncentralChiSquare::new(3.0, 20.0));
    alone(c, "noncentral F 3 20 4 f64", NoncentralF::new(3.0, 20.0, 4.0));
}

fn counts(c: &mut Criterion) {
    for rate in [0.5, 4.0, 30.0, 60.0, 70.0, 1000.0] {
        let theirs = rand_distr::Poisson::new(rate).unwrap().map(|count: f64| count as u64);
        race(c, &format!("poisson {rate}"), Poisson::new(rate).unwrap(), theirs);
    }
    for (trials, p) in [(10, 0.3), (200, 0.4), (1_000_000, 0.3)] {
        let (ours, theirs) = (Binomial::new(trials, p), rand_distr::Binomial::new(trials, p));
        race(c, &format!("binomial {trials} {p}"), ours.unwrap(), theirs.unwrap());
    }
    for p in [0.001, 0.3, 0.9] {
        let (ours, theirs) = (Geometric::new(p), rand_distr::Geometric::new(p));
        race(c, &format!("geometric {p}"), ours.unwrap(), theirs.unwrap());
    }
    for (good, bad, sample) in [(30, 70, 20), (3_000_000, 5_000_000, 100_000)] {
        let (ours, theirs) = (
            Hypergeometric::new(good, bad, sample),
            rand_distr::Hypergeometric::new(good + bad, good, sample),
        );
        race(c, &format!("hypergeometric {good} {bad} {sample}"), ours.unwrap(), theirs.unwrap());
    }
    race(
        c,
        "zipf 2",
        Zipf::new(2.0).unwrap(),
        rand_distr::Zeta::new(2.0).unwrap().map(|k: f64| k as u64),
    );
    alone(c, "log series 0.9", LogSeries::new(0.9));
    for (successes, p) in [(5.0, 0.3), (5.0, 0.01)] {
        let theirs = Mixed(rand_distr::Gamma::new(successes, (1.0 - p) / p).unwrap());
        race(
            c,
            &format!("negative binomial {successes} {p}"),
            NegativeBinomial::new(successes, p).unwrap(),
            theirs,
        );
    }
}

fn orders(c: &mut Criterion) {
    let (mut ours, mut theirs) = (Rng::new(1), SmallRng::seed_from_u64(1));
    Fills::<u64>::in_cache(c, "permutation")
        .time("isorand", |out| {
            isorand::fill(&ours.permutation(out.len() as u64).unwrap(), 0, out).unwrap();
        })
        .time("rand", |out| {
            out.iter_mut().zip(0..).for_each(|(entry, i)| *entry = i);
            out.shuffle(&mut theirs);
        });
    Fills::<u64>::in_cache(c, "shuffle")
        .time("isorand", |items| ours.shuffle(items).unwrap())
        .time("rand", |items| items.shuffle(&mut theirs));
}

/// 32 trials in a word, as a user of `rand_distr` would write it.
struct Packed(rand_distr::Bernoulli);

impl rand_distr::Distribution<u32> for Packed {
    fn sample<R: rand::Rng + ?Sized>(&self, rng: &mut R) -> u32 {
        (0..32).fold(0, |mask, _| mask << 1 | u32::from(self.0.sample(rng)))
    }
}

/// A Laplace, as a user of `rand_distr` would write it.
fn laplace<F: Float>(location: F, scale: F) -> Option<impl rand_distr::Distribution<F>>
where
    Open01: rand_distr::Distribution<F>,
{
    let quantile = move |x: F| location - scale * x.signum() * (F::one() - x.abs()).ln();
    Some(Open01.map(move |u: F| quantile(u + u - F::one())))
}

/// A logistic, as a user of `rand_distr` would write it.
fn logistic<F: Float>(location: F, scale: F) -> Option<impl rand_distr::Distribution<F>>
where
    Open01: rand_distr::Distribution<F>,
{
    Some(Open01.map(move |u: F| location + scale * (u / (F::one() - u)).ln()))
}

/// A negative binomial, as a user of `rand_distr` would write it: a Poisson whose rate is this gamma.
struct Mixed(rand_distr::Gamma<f64>);

impl rand_distr::Distribution<u64> for Mixed {
    fn sample<R: rand::Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        rand_distr::Poisson::new(self.0.sample(rng)).unwrap().sample(rng) as u64
    }
}

/// A truncated normal, as a user of `rand_distr` would write it.
struct Within<F>(F, F, Range<F>);

impl<F: PartialOrd> Within<F> {
    fn new(mean: F, std: F, low: F, high: F) -> Option<Self> {
        (low < high).then_some(Self(mean, std, low..high))
    }
}

impl<F: Float> rand_distr::Distribution<F> for Within<F>
where
    StandardNormal: rand_distr::Distribution<F>,
{
    fn sample<R: rand::Rng + ?Sized>(&self, rng: &mut R) -> F {
        let Self(mean, std, range) = self;
        loop {
            let x = *mean + *std * StandardNormal.sample(rng);
            if range.contains(&x) {
                return x;
            }
        }
    }
}
