//! What the three libraries that draw from MT19937 keep.

use super::{direction, radius, restore_spare, save_spare};
use crate::ParameterError;
use crate::checkpoint::{Checkpoint, CheckpointError, HEADER_LEN, Reader, Writer};
use crate::generators::Mt19937;
use crate::lanes::Float;

/// The bytes of a saved [`Twister`].
pub type Bytes = [u8; HEADER_LEN + 4 * 625 + 8];

/// An MT19937, and the spare of the last pair of normals.
#[derive(Clone, Debug, PartialEq)]
pub struct Twister {
    /// The words.
    pub words: Mt19937,
    /// The standard normal that the next draw gives.
    pub spare: Option<f64>,
}

impl Twister {
    /// The state that a library exports.
    ///
    /// # Errors
    ///
    /// As [`Mt19937::from_state`], or if the spare is no plausible normal.
    pub fn from_state(
        words: [u32; 624],
        used: u32,
        spare: Option<f64>,
    ) -> Result<Self, ParameterError> {
        let is_finite = spare.is_none_or(f64::is_finite);
        ParameterError::require(is_finite, "a spare normal", save_spare(spare), "finite")?;
        Ok(Self {
            words: Mt19937::from_state(words, used)?,
            spare: restore_spare(save_spare(spare))?,
        })
    }

    /// Its checkpoint, as the generator of this `kind`.
    pub fn save(&self, kind: &str) -> Bytes {
        let (words, used) = self.words.state();
        Writer::new(kind).put(words).put(&[used]).put(&[save_spare(self.spare)]).finish()
    }

    /// What [`save`](Self::save) wrote for a `C`.
    ///
    /// # Errors
    ///
    /// As [`Checkpoint::restore`].
    pub fn restore<C: Checkpoint>(
        kind: &'static str,
        bytes: &[u8],
    ) -> Result<Self, CheckpointError> {
        let mut reader = Reader::new::<C>(kind, bytes)?;
        let (words, [used], [spare]) = (reader.take(), reader.take(), reader.take());
        Ok(Self { words: Mt19937::from_state(words, used)?, spare: restore_spare(spare)? })
    }
}

impl From<Mt19937> for Twister {
    fn from(words: Mt19937) -> Self {
        Self { words, spare: None }
    }
}

/// Box and Muller's two standard normals, cosine first, as PyTorch and Python make them.
#[inline(always)]
pub fn pair<F: Float>(u: F, v: F) -> [F; 2] {
    let (r, [sin, cos]) = (radius(F::constant(1.0) - u), direction(v));
    [r * cos, r * sin]
}
