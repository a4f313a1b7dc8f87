//! The library's errors as Python's exceptions.

use isorand::DType;
use isorand::Error::Array;
use isorand::array::ArrayError::Mismatch;
use isorand_dynamic::{Cause, Error, Selection, Signature, numpy_name};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::types::PyTuple;
use pyo3::{PyErr, Python};

use crate::interpreter::interruption;

// This is a `ValueError`.
pyo3::import_exception!(numpy.linalg, LinAlgError);

/// The exception for `error`, with its parameters under the names of the caller's `signature`.
pub fn raise_in(signature: &Signature, error: Error) -> PyErr {
    let is_matrix = error.parameter() == Some("covariance") && !error.index().is_empty();
    let error = signature.rename(error);
    if is_matrix { LinAlgError::new_err(error.to_string()) } else { raise(error) }
}

/// The exception for `error`.
pub fn raise(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    match (&error, error.cause()) {
        (&Error::DType { found, offered }, _) => not_offered("dtype", found, offered),
        (Error::Typed(Array(Mismatch { rule: Selection::BROADCAST, expected, .. })), _) => {
            let size = Python::attach(|py| PyTuple::new(py, expected).map(|size| size.to_string()));
            PyValueError::new_err(format!(
                "Output size {} is not compatible: {error}",
                size.unwrap_or_default()
            ))
        }
        (_, Cause::Interrupted) if let Some(raised) = interruption() => raised,
        (_, Cause::Memory) => PyMemoryError::new_err(error.to_string()),
        (_, Cause::Device) => PyRuntimeError::new_err(error.to_string()),
        (_, Cause::Type) => PyTypeError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// The exception for the argument `name`, whose dtype is not one of those `offered`.
pub fn not_offered(name: &str, found: DType, offered: &[DType]) -> PyErr {
    let offered: Vec<_> = offered.iter().map(|&dtype| numpy_name(dtype)).collect();
    let (offered, found) = (offered.join(" or "), numpy_name(found));
    PyTypeError::new_err(format!("{name} must be {offered}, got {found}"))
}

/// A `ValueError`, with the arguments of `format!`.
macro_rules! value_error {
    ($($message:tt)*) => { pyo3::exceptions::PyValueError::new_err(format!($($message)*)) };
}

/// A `TypeError`, likewise.
macro_rules! type_error {
    ($($message:tt)*) => { pyo3::exceptions::PyTypeError::new_err(format!($($message)*)) };
}

/// Returns such a `ValueError` unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err($crate::error::value_error!($($message)*));
        }
    };
}

pub(crate) use {ensure, type_error, value_error};
