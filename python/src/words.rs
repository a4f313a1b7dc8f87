//! Our words behind NumPy's `bitgen_t`.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use isorand::rand_core::Rng as _;
use isorand::{Philox4x32, Rng, Threefry4x64};
use isorand_dynamic::Generator;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList};

use crate::state::{State, n_children};

/// The struct of `numpy/random/bitgen.h`.
#[repr(C)]
struct BitGen {
    state: *const c_void,
    next_uint64: unsafe extern "C" fn(*const c_void) -> u64,
    next_uint32: unsafe extern "C" fn(*const c_void) -> u32,
    next_double: unsafe extern "C" fn(*const c_void) -> f64,
    next_raw: unsafe extern "C" fn(*const c_void) -> u64,
}

enum Either {
    Philox(Rng<Philox4x32>),
    Threefry(Rng<Threefry4x64>),
}

impl Either {
    fn new(state: &State) -> Self {
        match state.generator {
            Generator::Threefry4x64 => Self::Threefry(Rng::at(state.key, state.position())),
            _ => Self::Philox(Rng::at(state.key, state.position())),
        }
    }

    fn state(&self) -> State {
        match self {
            Self::Philox(rng) => State::at(Generator::Philox4x32, rng.key(), rng.position()),
            Self::Threefry(rng) => State::at(Generator::Threefry4x64, rng.key(), rng.position()),
        }
    }
}

macro_rules! with_either {
    ($either:expr, $rng:ident => $body:expr) => {
        match &mut *$either {
            Either::Philox($rng) => $body,
            Either::Threefry($rng) => $body,
        }
    };
}

/// The generator that a `numpy.random.BitGenerator` draws from. That must hold it for as long as it lives.
#[pyclass(frozen, module = "isorand._native")]
pub struct Words(Arc<Mutex<Either>>);

#[pymethods]
impl Words {
    #[new]
    fn new() -> Self {
        Self(Arc::new(Mutex::new(Either::Philox(Rng::new(0)))))
    }

    /// Points the `capsule` of a bit generator at these words.
    fn attach(&self, capsule: &Bound<PyCapsule>) -> PyResult<()> {
        let functions = BitGen {
            state: Arc::as_ptr(&self.0).cast(),
            next_uint64: next_u64,
            next_uint32: next_u32,
            next_double,
            next_raw: next_u64,
        };
        // SAFETY: a capsule of that name holds that struct.
        unsafe {
            capsule.pointer_checked(Some(c"BitGenerator"))?.cast::<BitGen>().write(functions)
        };
        Ok(())
    }

    fn get(&self) -> State {
        lock(&self.0).state()
    }

    fn set(&self, state: &State) {
        *lock(&self.0) = Either::new(state);
    }

    /// As `State.spawn`. The positions are taken first, so that no Python code runs under the lock.
    fn spawn<'py>(&self, count: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        let taken = n_children(count)?;
        let before = {
            let mut either = lock(&self.0);
            let (before, after) = (either.state(), either.state());
            after.reserve(taken, 1)?.keep();
            *either = Either::new(&after);
            before
        };
        before.spawn(taken.into_pyobject(count.py())?.as_any())
    }
}

fn lock(either: &Mutex<Either>) -> MutexGuard<'_, Either> {
    either.lock().unwrap_or_else(PoisonError::into_inner)
}

unsafe extern "C" fn next_u32(state: *const c_void) -> u32 {
    // SAFETY: NumPy passes the struct's `state`, while it holds the bit generator.
    with_either!(lock(unsafe { &*state.cast() }), rng => rng.next_u32())
}

unsafe extern "C" fn next_u64(state: *const c_void) -> u64 {
    // SAFETY: as above.
    with_either!(lock(unsafe { &*state.cast() }), rng => rng.next_u64())
}

unsafe extern "C" fn next_double(state: *const c_void) -> f64 {
    // SAFETY: as above.
    isorand::math::fraction::<f64>(unsafe { next_u64(state) })
}
