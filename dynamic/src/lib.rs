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

mod arguments;
mod call;
mod catalogue;
mod column;
mod degenerate;
mod each;
mod error;
mod family;
mod foreign;
mod generator;
pub mod like;
mod pieces;
mod selection;
mod stream;

pub use arguments::{Argument, Array, Kind, Numbers, Parameter};
pub use call::Call;
pub use error::{Error, Result};
pub use family::Family;
pub use foreign::Foreign;
pub use generator::Generator;
#[doc(hidden)]
pub use pieces::count;
pub use selection::Selection;
pub use stream::{AnyStream, Bytes, Later};

/// Evaluates `$body`, a `Result`, with `$T` as the type that an `Option<DType>` names. The first listed is the
/// default, and a dtype that is not listed is an [`Error::DType`].
#[doc(hidden)]
#[macro_export]
macro_rules! with_dtype {
    ($dtype:expr, $T:ident in [$($type:ty),+] => $body:expr) => {{
        const OFFERED: &[isorand::DType] = &[$(<$type as isorand::Element>::DTYPE),+];
        match $dtype.unwrap_or(OFFERED[0]) {
            $(found if found == <$type as isorand::Element>::DTYPE => {
                type $T = $type;
                $body
            })+
            found => Err($crate::Error::DType { found, offered: OFFERED }.into()),
        }
    }};
}
