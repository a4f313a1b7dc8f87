//! The GPU entry points. They pick indices and store; every value comes from the core crate.
//!
//! `cargo xtask ptx` builds this crate once for each PTX module, with `--cfg module="NAME"`. On any
//! other target it is empty.

#![no_std]
#![cfg(target_arch = "nvptx64")]
#![feature(abi_ptx, asm_experimental_arch, funnel_shifts, stdarch_nvptx)]
// One build uses only its own module's share of the code. Clippy sees every module at once.
#![cfg_attr(not(clippy), allow(unused))]

#[macro_use]
mod thread;
#[macro_use]
mod routine;
#[macro_use]
mod alu;
#[macro_use]
mod fill;

mod arrays;
mod blocks;
mod chunks;
mod coordinates;
mod frameworks;
mod logits;
mod memory;
mod native;
mod numba;
mod parts;
mod reduce;
mod sobol;
mod torch;
