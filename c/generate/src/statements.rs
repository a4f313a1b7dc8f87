//! The statements of one function of C, and the two passes that shorten them.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::registers::{Registers, Type};

/// No longer expression is nested in another, which keeps within C's limit on parentheses.
const LONGEST_NESTED: usize = 400;

pub struct Statement {
    /// The register or label that it defines. It is dropped unless another statement names that.
    pub defines: Option<String>,
    /// The rest of its text.
    pub text: String,
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_word(c))
}

/// Drops what a compiler would warn is unused, and returns the names that the rest reads.
pub fn drop_unused(statements: &mut Vec<Statement>) -> BTreeSet<String> {
    loop {
        let used: HashSet<String> =
            statements.iter().flat_map(|own| words(&own.text)).map(String::from).collect();
        let count = statements.len();
        statements.retain(|own| own.defines.as_ref().is_none_or(|name| used.contains(name)));
        if statements.len() == count {
            return used.into_iter().collect();
        }
    }
}

/// Where a number is read only once, puts the expression that makes it in that place. Its own statement is then unused.
///
/// The expression reads only registers that are set once, and it crosses no label, so it has the same operands there.
pub fn nest(statements: &mut [Statement], registers: &Registers) {
    let mut reads = HashMap::<String, usize>::new();
    statements
        .iter()
        .flat_map(|own| words(&own.text))
        .for_each(|word| *reads.entry(word.into()).or_default() += 1);
    let is_steady = |word: &str| match registers.type_of(word) {
        Some(_) => registers.is_set_once(word),
        None => !["block", "words", "memory", "sum", "carry", "isorand_ptx_word"].contains(&word),
    };
    let mut pending = HashMap::<String, String>::new();
    for Statement { defines, text } in statements {
        let pieces = text.split_inclusive(|c| !is_in_word(c)).map(|piece| {
            let word = piece.trim_end_matches(|c| !is_in_word(c));
            pending.remove(word).map_or(piece.into(), |own| own + &piece[word.len()..])
        });
        *text = pieces.collect();
        let Some(name) = defines else { continue };
        if text.starts_with(':') {
            pending.clear();
        } else if let Some(value) = text.strip_prefix(" = ").and_then(|rest| rest.strip_suffix(';'))
            && let Some(of @ (Type::Float(_) | Type::Word(32 | 64))) = registers.type_of(name)
            && value.len() <= LONGEST_NESTED
            && reads.get(name) == Some(&1)
            && words(value).chain([name.as_str()]).all(is_steady)
        {
            // A float's expression is never an operator's.
            let is_closed = matches!(of, Type::Float(_));
            pending
                .insert(name.clone(), if is_closed { value.into() } else { format!("({value})") });
        }
    }
}
