//! Translates a routine of PTX into a function of C, an instruction at a time.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use crate::expression::{self, cast, operand};
use crate::ptx::{Instruction, Routine};
use crate::registers::{Registers, Type};
use crate::statements::{Statement, drop_unused, nest};

/// A routine of no more statements than this is always inlined, so that a loop around it can be vectorised.
const SHORT: usize = 300;

const WORD: Type = Type::Word(64);

/// The function `name`. If the routine gets or sets words, those are its first parameter.
pub fn translate(routine: &Routine, name: &str) -> Result<String> {
    let registers = Registers::of(routine);
    let mut statements = Vec::new();
    for instruction in &routine.body {
        let own = Translator { routine, registers: &registers, instruction }.statements();
        statements.extend(own.with_context(|| format!("cannot translate {instruction:?}"))?);
    }
    drop_unused(&mut statements);
    let qualifier = if statements.len() <= SHORT { "ISORAND_INLINE" } else { "ISORAND_FUNCTION" };
    nest(&mut statements, &registers);
    let used = drop_unused(&mut statements);

    let has = |name| routine.body.iter().any(|instruction| instruction.name() == name);
    let words = if has("set") {
        Some("uint32_t *words")
    } else {
        has("get").then_some("const uint32_t *words")
    };
    // The last operand of a routine that gets words is their address.
    let operands = (0..routine.arity - usize::from(has("get"))).map(|k| format!("a{k}"));
    let parameters = words
        .map(String::from)
        .into_iter()
        .chain(operands.clone().map(|a| format!("uint64_t {a}")));
    let mut lines = vec![format!(
        "{qualifier} isorand_ptx_results {name}({}) {{",
        Vec::from_iter(parameters).join(", ")
    )];

    // C++ lets no `goto` pass a declaration, so they all come first.
    let mut by_type = BTreeMap::<Type, Vec<String>>::new();
    for name in used.iter().filter(|name| !name.starts_with('a')) {
        // LLVM may read a register that a path has not set, where its value does not matter. C may not.
        let own = format!("{name} = 0");
        if let Some(of) = registers.type_of(name) {
            by_type.entry(of).or_default().push(own);
        }
    }
    lines.extend(by_type.iter().map(|(of, names)| format!("{} {};", of.c(), names.join(", "))));
    let memory = Vec::from_iter(routine.memory.iter().map(|word| format!("{word}u"))).join(", ");
    let others = [
        ("results", "isorand_ptx_results results;".into()),
        ("block", "isorand_ptx_results block;".into()),
        ("carry", "bool carry = false;\nuint64_t sum;".into()),
        ("memory", format!("uint64_t memory[] = {{{memory}}};")),
    ];
    lines.extend(others.into_iter().filter(|other| used.contains(other.0)).map(|other| other.1));
    lines.extend(operands.filter(|a| !used.contains(a)).map(|a| format!("(void){a};")));
    lines.extend(statements.into_iter().map(|own| own.defines.unwrap_or_default() + &own.text));
    Ok(lines.join("\n") + "\n}\n")
}

struct Translator<'a> {
    routine: &'a Routine,
    registers: &'a Registers<'a>,
    instruction: &'a Instruction,
}

