//! NVIDIA GPUs. Most of this module needs the feature `cuda`.
//!
//! ```no_run
//! # #[cfg(feature = "cuda")] {
//! use isorand::{Rng, distributions::Normal, gpu::Gpu};
//!
//! let gpu = Gpu::new(0)?;
//! let mut noise = gpu.zeros::<f32>(1 << 20)?;
//! Rng::new(42).fill(Normal::standard(), &mut noise)?;
//! let on_host = noise.to_vec()?;
//! # }
//! # Ok::<(), isorand::Error>(())
//! ```
//!
//! A fill is one launch on a CUDA stream, and returns without waiting for it. The kernels are the
//! core crate compiled to PTX, which ships with this crate: only the driver is needed.

#![allow(unsafe_code)]

#[macro_use]
mod kernel;
#[macro_use]
mod link;
#[macro_use]
mod table;

mod error;
mod kernels;

#[cfg(feature = "cuda")]
mod driver;
#[cfg(feature = "cuda")]
mod handle;
#[cfg(feature = "cuda")]
mod memory;
#[cfg(feature = "cuda")]
pub(crate) mod numba;
#[cfg(feature = "cuda")]
mod program;

#[cfg(feature = "cuda")]
pub use self::{
    driver::{Argument, Function},
    handle::{Gpu, Module, Shape},
    memory::{Buffer, Slice, SliceMut},
};
pub use error::GpuError;
pub use kernel::Kernel;
#[cfg(feature = "cuda")]
pub(crate) use program::{Resident, words_of};
