//! The exponential distribution.

use core::marker::PhantomData;

use super::{moderate, not_negative, positive, tails_fit};
use crate::each::{Arguments, Parametric, Value, pad};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Vector};
use crate::listed::{BuiltIn, Listed};
use crate::math::{neg_ln_fraction, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Floats, Ieee, ParameterError, Values, unroll};

/// The exponential distribution, for the waiting time between events that come at a steady rate.
///
/// The density is `rate exp(-rate x)` for x >= 0.
///
/// ```
/// use isorand_core::{Key, distributions::Exponential};
///
/// let wait: f32 = Key::new(1).draw(Exponential::new(0.5)?, 0);
/// assert!(wait > 0.0);
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is `-ln(u) / rate`, where u is a random word as a fraction in (0, 1). This inverts the
/// distribution function (Devroye, "Non-Uniform Random Variate Generation", 1986, II.2). At rate 1,
/// values lie between 2^-32 and 22.18, and in `f64` between 2^-64 and 44.36.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Exponential<F> {
    mean: F,
}

plain!(Exponential<F: Ieee> { mean });

impl<F: Ieee> Exponential<F> {
    /// The exponential with this rate, whose mean is 1 / `rate`.
    ///
    /// # Errors
    ///
    /// Unless `rate` is finite, and so far above 0 that the largest value does not overflow.
    pub fn new(rate: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([rate])))
    }

    /// The exponential with this scale, which is its mean, as NumPy has it. A value is a standard one
    /// times `scale`, so it may differ in the last bit from that of `new(1.0 / scale)`.
    ///
    /// # Errors
    ///
    /// If `scale` is negative or not finite, or the largest value would overflow.
    pub fn with_scale(scale: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| ExponentialByScale::make(pad([scale])))
    }

    /// The exponential with rate 1.
    #[inline(always)]
    pub fn standard() -> Self {
        Self { mean: F::one() }
    }
}

/// The standard exponential that word `i` of `group` makes.
#[inline(always)]
pub(crate) fn standard<F: Ieee, L: Lanes>(group: [L::U32; 4], i: usize) -> Floats<F, L> {
    neg_ln_fraction(F::word::<L>(group, i))
}

/// No standard exponential is above this.
#[inline]
pub(super) fn reach<F: Ieee>() -> F {
    // That of the word 0, without the logarithm, which would take longer than the rest of a constructor.
    F::from_f64((8 * size_of::<F>()) as f64 * core::f64::consts::LN_2)
}

impl<F: Ieee> Distribution for Exponential<F> {
    type Value = F;
    const PER_GROUP: usize = F::PER_GROUP;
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
        out: &mut [Values<F, L>],
    ) {
        unroll!(i < F::PER_GROUP => {
            out[i] = F::round_lanes::<L>(standard::<F, L>(group, i) * Vector::splat(self.mean));
        });
    }
}

impl<F: Ieee> Parametric for Exponential<F> {
    type Parameters = (F,);
    type Argument = F;

    #[inline(always)]
    fn make([rate, ..]: [F; 4]) -> Result<Self, ParameterError> {
        positive("rate", rate)?;
        let mean = F::one() / rate;
        tails_fit::<F>("rate", rate, reach::<F>() * mean)?;
        Ok(Self { mean })
    }

    #[inline(always)]
    fn is_ordinary([rate, ..]: [F; 4]) -> bool {
        moderate(rate, 1e-30)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<F, L>,
        group: [L::U32; 4],
        _: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        unroll!(i < F::PER_GROUP => {
            let [rate] = arguments.floats(i);
            let mean = Floats::<F, L>::constant(1.0) / rate;
            out[i] = F::round_lanes::<L>(standard::<F, L>(group, i) * mean);
        });
    }
}

/// [`Exponential::with_scale`], by a name that a fill with a scale for each element can use.
#[derive(Debug)]
pub struct ExponentialByScale<F>(PhantomData<F>);

impl<F: Ieee> BuiltIn for ExponentialByScale<F> {}

impl<F: Ieee> Listed for ExponentialByScale<F> {
    type Made = Exponential<F>;
    const NAME: &str = Self::Made::NAME;
    const NAMES: &[&str] = &["scale"];
}

impl<F: Ieee> Parametric for ExponentialByScale<F> {
    type Parameters = (F,);
    type Argument = F;

    #[inline(always)]
    fn make([scale, ..]: [F; 4]) -> Result<Exponential<F>, ParameterError> {
        not_negative("scale", scale)?;
        tails_fit::<F>("scale", scale, reach::<F>() * scale)?;
        Ok(Exponential { mean: scale })
    }

    #[inline(always)]
    fn is_ordinary([scale, ..]: [F; 4]) -> bool {
        moderate(scale, 0.0)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<F, L>,
        group: [L::U32; 4],
        _: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        unroll!(i < F::PER_GROUP => {
            let [scale] = arguments.floats(i);
            out[i] = F::round_lanes::<L>(standard::<F, L>(group, i) * scale);
        });
    }
}
