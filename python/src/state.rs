//! The state of an `isorand.Rng`, and one call of a distribution on it.

#![allow(unsafe_code)]

use std::num::NonZeroU64;

use isorand::cpu::Cpu;
use isorand::internal::Order;
use isorand::{Device, Key};
use isorand_dynamic::{AnyRng, Call};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

use crate::catalogue::Handle;
use crate::convert::word;
use crate::dtype;
use crate::error::{ensure, raise, raise_in, value_error};
use crate::interpreter::{LONG, Object, run};
use crate::parameters::{Inputs, bind};
use crate::request::Request;
use crate::shuffle::Deck;

/// A key and a position.
#[pyclass(frozen, module = "isorand._native")]
pub struct State(pub AnyRng);

/// The argument of `spawn`.
pub fn n_children(count: &Object) -> PyResult<u64> {
    let count = word("n_children", count)?;
    ensure!(count <= 1 << 24, "n_children must be at most 2^24, got {count}; use derive for more");
    Ok(count)
}

#[pymethods]
impl State {
    #[new]
    fn new(seed: &Object, stream: &Object, generator: &str) -> PyResult<Self> {
        let key = Key { seed: word("seed", seed)?, stream: word("stream", stream)? };
        let generator = generator.parse().map_err(|why| value_error!("{why}, got {generator:?}"));
        Ok(Self(AnyRng::at(generator?, key, 0)))
    }

    #[getter]
    fn seed(&self) -> u64 {
        self.0.key().seed
    }

    #[getter]
    fn stream(&self) -> u64 {
        self.0.key().stream
    }

    #[getter]
    fn generator(&self) -> &'static str {
        self.0.generator().name()
    }

    #[getter]
    fn position(&self) -> u64 {
        self.0.position()
    }

    fn seek(&self, position: &Object) -> PyResult<()> {
        word("position", position).map(|position| self.0.seek(position))
    }

    /// Sets aside `count` positions from the next multiple of `unit` on, and returns the first.
    fn take(&self, count: u64, unit: NonZeroU64) -> PyResult<u64> {
        Ok(self.0.reserve(count, unit.get()).map_err(raise)?.keep())
    }

    fn derive(&self, index: &Object) -> PyResult<Self> {
        Ok(Self(self.0.with_key(self.0.key().derive(word("index", index)?))))
    }

    pub fn spawn<'py>(&self, count: &Object<'py>) -> PyResult<Bound<'py, PyList>> {
        let (children, count) = (PyList::empty(count.py()), n_children(count)?);
        let taken = self.0.reserve(count, 1).map_err(raise)?;
        let child = |position| Self(self.0.with_key(self.0.key().spawned(position)));
        (taken.start..taken.start + count).try_for_each(|at| children.append(child(at)))?;
        taken.keep();
        Ok(children)
    }

    fn save(&self) -> Vec<u8> {
        self.0.save()
    }

    #[staticmethod]
    fn restore(saved: &[u8]) -> PyResult<Self> {
        AnyRng::restore(saved).map(Self).map_err(raise)
    }

    /// Shuffles `x` along `axis`, unless it is no plain list or array, and tells whether it did.
    fn shuffle(&self, x: &Object, axis: isize) -> PyResult<bool> {
        let Some(deck) = Deck::new(x, axis) else { return Ok(false) };
        let (order, taken) = self.0.permutation(deck.len() as u64).map_err(raise)?;
        // SAFETY: it is a permutation of that length.
        unsafe { deck.reorder(Order::Computed(Cpu::new().map_err(raise)?, &order)) }?;
        taken.keep();
        Ok(true)
    }

    /// The next array of `handle`, whose parameters are `values`.
    #[pyo3(signature = (handle, values, size, options, dtype = None, out = None))]
    fn draw<'py>(
        &self,
        handle: &Handle,
        values: &Bound<'py, PyTuple>,
        size: Option<&Object<'py>>,
        options: &Bound<'py, PyDict>,
        dtype: Option<&Object<'py>>,
        out: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        let (py, handle) = (values.py(), &handle.inner);
        let (mut request, mut inputs) = (Request::new(py, size)?, Inputs::default());
        request.read(options, [dtype, out])?;
        let (arguments, refuse) =
            (&mut handle.signature.defaults(), |error| raise_in(&handle.signature, error));
        bind(&handle.signature, values, arguments, |named, value| {
            inputs.take(named, value, &request)
        })?;
        let dtype = request.dtype(dtype::usual(handle.dtypes()), handle.dtypes())?;
        if let Some(len) = request.dense_len() {
            let take = |bytes: &[u8]| request.target(dtype, &[], None)?.holding(py, bytes);
            if let Some(result) = self.0.recall((handle, dtype, arguments), len, take) {
                return result;
            }
        }
        let call = run(py, inputs.are_long, || Call::new(&self.0, handle, dtype, arguments))
            .map_err(refuse)?;

        request.prefer(inputs.gpu.as_ref())?;
        let is_given = request.out().is_some();
        let mut target =
            request.target(dtype, call.shape().unwrap_or_default(), call.vector_len())?;
        let is_long = target.is_long() || inputs.are_long || call.vector_len() >= Some(LONG);
        let (cpu, out) = (Device::cpu().map_err(raise)?, target.output());
        // SAFETY: a target may be written, nothing else uses it, and any argument that overlapped it has been copied.
        let taken =
            run(py, is_long, || unsafe { call.fill(&cpu, out, is_given) }).map_err(refuse)?;
        target.finish(py, inputs.need_wait).inspect(|_| _ = taken.keep())
    }
}
