//! The block functions against Random123.

use isorand::generators::philox;
use isorand_tests::conformance::{self, Case};

const CASES: &str = include_str!("../../vectors/random123.jsonl");

#[test]
fn blocks_match_random123() {
    conformance::check(CASES, |_| false);
}

#[test]
fn a_case_refuses_other_bytes() {
    let case: Case = serde_json::from_str(CASES.lines().next().unwrap()).unwrap();
    assert!(case.mismatch(&[0; 8]).is_some_and(|why| why.starts_with("value 0 is 0")));
    assert!(case.mismatch(&[]).is_some());
}

/// The check that the C++26 standard asks of `philox_engine`: its 10,000th output.
#[test]
fn philox_gives_the_value_that_cpp26_requires() {
    assert_eq!(philox([2499u32, 0, 0, 0], [20111115, 0], 10)[3], 1955073260);
    assert_eq!(philox([2499u64, 0, 0, 0], [20111115, 0], 10)[3], 3409172418970261260);
}
