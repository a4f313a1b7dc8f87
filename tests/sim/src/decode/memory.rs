//! Loads, stores, the one atomic, and address conversion.

use super::operands::Width;
use super::{Decoder, mismatch, unknown};
use crate::error::{Result, refuse};
use crate::isa::Formula;
use crate::machine::{Access, Op, window};
use crate::ptx::{Operand, Space, Type};

/// Modifiers on ordering and caching, which change nothing when threads take turns.
const HINTS: [&str; 4] = ["relaxed", "cta", "gpu", "nc"];

/// The state space among `modifiers`, and the others that are not hints.
fn split_space<'m>(modifiers: &[&'m str]) -> (Space, Vec<&'m str>) {
    let space = modifiers.iter().find_map(|modifier| Space::parse(modifier));
    let rest = modifiers.iter().filter(|m| !HINTS.contains(m) && Space::parse(m).is_none());
    (space.unwrap_or(Space::Generic), rest.copied().collect())
}

impl<'a> Decoder<'a> {
    pub(super) fn load_or_store(
        &mut self,
        name: &str,
        modifiers: &[&str],
        ty: Type,
        operands: &[Operand<'a>],
    ) -> Result {
        let (space, rest) = split_space(modifiers);
        let count = match rest[..] {
            _ if !ty.is_data() => return unknown(),
            _ if modifiers.contains(&"nc") && (name, space) != ("ld", Space::Global) => {
                return unknown();
            }
            [] => 1,
            ["v2"] => 2,
            ["v4"] if ty.bits < 64 => 4,
            _ => return unknown(),
        };
        let (("ld", [values, address]) | ("st", [address, values])) = (name, operands) else {
            return mismatch();
        };
        let values = match values {
            Operand::Vector(values) => values,
            scalar => std::slice::from_ref(scalar),
        };
        if values.len() != count {
            return mismatch();
        }
        let mut access = self.access(space, ty, address)?;
        for value in values {
            access.registers.push(match name {
                "ld" => self.target(value, ty, Width::AtLeast)?,
                _ => self.source(value, ty, Width::AtLeast)?,
            });
        }
        self.emit(if name == "ld" { Op::Load(access) } else { Op::Store(access) });
        Ok(())
    }

    /// `red.global.min.u32`
    pub(super) fn atomic_min(&mut self, operands: &[Operand<'a>]) -> Result {
        let [address, value] = operands else { return mismatch() };
        let mut access = self.access(Space::Global, Type::U32, address)?;
        access.registers.push(self.source(value, Type::U32, Width::Exact)?);
        self.emit(Op::AtomicMin(access));
        Ok(())
    }

    /// `cvta`
    pub(super) fn convert_address(
        &mut self,
        modifiers: &[&str],
        ty: Type,
        operands: &[Operand<'a>],
    ) -> Result {
        let shift = match modifiers {
            ["to", space] => Space::parse(space).map(|space| window(space).wrapping_neg()),
            [space] => Space::parse(space).map(window),
            _ => None,
        };
        let (Some(shift), Type::U64) = (shift, ty) else { return unknown() };
        let [target, source] = operands else { return mismatch() };
        let source = match self.variable(source) {
            Some(place) => self.registers.constant(place.address),
            None => self.source(source, ty, Width::Exact)?,
        };
        let target = self.target(target, ty, Width::Exact)?;
        self.compute(target, &[source], Formula::uniform(ty, move |[a]| a.wrapping_add(shift)));
        Ok(())
    }

    /// Resolves `[base + offset]`, leaving the access's registers to the caller.
    fn access(
        &mut self,
        space: Space,
        element: Type,
        address: &Operand<'a>,
    ) -> Result<Box<Access>> {
        let &Operand::Address(name, offset) = address else { return mismatch() };
        let base = Operand::Name(name);
        let base = match self.variable(&base) {
            Some(place) if space == place.space => self.registers.constant(place.address),
            Some(place) if space == Space::Generic => {
                self.registers.constant(place.address + window(place.space))
            }
            Some(place) => refuse!(INVALID_PTX, "`{name}` is {:?}, not {space:?}", place.space),
            None => self.source(&base, Type::U64, Width::Exact)?,
        };
        Ok(Box::new(Access { space, base, offset, element, registers: Vec::new() }))
    }
}
