//! Python's integers, shapes and slices as Rust's, with errors that name the argument.

use isorand::array::{MAX_RANK, Part};
use isorand::math::with_ieee_defaults;
use isorand_dynamic::{Selection, Slice};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyEllipsis, PySlice, PyTuple};

use crate::error::{raise, type_error, value_error};
use crate::interpreter::Object;

/// The argument `name`, as any `T`.
pub fn extract<'py, T: FromPyObjectOwned<'py>>(name: &str, value: &Object<'py>) -> PyResult<T> {
    let py = value.py();
    with_ieee_defaults(|| value.extract()).map_err(|error: T::Error| {
        let error: PyErr = error.into();
        match (error.is_instance_of::<PyTypeError>(py), error.is_instance_of::<PyValueError>(py)) {
            (true, _) => type_error!("{name} has the wrong type: {}", error.value(py)),
            (_, true) => value_error!("{name} is malformed: {}", error.value(py)),
            _ => value_error!("{name} is out of range: {value:?}"),
        }
    })
}

/// The argument `name`, which is an integer of 64 bits without a sign.
pub fn word(name: &str, value: &Object) -> PyResult<u64> {
    value.extract().map_err(|why: PyErr| match why.is_instance_of::<PyOverflowError>(value.py()) {
        true => value_error!("{name} must be from 0 to 2^64 - 1, got {value}"),
        false => type_error!("{name} must be an integer, got {value:?}"),
    })
}

/// The argument `size`, which is one integer or several.
pub fn shape(size: &Object) -> PyResult<Vec<u64>> {
    let len = |len: &Object| {
        len.extract().map_err(|_: PyErr| match len.extract::<i128>() {
            Ok(_) => value_error!("size must be from 0 to 2^64 - 1 along each axis, got {size}"),
            Err(_) => type_error!("size must be an integer or a tuple of them, got {size:?}"),
        })
    };
    if !size.is_instance_of::<PyTuple>()
        && let Ok(len) = size.extract()
    {
        return Ok(vec![len]);
    }
    match size.try_iter() {
        Ok(lens) => lens.take(MAX_RANK + 1).map(|each| len(&each?)).collect(),
        Err(_) => Ok(vec![len(size)?]),
    }
}

/// What the argument `part` picks from an array of the shape `whole`, by NumPy's rules.
pub fn select(whole: &[u64], part: Option<&Object>) -> PyResult<Selection> {
    let whole = Part::whole(whole).map_err(|why| value_error!("size is too large: {why}"))?;
    let Some(part) = part else { return Ok(whole.into()) };
    let bad = |_| type_error!("part must be made of slices, integers and ..., got {part:?}");
    let slice = |entry: Object| {
        if entry.is_instance_of::<PyEllipsis>() {
            return Ok(Slice::Ellipsis);
        } else if !entry.is_instance_of::<PySlice>() {
            return entry.extract().map(Slice::Index).map_err(bad);
        }
        let field = |name| entry.getattr(name)?.extract::<Option<i128>>().map_err(bad);
        match field("step")? {
            None | Some(1) => Ok(Slice::Between(field("start")?, field("stop")?)),
            Some(_) => Err(value_error!("part must have no step, got {part}")),
        }
    };
    let entries =
        part.cast::<PyTuple>().map_or_else(|_| vec![part.clone()], |all| all.iter().collect());
    let slices: Vec<_> = entries.into_iter().map(slice).collect::<PyResult<_>>()?;
    Selection::new(whole, &slices, true).map_err(raise)
}
