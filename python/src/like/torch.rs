//! The calls of PyTorch's two generators.

use std::ops::Bound::{Excluded, Included, Unbounded};

use isorand::like::{torch, torch_cpu};
use isorand::{bf16, f16};
use isorand_dynamic::like::Floats;
use isorand_dynamic::with_dtype;
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::generators::{advancing, at_once, sequential};
use super::{Result, Values, unknown};
use crate::request::Request;

pub fn on_cuda<'py>(
    generator: &mut torch::Generator,
    function: &str,
    values: Values<'_, 'py>,
    request: Request<'py>,
) -> Result<Bound<'py, PyAny>> {
    let py = values.0.py();
    let floats = match function {
        "get_offset" => return Ok(generator.get_offset().into_bound_py_any(py)?),
        "set_offset" => {
            return Ok(generator.set_offset(values.get("offset")?)?.into_bound_py_any(py)?);
        }
        "uniform_" => Floats::Uniform(values.get("low")?, values.get("high")?),
        "normal_" => Floats::Normal(values.get("mean")?, values.get("std")?),
        _ => return Err(unknown(function)),
    };
    let stream = floats.torch(generator, request.whole_len()?, request.dtype)?;
    advancing(py, request, (stream, 0))
}

pub fn on_cpu<'py>(
    generator: &mut torch_cpu::Generator,
    function: &str,
    values: Values<'_, 'py>,
    request: Request<'py>,
) -> Result<Bound<'py, PyAny>> {
    let (py, dtype) = (values.0.py(), request.dtype);
    match function {
        "uniform_" => with_dtype!(dtype, T in [f32, f64, f16, bf16] => {
            let (low, high) = (values.get("low")?, values.get("high")?);
            sequential::<T>(py, request, |out| generator.uniform_(low, high, out))
        }),
        "normal_" => with_dtype!(dtype, T in [f32, f64, f16, bf16] => {
            let (mean, std) = (values.get("mean")?, values.get("std")?);
            sequential::<T>(py, request, |out| generator.normal_(mean, std, out))
        }),
        "randint" => with_dtype!(dtype, T in [i64] => {
            let (low, high) = (values.get("low")?, values.get("high")?);
            sequential::<T>(py, request, |out| generator.randint(low, high, out))
        }),
        "randperm" => {
            let n = values.get("n")?;
            Ok(py.detach(|| generator.randperm(n))?.into_pyarray(py).into_any())
        }
        "bernoulli_" => {
            with_dtype!(dtype, T in [bool, u8, i8, i16, i32, i64, f32, f64, f16, bf16] => {
                let p = values.get("p")?;
                sequential::<T>(py, request, |out| generator.bernoulli_(p, out))
            })
        }
        "bernoulli" => with_dtype!(values.dtype("p")?, F in [f32, f64] => {
            let p = values.list::<F>("p")?;
            with_dtype!(dtype, T in [bool] => at_once::<T>(py, request, |out| generator.bernoulli(&p, out)))
        }),
        "dropout_mask" => with_dtype!(dtype, T in [bool] => {
            let p = values.get("p")?;
            sequential::<T>(py, request, |out| generator.dropout_mask(p, out))
        }),
        "exponential_" => with_dtype!(dtype, T in [f32, f64, f16, bf16] => {
            let lambd = values.get("lambd")?;
            sequential::<T>(py, request, |out| generator.exponential_(lambd, out))
        }),
        "random_" => {
            with_dtype!(dtype, T in [i64, i32, i16, i8, u8, bool, f32, f64, f16, bf16] => {
                let (low, high): (Option<i64>, Option<i64>) = (values.get("low")?, values.get("high")?);
                let range = (low.map_or(Unbounded, Included), high.map_or(Unbounded, Excluded));
                sequential::<T>(py, request, |out| generator.random_(range, out))
            })
        }
        "trunc_normal_" => with_dtype!(dtype, T in [f32, f64, f16, bf16] => {
            let (mean, std, a, b) = (values.get("mean")?, values.get("std")?, values.get("a")?, values.get("b")?);
            at_once::<T>(py, request, |out| generator.trunc_normal_(mean, std, a, b, out))
        }),
        "multinomial" => with_dtype!(values.dtype("weights")?, F in [f32, f64] => {
            let (weights, len) = (values.list::<F>("weights")?, values.get::<usize>("len")?);
            let (count, replacement) = (values.get("num_samples")?, values.get("replacement")?);
            let rows = weights.chunks(len.max(1)).map(|row| generator.multinomial(row, count, replacement));
            Ok(py.detach(|| rows.collect::<isorand::Result<Vec<_>>>())?.concat().into_pyarray(py).into_any())
        }),
        "data_loader_order" | "own_data_loader_order" => {
            let (n, is_own) = (values.get("n")?, function.starts_with("own"));
            let order = || {
                if is_own {
                    generator.own_data_loader_order(n)
                } else {
                    generator.data_loader_order(n)
                }
            };
            Ok(py.detach(order)?.into_pyarray(py).into_any())
        }
        _ => Err(unknown(function)),
    }
}
