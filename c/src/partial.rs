//! Sums that do not depend on how their values were divided among ranks or threads, nor on the order of merging.

use isorand::{Error, reduce};

use crate::pointers::{checked, list, one, one_mut, store};
use crate::status::{Status, boundary, require};

/// The sum of the values at some indices. One thread uses it at a time.
#[derive(Debug)]
pub struct Partial(reduce::Partial);

/// The result of a sum.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Summary {
    /// The number of values.
    pub count: u64,
    /// Their sum.
    pub sum: f64,
    /// Their mean.
    pub mean: f64,
    /// Their sample variance, over `count - 1`.
    pub variance: f64,
    /// The least.
    pub min: f64,
    /// The greatest.
    pub max: f64,
}

/// Makes a sum over no indices, which the caller frees.
///
/// # Safety
///
/// `partial` may be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_partial_new(partial: *mut *mut Partial) -> Status {
    boundary(|| {
        let place = checked("partial", partial, 1)?.cast::<*mut Partial>();
        // SAFETY: it is aligned and not null, and the caller lets it be written.
        unsafe { place.write(Box::into_raw(Box::new(Partial(reduce::Partial::new())))) };
        Ok(())
    })
}

/// Frees `partial`, unless it is null.
///
/// # Safety
///
/// It came from `isorand_partial_new`, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_partial_free(partial: *mut Partial) {
    if !partial.is_null() {
        // SAFETY: it is the box that `isorand_partial_new` gave up, which the caller gives back once.
        drop(unsafe { Box::from_raw(partial) });
    }
}

/// Takes in `count` values, at the indices from `start` on. It must have none of those yet.
///
/// # Safety
///
/// `partial` is live, and the values may be read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_partial_insert(
    partial: *mut Partial,
    start: u64,
    values: *const f64,
    count: usize,
) -> Status {
    boundary(|| {
        // SAFETY: the caller lends the sum and the values.
        let (partial, values) =
            unsafe { (one_mut("partial", partial)?, list("values", values, count)?) };
        Ok(partial.0.insert(start, values).map_err(Error::from)?)
    })
}

/// Writes its bytes, which are those of Rust's `Partial`, and sets `size` to their number. If `bytes` is null and
/// `capacity` is 0, it only sets `size`.
///
/// # Safety
///
/// `partial` is live, and `size` and `capacity` bytes may be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_partial_save(
    partial: *const Partial,
    bytes: *mut u8,
    capacity: usize,
    size: *mut usize,
) -> Status {
    boundary(|| {
        // SAFETY: the caller lends the sum.
        let saved = unsafe { one("partial", partial) }?.0.to_bytes();
        let (len, size) = (saved.len(), checked("size", size, 1)?.cast::<usize>());
        if !bytes.is_null() || capacity > 0 {
            require(capacity >= len, || {
                format!("capacity must be at least {len}, got {capacity}")
            })?;
            // SAFETY: the caller's room is large enough.
            unsafe { store("bytes", bytes, &saved) }?;
        }
        // SAFETY: it is aligned and not null, and the caller lets it be written.
        unsafe { size.write(len) };
        Ok(())
    })
}

/// Takes in another sum, from its `size` saved bytes. The two must share no index.
///
/// # Safety
///
/// `partial` is live, and the bytes may be read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_partial_merge(
    partial: *mut Partial,
    bytes: *const u8,
    size: usize,
) -> Status {
    boundary(|| {
        // SAFETY: the caller lends the sum and the bytes.
        let (partial, bytes) =
            unsafe { (one_mut("partial", partial)?, list("bytes", bytes, size)?) };
        let merged = reduce::Partial::from_bytes(bytes).and_then(|other| partial.0.merge(&other));
        Ok(merged.map_err(Error::from)?)
    })
}

/// Gives the result. The sum must have exactly the `count` indices from `start` on.
///
/// # Safety
///
/// `partial` is live, and `summary` may be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_partial_finish(
    partial: *const Partial,
    start: u64,
    count: u64,
    summary: *mut Summary,
) -> Status {
    boundary(|| {
        let end = start.checked_add(count).ok_or(reduce::ReduceError::TooFar { start, count });
        // SAFETY: the caller lends the sum.
        let partial = unsafe { one("partial", partial) }?;
        let reduce::Summary { count, sum, mean, variance, min, max, .. } =
            end.and_then(|end| partial.0.finish(start..end)).map_err(Error::from)?;
        // SAFETY: the caller lets the summary be written.
        unsafe { store("summary", summary, &[Summary { count, sum, mean, variance, min, max }]) }
    })
}
