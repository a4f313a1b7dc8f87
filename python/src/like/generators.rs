//! The generators that each call advances.

use isorand::Checkpoint;
use isorand::like::torch::Geometry;
use isorand::like::{numpy as np, torch, torch_cpu};
use isorand_dynamic::like::geometry;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::shared::Shared;
use super::{Result, Values, unknown};
use crate::error::value_error;
use crate::request::{Request, needs_size};

/// A framework's generator. Threads that share one take turns.
#[pyclass(frozen, module = "isorand._native")]
pub struct Framework(Generator);

enum Generator {
    Torch(Shared<torch::Generator>),
    TorchCpu(Box<Shared<torch_cpu::Generator>>),
    Numpy(Shared<np::Generator>),
    Legacy(Box<Shared<np::RandomState>>),
}

#[pymethods]
impl Framework {
    #[new]
    fn new(kind: &str, values: &Bound<PyDict>) -> PyResult<Self> {
        Ok(Self(Generator::new(kind, Values(values))?))
    }

    #[staticmethod]
    fn restore(kind: &str, saved: &[u8]) -> PyResult<Self> {
        let generator = match kind {
            "torch" => Checkpoint::restore(saved).map(Shared::new).map(Generator::Torch),
            "torch_cpu" => {
                Checkpoint::restore(saved).map(Shared::new).map(Box::new).map(Generator::TorchCpu)
            }
            "numpy" => Checkpoint::restore(saved).map(Shared::new).map(Generator::Numpy),
            "numpy_legacy" => {
                Checkpoint::restore(saved).map(Shared::new).map(Box::new).map(Generator::Legacy)
            }
            _ => return Err(unknown(kind).into()),
        };
        Ok(Self(generator.map_err(|why| value_error!("{why}"))?))
    }

    fn save(&self, py: Python) -> Vec<u8> {
        match &self.0 {
            Generator::Torch(generator) => generator.get(py).save().into(),
            Generator::TorchCpu(generator) => generator.get(py).save().into(),
            Generator::Numpy(generator) => generator.get(py).save().into(),
            Generator::Legacy(generator) => generator.get(py).save().into(),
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
        let (values, request) = (Values(values), Request::new(size, options)?);
        if request.has_part() && size.is_none() {
            return Err(needs_size());
        }
        Ok(match &self.0 {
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
        }?)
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
                let seeded = torch::Generator::manual_seed(values.seed()?);
                Self::Torch(Shared::new(
                    gpu.into_iter().fold(seeded, torch::Generator::with_geometry),
                ))
            }
            "torch_cpu" => Self::TorchCpu(
                Shared::new(torch_cpu::Generator::manual_seed(values.seed()?)).into(),
            ),
            "torch_cpu.from_rng_state" => {
                let generator = torch_cpu::Generator::from_rng_state(&values.list("state")?)?;
                Self::TorchCpu(Shared::new(generator).into())
            }
            "numpy" => Self::Numpy(Shared::new(super::numpy::from_state(values)?)),
            "numpy_legacy" => {
                let gauss = values.flagged("has_gauss", "gauss")?;
                let generator =
                    np::RandomState::from_state(values.get("key")?, values.get("pos")?, gauss)?;
                Self::Legacy(Shared::new(generator).into())
            }
            _ => return Err(unknown(kind)),
        })
    }
}
