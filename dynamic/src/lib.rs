//! isorand with everything named by data: for a command line, a configuration file or another language.
//!
//! ```
//! use isorand::{DType, Device, Key};
//! use isorand_dynamic::{Family, Generator};
//!
//! let (gamma, generator): (&Family, Generator) = (Family::named("gamma")?, "philox4x32".parse()?);
//! let stream = gamma.stream(generator, Key::new(42), DType::F64, &[("shape", 2.5.into())])?;
//!
//! // Untyped memory, on any device.
//! let mut bytes = vec![0; 8 * stream.dtype().size()];
//! stream.fill(&Device::cpu()?, 0, &mut bytes)?;
//!
//! let typed = Key::new(42).draw(isorand::distributions::Gamma::new(2.5f64, 1.0)?, 0);
//! assert_eq!(bytes[..8], typed.to_ne_bytes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! It compiles every distribution in every dtype, which is why it is a crate of its own. A program
//! that knows what it draws builds far sooner on `isorand` alone.

mod ahead;
mod arguments;
mod call;
mod catalogue;
mod column;
pub mod dlpack;
mod dtypes;
mod error;
mod family;
mod foreign;
mod keyed;
pub mod like;
mod logits;
mod parameter;
pub mod pieces;
mod place;
mod record;
mod rng;
mod rounding;
mod scalar;
mod selection;
mod signature;
mod stream;

pub use arguments::{Argument, Array, Numbers};
pub use call::Call;
pub use dtypes::numpy_name;
pub use error::{Cause, Error, Result};
pub use family::{Family, Handle};
pub use foreign::Foreign;
pub use isorand::native::AnyGenerator as Generator;
pub use logits::{LOGIT_DTYPES, Sampling, TOKEN_DTYPES};
pub use parameter::{Kind, Parameter};
pub use place::Place;
pub use rng::{AnyRng, Taken};
pub use selection::{Layout, Selection, Slice};
pub use signature::{Arguments, MAX_ARGUMENTS, Signature};
pub use stream::{AnyStream, Output};

/// What the Python package needs for simulations and for Numba, and users do not. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::keyed::{Memo, Single};
    pub use crate::record::Operand;
}
