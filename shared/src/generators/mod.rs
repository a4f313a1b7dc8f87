//! The generators, under their papers' names. `Rng` and `Key` are the everyday way to use them.

mod philox;
mod splitmix;
pub(crate) mod threefry;
pub mod xoroshiro;

pub use philox::{PHILOX_MAX_ROUNDS, PHILOX_ROUNDS, philox};
pub use splitmix::SplitMix64;
pub use threefry::{THREEFRY_ROUNDS, threefry, threefry_max_rounds};
