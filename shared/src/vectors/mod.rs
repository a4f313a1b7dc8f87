//! Distributions that read a list of parameters, and most of which draw a whole vector.
//!
//! Each lane makes one vector, a component at a time. Vector v of length d holds positions v d to
//! v d + d - 1. An inner draw for the components from j on reads group v d + j of its plane, so no two
//! vectors share a word. Where there are too few vectors to fill the lanes, those may [share](Draft::shared) each.

mod cholesky;
mod fault;
mod rules;
mod set_up;

pub use fault::{Fault, Options, require_each};
pub use rules::{
    Categorical, Dirichlet, Multinomial, MultivariateHypergeometric, MultivariateNormal, Permuted,
    Sphere,
};
pub use set_up::{SetUp, largest};

use crate::kernel::Kernel;
use crate::lanes::{Lanes, MAX_LANES, Vector, Word};
use crate::native::{Generator, Source};
use crate::stream::Index;
use crate::{Element, Values};

/// How the vectors of one distribution are made.
pub trait Rule: Sized + 'static {
    /// The type of a component.
    type Value: Element;

    /// The type of the entries of its tables.
    type Entry: Element;

    /// The slots of a [`Draft`] that it uses for each component.
    const SLOTS: usize = 1;

    /// Whether the CPU works on two vectors of lanes at once. Unoptimised, the frames of counts would then be too large.
    const PAIRS: bool = Self::Value::DTYPE.is_float() || !cfg!(debug_assertions);

    /// If the lanes can [share](Draft::shared) a vector, the components that each makes in its turn.
    const TURN: Option<usize> = None;

    /// From this length on they always do, since a vector for each would not stay in the cache.
    const SHARED_FROM: usize = 1 << 15;

    /// Its routine on a GPU.
    const KERNEL: Option<Kernel<Self>>;

    /// Leaves component j of each lane's vector in slot j.
    fn sample<L: Lanes>(draft: &mut Draft<Self, L, impl Generator>);
}

/// A vector in each lane, while it is made.
pub struct Draft<'a, R: Rule, L: Lanes, G: Generator> {
    /// The number of components that each lane makes.
    pub len: usize,
    /// If the lanes take [turns](Rule::TURN) at one vector, its length. They then make whole rounds of turns, and
    /// the components past its end mean nothing.
    pub shared: Option<usize>,
    /// The position of each lane's first component.
    pub position: L::U64,
    /// The key's words.
    pub source: Source<G, L>,
    /// The tables of up to two parameters.
    pub tables: [Rows<'a, R::Entry>; 2],
    /// Slot j of lane i is at `j * L::COUNT + i`.
    pub slots: &'a mut [R::Value],
}

/// The row of a table that each lane reads.
#[derive(Clone, Copy)]
pub struct Rows<'a, E> {
    /// The whole table.
    pub entries: &'a [E],
    /// The entries in a row.
    pub width: usize,
    /// Where each lane's row starts, unless they all start at 0.
    pub starts: Option<&'a [usize; MAX_LANES]>,
}

impl<E: Element> Rows<'_, E> {
    /// Entry `j` of one lane's row.
    #[inline(always)]
    fn of_lane(&self, lane: usize, j: usize) -> E {
        self.entries[self.starts.map_or(0, |starts| starts[lane]) + j]
    }

    /// Entry `j` of each lane's row.
    #[inline(always)]
    fn get<L: Lanes>(&self, j: usize) -> Values<E, L> {
        match self.starts {
            None => Vector::splat(self.entries[j].to_lane()),
            Some(_) => Vector::from_fn(
                #[inline(always)]
                |lane| self.of_lane(lane, j).to_lane(),
            ),
        }
    }
}

/// The index among a [`Draft`]'s slots of a `component` of the vector that so many `lanes` share.
#[inline(always)]
pub fn shared_slot<R: Rule>(component: usize, lanes: usize) -> usize {
    let turn = R::TURN.unwrap_or(1);
    (component / (turn * lanes) * turn + component % turn) * lanes + component / turn % lanes
}

impl<R: Rule, L: Lanes, G: Generator> Draft<'_, R, L, G> {
    /// [`shared`](Self::shared), in a form that lets the compiler drop that case where it cannot arise.
    #[inline(always)]
    fn shared_len(&self) -> Option<usize> {
        if const { L::COUNT > 1 && R::TURN.is_some() } { self.shared } else { None }
    }

    /// Entry `k` of component `i` of each lane's turn from slot `j` on, in a table that has `width` for each component.
    /// Where the lanes share a vector, it is 0 past the end of that.
    #[inline(always)]
    fn entry(
        &self,
        table: usize,
        [j, i]: [usize; 2],
        [k, width]: [usize; 2],
    ) -> Values<R::Entry, L> {
        let table = &self.tables[table];
        if self.shared_len().is_none() {
            return table.get::<L>(width * (j + i).min(self.len - 1) + k);
        }
        let row = &table.entries[table.starts.map_or(0, |all| all[0])..][..table.width];
        let turn = R::TURN.unwrap_or(1);
        Vector::from_fn(
            #[inline(always)]
            |lane| {
                let at = width * (j * L::COUNT + lane * turn + i) + k;
                row.get(at).copied().unwrap_or_default().to_lane()
            },
        )
    }

    /// Component `c` of each lane's vector, among the slots from `first` on.
    #[inline(always)]
    fn component(&self, first: usize, c: usize) -> Values<R::Value, L> {
        if self.shared_len().is_none() {
            return self.get(first + c);
        }
        Vector::splat(self.slots[first * L::COUNT + shared_slot::<R>(c, L::COUNT)].to_lane())
    }

    /// The words of the components from slot `j` on, where a turn starts.
    #[inline(always)]
    fn words(&self, j: usize) -> Source<G, L> {
        let j = if self.shared_len().is_some() { j * L::COUNT } else { j };
        self.source.at(Index::new(self.position.wrapping_add(Word::constant(j as u64))))
    }

    #[inline(always)]
    fn get(&self, slot: usize) -> Values<R::Value, L> {
        R::Value::load::<L>(&self.slots[slot * L::COUNT..])
    }

    #[inline(always)]
    fn set(&mut self, slot: usize, values: Values<R::Value, L>) {
        R::Value::store::<L>(values, &mut self.slots[slot * L::COUNT..]);
    }
}

/// What a rule's routine on a GPU is told, besides the key and the position.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Addresses {
    /// [`Draft::len`].
    pub len: u64,
    /// The address of the row of each table, and its width.
    pub rows: [[u64; 2]; 2],
    /// The address of the slots.
    pub slots: u64,
}

crate::kernel::plain!(Addresses { len, rows, slots });
