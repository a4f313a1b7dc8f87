//! `isorand like`: the streams of other frameworks.

mod curand;
mod jax;
mod numba;
mod numpy;
mod numpy_legacy;
mod parameters;
mod python;
mod sequential;
mod state;
mod torch;
mod torch_cpu;
mod triton;
mod tvm;

pub use sequential::CpuOnly;

use anyhow::{Context, Result, anyhow};
use clap::{Args, Subcommand};
use num_bigint::BigInt;

use crate::format::Print;
use crate::job::Job;
use crate::number::integer;
use crate::options::{Draw, by_option, not_offered};

/// Print the values that another framework draws
#[derive(Args)]
#[command(subcommand_value_name = "FRAMEWORK.FUNCTION", subcommand_help_heading = "Functions")]
#[command(after_help = EXAMPLES)]
pub struct Like {
    #[command(subcommand)]
    function: Function,

    /// The seed, as the framework takes it [required]
    #[arg(long, global = true, value_name = "S", value_parser = integer::<BigInt>)]
    seed: Option<BigInt>,

    #[command(flatten)]
    pub draw: Draw,
}

const EXAMPLES: &str = "\
Examples:
  isorand like torch-cpu.randn --seed 42 --dims 1,4,64,64 -o latents.npy
  isorand like torch.randn --seed 42 --gpu a100 --dtype f16 --count 16384
  isorand like jax.normal --seed 0 --derive split:2:1,fold_in:7 --count 8
  isorand like jax.normal --seed 0 --dims 4096,1024 --part :,256:512 -o shard.npy
  isorand like numpy-default.integers --seed 42 --derive spawn:3 --low 1 --high 7 --count 8
  isorand like numpy-legacy.randn --seed 0 --count 8
  isorand like python.sample --seed 0 --population 100 --count 8
  isorand like triton.rand --seed 42 --skip 100 --count 8
  isorand like numba.normal --seed 1 --subsequence 63 --count 32
  isorand like tvm.uniform --seed 1 --derive right,generate:4 --low -1 --count 12

Where values depend on the size of a call, that size is --skip plus the whole array's.";

#[derive(Subcommand)]
enum Function {
    #[command(flatten)]
    TorchCpu(torch_cpu::Function),
    #[command(flatten)]
    Torch(torch::Function),
    #[command(flatten)]
    Jax(jax::Function),
    #[command(flatten)]
    NumpyDefault(numpy::OnDefault),
    #[command(flatten)]
    NumpyLegacy(numpy_legacy::Function),
    #[command(flatten)]
    Numpy(numpy::OnPhilox),
    #[command(flatten)]
    Python(python::Function),
    #[command(flatten)]
    Curand(curand::Function),
    #[command(flatten)]
    Triton(triton::Function),
    #[command(flatten)]
    Numba(numba::Function),
    #[command(flatten)]
    Tvm(tvm::Function),
}

// The options of a framework, and a function's own.
#[derive(Args)]
pub struct With<O: Args, P: Args> {
    #[command(flatten)]
    options: O,
    #[command(flatten)]
    own: P,
}

impl Like {
    pub fn job(&self) -> Result<Job> {
        let job = match &self.function {
            Function::TorchCpu(function) => function.job(self),
            Function::Torch(function) => function.job(self),
            Function::Jax(function) => function.job(self),
            Function::NumpyDefault(function) => function.job(self),
            Function::NumpyLegacy(function) => function.job(self),
            Function::Numpy(function) => function.job(self),
            Function::Python(function) => function.job(self),
            Function::Curand(function) => function.job(self),
            Function::Triton(function) => function.job(self),
            Function::Numba(function) => function.job(self),
            Function::Tvm(function) => function.job(self),
        };
        job.map_err(by_option)
    }

    /// Refuses a `--dtype` other than `T`.
    fn only<T: Print>(&self) -> Result<()> {
        match self.draw.dtype {
            Some(dtype) if dtype != T::DTYPE => Err(not_offered(dtype, &[T::DTYPE])),
            _ => Ok(()),
        }
    }

    /// The seed, which `read` takes if it is in the `range` that the framework accepts.
    fn seed<T>(&self, range: &str, read: impl Fn(&BigInt) -> Option<T>) -> Result<T> {
        let seed = self.seed.as_ref().context("give a seed with --seed")?;
        read(seed).ok_or_else(|| anyhow!("--seed must be {range} for this framework, got {seed}"))
    }

    /// The bits of a seed that may be an `i64` or a `u64`.
    fn seed_bits(&self) -> Result<u64> {
        self.seed("from -2^63 to 2^64 - 1", |seed| {
            u64::try_from(seed).ok().or(i64::try_from(seed).ok().map(i64::cast_unsigned))
        })
    }
}

/// `number` modulo 2^256, least significant word first.
fn low_words(number: &BigInt) -> [u64; 4] {
    std::array::from_fn(|i| {
        let word: BigInt = number >> (64 * i) & BigInt::from(u64::MAX);
        word.iter_u64_digits().next().unwrap_or(0)
    })
}

/// Splits a step of `--derive` at its colons, and lets `read` match the parts.
fn step<T>(
    text: &str,
    forms: &str,
    read: impl Fn(&[&str]) -> Result<Option<T>, String>,
) -> Result<T, String> {
    let text = text.to_ascii_lowercase();
    let parts: Vec<&str> = text.split(':').map(str::trim).collect();
    read(&parts)?.ok_or_else(|| format!("expected {forms}"))
}
