//! The operations on one 32-bit lane that differ by target, for every target but the GPU.

pub use libm::{floorf as floor, sqrtf as sqrt};

#[inline(always)]
pub fn mul_wide(a: u32, b: u32) -> [u32; 2] {
    a.carrying_mul(b, 0).into()
}

#[inline(always)]
pub fn shl_by(word: u32, count: u32) -> u32 {
    word.unbounded_shl(count)
}

/// The fused multiply-add of `f32`, which every AArch64 processor has.
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
#[inline(always)]
#[allow(unsafe_code)]
pub fn fma(a: f32, b: f32, c: f32) -> f32 {
    use core::arch::aarch64::{vdup_n_f32, vfmas_lane_f32};

    // SAFETY: the build's target has NEON.
    unsafe { vfmas_lane_f32::<0>(c, a, vdup_n_f32(b)) }
}

/// The fused multiply-add of `f32`, where `no_std` has no instruction. libm's misrounds subnormals.
///
/// The product is exact in `f64`, and a sum that is rounded to odd narrows as the exact sum would
/// (Boldo and Melquiond, 2008).
#[cfg(not(all(target_arch = "aarch64", target_feature = "neon")))]
#[inline]
pub fn fma(a: f32, b: f32, c: f32) -> f32 {
    let (product, term) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + term;
    // Narrowing can only go wrong at a tie between two `f32`s, and a tie ends in 28 zeros.
    if sum.to_bits().trailing_zeros() < 28 { sum as f32 } else { narrow_sum(product, term) }
}

/// The exact sum of `product` and `term`, rounded once to `f32`.
#[cfg(not(all(target_arch = "aarch64", target_feature = "neon")))]
#[cold]
fn narrow_sum(product: f64, term: f64) -> f32 {
    let sum = product + term;
    if !sum.is_finite() {
        return sum as f32;
    }
    // Knuth's two-sum.
    let term_kept = sum - product;
    let error = (product - (sum - term_kept)) + (term - term_kept);
    let odd = match error {
        0.0 => sum,
        ..0.0 => sum.next_down(),
        _ => sum.next_up(),
    };
    odd as f32
}
