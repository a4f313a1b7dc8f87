//! Numba's states in device memory, and the kernels that draw from them.

#![allow(unsafe_code)]

use isorand_core::like::numba::{Draw, State, StateWords};

use crate::gpu::embedded::Embedded;
use crate::gpu::workspace::Workspace;
use crate::gpu::{Argument, Buffer, Gpu, SliceMut};
use crate::{Element, Result};

/// Two words for each state.
#[derive(Debug)]
pub struct DeviceStates(pub Buffer<u64>);

impl DeviceStates {
    pub fn len(&self) -> usize {
        self.0.len() / 2
    }

    /// Queues the making of `first` and the subsequences after it.
    #[inline]
    pub fn init(&mut self, first: State, gpu: &Gpu) -> Result<()> {
        crate::fill(&StateWords(first), 0, &mut self.0.as_slice_mut().on(gpu)?)
    }

    /// Queues equally many draws from every state into `out`, on its CUDA stream.
    pub fn draw<D: Draw<T>, T: Element>(&mut self, out: &mut SliceMut<'_, T>) -> Result<()> {
        let (out, states) = (out.as_slice(), self.0.as_slice());
        // SAFETY: both are borrowed mutably, and their later uses are ordered after the kernel.
        out.gpu().in_order(&[states.owner(), out.owner()], &mut || unsafe {
            self.launch::<D, T>(out.gpu(), out.private_address(), out.len())
        })
    }

    /// The same into host memory, which waits.
    pub fn draw_to_host<D: Draw<T>, T: Element>(&mut self, out: &mut [T]) -> Result<()> {
        let (mut workspace, gpu, len) = (Workspace::default(), self.0.gpu(), out.len());
        workspace.uses([self.0.as_slice().owner()]);
        let out = workspace.output(out);
        // SAFETY: the states are borrowed mutably, and the kernel writes all of the output.
        unsafe { workspace.run(gpu, &mut |base| self.launch::<D, T>(gpu, out.at(base), len)) }
    }

    /// # Safety
    ///
    /// `out` is room for `len` values on `gpu`. Nothing else uses it or the states until the kernel ends.
    unsafe fn launch<D: Draw<T>, T: Element>(&self, gpu: &Gpu, out: u64, len: usize) -> Result<()> {
        if len == 0 {
            return Ok(());
        }
        assert!(len.is_multiple_of(self.len()));
        let symbol = format!("{}_{}", D::NAME, T::DTYPE);
        let kernel = gpu.opened.function(const { Embedded::named("numba") }, &symbol)?;
        let values = [
            self.0.as_slice().private_address(),
            self.len() as u64,
            out,
            (len / self.len()) as u64,
        ];
        let shape = gpu.shape_for(&kernel, self.len() as u64);
        // SAFETY: those are the parameters of the kernel for `D` and `T`, since `Draw` is sealed. It
        // writes the states and `out` alone, which have those lengths.
        unsafe { gpu.launch(&kernel, shape, &values.each_ref().map(Argument::new)) }
    }
}
