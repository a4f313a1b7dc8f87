//! A recorded value, and the operations that are more than one op of the ALU.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Shl, Shr, Sub};

use isorand_core::internal::functions::Remainder;

use super::Recorder;
use crate::DType;
use crate::uops::{Function, Node, Op};

/// A value of any dtype in each work item, or a buffer. The verifier checks that its uses suit it.
#[derive(Clone, Copy, Debug)]
pub struct Term<'a> {
    /// What it is recorded in.
    pub recorder: &'a Recorder,
    /// Its place there.
    pub node: Node,
}

/// A term, or a number that takes the dtype of the other operand.
pub trait Beside<'a> {
    fn beside(self, other: Term<'a>) -> Term<'a>;
}

impl<'a> Beside<'a> for Term<'a> {
    #[inline]
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'a> Beside<'a> for u64 {
    #[inline]
    fn beside(self, other: Term<'a>) -> Term<'a> {
        other.recorder.constant(self).cast(other.dtype())
    }
}

impl<'a> Beside<'a> for f64 {
    #[inline]
    fn beside(self, other: Term<'a>) -> Term<'a> {
        other.recorder.constant(self).cast(other.dtype())
    }
}

impl<'a> Term<'a> {
    /// Its dtype. A node that has none is left for the verifier to refuse.
    #[inline]
    pub fn dtype(self) -> DType {
        self.recorder.builder.dtype(self.node).unwrap_or(DType::Bool)
    }

    /// `op` of this and the `others`.
    #[inline]
    pub fn alu(self, op: Op, others: &[Self]) -> Self {
        let operands = Vec::from_iter([self].iter().chain(others).map(|term| term.node));
        self.recorder.term(self.recorder.builder.alu(op, operands))
    }

    /// The value in `dtype`.
    #[inline]
    pub fn cast(self, dtype: DType) -> Self {
        self.recorder.term(self.recorder.builder.cast(self.node, dtype))
    }

    /// The same bits in `dtype`.
    #[inline]
    pub fn bitcast(self, dtype: DType) -> Self {
        self.recorder.term(self.recorder.builder.bitcast(self.node, dtype))
    }

    /// The value in `dtype`. A float is rounded, and for any other dtype the run fails with `message` unless it fits.
    #[inline]
    pub fn fitted(self, dtype: DType, message: &str) -> Self {
        if self.dtype() == dtype {
            return self;
        }
        let cast = self.cast(dtype);
        if !dtype.is_float() {
            // A float that is too large saturates, and may come back as it was.
            let is_below = match self.dtype().is_float() {
                true => self.cast(DType::F64).lt((dtype.mask() ^ dtype.sign_bit()) as f64 + 1.0),
                false => self.lt(0).eq(cast.lt(0)),
            };
            (cast.cast(self.dtype()).eq(self) & is_below).require(message);
        }
        cast
    }

    /// `self == other`.
    pub fn eq(self, other: impl Beside<'a>) -> Self {
        self.alu(Op::CmpEq, &[other.beside(self)])
    }

    /// `self < other`.
    pub fn lt(self, other: impl Beside<'a>) -> Self {
        self.alu(Op::CmpLt, &[other.beside(self)])
    }

    /// `self > other`.
    pub fn gt(self, other: impl Beside<'a>) -> Self {
        other.beside(self).lt(self)
    }

    /// `self <= other`.
    pub fn le(self, other: impl Beside<'a>) -> Self {
        let other = other.beside(self);
        if self.dtype().is_float() { self.lt(other) | self.eq(other) } else { !other.lt(self) }
    }

    /// `self >= other`.
    pub fn ge(self, other: impl Beside<'a>) -> Self {
        other.beside(self).le(self)
    }

    /// The smaller: NaN if either is, and -0 of the two zeros.
    pub fn min(self, other: impl Beside<'a>) -> Self {
        let other = other.beside(self);
        match self.dtype().is_float() {
            true => -(-self).alu(Op::Max, &[-other]),
            false => self.lt(other).select(self, other),
        }
    }

    /// The magnitude.
    #[inline]
    pub fn abs(self) -> Self {
        let has_sign = self.dtype().is_float() || self.dtype().is_signed();
        if has_sign { self.alu(Op::Max, &[-self]) } else { self }
    }

    /// What is left of a division toward zero. It is exact for floats too, as C's `fmod` is.
    #[inline]
    pub fn remainder(self, divisor: Self) -> Self {
        if !self.dtype().is_float() {
            return self.alu(Op::Mod, &[divisor]);
        }
        let operands = [self, divisor].map(|x| x.cast(DType::F64).bitcast(DType::U64));
        self.recorder.call(&Function::new(Remainder), &operands)[0].cast(self.dtype())
    }

    /// `yes` where this is true, and `no` elsewhere.
    #[inline]
    pub fn select(self, yes: Self, no: Self) -> Self {
        self.alu(Op::Where, &[yes, no])
    }

    /// Fails the run with `message`, in any item where this is false.
    #[inline]
    pub fn require(self, message: &str) {
        self.recorder.builder.require(self.node, &self.recorder.located(message));
    }

    /// Gives it to a reduction over the items, as the nearest `f64`.
    #[inline]
    pub fn reduce(self) {
        let is_reducible = matches!(self.dtype(), DType::F32 | DType::F64);
        self.recorder.builder.reduce(if is_reducible { self } else { self.cast(DType::F64) }.node);
    }

    /// For a buffer, the element at `index`.
    #[inline]
    pub fn load(self, index: Self) -> Self {
        self.recorder.term(self.recorder.builder.load(self.node, index.node))
    }

    /// For a buffer, sets the element at `index`.
    #[inline]
    pub fn store(self, index: Self, value: Self) {
        self.recorder.builder.make_writable(self.node);
        self.recorder.builder.store(self.node, index.node, value.node);
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $op:ident),*) => {$(
        impl<'a, R: Beside<'a>> $operator<R> for Term<'a> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                self.alu(Op::$op, &[other.beside(self)])
            }
        }
    )*};
}

operators!(
    Add add Add, Sub sub Sub, Mul mul Mul, Div div Div,
    BitAnd bitand And, BitOr bitor Or, Shl shl Shl, Shr shr Shr
);

impl Neg for Term<'_> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self.alu(Op::Neg, &[])
    }
}

impl Not for Term<'_> {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        self.alu(Op::Xor, &[self.recorder.pattern(self.dtype(), !0)])
    }
}
