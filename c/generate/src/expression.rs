//! The C expression for one instruction of PTX. It calls the functions of `draw/instructions.h` for what C's
//! operators leave undefined, or leave to the compiler's flags.

use anyhow::{Context, Result, bail};

use crate::ptx::Instruction;
use crate::registers::{Registers, Type};

/// `text`, whose type is `from`, with the same bits as a `to`. Integers are widened with zeros, or cut.
pub fn cast(text: &str, from: Type, to: Type) -> String {
    match (from, to) {
        _ if from == to => text.into(),
        (Type::Float(bits), _) => {
            cast(&format!("isorand_ptx_b{bits}({text})"), Type::Word(bits), to)
        }
        (_, Type::Float(bits)) => {
            format!("isorand_ptx_f{bits}({})", cast(text, from, Type::Word(bits)))
        }
        _ => format!("({}){text}", to.c()),
    }
}

/// A register or a number, as a `wanted`.
pub fn operand(text: &str, wanted: Type, registers: &Registers) -> Result<String> {
    if let Some(own) = registers.type_of(text) {
        return Ok(cast(text, own, wanted));
    }
    let bits = match text.strip_prefix("0f").or(text.strip_prefix("0d")) {
        Some(digits) => u64::from_str_radix(digits, 16)?,
        None => text.parse::<i128>().with_context(|| format!("cannot read {text}"))? as u64,
    };
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    Ok(match wanted {
        Type::Bool => (bits != 0).to_string(),
        Type::Word(64) if bits >> 32 == 0 => format!("(uint64_t){bits}u"),
        Type::Word(64) => format!("{bits}u"),
        Type::Word(width) => format!("{}u", bits & ((1 << width) - 1)),
        // Rust prints the shortest decimal that is read back as the same float.
        Type::Float(32) if single.is_normal() || single == 0.0 => format!("{single:?}f"),
        Type::Float(64) if double.is_normal() || double == 0.0 => format!("{double:?}"),
        Type::Float(width) => {
            cast(&operand(text, Type::Word(width), registers)?, Type::Word(width), wanted)
        }
    })
}

/// The result of an instruction that only computes, and its type.
pub fn of(instruction: &Instruction, registers: &Registers) -> Result<(String, Type)> {
    let types = [instruction.operand_type(), instruction.result_type()];
    let [from, to] = types.map(Type::named);
    let read = |k: usize, wanted| operand(&instruction.operands[k], wanted, registers);
    let op: Vec<&str> = instruction.op.iter().map(String::as_str).collect();
    if op[0] == "selp" {
        return Ok((
            call("selp", op[1], &[&read(0, to)?, &read(1, to)?, &read(2, Type::Bool)?]),
            to,
        ));
    }
    let is_count = |k| k > 0 && ["shl", "shr", "bfe"].contains(&op[0]);
    let operands = (0..instruction.operands.len())
        .map(|k| read(k, if is_count(k) { Type::Word(32) } else { from }))
        .collect::<Result<Vec<_>>>()?;
    let operands: Vec<&str> = operands.iter().map(String::as_str).collect();
    let (text, to) = match (&op[..], from) {
        (["mov" | "cvta", ..], _) if operands.len() == 1 => (operands[0].into(), to),
        (["cvt", ..], _) => (conversion(&op, operands[0])?, to),
        (["mul", "wide", "u16"], _) => {
            (format!("(uint32_t){} * {}", operands[0], operands[1]), Type::Word(32))
        }
        (["mul", "wide", of], Type::Word(bits)) => {
            (call("mul_wide", of, &operands), Type::Word(2 * bits))
        }
        (["clz" | "popc", "b64"], _) => (call(op[0], "b64", &operands), Type::Word(32)),
        (_, Type::Float(_)) => (float(&op, &operands)?, to),
        (_, Type::Bool) => (logic(&op, &operands)?, to),
        (_, Type::Word(16)) if op[0] != "setp" => {
            (format!("(uint16_t)({})", integer(&op, 16, &operands)?), to)
        }
        (_, Type::Word(bits)) => (integer(&op, bits, &operands)?, to),
    };
    Ok((text, to))
}

fn call(name: &str, of: &str, operands: &[&str]) -> String {
    format!("isorand_ptx_{name}_{of}({})", operands.join(", "))
}

