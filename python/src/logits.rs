//! Tokens from logits.

#![allow(unsafe_code)]

use isorand::Device;
use isorand::array::Request as Row;
use isorand::gpu::Gpu;
use isorand::internal::reserve;
use isorand::math::with_ieee_defaults;
use isorand_dynamic::{LOGIT_DTYPES, Sampling, TOKEN_DTYPES};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::borrow::{Borrowed, borrow, open};
use crate::convert::word;
use crate::dtype;
use crate::error::{ensure, not_offered, raise, value_error};
use crate::interpreter::Object;
use crate::request::Request;

/// A token for each row of `logits`. `rows` is given the shape of the result, and lists the seed, step, temperature and
/// filters of each. If it `reports` bad rows, they are returned too, each with its number and its fault.
#[pyfunction]
pub fn sample_logits<'py>(
    logits: &Object<'py>,
    rows: &Object<'py>,
    generator: &str,
    reports: bool,
    options: &Bound<'py, PyDict>,
) -> PyResult<(Object<'py>, Vec<(u64, String)>)> {
    let generator = generator.parse().map_err(|why| value_error!("{why}, got {generator:?}"))?;
    let (py, mut request) = (logits.py(), Request::new(logits.py(), None)?);
    request.read(options, [None; 2])?;
    let Borrowed { array: logits, is_on_any_gpu, .. } = borrow("logits", logits, false)?;
    let shape = logits.shape();
    let has_rows = matches!(shape.len(), 1 | 2);
    ensure!(has_rows, "logits must have one axis or two, got the shape {shape:?}");
    let batch = shape[..shape.len() - 1].to_vec();
    let (given, len) = (rows.call1((&batch,))?, batch.first().map_or(1, |&len| len as usize));
    let mut rows = reserve(len).map_err(raise)?;
    // A temperature and a share are rounded to `f32`s.
    with_ieee_defaults(|| {
        given.try_iter()?.try_for_each(|row| {
            let (seed, step, temperature, top_k, top_p, min_p): (Object, Object, _, Object, _, _) =
                row?.extract()?;
            let row = Row::new(word("seeds", &seed)?, word("steps", &step)?, temperature);
            rows.push(row.top_k(word("top_k", &top_k)?).top_p(top_p).min_p(min_p));
            PyResult::Ok(())
        })
    })?;
    let dtype = request.dtype(dtype::usual(TOKEN_DTYPES), TOKEN_DTYPES)?;
    let any = is_on_any_gpu.then(|| open(py, Gpu::current)).transpose()?;
    request.prefer(logits.gpu().or(any.as_ref()))?;
    if !LOGIT_DTYPES.contains(&logits.dtype()) {
        return Err(not_offered("logits", logits.dtype(), LOGIT_DTYPES));
    }
    ensure!(
        !request.out().is_some_and(|out| out.may_overlap(&logits)),
        "out must not overlap logits"
    );
    let mut target = request.target(dtype, &batch, None)?;
    let (cpu, tokens) = (Device::cpu().map_err(raise)?, target.output());
    let sampling = Sampling { requests: &rows, generator, reports, dtype };
    // SAFETY: the target may be written, and is apart from the logits.
    let bad = py.detach(|| unsafe { sampling.fill(&cpu, logits, tokens) }).map_err(raise)?;
    Ok((target.finish(py, false)?, bad.iter().map(|bad| (bad.row, bad.to_string())).collect()))
}
