//! Top-k, top-p and min-p. Each drops the logits below some *floor*, which is found by passes over the row and with no sort.
//!
//! Top-p seldom needs its floor. If the winner among some tokens is one that the filter keeps, then it is also the winner among
//! just those that it keeps. So each round draws a winner and weighs the logits above it, and if the filter drops the winner, it raises the
//! floor for the next round. The first round succeeds with a chance of at least p.

use isorand_core::internal::logits::{PIVOTS, Row, bidder, rank, ranked};

use crate::math::ln;
use crate::{ParameterError, Result};

/// What a request keeps of its row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Filters {
    pub top_k: u64,
    pub top_p: f32,
    pub min_p: f32,
}

impl Filters {
    pub const NONE: Self = Self { top_k: 0, top_p: 1.0, min_p: 0.0 };

    #[inline]
    pub fn check(&self) -> Result<(), ParameterError> {
        let Self { top_p, min_p, .. } = *self;
        ParameterError::require(
            top_p > 0.0 && top_p <= 1.0,
            "top_p",
            top_p,
            "above 0 and at most 1",
        )?;
        ParameterError::require((0.0..=1.0).contains(&min_p), "min_p", min_p, "from 0 to 1")
    }
}

/// What one pass over a [`Row`] finds. Each but the first needs `largest`, and adds to what the row has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    Largest,
    Winner,
    /// `chosen`, from `winner`.
    Chosen,
    /// `tallies`, in which each logit counts as its weight.
    Weights,
}

/// A matrix of logits on some device.
pub trait Passes {
    /// Makes these passes in turn over each of some of its rows.
    fn run(&self, passes: &[Pass], rows: &mut [Row]) -> Result<()>;

    /// Raises the floor of each row until it keeps only its `k` largest logits and any that tie with them.
    fn keep_largest(&self, rows: &mut [Row], k: &(dyn Fn(&Row) -> u64 + Sync)) -> Result<()>;
}

/// Finds the largest logit of each of some consecutive rows, and if that is finite, its winner under its own `filters`.
#[inline]
pub fn sample(passes: &dyn Passes, rows: &mut [Row], filters: &[Filters]) -> Result<()> {
    if filters.iter().all(|&own| own == Filters::NONE) {
        return passes.run(&[Pass::Largest, Pass::Winner], rows);
    }
    passes.run(&[Pass::Largest], rows)?;
    let first = rows[0].settings.number;
    let at = |row: &Row| (row.settings.number - first) as usize;
    let good = rows.iter().filter(|row| bidder(row.largest).0.is_finite());
    let (mut open, others): (Vec<Row>, Vec<Row>) = good.partition(|row| filters[at(row)].top_k > 0);
    passes.keep_largest(&mut open, &|row| filters[at(row)].top_k)?;
    open.extend(others);
    for row in &mut open {
        // The first pivot gives the weight of all that top-k has left.
        row.settings.pivots[0] = row.settings.floor;
        row.settings.floor = row.settings.floor.max(floor_of_min_p(row, filters[at(row)].min_p));
    }

    // Top-p is known to keep every logit whose rank is at least its row's ceiling.
    let ceiling = |(row, own): (&Row, &Filters)| {
        if own.top_p < 1.0 { rank(bidder(row.largest).0) } else { 0 }
    };
    let mut ceilings = Vec::from_iter(rows.iter().zip(filters).map(ceiling));
    while !open.is_empty() {
        passes.run(&[Pass::Winner, Pass::Chosen], &mut open)?;
        open.iter().for_each(|row| rows[at(row)].winner = row.winner);
        open.retain(|row| row.chosen < ceilings[at(row)].into());
        for row in &mut open {
            // The last pivot halves the ranks that are in doubt, so no row takes more than 33 rounds.
            let (above, ceiling) = (row.chosen as u32 + 1, ceilings[at(row)]);
            let between = rank(ranked(above).midpoint(ranked(ceiling)));
            row.settings.pivots[1..].copy_from_slice(&[above, between, above.midpoint(ceiling)]);
            (row.winner, row.tallies) = (0, [0; PIVOTS]);
        }
        passes.run(&[Pass::Weights], &mut open)?;
        open.retain_mut(|row| {
            let (n, needed) = (at(row), share(filters[at(row)].top_p, row.tallies[0]));
            narrow(row, &mut ceilings[n], needed);
            row.chosen < ceilings[n].into()
        });
    }
    Ok(())
}

/// Closes in on the greatest rank from which the tally reaches what is `needed`. The row's floor rises to any pivot that
/// reaches it, and the `ceiling` falls below any other.
#[inline]
pub fn narrow(row: &mut Row, ceiling: &mut u32, needed: u64) {
    for (pivot, tally) in row.settings.pivots.into_iter().zip(row.tallies) {
        if tally >= needed {
            row.settings.floor = row.settings.floor.max(pivot);
        } else {
            *ceiling = (pivot - 1).min(*ceiling);
        }
    }
}

/// ⌈`p` `total`⌉. It is exact unless `p` is below 2^-40, and then the largest logit reaches it either way.
#[inline]
fn share(p: f32, total: u64) -> u64 {
    let scaled = (f64::from(p) * (1u128 << 64) as f64) as u128;
    ((scaled * u128::from(total)).div_ceil(1 << 64) as u64).max(1)
}

/// The least rank whose chance is at least `min_p` times that of the largest logit.
#[inline]
fn floor_of_min_p(row: &Row, min_p: f32) -> u32 {
    let max = bidder(row.largest).0;
    let (mut dropped, mut kept) = (rank(f32::NEG_INFINITY), rank(max));
    if min_p == 0.0 {
        return dropped;
    }
    let least = ln(min_p);
    while kept - dropped > 1 {
        let middle = dropped.midpoint(kept);
        *if row.settings.exponent(max, ranked(middle)) >= least {
            &mut kept
        } else {
            &mut dropped
        } = middle;
    }
    kept
}
