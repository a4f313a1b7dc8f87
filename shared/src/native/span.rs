//! The first stage of a native fill, in which the generator writes a *span* of groups to a small buffer.
//!
//! It has every register to itself, and one copy of its code serves all distributions.

use super::generator::{AnyGenerator, Block, Generator, Philox4x32, Threefry4x64};
use super::plane::Plane;
use super::source::{AnyKey, Either, source};
use crate::batch::{Blocks, SPAN};
use crate::lanes::{Lanes, Pair, Vector};
use crate::stream::Index;
use crate::unroll;

/// Row `i` has word `i` of each group.
#[repr(align(64))]
pub struct Span([[u32; SPAN]; 4]);

impl Span {
    const ZERO: Self = Self([[0; SPAN]; 4]);

    /// Sets it to the first `count` of Philox's `blocks`.
    #[inline(always)]
    fn fill<L: Lanes>(&mut self, of: (AnyKey, Plane), blocks: Blocks, count: usize) {
        for_each_vector::<Philox4x32, L>(
            of,
            blocks,
            count,
            #[inline(always)]
            |at, [group, _]| unroll!(i < 4 => { group[i].store(&mut self.0[i][at..]) }),
        );
    }

    /// A vector of groups, from number `at` on.
    #[inline(always)]
    pub fn groups<L: Lanes>(&self, at: usize) -> [L::U32; 4] {
        let mut words = [Vector::zero(); 4];
        unroll!(i < 4 => { words[i] = Vector::load(&self.0[i][at..]) });
        words
    }
}

/// Takes a span, the numbers of its groups, and the count of groups before it.
pub type Consumer<'a> = &'a mut dyn FnMut(&Span, Blocks, usize);

/// Passes the first `count` groups of `blocks` to `consume`, a span at a time.
#[inline(always)]
pub fn of_blocks<L: Lanes>(
    key: AnyKey,
    plane: Plane,
    blocks: Blocks,
    count: usize,
    consume: Consumer,
) {
    match key.generator {
        AnyGenerator::Philox4x32 => L::outline(
            #[inline(always)]
            move || philox::<L>(key, plane, blocks, count, consume),
        ),
        AnyGenerator::Threefry4x64 => L::outline(
            #[inline(always)]
            move || threefry::<L>(key, plane, blocks, count, consume),
        ),
    }
}

/// [`of_blocks`], for the groups of these `numbers`. Without a plane their words are zero.
#[inline(always)]
pub fn of_groups<L: Lanes>(
    key: AnyKey,
    plane: Option<Plane>,
    numbers: Blocks,
    count: usize,
    consume: Consumer,
) {
    L::outline(
        #[inline(always)]
        move || {
            if let (Some(plane), 1) = (plane, key.generator.groups()) {
                return of_blocks::<L>(key, plane, numbers, count, consume);
            }
            let mut span = Span::ZERO;
            for done in (0..count).step_by(SPAN) {
                for at in (0..SPAN.min(count - done)).step_by(L::COUNT) {
                    let Some(plane) = plane else { break };
                    let group = source::<Either, L>(key, numbers.vector(done + at)).group(plane, 0);
                    unroll!(i < 4 => { group[i].store(&mut span.0[i][at..]) });
                }
                consume(&span, numbers.after(done), done);
            }
        },
    );
}

#[inline(always)]
fn philox<L: Lanes>(key: AnyKey, plane: Plane, blocks: Blocks, count: usize, consume: Consumer) {
    let mut span = Span::ZERO;
    for done in (0..count).step_by(SPAN) {
        let (blocks, len) = (blocks.after(done), SPAN.min(count - done));
        // Without a list the indices have one high half, and a copy of the code that knows it saves a multiplication.
        match blocks.list {
            None => span.fill::<L>((key, plane), Blocks { list: None, ..blocks }, len),
            Some(_) => span.fill::<L>((key, plane), blocks, len),
        }
        consume(&span, blocks, done);
    }
}

/// A block has two groups, so a span of blocks makes two spans of groups.
#[inline(always)]
fn threefry<L: Lanes>(key: AnyKey, plane: Plane, blocks: Blocks, count: usize, consume: Consumer) {
    let (mut spans, mut list) = ([Span::ZERO; 2], [0; SPAN]);
    for done in (0..count).step_by(2 * SPAN) {
        let (blocks, len) = (blocks.after(done / 2), (2 * SPAN).min(count - done));
        for_each_vector::<Threefry4x64, L>(
            (key, plane),
            blocks,
            len / 2,
            #[inline(always)]
            |at, [even, odd]| {
                unroll!(i < 4 => {
                    let [low, high] = even[i].zip(odd[i]);
                    Pair(low, high).store(&mut spans[2 * at / SPAN].0[i][2 * at % SPAN..]);
                });
            },
        );
        for (span, before) in spans.iter().zip((0..len).step_by(SPAN)) {
            consume(span, blocks.groups(before / 2, &mut list), done + before);
        }
    }
}

/// Calls `take` with each vector of the first `count` of `blocks`, and the number of its first block. There may be
/// a few more, up to the end of the span.
#[inline(always)]
pub fn for_each_vector<G: Generator, L: Lanes>(
    of: (AnyKey, Plane),
    blocks: Blocks,
    count: usize,
    take: impl FnMut(usize, Block<L>),
) {
    outline_in_debug::<L>(
        #[inline(always)]
        || {
            // As many vectors are in flight as the registers hold, with a few to spare. A Threefry
            // block is twice the size of a Philox block.
            if const { L::REGISTERS < 32 && G::GROUPS == 2 } {
                in_flight::<G, L, 1>(of, blocks, count, take);
            } else if const { L::REGISTERS < 32 || G::GROUPS == 2 } {
                in_flight::<G, L, 2>(of, blocks, count, take);
            } else {
                in_flight::<G, L, 3>(of, blocks, count, take);
            }
        },
    );
}

/// Calls `f`, out of line in a debug build. Its temporaries, which are large without the optimiser,
/// then leave the stack before the next stage runs.
#[inline(always)]
fn outline_in_debug<L: Lanes>(f: impl FnOnce()) {
    if const { cfg!(debug_assertions) } { L::outline(f) } else { f() }
}

/// [`for_each_vector`], on `M` vectors at once.
#[inline(always)]
fn in_flight<G: Generator, L: Lanes, const M: usize>(
    (AnyKey { key, .. }, plane): (AnyKey, Plane),
    blocks: Blocks,
    count: usize,
    mut take: impl FnMut(usize, Block<L>),
) {
    let keys: G::Keys<L> = key.into();
    for pass in 0..count.min(SPAN).div_ceil(M * L::COUNT) {
        let mut indices = [Index::splat(0); M];
        unroll!(m < M => { indices[m] = blocks.vector((pass * M + m) * L::COUNT) });
        let vectors = G::blocks(&keys, plane, 0, indices);
        unroll!(m < M => { take((pass * M + m) * L::COUNT, vectors[m]) });
    }
}
