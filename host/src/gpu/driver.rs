//! The CUDA driver, through cust's bindings: each call checked, and each resource owned.
//!
//! cust's own wrappers neither bind nor retain their context, and merge the errors that users most
//! need told apart. Here every call and every drop runs under its own primary context, on whichever
//! thread it happens, and leaves that thread's context as it found it.

use std::ffi::{CStr, CString, c_void};
use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

use cust::sys::{self, CUdevice_attribute as Attribute, CUjit_option, CUresult};

use super::{GpuError, Shape};

type Result<T> = std::result::Result<T, GpuError>;

/// Calls the driver and checks its status.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        check(stringify!($function), sys::$function($($argument),*))
    };
}

fn check(call: &'static str, result: CUresult) -> Result<()> {
    // A newer driver has more codes than the enum, so it is never matched on.
    let code = result as u32;
    let status = || {
        let mut name = ptr::null();
        // SAFETY: `name` is writable. The driver leaves it null or sets it to a static C string.
        unsafe {
            sys::cuGetErrorName(result, &mut name);
            if name.is_null() { c"an unknown status" } else { CStr::from_ptr(name) }
        }
        .to_string_lossy()
        .into_owned()
    };
    const OUT_OF_MEMORY: u32 = CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32;
    const OLD_DRIVER: u32 = CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION as u32;
    match code {
        0 => Ok(()),
        OUT_OF_MEMORY => Err(GpuError::OutOfMemory { call }),
        OLD_DRIVER => Err(GpuError::DriverTooOld),
        _ => Err(GpuError::Driver { call, code, status: status() }),
    }
}

/// Starts the driver and counts its GPUs.
pub fn device_count() -> Result<u32> {
    const NO_DEVICE: u32 = CUresult::CUDA_ERROR_NO_DEVICE as u32;
    // SAFETY: there is no precondition.
    match unsafe { call!(cuInit(0)) } {
        Err(GpuError::Driver { code: NO_DEVICE, .. }) => return Ok(0),
        Err(GpuError::Driver { status, .. }) => return Err(GpuError::NoDriver { status }),
        other => other?,
    }
    let mut count = 0;
    // SAFETY: `count` is writable.
    unsafe { call!(cuDeviceGetCount(&mut count))? };
    Ok(count.cast_unsigned())
}

/// A handle of the driver's.
#[derive(Clone, Copy, Debug)]
struct Handle<T>(*mut T);

// SAFETY: we never read through a handle, and the driver lets any thread use one.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: likewise.
unsafe impl<T> Sync for Handle<T> {}

/// A reference to a GPU's primary context, which the CUDA runtime and other libraries share.
#[derive(Debug)]
pub struct Context {
    pub ordinal: u32,
    pub name: String,
    /// The number of threads that the GPU holds at once.
    pub resident_threads: u32,
    device: sys::CUdevice,
    raw: Handle<sys::CUctx_st>,
}

