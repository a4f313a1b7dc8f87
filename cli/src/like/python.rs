//! `python.*`: the module `random`. `--count` is the number of calls, or the length of a list.

use anyhow::Result;
use clap::{Args, Subcommand};
use isorand::like::python::Random;
use isorand::{DType, ParameterError};
use isorand_dynamic::with_dtype;

use super::sequential::{listed, on_cpu};
use super::state::Exported;
use super::{Like, With};
use crate::format::Print;
use crate::job::Job;
use crate::number::{Float, integer};
use crate::options::Draw;

#[derive(Subcommand)]
pub enum Function {
    /// Calls of random.random (f64)
    #[command(name = "python.random")]
    Random(Exported),
    /// Calls of random.uniform (f64)
    #[command(name = "python.uniform")]
    Uniform(With<Exported, Ends>),
    /// Calls of random.gauss (f64)
    #[command(name = "python.gauss")]
    Gauss(With<Exported, Gauss>),
    /// Calls of random.getrandbits (u64, u32)
    #[command(name = "python.getrandbits")]
    Getrandbits(With<Exported, Bits>),
    /// Calls of random.randrange (i64, u64)
    #[command(name = "python.randrange")]
    Randrange(With<Exported, Range>),
    /// Calls of random.randint (i64, u64)
    #[command(name = "python.randint")]
    Randint(With<Exported, Inclusive>),
    /// Calls of random.choice(range(N)) (i64, u64)
    #[command(name = "python.choice")]
    Choice(With<Exported, Population>),
    /// The list of the numbers below the size, after random.shuffle (i64)
    #[command(name = "python.shuffle")]
    Shuffle(Exported),
    /// random.sample(range(N), size) (i64)
    #[command(name = "python.sample")]
    Sample(With<Exported, Population>),
}

#[derive(Args, Clone, Copy)]
pub struct Ends {
    /// One bound
    #[arg(long, visible_alias = "low", default_value = "0")]
    a: Float,
    /// The other
    #[arg(long, visible_alias = "high", default_value = "1")]
    b: Float,
}

#[derive(Args, Clone, Copy)]
pub struct Gauss {
    /// The mean
    #[arg(long, visible_alias = "mean", default_value = "0")]
    mu: Float,
    /// The standard deviation
    #[arg(long, visible_alias = "std", default_value = "1")]
    sigma: Float,
}

#[derive(Args, Clone, Copy)]
pub struct Bits {
    /// The number of bits, up to the dtype's
    #[arg(long, value_parser = integer::<u32>)]
    k: u32,
}

#[derive(Args, Clone, Copy)]
pub struct Range {
    /// The first value of the range
    #[arg(long, default_value = "0", value_parser = integer::<i128>)]
    start: i128,
    /// The bound, which is excluded
    #[arg(long, value_parser = integer::<i128>)]
    stop: i128,
    /// The distance between its values
    #[arg(long, default_value = "1", value_parser = integer::<i128>)]
    step: i128,
}

#[derive(Args, Clone, Copy)]
pub struct Inclusive {
    /// The least value
    #[arg(long, value_parser = integer::<i128>)]
    a: i128,
    /// The greatest value
    #[arg(long, value_parser = integer::<i128>)]
    b: i128,
}

#[derive(Args, Clone, Copy)]
pub struct Population {
    /// The length of the sequence
    #[arg(long, visible_alias = "seq", value_name = "N", value_parser = integer::<u64>)]
    population: u64,
}

impl Function {
    pub fn job(&self, like: &Like) -> Result<Job> {
        let (draw, dtype) = (&like.draw, like.draw.dtype);
        let exported = match self {
            Self::Random(options) | Self::Shuffle(options) => options,
            Self::Uniform(With { options, .. })
            | Self::Gauss(With { options, .. })
            | Self::Getrandbits(With { options, .. })
            | Self::Randrange(With { options, .. })
            | Self::Randint(With { options, .. })
            | Self::Choice(With { options, .. })
            | Self::Sample(With { options, .. }) => options,
        };
        let seeded = || {
            like.seed("an integer", |seed| {
                Some(Random::from_words(&seed.magnitude().to_u32_digits()))
            })
        };
        let mut g = exported.python(like)?.map_or_else(seeded, Ok)?;
        match *self {
            Self::Random(_) => floats(like, move || g.random()),
            Self::Uniform(With { own, .. }) => {
                floats(like, move || g.uniform(own.a.get(), own.b.get()))
            }
            Self::Gauss(With { own, .. }) => {
                floats(like, move || g.gauss(own.mu.get(), own.sigma.get()))
            }
            Self::Getrandbits(With { own, .. }) => with_dtype!(dtype, T in [u64, u32] => {
                ParameterError::require(own.k <= T::BITS, "--k", own.k, "at most the dtype's bits")?;
                calls(draw, move || Ok(g.getrandbits(own.k)? as T))
            }),
            Self::Randrange(With { own, .. }) => integers(draw, g, own),
            Self::Randint(With { own, .. }) => {
                g.clone().randint(own.a, own.b)?;
                integers(draw, g, Range { start: own.a, stop: own.b + 1, step: 1 })
            }
            Self::Choice(With { own, .. }) => {
                ParameterError::require(own.population > 0, "--population", 0, "at least 1")?;
                integers(draw, g, Range { start: 0, stop: own.population.into(), step: 1 })
            }
            Self::Shuffle(_) => with_dtype!(dtype, T in [i64] => listed(draw, move |len| {
                let mut order = Vec::from_iter(0..len as T);
                g.shuffle(&mut order);
                Ok(order)
            })),
            Self::Sample(With { own, .. }) => {
                with_dtype!(dtype, T in [i64] => listed::<T>(draw, move |k| g.sample(own.population, k)))
            }
        }
    }
}

fn calls<T: Print>(
    draw: &Draw,
    mut next: impl FnMut() -> isorand::Result<T> + 'static,
) -> Result<Job> {
    on_cpu(draw, move |out: &mut [T]| {
        out.iter_mut().try_for_each(|value| next().map(|drawn| *value = drawn))
    })
}

fn floats(like: &Like, mut next: impl FnMut() -> f64 + 'static) -> Result<Job> {
    like.only::<f64>()?;
    calls(&like.draw, move || Ok(next()))
}

fn integers(draw: &Draw, mut generator: Random, Range { start, stop, step }: Range) -> Result<Job> {
    generator.clone().randrange(start, stop, step)?;
    let last = stop - step.signum();
    let is_unsigned = start.max(last) > i64::MAX.into();
    with_dtype!(draw.dtype.or(is_unsigned.then_some(DType::U64)), T in [i64, u64] => {
        for end in [start, last] {
            ParameterError::require(T::try_from(end).is_ok(), "each value", end, "within the dtype's range")?;
        }
        calls(draw, move || Ok(generator.randrange(start, stop, step)? as T))
    })
}
