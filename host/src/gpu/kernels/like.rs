//! The streams of other frameworks.

use isorand_core::like::{numba, triton, tvm};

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
