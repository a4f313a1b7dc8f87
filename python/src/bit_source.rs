//! Our words behind NumPy's `bitgen_t`.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use isorand::{Philox4x32, Rng, Threefry4x64};
use isorand_dynamic::{AnyRng, Generator};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList};

use crate::error::raise;
use crate::interpreter::Object;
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

/// An `Rng` of either generator, which makes its words ahead of their use.
trait Buffered: isorand::rand_core::Rng + Send {
    fn state(&self) -> AnyRng;
}

impl<G: isorand::Generator> Buffered for Rng<G> {
    fn state(&self) -> AnyRng {
        AnyRng::at(G::ANY, self.key(), self.position())
    }
}

type Shared = Mutex<Box<dyn Buffered>>;

fn buffered(state: &AnyRng) -> Box<dyn Buffered> {
    match state.generator() {
        Generator::Threefry4x64 => Box::new(Rng::<Threefry4x64>::at(state.key(), state.position())),
        _ => Box::new(Rng::<Philox4x32>::at(state.key(), state.position())),
    }
}

/// The generator that a `numpy.random.BitGenerator` draws from. That must hold it for as long as it lives.
#[pyclass(frozen, module = "isorand._native")]
pub struct BitSource(Arc<Shared>);

#[pymethods]
impl BitSource {
    #[new]
    fn new() -> Self {
        Self(Arc::new(Mutex::new(Box::new(Rng::new(0)))))
    }

    /// Points the `capsule` of a bit generator at these words.
    fn attach(&self, capsule: &Bound<PyCapsule>) -> PyResult<()> {
        let (state, next_raw) = (Arc::as_ptr(&self.0).cast(), next_uint64);
        let to = capsule.pointer_checked(Some(c"BitGenerator"))?.cast::<BitGen>();
        // SAFETY: a capsule of that name holds that struct.
        unsafe { to.write(BitGen { state, next_uint64, next_uint32, next_double, next_raw }) };
        Ok(())
    }

    fn get(&self) -> State {
        State(lock(&self.0).state())
    }

    fn set(&self, state: &State) {
        *lock(&self.0) = buffered(&state.0);
    }

    /// As `State.spawn`. The positions are taken first, so that no Python code runs under the lock.
    fn spawn<'py>(&self, count: &Object<'py>) -> PyResult<Bound<'py, PyList>> {
        let taken = n_children(count)?;
        let before = {
            let mut rng = lock(&self.0);
            let (before, after) = (rng.state(), rng.state());
            after.reserve(taken, 1).map_err(raise)?.keep();
            *rng = buffered(&after);
            before
        };
        State(before).spawn(taken.into_pyobject(count.py())?.as_any())
    }
}

fn lock(shared: &Shared) -> MutexGuard<'_, Box<dyn Buffered>> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

unsafe extern "C" fn next_uint32(state: *const c_void) -> u32 {
    // SAFETY: NumPy passes the struct's `state`, while it holds the bit generator.
    lock(unsafe { &*state.cast() }).next_u32()
}

unsafe extern "C" fn next_uint64(state: *const c_void) -> u64 {
    // SAFETY: as above.
    lock(unsafe { &*state.cast() }).next_u64()
}

unsafe extern "C" fn next_double(state: *const c_void) -> f64 {
    // SAFETY: as above.
    isorand::math::fraction::<f64>(unsafe { next_uint64(state) })
}
