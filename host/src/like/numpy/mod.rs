//! NumPy's `SeedSequence`, its `Generator` on PCG64, PCG64DXSM and Philox, and its legacy `RandomState`.
//!
//! ```
//! use isorand::like::numpy::{Generator, SeedSequence, default_rng};
//!
//! // np.random.default_rng(1969).random()
//! let mut value = [0f64];
//! default_rng(1969).random(&mut value)?;
//! assert_eq!(format!("{:.8}", value[0]), "0.47441343");
//!
//! // [Generator(Philox(child)) for child in SeedSequence(42).spawn(4)]
//! let mut workers: Vec<_> = SeedSequence::new(42).spawn(4).map(Generator::philox).collect();
//! let (mut values, mut dice) = ([0f64; 8], [0i64; 8]);
//! workers[3].standard_normal(&mut values)?;
//! workers[3].integers(1, 7, &mut dice)?;
//! # Ok::<(), isorand::Error>(())
//! ```

mod choice;
mod generator;
mod legacy;
mod samplers;
mod seed_sequence;

pub use choice::Sampling;
pub use generator::{NumpyGenerator as Generator, State, default_rng};
pub use isorand_core::like::numpy::{Bounded, Pcg64, Pcg64Random, Random, RandomRaw};
pub use legacy::RandomState;
pub use seed_sequence::SeedSequence;
