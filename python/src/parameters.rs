//! The parameters of one call, which may be arrays.

use std::ops::Range;

use isorand::Number;
use isorand_dynamic::{Argument, Error, Family, Foreign, Kind, Numbers, Parameter};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyString};

use crate::borrow::{borrow, copy};
use crate::error::{raise, raise_as, type_error, value_error};
use crate::request::{Request, Target};

pub struct Parameters<'py> {
    /// Each argument, under the catalogue's name for it.
    pub arguments: Vec<(&'static str, Argument)>,
    /// For each, the caller's name, and the last axes that are a list.
    given: Vec<(Bound<'py, PyString>, usize)>,
    /// Whether one is on a CUDA stream that is unknown.
    pub need_wait: bool,
}

impl<'py> Parameters<'py> {
    /// `values`, as they are before anything is written, and where the result's device can read them.
    pub fn new(family: &Family, values: &Bound<'py, PyDict>, request: &Request) -> PyResult<Self> {
        let mut all = Self {
            arguments: Vec::with_capacity(values.len() + 1),
            given: Vec::with_capacity(values.len()),
            need_wait: false,
        };
        for (key, value) in values {
            let key = key.cast_into::<PyString>()?;
            let name = key.to_str()?;
            let parameter = find(family, name)?;
            let argument = if let Ok(float) = value.cast::<PyFloat>() {
                float.value().into()
            } else if value.is_instance_of::<PyInt>() {
                let whole = value
                    .extract::<i128>()
                    .map(Argument::from)
                    .or_else(|_| value.extract::<f64>().map(Argument::from));
                whole.map_err(|_| value_error!("{name} is too large"))?
            } else {
                let mut memory = borrow(name, &value, false)?;
                let is_remote = request.is_on_host() && memory.array.gpu().is_some();
                if is_remote || request.out().is_some_and(|out| out.may_overlap(&memory.array)) {
                    memory = borrow(name, &copy(value.py(), &memory.array)?, false)?;
                }
                all.need_wait |= memory.needs_wait;
                if memory.array.shape().is_empty() {
                    number(&memory.array)?
                } else {
                    memory.array.into()
                }
            };
            all.arguments.push((parameter.name, argument));
            all.given.push((key, rank(parameter)));
        }
        Ok(all)
    }

    /// The exception for `error`, in the caller's names.
    pub fn raise(&self, error: Error) -> PyErr {
        let names = self
            .arguments
            .iter()
            .zip(&self.given)
            .filter_map(|((own, _), (given, _))| Some((*own, given.to_str().ok()?)));
        raise_as(error, &names.collect::<Vec<_>>())
    }

    /// Each array that has axes before any list's: its place among the arguments, and the number of those axes.
    pub fn batches(&self) -> impl Iterator<Item = (usize, &Foreign, usize)> {
        self.arguments.iter().zip(&self.given).enumerate().filter_map(
            |(i, ((_, argument), (_, rank)))| match argument {
                Argument::Foreign(array) if array.shape().len() > *rank => {
                    Some((i, array, array.shape().len() - rank))
                }
                _ => None,
            },
        )
    }

    /// Gives each array an axis for each of the batch of `target`, against which it must broadcast.
    pub fn align(&mut self, target: &Target) -> PyResult<()> {
        let aligned = |(i, array, mut left): (usize, &Foreign, usize)| {
            let (mut aligned, lens, mut fits) = (array.clone(), target.memory.array.shape(), true);
            for axis in (0..target.batch_rank()).rev() {
                if left == 0 || target.selection.dropped.contains(&axis) {
                    aligned.insert_axis(left);
                } else {
                    left -= 1;
                    fits &= [1, lens[axis]].contains(&array.shape()[left]);
                }
            }
            let mismatch = || {
                value_error!(
                    "{} has the shape {:?}, which does not broadcast to the result's {:?}",
                    self.given[i].0,
                    array.shape(),
                    target.selection.shape()
                )
            };
            if fits && left == 0 { Ok((i, aligned)) } else { Err(mismatch()) }
        };
        for (i, array) in self.batches().map(aligned).collect::<PyResult<Vec<_>>>()? {
            self.arguments[i].1 = array.into();
        }
        Ok(())
    }

    /// The aligned arguments of a piece.
    pub fn within(&self, piece: &[Range<u64>]) -> Vec<(&'static str, Argument)> {
        let mut arguments = self.arguments.clone();
        for (i, array, _) in self.batches() {
            let (mut narrow, axes) = (array.clone(), piece.iter().zip(array.shape()).enumerate());
            axes.filter(|(_, (_, len))| **len != 1)
                .for_each(|(axis, (range, _))| narrow.narrow(axis, range.clone()));
            arguments[i].1 = narrow.into();
        }
        arguments
    }
}

/// The number that an array without axes holds.
fn number(array: &Foreign) -> PyResult<Argument> {
    Ok(Argument::Number(match array.to_array().map_err(raise)?.numbers {
        Numbers::Floats(floats) => Number::from(floats[0]),
        Numbers::Integers(integers) => integers[0].into(),
    }))
}

/// The number of last axes that make one list of the parameter `name` of `distribution`.
#[pyfunction]
pub fn list_rank(distribution: &str, name: &str) -> PyResult<usize> {
    Ok(rank(find(Family::named(distribution).map_err(raise)?, name)?))
}

fn find(family: &Family, name: &str) -> PyResult<&'static Parameter> {
    family.parameter(name).ok_or_else(|| type_error!("{} has no parameter {name}", family.name))
}

fn rank(parameter: &Parameter) -> usize {
    match parameter.kind {
        Kind::Reals => 1,
        Kind::Matrix => 2,
        _ => 0,
    }
}
