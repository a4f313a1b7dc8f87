//! GPUs and their primary contexts.

use std::ffi::CStr;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::sys::{self, Handle, Result};
use crate::gpu::GpuError;

/// The process that started the driver, or 0.
static STARTED_BY: AtomicU32 = AtomicU32::new(0);

/// Refuses a forked child of that process. The driver's threads and locks do not survive a fork, so
/// any call there might hang, or free memory that the parent still uses.
#[inline]
pub fn refuse_forked() -> Result<()> {
    match STARTED_BY.load(Relaxed) {
        parent if parent != 0 && parent != crate::fork::process_id() => Err(GpuError::Forked),
        _ => Ok(()),
    }
}

/// Starts the driver and counts its GPUs.
#[inline]
pub fn device_count() -> Result<u32> {
    const NO_DEVICE: u32 = 100;
    refuse_forked()?;
    // SAFETY: there is no precondition.
    match unsafe { sys::cuInit(0) } {
        Err(GpuError::Driver { code: NO_DEVICE, .. }) => return Ok(0),
        Err(GpuError::Driver { status, .. }) => return Err(GpuError::NoDriver { status }),
        other => other?,
    }
    STARTED_BY.store(crate::fork::process_id(), Relaxed);
    let mut count = 0;
    // SAFETY: `count` is writable.
    unsafe { sys::cuDeviceGetCount(&mut count)? };
    Ok(count.cast_unsigned())
}

/// The number of the GPU that holds the memory at `address`.
#[inline]
pub fn ordinal_of(address: u64) -> Result<u32> {
    const DEVICE_ORDINAL: u32 = 9;
    let mut ordinal = 0u32;
    refuse_forked()?;
    // SAFETY: that attribute is a 32-bit integer.
    unsafe { sys::cuPointerGetAttribute((&raw mut ordinal).cast(), DEVICE_ORDINAL, address)? };
    Ok(ordinal)
}

/// The number of the GPU whose context this thread has current, if it has one. The driver has been started.
#[inline]
pub fn current_ordinal() -> Result<Option<u32>> {
    let (mut context, mut device) = (Handle::NULL, 0);
    // SAFETY: `context` is writable.
    unsafe { sys::cuCtxGetCurrent(&mut context)? };
    if context == Handle::NULL {
        return Ok(None);
    }
    // SAFETY: `device` is writable, and a context is current.
    unsafe { sys::cuCtxGetDevice(&mut device)? };
    Ok(Some(device.cast_unsigned()))
}

/// What the driver wrote into a zeroed buffer, on one line.
#[inline]
pub(super) fn text(buffer: &[u8]) -> String {
    let text = CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy();
    text.trim().replace('\n', "; ")
}

/// A reference to a GPU's primary context, which the CUDA runtime and other libraries share.
#[derive(Debug)]
pub struct Context {
    pub ordinal: u32,
    pub name: String,
    /// The number of threads that the GPU holds at once.
    pub resident_threads: u32,
    pub multiprocessors: u32,
    /// Whether memory can be allocated and freed in the order of a CUDA stream.
    pub(super) has_pools: bool,
    /// Whether another library was using it before we were.
    pub was_active: bool,
    /// A CUDA stream of our own, which frees each allocation after its last use.
    pub(super) cleanup: Handle,
    /// Memory that was dropped when the device could not be waited for, as it cannot during a capture.
    pub(super) parked: Mutex<Vec<u64>>,
    device: i32,
    raw: Handle,
}

