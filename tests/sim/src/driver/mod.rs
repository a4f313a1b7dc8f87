//! The exported C functions, with the signatures and status codes of the CUDA driver API.
//!
//! Each goes through [`call`] or one of its variants, which count it, inject failures, report
//! misuse and keep panics from crossing the C boundary.

pub mod capture;
pub mod context;
pub mod controls;
pub mod device;
pub mod event;
pub mod graph;
pub mod launch;
pub mod memory;
pub mod module;
pub mod occupancy;
pub mod stream;
pub mod transfer;
mod work;

use std::ffi::c_void;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use controls::with_caller;

use crate::error::{Result, SUCCESS, Status, UNKNOWN, refuse};

/// Names something that the driver owns. Handles are never reused, so a stale one is noticed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Handle(pub usize);

impl Handle {
    fn fresh() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
        Self(NEXT.fetch_add(0x10, Ordering::Relaxed))
    }

    fn as_pointer(self) -> *mut c_void {
        std::ptr::without_provenance_mut(self.0)
    }
}

/// A C out-parameter, which may be null and need not be initialised.
pub type Out<'a, T> = Option<&'a mut std::mem::MaybeUninit<T>>;

/// Stores a result. It is made only once there is somewhere to put it, so that nothing leaks.
fn give<T>(out: Out<T>, make: impl FnOnce() -> Result<T>) -> Result {
    let Some(out) = out else { refuse!(INVALID_VALUE, "the pointer for the result is null") };
    out.write(make()?);
    Ok(())
}

/// Runs the driver call `name`, unless a failure is injected.
fn call(name: &'static str, body: impl FnOnce() -> Result) -> Status {
    controls::count_call(name).unwrap_or_else(|| run(name, body))
}

/// Runs a driver call that gives a resource back. It takes effect even if a failure is injected,
/// so that a test can tell a leak from a double free.
fn releasing_call(name: &'static str, body: impl FnOnce() -> Result) -> Status {
    let injected = controls::count_call(name);
    let status = run(name, body);
    if status == SUCCESS {
        with_caller(|caller| caller.live -= 1);
    }
    injected.unwrap_or(status)
}

/// Runs a driver call that makes the host wait. It waits even if a failure is injected, since
/// otherwise its caller could only leak what the work uses or free it too early.
fn waiting_call(name: &'static str, body: impl FnOnce() -> Result) -> Status {
    controls::note_wait();
    let injected = controls::count_call(name);
    let status = run(name, body);
    injected.unwrap_or(status)
}

/// Runs a driver call that hands out a resource.
fn acquiring_call(name: &'static str, body: impl FnOnce() -> Result) -> Status {
    let status = call(name, body);
    if status == SUCCESS {
        with_caller(|caller| caller.live += 1);
    }
    status
}

fn run(name: &str, body: impl FnOnce() -> Result) -> Status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => SUCCESS,
        Ok(Err(error)) => {
            if error.misuse {
                let line = format!("simulated driver: {name}: {}\n", error.cause);
                // With standard error closed, the status and the count still tell.
                let _ = std::io::stderr().write_all(line.as_bytes());
                with_caller(|caller| caller.misuses += 1);
            }
            error.status
        }
        // A bug in the simulator, which the panic hook has already printed.
        Err(_) => UNKNOWN,
    }
}

/// Copies as much of `text` as fits, and a NUL. Returns the number of bytes written.
///
/// # Safety
///
/// `buffer` must be null or valid for writes of `capacity` bytes.
unsafe fn write_c_string(text: &str, buffer: *mut u8, capacity: usize) -> usize {
    if buffer.is_null() || capacity == 0 {
        return 0;
    }
    let length = text.len().min(capacity - 1);
    // SAFETY: `length + 1 <= capacity`, for which the caller vouches.
    unsafe {
        buffer.copy_from_nonoverlapping(text.as_ptr(), length);
        buffer.add(length).write(0);
    }
    length + 1
}

/// Reads a C string.
///
/// # Safety
///
/// `text` must be null or point to a string that ends in NUL.
unsafe fn read_c_string(text: *const std::ffi::c_char) -> Result<String> {
    if text.is_null() {
        refuse!(INVALID_VALUE, "a string is null");
    }
    // SAFETY: it is not null, so the caller vouches for it.
    Ok(unsafe { std::ffi::CStr::from_ptr(text) }.to_string_lossy().into_owned())
}
