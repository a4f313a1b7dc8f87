//! Reads a routine of the committed PTX. `host/src/gpu/link.rs` describes routines and their markers.

use std::collections::HashMap;

use anyhow::{Context, Result};

/// One line of a routine. A marker counts as an instruction: `get`, `set` or `call`.
#[derive(Debug)]
pub struct Instruction {
    /// The predicate that it depends on, with `!` before it if that must be false.
    pub guard: Option<String>,
    /// Its name and modifiers, as in `["fma", "rn", "f32"]`. A label is `label`, and has its name as its operand.
    pub op: Vec<String>,
    /// The registers that it sets, without their `%`. The other half of a split is `_` if nothing reads it.
    pub results: Vec<String>,
    /// The rest. An address `[%rd1+8]` is the two operands `rd1` and `8`.
    pub operands: Vec<String>,
}

impl Instruction {
    pub fn name(&self) -> &str {
        &self.op[0]
    }

    /// Its last modifier, which is the type of its operands.
    pub fn operand_type(&self) -> &str {
        self.op.last().map_or("", String::as_str)
    }

    pub fn result_type(&self) -> &str {
        match self.name() {
            "cvt" => &self.op[self.op.len() - 2],
            "setp" => "pred",
            _ => self.operand_type(),
        }
    }
}

pub struct Routine {
    /// The number of its operands, which are named `a0` and on.
    pub arity: usize,
    pub body: Vec<Instruction>,
    /// The stack frame and the constant tables that it uses, end to end. Their names in `body` have become offsets here.
    pub memory: Vec<u64>,
}

impl Routine {
    /// The routine `symbol` of this `module`.
    pub fn parse(module: &str, symbol: &str) -> Result<Self> {
        let (_, text) = module.split_once(&format!(") {symbol}(\n")).context("it is missing")?;
        let (head, text) = text.split_once("{\n").context("it has no body")?;
        let (text, _) = text.split_once("\n}\n").context("it has no end")?;
        let text = text.replace(&format!("{symbol}_param_"), "a");

        let (mut body, mut lines) = (Vec::new(), text.lines());
        while let Some(line) = lines.next() {
            if line.starts_with("//@get ") {
                // The next line is the load that the marker replaces.
                lines.next();
            }
            body.extend((!line.starts_with('.')).then(|| instruction(line)));
        }
        let memory = lay_out(&mut body, module)?;
        Ok(Self { arity: head.matches(".param").count(), body, memory })
    }
}

fn instruction(line: &str) -> Instruction {
    let line = line.trim_start_matches("//@").trim_start_matches("{ .reg .b32 tmp;");
    let (is_pair, is_label) = (line.contains("mov.b64 {"), line.ends_with(':'));
    let words = line.split(|letter| " ,;:{}[]+=".contains(letter)).filter(|word| !word.is_empty());
    let mut words: Vec<String> =
        words.map(|word| word.replace(['%', '$'], "").replace("tmp", "_")).collect();
    let guard = words[0].starts_with('@').then(|| words.remove(0)[1..].into());
    let op = if is_label { "label".into() } else { words.remove(0) };
    if line.contains('[') && !line.contains('+') {
        words.insert(if op.starts_with("st.") { 1 } else { 2 }, "0".into());
    }
    let op: Vec<String> = op.split('.').map(String::from).collect();
    let results = match op[0].as_str() {
        "label" | "bra" | "st" | "set" | "ret" | "trap" => Vec::new(),
        "get" => words.split_off(1),
        "call" => words.drain(1..3).collect(),
        _ => words.drain(..=usize::from(is_pair)).collect(),
    };
    Instruction { guard, op, results, operands: words }
}

/// Gives each variable that `body` names a place in one array, and returns that.
fn lay_out(body: &mut [Instruction], module: &str) -> Result<Vec<u64>> {
    let (mut memory, mut offsets) = (Vec::new(), HashMap::new());
    let operands = body.iter_mut().flat_map(|instruction| &mut instruction.operands);
    for name in operands.filter(|name| name.starts_with("symbol") || name.starts_with("__local")) {
        if !offsets.contains_key(name) {
            offsets.insert(name.clone(), 8 * memory.len());
            memory.extend(variable(module, name).with_context(|| format!("cannot read {name}"))?);
        }
        *name = offsets[name].to_string();
    }
    Ok(memory)
}

/// The first contents of a variable. Text is left out: it words an error that a routine never returns.
fn variable(module: &str, name: &str) -> Option<Vec<u64>> {
    let (before, after) = module.split_once(&format!(" .b8 {name}["))?;
    let (len, values) = after.split_once(';')?.0.split_once(']')?;
    let values = values.split(|letter: char| !letter.is_ascii_digit());
    let mut bytes: Vec<u8> = values.filter_map(|value| value.parse().ok()).collect();
    let len = if before.ends_with(".align 1") { 0 } else { len.parse::<usize>().ok()? };
    bytes.resize(len.next_multiple_of(8), 0);
    Some(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
}
