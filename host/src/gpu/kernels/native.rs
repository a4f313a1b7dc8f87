//! The native distributions.

use isorand_core::distributions::*;
use isorand_core::native::Native;
use isorand_core::{Philox4x32, Threefry4x64, bf16, f16};

type Philox<D> = Native<Philox4x32, D>;
type Threefry<D> = Native<Threefry4x64, D>;

kernels! {
    "bits" {
        philox_u32: Philox<Bits<u32>>,
        philox_u64: Philox<Bits<u64>>,
        threefry_u32: Threefry<Bits<u32>>,
        threefry_u64: Threefry<Bits<u64>>,
    }
    "uniform" {
        philox_f16: Philox<Uniform<f16>>,
        philox_bf16: Philox<Uniform<bf16>>,
        philox_f32: Philox<Uniform<f32>>,
        philox_f64: Philox<Uniform<f64>>,
        threefry_f16: Threefry<Uniform<f16>>,
        threefry_bf16: Threefry<Uniform<bf16>>,
        threefry_f32: Threefry<Uniform<f32>>,
        threefry_f64: Threefry<Uniform<f64>>,
    }
    "normal" {
        philox_f16: Philox<Normal<f16>>,
        philox_bf16: Philox<Normal<bf16>>,
        philox_f32: Philox<Normal<f32>>,
        philox_f64: Philox<Normal<f64>>,
        threefry_f16: Threefry<Normal<f16>>,
        threefry_bf16: Threefry<Normal<bf16>>,
        threefry_f32: Threefry<Normal<f32>>,
        threefry_f64: Threefry<Normal<f64>>,
    }
    "integers" {
        philox_i8: Philox<Integers<i8>>,
        philox_i16: Philox<Integers<i16>>,
        philox_i32: Philox<Integers<i32>>,
        philox_i64: Philox<Integers<i64>>,
        philox_u8: Philox<Integers<u8>>,
        philox_u16: Philox<Integers<u16>>,
        philox_u32: Philox<Integers<u32>>,
        philox_u64: Philox<Integers<u64>>,
        threefry_i8: Threefry<Integers<i8>>,
        threefry_i16: Threefry<Integers<i16>>,
        threefry_i32: Threefry<Integers<i32>>,
        threefry_i64: Threefry<Integers<i64>>,
        threefry_u8: Threefry<Integers<u8>>,
        threefry_u16: Threefry<Integers<u16>>,
        threefry_u32: Threefry<Integers<u32>>,
        threefry_u64: Threefry<Integers<u64>>,
    }
    "bernoulli" {
        philox_bool: Philox<Bernoulli>,
        philox_mask: Philox<BernoulliMask>,
        threefry_bool: Threefry<Bernoulli>,
        threefry_mask: Threefry<BernoulliMask>,
    }
    "exponential" {
        philox_f32: Philox<Exponential<f32>>,
        philox_f64: Philox<Exponential<f64>>,
        threefry_f32: Threefry<Exponential<f32>>,
        threefry_f64: Threefry<Exponential<f64>>,
    }
    "log_normal" {
        philox_f32: Philox<LogNormal<f32>>,
        philox_f64: Philox<LogNormal<f64>>,
        threefry_f32: Threefry<LogNormal<f32>>,
        threefry_f64: Threefry<LogNormal<f64>>,
    }
    "gumbel" {
        philox_f32: Philox<Gumbel<f32>>,
        philox_f64: Philox<Gumbel<f64>>,
        threefry_f32: Threefry<Gumbel<f32>>,
        threefry_f64: Threefry<Gumbel<f64>>,
    }
    "truncated_normal" {
        philox_f16: Philox<TruncatedNormal<f16>>,
        philox_bf16: Philox<TruncatedNormal<bf16>>,
        philox_f32: Philox<TruncatedNormal<f32>>,
        philox_f64: Philox<TruncatedNormal<f64>>,
        threefry_f16: Threefry<TruncatedNormal<f16>>,
        threefry_bf16: Threefry<TruncatedNormal<bf16>>,
        threefry_f32: Threefry<TruncatedNormal<f32>>,
        threefry_f64: Threefry<TruncatedNormal<f64>>,
    }
    "gamma" {
        philox_f32: Philox<Gamma<f32>>,
        philox_f64: Philox<Gamma<f64>>,
        threefry_f32: Threefry<Gamma<f32>>,
        threefry_f64: Threefry<Gamma<f64>>,
    }
    "beta" {
        philox_f32: Philox<Beta<f32>>,
        philox_f64: Philox<Beta<f64>>,
        threefry_f32: Threefry<Beta<f32>>,
        threefry_f64: Threefry<Beta<f64>>,
    }
    "poisson" {
        philox_u64: Philox<Poisson>,
        threefry_u64: Threefry<Poisson>,
    }
    "binomial" {
        philox_u64: Philox<Binomial>,
        threefry_u64: Threefry<Binomial>,
    }
    "permutation" {
        entries: Permutation,
    }
}

table_kernels! {
    "categorical" {
        philox_u32<T: [E = u64]>: Philox<Categorical<T>>,
        threefry_u32<T: [E = u64]>: Threefry<Categorical<T>>,
    }
}
