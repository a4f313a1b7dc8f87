//! A *batch* is the values of some blocks, with one block in each lane of a vector.

use crate::index::Index;
use crate::lanes::{Lanes, MAX_LANES, Vector, Word};

/// The blocks that a fill on vectors takes at a time: a multiple of two vectors and of three, at
/// every width.
pub const SPAN: usize = 3 * MAX_LANES;

/// Blocks that are not listed all lie in one *run* of this many. So their indices have one high half, and so do the numbers of
/// their groups, of which a block has up to two.
pub const RUN: u64 = 1 << 31;

/// The indices of the blocks that a fill makes, in order.
#[derive(Clone, Copy, Debug)]
pub struct Blocks<'a> {
    /// Without a list, the first index. The others follow it, within one [`RUN`].
    pub first: u64,
    /// Each index, padded to a whole number of [`SPAN`]s.
    pub list: Option<&'a [u64]>,
}

impl Blocks<'_> {
    /// Those from number `n` on, which is a whole number of spans.
    #[inline(always)]
    pub fn after(self, n: usize) -> Self {
        match self.list {
            Some(list) => Self { list: Some(&list[n..]), ..self },
            None => Self { first: self.first + n as u64, ..self },
        }
    }

    /// The numbers of the groups of half a span of blocks that have two each, from block `n` on. Any list is made in `room`.
    #[inline(always)]
    pub(crate) fn groups(self, n: usize, room: &mut [u64; SPAN]) -> Blocks<'_> {
        let Some(list) = self.list else {
            return Blocks { first: self.first.wrapping_add(n as u64) << 1, list: None };
        };
        for (pair, index) in room.as_chunks_mut().0.iter_mut().zip(&list[n..]) {
            *pair = [index << 1, index << 1 | 1];
        }
        Blocks { first: 0, list: Some(room) }
    }

    /// The vector of indices that starts with number `n`.
    #[inline(always)]
    pub(crate) fn vector<L: Lanes>(self, n: usize) -> Index<L> {
        if let Some(list) = self.list {
            return Index::new(Vector::load(&list[n..]));
        }
        let low = L::U32::constant(self.at(n)).wrapping_add(Vector::from_fn(|lane| lane as u32));
        Index { low, ..Index::splat(self.first) }
    }

    /// Index number `n`.
    #[inline(always)]
    pub fn at(self, n: usize) -> u64 {
        self.list.map_or(self.first.wrapping_add(n as u64), |list| list[n])
    }
}
