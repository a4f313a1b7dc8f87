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
    pub initial: Vec<u64>,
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
        let initial = if space != Space::Global || !lexer.eat("=") {
            Vec::new()
        } else if lexer.eat("{") {
            lexer.list("}", |lexer| lexer.literal()?.bits(element))?
        } else {
            vec![lexer.literal()?.bits(element)?]
        };
        let (size, align) = (length * element.bytes(), align.max(element.bits / 8));
        Ok(Self { name, space, element, size, align, initial })
    }
}
