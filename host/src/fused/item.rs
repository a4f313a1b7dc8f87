//! A work item: what every expression of a simulation is recorded through.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::marker::PhantomData;

use super::{Expr, KeyExpr, SobolExpr};
use crate::uops::{Builder, Function, Kind, Node, Program, UOp};
use crate::{Element, Error, Key, Result};

thread_local! {
    /// A builder for each depth of the simulations that this thread is recording, one within another. They are kept
    /// for ever, so that the sum of no expressions can find the one to put its 0 in.
    static BUILDERS: RefCell<Vec<&'static Builder>> = const { RefCell::new(Vec::new()) };
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// The work item that a [`Simulation`](super::Simulation)'s closure describes.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub(super) builder: &'a Builder,
    /// `'a` cannot shrink, so the expressions of two simulations cannot meet.
    brand: PhantomData<fn(&'a ()) -> &'a ()>,
}

impl<'a> Item<'a> {
    /// The program that `body` records.
    pub(super) fn record(body: impl FnOnce(Self)) -> Result<Program> {
        /// Leaves the builder empty for the next simulation, even if `body` panics.
        struct Recording<'a>(Item<'a>);

        impl Drop for Recording<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.builder.clear();
                DEPTH.set(DEPTH.get() - 1);
            }
        }

        DEPTH.set(DEPTH.get() + 1);
        let recording = Recording(Self::current());
        recording.0.builder.clear();
        body(recording.0);
        recording.0.builder.take()
    }

    /// That of the innermost simulation that this thread is recording.
    #[inline]
    pub(super) fn current() -> Self {
        BUILDERS.with_borrow_mut(|builders| {
            let depth = DEPTH.get().max(1);
            builders.resize_with(builders.len().max(depth), || Box::leak(Box::default()));
            Self { builder: builders[depth - 1], brand: PhantomData }
        })
    }

    /// Its index, in the range that the simulation is run over.
    pub fn index(self) -> Expr<'a, u64> {
        Expr::new(self, self.builder.item())
    }

    /// A constant, where an expression is needed.
    pub fn constant<T: Element>(self, value: T) -> Expr<'a, T> {
        Expr::new(self, self.builder.constant(value))
    }

    /// A constant key.
    #[inline]
    pub fn key(self, key: Key) -> KeyExpr<'a> {
        KeyExpr { seed: self.constant(key.seed), stream: self.constant(key.stream) }
    }

    /// The item's point among the unscrambled Sobol points of so many `dimensions`.
    #[inline]
    pub fn plain_sobol(self, dimensions: usize) -> SobolExpr<'a> {
        SobolExpr::new(self, 0, dimensions, None)
    }

    /// Fails the run with `message` and the item's index, unless `condition` holds.
    #[inline]
    pub fn require(self, condition: Expr<'a, bool>, message: &str) {
        self.builder.require(condition.node, message);
    }

    /// Whether `outcome` is good. If it is not, the simulation is refused with it.
    pub(super) fn check(self, outcome: Result<(), impl Into<Error>>) -> bool {
        outcome.map_err(|mistake| self.builder.refuse(mistake)).is_ok()
    }

    /// The first result of a function.
    pub(super) fn call<T: Element>(
        self,
        function: Function,
        operands: impl Into<Vec<Node>>,
    ) -> Expr<'a, T> {
        Expr::new(self, self.builder.push(UOp::new(Kind::Call(function), T::DTYPE, operands)))
    }

    /// All its results.
    pub(super) fn call_for_all(
        self,
        function: Function,
        operands: impl Into<Vec<Node>>,
    ) -> Vec<Node> {
        let (first, further) = (function.results()[0], &function.results()[1..]);
        let call = self.builder.push(UOp::new(Kind::Call(function.clone()), first, operands));
        let nth = |(&dtype, n)| self.builder.push(UOp::new(Kind::Nth(n), dtype, [call]));
        [call].into_iter().chain(further.iter().zip(1..).map(nth)).collect()
    }

    /// Both results of a function that gives two `u64`s.
    pub(super) fn call_for_two(
        self,
        function: Function,
        operands: impl Into<Vec<Node>>,
    ) -> [Expr<'a, u64>; 2] {
        let results = self.call_for_all(function, operands);
        [0, 1].map(|i| Expr::new(self, results[i]))
    }
}

impl fmt::Debug for Item<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Item")
    }
}
