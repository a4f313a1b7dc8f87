//! The rows that tinygrad's evaluators made, or those of the file that `ISORAND_ALU_VECTORS` names.

use std::collections::HashMap;
use std::path::Path;

use isorand::DType;
use isorand::uops::{Op, Value};
use serde::Deserialize;

use crate::ways::{every_way, instruction, ulps};

#[derive(Debug, Deserialize)]
struct Row {
    op: String,
    dtype: String,
    to: Option<String>,
    operands: Vec<String>,
    result: String,
    #[serde(default)]
    ulp: u32,
}

#[test]
fn every_row_holds_every_way() {
    let table = match std::env::var_os("ISORAND_ALU_VECTORS") {
        Some(path) => {
            // Cargo runs a test in its package's folder, and the shell's is still in `PWD`.
            let from_shell = Path::new(&std::env::var_os("PWD").unwrap_or_default()).join(&path);
            let read = std::fs::read_to_string(from_shell).or(std::fs::read_to_string(&path));
            read.unwrap_or_else(|error| panic!("{path:?}: {error}"))
        }
        None => include_str!("../../vectors/alu/tinygrad.jsonl").into(),
    };
    let dtype = |name: &str| DType::ALL.into_iter().find(|dtype| dtype.name() == name).expect(name);
    let hex = |digits: &str| u64::from_str_radix(digits, 16).expect(digits);
    let mut groups = HashMap::<_, Vec<Row>>::new();
    for line in table.lines().filter(|line| !line.trim().is_empty()) {
        let row: Row = serde_json::from_str(line).expect(line);
        let op =
            Op::ALL.into_iter().find(|op| op.name().eq_ignore_ascii_case(&row.op)).expect(line);
        assert_eq!(row.operands.len(), op.arity(), "{line}");
        let to = dtype(row.to.as_ref().unwrap_or(&row.dtype));
        groups.entry(instruction(op, dtype(&row.dtype), to).expect(line)).or_default().push(row);
    }
    assert!(!groups.is_empty(), "the table is empty");

    for (instruction, rows) in groups {
        let operands = |row: &Row| [0, 1, 2].map(|i| row.operands.get(i).map_or(0, |x| hex(x)));
        let results = every_way(instruction, &rows.iter().map(operands).collect::<Vec<_>>());
        for (row, found) in rows.iter().zip(results) {
            let dtype = instruction.result();
            let is_nan = matches!(Value::from_pattern(dtype, found), Value::Float(x) if x.is_nan());
            let holds = match (row.result.as_str(), row.ulp) {
                ("nan", _) => is_nan,
                (expected, 0) => found == hex(expected),
                (expected, most) => !is_nan && ulps(dtype, found, hex(expected)) <= most.into(),
            };
            assert!(holds, "{row:?} gives {found:x}");
        }
    }
}
