//! Rust's operators on expressions.

use std::iter::{Product, Sum};
use std::ops::*;

use super::{Expr, Item, Operand};
use crate::distributions::Integer;
use crate::num_traits::Num;
use crate::uops::Op;
use crate::{Element, bf16, f16};

macro_rules! expr_operators {
    ($($class:path, $types:tt: $($operator:ident $method:ident $assign:ident $in_place:ident $op:ident),*;)*) => {$($(
        impl<'a, T: Element + $class, R: Operand<'a, T>> $operator<R> for Expr<'a, T> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                self.binary(Op::$op, other)
            }
        }

        impl<'a, T: Element + $class, R: Operand<'a, T>> $assign<R> for Expr<'a, T> {
            fn $in_place(&mut self, other: R) {
                *self = self.binary(Op::$op, other);
            }
        }

        expr_operators!(@constant_first $operator $method $types);
    )*)*};
    (@constant_first $operator:ident $method:ident [$($type:ty),*]) => {$(
        impl<'a> $operator<Expr<'a, $type>> for $type {
            type Output = Expr<'a, $type>;

            #[inline]
            fn $method(self, other: Self::Output) -> Self::Output {
                other.item.constant(self).$method(other)
            }
        }
    )*};
}

expr_operators! {
    Num, [i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64]:
        Add add AddAssign add_assign Add,
        Sub sub SubAssign sub_assign Sub,
        Mul mul MulAssign mul_assign Mul,
        Div div DivAssign div_assign Div;
    Integer, [i8, i16, i32, i64, u8, u16, u32, u64]:
        Rem rem RemAssign rem_assign Mod,
        Shl shl ShlAssign shl_assign Shl,
        Shr shr ShrAssign shr_assign Shr;
    Not<Output = T>, [bool, i8, i16, i32, i64, u8, u16, u32, u64]:
        BitAnd bitand BitAndAssign bitand_assign And,
        BitOr bitor BitOrAssign bitor_assign Or,
        BitXor bitxor BitXorAssign bitxor_assign Xor;
}

impl<T: Element + Num> Neg for Expr<'_, T> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Op::Neg)
    }
}

impl<T: Element + Not<Output = T>> Not for Expr<'_, T> {
    type Output = Self;

    fn not(self) -> Self {
        Self::of(!self.term())
    }
}

macro_rules! folds {
    ($($fold:ident $method:ident $step:ident $empty:ident,)*) => {$(
        /// From left to right.
        impl<T: Element + Num> $fold for Expr<'_, T> {
            fn $method<I: Iterator<Item = Self>>(values: I) -> Self {
                values.reduce(Self::$step).unwrap_or_else(|| Item::current().constant(T::$empty()))
            }
        }

        impl<'r, T: Element + Num> $fold<&'r Self> for Expr<'_, T> {
            fn $method<I: Iterator<Item = &'r Self>>(values: I) -> Self {
                values.copied().$method()
            }
        }
    )*};
}

folds! {
    Sum sum add zero,
    Product product mul one,
}
