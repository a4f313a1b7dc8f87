//! On the CPU, an array is computed in *tiles*: buffers that stay in the cache, and in which short rows share vectors too.

use std::ops::Range;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

use isorand_core::internal::batch::{Blocks, RUN, SPAN};
use isorand_core::internal::kernel::{Axis, Operands};
use isorand_core::lanes::MAX_LANES;

use super::offsets::position;
use super::output::{gather, scatter};
use super::rows::{Even, Listed, Rows, Starts, copy_rows, transpose};
use crate::cpu::{Cpu, PARALLEL_FROM, PIECE, threads};
use crate::walk::{Operand, Walk};
use crate::{DType, Element};

/// The values in a full tile: whole spans of blocks of any length. Rows that start within a block may take a few more.
pub const TILE: usize = 32 * SPAN;

/// A walk, cut into *cells* that each fit a tile. A cell has some columns of some neighbouring rows.
pub struct Tiling {
    /// The axes that are left beside the two below.
    outer: Walk,
    /// The axis from one row of a cell to the next, and the one along a row.
    across: Axis,
    row: Axis,
    /// The most rows and columns in a cell, and the number of cells along each of those axes.
    cell: [u64; 2],
    grid: [u64; 2],
    /// Whether the output's elements lie closer together across the rows than along them.
    is_transposed: bool,
    block_len: usize,
}

impl Tiling {
    /// That of a [merged](Walk::merged) `walk`, for a stream whose blocks have this length.
    ///
    /// # Safety
    ///
    /// Any offsets of the walk stay in host memory for as long as this lives.
    #[inline(never)]
    pub unsafe fn new(mut outer: Walk, block_len: usize) -> Self {
        let (row, block) = (outer.axes.pop().unwrap_or_default(), block_len as u64);
        let gap = |axis: &Axis| axis.steps.output.cast_signed().unsigned_abs();
        let closest = (0..outer.axes.len()).min_by_key(|&k| gap(&outer.axes[k]));
        let is_picked = outer.firsts.offset != 0;
        let closest = closest.filter(|&k| gap(&outer.axes[k]) < gap(&row) && !is_picked);
        let across = closest.or(outer.axes.len().checked_sub(1)).map(|k| outer.axes.remove(k));
        let across = across.unwrap_or(Axis { len: 1, ..Axis::default() });

        // A transposed cell has enough rows to write whole cache lines.
        let least = closest.map_or(1, |_| across.len.min(64 / gap(&across).clamp(1, 4)).max(1));
        let spare =
            if least > 1 && !across.steps.position.is_multiple_of(block) { block } else { 0 };
        let width = TILE as u64 / least / block * block - spare;
        let (rows, columns) = match row.len {
            len if len > width => (least, len.saturating_add(block - 1).div_ceil(width)),
            len if across.steps.position == len && !is_picked => (TILE as u64 / len.max(1), 1),
            len => (TILE as u64 / (len + block - 1).next_multiple_of(block).max(1), 1),
        };
        let rows = (rows / least).max(1) * least;
        let (cell, grid) = ([rows, width], [across.len.div_ceil(rows), columns]);
        Self { outer, across, row, cell, grid, is_transposed: closest.is_some(), block_len }
    }

    /// Calls `work` on ranges of the cells, on threads if there are many.
    #[inline]
    pub fn in_pieces(&self, work: &(dyn Fn(Range<u64>) + Sync)) {
        let len = self.outer.len().wrapping_mul(self.across.len).wrapping_mul(self.row.len);
        let cells = self.outer.len().wrapping_mul(self.grid[0]).wrapping_mul(self.grid[1]);
        if len >= PARALLEL_FROM as u64 {
            threads::for_each(threads::pieces(0..cells, PIECE.div_ceil(len / cells)), work);
        } else if len > 0 {
            work(0..cells);
        }
    }

