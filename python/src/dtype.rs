//! Dtypes, as NumPy and DLPack name them.

use dlpark::ffi::{DLDataType, DLDataTypeCode};
use isorand::DType;
use isorand_dynamic::dlpack::DataType;
use isorand_dynamic::numpy_name;
use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::error::ensure;

/// The dtypes that there are.
pub const KNOWN: &str = "bools, integers or floats of up to 64 bits, in this machine's byte order";

/// NumPy's letter for the kind of `dtype`.
fn kind(dtype: DType) -> u8 {
    match dtype {
        DType::Bool => b'b',
        DType::Bf16 => b'V',
        _ if dtype.is_float() => b'f',
        _ if dtype.is_signed() => b'i',
        _ => b'u',
    }
}

/// NumPy's default among the dtypes that are `offered`, or else the first.
pub fn usual(offered: &[DType]) -> DType {
    [DType::F64, DType::I64].into_iter().find(|dtype| offered.contains(dtype)).unwrap_or(offered[0])
}

pub fn to_dlpack(dtype: DType) -> DLDataType {
    let DataType { code, bits, .. } = dtype.into();
    DLDataType::scalar(DLDataTypeCode(code), bits)
}

/// The dtype that `descr` is, in this machine's byte order.
pub fn from_numpy(descr: &Bound<PyArrayDescr>) -> Option<DType> {
    let found = (descr.kind(), descr.itemsize());
    let is_it = |&dtype: &DType| (kind(dtype), dtype.size()) == found;
    let dtype = DType::ALL.into_iter().find(is_it)?;
    // NumPy has no bf16 of its own, and files every added type under one letter.
    let is_known = dtype != DType::Bf16 || descr.to_string() == "bfloat16";
    (is_known && descr.is_native_byteorder() != Some(false)).then_some(dtype)
}

pub fn to_numpy(py: Python<'_>, dtype: DType) -> PyResult<&Bound<'_, PyArrayDescr>> {
    static MADE: [PyOnceLock<Py<PyArrayDescr>>; DType::ALL.len()] =
        [const { PyOnceLock::new() }; _];
    let lacking = "NumPy has no dtype bfloat16: install ml_dtypes, or give a tensor as out";
    let make = || match dtype == DType::Bf16 && py.import("ml_dtypes").is_err() {
        true => Err(PyTypeError::new_err(lacking)),
        false => PyArrayDescr::new(py, numpy_name(dtype)).map(Bound::unbind),
    };
    Ok(MADE[dtype as usize].get_or_try_init(py, make)?.bind(py))
}

/// The dtype that a caller names: as NumPy takes it, as `"bfloat16"`, or as PyTorch's.
pub fn parse(given: &Bound<PyAny>) -> PyResult<DType> {
    let descr = PyArrayDescr::new(given.py(), given).ok();
    if let Some(dtype) = descr.as_ref().and_then(from_numpy) {
        return Ok(dtype);
    }
    let is_swapped = descr.is_some_and(|descr| descr.is_native_byteorder() == Some(false));
    ensure!(!is_swapped, "dtype must be in this machine's byte order, got {given}");
    let text = given.to_string();
    let found = DType::ALL.into_iter().find(|&own| numpy_name(own) == text.replace("torch.", ""));
    found.ok_or_else(|| PyTypeError::new_err(format!("dtype must be one of {KNOWN}, got {text}")))
}

/// NumPy's own object for the dtype that a caller names.
#[pyfunction]
pub fn numpy_dtype<'py>(given: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArrayDescr>> {
    to_numpy(given.py(), parse(given)?).cloned()
}
