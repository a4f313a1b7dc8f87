//! The chi-square distribution.

use super::marsaglia_tsang::{GammaSampler, Shape, Shapes, planes};
use super::{moderate, positive, tails_fit};
use crate::each::{Arguments, Parametric, Value, pad};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes};
use crate::listed::Listed;
use crate::math::with_ieee_defaults;
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Ieee, ParameterError, Values, unroll};

/// The chi-square distribution, for the sum of the squares of `df` standard normals.
///
/// The density is proportional to `x^(df / 2 - 1) exp(-x / 2)` for x > 0.
///
/// ```
/// use isorand_core::{Key, distributions::ChiSquare};
///
/// let statistic: f64 = Key::new(1).draw(ChiSquare::new(100.0)?, 0);
/// assert!((40.0..200.0).contains(&statistic));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// It is a [`Gamma`](super::Gamma) of shape df / 2 and scale 2 (Marsaglia and Tsang, "A simple method
/// for generating gamma variables", 2000), and is independent of the gammas under the same key. If
/// `df` is small, a value may underflow to 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct ChiSquare<F> {
    shape: Shape<F>,
}

plain!(ChiSquare<F: Ieee> { shape });

impl<F: Ieee> ChiSquare<F> {
    const PLANES: [Plane; 3] = planes(Self::NAME, F::DTYPE);

    /// The chi-square with `df` degrees of freedom, which need not be a whole number.
    ///
    /// # Errors
    ///
    /// Unless `df` is finite and above 0, or if the largest value would overflow.
    pub fn new(df: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([df])))
    }
}

#[inline(always)]
fn draw<F: Ieee, L: Lanes, const PERSIST: bool>(
    sampler: GammaSampler<F, L, impl Shapes<F, L>>,
    group: [L::U32; 4],
    more: &Source<impl Generator, L>,
    out: &mut [Values<F, L>],
) -> u32 {
    let (values, unfinished) = sampler.unboosted::<PERSIST>(group, more);
    let values = sampler.finish(values, [Float::constant(2.0); 4], more);
    unroll!(i < F::PER_GROUP => { out[i] = F::round_lanes::<L>(values[i]) });
    unfinished
}

impl<F: Ieee> Distribution for ChiSquare<F> {
    type Value = F;
    const PER_GROUP: usize = F::PER_GROUP;
    const INTERLEAVE: bool = true;
    const GIVES_UP: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        Self::PLANES[0]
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
        out: &mut [Values<Self::Value, L>],
    ) -> u32 {
        draw::<F, L, PERSIST>(GammaSampler::splat(Self::PLANES, self.shape), group, more, out)
    }
}

impl<F: Ieee> Parametric for ChiSquare<F> {
    type Parameters = (F,);
    type Argument = F;
    const PLANE: Option<Plane> = Some(Self::PLANES[0]);

    #[inline(always)]
    fn make([df, ..]: [F; 4]) -> Result<Self, ParameterError> {
        positive("df", df)?;
        let shape = Shape::one(df * F::from_f64(0.5));
        positive("df / 2", shape.shape)?;
        tails_fit::<F>("df", df, shape.farthest() * F::from_f64(2.0))?;
        Ok(Self { shape })
    }

    #[inline(always)]
    fn is_ordinary([df, ..]: [F; 4]) -> bool {
        moderate(df, 1e-30)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<F, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        draw::<F, L, true>(GammaSampler::of_halves(Self::PLANES, arguments, 0), group, more, out);
    }
}
