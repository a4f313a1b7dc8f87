//! From C's pointers to references. Each function refuses one that is null or misaligned, under its `name`.

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

use crate::status::{Failure, Result, Status, require};

/// The `len` items at `first`, which may be null if there are none.
#[inline(always)]
pub fn checked<T>(name: &str, first: *const T, len: usize) -> Result<NonNull<[T]>> {
    let first = match NonNull::new(first.cast_mut()) {
        _ if len == 0 => NonNull::dangling(),
        Some(first) if first.is_aligned() => first,
        other => return Err(refuse(name, other.is_none())),
    };
    let fits = len <= isize::MAX as usize / size_of::<T>();
    require(fits, || format!("{name} must fit in memory, got a length of {len}"))?;
    Ok(NonNull::slice_from_raw_parts(first, len))
}

#[cold]
fn refuse(name: &str, is_null: bool) -> Failure {
    let fault = if is_null { "must not be null" } else { "is not aligned for its type" };
    Failure(Status::BadPointer, format!("{name} {fault}"))
}

/// # Safety
///
/// Any `len` items at `first` are initialised, and nothing writes them during `'a`.
#[inline(always)]
pub unsafe fn list<'a, T>(name: &str, first: *const T, len: usize) -> Result<&'a [T]> {
    // SAFETY: the pointer is aligned and not null, and the caller vouches for the items.
    Ok(unsafe { checked(name, first, len)?.as_ref() })
}

/// # Safety
///
/// As for a [`list`] of one item.
#[inline(always)]
pub unsafe fn one<'a, T>(name: &str, item: *const T) -> Result<&'a T> {
    // SAFETY: the pointer is aligned and not null, and the caller vouches for the item.
    Ok(unsafe { checked(name, item, 1)?.cast().as_ref() })
}

/// # Safety
///
/// Any `item` is initialised and may be written, and nothing else uses it during `'a`.
#[inline(always)]
pub unsafe fn one_mut<'a, T>(name: &str, item: *mut T) -> Result<&'a mut T> {
    // SAFETY: the pointer is aligned and not null, and the caller lends the item.
    Ok(unsafe { checked(name, item, 1)?.cast().as_mut() })
}

/// Writes `values` at `first`.
///
/// # Safety
///
/// Any memory there has room for them, may be written, and is apart from them.
#[inline(always)]
pub unsafe fn store<T: Copy>(name: &str, first: *mut T, values: &[T]) -> Result {
    let first = checked(name, first, values.len())?.cast::<T>();
    // SAFETY: the pointer is aligned and not null, and the caller vouches for the room.
    unsafe { first.as_ptr().copy_from_nonoverlapping(values.as_ptr(), values.len()) };
    Ok(())
}

/// # Safety
///
/// Any `text` ends with a NUL, and nothing writes it during `'a`.
pub unsafe fn text<'a>(name: &str, text: *const c_char) -> Result<&'a str> {
    checked(name, text, 1)?;
    // SAFETY: the pointer is not null, and the caller vouches for the text.
    let text = unsafe { CStr::from_ptr(text) };
    text.to_str()
        .map_err(|_| Failure(Status::BadValue, format!("{name} must be UTF-8, got {text:?}")))
}
