//! PyTorch's generator on the CPU, from 2.12 on, as its AVX2 and AVX-512 kernels compute it.
//!
//! ```
//! use isorand::like::torch_cpu::Generator;
//!
//! // torch.manual_seed(42); torch.randn(4, 64, 64)
//! let mut latents = vec![0f32; 4 * 64 * 64];
//! Generator::manual_seed(42).randn(&mut latents)?;
//! assert!((latents[0] - 1.9269).abs() < 1e-4);
//! # Ok::<(), isorand::Error>(())
//! ```
//!
//! It is an MT19937, which is sequential, so it fills host memory alone. Upload the values, or see
//! [`torch`](super::torch) for what PyTorch draws on a GPU.

mod discrete;
mod generator;
mod tails;

pub use generator::CpuGenerator as Generator;
pub use isorand_core::like::torch_cpu::BLOCK_LEN;
