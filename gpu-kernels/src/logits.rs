//! The passes over rows of logits. Some threads share each row, and each adds what it has seen to that [`Row`].

use isorand_core::internal::logits::{Batch, PIVOTS, Row, bid, bidder, rank};
use isorand_core::lanes::Scalar;
use isorand_core::{DType, Real, bf16, f16, unroll};

use crate::routine::{self, ParameterWords};
use crate::{memory, thread};

// Finds each row's `largest`.
kernel!(
    "arrays",
    fn largest(_words: ParameterWords, batch: Batch, rows: *mut Row) {
        // SAFETY: the host passes logits that it has borrowed, and rows of its own. Only atomics use that word.
        unsafe {
            shares(
                &batch,
                rows,
                #[inline(always)]
                |row, share| {
                    let highest = share.auction(
                        #[inline(always)]
                        |_, logits| logits,
                    );
                    thread::atomic_max(&raw mut (*row).largest, highest);
                },
            );
        }
    }
);

// Finds each row's `winner`. The routine is the standard Gumbel.
kernel!(
    "arrays",
    fn winner(_words: ParameterWords, batch: Batch, rows: *mut Row) {
        routine::declare_words();
        // SAFETY: the host passes logits that it has borrowed, and rows of its own. Only atomics use that word.
        unsafe {
            shares(
                &batch,
                rows,
                #[inline(always)]
                |row, share| {
                    let (settings, max) = ((*row).settings, bidder((*row).largest).0);
                    let highest = share.auction(
                        #[inline(always)]
                        |first, mut logits| {
                            let noise = routine::sampler([settings.key.seed, settings.key.stream, first, 0]);
                            unroll!(j < 4 => {
                                let noise = f32::from_bits(routine::unpack(noise, j as u32, 4) as u32);
                                logits[j] = settings.score(max, logits[j], noise);
                            });
                            logits
                        },
                    );
                    thread::atomic_max(&raw mut (*row).winner, highest);
                },
            );
        }
    }
);

// Finds each row's `chosen`.
kernel!(
    "arrays",
    fn chosen(_words: ParameterWords, batch: Batch, rows: *mut Row) {
        // SAFETY: the host passes logits that it has borrowed, and rows of its own that have winners. One thread has each row.
        unsafe {
            shares(
                &Batch { threads: 1, ..batch },
                rows,
                #[inline(always)]
                |row, share| {
                    (*row).chosen = rank(share.logit(bidder((*row).winner).1.into())).into()
                },
            );
        }
    }
);

// Adds to each row's `tallies` the weights of its logits, or 1 for each if `weighs` is 0.
kernel!(
    "arrays",
    fn tallies(_words: ParameterWords, batch: Batch, rows: *mut Row, weighs: u32) {
        // SAFETY: the host passes logits that it has borrowed, and rows of its own. Only atomics use those words.
        unsafe {
            shares(
                &batch,
                rows,
                #[inline(always)]
                |row, share| {
                    let (settings, max) = ((*row).settings, bidder((*row).largest).0);
                    let (mut token, mut sums) = (share.thread, [0; PIVOTS]);
                    while token < batch.shape[1] {
                        let logit = share.logit(token);
                        let weight =
                            if weighs == 0 { 1 } else { settings.weight::<Scalar>(max, logit) };
                        unroll!(k < PIVOTS => { sums[k] += if rank(logit) < settings.pivots[k] { 0 } else { weight } });
                        token += batch.threads;
                    }
                    unroll!(k < PIVOTS => {
                        if sums[k] != 0 {
                            thread::atomic_add((&raw mut (*row).tallies[k]).cast(), sums[k].cast_signed());
                        }
                    });
                },
            );
        }
    }
);

/// One thread's share of a row, whose logits are readable.
struct Share<'a> {
    batch: &'a Batch,
    /// The address of the row's first logit.
    address: u64,
    /// The thread's number among those that share the row.
    thread: u64,
}

/// Calls `visit` with each of this thread's shares, and its row.
///
/// # Safety
///
/// There are as many `rows` as the batch says, and their logits are readable.
#[inline(always)]
unsafe fn shares(batch: &Batch, rows: *mut Row, visit: impl Fn(*mut Row, Share)) {
    thread::stride(
        batch.shape[0] * batch.threads,
        #[inline(always)]
        |item| {
            let n = item / batch.threads.max(1);
            // SAFETY: there is such a row, and no kernel writes its settings.
            let (row, number) =
                unsafe { (rows.add(n as usize), (*rows.add(n as usize)).settings.number) };
            let address = batch.address.wrapping_add(number.wrapping_mul(batch.steps[0]));
            visit(row, Share { batch, address, thread: item - n * batch.threads });
        },
    );
}

impl Share<'_> {
    /// Its highest bid. `scores` is given a token, and the four logits from that on.
    #[inline(always)]
    fn auction(&self, scores: impl Fn(u64, [f32; 4]) -> [f32; 4]) -> u64 {
        let (mut first, mut highest, len) = (4 * self.thread, 0, self.batch.shape[1]);
        while first < len {
            let mut logits = [0.0; 4];
            unroll!(j < 4 => { logits[j] = self.logit(first + j as u64) });
            let scores = scores(first, logits);
            unroll!(j < 4 => {
                if first + (j as u64) < len {
                    highest = highest.max(bid(scores[j], first as u32 + j as u32));
                }
            });
            first += 4 * self.batch.threads;
        }
        highest
    }

    /// The logit of `token`, or of the row's last token if that is earlier.
    #[inline(always)]
    fn logit(&self, token: u64) -> f32 {
        let Batch { shape: [_, len], steps: [_, step], dtype, .. } = *self.batch;
        let address = self.address.wrapping_add(token.min(len - 1).wrapping_mul(step));
        // SAFETY: it is one of the row's logits, which have that many bytes.
        let bits =
            unsafe { memory::read(address, if dtype == DType::F32 as u32 { 4 } else { 2 }) } as u32;
        match dtype {
            _ if dtype == DType::F16 as u32 => f16::widen_lanes::<Scalar>(bits),
            _ if dtype == DType::Bf16 as u32 => bf16::widen_lanes::<Scalar>(bits),
            _ => f32::from_bits(bits),
        }
    }
}
