//! Permutations, and choosing k of n.

use super::vectors::{terms, typed};
use super::{Draw, Expr, Index, Item, Operand};
use crate::recorder::{Order, Site};

/// A [`Permutation`](crate::distributions::Permutation) in each work item.
#[derive(Clone, Copy, Debug)]
pub struct PermutationExpr<'a> {
    item: Item<'a>,
    order: Order<'a>,
}

impl<'a> PermutationExpr<'a> {
    pub(super) fn new(site: Site<'a, '_>, size: impl Index<'a>) -> Self {
        let item = Item::of(site.position.recorder);
        Self { item, order: site.permutation(size.to_index(item).term()) }
    }

    /// The entry at `index`. The run fails unless that is below the size.
    pub fn at(self, index: impl Index<'a>) -> Expr<'a, u64> {
        Expr::of(self.order.at(index.to_index(self.item).term()))
    }
}

/// A sample of up to 1024 indices for a simulation to draw: what a [`Choice`](crate::distributions::Choice)
/// fills an array of that length with.
///
/// ```
/// use isorand::{Rng, fused::{Choices, Simulation}};
///
/// let hand = Simulation::<Rng, Vec<u64>>::new("rng", |_, rng| rng.draw(Choices::of(5, 52).without_replacement()))?;
/// # Ok::<(), isorand::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Choices<P> {
    count: usize,
    among: P,
    replaces: bool,
}

/// The weights of some [`Choices`].
#[derive(Clone, Copy, Debug)]
pub struct Weights<W>(W);

impl<P> Choices<P> {
    /// `count` indices below `population`, which may be an expression, with equal chances and with replacement.
    pub fn of<'a>(count: usize, population: P) -> Self
    where
        P: Index<'a>,
    {
        Self { count, among: population, replaces: true }
    }
}

impl<W> Choices<Weights<W>> {
    /// `count` indices into up to 1024 `weights`, which may be expressions, with replacement. The two numbers may
    /// multiply to 2^15. For more, draw from a `Categorical` in a loop.
    pub fn weighted<'a>(count: usize, weights: W) -> Self
    where
        W: IntoIterator<Item: Operand<'a, f64>>,
    {
        Self { count, among: Weights(weights), replaces: true }
    }
}

impl<P> Choices<P> {
    /// The same, except that no index is chosen twice.
    #[must_use]
    pub fn without_replacement(self) -> Self {
        Self { replaces: false, ..self }
    }
}

impl<'a, P: Index<'a>> Draw<'a> for Choices<P> {
    type Output = Vec<Expr<'a, u64>>;

    fn draw_at(self, site: Site<'a, '_>) -> Self::Output {
        let population = self.among.to_index(Item::of(site.position.recorder));
        typed(site.choices(self.count, population.term(), self.replaces))
    }
}

impl<'a, W: IntoIterator<Item: Operand<'a, f64>>> Draw<'a> for Choices<Weights<W>> {
    type Output = Vec<Expr<'a, u64>>;

    fn draw_at(self, site: Site<'a, '_>) -> Self::Output {
        let position = site.position;
        typed(site.weighted(self.count, || terms(position, self.among.0), self.replaces))
    }
}
