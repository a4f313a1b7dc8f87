//! One step's operands and results on the CPU, for many items at once.

use isorand_core::internal::Machine;
use isorand_core::lanes::{Lanes, Vector, Word};

use crate::cpu::Vectorized;

/// The most items in a frame: a leaf of a reduction, and few enough for registers to stay in cache.
pub const CHUNK: usize = isorand_core::internal::leaf::LEAF_LEN;

/// Registers are made of tiles of this many lanes, which every vector width divides.
pub const TILE: usize = 32;

/// The operands and results of one step, as the ALU sees them.
pub struct Frame<'a> {
    pub narrow: &'a mut [[u32; TILE]],
    pub wide: &'a mut [[u64; TILE]],
    /// Each operand's first tile, and a mask that is 0 if that tile serves all items.
    pub operands: [(usize, usize); 3],
    pub results: [usize; 2],
    pub len: usize,
    pub tile: usize,
    pub lane: usize,
    pub shows_nan: bool,
}

impl Frame<'_> {
    #[inline(always)]
    fn operand(&self, i: usize) -> usize {
        self.operands[i].0 + (self.tile & self.operands[i].1)
    }

    /// Wide operand `i`, from lane `first` on.
    #[inline(always)]
    pub fn wide_at<L: Lanes>(&self, i: usize, first: usize) -> L::U64 {
        let (start, mask) = self.operands[i];
        Vector::load(&self.wide[start + ((first / TILE) & mask)][first % TILE..])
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
    fn shows_nan(&self) -> bool {
        self.shows_nan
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
