//! Philox (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3", SC11).

use crate::lanes::Word;
use crate::lanes::multiplicand::Multiplicand;
use crate::unroll;

/// The usual round count of Philox.
pub const PHILOX_ROUNDS: u32 = 10;

/// The largest round count that Random123 defines for Philox.
pub const PHILOX_MAX_ROUNDS: u32 = 16;

/// What each round adds to the key's words: the fractional parts of the golden ratio and of √3. A
/// Philox of 32-bit words uses the top half of each.
const KEY_STEPS: [u64; 2] = [0x9E37_79B9_7F4A_7C15, 0xBB67_AE85_84CA_A73B];

const fn multipliers(words: usize, bits: u32) -> [u64; 2] {
    match (words, bits) {
        (2, 32) => [0xD256_D193, 0],
        (4, 32) => [0xD251_1F53, 0xCD9E_8D57],
        (2, 64) => [0xD2B7_4407_B1CE_6E93, 0],
        (4, 64) => [0xD2E7_470E_E14C_6C93, 0xCA5A_8263_9512_1157],
        _ => panic!("Philox has 2 or 4 words of 32 or 64 bits"),
    }
}

/// The Philox block of a counter of 2 or 4 words, under a key half as long.
///
/// ```
/// use isorand_core::generators::philox;
///
/// assert_eq!(philox([0u32; 4], [0; 2], 10), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
/// ```
#[inline(always)]
pub fn philox<W: Word, const N: usize, const K: usize>(
    counter: [W; N],
    key: [W; K],
    rounds: u32,
) -> [W; N] {
    philox_each([counter], key, rounds)[0]
}

/// The blocks of several counters. They advance a round at a time together, so that a processor
/// has the others to work on while one waits for a product.
#[inline(always)]
pub(crate) fn philox_each<W: Word, const N: usize, const K: usize, const M: usize>(
    mut blocks: [[W; N]; M],
    mut key: [W; K],
    rounds: u32,
) -> [[W; N]; M] {
    const { assert!(N == 2 * K, "a Philox key is half as long as its counter") };
    // The odd words meet the high halves of the even words' products, so they start turned. Each
    // round then turns every word.
    let mut x = [[Multiplicand::arrange(W::zero(), false); N]; M];
    unroll!(m < M => {
        unroll!(i < N => { x[m][i] = Multiplicand::arrange(blocks[m][i], i & 1 == 1) });
    });
    unroll!(r < PHILOX_ROUNDS as usize => {
        if (r as u32) < rounds {
            round(&mut x, &mut key, r as u32);
        }
    });
    for r in PHILOX_ROUNDS..rounds {
        round(&mut x, &mut key, r);
    }
    unroll!(m < M => {
        unroll!(i < N => { blocks[m][i] = x[m][i].restore((i as u32 ^ rounds) & 1 == 1) });
    });
    blocks
}

/// Round `r`, which also steps the key. With four words, the two products change places.
#[inline(always)]
fn round<W: Word, const N: usize, const K: usize, const M: usize>(
    blocks: &mut [[W::Multiplicand; N]; M],
    key: &mut [W; K],
    r: u32,
) {
    let (multipliers, x) = (const { multipliers(N, W::BITS) }, *blocks);
    for to in 0..K {
        let (from, key_word) = (K - 1 - to, Multiplicand::arrange(key[to], r & 1 == 0));
        unroll!(m < M => {
            let [low, high] = x[m][2 * from].mul_wide(multipliers[from]);
            let mixed = high ^ (x[m][2 * to + 1] ^ key_word);
            // In a fill, part of the first two rounds is the same for every block, and can be hoisted.
            blocks[m][2 * to] = if r < 2 { mixed } else { mixed.in_order() };
            blocks[m][2 * to + 1] = low;
        });
        key[to] = key[to].wrapping_add(W::constant(KEY_STEPS[to] >> (64 - W::BITS)));
    }
}
