//! What C must know of a routine's registers: their types, and which products it may not fuse.

use std::collections::{HashMap, HashSet};

use crate::ptx::{Instruction, Routine};

/// A C type that holds a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Bool,
    Word(u32),
    Float(u32),
}

impl Type {
    /// The type for one of PTX's, such as `s32`. C's signed integers may not overflow, so all are unsigned.
    pub fn named(name: &str) -> Self {
        match (&name[..1], name[1..].parse::<u32>()) {
            ("f", Ok(bits @ (32 | 64))) => Self::Float(bits),
            (_, Ok(bits)) => Self::Word(bits.max(16)),
            _ => Self::Bool,
        }
    }

    pub fn c(self) -> String {
        match self {
            Self::Bool => "bool".into(),
            Self::Word(bits) => format!("uint{bits}_t"),
            Self::Float(32) => "float".into(),
            Self::Float(_) => "double".into(),
        }
    }
}

pub struct Registers<'a> {
    /// A register of PTX holds only bits. These are those that an instruction sets as floats.
    floats: HashSet<&'a str>,
    /// The number of instructions that set each.
    definitions: HashMap<&'a str, usize>,
    /// Those that an instruction reads which is, or which a compiler could turn into, an addition.
    summands: HashSet<&'a str>,
}

impl<'a> Registers<'a> {
    pub fn of(routine: &'a Routine) -> Self {
        let (mut floats, mut definitions) = (HashSet::new(), HashMap::new());
        for instruction in &routine.body {
            for result in &instruction.results {
                *definitions.entry(result.as_str()).or_default() += 1;
                if matches!(Type::named(instruction.result_type()), Type::Float(_)) {
                    floats.insert(result.as_str());
                }
            }
        }
        let (mut random, mut summands) = (HashSet::new(), HashSet::new());
        for instruction in &routine.body {
            if !cannot_add(instruction, &random) {
                summands.extend(instruction.operands.iter().map(String::as_str));
            }
            if is_random(instruction, &random) {
                let results = instruction.results.iter().map(String::as_str);
                random.extend(results.filter(|result| definitions[result] == 1));
            }
        }
        Self { floats, definitions, summands }
    }

    /// The type of `operand`, unless it is a number.
    pub fn type_of(&self, operand: &str) -> Option<Type> {
        let bits = match operand.trim_end_matches(|letter: char| letter.is_ascii_digit()) {
            "p" => return Some(Type::Bool),
            "rs" => 16,
            "r" => 32,
            "rd" | "a" | "SP" | "SPL" => 64,
            _ => return None,
        };
        Some(if self.floats.contains(operand) { Type::Float(bits) } else { Type::Word(bits) })
    }

    /// Whether `register` is set once, and so before each use.
    pub fn is_set_once(&self, register: &str) -> bool {
        self.definitions.get(register) == Some(&1)
    }

    /// Whether a compiler could contract a product in `register` with a later sum, and so skip its rounding.
    pub fn may_be_added(&self, register: &str) -> bool {
        self.summands.contains(register)
    }
}

/// Whether `instruction` neither adds its operands nor passes them on. An `fma` by a parameter becomes an addition
/// if the compiler sees that the parameter is 1.
fn cannot_add(instruction: &Instruction, random: &HashSet<&str>) -> bool {
    let is_random = |operand: &String| random.contains(operand.as_str());
    match (instruction.name(), &instruction.operands[..]) {
        ("fma", [a, b, _]) => is_random(a) && (is_random(b) || b.starts_with('0')),
        (name, _) => ["mul", "div", "rcp", "sqrt", "setp"].contains(&name),
    }
}

/// Whether the result of `instruction` depends on the generator's words, whatever the parameters.
fn is_random(instruction: &Instruction, random: &HashSet<&str>) -> bool {
    let is_random = |operand: &String| random.contains(operand.as_str());
    match (instruction.name(), &instruction.operands[..]) {
        ("call", _) => true,
        ("selp", [a, b, predicate]) => is_random(predicate) || is_random(a) && is_random(b),
        (_, operands) => operands.iter().any(is_random),
    }
}
