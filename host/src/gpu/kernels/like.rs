//! The streams of other frameworks.

use isorand_core::like::{curand, jax, numba, numpy, torch, triton, tvm};
use isorand_core::{bf16, f16};

kernels! {
    "triton" {
        randint: triton::Range<triton::Randint>,
        rand: triton::Range<triton::Rand>,
        randn: triton::Range<triton::Randn>,
        randint4x: triton::Range<triton::Randint4x>,
        rand4x: triton::Range<triton::Rand4x>,
        randn4x: triton::Range<triton::Randn4x>,
    }
    "numba" {
        states: numba::StateWords,
    }
    "tvm" {
        generate: tvm::Words,
        uniform_f32: tvm::Uniform<f32>,
        uniform_f64: tvm::Uniform<f64>,
        normal_f32: tvm::Normal<f32>,
        normal_f64: tvm::Normal<f64>,
    }
    "jax" {
        bits_u8: jax::Bits<u8>,
        bits_u16: jax::Bits<u16>,
        bits_u32: jax::Bits<u32>,
        bits_u64: jax::Bits<u64>,
        uniform_f16: jax::Uniform<f16>,
        uniform_bf16: jax::Uniform<bf16>,
        uniform_f32: jax::Uniform<f32>,
        uniform_f64: jax::Uniform<f64>,
        normal_f16: jax::Normal<f16>,
        normal_bf16: jax::Normal<bf16>,
        normal_f32: jax::Normal<f32>,
        normal_f64: jax::Normal<f64>,
        truncated_normal_f32: jax::TruncatedNormal<f32>,
        truncated_normal_f64: jax::TruncatedNormal<f64>,
        bernoulli_f32: jax::Bernoulli<f32>,
        bernoulli_f64: jax::Bernoulli<f64>,
        randint_i32: jax::Randint<i32>,
        randint_u32: jax::Randint<u32>,
        randint_i64: jax::Randint<i64>,
        randint_u64: jax::Randint<u64>,
    }
    "numpy" {
        random_raw: numpy::RandomRaw,
        random_f32: numpy::Random<f32>,
        random_f64: numpy::Random<f64>,
    }
    "curand" {
        words: curand::Words,
        uniforms_f32: curand::Uniforms<f32>,
        uniforms_f64: curand::Uniforms<f64>,
        normals_f32: curand::Normals<f32>,
        normals_f64: curand::Normals<f64>,
    }
    "torch" {
        uniform_f16: torch::Uniform<f16>,
        uniform_bf16: torch::Uniform<bf16>,
        uniform_f32: torch::Uniform<f32>,
        normal_f16: torch::Normal<f16>,
        normal_bf16: torch::Normal<bf16>,
        normal_f32: torch::Normal<f32>,
    }
}

table_kernels! {
    "triton_offsets" {
        randint_32<T: [E = u32 | i32]>: triton::AtOffsets<triton::Randint, E, T>,
        randint_64<T: [E = u64 | i64]>: triton::AtOffsets<triton::Randint, E, T>,
        rand_32<T: [E = u32 | i32]>: triton::AtOffsets<triton::Rand, E, T>,
        rand_64<T: [E = u64 | i64]>: triton::AtOffsets<triton::Rand, E, T>,
        randn_32<T: [E = u32 | i32]>: triton::AtOffsets<triton::Randn, E, T>,
        randn_64<T: [E = u64 | i64]>: triton::AtOffsets<triton::Randn, E, T>,
        randint4x_32<T: [E = u32 | i32]>: triton::AtOffsets<triton::Randint4x, E, T>,
        randint4x_64<T: [E = u64 | i64]>: triton::AtOffsets<triton::Randint4x, E, T>,
        rand4x_32<T: [E = u32 | i32]>: triton::AtOffsets<triton::Rand4x, E, T>,
        rand4x_64<T: [E = u64 | i64]>: triton::AtOffsets<triton::Rand4x, E, T>,
        randn4x_32<T: [E = u32 | i32]>: triton::AtOffsets<triton::Randn4x, E, T>,
        randn4x_64<T: [E = u64 | i64]>: triton::AtOffsets<triton::Randn4x, E, T>,
    }
}
