//! The gamma distribution.

use super::degenerate::{Degenerate, NOT_TINY};
use super::marsaglia_tsang::{GammaSampler, Shape, planes};
use super::{exponential, moderate, not_negative, positive, tails_fit};
use crate::each::{Arguments, Parametric, Value, pad};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Mask, Vector};
use crate::listed::Listed;
use crate::math::with_ieee_defaults;
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Floats, Ieee, ParameterError, Values, unroll};

/// The gamma distribution, for sums of waiting times and other positive, skewed quantities.
///
/// The density is `x^(shape - 1) exp(-x / scale) / (Γ(shape) scale^shape)` for x > 0.
///
/// ```
/// use isorand_core::{Key, distributions::Gamma};
///
/// let chi_squared_of_5 = Gamma::<f64>::new(2.5, 2.0)?;
/// let sum: f64 = (0..1000).map(|i| Key::new(1).draw(chi_squared_of_5, i)).sum();
/// assert!((sum / 1000.0 - 5.0).abs() < 0.5);
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// It cubes a shifted normal, and tests that candidate (Marsaglia and Tsang, "A simple method for
/// generating gamma variables", 2000). Any positive finite shape works, and at least 95% of
/// candidates pass. If the shape is small, a value may underflow to 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Gamma<F> {
    shape: Shape<F>,
    scale: F,
}

plain!(Gamma<F: Ieee> { shape, scale });

impl<F: Ieee> Gamma<F> {
    const PLANES: [Plane; 3] = planes(Self::NAME, F::DTYPE);
    const EXPONENTIAL: Plane = Plane::part(Self::NAME, "exponential", F::DTYPE);

    /// The gamma with this shape and scale, whose mean is their product.
    ///
    /// # Errors
    ///
    /// Unless both are finite and above 0, or if the largest value would overflow.
    pub fn new(shape: F, scale: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([shape, scale])))
    }

    /// A gamma of shape 1 is an exponential, and is drawn as one. That needs no rejection, and
    /// avoids the shape at which the general method rejects the most candidates.
    #[inline(always)]
    fn is_exponential(&self) -> bool {
        self.shape.shape == F::one()
    }
}

impl<F: Ieee> Distribution for Gamma<F> {
    type Value = F;
    const PER_GROUP: usize = F::PER_GROUP;
    const INTERLEAVE: bool = true;
    const GIVES_UP: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        if self.is_exponential() { Self::EXPONENTIAL } else { Self::PLANES[0] }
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
        out: &mut [Values<F, L>],
    ) -> u32 {
        let (sampler, scales) =
            (GammaSampler::<F, L>::splat(Self::PLANES, self.shape), [Vector::splat(self.scale); 4]);
        let (mut values, mut unfinished) = ([Vector::zero(); 4], 0);
        if self.is_exponential() {
            unroll!(i < F::PER_GROUP => { values[i] = exponential::standard::<F, L>(group, i) });
        } else {
            (values, unfinished) = sampler.unboosted::<PERSIST>(group, more);
        }
        let values = sampler.finish(values, scales, more);
        unroll!(i < F::PER_GROUP => { out[i] = F::round_lanes::<L>(values[i]) });
        unfinished
    }
}

impl<F: Ieee> Parametric for Gamma<F> {
    type Parameters = (F, F);
    type Argument = F;
    const PLANE: Option<Plane> = Some(Self::PLANES[0]);

    #[inline(always)]
    fn make([shape, scale, ..]: [F; 4]) -> Result<Self, ParameterError> {
        positive("shape", shape)?;
        positive("scale", scale)?;
        let shape = Shape::one(shape);
        tails_fit::<F>("scale", scale, shape.farthest() * scale)?;
        Ok(Self { shape, scale })
    }

    #[inline(always)]
    fn is_ordinary([shape, scale, ..]: [F; 4]) -> bool {
        moderate(shape, 1e-30) & moderate(scale, 1e-30)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<F, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        let (mut shapes, mut scales) = ([Vector::zero(); 4], [Vector::zero(); 4]);
        unroll!(i < F::PER_GROUP => { [shapes[i], scales[i]] = arguments.floats(i) });
        let sampler = GammaSampler::<F, L>::new(Self::PLANES, shapes);
        let (mut values, _) = sampler.unboosted::<true>(group, more);

        let (one, mut is_exponential) = (Floats::<F, L>::constant(1.0), Mask::splat(false));
        unroll!(i < F::PER_GROUP => { is_exponential = shapes[i].equals(one) | is_exponential });
        if is_exponential.any() {
            let group = more.group(Self::EXPONENTIAL, 0);
            unroll!(i < F::PER_GROUP => {
                let exponential = exponential::standard::<F, L>(group, i);
                values[i] = Vector::select(shapes[i].equals(one), exponential, values[i]);
            });
        }
        let values = sampler.finish(values, scales, more);
        unroll!(i < F::PER_GROUP => { out[i] = F::round_lanes::<L>(values[i]) });
    }
}

impl<F: Ieee> Degenerate for Gamma<F> {
    type Real = F;

    #[inline(always)]
    fn constants<V: Float>([shape, scale]: [V; 2]) -> (V::Mask, V) {
        (shape.equals(V::zero()) | scale.equals(V::zero()), V::zero())
    }

    #[inline(always)]
    fn constant([shape, scale]: [F; 2]) -> Result<Self, ParameterError> {
        not_negative("shape", shape)?;
        not_negative("scale", scale)?;
        Ok(Self { shape: Shape::one(F::one()), scale: F::zero() })
    }

    fn allow_rounding(parameters: [F; 2], excess: [f64; 2]) -> Result<(), ParameterError> {
        let was_zero = (0..2).any(|k| parameters[k].is_zero() && excess[k] == 0.0);
        let name = if parameters[0].is_zero() { "shape" } else { "scale" };
        ParameterError::require(was_zero, name, F::zero(), NOT_TINY)
    }
}
