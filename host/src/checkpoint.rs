//! Saving a generator and resuming it, on any device: as a few fixed bytes, or through serde.
//!
//! [`Rng`] is `Serialize` and `Deserialize`. Any other [`Checkpoint`] is too, as a field with
//! `#[serde(with = "isorand::checkpoint")]`. Serde sees the same bytes, so the version and the kind
//! are checked in every format, and none rounds a 64-bit seed.
//!
//! ```
//! use isorand::{Checkpoint, Rng, distributions::Normal};
//!
//! let mut rng = Rng::new(42);
//! rng.fill(Normal::standard(), &mut [0f32; 3])?;
//! let bytes: [u8; 48] = rng.save();
//!
//! let resumed: Rng = Rng::restore(&bytes)?;
//! assert_eq!(resumed, rng);
//! # Ok::<(), isorand::Error>(())
//! ```

pub use isorand_core::checkpoint::{Checkpoint, CheckpointError};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Generator, Rng};

/// Writes the bytes of `generator` as a sequence.
///
/// # Errors
///
/// If the serializer fails.
pub fn serialize<S: Serializer>(generator: &impl Checkpoint, to: S) -> Result<S::Ok, S::Error> {
    generator.save().as_ref().serialize(to)
}

/// Reads what [`serialize`] wrote.
///
/// # Errors
///
/// If the deserializer fails, or as [`Checkpoint::restore`].
pub fn deserialize<'de, C: Checkpoint, D: Deserializer<'de>>(from: D) -> Result<C, D::Error> {
    C::restore(&Vec::deserialize(from)?).map_err(de::Error::custom)
}

impl<G: Generator> Serialize for Rng<G> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        serialize(self, to)
    }
}

impl<'de, G: Generator> Deserialize<'de> for Rng<G> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        deserialize(from)
    }
}
