//! The commonest fills, compiled in this crate so that a user's debug build can reuse them.
//!
//! Generic code is otherwise compiled in the user's crate, at its level of optimisation, where
//! `[profile.dev.package."*"]` cannot reach it. Other builds gain nothing by this, and skip it.

use super::Cpu;
use crate::native::Native;
use crate::{Philox4x32, bf16, f16};
use isorand_core::distributions::{Bits, Normal, Uniform};

fn name_fills() {
    std::hint::black_box([
        Cpu::fill::<Native<Philox4x32, Bits<u32>>> as *const (),
        Cpu::fill::<Native<Philox4x32, Bits<u64>>> as _,
        Cpu::fill::<Native<Philox4x32, Uniform<f16>>> as _,
        Cpu::fill::<Native<Philox4x32, Uniform<bf16>>> as _,
        Cpu::fill::<Native<Philox4x32, Uniform<f32>>> as _,
        Cpu::fill::<Native<Philox4x32, Uniform<f64>>> as _,
        Cpu::fill::<Native<Philox4x32, Normal<f16>>> as _,
        Cpu::fill::<Native<Philox4x32, Normal<bf16>>> as _,
        Cpu::fill::<Native<Philox4x32, Normal<f32>>> as _,
        Cpu::fill::<Native<Philox4x32, Normal<f64>>> as _,
    ]);
}

#[used]
static FILLS: fn() = name_fills;
