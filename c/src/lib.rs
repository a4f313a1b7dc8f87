//! `libisorand`: the run-time layer behind a C interface. `docs/c-library.md` is its manual.
//!
//! `cargo xtask headers` writes `isorand.h` and the Fortran interfaces from this source, so the comments on what is
//! exported are addressed to C. It also writes the module `catalogue`.

#![allow(unsafe_code)]

#[rustfmt::skip]
pub mod catalogue;
pub mod fortran;
pub mod logits;
pub mod partial;
pub mod rng;
pub mod status;
pub mod tensors;

mod fill;
mod pointers;
