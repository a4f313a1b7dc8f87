//! Random numbers that are the same bits on every device.
//!
//! ```
//! use isorand::{Rng, distributions::Normal};
//!
//! let mut weights = vec![0f32; 1000];
//! Rng::new(42).fill(Normal::new(0.0, 0.02)?, &mut weights)?;
//!
//! // Any part can be made alone, on any device, and has the same bits.
//! let mut rng = Rng::new(42);
//! rng.seek(900);
//! let mut part = [0f32; 100];
//! rng.fill(Normal::new(0.0, 0.02)?, &mut part)?;
//! assert_eq!(part, weights[900..]);
//! # Ok::<(), isorand::Error>(())
//! ```
//!
//! [`Rng`] is the everyday handle, and [`distributions`] lists what it can draw. A fill runs where
//! its [`Destination`] lives: a slice is filled on the CPU's vectors and threads, and a [`gpu`] buffer
//! by a kernel.
//!
//! | To | See |
//! | --- | --- |
//! | fill a shard or a strided array, give each element its own parameters, or sample from logits | [`array`](mod@array) |
//! | get the numbers of PyTorch, JAX, NumPy, cuRAND, Triton, Numba or TVM | [`like`] |
//! | write a Monte Carlo kernel for either device, and shard it | [`fused`], [`reduce`] |
//! | save a generator and resume it elsewhere | [`checkpoint`] |
//! | call Philox, Threefry or xoroshiro directly | [`generators`] |
//! | build a kernel from micro-operations | [`uops`] |
//! | write a stream or a distribution of your own | [`stream`], [`native`], [`lanes`], [`math`] |
//!
//! | Feature | Default | Gives |
//! | --- | --- | --- |
//! | `cuda` | on | NVIDIA GPUs. It needs no CUDA files to build, and no driver until a GPU is asked for. |
//! | `cust` | off | cust's device slices and streams as destinations, in `gpu::cust` |
//! | `ndarray` | off | ndarray's arrays and views as outputs and parameters, in [`array`](mod@array) |
//!
//! For `no_std` code and kernels of your own, use the crate `isorand-core`.

pub mod array;
pub mod checkpoint;
pub mod cpu;
pub mod distributions;
pub mod fused;
pub mod gpu;
#[doc(hidden)]
pub mod internal;
pub mod like;
pub mod reduce;
pub mod uops;

mod destination;
mod device;
mod draws;
mod error;
mod fork;
mod interrupt;
mod lookahead;
mod memory;
mod recorder;
mod rng;
mod walk;

pub use checkpoint::Checkpoint;
pub use destination::{Destination, fill};
pub use device::{Device, OnDevice};
pub use draws::Draws;
pub use error::{Error, Result};
pub use isorand_core::{
    DType, Distribution, Element, Generator, Ieee, Key, Number, ParameterError, Philox4x32,
    RangeError, Real, Stream, Table, Tabled, Threefry4x64, Values, bf16, f16, generators, lanes,
    math, native, num_traits, rand_core, stream,
};
pub use rng::Rng;
