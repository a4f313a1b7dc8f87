//! Triton's draws, with the values of [`like::triton`](crate::like::triton).
//!
//! As in Triton, an offset of 32 bits or fewer is zero-extended from 32.

use isorand_core::internal::functions::Triton;
use isorand_core::like::triton::{Rand, Randint, Randn};

use super::{Expr, Position};
use crate::Element;
use crate::distributions::Integer;
use crate::uops::Function;

/// `tl.randint(seed, offset)`.
pub fn randint<'a>(seed: impl Position<'a>, offset: Expr<'a, impl Integer>) -> Expr<'a, u32> {
    draw(Function::new(Triton(Randint)), seed, offset)
}

/// `tl.rand(seed, offset)`.
pub fn rand<'a>(seed: impl Position<'a>, offset: Expr<'a, impl Integer>) -> Expr<'a, f32> {
    draw(Function::new(Triton(Rand)), seed, offset)
}

/// `tl.randn(seed, offset)`.
pub fn randn<'a>(seed: impl Position<'a>, offset: Expr<'a, impl Integer>) -> Expr<'a, f32> {
    draw(Function::new(Triton(Randn)), seed, offset)
}

fn draw<'a, T: Element, I: Integer>(
    function: Function,
    seed: impl Position<'a>,
    offset: Expr<'a, I>,
) -> Expr<'a, T> {
    let offset: Expr<u64> =
        if I::DTYPE.is_wide() { offset.cast() } else { offset.cast::<u32>().cast() };
    Expr::of(
        offset.item.recorder.call(&function, &[seed.to_u64(offset.item).term(), offset.term()])[0],
    )
}
