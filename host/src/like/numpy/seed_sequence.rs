//! Entropy, and its children.

use std::array;

use isorand_core::like::numpy::Pool;

use crate::like::WordSized;

/// `SeedSequence`, with the default pool of four words. Serde saves it, count of children included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SeedSequence {
    entropy: Vec<u32>,
    spawn_key: Vec<u64>,
    n_children_spawned: u64,
}

isorand_core::internal::serde_struct!(SeedSequence { entropy, spawn_key, n_children_spawned });

impl SeedSequence {
    /// `SeedSequence(entropy)`.
    pub fn new(entropy: u128) -> Self {
        Self::from_words(&array::from_fn::<_, 4, _>(|i| (entropy >> (32 * i)) as u32))
    }

    /// `SeedSequence(entropy)` for a list of 32-bit words, or for an integer of any size: give its
    /// digits in base 2^32, least significant first, and no more of them than it has.
    pub fn from_words(entropy: &[u32]) -> Self {
        Self { entropy: entropy.into(), spawn_key: Vec::new(), n_children_spawned: 0 }
    }

    /// `SeedSequence(entropy, spawn_key=spawn_key)`.
    #[must_use]
    pub fn with_spawn_key(self, spawn_key: &[u64]) -> Self {
        Self { spawn_key: spawn_key.into(), n_children_spawned: 0, ..self }
    }

    /// The words of the entropy.
    pub fn entropy(&self) -> &[u32] {
        &self.entropy
    }

    /// This sequence's number among its siblings, after those of its ancestors.
    pub fn spawn_key(&self) -> &[u64] {
        &self.spawn_key
    }

    /// The number that the next child gets.
    pub const fn n_children_spawned(&self) -> u64 {
        self.n_children_spawned
    }

    /// The next `n_children` children. Later calls go on numbering where this one stops.
    #[inline]
    pub fn spawn(&mut self, n_children: u32) -> impl ExactSizeIterator<Item = Self> + use<> {
        let parent = self.clone();
        self.n_children_spawned = parent.n_children_spawned.wrapping_add(n_children.into());
        (0..n_children).map(move |i| {
            let number = parent.n_children_spawned.wrapping_add(i.into());
            parent.clone().with_spawn_key(&[parent.spawn_key(), &[number]].concat())
        })
    }

    /// `generate_state(out.len(), dtype)`. A 64-bit value takes two words, low half first.
    pub fn generate_state<T: WordSized>(&self, out: &mut [T]) {
        let mut words = Pool::new(&self.entropy, &self.spawn_key).words().map(u64::from);
        out.fill_with(|| {
            let halves = words.by_ref().take(size_of::<T>() / 4).zip([0, 32]);
            T::from_pattern(halves.map(|(word, shift)| word << shift).sum())
        });
    }
}

impl From<u128> for SeedSequence {
    fn from(entropy: u128) -> Self {
        Self::new(entropy)
    }
}
