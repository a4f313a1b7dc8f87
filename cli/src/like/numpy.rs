//! `numpy-default.*` and `numpy.*`, which are one `Generator` on two bit generators.

use anyhow::{Result, bail, ensure};
use clap::{Args, Subcommand, ValueEnum};
use isorand::Device;
use isorand::like::numpy::{Bounded, Generator, SeedSequence};
use isorand_dynamic::with_dtype;
use num_bigint::{BigInt, BigUint};

use super::parameters::{Bounds, Population, Span, Spread};
use super::state::Exported;
use super::{Like, low_words, sequential};
use crate::format::Print;
use crate::job::Job;
use crate::number::{Float, List, integer, list};
use crate::options::Draw;

/// Declares the functions under a `$prefix`, whose bit generator is `$usual` unless another is named.
macro_rules! functions {
    ($name:ident, $prefix:literal, $of:literal, $usual:expr) => {
        #[derive(Subcommand)]
        pub enum $name {
            #[command(name = concat!($prefix, "random_raw"), alias = concat!($prefix, "random-raw"))]
            #[command(about = concat!("Words", $of, "(u64)"))]
            RandomRaw(Options),
            #[command(name = concat!($prefix, "random"), about = concat!("Uniforms in [0, 1)", $of, "(f64, f32)"))]
            Random(Options),
            #[command(name = concat!($prefix, "uniform"), about = concat!("Uniforms", $of, "(f64)"))]
            Uniform(With<Bounds>),
            #[command(name = concat!($prefix, "integers"), about = concat!("Integers", $of, "(i64, any integer, bool)"))]
            Integers(With<Range>),
            #[command(name = concat!($prefix, "standard_normal"), alias = concat!($prefix, "standard-normal"))]
            #[command(about = concat!("Standard normals", $of, "(f64, f32)"))]
            StandardNormal(Options),
            #[command(name = concat!($prefix, "normal"), about = concat!("Normals", $of, "(f64)"))]
            Normal(With<Spread>),
            #[command(name = concat!($prefix, "standard_exponential"), alias = concat!($prefix, "standard-exponential"))]
            #[command(about = concat!("Standard exponentials", $of, "(f64, f32)"))]
            StandardExponential(Options),
            #[command(name = concat!($prefix, "exponential"), about = concat!("Exponentials", $of, "(f64)"))]
            Exponential(With<Mean>),
            #[command(name = concat!($prefix, "permutation"), visible_alias = concat!($prefix, "shuffle"))]
            #[command(about = concat!("A permutation", $of, "(i64)"))]
            Permutation(Options),
            #[command(name = concat!($prefix, "choice"), about = concat!("A sample of indices", $of, "(i64)"))]
            Choice(With<Sample>),
        }

        impl $name {
            pub fn job(&self, like: &Like) -> Result<Job> {
                let (options, call) = match self {
                    Self::RandomRaw(options) => (options, Call::RandomRaw),
                    Self::Random(options) => (options, Call::Random),
                    Self::Uniform(with) => (&with.options, Call::Uniform(with.own)),
                    Self::Integers(with) => (&with.options, Call::Integers(with.own)),
                    Self::StandardNormal(options) => (options, Call::StandardNormal),
                    Self::Normal(with) => (&with.options, Call::Normal(with.own)),
                    Self::StandardExponential(options) => (options, Call::StandardExponential),
                    Self::Exponential(with) => (&with.options, Call::Exponential(with.own)),
                    Self::Permutation(options) => (options, Call::Permutation),
                    Self::Choice(with) => (&with.options, Call::Choice(with.own.clone())),
                };
                call.job(&like.draw, options.generator(like, $usual)?)
            }
        }
    };
}

functions!(OnDefault, "numpy-default.", " of default_rng ", BitGenerator::Pcg64);
functions!(OnPhilox, "numpy.", " of Generator(Philox), not default_rng ", BitGenerator::Philox);

enum Call {
    RandomRaw,
    Random,
    Uniform(Bounds),
    Integers(Range),
    StandardNormal,
    Normal(Spread),
    StandardExponential,
    Exponential(Mean),
    Permutation,
    Choice(Sample),
}

type With<P> = super::With<Options, P>;

#[derive(Args)]
pub struct Options {
    /// Steps from the seed's bit generator: spawn:I for child I, advance:N or jumped:N
    #[arg(long, value_name = "STEP,..", value_parser = |text: &str| list(text, step))]
    derive: Option<List<Step>>,

    /// Another bit generator than the function's own
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "state")]
    bit_generator: Option<BitGenerator>,

    #[command(flatten)]
    exported: Exported,
}

#[derive(Clone, Copy, ValueEnum)]
enum BitGenerator {
    Pcg64,
    Pcg64dxsm,
    Philox,
}

#[derive(Args, Clone, Copy)]
pub struct Range {
    #[command(flatten)]
    span: Span,
    /// Whether --high may be drawn
    #[arg(long)]
    endpoint: bool,
}

#[derive(Args, Clone, Copy)]
pub struct Mean {
    /// The mean
    #[arg(long, default_value = "1")]
    scale: Float,
}

#[derive(Args, Clone)]
pub struct Sample {
    #[command(flatten)]
    population: Population,
    /// NumPy's shuffle=False
    #[arg(long)]
    no_shuffle: bool,
}

#[derive(Clone, Copy)]
enum Step {
    Spawn(u64),
    Advance([u64; 4]),
    Jumped(u128),
}

