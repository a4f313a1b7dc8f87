//! What each op of a UOp program means, for every dtype and every input.
//!
//! The constant folder, the CPU executor and the GPU's ALU kernel all run this code. It is total:
//!
//! | Corner | Rule |
//! | --- | --- |
//! | integer x / 0, x mod 0 | 0, and x |
//! | MIN / -1, MIN mod -1 | MIN, and 0 |
//! | shift count negative or at least the width | 0, or -1 for `Shr` of a negative |
//! | float to integer | saturates; NaN gives 0 |
//! | `Max` | NaN if either is; +0 above -0 |
//! | `MulAcc` on floats | fused |
//! | a NaN made by arithmetic, `Neg` or `Cast` | [`canonical_nan`] |
//!
//! ```
//! use isorand_core::DType::{F32, I32};
//! use isorand_core::alu::{Instruction, Op};
//!
//! let cast = Instruction::new(Op::Cast, &[F32], I32)?;
//! assert_eq!(cast.eval(&[3e9f32.to_bits().into()]), i32::MAX as u64);
//! # Ok::<(), isorand_core::alu::TypeError>(())
//! ```

/// Has a [`Machine`] run an expression on each of its vectors.
macro_rules! each {
    ($machine:ident => $body:expr) => {
        $machine.each(
            #[inline(always)]
            move |$machine| $body,
        )
    };
}

pub(crate) mod functions;

mod cast;
mod float;
pub(crate) mod instruction;
mod integer;
pub(crate) mod machine;
mod op;
mod unbounded;

pub use float::canonical_nan;
pub use instruction::{Instruction, TypeError};
use machine::{Machine, One};
pub use op::Op;
pub use unbounded::{Value, exec_alu};
