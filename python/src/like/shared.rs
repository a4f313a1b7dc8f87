//! A framework's state that threads share, and the ways in which a call draws from it.
//!
//! Its lock is held only while Rust code runs. So a signal's handler, or an argument's own Python code, may use the
//! generator in the middle of a call. A call that fails or is interrupted leaves it as it was.

use std::sync::{Mutex, MutexGuard, PoisonError};

use isorand_dynamic::Result;
use isorand_dynamic::like::State;
use isorand_dynamic::pieces::lengths;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::error::raise;

/// The values between two checks for signals.
const PIECE: u64 = 1 << 22;

/// Fills some bytes with the next values of a state.
pub type Fill<'a> = &'a (dyn Fn(&mut State, &mut [u8]) -> Result<()> + Sync);

pub struct Shared(pub Mutex<State>);

impl Shared {
    /// The state, for brief work that keeps the GIL.
    pub fn lock(&self, py: Python) -> MutexGuard<'_, State> {
        self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    /// The result of `work`, which is undone if it fails. If it `is_long`, other threads run meanwhile.
    pub fn at_once<R: Send>(
        &self,
        py: Python,
        is_long: bool,
        work: impl FnOnce(&mut State) -> Result<R> + Send,
    ) -> Result<R> {
        let attempt = |state: &mut State| {
            let before = state.clone();
            work(state).inspect_err(|_| *state = before)
        };
        if !is_long {
            return attempt(&mut self.lock(py));
        }
        py.detach(|| attempt(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Fills a long `out`, whose values have `size` bytes, from a copy of the state, and runs the handlers of signals
    /// between pieces. It gives up as soon as another call has drawn, since both would have the same values.
    pub fn in_pieces(&self, py: Python, out: &mut [u8], size: usize, fill: Fill) -> PyResult<bool> {
        let (len, mut out) = ((out.len() / size) as u64, out);
        if len < 2 * PIECE {
            return Ok(false);
        }
        let before = self.lock(py).clone();
        let mut own = before.clone();
        for len in lengths(len, PIECE) {
            let piece = out.split_off_mut(..len * size).expect("the pieces cover it");
            py.detach(|| fill(&mut own, piece)).map_err(raise)?;
            py.check_signals()?;
            if *self.lock(py) != before {
                return Ok(false);
            }
        }
        Ok(self.replace_if(py, &before, own))
    }

    /// Makes the state `new`, unless another call has moved it from `expected`.
    pub fn replace_if(&self, py: Python, expected: &State, new: State) -> bool {
        let mut held = self.lock(py);
        (*held == *expected).then(|| *held = new).is_some()
    }
}
