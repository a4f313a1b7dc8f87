//! Programs of micro-operations, after tinygrad's, that give the same bits on every device.
//!
//! A [`Builder`] makes a list of [`UOp`]s. Only the verifier turns that into a [`Program`], which
//! then runs on the CPU's vectors and threads, or as PTX on a GPU.
//!
//! ```
//! use isorand::uops::{Axis, Builder, Op};
//! use isorand::{DType, Device};
//!
//! let b = Builder::new();
//! let (out, x) = (b.output("out", DType::F32), b.input("x", DType::F32));
//! let i = b.special(Axis::Group(0), 3);
//! b.store(out, i, b.alu(Op::Sqrt, [b.load(x, i)]));
//! let program = b.build()?;
//!
//! let mut roots = [0f32; 3];
//! program.run(&Device::cpu()?, [(&mut roots).into(), (&[1f32, 4.0, 9.0]).into()])?;
//! assert_eq!(roots, [1.0, 2.0, 3.0]);
//! # Ok::<(), isorand::Error>(())
//! ```
//!
//! [`fused`](crate::fused) builds the same programs from typed expressions.

// What a program is.
mod builder;
mod call;
mod error;
mod facts;
mod frame;
pub(crate) mod function;
mod limits;
mod node;
mod program;
mod registers;
mod rewrite;
mod uop;
mod verify;

// What a run is, on any device.
mod binding;
mod cells;
pub(crate) mod outcome;
mod race;

// The back ends, and the choice between them.
mod apply;
mod cpu;
mod gpu;
mod ptx;
mod run;

pub use apply::apply;
pub use binding::Binding;
pub use builder::Builder;
pub use error::ProgramError;
pub use function::Function;
pub use isorand_core::alu::{Instruction, Op, TypeError, Value, canonical_nan, exec_alu};
pub use limits::{MAX_LOCAL_BYTES, MAX_NESTING, MAX_NODES, MAX_THREADS};
pub use node::Node;
pub(crate) use outcome::{Failure, Outcome};
pub use program::Program;
pub use uop::{Axis, Kind, UOp};
