//! The streams that have a fill kernel, by PTX module.
//!
//! The kernels crate compiles these same files with a `kernels!` of its own, so a name cannot mean
//! one type there and another here. Every type listed must be `repr(C)` throughout.

mod functions;
mod like;
mod native;

/// The first parameter of a kernel of `table_kernels!`: a stream less its table, and the table.
#[allow(dead_code, reason = "only a GPU reads it")]
#[repr(C)]
pub(crate) struct WithTable<S> {
    pub stream: S,
    pub address: u64,
    pub len: u64,
}
