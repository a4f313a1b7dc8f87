//! The exported functions: ownership, the two devices, and the test controls.

use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::driver::{Handle, Out, context::*, controls::*, device::*, launch::*};
use crate::driver::{memory::*, module::*, stream::*};
use crate::error::*;

const NULL: Handle = Handle(0);
const STORE: &str = "st.global.v2.b64 [%out], {1, 2};";

/// The result of a call that has one out-parameter.
fn get<T: Default>(call: impl FnOnce(Out<T>) -> Status) -> std::result::Result<T, Status> {
    let mut out = MaybeUninit::new(T::default());
    match call(Some(&mut out)) {
        // SAFETY: it was initialised above, and the driver writes only valid values.
        SUCCESS => Ok(unsafe { out.assume_init() }),
        status => Err(status),
    }
}

/// Makes tests take turns, so that each holds the only references to the contexts.
fn exclusive() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    assert_eq!(cuInit(0), SUCCESS);
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `test` with a device's context current.
fn on_device<T>(device: i32, test: impl FnOnce() -> T) -> T {
    let context = get(|out| cuDevicePrimaryCtxRetain(out, device)).unwrap();
    assert_eq!(cuCtxPushCurrent_v2(context), SUCCESS);
    let result = test();
    assert_eq!(get(|out| cuCtxPopCurrent_v2(out)), Ok(context));
    assert_eq!(cuDevicePrimaryCtxRelease_v2(device), SUCCESS);
    result
}

fn allocate(size: usize) -> std::result::Result<u64, Status> {
    get(|out| cuMemAlloc_v2(out, size))
}

/// Loads a module and finds its kernel, or returns the status and the error log.
fn load(body: &str) -> std::result::Result<(Handle, Handle), (Status, String)> {
    let text = CString::new(super::module("", body)).unwrap();
    let mut log = [0_u8; 100];
    let mut values = [log.as_mut_ptr().cast(), without_provenance_mut(log.len())];
    // SAFETY: there are two options, and the log has the stated size.
    let module = get(|out| unsafe {
        cuModuleLoadDataEx(out, text.as_ptr().cast(), 2, [5, 6].as_ptr(), values.as_mut_ptr())
    });
    let log = CStr::from_bytes_until_nul(&log).unwrap().to_string_lossy();
    let module = module.map_err(|status| (status, log.into_owned()))?;
    // SAFETY: the name is a C string.
    Ok((module, get(|out| unsafe { cuModuleGetFunction(out, module, c"test".as_ptr()) }).unwrap()))
}

fn launch(function: Handle, stream: Handle, mut out: u64) -> Status {
    let mut arguments = [(&raw mut out).cast()];
    // SAFETY: the kernel takes one u64.
    unsafe {
        cuLaunchKernel(function, 1, 1, 1, 3, 1, 1, 0, stream, arguments.as_mut_ptr(), null_mut())
    }
}

fn download(address: u64) -> std::result::Result<[u64; 2], Status> {
    // SAFETY: the target has 16 bytes.
    get(|out| unsafe {
        cuMemcpyDtoHAsync_v2(out.unwrap().as_mut_ptr() as *mut _, address, 16, NULL)
    })
}

#[test]
fn a_launch_from_start_to_finish_leaks_nothing() {
    let _turn = exclusive();
    on_device(0, || {
        let (module, function) = load(STORE).unwrap();
        let (stream, out) = (get(|out| cuStreamCreate(out, 1)).unwrap(), allocate(16).unwrap());
        assert_eq!(isorand_sim_live(), 5);
        assert_eq!(launch(function, stream, out), SUCCESS);
        assert_eq!(download(out), Ok([1, 2]));
        assert_eq!(isorand_sim_last_stream().addr(), stream.0);
        assert_eq!([8, 16].map(|bytes| isorand_sim_stores(bytes)), [0, 3]);
        assert_eq!(
            [cuMemFree_v2(out), cuStreamDestroy_v2(stream), cuModuleUnload(module)],
            [SUCCESS; 3]
        );
    });
    assert_eq!((isorand_sim_live(), isorand_sim_misuses()), (0, 0));
    // SAFETY: the name is a C string.
    assert_eq!(unsafe { isorand_sim_calls_named(c"cuMemAlloc_v2".as_ptr()) }, 1);
}

