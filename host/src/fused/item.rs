//! A work item: what every expression of a simulation is recorded through.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::marker::PhantomData;

use super::{Expr, KeyExpr, SobolExpr};
use crate::recorder::{Point, Recorder};
use crate::uops::Program;
use crate::{Element, Key, Result};

thread_local! {
    /// A recorder for each depth of the simulations that this thread is recording, one within another. They are kept
    /// for ever, so that the sum of no expressions can find the one to put its 0 in.
    static RECORDERS: RefCell<Vec<&'static Recorder>> = const { RefCell::new(Vec::new()) };
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// The work item that a [`Simulation`](super::Simulation)'s closure describes.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub(super) recorder: &'a Recorder,
    /// `'a` cannot shrink, so the expressions of two simulations cannot meet.
    brand: PhantomData<fn(&'a ()) -> &'a ()>,
}

impl<'a> Item<'a> {
    /// The program that `body` records.
    pub(super) fn record(body: impl FnOnce(Self)) -> Result<Program> {
        /// Leaves the recorder empty for the next simulation, even if `body` panics.
        struct Recording<'a>(Item<'a>);

        impl Drop for Recording<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.recorder.builder.clear();
                DEPTH.set(DEPTH.get() - 1);
            }
        }

        DEPTH.set(DEPTH.get() + 1);
        let recording = Recording(Self::current());
        recording.0.recorder.builder.clear();
        body(recording.0);
        recording.0.recorder.finish()
    }

    /// That of the innermost simulation that this thread is recording.
    #[inline]
    pub(super) fn current() -> Self {
        RECORDERS.with_borrow_mut(|recorders| {
            let depth = DEPTH.get().max(1);
            recorders.resize_with(recorders.len().max(depth), || Box::leak(Box::default()));
            Self::of(recorders[depth - 1])
        })
    }

    #[inline]
    pub(super) fn of(recorder: &'a Recorder) -> Self {
        Self { recorder, brand: PhantomData }
    }

    /// Its index, in the range that the simulation is run over.
    #[inline]
    pub fn index(self) -> Expr<'a, u64> {
        Expr::of(self.recorder.index())
    }

    /// A constant, where an expression is needed.
    pub fn constant<T: Element>(self, value: T) -> Expr<'a, T> {
        Expr::of(self.recorder.constant(value))
    }

    /// A constant key.
    #[inline]
    pub fn key(self, key: Key) -> KeyExpr<'a> {
        KeyExpr { seed: self.constant(key.seed), stream: self.constant(key.stream) }
    }

    /// The item's point among the unscrambled Sobol points of so many `dimensions`.
    #[inline]
    pub fn plain_sobol(self, dimensions: usize) -> SobolExpr<'a> {
        SobolExpr { item: self, point: Point::plain(self.recorder, dimensions) }
    }

    /// Fails the run with `message` and the item's index, unless `condition` holds.
    #[inline]
    pub fn require(self, condition: Expr<'a, bool>, message: &str) {
        condition.term().require(message);
    }
}

impl fmt::Debug for Item<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Item")
    }
}
