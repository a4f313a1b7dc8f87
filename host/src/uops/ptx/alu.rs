//! The ops that are an instruction or two. The rest are calls to the core's own code.
//!
//! A register holds a zero-extended pattern, as on the CPU. Every float instruction names its
//! rounding, which also stops ptxas from fusing it.

use super::half::is_half;
use super::{Register, Renderer};
use crate::DType::{self, Bool, F32, F64};
use crate::uops::{Node, Op, canonical_nan};

/// The type that an integer or a bool is computed in.
pub fn integer(dtype: DType) -> &'static str {
    [["u32", "s32"], ["u64", "s64"]][usize::from(dtype.is_wide())][usize::from(dtype.is_signed())]
}

impl Renderer<'_> {
    #[inline]
    pub(super) fn alu(&mut self, node: Node, op: Op) {
        let operands: Vec<_> =
            self.program[node].sources.iter().map(|&source| self.of(source)).collect();
        self.compute(op, self.of(node), &operands);
    }

    #[inline]
    pub(super) fn compute(&mut self, op: Op, to: Register, operands: &[Register]) {
        let [a, b, c] = [0, 1, 2].map(|i| *operands.get(i).unwrap_or(&operands[0]));
        let (dtype, bits) = (a.1, to.bits());
        match op {
            Op::Where => emit!(self, "setp.ne.u32 %p, {a}, 0", "selp.b{bits} {to}, {b}, {c}, %p"),
            Op::Bitcast => self.assign(to, a),
            _ if is_half(dtype) || is_half(to.1) => self.half(op, to, operands),
            Op::Exp2
            | Op::Log2
            | Op::Exp
            | Op::Ln
            | Op::Sin
            | Op::Cos
            | Op::Pow
            | Op::Ln1p
            | Op::ExpM1
            | Op::Tanh
            | Op::NormalCdf
            | Op::NormalQuantile
            | Op::Threefry => {
                self.call_for(to, &format!("{op}_{dtype}"), operands);
            }
            Op::Cast => self.cast(to, a),
            _ if dtype.is_float() => self.float(op, to, [a, b, c]),
            _ => self.integer(op, to, [a, b, c]),
        }
    }

    /// Whether a NaN in `x` must be the canonical one. That in a spare register never shows.
    pub(super) fn shows_nan(&self, x: Register) -> bool {
        let nodes = self.shows_nan.len();
        x.0 < nodes * self.copies && self.shows_nan[x.0 % nodes]
    }

    #[inline]
    fn float(&mut self, op: Op, to: Register, [a, b, c]: [Register; 3]) {
        let (ty, bits) = (a.1, a.bits());
        match op {
            Op::Neg => emit!(self, "neg.{ty} {to}, {a}"),
            Op::Add | Op::Sub | Op::Mul | Op::Div => emit!(self, "{op}.rn.{ty} {to}, {a}, {b}"),
            Op::MulAcc => emit!(self, "fma.rn.{ty} {to}, {a}, {b}, {c}"),
            Op::Sqrt => emit!(self, "sqrt.rn.{ty} {to}, {a}"),
            Op::Recip => emit!(self, "rcp.rn.{ty} {to}, {a}"),
            Op::Floor => emit!(self, "cvt.rmi.{ty}.{ty} {to}, {a}"),
            // PTX's `max` puts +0 above -0, but drops a NaN.
            Op::Max => {
                let nan = canonical_nan(ty);
                return emit!(
                    self,
                    "max.{ty} {to}, {a}, {b}",
                    "setp.nan.{ty} %p, {a}, {b}",
                    "selp.b{bits} {to}, {nan:#x}, {to}, %p",
                );
            }
            _ => return self.compare(op, ty.name(), to, [a, b].map(|x| x.to_string())),
        }
        self.canonical(to);
    }

    #[inline]
    fn canonical(&mut self, x: Register) {
        if self.shows_nan(x) {
            let (ty, bits, nan) = (x.1, x.bits(), canonical_nan(x.1));
            emit!(self, "setp.nan.{ty} %p, {x}, {x}", "selp.b{bits} {x}, {nan:#x}, {x}, %p");
        }
    }

    #[inline]
    fn compare(&mut self, op: Op, ty: &str, to: Register, [a, b]: [String; 2]) {
        let test = match op {
            Op::CmpLt => "lt",
            Op::CmpEq => "eq",
            _ if ty.starts_with('f') => "neu",
            _ => "ne",
        };
        emit!(self, "setp.{test}.{ty} %p, {a}, {b}", "selp.u32 {to}, 1, 0, %p");
    }

    #[inline]
    fn integer(&mut self, op: Op, to: Register, [a, b, c]: [Register; 3]) {
        let (dtype, bits) = (a.1, a.bits());
        let ty = integer(dtype);
        match (op, dtype == Bool) {
            (Op::Neg, true) => emit!(self, "xor.b32 {to}, {a}, 1"),
            (Op::Add, true) => emit!(self, "or.b32 {to}, {a}, {b}"),
            (Op::Neg, _) => emit!(self, "neg.s{bits} {to}, {a}"),
            (Op::Add | Op::Sub, _) => emit!(self, "{op}.{ty} {to}, {a}, {b}"),
            (Op::And | Op::Or | Op::Xor, _) => emit!(self, "{op}.b{bits} {to}, {a}, {b}"),
            (Op::Mul, _) => emit!(self, "mul.lo.{ty} {to}, {a}, {b}"),
            (Op::MulAcc, _) => emit!(self, "mad.lo.{ty} {to}, {a}, {b}, {c}"),
            // PTX clamps a count to the width, but takes only 32 bits of it.
            (Op::Shl | Op::Shr, _) => {
                let a = self.extended(a, 0);
                if dtype.is_wide() {
                    emit!(self, "min.u64 %w0, {b}, 64", "cvt.u32.u64 %t1, %w0");
                } else {
                    emit!(self, "mov.b32 %t1, {b}");
                }
                let ty = if op == Op::Shl { &format!("b{bits}") } else { ty };
                emit!(self, "{op}.{ty} {to}, {a}, %t1");
            }
            (Op::Max, _) => {
                let (a, b) = (self.extended(a, 0), self.extended(b, 1));
                emit!(self, "max.{ty} {to}, {a}, {b}");
            }
            // PTX leaves x / 0 and MIN / -1 unspecified.
            (Op::Div | Op::Mod, _) => {
                let (a, b) = (self.extended(a, 0), self.extended(b, 1));
                emit!(self, "div.{ty} {to}, {a}, {b}");
                if dtype.is_signed() {
                    emit!(self, "setp.eq.{ty} %p, {b}, -1", "@%p neg.{ty} {to}, {a}");
                }
                emit!(self, "setp.eq.{ty} %p, {b}, 0", "selp.b{bits} {to}, 0, {to}, %p");
                if op == Op::Mod {
                    emit!(self, "mul.lo.{ty} {to}, {to}, {b}", "sub.{ty} {to}, {a}, {to}");
                }
            }
            _ => {
                let operands = [self.extended(a, 0), self.extended(b, 1)];
                return self.compare(op, ty, to, operands);
            }
        }
        self.wrap(to);
    }

    /// `x` with its sign in the whole register: if need be, in temporary number `t`.
    #[inline]
    fn extended(&mut self, x: Register, t: usize) -> String {
        if !x.1.is_signed() || x.1.size() >= 4 {
            return x.to_string();
        }
        let width = 8 * x.1.size();
        emit!(self, "cvt.s32.s{width} %t{t}, {x}");
        format!("%t{t}")
    }

    pub(super) fn wrap(&mut self, x: Register) {
        if x.1.size() < 4 {
            let mask = x.1.mask();
            emit!(self, "and.b32 {x}, {x}, {mask}");
        }
    }

    #[inline]
    fn cast(&mut self, to: Register, from: Register) {
        let (source, target) = (from.1, to.1);
        match (source, target) {
            (F32 | F64, Bool) => {
                let zero = if source == F32 { "0f00000000" } else { "0d0000000000000000" };
                self.compare(Op::CmpNe, source.name(), to, [from.to_string(), zero.into()]);
            }
            (_, Bool) => {
                self.compare(Op::CmpNe, integer(source), to, [from.to_string(), "0".into()])
            }
            (F32 | F64, F32 | F64) => {
                match (source, target) {
                    (F64, F32) => emit!(self, "cvt.rn.f32.f64 {to}, {from}"),
                    (F32, F64) => emit!(self, "cvt.f64.f32 {to}, {from}"),
                    _ => self.assign(to, from),
                }
                self.canonical(to);
            }
            // PTX saturates too, but with 64 bits on either side a NaN does not give 0.
            (F32 | F64, _) => {
                let (ty, bits) = (integer(target), to.bits());
                emit!(self, "cvt.rzi.{ty}.{source} {to}, {from}");
                if target.size() < 4 {
                    let (least, greatest) = (target.sign_bit(), target.mask() ^ target.sign_bit());
                    let least = -least.cast_signed();
                    emit!(self, "min.{ty} {to}, {to}, {greatest}", "max.{ty} {to}, {to}, {least}");
                }
                emit!(
                    self,
                    "setp.nan.{source} %p, {from}, {from}",
                    "selp.b{bits} {to}, 0, {to}, %p"
                );
                self.wrap(to);
            }
            (_, F32 | F64) => {
                let (ty, from) = (integer(source), self.extended(from, 0));
                emit!(self, "cvt.rn.{target}.{ty} {to}, {from}");
            }
            _ => {
                let (ty, wanted, from) = (integer(source), integer(target), self.extended(from, 0));
                emit!(self, "cvt.{wanted}.{ty} {to}, {from}");
                self.wrap(to);
            }
        }
    }
}
