//! The frameworks' functions, named by data.
//!
//! ```
//! use isorand::{Device, like::jax};
//! use isorand_dynamic::{Argument, like::{Function, State}};
//!
//! let uniform = Function::named("jax.uniform")?;
//! let arguments = uniform.signature(&["maxval"])?.bind([Argument::from(10)]);
//! let mut key = State::Jax { key: jax::key(42), x64: false };
//! let call = uniform.call(&key, arguments, None)?;
//!
//! let (stream, start) = call.stream(&mut key, 8)?;
//! let mut bytes = vec![0; 8 * call.dtype.size()];
//! stream.fill(&Device::cpu()?, start, &mut bytes)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod catalogue;
mod function;
mod rows;
mod state;

pub use function::{Access, Call, Context, Function};
pub use state::{State, geometry};
