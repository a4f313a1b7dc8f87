//! The Poisson distribution.

use super::Count;
use super::counting::{Law, Method, Search, class, count_each, count_quickly, most, planes};
use crate::each::{Arguments, Parametric, Value, pad};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Scalar, Vector};
use crate::listed::Listed;
use crate::math::{exp, saddle_point, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Element, ParameterError, Values};

/// The Poisson distribution, for the number of independent events in a fixed time or space.
///
/// `P(k) = rate^k exp(-rate) / k!` for k = 0, 1, 2 and so on. The rate may be from 0 to 9e18.
///
/// ```
/// use isorand_core::{Key, distributions::Poisson};
///
/// let photons: u64 = Key::new(1).draw(Poisson::new(1e12)?, 0);
/// assert!(photons.abs_diff(1_000_000_000_000) < 10_000_000);
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// Rates below 64 invert the distribution function. The others use the
/// [`Binomial`](super::Binomial)'s transformed rejection, in its limit of rare successes (Hörmann,
/// "The generation of binomial random variates", 1993). Its probabilities are in a saddle-point
/// form that stays precise at large rates (Loader, "Fast and accurate computation of binomial
/// probabilities", 2000).
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Poisson {
    rate: f64,
    method: Method,
}

plain!(Poisson { rate, method });

/// The largest rate. Every count then fits an `i64`.
pub(super) const MAX_RATE: f64 = 9e18;

const PLANES: [Plane; 2] = planes(Poisson::NAME);

impl Poisson {
    /// The Poisson whose mean is `rate`.
    ///
    /// # Errors
    ///
    /// Unless `rate` is from 0 to 9e18.
    pub fn new(rate: f64) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([rate])))
    }
}

/// A Poisson's rate in each lane.
#[derive(Clone, Copy)]
pub(super) struct Rate<L: Lanes>(pub L::F64);

impl<L: Lanes> Law<L> for Rate<L> {
    type Terms = Search<L::F64>;

    #[inline(always)]
    fn mean(&self) -> L::F64 {
        self.0
    }

    /// Counts that are so far above the rate have a weight of 0 in any case.
    #[inline(always)]
    fn last(&self) -> L::F64 {
        (self.0 + self.0).greater(Float::constant(2e15))
    }

    #[inline(always)]
    fn search(&self) -> Search<L::F64> {
        Search { first: exp(-self.0), ratio: self.0, decline: Vector::zero() }
    }

    #[inline(always)]
    fn part_and_chance(&self) -> [L::F64; 2] {
        [self.0 - self.0.floor(), Vector::zero()]
    }

    /// The probability of k, times the constant rate √(2π). It is computed from the probability
    /// of k + 1, because the saddle-point form does not hold for a count of 0.
    #[inline(always)]
    fn weight(&self, center: L::F64, offset: L::F64) -> L::F64 {
        let above = offset + Float::constant(1.0);
        let n = center + above;
        n.sqrt() * exp(saddle_point(n, self.0 - center - above))
    }
}

impl Distribution for Poisson {
    type Value = u64;
    const PER_GROUP: usize = 1;
    const INTERLEAVE: bool = true;
    const GIVES_UP: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        self.method.plane(PLANES)
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<Self::Value, L>],
    ) {
        self.try_sample::<G, L, true>(group, more, out);
    }

    #[inline(always)]
    fn try_sample<G: Generator, L: Lanes, const PERSIST: bool>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [L::U64],
    ) -> u32 {
        let law = (Rate::<L>(Vector::splat(self.rate)), f64::INFINITY);
        let unfinished;
        (out[0], unfinished) = self.method.count::<L, PERSIST>(law, PLANES, group, more);
        unfinished
    }
}

impl Count for Poisson {
    #[inline(always)]
    fn most(&self) -> u64 {
        most(self.rate)
    }
}

impl Parametric for Poisson {
    type Parameters = (f64,);
    type Argument = f64;
    const PLANE: Option<Plane> = None;
    const CLASS: Option<fn([f64; 4]) -> u8> = Some(|[rate, ..]| class(rate));

    #[inline(always)]
    fn make([rate, ..]: [f64; 4]) -> Result<Self, ParameterError> {
        ParameterError::require((0.0..=MAX_RATE).contains(&rate), "rate", rate, "from 0 to 9e18")?;
        Ok(Self { rate, method: Method::new(&Rate::<Scalar>(rate)) })
    }

    #[inline(always)]
    fn is_ordinary([rate, ..]: [f64; 4]) -> bool {
        (0.0..=1e9).contains(&rate)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<f64, L>,
        _: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        let law = Rate::<L>(arguments.slots[0][0]);
        out[0] = if L::COUNT > 1 && arguments.is_quick {
            let (count, is_made) = count_quickly(law, PLANES, more);
            Vector::select(is_made, count, Vector::splat(u64::MAX))
        } else {
            count_each(law, PLANES, more)
        };
    }
}
