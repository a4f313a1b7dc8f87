//! The arguments `size` and `part`.

use isorand::array::Part;
use isorand_dynamic::Selection;
use pyo3::prelude::*;
use pyo3::types::{PyEllipsis, PySlice, PyTuple};

use crate::error::{raise, type_error, value_error};

/// A shape, from one integer or from several.
pub fn shape(name: &str, size: &Bound<PyAny>) -> PyResult<Vec<u64>> {
    let len = |len: &Bound<PyAny>| match (len.extract::<u64>(), len.hasattr("__index__")) {
        (Ok(len), _) => Ok(len),
        (_, Ok(true)) if len.extract::<i128>().is_ok() => {
            Err(value_error!("{name} must be from 0 to 2^64 - 1 along each axis, got {size}"))
        }
        _ => Err(type_error!("{name} must be an integer or a tuple of them, got {size:?}")),
    };
    if let Ok(len) = size.extract::<u64>() {
        return Ok(vec![len]);
    }
    match size.try_iter() {
        Ok(lens) => lens.take(isorand::array::MAX_RANK + 1).map(|each| len(&each?)).collect(),
        Err(_) => Ok(vec![len(size)?]),
    }
}

/// What `index` picks from an array of the shape `whole`, by NumPy's rules.
pub fn select(whole: &[u64], index: Option<&Bound<PyAny>>) -> PyResult<Selection> {
    let part = Part::whole(whole).map_err(|why| value_error!("size is too large: {why}"))?;
    let (mut selection, mut axis) = (Selection::from(part), 0);
    let Some(index) = index else { return Ok(selection) };
    let entries: Vec<_> =
        index.cast::<PyTuple>().map_or_else(|_| vec![index.clone()], |all| all.iter().collect());
    let ellipses = entries.iter().filter(|entry| entry.is_instance_of::<PyEllipsis>()).count();
    if ellipses > 1 || entries.len() - ellipses > whole.len() {
        return Err(value_error!(
            "part must have no more entries than the shape {whole:?}, and at most one ..., got {index}"
        ));
    }
    for entry in &entries {
        if entry.is_instance_of::<PyEllipsis>() {
            axis += whole.len() + 1 - entries.len();
            continue;
        }
        let (len, bad) = (whole[axis], || {
            type_error!("part must be made of slices, integers and ..., got {index:?}")
        });
        let range = if entry.is_instance_of::<PySlice>() {
            let (start, stop, step): (i128, i128, i128) = entry
                .call_method1("indices", (len,))
                .and_then(|all| all.extract())
                .map_err(|_| bad())?;
            (step == 1)
                .then(|| start as u64..stop.max(start) as u64)
                .ok_or_else(|| value_error!("part must have no step, got {index}"))?
        } else {
            let place = entry.extract::<i128>().map_err(|_| bad())?;
            let at = u64::try_from(if place < 0 { place + i128::from(len) } else { place })
                .ok()
                .filter(|&at| at < len);
            selection.dropped.push(axis);
            at.map(|at| at..at + 1).ok_or_else(|| {
                value_error!("part has the index {place}, and axis {axis} has length {len}")
            })?
        };
        selection.part = selection.part.along(axis, range).map_err(raise)?;
        axis += 1;
    }
    Ok(selection)
}
