//! Covariances.

use std::array::from_fn;
use std::fmt;
use std::ops::Range;

use isorand_core::internal::leaf::{Products, Totals};
use isorand_core::lanes::Scalar;

use super::bytes::{self, Reader, require};
use super::exact::Exact;
use super::leaves::{Leaves, Sums};
use super::moments::Moments;
use super::nan::{NAN, canonical};
use super::{Estimate, ReduceError, Summary};
use crate::math::with_ieee_defaults;

/// A reduction of `N` variables together, from 1 to 256, over some of its indices. It is to their covariances what a
/// [`Partial`](super::Partial) is to one variance.
///
/// ```
/// use isorand::reduce::Covariance;
///
/// let mut pairs = Covariance::new();
/// pairs.insert(0, &[[1.0, 6.0], [2.0, 4.0], [3.0, 2.0]])?;
/// assert_eq!(pairs.finish(0..3)?.covariance, [[1.0, -2.0], [-2.0, 4.0]]);
/// # Ok::<(), isorand::Error>(())
/// ```
#[derive(Clone)]
pub struct Covariance<const N: usize>(pub(crate) Joint);

/// The result of a [`Covariance`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointSummary<const N: usize> {
    /// Each variable by itself.
    pub each: [Summary; N],
    /// The sample covariances, over `count - 1`. One is NaN if the variance of either variable is.
    pub covariance: [[f64; N]; N],
}

impl<const N: usize> Covariance<N> {
    pub(crate) const CHECK: () = assert!(1 <= N && N <= 256, "a covariance has 1 to 256 variables");

    /// A reduction over no indices.
    pub fn new() -> Self {
        const { Self::CHECK };
        Self(Joint::of(N))
    }

    /// The indices that it covers, in order.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.covered.ranges()
    }

    /// Takes in `values`, at the indices from `start` on.
    ///
    /// # Errors
    ///
    /// If it has one of those indices already. It is then unchanged.
    pub fn insert(&mut self, start: u64, values: &[[f64; N]]) -> Result<(), ReduceError> {
        self.0.insert(start, values.as_flattened())
    }

    /// Takes in another partial result.
    ///
    /// # Errors
    ///
    /// If the two share an index. This one is then unchanged.
    pub fn merge(&mut self, other: &Self) -> Result<(), ReduceError> {
        self.0.merge(&other.0)
    }

    /// The result over `indices`.
    ///
    /// # Errors
    ///
    /// Unless those are exactly the indices that it covers.
    pub fn finish(&self, indices: Range<u64>) -> Result<JointSummary<N>, ReduceError> {
        self.0.finish(indices, |sums, count| {
            let each: [_; N] = from_fn(|i| sums.each[i].summary(count));
            let mut covariance = from_fn(|i| [each[i].variance; N]);
            for ([i, j], products) in pairs(N).zip(&sums.pairs) {
                let mut spread = products.times(count);
                spread.subtract(&sums.each[i].first.times_sum(&sums.each[j].first));
                let is_nan = each[i].variance.is_nan() || each[j].variance.is_nan();
                covariance[i][j] =
                    if is_nan { NAN } else { spread.round_over(&[count, count - 1]) };
                covariance[j][i] = covariance[i][j];
            }
            JointSummary { each, covariance }
        })
    }

    /// A form to save or to send.
    pub fn to_bytes(&self) -> Vec<u8> {
        bytes::written(b"isoc", |words| {
            words.push(N as u64);
            self.0.write(words);
        })
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    ///
    /// If the bytes are cut short, run on, or have another version, structure or number of variables.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ReduceError> {
        bytes::read(b"isoc", bytes, |reader| {
            require(reader.word()? == N as u64, "it has another number of variables")?;
            Leaves::read(Comoments::of(N), reader).map(Self)
        })
    }
}

impl<const N: usize> JointSummary<N> {
    /// Pearson's correlation of variables `i` and `j`. It is NaN if either is constant.
    ///
    /// # Panics
    ///
    /// As indexing does, unless both are below `N`.
    pub fn correlation(&self, i: usize, j: usize) -> f64 {
        let (both, x, y) = (self.covariance[i][j], self.covariance[i][i], self.covariance[j][j]);
        with_ieee_defaults(|| {
            // One root is exact more often than two, but the product may be out of range.
            let scale = if (x * y).is_normal() { (x * y).sqrt() } else { x.sqrt() * y.sqrt() };
            canonical((both / scale).clamp(-1.0, 1.0))
        })
    }

    /// The mean of variable `i`, with variable `control` as a control variate whose true mean is `expected`.
    ///
    /// It takes off the multiple of the control's error that leaves the least variance (Glasserman, "Monte Carlo
    /// Methods in Financial Engineering", 2004, 4.1). A control that is constant changes nothing.
    ///
    /// # Panics
    ///
    /// As indexing does, unless both are below `N`.
    pub fn controlled(&self, i: usize, control: usize, expected: f64) -> Estimate {
        let (y, x, both) = (self.each[i], self.each[control], self.covariance[i][control]);
        with_ieee_defaults(|| {
            let slope = if x.variance == 0.0 { 0.0 } else { both / x.variance };
            let variance = (y.variance - slope * both).clamp(0.0, f64::INFINITY);
            let mean = canonical(y.mean - slope * (x.mean - expected));
            Estimate { mean, standard_error: canonical((variance / y.count as f64).sqrt()) }
        })
    }
}

impl<const N: usize> Default for Covariance<N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const N: usize> PartialEq for Covariance<N> {
    fn eq(&self, other: &Self) -> bool {
        self.to_bytes() == other.to_bytes()
    }
}

impl<const N: usize> Eq for Covariance<N> {}

impl<const N: usize> fmt::Debug for Covariance<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Covariance").field("ranges", &self.0.covered).finish_non_exhaustive()
    }
}

/// A [`Covariance`] whose number of variables is known only at run time.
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
