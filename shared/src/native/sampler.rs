//! The built-in distributions whose vector code is compiled once, and serves both generators.
//!
//! Their fill has the [stages](super::stages) of any other, but its later stages work on groups and
//! never learn where those came from. A sampler that wants more words calls the generator out of line.
//! That costs a heavy sampler little, and halves the time that it takes to build.

use super::stages::{Retries, Words, generate};
use super::{
    AnySource, Distribution, Generator, Groups, Key, Philox4x32, Plane, Source, Threefry4x64,
};
use crate::batch::{Blocks, SPAN};
use crate::kernel::{Kernel, Plain};
use crate::lanes::{Lanes, MAX_LANES, Pair, Vector};
use crate::stream::{Index, MAX_BLOCK_LEN};
use crate::{Element, Values, unroll};

/// A [`Distribution`] that does not need to know its generator. The items are those of that trait.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a distribution that can be drawn here",
    note = "`new` returns a `Result`, which needs a `?`, and a distribution of single values is passed without `&`"
)]
pub trait Sampler: Plain {
    /// The type of the values.
    type Drawn: Element;

    /// [`Distribution::PER_GROUP`].
    const SLOTS: usize;

    /// [`Distribution::GIVES_UP`].
    const REJECTS: bool = false;

    /// [`Distribution::KERNEL`].
    const ROUTINE: Option<Kernel<Self>>;

    /// [`Distribution::plane`].
    fn first_plane(&self) -> Plane;

    /// [`Distribution::try_sample`].
    fn draw<L: Lanes, const PERSIST: bool>(
        &self,
        group: [L::U32; 4],
        more: &impl Groups<L>,
        out: &mut [Values<Self::Drawn, L>],
    ) -> u32;
}

#[diagnostic::do_not_recommend]
impl<D: Sampler> Distribution for D {
    type Value = D::Drawn;
    const PER_GROUP: usize = D::SLOTS;
    const INTERLEAVE: bool = true;
    const GIVES_UP: bool = D::REJECTS;
    const KERNEL: Option<Kernel<Self>> = D::ROUTINE;

    #[inline(always)]
    fn plane(&self) -> Plane {
        self.first_plane()
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<D::Drawn, L>],
    ) {
        self.draw::<L, true>(group, more, out);
    }

    #[inline(always)]
    fn try_sample<G: Generator, L: Lanes, const PERSIST: bool>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<D::Drawn, L>],
    ) -> u32 {
        self.draw::<L, PERSIST>(group, more, out)
    }

    #[inline(always)]
    fn batches<G: Generator, L: Lanes>(&self, key: Key, blocks: Blocks, out: &mut [D::Drawn]) {
        fill::<D, L>(self, Numbers { key, blocks, groups: G::GROUPS }, out);
    }
}

/// The groups of some blocks, on the generator that has so many `groups` in each.
#[derive(Clone, Copy)]
struct Numbers<'a> {
    key: Key,
    blocks: Blocks<'a>,
    groups: usize,
}

impl Numbers<'_> {
    /// The words of a vector of groups, from the `n`th on.
    #[inline(always)]
    fn source<L: Lanes>(self, n: usize) -> AnySource<L> {
        if self.groups == 1 {
            return AnySource::new(self.key, 1).at(self.blocks.vector(n));
        }
        self.source_of(
            #[inline(always)]
            |lane| n + lane,
        )
    }

    /// The words of the `nth(lane)` group in each lane.
    #[inline(always)]
    fn source_of<L: Lanes>(self, nth: impl Fn(usize) -> usize) -> AnySource<L> {
        let (mut numbers, shift) = ([0; MAX_LANES], self.groups - 1);
        for (lane, number) in numbers[..L::COUNT].iter_mut().enumerate() {
            let block =
                self.blocks.first >> 32 << 32 | u64::from(self.blocks.low(nth(lane) >> shift));
            *number = block << shift | (nth(lane) & shift) as u64;
        }
        AnySource::new(self.key, self.groups).at(Index::new(Vector::load(&numbers)))
    }

    /// Calls `consume` with the words of each span of the first `count` groups, and the number before it.
    #[inline(always)]
    fn generate<L: Lanes>(
        self,
        plane: Plane,
        count: usize,
        consume: &mut dyn FnMut(&Words<Philox4x32>, usize),
    ) {
        if self.groups == 1 {
            return generate::<Philox4x32, L>(self.key, plane, self.blocks, count, consume);
        }
        generate::<Threefry4x64, L>(
            self.key,
            plane,
            self.blocks,
            count / 2,
            &mut |blocks, done| {
                let mut words = Words::new();
                for half in (0..SPAN.min(count / 2 - done)).step_by(SPAN / 2) {
                    L::outline(
                        #[inline(always)]
                        || {
                            for at in (0..SPAN / 2).step_by(L::COUNT) {
                                let [even, odd] = blocks.groups::<L>(half + at);
                                unroll!(i < 4 => {
                                    let [low, high] = even[i].zip(odd[i]);
                                    Pair(low, high).store(&mut words.0[i][2 * at..]);
                                });
                            }
                        },
                    );
                    consume(&words, 2 * (done + half));
                }
            },
        );
    }
}

