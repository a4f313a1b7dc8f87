//! The distributions whose parameters are lists: their checks, and the tables that they become.

use isorand_core::internal::vectors::{self as rules, Options, require_each};

use super::{Vectors, WordSized};
use crate::array::lists::{Lists, Table};
use crate::array::part::{broadcast, count};
use crate::array::{ArrayError, View};
use crate::error::blame;
use crate::num_traits::Float;
use crate::{Ieee, ParameterError, Result};

/// The longest list, and how to say so.
pub(super) const LIST: (u64, &str) =
    (1 << 28, "be a list of 1 to 2^28 numbers, or an array of such lists");

/// The same for the mean of a multivariate normal, whose covariance has the square of that.
const MEAN: (u64, &str) = (1 << 14, "be a list of 1 to 2^14 numbers, or an array of such lists");

/// The length of a vector, which is the parameter `name`.
#[inline]
fn components(name: &'static str, len: u64) -> Result<usize> {
    ParameterError::require((1..=LIST.0).contains(&len), name, len, "from 1 to 2^28")?;
    Ok(len as usize)
}

/// The table of the parameter `name`, which is the sum of each vector's counts.
fn counts<T: WordSized>(name: &'static str, sums: View<u64>) -> Result<Table<u64>> {
    Lists::new(name, sums, 0, LIST)?.table(1, |sums, row| {
        row.copy_from_slice(sums);
        require_each(sums, name, "within the dtype's range", |n| T::try_from(n.into()).is_ok())
    })
}

/// The Dirichlet distribution, for shares that add up to 1.
///
/// The density is proportional to the product of `x[j]^(alpha[j] - 1)`, where each x is at least 0 and their sum is 1.
///
/// ```
/// use isorand::{Rng, distributions::Dirichlet};
///
/// let mut shares = [0f64; 3];
/// Rng::new(1).fill_array(Dirichlet::new(&[1e-3, 1e-3, 1e-3])?, &mut shares)?;
/// assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-15);
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// A vector is [`Gamma`](super::Gamma)s divided by their sum (Devroye, "Non-Uniform Random Variate Generation",
/// 1986, XI.4). The factors that make the gammas of small shapes tiny are compared as logarithms, so however
/// small the shapes, no share is NaN. A share may underflow to 0.
pub type Dirichlet<F> = Vectors<rules::Dirichlet<F>, F>;

impl<F: Ieee> Dirichlet<F> {
    /// The Dirichlet with these shapes. A shape of 0 gives a share of 0.
    ///
    /// # Errors
    ///
    /// Unless there are 1 to 2^28 of them, each is from 0 to 10^28, and one is above 0.
    pub fn new<'a>(alpha: impl Into<View<'a, F>>) -> Result<Self> {
        let alpha = Lists::new("alpha", alpha.into(), 1, LIST)?;
        Self::from_tables(
            Some(alpha.len()),
            vec![alpha.set_up::<rules::Dirichlet<F>>(Options::DEFAULT)?],
        )
    }
}

/// The multinomial distribution, for the number of n trials that fall in each category.
///
/// `P(k) = n! ∏ p[j]^k[j] / k[j]!` for counts k whose sum is n, where p is the weights divided by their sum.
///
/// ```
/// use isorand::{Rng, distributions::Multinomial};
///
/// let mut faces = [0u32; 6];
/// Rng::new(1).fill_array(Multinomial::new(600, &[1.0; 6])?, &mut faces)?;
/// assert_eq!(faces.iter().sum::<u32>(), 600);
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// Each count is a [`Binomial`](super::Binomial) of the trials that the categories before it have left (Davis,
/// "The computer generation of multinomial random variates", 1993). So the time does not grow with n.
pub type Multinomial<T = u64> = Vectors<rules::Multinomial, T>;

impl<T: WordSized> Multinomial<T> {
    /// The multinomial of this many `trials`. The `weights` need not add up to 1.
    ///
    /// # Errors
    ///
    /// Unless `T` holds the trials, there are 1 to 2^28 weights, each is finite and at least 0, and one is above 0.
    pub fn new<'a>(
        trials: impl Into<View<'a, u64>>,
        weights: impl Into<View<'a, f64>>,
    ) -> Result<Self> {
        let trials = counts::<T>("trials", trials.into())?;
        let weights = Lists::new("weights", weights.into(), 1, LIST)?;
        let chances = weights.set_up::<rules::Multinomial>(Options::DEFAULT)?;
        Self::from_tables(Some(weights.len()), vec![trials, chances])
    }
}

