//! Rust's operators on expressions.

use std::ops::*;

use super::{Expr, Integer, Logic, Number, Operand};
use crate::uops::Op;
use crate::{bf16, f16};

macro_rules! operators {
    ($($class:ident $types:tt: $($operator:ident $method:ident $assign:ident $in_place:ident $op:ident),*;)*) => {$($(
        impl<'a, T: $class, R: Operand<'a, T>> $operator<R> for Expr<'a, T> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                self.binary(Op::$op, other)
            }
        }

        impl<'a, T: $class, R: Operand<'a, T>> $assign<R> for Expr<'a, T> {
            fn $in_place(&mut self, other: R) {
                *self = self.binary(Op::$op, other);
            }
        }

        operators!(@constant_first $operator $method $types);
    )*)*};
    (@constant_first $operator:ident $method:ident [$($type:ty),*]) => {$(
        impl<'a> $operator<Expr<'a, $type>> for $type {
            type Output = Expr<'a, $type>;

            fn $method(self, other: Self::Output) -> Self::Output {
                other.item.constant(self).$method(other)
            }
        }
    )*};
}

operators! {
    Number [i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64]:
        Add add AddAssign add_assign Add,
        Sub sub SubAssign sub_assign Sub,
        Mul mul MulAssign mul_assign Mul,
        Div div DivAssign div_assign Div;
    Integer [i8, i16, i32, i64, u8, u16, u32, u64]:
        Rem rem RemAssign rem_assign Mod,
        Shl shl ShlAssign shl_assign Shl,
        Shr shr ShrAssign shr_assign Shr;
    Logic [bool, i8, i16, i32, i64, u8, u16, u32, u64]:
        BitAnd bitand BitAndAssign bitand_assign And,
        BitOr bitor BitOrAssign bitor_assign Or,
        BitXor bitxor BitXorAssign bitxor_assign Xor;
}

impl<T: Number> Neg for Expr<'_, T> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Op::Neg)
    }
}

impl<T: Logic> Not for Expr<'_, T> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ T::from_pattern(!0)
    }
}
