//! A traced simulation, and one run of it.

#![allow(unsafe_code)]

use isorand::gpu::Gpu;
use isorand::internal::{Bindings, Failure};
use isorand::uops::{self, Binding, ProgramError};
use isorand::{DType, Device, Error, Key};
use isorand_dynamic::{Foreign, Place};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt};

use super::claim::Claim;
use crate::borrow::{borrow, open};
use crate::convert::word;
use crate::error::{ensure, raise, value_error};
use crate::interpreter::{Object, run_reporting};
use crate::reductions::{Kind, Reduction};
use crate::request;
use crate::state::State;

/// What a run is given.
pub enum Parameter {
    /// A number.
    Scalar(DType),
    /// An array of this name.
    Buffer(String),
    /// A pair of words.
    Key,
    /// A `State`.
    Generator,
    /// A `Reduction` of this name.
    Counter(String),
}

/// A simulation, for one set of types of arguments.
#[pyclass(frozen, module = "isorand._native")]
pub struct Program {
    program: uops::Program,
    parameters: Vec<Parameter>,
    /// Whether it stores to each buffer.
    writes: Vec<bool>,
    draws: Vec<(String, isorand_dynamic::Handle)>,
}

/// The bits of `number`, which is one of Python's that `dtype` holds, or else NumPy's scalar of that dtype.
pub fn bits(number: &Object, dtype: DType) -> PyResult<u64> {
    if let Ok(float) = number.cast::<PyFloat>() {
        return Ok(float.value().to_bits());
    } else if number.is_instance_of::<PyInt>() {
        return number.extract().or_else(|_| number.extract().map(i64::cast_unsigned));
    }
    let bytes = number.call_method0("tobytes")?.cast_into::<PyBytes>()?;
    Ok(match *bytes.as_bytes() {
        [a] => a.into(),
        [a, b] => u16::from_ne_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
        ref all => {
            u64::from_ne_bytes(all.try_into().map_err(|_| value_error!("it is no {dtype}"))?)
        }
    })
}

impl Program {
    pub fn new(
        program: uops::Program,
        parameters: Vec<Parameter>,
        draws: Vec<(String, isorand_dynamic::Handle)>,
    ) -> Self {
        let writes = program.uops().iter().filter_map(|uop| match uop.kind {
            uops::Kind::Global { writable, .. } => Some(writable),
            _ => None,
        });
        Self { writes: writes.collect(), program, parameters, draws }
    }

    /// The memory of each buffer. One that is only read is copied if it has gaps, or overlaps one that is written.
    /// The others are claimed.
    fn buffers(
        &self,
        arguments: &[Object],
        is_on_host: bool,
    ) -> PyResult<(Vec<Foreign>, Vec<Claim>)> {
        let named = self.parameters.iter().zip(arguments).filter_map(|(own, value)| match own {
            Parameter::Buffer(name) => Some((name, value)),
            _ => None,
        });
        let (mut names, mut arrays, mut claims) = (Vec::new(), Vec::new(), Vec::new());
        for ((name, value), &is_written) in named.zip(&self.writes) {
            let memory = borrow(name, value, is_written)?;
            memory.wait(value.py())?;
            names.push(name);
            arrays.push(memory.array);
        }
        for (k, name) in names.iter().enumerate() {
            let (own, is_written) = (&arrays[k], self.writes[k]);
            let meets = |&j: &usize| j != k && self.writes[j] && own.may_overlap(&arrays[j]);
            let (rival, is_away) =
                ((0..arrays.len()).find(meets), is_on_host && own.gpu().is_some());
            let is_dense = own.is_dense() || own.shape().contains(&0);
            if is_written {
                ensure!(
                    is_dense,
                    "{name} is written, so it must be contiguous, in row-major order"
                );
                ensure!(!is_away, "{name} is written and is on a GPU, so the run must be too");
                if let Some(other) = rival {
                    return Err(value_error!(
                        "{name} and {} are both written, and overlap",
                        names[other]
                    ));
                }
                let busy =
                    || value_error!("another run is writing {name}; give each its own slice");
                claims.push(Claim::of(own).ok_or_else(busy)?);
            } else if rival.is_some() || is_away || !is_dense {
                arrays[k] = own.to_host().map_err(raise)?;
            }
        }
        Ok((arrays, claims))
    }

    fn exception(&self, Failure { error, requirement }: Failure) -> PyErr {
        match (&error, requirement) {
            (_, Some(message)) => {
                let draw = self.draws.iter().find(|draw| draw.0 == *message);
                let error = draw.map_or(error.clone().into(), |draw| draw.1.restate(error.into()));
                value_error!("{error}{}", message.find('\n').map_or("", |at| &message[at..]))
            }
            (Error::Program(ProgramError::Failed { message, .. }), _)
                if message.starts_with(OUT_OF_BOUNDS) =>
            {
                PyIndexError::new_err(error.to_string())
            }
            (Error::Program(ProgramError::Race { buffer }), _) => {
                let error = raise(error.clone());
                Python::attach(|py| error.value(py).setattr("_buffer", buffer))
                    .err()
                    .unwrap_or(error)
            }
            _ => raise(error),
        }
    }
}

