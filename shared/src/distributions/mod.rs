//! The native distributions. Each checks its parameters once, when it is made.
//!
//! A distribution turns a *group*, which is four random `u32` words, into one to four values. When
//! it needs more words, it reads further groups for the same position: from a later *attempt*, or
//! from another *plane*, which keeps one use of a key apart from the others. `docs/streams.md`
//! defines every value to the bit.

mod bernoulli;
mod beta;
pub(crate) mod binomial;
mod bits;
pub(crate) mod categorical;
mod cauchy;
mod chi_square;
pub(crate) mod counting;
mod counts;
pub(crate) mod degenerate;
mod exponential;
mod fisher_f;
mod gamma;
mod geometric;
mod gumbel;
pub(crate) mod hypergeometric;
mod integers;
pub(crate) mod inversion;
mod laplace;
mod log_normal;
mod log_series;
mod logistic;
pub(crate) mod marsaglia_tsang;
mod negative_binomial;
mod noncentral_chi_square;
mod noncentral_f;
mod noncentrality;
pub(crate) mod normal;
mod pareto;
pub(crate) mod permutation;
mod poisson;
mod power;
mod rayleigh;
mod rejection;
mod student_t;
mod triangular;
mod truncated_normal;
mod uniform;
mod von_mises;
mod wald;
mod weibull;
mod zipf;

pub use bernoulli::{Bernoulli, BernoulliMask};
pub use beta::Beta;
pub use binomial::Binomial;
pub use bits::Bits;
pub use categorical::Categorical;
pub use cauchy::Cauchy;
pub use chi_square::ChiSquare;
pub use counts::{Count, Counts};
pub use exponential::{Exponential, ExponentialByScale};
pub use fisher_f::FisherF;
pub use gamma::Gamma;
pub use geometric::Geometric;
pub use gumbel::Gumbel;
pub use hypergeometric::Hypergeometric;
pub use integers::{Integers, IntegersInclusive};
pub use laplace::Laplace;
pub use log_normal::LogNormal;
pub use log_series::LogSeries;
pub use logistic::Logistic;
pub use negative_binomial::NegativeBinomial;
pub use noncentral_chi_square::NoncentralChiSquare;
pub use noncentral_f::NoncentralF;
pub use normal::Normal;
pub use pareto::Pareto;
pub use permutation::Permutation;
pub use poisson::Poisson;
pub use power::Power;
pub use rayleigh::Rayleigh;
pub use student_t::StudentT;
pub use triangular::Triangular;
pub use truncated_normal::TruncatedNormal;
pub use uniform::Uniform;
pub use von_mises::VonMises;
pub use wald::Wald;
pub use weibull::Weibull;
pub use zipf::Zipf;

pub use crate::integer::{Integer, WordSized};
use crate::lanes::{Scalar, Vector};
use crate::listed::listed;
use crate::{Floats, Ieee, ParameterError, Real};

crate::catalogue::catalogue!(listed);

/// The same value as an `f64`, in which a sampler's constants are worked out.
#[inline(always)]
fn double<F: Ieee>(x: F) -> f64 {
    x.into()
}

/// Applies the vector function `f` to a single number. Constructors use it to run a sampler's own
/// arithmetic on its most extreme inputs, and so to learn whether a value could overflow.
#[inline(always)]
fn on_one_lane<F: Ieee>(x: F, f: impl FnOnce(Floats<F, Scalar>) -> Floats<F, Scalar>) -> F {
    f(Vector::splat(x)).to_array()[0]
}

/// Whether `x` is from `least` to 10^9, as nearly every real parameter is. Each sampler knows a `least`
/// from which on none of its values can overflow.
#[inline(always)]
fn moderate<F: Ieee>(x: F, least: f64) -> bool {
    (F::from_f64(least) <= x) & (x <= F::from_f64(1e9))
}

/// Refuses NaN and the infinities.
#[inline(always)]
fn finite<F: Ieee>(name: &'static str, x: F) -> Result<(), ParameterError> {
    ParameterError::require(x.is_finite(), name, x, "finite")
}

/// Refuses all but finite numbers above 0.
#[inline(always)]
fn positive<F: Ieee>(name: &'static str, x: F) -> Result<(), ParameterError> {
    finite(name, x)?;
    ParameterError::require(x > F::zero(), name, x, "above 0")
}

/// Refuses all but finite numbers from 0 up.
#[inline(always)]
fn not_negative<F: Ieee>(name: &'static str, x: F) -> Result<(), ParameterError> {
    finite(name, x)?;
    ParameterError::require(x >= F::zero(), name, x, "at least 0")
}

/// Refuses a `p` outside [0, 1].
#[inline(always)]
fn probability(p: f64) -> Result<(), ParameterError> {
    ParameterError::require((0.0..=1.0).contains(&p), "p", p, "from 0 to 1")
}

/// Refuses the parameter `name` if it lets a value reach `farthest`, and that overflows `T`.
#[inline(always)]
fn tails_fit<T: Real>(
    name: &'static str,
    x: T::Wide,
    farthest: T::Wide,
) -> Result<(), ParameterError> {
    let expected = "such that the tails stay within the dtype's range";
    ParameterError::require(T::holds(farthest), name, x, expected)
}

/// The least and the greatest value of `T` in [`low`, `high`). They come in the wide type, which is
/// the one that arithmetic is done in: `f64` for `f64`, and `f32` for the other floats.
#[inline(always)]
fn values_within<T: Real>(low: T::Wide, high: T::Wide) -> Result<[T::Wide; 2], ParameterError> {
    ParameterError::require(low < high, "high", high, "above low")?;
    let [least, greatest] = T::within::<Scalar>(Vector::splat(low), Vector::splat(high));
    let (least, greatest) = (least.to_array()[0], greatest.to_array()[0]);
    ParameterError::require(least <= greatest, "high", high, HOLDS_A_VALUE)?;
    Ok([least, greatest])
}

/// What the upper bound of a range must be.
const HOLDS_A_VALUE: &str = "far enough above low for a value of the dtype to lie between";
