//! Keys.

use crate::lanes::{Lanes, Vector};

/// The name of a family of streams: one for each generator, distribution and dtype.
///
/// Different keys give independent values, however alike their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Key {
    /// The seed.
    pub seed: u64,
    /// The stream, which cuRAND calls the subsequence.
    pub stream: u64,
}

#[cfg(feature = "serde")]
crate::fields::serde_struct!(Key { seed, stream });

impl Key {
    /// Stream 0 of `seed`.
    pub const fn new(seed: u64) -> Self {
        Self { seed, stream: 0 }
    }
}

impl From<u64> for Key {
    fn from(seed: u64) -> Self {
        Self::new(seed)
    }
}

/// A [`Key`] in each lane.
#[derive(Clone, Copy)]
pub struct Keys<L: Lanes> {
    /// The seeds.
    pub seed: L::U64,
    /// The streams.
    pub stream: L::U64,
}

/// The same key in every lane.
impl<L: Lanes> From<Key> for Keys<L> {
    #[inline(always)]
    fn from(key: Key) -> Self {
        Self { seed: Vector::splat(key.seed), stream: Vector::splat(key.stream) }
    }
}
