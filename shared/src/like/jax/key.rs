//! Keys and their children.

use crate::ParameterError;
use crate::generators::{THREEFRY_ROUNDS, threefry};
use crate::lanes::{Lanes, Scalar, Vector, Word};
use crate::like::size;
use crate::stream::Index;

/// How counters are laid over an array. It changes splits and every draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Layout {
    /// `jax_threefry_partitionable` on: the default from JAX 0.5.
    #[default]
    Partitionable,
    /// That flag off, as before 0.5. Every value then depends on the size of its array.
    Legacy,
}

/// Where JAX ran. It changes the last bits of a scaled `f32` or `f64` uniform, and so of a truncated
/// normal. It has nothing to do with the device that isorand computes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Backend {
    /// A CPU with FMA, where XLA fuses the multiplication and the addition.
    #[default]
    Cpu,
    /// An NVIDIA GPU, where XLA rounds after each. This is derived from the PTX that XLA emits, and
    /// has not been observed on a GPU.
    Gpu,
}

/// A key, and the [`Layout`] and [`Backend`] that it and its children are used with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Key {
    words: [u32; 2],
    layout: Layout,
    backend: Backend,
}

/// `key(seed)` or `PRNGKey(seed)`. As in JAX by default, the high half of the seed is dropped.
pub const fn key(seed: i64) -> Key {
    wrap_key_data([0, seed as u32])
}

/// `key(seed)` with `jax_enable_x64`. It differs only for a seed outside [0, 2^32).
pub const fn key_x64(seed: i64) -> Key {
    wrap_key_data([(seed >> 32) as u32, seed as u32])
}

/// `wrap_key_data(words)`: the key with these very words.
pub const fn wrap_key_data(words: [u32; 2]) -> Key {
    Key { words, layout: Layout::Partitionable, backend: Backend::Cpu }
}

impl Key {
    /// The same words in another layout.
    #[must_use]
    pub const fn with_layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// The layout.
    #[inline(always)]
    pub const fn layout(self) -> Layout {
        self.layout
    }

    /// The same words, as JAX uses them on another back end.
    #[must_use]
    pub const fn with_backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// The back end.
    pub const fn backend(self) -> Backend {
        self.backend
    }

    /// `key_data(key)`.
    pub const fn key_data(self) -> [u32; 2] {
        self.words
    }

    /// `fold_in(key, data)`.
    #[must_use]
    pub fn fold_in(self, data: u32) -> Self {
        Self { words: self.block::<Scalar>([0, data]), ..self }
    }

    /// `split(key, N)`.
    pub fn split<const N: usize>(self) -> [Self; N] {
        const { assert!(N < 1 << 30) };
        core::array::from_fn(|i| self.child(N as u64, i as u64))
    }

    /// `split(key, num)[index]`, in constant time.
    ///
    /// # Errors
    ///
    /// Unless `index` is below `num`, and in the legacy layout `num` is below 2^31.
    pub fn split_nth(self, num: u64, index: u64) -> Result<Self, ParameterError> {
        ParameterError::require(index < num, "a split's index", index, "below its number of keys")?;
        let fits = self.layout != Layout::Legacy || num < 1 << 31;
        ParameterError::require(fits, "a legacy split's number of keys", num, "below 2^31")?;
        Ok(self.child(num, index))
    }

    fn child(self, num: u64, index: u64) -> Self {
        let words = match self.layout {
            Layout::Partitionable => self.block::<Scalar>([(index >> 32) as u32, index as u32]),
            Layout::Legacy => {
                let source = Source { key: self, len: 2 * num };
                [0, 1].map(|i| source.halves::<Scalar>(Index::splat(2 * index + i), 4)[0])
            }
        };
        Self { words, ..self }
    }

    #[inline(always)]
    pub(super) fn block<L: Lanes>(self, counter: [L::U32; 2]) -> [L::U32; 2] {
        let key = [Vector::splat(self.words[0]), Vector::splat(self.words[1])];
        threefry(counter, key, THREEFRY_ROUNDS)
    }
}

/// An array of `len` elements under a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub(super) struct Source {
    pub key: Key,
    pub len: u64,
}

impl Source {
    /// The array of `shape`, whose elements take `bytes` bytes each.
    pub fn new(key: Key, shape: &[u64], bytes: usize) -> Result<Self, ParameterError> {
        let len = size(shape)?;
        let words = len.saturating_mul(bytes as u64).div_ceil(4);
        let fits = key.layout() != Layout::Legacy || words < u32::MAX.into();
        let expected = "below 2^32 - 1 words of 32 bits in the legacy layout";
        ParameterError::require(fits, "the size of a shape", len, expected)?;
        Ok(Self { key, len })
    }

    /// The low and high halves of element `index`, in the low `bytes` bytes. The rest is junk.
    #[inline(always)]
    pub fn halves<L: Lanes>(&self, index: Index<L>, bytes: usize) -> [L::U32; 2] {
        // The legacy layout makes a list of words, whose two halves are the two words of each block.
        let legacy = self.key.layout() == Layout::Legacy;
        let words = (self.len.wrapping_mul(bytes as u64).wrapping_add(3) / 4) as u32;
        let (word, half) =
            (index.quotient(4usize.div_ceil(bytes)).low, Vector::splat(words.div_ceil(2)));
        let in_front = word.below(half);
        let counter = if legacy {
            let front = Vector::select(in_front, word, word.wrapping_sub(half));
            let back = front.wrapping_add(half);
            [front, Vector::select(back.below(Vector::splat(words)), back, Vector::zero())]
        } else {
            [index.high, index.low]
        };
        let [y0, y1] = self.key.block::<L>(counter);
        match (bytes, legacy) {
            (8, _) => [y1, y0],
            (_, false) => [y0 ^ y1; 2],
            (_, true) => {
                let place = index.low << (3 + bytes.ilog2()) & Word::constant(31);
                [Vector::select(in_front, y0, y1).shr_by(place); 2]
            }
        }
    }
}
