//! On the CPU, the rows of a part are packed into *tiles*, so that short ones share vectors too.

use std::ops::Range;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

use isorand_core::batch::{Blocks, SPAN};
use isorand_core::lanes::MAX_LANES;

use super::output::{gather, scatter, scatter_each};
use crate::walk::{Operands, Walk};
use crate::{DType, Element};

/// The most values in a tile: whole spans of blocks of any length, and few enough to stay in the cache.
pub const TILE: usize = 32 * SPAN;

/// Runs of a walk, laid one after another. Each starts as far into a block as its position is.
pub struct Tile<'a> {
    walk: &'a Walk,
    block_len: usize,
    runs: Vec<Run>,
    /// The blocks that the runs take.
    blocks: usize,
}

struct Run {
    /// Where it lies among the tile's values.
    place: Range<usize>,
    firsts: Operands,
}

impl<'a> Tile<'a> {
    /// Calls `work` on each tile of these `places` of `walk`, which is [merged](Walk::merged).
    #[inline]
    pub fn for_each(
        walk: &'a Walk,
        places: Range<u64>,
        block_len: usize,
        work: &mut dyn FnMut(&Self),
    ) {
        let mut tile = Self { walk, block_len, runs: Vec::new(), blocks: 0 };
        let (row, shift) = (walk.row(), block_len.trailing_zeros());
        for (mut firsts, mut left) in walk.runs(places) {
            while left > 0 {
                // The indices of a tile's blocks have one high half.
                let (block, skip) = (firsts[0] >> shift, firsts[0] as usize & (block_len - 1));
                let is_apart = |run: &Run| (run.firsts[0] >> shift ^ block) >> 32 != 0;
                if tile.blocks << shift == TILE || tile.runs.first().is_some_and(is_apart) {
                    work(&tile);
                    tile.runs.clear();
                    tile.blocks = 0;
                }
                let start = (tile.blocks << shift) + skip;
                let before_wrap = (((1 << 32) - u64::from(block as u32)) << shift) - skip as u64;
                let len = left.min(before_wrap).min((TILE - start) as u64);
                let place = start..start + len as usize;
                tile.blocks = (place.end + block_len - 1) >> shift;
                tile.runs.push(Run { place, firsts });
                left -= len;
                if left > 0 {
                    firsts = row.advance(firsts, len);
                }
            }
        }
        if tile.blocks > 0 {
            work(&tile);
        }
    }

    /// The number of its values, with the padding that makes whole vectors of blocks.
    #[inline]
    pub fn len(&self) -> usize {
        self.blocks.next_multiple_of(MAX_LANES) * self.block_len
    }

    /// Operand 0 of the value at `at`, which lies in a run.
    #[inline]
    pub fn position(&self, at: usize) -> u64 {
        let run = &self.runs[self.runs.partition_point(|run| run.place.start <= at) - 1];
        run.firsts[0] + (at - run.place.start) as u64
    }

    /// The indices of its blocks. If they are to be listed, or must be, the list is made in `room`.
    #[inline]
    pub fn blocks<'b>(&self, room: &'b mut Vec<u32>, is_listed: bool) -> Blocks<'b> {
        let shift = self.block_len.trailing_zeros();
        let first = self.runs[0].firsts[0] >> shift;
        if self.runs.len() == 1 && !is_listed {
            return Blocks { first, list: None };
        }
        room.clear();
        for Run { place, firsts } in &self.runs {
            let count = ((place.end + self.block_len - 1) >> shift) - (place.start >> shift);
            let low = (firsts[0] >> shift) as u32;
            room.extend((0..count as u32).map(|i| low.wrapping_add(i)));
        }
        room.resize(self.blocks.next_multiple_of(SPAN), first as u32);
        Blocks { first, list: Some(room) }
    }

    /// The address of operand `k`, if the whole tile is one stretch of elements of `size` bytes there.
    #[inline]
    fn stretch(&self, k: usize, size: u64) -> Option<usize> {
        let (first, mut end) = (self.runs[0].firsts[k], 0);
        let follows = |Run { place, firsts }: &Run| {
            let is_next = place.start == end && firsts[k] == first.wrapping_add(end as u64 * size);
            end = place.end;
            is_next
        };
        let is_one = self.walk.row().steps[k] == size && self.runs.iter().all(follows);
        (is_one && end == self.len()).then_some(first as usize)
    }

    /// Its values of operand `k`, in place or in `room`, which serves no other operand. The padding repeats the first.
    ///
    /// # Safety
    ///
    /// That operand is valid `T`s in host memory, which is borrowed for `'b`.
    #[inline(never)]
    pub unsafe fn read<'b, T: Element>(&self, k: usize, room: &'b mut Vec<T>) -> &'b [T] {
        let (step, len) = (self.walk.row().steps[k], self.len());
        // SAFETY: the caller's promise is the one needed.
        unsafe {
            if let Some(address) = self.stretch(k, size_of::<T>() as u64) {
                return std::slice::from_raw_parts(with_exposed_provenance(address), len);
            }
            // A single value is still there from the last tile.
            if room.len() >= len && self.walk.axes.iter().all(|axis| axis.steps[k] == 0) {
                return &room[..len];
            }
            room.resize(len, T::default());
            let (first, mut end) = (self.runs[0].firsts[k], 0);
            for Run { place, firsts } in &self.runs {
                gather(first, 0, &mut room[end..place.start]);
                gather(firsts[k], step, &mut room[place.clone()]);
                end = place.end;
            }
            gather(first, 0, &mut room[end..]);
        }
        room
    }

    /// Has `compute` make its values, in place or in `room`, and leaves them in operand 1.
    ///
    /// # Safety
    ///
    /// As for [`scatter`], with elements of `size` bytes.
    #[inline(never)]
    pub unsafe fn write<T: Element>(
        &self,
        size: u64,
        room: &mut Vec<T>,
        compute: &mut dyn FnMut(&mut [T]),
    ) {
        if let Some(address) = self.stretch(1, size).filter(|_| size == size_of::<T>() as u64) {
            let first = with_exposed_provenance_mut::<T>(address);
            // SAFETY: that memory is borrowed mutably. Any bits are a valid `T`, except for a bool, and another
            // library's bools may be any bytes. So those are cleared first.
            return compute(unsafe {
                if T::DTYPE == DType::Bool {
                    first.write_bytes(0, self.len());
                }
                std::slice::from_raw_parts_mut(first, self.len())
            });
        }
        room.resize(self.len(), T::default());
        compute(room);
        let step = self.walk.row().steps[1];
        // A long run with such a step falls in so few sets of the cache that it evicts its own lines. In a transposed
        // output the next runs share those lines, so they are written together.
        let are_side_by_side = |a: &Run, b: &Run| {
            let evicts = step.is_multiple_of(512) && a.place.len() > 16;
            evicts
                && a.place.len() == b.place.len()
                && a.firsts[1].wrapping_add(size) == b.firsts[1]
        };
        for runs in self.runs.chunk_by(are_side_by_side) {
            let Run { place, firsts } = &runs[0];
            // SAFETY: each value goes to its own element of operand 1, which the caller has borrowed mutably.
            unsafe {
                if runs.len() == 1 {
                    scatter(&room[place.clone()], [firsts[1], step], size);
                    continue;
                }
                for i in 0..place.len() {
                    let across = runs.iter().map(|run| room[run.place.start + i]);
                    scatter_each(
                        across,
                        [firsts[1].wrapping_add(step.wrapping_mul(i as u64)), size],
                        size,
                    );
                }
            }
        }
    }
}
