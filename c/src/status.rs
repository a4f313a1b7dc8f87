//! Errors. A call that fails leaves its generator and its output as they were, unless the GPU failed.

use std::cell::Cell;
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use isorand_dynamic::{Cause, Error};

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Status {
    /// It succeeded.
    Ok = 0,
    /// A pointer is null or misaligned.
    BadPointer = 1,
    /// A parameter, a name, a shape or some saved bytes are refused.
    BadValue = 2,
    /// An argument or the output has the wrong type.
    BadType = 3,
    /// The host or the GPU is out of memory.
    OutOfMemory = 4,
    /// The GPU cannot be used, or failed.
    DeviceError = 5,
    /// The library has a bug.
    InternalError = 6,
}

/// The bytes that a message may take, with its final NUL.
const ROOM: usize = 1024;

thread_local! {
    /// It has no destructor, so it can be used while a thread or the process ends.
    static MESSAGE: Cell<[u8; ROOM]> = const { Cell::new([0; ROOM]) };
}

/// The message of this thread's last failure, or "". It lasts until the next failure, or the end of the thread.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_last_error() -> *const c_char {
    MESSAGE.with(Cell::as_ptr).cast()
}

/// A status other than `Ok`, and its message.
pub(crate) struct Failure(pub Status, pub String);

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

impl<E: Into<Error>> From<E> for Failure {
    #[cold]
    fn from(error: E) -> Self {
        let error = error.into();
        let status = match error.cause() {
            Cause::Value => Status::BadValue,
            Cause::Type => Status::BadType,
            Cause::Memory => Status::OutOfMemory,
            Cause::Device => Status::DeviceError,
            // Nothing here interrupts a call.
            Cause::Interrupted => Status::InternalError,
        };
        Self(status, error.to_string())
    }
}

impl Failure {
    /// Makes it this thread's last.
    #[cold]
    fn record(self) -> Status {
        let (Self(status, message), mut bytes) = (self, [0; ROOM]);
        let len = message.floor_char_boundary(ROOM - 1);
        bytes[..len].copy_from_slice(&message.as_bytes()[..len]);
        MESSAGE.set(bytes);
        status
    }
}

/// Refuses a value with the `message`, unless the condition `holds`.
#[inline(always)]
pub(crate) fn require(holds: bool, message: impl FnOnce() -> String) -> Result {
    if holds { Ok(()) } else { Err(Failure(Status::BadValue, message())) }
}

/// Runs the body of an exported function, and turns its failure or its panic into a status.
#[inline(always)]
pub(crate) fn boundary(body: impl FnOnce() -> Result) -> Status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => Status::Ok,
        Ok(Err(failure)) => failure.record(),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref().copied()).unwrap_or("a panic");
            Failure(Status::InternalError, format!("isorand has a bug: {text}")).record()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message_that_fits() {
        assert_eq!(boundary(|| panic!("{}", "é".repeat(ROOM))), Status::InternalError);
        let bytes = MESSAGE.get();
        let message = std::ffi::CStr::from_bytes_until_nul(&bytes).unwrap().to_str().unwrap();
        assert!(message.starts_with("isorand has a bug: éé") && message.len() >= ROOM - 2);
    }
}
