//! A work item's memory.

use super::{Expr, Index, Operand};
use crate::Element;

/// A buffer to read. An index out of bounds makes the run fail.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a, T>(pub(super) Expr<'a, T>);

/// A buffer to write, which can be read too.
///
/// An element that one item sets belongs to that item: if another sets or gets it, the run fails.
#[derive(Clone, Copy, Debug)]
pub struct Output<'a, T>(pub(super) Input<'a, T>);

impl<'a, T: Element> Input<'a, T> {
    /// The element at `index`.
    pub fn get(self, index: impl Index<'a>) -> Expr<'a, T> {
        Expr::of(self.0.term().load(index.to_index(self.0.item).term()))
    }

    /// The element at `index` if `gate`, and otherwise 0, wherever the index points.
    pub fn get_if(self, gate: Expr<'a, bool>, index: impl Index<'a>) -> Expr<'a, T> {
        let (Expr { item, node, .. }, recorder) = (self.0, self.0.item.recorder);
        Expr::of(recorder.term(recorder.builder.load_if(
            gate.node,
            node,
            index.to_index(item).node,
        )))
    }
}

impl<'a, T: Element> Output<'a, T> {
    /// Sets the element at `index`.
    pub fn set(self, index: impl Index<'a>, value: impl Operand<'a, T>) {
        let (item, buffer) = (self.0.0.item, self.0.0.term());
        buffer.store(index.to_index(item).term(), value.expr(item).term());
    }

    /// Sets the element at `index` if `gate`.
    pub fn set_if(self, gate: Expr<'a, bool>, index: impl Index<'a>, value: impl Operand<'a, T>) {
        let Expr { item, node, .. } = self.0.0;
        item.recorder.builder.store_if(
            gate.node,
            node,
            index.to_index(item).node,
            value.expr(item).node,
        );
    }
}

impl<'a, T> std::ops::Deref for Output<'a, T> {
    type Target = Input<'a, T>;

    fn deref(&self) -> &Input<'a, T> {
        &self.0
    }
}
