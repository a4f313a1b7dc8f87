//! Registers that hold a value for each item of a chunk.

use std::ops::Range;

use super::frame::{Frame, TILE};
use crate::array::erased::as_values;
use crate::{DType, Element};

/// The place of a value. If it does not vary between items, it is one tile with the value in every lane.
#[derive(Clone, Copy, Debug)]
pub struct Register {
    pub number: usize,
    pub dtype: DType,
    pub varies: bool,
}

/// A value for each item of a chunk.
#[derive(Clone, Copy)]
pub enum Column<'a> {
    Narrow(&'a [u32]),
    Wide(&'a [u64]),
}

/// One thread's registers.
pub struct Registers {
    narrow: Aligned<u32>,
    wide: Aligned<u64>,
    /// The first tile of each varying register, narrow and then wide. The uniform ones come before them all.
    starts: [Vec<usize>; 2],
    /// The items in the current chunk. Lanes past them hold values that nothing uses.
    pub len: usize,
}

/// Values that start on a cache line, so that no vector straddles two.
struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
}

impl<T: Copy + Default> Aligned<T> {
    #[inline]
    fn new(tiles: usize) -> Self {
        let storage = vec![T::default(); (tiles + 1) * TILE];
        Self { start: storage.as_ptr().align_offset(64).min(TILE), storage }
    }

    #[inline(always)]
    fn lanes(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }

    #[inline(always)]
    fn get(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl Registers {
    /// So many `uniform` and `varying` registers, narrow and then wide, for `lanes` items.
    #[inline]
    pub fn new(uniform: [usize; 2], varying: [usize; 2], lanes: usize) -> Self {
        let tiles = lanes / TILE;
        let size = |wide: usize| uniform[wide] + varying[wide] * tiles;
        let (narrow, wide) = (Aligned::new(size(0)), Aligned::new(size(1)));
        let starts =
            [0, 1].map(|wide| (0..varying[wide]).map(|n| uniform[wide] + n * tiles).collect());
        Self { narrow, wide, starts, len: 0 }
    }

    #[inline(always)]
    fn first_tile(&self, register: Register) -> usize {
        let Register { number, dtype, varies } = register;
        if varies { self.starts[usize::from(dtype.is_wide())][number] } else { number }
    }

    /// The lanes that count.
    #[inline(always)]
    fn span(&self, register: Register) -> Range<usize> {
        let start = self.first_tile(register) * TILE;
        start..start + if register.varies { self.len } else { TILE }
    }

    /// A step from `operands` to `results`, which vary if any operand does.
    #[inline]
    pub fn frame(&mut self, operands: &[Register], results: &[Register]) -> Frame<'_> {
        let operand = |i: usize| {
            operands.get(i).map_or((0, 0), |&r| (self.first_tile(r), if r.varies { !0 } else { 0 }))
        };
        let result = |i: usize| results.get(i).map_or(0, |&register| self.first_tile(register));
        Frame {
            operands: [operand(0), operand(1), operand(2)],
            results: [result(0), result(1)],
            len: if results[0].varies { self.len } else { TILE },
            narrow: self.narrow.lanes().as_chunks_mut().0,
            wide: self.wide.lanes().as_chunks_mut().0,
            tile: 0,
            lane: 0,
            shows_nan: true,
        }
    }

    /// The value in the first lane.
    pub fn first(&self, register: Register) -> u64 {
        self.lane(register, 0)
    }

    /// The value of one item.
    #[inline(always)]
    pub fn lane(&self, register: Register, lane: usize) -> u64 {
        let at = self.first_tile(register) * TILE + if register.varies { lane } else { 0 };
        if register.dtype.is_wide() { self.wide.get()[at] } else { self.narrow.get()[at].into() }
    }

    /// Copies the value of each item to `out`, as far as that goes.
    #[inline(always)]
    pub fn read<T: Element>(&self, register: Register, out: &mut [T]) {
        match self.column(register) {
            _ if !register.varies => out.fill(T::from_pattern(self.first(register))),
            Column::Wide(all) => {
                out.iter_mut().zip(all).for_each(|(to, &x)| *to = T::from_pattern(x))
            }
            Column::Narrow(all) => {
                out.iter_mut().zip(all).for_each(|(to, &x)| *to = T::from_pattern(x.into()))
            }
        }
    }

    /// The lanes of a register.
    #[inline(always)]
    pub fn column(&self, register: Register) -> Column<'_> {
        let span = self.span(register);
        if register.dtype.is_wide() {
            Column::Wide(&self.wide.get()[span])
        } else {
            Column::Narrow(&self.narrow.get()[span])
        }
    }

    /// The lanes of a register as values of its dtype, if those are as wide as they are.
    #[inline(always)]
    pub fn values<T: Element>(&mut self, register: Register) -> Option<&mut [T]> {
        let span = self.span(register);
        match register.dtype.is_wide() {
            true => as_values(&mut self.wide.lanes()[span]),
            false => as_values(&mut self.narrow.lanes()[span]),
        }
    }

    /// Sets the lanes, in order.
    #[inline(always)]
    pub fn write(&mut self, register: Register, values: impl Iterator<Item = u64>) {
        self.write_from(register, 0, values);
    }

    /// The same, from lane `first` on.
    #[inline(always)]
    pub fn write_from(
        &mut self,
        register: Register,
        first: usize,
        values: impl Iterator<Item = u64>,
    ) {
        let span = self.span(register);
        if register.dtype.is_wide() {
            self.wide.lanes()[span][first..].iter_mut().zip(values).for_each(|(to, x)| *to = x);
        } else {
            self.narrow.lanes()[span][first..]
                .iter_mut()
                .zip(values)
                .for_each(|(to, x)| *to = x as u32);
        }
    }

    /// Exchanges the values of two varying registers of one width, without touching them.
    pub fn swap(&mut self, a: Register, b: Register) {
        self.starts[usize::from(a.dtype.is_wide())].swap(a.number, b.number);
    }

    #[inline]
    pub fn splat(&mut self, register: Register, bits: u64) {
        self.write(register, std::iter::repeat(bits));
    }

    /// Copies to a varying register.
    #[inline]
    pub fn copy(&mut self, from: Register, to: Register) {
        let (span, start) = (self.span(from), self.span(to).start);
        if !from.varies {
            let bits = self.first(from);
            self.splat(to, bits);
        } else if from.dtype.is_wide() {
            self.wide.lanes().copy_within(span, start);
        } else {
            self.narrow.lanes().copy_within(span, start);
        }
    }
}
