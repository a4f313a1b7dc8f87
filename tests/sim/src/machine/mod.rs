//! The simulated device: its memory, and threads that execute a decoded program.

mod buffer;
mod grid;
mod memory;
mod program;
mod thread;

pub use buffer::Buffer;
pub use grid::{Launch, MAX_BLOCK, MAX_GRID, MAX_SHARED_BYTES, MAX_THREADS};
pub use memory::{Global, StoreCounts, Variables, window};
pub use program::{Access, Frame, Label, Op, Program, SPECIAL_REGISTERS, Slot};
