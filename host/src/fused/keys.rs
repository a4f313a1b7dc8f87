//! Keys and generators as expressions.

use super::loops::Listed;
use super::{Carried, Draw, Expr, Index, Item, PermutationExpr, Position, SobolExpr};
use crate::recorder::{Fresh, KeyTerm, Point, Site};

/// A [`Key`](crate::Key) in each work item, on the default generator.
#[derive(Clone, Copy, Debug)]
pub struct KeyExpr<'a> {
    /// The seed.
    pub seed: Expr<'a, u64>,
    /// The stream.
    pub stream: Expr<'a, u64>,
}

impl<'a> KeyExpr<'a> {
    #[inline]
    pub(super) fn of(key: KeyTerm<'a>) -> Self {
        Self { seed: Expr::of(key.seed), stream: Expr::of(key.stream) }
    }

    #[inline]
    fn term(self) -> KeyTerm<'a> {
        KeyTerm { seed: self.seed.term(), stream: self.stream.term() }
    }

    fn at(self, position: impl Position<'a>) -> Site<'a, 'static> {
        self.term().at(position.to_u64(self.seed.item).term())
    }

    /// Child number `index`, as [`Key::derive`](crate::Key::derive) gives it.
    #[must_use]
    pub fn derive(self, index: impl Index<'a>) -> Self {
        Self::of(self.term().derive(index.to_index(self.seed.item).term()))
    }

    /// The value that a fill of `distribution` has at `position`. If it draws vectors, the vector of that number.
    pub fn draw<D: Draw<'a>>(self, distribution: D, position: impl Position<'a>) -> D::Output {
        distribution.draw_at(self.at(position))
    }

    /// The order of `0..size` that an [`Rng`](crate::Rng) with this key makes at `position`.
    pub fn permutation(
        self,
        size: impl Index<'a>,
        position: impl Position<'a>,
    ) -> PermutationExpr<'a> {
        PermutationExpr::new(self.at(position), size)
    }

    /// The item's point among the Sobol points that an [`Rng`](crate::Rng) with this key scrambles at `position`.
    /// It starts at dimension 0, so it is not independent of any other such point.
    pub fn sobol(self, dimensions: usize, position: impl Position<'a>) -> SobolExpr<'a> {
        let item = self.seed.item;
        SobolExpr {
            item,
            point: Point::named(self.term(), position.to_u64(item).term(), dimensions),
        }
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
    pub(super) item: Item<'a>,
    pub(super) fresh: Fresh,
}

impl<'a> RngExpr<'a> {
    /// A new generator under the key's child number `index`. Two with one index give the *same* numbers.
    #[must_use]
    pub fn derive(&self, index: impl Index<'a>) -> Self {
        Self { fresh: self.fresh.derive(index.to_index(self.item).term()), ..*self }
    }

    /// A fresh value. A first one outside any loop is what [`Rng::fill`](crate::Rng::fill) would put at the item's index.
    pub fn draw<D: Draw<'a>>(&self, distribution: D) -> D::Output {
        distribution.draw_at(self.fresh.next(self.item.recorder))
    }

    /// A fresh order of `0..size`, which is each item's own.
    pub fn permutation(&self, size: impl Index<'a>) -> PermutationExpr<'a> {
        PermutationExpr::new(self.fresh.next(self.item.recorder), size)
    }

    /// So many `dimensions` of the item's Sobol point, under a scramble that all items share and each run renews.
    ///
    /// Two scrambles of one dimension are not independent, so each call takes the dimensions after those of the last.
    /// For that reason a call inside a loop is refused: make the point before, and pick its dimensions by the pass.
    #[inline]
    pub fn sobol(&self, dimensions: usize) -> SobolExpr<'a> {
        let point = Point::fresh(self.item.recorder, &self.fresh, dimensions);
        SobolExpr { item: self.item, point }
    }
}
