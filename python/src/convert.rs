//! Python's integers and shapes as Rust's, with errors that name the argument.

use isorand::array::MAX_RANK;
use isorand::math::with_ieee_defaults;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::error::{type_error, value_error};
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
