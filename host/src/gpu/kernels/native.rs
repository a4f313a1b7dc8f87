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
}
