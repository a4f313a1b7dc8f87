//! What a framework's functions draw from.

use isorand::Checkpoint;
use isorand::like::torch::Geometry;
use isorand::like::{jax, numba, numpy, python, torch, torch_cpu, tvm};

use crate::error::{Error, Result};
use crate::parameter::same_name;

/// A framework's seed, key or generator.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum State {
    /// The seed of cuRAND or of Triton.
    Seed(u64),
    /// A key of JAX's.
    Jax {
        /// The key.
        key: jax::Key,
        /// Whether the usual dtypes have 64 bits, as under `jax_enable_x64`.
        x64: bool,
    },
    /// A key of TVM's, which each call replaces with the next.
    Tvm(tvm::Key),
    /// Some states of Numba's, which share a call's values equally.
    Numba(Vec<numba::State>),
    /// PyTorch's generator on CUDA.
    Torch(torch::Generator),
    /// PyTorch's generator on the CPU.
    TorchCpu(Box<torch_cpu::Generator>),
    /// NumPy's `Generator`.
    Numpy(numpy::Generator),
    /// NumPy's `RandomState`.
    NumpyLegacy(Box<numpy::RandomState>),
    /// Python's `Random`.
    Python(Box<python::Random>),
}

impl State {
    /// The checkpoint of a generator. A seed or a key has none.
    pub fn save(&self) -> Option<Vec<u8>> {
        Some(match self {
            Self::Torch(generator) => generator.save().into(),
            Self::TorchCpu(generator) => generator.save().into(),
            Self::Numpy(generator) => generator.save().into(),
            Self::NumpyLegacy(generator) => generator.save().into(),
            Self::Python(generator) => generator.save().into(),
            _ => return None,
        })
    }

    /// The generator of `framework` that a checkpoint holds.
    ///
    /// # Errors
    ///
    /// If the framework has no generator, or the bytes are no checkpoint of that.
    pub fn restore(framework: &str, saved: &[u8]) -> Result<Self> {
        let known = ["torch", "torch-cpu", "numpy", "numpy-legacy", "python"];
        let restored = match known.iter().position(|own| same_name(framework, own)) {
            Some(0) => Checkpoint::restore(saved).map(Self::Torch),
            Some(1) => Checkpoint::restore(saved).map(Box::new).map(Self::TorchCpu),
            Some(2) => Checkpoint::restore(saved).map(Self::Numpy),
            Some(3) => Checkpoint::restore(saved).map(Box::new).map(Self::NumpyLegacy),
            Some(_) => Checkpoint::restore(saved).map(Box::new).map(Self::Python),
            None => return Err(Error::unknown("generator", framework, known)),
        };
        Ok(restored.map_err(isorand::Error::from)?)
    }
}

/// The GPU model `name`, as [`Geometry::MODELS`] or the driver writes it.
///
/// # Errors
///
/// If there is none.
pub fn geometry(name: &str) -> Result<Geometry> {
    let plain = |name: &str| name.to_ascii_lowercase().replace(['-', '_', ' '], "");
    // The driver's own names, such as "NVIDIA GeForce RTX 4090", start with brands.
    let brands = ["nvidia", "geforce", "tesla"];
    let wanted = brands.iter().fold(plain(name), |name, brand| name.replace(brand, ""));
    let found = Geometry::MODELS.iter().find(|model| plain(model.0) == wanted).map(|model| model.1);
    found.ok_or_else(|| Error::unknown("GPU model", name, Geometry::MODELS.iter().map(|own| own.0)))
}
