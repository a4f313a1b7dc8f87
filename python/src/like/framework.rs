//! A framework's state as a Python object, and the calls of its functions.

#![allow(unsafe_code)]

use bytemuck::cast_slice;
use isorand::internal::{Order, collect};
use isorand::like::tvm;
use isorand::{DType, Device};
use isorand_dynamic::like::{Access, Call, Context, State};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::shared::Shared;
use crate::catalogue::Function;
use crate::convert::{extract, word};
use crate::error::{ensure, raise, raise_in, type_error};
use crate::interpreter::{LONG, Object, run};
use crate::parameters::{bind, single};
use crate::request::Request;
use crate::shuffle::Deck;

type Values<'py> = Bound<'py, PyTuple>;

/// A framework's seed, key or generator. Threads that share one take turns.
#[pyclass(frozen, module = "isorand._native")]
pub struct Framework(Shared);

impl From<State> for Framework {
    fn from(state: State) -> Self {
        Self(Shared(state.into()))
    }
}

/// Evaluates `$body` on the state of `$framework`, which must match `$state`.
macro_rules! with_state {
    ($framework:expr, $py:expr, $state:pat => $body:expr) => {
        match &mut *$framework.0.lock($py) {
            $state => $body,
            _ => Err(type_error!("this framework has no such method")),
        }
    };
}

#[pymethods]
impl Framework {
    #[staticmethod]
    fn restore(framework: &str, saved: &[u8]) -> PyResult<Self> {
        State::restore(framework, saved).map(Self::from).map_err(raise)
    }

    fn save(&self, py: Python) -> Option<Vec<u8>> {
        self.0.lock(py).save()
    }

    fn tvm_split(&self, py: Python) -> PyResult<([u64; 10], [u64; 10])> {
        let (left, right) =
            with_state!(self, py, State::Tvm(key) => Ok(tvm::threefry_split(*key)))?;
        Ok((left.words(), right.words()))
    }

    fn tvm_words(&self, py: Python) -> PyResult<[u64; 10]> {
        with_state!(self, py, State::Tvm(key) => Ok(key.words()))
    }

