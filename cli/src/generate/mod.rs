//! `isorand generate`: the native streams.

mod choice;

use anyhow::{Context, Result, anyhow};
use clap::{Args, ValueEnum};
use isorand::distributions::{Categorical, Permutation};
use isorand::gpu::Kernel;
use isorand::native::Native;
use isorand::{Distribution, Key, Number, ParameterError, Philox4x32, Tabled, Threefry4x64};

use self::choice::Choice;
use crate::format::Print;
use crate::job::Job;
use crate::number::{List, integer, integers};
use crate::options::Draw;

/// Print values of a distribution
#[derive(Args)]
#[command(subcommand_value_name = "DISTRIBUTION", subcommand_help_heading = "Distributions")]
#[command(after_help = EXAMPLES)]
pub struct Generate {
    #[command(subcommand)]
    distribution: Choice,

    /// The seed, from 0 to 2^64 - 1 [required]
    #[arg(long, global = true, value_name = "S", value_parser = integer::<u64>)]
    seed: Option<u64>,

    /// The stream of that seed
    #[arg(long, global = true, value_name = "N", default_value = "0", value_parser = integer::<u64>)]
    stream: u64,

    /// Use child I of the key, then its child J, and so on
    #[arg(long, global = true, value_name = "I,J,..", value_parser = integers::<u64>)]
    derive: Option<List<u64>>,

    /// The generator
    #[arg(long, global = true, value_enum, default_value_t = Generator::Philox4x32)]
    generator: Generator,

    #[command(flatten)]
    pub draw: Draw,
}

const EXAMPLES: &str = "\
Examples:
  isorand generate normal --seed 42 --count 8
  isorand generate gamma --shape 2.5 --scale 2 --dtype f64 --seed 42 --count 8
  isorand generate permutation --size 1e12 --seed 42 --skip 1000 --count 8
  isorand generate bits --seed 7 --derive 3,1 --skip 1e12 --count 1e9 --format raw -o bits.bin";

#[derive(Clone, Copy, ValueEnum)]
enum Generator {
    Philox4x32,
    Threefry4x64,
}

/// Evaluates `$body` with `$G` as the type that a [`Generator`] names.
macro_rules! with_generator {
    ($generator:expr, $G:ident => $body:expr) => {
        match $generator {
            Generator::Philox4x32 => {
                type $G = Philox4x32;
                $body
            }
            Generator::Threefry4x64 => {
                type $G = Threefry4x64;
                $body
            }
        }
    };
}

impl Generate {
    pub fn job(&self) -> Result<Job> {
        // The refused value was rounded to f32, so it may not look like the one that was typed.
        self.distribution.job(self).map_err(|error| match error.downcast_ref() {
            Some(ParameterError { found: Number::Single(_), .. }) => {
                anyhow!("{error} (parameters are rounded to f32 unless --dtype is f64)")
            }
            _ => error,
        })
    }

    fn key(&self) -> Result<Key> {
        let root = Key { seed: self.seed.context("give a seed with --seed")?, stream: self.stream };
        Ok(self.derive.iter().flat_map(|path| &path.0).fold(root, |key, &index| key.derive(index)))
    }

    fn of<T: Print, D>(&self, distribution: D) -> Result<Job>
    where
        D: Distribution<Value = T> + Sync + 'static,
        Native<Philox4x32, D>: Kernel<T>,
        Native<Threefry4x64, D>: Kernel<T>,
    {
        with_generator!(self.generator, G => {
            Job::stream(&self.draw, Native::<G, D>::new(self.key()?, distribution))
        })
    }

    fn categorical(&self, weights: &[f64]) -> Result<Job> {
        let mut table = vec![0; Categorical::table_len(weights.len())];
        // The job owns the table, and lends it to each chunk.
        let bare = Categorical::new(weights, &mut table)?.with_table(());
        let key = self.key()?;
        with_generator!(self.generator, G => Job::chunked(&self.draw, move |device, start, out| {
            let stream = Native::<G, _>::new(key, bare.with_table(&table[..]));
            Ok(isorand::fill(&stream, start, &mut device.output::<u32>(out))?)
        }))
    }

    fn permutation(&self, size: u64) -> Result<Job> {
        let order =
            with_generator!(self.generator, G => Permutation::new::<G>(self.key()?, 0, size));
        Job::stream(&self.draw.or_up_to(size), order)
    }
}
