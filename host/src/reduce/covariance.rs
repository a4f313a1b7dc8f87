//! Covariances.

use std::array::from_fn;
use std::fmt;
use std::ops::Range;

use super::joint::{AnyCovariance, AnySummary, Joint, MAX_VARIABLES, controlled, correlation};
use super::{Estimate, ReduceError, Summary};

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
pub struct Covariance<const N: usize>(pub(crate) AnyCovariance);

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
    pub(crate) const CHECK: () =
        assert!(1 <= N && N <= MAX_VARIABLES, "a covariance has 1 to 256 variables");

    /// A reduction over no indices.
    pub fn new() -> Self {
        const { Self::CHECK };
        Self(AnyCovariance(Joint::of(N)))
    }

    /// The indices that it covers, in order.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.ranges()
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
        let AnySummary { each, covariance } = self.0.finish(indices)?;
        let row = |i: usize| from_fn(|j| covariance[i * N + j]);
        Ok(JointSummary { each: from_fn(|i| each[i]), covariance: from_fn(row) })
    }

    /// A form to save or to send.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    ///
    /// If the bytes are cut short, run on, or have another version, structure or number of variables.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ReduceError> {
        AnyCovariance::read(bytes, N..=N).map(Self)
    }
}

impl<const N: usize> JointSummary<N> {
    /// Pearson's correlation of variables `i` and `j`. It is NaN if either is constant.
    ///
    /// # Panics
    ///
    /// As indexing does, unless both are below `N`.
    pub fn correlation(&self, i: usize, j: usize) -> f64 {
        correlation([i, j].map(|k| self.each[k].variance), self.covariance[i][j])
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
        let moments = [i, control].map(|k| [self.each[k].mean, self.each[k].variance]);
        controlled(moments, self.covariance[i][control], self.each[i].count, expected)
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
        f.debug_struct("Covariance").field("ranges", &self.0.0.covered).finish_non_exhaustive()
    }
}
