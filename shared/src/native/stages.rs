//! A native fill on the CPU, in three stages that each suit the processor in their own way.
//!
//! 1. The generator writes a [span](super::span) of groups to a small buffer.
//! 2. The distribution turns those words into values. A rejection sampler makes only its first try.
//! 3. The groups in which that failed are gathered into whole vectors, and sampled in full.
//!
//! The last two stages never learn which generator the words came from, so one copy of each serves both.

use super::Distribution;
use super::source::{AnyKey, Either, source};
use super::span::{self, Span};
use crate::Element;
use crate::batch::{Blocks, SPAN};
use crate::kernel::Kernels;
use crate::lanes::{Lanes, MAX_LANES, Pair, Vector};
use crate::stream::{Index, MAX_BLOCK_LEN};

/// With fewer vectors than this, the stages cost more to set up than they save.
const STAGED_FROM: usize = 4;

/// Whether `D` is sampled on pairs of `L`. In a debug build the stack frames of the longest samplers would be too large.
pub const fn works_on_pairs<D: Distribution, L: Lanes>() -> bool {
    let is_count = D::PER_GROUP == 1 && !D::Value::DTYPE.is_float();
    let is_long = D::USES_FLOATS && (D::GIVES_UP || is_count);
    D::INTERLEAVE && L::COUNT > 1 && !(is_long && cfg!(debug_assertions))
}

/// Whether the second stage may give up on some lanes. A single lane holds up no other, so it never does.
const fn retries<D: Distribution, L: Lanes>() -> bool {
    D::GIVES_UP && L::COUNT > 1
}

/// Whether a short fill skips the stages. That takes a second copy of the sampler, which the third stage has anyway.
const fn has_short_path<D: Distribution, L: Lanes>() -> bool {
    let is_hot =
        !matches!(D::KERNEL, Some(kernel) if matches!(kernel.entry().kernels, Kernels::None));
    retries::<D, L>() || is_hot && L::COUNT > 1
}

/// Fills `out` with the values of `blocks`, a whole number of vectors of them.
#[inline(always)]
pub fn fill<D: Distribution, L: Lanes>(
    distribution: &D,
    key: AnyKey,
    blocks: Blocks,
    out: &mut [D::Value],
) {
    let count = out.len() / D::PER_GROUP;
    if const { has_short_path::<D, L>() }
        && count < STAGED_FROM * L::COUNT
        && key.generator.groups() == 1
    {
        for (i, batch) in out.chunks_exact_mut(D::PER_GROUP * L::COUNT).enumerate() {
            in_full::<D, L>(distribution, key, blocks.vector(i * L::COUNT), batch);
        }
        return;
    }
    let mut waiting = Retries::new();
    span::of_blocks::<L>(key, distribution.plane(), blocks, count, &mut |words, numbers, done| {
        let len = SPAN.min(count - done);
        let step = L::COUNT << usize::from(const { works_on_pairs::<D, L>() });
        let values = &mut out[done * D::PER_GROUP..][..len * D::PER_GROUP];
        let failed = in_whole_steps(values, step * D::PER_GROUP, &mut |values| {
            L::outline(
                #[inline(always)]
                || {
                    if const { works_on_pairs::<D, L>() } {
                        first_try::<D, Pair<L>>(*distribution, key, words, numbers, values)
                    } else {
                        first_try::<D, L>(*distribution, key, words, numbers, values)
                    }
                },
            )
        });
        if const { retries::<D, L>() } {
            waiting.add(numbers, done, failed & ((1 << len) - 1));
            while waiting.len >= L::COUNT || waiting.len > 0 && done + len == count {
                L::outline(
                    #[inline(always)]
                    || waiting.run::<D, L>(distribution, key, out),
                );
            }
        }
    });
}

/// Has `fill` make `out`, which is at most a span, though it only makes multiples of `step` values.
#[inline(always)]
fn in_whole_steps<T: Element>(
    out: &mut [T],
    step: usize,
    fill: &mut dyn FnMut(&mut [T]) -> u128,
) -> u128 {
    #[inline(never)]
    fn padded<T: Element>(
        out: &mut [T],
        len: usize,
        fill: &mut dyn FnMut(&mut [T]) -> u128,
    ) -> u128 {
        let mut room = [T::default(); 4 * SPAN];
        let result = fill(&mut room[..len]);
        out.copy_from_slice(&room[..out.len()]);
        result
    }
    if out.len().is_multiple_of(step) {
        fill(out)
    } else {
        padded(out, out.len().next_multiple_of(step), fill)
    }
}

