//! What whole leaves add up to.

use isorand_core::internal::leaf::Totals;
use isorand_core::internal::tally::Tally;
use isorand_core::lanes::Scalar;

use super::ReduceError;
use super::bytes::{Reader, require};
use super::exact::Exact;
use super::leaves::Sums;
use super::nan::{NAN, canonical};
use crate::math::with_ieee_defaults;

/// The result of a reduction.
///
/// A NaN among the values makes every float here NaN. An infinity, or an overflow within a leaf,
/// makes the sum and the mean infinite or NaN, and the variance NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of values.
    pub count: u64,
    /// Their sum. For bools it is the number that are true.
    pub sum: f64,
    /// Their mean, or NaN if there are none.
    pub mean: f64,
    /// Their sample variance, over `count - 1`. It is NaN for fewer than two.
    pub variance: f64,
    /// The least, or infinity if there are none. A zero is always +0.
    pub min: f64,
    /// The greatest, or minus infinity if there are none. A zero is always +0.
    pub max: f64,
}

impl Summary {
    /// The standard error of the mean, for independent values.
    pub fn standard_error(&self) -> f64 {
        with_ieee_defaults(|| canonical((self.variance / self.count as f64).sqrt()))
    }
}

/// Totals that combine to the same bits in any order.
#[derive(Clone, Debug)]
pub struct Moments {
    pub sum: Exact,
    /// The sum again, and the sum of squares, from each leaf's deviations. Their rounding errors
    /// scale with the spread of the values rather than with their mean.
    pub first: Exact,
    pub second: Exact,
    /// The sums of those totals that were not finite: of the values, and of their squares.
    pub not_finite: [f64; 2],
    pub min: f64,
    pub max: f64,
}

impl Moments {
    pub const EMPTY: Self = Self {
        sum: Exact::ZERO,
        first: Exact::ZERO,
        second: Exact::ZERO,
        not_finite: [0.0; 2],
        min: f64::INFINITY,
        max: f64::NEG_INFINITY,
    };

    /// Takes in a leaf of `len` values.
    #[inline]
    pub fn add_leaf(&mut self, len: usize, leaf: &Totals) {
        let not_finite = leaf.terms(len, |sum, term| self.sums()[sum].add_term(term));
        self.add_floats(not_finite, leaf.min, leaf.max);
    }

    /// Takes in leaves that a GPU has added up.
    #[inline]
    pub fn add_tally(&mut self, tally: &Tally) {
        self.sums().into_iter().zip(&tally.digits).for_each(|(sum, digits)| sum.add_digits(digits));
        if let Some((not_finite, min, max)) = tally.floats() {
            self.add_floats(not_finite, min, max);
        }
    }

    fn sums(&mut self) -> [&mut Exact; 3] {
        [&mut self.sum, &mut self.first, &mut self.second]
    }

    fn add_floats(&mut self, not_finite: [f64; 2], min: f64, max: f64) {
        self.not_finite = [0, 1].map(|i| canonical(self.not_finite[i] + not_finite[i]));
        // Adding 0 turns -0 into +0.
        (self.min, self.max) = match self.min.is_nan() || min.is_nan() {
            true => (NAN, NAN),
            false => (self.min.min(min) + 0.0, self.max.max(max) + 0.0),
        };
    }

    #[inline]
    pub fn summary(&self, count: u64) -> Summary {
        let sum_over = |divisor| match self.not_finite[0] {
            _ if divisor == 0 => NAN,
            0.0 => self.sum.round_over(&[divisor]),
            other => other,
        };
        let mut spread = self.second.times(count);
        spread.subtract(&self.first.times_sum(&self.first));
        let variance = match self.not_finite {
            [0.0, 0.0] if count > 1 && spread.is_negative() => 0.0,
            [0.0, 0.0] if count > 1 => spread.round_over(&[count, count - 1]),
            _ => NAN,
        };
        let (sum, mean) = (sum_over(1), sum_over(count));
        Summary { count, sum, mean, variance, min: self.min, max: self.max }
    }
}

impl Sums for Moments {
    fn width(&self) -> usize {
        1
    }

    #[inline]
    fn add_values(&mut self, values: &[f64]) {
        self.add_leaf(values.len(), &Totals::of_leaf::<Scalar>(values.len(), |i| values[i]));
    }

    #[inline]
    fn merge(&mut self, other: &Self) {
        self.sum.add(&other.sum);
        self.first.add(&other.first);
        self.second.add(&other.second);
        self.add_floats(other.not_finite, other.min, other.max);
    }

    #[inline]
    fn write(&self, words: &mut Vec<u64>) {
        words.extend([self.sum.0, self.first.0, self.second.0].as_flattened());
        words.extend(
            [self.not_finite, [self.min, self.max]].as_flattened().iter().map(|x| x.to_bits()),
        );
    }

    #[inline]
    fn read(&mut self, reader: &mut Reader) -> Result<(), ReduceError> {
        self.sums().into_iter().try_for_each(|sum| sum.read(reader))?;
        self.not_finite = [reader.float()?, reader.float()?];
        (self.min, self.max) = (reader.float()?, reader.float()?);
        require(
            self.not_finite.iter().all(|x| x.to_bits() == 0 || !x.is_finite()),
            "a total is damaged",
        )
    }
}
