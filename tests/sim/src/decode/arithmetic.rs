//! Instructions from registers to registers. Those with several results become several ops.

use super::operands::{CARRY, SCRATCH, Width};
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

    /// `add.cc`, `addc`, `sub.cc` and `subc`.
    pub(super) fn with_carry(
        &mut self,
        name: &str,
        sets_carry: bool,
        ty: Type,
        operands: &[Operand<'a>],
    ) -> Result {
        let Some([sum, carry]) = isa::with_carry(name.starts_with("sub"), ty) else {
            return unknown();
        };
        let [target, sources @ ..] = operands else { return mismatch() };
        let mut sources = self.sources(sources, &[ty, ty])?;
        sources.push(if name.ends_with('c') { CARRY } else { self.registers.constant(0) });
        let target = self.target(target, ty, Width::Exact)?;
        // Both results must see the old operands, and the target may be one of those.
        self.compute(SCRATCH, &sources, sum);
        if sets_carry {
            self.compute(CARRY, &sources, carry);
        }
        self.copy(target, SCRATCH, ty);
        Ok(())
    }

    pub(super) fn mov(&mut self, ty: Type, operands: &[Operand<'a>]) -> Result {
        if ty.bits == 8 || !ty.is_data() && ty != Type::PRED {
            return unknown();
        }
        match operands {
            [Operand::Vector(parts), whole] => self.unpack(ty, parts, whole),
            [whole, Operand::Vector(parts)] => self.pack(ty, whole, parts),
            [target, source] => {
                let source = match self.variable(source) {
                    Some(place)
                        if Type::U64.fits(ty)
                            || place.space == Space::Shared && Type::U32.fits(ty) =>
                    {
                        self.registers.constant(place.address)
                    }
                    _ => self.special_or_source(source, ty, Width::Exact)?,
                };
                let target = self.target(target, ty, Width::Exact)?;
                self.copy(target, source, ty);
                Ok(())
            }
            _ => mismatch(),
        }
    }

    /// `mov.b64 whole, {low, high}`
    fn pack(&mut self, ty: Type, whole: &Operand<'a>, parts: &[Operand<'a>]) -> Result {
        let (part, count) = (part_type(ty, parts.len())?, parts.len());
        let sources = self.sources(parts, &vec![part; count])?;
        let target = self.target(whole, ty, Width::Exact)?;
        let join = move |parts: [u64; 4]| {
            parts[..count].iter().rfold(0, |whole, &raw| (whole << part.bits) | part.truncate(raw))
        };
        self.compute(target, &sources, Formula::new(ty, [part; 4], join));
        Ok(())
    }

    /// `mov.b64 {low, high}, whole`, where a part named `_` is discarded.
    fn unpack(&mut self, ty: Type, parts: &[Operand<'a>], whole: &Operand<'a>) -> Result {
        let part = part_type(ty, parts.len())?;
        let source = self.source(whole, ty, Width::Exact)?;
        for (operand, index) in parts.iter().zip(0..) {
            if !matches!(operand, Operand::Name("_")) {
                let (target, shift) =
                    (self.target(operand, part, Width::Exact)?, index * part.bits);
                self.compute(target, &[source], Formula::new(part, [ty], move |[a]| a >> shift));
            }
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

    fn copy(&mut self, target: Slot, source: Slot, ty: Type) {
        self.compute(target, &[source], Formula::uniform(ty, |[a]| a));
    }
}

/// The type of each of `count` equal parts of a `whole`.
fn part_type(whole: Type, count: usize) -> Result<Type> {
    match (whole.kind, whole.bits, count) {
        (Kind::Bits, _, 2) | (Kind::Bits, 32 | 64, 4) => {
            Ok(whole.with_bits(whole.bits / count as u32))
        }
        _ => mismatch(),
    }
}
