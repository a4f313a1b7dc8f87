//! Why a program is refused, or its run fails.

use std::fmt;

use super::{MAX_NODES, Node, TypeError};

/// Why a program is refused, or its run fails.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProgramError {
    /// A node breaks one of the verifier's rules.
    Invalid {
        /// The node.
        node: Node,
        /// The name of its kind, or of its op.
        kind: &'static str,
        /// What the rule asks for.
        expected: String,
        /// What is there.
        found: String,
    },

    /// There are more nodes than [`MAX_NODES`].
    TooLong(usize),

    /// An op was applied to buffers that do not suit it.
    Type(TypeError),

    /// The number of bindings is not that of the program's global buffers and arguments.
    BindingCount {
        /// The number that it takes.
        expected: usize,
        /// The number given.
        found: usize,
    },

    /// A binding does not suit its parameter.
    Binding {
        /// The parameter.
        name: String,
        /// What it needs.
        expected: String,
        /// What it was given.
        found: String,
    },

    /// A program whose extents fix its work items was run over a range.
    FixedItems,

    /// A load or a store was out of bounds. It was skipped, and the run went on to its end.
    OutOfBounds {
        /// The buffer: of those that were overrun, the first in the program.
        buffer: String,
        /// Its length.
        len: usize,
    },

    /// A requirement did not hold: a loop reached its cap, a draw had bad parameters, or one of your own.
    Failed {
        /// The first item that failed.
        item: u64,
        /// Why: of its requirements that did not hold, the first in the program.
        message: String,
    },

    /// Two items used one element, one of them stored to it, and no barrier ordered them. The run
    /// went on to its end, and what it left in its writable buffers is of no use.
    Race {
        /// The buffer: of those that were raced for, the first in the program.
        buffer: String,
    },
}

impl fmt::Display for ProgramError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
Self::Invalid { node, kind, expected, found } => write!(f, "node {node} ({kind}): expected {expected}, found {found}"),
Self::TooLong(len) => write!(f, "a program may have {MAX_NODES} nodes, and this has {len}; use a loop"),
Self::Type(error) => error.fmt(f),
Self::BindingCount { expected, found } => write!(f, "the program takes {expected} bindings, got {found}"),
Self::Binding { name, expected, found } => write!(f, "{name:?} must be bound to {expected}, got {found}"),
Self::FixedItems => f.write_str("the program has special indices, which fix its work items; call `run`, not `run_over`"),
Self::OutOfBounds { buffer, len } => write!(f, "an index is out of bounds of the buffer {buffer:?}, which has {len} elements"),
Self::Failed { item, message } => write!(f, "item {item}: {message}"),
Self::Race { buffer } => write!(f, "two items race for an element of the buffer {buffer:?}: one writes it and the other reads or writes it; give each item elements of its own, or use a reduction"),
}
    }
}

impl std::error::Error for ProgramError {}

impl From<TypeError> for ProgramError {
    fn from(error: TypeError) -> Self {
        Self::Type(error)
    }
}
