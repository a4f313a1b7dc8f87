//! The calls of PyTorch's two generators.

use std::ops::Bound::{Excluded, Included, Unbounded};

use isorand::internal::reserve;
use isorand::like::{torch, torch_cpu};
use isorand::{bf16, f16};
use isorand_dynamic::like::Floats;
use isorand_dynamic::with_dtype;
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::shared::Shared;
use super::{Result, Values, unknown};
use crate::request::Request;

pub fn on_cuda<'py>(
    shared: &Shared<torch::Generator>,
    function: &str,
    values: Values<'_, 'py>,
    request: Request<'py>,
) -> Result<Bound<'py, PyAny>> {
    let py = values.0.py();
    let floats = match function {
        "get_offset" => return Ok(shared.get(py).get_offset().into_bound_py_any(py)?),
        "set_offset" => {
            let offset = values.get("offset")?;
            return Ok(shared.update(py, |g| g.set_offset(offset))?.into_bound_py_any(py)?);
        }
        "uniform_" => Floats::Uniform(values.get("low")?, values.get("high")?),
        "normal_" => Floats::Normal(values.get("mean")?, values.get("std")?),
        _ => return Err(unknown(function)),
    };
    let (len, dtype) = (request.whole_len()?, request.dtype);
    shared.advancing(py, request, |g| Ok((floats.torch(g, len, dtype)?, 0)))
}

pub fn on_cpu<'py>(
    shared: &Shared<torch_cpu::Generator>,
    function: &str,
    values: Values<'_, 'py>,
    request: Request<'py>,
) -> Result<Bound<'py, PyAny>> {
    let (py, dtype) = (values.0.py(), request.dtype);
    match function {
        "uniform_" => with_dtype!(dtype, T in [f32, f64, f16, bf16] => {
            let (low, high) = (values.get("low")?, values.get("high")?);
            shared.sequential::<T>(py, request, |g, out| g.uniform_(low, high, out))
        }),
        "normal_" => with_dtype!(dtype, T in [f32, f64, f16, bf16] => {
            let (mean, std) = (values.get("mean")?, values.get("std")?);
            shared.sequential::<T>(py, request, |g, out| g.normal_(mean, std, out))
        }),
        "randint" => with_dtype!(dtype, T in [i64] => {
            let (low, high) = (values.get("low")?, values.get("high")?);
            shared.sequential::<T>(py, request, |g, out| g.randint(low, high, out))
        }),
        "randperm" => {
            let n = values.get("n")?;
            Ok(shared.update_detached(py, |g| g.randperm(n))?.into_pyarray(py).into_any())
        }
        "bernoulli_" => {
            with_dtype!(dtype, T in [bool, u8, i8, i16, i32, i64, f32, f64, f16, bf16] => {
                let p = values.get("p")?;
                shared.sequential::<T>(py, request, |g, out| g.bernoulli_(p, out))
            })
        }
        "bernoulli" => with_dtype!(values.dtype("p")?, F in [f32, f64] => {
            let p = values.list::<F>("p")?;
            with_dtype!(dtype, T in [bool] => shared.at_once::<T>(py, request, |g, out| g.bernoulli(&p, out)))
        }),
        "dropout_mask" => with_dtype!(dtype, T in [bool] => {
            let p = values.get("p")?;
            shared.sequential::<T>(py, request, |g, out| g.dropout_mask(p, out))
        }),
        "exponential_" => with_dtype!(dtype, T in [f32, f64, f16, bf16] => {
            let lambd = values.get("lambd")?;
            shared.sequential::<T>(py, request, |g, out| g.exponential_(lambd, out))
        }),
        "random_" => {
            with_dtype!(dtype, T in [i64, i32, i16, i8, u8, bool, f32, f64, f16, bf16] => {
                let (low, high): (Option<i64>, Option<i64>) = (values.get("low")?, values.get("high")?);
                let range = (low.map_or(Unbounded, Included), high.map_or(Unbounded, Excluded));
                shared.sequential::<T>(py, request, |g, out| g.random_(range, out))
            })
        }
        "trunc_normal_" => with_dtype!(dtype, T in [f32, f64, f16, bf16] => {
            let (mean, std, a, b) = (values.get("mean")?, values.get("std")?, values.get("a")?, values.get("b")?);
            shared.at_once::<T>(py, request, |g, out| g.trunc_normal_(mean, std, a, b, out))
        }),
        "multinomial" => with_dtype!(values.dtype("weights")?, F in [f32, f64] => {
            let (weights, len) = (values.list::<F>("weights")?, values.get::<usize>("len")?);
            let (count, replacement) = (values.get("num_samples")?, values.get("replacement")?);
            let samples = shared.update_detached(py, |g| {
                let rows = weights.chunks(len.max(1));
                let mut all = reserve(rows.len().saturating_mul(count))?;
                for row in rows {
                    all.extend(g.multinomial(row, count, replacement)?);
                }
                Ok(all)
            });
            Ok(samples?.into_pyarray(py).into_any())
        }),
        "data_loader_order" | "own_data_loader_order" => {
            let (n, is_own) = (values.get("n")?, function.starts_with("own"));
            let order = shared.update_detached(py, |g| {
                if is_own { g.own_data_loader_order(n) } else { g.data_loader_order(n) }
            });
            Ok(order?.into_pyarray(py).into_any())
        }
        _ => Err(unknown(function)),
    }
}
