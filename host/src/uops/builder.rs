//! Writes a list of nodes, working out their dtypes.

use std::cell::RefCell;

use super::{Axis, Kind, Node, Op, Program, UOp};
use crate::{DType, Element, Error, Result};

/// A program under construction. Calls nest, and a mistake is reported by [`build`](Self::build).
///
/// Global buffers and arguments are bound in the order in which they are declared.
#[derive(Debug, Default)]
pub struct Builder {
    uops: RefCell<Vec<UOp>>,
    /// The loops that are open, the outermost first.
    loops: RefCell<Vec<Node>>,
    /// The first mistake that the verifier would not find.
    mistake: RefCell<Option<Error>>,
}

impl Builder {
    /// An empty program.
    pub fn new() -> Self {
        Self::default()
    }

    /// Verifies and rewrites the program.
    ///
    /// # Errors
    ///
    /// If the verifier refuses it.
    #[inline]
    pub fn build(self) -> Result<Program> {
        self.take()
    }

    /// The same, by reference.
    #[inline]
    pub(crate) fn take(&self) -> Result<Program> {
        self.verdict().and_then(|()| Ok(Program::new(self.uops.take())?.rewritten()))
    }

    /// Takes out the first mistake that the verifier would not find.
    #[inline]
    pub(crate) fn verdict(&self) -> Result<()> {
        self.mistake.take().map_or(Ok(()), Err)
    }

    /// Moves each global buffer that was declared inside a loop to just before the outermost one.
    #[inline]
    pub(crate) fn hoist_buffers(&self) {
        let (mut depth, mut outermost) = (0usize, 0);
        let rank = |(i, uop): (usize, &UOp)| {
            outermost = if depth == 0 { i } else { outermost };
            depth += usize::from(uop.kind == Kind::Range);
            depth = depth.saturating_sub((uop.kind == Kind::End).into());
            if matches!(uop.kind, Kind::Global { .. }) { 2 * outermost } else { 2 * i + 1 }
        };
        let ranks = Vec::from_iter(self.uops.borrow().iter().enumerate().map(rank));
        if ranks.is_sorted() {
            return;
        }
        let mut moved = Vec::from_iter(self.uops.take().into_iter().enumerate());
        moved.sort_by_key(|&(old, _)| ranks[old]);
        let mut places = vec![Node(0); moved.len()];
        moved.iter().zip(0..).for_each(|(&(old, _), new)| places[old] = Node(new));
        for (_, mut uop) in moved {
            uop.sources.iter_mut().for_each(|node| *node = *places.get(node.0).unwrap_or(node));
            self.uops.borrow_mut().push(uop);
        }
    }

    /// Lets a global buffer be stored to.
    #[inline]
    pub(crate) fn make_writable(&self, buffer: Node) {
        if let Some(UOp { kind: Kind::Global { writable, .. }, .. }) =
            self.uops.borrow_mut().get_mut(buffer.0)
        {
            *writable = true;
        }
    }

    /// Forgets all that has been written.
    #[inline]
    pub(crate) fn clear(&self) {
        _ = (self.uops.take(), self.loops.take(), self.mistake.take());
    }

    /// Makes the build fail.
    pub(crate) fn refuse(&self, mistake: impl Into<Error>) {
        self.mistake.borrow_mut().get_or_insert(mistake.into());
    }

    /// The counters of the loops that are open, the outermost first.
    pub(crate) fn passes(&self) -> Vec<Node> {
        self.loops.borrow().clone()
    }

    /// The nodes, as they were written.
    pub fn into_uops(self) -> Vec<UOp> {
        self.uops.into_inner()
    }

    /// Appends any node.
    pub fn push(&self, uop: UOp) -> Node {
        let mut uops = self.uops.borrow_mut();
        match uop.kind {
            Kind::Range => self.loops.borrow_mut().push(Node(uops.len())),
            Kind::End => _ = self.loops.borrow_mut().pop(),
            _ => {}
        }
        uops.push(uop);
        Node(uops.len() - 1)
    }

    /// A global buffer to read.
    pub fn input(&self, name: &str, dtype: DType) -> Node {
        self.push(UOp::new(Kind::Global { name: name.into(), writable: false }, dtype, []))
    }

    /// A global buffer to write, or to read and write.
    pub fn output(&self, name: &str, dtype: DType) -> Node {
        self.push(UOp::new(Kind::Global { name: name.into(), writable: true }, dtype, []))
    }

    /// A buffer of `len` zeros for each group.
    pub fn local(&self, name: &str, dtype: DType, len: u32) -> Node {
        self.push(UOp::new(Kind::Local { name: name.into(), len }, dtype, []))
    }

    /// A scalar that each run gives.
    pub fn argument(&self, name: &str, dtype: DType) -> Node {
        self.push(UOp::new(Kind::Argument { name: name.into() }, dtype, []))
    }

    /// A constant.
    pub fn constant<T: Element>(&self, value: T) -> Node {
        self.push(UOp::new(Kind::Const(value.to_pattern()), T::DTYPE, []))
    }

