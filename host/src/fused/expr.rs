//! Typed expressions.

use std::marker::PhantomData;

use super::Item;
use crate::num_traits::Num;
use crate::recorder::Term;
use crate::uops::{Node, Op};
use crate::{Element, Real};

/// A value of type `T` in each work item.
///
/// It has Rust's operators, with an expression or a constant on either side. Each is one
/// [`Op`] of the ALU: integers wrap, floats round once, and nothing traps. Dtypes never mix:
///
/// ```compile_fail,E0277
/// # use isorand::fused::Simulation;
/// Simulation::<(f32, f64), f32>::new(["x", "y"], |_, (x, y)| x + y);
/// ```
///
/// ```
/// # use isorand::fused::Simulation;
/// Simulation::<(f32, f64), f32>::new(["x", "y"], |_, (x, y)| x + y.cast::<f32>());
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "an expression does nothing until it is stored or reduced"]
pub struct Expr<'a, T> {
    pub(super) item: Item<'a>,
    pub(super) node: Node,
    dtype: PhantomData<T>,
}

/// An [`Expr`] of `T`, a constant `T`, or a reference to either.
#[diagnostic::on_unimplemented(
    message = "expected a `{T}` or an expression of one, found `{Self}`",
    note = "dtypes never mix: use `cast`",
    note = "`usize` is no dtype: write `as u32` or `as u64`"
)]
pub trait Operand<'a, T>: Copy {
    /// The operand as an expression.
    fn expr(self, item: Item<'a>) -> Expr<'a, T>;
}

impl<'a, T: Element> Operand<'a, T> for T {
    fn expr(self, item: Item<'a>) -> Expr<'a, T> {
        item.constant(self)
    }
}

impl<'a, T: Element> Operand<'a, T> for Expr<'a, T> {
    fn expr(self, _: Item<'a>) -> Self {
        self
    }
}

impl<'a, T: Element> Operand<'a, T> for &T {
    fn expr(self, item: Item<'a>) -> Expr<'a, T> {
        item.constant(*self)
    }
}

impl<'a, T: Element> Operand<'a, T> for &Expr<'a, T> {
    fn expr(self, _: Item<'a>) -> Expr<'a, T> {
        *self
    }
}

impl<'a, T: Element> Expr<'a, T> {
    /// `term`, whose dtype is `T`.
    pub(super) fn of(term: Term<'a>) -> Self {
        Self { item: Item::of(term.recorder), node: term.node, dtype: PhantomData }
    }

    pub(super) fn term(self) -> Term<'a> {
        self.item.recorder.term(self.node)
    }

