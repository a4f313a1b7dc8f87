//! The CPU: vectors that are chosen at run time, and rayon's threads.
//!
//! Nothing here changes a value. Large fills run on the current rayon pool, so
//! `rayon::ThreadPool::install` or `RAYON_NUM_THREADS` sets the thread count.

mod fill;
mod simd;
mod width;

pub use simd::{Cpu, Vectorized};
pub use width::Simd;