fn float(op: &[&str], operands: &[&str]) -> Result<String> {
    let of = op[op.len() - 1];
    Ok(match (op, operands) {
        ([name @ ("add" | "sub" | "mul" | "div" | "fma" | "sqrt"), "rn", _], _)
        | ([name @ ("abs" | "neg" | "min" | "max"), _], _)
        | (["setp", name @ ("lt" | "le" | "eq" | "ne" | "num"), _], _) => call(name, of, operands),
        (["rcp", "rn", _], [x]) => call("div", of, &["1", x]),
        (["setp", "gt", _], [a, b]) => call("lt", of, &[b, a]),
        (["setp", "ge", _], [a, b]) => call("le", of, &[b, a]),
        // A comparison that is true of NaN is the opposite of one that is false of it.
        (["setp", unordered, _], _) => {
            let opposites = [
                ("ltu", "ge"),
                ("leu", "gt"),
                ("gtu", "le"),
                ("geu", "lt"),
                ("equ", "ne"),
                ("neu", "eq"),
                ("nan", "num"),
            ];
            let (_, opposite) =
                opposites.iter().find(|pair| pair.0 == *unordered).context("it is unknown")?;
            format!("!{}", float(&["setp", opposite, of], operands)?)
        }
        _ => bail!("it is unknown"),
    })
}

fn logic(op: &[&str], operands: &[&str]) -> Result<String> {
    Ok(match (op[0], operands) {
        ("not", [a]) => format!("!{a}"),
        // `&&` would be a branch, which keeps a loop from being vectorised.
        ("and", [a, b]) => format!("{a} & {b}"),
        ("or", [a, b]) => format!("{a} | {b}"),
        ("xor", [a, b]) => format!("{a} != {b}"),
        _ => bail!("it is unknown"),
    })
}

fn integer(op: &[&str], bits: u32, operands: &[&str]) -> Result<String> {
    let (of, op) = op.split_last().context("it has no name")?;
    let is_signed = of.starts_with('s');
    let signed = |x: &str| if is_signed { format!("(int{bits}_t){x}") } else { x.into() };
    let count =
        |x: &str| x.strip_suffix('u').and_then(|x| x.parse().ok()).filter(|&n: &u32| n < bits);
    let shr = |x: &str, n: u32| match is_signed {
        true => format!("(uint{bits}_t)({} >> {n})", signed(x)),
        false => format!("{x} >> {n}"),
    };
    Ok(match (op, operands) {
        (["not"], [a]) => format!("~{a}"),
        (["neg"], [a]) => format!("0u - {a}"),
        (["and"], [a, b]) => format!("{a} & {b}"),
        (["or"], [a, b]) => format!("{a} | {b}"),
        (["xor"], [a, b]) => format!("{a} ^ {b}"),
        (["add"], [a, b]) => format!("{a} + {b}"),
        (["sub"], [a, b]) => format!("{a} - {b}"),
        (["mul", "lo"], [a, b]) if bits > 16 => format!("{a} * {b}"),
        (["mad", "lo"], [a, b, c]) if bits > 16 => format!("{a} * {b} + {c}"),
        (["mul", "hi"], _) => call("mul_hi", of, operands),
        (["min"], [a, b]) => format!("{} < {} ? {a} : {b}", signed(a), signed(b)),
        (["max"], [a, b]) => format!("{} > {} ? {a} : {b}", signed(a), signed(b)),
        (["shl"], [a, n]) if let Some(n) = count(n) => format!("{a} << {n}"),
        (["shr"], [a, n]) if let Some(n) = count(n) => shr(a, n),
        ([name @ ("shl" | "shr")], _) => call(name, of, operands),
        (["shf", "l", "wrap"], [low, high, n]) if let Some(n @ 1..) = count(n) => {
            format!("{high} << {n} | {low} >> {}", bits - n)
        }
        (["bfe"], [a, at, len]) if let (Some(at), Some(len @ 1..)) = (count(at), count(len)) => {
            shr(&format!("({a} << {})", bits - at - len), bits - len)
        }
        ([name @ ("add" | "sub"), "cc"], [a, b]) => {
            call(&format!("{name}c"), of, &[a, b, "false", "&carry"])
        }
        ([name @ ("addc" | "subc"), "cc"], [a, b]) => call(name, of, &[a, b, "carry", "&carry"]),
        (["setp", name], [a, b]) => {
            let signs =
                [("eq", "=="), ("ne", "!="), ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">=")];
            let (_, sign) = signs.iter().find(|pair| pair.0 == *name).context("it is unknown")?;
            format!("{} {sign} {}", signed(a), signed(b))
        }
        _ => bail!("it is unknown"),
    })
}

fn conversion(op: &[&str], x: &str) -> Result<String> {
    let integer = |of: &str, x: &str| {
        format!("({}int{}_t){x}", if of.starts_with('s') { "" } else { "u" }, &of[1..])
    };
    let [to, from] = [op[op.len() - 2], op[op.len() - 1]];
    let result = Type::named(to).c();
    Ok(match op {
        _ if from.starts_with('f') => call(&op[..op.len() - 1].join("_"), from, &[x]),
        ["cvt", "rn", "f32" | "f64", _] => format!("({result}){}", integer(from, x)),
        ["cvt", _, _]
            if to.starts_with('u') && from.starts_with('u') && from != "u8" && to != "u8" =>
        {
            format!("({result}){x}")
        }
        ["cvt", _, _] => format!("({result}){}", integer(to, &integer(from, x))),
        _ => bail!("it is unknown"),
    })
}