    /// The work item's `i32` index along an axis of length `extent`.
    pub fn special(&self, axis: Axis, extent: u32) -> Node {
        self.push(UOp::new(Kind::Special { axis, extent }, DType::I32, []))
    }

    /// The work item's `u64` number.
    pub fn item(&self) -> Node {
        self.push(UOp::new(Kind::Item, DType::U64, []))
    }

    /// `buffer[index]`.
    #[inline]
    pub fn load(&self, buffer: Node, index: Node) -> Node {
        self.push(UOp::new(Kind::Load, self.dtype(buffer), [buffer, index]))
    }

    /// `buffer[index]` if `gate`, and otherwise 0, wherever the index points.
    #[inline]
    pub fn load_if(&self, gate: Node, buffer: Node, index: Node) -> Node {
        self.push(UOp::new(Kind::Load, self.dtype(buffer), [buffer, index, gate]))
    }

    /// `buffer[index] = value`.
    pub fn store(&self, buffer: Node, index: Node, value: Node) {
        self.push(UOp::new(Kind::Store, None, [buffer, index, value]));
    }

    /// `buffer[index] = value` if `gate`.
    pub fn store_if(&self, gate: Node, buffer: Node, index: Node, value: Node) {
        self.push(UOp::new(Kind::Store, None, [buffer, index, value, gate]));
    }

    /// Waits for the threads of the group.
    pub fn barrier(&self) {
        self.push(UOp::new(Kind::Barrier, None, []));
    }

    /// An op other than a cast.
    pub fn alu(&self, op: Op, operands: impl Into<Vec<Node>>) -> Node {
        let operands = operands.into();
        let dtype = operands.last().and_then(|&last| self.dtype(last));
        self.push(UOp::new(Kind::Alu(op), dtype.map(|dtype| op.result(dtype)), operands))
    }

    /// `value` converted to `dtype`.
    pub fn cast(&self, value: Node, dtype: DType) -> Node {
        self.push(UOp::new(Kind::Alu(Op::Cast), dtype, [value]))
    }

    /// The bits of `value` as a `dtype`.
    pub fn bitcast(&self, value: Node, dtype: DType) -> Node {
        self.push(UOp::new(Kind::Alu(Op::Bitcast), dtype, [value]))
    }

    /// Gives `value`, an `f32` or `f64`, to a reduction over the items.
    pub fn reduce(&self, value: Node) {
        self.push(UOp::new(Kind::Reduce, None, [value]));
    }

    /// Fails the run with `message`, in any item that comes here without `condition`.
    pub fn require(&self, condition: Node, message: &str) {
        self.push(UOp::new(Kind::Require { message: message.into() }, None, [condition]));
    }

    /// Leaves the innermost loop, whose counter is `pass`, in the items where `condition` holds.
    pub fn exit_if(&self, pass: Node, condition: Node) {
        self.push(UOp::new(Kind::Exit, None, [pass, condition]));
    }

    /// A loop of `count` passes. `body` takes the counter and the carried values, and gives their
    /// next values. The result is their last.
    ///
    /// ```
    /// use isorand::uops::{Builder, Op};
    ///
    /// let b = Builder::new();
    /// let [sum] = b.repeat(b.constant(10), [b.constant(0)], |i, [sum]| [b.alu(Op::Add, [sum, i])]);
    /// ```
    pub fn repeat<const N: usize>(
        &self,
        count: Node,
        initial: [Node; N],
        body: impl FnOnce(Node, [Node; N]) -> [Node; N],
    ) -> [Node; N] {
        let array = |nodes: &[Node]| std::array::from_fn(|i| nodes[i]);
        array(&self.repeat_any(count, &initial, |i, carried| body(i, array(carried)).into()))
    }

    /// [`repeat`](Self::repeat), for a number of carried values that is known only at run time.
    pub fn repeat_any(
        &self,
        count: Node,
        initial: &[Node],
        body: impl FnOnce(Node, &[Node]) -> Vec<Node>,
    ) -> Vec<Node> {
        let (range, carried) = self.begin_loop(count, initial);
        self.end_loop(range, &carried, &body(range, &carried))
    }

    /// Begins a loop, and gives its counter and its carried values.
    #[inline]
    pub(crate) fn begin_loop(&self, count: Node, initial: &[Node]) -> (Node, Vec<Node>) {
        let range = self.push(UOp::new(Kind::Range, self.dtype(count), [count]));
        let carry = |&x: &Node| self.push(UOp::new(Kind::Accumulator, self.dtype(x), [range, x]));
        (range, initial.iter().map(carry).collect())
    }

    /// Ends a loop, and gives the last of each carried value.
    #[inline]
    pub(crate) fn end_loop(&self, range: Node, carried: &[Node], next: &[Node]) -> Vec<Node> {
        let update = |(&old, &new)| self.push(UOp::new(Kind::Update, self.dtype(new), [old, new]));
        let last = carried.iter().zip(next).map(update).collect();
        self.push(UOp::new(Kind::End, None, [range]));
        last
    }

    pub(crate) fn dtype(&self, node: Node) -> Option<DType> {
        self.uops.borrow().get(node.0)?.dtype
    }
}
