//! The streams that have a fill kernel, by PTX module.
//!
//! The kernels crate compiles these same files with a `kernels!` of its own, so a name cannot mean
//! one type there and another here. Every type listed must be `repr(C)` throughout.

mod native;
