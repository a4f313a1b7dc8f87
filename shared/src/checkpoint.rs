//! A generator's state as a few fixed bytes, which mean the same on every machine.
//!
//! | Bytes | Hold |
//! | --- | --- |
//! | 0 to 6 | `isorand` |
//! | 7 | the format's version, 1 |
//! | 8 to 23 | the kind of generator, in ASCII, padded with zeros |
//! | the rest | that kind's fields, each little-endian |
//!
//! ```
//! use isorand_core::{Checkpoint, Rng, distributions::Normal};
//!
//! let mut rng = Rng::new(42);
//! rng.draw(Normal::<f32>::standard())?;
//! let bytes: [u8; 48] = rng.save();
//! assert_eq!(Rng::restore(&bytes), Ok(rng));
//! # Ok::<(), isorand_core::RangeError>(())
//! ```

use core::error::Error;
use core::fmt;

use crate::{Element, ParameterError};

const MAGIC: &[u8; 7] = b"isorand";
const VERSION: u8 = 1;
const KIND_LEN: usize = 16;

/// The number of bytes before the fields.
pub const HEADER_LEN: usize = MAGIC.len() + 1 + KIND_LEN;

/// A generator that can be saved, and resumed on any device and in any later version.
pub trait Checkpoint: Sized {
    /// An array of bytes.
    type Bytes: AsRef<[u8]>;

    /// The whole state.
    fn save(&self) -> Self::Bytes;

    /// The generator that was saved as `bytes`.
    ///
    /// # Errors
    ///
    /// Unless they are exactly one state of this kind, in a known version.
    fn restore(bytes: &[u8]) -> Result<Self, CheckpointError>;
}

/// Why bytes are not a state.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum CheckpointError {
    /// They do not start as a checkpoint does.
    NotACheckpoint,
    /// They are in another version of the format.
    Version(u8),
    /// They belong to another kind of generator.
    Kind {
        /// The kind that was asked for.
        expected: &'static str,
        /// The kind that they name, padded with zeros.
        found: [u8; KIND_LEN],
    },
    /// They are cut off, or run on.
    Length {
        /// The length of this kind of state.
        expected: usize,
        /// Their length.
        found: usize,
    },
    /// A field has a value that the generator never holds.
    Field(ParameterError),
}

impl From<ParameterError> for CheckpointError {
    fn from(error: ParameterError) -> Self {
        Self::Field(error)
    }
}

impl fmt::Display for CheckpointError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotACheckpoint => write!(f, "not a saved state: it must start with `isorand`"),
            Self::Version(found) => {
                write!(f, "the saved state has version {found}, and this build reads {VERSION}")
            }
            Self::Kind { expected, found } => {
                let len = found.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
                write!(f, "expected a saved {expected}, got `{}`", found[..len].escape_ascii())
            }
            Self::Length { expected, found } => {
                write!(f, "the saved state must have {expected} bytes, got {found}")
            }
            Self::Field(error) => write!(f, "the saved state is damaged: {error}"),
        }
    }
}

impl Error for CheckpointError {}

/// Lays out a state of `N` bytes, for an implementation of [`Checkpoint::save`].
#[derive(Debug)]
#[must_use]
pub struct Writer<const N: usize> {
    bytes: [u8; N],
    len: usize,
}

impl<const N: usize> Writer<N> {
    /// Starts with the header. Panics if `kind` has more than 16 bytes.
    pub fn new(kind: &str) -> Self {
        Self { bytes: [0; N], len: 0 }.put(MAGIC).put(&[VERSION]).put(&padded(kind))
    }

    /// Appends `fields`. Panics if they do not fit.
    pub fn put<T: Element>(mut self, fields: &[T]) -> Self {
        for field in fields {
            let bytes = &field.to_pattern().to_le_bytes()[..size_of::<T>()];
            self.bytes[self.len..][..bytes.len()].copy_from_slice(bytes);
            self.len += bytes.len();
        }
        self
    }

    /// The bytes. Panics unless the fields fill them.
    pub fn finish(self) -> [u8; N] {
        assert_eq!(self.len, N, "the fields must fill the state");
        self.bytes
    }
}

/// The fields of a state, for an implementation of [`Checkpoint::restore`].
#[derive(Debug)]
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// Checks the header against `kind`, and the length against that of `C`'s bytes.
    ///
    /// # Errors
    ///
    /// With the first thing that is wrong, in the order of the bytes.
    pub fn new<C: Checkpoint>(
        kind: &'static str,
        bytes: &'a [u8],
    ) -> Result<Self, CheckpointError> {
        let expected = size_of::<C::Bytes>();
        let wrong_length = CheckpointError::Length { expected, found: bytes.len() };
        if bytes.iter().zip(MAGIC).any(|(byte, magic)| byte != magic) {
            return Err(CheckpointError::NotACheckpoint);
        }
        let Some([version, rest @ ..]) = bytes.get(MAGIC.len()..) else { return Err(wrong_length) };
        if *version != VERSION {
            return Err(CheckpointError::Version(*version));
        }
        let (&found, fields) = rest.split_first_chunk().ok_or(wrong_length)?;
        if found != padded(kind) {
            return Err(CheckpointError::Kind { expected: kind, found });
        }
        if bytes.len() == expected { Ok(Self(fields)) } else { Err(wrong_length) }
    }

    /// The next `N` fields. Panics if they pass the end of the state.
    pub fn take<T: Element, const N: usize>(&mut self) -> [T; N] {
        core::array::from_fn(|_| {
            let field;
            (field, self.0) = self.0.split_at(size_of::<T>());
            T::from_pattern(field.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
        })
    }
}

fn padded(kind: &str) -> [u8; KIND_LEN] {
    let mut bytes = [0; KIND_LEN];
    bytes[..kind.len()].copy_from_slice(kind.as_bytes());
    bytes
}
