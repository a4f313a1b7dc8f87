//! `Generator` and its bit generators: where each call starts, and what it leaves for the next.

use isorand_core::checkpoint::{HEADER_LEN, Reader, Writer};
use isorand_core::lanes::{Scalar, Vector, Word};
use isorand_core::math::fraction;
use isorand_core::{Floats, Ieee};

use super::{Pcg64, Pcg64Random, Random, RandomRaw, SeedSequence};
use crate::checkpoint::{Checkpoint, CheckpointError};
use crate::{Destination, ParameterError, Result, Stream};

/// `numpy.random.Generator`, with the methods of its bit generator. A call that fails draws nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NumpyGenerator {
    bits: Bits,
    /// The high half of a word whose low half a 32-bit draw took. 64-bit draws leave it alone.
    pub(super) saved: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Bits {
    /// The words from NumPy's `counter` on, and how many of the first block are spent, from 1 to 4.
    Philox(RandomRaw, u32),
    Pcg64(Pcg64),
}

impl Bits {
    /// The same words, from the next block if this one is spent. A call can then have all 2^64 - 1 positions of a stream.
    #[inline]
    fn next(self) -> Self {
        match self {
            Self::Philox(raw, 4) => Self::Philox(raw.advanced([1, 0, 0, 0]), 0),
            other => other,
        }
    }
}

/// The entries of `bit_generator.state` that belong to the bit generator, under NumPy's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum State {
    Pcg64 { state: u128, inc: u128 },
    Pcg64Dxsm { state: u128, inc: u128 },
    Philox { counter: [u64; 4], key: [u64; 2], buffer: [u64; 4], buffer_pos: u32 },
}

/// `default_rng(seed)`, which is [`NumpyGenerator::pcg64`].
pub fn default_rng(seed: impl Into<SeedSequence>) -> NumpyGenerator {
    NumpyGenerator::pcg64(seed)
}

impl NumpyGenerator {
    /// `Generator(PCG64(seed))`, for an integer or a [`SeedSequence`].
    pub fn pcg64(seed: impl Into<SeedSequence>) -> Self {
        Self { bits: Bits::Pcg64(Pcg64::seeded(words(seed.into()), false)), saved: None }
    }

    /// `Generator(PCG64DXSM(seed))`.
    pub fn pcg64dxsm(seed: impl Into<SeedSequence>) -> Self {
        Self { bits: Bits::Pcg64(Pcg64::seeded(words(seed.into()), true)), saved: None }
    }

    /// `Generator(Philox(seed))`.
    pub fn philox(seed: impl Into<SeedSequence>) -> Self {
        Self::from_key(words(seed.into()), [0; 4])
    }

    /// `Generator(Philox(key=key, counter=counter))`. Both are least significant word first.
    pub const fn from_key(key: [u64; 2], counter: [u64; 4]) -> Self {
        Self { bits: Bits::Philox(RandomRaw { key, counter }, 4), saved: None }
    }

    /// The generator whose `bit_generator.state` is this. `uinteger` is that entry, if `has_uint32` is set.
    ///
    /// # Errors
    ///
    /// If NumPy would never reach that state.
    #[inline]
    pub fn from_state(state: State, uinteger: Option<u32>) -> Result<Self, ParameterError> {
        let is_dxsm = matches!(state, State::Pcg64Dxsm { .. });
        let bits = match state {
            State::Pcg64 { state, inc } | State::Pcg64Dxsm { state, inc } => {
                ParameterError::require(inc % 2 == 1, "the low word of inc", inc as u64, "odd")?;
                Bits::Pcg64(Pcg64::new(state, inc, is_dxsm))
            }
            State::Philox { counter, key, buffer, buffer_pos } => {
                let raw = RandomRaw { key, counter };
                ParameterError::require(
                    (1..=4).contains(&buffer_pos),
                    "buffer_pos",
                    buffer_pos,
                    "from 1 to 4",
                )?;
                for (i, &word) in (0..).zip(&buffer).skip(buffer_pos as usize) {
                    ParameterError::require(
                        word == raw.at(i),
                        "the buffer",
                        word,
                        "the block of the counter",
                    )?;
                }
                Bits::Philox(raw, buffer_pos)
            }
        };
        Ok(Self { bits, saved: uinteger })
    }

