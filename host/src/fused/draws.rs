//! What can be drawn.

use std::marker::PhantomData;

use isorand_core::internal::each::{Parametric, Value};
use isorand_core::internal::functions::BuiltIn;

use super::{Expr, Item, Operand, Scalar};
use crate::recorder::{Site, Term};
use crate::uops::Function;
use crate::{Distribution, Element};

/// A built-in distribution of single values, whose parameters are constants.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a built-in distribution of single values"
)]
pub trait Drawable: Distribution<Value: Scalar> {
    #[doc(hidden)]
    fn function(self) -> Function;
}

#[diagnostic::do_not_recommend]
impl<D: BuiltIn<Value: Scalar>> Drawable for D {
    fn function(self) -> Function {
        Function::draw(self)
    }
}

/// What a simulation can draw.
///
/// | Draw | And get |
/// | --- | --- |
/// | a [`Drawable`], such as `Normal::new(0.0, 2.0)?` | an [`Expr`] |
/// | one whose parameters are [expressions](WithOperands), such as `Poisson::given(rate)` | an `Expr` |
/// | a [distribution of vectors](crate::distributions::Vectors), by `new` or by `given` | a `Vec` of them |
/// | [`Choices`](super::Choices) | a `Vec` of them |
///
/// Anything else is a compile error that says so:
///
/// ```compile_fail,E0277
/// # use isorand::{Rng, distributions::Poisson, fused::Simulation};
/// Simulation::<Rng, u64>::new("rng", |_, rng| rng.draw(Poisson::new(3.0)));
/// ```
#[diagnostic::on_unimplemented(
    message = "a simulation cannot draw from `{Self}`",
    label = "not a built-in distribution",
    note = "if this is a `Result`, make the distribution before the closure, with `?`",
    note = "for parameters that are expressions, use `given` in place of `new`, as in `Poisson::given(rate)`",
    note = "a distribution of single values is `Copy`, so pass it without `&`; a category is a `Categorical` or `Categoricals::given`",
    note = "a distribution of your own has no GPU code: write it as a function of `Expr`s that draws `Uniform` or `Bits`"
)]
pub trait Draw<'a> {
    /// What a draw gives.
    type Output;

    #[doc(hidden)]
    fn draw_at(self, site: Site<'a, '_>) -> Self::Output;
}

#[diagnostic::do_not_recommend]
impl<'a, D: Drawable> Draw<'a> for D {
    type Output = Expr<'a, D::Value>;

    fn draw_at(self, site: Site<'a, '_>) -> Self::Output {
        Expr::of(site.fixed(&self.function()))
    }
}

/// Gives each built-in distribution of single values the constructor [`given`](Self::given).
pub trait WithOperands: Parametric {
    /// The distribution whose parameters are expressions, or a mixture of those and constants. They are those of
    /// `new`, as a tuple if there are several. A draw has the bits that `new` would give with the same values.
    ///
    /// ```
    /// use isorand::distributions::{Gamma, Poisson};
    /// use isorand::fused::{Simulation, WithOperands};
    /// use isorand::Rng;
    ///
    /// let claims = Simulation::<(Rng, f64), u64>::new(["rng", "shape"], |_, (rng, shape)| {
    ///     let rate = rng.draw(Gamma::given((shape, 2.0)));
    ///     rng.draw(Poisson::given(rate))
    /// })?;
    /// # Ok::<(), isorand::Error>(())
    /// ```
    ///
    /// Parameters that `new` would refuse fail the run, even if a `select` then drops the value.
    fn given<'a, A: Operands<'a, Self::Parameters>>(parameters: A) -> Given<Self, A> {
        Given::new(parameters)
    }
}

impl<P: Parametric> WithOperands for P {}

/// The distribution `D`, with parameters that are expressions.
#[derive(Debug)]
pub struct Given<D, A> {
    pub(super) parameters: A,
    distribution: PhantomData<D>,
}

impl<D, A> Given<D, A> {
    pub(super) fn new(parameters: A) -> Self {
        Self { parameters, distribution: PhantomData }
    }
}

impl<D, A: Clone> Clone for Given<D, A> {
    fn clone(&self) -> Self {
        Self::new(self.parameters.clone())
    }
}

impl<D, A: Copy> Copy for Given<D, A> {}

impl<'a, P: Parametric<Made: Sync>, A: Operands<'a, P::Parameters>> Draw<'a> for Given<P, A> {
    type Output = Expr<'a, Value<P>>;

    fn draw_at(self, site: Site<'a, '_>) -> Self::Output {
        let arguments = self.parameters.terms(Item::of(site.position.recorder));
        Expr::of(site.given::<P>(&arguments))
    }
}

/// Expressions or constants whose dtypes are the tuple `P`: one [`Operand`], or a tuple of them.
#[diagnostic::on_unimplemented(
    message = "expected parameters of the dtypes `{P}`, found `{Self}`",
    note = "give one expression or constant for each parameter of `new`, as a tuple if there are several",
    note = "dtypes never mix: use `cast`"
)]
pub trait Operands<'a, P> {
    #[doc(hidden)]
    fn terms(self, item: Item<'a>) -> Vec<Term<'a>>;
}

macro_rules! tuples {
    ($(($($part:ident: $T:ident $A:ident),*))*) => {$(
        #[allow(unused_parens)]
        #[diagnostic::do_not_recommend]
        impl<'a, $($T: Element, $A: Operand<'a, $T>),*> Operands<'a, ($($T,)*)> for ($($A),*) {
            fn terms(self, item: Item<'a>) -> Vec<Term<'a>> {
                let ($($part),*) = self;
                vec![$($part.expr(item).term()),*]
            }
        }
    )*};
}

tuples!((a: T A) (a: T A, b: U B) (a: T A, b: U B, c: V C) (a: T A, b: U B, c: V C, d: W D));
