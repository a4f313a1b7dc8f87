//! Instructions from registers to registers. Those with several results become several ops.

use super::operands::Width;
use super::{Decoder, mismatch, unknown};
use crate::error::Result;
use crate::isa::{self, Formula};
use crate::machine::{Op, Slot};
use crate::ptx::{Instruction, Kind, Operand, Space, Type};

impl<'a> Decoder<'a> {
    pub(super) fn arithmetic(&mut self, instruction: &Instruction<'a>) -> Result {
        let Instruction { name, modifiers, types, operands, .. } = instruction;
        let Some(formula) = isa::formula(name, modifiers, types) else { return unknown() };
        let [target, sources @ ..] = &operands[..] else { return mismatch() };
        let (sources, width) = match (*name, sources) {
            ("cvt", [Operand::Component(..)]) if !formula.result.is_integer() => return mismatch(),
            ("cvt", [source]) => {
                let source = self.special_or_source(source, formula.operands[0], Width::AtLeast)?;
                (vec![source], Width::AtLeast)
            }
            _ => (self.sources(sources, &formula.operands)?, Width::Exact),
        };
        let target = self.target(target, formula.result, width)?;
        self.compute(target, &sources, formula);
        Ok(())
    }

    /// `add.cc`, `addc`, `sub.cc` and `subc`, which pass on a carry or a borrow.
    pub(super) fn extended(
        &mut self,
        name: &str,
        sets_flag: bool,
        ty: Type,
        operands: &[Operand<'a>],
    ) -> Result {
        let ([target, sources @ ..], true) = (operands, ty.is_integer() && ty.bits >= 32) else {
            return mismatch();
        };
        let (mut sources, [flag, next]) =
            (self.sources(sources, &[ty; 2])?, self.registers.carry());
        sources.push(if name.ends_with('c') { flag } else { self.registers.constant(0) });
        let sign = if name.starts_with("add") { 1 } else { -1 };
        let exact = move |[a, b, c]: [u64; 3]| {
            i128::from(ty.truncate(a)) + sign * (i128::from(ty.truncate(b)) + i128::from(c & 1))
        };
        // The target may be one of the sources, so the flag is worked out first.
        self.compute(
            next,
            &sources,
            Formula::uniform(ty, move |all| u64::from(exact(all) >> ty.bits != 0)),
        );
        let target = self.target(target, ty, Width::Exact)?;
        self.compute(target, &sources, Formula::uniform(ty, move |all| exact(all) as u64));
        if sets_flag {
            self.compute(flag, &[next], Formula::uniform(ty, |[a]| a));
        }
        Ok(())
    }

    /// `bfi`, whose four sources are one more than an op has.
    pub(super) fn insert_field(&mut self, ty: Type, operands: &[Operand<'a>]) -> Result {
        let ([target, sources @ ..], Kind::Bits, 32 | 64) = (operands, ty.kind, ty.bits) else {
            return mismatch();
        };
        let sources = self.sources(sources, &[ty, ty, Type::U32, Type::U32])?;
        // The second slot of the carry holds nothing from one instruction to the next.
        let [_, mask] = self.registers.carry();
        let field = |[start, length]: [u64; 2]| {
            (!u64::MAX.unbounded_shl(length as u32 & 0xff)).unbounded_shl(start as u32 & 0xff)
        };
        self.compute(mask, &sources[2..], Formula::new(ty, [Type::U32; 2], field));
        let target = self.target(target, ty, Width::Exact)?;
        let insert =
            |[a, b, mask]: [u64; 3]| a.unbounded_shl(mask.trailing_zeros()) & mask | b & !mask;
        self.compute(target, &[sources[0], sources[1], mask], Formula::uniform(ty, insert));
        Ok(())
    }

    pub(super) fn mov(&mut self, ty: Type, operands: &[Operand<'a>]) -> Result {
        if ty.bits == 8 || ty == Type::F16 {
            return unknown();
        }
        match operands {
            [Operand::Vector(parts), whole] => self.unpack(ty, parts, whole),
            [whole, Operand::Vector(parts)] => self.pack(ty, whole, parts),
            [target, source] => {
                let source = match self.variable(source) {
                    Some(place)
                        if Type::U64.fits(ty)
                            || Type::U32.fits(ty) && place.space == Space::Shared =>
                    {
                        self.registers.constant(place.address)
                    }
                    _ => self.special_or_source(source, ty, Width::Exact)?,
                };
                let target = self.target(target, ty, Width::Exact)?;
                self.compute(target, &[source], Formula::uniform(ty, |[a]| a));
                Ok(())
            }
            _ => mismatch(),
        }
    }

    /// `mov.b64 whole, {low, high}`
    fn pack(&mut self, ty: Type, whole: &Operand<'a>, parts: &[Operand<'a>]) -> Result {
        let half = half_type(ty, parts)?;
        let sources = self.sources(parts, &[half; 2])?;
        let target = self.target(whole, ty, Width::Exact)?;
        let join = move |[low, high]: [u64; 2]| (high << half.bits) | half.truncate(low);
        self.compute(target, &sources, Formula::new(ty, [half; 2], join));
        Ok(())
    }

    /// `mov.b64 {low, high}, whole`
    fn unpack(&mut self, ty: Type, parts: &[Operand<'a>], whole: &Operand<'a>) -> Result {
        let half = half_type(ty, parts)?;
        let source = self.source(whole, ty, Width::Exact)?;
        for (operand, shift) in parts.iter().zip([0, half.bits]) {
            let target = self.target(operand, half, Width::Exact)?;
            self.compute(target, &[source], Formula::new(half, [ty], move |[a]| a >> shift));
        }
        Ok(())
    }

    pub(super) fn sources(
        &mut self,
        operands: &[Operand<'a>],
        types: &[Type],
    ) -> Result<Vec<Slot>> {
        if operands.len() != types.len() {
            return mismatch();
        }
        operands
            .iter()
            .zip(types)
            .map(|(operand, &ty)| self.source(operand, ty, Width::Exact))
            .collect()
    }

    pub(super) fn compute(&mut self, result: Slot, sources: &[Slot], formula: Formula) {
        let operands = std::array::from_fn(|i| sources.get(i).copied().unwrap_or_default());
        self.emit(Op::Compute { result, operands, eval: formula.eval });
    }
}

/// The type of each of the two `parts` of a `whole`.
fn half_type(whole: Type, parts: &[Operand]) -> Result<Type> {
    match (whole.kind, parts) {
        (Kind::Bits, [_, _]) => Ok(whole.with_bits(whole.bits / 2)),
        _ => mismatch(),
    }
}
