//! Numba's states in device memory, and the kernels that draw from them.

use isorand_core::like::numba::{Draw, State, StateWords};

use super::{Argument, Buffer, Gpu, Kernel, SliceMut};
use crate::{DType, Element, Result};

#[derive(Debug)]
pub struct DeviceStates {
    words: Buffer<u64>,
    /// The CUDA stream that used them last.
    gpu: Gpu,
}

impl DeviceStates {
    /// Takes two words for each state.
    pub fn new(words: Buffer<u64>) -> Self {
        Self { gpu: words.gpu().clone(), words }
    }

    pub fn words(&self) -> &Buffer<u64> {
        &self.words
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn len(&self) -> usize {
        self.words.len() / 2
    }

    /// Queues the making of `first` and the subsequences after it.
    pub fn init(&mut self, first: State, gpu: &Gpu) -> Result<()> {
        self.move_to(gpu)?;
        StateWords(first).launch(0, &mut self.words.as_slice_mut().on(gpu)?)
    }

    /// Queues `each` draws from every state, which must be as many as `out` holds.
    pub fn draw<D: Draw<T>, T: Element>(
        &mut self,
        each: usize,
        out: &mut SliceMut<'_, T>,
    ) -> Result<()> {
        let out = out.as_slice();
        assert_eq!(self.len().checked_mul(each), Some(out.len()));
        self.move_to(out.gpu())?;
        if out.is_empty() {
            return Ok(());
        }
        // `Draw` is sealed, and these tell its implementations apart.
        let entry = match (D::STEPS, T::DTYPE) {
            (1, DType::F32) => entry!("numba", uniform_f32),
            (1, DType::F64) => entry!("numba", uniform_f64),
            (_, DType::F32) => entry!("numba", normal_f32),
            (_, DType::F64) => entry!("numba", normal_f64),
            _ => entry!("numba", next_u64),
        };
        let values = [self.words.address(), self.len() as u64, out.address(), each as u64];
        let (kernel, shape) = (self.gpu.function(entry)?, self.gpu.shape_for(self.len() as u64));
        // SAFETY: those are the parameters of the kernel for `T`. It writes the states and `out`
        // alone, which have those lengths, are on this device and are borrowed mutably.
        unsafe { self.gpu.launch(&kernel, shape, &values.each_ref().map(Argument::new)) }
    }

    /// Orders the work to come on the stream of `gpu` after that on the last one.
    fn move_to(&mut self, gpu: &Gpu) -> Result<()> {
        self.words.as_slice().on(gpu)?;
        if gpu.raw_stream() != self.gpu.raw_stream() {
            self.gpu.synchronize()?;
        }
        self.gpu = gpu.clone();
        Ok(())
    }
}