impl Context {
    /// That of a GPU which [`device_count`] has counted.
    #[inline]
    pub fn retain(ordinal: u32) -> Result<Self> {
        const MULTIPROCESSOR_COUNT: u32 = 16;
        const MAX_THREADS_PER_MULTIPROCESSOR: u32 = 39;
        const COMPUTE_CAPABILITY_MAJOR: u32 = 75;
        const COMPUTE_CAPABILITY_MINOR: u32 = 76;
        const MEMORY_POOLS_SUPPORTED: u32 = 115;
        const INVALID_VALUE: u32 = 1;
        let (mut device, mut name, mut raw) = (0, [0u8; 256], Handle::NULL);
        // SAFETY: `device` is writable, and so is `name`, for more than the length given.
        unsafe {
            sys::cuDeviceGet(&mut device, ordinal.cast_signed())?;
            sys::cuDeviceGetName(name.as_mut_ptr(), 255, device)?;
        }
        let read = |attribute| {
            let mut value = 0;
            // SAFETY: `value` is writable.
            unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, device)? };
            Ok(value.cast_unsigned())
        };
        let major = read(COMPUTE_CAPABILITY_MAJOR)?;
        let minor = read(COMPUTE_CAPABILITY_MINOR)?;
        if (major, minor) < (7, 5) {
            return Err(GpuError::DeviceTooOld { major, minor });
        }
        let multiprocessors = read(MULTIPROCESSOR_COUNT)?;
        let resident_threads = multiprocessors * read(MAX_THREADS_PER_MULTIPROCESSOR)?;
        let has_pools = match read(MEMORY_POOLS_SUPPORTED) {
            // A driver from before CUDA 11.2 does not know the attribute.
            Err(GpuError::Driver { code: INVALID_VALUE, .. }) => false,
            answer => answer? != 0,
        };
        let mut active = 0;
        // SAFETY: the flags, `active` and `raw` are writable.
        unsafe {
            sys::cuDevicePrimaryCtxGetState(device, &mut 0, &mut active)?;
            sys::cuDevicePrimaryCtxRetain(&mut raw, device)?;
        }
        let (name, mut cleanup) = (text(&name), Handle::NULL);
        let mut new = Self {
            ordinal,
            name,
            resident_threads,
            multiprocessors,
            has_pools,
            cleanup,
            was_active: active != 0,
            parked: Mutex::default(),
            device,
            raw,
        };
        // SAFETY: `cleanup` is writable.
        let created =
            new.enter(&mut || unsafe { sys::cuStreamCreate(&mut cleanup, sys::NON_BLOCKING) });
        new.cleanup = cleanup;
        created.map(|()| new)
    }

    /// Runs `work` with this context current.
    pub(super) fn enter(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        refuse_forked()?;
        // SAFETY: the context is retained.
        unsafe { sys::cuCtxPushCurrent_v2(self.raw)? };
        let outcome = work();
        // SAFETY: this pops what was pushed above, into a writable place.
        outcome.and(unsafe { sys::cuCtxPopCurrent_v2(&mut { Handle::NULL }) })
    }

    /// The same, for calls that allocate, load or wait. In the driver's default mode, those would spoil
    /// any CUDA graph that some other thread is capturing, however unrelated.
    pub(super) fn enter_relaxed(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        const RELAXED: u32 = 2;
        self.enter(&mut || {
            let mut mode = RELAXED;
            // SAFETY: `mode` is writable, and holds a mode.
            let mut exchange = || unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) };
            exchange()?;
            work().and(exchange())
        })
    }

    /// Whether the memory at `address` and the CUDA stream `stream` both belong to this context.
    ///
    /// # Safety
    ///
    /// `stream` is null or alive.
    #[cfg(feature = "cust")]
    #[inline]
    pub unsafe fn owns(&self, address: u64, stream: *mut std::ffi::c_void) -> Result<bool> {
        const CONTEXT: u32 = 1;
        let (mut of_memory, mut of_stream) = (Handle::NULL, Handle::NULL);
        // SAFETY: that attribute is a handle, and the caller vouches for the stream.
        self.enter(&mut || unsafe {
            sys::cuPointerGetAttribute((&raw mut of_memory).cast(), CONTEXT, address)?;
            sys::cuStreamGetCtx(Handle(stream), &mut of_stream)
        })?;
        // Memory from a pool belongs to its device, and to no one context.
        Ok([self.raw, Handle::NULL].contains(&of_memory) && of_stream == self.raw)
    }

    /// Waits for all work, on every stream.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: a context is current.
        self.enter(&mut || unsafe { sys::cuCtxSynchronize() })
    }

    /// For a drop: waits for all work, and says whether it could. It then frees the parked memory
    /// and `address`, and otherwise parks that too. This context must be current.
    ///
    /// # Safety
    ///
    /// `address` is memory of ours that no more work will be queued on.
    pub(super) unsafe fn settle(&self, address: Option<u64>) -> bool {
        let parked = || self.parked.lock().unwrap_or_else(PoisonError::into_inner);
        let mut addresses = std::mem::take(&mut *parked());
        addresses.extend(address);
        // SAFETY: a context is current, and nothing is freed until its uses are over.
        unsafe {
            let is_idle = (0..2).any(|_| sys::cuCtxSynchronize().is_ok());
            if is_idle {
                addresses.drain(..).for_each(|address| _ = sys::cuMemFree_v2(address));
            }
            parked().append(&mut addresses);
            is_idle
        }
    }

    /// Gives back a resource. A drop cannot report a failure, so it tries twice to get that far.
    pub(super) fn release(&self, free: &mut dyn FnMut() -> Result<()>) {
        let mut tried = false;
        let _ = self.enter_relaxed(&mut || {
            tried = true;
            free()
        });
        if !tried {
            let _ = self.enter_relaxed(free);
        }
    }
}

impl Drop for Context {
    #[inline]
    fn drop(&mut self) {
        if self.parked.get_mut().is_ok_and(|parked| !parked.is_empty()) {
            self.release(&mut || {
                // SAFETY: there is no address.
                unsafe { self.settle(None) };
                Ok(())
            });
        }
        if self.cleanup != Handle::NULL {
            // SAFETY: the stream is ours. Its last frees go ahead without it.
            self.release(&mut || unsafe { sys::cuStreamDestroy_v2(self.cleanup) });
        }
        // SAFETY: this is the one release of `retain`'s reference, and every resource that holds
        // the context is gone.
        let _ = refuse_forked()
            .and_then(|()| unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) });
    }
}
