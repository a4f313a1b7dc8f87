//! The parameters of one call, which may be arrays.

use isorand::gpu::Gpu;
use isorand::internal::reserve;
use isorand_dynamic::{Argument, Array, Error, Family, Foreign, Numbers, Parameter};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyString};

use crate::borrow::{Lent, lend, open};
use crate::error::{raise, raise_as, type_error, value_error};
use crate::interpreter::{is_long, run};
use crate::request::Request;

/// What a call must know of its parameters beside their values.
#[derive(Default)]
pub struct Parameters<'py> {
    /// The catalogue's name for each, and the caller's.
    names: Vec<(&'static str, Bound<'py, PyString>)>,
    /// The GPU of any that differs from element to element.
    pub gpu: Option<Gpu>,
    /// Whether one is on a CUDA stream that is unknown.
    pub need_wait: bool,
    /// Whether one is large, or on a GPU.
    pub are_long: bool,
}

/// Each argument, under the catalogue's name for it.
type Arguments = Vec<(&'static str, Argument)>;

impl<'py> Parameters<'py> {
    /// `values`, as they are before anything is written, and where the result's device can read them.
    pub fn new(
        family: &Family,
        values: &Bound<'py, PyDict>,
        request: &Request,
    ) -> PyResult<(Self, Arguments)> {
        let (mut all, mut arguments) = (Self::default(), Vec::with_capacity(values.len() + 1));
        for (key, value) in values {
            let key = key.cast_into::<PyString>()?;
            let parameter = find(family, key.to_str()?)?;
            arguments
                .push((parameter.name, all.convert(parameter, key.to_str()?, &value, request)?));
            all.names.push((parameter.name, key));
        }
        Ok((all, arguments))
    }

    fn convert(
        &mut self,
        parameter: &Parameter,
        name: &str,
        value: &Bound<PyAny>,
        request: &Request,
    ) -> PyResult<Argument> {
        if let Ok(float) = value.cast::<PyFloat>() {
            return Ok(float.value().into());
        } else if value.is_instance_of::<PyInt>() {
            let whole = value.extract::<i128>().map(Argument::from);
            let whole = whole.or_else(|_| value.extract::<f64>().map(Argument::from));
            return whole.map_err(|_| value_error!("{name} is too large"));
        }
        let (py, memory) = match lend(name, value, false)? {
            Lent::Memory(memory) => (value.py(), memory),
            Lent::Integers(array) => return integers(&array),
        };
        let mut array = memory.array;
        if array.shape().is_empty() {
            return number(py, &array);
        }
        let is_remote = request.is_on_host() && array.gpu().is_some();
        if is_remote || request.out().is_some_and(|out| out.may_overlap(&array)) {
            array = run(py, is_long(&array), || array.to_host()).map_err(raise)?;
        }
        if self.gpu.is_none() && array.shape().len() > parameter.kind.list_rank() {
            let any = memory.is_on_any_gpu.then(|| open(py, Gpu::current)).transpose()?;
            self.gpu = any.or(array.gpu().cloned());
        }
        self.need_wait |= memory.needs_wait;
        self.are_long |= is_long(&array);
        Ok(array.into())
    }

    /// The exception for `error`, in the caller's names.
    pub fn raise(&self, error: Error) -> PyErr {
        let names = self.names.iter().filter_map(|(own, given)| Some((*own, given.to_str().ok()?)));
        raise_as(error, &names.collect::<Vec<_>>())
    }
}

/// The number that an array without axes holds.
fn number(py: Python, array: &Foreign) -> PyResult<Argument> {
    let array = run(py, is_long(array), || array.to_array()).map_err(raise)?;
    Ok(Argument::Number(array.numbers.nth(0)))
}

/// The exact numbers of an array of Python's integers.
fn integers(array: &Bound<PyUntypedArray>) -> PyResult<Argument> {
    let mut all = reserve(array.len()).map_err(raise)?;
    for integer in array.getattr("flat")?.try_iter()? {
        all.push(integer?.extract()?);
    }
    let shape = array.shape().iter().map(|&len| len as u64).collect();
    Ok(match array.ndim() {
        0 => Argument::Number(Numbers::Integers(all).nth(0)),
        _ => Array { shape, numbers: Numbers::Integers(all) }.into(),
    })
}

/// The number of last axes that make one list of the parameter `name` of `distribution`.
#[pyfunction]
pub fn list_rank(distribution: &str, name: &str) -> PyResult<usize> {
    Ok(find(Family::named(distribution).map_err(raise)?, name)?.kind.list_rank())
}

fn find(family: &Family, name: &str) -> PyResult<&'static Parameter> {
    family.parameter(name).ok_or_else(|| type_error!("{} has no parameter {name}", family.name))
}
