//! The generator of a sampler that is compiled for a GPU once, and serves both generators.

#![allow(unsafe_code)]

use core::arch::asm;

use super::generator::{AnyGenerator, Block, Generator, Layout};
use super::key::Keys;
use super::plane::Plane;
use crate::lanes::{Lanes, Vector};
use crate::stream::Index;
use crate::unroll;

/// It leaves a comment in the PTX, which the host replaces with the code of a real generator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Linked;

impl Generator for Linked {
    const NAME: &'static str = "linked";
    const GROUPS: usize = 1;
}

impl Layout for Linked {
    const ANY: AnyGenerator = panic!("only the host knows its generator");
    type Keys<L: Lanes> = Keys<L>;

    #[inline(always)]
    fn blocks<L: Lanes, const M: usize>(
        keys: &Keys<L>,
        plane: Plane,
        attempt: u32,
        indices: [Index<L>; M],
    ) -> [Block<L>; M] {
        let mut blocks = [[[Vector::zero(); 4]; 2]; M];
        unroll!(m < M => {
            let (low, high): (u64, u64);
            // SAFETY: a generator only computes, and sets the two registers before the `=`.
            unsafe {
                asm!(
                    "//@call generator {} {} = {} {} {} {} {}",
                    out(reg64) low,
                    out(reg64) high,
                    in(reg64) keys.seed.to_array()[0],
                    in(reg64) keys.stream.to_array()[0],
                    in(reg64) indices[m].wide().to_array()[0],
                    in(reg64) plane.offset(0),
                    in(reg64) u64::from(attempt),
                    options(pure, nomem, nostack),
                );
            }
            let ([a, b], [c, d]) = (L::split(Vector::splat(low)), L::split(Vector::splat(high)));
            blocks[m] = [[a, b, c, d]; 2];
        });
        blocks
    }
}
