//! `numpy-legacy.*`: `np.random.seed`.

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use isorand::like::numpy::RandomState;
use isorand_dynamic::with_dtype;

use super::parameters::{Bounds, Population, Span, Spread};
use super::sequential::{self, at_once, listed, on_cpu};
use super::state::Exported;
use super::{Like, numpy};
use crate::job::Job;
use crate::number::{List, integers};

#[derive(Subcommand)]
pub enum Function {
    /// Uniforms in [0, 1) after np.random.seed (f64)
    #[command(name = "numpy-legacy.rand", aliases = ["numpy-legacy.random", "numpy-legacy.random_sample"])]
    Rand(Options),
    /// Uniforms after np.random.seed (f64)
    #[command(name = "numpy-legacy.uniform")]
    Uniform(With<Bounds>),
    /// Standard normals after np.random.seed (f64)
    #[command(name = "numpy-legacy.randn", alias = "numpy-legacy.standard_normal")]
    Randn(Options),
    /// Normals after np.random.seed (f64)
    #[command(name = "numpy-legacy.normal")]
    Normal(With<Spread>),
    /// Integers after np.random.seed (i64, any integer, bool)
    #[command(name = "numpy-legacy.randint")]
    Randint(With<Span>),
    /// A permutation after np.random.seed (i64)
    #[command(name = "numpy-legacy.permutation", visible_alias = "numpy-legacy.shuffle")]
    Permutation(Options),
    /// A sample of indices after np.random.seed (i64)
    #[command(name = "numpy-legacy.choice")]
    Choice(With<Population>),
}

type With<P> = super::With<Options, P>;

#[derive(Args)]
pub struct Options {
    /// In place of --seed: an array to seed with
    #[arg(long, value_name = "W,..", value_parser = integers::<u32>, conflicts_with = "state")]
    seed_array: Option<List<u32>>,

    #[command(flatten)]
    exported: Exported,
}

impl Function {
    pub fn job(&self, like: &Like) -> Result<Job> {
        let (draw, dtype) = (&like.draw, like.draw.dtype);
        let mut g = match self {
            Self::Rand(options) | Self::Randn(options) | Self::Permutation(options) => options,
            Self::Uniform(With { options, .. })
            | Self::Normal(With { options, .. })
            | Self::Randint(With { options, .. })
            | Self::Choice(With { options, .. }) => options,
        }
        .generator(like)?;
        match *self {
            Self::Rand(_) => {
                with_dtype!(dtype, T in [f64] => on_cpu::<T>(draw, move |out| g.uniform(0.0, 1.0, out)))
            }
            Self::Uniform(With { own, .. }) => with_dtype!(dtype, T in [f64] => {
                on_cpu::<T>(draw, move |out| g.uniform(own.get().0, own.get().1, out))
            }),
            Self::Randn(_) => {
                with_dtype!(dtype, T in [f64] => on_cpu::<T>(draw, move |out| g.randn(out)))
            }
            Self::Normal(With { own, .. }) => with_dtype!(dtype, T in [f64] => {
                on_cpu::<T>(draw, move |out| g.normal(own.loc.get(), own.scale.get(), out))
            }),
            Self::Randint(With { own, .. }) => {
                with_dtype!(dtype, T in [i64, u64, i32, u32, i16, u16, i8, u8, bool] => {
                    numpy::integers::<T>(draw, move |device, out| Ok(sequential::cpu(device).map(|_| g.randint(own.low, own.high, out))??))
                })
            }
            Self::Permutation(_) => {
                with_dtype!(dtype, T in [i64] => listed::<T>(draw, move |n| g.permutation(n)))
            }
            Self::Choice(With { ref own, .. }) => with_dtype!(dtype, T in [i64] => {
                own.with(true, |a, how| sequential::require_holdable(if how.replace { 0 } else { a }))?;
                let own = own.clone();
                at_once::<T>(draw, move |out| own.with(true, |a, how| g.choice(a, how, out)))
            }),
        }
    }
}

impl Options {
    fn generator(&self, like: &Like) -> Result<RandomState> {
        if let Some(List(words)) = &self.seed_array {
            ensure!(like.seed.is_none(), "--seed and --seed-array cannot be used together");
            return Ok(RandomState::from_words(words)?);
        }
        let seeded =
            || like.seed("from 0 to 2^32 - 1", |seed| seed.try_into().ok()).map(RandomState::new);
        self.exported.legacy(like)?.map_or_else(seeded, Ok)
    }
}
