//! Simulations. `isorand._fused` traces a function into a `Recorder`, and runs the `Program` that this gives.

mod bridge;
mod claim;
mod program;
mod recorder;

pub use bridge::{bridge_at, bridge_evenly};
pub use program::Program;
pub use recorder::{Recorder, Token};