/// The multivariate hypergeometric distribution, for the items of each color in a sample that is taken without replacement.
///
/// `P(k) = ∏ C(colors[j], k[j]) / C(the sum of the colors, sample)` for counts k whose sum is `sample`.
///
/// ```
/// use isorand::{Rng, distributions::MultivariateHypergeometric};
///
/// let mut suits = [0u32; 4];
/// Rng::new(1).fill_array(MultivariateHypergeometric::new(&[13.0; 4], 5)?, &mut suits)?;
/// assert_eq!(suits.iter().sum::<u32>(), 5);
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// Each count is a [`Hypergeometric`](super::Hypergeometric) of what the colors before it have left of the sample. So the
/// time does not grow with the number of items.
pub type MultivariateHypergeometric<T = u64> = Vectors<rules::MultivariateHypergeometric, T>;

impl<T: WordSized> MultivariateHypergeometric<T> {
    /// A `sample` of items that have so many of each of the `colors`.
    ///
    /// # Errors
    ///
    /// Unless there are 1 to 2^28 colors, each is a whole number, their sum is from `sample` to 4e15, and `T` holds `sample`.
    pub fn new<'a>(
        colors: impl Into<View<'a, f64>>,
        sample: impl Into<View<'a, u64>>,
    ) -> Result<Self> {
        let colors = Lists::new("colors", colors.into(), 1, LIST)?;
        let totals = colors.set_up::<rules::MultivariateHypergeometric>(Options::DEFAULT)?;
        let made = Self::from_tables(
            Some(colors.len()),
            vec![counts::<T>("sample", sample.into())?, totals],
        )?;
        let (sample, totals) = (&made.tables[0], &made.tables[1]);
        let batch = broadcast([("sample", &sample.batch[..]), ("colors", &totals.batch[..])])?;
        for n in 0..count(&batch)? {
            let (size, total) = (sample.first_at(&batch, n), totals.first_at(&batch, n));
            ParameterError::require(size <= total, "sample", size, "at most the number of items")
                .map_err(|error| blame(&batch, n, error))?;
        }
        Ok(made)
    }
}

/// Vectors that each have the numbers below some length, in a random order of their own. They shuffle the rows of an
/// array apart, as a permutation test does.
///
/// ```
/// use isorand::{Rng, distributions::Permuted};
///
/// let mut hands = [[0u32; 3]; 1000];
/// Rng::new(1).fill_array(Permuted::new(3)?, hands.as_flattened_mut())?;
/// assert!(hands.iter().all(|hand| hand.iter().sum::<u32>() == 3));
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// Each is a shuffle by Fisher and Yates's method (Durstenfeld, "Algorithm 235: Random permutation", 1964), so it is made
/// whole and by one thread. For one long order, [`Rng::permutation`](crate::Rng::permutation) is faster.
pub type Permuted<T = u64> = Vectors<rules::Permuted, T>;

impl<T: WordSized> Permuted<T> {
    /// Orders of the numbers below `length`.
    ///
    /// # Errors
    ///
    /// Unless `length` is from 1 to 2^28.
    pub fn new(length: u64) -> Result<Self> {
        Self::from_tables(Some(components("length", length)?), Vec::new())
    }
}

/// The multivariate normal distribution, for normals that are correlated.
///
/// The density is proportional to `exp(-(x - mean)ᵀ covariance⁻¹ (x - mean) / 2)`.
///
/// ```
/// use isorand::{Rng, distributions::MultivariateNormal};
///
/// let returns = MultivariateNormal::new(&[0.05, 0.02], &[0.04, 0.01, /* the second row */ 0.01, 0.09])?;
/// let mut pairs = vec![0f64; 2 * 1000];
/// Rng::new(1).fill_array(&returns, &mut pairs)?;
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// A vector is `mean + L z`, for standard normals z and the Cholesky factor L of the covariance (Scheuer and
/// Stoller, "On the generation of normal random vectors", 1962). The factor is isorand's own, so it has the same
/// bits on every machine.
pub type MultivariateNormal<F> = Vectors<rules::MultivariateNormal<F>, F>;

