//! Distributions that make each value from one word, by inverting their distribution function.

use super::{moderate, tails_fit};
use crate::each::{Arguments, MAX_ARGUMENTS, Parametric, Tuple, splat};
use crate::kernel::{Kernel, Plain};
use crate::lanes::{Float, Lanes, Scalar, Vector, Word};
use crate::listed::Listed;
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Element, Floats, Ieee, ParameterError, Real, Values, unroll};

/// All that such a distribution defines. Its fills, on every device, follow from this.
pub trait Inversion: Listed<Made = Self> + Plain {
    /// The type of its parameters and of its values.
    type Float: Ieee;

    /// [`Parametric::Parameters`].
    type Parameters: Tuple;

    /// [`Parametric::make`].
    fn checked(arguments: [Self::Float; MAX_ARGUMENTS]) -> Result<Self, ParameterError>;

    /// [`Parametric::is_ordinary`]. This one suits a location and a scale.
    #[inline(always)]
    fn are_ordinary([location, scale, ..]: [Self::Float; MAX_ARGUMENTS]) -> bool {
        moderate(location, -1e9) & moderate(scale, 0.0)
    }

    /// The arguments that it was made from.
    fn arguments(&self) -> [Self::Float; MAX_ARGUMENTS];

    /// The value for `word`. It is farthest from 0 at the least word or at the greatest.
    fn quantile<V: Float<Scalar = Self::Float>>(arguments: [V; MAX_ARGUMENTS], word: V::Bits) -> V;

    /// Itself, unless a value could overflow. That is then blamed on the parameter `name`, which is `x`.
    #[inline(always)]
    fn if_finite(self, name: &'static str, x: Self::Float) -> Result<Self, ParameterError> {
        for word in [0, !0] {
            let farthest: Floats<Self::Float, Scalar> =
                Self::quantile(splat(self.arguments()), Word::constant(word));
            tails_fit::<Self::Float>(name, x, farthest.to_array()[0])?;
        }
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl<D: Inversion> Distribution for D {
    type Value = D::Float;
    const PER_GROUP: usize = D::Float::PER_GROUP;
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
        out: &mut [Values<D::Float, L>],
    ) {
        unroll!(i < D::Float::PER_GROUP => {
            let value = D::quantile(splat(self.arguments()), D::Float::word::<L>(group, i));
            out[i] = D::Float::round_lanes::<L>(value);
        });
    }
}

#[diagnostic::do_not_recommend]
impl<D: Inversion> Parametric for D {
    type Parameters = <D as Inversion>::Parameters;
    type Argument = D::Float;

    #[inline(always)]
    fn make(arguments: [D::Float; MAX_ARGUMENTS]) -> Result<Self, ParameterError> {
        D::checked(arguments)
    }

    #[inline(always)]
    fn is_ordinary(arguments: [D::Float; MAX_ARGUMENTS]) -> bool {
        D::are_ordinary(arguments)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<D::Float, L>,
        group: [L::U32; 4],
        _: &Source<impl Generator, L>,
        out: &mut [Values<D::Float, L>],
    ) {
        unroll!(i < D::Float::PER_GROUP => {
            let value = D::quantile(arguments.floats(i), D::Float::word::<L>(group, i));
            out[i] = D::Float::round_lanes::<L>(value);
        });
    }
}
