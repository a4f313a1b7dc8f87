//! A short call with plain numbers and no options. Describing its array in full would take longer than drawing it.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use isorand::{DType, Device, Element};
use isorand_dynamic::{Argument, Family};
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyString};

use crate::dtype;
use crate::error::raise;
use crate::request::Request;
use crate::state::State;

const MOST: usize = 128;

/// The call's result, if it is such a call and nothing is wrong with it.
pub fn draw<'py>(
    state: &State,
    family: &Family,
    values: &Bound<'py, PyDict>,
    size: Option<&Bound<'py, PyAny>>,
    options: &Bound<'py, PyDict>,
) -> Option<Bound<'py, PyAny>> {
    let is_default = |(key, value): (Bound<PyAny>, Bound<PyAny>)| {
        value.is_none() && matches!(text(&key), Some("dtype" | "out"))
    };
    if !options.iter().all(is_default) {
        return None;
    }
    let len = size
        .map_or(Some(1), |size| size.cast_exact::<PyInt>().ok()?.extract().ok())
        .filter(|&len| len <= MOST)?;
    let argument = |(key, value): (Bound<PyAny>, Bound<PyAny>)| {
        let number: Argument = match value.cast::<PyFloat>() {
            Ok(float) => float.value().into(),
            Err(_) => value.cast::<PyInt>().ok()?.extract::<i64>().ok()?.into(),
        };
        Some((family.parameter(text(&key)?)?.name, number))
    };
    let arguments = values.iter().map(argument).collect::<Option<Vec<_>>>()?;
    let stream =
        family.stream(state.generator, state.key, dtype::usual(family.dtypes), &arguments).ok()?;
    let make = maker(stream.dtype()).filter(|_| stream.shape().is_none())?;
    let (taken, mut words) = (state.reserve(len as u64, 1).ok()?, [0; MOST]);
    stream.fill(&Device::cpu().ok()?, taken.start, cast_slice_mut(&mut words[..len])).ok()?;
    make(values.py(), &words[..len], size.is_none()).ok().inspect(|_| taken.keep())
}

/// A request for a few values in a new array on the host, or for a scalar.
pub struct Few {
    len: Option<usize>,
    make: Maker,
}

impl Few {
    /// That of `request`, if it is one and the values are of a default `dtype`.
    pub fn of(request: &Request, dtype: DType) -> Option<Self> {
        let len = match request.size.as_deref() {
            None => None,
            Some(&[len]) if len <= MOST as u64 => Some(len as usize),
            Some(_) => return None,
        };
        request.is_plain().then_some(Self { len, make: maker(dtype)? })
    }

    /// The result whose values `fill` makes.
    pub fn fill<'py, T: Element>(
        self,
        py: Python<'py>,
        fill: impl FnOnce(&mut [T]) -> isorand::Result<()>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (len, mut values) = (self.len.unwrap_or(1), [T::default(); MOST]);
        fill(&mut values[..len]).map_err(raise)?;
        (self.make)(py, &values.map(T::to_pattern)[..len], self.len.is_none())
    }
}

/// The text of a key.
pub fn text<'a>(key: &'a Bound<PyAny>) -> Option<&'a str> {
    key.cast::<PyString>().ok()?.to_str().ok()
}

/// What makes an array, or else a scalar, of some values' bits.
type Maker = for<'py> fn(Python<'py>, &[u64], bool) -> PyResult<Bound<'py, PyAny>>;

fn maker(dtype: DType) -> Option<Maker> {
    match dtype {
        DType::F64 => Some(result::<f64>),
        DType::I64 => Some(result::<i64>),
        _ => None,
    }
}

fn result<'py, T: Pod + numpy::Element + for<'a> IntoPyObject<'a>>(
    py: Python<'py>,
    words: &[u64],
    is_scalar: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let values: &[T] = cast_slice(words);
    if is_scalar {
        values[0].into_bound_py_any(py)
    } else {
        Ok(PyArray1::from_slice(py, values).into_any())
    }
}
