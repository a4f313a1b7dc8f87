//! The options of the frameworks that have a generator.

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use isorand::like::numpy::{self, RandomState, SeedSequence};
use isorand::like::torch::{self, Geometry, PORTABLE_LEN};
use isorand::like::{python, torch_cpu};
use isorand_dynamic::Argument;
use isorand_dynamic::like::{Function, State, geometry};
use num_bigint::{BigInt, BigUint};

use super::sequential::{pass, require_droppable};
use super::start::{Origin, Start, Steps, follow, low_words, steps};
use super::state::Exported;
use crate::number::{List, integer, integers};

#[derive(Args)]
pub struct Numpy<const IS_PHILOX: bool> {
    /// Steps from the seed's bit generator: spawn:I for child I, advance:N or jumped:N
    #[arg(long, value_name = "STEP,..", value_parser = steps)]
    derive: Option<Steps>,

    /// Another bit generator than the function's own
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "state")]
    bit_generator: Option<BitGenerator>,

    #[command(flatten)]
    exported: Exported,
}

#[derive(Clone, Copy, ValueEnum)]
enum BitGenerator {
    Pcg64,
    Pcg64dxsm,
    Philox,
}

const UNSEEDED: &str = "spawn after jumped or --state is not reproducible: NumPy seeds such a generator from the operating system";

impl<const IS_PHILOX: bool> Start for Numpy<IS_PHILOX> {
    fn state(&self, origin: &Origin) -> Result<State> {
        let usual = if IS_PHILOX { BitGenerator::Philox } else { BitGenerator::Pcg64 };
        let seeded = |seed: SeedSequence| match self.bit_generator.unwrap_or(usual) {
            BitGenerator::Pcg64 => numpy::Generator::pcg64(seed),
            BitGenerator::Pcg64dxsm => numpy::Generator::pcg64dxsm(seed),
            BitGenerator::Philox => numpy::Generator::philox(seed),
        };
        let (mut generator, mut seed) = match self.exported.numpy(origin)? {
            Some(generator) => (generator, None),
            None => {
                let entropy = origin.seed("at least 0", |seed| BigUint::try_from(seed).ok())?;
                let seed = SeedSequence::from_words(&entropy.to_u32_digits());
                (seeded(seed.clone()), Some(seed))
            }
        };
        follow(&self.derive, |step| {
            match step {
                ["advance", delta] => generator.advance_wide(low_words(&integer(delta)?)),
                ["jumped", jumps] => {
                    let [low, high, ..] = low_words(&integer(jumps)?).map(u128::from);
                    (generator, seed) = (generator.jumped(high << 64 | low), None);
                }
                // A child starts afresh, whatever its parent had done.
                ["spawn", index] => {
                    let parent = seed.take().context(UNSEEDED)?;
                    let path = [parent.spawn_key(), &[integer(index)?]].concat();
                    generator = seeded(seed.insert(parent.with_spawn_key(&path)).clone());
                }
                _ => bail!("expected spawn:I, advance:N or jumped:N"),
            }
            Ok(())
        })?;
        Ok(State::Numpy(generator))
    }
}

#[derive(Args)]
pub struct Legacy {
    /// In place of --seed: an array to seed with
    #[arg(long, value_name = "W,..", value_parser = integers::<u32>, conflicts_with = "state")]
    seed_array: Option<List<u32>>,

    #[command(flatten)]
    exported: Exported,
}

impl Start for Legacy {
    fn state(&self, origin: &Origin) -> Result<State> {
        let has_both = self.seed_array.is_some() && origin.seed.is_some();
        ensure!(!has_both, "--seed and --seed-array cannot be used together");
        let seed = || origin.seed("from 0 to 2^32 - 1", |seed| seed.try_into().ok());
        let generator = match (&self.seed_array, self.exported.legacy(origin)?) {
            (Some(List(words)), _) => RandomState::from_words(words)?,
            (None, Some(exported)) => exported,
            (None, None) => RandomState::new(seed()?),
        };
        Ok(State::NumpyLegacy(generator.into()))
    }
}

