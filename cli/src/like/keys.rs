//! The options of the frameworks whose values are a function of a seed or a key.

use anyhow::{Result, anyhow, bail, ensure};
use clap::{Args, ValueEnum};
use isorand::like::jax::{self, Layout};
use isorand::like::{numba, tvm};
use isorand_dynamic::like::State;
use num_bigint::{BigInt, Sign};

use super::start::{Origin, Start, Steps, follow, low_words, steps};
use crate::number::{List, integer, integers};

#[derive(Args)]
pub struct Jax {
    /// In place of --seed: the two words of the key
    #[arg(long, value_name = "W0,W1", value_parser = integers::<u32>)]
    key: Option<List<u32>>,

    /// Steps from that key: split:N:I for split(key, N)[I], or fold_in:D
    #[arg(long, value_name = "STEP,..", value_parser = steps)]
    derive: Option<Steps>,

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

impl Start for Jax {
    fn state(&self, origin: &Origin) -> Result<State> {
        let root = match &self.key {
            Some(List(words)) => {
                ensure!(origin.seed.is_none(), "--seed and --key cannot be used together");
                let refusal = |_| anyhow!("--key must have 2 words, got {}", words.len());
                jax::wrap_key_data(words[..].try_into().map_err(refusal)?)
            }
            None => {
                let seed = origin.seed("from -2^63 to 2^63 - 1", |seed| seed.try_into().ok())?;
                let x64 = self.x64 || origin.draw.dtype.is_some_and(|dtype| dtype.size() == 8);
                if x64 { jax::key_x64(seed) } else { jax::key(seed) }
            }
        };
        let root = root.with_backend(match self.backend {
            Backend::Cpu => jax::Backend::Cpu,
            Backend::Gpu => jax::Backend::Gpu,
        });
        let mut key = if self.legacy { root.with_layout(Layout::Legacy) } else { root };
        follow(&self.derive, |step| {
            key = match step {
                ["split", num, index] => key.split_nth(integer(num)?, integer(index)?)?,
                ["fold_in" | "fold-in", data] => key.fold_in(integer(data)?),
                _ => bail!("expected split:N:I or fold_in:D"),
            };
            Ok(())
        })?;
        Ok(State::Jax { key, x64: self.x64 })
    }
}

#[derive(Args)]
pub struct Tvm {
    /// Steps from the seed's key: left, right, or generate:N for the key after N words
    #[arg(long, value_name = "STEP,..", value_parser = steps)]
    derive: Option<Steps>,
}

impl Start for Tvm {
    fn state(&self, origin: &Origin) -> Result<State> {
        let fits = |seed: &BigInt| seed.sign() != Sign::Minus && seed.bits() <= 256;
        let seed =
            origin.seed("from 0 to 2^256 - 1", |seed| fits(seed).then(|| low_words(seed)))?;
        let mut key = tvm::Key::from_seed(seed);
        follow(&self.derive, |step| {
            key = match step {
                ["left"] => tvm::threefry_split(key).0,
                ["right"] => tvm::threefry_split(key).1,
                ["generate", count] => tvm::threefry_generate(key, &[integer(count)?])?.0,
                _ => bail!("expected left, right or generate:N"),
            };
            Ok(())
        })?;
        Ok(State::Tvm(key))
    }
}

#[derive(Args)]
pub struct Numba {
    /// The number of the (first) state
    #[arg(long, value_name = "K", default_value = "0", value_parser = integer::<u64>)]
    subsequence: u64,
}

impl Start for Numba {
    fn state(&self, origin: &Origin) -> Result<State> {
        Ok(State::Numba(vec![numba::State::new(origin.seed_bits()?, self.subsequence)]))
    }
}

#[derive(Args)]
pub struct Curand;

impl Start for Curand {
    fn state(&self, origin: &Origin) -> Result<State> {
        origin.seed("from 0 to 2^64 - 1", |seed| seed.try_into().ok()).map(State::Seed)
    }
}

#[derive(Args)]
pub struct Triton;

impl Start for Triton {
    fn state(&self, origin: &Origin) -> Result<State> {
        origin.seed_bits().map(State::Seed)
    }
}
