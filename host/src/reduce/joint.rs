//! The sums of several variables and of their products, for a number of variables that is known only at run time.

use std::ops::{Range, RangeInclusive};

use isorand_core::internal::leaf::{Products, Totals};
use isorand_core::lanes::Scalar;

use super::bytes::{self, Reader, require};
use super::exact::Exact;
use super::leaves::{Leaves, Sums};
use super::moments::Moments;
use super::nan::{NAN, canonical};
use super::{Estimate, ReduceError, Summary};
use crate::ParameterError;
use crate::math::with_ieee_defaults;

pub(super) const MAX_VARIABLES: usize = 256;

/// A `Covariance` whose number of variables is known only at run time. It has the same methods and the same bytes.
#[derive(Clone, Debug)]
pub struct AnyCovariance(pub(crate) Joint);

/// Its result.
#[derive(Clone, Debug)]
pub struct AnySummary {
    /// Each variable by itself.
    pub each: Vec<Summary>,
    /// The sample covariances, row after row.
    pub covariance: Vec<f64>,
}

impl AnyCovariance {
    /// A reduction of so many `variables`, over no indices.
    ///
    /// # Errors
    ///
    /// Unless there are 1 to 256.
    #[inline]
    pub fn new(variables: usize) -> Result<Self, ParameterError> {
        let (fits, name) = ((1..=MAX_VARIABLES).contains(&variables), "the number of variables");
        ParameterError::require(fits, name, variables, "from 1 to 256")?;
        Ok(Self(Joint::of(variables)))
    }

    /// The number of its variables.
    #[inline]
    pub fn variables(&self) -> usize {
        self.0.width()
    }

    /// See `Covariance::ranges`.
    #[inline]
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.covered.ranges()
    }

    /// See `Covariance::insert`. The `values` are those of whole items, one after another.
    #[inline]
    pub fn insert(&mut self, start: u64, values: &[f64]) -> Result<(), ReduceError> {
        assert!(values.len().is_multiple_of(self.variables()));
        self.0.insert(start, values)
    }

    /// See `Covariance::merge`.
    #[inline]
    pub fn merge(&mut self, other: &Self) -> Result<(), ReduceError> {
        require(self.variables() == other.variables(), OTHER_VARIABLES)?;
        self.0.merge(&other.0)
    }

    /// See `Covariance::finish`.
    #[inline]
    pub fn finish(&self, indices: Range<u64>) -> Result<AnySummary, ReduceError> {
        self.0.finish(indices, |sums, count| {
            let (each, n) =
                (Vec::from_iter(sums.each.iter().map(|x| x.summary(count))), sums.width());
            let mut covariance = Vec::from_iter((0..n * n).map(|at| each[at / n].variance));
            for ([i, j], products) in pairs(n).zip(&sums.pairs) {
                let mut spread = products.times(count);
                spread.subtract(&sums.each[i].first.times_sum(&sums.each[j].first));
                let is_nan = each[i].variance.is_nan() || each[j].variance.is_nan();
                let both = if is_nan { NAN } else { spread.round_over(&[count, count - 1]) };
                (covariance[i * n + j], covariance[j * n + i]) = (both, both);
            }
            AnySummary { each, covariance }
        })
    }

    /// See `Covariance::to_bytes`.
    #[inline]
    pub fn to_bytes(&self) -> Vec<u8> {
        bytes::written(b"isoc", |words| {
            words.push(self.variables() as u64);
            self.0.write(words);
        })
    }

    /// See `Covariance::from_bytes`.
    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ReduceError> {
        Self::read(bytes, 1..=MAX_VARIABLES)
    }

    #[inline]
    pub(super) fn read(bytes: &[u8], allowed: RangeInclusive<usize>) -> Result<Self, ReduceError> {
        bytes::read(b"isoc", bytes, |reader| {
            let variables = usize::try_from(reader.word()?).unwrap_or(0);
            require(allowed.contains(&variables), OTHER_VARIABLES)?;
            Leaves::read(Comoments::of(variables), reader).map(Self)
        })
    }
}

