//! What the run-time layer gives a front end: handles, errors as data, and the catalogue of the frameworks' functions.

#![allow(unsafe_code)]

mod errors;
mod functions;
mod handles;

/// The first `len` bytes of `words`, which are aligned for any dtype.
fn bytes(words: &mut [u64], len: usize) -> &mut [u8] {
    // SAFETY: any bytes are a valid word, and the reverse.
    &mut unsafe { words.align_to_mut() }.1[..len]
}