impl Context {
    pub fn retain(ordinal: u32) -> Result<Self> {
        let count = device_count()?;
        if ordinal >= count {
            return Err(GpuError::NoDevice { ordinal, count });
        }
        let (mut device, mut name, mut raw) = (0, [0u8; 256], ptr::null_mut());
        // SAFETY: `device` is writable, and so is `name`, for more than the length given.
        unsafe {
            call!(cuDeviceGet(&mut device, ordinal.cast_signed()))?;
            call!(cuDeviceGetName(name.as_mut_ptr().cast(), 255, device))?;
        }
        let read = |attribute| {
            let mut value = 0;
            // SAFETY: `value` is writable.
            unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, device))? };
            Ok(value.cast_unsigned())
        };
        let major = read(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = read(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        if (major, minor) < (7, 5) {
            return Err(GpuError::DeviceTooOld { major, minor });
        }
        let resident_threads = read(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?
            * read(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
        // SAFETY: `raw` is writable.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut raw, device))? };
        Ok(Self { ordinal, name: text(&name), resident_threads, device, raw: Handle(raw) })
    }

    /// Runs `work` with this context current.
    fn enter(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        // SAFETY: the context is retained.
        unsafe { call!(cuCtxPushCurrent_v2(self.raw.0))? };
        let outcome = work();
        // SAFETY: this pops what was pushed above, into a writable place.
        outcome.and(unsafe { call!(cuCtxPopCurrent_v2(&mut ptr::null_mut())) })
    }

    /// Waits for all work, on every stream.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: a context is current.
        self.enter(|| unsafe { call!(cuCtxSynchronize()) })
    }

    /// Gives back a resource that running kernels may still use. A drop cannot report a failure,
    /// so each step goes ahead whatever became of the one before.
    fn release(&self, free: impl Fn() -> Result<()>) {
        let _ = self.synchronize();
        let mut tried = false;
        let _ = self.enter(|| {
            tried = true;
            free()
        });
        if !tried {
            let _ = self.enter(free);
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this is the one release of `retain`'s reference, and every resource that holds
        // the context is gone.
        let _ = unsafe { call!(cuDevicePrimaryCtxRelease_v2(self.device)) };
    }
}

/// Device memory.
#[derive(Debug)]
pub struct Allocation {
    context: Arc<Context>,
    /// 0 when there are no bytes, which the driver refuses to allocate.
    pub address: u64,
}

impl Allocation {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let mut new = Self { context: context.clone(), address: 0 };
        if bytes > 0 {
            // SAFETY: `address` is writable.
            context.enter(|| unsafe { call!(cuMemAlloc_v2(&mut new.address, bytes)) })?;
        }
        Ok(new)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.address != 0 {
            // SAFETY: the memory is ours, and the work that used it is done.
            self.context.release(|| unsafe { call!(cuMemFree_v2(self.address)) });
        }
    }
}

/// A compiled PTX module.
#[derive(Debug)]
pub struct Module {
    pub context: Arc<Context>,
    raw: Handle<sys::CUmod_st>,
}

impl Module {
    pub fn load(context: &Arc<Context>, ptx: &str) -> Result<Self> {
        const INVALID_PTX: u32 = CUresult::CUDA_ERROR_INVALID_PTX as u32;
        let ptx = c_string(ptx)?;
        let mut new = Self { context: context.clone(), raw: Handle(ptr::null_mut()) };
        let mut log = [0u8; 4096];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
        let (image, options, values) =
            (ptx.as_ptr().cast(), options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: `image` is a C string, both arrays have two entries, and `log` has room.
        let load =
            || unsafe { call!(cuModuleLoadDataEx(&mut new.raw.0, image, 2, options, values)) };
        match context.enter(load) {
            Err(GpuError::Driver { code: INVALID_PTX, .. }) => {
                Err(GpuError::Compile { log: text(&log) })
            }
            outcome => outcome.map(|()| new),
        }
    }

    pub fn function(self: &Arc<Self>, name: &str) -> Result<Function> {
        let (name, mut raw) = (c_string(name)?, ptr::null_mut());
        // SAFETY: the module is loaded, `name` is a C string and `raw` is writable.
        let find = || unsafe { call!(cuModuleGetFunction(&mut raw, self.raw.0, name.as_ptr())) };
        self.context.enter(find)?;
        Ok(Function { module: self.clone(), raw: Handle(raw) })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if !self.raw.0.is_null() {
            // SAFETY: no `Function` holds the module, and its kernels are done.
            self.context.release(|| unsafe { call!(cuModuleUnload(self.raw.0)) });
        }
    }
}

/// A kernel. It keeps its module loaded.
#[derive(Clone, Debug)]
pub struct Function {
    module: Arc<Module>,
    raw: Handle<sys::CUfunc_st>,
}

/// One argument of a kernel, which the launch copies.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Argument<'a>(*const c_void, PhantomData<&'a ()>);

impl<'a> Argument<'a> {
    /// Passes `value` by value. To pass device memory, pass its address.
    pub fn new<T>(value: &'a T) -> Self {
        Self(ptr::from_ref(value).cast(), PhantomData)
    }
}

/// A CUDA stream: work that runs in order. In this crate a "stream" is one of values.
#[derive(Debug)]
pub struct Queue {
    pub context: Arc<Context>,
    raw: Handle<sys::CUstream_st>,
    owned: bool,
}

impl Queue {
    /// A new stream, which is ordered with the default one.
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let mut new = Self { context: context.clone(), raw: Handle(ptr::null_mut()), owned: true };
        // SAFETY: `raw` is writable.
        context.enter(|| unsafe { call!(cuStreamCreate(&mut new.raw.0, 0)) })?;
        Ok(new)
    }

    /// # Safety
    ///
    /// `raw` is null, for the default stream, or a stream of `context` that outlives the result.
    pub unsafe fn borrowed(context: &Arc<Context>, raw: *mut c_void) -> Self {
        Self { context: context.clone(), raw: Handle(raw.cast()), owned: false }
    }

    pub fn raw(&self) -> *mut c_void {
        self.raw.0.cast()
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.context.enter(|| unsafe { call!(cuStreamSynchronize(self.raw.0)) })
    }

    /// # Safety
    ///
    /// The arguments are the kernel's, and what it does with them is sound.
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
        let (kernel, blocks, threads) = (kernel.raw.0, shape.blocks(), shape.threads());
        let (arguments, extra) = (arguments.as_ptr().cast_mut().cast(), ptr::null_mut());
        // SAFETY: the handles are alive, the driver only reads `arguments`, and the caller vouches
        // for the rest.
        self.context.enter(|| unsafe {
            call!(cuLaunchKernel(
                kernel, blocks, 1, 1, threads, 1, 1, 0, self.raw.0, arguments, extra
            ))
        })
    }

    /// # Safety
    ///
    /// `bytes` bytes at `address` are writable device memory.
    pub unsafe fn clear(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        self.transfer(bytes, || unsafe { call!(cuMemsetD8Async(address, 0, bytes, self.raw.0)) })
    }

    /// # Safety
    ///
    /// `address` is writable device memory of the size of `from`.
    pub unsafe fn upload<T>(&self, address: u64, from: &[T]) -> Result<()> {
        let (from, bytes) = (from.as_ptr().cast(), size_of_val(from));
        // SAFETY: the caller vouches for `address`, and `from` is borrowed until the copy is done.
        self.transfer(bytes, || unsafe {
            call!(cuMemcpyHtoDAsync_v2(address, from, bytes, self.raw.0))
        })
    }

    /// # Safety
    ///
    /// `address` is device memory that holds as many valid `T`s as `to` has room for.
    pub unsafe fn download<T>(&self, address: u64, to: &mut [T]) -> Result<()> {
        let (bytes, to) = (size_of_val(to), to.as_mut_ptr().cast());
        // SAFETY: the caller vouches for `address`, and `to` is borrowed until the copy is done.
        self.transfer(bytes, || unsafe {
            call!(cuMemcpyDtoHAsync_v2(to, address, bytes, self.raw.0))
        })
    }

    /// Starts a transfer and waits for it.
    fn transfer(&self, bytes: usize, start: impl FnOnce() -> Result<()>) -> Result<()> {
        if bytes == 0 { Ok(()) } else { self.context.enter(start).and(self.synchronize()) }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.owned && !self.raw.0.is_null() {
            // SAFETY: the stream is ours, and nothing else holds it.
            self.context.release(|| unsafe { call!(cuStreamDestroy_v2(self.raw.0)) });
        }
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| GpuError::Compile { log: error.to_string() })
}

/// What the driver wrote into a zeroed buffer, on one line.
fn text(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer)
        .unwrap_or_default()
        .to_string_lossy()
        .trim()
        .replace('\n', "; ")
}
