//! The frameworks' streams. `isorand.like` gives each function its signature, and passes its arguments by name.

mod generators;
mod numpy;
mod python;
mod shared;
mod streams;
mod torch;

pub use generators::Framework;
use isorand::math::with_ieee_defaults;
use isorand::{DType, Element};
use isorand_dynamic::Error;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
pub use python::Mersenne;
pub use streams::framework;

use crate::borrow::borrow;
use crate::error::{raise, type_error, value_error};
use crate::interpreter::{is_long, run};
use crate::short::text;

/// The arguments of one call.
#[derive(Clone, Copy)]
struct Values<'a, 'py>(&'a Bound<'py, PyDict>);

impl<'py> Values<'_, 'py> {
    fn get<T: FromPyObjectOwned<'py>>(self, name: &str) -> PyResult<T> {
        // There are few, so a search takes less time than making a key to look up.
        let entry = self.0.iter().find(|(key, _)| text(key) == Some(name));
        let (_, value) = entry.ok_or_else(|| value_error!("{name} is missing"))?;
        // Extraction rounds a float that is wanted as an `f32`.
        with_ieee_defaults(|| value.extract()).map_err(|error: T::Error| match error.into() {
            error if error.is_instance_of::<PyTypeError>(value.py()) => {
                type_error!("{name} has the wrong type: {}", error.value(value.py()))
            }
            error if error.is_instance_of::<PyValueError>(value.py()) => {
                value_error!("{name} is malformed: {}", error.value(value.py()))
            }
            _ => value_error!("{name} is out of range: {value:?}"),
        })
    }

    /// The entry `name`, if the entry `flag` is set.
    fn flagged<T: FromPyObjectOwned<'py>>(self, flag: &str, name: &str) -> PyResult<Option<T>> {
        match self.get::<u32>(flag)? {
            0 => Ok(None),
            1 => self.get(name).map(Some),
            other => Err(value_error!("{flag} must be 0 or 1, got {other}")),
        }
    }

    /// The dtype of an array.
    fn dtype(self, name: &str) -> PyResult<Option<DType>> {
        Ok(Some(borrow(name, &self.get(name)?, false)?.array.dtype()))
    }

    /// A copy of the elements of an array of `T`.
    fn list<T: Element>(self, name: &str) -> Result<Vec<T>> {
        let array = borrow(name, &self.get(name)?, false)?.array;
        Ok(run(self.0.py(), is_long(&array), || Ok::<_, Error>(array.view::<T>()?.to_vec()?))?)
    }

    /// The bits of a seed that may be an `i64` or a `u64`.
    fn seed(self) -> PyResult<u64> {
        self.get("seed").or_else(|_| self.get("seed").map(i64::cast_unsigned))
    }
}

/// The exceptions of the library and of Python, so that `?` takes either.
struct Raised(PyErr);

type Result<T> = std::result::Result<T, Raised>;

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for Raised {
    fn from(error: Error) -> Self {
        Self(raise(error))
    }
}

impl From<isorand::Error> for Raised {
    fn from(error: isorand::Error) -> Self {
        Self(raise(error))
    }
}

impl From<isorand::ParameterError> for Raised {
    fn from(error: isorand::ParameterError) -> Self {
        Self(raise(error))
    }
}

impl From<Raised> for PyErr {
    fn from(raised: Raised) -> Self {
        raised.0
    }
}

fn unknown(function: &str) -> Raised {
    value_error!("there is no function {function}").into()
}
