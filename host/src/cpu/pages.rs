//! Asks the system for huge pages. Touching a large allocation for the first time can otherwise take as long as filling it.

#![allow(unsafe_code)]

use std::ffi::c_void;

/// The bytes of a huge page on most processors, and a multiple of the small pages on all.
const HUGE: usize = 2 << 20;

/// Asks for them in the spare room of `values`, if that is large. It is only advice, which Linux may ignore.
#[inline]
pub fn prefer_huge<T>(values: &mut Vec<T>) {
    let room = values.spare_capacity_mut();
    if size_of_val(room) >= 2 * HUGE {
        advise(room.as_mut_ptr().cast(), size_of_val(room));
    }
}

#[cfg(all(target_os = "linux", not(miri)))]
fn advise(first: *mut c_void, bytes: usize) {
    use std::ffi::c_int;

    const MADV_HUGEPAGE: c_int = 14;
    unsafe extern "C" {
        fn madvise(address: *mut c_void, len: usize, advice: c_int) -> c_int;
    }
    let skip = first.addr().next_multiple_of(HUGE) - first.addr();
    // SAFETY: those are whole pages of the allocation, and this advice changes neither their contents nor their use.
    unsafe { madvise(first.byte_add(skip), (bytes - skip) / HUGE * HUGE, MADV_HUGEPAGE) };
}

#[cfg(not(all(target_os = "linux", not(miri))))]
fn advise(_: *mut c_void, _: usize) {}
