//! PyTorch's generator on the CPU, from 2.12 on, as its AVX2 and AVX-512 kernels compute it.
//!
//! The bulk methods are generic over [`Lanes`]. `isorand::like::torch_cpu` picks the vectors.

use super::torch::parameters::{Bounds, Scale};
use super::twister::{self, Twister, pair};
use crate::checkpoint::{Checkpoint, CheckpointError};
use crate::generators::Mt19937;
use crate::lanes::{Float, Lanes, Precision, Vector};
use crate::math::{fraction, with_ieee_defaults_if_single};
use crate::{Element, Floats, Ieee, ParameterError, Real, Wide};

/// The size of a block of normals, and of the smallest call that makes them in blocks.
pub const BLOCK_LEN: usize = 16;

/// The values that are made between turns of serial and vector work.
const BATCH: usize = 256;

/// An MT19937, and the spare of the last pair of normals that were made one at a time.
#[derive(Clone, Debug, PartialEq)]
pub struct State(Twister);

impl State {
    /// `manual_seed(seed)`, which uses only the low 32 bits.
    pub fn manual_seed(seed: u64) -> Self {
        Self(Mt19937::new(seed as u32).into())
    }

    /// The generator whose `get_state()` is `bytes`, on a little-endian machine.
    ///
    /// # Errors
    ///
    /// Unless they are such a state.
    pub fn from_rng_state(bytes: &[u8]) -> Result<Self, ParameterError> {
        ParameterError::require(bytes.len() == 5056, "the state's length", bytes.len(), "5056")?;
        // In words of 8 bytes: the seed; `left` and `seeded`; `next`; the twister; and the spare normals.
        let field = |i: usize| u64::from_le_bytes(bytes.as_chunks().0[i]);
        let (left, is_seeded, next) = (field(1) as u32, field(1) >> 32 != 0, field(2));
        let used = 625u32.wrapping_sub(left);
        let agrees = is_seeded && (1..=624).contains(&left) && (left == 1 || next == used.into());
        ParameterError::require(
            agrees,
            "the state's count of words left",
            left,
            "that of a seeded generator",
        )?;
        let widest = (3..627).map(field).fold(0, u64::max);
        ParameterError::require(widest >> 32 == 0, "a word of the state", widest, "below 2^32")?;
        let spare = (field(630) as u32 != 0).then(|| f64::from_bits(field(628)));
        Twister::from_state(core::array::from_fn(|i| field(3 + i) as u32), used, spare).map(Self)
    }

    /// One word, or for 64 bits two, high half first.
    #[inline(always)]
    pub fn word(&mut self, is_wide: bool) -> u64 {
        if is_wide { self.wide() } else { self.0.words.next_u32().into() }
    }

    /// One uniform in [0, 1).
    #[inline(always)]
    pub fn fraction<F: Ieee>(&mut self) -> F {
        match size_of::<F>() {
            4 => F::from_pattern(low_fraction::<f32>(self.0.words.next_u32()).to_pattern()),
            _ => F::from_pattern(low_fraction::<f64>(self.wide()).to_pattern()),
        }
    }

    /// `out.uniform_(low, high)`. A value that would be `high` is `low`.
    ///
    /// # Errors
    ///
    /// If `low` is above `high`, or a bound or the width passes `T`'s range.
    #[inline(always)]
    pub fn uniform<T: Real, L: Lanes>(
        &mut self,
        low: f64,
        high: f64,
        out: &mut [T],
    ) -> Result<(), ParameterError> {
        with_ieee_defaults_if_single(
            L::COUNT,
            #[inline(always)]
            || {
                let bounds = Bounds::<T>::new(low, high)?;
                let (mut uniforms, mut values) =
                    ([Default::default(); BATCH], [T::default(); BATCH]);
                for batch in out.chunks_mut(BATCH) {
                    self.fractions::<T::Wide, L>(batch.len(), &mut uniforms);
                    for i in (0..batch.len()).step_by(L::COUNT) {
                        T::store::<L>(
                            bounds.apply::<L>(Vector::load(&uniforms[i..])),
                            &mut values[i..],
                        );
                    }
                    batch.copy_from_slice(&values[..batch.len()]);
                }
                Ok(())
            },
        )
    }

    /// `out.normal_(mean, std)`. The length picks the method, so a short call is no prefix of a long one.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, or `std` is negative.
    #[inline(always)]
    pub fn normal<T: Real, L: Lanes>(
        &mut self,
        mean: f64,
        std: f64,
        out: &mut [T],
    ) -> Result<(), ParameterError> {
        with_ieee_defaults_if_single(
            L::COUNT,
            #[inline(always)]
            || {
                let scale = Scale::<T>::new(mean, std)?;
                let Some(last_block) = out.len().checked_sub(BLOCK_LEN) else {
                    out.fill_with(|| {
                        T::from_wide(Precision::from_f64(self.one_normal().fma(std, mean)))
                    });
                    return Ok(());
                };
                let ragged = out.len() % BLOCK_LEN;
                let whole = out.len() - ragged;
                self.blocks::<T, L>(&scale, &mut out[..whole]);
                if ragged > 0 {
                    // `f32` and `f64` were first filled with uniforms, of which these go unused.
                    if size_of::<T>() >= 4 {
                        self.0.words.fill(&mut [0; 2 * BLOCK_LEN][..ragged * size_of::<T>() / 4]);
                    }
                    self.blocks::<T, L>(&scale, &mut out[last_block..]);
                }
                Ok(())
            },
        )
    }

