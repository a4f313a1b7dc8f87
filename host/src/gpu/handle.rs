//! A GPU, and a CUDA stream on it.

use std::ffi::c_void;
use std::sync::Arc;

use super::driver::{self, Argument, Capture, Function, Origin, Queue};
use super::opened::Opened;
use super::{GpuError, Shape};
use crate::Result;

/// A GPU, and the CUDA stream that work is queued on.
///
/// It is cheap to clone and works from any thread. It uses the device's primary context, as the
/// CUDA runtime, cudarc and candle do, and never changes which context a thread has current. All the
/// handles of one GPU share its compiled kernels, which are never unloaded.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(crate) queue: Arc<Queue>,
    pub(crate) opened: Arc<Opened>,
    shape: Option<Shape>,
}

impl Gpu {
    /// GPU number `ordinal`, on its default stream.
    ///
    /// # Errors
    ///
    /// If there is no working driver or no such GPU, the GPU is too old, or the feature `cuda` is off.
    #[inline]
    pub fn new(ordinal: u32) -> Result<Self> {
        if cfg!(not(feature = "cuda")) {
            return Err(GpuError::NotBuilt { ordinal }.into());
        }
        let opened = Opened::get(ordinal)?;
        // SAFETY: null is the default stream.
        let queue = unsafe { Queue::borrowed(&opened.context, std::ptr::null_mut()) };
        Ok(Self { queue: Arc::new(queue), opened, shape: None })
    }

    /// The GPU that this thread has selected, as with `cudaSetDevice`, or else GPU 0. It is on its default stream.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new).
    #[inline]
    pub fn current() -> Result<Self> {
        let has_any = cfg!(feature = "cuda") && Self::count()? > 0;
        Self::new(if has_any { driver::current_ordinal()?.unwrap_or(0) } else { 0 })
    }

    /// The GPU that holds the memory at `address`, on its default stream.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new), and if the driver knows no such memory.
    #[inline]
    pub fn holding(address: u64) -> Result<Self> {
        Self::count()?;
        Self::new(driver::ordinal_of(address)?)
    }

    /// The number of GPUs.
    ///
    /// # Errors
    ///
    /// If there is no working driver.
    #[inline]
    pub fn count() -> Result<u32> {
        Ok(driver::device_count()?)
    }

    /// This GPU's number.
    pub fn ordinal(&self) -> u32 {
        self.queue.context.ordinal
    }

    /// This GPU's model.
    pub fn name(&self) -> &str {
        &self.queue.context.name
    }

    /// The same GPU on a new CUDA stream.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn with_new_stream(&self) -> Result<Self> {
        Ok(Self { queue: Arc::new(Queue::new(&self.queue.context, true)?), ..self.clone() })
    }

    /// The same GPU on a CUDA stream that another library owns.
    ///
    /// # Safety
    ///
    /// `stream` is a `CUstream` of this GPU's primary context. It outlives the result, its clones,
    /// and the buffers and Numba states made from them.
    #[must_use]
    #[inline]
    pub unsafe fn with_raw_stream(&self, stream: *mut c_void) -> Self {
        // SAFETY: `stream` belongs to this context, and outlives every holder of the queue.
        let queue = unsafe { Queue::borrowed(&self.queue.context, stream) };
        Self { queue: Arc::new(queue), ..self.clone() }
    }

    /// The `CUstream` that work is queued on. The default stream is null.
    pub fn raw_stream(&self) -> *mut c_void {
        self.queue.raw()
    }

    /// The same GPU and stream, with every fill launched in this shape. No value depends on it.
    /// A fill that is ragged or out of phase rounds the threads of a block up to a multiple of 32.
    ///
    /// Every kernel can run in blocks of up to 256 threads. Past that, a fill whose kernel needs
    /// many registers fails with [`GpuError::TooManyThreads`].
    #[must_use]
    pub fn with_shape(&self, shape: Shape) -> Self {
        Self { shape: Some(shape), ..self.clone() }
    }

    /// Waits for the work on this stream.
    ///
    /// # Errors
    ///
    /// If the driver or a kernel failed.
    pub fn synchronize(&self) -> Result<()> {
        Ok(self.queue.synchronize()?)
    }

    /// Compiles PTX of your own.
    ///
    /// # Errors
    ///
    /// If the driver refuses it.
    #[inline]
    pub fn load(&self, ptx: &str) -> Result<Module> {
        Ok(Module(Arc::new(driver::Module::load(&self.queue.context, ptx, Origin::User)?)))
    }

    /// Queues a kernel on this stream.
    ///
    /// # Safety
    ///
    /// `arguments` match the kernel's parameters in number and layout. The kernel touches only
    /// memory that it may, and leaves valid values in every buffer.
    ///
    /// # Errors
    ///
    /// If a block has more threads than the kernel allows, or the driver refuses the launch.
    #[inline]
    pub unsafe fn launch(
        &self,
        kernel: &Function,
        shape: Shape,
        arguments: &[Argument],
    ) -> Result<()> {
        // SAFETY: the arguments are the kernel's parameters, and its memory lasts until it has run.
        Ok(unsafe { self.queue.launch(kernel, shape, arguments) }?)
    }

    /// Refuses memory of `owner` unless that is this same device.
    pub(crate) fn require_same_device(&self, owner: &Self) -> Result<()> {
        match (owner.ordinal(), self.ordinal()) {
            (memory, gpu) if memory != gpu => Err(GpuError::WrongDevice { memory, gpu }.into()),
            _ => Ok(()),
        }
    }

    /// Refuses `what` if this CUDA stream is being captured.
    #[inline]
    pub(crate) fn refuse_capture(&self, what: &'static str) -> Result<()> {
        match self.queue.capture()? {
            Capture::None => Ok(()),
            _ => Err(GpuError::Capturing(what).into()),
        }
    }

    /// The shape for a kernel whose threads stride over `items`: no more than the GPU holds at once.
    pub(crate) fn shape_for(&self, kernel: &Function, items: u64) -> Shape {
        self.shape.unwrap_or(Shape::covering(items, kernel.resident_blocks))
    }

    /// The shape for a kernel that gives each of at most 2^30 threads one long job.
    pub(super) fn shape_of(&self, threads: u64) -> Shape {
        self.shape.unwrap_or(Shape::covering(threads, u32::MAX))
    }
}

/// Compiled PTX.
#[derive(Clone, Debug)]
pub struct Module(Arc<driver::Module>);

impl Module {
    /// The kernel called `name`.
    ///
    /// # Errors
    ///
    /// If the module has none.
    #[inline]
    pub fn function(&self, name: &str) -> Result<Function> {
        Ok(self.0.function(name)?)
    }
}