    /// `advance(delta)`, which drops what is buffered. It counts PCG64's words, and Philox's blocks of four.
    pub fn advance(&mut self, delta: u128) {
        self.advance_wide([delta as u64, (delta >> 64) as u64, 0, 0]);
    }

    /// [`advance`](Self::advance) by 256 bits, least significant word first.
    pub fn advance_wide(&mut self, delta: [u64; 4]) {
        self.saved = None;
        self.bits = match self.bits {
            Bits::Philox(raw, _) => Bits::Philox(raw.advanced(delta), 4),
            Bits::Pcg64(raw) => {
                Bits::Pcg64(raw.advanced(u128::from(delta[1]) << 64 | u128::from(delta[0])))
            }
        };
    }

    /// `jumped(jumps)`: a copy that is far ahead.
    #[must_use]
    pub fn jumped(&self, jumps: u128) -> Self {
        let mut copy = self.clone();
        match self.bits {
            Bits::Philox(..) => copy.advance_wide([0, 0, jumps as u64, (jumps >> 64) as u64]),
            Bits::Pcg64(_) => copy.advance(jumps.wrapping_mul(Pcg64::JUMP)),
        }
        copy
    }

    /// `random_raw`, on the device that `out` lives on.
    ///
    /// # Errors
    ///
    /// If the device fails.
    pub fn random_raw<O>(&mut self, out: &mut O) -> Result<()>
    where
        O: Destination<RandomRaw> + Destination<Pcg64> + ?Sized,
    {
        if let Some(out) =
            Destination::<Pcg64>::as_host_slice(out).filter(|out| out.len() <= self.few())
        {
            out.fill_with(|| self.next_word());
            return Ok(());
        }
        match self.bits.next() {
            Bits::Philox(raw, used) => out.write_once(&raw, used.into()),
            Bits::Pcg64(raw) => out.write_once(&raw, 0),
        }?;
        self.skip::<u64>(Destination::<Pcg64>::count(out));
        Ok(())
    }

    /// `random` in `f64` or `f32`, on the device that `out` lives on.
    ///
    /// # Errors
    ///
    /// If the device fails.
    pub fn random<T: Ieee, O>(&mut self, out: &mut O) -> Result<()>
    where
        O: Destination<Random<T>> + Destination<Pcg64Random<T>> + ?Sized,
    {
        if let Some(out) =
            Destination::<Random<T>>::as_host_slice(out).filter(|out| out.len() <= self.few())
        {
            out.fill_with(|| {
                let word =
                    if size_of::<T>() == 8 { self.next_word() } else { self.next_half().into() };
                fraction::<Floats<T, Scalar>>(Word::constant(word)).to_array()[0]
            });
            return Ok(());
        }
        // A saved half stands in for the last half that was spent.
        let (per_word, saved) =
            (8 / size_of::<T>() as u32, self.saved.filter(|_| size_of::<T>() == 4));
        match (if saved.is_some() { self.bits } else { self.bits.next() }, saved) {
            (Bits::Philox(raw, used), None) => {
                out.write_once(&Random::new(raw), (per_word * used).into())
            }
            (Bits::Philox(raw, used), Some(half)) => out.write_once(
                &Random::new(raw).with_saved(2 * used - 1, half),
                (2 * used - 1).into(),
            ),
            (Bits::Pcg64(raw), None) => out.write_once(&Pcg64Random::new(raw, None), 0),
            (Bits::Pcg64(raw), _) => out.write_once(&Pcg64Random::new(raw.before(), saved), 1),
        }?;
        self.skip::<T>(Destination::<Random<T>>::count(out));
        Ok(())
    }

    /// Moves past `count` values of [`random`](Self::random) or [`random_raw`](Self::random_raw) that have
    /// the size of `T`, in logarithmic time.
    pub fn skip<T>(&mut self, count: u64) {
        if size_of::<T>() == 8 || count == 0 {
            return self.spend(count);
        }
        let halves = count - u64::from(self.saved.take().is_some());
        self.spend(halves / 2);
        if halves % 2 == 1 {
            self.next_half();
        }
    }

