//! NumPy's integers in a range, and its shuffle. Both discard some draws.

use core::marker::PhantomData;

use super::BitGenerator;
use crate::distributions::Integer;
use crate::{DType, Element, ParameterError};

/// A dtype that NumPy draws integers in: any [`Integer`], or `bool`.
pub trait Bounded: Element {}

impl<T: Integer> Bounded for T {}
impl Bounded for bool {}

/// A range, and the rule by which a draw makes a value in it or is discarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integers<T> {
    low: u64,
    span: u128,
    bits: u32,
    threshold: u64,
    is_masked: bool,
    dtype: PhantomData<T>,
}

impl<T: Bounded> Integers<T> {
    /// The integers from `low` to `high - 1`, by the rule of `Generator.integers`. That is Lemire's, which scales a draw.
    ///
    /// # Errors
    ///
    /// Unless there are some, and `T` holds them all.
    pub fn new(low: i128, high: i128) -> Result<Self, ParameterError> {
        let width = if T::DTYPE == DType::Bool { 1 } else { 8 * size_of::<T>() as u32 };
        let least = if T::DTYPE.is_signed() { -1 << (width - 1) } else { 0 };
        let (end, expected) = (least + (1 << width), "within the dtype's range");
        ParameterError::require((least..end).contains(&low), "low", low, expected)?;
        ParameterError::require((least..=end).contains(&high), "high", high, expected)?;
        ParameterError::require(low < high, "high", high, "above low")?;
        let span = high.abs_diff(low);
        let bits = match span {
            1 => 0,
            ..=0x1_0000_0000 => width.min(32),
            _ => 64,
        };
        let threshold = ((1 << bits) % span) as u64;
        Ok(Self { low: low as u64, span, bits, threshold, is_masked: false, dtype: PhantomData })
    }

    /// The same by the rule of `RandomState.randint`, which keeps a draw's low bits.
    #[must_use]
    pub const fn masked(self) -> Self {
        Self { is_masked: true, ..self }
    }

    /// The width of a draw. For a dtype of 32 bits or more it depends only on the range.
    pub const fn bits(&self) -> u32 {
        self.bits
    }

    /// The value that `draw`, a number of that width, makes unless it is discarded.
    #[inline]
    pub fn accept(&self, draw: u64) -> Option<T> {
        let (value, is_fair) = self.offer(draw, self.bits);
        is_fair.then_some(value)
    }

    #[inline(always)]
    fn offer(&self, draw: u64, bits: u32) -> (T, bool) {
        let last = (self.span - 1) as u64;
        let (step, is_fair) = if self.is_masked {
            (draw & mask(last), draw & mask(last) <= last)
        } else if bits <= 32 {
            let product = draw.wrapping_mul(self.span as u64);
            (product >> bits, product & ((1 << bits) - 1) >= self.threshold)
        } else {
            // Adding the draw once more makes the factor the span, which may be 2^64.
            let product = u128::from(draw) * u128::from(last) + u128::from(draw);
            ((product >> 64) as u64, product as u64 >= self.threshold)
        };
        (T::from_pattern(self.low.wrapping_add(step)), is_fair)
    }

    /// One call. Narrow draws share a word, low bits first, and what is left of the last is dropped.
    #[inline]
    pub fn fill(&self, words: &mut impl BitGenerator, out: &mut [T]) {
        match self.bits {
            0 => out.fill(T::from_pattern(self.low)),
            64 => self.sift(64, || words.next_u64(), out),
            _ => {
                let bits = if T::DTYPE == DType::Bool { 1 } else { 8 * size_of::<T>().min(4) };
                let (mut batch, mut filled, per_word) = ([0; 128], 0, 32 / bits);
                // No more words are drawn than the missing values need even if none is discarded.
                while out.len() - filled >= per_word {
                    let batch = &mut batch[..((out.len() - filled) / per_word).min(128)];
                    words.fill_u32(batch);
                    filled += self.keep_fair(batch, bits as u32, &mut out[filled..]);
                }
                let (mut word, mut left, bits) = (0u64, 0, bits as u32);
                let piece = || {
                    (word, left) = if left == 0 {
                        (words.next_u32().into(), 32 - bits)
                    } else {
                        (word >> bits, left - bits)
                    };
                    word & ((1 << bits) - 1)
                };
                self.sift(bits, piece, &mut out[filled..]);
            }
        }
    }

    /// Cuts `words` into draws of so many `bits`, starts `out` with the values that are kept, and counts those.
    #[inline(always)]
    fn keep_fair(&self, words: &[u32], bits: u32, out: &mut [T]) -> usize {
        let (per_word, mut filled) = (32 / bits as usize, 0);
        let draw = |word: u32, i: usize| u64::from(word >> (i as u32 * bits)) & ((1 << bits) - 1);
        if self.span == 1 << bits {
            // Each draw is its own value by either rule, and this loop runs on vectors.
            for (values, &word) in out.chunks_exact_mut(per_word).zip(words) {
                for (i, value) in values.iter_mut().enumerate() {
                    *value = T::from_pattern(self.low.wrapping_add(draw(word, i)));
                }
            }
            return per_word * words.len();
        }
        for &word in words {
            for i in 0..per_word {
                let is_fair;
                (out[filled], is_fair) = self.offer(draw(word, i), bits);
                filled += usize::from(is_fair);
            }
        }
        filled
    }

    /// A discarded value is stored too and then overwritten, which spares the processor a guess.
    #[inline(always)]
    fn sift(&self, bits: u32, mut draw: impl FnMut() -> u64, out: &mut [T]) {
        let mut filled = 0;
        while let Some(place) = out.get_mut(filled) {
            let is_fair;
            (*place, is_fair) = self.offer(draw(), bits);
            filled += usize::from(is_fair);
        }
    }
}

/// As many low bits as `most` has.
#[inline(always)]
fn mask(most: u64) -> u64 {
    u64::MAX.unbounded_shr(most.leading_zeros())
}

/// Fisher and Yates's shuffle from the last place down, as both `Generator` and `RandomState` have it.
#[inline]
pub fn shuffle<T>(words: &mut impl BitGenerator, items: &mut [T]) {
    let mut i = items.len().saturating_sub(1);
    while i > 0 {
        let word =
            if u32::try_from(i).is_ok() { words.next_u32().into() } else { words.next_u64() };
        // A discarded draw swaps the place with itself.
        let j = (word & mask(i as u64)) as usize;
        items.swap(i, j.min(i));
        i -= usize::from(j <= i);
    }
}
