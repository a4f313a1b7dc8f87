//! The library's errors as Python's exceptions.

use isorand::DType;
use isorand::array::ArrayError;
use isorand::gpu::GpuError;
use isorand_dynamic::Error;
use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};

use crate::dtype;
use crate::interpreter::interruption;

// This is a `ValueError`.
pyo3::import_exception!(numpy.linalg, LinAlgError);

/// The exception for `error`.
pub fn raise(error: impl Into<Error>) -> PyErr {
    raise_as(error.into(), &[])
}

/// The same, where each parameter is called by the name that the caller knows it by.
pub fn raise_as(error: Error, names: &[(&str, &str)]) -> PyErr {
    let (text, rename) = (error.to_string(), |word: &str| {
        names.iter().find(|(own, _)| *own == word).map(|names| names.1)
    });
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let words = text.split_inclusive(|letter| !is_letter(letter)).flat_map(|piece| {
        let (word, rest) =
            piece.split_at(piece.trim_end_matches(|letter| !is_letter(letter)).len());
        [rename(word).unwrap_or(word), rest]
    });
    let message: String = words.collect();
    match error {
        Error::Typed(isorand::Error::Interrupted) if let Some(raised) = interruption() => raised,
        Error::Typed(
            isorand::Error::OutOfMemory(_) | isorand::Error::Gpu(GpuError::OutOfMemory { .. }),
        ) => PyMemoryError::new_err(message),
        Error::Typed(isorand::Error::Array(ArrayError::Element { error, .. }))
            if error.name == "covariance" =>
        {
            LinAlgError::new_err(message)
        }
        Error::Typed(isorand::Error::Gpu(
            GpuError::HostAndDevice | GpuError::WrongDevice { .. },
        )) => PyValueError::new_err(message),
        Error::Typed(isorand::Error::Gpu(_)) => PyRuntimeError::new_err(message),
        Error::DType { found, offered } => not_offered("dtype", found, offered),
        Error::Kind { .. } => PyTypeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// The exception for the argument `name`, whose dtype is not one of those `offered`.
pub fn not_offered(name: &str, found: DType, offered: &[DType]) -> PyErr {
    let offered: Vec<_> = offered.iter().map(|&dtype| dtype::name(dtype)).collect();
    PyTypeError::new_err(format!(
        "{name} must be {}, got {}",
        offered.join(" or "),
        dtype::name(found)
    ))
}

/// A `ValueError`, with the arguments of `format!`.
macro_rules! value_error {
    ($($message:tt)*) => { pyo3::exceptions::PyValueError::new_err(format!($($message)*)) };
}

/// A `TypeError`, likewise.
macro_rules! type_error {
    ($($message:tt)*) => { pyo3::exceptions::PyTypeError::new_err(format!($($message)*)) };
}

pub(crate) use {type_error, value_error};
