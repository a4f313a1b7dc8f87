//! Quantiles, from a histogram whose bins are the leading bits of a float.

use std::ops::Range;

use super::counts::Counted;
use super::nan::NAN;
use super::{ReduceError, bytes};
use crate::ParameterError;
use crate::math::with_ieee_defaults;

/// The most bits of the significand that a bin may keep.
const MAX_BITS: u32 = 13;

/// A sketch of some of a simulation's values, which gives any quantile within a stated share of itself.
///
/// It is a parameter of a [`Simulation`](crate::fused::Simulation), and each run adds to it.
///
/// ```
/// use isorand::fused::{Quantiles, Simulation};
///
/// let indices = Simulation::<Quantiles>::new("sketch", |item, sketch| sketch.add(item.index() + 1))?;
/// let mut sketch = Quantiles::new();
/// indices.run(&isorand::Device::cpu()?, 0..100_000, &mut sketch)?;
/// assert!((sketch.finish(0..100_000)?.quantile(0.99)? / 99_000.0 - 1.0).abs() < 0.001);
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// A value is counted under its sign, its exponent and the first bits of its significand, as in Tene's HdrHistogram.
/// Counts add up exactly, so no order matters, and no range need be guessed. The bound is relative, so if values
/// crowd around a large number, subtract that first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quantiles {
    pub(crate) bits: u32,
    pub(crate) counted: Counted,
}

/// The result of a [`Quantiles`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ranks {
    /// The low bits of a float, which its bin drops.
    dropped: u64,
    /// For each bin that has values, in their order: the bits of its float that is nearest to 0, and the number of
    /// values in it and before it.
    bins: Vec<(u64, u64)>,
}

impl Quantiles {
    /// An empty sketch whose relative error is under 0.001. It takes 4 KB for each power of two that has values.
    pub const fn new() -> Self {
        Self { bits: 9, counted: Counted::EMPTY }
    }

    /// An empty sketch with at most this `relative_error`. Half the error takes twice the memory.
    ///
    /// # Errors
    ///
    /// Unless that is at least 2^-14, which is about 0.00006.
    #[inline]
    pub fn within(relative_error: f64) -> Result<Self, ParameterError> {
        // A NaN differs from infinity in the first bit, so that is always kept.
        let mut all = (1..=MAX_BITS).map(|bits| Self { bits, ..Self::new() });
        let refusal = ParameterError {
            name: "relative_error",
            expected: "at least 2^-14",
            found: relative_error.into(),
        };
        all.find(|sketch| sketch.relative_error() <= relative_error).ok_or(refusal)
    }

    /// No quantile is farther from the true one than this share of it, or of 2^-1021 if that is more.
    pub fn relative_error(&self) -> f64 {
        0.5 / f64::from(1 << self.bits)
    }

    /// The number of its counters.
    pub(crate) fn len(&self) -> u32 {
        1 << (12 + self.bits)
    }

    /// The items that it covers, in order.
    #[inline]
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.counted.covered.ranges()
    }

    /// Takes in another sketch.
    ///
    /// # Errors
    ///
    /// If the two have other errors, or share an item. This one is then unchanged.
    #[inline]
    pub fn merge(&mut self, other: &Self) -> Result<(), ReduceError> {
        self.counted.merge(&other.counted, self.bits == other.bits)
    }

    /// The result over `items`.
    ///
    /// # Errors
    ///
    /// Unless those are exactly the items that it covers.
    #[inline]
    pub fn finish(&self, items: Range<u64>) -> Result<Ranks, ReduceError> {
        self.counted.covered.require_exactly(items)?;
        let (shift, mut total) = (52 - self.bits, 0u64);
        let mut bins: Vec<_> = self
            .counted
            .counts
            .iter()
            .map(|(index, count)| (u64::from(index) << shift, count))
            .collect();
        bins.sort_by(|a, b| f64::from_bits(a.0).total_cmp(&f64::from_bits(b.0)));
        for (_, count) in &mut bins {
            total = total.saturating_add(*count);
            *count = total;
        }
        Ok(Ranks { dropped: (1 << shift) - 1, bins })
    }

    /// A form to save or to send.
    #[inline]
    pub fn to_bytes(&self) -> Vec<u8> {
        bytes::written(b"isoq", |words| {
            words.push(self.bits.into());
            self.counted.write(words);
        })
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    ///
    /// If the bytes are cut short, run on, are of another version or have another structure.
    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ReduceError> {
        bytes::read(b"isoq", bytes, |reader| {
            let bits = reader.word()?;
            bytes::require((1..=MAX_BITS.into()).contains(&bits), "its bins are damaged")?;
            let empty = Self { bits: bits as u32, ..Self::new() };
            Ok(Self { counted: Counted::read(reader, empty.len())?, ..empty })
        })
    }
}

impl Default for Quantiles {
    fn default() -> Self {
        Self::new()
    }
}

impl Ranks {
    /// The number of values.
    pub fn count(&self) -> u64 {
        self.bins.last().map_or(0, |&(_, total)| total)
    }

    /// The least value that a share `p` of the values are at or below, within the sketch's relative error. That is
    /// NumPy's `quantile` with `method="inverted_cdf"`. It is NaN if there are no values, or one is NaN.
    ///
    /// # Errors
    ///
    /// Unless `p` is from 0 to 1.
    #[inline]
    pub fn quantile(&self, p: f64) -> Result<f64, ParameterError> {
        // Zeros and infinities are kept exact. Any other bin gives its middle.
        Ok(f64::from_bits(match self.bin(p)? {
            zero if zero << 1 == 0 => 0,
            bits if f64::from_bits(bits).is_finite() => bits + self.dropped / 2 + 1,
            other => other,
        }))
    }

    /// The least and the greatest that the true [`quantile`](Self::quantile) of the values can be.
    ///
    /// # Errors
    ///
    /// Unless `p` is from 0 to 1.
    #[inline]
    pub fn bounds(&self, p: f64) -> Result<[f64; 2], ParameterError> {
        let near = f64::from_bits(self.bin(p)?);
        let far =
            if near.is_finite() { f64::from_bits(near.to_bits() | self.dropped) } else { near };
        Ok(if near.is_sign_negative() { [far, near] } else { [near, far] })
    }

    #[inline]
    fn bin(&self, p: f64) -> Result<u64, ParameterError> {
        with_ieee_defaults(|| {
            ParameterError::require((0.0..=1.0).contains(&p), "p", p, "from 0 to 1")?;
            let rank = ((p * self.count() as f64).ceil() as u64).min(self.count());
            Ok(match self.bins.last() {
                Some(&(last, _)) if !f64::from_bits(last).is_nan() => {
                    self.bins[self.bins.partition_point(|&(_, total)| total < rank)].0
                }
                _ => NAN.to_bits(),
            })
        })
    }
}
