//! Student's t distribution.

use super::{exponential, moderate, on_one_lane, positive, tails_fit};
use crate::each::{Arguments, Parametric, Value, pad};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Vector};
use crate::math::{exp_m1, sin_cos_turns, two_to, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Floats, Ieee, ParameterError, Values, unroll};

/// Student's t distribution, for errors and returns whose tails are heavier than a normal's.
///
/// The density is proportional to `(1 + x² / df)^(-(df + 1) / 2)` for every real x.
///
/// ```
/// use isorand_core::{Key, distributions::StudentT};
///
/// let shock: f64 = Key::new(1).draw(StudentT::new(4.0)?, 0);
/// assert!(shock.is_finite());
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is `sqrt(df (exp(2 E / df) - 1)) cos(θ)`, for a standard exponential E and a uniform angle
/// θ (Bailey, "Polar generation of random variates with the t-distribution", 1994). It never rejects,
/// so nearby degrees of freedom give nearby values.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct StudentT<F> {
    df: F,
}

plain!(StudentT<F: Ieee> { df });

impl<F: Ieee> StudentT<F> {
    /// The t with `df` degrees of freedom, which need not be a whole number.
    ///
    /// # Errors
    ///
    /// Unless `df` is finite, and so large that no value overflows: above 0.5, or 0.125 in `f64`.
    pub fn new(df: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([df])))
    }
}

#[inline(always)]
fn radius<V: Float>(df: V, exponential: V) -> V {
    // Past 2^60 it is a normal to the last bit, and the quotient would only underflow.
    let df = df.lesser(V::constant(two_to(60)));
    (exp_m1((exponential + exponential) / df) * df).sqrt()
}

/// The value of slot `i`, which takes two words.
#[inline(always)]
fn value<F: Ieee, L: Lanes>(df: Floats<F, L>, group: [L::U32; 4], i: usize) -> Values<F, L> {
    let radius = radius(df, exponential::standard::<F, L>(group, 2 * i));
    let [_, cos] = sin_cos_turns(F::word::<L>(group, 2 * i + 1));
    F::round_lanes::<L>(radius * cos)
}

impl<F: Ieee> Distribution for StudentT<F> {
    type Value = F;
    const PER_GROUP: usize = F::PER_GROUP / 2;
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
        unroll!(i < Self::PER_GROUP => { out[i] = value::<F, L>(Vector::splat(self.df), group, i) });
    }
}

impl<F: Ieee> Parametric for StudentT<F> {
    type Parameters = (F,);
    type Argument = F;

    #[inline(always)]
    fn make([df, ..]: [F; 4]) -> Result<Self, ParameterError> {
        positive("df", df)?;
        let farthest = on_one_lane(df, |df| radius(df, Vector::splat(exponential::reach())));
        tails_fit::<F>("df", df, farthest)?;
        Ok(Self { df })
    }

    #[inline(always)]
    fn is_ordinary([df, ..]: [F; 4]) -> bool {
        moderate(df, 0.6)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<F, L>,
        group: [L::U32; 4],
        _: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        unroll!(i < Self::PER_GROUP => { out[i] = value::<F, L>(arguments.floats::<1>(i)[0], group, i) });
    }
}
