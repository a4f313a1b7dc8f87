//! A generator whose kind is chosen at run time, and which threads may share.

use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use isorand::{Checkpoint, Key, Philox4x32, RangeError, Rng, Threefry4x64};
use isorand_dynamic::{Family, Generator};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::error::{raise, type_error, value_error};
use crate::request::Request;

/// A key and a position.
#[pyclass(frozen, module = "isorand._native")]
pub struct State {
    pub generator: Generator,
    pub key: Key,
    /// It takes no lock, which a fork could leave held.
    position: AtomicU64,
}

/// Positions that a call has set aside. They go back when this is dropped, unless a later call has taken more.
pub struct Taken<'a> {
    pub start: u64,
    position: &'a AtomicU64,
    before_and_after: [u64; 2],
}

impl Taken<'_> {
    pub fn keep(self) {
        std::mem::forget(self);
    }
}

impl Drop for Taken<'_> {
    fn drop(&mut self) {
        let [before, after] = self.before_and_after;
        _ = self.position.compare_exchange(after, before, Relaxed, Relaxed);
    }
}

/// The argument `name`, which is an integer of 64 bits without a sign.
pub fn word(name: &str, value: &Bound<PyAny>) -> PyResult<u64> {
    value.extract().map_err(|error: PyErr| {
        match error.is_instance_of::<pyo3::exceptions::PyOverflowError>(value.py()) {
            true => value_error!("{name} must be from 0 to 2^64 - 1, got {value}"),
            false => type_error!("{name} must be an integer, got {value:?}"),
        }
    })
}

/// The argument of `spawn`.
pub fn n_children(count: &Bound<PyAny>) -> PyResult<u64> {
    match word("n_children", count)? {
        count if count <= 1 << 24 => Ok(count),
        count => {
            Err(value_error!("n_children must be at most 2^24, got {count}; use derive for more"))
        }
    }
}

impl State {
    pub fn at(generator: Generator, key: Key, position: u64) -> Self {
        Self { generator, key, position: position.into() }
    }

    /// Sets aside `count` positions from the next multiple of `unit` on.
    pub fn reserve(&self, count: u64, unit: u64) -> PyResult<Taken<'_>> {
        loop {
            let before = self.position();
            let start = RangeError::check(before, (unit - before % unit) % unit, u64::MAX);
            let after = start.and_then(|start| RangeError::check(start, count, u64::MAX));
            let after = after.map_err(|error| raise(isorand::Error::from(error)))?;
            if self.position.compare_exchange(before, after, Relaxed, Relaxed).is_ok() {
                return Ok(Taken {
                    start: after - count,
                    position: &self.position,
                    before_and_after: [before, after],
                });
            }
        }
    }
}

#[pymethods]
impl State {
    #[new]
    fn new(seed: &Bound<PyAny>, stream: &Bound<PyAny>, generator: &str) -> PyResult<Self> {
        let key = Key { seed: word("seed", seed)?, stream: word("stream", stream)? };
        Ok(Self::at(
            generator.parse().map_err(|error: isorand_dynamic::Error| raise(error))?,
            key,
            0,
        ))
    }

    #[getter]
    fn seed(&self) -> u64 {
        self.key.seed
    }

    #[getter]
    fn stream(&self) -> u64 {
        self.key.stream
    }

    #[getter(generator)]
    fn generator_name(&self) -> &'static str {
        self.generator.name()
    }

    #[getter]
    pub fn position(&self) -> u64 {
        self.position.load(Relaxed)
    }

    fn seek(&self, position: &Bound<PyAny>) -> PyResult<()> {
        word("position", position).map(|position| self.position.store(position, Relaxed))
    }

    /// Sets aside `count` positions from the next multiple of `unit` on, and returns the first.
    fn take(&self, count: u64, unit: NonZeroU64) -> PyResult<u64> {
        let taken = self.reserve(count, unit.get())?;
        let start = taken.start;
        taken.keep();
        Ok(start)
    }

    fn derive(&self, index: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self::at(self.generator, self.key.derive(word("index", index)?), 0))
    }

    pub fn spawn<'py>(&self, count: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        let (children, count) = (PyList::empty(count.py()), n_children(count)?);
        let taken = self.reserve(count, 1)?;
        for position in taken.start..taken.start + count {
            children.append(Self::at(self.generator, self.key.spawned(position), 0))?;
        }
        taken.keep();
        Ok(children)
    }

    pub fn save(&self) -> Vec<u8> {
        match self.generator {
            Generator::Threefry4x64 => {
                Rng::<Threefry4x64>::at(self.key, self.position()).save().into()
            }
            _ => Rng::<Philox4x32>::at(self.key, self.position()).save().into(),
        }
    }

    #[staticmethod]
    pub fn restore(saved: &[u8]) -> PyResult<Self> {
        let threefry = Rng::<Threefry4x64>::restore(saved)
            .map(|rng| Self::at(Generator::Threefry4x64, rng.key(), rng.position()));
        let philox = |_| {
            Rng::<Philox4x32>::restore(saved)
                .map(|rng| Self::at(Generator::Philox4x32, rng.key(), rng.position()))
        };
        threefry.or_else(philox).map_err(|why| value_error!("{why}"))
    }

    fn draw<'py>(
        &self,
        name: &str,
        values: &Bound<'py, PyDict>,
        size: Option<&Bound<'py, PyAny>>,
        options: &Bound<'py, PyDict>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let family = Family::named(name).map_err(raise)?;
        match crate::short::draw(self, family, values, size, options) {
            Some(result) => Ok(result),
            None => crate::draw::draw(self, family, values, Request::new(size, options)?),
        }
    }
}
