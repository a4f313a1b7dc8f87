//! The noncentral chi-square distribution.

use super::marsaglia_tsang::{GammaSampler, Shape, Shapes, planes};
use super::noncentrality::{self, excesses};
use super::{moderate, not_negative, tails_fit};
use crate::each::{Arguments, Parametric, Value, pad};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Vector};
use crate::listed::Listed;
use crate::math::with_ieee_defaults;
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Floats, Ieee, ParameterError, Values, unroll};

/// The noncentral chi-square distribution, for the sum of the squares of `df` normals whose means are not 0. It is also the
/// exact step of a square-root diffusion, such as Heston's variance.
///
/// Its mean is `df + noncentrality`, where the noncentrality is the sum of the squares of those means.
///
/// ```
/// use isorand_core::{Key, distributions::NoncentralChiSquare};
///
/// let variance: f64 = Key::new(1).draw(NoncentralChiSquare::new(0.3, 1e4)?, 0);
/// assert!((8e3..12e3).contains(&variance));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is a central chi-square plus an excess, which takes three words and never rejects. One exact method serves
/// all degrees of freedom and noncentralities.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct NoncentralChiSquare<F> {
    shape: Shape<F>,
    noncentrality: F,
}

plain!(NoncentralChiSquare<F: Ieee> { shape, noncentrality });

impl<F: Ieee> NoncentralChiSquare<F> {
    const GAMMA: [Plane; 3] = planes(Self::NAME, F::DTYPE);
    const EXCESS: [Plane; 3] = noncentrality::planes(Self::NAME, F::DTYPE);

    /// The chi-square with `df` degrees of freedom, which need not be a whole number, and this `noncentrality`.
    ///
    /// # Errors
    ///
    /// Unless `df` is above 0, `noncentrality` is at least 0, and the largest value is finite.
    pub fn new(df: F, noncentrality: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([df, noncentrality])))
    }

    #[inline(always)]
    fn draw<L: Lanes, const PERSIST: bool>(
        sampler: GammaSampler<F, L, impl Shapes<F, L>>,
        noncentralities: [Floats<F, L>; 4],
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<F, L>],
    ) -> u32 {
        let (two, (values, unfinished)) =
            (Float::constant(2.0), sampler.unboosted::<PERSIST>(group, more));
        let central = sampler.finish(values, [two; 4], more);
        let excesses = excesses::<F, L>(noncentralities, Self::EXCESS, more);
        unroll!(i < F::PER_GROUP => { out[i] = F::round_lanes::<L>(excesses[i].fma(two, central[i])) });
        unfinished
    }
}

impl<F: Ieee> Distribution for NoncentralChiSquare<F> {
    type Value = F;
    const PER_GROUP: usize = F::PER_GROUP;
    const INTERLEAVE: bool = true;
    const GIVES_UP: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        Self::GAMMA[0]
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
        let sampler = GammaSampler::splat(Self::GAMMA, self.shape);
        Self::draw::<L, PERSIST>(sampler, [Vector::splat(self.noncentrality); 4], group, more, out)
    }
}

impl<F: Ieee> Parametric for NoncentralChiSquare<F> {
    type Parameters = (F, F);
    type Argument = F;
    const PLANE: Option<Plane> = Some(Self::GAMMA[0]);

    #[inline(always)]
    fn make([df, noncentrality, ..]: [F; 4]) -> Result<Self, ParameterError> {
        let shape = Shape::of_half("df", df)?;
        not_negative("noncentrality", noncentrality)?;
        let (name, most) =
            if df < noncentrality { ("noncentrality", noncentrality) } else { ("df", df) };
        let half = shape.farthest() + noncentrality::farthest(noncentrality);
        tails_fit::<F>(name, most, half + half)?;
        Ok(Self { shape, noncentrality })
    }

    #[inline(always)]
    fn is_ordinary([df, noncentrality, ..]: [F; 4]) -> bool {
        moderate(df, 1e-30) & moderate(noncentrality, 0.0)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<F, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        let sampler = GammaSampler::of_halves(Self::GAMMA, arguments, 0);
        Self::draw::<L, true>(sampler, noncentrality::argument(arguments, 1), group, more, out);
    }
}
