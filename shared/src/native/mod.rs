//! The native streams: a [`Distribution`] read from a [`Generator`] under a [`Key`].
//!
//! For each key, [`Plane`] and attempt, a generator yields an endless list of *groups* of four
//! `u32`s. A distribution turns group g of its own plane into the few values at g times its
//! [`PER_GROUP`](Distribution::PER_GROUP). When it needs more words it reads group g of another
//! attempt or plane, so it never disturbs a neighbour.

mod children;
pub(crate) mod generator;
pub(crate) mod group;
pub(crate) mod key;
#[cfg(target_arch = "nvptx64")]
pub(crate) mod linked;
mod plane;
pub(crate) mod source;
pub(crate) mod span;
pub(crate) mod stages;

use core::marker::PhantomData;

pub use crate::rng::Rng;
pub use generator::{AnyGenerator, Generator, Philox4x32, Threefry4x64, UnknownGenerator};
pub use key::Key;
pub use plane::Plane;
pub use source::Source;

use self::source::{AnyKey, source};
use crate::kernel::{Entry, Kernel};
use crate::lanes::Lanes;
use crate::stream::{Index, Stream};
use crate::table::Place;
use crate::{Element, Values, batch, unroll};

/// A rule that turns random words into values.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a distribution of single values",
    note = "`new` returns a `Result`, which needs a `?`, and a distribution is passed without `&`"
)]
pub trait Distribution: Copy {
    /// The type of the values.
    type Value: Element;

    /// The number of values that one group yields: 1, 2 or 4.
    const PER_GROUP: usize;

    /// Whether sampling needs so few registers that the CPU should work on two vectors at once.
    const INTERLEAVE: bool = false;

    /// Whether [`try_sample`](Self::try_sample) ever gives up.
    #[doc(hidden)]
    const GIVES_UP: bool = false;

    /// See [`Stream::USES_FLOATS`].
    #[doc(hidden)]
    const USES_FLOATS: bool = true;

    /// Its GPU kernel, which only the built-in ones have.
    #[doc(hidden)]
    const KERNEL: Option<Kernel<Self>> = None;

    /// The table that it reads, if any.
    #[doc(hidden)]
    #[inline(always)]
    fn table_place(&self) -> Option<Place<'_>> {
        None
    }

    /// The plane of the first attempt.
    fn plane(&self) -> Plane;

    /// Sets the [`PER_GROUP`](Self::PER_GROUP) entries of `out` from `group`, the first attempt.
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<Self::Value, L>],
    );

    /// The same as [`sample`](Self::sample) if `PERSIST`. Otherwise it may give up on the lanes that
    /// need more work than most. It returns a bit for each of those, whose values are then wrong.
    #[doc(hidden)]
    #[inline(always)]
    fn try_sample<G: Generator, L: Lanes, const PERSIST: bool>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<Self::Value, L>],
    ) -> u32 {
        self.sample(group, more, out);
        0
    }

    /// [`Stream::batches`] of its stream under `key`.
    #[doc(hidden)]
    #[inline(always)]
    fn batches<L: Lanes>(&self, key: AnyKey, blocks: batch::Blocks, out: &mut [Self::Value]) {
        stages::fill::<Self, L>(self, key, blocks, out);
    }
}

/// The [`Stream`] of distribution `D` on generator `G`, under one key.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Native<G, D> {
    /// The key.
    pub key: Key,
    /// The distribution.
    pub distribution: D,
    generator: PhantomData<G>,
}

impl<G, D> Native<G, D> {
    /// The stream of `distribution` under `key`.
    #[inline(always)]
    pub const fn new(key: Key, distribution: D) -> Self {
        Self { key, distribution, generator: PhantomData }
    }
}

impl<G: Generator, D: Distribution> Stream for Native<G, D> {
    type Value = D::Value;
    const BLOCK_LEN: usize = G::GROUPS * D::PER_GROUP;
    const USES_FLOATS: bool = D::USES_FLOATS;
    const KERNEL: Option<Kernel<Self>> = match D::KERNEL {
        Some(kernel) => {
            let left_out = size_of::<D>() - kernel.entry().size;
            let (size, align) = (size_of::<Self>() - left_out, align_of::<Self>());
            Kernel::at(Entry { name: G::NAME, size, align, groups: G::GROUPS, ..kernel.entry() })
        }
        None => None,
    };

    #[inline(always)]
    fn table_place(&self) -> Option<Place<'_>> {
        self.distribution.table_place()
    }

    #[inline(always)]
    fn block<L: Lanes>(&self, index: Index<L>, out: &mut [Values<D::Value, L>]) {
        let keys = self.key.into();
        let groups = generator::block::<G, L>(&keys, self.distribution.plane(), 0, index);
        unroll!(g < G::GROUPS => {
            let number = if const { G::GROUPS == 1 } { index } else { index.doubled(g as u64) };
            let out = &mut out[g * D::PER_GROUP..][..D::PER_GROUP];
            self.distribution.sample(groups[g], &source::<G, L>(keys, number), out);
        });
    }

    #[inline(always)]
    fn batches<L: Lanes>(&self, blocks: batch::Blocks, out: &mut [D::Value]) {
        self.distribution.batches::<L>(AnyKey::on::<G>(self.key), blocks, out);
    }

    #[inline(always)]
    fn gather<L: Lanes>(&self, position: Index<L>) -> Values<D::Value, L> {
        group::gather::<G, D, L>(&self.distribution, self.key.into(), position)
    }
}
