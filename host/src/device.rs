//! A device that is chosen at run time.

use std::fmt;

use crate::cpu::Cpu;
#[cfg(feature = "cuda")]
use crate::gpu::Gpu;
use crate::gpu::Kernel;
use crate::{Element, Output, Result, Stream};

/// The CPU or a GPU, for programs that let their user choose. It exists with or without `cuda`.
///
/// ```
/// use isorand::{Device, Rng, distributions::Uniform};
///
/// let device = Device::cuda(0).or_else(|_| Device::cpu())?;
/// let mut values = [0f64; 8];
/// Rng::new(1).fill(Uniform::standard(), &mut device.output(&mut values))?;
/// # Ok::<(), isorand::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Device {
    /// The CPU, at one vector width.
    Cpu(Cpu),
    /// An NVIDIA GPU.
    #[cfg(feature = "cuda")]
    Gpu(Gpu),
}

impl Device {
    /// The CPU, as [`Cpu::new`] gives it.
    ///
    /// # Errors
    ///
    /// If `ISORAND_SIMD` names no vector width.
    pub fn cpu() -> Result<Self> {
        Cpu::new().map(Self::Cpu)
    }

    /// GPU number `ordinal`.
    ///
    /// # Errors
    ///
    /// If there is no such GPU or no driver, or the build lacks the feature `cuda`.
    pub fn cuda(ordinal: u32) -> Result<Self> {
        cfg_select! {
            feature = "cuda" => { Gpu::new(ordinal).map(Self::Gpu) }
            _ => { Err(crate::gpu::GpuError::NotBuilt { ordinal }.into()) }
        }
    }

    /// An [`Output`] that is computed on this device and ends up in `values`.
    pub fn output<'a, T: Element>(&'a self, values: &'a mut [T]) -> OnDevice<'a, T> {
        OnDevice { device: self, values }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu(cpu) => write!(f, "cpu ({})", cpu.simd()),
            #[cfg(feature = "cuda")]
            Self::Gpu(gpu) => write!(f, "cuda:{} ({})", gpu.ordinal(), gpu.name()),
        }
    }
}

/// Host memory, and the [`Device`] that computes its values.
#[derive(Debug)]
pub struct OnDevice<'a, T> {
    device: &'a Device,
    values: &'a mut [T],
}

impl<T, S> Output<S> for OnDevice<'_, T>
where
    T: Element,
    S: Stream<Value = T> + Kernel<T> + Sync,
{
    fn count(&self) -> u64 {
        self.values.len() as u64
    }

    fn write(&mut self, stream: &S, start: u64) -> Result<()> {
        match self.device {
            Device::Cpu(cpu) => cpu.fill(stream, start, self.values),
            #[cfg(feature = "cuda")]
            Device::Gpu(gpu) => {
                // Starting as far into the buffer as `start` is into its 16 bytes allows wide stores.
                let phase = (start % (16 / size_of::<T>() as u64)) as usize;
                let mut buffer = gpu.zeros(phase + self.values.len())?;
                buffer.slice_mut(phase..)?.write(stream, start)?;
                buffer.slice(phase..)?.copy_to(self.values)
            }
        }
    }
}
