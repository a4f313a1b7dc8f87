//! The hash of `SeedSequence`, which is O'Neill's `seed_seq_fe`.

use core::array;

/// The four words into which `SeedSequence` mixes its entropy and its spawn key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pool([u32; 4]);

impl Pool {
    /// The pool of `entropy`, which is an integer's digits in base 2^32, least significant first.
    pub fn new(entropy: &[u32], spawn_key: &[u64]) -> Self {
        let mut hash = hasher(0x43b0_d7e5, 0x931e_8875);
        let mut pool: [u32; 4] = array::from_fn(|i| hash(entropy.get(i).copied().unwrap_or(0)));
        for from in 0..4 {
            for to in (0..4).filter(|&to| to != from) {
                pool[to] = blend(pool[to], hash(pool[from]));
            }
        }
        let digits = |&index: &u64| {
            [index as u32, (index >> 32) as u32].into_iter().take(1 + usize::from(index >> 32 != 0))
        };
        for word in entropy.iter().copied().skip(4).chain(spawn_key.iter().flat_map(digits)) {
            pool = pool.map(|mixed| blend(mixed, hash(word)));
        }
        Self(pool)
    }

    /// The words of `generate_state`, without end.
    pub fn words(self) -> impl Iterator<Item = u32> {
        self.0.into_iter().cycle().map(hasher(0x8b51_f9dd, 0x58f3_8ded))
    }
}

/// A hash whose multiplier changes with every call.
fn hasher(mut running: u32, step: u32) -> impl FnMut(u32) -> u32 {
    move |word| {
        let keyed = word ^ running;
        running = running.wrapping_mul(step);
        fold(keyed.wrapping_mul(running))
    }
}

fn blend(a: u32, b: u32) -> u32 {
    fold(a.wrapping_mul(0xca01_f9dd).wrapping_sub(b.wrapping_mul(0x4973_f715)))
}

fn fold(word: u32) -> u32 {
    word ^ word >> 16
}
