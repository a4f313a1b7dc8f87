//! The frameworks' streams. `isorand.like` gives each function its signature.

mod framework;
mod python;
mod shared;
pub mod states;

pub use framework::Framework;
pub use python::Mersenne;
