//! `jax.*`

use anyhow::{Result, anyhow, ensure};
use clap::{Args, Subcommand, ValueEnum};
use isorand::DType;
use isorand::like::jax::{self, Key, Layout};
use isorand_dynamic::like::Jax;
use isorand_dynamic::with_dtype;

use super::parameters::{Bounds, Span};
use super::{Like, sequential};
use crate::job::Job;
use crate::number::{Float, List, integer, integers, list};

#[derive(Subcommand)]
pub enum Function {
    /// The two words of the key (u32)
    #[command(name = "jax.key_data")]
    KeyData(Options),
    /// An array of bits (u32, u64, u16, u8)
    #[command(name = "jax.bits")]
    Bits(Options),
    /// An array of uniforms (f32, f64, f16, bf16)
    #[command(name = "jax.uniform")]
    Uniform {
        #[command(flatten)]
        options: Options,
        #[command(flatten)]
        bounds: Bounds,
    },
    /// An array of normals (f32, f64, f16, bf16)
    #[command(name = "jax.normal")]
    Normal(Options),
    /// An array of normals between two bounds (f32, f64)
    #[command(name = "jax.truncated_normal", alias = "jax.truncated-normal")]
    TruncatedNormal {
        #[command(flatten)]
        options: Options,
        /// The lower bound
        #[arg(long)]
        low: Float,
        /// The upper bound
        #[arg(long)]
        high: Float,
    },
    /// An array of truth values (bool)
    #[command(name = "jax.bernoulli")]
    Bernoulli {
        #[command(flatten)]
        options: Options,
        /// The chance of 1
        #[arg(long, default_value = "0.5")]
        p: Float,
    },
    /// An array of integers (i32, u32, i64, u64)
    #[command(name = "jax.randint")]
    Randint {
        #[command(flatten)]
        options: Options,
        #[command(flatten)]
        span: Span,
    },
    /// A permutation (i32, i64)
    #[command(name = "jax.permutation")]
    Permutation(Options),
}

#[derive(Args)]
pub struct Options {
    /// In place of --seed: the two words of the key
    #[arg(long, value_name = "W0,W1", value_parser = integers::<u32>)]
    key: Option<List<u32>>,

    /// Steps from that key: split:N:I for split(key, N)[I], or fold_in:D
    #[arg(long, value_name = "STEP,..", value_parser = |text: &str| list(text, step))]
    derive: Option<List<Step>>,

    /// The layout before JAX 0.5: jax_threefry_partitionable off
    #[arg(long)]
    legacy: bool,

    /// jax_enable_x64: keep the seed's high half, and default to 64 bits. A 64-bit dtype implies it
    #[arg(long)]
    x64: bool,

    /// Where JAX ran, as jax.default_backend() names it. It changes a scaled uniform's last bits
    #[arg(long, value_enum, default_value_t = Backend::Cpu)]
    backend: Backend,
}

#[derive(Clone, Copy, ValueEnum)]
enum Backend {
    Cpu,
    #[value(alias = "cuda")]
    Gpu,
}

#[derive(Clone, Copy)]
enum Step {
    Split(u64, u64),
    FoldIn(u32),
}

fn step(text: &str) -> Result<Step, String> {
    super::step(text, "split:N:I or fold_in:D", |parts| {
        Ok(match parts {
            ["split", num, index] => Some(Step::Split(integer(num)?, integer(index)?)),
            ["fold_in" | "fold-in", data] => Some(Step::FoldIn(integer(data)?)),
            _ => None,
        })
    })
}

impl Function {
    pub fn job(&self, like: &Like) -> Result<Job> {
        let (options, function) = match *self {
            Self::KeyData(ref options) => {
                like.only::<u32>()?;
                return Job::values(Some(&like.draw), options.key(like)?.key_data().into());
            }
            Self::Permutation(ref options) => {
                let (draw, key) = (&like.draw, options.key(like)?);
                let dtype = draw.dtype.or(options.x64.then_some(DType::I64));
                return with_dtype!(dtype, T in [i32, i64] => {
                    sequential::whole::<T, _>(draw, move |device, n| Ok(jax::permutation(key, n, device)?))
                });
            }
            Self::Bits(ref options) => (options, Jax::Bits),
            Self::Uniform { ref options, bounds } => {
                (options, Jax::Uniform(bounds.get().0, bounds.get().1))
            }
            Self::Normal(ref options) => (options, Jax::Normal),
            Self::TruncatedNormal { ref options, low, high } => {
                (options, Jax::TruncatedNormal(low.get(), high.get()))
            }
            Self::Bernoulli { ref options, p } => (options, Jax::Bernoulli(p.get())),
            Self::Randint { ref options, span } => (options, Jax::Randint(span.low, span.high)),
        };
        let (draw, key) = (&like.draw, options.key(like)?);
        Job::any(draw, function.stream(key, draw.end()?, draw.dtype, options.x64)?)
    }
}

impl Options {
    fn key(&self, like: &Like) -> Result<Key> {
        let root = match &self.key {
            Some(List(words)) => {
                ensure!(like.seed.is_none(), "--seed and --key cannot be used together");
                let refusal = |_| anyhow!("--key must have 2 words, got {}", words.len());
                jax::wrap_key_data(words[..].try_into().map_err(refusal)?)
            }
            None => {
                let seed = like.seed("from -2^63 to 2^63 - 1", |seed| seed.try_into().ok())?;
                let x64 = self.x64 || like.draw.dtype.is_some_and(|dtype| dtype.size() == 8);
                if x64 { jax::key_x64(seed) } else { jax::key(seed) }
            }
        };
        let root = root.with_backend(match self.backend {
            Backend::Cpu => jax::Backend::Cpu,
            Backend::Gpu => jax::Backend::Gpu,
        });
        let mut key = if self.legacy { root.with_layout(Layout::Legacy) } else { root };
        for step in self.derive.iter().flat_map(|steps| &steps.0) {
            key = match *step {
                Step::Split(num, index) => key.split_nth(num, index)?,
                Step::FoldIn(data) => key.fold_in(data),
            };
        }
        Ok(key)
    }
}
