//! The streams of other frameworks, under their own function names and with their flaws.
//!
//! Whatever is a function of an index is a [`Stream`](crate::Stream), which [`fill`](crate::fill)
//! writes on either device:
//!
//! ```
//! use isorand::like::triton;
//!
//! // tl.rand(42, 100 + tl.arange(0, 8))
//! let mut values = [0f32; 8];
//! isorand::fill(&triton::rand(42), 100, &mut values)?;
//! assert_eq!(values[0].to_bits(), 0x3f7a83c7);
//! # Ok::<(), isorand::Error>(())
//! ```
//!
//! Integers and uniforms are the framework's to the bit. Normals are within a few ULP of it, since
//! no framework's are the same on all of its own back ends, and are bit-equal between our devices.

pub mod jax;
pub mod numba;
pub mod numpy;
pub mod python;
pub mod torch;
pub mod torch_cpu;

mod sequential;

pub use isorand_core::like::{WordSized, curand, triton, tvm};
use sequential::{Transform, index_set, indices, require_finite, require_scale, transform};
