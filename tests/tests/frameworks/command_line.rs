//! What `isorand like` refuses, and what it reads in more than one spelling.

use crate::like;

#[test]
fn a_refusal_names_its_cause() {
    let cases = [
        ("triton.random --seed 1", "triton.randint, triton.rand,"),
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
        ("torch-cpu.rand --seed 1 --device cuda", "sequential"),
        ("torch-cpu.rand --seed 1 --skip 1e12", "at most 2^30"),
        ("torch-cpu.rand --seed 1 --derive randn:1e19,rand:1e19", "at most 2^30"),
        ("torch-cpu.randn --seed 1 --skip 1e9 --std -1", "std must be at least 0"),
        ("torch-cpu.randint --seed 1 --high 5 --dtype i32", "--dtype must be i64"),
        ("torch-cpu.randint --seed 1 --high 1e19", "high must be from -2^63 to 2^63 - 1"),
        ("torch-cpu.randperm --seed 1 --skip 1e12", "at most 2^28"),
        ("torch.rand --seed 1 --skip 1023", "name one with --gpu"),
        ("torch.rand --seed 1 --gpu h100", "h100-pcie, h100-sxm"),
        ("torch.rand --seed 1 --multiprocessors 4", "--threads-per-multiprocessor"),
        ("torch.rand --seed 1 --offset 2", "a multiple of 4"),
        ("torch.randn --seed 1 --dtype f64", "--dtype must be f32 or f16 or bf16"),
        ("torch.randn --seed 1 --gpu t4 --skip 1e9", "at most 2^29"),
        ("jax.bits --seed 0x8000000000000000", "from -2^63 to 2^63 - 1"),
        ("jax.bits --seed 1 --key 1,2", "cannot be used together"),
        ("jax.bits --key 1,2,3", "must have 2 words"),
        ("jax.bits --seed 1 --derive split:2:2", "below its number of keys"),
        ("jax.bits --seed 1 --derive fold_in:0x100000000", "range of u32"),
        ("jax.bits --seed 1 --legacy --skip 5e9", "in the legacy layout"),
        ("jax.bits --seed 1 --legacy --derive split:3e9:0", "below 2^31"),
        ("jax.truncated_normal --seed 1 --low 0 --high 1 --dtype f16", "must be f32 or f64"),
        ("jax.truncated_normal --seed 1 --low nan --high 1", "low must be"),
        ("jax.randint --seed 1 --high 3e9", "high must be within the dtype's range"),
        ("jax.permutation --seed 1 --skip 1e12", "at most 2^28"),
        ("numpy.random --seed -1", "at least 0"),
        ("numpy.random --seed 1 --derive jumped:0,spawn:1", "not reproducible"),
        ("numpy.integers --seed 1 --high 9 --dtype f32", "--dtype must be"),
        ("numpy-default.integers --seed 1 --high 300 --dtype u8", "high must be within"),
        ("numpy-default.normal --seed 1 --scale -1", "scale must be"),
        ("numpy-default.normal --seed 1 --device cuda", "sequential"),
        ("numpy-default.choice --seed 1 --a 1 --no-replace", "at most a"),
        ("numpy-default.choice --seed 1 --p 1,2", "the sum of p"),
        ("numpy-default.random --seed 1 --state missing.json", "cannot be used together"),
        ("numpy-legacy.rand --seed 0x100000000", "from 0 to 2^32 - 1"),
        ("numpy-legacy.choice --seed 1 --a 1e12 --no-replace", "at most 2^28"),
        ("python.random --state missing.json", "missing.json"),
        ("python.getrandbits --seed 1 --k 65", "k must be at most the dtype's bits"),
        ("python.randrange --seed 1 --stop 0", "stop must be beyond start"),
        ("python.randint --seed 1 --a -1 --b 1e19", "within the dtype's range"),
        ("python.sample --seed 1 --population 1", "at most the population"),
        ("torch-cpu.multinomial --seed 1 --weights 1,0", "num_samples must be"),
        ("torch-cpu.random_ --seed 1 --dtype f16 --to 9000", "holds exactly"),
        ("torch-cpu.trunc_normal_ --seed 1 --a 5 --b 1e9", "rejection to end"),
        ("numpy.integers --seed 1 --high 9 --skip 1e12", "at most 2^30"),
        ("curand.next --seed -1", "from 0 to 2^64 - 1"),
    ];
    for (arguments, cause) in cases {
        let refusal = like(&format!("{arguments} --count 2")).unwrap_err();
        assert!(refusal.contains(cause), "{arguments}: {refusal}");
    }
}

#[test]
fn a_negative_seed_is_taken_modulo_2_to_the_64() {
    for function in ["triton.randint", "numba.next", "torch.rand", "torch-cpu.rand"] {
        let of = |seed| like(&format!("{function} --seed {seed} --count 4")).unwrap();
        assert_eq!(of("-1"), of("0xffffffffffffffff"));
    }
}

#[test]
fn a_skip_drops_the_start_of_a_longer_call() {
    let functions = [
        "numba.states",
        "numba.normal --dtype f64",
        "tvm.normal --dtype f64",
        "numpy.integers --high 3e9",
        "jax.bits --legacy --x64",
        "torch-cpu.randperm",
    ];
    for function in functions {
        let all = like(&format!("{function} --seed 3 --count 140003")).unwrap();
        let end = like(&format!("{function} --seed 3 --skip 139991 --count 12")).unwrap();
        assert_eq!(end, all[8 * 139_991..], "{function}");
    }
}
