//! Our words behind NumPy's `bitgen_t`.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use isorand::{Philox4x32, Rng, Threefry4x64};
use isorand_dynamic::{Generator, Taken};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::state::State;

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
    fn move_to(&mut self, position: u64);
}

impl<G: isorand::Generator> Buffered for Rng<G> {
    fn move_to(&mut self, position: u64) {
        if position != self.position() {
            self.seek(position);
        }
    }
}

/// The words of a state, which an `isorand.Rng` may draw from too.
struct Words(Py<State>, Box<dyn Buffered>);

impl Words {
    fn new(state: Py<State>) -> Self {
        let own = &state.get().0;
        let buffered: Box<dyn Buffered> = match own.generator() {
            Generator::Threefry4x64 => Box::new(Rng::<Threefry4x64>::at(own.key(), 0)),
            _ => Box::new(Rng::<Philox4x32>::at(own.key(), 0)),
        };
        Self(state, buffered)
    }

    /// The generator of the next `count` words, whose positions this takes. After the last they start again from 0.
    fn take(&mut self, count: u64) -> &mut dyn Buffered {
        let state = &self.0.get().0;
        let start = state.reserve(count, 1).map_or_else(
            |_| {
                let start = state.position();
                state.seek(start.wrapping_add(count));
                start
            },
            Taken::keep,
        );
        self.1.move_to(start);
        &mut *self.1
    }
}

type Shared = Mutex<Words>;

/// The generator that a `numpy.random.BitGenerator` draws from. That must hold it for as long as it lives.
#[pyclass(frozen, module = "isorand._native")]
pub struct BitSource(Arc<Shared>);

#[pymethods]
impl BitSource {
    #[new]
    fn new(state: Py<State>) -> Self {
        Self(Arc::new(Mutex::new(Words::new(state))))
    }

    /// Points the `capsule` of a bit generator at these words.
    fn attach(&self, capsule: &Bound<PyCapsule>) -> PyResult<()> {
        let (state, next_raw) = (Arc::as_ptr(&self.0).cast(), next_uint64);
        let to = capsule.pointer_checked(Some(c"BitGenerator"))?.cast::<BitGen>();
        // SAFETY: a capsule of that name holds that struct.
        unsafe { to.write(BitGen { state, next_uint64, next_uint32, next_double, next_raw }) };
        Ok(())
    }

    fn get(&self, py: Python) -> Py<State> {
        lock(&self.0).0.clone_ref(py)
    }

    fn set(&self, state: Py<State>) {
        *lock(&self.0) = Words::new(state);
    }
}

fn lock(shared: &Shared) -> MutexGuard<'_, Words> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

unsafe extern "C" fn next_uint32(state: *const c_void) -> u32 {
    // SAFETY: NumPy passes the struct's `state`, while it holds the bit generator.
    lock(unsafe { &*state.cast() }).take(1).next_u32()
}

unsafe extern "C" fn next_uint64(state: *const c_void) -> u64 {
    // SAFETY: as above.
    lock(unsafe { &*state.cast() }).take(2).next_u64()
}

unsafe extern "C" fn next_double(state: *const c_void) -> f64 {
    // SAFETY: as above.
    isorand::math::fraction::<f64>(unsafe { next_uint64(state) })
}
