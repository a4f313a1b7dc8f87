//! Registers that hold a value for each item of a chunk.

use std::ops::Range;

use isorand_core::alu::Machine;
use isorand_core::lanes::{Lanes, Vector, Word};

use super::{CHUNK, Plan};
use crate::cpu::{Cpu, Vectorized};
use crate::{DType, Element, Key, Stream};

/// Registers are made of tiles of this many lanes, which every vector width divides.
pub const TILE: usize = 32;

/// One that does not vary between items is a single tile, with its value in every lane.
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
    /// The uniform registers of each width, which come first.
    uniform: [usize; 2],
    /// The tiles in a varying register.
    tiles: usize,
    /// The items in the current chunk. Lanes past them hold values that nothing uses.
    pub len: usize,
}

/// Values that start on a cache line, so that no vector straddles two.
struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
}

impl<T: Copy + Default> Aligned<T> {
    fn new(tiles: usize) -> Self {
        let storage = vec![T::default(); (tiles + 1) * TILE];
        Self { start: storage.as_ptr().align_offset(64).min(TILE), storage }
    }

    fn lanes(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}

impl Registers {
    pub fn new(plan: &Plan, lanes: usize) -> Self {
        let tiles = lanes / TILE;
        let size = |wide: usize| plan.uniform[wide] + plan.varying[wide] * tiles;
        let (narrow, wide) = (Aligned::new(size(0)), Aligned::new(size(1)));
        Self { narrow, wide, uniform: plan.uniform, tiles, len: 0 }
    }

    fn first_tile(&self, register: Register) -> usize {
        let uniform = self.uniform[usize::from(register.dtype.is_wide())];
        if register.varies { uniform + register.number * self.tiles } else { register.number }
    }

    /// The lanes that count.
    fn span(&self, register: Register) -> Range<usize> {
        let start = self.first_tile(register) * TILE;
        start..start + if register.varies { self.len } else { TILE }
    }

    /// A step from `operands` to `results`, which vary if any operand does.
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
        }
    }

    /// The value in the first lane.
    pub fn first(&mut self, register: Register) -> u64 {
        let at = self.span(register).start;
        if register.dtype.is_wide() {
            self.wide.lanes()[at]
        } else {
            self.narrow.lanes()[at].into()
        }
    }

    /// Copies each item's value to the start of `out`.
    pub fn read(&mut self, register: Register, out: &mut [u64]) {
        let (span, out) = (self.span(register), &mut out[..self.len]);
        if !register.varies {
            out.fill(self.first(register));
        } else if register.dtype.is_wide() {
            out.copy_from_slice(&self.wide.lanes()[span]);
        } else {
            out.iter_mut().zip(&self.narrow.lanes()[span]).for_each(|(to, &x)| *to = x.into());
        }
    }

    /// The lanes of a varying register.
    pub fn column(&mut self, register: Register) -> Column<'_> {
        let span = self.span(register);
        if register.dtype.is_wide() {
            Column::Wide(&self.wide.lanes()[span])
        } else {
            Column::Narrow(&self.narrow.lanes()[span])
        }
    }

    /// Sets the lanes, in order.
    #[inline(always)]
    pub fn write(&mut self, register: Register, values: impl Iterator<Item = u64>) {
        let span = self.span(register);
        if register.dtype.is_wide() {
            self.wide.lanes()[span].iter_mut().zip(values).for_each(|(to, x)| *to = x);
        } else {
            self.narrow.lanes()[span].iter_mut().zip(values).for_each(|(to, x)| *to = x as u32);
        }
    }

    pub fn splat(&mut self, register: Register, bits: u64) {
        self.write(register, std::iter::repeat(bits));
    }

    /// Copies to a varying register.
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

/// The operands and results of one step, as the ALU sees them.
pub struct Frame<'a> {
    narrow: &'a mut [[u32; TILE]],
    wide: &'a mut [[u64; TILE]],
    /// Each one's first tile, and a mask for the number of the current one.
    operands: [(usize, usize); 3],
    results: [usize; 2],
    len: usize,
    tile: usize,
    lane: usize,
}

impl Frame<'_> {
    #[inline(always)]
    fn operand(&self, i: usize) -> usize {
        self.operands[i].0 + (self.tile & self.operands[i].1)
    }

    /// Does a draw by a fill, if the operands are one key and consecutive positions.
    pub(crate) fn fill<S: Stream + Sync>(&mut self, cpu: Cpu, stream: impl Fn(Key) -> S) -> bool {
        let [(seed, 0), (number, 0), (positions, 1..)] = self.operands else { return false };
        let key = Key { seed: self.wide[seed][0], stream: self.wide[number][0] };
        let positions = &self.wide[positions..].as_flattened()[..self.len];
        if !cpu.run(Consecutive(positions)) {
            return false;
        }
        let values = &mut [S::Value::default(); CHUNK][..self.len];
        if cpu.fill(&stream(key), positions[0], values).is_err() {
            return false;
        }
        if S::Value::DTYPE.is_wide() {
            let lanes = self.wide[self.results[0]..].as_flattened_mut();
            lanes.iter_mut().zip(values).for_each(|(to, x)| *to = x.to_pattern());
        } else {
            let lanes = self.narrow[self.results[0]..].as_flattened_mut();
            lanes.iter_mut().zip(values).for_each(|(to, x)| *to = x.to_pattern() as u32);
        }
        true
    }
}

impl<L: Lanes> Machine<L> for Frame<'_> {
    #[inline(always)]
    fn each(self, step: impl Fn(&mut Self)) {
        L::outline(
            #[inline(always)]
            move || {
                // As locals, the frame's fields and the step's captures can live in registers.
                let (mut frame, step) = (self, step);
                for tile in 0..frame.len.div_ceil(TILE) {
                    for vector in 0..TILE / L::COUNT {
                        (frame.tile, frame.lane) = (tile, vector * L::COUNT);
                        step(&mut frame);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn narrow(&self, i: usize) -> L::U32 {
        Vector::load(&self.narrow[self.operand(i)][self.lane..])
    }

    #[inline(always)]
    fn wide(&self, i: usize) -> L::U64 {
        Vector::load(&self.wide[self.operand(i)][self.lane..])
    }

    #[inline(always)]
    fn set_narrow(&mut self, i: usize, bits: L::U32) {
        bits.store(&mut self.narrow[self.results[i] + self.tile][self.lane..]);
    }

    #[inline(always)]
    fn set_wide(&mut self, i: usize, bits: L::U64) {
        bits.store(&mut self.wide[self.results[i] + self.tile][self.lane..]);
    }
}

/// Whether each of some numbers is one more than the one before, modulo 2^64.
pub struct Consecutive<'a>(pub &'a [u64]);

impl Vectorized for Consecutive<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lanes>(self) -> bool {
        let (first, vectors) = (self.0[0], self.0.chunks_exact(L::COUNT));
        let (whole, rest) = (self.0.len() - vectors.remainder().len(), vectors.remainder());
        let mut expected = L::U64::from_fn(|lane| first.wrapping_add(lane as u64));
        let mut differences = L::U64::zero();
        for vector in vectors {
            differences = differences | L::U64::load(vector) ^ expected;
            expected = expected.wrapping_add(Word::constant(L::COUNT as u64));
        }
        let in_place = |(&x, i): (&u64, usize)| x == first.wrapping_add(i as u64);
        differences.to_array().iter().all(|&x| x == 0) && rest.iter().zip(whole..).all(in_place)
    }
}
