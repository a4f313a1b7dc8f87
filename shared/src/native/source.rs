//! Where a sampler gets more words from.

use super::generator::{AnyGenerator, Block, Generator, Layout, Philox4x32, Threefry4x64, block};
use super::key::Key;
use super::plane::Plane;
use crate::lanes::{Lanes, Vector, Word};
use crate::stream::Index;
use crate::unroll;

/// The words that belong to one group number, in each lane.
#[derive(Clone, Copy)]
pub struct Source<G: Generator, L: Lanes> {
    keys: G::Keys<L>,
    number: Index<L>,
}

/// Group `number` of `keys`.
#[inline(always)]
pub fn source<G: Generator, L: Lanes>(keys: G::Keys<L>, number: Index<L>) -> Source<G, L> {
    Source { keys, number }
}

impl<G: Generator, L: Lanes> Source<G, L> {
    /// This group in another plane or attempt.
    #[inline(always)]
    pub fn group(&self, plane: Plane, attempt: u32) -> [L::U32; 4] {
        L::outline(
            #[inline(always)]
            || self.group_inline(plane, attempt),
        )
    }

    /// [`group`](Self::group) without a call, for a group that nearly every draw reads.
    #[inline(always)]
    pub(crate) fn group_inline(&self, plane: Plane, attempt: u32) -> [L::U32; 4] {
        let [mut group, second] =
            block::<G, L>(&self.keys, plane, attempt, self.number.quotient(G::GROUPS));
        if const { G::GROUPS == 2 } {
            let odd = self.number.low.has(1);
            unroll!(i < 4 => { group[i] = Vector::select(odd, second[i], group[i]) });
        }
        group
    }

    /// The same key's groups of these numbers.
    #[inline(always)]
    pub(crate) fn at(&self, number: Index<L>) -> Self {
        Self { number, ..*self }
    }
}

/// A key, on a generator that is chosen at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AnyKey {
    /// The key.
    pub key: Key,
    /// The generator.
    pub generator: AnyGenerator,
}

impl AnyKey {
    /// `key` on the generator `G`.
    #[inline(always)]
    pub const fn on<G: Generator>(key: Key) -> Self {
        Self { key, generator: G::ANY }
    }
}

impl From<Key> for AnyKey {
    #[inline(always)]
    fn from(key: Key) -> Self {
        Self::on::<Philox4x32>(key)
    }
}

/// Stands for the generator that an [`AnyKey`] names, so that one copy of a sampler serves both.
///
/// Its block n is group n of that generator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Either;

impl Generator for Either {
    const NAME: &'static str = "either";
    const GROUPS: usize = 1;
}

impl Layout for Either {
    const ANY: AnyGenerator = panic!("only its key names its generator");
    type Keys<L: Lanes> = AnyKey;

    #[inline(always)]
    fn blocks<L: Lanes, const M: usize>(
        &AnyKey { key, generator }: &AnyKey,
        plane: Plane,
        attempt: u32,
        numbers: [Index<L>; M],
    ) -> [Block<L>; M] {
        if generator == AnyGenerator::Philox4x32 {
            return Philox4x32::blocks(&key.into(), plane, attempt, numbers);
        }
        let mut blocks = [[[Vector::zero(); 4]; 2]; M];
        unroll!(m < M => {
            blocks[m] = [source::<Threefry4x64, L>(key.into(), numbers[m]).group_inline(plane, attempt); 2];
        });
        blocks
    }
}
