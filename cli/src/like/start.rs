//! What the options of every framework have in common: a seed, and steps from there.

use anyhow::{Context, Result, anyhow};
use clap::Args;
use isorand_dynamic::like::State;
use num_bigint::BigInt;

use crate::number::{List, list};
use crate::options::Draw;

/// The options of one framework, which say where its functions start.
pub trait Start: Args {
    fn state(&self, origin: &Origin) -> Result<State>;
}

/// The options of `like` itself.
pub struct Origin<'a> {
    pub seed: Option<&'a BigInt>,
    pub draw: &'a Draw,
}

impl Origin<'_> {
    /// The seed, which `read` takes if it is in the `range` that the framework accepts.
    pub fn seed<T>(&self, range: &str, read: impl Fn(&BigInt) -> Option<T>) -> Result<T> {
        let seed = self.seed.context("give a seed with --seed")?;
        read(seed).ok_or_else(|| anyhow!("--seed must be {range} for this framework, got {seed}"))
    }

    /// The bits of a seed that may be an `i64` or a `u64`.
    pub fn seed_bits(&self) -> Result<u64> {
        let signed = |seed: &BigInt| i64::try_from(seed).ok().map(i64::cast_unsigned);
        self.seed("from -2^63 to 2^64 - 1", |seed| u64::try_from(seed).ok().or(signed(seed)))
    }
}

/// `number` modulo 2^256, least significant word first.
pub fn low_words(number: &BigInt) -> [u64; 4] {
    std::array::from_fn(|i| {
        let word: BigInt = number >> (64 * i) & BigInt::from(u64::MAX);
        word.iter_u64_digits().next().unwrap_or(0)
    })
}

/// The steps of `--derive`, each split at its colons.
pub type Steps = List<Vec<String>>;

pub fn steps(text: &str) -> Result<Steps> {
    list(text, |step| Ok(step.split(':').map(|part| part.trim().to_ascii_lowercase()).collect()))
}

/// Has `take` take each of the `steps` in turn.
pub fn follow(steps: &Option<Steps>, mut take: impl FnMut(&[&str]) -> Result<()>) -> Result<()> {
    steps.iter().flat_map(|steps| &steps.0).try_for_each(|parts| {
        let taken = take(&Vec::from_iter(parts.iter().map(String::as_str)));
        taken.map_err(|why| anyhow!("at {:?} of --derive, {why}", parts.join(":")))
    })
}