    /// `other`, as a term.
    fn beside<U: Element>(self, other: impl Operand<'a, U>) -> Term<'a> {
        other.expr(self.item).term()
    }

    pub(super) fn unary(self, op: Op) -> Self {
        Self::of(self.term().alu(op, &[]))
    }

    pub(super) fn binary<U: Element>(self, op: Op, other: impl Operand<'a, T>) -> Expr<'a, U> {
        Expr::of(self.term().alu(op, &[self.beside(other)]))
    }

    /// The value as a `U`, by the rules of `as`. To a bool it is `self != 0`.
    pub fn cast<U: Element>(self) -> Expr<'a, U> {
        Expr::of(self.term().cast(U::DTYPE))
    }

    /// `self == other`.
    pub fn eq(self, other: impl Operand<'a, T>) -> Expr<'a, bool> {
        self.binary(Op::CmpEq, other)
    }

    /// `self != other`.
    pub fn ne(self, other: impl Operand<'a, T>) -> Expr<'a, bool> {
        self.binary(Op::CmpNe, other)
    }

    /// `self < other`.
    pub fn lt(self, other: impl Operand<'a, T>) -> Expr<'a, bool> {
        self.binary(Op::CmpLt, other)
    }

    /// `self > other`.
    pub fn gt(self, other: impl Operand<'a, T>) -> Expr<'a, bool> {
        other.expr(self.item).lt(self)
    }

    /// `self <= other`.
    pub fn le(self, other: impl Operand<'a, T>) -> Expr<'a, bool> {
        Expr::of(self.term().le(self.beside(other)))
    }

    /// `self >= other`.
    pub fn ge(self, other: impl Operand<'a, T>) -> Expr<'a, bool> {
        other.expr(self.item).le(self)
    }

    /// The larger: NaN if either is, and +0 of the two zeros.
    pub fn max(self, other: impl Operand<'a, T>) -> Self {
        self.binary(Op::Max, other)
    }

    /// The smaller: NaN if either is, and -0 of the two zeros.
    pub fn min(self, other: impl Operand<'a, T>) -> Self {
        Self::of(self.term().min(self.beside(other)))
    }
}

impl<'a> Expr<'a, bool> {
    /// `yes` where this is true, and `no` elsewhere. Both are computed.
    pub fn select<T: Element>(
        self,
        yes: impl Operand<'a, T>,
        no: impl Operand<'a, T>,
    ) -> Expr<'a, T> {
        Expr::of(self.term().select(self.beside(yes), self.beside(no)))
    }
}

impl<'a, T: Element + Num> Expr<'a, T> {
    /// `self * factor + term`. Floats round once.
    pub fn mul_add(self, factor: impl Operand<'a, T>, term: impl Operand<'a, T>) -> Self {
        Self::of(self.term().alu(Op::MulAcc, &[self.beside(factor), self.beside(term)]))
    }

    /// The magnitude. That of the least signed integer wraps to itself.
    pub fn abs(self) -> Self {
        Self::of(self.term().abs())
    }

    /// The same bits as a `U`, which must have the same size.
    pub fn bitcast<U: Element + Num>(self) -> Expr<'a, U> {
        const { assert!(size_of::<T>() == size_of::<U>(), "a bitcast keeps the size") };
        Expr::of(self.term().bitcast(U::DTYPE))
    }
}

macro_rules! float_functions {
    ($($(#[$doc:meta])* $name:ident $op:ident,)*) => {
        impl<T: Real> Expr<'_, T> {$(
            $(#[$doc])*
            pub fn $name(self) -> Self {
                self.unary(Op::$op)
            }
        )*}
    };
}

float_functions! {
    /// The square root, correctly rounded.
    sqrt Sqrt,
    /// `1 / self`, correctly rounded.
    recip Recip,
    /// e^`self`, within 2 ULP.
    exp Exp,
    /// 2^`self`, within 2 ULP.
    exp2 Exp2,
    /// The natural logarithm, within 2 ULP.
    ln Ln,
    /// The logarithm to base 2, within 2 ULP.
    log2 Log2,
    /// The sine of an angle in radians, within 2 ULP.
    sin Sin,
    /// The cosine of an angle in radians, within 2 ULP.
    cos Cos,
    /// ln(1 + `self`), within 2 ULP even near 0.
    ln_1p Ln1p,
    /// e^`self` - 1, within 4 ULP even near 0.
    exp_m1 ExpM1,
    /// The hyperbolic tangent, within 2 ULP.
    tanh Tanh,
    /// The largest whole number that is not above `self`.
    floor Floor,
    /// The standard normal's CDF, within 4 ULP however far into the lower tail.
    normal_cdf NormalCdf,
    /// The inverse of the standard normal's CDF, within 2.5 ULP. It is -∞ at 0, +∞ at 1, and NaN
    /// outside.
    normal_quantile NormalQuantile,
}

impl<'a, T: Real> Expr<'a, T> {
    /// `self` to the power `exponent`, within 1 ULP, with the special cases of [`f64::powf`]. A result
    /// that `T` can hold is exact.
    pub fn powf(self, exponent: impl Operand<'a, T>) -> Self {
        self.binary(Op::Pow, exponent)
    }
}
