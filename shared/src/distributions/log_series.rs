//! The logarithmic series distribution.

use super::{Count, geometric};
use crate::each::{Arguments, Parametric, Value, pad};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Lanes, Vector};
use crate::listed::Listed;
use crate::math::{exp, fraction, ln_1p, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{DType, Element, Ieee, ParameterError, Values};

/// The logarithmic series distribution, for the number of individuals of a species in a sample.
///
/// `P(k) = -p^k / (k ln(1 - p))` for k = 1, 2, 3 and so on.
///
/// ```
/// use isorand_core::{Key, distributions::LogSeries};
///
/// let individuals: u64 = Key::new(1).draw(LogSeries::new(0.99)?, 0);
/// assert!((1..5000).contains(&individuals));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// It is a [`Geometric`](super::Geometric) whose chance is `(1 - p)^u`, for a uniform u (Kemp, "Efficient generation of
/// logarithmically distributed pseudo-random variables", 1981). It never rejects.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct LogSeries {
    /// ln(1 - p).
    log: f64,
}

plain!(LogSeries { log });

const LOW_BITS: Plane = Plane::part(LogSeries::NAME, "low", DType::U64);

impl LogSeries {
    /// The series of `p`. At 0 every count is 1.
    ///
    /// # Errors
    ///
    /// Unless `p` is at least 0 and below 1.
    pub fn new(p: f64) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([p])))
    }
}

#[inline(always)]
fn value<L: Lanes>(log: L::F64, group: [L::U32; 4], more: &Source<impl Generator, L>) -> L::U64 {
    let chance = exp(fraction::<L::F64>(f64::word::<L>(group, 1)) * log);
    geometric::trials(
        geometric::scale(chance),
        f64::word::<L>(group, 0),
        #[inline(always)]
        || f64::word::<L>(more.group(LOW_BITS, 0), 0),
    )
}

impl Distribution for LogSeries {
    type Value = u64;
    const PER_GROUP: usize = 1;
    const INTERLEAVE: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        const { Self::PLANE.unwrap() }
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [L::U64],
    ) {
        out[0] = value(Vector::splat(self.log), group, more);
    }
}

impl Count for LogSeries {
    /// A geometric's scale is below 1 / its chance, which is at most 1 / (1 - p).
    #[inline(always)]
    fn most(&self) -> u64 {
        geometric::most(exp(-self.log) * 1.001)
    }
}

impl Parametric for LogSeries {
    type Parameters = (f64,);
    type Argument = f64;

    #[inline(always)]
    fn make([p, ..]: [f64; 4]) -> Result<Self, ParameterError> {
        ParameterError::require((0.0..1.0).contains(&p), "p", p, "at least 0 and below 1")?;
        Ok(Self { log: ln_1p(-p) })
    }

    #[inline(always)]
    fn is_ordinary([p, ..]: [f64; 4]) -> bool {
        (0.0..=1.0 - 1e-7).contains(&p)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<f64, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        out[0] = value(ln_1p(-arguments.slots[0][0]), group, more);
    }
}
