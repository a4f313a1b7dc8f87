//! Exact sums of `f64`s and of their products: Kulisch's long accumulator.

use isorand_core::internal::tally::{Digits, LIMBS, POINT, Term};

use super::ReduceError;
use super::bytes::Reader;

/// A fixed-point number in two's complement, the lowest limb first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exact(pub [u64; LIMBS]);

impl Exact {
    pub const ZERO: Self = Self([0; LIMBS]);

    pub fn add_term(&mut self, term: Term) {
        let (first, limbs) = term.limbs();
        self.add_limbs(first, &limbs, term.negative);
    }

    /// Takes in what a GPU has added up.
    #[inline]
    pub fn add_digits(&mut self, digits: &Digits) {
        for (&digit, position) in
            digits.iter().zip((0..).step_by(32)).filter(|(digit, _)| **digit != 0)
        {
            self.add_term(Term {
                negative: digit < 0,
                magnitude: digit.unsigned_abs().into(),
                position,
            });
        }
    }

    #[inline]
    pub fn read(&mut self, reader: &mut Reader) -> Result<(), ReduceError> {
        self.0.iter_mut().try_for_each(|limb| reader.word().map(|word| *limb = word))
    }

    pub fn add(&mut self, other: &Self) {
        self.add_limbs(0, &other.0, false);
    }

    pub fn subtract(&mut self, other: &Self) {
        self.add_limbs(0, &other.0, true);
    }

    fn add_limbs(&mut self, first: usize, limbs: &[u64], subtract: bool) {
        let step = if subtract { u64::borrowing_sub } else { u64::carrying_add };
        let mut carry = false;
        for (i, limb) in self.0[first..].iter_mut().enumerate() {
            if i >= limbs.len() && !carry {
                break;
            }
            (*limb, carry) = step(*limb, limbs.get(i).copied().unwrap_or(0), carry);
        }
    }

    pub fn is_negative(&self) -> bool {
        self.0[LIMBS - 1].cast_signed() < 0
    }

    fn magnitude(&self) -> Self {
        let mut magnitude = Self::ZERO;
        magnitude.add_limbs(0, &self.0, self.is_negative());
        magnitude
    }

    pub fn times(mut self, factor: u64) -> Self {
        let mut carry = 0;
        for limb in &mut self.0 {
            (*limb, carry) = limb.carrying_mul(factor, carry);
        }
        self
    }

    /// The product of two sums of `f64`s.
    #[inline]
    pub fn times_sum(&self, other: &Self) -> Self {
        let [a, b] = [self, other].map(|sum| {
            let mut shifted = Self::ZERO;
            shifted.0[..LIMBS - POINT / 2].copy_from_slice(&sum.magnitude().0[POINT / 2..]);
            shifted
        });
        let mut product = Self::ZERO;
        for (i, &limb) in a.0.iter().enumerate().filter(|&(_, &limb)| limb != 0) {
            product.add_limbs(i, &b.times(limb).0, self.is_negative() != other.is_negative());
        }
        product
    }

    /// The nearest `f64` to this number over the product of `divisors`, none of which is 0.
    #[inline]
    pub fn round_over(&self, divisors: &[u64]) -> f64 {
        let (mut limbs, mut inexact) = (self.magnitude().0, false);
        for &divisor in divisors {
            let mut remainder = 0;
            for limb in limbs.iter_mut().rev() {
                let dividend = remainder << 64 | u128::from(*limb);
                *limb = (dividend / u128::from(divisor)) as u64;
                remainder = dividend % u128::from(divisor);
            }
            inexact |= remainder != 0;
        }
        let Some(top) = limbs.iter().rposition(|&limb| limb != 0) else { return 0.0 };
        let bit = |i: usize| limbs.get(i / 64).map_or(0, |limb| limb >> (i % 64) & 1);
        let least_subnormal = 64 * POINT - 1074;
        let ulp = (64 * top + limbs[top].ilog2() as usize).saturating_sub(52).max(least_subnormal);
        let kept = (0..53).fold(0, |kept, i| kept | bit(ulp + i) << i);
        inexact |= (0..ulp - 1).any(|i| bit(i) == 1);
        // The hidden bit, and a carry out of the significand, each add one to the exponent field.
        let field = ((ulp - least_subnormal) as u64).min(0x7ff);
        let bits = (field << 52) + kept + (bit(ulp - 1) & (kept | u64::from(inexact)));
        let magnitude = f64::from_bits(bits.min(f64::INFINITY.to_bits()));
        if self.is_negative() { -magnitude } else { magnitude }
    }
}
