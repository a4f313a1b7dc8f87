//! A generator whose kind is chosen at run time, and which threads may share.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use isorand::native::AnyGenerator;
use isorand::{Checkpoint, Key, Philox4x32, RangeError, Threefry4x64};
use isorand_core::Rng;
use isorand_core::internal::AnyKey;

use crate::error::Result;

/// A key and a position, on either generator. It gives the values and the checkpoints of an `isorand::Rng`.
#[derive(Debug)]
pub struct AnyRng {
    /// The generator.
    pub generator: AnyGenerator,
    /// The key.
    pub key: Key,
    /// It takes no lock, which a fork could leave held.
    position: AtomicU64,
}

/// Positions that a call has set aside. They go back when this is dropped, unless a later call has taken more.
#[derive(Debug)]
pub struct Taken<'a> {
    /// The first.
    pub start: u64,
    position: &'a AtomicU64,
    before_and_after: [u64; 2],
}

impl Taken<'_> {
    /// Keeps them, and returns the first.
    #[inline]
    pub fn keep(self) -> u64 {
        std::mem::ManuallyDrop::new(self).start
    }
}

impl Drop for Taken<'_> {
    fn drop(&mut self) {
        let [before, after] = self.before_and_after;
        _ = self.position.compare_exchange(after, before, Relaxed, Relaxed);
    }
}

impl AnyRng {
    /// Any position of `key`.
    pub fn at(generator: AnyGenerator, key: Key, position: u64) -> Self {
        Self { generator, key, position: position.into() }
    }

    pub(crate) fn any_key(&self) -> AnyKey {
        AnyKey { key: self.key, generator: self.generator }
    }

    /// The position of the next draw.
    #[inline]
    pub fn position(&self) -> u64 {
        self.position.load(Relaxed)
    }

    /// Moves to `position`.
    pub fn seek(&self, position: u64) {
        self.position.store(position, Relaxed);
    }

    /// Position 0 of another `key`, such as a child of its own, on the same generator.
    #[must_use]
    pub fn with_key(&self, key: Key) -> Self {
        Self::at(self.generator, key, 0)
    }

    /// Sets aside `count` positions from the next multiple of `unit` on.
    ///
    /// # Errors
    ///
    /// If the position would pass 2^64 - 1.
    #[inline]
    pub fn reserve(&self, count: u64, unit: u64) -> Result<Taken<'_>> {
        loop {
            let before = self.position();
            let gap = if unit > 1 { (unit - before % unit) % unit } else { 0 };
            let start = RangeError::check(before, gap, u64::MAX)?;
            let after = RangeError::check(start, count, u64::MAX)?;
            let position = &self.position;
            if position.compare_exchange(before, after, Relaxed, Relaxed).is_ok() {
                return Ok(Taken { start, position, before_and_after: [before, after] });
            }
        }
    }

    /// Its checkpoint.
    pub fn save(&self) -> Vec<u8> {
        let (key, position) = (self.key, self.position());
        match self.generator {
            AnyGenerator::Threefry4x64 => Rng::<Threefry4x64>::at(key, position).save().into(),
            _ => Rng::<Philox4x32>::at(key, position).save().into(),
        }
    }

    /// The generator of a checkpoint.
    ///
    /// # Errors
    ///
    /// Unless the bytes are a checkpoint of an `Rng`.
    pub fn restore(saved: &[u8]) -> Result<Self> {
        fn on<G: isorand::Generator>(saved: &[u8]) -> Result<AnyRng> {
            let rng = Rng::<G>::restore(saved).map_err(isorand::Error::from)?;
            Ok(AnyRng::at(G::ANY, rng.key(), rng.position()))
        }
        on::<Threefry4x64>(saved).or_else(|_| on::<Philox4x32>(saved))
    }
}
