//! `isorand generate`: the native streams.

mod arguments;
mod distribution;
mod tokens;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use isorand::Key;
use isorand_dynamic::{Family, Generator, TOKEN_DTYPES};

use self::arguments::Arguments;
use self::tokens::Tokens;
use crate::job::Job;
use crate::number::{List, integer, integers};
use crate::options::Draw;
use crate::parameters::{about, flag};

/// Print values of a distribution
#[derive(Args)]
#[command(subcommand_value_name = "DISTRIBUTION", subcommand_help_heading = "Distributions")]
#[command(after_help = EXAMPLES, subcommands = commands())]
#[command(subcommand_required = true, arg_required_else_help = true, next_display_order = 100)]
pub struct Generate {
    /// The seed, from 0 to 2^64 - 1 [required, except with --no-scramble]
    #[arg(long, global = true, value_name = "S", value_parser = integer::<u64>)]
    seed: Option<u64>,

    /// The stream of that seed
    #[arg(long, global = true, value_name = "N", default_value = "0", value_parser = integer::<u64>)]
    stream: u64,

    /// Use child I of the key, then its child J, and so on
    #[arg(long, global = true, value_name = "I,J,..", value_parser = integers::<u64>)]
    derive: Option<List<u64>>,

    /// The generator
    #[arg(long, global = true, default_value = Generator::default().name(), value_parser = generator())]
    generator: Generator,

    #[command(flatten)]
    pub draw: Draw,
}

fn commands() -> impl Iterator<Item = Command> {
    let about = about("A token from each row of logits", TOKEN_DTYPES);
    let tokens = Tokens::augment_args(Command::new("tokens")).about(about);
    Family::all().iter().map(distribution::command).chain([tokens])
}

const EXAMPLES: &str = "\
Examples:
  isorand generate normal --seed 42 --count 8
  isorand generate gamma --shape 2.5 --scale 2 --dtype f64 --seed 42 --count 8
  isorand generate normal --seed 42 --dims 4096,11008 --part :,2752:5504 -o shard.npy
  isorand generate normal --seed 42 --dims 1e12,3 --part @tags.npy,: -o kicks.npy
  isorand generate poisson --rate @rates.npy --seed 42 -o counts.npy
  isorand generate multivariate-normal --mean 0,0 --cov '2,1;1,2' --seed 42 --count 8
  isorand generate choice --population 49 --no-replace --seed 42 --count 6
  isorand generate sobol --dims 1024,8 --seed 42 -o points.npy
  isorand generate tokens --logits @logits.npy --temperature 0.8 --top-p 0.9 --seeds 7,8,9 --step 31
  isorand generate stochastic-round --x @weights.npy --dtype f16 --seed 42 -o rounded.npy
  isorand generate permutation --size 1e12 --seed 42 --skip 1000 --count 8
  isorand generate bits --seed 7 --derive 3,1 --skip 1e12 --count 1e9 --format raw -o bits.bin

A parameter may be @FILE.npy, which is broadcast against the output by NumPy's rules.";

fn generator() -> impl TypedValueParser<Value = Generator> {
    PossibleValuesParser::new(Generator::ALL.map(Generator::name)).try_map(|name| name.parse())
}

impl Generate {
    /// The values of the subcommand `name`, which has these `options` of its own.
    pub fn job(&self, name: &str, options: &ArgMatches) -> Result<Job> {
        let Ok(family) = Family::named(name) else {
            let keys = (self.generator, Box::new(self.key()) as _);
            return Tokens::from_arg_matches(options)?.job(&self.draw, self.seed, keys);
        };
        // Plain Sobol points read no key.
        let seed = self.seed.or((flag(options, "scramble") == Some(false)).then_some(0));
        let key = self.key()(seed.context("give a seed with --seed")?);
        let given = distribution::arguments(family, options, &self.draw)?;
        Arguments::new(family, self.generator, key, given).job(&self.draw)
    }

    /// The key that `--stream` and `--derive` make of a seed.
    fn key(&self) -> impl Fn(u64) -> Key + use<> {
        let (stream, List(path)) = (self.stream, self.derive.clone().unwrap_or_default());
        move |seed| path.iter().fold(Key { seed, stream }, |key, &index| key.derive(index))
    }
}
