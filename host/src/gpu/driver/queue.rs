//! CUDA streams, and the launches and copies that go on them.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::context::Context;
use super::module::Function;
use super::sys::{self, Handle, Result};
use crate::gpu::{GpuError, Shape};

/// One argument of a kernel, which the launch copies.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Argument<'a>(*const c_void, PhantomData<&'a ()>);

impl<'a> Argument<'a> {
    /// Passes `value` by value. To pass device memory, pass its address.
    pub fn new<T>(value: &'a T) -> Self {
        Self(ptr::from_ref(value).cast(), PhantomData)
    }

    /// Passes the value that starts at `first`. A launch is unsafe, and answers for that being readable.
    #[inline]
    pub(crate) fn at(first: *const u8) -> Self {
        Self(first.cast(), PhantomData)
    }
}

/// A CUDA stream: work that runs in order. It has another name here, since a stream is
/// otherwise one of values.
#[derive(Debug)]
pub struct Queue {
    pub context: Arc<Context>,
    raw: Handle,
    owned: bool,
    id: u64,
}

/// What becomes of work that is queued on a CUDA stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    /// It runs.
    None,
    /// It is recorded into a CUDA graph.
    Recording,
    /// It would spoil a graph: this is the default stream, and one that is ordered with it is recording.
    Barred,
}

impl Queue {
    /// A new stream, which is ordered with the default one if it is `blocking`.
    pub fn new(context: &Arc<Context>, blocking: bool) -> Result<Self> {
        // SAFETY: null is the default stream.
        let mut new = unsafe { Self::borrowed(context, ptr::null_mut()) };
        new.owned = true;
        let flags = if blocking { 0 } else { sys::NON_BLOCKING };
        // SAFETY: `raw` is writable.
        context.enter(&mut || unsafe { sys::cuStreamCreate(&mut new.raw, flags) })?;
        Ok(new)
    }

