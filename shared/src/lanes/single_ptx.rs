//! The operations on one 32-bit lane that differ by target, for the GPU.

#![allow(unsafe_code)]

use core::arch::asm;
pub use core::f32::math::{floor, mul_add as fma, sqrt};

/// Given a 64-bit product, LLVM widens the rest of a Philox round too, which costs half as much again.
#[inline(always)]
pub fn mul_wide(a: u32, b: u32) -> [u32; 2] {
    let (low, high);
    // SAFETY: it only computes, in the registers named.
    unsafe {
        asm!(
            "mul.wide.u32 {product}, {a}, {b};",
            "mov.b64 {{{low}, {high}}}, {product};",
            a = in(reg32) a,
            b = in(reg32) b,
            product = out(reg64) _,
            low = out(reg32) low,
            high = out(reg32) high,
            options(pure, nomem, nostack),
        );
    }
    [low, high]
}

/// PTX's shift already gives 0 from the width up, where LLVM would add a comparison and a select.
#[inline(always)]
pub fn shl_by(word: u32, count: u32) -> u32 {
    let shifted;
    // SAFETY: it only computes, in the registers named.
    unsafe {
        asm!(
            "shl.b32 {}, {}, {};",
            out(reg32) shifted,
            in(reg32) word,
            in(reg32) count,
            options(pure, nomem, nostack),
        );
    }
    shifted
}

/// The bits of the f16 that is nearest to `x`, which is no NaN. The steps that vectors take cost ten instructions more.
#[inline(always)]
pub fn round_to_half(x: f32) -> u32 {
    let bits: u16;
    // SAFETY: it only computes, in the registers named.
    unsafe {
        asm!("cvt.rn.f16.f32 {}, {};", out(reg16) bits, in(reg32) x, options(pure, nomem, nostack));
    }
    bits.into()
}