    /// `randint(low, high)`. Nothing is rejected, so there is modulo bias.
    ///
    /// # Errors
    ///
    /// Unless `low` is below `high`.
    pub fn randint(&mut self, low: i64, high: i64, out: &mut [i64]) -> Result<(), ParameterError> {
        ParameterError::require(low < high, "high", high, "above low")?;
        let span = high.abs_diff(low);
        out.fill_with(|| {
            let step = match span {
                ..0x1000_0000 => (self.0.words.next_u32() % span as u32).into(),
                _ => self.wide() % span,
            };
            low.wrapping_add_unsigned(step)
        });
        Ok(())
    }

    /// `randperm(out.len())`.
    pub fn randperm(&mut self, out: &mut [i64]) {
        let len = out.len();
        out.iter_mut().zip(0..).for_each(|(entry, i)| *entry = i);
        if len < u32::MAX as usize / 20 {
            for i in 0..len.saturating_sub(1) {
                out.swap(i, i + (self.0.words.next_u32() % (len - i) as u32) as usize);
            }
        } else {
            for i in 0..len {
                out.swap(i, (self.wide() % (i as u64 + 1)) as usize);
            }
        }
    }

    /// Two words, high half first.
    #[inline]
    fn wide(&mut self) -> u64 {
        u64::from(self.0.words.next_u32()) << 32 | u64::from(self.0.words.next_u32())
    }

    /// Overwrites the start of `out` with the next `count` uniforms, and some more with junk.
    #[inline(always)]
    fn fractions<F: Ieee, L: Lanes>(&mut self, count: usize, out: &mut [F; BATCH]) {
        let (mut words, each) = ([0; 2 * BATCH], size_of::<F>() / 4);
        self.0.words.fill(&mut words[..count * each]);
        for i in (0..count).step_by(L::COUNT) {
            let word = if each == 1 {
                F::word::<L>([Vector::load(&words[i..]); 4], 0)
            } else {
                let high = Vector::from_fn(
                    #[inline(always)]
                    |lane| words[2 * (i + lane)],
                );
                let low = Vector::from_fn(
                    #[inline(always)]
                    |lane| words[2 * (i + lane) + 1],
                );
                F::word::<L>([low, high, low, high], 0)
            };
            low_fraction::<Floats<F, L>>(word).store(&mut out[i..]);
        }
    }

    fn one_normal(&mut self) -> f64 {
        self.0.spare.take().unwrap_or_else(|| {
            let (v, u) = (low_fraction(self.wide()), low_fraction(self.wide()));
            let [first, second] = pair(u, v);
            self.0.spare = Some(second);
            first
        })
    }

    /// Fills whole blocks. In each, uniforms j and j + 8 make values j and j + 8.
    #[inline(always)]
    fn blocks<T: Real, L: Lanes>(&mut self, scale: &Scale<T>, out: &mut [T]) {
        const HALF: usize = BLOCK_LEN / 2;
        L::outline(
            #[inline(always)]
            || {
                let mut uniforms = [T::Wide::default(); BATCH];
                let mut inputs = [[T::Wide::default(); BATCH / 2]; 2];
                let mut values = [[T::default(); BATCH / 2]; 2];
                for batch in out.chunks_mut(BATCH) {
                    self.fractions::<T::Wide, L>(batch.len(), &mut uniforms);
                    for (k, half) in uniforms[..batch.len()].chunks_exact(HALF).enumerate() {
                        inputs[k % 2][k / 2 * HALF..][..HALF].copy_from_slice(half);
                    }
                    for i in (0..batch.len() / 2).step_by(L::COUNT) {
                        let [u, v] = [&inputs[0][i..], &inputs[1][i..]];
                        let [x, y] = pair::<Wide<T, L>>(Vector::load(u), Vector::load(v));
                        T::store::<L>(scale.apply::<L>(x), &mut values[0][i..]);
                        T::store::<L>(scale.apply::<L>(y), &mut values[1][i..]);
                    }
                    for (k, half) in batch.chunks_exact_mut(HALF).enumerate() {
                        half.copy_from_slice(&values[k % 2][k / 2 * HALF..][..HALF]);
                    }
                }
            },
        );
    }
}

/// The low bits of `word` as a fraction in [0, 1): as many as the significand holds.
#[inline(always)]
fn low_fraction<F: Float>(word: F::Bits) -> F {
    fraction(word << (8 * size_of::<F::Scalar>() as u32 - F::Scalar::DIGITS))
}

impl Checkpoint for State {
    type Bytes = twister::Bytes;

    fn save(&self) -> Self::Bytes {
        self.0.save("torch-cpu")
    }

    fn restore(bytes: &[u8]) -> Result<Self, CheckpointError> {
        Twister::restore::<Self>("torch-cpu", bytes).map(Self)
    }
}