    fn numba_words<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let words = with_state!(self, py, State::Numba(all) => collect(all.iter().map(|state| [state.s0, state.s1])).map_err(raise));
        Ok(words?.into_flattened().into_pyarray(py).into_any())
    }

    fn fold_in(&self, data: &Object) -> PyResult<[u32; 2]> {
        let (py, data) = (data.py(), extract("data", data)?);
        with_state!(self, py, State::Jax { key, .. } => Ok(key.fold_in(data).key_data()))
    }

    fn split_nth(&self, num: &Object, index: &Object) -> PyResult<[u32; 2]> {
        let (py, num, index) = (num.py(), extract("num", num)?, extract("index", index)?);
        with_state!(self, py, State::Jax { key, .. } => Ok(key.split_nth(num, index).map_err(raise)?.key_data()))
    }

    fn advance(&self, py: Python, delta: [u64; 4]) -> PyResult<()> {
        with_state!(self, py, State::Numpy(generator) => { generator.advance_wide(delta); Ok(()) })
    }

    fn jumped(&self, py: Python, jumps: u128) -> PyResult<Self> {
        with_state!(self, py, State::Numpy(generator) => Ok(State::Numpy(generator.jumped(jumps)).into()))
    }

    fn get_offset(&self, py: Python) -> PyResult<u64> {
        with_state!(self, py, State::Torch(generator) => Ok(generator.get_offset()))
    }

    fn set_offset(&self, offset: &Object) -> PyResult<()> {
        let (py, offset) = (offset.py(), word("offset", offset)?);
        with_state!(self, py, State::Torch(generator) => generator.set_offset(offset).map_err(raise))
    }

    /// The `n` values `of` a function that lists them, given `all` its arguments.
    fn listed<'py>(&self, of: &Function, all: &Values<'py>, n: &Object) -> PyResult<Object<'py>> {
        Ok(self.list(of, all, extract("n", n)?)?.into_pyarray(all.py()).into_any())
    }

    /// Shuffles `x` along `axis` by this `permutation`, unless it is no plain list or array, and tells whether it did.
    fn shuffle(&self, permutation: &Function, x: &Object, axis: isize) -> PyResult<bool> {
        ensure!(permutation.inner.names.contains(&"shuffle"), "this function is no permutation");
        let Some(deck) = Deck::new(x, axis) else { return Ok(false) };
        let order = self.list(permutation, &PyTuple::empty(x.py()), deck.len())?;
        // SAFETY: each function of that name lists a permutation of that length.
        unsafe { deck.reorder(Order::Listed(cast_slice(&order))) }.map(|()| true)
    }

    /// The array of `function`, whose parameters are `values`.
    #[pyo3(signature = (function, values, size, options, dtype = None))]
    fn call<'py>(
        &self,
        function: &Function,
        values: &Values<'py>,
        size: Option<&Object<'py>>,
        options: &Bound<'py, PyDict>,
        dtype: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        let (py, mut request) = (values.py(), Request::new(values.py(), size)?);
        request.read(options, [dtype, None])?;
        let dtype = request.dtype.map(|own| request.dtype(own, function.inner.dtypes));
        let (call, len) =
            (self.call_of(function, values, dtype.transpose()?)?, request.whole_len()?);
        let (cpu, refuse) = (Device::cpu().map_err(raise)?, |e| raise_in(&function.signature, e));
        if call.access == Access::Seeks && !(len < LONG && request.is_plain()) {
            let mut state = self.0.lock(py);
            let before = state.clone();
            let ((stream, start), after) =
                (call.stream(&mut state, len).map_err(refuse)?, state.clone());
            drop(state);
            let mut fill = || {
                let mut target = request.target(call.dtype, &[], None)?;
                let (is_long, out) = (target.is_long(), target.output());
                (after != before).then(|| out.refuse_capture()).transpose().map_err(raise)?;
                // SAFETY: a target may be written, and nothing else uses it.
                let filled = run(py, is_long, || unsafe { stream.fill_output(&cpu, start, out) });
                filled.map_err(refuse).and_then(|()| target.finish(py, false))
            };
            return fill().inspect_err(|_| _ = self.0.replace_if(py, &after, before.clone()));
        }
        let mut target = request.target(call.dtype, &[], None)?;
        let fill = |state: &mut State, out: &mut [u8]| call.fill(state, Context::new(&cpu), out);
        // A call that is made at once may be long for even a few values.
        let (is_at_once, out) = (call.access == Access::AtOnce, target.bytes()?);
        if !is_at_once && len < LONG {
            fill(&mut self.0.lock(py), out).map_err(refuse)?;
        } else if is_at_once || !self.0.in_pieces(py, out, call.dtype.size(), &fill)? {
            self.0.at_once(py, true, |state| fill(state, out)).map_err(refuse)?;
        }
        target.finish(py, false)
    }
}

impl Framework {
    fn list(&self, of: &Function, all: &Values, len: usize) -> PyResult<Vec<i64>> {
        let (call, cpu) = (self.call_of(of, all, None)?, Device::cpu().map_err(raise)?);
        let is_long = len as u64 >= LONG || !all.is_empty();
        let list = self.0.at_once(all.py(), is_long, |state| call.list(state, &cpu, len));
        list.map_err(|error| raise_in(&of.signature, error))
    }

    #[inline(always)]
    fn call_of(&self, of: &Function, values: &Values, dtype: Option<DType>) -> PyResult<Call> {
        let mut arguments = of.signature.defaults();
        bind(&of.signature, values, &mut arguments, single)?;
        of.inner.call(&self.0.lock(values.py()), arguments, dtype).map_err(raise)
    }
}
