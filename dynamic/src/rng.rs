//! A generator whose kind is chosen at run time, and which threads may share.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use isorand::distributions::Permutation;
use isorand::internal::permutation;
use isorand::native::AnyGenerator;
use isorand::{Checkpoint, DType, Device, Generator, Key, Philox4x32, RangeError, Threefry4x64};
use isorand_core::Rng;
use isorand_core::internal::AnyKey;

use crate::ahead::{Ahead, Identity, SHORT};
use crate::error::Result;
use crate::family::Handle;
use crate::keyed::Single;
use crate::signature::Arguments;

/// A key and a position, on either generator. It gives the values and the checkpoints of an `isorand::Rng`.
#[derive(Debug)]
pub struct AnyRng {
    generator: AnyGenerator,
    key: Key,
    /// It takes no lock, which a fork could leave held.
    position: AtomicU64,
    /// No call waits for this lock, for the same reason.
    ahead: Mutex<Ahead>,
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
        Self { generator, key, position: position.into(), ahead: Mutex::default() }
    }

    /// Its generator.
    #[inline]
    pub fn generator(&self) -> AnyGenerator {
        self.generator
    }

    /// Its key.
    #[inline]
    pub fn key(&self) -> Key {
        self.key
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

    /// Gives `take` the bytes of the next `len` values of a short call that a loop repeats, and keeps their positions
    /// unless that fails. If this gives `None`, the generator has not moved, and a [`Call`](crate::Call) gives the values or the error.
    #[inline(always)]
    pub fn recall<T, E>(
        &self,
        (handle, dtype, arguments): (&Handle, DType, &Arguments),
        len: u64,
        take: impl FnOnce(&[u8]) -> std::result::Result<T, E>,
    ) -> Option<std::result::Result<T, E>> {
        let (identity, start) = (Identity::of(handle, dtype, arguments)?, self.position());
        let end = start.checked_add(len).filter(|_| len <= SHORT as u64)?;
        let fill =
            |start, bytes: &mut [u8]| self.fill_ahead(handle, dtype, arguments, start, bytes);
        let mut ahead = self.ahead.try_lock().ok()?;
        let bytes = ahead.get((identity, dtype.size()), start..end, fill)?;
        let taken = self.claim(start, end)?;
        Some(take(bytes).inspect(|_| _ = taken.keep()))
    }

    /// A word that starts with the next value of `single`, from one lane, and its position. If this gives `None`, a
    /// [`Call`](crate::Call) gives the value or the error.
    #[inline]
    pub fn single(&self, single: &Single, arguments: &Arguments) -> Option<(u64, Taken<'_>)> {
        let start = (self.generator == AnyGenerator::Philox4x32).then(|| self.position())?;
        let value = single.value(self.key, start, arguments)?;
        Some((value, self.claim(start, start.checked_add(1)?)?))
    }

    /// Sets aside these positions, if they are still the next.
    #[inline(always)]
    fn claim(&self, start: u64, end: u64) -> Option<Taken<'_>> {
        self.position.compare_exchange(start, end, Relaxed, Relaxed).ok()?;
        Some(Taken { start, position: &self.position, before_and_after: [start, end] })
    }

    #[inline(never)]
    fn fill_ahead(
        &self,
        handle: &Handle,
        dtype: DType,
        arguments: &Arguments,
        start: u64,
        bytes: &mut [u8],
    ) -> Result<()> {
        handle.stream(self.any_key(), dtype, arguments)?.fill(&Device::cpu()?, start, bytes)
    }

    /// The permutation of `size` that the next position seeds, and that position.
    ///
    /// # Errors
    ///
    /// If the position is 2^64 - 1.
    #[inline]
    pub fn permutation(&self, size: u64) -> Result<(Permutation, Taken<'_>)> {
        self.reserve(1, 1).map(|taken| (permutation(self.any_key(), taken.start, size), taken))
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
        fn on<G: Generator>(saved: &[u8]) -> Result<AnyRng> {
            let rng = Rng::<G>::restore(saved).map_err(isorand::Error::from)?;
            Ok(AnyRng::at(G::ANY, rng.key(), rng.position()))
        }
        on::<Threefry4x64>(saved).or_else(|_| on::<Philox4x32>(saved))
    }
}
