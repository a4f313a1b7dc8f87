//! Every definition of a value in isorand, with no `std` and no allocation.
//!
//! This one source is compiled for the CPU and for the GPU. Use it directly in embedded code and
//! in your own kernels. The `isorand` crate adds vectors, threads and the GPU.
//!
//! ```
//! use isorand_core::{Key, Rng, distributions::Normal};
//!
//! let key = Key::new(42);
//! let mut rng = Rng::new(key);
//! let first: f32 = rng.draw(Normal::standard())?;
//! let second: f32 = rng.draw(Normal::standard())?;
//!
//! // A value is a function of its key and position, so any one can be had directly.
//! assert_eq!(second, key.draw(Normal::<f32>::standard(), 1));
//! assert_ne!(first, second);
//! # Ok::<(), isorand_core::RangeError>(())
//! ```
//!
//! Three ideas hold the crate together:
//!
//! - Arithmetic is written once, over the traits of [`lanes`].
//! - A [`Stream`] is a pure function from an index to a few values.
//! - Floats come from IEEE operations in a fixed order ([`math`]), never from a platform's library.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, core_float_math))]

pub mod alu;
pub mod checkpoint;
pub mod distributions;
pub mod generators;
pub mod lanes;
pub mod like;
pub mod math;
pub mod native;
pub mod stream;

#[doc(hidden)]
pub mod internal;

mod batch;
mod catalogue;
mod each;
mod element;
mod error;
#[cfg(feature = "serde")]
mod fields;
mod index;
mod integer;
mod kernel;
mod leaf;
mod listed;
mod logits;
mod real;
mod rng;
mod rounding;
mod sobol;
mod table;
mod tally;
mod vectors;

pub use checkpoint::Checkpoint;
pub use element::{DType, Element, Values};
pub use error::{Number, ParameterError, RangeError};
pub use half::{bf16, f16};
pub use native::{Distribution, Generator, Key, Philox4x32, Rng, Threefry4x64};
pub use real::{Floats, Ieee, Real, Wide};
pub use stream::Stream;
pub use table::{Table, Tabled};
pub use {num_traits, rand_core};
