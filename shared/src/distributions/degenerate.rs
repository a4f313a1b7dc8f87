//! Degenerate parameters, which leave nothing to chance, as in a uniform from 1 to 1.
//!
//! NumPy takes them and gives the constant, so the run-time layer does too. The typed constructors refuse them.

use core::marker::PhantomData;

use crate::each::{Arguments, MAX_ARGUMENTS, Parametric, pad, splat};
use crate::kernel::Plain;
use crate::lanes::{Float, Lanes, Mask, Scalar, Vector};
use crate::listed::{BuiltIn, Listed};
use crate::native::{Generator, Plane, Source};
use crate::{Distribution, ParameterError, Real, Values, Wide, unroll};

/// The type of the two parameters of `D`.
pub type Argument<D> = <<D as Degenerate>::Real as Real>::Wide;

/// A distribution of two parameters, whose constructor refuses some at which it would be a constant.
pub trait Degenerate:
    Plain + Distribution<Value = Self::Real> + Parametric<Made = Self, Argument = Argument<Self>>
{
    /// The type of its values.
    type Real: Real;

    /// The lanes whose parameters are degenerate, and the constant in each of those.
    fn constants<V: Float>(parameters: [V; 2]) -> (V::Mask, V);

    /// The distribution that draws only the constant of these degenerate parameters.
    ///
    /// # Errors
    ///
    /// If they are bad in some other way.
    fn constant(parameters: [Argument<Self>; 2]) -> Result<Self, ParameterError>;

    /// Refuses degenerate parameters that only rounding has made so. Each was given as itself plus its `excess`.
    ///
    /// # Errors
    ///
    /// If the constant is not what the given parameters would draw.
    fn allow_rounding(
        parameters: [Argument<Self>; 2],
        excess: [f64; 2],
    ) -> Result<(), ParameterError>;

    /// Whether these parameters are degenerate.
    #[inline(always)]
    fn is_degenerate(parameters: [Argument<Self>; 2]) -> bool {
        Self::constants::<Wide<Self::Real, Scalar>>(splat(parameters)).0.any()
    }
}

/// The constructor of `D`, which also takes degenerate parameters.
#[derive(Debug)]
pub struct OrConstant<D>(PhantomData<D>);

impl<D: Degenerate> BuiltIn for OrConstant<D> {}

impl<D: Degenerate> Listed for OrConstant<D> {
    type Made = D;
    const NAME: &str = Self::Made::NAME;
    const NAMES: &[&str] = D::NAMES;
}

impl<D: Degenerate> Parametric for OrConstant<D> {
    type Parameters = D::Parameters;
    type Argument = Argument<D>;
    const PLANE: Option<Plane> = D::PLANE;

    #[inline(always)]
    fn make([a, b, ..]: [Argument<D>; MAX_ARGUMENTS]) -> Result<D, ParameterError> {
        if D::is_degenerate([a, b]) { D::constant([a, b]) } else { D::make(pad([a, b])) }
    }

    #[inline(always)]
    fn is_ordinary(arguments: [Argument<D>; MAX_ARGUMENTS]) -> bool {
        D::is_ordinary(arguments)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<Argument<D>, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<D::Real, L>],
    ) {
        // Each sampler ends on degenerate parameters too, though its values for them mean nothing.
        D::sample_each(arguments, group, more, out);
        unroll!(i < D::PER_GROUP => {
            let (is_constant, constants) = D::constants::<Wide<D::Real, L>>(arguments.floats(i));
            if is_constant.any() {
                let drawn = D::Real::widen_lanes::<L>(out[i]);
                out[i] = D::Real::round_lanes::<L>(Vector::select(is_constant, constants, drawn));
            }
        });
    }
}

/// What a parameter must be if it is refused at 0, and rounds to that.
pub(super) const NOT_TINY: &str = "0, or too large to round to 0";
