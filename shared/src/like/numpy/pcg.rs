//! NumPy's `PCG64` and `PCG64DXSM` (O'Neill, 2014), which scramble the states of a congruential generator.

use core::marker::PhantomData;

use super::uniforms;
use crate::batch::Blocks;
use crate::kernel::Kernel;
use crate::lanes::{Lanes, MAX_LANES, Vector, Word};
use crate::math::fraction;
use crate::stream::Index;
use crate::{DType, Ieee, Stream, Values, unroll};

const MULTIPLIER: u128 = 0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645;
const CHEAP_MULTIPLIER: u64 = 0xda94_2042_e4dd_58b5;

/// Some steps of the generator, which together take a state s to s `times` + `plus`.
#[derive(Clone, Copy)]
struct Steps {
    times: u128,
    plus: u128,
}

impl Steps {
    #[inline(always)]
    fn of(self, state: u128) -> u128 {
        state.wrapping_mul(self.times).wrapping_add(self.plus)
    }

    /// [`of`](Self::of) for the two halves of a state in each lane.
    #[inline(always)]
    fn of_lanes<W: Word>(self, [low, high]: [W; 2]) -> [W; 2] {
        let ([times, times_high], [plus, plus_high]) = (split(self.times), split(self.plus));
        let [product, carried] = low.mul_wide(W::constant(times));
        let sum = product.wrapping_add(W::constant(plus));
        let crossed = (low.wrapping_mul(W::constant(times_high)))
            .wrapping_add(high.wrapping_mul(W::constant(times)));
        let carry = W::select(sum.below(product), W::constant(!0), W::zero());
        let rest = carried.wrapping_add(W::constant(plus_high)).wrapping_sub(carry);
        [sum, crossed.wrapping_add(rest)]
    }

    #[inline(always)]
    fn then(self, next: Self) -> Self {
        Self { times: self.times.wrapping_mul(next.times), plus: next.of(self.plus) }
    }

    /// `state` after `count` times as many, and these steps doubled once for each bit of `count` (Brown,
    /// "Random number generation with arbitrary strides", 1994).
    #[inline(always)]
    fn repeated(mut self, mut count: u64, mut state: u128) -> (u128, Self) {
        while count > 0 {
            state = if count & 1 == 1 { self.of(state) } else { state };
            (self, count) = (self.then(self), count >> 1);
        }
        (state, self)
    }
}

/// The words of `PCG64.random_raw` or `PCG64DXSM.random_raw`, from one state on. A position takes logarithmic time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Pcg64 {
    state: [u64; 2],
    increment: [u64; 2],
    is_dxsm: u64,
}

impl Pcg64 {
    /// What `jumped` advances by, which is 2^128 over the golden ratio.
    pub const JUMP: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

    /// The generator whose `state` and `inc` are these.
    pub const fn new(state: u128, increment: u128, is_dxsm: bool) -> Self {
        Self { state: split(state), increment: split(increment), is_dxsm: is_dxsm as u64 }
    }

    /// The generator of the first four words of a `SeedSequence`.
    pub fn seeded([a, b, c, d]: [u64; 4], is_dxsm: bool) -> Self {
        // NumPy seeds both kinds with the full multiplier.
        let step = Steps { times: MULTIPLIER, plus: join([d, c]) << 1 | 1 };
        Self::new(step.of(step.plus.wrapping_add(join([b, a]))), step.plus, is_dxsm)
    }

    /// The arguments of [`new`](Self::new).
    pub const fn parts(&self) -> (u128, u128, bool) {
        (join(self.state), join(self.increment), self.is_dxsm != 0)
    }

    /// The stream that starts `words` later, modulo 2^128.
    #[must_use]
    pub fn advanced(self, words: u128) -> Self {
        let ([low, high], one) = (split(words), self.steps()[0]);
        let mut state = one.repeated(low, join(self.state)).0;
        if high > 0 {
            // By its end, that count has doubled the steps 64 times.
            state = one.repeated(1 << 63, 0).1.repeated(high, state).0;
        }
        Self { state: split(state), ..self }
    }

