//! Keys and generators as expressions.

use std::cell::Cell;
use std::rc::Rc;

use isorand_core::internal::functions::Derive;
use isorand_core::native::Plane;

use super::loops::Listed;
use super::{Carried, Draw, Expr, Index, Item, PermutationExpr, Position, SobolExpr};
use crate::ParameterError;
use crate::uops::{Function, Node};

/// What a generator adds to its seed before it derives the keys of its fresh draws, so that no named draw meets them.
const FRESH: u64 = Plane::named("fresh").offset(0);

/// A [`Key`](crate::Key) in each work item, on the default generator.
#[derive(Clone, Copy, Debug)]
pub struct KeyExpr<'a> {
    /// The seed.
    pub seed: Expr<'a, u64>,
    /// The stream.
    pub stream: Expr<'a, u64>,
}

impl<'a> KeyExpr<'a> {
    /// Child number `index`, as [`Key::derive`](crate::Key::derive) gives it.
    #[must_use]
    pub fn derive(self, index: impl Index<'a>) -> Self {
        let item = self.seed.item;
        let operands = [self.seed.node, self.stream.node, index.to_index(item).node];
        let [seed, stream] = item.call_for_two(Function::new(Derive), operands);
        Self { seed, stream }
    }

    /// The value that a fill of `distribution` has at `position`. If it draws vectors, the vector of that number.
    pub fn draw<D: Draw<'a>>(self, distribution: D, position: impl Position<'a>) -> D::Output {
        distribution.draw_at(&|_| self, position.to_u64(self.seed.item))
    }

    /// The order of `0..size` that an [`Rng`](crate::Rng) with this key makes at `position`.
    pub fn permutation(
        self,
        size: impl Index<'a>,
        position: impl Position<'a>,
    ) -> PermutationExpr<'a> {
        let item = self.seed.item;
        PermutationExpr { key: self, position: position.to_u64(item), size: size.to_index(item) }
    }

    /// The item's point among the Sobol points that an [`Rng`](crate::Rng) with this key scrambles at `position`.
    /// It starts at dimension 0, so it is not independent of any other such point.
    pub fn sobol(self, dimensions: usize, position: impl Position<'a>) -> SobolExpr<'a> {
        SobolExpr::new(self.seed.item, 0, dimensions, Some((self, position.to_u64(self.seed.item))))
    }
}

impl<'a> Carried<'a> for KeyExpr<'a> {
    fn list(self, nodes: &mut Listed) {
        [self.seed, self.stream].list(nodes);
    }

    fn from_list(item: Item<'a>, nodes: &mut Listed) -> Self {
        let [seed, stream] = Carried::from_list(item, nodes);
        Self { seed, stream }
    }
}

/// A generator for each work item, which an [`Rng`](crate::Rng) parameter gives.
///
/// Every draw is fresh: in each item, in each pass of a loop, and in each run, since a run moves the `Rng` on.
///
/// ```
/// # use isorand::{Rng, distributions::Normal, fused::Simulation};
/// let normal = Normal::<f32>::standard();
/// let walk = Simulation::<Rng, f32>::new("rng", |item, rng| {
///     item.repeat(100, rng.draw(normal), |_, x| x + rng.draw(normal) * rng.draw(normal))
/// })?;
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// A draw's numbers follow from how many draws come before it in the closure, and from the passes of the loops around
/// it. To keep them when the closure changes, or to use the same ones twice, name them with [`derive`](Self::derive).
#[derive(Debug)]
pub struct RngExpr<'a> {
    key: KeyExpr<'a>,
    /// The `Rng`'s position. An item draws at that plus its index.
    start: Expr<'a, u64>,
    /// The loops that were open when it was made.
    depth: usize,
    /// The draws that have been recorded.
    draws: Cell<u64>,
    /// The Sobol dimensions that it and all its relatives have given out.
    dimensions: Rc<Cell<usize>>,
}

impl<'a> RngExpr<'a> {
    #[inline]
    pub(super) fn new(key: KeyExpr<'a>, start: Expr<'a, u64>) -> Self {
        let depth = start.item.builder.passes().len();
        Self { key, start, depth, draws: Cell::new(0), dimensions: Rc::default() }
    }

    /// A new generator under the key's child number `index`. Two with one index give the *same* numbers.
    #[must_use]
    pub fn derive(&self, index: impl Index<'a>) -> Self {
        Self {
            dimensions: self.dimensions.clone(),
            ..Self::new(self.key.derive(index), self.start)
        }
    }

    /// A fresh value. A first one outside any loop is what [`Rng::fill`](crate::Rng::fill) would put at the item's index.
    pub fn draw<D: Draw<'a>>(&self, distribution: D) -> D::Output {
        distribution.draw_at(&|len| self.next_key(len), self.start + self.start.item.index())
    }

    /// A fresh order of `0..size`, which is each item's own.
    pub fn permutation(&self, size: impl Index<'a>) -> PermutationExpr<'a> {
        self.next_key(1).permutation(size, self.start + self.start.item.index())
    }

    /// So many `dimensions` of the item's Sobol point, under a scramble that all items share and each run renews.
    ///
    /// Two scrambles of one dimension are not independent, so each call takes the dimensions after those of the last.
    /// For that reason a call inside a loop is refused: make the point before, and pick its dimensions by the pass.
    #[inline]
    pub fn sobol(&self, dimensions: usize) -> SobolExpr<'a> {
        let (item, first) = (self.start.item, self.dimensions.get());
        let (loops, expected) =
            (item.builder.passes().len(), "0; make it before, with dimensions for every pass");
        item.check(ParameterError::require(
            loops == 0,
            "the number of loops around a Sobol point",
            loops,
            expected,
        ));
        self.dimensions.set(first.saturating_add(dimensions));
        SobolExpr::new(item, first, dimensions, Some((self.key, self.start)))
    }

    /// The key of the next draw, which takes `len` positions. All items have the same one, so neighbours can share
    /// the blocks of a fill.
    #[inline]
    fn next_key(&self, len: usize) -> KeyExpr<'a> {
        let (item, number) = (self.start.item, self.draws.replace(self.draws.get() + 1));
        let passes: Vec<_> = item.builder.passes().into_iter().skip(self.depth).collect();
        if number == 0 && passes.is_empty() && len == 1 {
            return self.key;
        }
        let pass =
            |&pass: &Node| Expr::<u64>::new(item, item.builder.cast(pass, crate::DType::U64));
        // A run moves the `Rng` on by one for each item, so under one key only draws of one length stay apart.
        let number = (len as u64) << 32 | number;
        let key = KeyExpr { seed: self.key.seed + FRESH, ..self.key }.derive(number);
        let Some((innermost, outer)) = passes.split_last() else { return key };
        let key = outer.iter().map(pass).fold(key, KeyExpr::derive);
        KeyExpr { stream: key.stream + pass(innermost), ..key }
    }
}
