//! NVIDIA GPUs.
//!
//! ```no_run
//! use isorand::{Rng, distributions::Normal, gpu::Gpu};
//!
//! let gpu = Gpu::new(0)?;
//! let mut noise = gpu.zeros::<f32>(1 << 20)?;
//! Rng::new(42).fill(Normal::standard(), &mut noise)?;
//! let on_host = noise.to_vec()?;
//! # Ok::<(), isorand::Error>(())
//! ```
//!
//! A fill is one launch on a CUDA stream, and returns without waiting for it. The kernels are the
//! core crate compiled to PTX, which ships with this crate. The driver is loaded when a GPU is first
//! asked for, so a program runs without one. Without the default feature `cuda` all of this module is
//! still here, but no GPU can be opened.

#![allow(unsafe_code)]

#[cfg(feature = "cust")]
pub mod cust;

pub(crate) mod driver;
pub(crate) mod embedded;
pub(crate) mod fill;
pub(crate) mod link;
pub(crate) mod order;
pub(crate) mod parts;
pub(crate) mod workspace;

mod error;
mod handle;
mod memory;
mod opened;
mod shape;

pub use driver::{Argument, Function};
pub use error::GpuError;
pub use handle::{Gpu, Module};
pub use memory::{Buffer, Slice, SliceMut};
pub use shape::Shape;
