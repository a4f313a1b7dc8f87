//! A *batch* is the values of some blocks, with one block in each lane of a vector.

use crate::lanes::{Lanes, MAX_LANES, Vector, Word};
use crate::stream::{Index, MAX_BLOCK_LEN};
use crate::{Element, Stream, Values};

/// The blocks that a fill on vectors takes at a time: a multiple of two vectors and of three, at
/// every width.
pub const SPAN: usize = 3 * MAX_LANES;

/// The indices of the blocks that a fill makes, in order. They all have one high half.
#[derive(Clone, Copy, Debug)]
pub struct Blocks<'a> {
    /// The first index. Without a list the others follow it, and their low half must not wrap.
    pub first: u64,
    /// The low half of each index, padded to a whole number of [`SPAN`]s.
    pub list: Option<&'a [u32]>,
}

impl Blocks<'_> {
    /// Those from number `n` on, which is a whole number of spans.
    #[inline(always)]
    pub(crate) fn after(self, n: usize) -> Self {
        match self.list {
            Some(list) => Self { list: Some(&list[n..]), ..self },
            None => Self { first: self.first + n as u64, ..self },
        }
    }

    /// The vector of indices that starts with number `n`.
    #[inline(always)]
    pub(crate) fn vector<L: Lanes>(self, n: usize) -> Index<L> {
        let low = match self.list {
            Some(list) => Vector::load(&list[n..]),
            None => L::U32::splat(self.low(n)).wrapping_add(Vector::from_fn(|lane| lane as u32)),
        };
        Index { low, ..Index::splat(self.first) }
    }

    /// The low half of index number `n`.
    #[inline(always)]
    pub(crate) fn low(self, n: usize) -> u32 {
        self.list.map_or((self.first as u32).wrapping_add(n as u32), |list| list[n])
    }
}

/// Fills `out` with whole batches of `blocks`, one at a time.
#[inline(always)]
pub fn in_turn<S: Stream + ?Sized, L: Lanes>(stream: &S, blocks: Blocks, out: &mut [S::Value]) {
    for (i, batch) in out.chunks_exact_mut(S::BLOCK_LEN * L::COUNT).enumerate() {
        let mut block = [Vector::zero(); MAX_BLOCK_LEN];
        stream.block(blocks.vector(i * L::COUNT), &mut block[..S::BLOCK_LEN]);
        store::<S, L>(block, batch);
    }
}

/// Each lane holds a block, and memory wants one block after another.
#[inline(always)]
pub fn store<S: Stream + ?Sized, L: Lanes>(
    block: [Values<S::Value, L>; MAX_BLOCK_LEN],
    out: &mut [S::Value],
) {
    S::Value::store_zipped::<L>(block, S::BLOCK_LEN, out);
}
