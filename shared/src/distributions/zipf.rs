//! The Zipf distribution.

use core::f64::consts::LN_2;

use super::Count;
use super::counting::{bits_of_run, to_word, with_low_bits};
use super::rejection::Slots;
use crate::each::{Arguments, Parametric, Value, pad, splat};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Vector};
use crate::listed::Listed;
use crate::math::{exp, exp_m1, fraction, ln_1p, two_to, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{DType, Element, Ieee, ParameterError, Values};

/// The Zipf, or zeta, distribution, for the ranks of words, cities and keys in a cache.
///
/// `P(k)` is proportional to `k^-exponent` for k = 1, 2, 3 and so on. As in NumPy, it stops at the largest `i64`.
///
/// ```
/// use isorand_core::{Key, distributions::Zipf};
///
/// let rank: u64 = Key::new(1).draw(Zipf::new(1.000001)?, 0);
/// assert!((1..1 << 63).contains(&rank));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A candidate is the floor of a Pareto value (Devroye, "Non-Uniform Random Variate Generation", 1986, X.6). That Pareto is
/// cut off at 2^63 before it is inverted, so at least 69% of candidates pass, however near the exponent is to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Zipf {
    /// Its [`constants`].
    constants: [f64; 3],
}

plain!(Zipf { constants });

const PLANE: Plane = Plane::of(Zipf::NAME, DType::U64);
const LOW_BITS: Plane = Plane::part(Zipf::NAME, "low", DType::U64);

/// The largest float below 2^63.
const LAST: f64 = two_to(63) - 1024.0;

impl Zipf {
    /// The Zipf with this exponent.
    ///
    /// # Errors
    ///
    /// Unless `exponent` is above 1.
    pub fn new(exponent: f64) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([exponent])))
    }
}

/// The Pareto's shape s, and then its chances of being below 2^63 and below 2, both negated.
#[inline(always)]
fn constants<V: Float>(exponent: V) -> [V; 3] {
    let shape = exponent - V::constant(1.0);
    [shape, exp_m1(shape * V::constant(-63.0 * LN_2)), exp_m1(shape * V::constant(-LN_2))]
}

/// A count in each lane, and the lanes that [`Slots::fill`] gave up on.
#[inline(always)]
fn value<L: Lanes, const PERSIST: bool>(
    [shape, within, first]: [L::F64; 3],
    group: [L::U32; 4],
    more: &Source<impl Generator, L>,
) -> (L::U64, u32) {
    let one = L::F64::constant(1.0);
    let ([count, ..], unfinished) = Slots::<L::F64>::fill::<L, PERSIST>(
        #[inline(always)]
        |_| one,
        PLANE,
        group,
        more,
        #[inline(always)]
        |slots, _, group| {
            let (u, v) = (
                fraction::<L::F64>(f64::word::<L>(group, 0)),
                fraction::<L::F64>(f64::word::<L>(group, 1)),
            );
            let k = exp(-ln_1p(u * within) / shape).floor().lesser(Float::constant(LAST));
            // The candidate k has the chance k^-s (1 - (1 + 1 / k)^-s), which is smallest beside k^-(s + 1) at k = 1.
            slots.offer(0, k, first.at_most(v * k * exp_m1(-shape * ln_1p(one / k))));
        },
    );
    // Across a run of counts that share their first 24 bits, the probabilities hardly differ.
    let mask = bits_of_run(count * Float::constant(two_to(-23)));
    (
        with_low_bits(
            to_word(count),
            mask,
            #[inline(always)]
            || f64::word::<L>(more.group(LOW_BITS, 0), 0),
        ),
        unfinished,
    )
}

impl Distribution for Zipf {
    type Value = u64;
    const PER_GROUP: usize = 1;
    const INTERLEAVE: bool = true;
    const GIVES_UP: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        PLANE
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [L::U64],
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
        let unfinished;
        (out[0], unfinished) = value::<L, PERSIST>(splat(self.constants), group, more);
        unfinished
    }
}

impl Count for Zipf {
    const ORDINARY_FITS_I32: bool = false;

    /// No fraction is nearer to 1 than 2^-53.
    #[inline(always)]
    fn most(&self) -> u64 {
        ((exp(53.0 * LN_2 / self.constants[0]) * 1.001) as u64).min(i64::MAX as u64)
    }
}

impl Parametric for Zipf {
    type Parameters = (f64,);
    type Argument = f64;

    #[inline(always)]
    fn make([exponent, ..]: [f64; 4]) -> Result<Self, ParameterError> {
        ParameterError::require(exponent > 1.0, "exponent", exponent, "above 1")?;
        Ok(Self { constants: constants(exponent) })
    }

    #[inline(always)]
    fn is_ordinary([exponent, ..]: [f64; 4]) -> bool {
        exponent > 1.0
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<f64, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        (out[0], _) = value::<L, true>(constants(arguments.slots[0][0]), group, more);
    }
}