fn step(text: &str) -> Result<Step, String> {
    let words = |text: &str| integer::<BigInt>(text).map(|number| low_words(&number));
    super::step(text, "spawn:I, advance:N or jumped:N", |parts| {
        Ok(match *parts {
            ["spawn", index] => Some(Step::Spawn(integer(index)?)),
            ["advance", delta] => Some(Step::Advance(words(delta)?)),
            ["jumped", jumps] => {
                let [low, high, ..] = words(jumps)?.map(u128::from);
                Some(Step::Jumped(high << 64 | low))
            }
            _ => None,
        })
    })
}

impl Call {
    fn job(self, draw: &Draw, mut g: Generator) -> Result<Job> {
        let dtype = draw.dtype;
        match self {
            Self::RandomRaw => with_dtype!(dtype, T in [u64] => {
                seeking::<T>(draw, g, |g, device, out| g.random_raw(&mut device.output(out)))
            }),
            Self::Random => with_dtype!(dtype, T in [f64, f32] => {
                seeking::<T>(draw, g, |g, device, out| g.random(&mut device.output(out)))
            }),
            Self::Uniform(bounds) => with_dtype!(dtype, T in [f64] => {
                let (low, high) = bounds.get();
                seeking::<T>(draw, g, move |g, device, out| g.uniform_on(device, low, high, out))
            }),
            Self::Integers(Range { span, endpoint }) => {
                with_dtype!(dtype, T in [i64, u64, i32, u32, i16, u16, i8, u8, bool] => {
                    ensure!(!endpoint || span.low <= span.high, "high must be at least low, got {}", span.high);
                    let high = span.high.saturating_add(endpoint.into());
                    integers::<T>(draw, move |device, out| Ok(g.integers_on(device, span.low, high, out)?))
                })
            }
            Self::StandardNormal => with_dtype!(dtype, T in [f64, f32] => {
                sequential::on_cpu::<T>(draw, move |out| g.standard_normal(out))
            }),
            Self::Normal(Spread { loc, scale }) => with_dtype!(dtype, T in [f64] => {
                sequential::on_cpu::<T>(draw, move |out| g.normal(loc.get(), scale.get(), out))
            }),
            Self::StandardExponential => with_dtype!(dtype, T in [f64, f32] => {
                sequential::on_cpu::<T>(draw, move |out| g.standard_exponential(out))
            }),
            Self::Exponential(Mean { scale }) => with_dtype!(dtype, T in [f64] => {
                sequential::on_cpu::<T>(draw, move |out| g.exponential(scale.get(), out))
            }),
            Self::Permutation => {
                with_dtype!(dtype, T in [i64] => sequential::listed::<T>(draw, move |n| g.permutation(n)))
            }
            Self::Choice(Sample { population, no_shuffle }) => with_dtype!(dtype, T in [i64] => {
                sequential::at_once::<T>(draw, move |out| population.with(!no_shuffle, |a, how| g.choice(a, how, out)))
            }),
        }
    }
}

/// One call of integers. Narrow ones share words, and what a call leaves of its last is dropped, so those are made whole.
pub fn integers<T: Print + Bounded>(
    draw: &Draw,
    mut fill: impl FnMut(&Device, &mut [T]) -> Result<()> + 'static,
) -> Result<Job> {
    if size_of::<T>() >= 4 {
        return sequential::call(draw, fill);
    }
    sequential::whole::<T, T>(draw, move |device, len| {
        let mut values = vec![T::default(); len];
        fill(device, &mut values).map(|()| values)
    })
}

/// Values that have a fixed position.
fn seeking<T: Print>(
    draw: &Draw,
    first: Generator,
    fill: impl Fn(&mut Generator, &Device, &mut [T]) -> isorand::Result<()> + 'static,
) -> Result<Job> {
    Job::chunked(draw, move |device, start, out| {
        let mut generator = first.clone();
        generator.skip::<T>(start);
        Ok(fill(&mut generator, device, out)?)
    })
}

impl Options {
    fn generator(&self, like: &Like, usual: BitGenerator) -> Result<Generator> {
        let seeded = |seed: SeedSequence| match self.bit_generator.unwrap_or(usual) {
            BitGenerator::Pcg64 => Generator::pcg64(seed),
            BitGenerator::Pcg64dxsm => Generator::pcg64dxsm(seed),
            BitGenerator::Philox => Generator::philox(seed),
        };
        let (mut generator, mut seed) = match self.exported.numpy(like)? {
            Some(generator) => (generator, None),
            None => {
                let entropy = like.seed("at least 0", |seed| BigUint::try_from(seed).ok())?;
                let seed = SeedSequence::from_words(&entropy.to_u32_digits());
                (seeded(seed.clone()), Some(seed))
            }
        };
        for step in self.derive.iter().flat_map(|steps| &steps.0) {
            match (*step, seed.clone()) {
                (Step::Advance(delta), _) => generator.advance_wide(delta),
                (Step::Jumped(jumps), _) => (generator, seed) = (generator.jumped(jumps), None),
                // A child starts afresh, whatever its parent had done.
                (Step::Spawn(index), Some(parent)) => {
                    let child =
                        parent.clone().with_spawn_key(&[parent.spawn_key(), &[index]].concat());
                    (generator, seed) = (seeded(child.clone()), Some(child));
                }
                (Step::Spawn(_), None) => {
                    bail!(
                        "spawn after jumped or --state is not reproducible: NumPy seeds such a generator from the operating system"
                    )
                }
            }
        }
        Ok(generator)
    }
}
