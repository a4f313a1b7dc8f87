//! The parameters of one call, which may be arrays.

use isorand::gpu::Gpu;
use isorand::internal::reserve;
use isorand_dynamic::{Argument, Arguments, Array, Kind, Numbers, Parameter, Signature};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt, PyTuple, PyType};

use crate::borrow::{Lent, borrow, lend, open};
use crate::convert::extract;
use crate::error::{ensure, raise, value_error};
use crate::interpreter::{Object, is_long, run};
use crate::request::Request;

/// What a call must know of its arguments beside their values.
#[derive(Default)]
pub struct Inputs {
    /// The GPU of any that differs from element to element.
    pub gpu: Option<Gpu>,
    /// Whether one is on a CUDA stream that is unknown.
    pub need_wait: bool,
    /// Whether one is large, or on a GPU.
    pub are_long: bool,
}

/// Sets the `arguments` of `signature` that `values` give. Any but a plain number goes to `other`.
#[inline(always)]
pub fn bind(
    signature: &Signature,
    values: &Bound<PyTuple>,
    arguments: &mut Arguments,
    mut other: impl FnMut(Named, &Object) -> PyResult<Argument>,
) -> PyResult<()> {
    let values = values.iter_borrowed();
    ensure!(
        values.len() == signature.given().len(),
        "this call takes {} arguments",
        signature.given().len()
    );
    for (n, (named, value)) in signature.given().zip(values).enumerate() {
        let (is_number, mut set) =
            (named.1.kind.list_rank() == 0, |value| signature.set(arguments, n, value));
        match value.cast_exact::<PyFloat>() {
            Ok(float) if is_number => set(float.value().into()),
            // Python's stable interface gives 64 bits far faster than more.
            _ if is_number
                && value.is_exact_instance_of::<PyInt>()
                && let Ok(small) = value.extract::<i64>() =>
            {
                set(small.into())
            }
            _ if is_number && let Some(number) = number(named.0, &value)? => set(number),
            _ if named.1.is_optional && value.is_none() => {}
            _ => set(other(named, &value)?),
        }
    }
    Ok(())
}

/// The caller's name for a parameter, and the parameter.
type Named = (&'static str, &'static Parameter);

/// An argument of a framework's function, which is a single number unless it is a list.
pub fn single((name, parameter): Named, value: &Object) -> PyResult<Argument> {
    match parameter.kind {
        Kind::Real => extract::<f64>(name, value).map(Into::into),
        Kind::Flag => extract::<bool>(name, value).map(Into::into),
        Kind::Integer => extract::<i128>(name, value).map(Into::into),
        _ => Ok(borrow(name, value, false)?.array.into()),
    }
}

impl Inputs {
    /// An argument as it is before anything is written, and where the result's device can read it.
    pub fn take(&mut self, named: Named, value: &Object, request: &Request) -> PyResult<Argument> {
        let (name, parameter) = named;
        let (py, memory) = match lend(name, value, false)? {
            Lent::Borrowed(memory) => (value.py(), memory),
            Lent::Integers(array) => return integers(&array),
        };
        let (array, out, is_on_host) = (memory.array, request.out(), request.is_on_host());
        let argument =
            run(py, is_long(&array), || array.into_argument(parameter.kind, out, is_on_host))
                .map_err(raise)?;
        let Argument::Foreign(array) = &argument else { return Ok(argument) };
        if self.gpu.is_none() && array.shape().len() > parameter.kind.list_rank() {
            let any = memory.is_on_any_gpu.then(|| open(py, Gpu::current)).transpose()?;
            self.gpu = any.or(array.gpu().cloned());
        }
        self.need_wait |= memory.needs_wait;
        self.are_long |= is_long(array);
        Ok(argument)
    }
}

/// `value`, if it is one of Python's numbers or of NumPy's commonest. An integer is exact if it has at most 128 bits.
fn number(name: &str, value: &Object) -> PyResult<Option<Argument>> {
    static INTEGER: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    static SINGLE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let (py, own) = (value.py(), value.get_type());
    Ok(if value.is_exact_instance_of::<PyUntypedArray>() {
        None
    } else if value.is_instance_of::<PyFloat>() || own.is(SINGLE.import(py, "numpy", "float32")?) {
        Some(extract::<f64>(name, value)?.into())
    } else if value.is_instance_of::<PyInt>() {
        let exact = value.extract::<i128>().map(Argument::from);
        let number = exact.or_else(|_| value.extract::<f64>().map(Argument::from));
        Some(number.map_err(|_| value_error!("{name} is too large"))?)
    } else if let Ok(array) = value.cast::<PyUntypedArray>() {
        // A subclass may refuse to be a plain number, as a quantity with units does.
        match (array.ndim(), array.dtype().kind()) {
            (0, b'f') => Some(value.extract::<f64>()?.into()),
            (0, b'i' | b'u') => {
                Some(py.get_type::<PyInt>().call1((value,))?.extract::<i128>()?.into())
            }
            _ => None,
        }
    } else if own.is_subclass(INTEGER.import(py, "numpy", "integer")?)? {
        value.extract::<i64>().ok().map(Argument::from)
    } else {
        None
    })
}

/// The exact numbers of an array of Python's integers.
fn integers(array: &Bound<PyUntypedArray>) -> PyResult<Argument> {
    let mut all = reserve(array.len()).map_err(raise)?;
    for integer in array.getattr("flat")?.try_iter()? {
        all.push(integer?.extract()?);
    }
    let shape = array.shape().iter().map(|&len| len as u64).collect();
    Ok(Array { shape, numbers: Numbers::Integers(all) }.into_argument())
}
