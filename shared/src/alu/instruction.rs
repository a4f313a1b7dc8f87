//! An op together with dtypes that suit it.

use core::error::Error;
use core::fmt;

use super::machine::{Half, Narrow, Wide, Width};
use super::{Machine, One, Op, cast, float, integer};
use crate::DType;
use crate::lanes::{Lanes, Vector, Word};
use crate::math::with_ieee_defaults;

/// An [`Op`] with the dtypes of its operands and its result, which are known to suit it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    op: Op,
    dtype: DType,
    result: DType,
}

impl Instruction {
    /// `op` from `operands` to `result`.
    ///
    /// # Errors
    ///
    /// If the op is not defined for those.
    #[inline(always)]
    pub fn new(op: Op, operands: &[DType], result: DType) -> Result<Self, TypeError> {
        if operands.len() != op.arity() {
            return Err(TypeError::Arity { expected: op.arity(), found: operands.len() });
        }
        let dtype = operands[usize::from(op == Op::Where)];
        if !op.domain().contains(dtype) {
            return Err(TypeError::Operand { expected: op.domain().description(), found: dtype });
        }
        for (i, &found) in operands.iter().enumerate() {
            let expected = if (op, i) == (Op::Where, 0) { DType::Bool } else { dtype };
            if found != expected {
                return Err(TypeError::Operand { expected: expected.name(), found });
            }
        }
        let (suits, expected) = match op {
            Op::Cast => (true, ""),
            Op::Bitcast => (
                result != DType::Bool && result.size() == dtype.size(),
                "an integer or a float of the operand's size",
            ),
            _ => (result == op.result(dtype), op.result(dtype).name()),
        };
        let error = TypeError::Result { expected, found: result };
        suits.then_some(Self { op, dtype, result }).ok_or(error)
    }

    /// The op.
    pub const fn op(self) -> Op {
        self.op
    }

    /// The dtype of the operands, apart from the condition of [`Op::Where`].
    pub const fn dtype(self) -> DType {
        self.dtype
    }

    /// The dtype of the result.
    pub const fn result(self) -> DType {
        self.result
    }

    /// The result for one set of operands. All are bit patterns, and a missing operand is 0.
    #[inline]
    pub fn eval(self, operands: &[u64]) -> u64 {
        with_ieee_defaults(
            #[inline(always)]
            || {
                let operand = |i: usize| operands.get(i).map_or(0, |bits| bits & self.dtype.mask());
                let mut results = [0; 2];
                self.run(One::new([operand(0), operand(1), operand(2)], &mut results));
                results[0]
            },
        )
    }

    /// Applies the op to every lane of `machine`. The op and the dtype are looked at once.
    #[inline(always)]
    pub fn run<L: Lanes>(self, machine: impl Machine<L>) {
        let Self { op, dtype, result } = self;
        match (op, dtype) {
            (Op::Cast, _) => cast::run(dtype, result, machine),
            (Op::Where | Op::Bitcast, _) if dtype.is_wide() => keep_bits(op, Wide, machine),
            (Op::Where | Op::Bitcast, _) => keep_bits(op, Narrow, machine),
            (Op::MulAcc, DType::F16 | DType::Bf16) => float::half_mul_acc(Half(dtype), machine),
            (_, DType::F16 | DType::Bf16) => float::run(op, Half(dtype), machine),
            (_, DType::F32) => float::run(op, Narrow, machine),
            (_, DType::F64) => float::run(op, Wide, machine),
            (Op::Threefry, _) => integer::threefry(machine),
            (Op::Div | Op::Mod, _) => integer::divide(op, dtype, machine),
            (_, DType::I64 | DType::U64) => integer::run(op, dtype, Wide, machine),
            _ => integer::run(op, dtype, Narrow, machine),
        }
    }
}

/// The instruction as a word, for a kernel.
pub const fn encode(Instruction { op, dtype, result }: Instruction) -> u32 {
    u32::from_le_bytes([op as u8, dtype as u8, result as u8, 0])
}

/// The instruction that was [encoded](encode) as `code`. Panics if there is none.
#[inline(always)]
pub const fn decode(code: u32) -> Instruction {
    let [op, dtype, result, _] = code.to_le_bytes();
    let (dtype, result) = (DType::ALL[dtype as usize], DType::ALL[result as usize]);
    Instruction { op: Op::ALL[op as usize], dtype, result }
}

#[inline(always)]
fn keep_bits<L: Lanes, W: Width<L>>(op: Op, w: W, m: impl Machine<L>) {
    match op {
        Op::Where => each!(m => {
            let no = W::from_mask32(m.narrow(0).equals(Word::constant(0)));
            w.set(m, Vector::select(no, w.get(m, 2), w.get(m, 1)));
        }),
        _ => each!(m => w.set(m, w.get(m, 0))),
    }
}

/// Operands or a result that do not suit an [`Op`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TypeError {
    /// The number of operands is wrong.
    Arity {
        /// The number that the op takes.
        expected: usize,
        /// The number given.
        found: usize,
    },
    /// An operand has the wrong dtype.
    Operand {
        /// What it must be.
        expected: &'static str,
        /// What it is.
        found: DType,
    },
    /// The result has the wrong dtype.
    Result {
        /// What it must be.
        expected: &'static str,
        /// What it is.
        found: DType,
    },
}

impl fmt::Display for TypeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Arity { expected, found } => {
                write!(f, "expected {expected} operands, found {found}")
            }
            Self::Operand { expected, found } => {
                write!(f, "expected an operand that is {expected}, found {found}")
            }
            Self::Result { expected, found } => {
                write!(f, "expected a result that is {expected}, found {found}")
            }
        }
    }
}

impl Error for TypeError {}
