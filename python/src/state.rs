//! The state of an `isorand.Rng`, and one call of a distribution on it.

#![allow(unsafe_code)]

use std::num::NonZeroU64;

use isorand::cpu::Cpu;
use isorand::internal::Order;
use isorand::{Device, Key, Number};
use isorand_dynamic::{AnyRng, Call, Cause, Error, Signature};
use numpy::PyUntypedArray;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyList, PyTuple};

use crate::catalogue::Handle;
use crate::convert::word;
use crate::dtype;
use crate::error::{ensure, raise, raise_in, value_error};
use crate::interpreter::{LONG, Object, run};
use crate::parameters::{Inputs, bind};
use crate::permuted::permuted;
use crate::request::Request;
use crate::shuffle::Deck;
use crate::target::scalar;

/// A key and a position.
#[pyclass(frozen, module = "isorand._native")]
pub struct State(pub AnyRng);

/// The argument of `spawn`.
fn n_children(count: &Object) -> PyResult<u64> {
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

    fn spawn<'py>(&self, count: &Object<'py>) -> PyResult<Bound<'py, PyList>> {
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

    /// See [`permuted`].
    fn permuted<'py>(
        &self,
        x: &Bound<'py, PyUntypedArray>,
        axis: usize,
    ) -> PyResult<Option<Bound<'py, PyUntypedArray>>> {
        permuted(&self.0, x, axis)
    }

    /// The next array of `handle`, whose parameters are `values`.
    #[pyo3(signature = (handle, values, size, options, dtype = None, out = None))]
    fn draw<'py>(
        this: &Bound<'py, Self>,
        handle: &Bound<'py, Handle>,
        values: &Bound<'py, PyTuple>,
        size: Option<&Object<'py>>,
        options: &Bound<'py, PyDict>,
        dtype: Option<&Object<'py>>,
        out: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        let (py, mut request) = (values.py(), Request::new(values.py(), size)?);
        request.read(options, [dtype, out])?;
        let mut refused = None;
        match (this.get().fill(handle.get(), values, &mut request, &mut refused), refused) {
            (Ok(result), _) => request.typed(result),
            (Err(error), Some(is_finite)) => {
                let arguments = (error, is_finite, this, handle, values, size, options, dtype, out);
                py.import("isorand._refusals")?.call_method1("mend", arguments)
            }
            (Err(error), None) => Err(error),
        }
    }
}

/// Refuses a scale or a shape of -0.0, as NumPy does.
#[inline(always)]
fn refuse_minus_zero(signature: &Signature, values: &Bound<PyTuple>) -> PyResult<()> {
    for ((name, _), value) in signature.given().zip(values.iter_borrowed()) {
        let is_it = value.cast_exact::<PyFloat>().is_ok_and(|x| x.value().to_bits() == 1 << 63);
        let is_refused = is_it && ["scale", "sigma", "shape", "a"].contains(&name);
        ensure!(!is_refused, "{name} must not be negative, got -0.0");
    }
    Ok(())
}

impl State {
    /// [`draw`](Self::draw). If it refuses a value for a result in host memory, `refused` says whether that is finite.
    #[inline(always)]
    fn fill<'py>(
        &self,
        Handle { inner: handle, singles }: &Handle,
        values: &Bound<'py, PyTuple>,
        request: &mut Request<'py>,
        refused: &mut Option<bool>,
    ) -> PyResult<Object<'py>> {
        let (py, mut inputs) = (values.py(), Inputs::default());
        refuse_minus_zero(&handle.signature, values)?;
        let arguments = &mut handle.signature.defaults();
        bind(&handle.signature, values, arguments, |named, value| {
            inputs.take(named, value, request)
        })?;
        let dtype = request.dtype(dtype::usual(handle.dtypes()), handle.dtypes())?;
        if let Some(len) = request.dense_len() {
            let take = |bytes: &[u8]| request.target(dtype, &[], None)?.holding(py, bytes);
            if let Some(result) = self.0.recall((handle, dtype, arguments), len, take) {
                return result;
            }
        }
        if request.is_scalar()
            && let Some(single) = singles.iter().find(|own| own.dtype() == dtype)
            && let Some((word, taken)) = self.0.single(single, arguments)
        {
            return scalar(py, dtype, word).inspect(|_| _ = taken.keep());
        }
        let is_for_host = request.is_for_host(inputs.gpu.is_some());
        let mut refuse = |error: Error| {
            let is_finite = match error.value() {
                Some(Number::Double(x)) => x.is_finite(),
                Some(Number::Single(x)) => x.is_finite(),
                _ => true,
            };
            *refused = (is_for_host && error.cause() == Cause::Value).then_some(is_finite);
            raise_in(&handle.signature, error)
        };
        let call = run(py, inputs.are_long, || Call::new(&self.0, handle, dtype, arguments))
            .map_err(&mut refuse)?;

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
