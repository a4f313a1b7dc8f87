//! What only the Fortran module calls. Its pure procedures can neither follow a pointer nor take a status from a
//! function that writes its arguments.

use std::ffi::{CStr, c_char};

use crate::rng::Key;
use crate::status::isorand_last_error;

/// The child number `index` of `key`.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_fortran_derive(key: Key, index: u64) -> Key {
    isorand::Key::from(key).derive(index).into()
}

/// Copies the last error's message into `size` characters, and pads them with blanks.
///
/// # Safety
///
/// Those characters may be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_fortran_last_error(text: *mut c_char, size: usize) {
    // SAFETY: the message ends with a NUL, and nothing on this thread fails meanwhile.
    let message = unsafe { CStr::from_ptr(isorand_last_error()) }.to_bytes();
    for n in (0..size).take_while(|_| !text.is_null()) {
        // SAFETY: this is one of the caller's `size` characters.
        unsafe { text.cast::<u8>().add(n).write(message.get(n).copied().unwrap_or(b' ')) };
    }
}
