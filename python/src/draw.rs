//! One call of a distribution.

#![allow(unsafe_code)]

use isorand::{DType, Device};
use isorand_dynamic::{Call, Family};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::dtype;
use crate::error::{raise, value_error};
use crate::interpreter::{LONG, run};
use crate::parameters::Parameters;
use crate::request::{Request, needs_size};
use crate::state::State;

/// The next array of `family`, whose parameters are `values`.
pub fn draw<'py>(
    state: &State,
    family: &Family,
    values: &Bound<'py, PyDict>,
    mut request: Request<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = values.py();
    let (parameters, mut arguments) = Parameters::new(family, values, &request)?;
    // A permutation or a scramble is made at one position, and its array starts at 0 of a stream of its own.
    let takes_one = family.parameter("position").is_some();
    let taken = takes_one.then(|| state.reserve(1, 1)).transpose()?;
    arguments.extend(taken.as_ref().map(|taken| ("position", taken.start.into())));

    // The entries of a permutation are the same bits as NumPy's `int64`.
    let offered =
        if family.name == "permutation" { &[DType::I64, DType::U64] } else { family.dtypes };
    let dtype = request.dtype(dtype::usual(offered), offered)?;
    let made = if family.dtypes.contains(&dtype) { dtype } else { dtype.unsigned() };
    let source = (state.generator, state.key, made);
    let call = run(py, parameters.are_long, || Call::new(family, source, arguments))
        .map_err(|error| parameters.raise(error))?;

    let end = call.end().map(|end| [end]);
    if made != dtype && end > Some([1 << 63]) {
        return Err(value_error!("dtype must be uint64 for more than 2^63 entries"));
    } else if request.has_part() && request.size.is_none() && end.is_none() {
        return Err(needs_size());
    }
    request.prefer(py, parameters.gpu.as_ref())?;
    let implied = call.shape().or(end.as_ref().map(|end| &end[..])).unwrap_or_default();
    let mut target = request.target(py, dtype, implied, call.vector_len())?;
    if made != dtype {
        target.memory.array = target.memory.array.unsigned();
    }
    target.refuse_capture()?;

    let (start, taken) = match taken {
        Some(taken) => (0, taken),
        None => state
            .reserve(target.selection.part.whole_len(), call.vector_len().unwrap_or(1))
            .map(|taken| (taken.start, taken))?,
    };
    let (selection, out, is_given) = (&target.selection, &target.memory.array, target.is_given);
    let is_long = target.is_long() || parameters.are_long || call.vector_len() >= Some(LONG);
    let cpu = Device::cpu().map_err(raise)?;
    // SAFETY: it is writable, no argument overlaps it, and as with NumPy's `out` the caller keeps it from other threads.
    run(py, is_long, || unsafe { call.fill(&cpu, start, selection, out, is_given) })
        .map_err(|error| parameters.raise(error))?;
    target.finish(parameters.need_wait).inspect(|_| taken.keep())
}