/// How the tracer starts the message of an index that it checks.
const OUT_OF_BOUNDS: &str = "an index is out of bounds";

#[pymethods]
impl Program {
    #[classattr]
    const OUT_OF_BOUNDS: &str = OUT_OF_BOUNDS;

    fn listing(&self) -> String {
        self.program.to_string()
    }

    /// Runs the items from `start` to `end`, and gives the plain reductions and then any covariance. Now and then it
    /// calls `progress` with the number of items that are done.
    fn run(
        &self,
        py: Python,
        arguments: Vec<Object>,
        start: u64,
        end: u64,
        device: Option<&Object>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Reduction>> {
        ensure!(
            arguments.len() == self.parameters.len(),
            "it takes {} arguments",
            self.parameters.len()
        );
        let place = device.map(request::device).transpose()?;
        let (arrays, _claims) = self.buffers(&arguments, place == Some(Place::Cpu))?;
        let device = match (place, arrays.iter().find_map(Foreign::gpu).map(Gpu::ordinal)) {
            (Some(Place::Cpu), _) | (None, None) => Device::cpu().map_err(raise)?,
            (Some(Place::Gpu(Some(ordinal))), _) | (_, Some(ordinal)) => {
                Device::Gpu(open(py, || Gpu::new(ordinal))?)
            }
            (Some(Place::Gpu(None)), None) => Device::Gpu(open(py, Gpu::current)?),
        };
        let mut counters = Vec::new();
        for (parameter, value) in self.parameters.iter().zip(&arguments) {
            if let Parameter::Counter(name) = parameter {
                let busy = |_| value_error!("{name} is in use, by this run or by another thread");
                counters.push(value.cast::<Reduction>()?.try_borrow_mut().map_err(busy)?);
            }
        }

        let (mut list, mut taken) = (Vec::new(), Vec::new());
        let (mut buffers, mut counted) = (arrays.iter().zip(&self.writes), counters.iter_mut());
        for (parameter, value) in self.parameters.iter().zip(&arguments) {
            list.extend(match parameter {
                &Parameter::Scalar(dtype) => Some(Given::Scalar(dtype, bits(value, dtype)?)),
                Parameter::Buffer(_) => {
                    buffers.next().map(|(array, &is_written)| Given::Buffer(array, is_written))
                }
                Parameter::Key => {
                    let [seed, stream]: [Object; 2] = value.extract()?;
                    Some(Given::Key(Key {
                        seed: word("seed", &seed)?,
                        stream: word("stream", &stream)?,
                    }))
                }
                Parameter::Generator => {
                    let rng = &value.cast::<State>()?.get().0;
                    Some(Given::Generator(
                        rng.key(),
                        taken.push_mut(rng.reserve(end, 1).map_err(raise)?).start,
                    ))
                }
                Parameter::Counter(_) => counted.next().map(|own| Given::Counter(&mut own.0)),
            });
        }
        let outcome = run_reporting(py, progress, || {
            let mut bindings = Bindings::default();
            for given in list {
                given.bind(&mut bindings)?;
            }
            bindings
                .run(&self.program, &device, start..end)
                .map(|outcome| outcome.into_reductions())
        });
        match outcome {
            Ok((partials, covariance)) => {
                taken.into_iter().for_each(|positions| _ = positions.keep());
                let partials = partials.into_iter().map(|own| Kind::Partial(own.into()));
                Ok(partials.chain(covariance.map(Kind::Covariance)).map(Reduction).collect())
            }
            Err(failure) => {
                // A generator that was given twice takes back its last positions first.
                taken.into_iter().rev().for_each(drop);
                Err(self.exception(failure))
            }
        }
    }
}

/// An argument, in a form that may leave the GIL behind.
enum Given<'a> {
    Scalar(DType, u64),
    /// A dense array and whether it is written, as [`Program::buffers`] gives them.
    Buffer(&'a Foreign, bool),
    Key(Key),
    Generator(Key, u64),
    Counter(&'a mut Kind),
}

impl<'a> Given<'a> {
    fn bind(self, bindings: &mut Bindings<'a>) -> isorand::Result<()> {
        match self {
            Self::Scalar(dtype, bits) => bindings.push(Binding::pattern(dtype, bits)),
            // SAFETY: an array that is written is writable and overlaps no other, and no other run writes it. The caller
            // keeps it from its own other threads. Each CUDA stream has been waited for.
            Self::Buffer(array, is_written) => bindings.push(unsafe { array.binding(is_written) }?),
            Self::Key(key) => bindings.key(key),
            Self::Generator(key, position) => bindings.generator(key, position),
            Self::Counter(Kind::Histogram(own)) => bindings.histogram(own),
            Self::Counter(Kind::Quantiles(own)) => bindings.quantiles(own),
            // The run then refuses its number of bindings.
            Self::Counter(_) => {}
        }
        Ok(())
    }
}
