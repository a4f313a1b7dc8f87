//! The functions that Numba's machine code calls. `isorand.numba` gives LLVM their addresses.
//!
//! Numba keeps that code on disk, so [`Place`] and the signatures may change only with the names in [`numba_symbols`].

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use isorand::{Key, Number};
use isorand_dynamic::Error;
use isorand_dynamic::internal::{self, Memo};
use pyo3::prelude::*;

use crate::catalogue::Handle;
use crate::dtype;
use crate::error::raise;
use crate::interpreter::Object;

/// The words of the stack that Numba sets aside for a [`Place`].
const PLACE_WORDS: usize = 48;

/// The draws that have been refused. Numba drops an exception inside `prange`, so the code around the loop watches this.
static REFUSALS: AtomicU64 = AtomicU64::new(0);

/// Why the last of them was.
static REASON: Mutex<String> = Mutex::new(String::new());

/// One call of a draw in a function's source. Numba sets the first three fields when that function starts.
#[repr(C)]
struct Place {
    single: &'static internal::Single,
    /// A byte for each argument, which is NumPy's letter for its kind. All have 64 bits.
    kinds: [u8; 8],
    is_started: u64,
    memo: MaybeUninit<Memo>,
}

const _: () = assert!(size_of::<Place>() <= 8 * PLACE_WORDS && align_of::<Place>() <= 8);

/// The values of a `group`, or null if the arguments are refused.
extern "C" fn draw(
    place: &mut Place,
    seed: u64,
    stream: u64,
    group: u64,
    a: u64,
    b: u64,
    c: u64,
    d: u64,
) -> *const u64 {
    if std::mem::replace(&mut place.is_started, 1) == 0 {
        place.memo.write(Memo::start());
    }
    // SAFETY: it was written when `is_started` was set.
    let (memo, kinds, arguments) =
        (unsafe { place.memo.assume_init_mut() }, &place.kinds, [a, b, c, d]);
    let number = move |k: usize| match kinds[k] {
        b'f' => Number::Double(f64::from_bits(arguments[k])),
        b'i' => Number::Integer(arguments[k].cast_signed().into()),
        _ => Number::Integer(arguments[k].into()),
    };
    let read = move || [number(0), number(1), number(2), number(3)];
    match place.single.group(memo, (Key { seed, stream }, group), arguments, read) {
        Ok(values) => values.as_ptr(),
        Err(error) => refuse(&error),
    }
}

#[cold]
fn refuse(error: &Error) -> *const u64 {
    note(error.to_string());
    std::ptr::null()
}

fn note(reason: String) {
    *REASON.lock().unwrap_or_else(PoisonError::into_inner) = reason;
    REFUSALS.fetch_add(1, Relaxed);
}

/// Notes a position or an index that is not in a stream.
extern "C" fn stray(found: u64, is_signed: u64) {
    let found = if is_signed == 0 { found.into() } else { i128::from(found.cast_signed()) };
    note(format!(
        "a position, a group or an index must be from 0 to the end of its stream, got {found}"
    ));
}

extern "C" fn derive(child: &mut MaybeUninit<Key>, seed: u64, stream: u64, index: u64) {
    child.write(Key { seed, stream }.derive(index));
}

/// The size of a `Place` in words, and the address of each symbol.
#[pyfunction]
pub fn numba_symbols() -> (usize, [(&'static str, usize); 4]) {
    let addresses = [
        ("isorand_v1_draw", draw as *const ()),
        ("isorand_v1_stray", stray as *const ()),
        ("isorand_v1_derive", derive as *const ()),
        ("isorand_v1_refusals", REFUSALS.as_ptr().cast_const().cast()),
    ];
    (PLACE_WORDS, addresses.map(|(name, address)| (name, address.expose_provenance())))
}

/// Why the last draw that was refused was.
#[pyfunction]
pub fn numba_reason() -> String {
    REASON.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// A distribution of single values in one dtype. It is never freed, since machine code holds its address.
#[pyclass(frozen, module = "isorand._native")]
pub struct Single(&'static internal::Single);

#[pymethods]
impl Single {
    #[new]
    fn new(handle: &Handle, dtype: &Object) -> PyResult<Self> {
        let single = handle.inner.single(dtype::parse(dtype)?).map_err(raise)?;
        Ok(Self(Box::leak(Box::new(single))))
    }

    #[getter]
    fn address(&self) -> usize {
        std::ptr::from_ref(self.0).expose_provenance()
    }

    #[getter]
    fn group_len(&self) -> usize {
        self.0.group_len()
    }

    /// For every parameter, its place among those of the handle, or else its default.
    #[getter]
    fn parameters(&self) -> Vec<(Option<usize>, Option<f64>)> {
        self.0.parameters().map(|(own, place)| (place, own.default)).collect()
    }
}