    /// The stream that starts one word earlier.
    #[doc(hidden)]
    #[must_use]
    pub fn before(self) -> Self {
        // Each of Newton's steps doubles the bits of the inverse that are right.
        const fn inverse(times: u128) -> u128 {
            let mut inverse = times;
            while inverse.wrapping_mul(times) != 1 {
                inverse = inverse.wrapping_mul(2u128.wrapping_sub(inverse.wrapping_mul(times)));
            }
            inverse
        }
        let inverses = const { [inverse(MULTIPLIER), inverse(CHEAP_MULTIPLIER as u128)] };
        let moved = join(self.state).wrapping_sub(join(self.increment));
        Self { state: split(moved.wrapping_mul(inverses[usize::from(self.is_dxsm != 0)])), ..self }
    }

    /// Its first word, which it moves past.
    #[doc(hidden)]
    #[inline]
    pub fn next_word(&mut self) -> u64 {
        let before = self.state;
        self.state = split(self.steps()[0].of(join(before)));
        if self.is_dxsm != 0 {
            double_xorshift_multiply(before)
        } else {
            xorshift_rotate(self.state)
        }
    }

    /// One, two, three and four steps. A block's states then do not wait for each other.
    #[inline(always)]
    fn steps(&self) -> [Steps; 4] {
        let times = if self.is_dxsm != 0 { CHEAP_MULTIPLIER.into() } else { MULTIPLIER };
        let one = Steps { times, plus: join(self.increment) };
        let two = one.then(one);
        [one, two, two.then(one), two.then(two)]
    }

    /// The block that follows `state`, which moves past it.
    #[inline(always)]
    fn four(&self, steps: &[Steps; 4], state: &mut u128) -> [u64; 4] {
        let (mut states, mut words) = ([*state; 5], [0; 4]);
        unroll!(i < 4 => { states[i + 1] = steps[i].of(*state) });
        *state = states[4];
        if self.is_dxsm != 0 {
            unroll!(i < 4 => { words[i] = double_xorshift_multiply(split(states[i])) });
        } else {
            unroll!(i < 4 => { words[i] = xorshift_rotate(split(states[i + 1])) });
        }
        words
    }

    /// Each lane's own block. Where the indices rise, a lane jumps from the one before it.
    #[inline(always)]
    fn scattered<L: Lanes>(&self, index: Index<L>) -> [L::U64; 4] {
        let (steps, indices, mut lanes) =
            (self.steps(), index.wide().to_array(), [[0; MAX_LANES]; 4]);
        let mut state = 0;
        for lane in 0..L::COUNT {
            let (gap, from) = match lane.checked_sub(1).map(|before| indices[before]) {
                Some(before) if before < indices[lane] => (indices[lane] - before - 1, state),
                _ => (indices[lane], join(self.state)),
            };
            state = steps[3].repeated(gap, from).0;
            let words = self.four(&steps, &mut state);
            unroll!(i < 4 => { lanes[i][lane] = words[i] });
        }
        let mut vectors = [Vector::zero(); 4];
        unroll!(i < 4 => { vectors[i] = Vector::load(&lanes[i]) });
        vectors
    }

    /// Has `write` turn each vector of consecutive words, from block `first` on, into `len` values.
    #[inline(always)]
    fn in_turn<T, L: Lanes>(
        &self,
        first: u64,
        out: &mut [T],
        len: usize,
        write: impl Fn(L::U64, &mut [T]),
    ) {
        let ([one, .., four], [mut lows, mut highs]) = (self.steps(), [[0; MAX_LANES]; 2]);
        let mut state = four.repeated(first, join(self.state)).0;
        if self.is_dxsm == 0 {
            // PCG64 scrambles the state after a step, and PCG64DXSM the one before.
            state = one.of(state);
        }
        for lane in 0..L::COUNT {
            [lows[lane], highs[lane]] = split(state);
            state = one.of(state);
        }
        // The lanes are a power of two, so this count doubles one step into that many.
        let stride = one.repeated(L::COUNT as u64 - 1, 0).1;
        let mut states = [Vector::load(&lows), Vector::load(&highs)];
        // With a branch in one loop, the compiler forgets which halves are zero, and multiplies them too.
        if self.is_dxsm != 0 {
            for values in out.chunks_exact_mut(len) {
                write(double_xorshift_multiply(states), values);
                states = stride.of_lanes(states);
            }
        } else {
            for values in out.chunks_exact_mut(len) {
                write(xorshift_rotate(states), values);
                states = stride.of_lanes(states);
            }
        }
    }
}

