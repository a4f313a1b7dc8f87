//! NumPy's `SeedSequence` and `Generator(Philox)`, unchanged from 1.26 to 2.6.
//!
//! ```
//! use isorand::like::numpy::{Generator, SeedSequence};
//!
//! // [Generator(Philox(child)) for child in SeedSequence(42).spawn(4)]
//! let mut workers: Vec<_> = SeedSequence::new(42).spawn(4).map(Generator::philox).collect();
//! let (mut values, mut dice) = ([0f64; 8], [0i64; 8]);
//! workers[3].random(&mut values)?;
//! workers[3].integers(1, 7, &mut dice)?;
//! # Ok::<(), isorand::Error>(())
//! ```
//!
//! `default_rng` uses PCG64, which is another stream.

mod generator;
mod seed_sequence;

pub use generator::Generator;
pub use isorand_core::like::numpy::{Random, RandomRaw};
pub use seed_sequence::SeedSequence;
