//! The argument `part`: what NumPy takes between brackets, less steps, masks and new axes.

use isorand::array::Part;
use isorand::gpu::Gpu;
use isorand_dynamic::{Selection, Slice};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyEllipsis, PyInt, PySlice, PyString, PyTuple};

use crate::borrow::{borrow, open};
use crate::error::{raise, type_error, value_error};
use crate::interpreter::{Object, is_long, run};

/// Its slices, and the GPU of any index array that is on one.
pub fn slices(part: &Object) -> PyResult<(Vec<Slice>, Option<Gpu>)> {
    let bad = |_| {
        type_error!(
            "part must be made of slices, integers, arrays of integers and ..., got {part:?}"
        )
    };
    let mut gpu = None;
    let slice = |entry: Object| {
        if entry.is_instance_of::<PyEllipsis>() {
            return Ok(Slice::Ellipsis);
        } else if entry.is_instance_of::<PySlice>() {
            let field = |name| entry.getattr(name)?.extract::<Option<i128>>().map_err(bad);
            return match field("step")? {
                None | Some(1) => Ok(Slice::Between(field("start")?, field("stop")?)),
                Some(_) => Err(value_error!("part must have no step, got {part}")),
            };
        } else if !has_axes(&entry)? {
            return entry.extract().map(Slice::Index).map_err(bad);
        }
        let memory = borrow("part", &entry, false)?;
        let any = memory.is_on_any_gpu.then(|| open(part.py(), Gpu::current)).transpose()?;
        gpu = gpu.take().or(any).or(memory.array.gpu().cloned());
        Ok(Slice::Array(memory.array))
    };
    let entries =
        part.cast::<PyTuple>().map_or_else(|_| vec![part.clone()], |all| all.iter().collect());
    Ok((entries.into_iter().map(slice).collect::<PyResult<_>>()?, gpu))
}

/// Whether `entry` is a sequence, or an array that is not a single value. A tensor of one element would pass for an integer.
fn has_axes(entry: &Object) -> PyResult<bool> {
    if entry.is_instance_of::<PyInt>() || entry.is_instance_of::<PyString>() {
        return Ok(false);
    }
    match entry.getattr_opt(intern!(entry.py(), "shape"))? {
        Some(shape) => shape.is_truthy(),
        None => Ok(entry.len().is_ok()
            || entry.hasattr("__dlpack__")?
            || entry.hasattr("__cuda_array_interface__")?),
    }
}

/// What `slices` pick from an array of the shape `whole`, by NumPy's rules.
pub fn select(py: Python, whole: &[u64], slices: &[Slice]) -> PyResult<Selection> {
    let whole = Part::whole(whole).map_err(|why| value_error!("size is too large: {why}"))?;
    let is_long = slices.iter().any(|slice| matches!(slice, Slice::Array(array) if is_long(array)));
    run(py, is_long, || Selection::new(whole, slices, true)).map_err(raise)
}