    /// # Safety
    ///
    /// `raw` is null, for the default stream, or a stream of `context` that outlives the result.
    pub unsafe fn borrowed(context: &Arc<Context>, raw: *mut c_void) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (context, id) = (context.clone(), COUNT.fetch_add(1, Relaxed));
        Self { context, raw: Handle(raw), owned: false, id }
    }

    pub fn raw(&self) -> *mut c_void {
        self.raw.0
    }

    pub(super) fn handle(&self) -> Handle {
        self.raw
    }

    /// A number that no other queue has. The driver may give a destroyed stream's handle to a new one.
    pub(super) fn id(&self) -> u64 {
        self.id
    }

    /// Whether it is `CU_STREAM_PER_THREAD`, which is another stream on each thread.
    pub(super) fn is_per_thread(&self) -> bool {
        self.raw.0.addr() == 2
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.context.enter_relaxed(&mut || unsafe { sys::cuStreamSynchronize(self.raw) })
    }

    #[inline]
    pub fn capture(&self) -> Result<Capture> {
        const CAPTURE_IMPLICIT: u32 = 906;
        let mut status = 0;
        // SAFETY: the stream is alive, and `status` is writable.
        match self.context.enter(&mut || unsafe { sys::cuStreamIsCapturing(self.raw, &mut status) })
        {
            Err(GpuError::Driver { code: CAPTURE_IMPLICIT, .. }) => Ok(Capture::Barred),
            outcome => {
                outcome.map(|()| if status == 0 { Capture::None } else { Capture::Recording })
            }
        }
    }

    /// Makes the work to come wait for what `other`, on the same GPU, has queued. The host does not wait.
    #[inline]
    pub fn wait_for(&self, other: &Self) -> Result<()> {
        if self.raw == other.raw {
            return Ok(());
        }
        let mut event = Handle::NULL;
        // SAFETY: both streams are alive, and an event may be destroyed while a stream waits for it.
        self.context.enter(&mut || unsafe {
            sys::cuEventCreate(&mut event, sys::DISABLE_TIMING)?;
            let recorded = sys::cuEventRecord(event, other.raw);
            let waited = recorded.and_then(|()| sys::cuStreamWaitEvent(self.raw, event, 0));
            waited.and(sys::cuEventDestroy_v2(event))
        })
    }

    /// # Safety
    ///
    /// The arguments are the kernel's, and what it does with them is sound.
    #[inline]
    pub unsafe fn launch(
        &self,
        kernel: &Function,
        shape: Shape,
        arguments: &[Argument],
    ) -> Result<()> {
        let (memory, gpu) = (kernel.module.context.ordinal, self.context.ordinal);
        if memory != gpu {
            return Err(GpuError::WrongDevice { memory, gpu });
        }
        let (blocks, threads, most) = (shape.blocks(), shape.threads(), kernel.max_threads);
        if threads > most {
            return Err(GpuError::TooManyThreads { threads, most });
        }
        let kernel = kernel.raw;
        let (arguments, extra) = (arguments.as_ptr().cast_mut().cast(), ptr::null_mut());
        // SAFETY: the handles are alive, the driver only reads `arguments`, and the caller vouches
        // for the rest.
        self.context.enter(&mut || unsafe {
            sys::cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, self.raw, arguments, extra)
        })
    }

    /// Queues the zeroing of memory.
    ///
    /// # Safety
    ///
    /// `bytes` bytes at `address` are writable device memory.
    pub unsafe fn clear(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        self.transfer(bytes, &mut || unsafe { sys::cuMemsetD8Async(address, 0, bytes, self.raw) })
    }

    /// Queues a copy within the GPU.
    ///
    /// # Safety
    ///
    /// Both are device memory of `bytes` bytes, which do not overlap, and `to` is writable.
    pub unsafe fn copy(&self, from: u64, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        self.transfer(bytes, &mut || unsafe {
            sys::cuMemcpyDtoDAsync_v2(to, from, bytes, self.raw)
        })
    }

    /// Queues a copy to the GPU.
    ///
    /// # Safety
    ///
    /// `address` is writable device memory of the size of `from`, which stays readable until this
    /// queue is synchronised.
    pub unsafe fn upload<T>(&self, address: u64, from: *const [T]) -> Result<()> {
        let bytes = from.len() * size_of::<T>();
        // SAFETY: the caller vouches for the memory.
        self.transfer(bytes, &mut || unsafe {
            sys::cuMemcpyHtoDAsync_v2(address, from.cast(), bytes, self.raw)
        })
    }

    /// Queues a copy from the GPU.
    ///
    /// # Safety
    ///
    /// `address` is device memory that holds as many valid `T`s as `to` has room for. `to` stays
    /// writable, and nothing else uses it, until this queue is synchronised.
    pub unsafe fn download<T>(&self, address: u64, to: *mut [T]) -> Result<()> {
        let bytes = to.len() * size_of::<T>();
        // SAFETY: the caller vouches for the memory.
        self.transfer(bytes, &mut || unsafe {
            sys::cuMemcpyDtoHAsync_v2(to.cast(), address, bytes, self.raw)
        })
    }

    fn transfer(&self, bytes: usize, start: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        if bytes == 0 { Ok(()) } else { self.context.enter_relaxed(start) }
    }

    /// Calls `work`, and then waits for what it queued, even if it panics.
    pub fn waiting(&self, work: &mut dyn FnMut()) -> Result<()> {
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        // Host memory may be lent to a copy, so a failure to wait is worth a second try.
        let waited = self.synchronize().inspect_err(|_| _ = self.synchronize());
        outcome.map_or_else(|payload| panic::resume_unwind(payload), |()| waited)
    }
}

impl Drop for Queue {
    #[inline]
    fn drop(&mut self) {
        if self.owned && self.raw != Handle::NULL {
            // SAFETY: the stream is ours, and nothing else holds it. Its work goes ahead without it.
            self.context.release(&mut || unsafe { sys::cuStreamDestroy_v2(self.raw) });
        }
    }
}
