//! Allocations whose size a caller chooses. They fail with an error, where those of `Vec` would abort the process.

use crate::cpu::pages::prefer_huge;
use crate::{Error, Result};

/// An empty `Vec` with room for `len` values.
///
/// # Errors
///
/// If there is no such room.
pub fn reserve<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| Error::OutOfMemory(len))?;
    prefer_huge(&mut values);
    Ok(values)
}

/// `len` values from `value`.
///
/// # Errors
///
/// If there is no room for them.
pub fn allocate<T>(len: usize, value: impl FnMut() -> T) -> Result<Vec<T>> {
    let mut values = reserve(len)?;
    values.resize_with(len, value);
    Ok(values)
}

/// The values of an iterator that knows its length.
///
/// # Errors
///
/// If there is no room for them.
pub fn collect<T>(from: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let from = from.into_iter();
    let mut values = reserve(from.size_hint().0)?;
    values.extend(from);
    Ok(values)
}
