//! Sampling a token from logits, by the largest of them once Gumbel noise is added (Gumbel, 1954).

use core::f64::consts::LN_2;

use crate::distributions::Gumbel;
use crate::distributions::inversion::Inversion;
use crate::each::splat;
use crate::lanes::{Float, Lanes, Word};
use crate::math::{exp, two_to};

/// The bounds that one pass over a row compares each logit with.
pub const PIVOTS: usize = 4;

/// What the passes over one row of logits read.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Settings {
    /// The key whose standard `f32` Gumbels are the noise.
    pub key: crate::Key,
    /// The number of the row in its matrix.
    pub number: u64,
    /// 0 is greedy.
    pub temperature: f32,
    /// The [`rank`] of the least logit that may be chosen.
    pub floor: u32,
    /// The ranks that a tally counts from.
    pub pivots: [u32; PIVOTS],
}

/// One row, with what the passes have found. It is made of whole words, with no padding.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Row {
    /// What they read.
    pub settings: Settings,
    /// The [`bid`] of the largest logit.
    pub largest: u64,
    /// The bid of the highest score.
    pub winner: u64,
    /// The rank of that token's logit.
    pub chosen: u64,
    /// For each pivot, the number or the [weight](Settings::weight) of the logits that are at least that.
    pub tallies: [u64; PIVOTS],
}

impl Settings {
    /// The logarithm of the chance of `logit`, relative to that of the largest, `max`.
    ///
    /// Taking `max` off first keeps a low temperature from rounding the noise away.
    #[inline(always)]
    pub fn exponent<V: Float<Scalar = f32>>(&self, max: f32, logit: V) -> V {
        (logit - V::splat(max)) / V::splat(self.temperature)
    }

    /// The score of `logit`. The token is the first with the highest.
    #[inline(always)]
    pub fn score<V: Float<Scalar = f32>>(&self, max: f32, logit: V, noise: V) -> V {
        if self.temperature == 0.0 {
            return logit;
        }
        let is_filtered = logit.below(V::splat(ranked(self.floor)));
        V::select(is_filtered, V::splat(f32::NEG_INFINITY), self.exponent(max, logit) + noise)
    }

    /// The relative chance of `logit` times 2^32, rounded to an integer. Sums of these do not depend on their order.
    #[inline(always)]
    pub fn weight<L: Lanes>(&self, max: f32, logit: L::F32) -> L::U64 {
        // The last place of this number is 2^-32.
        let unit = L::F64::constant(two_to(20));
        (L::widen(exp(self.exponent(max, logit))) + unit).to_bits().wrapping_sub(unit.to_bits())
    }
}

/// A matrix of logits, as the kernels take it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Batch {
    /// The address of the first logit.
    pub address: u64,
    /// The number of [`Row`]s that a pass is given, and the logits in each.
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

/// The standard Gumbel that a word of its plane makes.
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

/// A word whose order is that of `x`, and in which the two zeros are equal. NaNs come after infinity.
#[inline(always)]
pub fn rank(x: f32) -> u32 {
    match x {
        _ if x.is_nan() => u32::MAX,
        ..0.0 => !x.to_bits(),
        _ => x.to_bits() | 1 << 31,
    }
}

/// The float that has this [`rank`].
#[inline(always)]
pub fn ranked(rank: u32) -> f32 {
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
