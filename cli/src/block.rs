//! `isorand block`: one block of a Random123 generator.

use anyhow::{Result, ensure};
use bytemuck::{Pod, cast_slice};
use clap::{Args, ValueEnum};
use isorand::Element;
use isorand::generators::{PHILOX_MAX_ROUNDS, PHILOX_ROUNDS, philox};
use isorand::generators::{THREEFRY_ROUNDS, threefry, threefry_max_rounds};
use isorand::lanes::Word;

use crate::job::Job;
use crate::number::{List, integer, integers};
use crate::options::Output;

/// Print one block of a counter-based generator
#[derive(Args)]
#[command(
    after_help = "Example:\n  isorand block philox4x32 --key 0,0 --counter 0,0,0,0 --rounds 7"
)]
pub struct Block {
    /// The family, the number of words and their width
    generator: BlockFunction,

    /// The key's words, word 0 first. Philox takes half as many as its counter has
    #[arg(long, value_name = "W,..", value_parser = integers::<u64>)]
    key: List<u64>,

    /// The counter's words, word 0 first
    #[arg(long, value_name = "W,..", value_parser = integers::<u64>)]
    counter: List<u64>,

    /// The round count [default: 10 for Philox, 20 for Threefry]
    #[arg(long, value_name = "R", value_parser = integer::<u32>)]
    rounds: Option<u32>,

    #[command(flatten)]
    pub output: Output,
}

#[derive(Clone, Copy, ValueEnum)]
enum BlockFunction {
    Philox2x32,
    Philox4x32,
    Philox2x64,
    Philox4x64,
    Threefry2x32,
    Threefry4x32,
    Threefry2x64,
    Threefry4x64,
}

impl Block {
    pub fn job(&self) -> Result<Job> {
        match self.generator {
            BlockFunction::Philox2x32 => self.philox::<u32, 2, 1>(),
            BlockFunction::Philox4x32 => self.philox::<u32, 4, 2>(),
            BlockFunction::Philox2x64 => self.philox::<u64, 2, 1>(),
            BlockFunction::Philox4x64 => self.philox::<u64, 4, 2>(),
            BlockFunction::Threefry2x32 => self.threefry::<u32, 2>(),
            BlockFunction::Threefry4x32 => self.threefry::<u32, 4>(),
            BlockFunction::Threefry2x64 => self.threefry::<u64, 2>(),
            BlockFunction::Threefry4x64 => self.threefry::<u64, 4>(),
        }
    }

    fn philox<W: Word + Element + Pod, const N: usize, const K: usize>(&self) -> Result<Job> {
        let rounds = self.rounds(PHILOX_ROUNDS, PHILOX_MAX_ROUNDS)?;
        let (counter, key) = (words("--counter", &self.counter)?, words("--key", &self.key)?);
        Job::known(W::DTYPE, cast_slice(&philox::<W, N, K>(counter, key, rounds)).into())
    }

    fn threefry<W: Word + Element + Pod, const N: usize>(&self) -> Result<Job> {
        let rounds = self.rounds(THREEFRY_ROUNDS, threefry_max_rounds(N))?;
        let (counter, key) = (words("--counter", &self.counter)?, words("--key", &self.key)?);
        Job::known(W::DTYPE, cast_slice(&threefry::<W, N>(counter, key, rounds)).into())
    }

    fn rounds(&self, usual: u32, most: u32) -> Result<u32> {
        let rounds = self.rounds.unwrap_or(usual);
        ensure!(rounds <= most, "--rounds must be at most {most} for this generator, got {rounds}");
        Ok(rounds)
    }
}

fn words<W: Element, const N: usize>(option: &str, List(list): &List<u64>) -> Result<[W; N]> {
    let len = list.len();
    ensure!(len == N, "{option} must have {N} words for this generator, got {len}");
    for &word in list {
        let fits = W::from_pattern(word).to_pattern() == word;
        ensure!(fits, "the words of {option} must fit {}, got {word:#x}", W::DTYPE);
    }
    Ok(std::array::from_fn(|i| W::from_pattern(list[i])))
}