    /// The next word of its bit generator.
    #[inline]
    pub(super) fn next_word(&mut self) -> u64 {
        match &mut self.bits {
            Bits::Pcg64(raw) => raw.next_word(),
            &mut Bits::Philox(raw, used) => {
                self.spend(1);
                raw.at(used.into())
            }
        }
    }

    /// The next half of a word, of which the low one comes first.
    #[inline]
    fn next_half(&mut self) -> u32 {
        self.saved.take().unwrap_or_else(|| {
            let word = self.next_word();
            self.saved = Some((word >> 32) as u32);
            word as u32
        })
    }

    /// The most words that are made sooner [one by one](Self::next_word) than on vectors.
    #[inline]
    pub(super) fn few(&self) -> usize {
        if matches!(self.bits, Bits::Pcg64(_)) { 48 } else { 4 }
    }

    fn spend(&mut self, words: u64) {
        self.bits = match self.bits {
            Bits::Philox(raw, used) => {
                let last = u128::from(used - 1) + u128::from(words);
                Bits::Philox(raw.advanced([(last / 4) as u64, 0, 0, 0]), last as u32 % 4 + 1)
            }
            Bits::Pcg64(raw) => Bits::Pcg64(raw.advanced(words.into())),
        };
    }
}

fn words<const N: usize>(seed: SeedSequence) -> [u64; N] {
    let mut words = [0; N];
    seed.generate_state(&mut words);
    words
}

const PCG64_KINDS: [&str; 2] = ["numpy-pcg64", "numpy-pcg64dxsm"];

impl Checkpoint for NumpyGenerator {
    type Bytes = [u8; HEADER_LEN + 60];

    #[inline]
    fn save(&self) -> Self::Bytes {
        let writer = match self.bits {
            Bits::Philox(raw, used) => {
                Writer::new("numpy").put(&raw.key).put(&raw.counter).put(&[used])
            }
            Bits::Pcg64(raw) => {
                let (state, inc, is_dxsm) = raw.parts();
                let words = [state, state >> 64, inc, inc >> 64].map(|n| n as u64);
                Writer::new(PCG64_KINDS[usize::from(is_dxsm)]).put(&words).put(&[0u32; 5])
            }
        };
        writer.put(&[self.saved.is_some().into(), self.saved.unwrap_or(0)]).finish()
    }

    #[inline]
    fn restore(bytes: &[u8]) -> Result<Self, CheckpointError> {
        let is_of = |kind: &&'static str| {
            !matches!(Reader::new::<Self>(kind, bytes), Err(CheckpointError::Kind { .. }))
        };
        let kind = PCG64_KINDS.into_iter().find(is_of).unwrap_or("numpy");
        let mut reader = Reader::new::<Self>(kind, bytes)?;
        let bits = if kind == "numpy" {
            let (raw, [used]) =
                (RandomRaw { key: reader.take(), counter: reader.take() }, reader.take::<u32, 1>());
            ParameterError::require(
                (1..=4).contains(&used),
                "the words used",
                used,
                "from 1 to 4",
            )?;
            Bits::Philox(raw, used)
        } else {
            let ([a, b, c, d], padding) =
                (reader.take::<u64, 4>().map(u128::from), reader.take::<u32, 5>());
            ParameterError::require(c % 2 == 1, "the low word of inc", c as u64, "odd")?;
            let padding = padding.into_iter().fold(0, u32::max);
            ParameterError::require(padding == 0, "the padding", padding, "0")?;
            Bits::Pcg64(Pcg64::new(b << 64 | a, d << 64 | c, kind == PCG64_KINDS[1]))
        };
        let [is_saved, half] = reader.take::<u32, 2>();
        let consistent = is_saved == 1 || (is_saved, half) == (0, 0);
        ParameterError::require(
            consistent,
            "the flag of the saved half",
            is_saved,
            "1 if there is one, and else 0",
        )?;
        Ok(Self { bits, saved: (is_saved == 1).then_some(half) })
    }
}