#[derive(Args)]
pub struct Python {
    #[command(flatten)]
    exported: Exported,
}

impl Start for Python {
    fn state(&self, origin: &Origin) -> Result<State> {
        let of = |seed: &BigInt| python::Random::from_words(&seed.magnitude().to_u32_digits());
        let seeded = || origin.seed("an integer", |seed| Some(of(seed)));
        Ok(State::Python(self.exported.python(origin)?.map_or_else(seeded, Ok)?.into()))
    }
}

#[derive(Args)]
pub struct Torch {
    /// The generator's offset, a multiple of 4
    #[arg(long, value_name = "N", default_value = "0", value_parser = integer::<u64>)]
    offset: u64,

    #[arg(long, value_name = "MODEL", value_parser = model, help = format!("The GPU whose values are wanted: {}", models()))]
    #[arg(conflicts_with_all = ["multiprocessors", "threads_per_multiprocessor"])]
    gpu: Option<Geometry>,

    /// In place of --gpu: its number of multiprocessors
    #[arg(long, value_name = "S", value_parser = integer::<u32>, requires = "threads_per_multiprocessor")]
    multiprocessors: Option<u32>,

    /// The most threads on one of those
    #[arg(long, value_name = "M", value_parser = integer::<u32>, requires = "multiprocessors")]
    threads_per_multiprocessor: Option<u32>,
}

fn models() -> String {
    Geometry::MODELS.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ")
}

fn model(text: &str) -> Result<Geometry> {
    geometry(text).ok().with_context(|| format!("expected one of {}", models()))
}

impl Start for Torch {
    fn state(&self, origin: &Origin) -> Result<State> {
        let geometry = match self.multiprocessors.zip(self.threads_per_multiprocessor) {
            Some((multiprocessors, threads)) => Some(Geometry::new(multiprocessors, threads)?),
            None => self.gpu,
        };
        let size = origin.draw.end()?;
        ensure!(
            geometry.is_some() || size <= PORTABLE_LEN,
            "past {PORTABLE_LEN} values PyTorch's depend on the GPU model: name one with --gpu ({}), \
             or give --multiprocessors and --threads-per-multiprocessor",
            models()
        );
        let mut generator = torch::Generator::manual_seed(origin.seed_bits()?);
        generator.set_offset(self.offset)?;
        Ok(State::Torch(geometry.into_iter().fold(generator, torch::Generator::with_geometry)))
    }
}

#[derive(Args)]
pub struct TorchCpu {
    /// Earlier calls, in the same float dtype or else f32: rand:N or randn:N
    #[arg(long, value_name = "STEP,..", value_parser = steps)]
    derive: Option<Steps>,

    #[command(flatten)]
    exported: Exported,
}

impl Start for TorchCpu {
    fn state(&self, origin: &Origin) -> Result<State> {
        let seeded = || origin.seed_bits().map(torch_cpu::Generator::manual_seed);
        let generator = self.exported.torch(origin)?.map_or_else(seeded, Ok)?;
        let (mut state, mut dropped) = (State::TorchCpu(generator.into()), origin.draw.skip);
        let dtype = origin.draw.dtype.filter(|dtype| dtype.is_float());
        follow(&self.derive, |step| {
            let [name @ ("rand" | "randn"), size] = *step else {
                bail!("expected rand:N or randn:N")
            };
            let (function, size) = (Function::named(&format!("torch-cpu.{name}"))?, integer(size)?);
            dropped = dropped.saturating_add(size);
            require_droppable(dropped)?;
            let defaults = function.signature(&[])?.bind(None::<Argument>);
            pass(&function.call(&state, defaults, dtype)?, &mut state, size)
        })?;
        Ok(state)
    }
}
