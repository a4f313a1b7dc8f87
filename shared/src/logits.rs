//! Sampling a token from logits, by the largest of them once Gumbel noise is added (Gumbel, 1954).

use core::f64::consts::LN_2;

use crate::distributions::Gumbel;
use crate::distributions::inversion::Inversion;
use crate::each::splat;
use crate::lanes::{Float, Lanes, Word};
use crate::math::two_to;
use crate::native::{Distribution, Generator, Plane, Source};

/// What one row of logits is sampled with.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Row {
    /// The key whose standard `f32` Gumbels are the noise.
    pub key: crate::Key,
    /// 0 is greedy.
    pub temperature: f32,
    /// The largest logit.
    pub max: f32,
}

/// A matrix of logits, as the kernels take it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Batch {
    /// The address of the first logit.
    pub address: u64,
    /// The rows, and the logits in each.
    pub shape: [u64; 2],
    /// The bytes from one row to the next, and from one logit to the next.
    pub steps: [u64; 2],
    /// The threads that share a row.
    pub threads: u64,
    /// The `DType` of the logits.
    pub dtype: u32,
}

/// A word that is larger for a higher `score`, and among equal ones for an earlier `token`.
#[inline(always)]
pub fn bid(score: f32, token: u32) -> u64 {
    u64::from(rank(score)) << 32 | u64::from(!token)
}

/// The score and the token of a [`bid`].
#[inline(always)]
pub fn bidder(bid: u64) -> (f32, u32) {
    (ranked((bid >> 32) as u32), !bid as u32)
}

/// The words that the standard `f32` Gumbels are made from.
#[derive(Clone, Copy, Debug)]
pub struct GumbelWords;

impl Distribution for GumbelWords {
    type Value = u32;
    const PER_GROUP: usize = 4;
    const INTERLEAVE: bool = true;

    #[inline(always)]
    fn plane(&self) -> Plane {
        Gumbel::<f32>::standard().plane()
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        _: &Source<G, L>,
        out: &mut [L::U32],
    ) {
        out.copy_from_slice(&group);
    }
}

/// The noise that one of those words makes.
#[inline(always)]
pub fn noise<V: Float<Scalar = f32>>(word: V::Bits) -> V {
    Gumbel::quantile(splat(Gumbel::standard().arguments()), word)
}

/// A number above the [`noise`] of `word`, and close to it where that is large. It takes no logarithm, and shows
/// that most tokens cannot win.
#[inline(always)]
pub fn above_noise<V: Float<Scalar = f32>>(word: V::Bits) -> V {
    // The noise is -ln(-ln(u)), which is at most -ln(1 - u). Read as an integer, the bits of a float are 2^23
    // times 127 plus a little less than its logarithm to base 2. The hundredth covers all rounding.
    let rest = V::from_unsigned(word ^ Word::constant(!0) | Word::constant(1));
    V::from_signed(rest.to_bits())
        .fma(V::constant(-LN_2 * two_to(-23)), V::constant(LN_2 * (127.0 + 32.0) + 0.01))
}

/// The score of `logit`. The token is the first with the highest.
///
/// Taking `max` off first keeps a low temperature from rounding the noise away.
#[inline(always)]
pub fn score<V: Float<Scalar = f32>>(row: &Row, logit: V, noise: V) -> V {
    if row.temperature == 0.0 {
        return logit;
    }
    (logit - V::splat(row.max)) / V::splat(row.temperature) + noise
}

/// A word whose order is that of `x`, and in which the two zeros are equal. NaNs come after infinity.
#[inline(always)]
fn rank(x: f32) -> u32 {
    match x {
        _ if x.is_nan() => u32::MAX,
        ..0.0 => !x.to_bits(),
        _ => x.to_bits() | 1 << 31,
    }
}

/// The float that has this [`rank`].
#[inline(always)]
fn ranked(rank: u32) -> f32 {
    f32::from_bits(if rank >> 31 == 0 { !rank } else { rank ^ 1 << 31 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bound_is_above_the_noise() {
        let near_powers = (0..32)
            .flat_map(|bit| (0..200).map(move |i| (1u32 << bit).wrapping_add(i).wrapping_sub(100)));
        for word in near_powers.chain((0..u32::MAX).step_by(9973)).flat_map(|word| [word, !word]) {
            assert!(above_noise::<f32>(word) > noise::<f32>(word) + 0.005, "{word:#x}");
        }
    }
}