/// Whether `D` is sampled on pairs of `L`. Unoptimised, the frames of a rejection sampler or of a count would then be too large.
pub(crate) const fn works_on_pairs<D: Distribution, L: Lanes>() -> bool {
    let is_long = D::GIVES_UP || !D::Value::DTYPE.is_float();
    L::COUNT > 1 && !(is_long && cfg!(debug_assertions))
}

#[inline(always)]
fn fill<D: Sampler, L: Lanes>(sampler: &D, numbers: Numbers, out: &mut [D::Drawn]) {
    let (count, mut retries) = (out.len() / D::SLOTS, Retries::new());
    numbers.generate::<L>(sampler.first_plane(), count, &mut |words, done| {
        let len = SPAN.min(count - done);
        let span = &mut out[done * D::SLOTS..][..len * D::SLOTS];
        let failed = L::outline(
            #[inline(always)]
            || {
                if const { works_on_pairs::<D, L>() } {
                    first_try::<D, Pair<L>>(*sampler, words, numbers, done, span)
                } else {
                    first_try::<D, L>(*sampler, words, numbers, done, span)
                }
            },
        );
        if const { D::REJECTS && L::COUNT > 1 } {
            retries.add(done, failed & ((1 << len) - 1));
            while retries.len >= L::COUNT || retries.len > 0 && done + len == count {
                L::outline(
                    #[inline(always)]
                    || retry::<D, L>(sampler, numbers, retries.take(L::COUNT), out),
                );
            }
        }
    });
}

/// Fills `out` from the `words` of the span that starts with group `done`. Returns a bit for each group
/// that the sampler gave up on. One lane never gives up, since it holds up no other.
#[inline(always)]
fn first_try<D: Sampler, L: Lanes>(
    sampler: D,
    words: &Words<Philox4x32>,
    numbers: Numbers,
    done: usize,
    out: &mut [D::Drawn],
) -> u128 {
    let mut failed = 0;
    for (at, batch) in (0..SPAN).step_by(L::COUNT).zip(out.chunks_mut(D::SLOTS * L::COUNT)) {
        let ([group, _], more) = (words.groups::<L>(at), numbers.source::<L>(done + at));
        let mut values = [Vector::zero(); MAX_BLOCK_LEN];
        let lanes = if const { D::REJECTS && L::COUNT > 1 } {
            sampler.draw::<L, false>(group, &more, &mut values[..D::SLOTS])
        } else {
            sampler.draw::<L, true>(group, &more, &mut values[..D::SLOTS])
        };
        failed |= u128::from(lanes) << at;
        // A fill may end halfway through a pair of vectors.
        if batch.len() < D::SLOTS * L::COUNT {
            let mut whole = [D::Drawn::default(); 4 * MAX_LANES];
            D::Drawn::store_zipped::<L>(values, D::SLOTS, &mut whole);
            batch.copy_from_slice(&whole[..batch.len()]);
        } else {
            D::Drawn::store_zipped::<L>(values, D::SLOTS, batch);
        }
    }
    failed
}

/// Samples the groups at these `offsets` in full, and writes each to its place in `out`.
#[inline(always)]
fn retry<D: Sampler, L: Lanes>(
    sampler: &D,
    numbers: Numbers,
    offsets: &[u32],
    out: &mut [D::Drawn],
) {
    let more = numbers.source_of::<L>(
        #[inline(always)]
        |lane| offsets[lane.min(offsets.len() - 1)] as usize,
    );
    let mut values = [Vector::zero(); 4];
    sampler.draw::<L, true>(more.group(sampler.first_plane(), 0), &more, &mut values[..D::SLOTS]);
    unroll!(i < D::SLOTS => {
        for (&offset, lane) in offsets.iter().zip(values[i].to_array()) {
            out[offset as usize * D::SLOTS + i] = Element::from_lane(lane);
        }
    });
}
