//! The fill kernels and the functions of other frameworks' streams.

use isorand_core::internal::functions::{NumbaDraw, NumbaSeed, NumbaStep, Triton};
use isorand_core::like::{curand, jax, numba, numpy, triton, tvm};
use isorand_core::{bf16, f16};

streams!("curand", "words", T in [u32] => curand::CurandWords);
streams!("curand", "uniforms", T in [f32, f64] => curand::Uniforms<T>);
streams!("curand", "normals", T in [f32, f64] => curand::Normals<T>);

streams!("jax", "bits", T in [u8, u16, u32, u64] => jax::Bits<T>);
streams!("jax", "uniform", T in [f16, bf16, f32, f64] => jax::Uniform<T>);
streams!("jax", "normal", T in [f16, bf16, f32, f64] => jax::Normal<T>);
streams!("jax", "truncated_normal", T in [f32, f64] => jax::TruncatedNormal<T>);
streams!("jax", "bernoulli", T in [f32, f64] => jax::Bernoulli<T>);
streams!("jax", "randint", T in [u32, u64] => jax::Randint<T>);

streams!("numba", "states", T in [u64] => numba::StateWords);
functions!("numba_seed", T in [u64] => NumbaSeed);
functions!("numba_step", T in [u64] => NumbaStep);
functions!("numba_next", T in [u64] => NumbaDraw<numba::Next, T>);
functions!("numba_uniform", T in [f32, f64] => NumbaDraw<numba::Uniform, T>);
functions!("numba_normal", T in [f32, f64] => NumbaDraw<numba::Normal, T>);

streams!("numpy", "random_raw", T in [u64] => numpy::RandomRaw);
streams!("numpy", "random", T in [f32, f64] => numpy::Random<T>);
streams!("numpy", "pcg64_raw", T in [u64] => numpy::Pcg64);
streams!("numpy", "pcg64_random", T in [f32, f64] => numpy::Pcg64Random<T>);

streams!("tvm", "words", T in [u64] => tvm::TvmWords);
streams!("tvm", "uniform", T in [f32, f64] => tvm::Uniform<T>);
streams!("tvm", "normal", T in [f32, f64] => tvm::Normal<T>);

/// Each function has a kernel for consecutive offsets, and one for a table of each width.
macro_rules! triton {
    ($($name:literal: $function:ty => $value:ident,)*) => {$(
        streams!("triton", $name, T in [$value] => triton::Range<$function>);
        streams!("triton_offsets", $name, E in [u32, u64] => triton::AtOffsets<$function, E, &[E]>,
            |range: triton::Range<$function>, offsets: &[E]| range.at_offsets(offsets));
    )*};
}

triton! {
    "triton_randint": triton::Randint => u32,
    "triton_rand": triton::Rand => f32,
    "triton_randn": triton::Randn => f32,
    "triton_randint4x": triton::Randint4x => u32,
    "triton_rand4x": triton::Rand4x => f32,
    "triton_randn4x": triton::Randn4x => f32,
}

functions!("triton_randint", T in [u32] => Triton<triton::Randint>);
functions!("triton_rand", T in [f32] => Triton<triton::Rand>);
functions!("triton_randn", T in [f32] => Triton<triton::Randn>);
