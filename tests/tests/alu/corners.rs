//! Arithmetic that has gone wrong in other libraries, with the right results written out.

use isorand::uops::Op::{self, *};
use isorand::uops::{Builder, Node, Program, Value, exec_alu};
use isorand::{DType, Element};
use isorand_tests::devices;

use crate::ways::{every_way, instruction};

fn holds<T: Element, U: Element>(op: Op, operands: &[T], expected: U) {
    let row = [0, 1, 2].map(|i| operands.get(i).map_or(0, |x| x.to_pattern()));
    let found = every_way(instruction(op, T::DTYPE, U::DTYPE).unwrap(), &[row]);
    assert_eq!(found, [expected.to_pattern()], "{op} of {operands:?}");
}

/// Checks an expression with each operand as an argument or a constant, rewritten and not.
fn expression<T: Element>(
    [x, y]: [T; 2],
    build: impl Fn(&Builder, Node, Node) -> Node,
    expected: T,
) {
    for constants in 0..4 {
        let b = Builder::new();
        let operand = |x, bit: u8| {
            let loaded = b.load(b.input("in", T::DTYPE), b.constant(0));
            if constants & bit == 0 { loaded } else { b.constant(x) }
        };
        let value = build(&b, operand(x, 1), operand(y, 2));
        b.store(b.output("out", T::DTYPE), b.constant(0), value);
        let written = Program::new(b.into_uops()).unwrap();
        for (program, device) in [written.rewritten(), written]
            .iter()
            .flat_map(|p| devices().into_iter().map(move |d| (p, d)))
        {
            let mut out = [x];
            program.run(&device, [(&[x]).into(), (&[y]).into(), (&mut out).into()]).unwrap();
            assert_eq!(out[0].to_pattern(), expected.to_pattern(), "on {device}:\n{program}");
        }
    }
}

const NAN: f32 = f32::from_bits(0x7fc0_0000);
const ODD_NAN: f32 = f32::from_bits(0xffa0_0001);

#[test]
fn a_product_and_a_sum_are_not_fused() {
    let operands = [1.0 + 2f32.powi(-12), -(1.0 + 2f32.powi(-11))];
    expression(operands, |b, a, c| b.alu(Add, [b.alu(Mul, [a, a]), c]), 0.0);
    expression(operands, |b, a, c| b.alu(MulAcc, [a, a, c]), 2f32.powi(-24));
}

#[test]
fn division_truncates_and_never_traps() {
    for (operands, quotient, remainder) in
        [([-5, 3], -1, -2), ([5, -3], -1, 2), ([i32::MIN, -1], i32::MIN, 0), ([1, 0], 0, 1)]
    {
        expression(operands, |b, x, y| b.alu(Div, [x, y]), quotient);
        expression(operands, |b, x, y| b.alu(Mod, [x, y]), remainder);
    }
    holds(Div, &[i64::MIN, -1], i64::MIN);
    holds(Mod, &[i64::MIN, -1], 0i64);
}

#[test]
fn folding_wraps_at_each_step() {
    expression([250u8, 250], |b, x, y| b.alu(Add, [x, y]), 244);
    expression([u32::MAX, 1], |b, x, y| b.alu(Div, [b.alu(Add, [x, y]), b.constant(2u32)]), 0);
    expression([0u64, 1023], |b, x, y| b.alu(Sub, [x, y]), u64::MAX - 1022);
}

#[test]
fn no_identity_hides_a_nan_or_a_sign() {
    for (x, product) in [(f32::INFINITY, NAN), (ODD_NAN, NAN), (-1.0, -0.0)] {
        expression([x, 0.0], |b, x, y| b.alu(Mul, [x, y]), product);
    }
    expression([-0f32, 0.0], |b, x, y| b.alu(Add, [x, y]), 0.0);
    expression([ODD_NAN, 1.0], |b, x, y| b.alu(Mul, [x, y]), NAN);
    expression([ODD_NAN, 0.0], |b, x, _| b.alu(Neg, [b.alu(Neg, [x])]), NAN);
    expression([ODD_NAN, 0.0], |b, x, _| b.cast(x, DType::F32), NAN);
    expression([f32::INFINITY, 0.0], |b, x, _| b.alu(Sub, [x, x]), NAN);
}

#[test]
fn max_does_not_depend_on_the_order() {
    for (x, y, larger) in [(1.0, ODD_NAN, NAN), (0.0, -0.0, 0.0)] {
        expression([x, y], |b, x, y| b.alu(Max, [x, y]), larger);
        expression([y, x], |b, x, y| b.alu(Max, [x, y]), larger);
    }
}

#[test]
fn moves_keep_the_bits_of_a_nan() {
    expression([ODD_NAN, 1.0], |b, x, y| b.alu(Where, [b.alu(CmpNe, [x, x]), x, y]), ODD_NAN);
    // A compiler may see a float's `neg` or `abs` in these.
    for (op, mask, expected) in [(Xor, 1 << 31, 0x7fa0_0001), (And, u32::MAX >> 1, 0x7fa0_0001)] {
        let build = |b: &Builder, x, _| {
            b.bitcast(b.alu(op, [b.bitcast(x, DType::U32), b.constant(mask)]), DType::F32)
        };
        expression([ODD_NAN, 0.0], build, f32::from_bits(expected));
    }
}

#[test]
fn long_shifts_shift_everything_out() {
    holds(Shr, &[1i64, 64], 0i64);
    holds(Shl, &[1i64, -1], 0i64);
    holds(Shl, &[1i64, 1 << 32], 0i64);
    holds(Shr, &[8, 32], 0);
    holds(Shr, &[-2, 1], -1);
    holds(Shr, &[-2, 64], -1);
}

#[test]
fn casts_to_integers_saturate() {
    for x in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 3e9, -1.0] {
        holds(Cast, &[x], x as i32);
        holds(Cast, &[x], x as u32);
        holds(Cast, &[x], x as i64);
        holds(Cast, &[f64::from(x)], x as u64);
        holds(Cast, &[f64::from(x)], x as i8);
    }
}

#[test]
fn exec_alu_wraps_only_the_result() {
    use Value::{Bool, Float, Int};

    assert_eq!(exec_alu(Div, DType::U8, &[Int(256), Int(2)]), Ok(Int(128)));
    assert_eq!(exec_alu(CmpLt, DType::I8, &[Int(100), Int(200)]), Ok(Bool(true)));
    assert_eq!(exec_alu(Div, DType::I64, &[Int(i128::MIN), Int(-1)]), Ok(Int(0)));
    let just_past_a_tie = Int((1 << 100) + (1 << 76) + 1);
    let rounded = 2f64.powi(100) + 2f64.powi(77);
    assert_eq!(exec_alu(Neg, DType::F32, &[just_past_a_tie]), Ok(Float(-rounded)));
    let refusal = |op, operands| exec_alu(op, DType::F32, operands).unwrap_err().to_string();
    assert_eq!(refusal(Add, &[Int(1); 4]), "expected 2 operands, found 4");
    assert_eq!(refusal(Mod, &[Int(1); 2]), "expected an operand that is an integer, found f32");
}
