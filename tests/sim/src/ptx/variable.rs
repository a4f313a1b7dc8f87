//! Declarations of things that have an address: variables and parameters.

use super::lexer::Lexer;
use super::{Space, Type};
use crate::error::Result;

pub struct Variable {
    pub name: String,
    pub space: Space,
    pub element: Type,
    /// In bytes, as is `align`.
    pub size: usize,
    pub align: u32,
    /// The first elements; any others are zero.
    pub initial: Vec<Initial>,
}

/// One element of an initialiser.
pub enum Initial {
    Bits(u64),
    Address { of: String, offset: u64 },
}

impl Variable {
    /// Parses what follows the state space in `.global .align 4 .b8 table[8] = {1, 2}`.
    pub(super) fn parse(lexer: &mut Lexer, space: Space) -> Result<Self> {
        let align = if lexer.eat(".align") { lexer.count()? } else { 1 };
        let element = lexer.ty()?;
        if lexer.eat(".ptr") {
            // A promise about the pointee. Every access is checked, so it adds nothing.
            lexer.directive(Space::parse);
            if lexer.eat(".align") {
                lexer.count()?;
            }
        }
        let name = lexer.name()?.to_owned();
        let mut length = 1;
        if lexer.eat("[") {
            length = lexer.count()? as usize;
            lexer.expect("]")?;
        }
        let initial = if !matches!(space, Space::Global | Space::Const) || !lexer.eat("=") {
            Vec::new()
        } else if lexer.eat("{") {
            lexer.list("}", |lexer| Initial::parse(lexer, element))?
        } else {
            vec![Initial::parse(lexer, element)?]
        };
        let (size, align) = (length * element.bytes(), align.max(element.bits / 8));
        Ok(Self { name, space, element, size, align, initial })
    }
}

impl Initial {
    fn parse(lexer: &mut Lexer, element: Type) -> Result<Self> {
        if !lexer.at_name() {
            return Ok(Self::Bits(lexer.literal()?.bits(element)?));
        }
        let generic = lexer.eat("generic") && lexer.eat("(");
        let of = lexer.name()?.to_owned();
        if generic {
            lexer.expect(")")?;
        }
        Ok(Self::Address { of, offset: lexer.offset()? })
    }
}
