//! Random permutations.

use crate::batch::Blocks;
use crate::kernel::Kernel;
use crate::lanes::{Lanes, MAX_LANES, Mask, Mask32, Scalar, Vector, Word};
use crate::native::{Generator, Key, Plane, generator};
use crate::stream::{Index, Stream, in_turn};
use crate::{DType, unroll};

const ROUNDS: usize = 12;

/// The Feistel network permutes numbers of at least this many bits. With fewer, the permutations of
/// small sizes are visibly not uniform.
const LEAST_BITS: u32 = 8;

/// A random order of `0..size`, for shuffling data without storing the order.
///
/// It is a [`Stream`] in which each k of `0..size` appears once. Any one entry costs O(1), and has
/// `P(k) ≈ 1 / size`.
///
/// ```
/// use isorand_core::{Rng, Stream};
///
/// let order = Rng::new(42).permutation(1_000_000_000_000)?;
/// assert_ne!(order.at(7), order.at(999_999_999_999));
/// # Ok::<(), isorand_core::RangeError>(())
/// ```
///
/// An index is read as a cell of a rectangle a little larger than the size. A Feistel network moves
/// the cell, by adding a hash of its row to its column and the reverse, in turn. If it lands past
/// the last entry it is moved again, which is called cycle walking (Black and Rogaway, "Ciphers
/// with arbitrary finite domains", 2002). It has 384 bits of round keys, and is not meant for
/// cryptography.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Permutation {
    size: u64,
    /// An entry is row * 2^`column_bits` + column.
    column_bits: u32,
    last_row: u32,
    keys: [u32; ROUNDS],
}

crate::kernel::plain!(Permutation { size, column_bits, last_row, keys });

impl Permutation {
    /// The permutation of `0..size` at one `position` of `key`, on generator `G`.
    #[inline]
    pub fn new<G: Generator>(key: Key, position: u64, size: u64) -> Self {
        let plane = const { Plane::of("permutation", DType::U64) };
        let (block, group) = (position / G::GROUPS as u64, position % G::GROUPS as u64);
        let mut keys = [0; ROUNDS];
        // A loop would keep the keys in a GPU's local memory.
        unroll!(attempt < ROUNDS / 4 => {
            let groups = generator::block::<G, Scalar>(&key.into(), plane, attempt as u32, Index::splat(block));
            keys.as_chunks_mut().0[attempt] = groups[group as usize];
        });
        let last = size.max(1 << LEAST_BITS) - 1;
        let column_bits = (last.ilog2() + 1) >> 1;
        Self { size, column_bits, last_row: (last >> column_bits) as u32, keys }
    }

    /// The entries at a few indices in each lane. Each entry is one long chain of dependent
    /// steps, so a processor can overlap several in less time than it takes for each in turn.
    #[inline(always)]
    fn entries<L: Lanes, const N: usize>(&self, indices: [Index<L>; N]) -> [L::U64; N] {
        let (mut cells, mut walking) = ([[L::U32::zero(); 2]; N], [Mask::splat(false); N]);
        unroll!(i < N => {
            cells[i] = self.cell::<L>(indices[i]);
            // Applying the network again and again to a valid index must lead back to a valid one.
            // From an index past the end it might loop forever, so those lanes do not walk.
            walking[i] = !self.is_spare::<L>(cells[i]);
        });
        while (walking[0] | walking[N / 4] | walking[N / 2] | walking[N - 1]).any() {
            let mut next = cells;
            unroll!(r < ROUNDS / 2 => {
                unroll!(i < N => { next[i][1] = self.along_row(next[i], 2 * r).in_order() });
                unroll!(i < N => { next[i][0] = self.along_column(next[i], 2 * r + 1).in_order() });
            });
            unroll!(i < N => {
                unroll!(j < 2 => {
                    cells[i][j] = Vector::select(walking[i], next[i][j], cells[i][j]);
                });
                walking[i] = walking[i] & self.is_spare::<L>(cells[i]);
            });
        }
        let mut entries = [Vector::zero(); N];
        unroll!(i < N => {
            let [row, column] = cells[i];
            let low = row.shl_by(Vector::splat(self.column_bits)) | column;
            entries[i] = L::join(low, row >> (32 - self.column_bits));
        });
        entries
    }

    /// [`Stream::batches`], with twice as many chains in flight on the widest vectors, which have the registers for them.
    #[inline(always)]
    fn by_network<L: Lanes>(&self, blocks: Blocks, out: &mut [u64]) {
        let paired = if const { L::COUNT == MAX_LANES } { out.len() / (4 * L::COUNT) } else { 0 };
        let (pairs, rest) = out.split_at_mut(paired * 4 * L::COUNT);
        for (i, out) in pairs.chunks_exact_mut(4 * L::COUNT).enumerate() {
            let (a, b) =
                (blocks.vector::<L>(2 * i * L::COUNT), blocks.vector::<L>((2 * i + 1) * L::COUNT));
            let [a, b, c, d] =
                self.entries([a.doubled(0), a.doubled(1), b.doubled(0), b.doubled(1)]);
            let zipped = [a.zip(b), c.zip(d)];
            unroll!(k < 4 => { zipped[k / 2][k % 2].store(&mut out[k * L::COUNT..]) });
        }
        in_turn::<Self, L>(self, blocks.after(paired * 2 * L::COUNT), rest);
    }

    /// The cell's column after round `r`, an even one.
    #[inline(always)]
    fn along_row<W: Word<Scalar = u32>>(&self, [row, column]: [W; 2], r: usize) -> W {
        let spare_bits = 32 - self.column_bits;
        let step = scramble(row, self.keys[r]) >> spare_bits;
        column.wrapping_add(step) & W::splat(u32::MAX >> spare_bits)
    }

