//! A key and a position that moves.

use core::convert::Infallible;
use core::marker::PhantomData;

use rand_core::{SeedableRng, TryRng, utils};

use crate::checkpoint::{Checkpoint, CheckpointError, HEADER_LEN, Reader, Writer};
use crate::distributions::{Bits, Permutation};
use crate::native::{Distribution, Generator, Key, Native, Philox4x32};
use crate::stream::single;
use crate::{RangeError, Stream};

/// A key and a position that each draw advances, so that no two draws repeat.
///
/// This is the form for `no_std` code and kernels. `isorand::Rng` gives the same values, and adds
/// fills.
///
/// As a `rand_core` generator it reads the `u32` [`Bits`]: a `u64` takes two positions, low half
/// first, and n bytes take ⌈n / 4⌉. Those calls cannot fail, so after the last position they start
/// again from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Rng<G = Philox4x32> {
    key: Key,
    position: u64,
    generator: PhantomData<G>,
}

impl Rng {
    /// Position 0 of a seed or a [`Key`], on the default generator.
    pub fn new(key: impl Into<Key>) -> Self {
        Self::at(key.into(), 0)
    }
}

impl<G: Generator> Rng<G> {
    /// Any position of `key`, on generator `G`.
    pub const fn at(key: Key, position: u64) -> Self {
        Self { key, position, generator: PhantomData }
    }

    /// The key.
    pub const fn key(&self) -> Key {
        self.key
    }

    /// The position of the next draw.
    pub const fn position(&self) -> u64 {
        self.position
    }

    /// Moves to `position`, in constant time.
    pub const fn seek(&mut self, position: u64) {
        self.position = position;
    }

    /// Position 0 of the key's child number `index`.
    #[must_use]
    pub fn derive(&self, index: u64) -> Self {
        Self::at(self.key.derive(index), 0)
    }

    /// `count` new generators, which are independent of this one and of each other. Each takes a position, so
    /// no later call gives the same ones.
    ///
    /// # Errors
    ///
    /// If the position would pass 2^64 - 1. It then stays as it was.
    pub fn spawn(&mut self, count: u64) -> Result<impl Iterator<Item = Self> + use<G>, RangeError> {
        let (key, first) = (self.key, self.reserve(count)?);
        Ok((first..first + count).map(move |position| Self::at(key.spawned(position), 0)))
    }

    /// Sets `count` positions aside and returns the first.
    ///
    /// # Errors
    ///
    /// If the position would pass 2^64 - 1. It then stays as it was.
    #[inline]
    pub fn reserve(&mut self, count: u64) -> Result<u64, RangeError> {
        let end = RangeError::check(self.position, count, u64::MAX)?;
        Ok(core::mem::replace(&mut self.position, end))
    }

    /// The next value of `distribution`.
    ///
    /// # Errors
    ///
    /// If the position is 2^64 - 1.
    #[inline]
    pub fn draw<D: Distribution>(&mut self, distribution: D) -> Result<D::Value, RangeError> {
        Ok(Native::<G, D>::new(self.key, distribution).at(self.reserve(1)?))
    }

    /// The next permutation of `0..size`. Whatever the size, it takes one position.
    ///
    /// # Errors
    ///
    /// If the position is 2^64 - 1.
    pub fn permutation(&mut self, size: u64) -> Result<Permutation, RangeError> {
        Ok(Permutation::new::<G>(self.key, self.reserve(1)?, size))
    }

    /// Reorders `items` by the next [`permutation`](Self::permutation): its entry `i` names the
    /// item that goes to place `i`.
    ///
    /// With no memory to work in, this takes O(n log n) time. `isorand::Rng` takes O(n).
    ///
    /// # Errors
    ///
    /// If the position is 2^64 - 1.
    pub fn shuffle<T>(&mut self, items: &mut [T]) -> Result<(), RangeError> {
        let order = self.permutation(items.len() as u64)?;
        for place in 0..items.len() {
            // An item from before `place` has been swapped along its cycle.
            let mut from = single(&order, place as u64) as usize;
            while from < place {
                from = single(&order, from as u64) as usize;
            }
            items.swap(place, from);
        }
        Ok(())
    }
}

/// The kind is the generator's name, and the fields are the seed, the stream and the position.
impl<G: Generator> Checkpoint for Rng<G> {
    type Bytes = [u8; HEADER_LEN + 24];

    fn save(&self) -> Self::Bytes {
        Writer::new(G::NAME).put(&[self.key.seed, self.key.stream, self.position]).finish()
    }

    fn restore(bytes: &[u8]) -> Result<Self, CheckpointError> {
        let [seed, stream, position] = Reader::new::<Self>(G::NAME, bytes)?.take();
        Ok(Self::at(Key { seed, stream }, position))
    }
}

impl<G: Generator> TryRng for Rng<G> {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        let position = self.position;
        self.position = position.wrapping_add(1);
        Ok(single(&Native::<G, _>::new(self.key, Bits::<u32>::new()), position))
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_u64_via_u32(self)
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), Infallible> {
        utils::fill_bytes_via_next_word(out, || self.try_next_u32())
    }
}

impl<G: Generator> SeedableRng for Rng<G> {
    type Seed = [u8; 16];

    /// Reads the seed and then the stream, each little-endian.
    fn from_seed(bytes: [u8; 16]) -> Self {
        let [seed, stream] = utils::read_words(&bytes);
        Self::at(Key { seed, stream }, 0)
    }

    fn seed_from_u64(seed: u64) -> Self {
        Self::at(Key::new(seed), 0)
    }
}
