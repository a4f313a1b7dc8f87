//! The driver's C functions. Its library is loaded when the first of them is called.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::mem::transmute;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::gpu::GpuError;

/// The flag of a CUDA stream that has no order with the default one.
pub const NON_BLOCKING: c_uint = 1;

/// The flag of an event that is only for order.
pub const DISABLE_TIMING: c_uint = 2;

pub type Result<T> = std::result::Result<T, GpuError>;

/// A context, a module, a kernel, a CUDA stream or an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(pub *mut c_void);

impl Handle {
    pub const NULL: Self = Self(ptr::null_mut());
}

// SAFETY: we never read through a handle, and the driver lets any thread use one.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

/// Declares functions of `cuda.h`. Each returns its status as a [`Result`].
macro_rules! driver_functions {
    ($($(#[$cfg:meta])? $name:ident($($parameter:ident: $type:ty),*);)*) => {$(
        $(#[$cfg])?
        #[inline]
        pub unsafe fn $name($($parameter: $type),*) -> Result<()> {
            static ADDRESS: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
            type Function = unsafe extern "system" fn($($type),*) -> u32;
            let address = cached(&ADDRESS, stringify!($name))?;
            // SAFETY: that is the function's signature, and the caller vouches for the arguments.
            check(stringify!($name), unsafe { transmute::<*mut c_void, Function>(address)($($parameter),*) })
        }
    )*};
}

driver_functions! {
    cuInit(flags: c_uint);
    cuDeviceGetCount(count: &mut c_int);
    cuDeviceGet(device: &mut c_int, ordinal: c_int);
    cuDeviceGetName(name: *mut u8, room: c_int, device: c_int);
    cuDeviceGetAttribute(value: &mut c_int, attribute: c_uint, device: c_int);
    cuDevicePrimaryCtxGetState(device: c_int, flags: &mut c_uint, active: &mut c_int);
    cuDevicePrimaryCtxRetain(context: &mut Handle, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuCtxGetCurrent(context: &mut Handle);
    cuCtxGetDevice(device: &mut c_int);
    cuCtxPushCurrent_v2(context: Handle);
    cuCtxPopCurrent_v2(context: &mut Handle);
    cuCtxSynchronize();
    cuMemAlloc_v2(address: &mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemAllocAsync(address: &mut u64, bytes: usize, stream: Handle);
    cuMemFreeAsync(address: u64, stream: Handle);
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: Handle);
    cuMemsetD8Async(address: u64, byte: u8, bytes: usize, stream: Handle);
    cuMemcpyHtoDAsync_v2(to: u64, from: *const c_void, bytes: usize, stream: Handle);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: u64, bytes: usize, stream: Handle);
    cuModuleLoadDataEx(module: &mut Handle, image: *const c_char, count: c_uint, options: *mut c_uint, values: *mut *mut c_void);
    cuModuleUnload(module: Handle);
    cuModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char);
    cuFuncGetAttribute(value: &mut c_int, attribute: c_uint, function: Handle);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: &mut c_int, function: Handle, threads: c_int, shared_bytes: usize);
    cuThreadExchangeStreamCaptureMode(mode: &mut c_uint);
    cuStreamIsCapturing(stream: Handle, status: &mut c_uint);
    cuStreamCreate(stream: &mut Handle, flags: c_uint);
    cuStreamDestroy_v2(stream: Handle);
    cuStreamSynchronize(stream: Handle);
    cuStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint);
    cuEventCreate(event: &mut Handle, flags: c_uint);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventSynchronize(event: Handle);
    cuEventDestroy_v2(event: Handle);
    cuLaunchKernel(
        function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint, shared_bytes: c_uint,
        stream: Handle, arguments: *mut *mut c_void, extra: *mut *mut c_void
    );
    cuPointerGetAttribute(value: *mut c_void, attribute: c_uint, address: u64);
    #[cfg(feature = "cust")]
    cuStreamGetCtx(stream: Handle, context: &mut Handle);
}

/// The address of the driver's function `name`, which `cache` keeps.
#[inline(never)]
fn cached(cache: &AtomicPtr<c_void>, name: &str) -> Result<*mut c_void> {
    if cache.load(Acquire).is_null() {
        // SAFETY: the address of any function is a pointer.
        cache.store(unsafe { find(name) }?, Release);
    }
    Ok(cache.load(Acquire))
}

#[inline(never)]
fn check(call: &'static str, code: u32) -> Result<()> {
    const OUT_OF_MEMORY: u32 = 2;
    match code {
        0 => Ok(()),
        OUT_OF_MEMORY => Err(GpuError::OutOfMemory { call }),
        _ => Err(GpuError::Driver { call, code, status: status_name(code)? }),
    }
}

fn status_name(code: u32) -> Result<String> {
    type GetErrorName = unsafe extern "system" fn(u32, &mut *const c_char) -> u32;
    let mut name = ptr::null();
    // SAFETY: that is the signature. The driver leaves `name` null, or sets it to a static C string.
    let name = unsafe {
        find::<GetErrorName>("cuGetErrorName")?(code, &mut name);
        if name.is_null() { c"an unknown status" } else { CStr::from_ptr(name) }
    };
    Ok(name.to_string_lossy().into_owned())
}

/// The driver's function `name`, whose type must be `F`.
///
/// The library is found by the name that every other user of CUDA finds it by, so all share one
/// copy. It is never unloaded.
#[cfg(all(feature = "cuda", any(unix, windows), target_pointer_width = "64"))]
unsafe fn find<F: Copy>(name: &str) -> Result<F> {
    use once_cell::race::OnceBox;

    const FILE: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
    static DRIVER: OnceBox<libloading::Library> = OnceBox::new();
    // SAFETY: loading the driver has no precondition.
    let load = || unsafe { libloading::Library::new(FILE) }.map(Box::new);
    let missing = |why| GpuError::NoDriver { status: format!("cannot load {FILE}: {why}") };
    let driver = DRIVER.get_or_try_init(load).map_err(missing)?;
    // SAFETY: the caller vouches for the type.
    let function = unsafe { driver.get::<F>(name.as_bytes()) };
    function.map(|function| *function).map_err(|_| GpuError::DriverTooOld)
}

#[cfg(not(all(feature = "cuda", any(unix, windows), target_pointer_width = "64")))]
unsafe fn find<F>(_: &str) -> Result<F> {
    let built = cfg!(feature = "cuda");
    let why = if built { "it needs 64-bit Linux or Windows" } else { "the feature `cuda` is off" };
    Err(GpuError::NoDriver { status: why.into() })
}
