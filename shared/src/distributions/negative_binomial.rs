//! The negative binomial distribution.

use super::counting::{self, count_each, most};
use super::marsaglia_tsang::{self, GammaSampler, Shape, Shapes};
use super::poisson::{MAX_RATE, Rate};
use super::{Count, positive};
use crate::each::{Arguments, Parametric, Value, pad};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Vector};
use crate::listed::Listed;
use crate::math::with_ieee_defaults;
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{DType, Element, ParameterError, Values};

/// The negative binomial distribution, for the number of failures before the nth success, and for
/// counts that vary more than a Poisson's.
///
/// `P(k) = Γ(k + n) p^n (1 - p)^k / (k! Γ(n))` for k = 0, 1, 2 and so on.
///
/// ```
/// use isorand_core::{Key, distributions::NegativeBinomial};
///
/// let reads: u64 = Key::new(1).draw(NegativeBinomial::new(2.5, 0.01)?, 0);
/// assert!(reads < 10_000);
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// It is a [`Poisson`](super::Poisson) whose rate is a [`Gamma`](super::Gamma) of shape n and scale
/// (1 - p) / p (Devroye, "Non-Uniform Random Variate Generation", 1986, X.4.7).
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct NegativeBinomial {
    shape: Shape<f64>,
    scale: f64,
}

plain!(NegativeBinomial { shape, scale });

const GAMMA: [Plane; 3] = marsaglia_tsang::planes(NegativeBinomial::NAME, DType::U64);
const POISSON: [Plane; 2] = counting::planes(NegativeBinomial::NAME);

impl NegativeBinomial {
    /// The failures before that many `successes`, which need not be a whole number, in trials that
    /// each succeed with chance `p`.
    ///
    /// # Errors
    ///
    /// Unless `successes` is finite and above 0, and `p` is above 0 and at most 1. Also if the largest
    /// count would not fit an `i64`.
    pub fn new(successes: f64, p: f64) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([successes, p])))
    }
}

#[inline(always)]
fn scale<V: Float>(p: V) -> V {
    (V::constant(1.0) - p) / p
}

#[inline(always)]
fn value<L: Lanes>(
    sampler: GammaSampler<f64, L, impl Shapes<f64, L>>,
    scale: L::F64,
    group: [L::U32; 4],
    more: &Source<impl Generator, L>,
) -> L::U64 {
    let (gammas, _) = sampler.first::<true, 1>(group, more);
    count_each(Rate::<L>(sampler.finish(gammas, [scale; 4], more)[0]), POISSON, more)
}

impl Distribution for NegativeBinomial {
    type Value = u64;
    const PER_GROUP: usize = 1;
    const INTERLEAVE: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        GAMMA[0]
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [L::U64],
    ) {
        out[0] = value::<L>(
            GammaSampler::splat(GAMMA, self.shape),
            Vector::splat(self.scale),
            group,
            more,
        );
    }
}

impl Count for NegativeBinomial {
    #[inline(always)]
    fn most(&self) -> u64 {
        most(self.shape.farthest() * self.scale)
    }
}

impl Parametric for NegativeBinomial {
    type Parameters = (f64, f64);
    type Argument = f64;
    const PLANE: Option<Plane> = Some(GAMMA[0]);

    #[inline(always)]
    fn make([successes, p, ..]: [f64; 4]) -> Result<Self, ParameterError> {
        positive("successes", successes)?;
        ParameterError::require(0.0 < p && p <= 1.0, "p", p, "above 0 and at most 1")?;
        let (shape, scale) = (Shape::one(successes), scale(p));
        let expected = "so large that every count fits an i64";
        ParameterError::require(shape.farthest() * scale <= MAX_RATE, "p", p, expected)?;
        Ok(Self { shape, scale })
    }

    #[inline(always)]
    fn is_ordinary([successes, p, ..]: [f64; 4]) -> bool {
        (1e-30..=1e4).contains(&successes) & (1e-4..=1.0).contains(&p)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<f64, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        let [successes, p] = arguments.floats(0);
        out[0] = value::<L>(GammaSampler::new(GAMMA, [successes; 4]), scale(p), group, more);
    }
}
