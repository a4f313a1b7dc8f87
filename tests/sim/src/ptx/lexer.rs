//! Tokens: names, `.directives`, numbers, strings and single punctuation marks.

use super::{Literal, Type};
use crate::error::{Error, INVALID_PTX, Result};

/// A place in a module's text, from which lexing can resume.
#[derive(Clone, Copy)]
pub struct Position {
    offset: usize,
    pub line: u32,
}

impl Position {
    pub const START: Self = Self { offset: 0, line: 1 };
}

/// A cursor with one token of lookahead. The empty token marks the end of the text.
pub struct Lexer<'a> {
    text: &'a str,
    token: &'a str,
    position: Position,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, position: Position) -> Self {
        let mut lexer = Self { text, token: "", position };
        lexer.advance();
        lexer
    }

    pub fn peek(&self) -> &'a str {
        self.token
    }

    pub fn position(&self) -> Position {
        self.position
    }

    /// Consumes the next token and returns it.
    pub fn advance(&mut self) -> &'a str {
        self.position.offset += self.token.len();
        loop {
            let rest = &self.text[self.position.offset..];
            let blank = blank_length(rest);
            if blank == 0 {
                return std::mem::replace(&mut self.token, &rest[..token_length(rest)]);
            }
            self.position.line +=
                rest[..blank].bytes().filter(|&byte| byte == b'\n').count() as u32;
            self.position.offset += blank;
        }
    }

    /// Consumes the next token if `read` makes sense of it.
    pub fn accept<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let value = read(self.token)?;
        self.advance();
        Some(value)
    }

    /// Like [`accept`](Self::accept), for a `.directive`; `read` sees it without the dot.
    pub fn directive<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        self.accept(|token| read(token.strip_prefix('.')?))
    }

    /// Consumes the next token if it is `token`.
    pub fn eat(&mut self, token: &str) -> bool {
        self.accept(|next| (next == token).then_some(())).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Result {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// A syntax error at the next token.
    pub fn expected(&self, wanted: &str) -> Error {
        let (line, found) = (self.position.line, self.token);
        Error::misuse(INVALID_PTX, format!("line {line}: expected {wanted}, found `{found}`"))
    }

    pub fn at_name(&self) -> bool {
        self.token.starts_with(|first: char| first.is_ascii_alphabetic() || "_$%".contains(first))
    }

    pub fn name(&mut self) -> Result<&'a str> {
        if self.at_name() { Ok(self.advance()) } else { Err(self.expected("a name")) }
    }

    pub fn ty(&mut self) -> Result<Type> {
        self.directive(Type::parse).ok_or_else(|| self.expected("a type"))
    }

    pub fn literal(&mut self) -> Result<Literal> {
        let negative = self.eat("-");
        let literal = self.accept(Literal::parse).ok_or_else(|| self.expected("a number"))?;
        Ok(if negative { literal.negated() } else { literal })
    }

    pub fn count(&mut self) -> Result<u32> {
        self.accept(|token| token.parse().ok()).ok_or_else(|| self.expected("a count"))
    }

    /// The `+ 8` or `+ -8` that may follow an address.
    pub fn offset(&mut self) -> Result<u64> {
        if self.eat("+") { self.literal()?.bits(Type::U64) } else { Ok(0) }
    }

    /// Items separated by commas, up to and including the token `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}

/// The length of the comment or white space at the start of `text`.
fn blank_length(text: &str) -> usize {
    match text.as_bytes() {
        [b'/', b'/', ..] => text.find('\n').unwrap_or(text.len()),
        [b'/', b'*', ..] => text[2..].find("*/").map_or(0, |length| length + 4),
        _ => text.len() - text.trim_ascii_start().len(),
    }
}

/// The length of the token at the start of `text`.
fn token_length(text: &str) -> usize {
    let run = |also: u8| {
        let continues = |byte: &u8| byte.is_ascii_alphanumeric() || [b'_', also].contains(byte);
        1 + text.bytes().skip(1).take_while(continues).count()
    };
    match text.chars().next() {
        None => 0,
        Some('0'..='9') => run(b'.'),
        Some('a'..='z' | 'A'..='Z' | '_' | '$' | '%' | '.') => run(b'$'),
        Some('"') => text[1..].find('"').map_or(1, |length| length + 2),
        Some(mark) => mark.len_utf8(),
    }
}
