//! The block functions against Random123.

use isorand_tests::conformance::{self, Case};

const CASES: &str = include_str!("../vectors/random123.jsonl");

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
