//! PyTorch 2.16's eager generator on CUDA, reproduced on either of our devices.
//!
//! ```
//! use isorand::like::torch::{Generator, Geometry};
//!
//! // torch.manual_seed(0); torch.rand(9, device="cuda"); torch.randn(4, 64, 64, device="cuda")
//! let mut generator = Generator::manual_seed(0).with_geometry(Geometry::A100);
//! let (mut first, mut latents) = ([0f32; 9], vec![0f32; 4 * 64 * 64]);
//! generator.rand(&mut first)?;
//! generator.randn(&mut latents)?;
//! assert_eq!((first[0], generator.get_offset()), (0.39904648, 8));
//! # Ok::<(), isorand::Error>(())
//! ```
//!
//! The definition was derived from PyTorch's source, and checked against published output of GPUs.
//! It covers `f32`, `f16` and `bf16`:
//!
//! ```compile_fail,E0271
//! isorand::like::torch::Generator::manual_seed(0).rand::<f64, _>(&mut [0f64; 9]);
//! ```

mod generator;

pub use generator::CudaGenerator as Generator;
pub use isorand_core::like::torch::{Call, Geometry, Normal, PORTABLE_LEN, Uniform};