#[test]
fn copies_and_fills_are_checked() {
    let _turn = exclusive();
    on_device(0, || {
        let out = allocate(16).unwrap();
        // SAFETY: the source has 8 bytes.
        let status = unsafe { cuMemcpyHtoDAsync_v2(out, [7_u64].as_ptr().cast(), 8, NULL) };
        assert_eq!((status, download(out)), (SUCCESS, Err(INVALID_VALUE)));
        assert_eq!(cuMemsetD8Async(out + 8, 0xff, 9, NULL), INVALID_VALUE);
        assert_eq!(cuMemsetD8Async(out + 8, 0xff, 8, NULL), SUCCESS);
        assert_eq!(download(out), Ok([7, u64::MAX]));
    });
}

#[test]
fn a_context_is_current_only_on_the_thread_that_pushed_it() {
    let _turn = exclusive();
    let elsewhere = || (allocate(1), cuCtxPopCurrent_v2(None), isorand_sim_misuses());
    let outcome = on_device(0, || std::thread::spawn(elsewhere).join().unwrap());
    assert_eq!(outcome, (Err(INVALID_CONTEXT), INVALID_CONTEXT, 2));
    assert_eq!(isorand_sim_misuses(), 0);
}

#[test]
fn each_device_refuses_what_belongs_to_the_other() {
    let _turn = exclusive();
    on_device(0, || {
        let (stream, out) = (get(|out| cuStreamCreate(out, 0)).unwrap(), allocate(16).unwrap());
        let (_, foreign) = load(STORE).unwrap();
        on_device(1, || {
            let ((_, function), own) = (load(STORE).unwrap(), allocate(16).unwrap());
            assert_eq!(launch(function, NULL, out), ILLEGAL_ADDRESS);
            assert_eq!(launch(function, stream, own), INVALID_HANDLE);
            assert_eq!(launch(foreign, NULL, own), INVALID_HANDLE);
            assert_eq!(cuMemFree_v2(out), INVALID_VALUE);
            assert_eq!(launch(function, NULL, own), SUCCESS, "faults are not sticky");
        });
    });
    assert_eq!(get(|out| cuDeviceGet(out, 2)), Err(INVALID_DEVICE));
}

#[test]
fn stale_handles_are_refused() {
    let _turn = exclusive();
    let (context, out) =
        on_device(0, || (get(|out| cuCtxGetCurrent(out)).unwrap(), allocate(16).unwrap()));
    assert_eq!(cuCtxPushCurrent_v2(context), CONTEXT_IS_DESTROYED);
    assert_eq!(cuDevicePrimaryCtxRelease_v2(0), INVALID_CONTEXT);
    on_device(0, || {
        assert_eq!(cuMemFree_v2(out), INVALID_VALUE);
        let (module, function) = load("").unwrap();
        assert_eq!([cuModuleUnload(module), cuModuleUnload(module)], [SUCCESS, INVALID_HANDLE]);
        assert_eq!(launch(function, NULL, 0), INVALID_HANDLE);
    });
    assert_eq!(isorand_sim_misuses(), 5);
}

#[test]
fn running_out_of_memory_is_no_misuse() {
    let _turn = exclusive();
    on_device(0, || {
        allocate(16).unwrap();
        assert_eq!([allocate(1 << 30), allocate(usize::MAX)], [Err(OUT_OF_MEMORY); 2]);
    });
    assert_eq!(isorand_sim_misuses(), 0);
}

#[test]
fn an_injected_failure_strikes_once_and_a_failed_free_still_frees() {
    let _turn = exclusive();
    on_device(0, || {
        let before = isorand_sim_calls();
        isorand_sim_fail(1, UNKNOWN);
        let [first, second, third] = [1; 3].map(allocate);
        assert_eq!((second, isorand_sim_calls() - before), (Err(UNKNOWN), 3));
        isorand_sim_fail(0, UNKNOWN);
        assert_eq!([first, first].map(|out| cuMemFree_v2(out.unwrap())), [UNKNOWN, INVALID_VALUE]);
        isorand_sim_fail(0, UNKNOWN);
        isorand_sim_fail(0, SUCCESS);
        assert_eq!(cuMemFree_v2(third.unwrap()), SUCCESS);
    });
    assert_eq!(isorand_sim_live(), 0);
}

#[test]
fn load_errors_reach_the_log() {
    let _turn = exclusive();
    on_device(0, || {
        let (status, log) = load("frob;").unwrap_err();
        assert_eq!(
            (status, &*log),
            (INVALID_PTX, "kernel `test`: line 4: `frob`: unknown instruction")
        );
        isorand_sim_set_driver_version(9020);
        let (status, log) = load("").unwrap_err();
        assert_eq!(status, UNSUPPORTED_PTX_VERSION);
        assert_eq!(log, "Unsupported .version 6.3; current version is '6.2'");
    });
}
