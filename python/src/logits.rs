//! Tokens from logits.

#![allow(unsafe_code)]

use isorand::array::{self, Request as Row};
use isorand::gpu::Gpu;
use isorand::internal::reserve;
use isorand::math::with_ieee_defaults;
use isorand::{DType, Real, bf16, f16};
use isorand_dynamic::Foreign;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::borrow::{Memory, borrow, open};
use crate::error::{raise, type_error, value_error};
use crate::request::Request;
use crate::state::word;

/// A token for each row of `logits`. `rows` is given the shape of the result, and lists their seeds, steps and temperatures.
#[pyfunction]
pub fn sample_logits<'py>(
    logits: &Bound<'py, PyAny>,
    rows: &Bound<'py, PyAny>,
    options: &Bound<'py, PyDict>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, mut request) = (logits.py(), Request::new(None, options)?);
    let Memory { array: mut logits, is_on_any_gpu, .. } = borrow("logits", logits, false)?;
    let ([batch @ .., _], 1 | 2) = (logits.shape(), logits.shape().len()) else {
        return Err(value_error!(
            "logits must have one axis or two, got the shape {:?}",
            logits.shape()
        ));
    };
    let batch = batch.to_vec();
    let (given, len) = (rows.call1((&batch,))?, batch.first().map_or(1, |&len| len as usize));
    let mut rows = reserve(len).map_err(raise)?;
    // A temperature is rounded to an `f32`.
    with_ieee_defaults(|| {
        given.try_iter()?.try_for_each(|row| {
            let (seed, step, temperature): (Bound<PyAny>, Bound<PyAny>, f32) = row?.extract()?;
            rows.push(Row::new(word("seeds", &seed)?, word("steps", &step)?, temperature));
            PyResult::Ok(())
        })
    })?;
    let dtype = request.dtype(DType::I64, &[DType::I64, DType::I32, DType::U64, DType::U32])?;
    let any = is_on_any_gpu.then(|| open(py, Gpu::current)).transpose()?;
    request.prefer(py, logits.gpu().or(any.as_ref()))?;
    let target = request.target(py, dtype, &batch, None)?;
    // A token is below 2^31, so it has the same bits with a sign and without.
    let mut tokens = target.memory.array.clone().unsigned();
    if batch.is_empty() {
        logits.insert_axis(0);
        tokens.insert_axis(0);
    }
    let sample = match logits.dtype() {
        DType::F32 => sample::<f32>,
        DType::F16 => sample::<f16>,
        DType::Bf16 => sample::<bf16>,
        other => {
            return Err(type_error!(
                "logits must be float32, float16 or bfloat16, got {}",
                crate::dtype::name(other)
            ));
        }
    };
    if tokens.may_overlap(&logits) {
        return Err(value_error!("out must not overlap logits"));
    }
    // SAFETY: the target may be written, and is apart from the logits.
    py.detach(|| unsafe { sample(&logits, &rows, &tokens) }).map_err(raise)?;
    target.finish(false)
}

/// # Safety
///
/// `tokens` may be written, and nothing else uses them meanwhile.
unsafe fn sample<T: Real<Wide = f32>>(
    logits: &Foreign,
    rows: &[Row],
    tokens: &Foreign,
) -> isorand_dynamic::Result<()> {
    // SAFETY: the caller's promise is the one needed.
    unsafe {
        Ok(match tokens.dtype() {
            DType::U32 => {
                array::sample_logits(logits.view::<T>()?, rows, tokens.view_mut::<u32>()?)
            }
            _ => array::sample_logits(logits.view::<T>()?, rows, tokens.view_mut::<u64>()?),
        }?)
    }
}
