//! Loads, stores, atomics and address conversion.

use super::operands::{SCRATCH, Width};
use super::{Decoder, Symbol, mismatch, unknown};
use crate::error::{Result, refuse};
use crate::isa::{self, Formula};
use crate::machine::{Access, Op, window};
use crate::ptx::{Operand, Space, Type};

/// Modifiers on ordering and caching, which change nothing when threads take turns.
const HINTS: [&str; 14] = [
    "weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "cta", "gpu", "sys", "nc",
    "ca", "cg", "cs", "wb",
];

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
            access.registers.push(match (name, value) {
                ("ld", Operand::Name("_")) => SCRATCH,
                ("ld", _) => self.target(value, ty, Width::AtLeast)?,
                _ => self.source(value, ty, Width::AtLeast)?,
            });
        }
        self.emit(if name == "ld" { Op::Load(access) } else { Op::Store(access) });
        Ok(())
    }

    /// `atom`, and `red`, which discards the old value.
    pub(super) fn atomic(
        &mut self,
        name: &str,
        modifiers: &[&str],
        ty: Type,
        operands: &[Operand<'a>],
    ) -> Result {
        let (space, rest) = split_space(modifiers);
        let formula = match (name, &rest[..]) {
            ("red", ["exch" | "cas"]) => None,
            (_, [operation]) => isa::atomic(operation, ty),
            _ => None,
        };
        let Some(formula) = formula else { return unknown() };
        let (old, address, sources) = match (name, operands) {
            ("atom", [old, address, sources @ ..]) => (Some(old), address, sources),
            ("red", [address, sources @ ..]) => (None, address, sources),
            _ => return mismatch(),
        };
        let mut access = self.access(space, ty, address)?;
        let sources = self.sources(sources, &formula.operands[1..])?;
        access.registers.push(old.map_or(Ok(SCRATCH), |old| self.target(old, ty, Width::Exact))?);
        let operands = [sources[0], sources.get(1).copied().unwrap_or_default()];
        self.emit(Op::Atomic { access, operands, eval: formula.eval });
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
        let base_type = match self.scopes.find(name)? {
            Symbol::Register(Type { bits: 32, .. }, _) if space == Space::Shared => Type::U32,
            _ => Type::U64,
        };
        let base = Operand::Name(name);
        let base = match self.variable(&base) {
            Some(place) if space == place.space => self.registers.constant(place.address),
            Some(place) if space == Space::Generic => {
                self.registers.constant(place.address + window(place.space))
            }
            Some(place) => refuse!(INVALID_PTX, "`{name}` is {:?}, not {space:?}", place.space),
            None => self.source(&base, base_type, Width::Exact)?,
        };
        Ok(Box::new(Access { space, base, base_type, offset, element, registers: Vec::new() }))
    }
}
