//! The geometric distribution.

use super::counting::{bits_of_run, to_word, with_low_bits};
use super::{Count, exponential};
use crate::each::{Arguments, Parametric, Value, pad};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Vector, Word};
use crate::math::{ln_1p, neg_ln_fraction, two_to, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Element, Ieee, ParameterError, Values};

/// The geometric distribution, for the number of trials up to and including the first success.
///
/// `P(k) = (1 - p)^(k - 1) p` for k = 1, 2, 3 and so on. It starts at 1, as NumPy's does.
///
/// ```
/// use isorand_core::{Key, distributions::Geometric};
///
/// let rolls: u64 = Key::new(1).draw(Geometric::new(1.0 / 6.0)?, 0);
/// assert!((1..250).contains(&rolls));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is `1 + floor(E / -ln(1 - p))`, for a standard exponential E (Devroye, "Non-Uniform Random
/// Variate Generation", 1986, X.2). If p is so small that a float would leave the low bits uneven,
/// those come from a second word.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Geometric {
    /// 1 / -ln(1 - p).
    scale: f64,
}

plain!(Geometric { scale });

impl Geometric {
    /// The geometric whose trials each succeed with chance `p`.
    ///
    /// # Errors
    ///
    /// Unless `p` is from 5e-18 to 1. Every count then fits an `i64`.
    pub fn new(p: f64) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([p])))
    }
}

#[inline(always)]
pub(super) fn scale<V: Float>(p: V) -> V {
    V::constant(-1.0) / ln_1p(-p)
}

/// The low bits of a count that a second word gives: there are 2^b of them where 2^b is the largest
/// power of two up to `scale` / 2^26. Across so few counts the probabilities differ by less than 2^-26,
/// and rounding shifts the probability of each such run by about as little.
#[inline(always)]
fn low_bits<V: Float<Scalar = f64>>(scale: V) -> V::Bits {
    bits_of_run(scale * V::constant(two_to(-26)))
}

/// The geometric of this `scale` that a `word` makes. `second` is asked for a word only if one is needed.
#[inline(always)]
pub(super) fn trials<V: Float<Scalar = f64>>(
    scale: V,
    word: V::Bits,
    second: impl FnOnce() -> V::Bits,
) -> V::Bits {
    let failures = to_word((neg_ln_fraction::<V>(word) * scale).floor());
    with_low_bits(failures, low_bits(scale), second).wrapping_add(Word::constant(1))
}

/// No geometric of this `scale` is above the result.
#[inline(always)]
pub(super) fn most(scale: f64) -> u64 {
    ((exponential::reach::<f64>() * scale) as u64 | low_bits(scale)) + 1
}

#[inline(always)]
fn value<L: Lanes>(scale: L::F64, group: [L::U32; 4]) -> L::U64 {
    trials(
        scale,
        f64::word::<L>(group, 0),
        #[inline(always)]
        || f64::word::<L>(group, 1),
    )
}

impl Distribution for Geometric {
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
        _: &Source<G, L>,
        out: &mut [L::U64],
    ) {
        out[0] = value::<L>(Vector::splat(self.scale), group);
    }
}

impl Count for Geometric {
    #[inline(always)]
    fn most(&self) -> u64 {
        most(self.scale)
    }
}

impl Parametric for Geometric {
    type Parameters = (f64,);
    type Argument = f64;

    #[inline(always)]
    fn make([p, ..]: [f64; 4]) -> Result<Self, ParameterError> {
        ParameterError::require((5e-18..=1.0).contains(&p), "p", p, "from 5e-18 to 1")?;
        Ok(Self { scale: scale(p) })
    }

    #[inline(always)]
    fn is_ordinary([p, ..]: [f64; 4]) -> bool {
        (1e-7..=1.0).contains(&p)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<f64, L>,
        group: [L::U32; 4],
        _: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        out[0] = value::<L>(scale(arguments.slots[0][0]), group);
    }
}
