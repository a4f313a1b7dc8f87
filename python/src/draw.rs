//! One call of a distribution.

use isorand::DType;
use isorand_dynamic::Family;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::dtype;
use crate::error::value_error;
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
    let mut parameters = Parameters::new(family, values, &request)?;
    // A permutation or a scramble is made at one position, and its array starts at 0 of a stream of its own.
    let takes_one = family.parameter("position").is_some();
    let taken = takes_one.then(|| state.reserve(1, 1)).transpose()?;
    parameters.arguments.extend(taken.as_ref().map(|taken| ("position", taken.start.into())));

    // The entries of a permutation are the same bits as NumPy's `int64`.
    let offered =
        if family.name == "permutation" { &[DType::I64, DType::U64] } else { family.dtypes };
    let dtype = request.dtype(dtype::usual(offered), offered)?;
    let made = if family.dtypes.contains(&dtype) { dtype } else { dtype.unsigned() };
    let (generator, key, has_arrays) =
        (state.generator, state.key, parameters.batches().next().is_some());
    let make = |arguments: &[_]| {
        let make = || family.stream(generator, key, made, arguments);
        if has_arrays { py.detach(make) } else { make() }
    };
    // This checks every element, before anything is written.
    let stream = make(&parameters.arguments).map_err(|error| parameters.raise(error))?;

    let end = stream.end().map(|end| [end]);
    if made != dtype && end > Some([1 << 63]) {
        return Err(value_error!("dtype must be uint64 for more than 2^63 entries"));
    } else if request.has_part() && request.size.is_none() && end.is_none() {
        return Err(needs_size());
    }
    request.prefer(parameters.batches().find_map(|(_, array, _)| array.gpu()))?;
    let implied = stream.shape().or(end.as_ref().map(|end| &end[..])).unwrap_or_default();
    let mut target = request.target(py, dtype, implied, stream.vector_len())?;
    if made != dtype {
        target.memory.array = target.memory.array.unsigned();
    }
    parameters.align(&target)?;
    target.refuse_capture()?;

    let (start, taken) = match taken {
        Some(taken) => (0, taken),
        None => state
            .reserve(target.selection.part.whole_len(), stream.vector_len().unwrap_or(1))
            .map(|taken| (taken.start, taken))?,
    };
    target.fill(start, |piece| match piece {
        _ if !has_arrays => Ok(stream.clone()),
        None if target.selection.dropped.is_empty() => Ok(stream.clone()),
        _ => make(&parameters.within(piece.unwrap_or_default()))
            .map_err(|error| parameters.raise(error)),
    })?;
    target.finish(parameters.need_wait).inspect(|_| taken.keep())
}