    /// The cell's row after round `r`, an odd one.
    #[inline(always)]
    fn along_column<W: Word<Scalar = u32>>(&self, [row, column]: [W; 2], r: usize) -> W {
        // `rows` and `steps` are both the number of rows, unless that is 2^32 and does not fit.
        // Then `rows` wraps to 0, which is right modulo 2^32, and `steps` stops at 2^32 - 1.
        let (rows, steps) = (self.last_row.wrapping_add(1), self.last_row.saturating_add(1));
        let [_, step] = scramble(column, self.keys[r]).mul_wide(W::splat(steps));
        let sum = row.wrapping_add(step);
        let reduced = sum.wrapping_sub(W::splat(rows));
        if W::LANES > 1 && self.last_row < 1 << 31 {
            // The sum has not wrapped, and a subtraction that does wrap gives more than it.
            return sum.lesser(reduced);
        }
        W::select(W::splat(self.last_row).wrapping_sub(row).below(step), reduced, sum)
    }

    /// Whether a cell lies past the last entry.
    #[inline(always)]
    fn is_spare<L: Lanes>(&self, [row, column]: [L::U32; 2]) -> Mask32<L> {
        let [last_row, last_column] = self.cell::<L>(Index::splat(self.size.wrapping_sub(1)));
        last_row.below(row) | last_row.equals(row) & last_column.below(column)
    }

    /// The row and the column of an index.
    #[inline(always)]
    fn cell<L: Lanes>(&self, Index { low, high }: Index<L>) -> [L::U32; 2] {
        let spare_bits = 32 - self.column_bits;
        let row = high << spare_bits | low.shr_by(Vector::splat(self.column_bits));
        [row, low & Vector::splat(u32::MAX >> spare_bits)]
    }
}

/// Sets `out` to the entries of `order` at the first `count` of `places`. Both slices are padded to four vectors.
#[inline(always)]
pub fn permute<L: Lanes>(order: &Permutation, places: &[u64], count: usize, out: &mut [u64]) {
    for first in (0..count).step_by(4 * L::COUNT) {
        let mut indices = [Index::<L>::splat(0); 4];
        unroll!(k < 4 => { indices[k] = Index::new(Vector::load(&places[first + k * L::COUNT..])) });
        let entries = order.entries(indices);
        unroll!(k < 4 => { entries[k].store(&mut out[first + k * L::COUNT..]) });
    }
}

/// The round function: two multiplications by MurmurHash3's constants. Only its top bits are used.
#[inline(always)]
fn scramble<W: Word<Scalar = u32>>(half: W, key: u32) -> W {
    let x = (half ^ W::splat(key)).wrapping_mul(W::splat(0x85eb_ca6b));
    (x ^ x >> 16).wrapping_mul(W::splat(0xc2b2_ae35))
}

impl Stream for Permutation {
    type Value = u64;
    const BLOCK_LEN: usize = 2;
    const INTERLEAVE: bool = true;
    const IS_ARRAY: bool = true;
    const USES_FLOATS: bool = false;
    const KERNEL: Option<Kernel<Self>> = Kernel::new("permutation", "entries", DType::U64);

    #[inline(always)]
    fn block<L: Lanes>(&self, index: Index<L>, out: &mut [L::U64]) {
        out.copy_from_slice(&self.entries([index.doubled(0), index.doubled(1)]));
    }

    /// Most cells of a small permutation are spare, so the slowest lane would walk for long. It is
    /// quicker to move every cell once, and to walk through the table of those moves.
    #[inline(always)]
    fn batches<L: Lanes>(&self, blocks: Blocks, out: &mut [u64]) {
        const CELLS: usize = 1 << LEAST_BITS;
        let (is_small, mut table) = (self.size < CELLS as u64, None);
        if self.size <= 1 {
            return out.fill(0);
        }
        let (network, moved, room) = match is_small {
            true => {
                let all = Blocks { first: 0, list: None };
                (Self { size: CELLS as u64, ..*self }, all, &mut table.insert([0; CELLS])[..])
            }
            false => (*self, blocks, &mut *out),
        };
        network.by_network::<L>(moved, room);
        let Some(table) = &table else { return };
        // Several walks go at once, so that none waits on its own last step. Each stays where it has ended.
        const WALKS: usize = 8;
        let mut entries = table.map(|cell| cell as u8);
        let moves: [u8; CELLS] =
            core::array::from_fn(|i| if i < self.size as usize { i as u8 } else { entries[i] });
        // A walk from a spare cell might never end.
        entries[self.size as usize..].fill(0);
        for walks in
            entries[..(self.size as usize).next_multiple_of(WALKS)].as_chunks_mut::<WALKS>().0
        {
            let mut cells = walks.map(usize::from);
            while cells.iter().fold(0, |any, cell| any | (cell + CELLS - self.size as usize))
                >= CELLS
            {
                cells = cells.map(|cell| moves[usize::from(moves[cell % CELLS])].into());
            }
            *walks = cells.map(|cell| cell as u8);
        }
        for (i, pair) in out.chunks_exact_mut(2).enumerate() {
            let first = usize::from(blocks.at(i) as u8) * 2 % CELLS;
            (pair[0], pair[1]) = (entries[first].into(), entries[first + 1].into());
        }
    }

    #[inline(always)]
    fn gather<L: Lanes>(&self, position: Index<L>) -> L::U64 {
        self.entries([position])[0]
    }

    #[inline(always)]
    fn end(&self) -> u64 {
        self.size
    }
}