impl<F: Ieee> MultivariateNormal<F> {
    /// The normal with this `mean` and `covariance`, which may be singular. A flat covariance has its rows end to end.
    ///
    /// # Errors
    ///
    /// Unless all are finite, the mean has 1 to 2^14 components, and the covariance is a square of that side.
    /// Also unless, but for rounding, it is symmetric and positive semidefinite.
    pub fn new<'a>(
        mean: impl Into<View<'a, F>>,
        covariance: impl Into<View<'a, F>>,
    ) -> Result<Self> {
        Self::with_tolerance(mean, covariance, Options::DEFAULT.tolerance)
    }

    /// The same, for a covariance whose eigenvalues may be as far as `tolerance` below 0. That of [`new`](Self::new)
    /// is 1e-8, as in NumPy. Such a matrix is made a covariance by a small addition to its diagonal. At 0, each variance
    /// may only be off by its own rounding.
    ///
    /// It shrinks for a matrix whose entries are all below 2e-7, and grows for one with entries above 1e5.
    /// The tolerance only decides which matrices are refused, and changes no value. Infinity takes any that is finite.
    ///
    /// # Errors
    ///
    /// Those of `new`, and unless `tolerance` is at least 0.
    pub fn with_tolerance<'a>(
        mean: impl Into<View<'a, F>>,
        covariance: impl Into<View<'a, F>>,
        tolerance: f64,
    ) -> Result<Self> {
        ParameterError::require(tolerance >= 0.0, "tolerance", tolerance, "at least 0")?;
        let options = Options { tolerance, ..Options::DEFAULT };
        let (mean, mut covariance) = (Lists::new("mean", mean.into(), 1, MEAN)?, covariance.into());
        let (len, square) = (mean.len(), [mean.len() as u64; 2]);
        if covariance.0.is_flat && covariance.0.shape == [square[0] * square[1]] {
            covariance = covariance.shaped(&square)?;
        }
        if !covariance.0.shape.ends_with(&square) {
            let (name, found) = ("covariance", covariance.0.shape);
            return Err(ArrayError::Mismatch {
                name,
                found,
                rule: "end with",
                expected: square.into(),
            }
            .into());
        }
        let mean = mean.table(len, |mean, row| {
            row.copy_from_slice(mean);
            // The rest of a value is far too small to take one of these past the largest float.
            require_each(mean, "mean", "finite", Float::is_finite)
        })?;
        let covariance = Lists::new("covariance", covariance, 2, MEAN)?;
        let factor = covariance.set_up::<rules::MultivariateNormal<F>>(options)?;
        Self::from_tables(Some(len), vec![mean, factor])
    }
}

/// Points that are spread evenly over the unit sphere, for directions.
///
/// ```
/// use isorand::{Rng, distributions::Sphere};
///
/// let mut point = [0f32; 3];
/// Rng::new(1).fill_array(Sphere::new(3)?, &mut point)?;
/// assert!((point.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 1e-6);
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// With two coordinates a point is a uniform angle, and with three a uniform angle and a uniform height. With any
/// other number it is standard normals divided by their length (Muller, "A note on a method for generating points
/// uniformly on n-dimensional spheres", 1959).
pub type Sphere<F> = Vectors<rules::Sphere<F>, F>;

impl<F: Ieee> Sphere<F> {
    /// The sphere whose points have this many coordinates. With 2 it is a circle.
    ///
    /// # Errors
    ///
    /// Unless `dimensions` is from 1 to 2^28.
    pub fn new(dimensions: u64) -> Result<Self> {
        Self::from_tables(Some(components("dimensions", dimensions)?), Vec::new())
    }
}

/// A [`Categorical`](super::Categorical) for each element: the weights lie along the last axis of an array, and its other axes are
/// broadcast against the part.
///
/// ```
/// use isorand::{Rng, array::View, distributions::Categoricals};
///
/// let (weights, mut states) = ([0.0, 1.0, 0.0, /* the second row */ 0.5, 0.0, 0.5], [0u32; 2]);
/// Rng::new(1).fill_array(Categoricals::new(View::from(&weights).shaped(&[2, 3])?)?, &mut states)?;
/// assert!(states[0] == 1 && states[1] != 1);
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// Each element is what a `Categorical` of its weights has at that position, and each list gets an alias table.
/// For one draw from each of many long lists, [`sample_logits`](crate::array::sample_logits) is much faster.
pub type Categoricals<T = u32> = Vectors<rules::Categorical, T>;

impl<T: WordSized> Categoricals<T> {
    /// The distributions of these `weights`, which need not add up to 1.
    ///
    /// # Errors
    ///
    /// Unless each list has 1 to 2^28 weights, each is finite and at least 0, and one is above 0.
    pub fn new<'a>(weights: impl Into<View<'a, f64>>) -> Result<Self> {
        let weights = Lists::new("weights", weights.into(), 1, LIST)?;
        Self::from_tables(None, vec![weights.set_up::<rules::Categorical>(Options::DEFAULT)?])
    }
}
