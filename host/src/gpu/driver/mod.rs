//! The CUDA driver: each call checked, and each resource owned.
//!
//! Every call and every drop runs under its own primary context, on whichever thread it happens,
//! and leaves that thread's context as it found it.
//!
//! Other libraries share that context. So nothing here waits for all of it, unless someone else may
//! be using the resource in question.

mod allocation;
mod context;
mod module;
mod queue;
mod sys;

pub use allocation::Allocation;
pub use context::{Context, current_ordinal, device_count, ordinal_of, refuse_forked};
pub use module::{Function, Module, Origin};
pub use queue::{Argument, Capture, Queue};
