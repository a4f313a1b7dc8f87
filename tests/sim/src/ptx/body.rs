//! The statements of a function's body.

use super::lexer::Lexer;
use super::{Literal, Space, Type, Variable};
use crate::error::Result;

pub enum Statement<'a> {
    /// `.reg .b32 sum, %r<8>;` declares `sum`, and `%r0` to `%r7`.
    Registers(Type, Vec<(&'a str, Option<u32>)>),
    Variable(Variable),
    Label(&'a str),
    /// `name: .branchtargets a, b;`
    Targets(&'a str, Vec<&'a str>),
    /// A nested scope; each statement comes with its line.
    Block(Vec<(u32, Statement<'a>)>),
    Instruction(Instruction<'a>),
}

/// `@guard name.modifiers.types operands;`
pub struct Instruction<'a> {
    /// A predicate, and the value that it must have.
    pub guard: Option<(&'a str, bool)>,
    pub name: &'a str,
    pub modifiers: Vec<&'a str>,
    pub types: Vec<Type>,
    pub operands: Vec<Operand<'a>>,
}

pub enum Operand<'a> {
    Name(&'a str),
    /// `%tid.x`
    Component(&'a str, &'a str),
    Literal(Literal),
    /// `[base + offset]`
    Address(&'a str, u64),
    /// `{a, b}`
    Vector(Vec<Operand<'a>>),
    /// `(a, b)`
    Arguments(Vec<Operand<'a>>),
}

/// Parses statements up to and including the closing brace.
pub(super) fn block<'a>(lexer: &mut Lexer<'a>) -> Result<Vec<(u32, Statement<'a>)>> {
    let mut statements = Vec::new();
    while !lexer.eat("}") {
        if lexer.eat(".pragma") {
            lexer.list(";", |lexer| Ok(lexer.advance()))?;
        } else {
            statements.push((lexer.position().line, statement(lexer)?));
        }
    }
    Ok(statements)
}

fn statement<'a>(lexer: &mut Lexer<'a>) -> Result<Statement<'a>> {
    if lexer.eat("{") {
        return Ok(Statement::Block(block(lexer)?));
    }
    if lexer.eat(".reg") {
        return Ok(Statement::Registers(lexer.ty()?, lexer.list(";", register)?));
    }
    if let Some(space) = lexer.directive(Space::parse) {
        let variable = Variable::parse(lexer, space)?;
        lexer.expect(";")?;
        return Ok(Statement::Variable(variable));
    }
    let guard = guard(lexer)?;
    let name = lexer.name()?;
    if guard.is_none() && lexer.eat(":") {
        return Ok(if lexer.eat(".branchtargets") {
            Statement::Targets(name, lexer.list(";", Lexer::name)?)
        } else {
            Statement::Label(name)
        });
    }
    let (mut modifiers, mut types) = (Vec::new(), Vec::new());
    while let Some(suffix) = lexer.directive(Some) {
        match Type::parse(suffix) {
            Some(ty) => types.push(ty),
            None => modifiers.push(suffix),
        }
    }
    let operands = lexer.list(";", operand)?;
    Ok(Statement::Instruction(Instruction { guard, name, modifiers, types, operands }))
}

fn register<'a>(lexer: &mut Lexer<'a>) -> Result<(&'a str, Option<u32>)> {
    let name = lexer.name()?;
    if !lexer.eat("<") {
        return Ok((name, None));
    }
    let count = lexer.count()?;
    lexer.expect(">")?;
    Ok((name, Some(count)))
}

fn guard<'a>(lexer: &mut Lexer<'a>) -> Result<Option<(&'a str, bool)>> {
    if !lexer.eat("@") {
        return Ok(None);
    }
    let negated = lexer.eat("!");
    Ok(Some((lexer.name()?, !negated)))
}

fn operand<'a>(lexer: &mut Lexer<'a>) -> Result<Operand<'a>> {
    Ok(if lexer.eat("{") {
        Operand::Vector(lexer.list("}", operand)?)
    } else if lexer.eat("(") {
        Operand::Arguments(lexer.list(")", operand)?)
    } else if lexer.eat("[") {
        let address = Operand::Address(lexer.name()?, lexer.offset()?);
        lexer.expect("]")?;
        address
    } else if lexer.at_name() {
        let name = lexer.advance();
        lexer.directive(Some).map_or(Operand::Name(name), |axis| Operand::Component(name, axis))
    } else {
        Operand::Literal(lexer.literal()?)
    })
}

impl Instruction<'_> {
    /// The name with its suffixes, such as `add.rn.f32`.
    pub fn mnemonic(&self) -> String {
        let modifiers = self.modifiers.iter().map(|modifier| format!(".{modifier}"));
        let suffixes: String = modifiers.chain(self.types.iter().map(Type::to_string)).collect();
        format!("{}{suffixes}", self.name)
    }
}
