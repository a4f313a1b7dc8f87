//! The functions that a rendered program can call, which are in the module `functions`.

use isorand_core::alu::functions::*;
use isorand_core::distributions::*;
use isorand_core::like::{numba, triton};
use isorand_core::{bf16, f16};

functions! {
    derive: Derive,
    bits_u32: Draw<Bits<u32>>,
    bits_u64: Draw<Bits<u64>>,
    uniform_f16: Draw<Uniform<f16>>,
    uniform_bf16: Draw<Uniform<bf16>>,
    uniform_f32: Draw<Uniform<f32>>,
    uniform_f64: Draw<Uniform<f64>>,
    normal_f16: Draw<Normal<f16>>,
    normal_bf16: Draw<Normal<bf16>>,
    normal_f32: Draw<Normal<f32>>,
    normal_f64: Draw<Normal<f64>>,
    exponential_f32: Draw<Exponential<f32>>,
    exponential_f64: Draw<Exponential<f64>>,
    bernoulli: Draw<Bernoulli>,
    integers_i8: Draw<Integers<i8>>,
    integers_u8: Draw<Integers<u8>>,
    integers_i16: Draw<Integers<i16>>,
    integers_u16: Draw<Integers<u16>>,
    integers_i32: Draw<Integers<i32>>,
    integers_u32: Draw<Integers<u32>>,
    integers_i64: Draw<Integers<i64>>,
    integers_u64: Draw<Integers<u64>>,
    triton_randint: Triton<triton::Randint>,
    triton_rand: Triton<triton::Rand>,
    triton_randn: Triton<triton::Randn>,
    numba_seed: NumbaSeed,
    numba_step: NumbaStep,
    numba_next: NumbaDraw<numba::Next, u64>,
    numba_uniform_f32: NumbaDraw<numba::Uniform, f32>,
    numba_uniform_f64: NumbaDraw<numba::Uniform, f64>,
    numba_normal_f32: NumbaDraw<numba::Normal, f32>,
    numba_normal_f64: NumbaDraw<numba::Normal, f64>,
}