const OTHER_VARIABLES: &str = "it has another number of variables";

/// See `JointSummary::correlation`. It takes the two variances, and the covariance of `both`.
#[inline]
pub fn correlation([x, y]: [f64; 2], both: f64) -> f64 {
    with_ieee_defaults(|| {
        // One root is exact more often than two, but the product may be out of range.
        let scale = if (x * y).is_normal() { (x * y).sqrt() } else { x.sqrt() * y.sqrt() };
        canonical((both / scale).clamp(-1.0, 1.0))
    })
}

/// See `JointSummary::controlled`. It takes the mean and the variance of the variable and of its control, their
/// covariance, and the number of items.
#[inline]
pub fn controlled(moments: [[f64; 2]; 2], both: f64, count: u64, expected: f64) -> Estimate {
    let [[mean, variance], [control, spread]] = moments;
    with_ieee_defaults(|| {
        let slope = if spread == 0.0 { 0.0 } else { both / spread };
        let variance = (variance - slope * both).clamp(0.0, f64::INFINITY);
        let mean = canonical(mean - slope * (control - expected));
        Estimate { mean, standard_error: canonical((variance / count as f64).sqrt()) }
    })
}

pub(crate) type Joint = Leaves<Comoments>;

impl Joint {
    #[inline]
    pub fn of(variables: usize) -> Self {
        Self::new(Comoments::of(variables))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Comoments {
    pub each: Vec<Moments>,
    /// The sum of the products of each of the [`pairs`].
    pub pairs: Vec<Exact>,
}

/// Each of so many variables, with each one before it.
#[inline]
pub(crate) fn pairs(variables: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..variables).flat_map(|i| (0..i).map(move |j| [i, j]))
}

impl Comoments {
    #[inline]
    fn of(variables: usize) -> Self {
        Self {
            each: vec![Moments::EMPTY; variables],
            pairs: vec![Exact::ZERO; pairs(variables).count()],
        }
    }

    /// Takes in a leaf of `len` items, from the totals of each variable and the products of each pair.
    #[inline]
    pub fn add_leaf(&mut self, len: usize, totals: &[Totals], products: &[Products]) {
        self.each.iter_mut().zip(totals).for_each(|(moments, leaf)| moments.add_leaf(len, leaf));
        for ((pair, leaf), sum) in pairs(totals.len()).zip(products).zip(&mut self.pairs) {
            leaf.terms(len, pair.map(|i| totals[i].pivot), |term| sum.add_term(term));
        }
    }
}

impl Sums for Comoments {
    fn width(&self) -> usize {
        self.each.len()
    }

    #[inline]
    fn add_values(&mut self, values: &[f64]) {
        let (width, len) = (self.width(), values.len() / self.width());
        let columns: Vec<Vec<_>> =
            (0..width).map(|i| values[i..].iter().copied().step_by(width).collect()).collect();
        let totals: Vec<_> =
            columns.iter().map(|xs| Totals::of_leaf::<Scalar>(len, |i| xs[i])).collect();
        let products =
            pairs(width).map(|[i, j]| Products::of_leaf::<Scalar>(&columns[i], &columns[j]));
        self.add_leaf(len, &totals, &products.collect::<Vec<_>>());
    }

    #[inline]
    fn merge(&mut self, other: &Self) {
        self.each.iter_mut().zip(&other.each).for_each(|(all, more)| all.merge(more));
        self.pairs.iter_mut().zip(&other.pairs).for_each(|(all, more)| all.add(more));
    }

    #[inline]
    fn write(&self, words: &mut Vec<u64>) {
        self.each.iter().for_each(|moments| moments.write(words));
        words.extend(self.pairs.iter().flat_map(|sum| sum.0));
    }

    #[inline]
    fn read(&mut self, reader: &mut Reader) -> Result<(), ReduceError> {
        self.each.iter_mut().try_for_each(|moments| moments.read(reader))?;
        self.pairs.iter_mut().try_for_each(|sum| sum.read(reader))
    }
}
