//! A framework's generator that threads share, and the ways in which a call draws from it.
//!
//! Its lock is held only while Rust code runs. So a signal's handler, or an argument's own Python code, may use the
//! generator in the middle of a call. A call that fails or is interrupted leaves it as it was.

use std::sync::{Mutex, MutexGuard, PoisonError};

use isorand::Element;
use isorand_dynamic::AnyStream;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use super::Result;
use crate::request::Request;
use crate::short::Few;

/// The values between two looks for signals. A last piece takes in any remainder, which gives one long call's values
/// even for PyTorch's blocks of normals.
const PIECE: usize = 1 << 22;

pub struct Shared<G>(Mutex<G>);

impl<G: Clone + PartialEq + Send + Sync> Shared<G> {
    pub fn new(generator: G) -> Self {
        Self(Mutex::new(generator))
    }

    fn lock(&self, py: Python) -> MutexGuard<'_, G> {
        self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    /// A copy of the generator.
    pub fn get(&self, py: Python) -> G {
        self.lock(py).clone()
    }

    /// The result of `work`, which is short.
    pub fn update<R, E>(
        &self,
        py: Python,
        work: impl FnOnce(&mut G) -> std::result::Result<R, E> + Send,
    ) -> std::result::Result<R, E> {
        all_or_nothing(&mut *self.lock(py), work)
    }

    /// The result of `work`, during which other threads run.
    pub fn update_detached<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut G) -> isorand::Result<R> + Send,
    ) -> Result<R> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(py.detach(|| all_or_nothing(&mut *lock(), work))?)
    }

    /// The array of the stream that `advance` moves the generator past, which also gives the array's first position.
    pub fn advancing<'py>(
        &self,
        py: Python<'py>,
        request: Request<'py>,
        advance: impl FnOnce(&mut G) -> isorand_dynamic::Result<(AnyStream, u64)> + Send,
    ) -> Result<Bound<'py, PyAny>> {
        let (before, (stream, start), after) = self.update(py, |generator| {
            Ok::<_, isorand_dynamic::Error>((
                generator.clone(),
                advance(generator)?,
                generator.clone(),
            ))
        })?;
        let fill = || {
            let target = request.target(py, stream.dtype(), &[], None)?;
            target.refuse_capture()?;
            target.fill(&stream, start)?;
            target.finish(false)
        };
        Ok(fill().inspect_err(|_| _ = self.replace_if(py, &after, before))?)
    }

    /// The array that `next` fills, a piece at a time.
    pub fn sequential<'py, T: Element>(
        &self,
        py: Python<'py>,
        request: Request<'py>,
        next: impl Fn(&mut G, &mut [T]) -> isorand::Result<()> + Sync,
    ) -> Result<Bound<'py, PyAny>> {
        if let Some(few) = Few::of(&request, T::DTYPE) {
            return Ok(few.fill(py, |out| self.update(py, |generator| next(generator, out)))?);
        }
        let mut target = request.target(py, T::DTYPE, &[], None)?;
        let out = target.as_slice()?;
        if out.len() < 2 * PIECE || !self.try_interruptibly(py, out, &next)? {
            self.update_detached(py, |generator| next(generator, out))?;
        }
        Ok(target.finish(false)?)
    }

    /// Fills `out` from a copy of the generator, and runs the handlers of signals between pieces. It gives up as soon
    /// as another call has drawn, since both would have the same values.
    fn try_interruptibly<T: Element>(
        &self,
        py: Python,
        mut out: &mut [T],
        next: &(impl Fn(&mut G, &mut [T]) -> isorand::Result<()> + Sync),
    ) -> Result<bool> {
        let before = self.get(py);
        let mut own = before.clone();
        while !out.is_empty() {
            let piece;
            (piece, out) = out.split_at_mut(if out.len() < 2 * PIECE { out.len() } else { PIECE });
            py.detach(|| next(&mut own, piece))?;
            py.check_signals()?;
            if *self.lock(py) != before {
                return Ok(false);
            }
        }
        Ok(self.replace_if(py, &before, own))
    }

    /// The array that `fill` makes in one call. That may be long for even a few values, so it always frees the GIL.
    pub fn at_once<'py, T: Element>(
        &self,
        py: Python<'py>,
        request: Request<'py>,
        fill: impl FnOnce(&mut G, &mut [T]) -> isorand::Result<()> + Send,
    ) -> Result<Bound<'py, PyAny>> {
        let mut target = request.target(py, T::DTYPE, &[], None)?;
        let out = target.as_slice()?;
        self.update_detached(py, |generator| fill(generator, out))?;
        Ok(target.finish(false)?)
    }

    /// Makes the generator `new`, unless another call has moved it from `expected`.
    fn replace_if(&self, py: Python, expected: &G, new: G) -> bool {
        let mut held = self.lock(py);
        (*held == *expected).then(|| *held = new).is_some()
    }
}

/// Lets `work` advance `generator`, unless it fails.
fn all_or_nothing<G: Clone, R, E>(
    generator: &mut G,
    work: impl FnOnce(&mut G) -> std::result::Result<R, E>,
) -> std::result::Result<R, E> {
    let before = generator.clone();
    work(generator).inspect_err(|_| *generator = before)
}
