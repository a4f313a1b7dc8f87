//! Names, and the nested scopes that declare them.

use std::borrow::Cow;
use std::collections::HashMap;

use super::Place;
use crate::error::{Result, refuse};
use crate::machine::{Label, Slot};
use crate::ptx::Type;

pub enum Symbol {
    /// A register gets its slot on first use, since many that are declared are never used.
    Register(Type, Option<Slot>),
    Variable(Place),
    Label(Label),
    Targets(Box<[Label]>),
}

#[derive(Default)]
struct Scope<'a> {
    symbols: HashMap<Cow<'a, str>, Symbol>,
    /// Numbered registers by prefix: `%r<8>` is `"%r"` with a count of 8.
    families: HashMap<&'a str, (Type, u32)>,
}

impl Scope<'_> {
    /// The type of `name`, if it belongs to one of this scope's families.
    fn numbered(&self, name: &str) -> Option<Type> {
        let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let &(ty, count) = self.families.get(prefix)?;
        (name[prefix.len()..].parse::<u32>().ok()? < count).then_some(ty)
    }
}

#[derive(Default)]
pub struct Scopes<'a> {
    outer: Vec<Scope<'a>>,
    current: Scope<'a>,
}

impl<'a> Scopes<'a> {
    pub fn open(&mut self) {
        self.outer.push(std::mem::take(&mut self.current));
    }

    pub fn close(&mut self) {
        self.current = self.outer.pop().unwrap_or_default();
    }

    pub fn declare(&mut self, name: impl Into<Cow<'a, str>>, symbol: Symbol) -> Result {
        let name = name.into();
        if self.current.symbols.contains_key(&name) || self.current.numbered(&name).is_some() {
            refuse!(INVALID_PTX, "`{name}` is declared twice");
        }
        self.current.symbols.insert(name, symbol);
        Ok(())
    }

    /// Declares one register, or a family of `count`.
    pub fn declare_registers(&mut self, name: &'a str, count: Option<u32>, ty: Type) -> Result {
        let Some(count) = count else { return self.declare(name, Symbol::Register(ty, None)) };
        if self.current.families.insert(name, (ty, count)).is_some() {
            refuse!(INVALID_PTX, "`{name}<{count}>` is declared twice");
        }
        Ok(())
    }

    /// The innermost meaning of `name`.
    pub fn find(&mut self, name: &'a str) -> Result<&mut Symbol> {
        for scope in std::iter::once(&mut self.current).chain(self.outer.iter_mut().rev()) {
            if let Some(ty) = scope.numbered(name) {
                return Ok(scope.symbols.entry(name.into()).or_insert(Symbol::Register(ty, None)));
            }
            if let Some(symbol) = scope.symbols.get_mut(name) {
                return Ok(symbol);
            }
        }
        refuse!(INVALID_PTX, "`{name}` is not declared")
    }
}
