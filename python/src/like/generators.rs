//! The generators that each call advances.

use std::sync::{Mutex, PoisonError};

use isorand::like::torch::Geometry;
use isorand::like::{numpy as np, torch, torch_cpu};
use isorand::{Checkpoint, Element};
use isorand_dynamic::AnyStream;
use isorand_dynamic::like::geometry;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::PyDict;

use super::{Result, Values, unknown};
use crate::error::value_error;
use crate::request::{Request, needs_size};
use crate::short::Few;

/// A framework's generator. Threads that share one take turns.
#[pyclass(frozen, module = "isorand._native")]
pub struct Framework(Mutex<Generator>);

#[derive(Clone)]
enum Generator {
    Torch(torch::Generator),
    TorchCpu(Box<torch_cpu::Generator>),
    Numpy(np::Generator),
    Legacy(Box<np::RandomState>),
}

#[pymethods]
impl Framework {
    #[new]
    fn new(kind: &str, values: &Bound<PyDict>) -> PyResult<Self> {
        Ok(Self(Mutex::new(Generator::new(kind, Values(values))?)))
    }

    #[staticmethod]
    fn restore(kind: &str, saved: &[u8]) -> PyResult<Self> {
        let generator = match kind {
            "torch" => Checkpoint::restore(saved).map(Generator::Torch),
            "torch_cpu" => Checkpoint::restore(saved).map(Box::new).map(Generator::TorchCpu),
            "numpy" => Checkpoint::restore(saved).map(Generator::Numpy),
            "numpy_legacy" => Checkpoint::restore(saved).map(Box::new).map(Generator::Legacy),
            _ => return Err(unknown(kind).into()),
        };
        Ok(Self(Mutex::new(generator.map_err(|why| value_error!("{why}"))?)))
    }

    fn save(&self, py: Python) -> Vec<u8> {
        match &*self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner) {
            Generator::Torch(generator) => generator.save().into(),
            Generator::TorchCpu(generator) => generator.save().into(),
            Generator::Numpy(generator) => generator.save().into(),
            Generator::Legacy(generator) => generator.save().into(),
        }
    }

    /// Calls `function`. If that fails or is interrupted, the generator stays as it was.
    fn call<'py>(
        &self,
        function: &str,
        values: &Bound<'py, PyDict>,
        size: Option<&Bound<'py, PyAny>>,
        options: &Bound<'py, PyDict>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, values, request) = (values.py(), Values(values), Request::new(size, options)?);
        if request.has_part() && size.is_none() {
            return Err(needs_size());
        }
        let mut held = self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        let mut next = held.clone();
        let result = match &mut next {
            Generator::Torch(generator) => {
                super::torch::on_cuda(generator, function, values, request)
            }
            Generator::TorchCpu(generator) => {
                super::torch::on_cpu(generator, function, values, request)
            }
            Generator::Numpy(generator) => super::numpy::call(generator, function, values, request),
            Generator::Legacy(generator) => {
                super::numpy::call_legacy(generator, function, values, request)
            }
        }?;
        *held = next;
        Ok(result)
    }
}

impl Generator {
    fn new(kind: &str, values: Values) -> Result<Self> {
        Ok(match kind {
            "torch" => {
                let gpu = match values.get::<Option<String>>("geometry") {
                    Ok(name) => name.as_deref().map(geometry).transpose()?,
                    Err(_) => Some(
                        values
                            .get("geometry")
                            .map(|[count, threads]: [u32; 2]| Geometry::new(count, threads))??,
                    ),
                };
                Self::Torch(gpu.into_iter().fold(
                    torch::Generator::manual_seed(values.seed()?),
                    torch::Generator::with_geometry,
                ))
            }
            "torch_cpu" => Self::TorchCpu(torch_cpu::Generator::manual_seed(values.seed()?).into()),
            "torch_cpu.from_rng_state" => {
                Self::TorchCpu(torch_cpu::Generator::from_rng_state(&values.list("state")?)?.into())
            }
            "numpy" => Self::Numpy(super::numpy::from_state(values)?),
            "numpy_legacy" => {
                let gauss = values.flagged("has_gauss", "gauss")?;
                Self::Legacy(
                    np::RandomState::from_state(values.get("key")?, values.get("pos")?, gauss)?
                        .into(),
                )
            }
            _ => return Err(unknown(kind)),
        })
    }
}

/// The array of a stream that a generator has moved past.
pub fn advancing<'py>(
    py: Python<'py>,
    request: Request<'py>,
    (stream, start): (AnyStream, u64),
) -> Result<Bound<'py, PyAny>> {
    let target = request.target(py, stream.dtype(), &[], None)?;
    target.refuse_capture()?;
    target.fill(start, |_| Ok(stream.clone()))?;
    Ok(target.finish(false)?)
}

/// The array that `next` fills, a piece at a time.
pub fn sequential<'py, T: Element>(
    py: Python<'py>,
    request: Request<'py>,
    mut next: impl FnMut(&mut [T]) -> isorand::Result<()> + Send,
) -> Result<Bound<'py, PyAny>> {
    // The last piece takes in any remainder, which gives one long call's values even for PyTorch's blocks of normals.
    const PIECE: usize = 1 << 22;
    if let Some(few) = Few::of(&request, T::DTYPE) {
        return Ok(few.fill(py, next)?);
    }
    let mut target = request.target(py, T::DTYPE, &[], None)?;
    let mut rest = target.as_slice()?;
    while let Some(piece) =
        rest.split_off_mut(..if rest.len() < 2 * PIECE { rest.len() } else { PIECE })
    {
        py.detach(|| next(piece))?;
        if rest.is_empty() {
            break;
        }
        py.check_signals()?;
    }
    Ok(target.finish(false)?)
}

/// The array that `fill` makes in one call. That may be long for even a few values, so it always frees the GIL.
pub fn at_once<'py, T: Element>(
    py: Python<'py>,
    request: Request<'py>,
    fill: impl FnOnce(&mut [T]) -> isorand::Result<()> + Send,
) -> Result<Bound<'py, PyAny>> {
    let mut target = request.target(py, T::DTYPE, &[], None)?;
    let out = target.as_slice()?;
    py.detach(|| fill(out))?;
    Ok(target.finish(false)?)
}
