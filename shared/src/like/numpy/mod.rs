//! The arithmetic of NumPy's `SeedSequence`, `Generator` and `RandomState`.
//!
//! `isorand::like::numpy` has those as types.

mod integers;
mod pcg;
mod pool;
pub mod ziggurat;

use core::marker::PhantomData;

pub use integers::{Bounded, Integers, shuffle};
pub use pcg::{Pcg64, Pcg64Random};
pub use pool::Pool;

use crate::generators::{Mt19937, PHILOX_ROUNDS, philox};
use crate::kernel::Kernel;
use crate::lanes::{Lanes, Vector, Word};
use crate::math::fraction;
use crate::stream::Index;
use crate::{DType, Ieee, Stream, Values, unroll};

/// A bit generator, as NumPy's samplers see it.
pub trait BitGenerator {
    /// The next 32 bits.
    fn next_u32(&mut self) -> u32;

    /// Sets each of `out` to [`next_u32`](Self::next_u32).
    fn fill_u32(&mut self, out: &mut [u32]);

    /// The next 64 bits.
    fn next_u64(&mut self) -> u64;

    /// The next uniform in [0, 1).
    #[inline(always)]
    fn next_f64(&mut self) -> f64 {
        fraction(self.next_u64())
    }
}

impl BitGenerator for Mt19937 {
    #[inline(always)]
    fn next_u32(&mut self) -> u32 {
        Self::next_u32(self)
    }

    #[inline]
    fn fill_u32(&mut self, out: &mut [u32]) {
        self.fill(out);
    }

    #[inline(always)]
    fn next_u64(&mut self) -> u64 {
        u64::from(Self::next_u32(self)) << 32 | u64::from(Self::next_u32(self))
    }

    #[inline(always)]
    fn next_f64(&mut self) -> f64 {
        Self::next_f64(self)
    }
}

/// The words of `Philox.random_raw`: the Philox4x64-10 blocks from a counter on.
///
/// NumPy steps its counter before it makes a block, so a fresh generator starts at counter 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RandomRaw {
    /// The key.
    pub key: [u64; 2],
    /// The counter of the first block, least significant word first.
    pub counter: [u64; 4],
}

impl RandomRaw {
    /// The stream that starts `blocks` later, modulo 2^256.
    #[inline(always)]
    #[must_use]
    pub fn advanced(mut self, blocks: [u64; 4]) -> Self {
        let mut carry = false;
        unroll!(i < 4 => {
            (self.counter[i], carry) = self.counter[i].carrying_add(blocks[i], carry);
        });
        let _ = carry;
        self
    }

    #[inline(always)]
    fn four<L: Lanes>(&self, index: Index<L>) -> [L::U64; 4] {
        let (splat, carried) = (L::U64::splat, self.advanced([0, 1, 0, 0]).counter);
        let mut counter = [index.wide().wrapping_add(splat(self.counter[0])); 4];
        let carries = counter[0].below(splat(self.counter[0]));
        unroll!(i < 3 => {
            counter[i + 1] = Vector::select(carries, splat(carried[i + 1]), splat(self.counter[i + 1]));
        });
        philox(counter, [splat(self.key[0]), splat(self.key[1])], PHILOX_ROUNDS)
    }
}

impl Stream for RandomRaw {
    type Value = u64;
    const BLOCK_LEN: usize = 4;
    const KERNEL: Option<Kernel<Self>> = Kernel::new("numpy", "random_raw", DType::U64);

    #[inline(always)]
    fn block<L: Lanes>(&self, index: Index<L>, out: &mut [L::U64]) {
        out.copy_from_slice(&self.four(index));
    }
}

/// The values of `Generator.random`. An `f64` takes a word, and an `f32` half of one, low half first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Random<T> {
    raw: RandomRaw,
    /// A position in the first block, or `u32::MAX`, and the half that takes the place of its own.
    saved: [u32; 2],
    dtype: PhantomData<T>,
}

impl<T> Random<T> {
    /// The values that the words of `raw` make.
    pub const fn new(raw: RandomRaw) -> Self {
        Self { raw, saved: [u32::MAX, 0], dtype: PhantomData }
    }

    /// The same, except that the `f32` at `position`, which is below 8, is made from `half`. That is
    /// how a half that an earlier call saved comes first.
    #[must_use]
    pub const fn with_saved(self, position: u32, half: u32) -> Self {
        Self { saved: [position, half], ..self }
    }
}

impl<T: Ieee> Stream for Random<T> {
    type Value = T;
    const BLOCK_LEN: usize = 2 * T::PER_GROUP;
    const KERNEL: Option<Kernel<Self>> = Kernel::new("numpy", "random", T::DTYPE);

    #[inline(always)]
    fn block<L: Lanes>(&self, index: Index<L>, out: &mut [Values<T, L>]) {
        uniforms::<T, L>(self.raw.four(index), index, self.saved, out);
    }
}

/// Sets `out` to the uniforms that the `words` of block `index` make, with any saved half in its `position`.
#[inline(always)]
fn uniforms<T: Ieee, L: Lanes>(
    words: [L::U64; 4],
    index: Index<L>,
    [position, half]: [u32; 2],
    out: &mut [Values<T, L>],
) {
    let mut halves = [[L::U32::zero(); 4]; 2];
    unroll!(i < 8 => { halves[i / 4][i % 4] = L::split(words[i / 2])[i % 2] });
    if size_of::<T>() == 4 && position < 8 {
        let later = (index.low | index.high).has(!0);
        let slot = Vector::select(later, Word::constant(8), L::U32::splat(position));
        unroll!(i < 8 => {
            let is_saved = slot.equals(Word::constant(i as u64));
            halves[i / 4][i % 4] = Vector::select(is_saved, Vector::splat(half), halves[i / 4][i % 4]);
        });
    }
    unroll!(i < 2 * T::PER_GROUP => {
        let word = T::word::<L>(halves[i / T::PER_GROUP], i % T::PER_GROUP);
        out[i] = T::round_lanes::<L>(fraction(word));
    });
}
