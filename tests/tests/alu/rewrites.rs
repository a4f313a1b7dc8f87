//! What the rewrites leave of a program.

use isorand::DType::*;
use isorand::uops::Op::*;
use isorand::uops::{Axis, Builder, Kind, Node, Program};
use isorand_tests::devices;

fn count(program: &Program, kind: &Kind) -> usize {
    program.uops().iter().filter(|uop| uop.kind == *kind).count()
}

#[test]
fn the_manual_lists_its_worked_program() {
    let b = Builder::new();
    let (norms, x) = (b.output("norms", F32), b.input("x", F32));
    let row = b.special(Axis::Group(0), 2);
    let width = b.alu(Add, [b.constant(1), b.constant(2)]);
    let [sum] = b.repeat(width, [b.constant(0f32)], |column, [sum]| {
        let value = b.load(x, b.alu(MulAcc, [row, width, column]));
        [b.alu(MulAcc, [value, value, sum])]
    });
    b.store(norms, row, b.alu(Sqrt, [sum]));
    let program = b.build().unwrap();

    let manual = include_str!("../../../docs/uops.md");
    assert!(manual.contains(&format!("```text\n{program}```")), "the listing is:\n{program}");
    for device in devices() {
        let (mut norms, x) = ([0f32; 2], [1f32, 2.0, 2.0, 2.0, 3.0, 6.0]);
        program.run(&device, [(&mut norms).into(), (&x).into()]).unwrap();
        assert_eq!(norms, [3.0, 7.0], "on {device}");
    }
}

#[test]
fn integer_identities_leave_nothing_to_do() {
    let b = Builder::new();
    let x = b.argument("x", I32);
    let with = |op, x, c: i32| b.alu(op, [x, b.constant(c)]);
    let same = with(Add, b.alu(Add, [b.constant(5), with(Shl, with(Mul, x, 1), 0)]), -5);
    let zero = b.alu(Or, [b.alu(Xor, [x, same]), with(And, x, 0)]);
    let value = b.alu(Where, [b.alu(CmpLt, [x, x]), zero, b.alu(Neg, [b.alu(Neg, [same])])]);
    b.store(b.output("out", I32), zero, b.cast(value, I32));
    let program = b.build().unwrap();
    assert!(program.uops().iter().all(|uop| !matches!(uop.kind, Kind::Alu(_))), "{program}");
}

#[test]
fn equal_values_are_shared_but_not_across_a_store_or_out_of_a_loop() {
    let b = Builder::new();
    let (fixed, out, i) = (b.input("fixed", F32), b.output("out", F32), b.item());
    let (x, y) = (b.load(fixed, i), b.load(out, i));
    b.store(out, i, b.alu(Add, [b.alu(Mul, [x, y]), b.alu(Mul, [y, b.load(fixed, i)])]));
    let [z] =
        b.repeat(b.constant(3), [b.load(out, i)], |_, [z]| [b.alu(Sub, [z, b.alu(Exp, [x])])]);
    b.store(out, i, b.alu(Sub, [z, b.alu(Exp, [x])]));
    let program = b.build().unwrap();
    let counts = [Kind::Load, Kind::Alu(Mul), Kind::Alu(Exp)].map(|kind| count(&program, &kind));
    assert_eq!(counts, [3, 1, 2], "{program}");
}

#[test]
fn dead_values_accumulators_and_loops_go() {
    let b = Builder::new();
    let (x, n) = (b.argument("x", F32), b.argument("n", I32));
    b.local("unused", F32, 4);
    b.repeat(n, [x], |_, [y]| [b.alu(Sin, [y])]);
    let [live, _] = b.repeat(n, [x, x], |_, [y, z]| [b.alu(Cos, [y]), b.alu(Sin, [z])]);
    b.reduce(live);
    let program = b.build().unwrap();
    let kinds = [Kind::Range, Kind::Accumulator, Kind::Alu(Sin)];
    assert_eq!(kinds.map(|kind| count(&program, &kind)), [1, 1, 0], "{program}");
    assert_eq!(program.uops().len(), 8, "{program}");
}

#[test]
fn a_chain_of_100_000_nodes_needs_little_stack() {
    let work = || {
        let b = Builder::new();
        let step = |x: Node, i: usize| b.alu([Mul, Add][i % 2], [x, Node(i % 2)]);
        let [_, _, x] = [b.argument("a", U32), b.argument("c", U32), b.cast(b.item(), U32)];
        b.store(b.output("out", U32), b.item(), (0..100_000).fold(x, step));
        let program = b.build().unwrap();
        assert!(program.uops().len() > 100_000 && program.ptx().lines().count() > 100_000);
        let mut out = [0u32; 2];
        let bindings = [69069u32.into(), 1u32.into(), (&mut out).into()];
        program.run_over(&isorand::Device::cpu().unwrap(), 0..2, bindings).unwrap();
        out
    };
    let out =
        std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
    let lcg = |x: u32| (0..50_000).fold(x, |x, _| x.wrapping_mul(69069).wrapping_add(1));
    assert_eq!(out, [lcg(0), lcg(1)]);
}
