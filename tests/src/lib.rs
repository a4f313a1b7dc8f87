//! What the suites share. With the feature `gpu` they cover GPU 0, simulated or real.

pub mod capture;
#[cfg(feature = "catalogue")]
pub mod conformance;
pub mod planes;
pub mod ptxas;
pub mod sim;

mod devices;
mod everywhere;
mod regimes;
mod words;

pub use devices::{affordable, cpus, devices, gpu, is_real_gpu, say, with_threads};
pub use everywhere::{assert_same_bits, assert_same_everywhere, draw_everywhere};
pub use regimes::regimes;
pub use words::{planted, planted_in, seeded};

/// The code in the manuals, as doctests.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/arrays.md")]
#[doc = include_str!("../../docs/extending.md")]
#[doc = include_str!("../../docs/gpu.md")]
#[doc = include_str!("../../docs/simulations.md")]
#[doc = include_str!("../../docs/uops.md")]
struct Manuals;
