//! Permutations, and choosing k of n.

use super::draws::KeyFor;
use super::vectors::{MAX_LEN, listed};
use super::{Draw, Expr, Index, KeyExpr, Operand, WithOperands};
use crate::ParameterError;
use crate::distributions::choice::CHILD;
use crate::distributions::{Categoricals, Gumbel, Integers};
use crate::uops::Function;

/// A [`Permutation`](crate::distributions::Permutation) in each work item.
#[derive(Clone, Copy, Debug)]
pub struct PermutationExpr<'a> {
    pub(super) key: KeyExpr<'a>,
    pub(super) position: Expr<'a, u64>,
    pub(super) size: Expr<'a, u64>,
}

impl<'a> PermutationExpr<'a> {
    /// The entry at `index`. The run fails unless that is below the size.
    pub fn at(self, index: impl Index<'a>) -> Expr<'a, u64> {
        let (Self { key, position, size }, entry) = (self, Function::permutation());
        let (item, index) = (size.item, index.to_index(size.item));
        item.require(index.lt(size), "an index is past the end of a permutation");
        let (arguments, zero) =
            ([key.seed, key.stream, position, size].map(|x| x.node), item.constant(0u64).node);
        let made = item
            .call::<bool>(entry.constructor().expect("its keys are operands").clone(), arguments);
        item.call(entry, [[zero, zero, index.node, made.node], arguments].concat())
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

    /// The key of the inner draws of sample number `index`, its first position, and the places in it.
    fn start<'a>(
        &self,
        key: KeyFor<'_, 'a>,
        index: Expr<'a, u64>,
    ) -> (KeyExpr<'a>, Expr<'a, u64>, std::ops::Range<u64>) {
        let (item, count) = (index.item, self.count as u64);
        item.check(ParameterError::require(
            self.count <= MAX_LEN,
            "the number of choices",
            count,
            "at most 1024 in a simulation",
        ));
        item.require(index.lt(u64::MAX / count.max(1)), "a sample passes the end of its stream");
        (key(self.count).derive(CHILD), index * count, 0..count.min(MAX_LEN as u64))
    }
}

const TOO_MANY: &str = "there are more choices than the population, not counting weights of 0";

impl<'a, P: Index<'a>> Draw<'a> for Choices<P> {
    type Output = Vec<Expr<'a, u64>>;

    fn draw_at(self, key: KeyFor<'_, 'a>, index: Expr<'a, u64>) -> Self::Output {
        let (item, (key, start, places)) = (index.item, self.start(key, index));
        let population = self.among.to_index(item);
        item.require(
            population.ge(if self.replaces { places.end.min(1) } else { places.end }),
            TOO_MANY,
        );
        let order = key.permutation(population, start);
        let integers = Integers::<u64>::given((0, population));
        places
            .map(|j| if self.replaces { key.draw(integers, start + j) } else { order.at(j) })
            .collect()
    }
}

impl<'a, W: IntoIterator<Item: Operand<'a, f64>>> Draw<'a> for Choices<Weights<W>> {
    type Output = Vec<Expr<'a, u64>>;

    fn draw_at(self, key: KeyFor<'_, 'a>, index: Expr<'a, u64>) -> Self::Output {
        let (item, (key, start, places)) = (index.item, self.start(key, index));
        let weights = listed(item, "weights", self.among.0);
        // Each place is written out, and looks at every weight.
        let (work, name) = (
            weights.len() * places.end as usize,
            "the number of choices times the number of weights",
        );
        if !item.check(ParameterError::require(
            work <= 1 << 15,
            name,
            work,
            "at most 2^15 in a simulation",
        )) {
            return places.map(|_| index).collect();
        }
        if self.replaces {
            let categorical = Categoricals::given(weights.iter().copied());
            return places.map(|j| key.draw(categorical.clone(), start + j).cast()).collect();
        }
        let are_good = weights
            .iter()
            .fold(item.constant(true), |all, w| all & w.ge(0.0) & w.lt(f64::INFINITY));
        item.require(are_good, "a choice was given a weight that is negative or not finite");
        item.require(
            weights.iter().map(|w| w.gt(0.0).cast()).sum::<Expr<u64>>().ge(places.end.max(1)),
            TOO_MANY,
        );

        // A weight's logarithm plus noise is its score, and each place takes the best that is left.
        let (noise, gumbel) = (key.derive(start), Gumbel::<f64>::standard());
        let scores: Vec<_> =
            weights.iter().zip(0..).map(|(w, j)| w.ln() + noise.draw(gumbel, j)).collect();
        let (mut last, none) =
            ((item.constant(f64::INFINITY), item.constant(0)), item.constant(f64::NEG_INFINITY));
        let next = |_| {
            last = scores.iter().zip(0u64..).fold((none, last.1), |(best, at), (&score, j)| {
                let wins = score.gt(best) & (score.lt(last.0) | score.eq(last.0) & last.1.lt(j));
                (wins.select(score, best), wins.select(j, at))
            });
            last.1
        };
        places.map(next).collect()
    }
}