impl Translator<'_> {
    fn statements(&self) -> Result<Vec<Statement>> {
        let Instruction { guard, op, results, operands } = self.instruction;
        let effect = |text| vec![Statement { defines: None, text }];
        let is_param = op.get(1).is_some_and(|space| space == "param");
        let of = self.instruction.operand_type();
        ensure!(guard.is_none() || op[0] == "bra", "only a branch may have a guard");
        Ok(match self.instruction.name() {
            "label" => vec![Statement { defines: Some(label(&operands[0])), text: ":;".into() }],
            "bra" => {
                let condition =
                    guard.as_ref().map(|guard| format!("if ({guard}) ")).unwrap_or_default();
                effect(format!("{condition}goto {};", label(&operands[0])))
            }
            "ret" => effect("return results;".into()),
            "trap" => effect("ISORAND_TRAP(); return results;".into()),
            "get" => vec![self.assign(0, &format!("words[{}]", operands[0]), Type::Word(32))],
            "set" => effect(format!("words[{}] = {};", operands[0], self.read(1, Type::Word(32))?)),
            "call" => {
                let arguments =
                    (1..operands.len()).map(|k| self.read(k, WORD)).collect::<Result<Vec<_>>>()?;
                let call = format!("block = isorand_routine_generator({});", arguments.join(", "));
                let taken =
                    (0..results.len()).map(|k| self.assign(k, &format!("block.v[{k}]"), WORD));
                effect(call).into_iter().chain(taken).collect()
            }
            "ld" if is_param => vec![self.assign(0, &operands[0], WORD)],
            "st" if is_param => effect(format!(
                "results.v[{}] = {};",
                operands[1].parse::<u32>()? / 8,
                self.read(2, WORD)?
            )),
            "ld" => {
                ensure!(operands.len() == 2, "it loads a vector");
                vec![self.assign(0, &self.load(of[1..].parse()?)?, WORD)]
            }
            "st" => {
                let stores = (2..operands.len()).map(|k| self.store(k, of[1..].parse()?));
                effect(stores.collect::<Result<Vec<_>>>()?.join("\n"))
            }
            "mov" if results.len() == 2 => {
                let whole = self.read(0, WORD)?;
                let halves = [
                    self.assign(0, &whole, WORD),
                    self.assign(1, &format!("({whole} >> 32)"), WORD),
                ];
                halves.into_iter().filter(|half| half.defines.as_deref() != Some("_")).collect()
            }
            "mov" if operands.len() == 2 => {
                let [low, high] = [self.read(0, WORD)?, self.read(1, WORD)?];
                vec![self.assign(0, &format!("{high} << 32 | {low}"), WORD)]
            }
            // A float that is only moved stays one.
            "mov" if let Some(own) = self.registers.type_of(&results[0]) => {
                vec![self.assign(0, &self.read(0, own)?, own)]
            }
            name => {
                let (mut text, own) = expression::of(self.instruction, self.registers)?;
                if let (Type::Float(bits), "mul" | "div") = (own, name)
                    && self.registers.may_be_added(&results[0])
                {
                    text = format!("isorand_ptx_rounded_f{bits}({text})");
                }
                // A later instruction may read only the carry, so this must stay even if its result is dropped.
                match op.iter().any(|modifier| modifier == "cc") {
                    true => effect(format!("sum = {text};"))
                        .into_iter()
                        .chain([self.assign(0, "sum", own)])
                        .collect(),
                    false => vec![self.assign(0, &text, own)],
                }
            }
        })
    }

    fn read(&self, k: usize, wanted: Type) -> Result<String> {
        operand(&self.instruction.operands[k], wanted, self.registers)
    }

    /// Sets result `k` to `text`, whose type is `of`.
    fn assign(&self, k: usize, text: &str, of: Type) -> Statement {
        let register = &self.instruction.results[k];
        let value = cast(text, of, self.registers.type_of(register).unwrap_or(of));
        Statement { defines: Some(register.clone()), text: format!(" = {value};") }
    }

    fn address(&self, further: usize) -> Result<String> {
        let offset = self.instruction.operands[1].parse::<i64>()? + further as i64;
        Ok(format!("({} + (uint64_t){offset})", self.read(0, WORD)?))
    }

    /// A routine reads either its own memory or its caller's. Its own is a few words, and each is selected by a
    /// comparison, since an index would put them on a GPU's stack.
    fn load(&self, bits: usize) -> Result<String> {
        let address = self.address(0)?;
        let words = (0..self.routine.memory.len()).map(|k| (k, format!("memory[{k}]")));
        let own = words.reduce(|(_, others), (k, word)| {
            (k, format!("{address} / 8 == {k} ? {word} : {others}"))
        });
        let word = own.map_or(format!("*isorand_ptx_word{address}"), |own| own.1);
        Ok(format!("isorand_ptx_load({word}, {address}, {bits})"))
    }

    /// Stores operand `k`, after those before it.
    fn store(&self, k: usize, bits: usize) -> Result<String> {
        let (address, value) = (self.address((k - 2) * bits / 8)?, self.read(k, WORD)?);
        let stored = |word: &str| format!("isorand_ptx_store({word}, {address}, {bits}, {value})");
        let own = (0..self.routine.memory.len()).map(|k| {
            let word = format!("memory[{k}]");
            format!(
                "{word} = isorand_ptx_selp_b64({}, {word}, {address} / 8 == {k});",
                stored(&word)
            )
        });
        let callers = format!("*isorand_ptx_word{address}");
        Ok(own.reduce(|a, b| a + "\n" + &b).unwrap_or(format!("{callers} = {};", stored(&callers))))
    }
}

/// A short name for a label such as `L__BB2_13`, whose first number changes with the routine's place in its module.
fn label(name: &str) -> String {
    format!("L{}", name.rsplit('_').next().unwrap_or(name))
}
