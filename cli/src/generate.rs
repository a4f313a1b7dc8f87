//! `isorand generate`: the native streams.

use anyhow::{Context, Result};
use clap::{Args, Subcommand, ValueEnum};
use isorand::distributions::{Bits, Normal, Uniform};
use isorand::gpu::Kernel;
use isorand::native::Native;
use isorand::{Distribution, Key, Philox4x32, Threefry4x64, bf16, f16};

use crate::format::Print;
use crate::job::Job;
use crate::number::{Float, List, integer, integers};
use crate::options::{Draw, with_dtype};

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
  isorand generate bits --seed 7 --derive 3,1 --skip 1e12 --count 1e9 --format raw -o bits.bin";

#[derive(Clone, Copy, ValueEnum)]
enum Generator {
    Philox4x32,
    Threefry4x64,
}

#[derive(Subcommand)]
enum Choice {
    /// The generator's words (u32, u64)
    Bits,
    /// Uniform on [low, high) (f32, f64, f16, bf16)
    Uniform {
        /// The least value
        #[arg(long, default_value = "0")]
        low: Float,
        /// The bound, which is excluded
        #[arg(long, default_value = "1")]
        high: Float,
    },
    /// Normal (f32, f64, f16, bf16)
    Normal {
        /// The mean
        #[arg(long, default_value = "0")]
        mean: Float,
        /// The standard deviation
        #[arg(long, default_value = "1")]
        std: Float,
    },
}

impl Generate {
    pub fn job(&self) -> Result<Job> {
        let draw = &self.draw;
        match self.distribution {
            Choice::Bits => with_dtype!(draw, T in [u32, u64] => self.of(Bits::<T>::new())),
            Choice::Uniform { low, high } => with_dtype!(draw, T in [f32, f64, f16, bf16] => {
                self.of(Uniform::<T>::new(low.get(), high.get())?)
            }),
            Choice::Normal { mean, std } => with_dtype!(draw, T in [f32, f64, f16, bf16] => {
                self.of(Normal::<T>::new(mean.get(), std.get())?)
            }),
        }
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
        let (draw, key) = (&self.draw, self.key()?);
        match self.generator {
            Generator::Philox4x32 => {
                Job::stream(draw, Native::<Philox4x32, D>::new(key, distribution))
            }
            Generator::Threefry4x64 => {
                Job::stream(draw, Native::<Threefry4x64, D>::new(key, distribution))
            }
        }
    }
}
