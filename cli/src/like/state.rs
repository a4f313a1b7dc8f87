//! `--state`: the state that a library has exported, in a file.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use isorand::like::numpy::{self, RandomState, State};
use isorand::like::{python, torch_cpu};
use serde::Deserialize;

use super::start::Origin;

/// Every state is far shorter, however it is indented.
const MAX_BYTES: u64 = 1 << 20;

#[derive(Args, Clone)]
pub struct Exported {
    /// In place of --seed: a file with the library's own state, as JSON, or for PyTorch as its bytes
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
}

/// `bit_generator.state`, or `get_state(legacy=False)`.
#[derive(Deserialize)]
struct Dict {
    bit_generator: String,
    state: Inner,
    has_uint32: Option<u32>,
    uinteger: Option<u32>,
    buffer: Option<[u64; 4]>,
    buffer_pos: Option<u32>,
    has_gauss: Option<u32>,
    gauss: Option<f64>,
}

#[derive(Deserialize)]
struct Inner {
    state: Option<u128>,
    inc: Option<u128>,
    counter: Option<[u64; 4]>,
    key: Option<Vec<u64>>,
    pos: Option<u32>,
}

impl Exported {
    /// The generator that `read` makes of the file, if there is one.
    fn read<G>(&self, origin: &Origin, read: impl FnOnce(&[u8]) -> Result<G>) -> Result<Option<G>> {
        let Some(path) = &self.state else { return Ok(None) };
        ensure!(origin.seed.is_none(), "--seed and --state cannot be used together");
        let mut bytes = Vec::new();
        let len = File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes));
        let generator = len.map_err(Into::into).and_then(|_| read(&bytes));
        generator.map(Some).with_context(|| format!("cannot take the state in {}", path.display()))
    }

    /// The same, for JSON. That may have a byte-order mark or be in UTF-16, as PowerShell writes it.
    fn json<G>(&self, origin: &Origin, read: impl Fn(&str) -> Result<G>) -> Result<Option<G>> {
        self.read(origin, |bytes| read(&encoding_rs::UTF_8.decode(bytes).0))
    }

    pub fn numpy(&self, origin: &Origin) -> Result<Option<numpy::Generator>> {
        self.json(origin, |json| {
            let all: Dict = serde_json::from_str(json)?;
            let (Inner { state, inc, counter, key, .. }, name) = (all.state, &*all.bit_generator);
            let buffer = all.buffer.zip(all.buffer_pos);
            let state = match (name, state.zip(inc), counter.zip(key), buffer) {
                ("PCG64", Some((state, inc)), ..) => State::Pcg64 { state, inc },
                ("PCG64DXSM", Some((state, inc)), ..) => State::Pcg64Dxsm { state, inc },
                ("Philox", _, Some((counter, key)), Some((buffer, buffer_pos))) => {
                    State::Philox { counter, key: array(key)?, buffer, buffer_pos }
                }
                _ => bail!("it is no whole state of PCG64, PCG64DXSM or Philox"),
            };
            Ok(numpy::Generator::from_state(state, flagged(all.has_uint32.zip(all.uinteger))?)?)
        })
    }

    pub fn legacy(&self, origin: &Origin) -> Result<Option<RandomState>> {
        self.json(origin, |json| {
            let (name, key, pos, gauss) = if json.trim_start().starts_with('[') {
                let (name, key, pos, has_gauss, gauss) = serde_json::from_str(json)?;
                (name, key, pos, Some((has_gauss, gauss)))
            } else {
                let all: Dict = serde_json::from_str(json)?;
                (all.bit_generator, all.state.key, all.state.pos, all.has_gauss.zip(all.gauss))
            };
            let whole = key.zip(pos).filter(|_| name == "MT19937");
            let (key, pos) = whole.context("it is no whole state of MT19937")?;
            Ok(RandomState::from_state(array(key)?, pos, flagged(gauss)?)?)
        })
    }

    pub fn python(&self, origin: &Origin) -> Result<Option<python::Random>> {
        self.json(origin, |json| {
            let (version, words, gauss_next): (u32, _, _) = serde_json::from_str(json)?;
            ensure!(version == 3, "its version must be 3, got {version}");
            Ok(python::Random::from_state(array(words)?, gauss_next)?)
        })
    }

    pub fn torch(&self, origin: &Origin) -> Result<Option<torch_cpu::Generator>> {
        self.read(origin, |bytes| Ok(torch_cpu::Generator::from_rng_state(bytes)?))
    }
}

fn array<T: TryFrom<u64>, const N: usize>(words: Vec<u64>) -> Result<[T; N]> {
    let words: Option<Vec<T>> = words.into_iter().map(|word| word.try_into().ok()).collect();
    let words = words.and_then(|words| words.try_into().ok());
    words.with_context(|| format!("it must have {N} words of {} bits", 8 * size_of::<T>()))
}

/// The value of a pair such as `has_gauss` and `gauss`, if its flag is set.
fn flagged<T>(pair: Option<(u32, T)>) -> Result<Option<T>> {
    let pair = pair.filter(|(flag, _)| *flag <= 1);
    let (flag, value) = pair.context("it must say, with 0 or 1, whether a value is saved")?;
    Ok((flag == 1).then_some(value))
}
