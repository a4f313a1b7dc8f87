//! Fisher and Snedecor's F distribution.

use super::marsaglia_tsang::{GammaSampler, Shape, Shapes, both, planes, root_of_decay};
use super::{exponential, moderate, on_one_lane, tails_fit};
use crate::each::{Arguments, Parametric, Value, pad};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes};
use crate::math::{exp, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Floats, Ieee, ParameterError, Values, unroll};

/// The F distribution, for the ratio of two estimates of one variance.
///
/// The density is proportional to `x^(m / 2 - 1) (1 + m x / n)^(-(m + n) / 2)` for x > 0, where m and n are the degrees of
/// freedom of the numerator and of the denominator.
///
/// ```
/// use isorand_core::{Key, distributions::FisherF};
///
/// let ratio: f64 = Key::new(1).draw(FisherF::new(100.0, 200.0)?, 0);
/// assert!((0.3..3.0).contains(&ratio));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is the ratio of two [`Gamma`](super::Gamma)s, each over its mean (Devroye, "Non-Uniform Random Variate
/// Generation", 1986, IX.5). The factors that make the gammas of small shapes tiny are applied last, so it is never 0 / 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct FisherF<F> {
    pub(super) x: Shape<F>,
    y: Shape<F>,
}

plain!(FisherF<F: Ieee> { x, y });

impl<F: Ieee> FisherF<F> {
    const PLANES: [[Plane; 3]; 2] =
        [planes("fisher-f/numerator", F::DTYPE), planes("fisher-f/denominator", F::DTYPE)];

    /// The F with these degrees of freedom, which need not be whole numbers.
    ///
    /// # Errors
    ///
    /// Unless both are finite and above 0, and the largest value is finite. That needs a `dfden` of about 0.7, or 0.14 in `f64`.
    pub fn new(dfnum: F, dfden: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([dfnum, dfden])))
    }

    /// No value is above this times the numerator's gamma.
    #[inline(always)]
    pub(super) fn farthest_unit(&self) -> F {
        let (Shape { shape, d, .. }, reach) = (self.y, exponential::reach::<F>());
        // No candidate below d e^(-reach / d - 5.5) passes its test.
        let boost = if shape < F::one() { reach / shape } else { F::zero() };
        on_one_lane(reach / d + boost + F::from_f64(5.5), exp) * (shape / d) / self.x.shape
    }

    /// Its samplers, on these `planes`.
    #[inline(always)]
    pub(super) fn samplers<L: Lanes>(
        &self,
        [x, y]: [[Plane; 3]; 2],
    ) -> [GammaSampler<F, L, Shape<F>>; 2] {
        [GammaSampler::splat(x, self.x), GammaSampler::splat(y, self.y)]
    }
}

/// Sets `out` to the ratios of the gammas of `x` and `y`, each over its shape. Any `excesses` are first added to those of `x`.
/// Returns the lanes that either sampler gave up on.
#[inline(always)]
pub(super) fn draw<F: Ieee, L: Lanes, const PERSIST: bool>(
    [x, y]: [GammaSampler<F, L, impl Shapes<F, L>>; 2],
    excesses: Option<[Floats<F, L>; 4]>,
    group: [L::U32; 4],
    more: &Source<impl Generator, L>,
    out: &mut [Values<F, L>],
) -> u32 {
    let ([(above, x_boosts), (below, y_boosts)], unfinished) =
        both::<F, L, PERSIST>([x, y], group, more);
    unroll!(i < F::PER_GROUP => {
        let mut unit = y.shape(i) / below[i] / x.shape(i);
        if y.is_boosted() {
            unit = unit * exp(y_boosts[i] / y.shape(i));
        }
        let mut value = above[i] * unit;
        if x.is_boosted() {
            let root = root_of_decay(x_boosts[i] / x.shape(i));
            value = value * root * root;
        }
        if let Some(excesses) = excesses {
            value = excesses[i].fma(unit, value);
        }
        out[i] = F::round_lanes::<L>(value);
    });
    unfinished
}

/// The samplers whose degrees of freedom are the first two `arguments`.
#[inline(always)]
pub(super) fn samplers<F: Ieee, L: Lanes>(
    [x, y]: [[Plane; 3]; 2],
    arguments: &Arguments<F, L>,
) -> [GammaSampler<F, L>; 2] {
    [GammaSampler::of_halves(x, arguments, 0), GammaSampler::of_halves(y, arguments, 1)]
}

impl<F: Ieee> Distribution for FisherF<F> {
    type Value = F;
    const PER_GROUP: usize = F::PER_GROUP;
    const INTERLEAVE: bool = true;
    const GIVES_UP: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        Self::PLANES[0][0]
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<F, L>],
    ) {
        self.try_sample::<G, L, true>(group, more, out);
    }

    #[inline(always)]
    fn try_sample<G: Generator, L: Lanes, const PERSIST: bool>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<F, L>],
    ) -> u32 {
        draw::<F, L, PERSIST>(self.samplers(Self::PLANES), None, group, more, out)
    }
}

impl<F: Ieee> Parametric for FisherF<F> {
    type Parameters = (F, F);
    type Argument = F;
    const PLANE: Option<Plane> = Some(Self::PLANES[0][0]);

    #[inline(always)]
    fn make([dfnum, dfden, ..]: [F; 4]) -> Result<Self, ParameterError> {
        let made = Self { x: Shape::of_half("dfnum", dfnum)?, y: Shape::of_half("dfden", dfden)? };
        let (name, least) =
            if dfnum < dfden * F::from_f64(1e-3) { ("dfnum", dfnum) } else { ("dfden", dfden) };
        tails_fit::<F>(name, least, made.farthest_unit() * made.x.farthest())?;
        Ok(made)
    }

    #[inline(always)]
    fn is_ordinary([dfnum, dfden, ..]: [F; 4]) -> bool {
        moderate(dfnum, 1e-3) & moderate(dfden, 1.0)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<F, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        draw::<F, L, true>(samplers(Self::PLANES, arguments), None, group, more, out);
    }
}
