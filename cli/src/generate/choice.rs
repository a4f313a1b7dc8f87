//! The distributions and their parameters. The first dtype that each lists is its default.

use anyhow::{Result, anyhow, ensure};
use clap::Subcommand;
use isorand::distributions::*;
use isorand::{bf16, f16};

use super::Generate;
use crate::job::Job;
use crate::number::{Float, List, integer, list};
use crate::options::with_dtype;

#[derive(Subcommand)]
pub enum Choice {
    /// The generator's words (u32, u64)
    Bits,
    /// Whole numbers in [low, high) (i64, and every other integer type)
    Integers {
        /// The least value
        #[arg(long, default_value = "0", value_parser = integer::<i128>)]
        low: i128,
        /// The bound, which is excluded
        #[arg(long, value_parser = integer::<i128>)]
        high: i128,
    },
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
    /// Normal, within [low, high) (f32, f64, f16, bf16)
    TruncatedNormal {
        /// The mean before truncation
        #[arg(long, default_value = "0")]
        mean: Float,
        /// The standard deviation before truncation
        #[arg(long, default_value = "1")]
        std: Float,
        /// The least value, which is not a multiple of the deviation
        #[arg(long, default_value = "-inf")]
        low: Float,
        /// The bound, which is excluded
        #[arg(long, default_value = "inf")]
        high: Float,
    },
    /// The exponential of a normal (f32, f64)
    LogNormal {
        /// The mean of the logarithm
        #[arg(long, default_value = "0")]
        mean: Float,
        /// The standard deviation of the logarithm
        #[arg(long, default_value = "1")]
        std: Float,
    },
    /// Exponential (f32, f64)
    Exponential {
        /// The rate, which is 1 / mean
        #[arg(long, default_value = "1")]
        rate: Float,
    },
    /// Gumbel, of maxima (f32, f64)
    Gumbel {
        /// The location
        #[arg(long, visible_alias = "location", default_value = "0")]
        mean: Float,
        /// The scale
        #[arg(long, default_value = "1")]
        scale: Float,
    },
    /// Gamma (f32, f64)
    Gamma {
        /// The shape
        #[arg(long)]
        shape: Float,
        /// The scale, which is 1 / rate
        #[arg(long, default_value = "1")]
        scale: Float,
    },
    /// Beta (f32, f64)
    Beta {
        /// The shape that draws values towards 1
        #[arg(long)]
        alpha: Float,
        /// The shape that draws values towards 0
        #[arg(long)]
        beta: Float,
    },
    /// 1 with chance p, and otherwise 0 (bool)
    Bernoulli {
        /// The chance of a 1
        #[arg(long, default_value = "0.5")]
        p: Float,
    },
    /// Words whose 32 bits are each 1 with chance p (u32)
    BernoulliMask {
        /// The chance of a 1
        #[arg(long, default_value = "0.5")]
        p: Float,
    },
    /// Poisson (u64)
    Poisson {
        /// The mean, up to 1e15
        #[arg(long, default_value = "1")]
        rate: Float,
    },
    /// The number of successes in some trials (u64)
    Binomial {
        /// The number of trials, up to 1e15
        #[arg(long, value_parser = integer::<u64>)]
        trials: u64,
        /// The chance that each succeeds
        #[arg(long, default_value = "0.5")]
        p: Float,
    },
    /// An index, with chance in proportion to its weight (u32)
    Categorical {
        /// The weights, which need not add up to 1
        #[arg(long, value_name = "W,..", value_parser = weights)]
        weights: List<f64>,
    },
    /// One order of the numbers below size (u64). --skip and --count select its entries
    Permutation {
        /// The number of entries
        #[arg(long, value_parser = integer::<u64>)]
        size: u64,
    },
}

impl Choice {
    pub fn job(&self, with: &Generate) -> Result<Job> {
        /// The job for `$distribution`, with `$T` as the dtype.
        macro_rules! job {
            ($T:ident in $dtypes:tt => $distribution:expr) => {
                with_dtype!(with.draw, $T in $dtypes => with.of::<$T, _>($distribution))
            };
        }
        match *self {
            Self::Bits => job!(T in [u32, u64] => Bits::<T>::new()),
            Self::Integers { low, high } => {
                job!(T in [i64, i8, i16, i32, u8, u16, u32, u64] => integers::<T>(low, high)?)
            }
            Self::Uniform { low, high } => {
                job!(T in [f32, f64, f16, bf16] => Uniform::<T>::new(low.get(), high.get())?)
            }
            Self::Normal { mean, std } => {
                job!(T in [f32, f64, f16, bf16] => Normal::<T>::new(mean.get(), std.get())?)
            }
            Self::TruncatedNormal { mean, std, low, high } => job!(T in [f32, f64, f16, bf16] => {
                TruncatedNormal::<T>::new(mean.get(), std.get(), low.get(), high.get())?
            }),
            Self::LogNormal { mean, std } => {
                job!(T in [f32, f64] => LogNormal::<T>::new(mean.get(), std.get())?)
            }
            Self::Exponential { rate } => {
                job!(T in [f32, f64] => Exponential::<T>::new(rate.get())?)
            }
            Self::Gumbel { mean, scale } => {
                job!(T in [f32, f64] => Gumbel::<T>::new(mean.get(), scale.get())?)
            }
            Self::Gamma { shape, scale } => {
                job!(T in [f32, f64] => Gamma::<T>::new(shape.get(), scale.get())?)
            }
            Self::Beta { alpha, beta } => {
                job!(T in [f32, f64] => Beta::<T>::new(alpha.get(), beta.get())?)
            }
            Self::Bernoulli { p } => job!(T in [bool] => Bernoulli::new(p.get())?),
            Self::BernoulliMask { p } => job!(T in [u32] => BernoulliMask::new(p.get())?),
            Self::Poisson { rate } => job!(T in [u64] => Poisson::new(rate.get())?),
            Self::Binomial { trials, p } => job!(T in [u64] => Binomial::new(trials, p.get())?),
            Self::Categorical { ref weights } => {
                with_dtype!(with.draw, _T in [u32] => with.categorical(&weights.0))
            }
            Self::Permutation { size } => {
                with_dtype!(with.draw, _T in [u64] => with.permutation(size))
            }
        }
    }
}

/// The integers from `low` up to `high`, which may be one more than `T` holds.
fn integers<T: Integer + TryFrom<i128>>(low: i128, high: i128) -> Result<Integers<T>> {
    ensure!(low < high, "high must be above low, got {high}");
    let outside = |name, bound| anyhow!("{name} is outside the range of {}, got {bound}", T::DTYPE);
    let least = T::try_from(low).map_err(|_| outside("low", low))?;
    let greatest = T::try_from(high - 1).map_err(|_| outside("high", high))?;
    Ok(Integers::inclusive(least, greatest)?)
}

fn weights(text: &str) -> Result<List<f64>, String> {
    list(text, |weight| weight.parse().map(Float::get))
}
