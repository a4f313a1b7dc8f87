//! A verified program: what is known of it, and its listing.

use std::any::Any;
use std::fmt;
use std::ops::{Index, Range};
use std::sync::{Arc, OnceLock};

use super::{Axis, Instruction, Kind, Node, Op, UOp};
use crate::DType;

/// A list of [`UOp`]s that has passed the verifier. Printing it gives a listing.
///
/// Work items run in no set order, and no result depends on it. If two of them use one element and
/// one of those stores, with no barrier of their group between, the run fails with
/// [`ProgramError::Race`](super::ProgramError::Race) on every device.
#[derive(Clone, Debug)]
pub struct Program {
    uops: Vec<UOp>,
    facts: Vec<Facts>,
    pub(super) extents: [Option<u32>; 6],
    has_barrier: bool,
    /// What the back ends have made of it, which it keeps for them and does not look into.
    pub(super) compiled: OnceLock<Arc<dyn Any + Send + Sync>>,
}

/// What the verifier learns about a node.
#[derive(Clone, Copy, Debug)]
pub(super) struct Facts {
    pub spread: Spread,
    /// The innermost loop that its value is confined to.
    pub within: Option<Node>,
    /// The end of a range, or the update of an accumulator.
    pub partner: Option<Node>,
}

/// How widely a value is shared, from the widest to the narrowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Spread {
    /// It is the same for the whole run.
    Run,
    /// It is the same for all items, but changes from one pass of a loop to the next.
    Pass,
    /// It is the same for the threads of a group.
    Group,
    /// Each item may have its own.
    Item,
}

/// A load or a store, with any [`Kind::Address`] looked through.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub buffer: Node,
    pub index: Node,
    /// The elements to add to the index, wrapping in its dtype.
    pub offset: u64,
    pub value: Option<Node>,
    pub gate: Option<Node>,
}

impl Program {
    /// The nodes.
    pub fn uops(&self) -> &[UOp] {
        &self.uops
    }

    #[inline]
    pub(super) fn from_verified(
        uops: Vec<UOp>,
        facts: Vec<Facts>,
        extents: [Option<u32>; 6],
    ) -> Self {
        let has_barrier = uops.iter().any(|uop| uop.kind == Kind::Barrier);
        Self { uops, facts, extents, has_barrier, compiled: OnceLock::new() }
    }