/// Fills `out` from the `words` of the groups of these `numbers`. Returns a bit for each group that the sampler gave up on.
#[inline(always)]
fn first_try<D: Distribution, L: Lanes>(
    distribution: D,
    key: AnyKey,
    words: &Span,
    numbers: Blocks,
    out: &mut [D::Value],
) -> u128 {
    let mut failed = 0;
    for (vector, batch) in (0..SPAN / L::COUNT).zip(out.chunks_exact_mut(D::PER_GROUP * L::COUNT)) {
        let (at, mut values) = (vector * L::COUNT, [Vector::zero(); MAX_BLOCK_LEN]);
        let (group, more) = (words.groups::<L>(at), source::<Either, L>(key, numbers.vector(at)));
        if const { retries::<D, L>() } {
            let lanes =
                distribution.try_sample::<_, L, false>(group, &more, &mut values[..D::PER_GROUP]);
            failed |= u128::from(lanes) << at;
        } else {
            distribution.sample(group, &more, &mut values[..D::PER_GROUP]);
        }
        D::Value::store_zipped::<L>(values, D::PER_GROUP, batch);
    }
    failed
}

/// Fills `batch` with the values of each lane's group, however many attempts that takes.
#[inline(always)]
fn in_full<D: Distribution, L: Lanes>(
    distribution: &D,
    key: AnyKey,
    number: Index<L>,
    batch: &mut [D::Value],
) {
    L::outline(
        #[inline(always)]
        move || {
            let (more, mut values) =
                (source::<Either, L>(key, number), [Vector::zero(); MAX_BLOCK_LEN]);
            distribution.sample(
                more.group(distribution.plane(), 0),
                &more,
                &mut values[..D::PER_GROUP],
            );
            D::Value::store_zipped::<L>(values, D::PER_GROUP, batch);
        },
    );
}

/// The groups of a fill that wait to be sampled in full. Less than a vector of them is left over between spans.
struct Retries {
    /// The count of the fill's groups that come before each.
    offsets: [u32; SPAN + MAX_LANES],
    /// The number of each.
    numbers: [u64; SPAN + MAX_LANES],
    len: usize,
}

impl Retries {
    #[inline(always)]
    fn new() -> Self {
        Self { offsets: [0; _], numbers: [0; _], len: 0 }
    }

    /// Adds group `i` of a span for each bit `i` of `failed`. The fill has `done` groups before that span.
    #[inline(always)]
    fn add(&mut self, numbers: Blocks, done: usize, mut failed: u128) {
        while failed != 0 {
            let i = failed.trailing_zeros() as usize;
            (self.offsets[self.len], self.numbers[self.len]) = ((done + i) as u32, numbers.at(i));
            (self.len, failed) = (self.len + 1, failed & (failed - 1));
        }
    }

    /// Takes up to a vector of groups, and writes each to its place in `out`.
    #[inline(always)]
    fn run<D: Distribution, L: Lanes>(
        &mut self,
        distribution: &D,
        key: AnyKey,
        out: &mut [D::Value],
    ) {
        let end = self.len;
        self.len = end.saturating_sub(L::COUNT);
        // Lanes past the end repeat the last group, so they take no longer than it does.
        let last = self.numbers[end - 1];
        self.numbers[end..self.len + L::COUNT].fill(last);
        let number = Index::<L>::new(Vector::load(&self.numbers[self.len..]));
        let batch = &mut [D::Value::default(); 4 * MAX_LANES][..D::PER_GROUP * L::COUNT];
        in_full(distribution, key, number, batch);
        for (&offset, values) in
            self.offsets[self.len..end].iter().zip(batch.chunks_exact(D::PER_GROUP))
        {
            out[offset as usize * D::PER_GROUP..][..D::PER_GROUP].copy_from_slice(values);
        }
    }
}
