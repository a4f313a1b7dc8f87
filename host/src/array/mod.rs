//! Arrays: any part, any strides, a parameter for each element, and sampling from logits.
//!
//! An array of any shape is its stream in row-major order. A [`Part`] is a block of it, and a [`ViewMut`]
//! is memory with any strides to put that in.
//!
//! ```
//! use isorand::array::{Part, PerElement, ViewMut};
//! use isorand::{Rng, distributions::{Normal, Poisson}};
//!
//! // The last 8 columns of a weight, stored column by column.
//! let (mut rng, mut memory) = (Rng::new(42), vec![0f32; 64 * 8]);
//! let shard = Part::whole(&[64, 32])?.along(1, 24..)?;
//! let out = ViewMut::from(&mut memory).strided(0, &[64, 8], &[1, 64])?;
//! rng.fill_part(Normal::new(0.0, 0.02)?, &shard, out)?;
//!
//! // A rate for each element.
//! let mut counts = [0; 3];
//! rng.fill_array(Poisson::each(&[0.0, 4.5, 1e6]), &mut counts)?;
//! assert!(counts[0] == 0 && counts[2] > 990_000);
//! # Ok::<(), isorand::Error>(())
//! ```
//!
//! `docs/arrays.md` is the manual.

#![allow(unsafe_code)]

pub(crate) mod arguments;
mod each;
pub(crate) mod erased;
pub(crate) mod error;
pub(crate) mod fill;
pub(crate) mod indices;
pub(crate) mod keyed;
mod lanes;
pub(crate) mod logits;
#[cfg(feature = "ndarray")]
mod ndarray;
mod offsets;
pub(crate) mod output;
pub(crate) mod part;
pub(crate) mod reorder;
pub(crate) mod rounding;
mod rows;
pub(crate) mod rules;
mod tile;
pub(crate) mod view;

pub(crate) mod lists;
pub(crate) mod sampler;
pub(crate) mod sobol;
pub(crate) mod vectors;

pub use each::{Arguments, Each, PerElement};
pub use error::ArrayError;
pub use fill::{Sample, fill};
pub use logits::{BadRow, Request, sample_good_rows, sample_logits};
pub use part::Part;
pub use view::{View, ViewMut};

/// No array has more axes than this, which is NumPy's limit too.
pub const MAX_RANK: usize = 64;
