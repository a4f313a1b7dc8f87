//! Sums over any set of indices, which are taken a leaf at a time.

use std::collections::BTreeMap;
use std::ops::Range;

use isorand_core::internal::leaf::LEAF_LEN;

use super::ReduceError;
use super::bytes::Reader;
use super::covered::Covered;
use super::nan::canonical;
use crate::math::with_ieee_defaults;

pub const LEAF: u64 = LEAF_LEN as u64;

/// What whole leaves add up to, to the same bits in any order.
pub trait Sums: Clone {
    /// The values that an index has.
    fn width(&self) -> usize;

    /// Takes in a leaf, which may be short, from its values index by index.
    fn add_values(&mut self, values: &[f64]);

    fn merge(&mut self, other: &Self);

    fn write(&self, words: &mut Vec<u64>);

    fn read(&mut self, reader: &mut Reader) -> Result<(), ReduceError>;
}

#[derive(Clone, Debug)]
pub struct Leaves<S> {
    pub covered: Covered,
    /// Of the whole leaves.
    sums: S,
    /// The other values, in runs that stay within a leaf, by the index of their first.
    loose: BTreeMap<u64, Vec<f64>>,
}

impl<S: Sums> Leaves<S> {
    pub const fn new(empty: S) -> Self {
        Self { covered: Covered::EMPTY, sums: empty, loose: BTreeMap::new() }
    }

    /// The number of values at each index.
    pub fn width(&self) -> usize {
        self.sums.width()
    }

    /// Takes in the values of the indices from `start` on, unless it has one of those.
    pub fn insert(&mut self, start: u64, values: &[f64]) -> Result<(), ReduceError> {
        let width = self.sums.width();
        let count = (values.len() / width) as u64;
        self.covered
            .insert(start..start.checked_add(count).ok_or(ReduceError::TooFar { start, count })?)?;
        let (head, rest) = values.split_at((LEAF - start % LEAF).min(count) as usize * width);
        let mut index = start;
        for run in
            [head].into_iter().chain(rest.chunks(LEAF_LEN * width)).filter(|run| !run.is_empty())
        {
            self.loose.insert(index, run.iter().map(|&x| canonical(x)).collect());
            self.settle(index);
            index += (run.len() / width) as u64;
        }
        Ok(())
    }

    /// Takes in the whole leaves of `indices`, which `add` adds to the sums.
    pub fn insert_whole(
        &mut self,
        indices: Range<u64>,
        add: impl FnOnce(&mut S),
    ) -> Result<(), ReduceError> {
        self.covered.insert(indices)?;
        with_ieee_defaults(|| add(&mut self.sums));
        Ok(())
    }

    pub fn merge(&mut self, other: &Self) -> Result<(), ReduceError> {
        self.covered.merge(&other.covered)?;
        with_ieee_defaults(|| self.sums.merge(&other.sums));
        self.loose.extend(other.loose.iter().map(|(&index, run)| (index, run.clone())));
        other.loose.keys().for_each(|&index| self.settle(index));
        Ok(())
    }

    /// What `summary` makes of the sums and their count, if it has exactly `indices`.
    pub fn finish<T>(
        &self,
        indices: Range<u64>,
        summary: impl FnOnce(&S, u64) -> T,
    ) -> Result<T, ReduceError> {
        let count = self.covered.require_exactly(indices)?;
        // At each end, what there is of a leaf counts as a short one.
        let mut whole = self.clone();
        while let Some((&index, _)) = whole.loose.first_key_value() {
            whole.close_leaf(index);
        }
        Ok(with_ieee_defaults(|| summary(&whole.sums, count)))
    }

    pub fn write(&self, words: &mut Vec<u64>) {
        self.covered.write(words);
        self.sums.write(words);
        words.extend(self.loose.values().flatten().map(|x| x.to_bits()));
    }

    pub fn read(mut sums: S, reader: &mut Reader) -> Result<Self, ReduceError> {
        let (covered, mut loose) = (Covered::read(reader)?, BTreeMap::new());
        sums.read(reader)?;
        for run in covered.ranges().flat_map(ragged_ends) {
            let values = (0..(run.end - run.start) as usize * sums.width()).map(|_| reader.float());
            loose.insert(run.start, values.collect::<Result<_, _>>()?);
        }
        Ok(Self { covered, sums, loose })
    }

    /// Adds up the leaf of `index`, if it is now whole.
    fn settle(&mut self, index: u64) {
        if self.covered.has(index - index % LEAF, index | (LEAF - 1)) {
            self.close_leaf(index);
        }
    }

    fn close_leaf(&mut self, index: u64) {
        let leaf = index - index % LEAF..=index | (LEAF - 1);
        let values: Vec<f64> =
            self.loose.extract_if(leaf, |_, _| true).flat_map(|(_, run)| run).collect();
        if !values.is_empty() {
            with_ieee_defaults(|| self.sums.add_values(&values));
        }
    }
}

/// The parts of a range that are before and after its whole leaves, if there are any.
#[inline]
pub fn ragged_ends(range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let whole = whole_leaves(&range);
    [range.start..whole.start, whole.end..range.end].into_iter().filter(|part| !part.is_empty())
}

/// The part of a range that is whole leaves.
#[inline]
pub fn whole_leaves(range: &Range<u64>) -> Range<u64> {
    let start = range.start.checked_next_multiple_of(LEAF).map_or(range.end, |s| s.min(range.end));
    start..(range.end - range.end % LEAF).max(start)
}
