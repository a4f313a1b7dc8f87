//! The CPU: vectors that are chosen at run time, and threads.
//!
//! Nothing here changes a value. A large call runs on the calling thread, with help from others:
//!
//! - Inside a rayon pool the helpers are that pool's idle threads, so `rayon::ThreadPool::install`
//!   sets the thread count. A call never runs your other jobs, so you may hold a lock across it.
//! - Elsewhere they are isorand's own: `RAYON_NUM_THREADS` of them, or one for each core. A forked
//!   child starts its own afresh, and where no thread can start the caller does all the work.

mod detect;
mod fill;
pub(crate) mod pages;
#[cfg(precompile)]
mod precompiled;
pub(crate) mod simd;
mod width;

pub(crate) mod threads;

pub(crate) use fill::{PARALLEL_FROM, PIECE, require_on_host};
pub use simd::Cpu;
pub(crate) use simd::Vectorized;
pub use threads::threads;
pub use width::Simd;
