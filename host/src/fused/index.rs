//! The integers that a simulation takes in any type.

use super::{Expr, Item};
use crate::ParameterError;
use crate::distributions::Integer;

/// A position or a seed: an expression of any integer type, or a constant `u64`.
#[diagnostic::on_unimplemented(
    message = "expected an expression of an integer type or a `u64`, found `{Self}`"
)]
pub trait Position<'a>: Copy {
    /// The value, as `as u64` gives it.
    fn to_u64(self, item: Item<'a>) -> Expr<'a, u64>;
}

impl<'a> Position<'a> for u64 {
    #[inline]
    fn to_u64(self, item: Item<'a>) -> Expr<'a, u64> {
        item.constant(self)
    }
}

impl<'a, I: Integer> Position<'a> for Expr<'a, I> {
    fn to_u64(self, _: Item<'a>) -> Expr<'a, u64> {
        self.cast()
    }
}

/// An index or a size: an expression or a constant of any integer type, `usize` included. A constant may not be negative.
#[diagnostic::on_unimplemented(
    message = "expected an integer or an expression of one, found `{Self}`"
)]
pub trait Index<'a>: Copy {
    /// The value, as `as u64` gives it.
    fn to_index(self, item: Item<'a>) -> Expr<'a, u64>;
}

impl<'a, I: Integer> Index<'a> for Expr<'a, I> {
    fn to_index(self, _: Item<'a>) -> Expr<'a, u64> {
        self.cast()
    }
}

macro_rules! constants {
    ($($integer:ty),*) => {$(
        impl<'a> Index<'a> for $integer {
            #[inline]
            fn to_index(self, item: Item<'a>) -> Expr<'a, u64> {
                item.recorder.check(ParameterError::require(self as i128 >= 0, "an index", self as i128, "at least 0"));
                item.constant(self as u64)
            }
        }
    )*};
}

constants!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
