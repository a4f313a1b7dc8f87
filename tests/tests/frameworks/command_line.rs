//! What `isorand like` refuses, and what it reads in more than one spelling.

use crate::like;

#[test]
fn a_refusal_names_its_cause() {
    let cases = [
        ("triton.random --seed 1", "known: triton.randint, triton.rand,"),
        ("triton.rand", "give a seed with --seed"),
        ("triton.rand --seed 1 --subsequence 2", "unexpected argument '--subsequence'"),
        ("triton.rand --seed 1 --dtype f64", "--dtype must be f32"),
        ("triton.rand --seed 1 --rounds 4e9", "rounds must be at most 4096"),
        ("triton.rand --seed 0x10000000000000000", "from -2^63 to 2^64 - 1"),
        ("triton.rand --seed 1 --skip 18446744073709551615", "passes the end"),
        ("numba.next --seed -9223372036854775809", "from -2^63 to 2^64 - 1"),
        ("numba.normal --seed 1 --mean 2", "unexpected argument '--mean'"),
        ("numba.uniform --seed 1 --dtype f16", "--dtype must be f32 or f64"),
        ("tvm.key --seed -1", "from 0 to 2^256 - 1"),
        ("tvm.key --seed 2e77", "from 0 to 2^256 - 1"),
        ("tvm.key --seed 1 --skip 9", "passes the end"),
        ("tvm.key --seed 1 --derive up", "expected left, right or generate:N"),
        ("tvm.uniform --seed 1 --high 1e39", "high must be finite in the dtype"),
        ("tvm.normal --seed 1 --scale nan", "scale must be finite"),
    ];
    for (arguments, cause) in cases {
        let refusal = like(&format!("{arguments} --count 2")).unwrap_err();
        assert!(refusal.contains(cause), "{arguments}: {refusal}");
    }
}

#[test]
fn a_negative_seed_is_taken_modulo_2_to_the_64() {
    for function in ["triton.randint", "numba.next"] {
        let of = |seed| like(&format!("{function} --seed {seed} --count 4")).unwrap();
        assert_eq!(of("-1"), of("0xffffffffffffffff"));
    }
}

#[test]
fn a_skip_drops_the_start_of_a_longer_call() {
    let functions = ["numba.states", "numba.normal --dtype f64", "tvm.normal --dtype f64"];
    for function in functions {
        let all = like(&format!("{function} --seed 3 --count 140003")).unwrap();
        let end = like(&format!("{function} --seed 3 --skip 139991 --count 12")).unwrap();
        assert_eq!(end, all[8 * 139_991..], "{function}");
    }
}
