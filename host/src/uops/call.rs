//! One call of a function on the CPU, for a chunk of items.

use std::ops::Range;

use isorand_core::internal::Keys;
use isorand_core::lanes::Lanes;

use super::frame::{Consecutive, Frame, TILE};
use super::registers::{Column, Register, Registers};
use crate::cpu::{Cpu, Vectorized};
use crate::{Element, Key};

/// The operands and the results of a call. They may share registers, so a function reads all the operands of a lane
/// before it sets a result there. A draw's first three operands are its seed, its stream and its position.
pub struct Call<'a> {
    pub cpu: Cpu,
    pub registers: &'a mut Registers,
    pub operands: &'a [Register],
    pub results: &'a [Register],
}

impl Call<'_> {
    /// The lanes that need results.
    pub fn len(&self) -> usize {
        if self.results[0].varies { self.registers.len } else { TILE }
    }

    /// The first three operands and two results, as the ALU sees them.
    pub fn frame(&mut self) -> Frame<'_> {
        self.registers.frame(self.operands, self.results)
    }

    /// The operands from number `first` on, unless one differs between items.
    #[inline]
    pub fn common(&self, first: usize) -> Option<Vec<u64>> {
        let value =
            |&register: &Register| (!register.varies).then(|| self.registers.first(register));
        self.operands[first..].iter().map(value).collect()
    }

    /// Some operands of one lane.
    #[inline(always)]
    pub fn lane<T: Element>(&self, lane: usize, operands: Range<usize>) -> impl Iterator<Item = T> {
        self.operands[operands]
            .iter()
            .map(move |&register| T::from_pattern(self.registers.lane(register, lane)))
    }

    /// Operand `i` of each lane, padded to whole tiles.
    #[inline(always)]
    pub fn column<T: Element>(&self, i: usize) -> Vec<T> {
        let mut values = vec![T::default(); self.len().next_multiple_of(TILE)];
        self.registers.read(self.operands[i], &mut values);
        values
    }

    /// Sets result `i` from lane `first` on.
    #[inline(always)]
    pub fn set<T: Element>(&mut self, i: usize, first: usize, values: &[T]) {
        self.registers.write_from(self.results[i], first, values.iter().map(|x| x.to_pattern()));
    }

    /// Sets every result to 0, which is what a draw gives if its parameters are refused.
    #[inline]
    pub fn clear(&mut self, lanes: Range<usize>) {
        for &result in self.results {
            self.registers.write_from(result, lanes.start, lanes.clone().map(|_| 0));
        }
    }

    /// The keys and the positions of the vector of lanes from `first` on.
    #[inline(always)]
    pub fn draws<L: Lanes>(&mut self, first: usize) -> (Keys<L>, L::U64) {
        let frame = self.frame();
        let keys =
            Keys { seed: frame.wide_at::<L>(0, first), stream: frame.wide_at::<L>(1, first) };
        (keys, frame.wide_at::<L>(2, first))
    }

    /// The key and the first position, if one key meets consecutive positions. A fill can then do the draw.
    #[inline]
    pub fn as_fill(&self) -> Option<(Key, u64)> {
        let &[seed, stream, position, ..] = self.operands else { return None };
        let Column::Wide(positions) = self.registers.column(position) else { return None };
        let key = Key { seed: self.registers.first(seed), stream: self.registers.first(stream) };
        // A result that varies when no operand does is of positions that are given by their first.
        let are_consecutive = match position.varies {
            true => self.cpu.dispatch(Consecutive(positions)),
            false => self.results[0].varies && self.operands.iter().all(|operand| !operand.varies),
        };
        (!seed.varies && !stream.varies && are_consecutive).then_some((key, positions[0]))
    }

    /// Sets the first result, at the speed of the CPU's vectors.
    #[inline]
    pub fn finish<T: Element>(&mut self, values: &[T]) {
        self.cpu.dispatch(Finish(self, values));
    }
}

struct Finish<'a, 'b, T>(&'a mut Call<'b>, &'a [T]);

impl<T: Element> Vectorized for Finish<'_, '_, T> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        self.0.set(0, 0, self.1);
    }
}