    /// Calls `work` on each tile of these `cells`.
    #[inline(never)]
    pub fn for_each(&self, cells: Range<u64>, work: &mut dyn FnMut(&Tile)) {
        let (mut tile, [down, along]) = (
            Tile { of: self, bands: Vec::new(), blocks: 0, list: Vec::new(), places: Vec::new() },
            self.grid,
        );
        let (is_lone, batch) = (
            self.outer.len() == 1 && self.across.len == 1 && self.outer.firsts.offset == 0,
            (MAX_LANES * self.block_len) as u64,
        );
        for n in cells {
            // The cells go in the order of the output's memory.
            let (outer, n) = (self.outer.at(n / (down * along)), n % (down * along));
            let (i, j) =
                if self.is_transposed { (n % down, n / down) } else { (n / along, n % along) };
            let firsts = self.across.advance(outer, i * self.cell[0]);
            // A long row is cut between blocks, so that its tiles can be written in place.
            let skip = if along > 1 { firsts.position % self.block_len as u64 } else { 0 };
            let edge =
                |j: u64| j.saturating_mul(self.cell[1]).saturating_sub(skip).min(self.row.len);
            let rows = self.cell[0].min(self.across.len - i * self.cell[0]);
            let (mut first, end) = (edge(j), edge(j + 1));
            // The ragged end of a lone row gets a tile of its own, so that the rest is still read and written in place.
            let whole = (end - first) / batch * batch;
            if is_lone && whole >= 4 * batch && first + whole < end {
                tile.push(self.row.advance(firsts, first), [1, whole], work);
                tile.flush(work);
                first += whole;
            }
            tile.push(self.row.advance(firsts, first), [rows, end - first], work);
        }
        tile.flush(work);
    }
}

/// Some cells, laid one after another. Each row starts as far into a block as its position is.
pub struct Tile<'a> {
    of: &'a Tiling,
    bands: Vec<Band>,
    /// The blocks that the bands take.
    blocks: usize,
    /// If index arrays pick the rows, it has just one band. These are then its blocks, and the index of each row among its values.
    list: Vec<u64>,
    places: Vec<u32>,
}

/// The rows of one cell in a tile.
struct Band {
    firsts: Operands,
    rows: usize,
    len: usize,
    /// Whether the rows follow each other in the stream, and so share blocks.
    is_joined: bool,
    /// The index of each row among the tile's values.
    places: Rows,
}

