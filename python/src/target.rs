//! The memory that a call fills, and the Python object that it returns.

#![allow(unsafe_code)]

use bytemuck::bytes_of_mut;
use isorand::DType;
use isorand_dynamic::pieces::count;
use isorand_dynamic::{Numbers, Output, Selection};
use numpy::npyffi::{PY_ARRAY_API, npy_intp};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::{IntoPyObjectExt, intern};

use crate::borrow::Borrowed;
use crate::dtype;
use crate::error::{ensure, raise, value_error};
use crate::interpreter::{LONG, Object, is_long};

type NumPy<'py> = Bound<'py, PyUntypedArray>;

/// Memory that may be written, and that nothing else uses meanwhile. The caller keeps its own `out` from other
/// threads, as it would with NumPy.
pub enum Target<'py> {
    /// Room for one value, which is returned as a Python number.
    Scalar(DType, u64),
    /// A whole array in host memory, which is new.
    Whole(Vec<u64>, NumPy<'py>),
    /// Any other array, whose memory has an axis for each of the whole array's. Without a selection it is that whole
    /// array, in host memory and in row-major order.
    Lent { selection: Option<Selection>, memory: Borrowed, result: Object<'py> },
}

/// A new NumPy array.
pub fn new_array<'py>(py: Python<'py>, shape: &[u64], dtype: DType) -> PyResult<NumPy<'py>> {
    let lens: Result<Vec<npy_intp>, _> = shape.iter().map(|&len| len.try_into()).collect();
    let mut lens = lens.map_err(|_| value_error!("size is too large for one array: {shape:?}"))?;
    let (rank, descr) = (lens.len() as i32, dtype::to_numpy(py, dtype)?.clone().into_dtype_ptr());
    // SAFETY: there are `rank` lengths. Both functions take over the descriptor, and return a new array or else null.
    unsafe {
        let array = match dtype {
            // Not every byte is a valid bool.
            DType::Bool => PY_ARRAY_API.PyArray_Zeros(py, rank, lens.as_mut_ptr(), descr, 0),
            _ => PY_ARRAY_API.PyArray_Empty(py, rank, lens.as_mut_ptr(), descr, 0),
        };
        Ok(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked())
    }
}

impl<'py> Target<'py> {
    /// Whether a fill of it is long, or is on a GPU.
    pub fn is_long(&self) -> bool {
        matches!(self, Self::Whole(shape, _) if count(shape) >= LONG)
            || matches!(self, Self::Lent { memory, .. } if is_long(&memory.array))
    }

    /// Its memory, as the run-time layer takes it.
    #[inline]
    pub fn output(&mut self) -> Output<'_> {
        match self {
            Self::Scalar(of, word) => Output::Whole(&[], &mut bytes_of_mut(word)[..of.size()]),
            Self::Whole(shape, array) => {
                let len = count(shape) as usize * array.dtype().itemsize();
                // SAFETY: those are the bytes of a contiguous array that no Python code has seen yet.
                Output::Whole(shape, unsafe {
                    std::slice::from_raw_parts_mut((*array.as_array_ptr()).fields.data.cast(), len)
                })
            }
            Self::Lent { selection: Some(selection), memory, .. } => {
                Output::Part(selection, &memory.array)
            }
            Self::Lent { memory: Borrowed { array, .. }, .. } => {
                // SAFETY: a target may be written, and nothing else uses it.
                Output::Whole(array.shape(), unsafe { array.bytes_mut() }.expect("it is dense"))
            }
        }
    }

    /// Its bytes, for a generator that makes its values in turn on the CPU.
    pub fn bytes(&mut self) -> PyResult<&mut [u8]> {
        let (selection, out) = match self.output() {
            Output::Whole(_, bytes) => return Ok(bytes),
            Output::Part(selection, out) => (selection, out),
        };
        let is_whole = out.gpu().is_none()
            && count(out.shape()) == selection.part.whole_len()
            && !selection.part.has_indices();
        ensure!(is_whole, "this function is sequential, so it takes no part and no GPU");
        // SAFETY: a target may be written, and nothing else uses it.
        let bytes = unsafe { out.bytes_mut() };
        bytes.ok_or_else(|| value_error!("out must be contiguous, in row-major order"))
    }

    /// What the call returns, once these are its [`bytes`](Self::bytes).
    #[inline(always)]
    pub fn holding(mut self, py: Python<'py>, bytes: &[u8]) -> PyResult<Object<'py>> {
        if let (&Self::Scalar(dtype, _), Ok(word)) = (&self, bytes.try_into()) {
            return scalar(py, dtype, u64::from_ne_bytes(word));
        }
        self.bytes()?.copy_from_slice(bytes);
        self.finish(py, false)
    }

    /// What the call returns. It waits for the GPU if the memory needs that, or the inputs do.
    #[inline]
    pub fn finish(self, py: Python<'py>, inputs_need_wait: bool) -> PyResult<Object<'py>> {
        let (memory, result) = match self {
            Self::Scalar(dtype, word) => return scalar(py, dtype, word),
            Self::Whole(_, array) => return Ok(array.into_any()),
            Self::Lent { memory, result, .. } => (memory, result),
        };
        if let Some(gpu) = memory.array.gpu().filter(|_| memory.needs_wait || inputs_need_wait) {
            py.detach(|| gpu.synchronize()).map_err(raise)?;
        }
        let is_foreign =
            !(result.is_instance_of::<Borrowed>() || result.is_instance_of::<PyUntypedArray>());
        let node = if is_foreign { result.getattr_opt(intern!(py, "grad_fn"))? } else { None };
        if node.is_some_and(|node| !node.is_none()) {
            py.import("isorand._foreign")?.call_method1("cut_history", (&result,))?;
        }
        Ok(result)
    }
}

/// The Python number whose value of `dtype` is at the start of `word`.
#[inline]
pub fn scalar(py: Python, dtype: DType, word: u64) -> PyResult<Object> {
    match dtype {
        DType::F64 => f64::from_bits(word).into_bound_py_any(py),
        DType::I64 => word.cast_signed().into_bound_py_any(py),
        DType::Bool => (word != 0).into_bound_py_any(py),
        _ => match Numbers::of_bytes(dtype, &word.to_ne_bytes()).map_err(raise)? {
            Numbers::Integers(all) => all[0].into_bound_py_any(py),
            Numbers::Floats(all) => all[0].into_bound_py_any(py),
        },
    }
}