    /// The name of a buffer.
    pub(super) fn name(&self, buffer: Node) -> &str {
        match &self[buffer].kind {
            Kind::Global { name, .. } | Kind::Local { name, .. } => name,
            _ => "",
        }
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = (Node, &UOp)> + Clone {
        self.uops.iter().enumerate().map(|(i, uop)| (Node(i), uop))
    }

    /// The nodes that a run binds.
    #[inline]
    pub(super) fn parameters(&self) -> impl Iterator<Item = Node> {
        let is_bound = |kind: &Kind| matches!(kind, Kind::Global { .. } | Kind::Argument { .. });
        self.nodes().filter(move |(_, uop)| is_bound(&uop.kind)).map(|(node, _)| node)
    }

    pub(super) fn spread(&self, node: Node) -> Spread {
        self.facts[node.0].spread
    }

    pub(super) fn within(&self, node: Node) -> Option<Node> {
        self.facts[node.0].within
    }

    /// The end of a range, or the update of an accumulator.
    pub(super) fn partner(&self, node: Node) -> Node {
        self.facts[node.0].partner.expect("the verifier pairs these")
    }

    /// The accumulators of each loop, by the loop's node.
    #[inline]
    pub(super) fn accumulators(&self) -> std::collections::HashMap<Node, Vec<Node>> {
        let mut loops = std::collections::HashMap::<_, Vec<_>>::new();
        for (node, uop) in self.nodes().filter(|(_, uop)| uop.kind == Kind::Accumulator) {
            loops.entry(uop.sources[0]).or_default().push(node);
        }
        loops
    }

    /// The call that a value is a result of, or else the value itself, and the number of that result.
    pub(super) fn origin(&self, value: Node) -> (Node, usize) {
        if let Kind::Nth(n) = self[value].kind { (self[value].sources[0], n) } else { (value, 0) }
    }

    /// The nodes of one kind.
    pub(super) fn all(&self, kind: Kind) -> impl Iterator<Item = (Node, &UOp)> {
        self.nodes().filter(move |(_, uop)| uop.kind == kind)
    }

    /// The number of values that its covariance takes, which is 0 if it has none.
    pub(super) fn covaried(&self) -> usize {
        self.all(Kind::Covary).map(|(_, uop)| uop.sources.len()).sum()
    }

    /// The dtype of a value or a buffer.
    pub(super) fn dtype(&self, node: Node) -> DType {
        self[node].dtype.expect("the verifier requires a dtype here")
    }

    #[inline]
    pub(super) fn instruction(&self, node: Node, op: Op) -> Instruction {
        let operands: Vec<_> =
            self[node].sources.iter().map(|&source| self.dtype(source)).collect();
        Instruction::new(op, &operands, self.dtype(node)).expect("the verifier checks each op")
    }

    #[inline]
    pub(super) fn access(&self, node: Node) -> Access {
        let UOp { kind, sources, .. } = &self[node];
        let mut rest = sources[2..].iter().copied();
        let value = if *kind == Kind::Store { rest.next() } else { None };
        let (buffer, index, offset) = match (&self[sources[0]].sources[..], &self[sources[1]].kind)
        {
            (&[buffer, index], Kind::Const(bytes)) => {
                (buffer, index, bytes / self.dtype(buffer).size() as u64)
            }
            _ => (sources[0], sources[1], 0),
        };
        Access { buffer, index, offset, value, gate: rest.next() }
    }

    /// The number of threads in a group.
    pub(super) fn threads(&self) -> u64 {
        self.size_below(3).max(1)
    }

    /// Whether the threads of a group work together.
    #[inline]
    pub(super) fn is_grouped(&self) -> bool {
        self.has_barrier || self.uops.iter().any(|uop| matches!(uop.kind, Kind::Local { .. }))
    }

    /// Whether an item that has failed a `require` takes every `exit` that it reaches, so that it does not go on to a
    /// loop's cap. Where there are barriers it must stay with its group.
    #[inline]
    pub(super) fn failures_exit(&self) -> bool {
        !self.has_barrier && self.all(Kind::Exit).next().is_some()
    }

    /// The number of neighbouring items that a barrier can order: a group, if there is a barrier.
    pub(super) fn ordered_items(&self) -> u64 {
        if self.has_barrier { self.threads() } else { 1 }
    }

    /// The length of each axis in a run over `items`, which lie along `Group(0)` if there is no other.
    pub(super) fn extents_over(&self, items: &Range<u64>) -> [u64; 6] {
        let mut extents = self.extents.map(|extent| extent.map_or(1, u64::from));
        if self.extents == [None; 6] {
            extents[Axis::Group(0).rank()] = items.end - items.start;
        }
        extents
    }

    /// The number of items from one index on `axis` to the next.
    pub(super) fn stride(&self, axis: Axis) -> u64 {
        self.size_below(axis.rank()).max(1)
    }

    /// The number of items on the axes below `rank`. Below 6, that is all of them.
    pub(super) fn size_below(&self, rank: usize) -> u64 {
        self.extents[..rank].iter().flatten().map(|&extent| u64::from(extent)).product()
    }
}

impl Index<Node> for Program {
    type Output = UOp;

    fn index(&self, node: Node) -> &UOp {
        &self.uops[node.0]
    }
}

impl fmt::Display for Program {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (digits, mut depth) = (self.uops.len().to_string().len(), 0);
        for (node, uop) in self.nodes() {
            depth -= usize::from(uop.kind == Kind::End);
            writeln!(f, "%{:<digits$} {:indent$}{uop}", node.0, "", indent = 1 + 2 * depth)?;
            depth += usize::from(uop.kind == Kind::Range);
        }
        Ok(())
    }
}
