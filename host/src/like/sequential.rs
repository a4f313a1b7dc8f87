//! What the generators that make their values in turn have in common.

use std::collections::HashSet;
use std::hash::{BuildHasherDefault, Hasher};

use crate::cpu::{Cpu, Vectorized};
use crate::lanes::{Float, Lanes, MAX_LANES, Vector};
use crate::{Error, ParameterError, Result};

#[inline]
pub fn require_finite(name: &'static str, x: f64) -> Result<(), ParameterError> {
    ParameterError::require(x.is_finite(), name, x, "finite")
}

#[inline]
pub fn require_scale(name: &'static str, x: f64) -> Result<(), ParameterError> {
    // Unlike a comparison, the sign does not depend on whether subnormals are flushed.
    let is_negative = x.is_sign_negative() && x.to_bits() << 1 != 0;
    ParameterError::require(x.is_finite() && !is_negative, name, x, "finite and at least 0")
}

/// The numbers below `n`.
#[inline]
pub fn indices(n: usize) -> Result<Vec<i64>> {
    let mut numbers = 0..;
    crate::memory::allocate(n, || numbers.next().unwrap_or_default())
}

/// An empty set with room for `len` indices. They are random, so one multiplication hashes them well enough.
#[inline]
pub fn index_set(len: usize) -> Result<HashSet<u64, BuildHasherDefault<Spread>>> {
    let mut set = HashSet::default();
    set.try_reserve(len).map_err(|_| Error::OutOfMemory(len))?;
    Ok(set)
}

#[derive(Default)]
pub struct Spread(u64);

impl Hasher for Spread {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.try_into().map_or(0, u64::from_ne_bytes);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

/// A function that is worth vectors, of values that were drawn in turn.
pub trait Transform {
    fn of<F: Float>(&self, x: F) -> F;
}

/// Replaces each of `values` with its image.
pub fn transform(cpu: Cpu, function: impl Transform, values: &mut [f64]) {
    struct Each<'a, T>(T, &'a mut [f64]);

    impl<T: Transform> Vectorized for Each<'_, T> {
        type Output = ();

        #[inline(always)]
        fn run<L: Lanes>(self) {
            let mut chunks = self.1.chunks_exact_mut(L::COUNT);
            for chunk in &mut chunks {
                self.0.of(L::F64::load(chunk)).store(chunk);
            }
            if let rest @ [_, ..] = chunks.into_remainder() {
                let mut padded = [rest[0]; MAX_LANES];
                padded[..rest.len()].copy_from_slice(rest);
                rest.copy_from_slice(&self.0.of(L::F64::load(&padded)).to_array()[..rest.len()]);
            }
        }
    }
    cpu.run(Each(function, values));
}
