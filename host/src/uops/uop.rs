//! The nodes of a program.

use std::fmt;

use super::Node;
use super::{Function, Op, Value};
use crate::DType;

/// One micro-operation. Its sources come before it in the list, which is also the order of effects.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UOp {
    /// What it does.
    pub kind: Kind,
    /// The dtype of its value, or of a buffer's elements. A node with neither has none.
    pub dtype: Option<DType>,
    /// The nodes that it uses.
    pub sources: Vec<Node>,
}

/// What a [`UOp`] does. Sources are listed in brackets.
///
/// An index or a count is an integer of 32 or 64 bits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A buffer that each run binds.
    Global {
        /// Its name in listings and errors.
        name: String,
        /// Whether it may be stored to.
        writable: bool,
    },
    /// A buffer that the threads of a group share. It starts at zero.
    Local {
        /// Its name in listings and errors.
        name: String,
        /// The number of elements.
        len: u32,
    },
    /// A scalar that each run binds.
    Argument {
        /// Its name in listings and errors.
        name: String,
    },
    /// The value with this bit pattern.
    Const(u64),
    /// The work item's `i32` index along an axis, from 0 to below `extent`.
    Special {
        /// The axis.
        axis: Axis,
        /// Its length.
        extent: u32,
    },
    /// The work item's `u64` number: its place in the range that the program is run over.
    Item,
    /// \[buffer, index\]: a place in a buffer, which loads and stores can share.
    Address,
    /// \[buffer, index, gate?\] or \[address, byte offset, gate?\]: an element, or 0 if the gate is off.
    Load,
    /// \[buffer, index, value, gate?\] or \[address, byte offset, value, gate?\].
    Store,
    /// Waits for the group. What its threads stored before it, they all see after it.
    Barrier,
    /// \[count\]: starts a loop, and counts its passes from 0. Items may have different counts.
    Range,
    /// \[range, initial\]: a value that a loop carries, as it stands at the start of a pass.
    Accumulator,
    /// \[accumulator, next\]: its value for the next pass. After the loop, this node is the last one.
    Update,
    /// \[range, condition\]: where the condition holds, the item leaves the innermost loop at once.
    Exit,
    /// \[range\]: ends a loop.
    End,
    /// \[operands\]: an op of the ALU. A cast is to this node's dtype.
    Alu(Op),
    /// \[operands\]: the first result of a function.
    Call(Function),
    /// \[call\]: the result of a function that has this number.
    Nth(usize),
    /// \[condition\]: fails the run unless the condition holds.
    Require {
        /// What has gone wrong if it does not.
        message: String,
    },
    /// \[value\]: gives an `f32` or `f64` to a reduction over the items.
    Reduce,
    /// \[values\]: gives some `f64`s to the reduction of a [`Covariance`](crate::reduce::Covariance).
    Covary,
    /// \[argument\]: that many counters, for the bins of a [`Histogram`](crate::reduce::Histogram).
    Counters,
    /// \[counters, index, gate\]: adds 1 to a counter, if the gate is on and there is such a counter.
    Count,
}

/// An axis of the work items, numbered 0, 1 or 2. They are laid out with `Thread(0)` fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// Among the threads of a group: tinygrad's `lidx`.
    Thread(u8),
    /// Among the groups: tinygrad's `gidx`.
    Group(u8),
}

impl Axis {
    /// Its place among all six, the fastest first.
    pub(super) fn rank(self) -> usize {
        match self {
            Self::Thread(axis) => axis.into(),
            Self::Group(axis) => 3 + usize::from(axis),
        }
    }
}

impl UOp {
    /// A node from its parts.
    pub fn new(kind: Kind, dtype: impl Into<Option<DType>>, sources: impl Into<Vec<Node>>) -> Self {
        Self { kind, dtype: dtype.into(), sources: sources.into() }
    }
}

impl Kind {
    /// Its name in listings and errors.
    #[inline]
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Global { .. } => "global",
            Self::Local { .. } => "local",
            Self::Argument { .. } => "argument",
            Self::Const(_) => "const",
            Self::Special { .. } => "special",
            Self::Item => "item",
            Self::Address => "address",
            Self::Load => "load",
            Self::Store => "store",
            Self::Barrier => "barrier",
            Self::Range => "range",
            Self::Accumulator => "accumulator",
            Self::Update => "update",
            Self::Exit => "exit",
            Self::End => "end",
            Self::Alu(op) => op.name(),
            Self::Call(function) => function.name(),
            Self::Nth(_) => "nth",
            Self::Require { .. } => "require",
            Self::Reduce => "reduce",
            Self::Covary => "covary",
            Self::Counters => "counters",
            Self::Count => "count",
        }
    }

    /// Whether it only has an effect, and so no dtype.
    pub(super) fn is_statement(&self) -> bool {
        use Kind::*;
        matches!(
            self,
            Store | Barrier | Exit | End | Require { .. } | Reduce | Covary | Counters | Count
        )
    }

    /// Whether its dtype is that of the elements that it points to.
    pub(super) fn is_pointer(&self) -> bool {
        matches!(self, Self::Global { .. } | Self::Local { .. } | Self::Address)
    }
}

impl fmt::Display for UOp {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind.name())?;
        if let Some(dtype) = self.dtype {
            write!(f, " {dtype}")?;
        }
        match (&self.kind, self.dtype) {
            (Kind::Global { name, writable: true }, _) => write!(f, " {name:?} writable")?,
            (Kind::Global { name, .. } | Kind::Argument { name }, _) => write!(f, " {name:?}")?,
            (Kind::Local { name, len }, _) => write!(f, " {name:?} [{len}]")?,
            (&Kind::Const(bits), Some(dtype)) => {
                write!(f, " {}", Value::from_pattern(dtype, bits))?
            }
            (Kind::Special { axis, extent }, _) => write!(f, " {axis:?} < {extent}")?,
            (Kind::Nth(n), _) => write!(f, " {n}")?,
            (Kind::Require { message }, _) => write!(f, " {message:?}")?,
            _ => {}
        }
        self.sources.iter().try_for_each(|source| write!(f, " {source}"))
    }
}