impl Tile<'_> {
    /// Adds some rows of `len` values. If they do not fit, it first calls `work` and is emptied.
    fn push(&mut self, firsts: Operands, [rows, len]: [u64; 2], work: &mut dyn FnMut(&Tile)) {
        let &Tiling { across, block_len, .. } = self.of;
        let (step, block) = (across.steps.position, block_len as u64);
        if len == 0 {
            return;
        }
        if firsts.offset != 0 {
            self.pick(firsts, [rows as usize, len as usize]);
            return self.flush(work);
        }
        let (mask, is_joined) = (block - 1, rows == 1 || step == len);
        let (skip, drift) = (firsts.position & mask, if is_joined { 0 } else { step & mask });
        let reach = len + if drift == 0 { skip } else { mask };
        let pitch = if is_joined { len } else { reach.next_multiple_of(block) };
        let blocks = ((rows - 1) * pitch + reach).div_ceil(block) as usize;
        if (self.blocks + blocks) * block_len > TILE {
            self.flush(work);
        }
        let places = Rows { first: self.blocks as u64 * block, step: pitch, skip, drift, mask };
        self.bands.push(Band { firsts, rows: rows as usize, len: len as usize, is_joined, places });
        self.blocks += blocks;
    }

    /// Makes an empty tile some rows of `len` values, each of which has an offset.
    #[inline(never)]
    fn pick(&mut self, firsts: Operands, [rows, len]: [usize; 2]) {
        let (Tiling { across, block_len, .. }, mut at) = (self.of, firsts);
        let (shift, mask, most) =
            (block_len.trailing_zeros(), block_len - 1, (len - 1).div_ceil(*block_len) + 1);
        self.list.resize(self.list.len().max((rows * most + 1).next_multiple_of(SPAN)), 0);
        self.places.resize(rows, 0);
        let (list, steps, mut taken) = (&mut self.list[..], across.steps, 0);
        // Listing as many blocks as any row may need spares a branch. The next row overwrites the spare one.
        let mut list_rows = std::convert::identity(
            #[inline(always)]
            |each: usize| {
                for place in &mut self.places {
                    // SAFETY: `at` is a row of a walk that has offsets, which the tiling keeps in host memory. No row takes more
                    // than `most` blocks, and the list has room for one more than they all may take.
                    let (position, own) = unsafe {
                        std::hint::assert_unchecked(at.offset != 0);
                        (
                            position(at),
                            list.get_unchecked_mut(taken >> shift..(taken >> shift) + each),
                        )
                    };
                    own.iter_mut()
                        .zip(0..)
                        .for_each(|(to, i)| *to = (position >> shift).wrapping_add(i));
                    let start = taken + (position as usize & mask);
                    (*place, taken) =
                        (start as u32, taken + (((position as usize & mask) + len + mask) & !mask));
                    (at.position, at.offset) =
                        (at.position.wrapping_add(steps.position), at.offset + steps.offset);
                }
            },
        );
        if most <= 2 {
            list_rows(2)
        } else {
            list_rows(most)
        }
        let count = taken >> shift;
        let first = list[0];
        list[count..count.next_multiple_of(SPAN)].fill(first);
        self.bands.push(Band { firsts, rows, len, is_joined: false, places: Rows::default() });
        self.blocks = count;
    }

    /// Where its rows lie among these `values`, if index arrays pick them.
    #[inline]
    fn picked<T>(&self, values: *mut T) -> Option<Listed<'_>> {
        let (first, size) = (values.expose_provenance() as u64, size_of::<T>() as u64);
        (!self.places.is_empty()).then_some(Listed { first, size, places: &self.places })
    }

    /// The index among its values of row number `row` of `band`.
    #[inline]
    fn place(&self, band: &Band, row: usize) -> usize {
        self.places.get(row).map_or(band.places.at(row) as usize, |&place| place as usize)
    }

    /// Calls `work` unless it is empty, and then empties it.
    fn flush(&mut self, work: &mut dyn FnMut(&Tile)) {
        if self.blocks > 0 {
            work(self);
        }
        self.bands.clear();
        self.blocks = 0;
    }

    /// The number of its values, with the padding that makes whole vectors of blocks.
    #[inline]
    pub fn len(&self) -> usize {
        self.blocks.next_multiple_of(MAX_LANES) * self.of.block_len
    }

    /// The position of the value at `at`, which lies in a row. Each block must have one value.
    #[inline]
    pub fn position(&self, at: usize) -> u64 {
        let after = self.bands.partition_point(|band| band.places.first <= at as u64);
        let Band { firsts, places, .. } = &self.bands[after - 1];
        let (at, step) = (at as u64 - places.first, self.of.across.steps.position);
        firsts.position + at / places.step * step + at % places.step
    }

    /// The indices of its blocks. If they are to be listed, or must be, the list is made in `room`.
    #[inline(never)]
    pub fn blocks<'b>(&'b self, room: &'b mut Vec<u64>, is_listed: bool) -> Blocks<'b> {
        let (shift, step) = (self.of.block_len.trailing_zeros(), self.of.across.steps.position);
        let first = self.bands[0].firsts.position >> shift;
        if !self.places.is_empty() {
            return Blocks { first, list: Some(&self.list) };
        }
        let is_in_one_run = first % RUN + self.blocks as u64 <= RUN;
        if matches!(self.bands[..], [Band { is_joined: true, .. }]) && is_in_one_run && !is_listed {
            return Blocks { first, list: None };
        }
        room.clear();
        for &Band { firsts, rows, len, is_joined, places } in &self.bands {
            let start = |row: usize| (firsts.position + row as u64 * step) >> shift;
            let (rows, each) = match is_joined {
                true => (1, (places.skip + (rows * len) as u64 + places.mask) >> shift),
                false => (rows, places.step >> shift),
            };
            // The shortest rows have loops of their own, which have no inner loop.
            match each {
                1 => room.extend((0..rows).map(start)),
                2 => room
                    .extend((0..rows).map(start).flat_map(|first| [first, first.wrapping_add(1)])),
                _ => (0..rows)
                    .map(start)
                    .for_each(|first| room.extend((0..each).map(|i| first.wrapping_add(i)))),
            }
        }
        room.resize(self.blocks.next_multiple_of(SPAN), first);
        Blocks { first, list: Some(room) }
    }

    /// The address of `operand`, if the whole tile is one stretch of elements of `size` bytes there.
    #[inline]
    fn stretch(&self, operand: Operand, size: u64) -> Option<usize> {
        let (first, mut end) = (self.bands[0].firsts[operand], 0);
        let follows = |band: &Band| {
            let (&Band { firsts, rows, places, .. }, len) = (band, band.len as u64);
            let is_dense = places.step == len && self.of.across.steps[operand] == len * size;
            let is_next = places.at(0) == end && firsts[operand] == first.wrapping_add(end * size);
            end += rows as u64 * len;
            is_next && (rows == 1 || is_dense)
        };
        let is_one = self.places.is_empty()
            && self.of.row.steps[operand] == size
            && self.bands.iter().all(follows);
        (is_one && end == self.len() as u64).then_some(first as usize)
    }

    /// Where the rows of `band` lie in the memory of `operand`, and whether each is one stretch of elements of `size` bytes.
    #[inline]
    fn rows_in(&self, operand: Operand, band: &Band, size: u64) -> (Even, bool) {
        let rows = Even { first: band.firsts[operand], step: self.of.across.steps[operand] };
        (rows, band.len == 1 || self.of.row.steps[operand] == size)
    }

    /// Its values of `operand`, in place or in `room`, which serves no other operand. The padding repeats the first.
    ///
    /// # Safety
    ///
    /// That operand is valid `T`s in host memory, which is borrowed for `'b`.
    #[inline(never)]
    pub unsafe fn read<'b, T: Element>(&self, operand: Operand, room: &'b mut Vec<T>) -> &'b [T] {
        let (Tiling { outer, across, row, .. }, len) = (self.of, self.len());
        let size = size_of::<T>() as u64;
        // SAFETY: each address is that of an element of the operand, which is borrowed for `'b`, or is within `room`.
        unsafe {
            if let Some(address) = self.stretch(operand, size) {
                return std::slice::from_raw_parts(with_exposed_provenance(address), len);
            }
            let is_single =
                outer.axes.iter().chain([across, row]).all(|own| own.steps[operand] == 0);
            // A single value is still there from the last tile.
            if is_single && room.len() >= len {
                return &room[..len];
            }
            room.clear();
            room.resize(
                len,
                with_exposed_provenance::<T>(self.bands[0].firsts[operand] as usize).read(),
            );
            for band in self.bands.iter().filter(|_| !is_single) {
                match self.rows_in(operand, band, size) {
                    (from, true) if let Some(to) = self.picked(room.as_mut_ptr()) => {
                        copy_rows(from, to, band.rows, band.len * size_of::<T>());
                    }
                    (from, true) => {
                        let to = band.places.within(room.as_mut_ptr());
                        copy_rows(from, to, band.rows, band.len * size_of::<T>());
                    }
                    (from, false) => (0..band.rows).for_each(|i| {
                        let to = &mut room[self.place(band, i)..][..band.len];
                        gather(from.at(i), row.steps[operand], to);
                    }),
                }
            }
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
        (cpu, size): (Cpu, u64),
        room: &mut Vec<T>,
        compute: &mut dyn FnMut(&mut [T]),
    ) {
        let is_same_size = size == size_of::<T>() as u64;
        if let Some(address) = self.stretch(Operand::Output, size).filter(|_| is_same_size) {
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
        let step = self.of.row.steps.output;
        for band @ &Band { rows, len, places, .. } in &self.bands {
            let from = places.within(room.as_mut_ptr());
            // SAFETY: each value goes from `room` to its own element of the output, which the caller has borrowed mutably.
            unsafe {
                match self.rows_in(Operand::Output, band, size) {
                    (to, true)
                        if is_same_size && let Some(from) = self.picked(room.as_mut_ptr()) =>
                    {
                        copy_rows(from, to, rows, len * size_of::<T>());
                    }
                    (to, true) if is_same_size => copy_rows(from, to, rows, len * size_of::<T>()),
                    (to, _) if is_same_size && to.step == size && self.places.is_empty() => {
                        transpose(cpu, from, [to.first, step], [rows, len], size);
                    }
                    (to, _) => (0..rows).for_each(|i| {
                        scatter(&room[self.place(band, i)..][..len], [to.at(i), step], size);
                    }),
                }
            }
        }
    }
}
