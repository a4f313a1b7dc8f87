//! On the CPU, the rows of a part are packed into *tiles*, so that short ones share vectors too.

use std::ops::Range;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

use isorand_core::internal::batch::{Blocks, RUN, SPAN};
use isorand_core::internal::kernel::Operands;
use isorand_core::lanes::MAX_LANES;

use super::output::{gather, scatter};
use crate::walk::{Operand, Walk};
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
                // A tile's blocks lie in one of the runs that `Blocks` needs.
                let (block, skip) =
                    (firsts.position >> shift, firsts.position as usize & (block_len - 1));
                let is_apart = |run: &Run| (run.firsts.position >> shift) / RUN != block / RUN;
                if tile.blocks << shift == TILE || tile.runs.first().is_some_and(is_apart) {
                    work(&tile);
                    tile.runs.clear();
                    tile.blocks = 0;
                }
                let start = (tile.blocks << shift) + skip;
                let most = ((RUN - block % RUN) << shift) - skip as u64;
                let len = left.min(most).min((TILE - start) as u64);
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

    /// The position of the value at `at`, which lies in a run.
    #[inline]
    pub fn position(&self, at: usize) -> u64 {
        let run = &self.runs[self.runs.partition_point(|run| run.place.start <= at) - 1];
        run.firsts.position + (at - run.place.start) as u64
    }

    /// The indices of its blocks. If they are to be listed, or must be, the list is made in `room`.
    #[inline]
    pub fn blocks<'b>(&self, room: &'b mut Vec<u32>, is_listed: bool) -> Blocks<'b> {
        let shift = self.block_len.trailing_zeros();
        let first = self.runs[0].firsts.position >> shift;
        if self.runs.len() == 1 && !is_listed {
            return Blocks { first, list: None };
        }
        room.clear();
        for Run { place, firsts } in &self.runs {
            let count = ((place.end + self.block_len - 1) >> shift) - (place.start >> shift);
            let low = (firsts.position >> shift) as u32;
            room.extend((0..count as u32).map(|i| low.wrapping_add(i)));
        }
        room.resize(self.blocks.next_multiple_of(SPAN), first as u32);
        Blocks { first, list: Some(room) }
    }

    /// The address of `operand`, if the whole tile is one stretch of elements of `size` bytes there.
    #[inline]
    fn stretch(&self, operand: Operand, size: u64) -> Option<usize> {
        let (first, mut end) = (self.runs[0].firsts[operand], 0);
        let follows = |Run { place, firsts }: &Run| {
            let is_next =
                place.start == end && firsts[operand] == first.wrapping_add(end as u64 * size);
            end = place.end;
            is_next
        };
        let is_one = self.walk.row().steps[operand] == size && self.runs.iter().all(follows);
        (is_one && end == self.len()).then_some(first as usize)
    }

    /// Its values of `operand`, in place or in `room`, which serves no other operand. The padding repeats the first.
    ///
    /// # Safety
    ///
    /// That operand is valid `T`s in host memory, which is borrowed for `'b`.
    #[inline(never)]
    pub unsafe fn read<'b, T: Element>(&self, operand: Operand, room: &'b mut Vec<T>) -> &'b [T] {
        let (step, len) = (self.walk.row().steps[operand], self.len());
        // SAFETY: each address is that of an element of the operand, which is borrowed for `'b`.
        unsafe {
            if let Some(address) = self.stretch(operand, size_of::<T>() as u64) {
                return std::slice::from_raw_parts(with_exposed_provenance(address), len);
            }
            // A single value is still there from the last tile.
            if room.len() >= len && self.walk.axes.iter().all(|axis| axis.steps[operand] == 0) {
                return &room[..len];
            }
            room.resize(len, T::default());
            let (first, mut end) = (self.runs[0].firsts[operand], 0);
            for Run { place, firsts } in &self.runs {
                gather(first, 0, &mut room[end..place.start]);
                gather(firsts[operand], step, &mut room[place.clone()]);
                end = place.end;
            }
            gather(first, 0, &mut room[end..]);
        }
        room
    }

    /// Has `compute` make its values, in place or in `room`, and leaves them in the output.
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
        if let Some(address) =
            self.stretch(Operand::Output, size).filter(|_| size == size_of::<T>() as u64)
        {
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
        let (room, step) = (&room[..], self.walk.row().steps.output);
        // A long run with such a step falls in so few sets of the cache that it evicts its own lines. In a transposed
        // output the next runs share those lines, so they are written together.
        let are_side_by_side = |a: &Run, b: &Run| {
            let evicts = step.is_multiple_of(512) && a.place.len() > 16;
            evicts
                && a.place.len() == b.place.len()
                && a.firsts.output.wrapping_add(size) == b.firsts.output
        };
        for runs in self.runs.chunk_by(are_side_by_side) {
            let (fours, rest) =
                if size == size_of::<T>() as u64 { runs.as_chunks() } else { (&[][..], runs) };
            // SAFETY: each value goes to its own element of the output, which the caller has borrowed mutably.
            unsafe {
                write_across(fours, room, step);
                for Run { place, firsts } in rest {
                    scatter(&room[place.clone()], [firsts.output, step], size);
                }
            }
        }
    }
}

/// Writes the values in `room` of some runs that lie side by side, and whose own elements are `step` bytes apart.
///
/// # Safety
///
/// The runs have one length, and their outputs are `T`s in host memory that is borrowed mutably.
#[inline(always)]
unsafe fn write_across<T: Element>(fours: &[[Run; 4]], room: &[T], step: u64) {
    /// The cache keeps this many lines of one set until every run has written to them.
    const LINES: usize = 8;
    let len = fours.first().map_or(0, |four| four[0].place.len());
    for first in (0..len).step_by(LINES) {
        for four in fours {
            let [a, b, c, d] = four
                .each_ref()
                .map(|run| &room[run.place.start + first..][..LINES.min(len - first)]);
            let mut address = four[0].firsts.output.wrapping_add(step.wrapping_mul(first as u64));
            for (((&a, &b), &c), &d) in a.iter().zip(b).zip(c).zip(d) {
                // SAFETY: those are the next elements of the four runs, which follow each other.
                unsafe {
                    with_exposed_provenance_mut::<[T; 4]>(address as usize).write([a, b, c, d])
                };
                address = address.wrapping_add(step);
            }
        }
    }
}
