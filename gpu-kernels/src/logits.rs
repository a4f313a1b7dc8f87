//! Sampling from logits. Some threads share each row, and each bids with the best that it has seen.

use isorand_core::internal::logits::{Batch, Row, bid, bidder, score};
use isorand_core::lanes::Scalar;
use isorand_core::{DType, Real, bf16, f16, unroll};

use crate::routine::{self, ParameterWords};
use crate::{memory, thread};

// Raises each row's word of `maxima` to the bid of its largest logit.
kernel!(
    "arrays",
    fn maxima(_words: ParameterWords, batch: Batch, maxima: *mut u64) {
        // SAFETY: the host passes logits that it has borrowed, and a word for each row.
        unsafe {
            auction(
                &batch,
                maxima,
                #[inline(always)]
                |_, _, logits| logits,
            )
        }
    }
);

// Raises each row's word of `tokens` to the bid of its highest score. The routine is the standard Gumbel.
kernel!(
    "arrays",
    fn tokens(
        _words: ParameterWords,
        batch: Batch,
        rows: *const Row,
        maxima: *const u64,
        tokens: *mut u64,
    ) {
        routine::declare_words();
        // SAFETY: the same, with a `Row` and the maximum of each.
        unsafe {
            auction(
                &batch,
                tokens,
                #[inline(always)]
                |row, first, mut logits| {
                    let row = Row { max: bidder(*maxima.add(row)).0, ..*rows.add(row) };
                    let noise = routine::sampler([row.key.seed, row.key.stream, first, 0]);
                    unroll!(j < 4 => {
                        let noise = f32::from_bits(routine::unpack(noise, j as u32, 4) as u32);
                        logits[j] = score(&row, logits[j], noise);
                    });
                    logits
                },
            );
        }
    }
);

/// Bids for each row with `scores`, which is given the row, a token, and the four logits from that on.
///
/// # Safety
///
/// The logits are readable, and `best` has a word for each row.
#[inline(always)]
unsafe fn auction(
    batch: &Batch,
    best: *mut u64,
    scores: impl Fn(usize, u64, [f32; 4]) -> [f32; 4],
) {
    let Batch { address, shape: [rows, len], steps, threads, dtype } = *batch;
    thread::stride(
        rows * threads,
        #[inline(always)]
        |item| {
            let row = item / threads.max(1);
            let (mut first, mut highest) = (4 * (item - row * threads), 0);
            while first < len {
                let mut logits = [0.0; 4];
                unroll!(j < 4 => {
                    let token = (first + j as u64).min(len - 1);
                    let offset = row.wrapping_mul(steps[0]).wrapping_add(token.wrapping_mul(steps[1]));
                    // SAFETY: it is one of the logits.
                    logits[j] = unsafe { logit(address.wrapping_add(offset), dtype) };
                });
                let scores = scores(row as usize, first, logits);
                unroll!(j < 4 => {
                    if first + (j as u64) < len {
                        highest = highest.max(bid(scores[j], first as u32 + j as u32));
                    }
                });
                first += 4 * threads;
            }
            // SAFETY: that word is only used by atomics.
            unsafe { thread::atomic_max(best.add(row as usize), highest) };
        },
    );
}

/// # Safety
///
/// `address` holds a value of `dtype`.
#[inline(always)]
unsafe fn logit(address: u64, dtype: u32) -> f32 {
    // SAFETY: `address` holds a value of that many bytes.
    let bits =
        unsafe { memory::read(address, if dtype == DType::F32 as u32 { 4 } else { 2 }) } as u32;
    match dtype {
        _ if dtype == DType::F16 as u32 => f16::widen_lanes::<Scalar>(bits),
        _ if dtype == DType::Bf16 as u32 => bf16::widen_lanes::<Scalar>(bits),
        _ => f32::from_bits(bits),
    }
}
