//! Arrays of states on the CPU's threads and vectors.

use std::array;
use std::marker::PhantomData;

use once_cell::race::OnceBox;

use super::{Draw, State, xoroshiro128p_jump, xoroshiro128p_next};
use crate::Element;
use crate::cpu::{Cpu, Vectorized, threads};
use crate::lanes::{Lanes, Vector};

/// The states, or about the values, in one thread's piece of work.
const PIECE: usize = 1 << 14;

/// The values that are made between turns of serial and vector work.
const BATCH: usize = 256;

/// Where a jump takes each value of each byte of a state. A jump is linear over GF(2), so it is the
/// xor of 16 entries, in place of 128 steps.
fn jumps() -> &'static [[[u64; 2]; 256]] {
    // It takes no lock, which a fork could leave held.
    static JUMPS: OnceBox<Vec<[[u64; 2]; 256]>> = OnceBox::new();
    let jump = |bits: u128| {
        let mut state: State = State { s0: bits as u64, s1: (bits >> 64) as u64 };
        xoroshiro128p_jump(&mut state);
        [state.s0, state.s1]
    };
    let table = |place: usize| {
        let of_bits: [_; 8] = array::from_fn(|bit| jump(1 << (8 * place + bit)));
        array::from_fn(|byte| {
            sum((0..8).filter(|bit| byte >> bit & 1 != 0).map(|bit| of_bits[bit]))
        })
    };
    JUMPS.get_or_init(|| Box::new((0..16).map(table).collect()))
}

fn sum(states: impl Iterator<Item = [u64; 2]>) -> [u64; 2] {
    states.fold([0; 2], |[a, b], [c, d]| [a ^ c, b ^ d])
}

/// Fills `states` with `first` and the subsequences after it, on the CPU's threads.
pub fn fill_subsequences(first: State, states: &mut [State]) {
    let jumps = &jumps()[..16];
    threads::for_each(states.chunks_mut(PIECE).enumerate(), |(i, piece)| {
        let mut next = first;
        next.jump_by((i * PIECE) as u64);
        for state in piece {
            *state = next;
            let bytes = (u128::from(next.s1) << 64 | u128::from(next.s0)).to_le_bytes();
            [next.s0, next.s1] = sum((0..16).map(|place| jumps[place][usize::from(bytes[place])]));
        }
    });
}

/// Fills `out` with the words of the states from `first` on, starting at word `start`.
///
/// # Errors
///
/// If that passes word 2^64 - 1, or there is no room for the states.
#[inline]
pub fn fill_state_words(mut first: State, start: u64, out: &mut [u64]) -> crate::Result<()> {
    crate::RangeError::check(start, out.len() as u64, u64::MAX)?;
    first.jump_by(start / 2);
    let mut states = crate::memory::allocate(out.len() / 2 + 1, || first)?;
    fill_subsequences(first, &mut states);
    let words = states.iter().flat_map(|state| [state.s0, state.s1]).skip(start as usize % 2);
    out.iter_mut().zip(words).for_each(|(to, word)| *to = word);
    Ok(())
}

/// Fills `out` with `each` values from every state.
pub fn draw<D: Draw<T>, T: Element>(cpu: Cpu, states: &mut [State], each: usize, out: &mut [T]) {
    if out.is_empty() {
        return;
    }
    let together = PIECE.div_ceil(each);
    let pieces = states.chunks_mut(together).zip(out.chunks_mut(together * each));
    threads::for_each(pieces, |(states, out)| {
        let (mut words, mut values) = ([[0; BATCH]; 2], [T::default(); BATCH]);
        let (mut current, mut left) = (0, each);
        for batch in out.chunks_mut(BATCH) {
            for i in 0..batch.len() {
                if left == 0 {
                    (current, left) = (current + 1, each);
                }
                for step in &mut words[..D::STEPS] {
                    step[i] = xoroshiro128p_next(&mut states[current]);
                }
                left -= 1;
            }
            cpu.run(Transform::<D, T> { words: &words, values: &mut values, draw: PhantomData });
            batch.copy_from_slice(&values[..batch.len()]);
        }
    });
}

struct Transform<'a, D, T> {
    words: &'a [[u64; BATCH]; 2],
    values: &'a mut [T; BATCH],
    draw: PhantomData<D>,
}

impl<D: Draw<T>, T: Element> Vectorized for Transform<'_, D, T> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        for i in (0..BATCH).step_by(L::COUNT) {
            let words = [Vector::load(&self.words[0][i..]), Vector::load(&self.words[1][i..])];
            T::store::<L>(D::value::<L>(words), &mut self.values[i..]);
        }
    }
}