#[inline(always)]
fn xorshift_rotate<W: Word>([low, high]: [W; 2]) -> W {
    let (word, count) = (low ^ high, high >> 58);
    word.shr_by(count) | word.shl_by(W::zero().wrapping_sub(count) & W::constant(63))
}

#[inline(always)]
fn double_xorshift_multiply<W: Word>([low, high]: [W; 2]) -> W {
    let mixed = (high ^ high >> 32).wrapping_mul(W::constant(CHEAP_MULTIPLIER));
    (mixed ^ mixed >> 48).wrapping_mul(low | W::constant(1))
}

#[inline(always)]
const fn split(n: u128) -> [u64; 2] {
    [n as u64, (n >> 64) as u64]
}

#[inline(always)]
const fn join([low, high]: [u64; 2]) -> u128 {
    (high as u128) << 64 | low as u128
}

impl Stream for Pcg64 {
    type Value = u64;
    const BLOCK_LEN: usize = 4;
    const USES_FLOATS: bool = false;
    const KERNEL: Option<Kernel<Self>> = Kernel::new("numpy", "pcg64_raw", DType::U64);

    #[inline(always)]
    fn block<L: Lanes>(&self, index: Index<L>, out: &mut [L::U64]) {
        out.copy_from_slice(&self.scattered(index));
    }

    #[inline(always)]
    fn batches<L: Lanes>(&self, blocks: Blocks, out: &mut [u64]) {
        if blocks.list.is_some() {
            return crate::stream::in_turn::<Self, L>(self, blocks, out);
        }
        self.in_turn::<u64, L>(
            blocks.first,
            out,
            L::COUNT,
            #[inline(always)]
            |words, out| words.store(out),
        );
    }
}

/// [`Random`](super::Random), on the words of a [`Pcg64`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Pcg64Random<T> {
    raw: Pcg64,
    saved: [u32; 2],
    dtype: PhantomData<T>,
}

impl<T> Pcg64Random<T> {
    /// The values that the words of `raw` make. If a half was `saved`, it makes the `f32` at position 1.
    pub fn new(raw: Pcg64, saved: Option<u32>) -> Self {
        Self { raw, saved: saved.map_or([u32::MAX, 0], |half| [1, half]), dtype: PhantomData }
    }
}

impl<T: Ieee> Stream for Pcg64Random<T> {
    type Value = T;
    const BLOCK_LEN: usize = 2 * T::PER_GROUP;
    const KERNEL: Option<Kernel<Self>> = Kernel::new("numpy", "pcg64_random", T::DTYPE);

    #[inline(always)]
    fn block<L: Lanes>(&self, index: Index<L>, out: &mut [Values<T, L>]) {
        uniforms::<T, L>(self.raw.scattered(index), index, self.saved, out);
    }

    #[inline(always)]
    fn batches<L: Lanes>(&self, blocks: Blocks, out: &mut [T]) {
        if blocks.list.is_some() {
            return crate::stream::in_turn::<Self, L>(self, blocks, out);
        }
        self.raw.in_turn::<T, L>(
            blocks.first,
            out,
            Self::BLOCK_LEN / 4 * L::COUNT,
            #[inline(always)]
            |words, out| {
                let [low, high] = L::split(words);
                let halves = if size_of::<T>() == 4 { low.zip(high) } else { [low, high] };
                unroll!(i < Self::BLOCK_LEN / 4 => {
                    let word = T::word::<L>([halves[0], halves[1], low, high], i);
                    T::store::<L>(T::round_lanes::<L>(fraction(word)), &mut out[i * L::COUNT..]);
                });
            },
        );
        // Only the first block can have a saved half.
        if let (0, Some(second)) = (blocks.first, out.get_mut(1)) {
            *second = self.at(1);
        }
    }
}
