//! What tinygrad's `test_uops.py` checks: a module for each of its classes, under its tests' names.

use isorand::uops::Op::{self, *};
use isorand::uops::{Builder, Kind, Node, Program};
use isorand::{DType, Element};
use isorand_tests::devices;

use crate::ways::{column, operand_dtypes};

/// Element 0 of the output on each device, after `build` has stored a value there.
fn results<T: Element>(inputs: &[(DType, u64)], build: impl Fn(&Builder) -> Node) -> Vec<T> {
    let b = Builder::new();
    b.store(b.output("data0", T::DTYPE), b.constant(0), build(&b));
    let written = Program::new(b.into_uops()).unwrap();
    let mut results = Vec::new();
    for program in [written.rewritten(), written] {
        for device in devices() {
            let mut inputs: Vec<_> = inputs.iter().map(|&(dtype, x)| column(dtype, [x])).collect();
            let (mut out, inputs) = ([T::default()], inputs.iter_mut().map(|x| x.binding()));
            program.run(&device, [(&mut out).into()].into_iter().chain(inputs)).unwrap();
            results.push(out[0]);
        }
    }
    results
}

/// Runs `op` on loaded operands and on constants.
fn check<T: Element, U: Element>(op: Op, operands: &[u64], is_right: impl Fn(U) -> bool) {
    let inputs: Vec<_> = operand_dtypes(op, T::DTYPE).into_iter().zip(operands.to_vec()).collect();
    let on = |b: &Builder, operand: &dyn Fn(&(DType, u64)) -> Node| {
        b.alu(op, inputs.iter().map(operand).collect::<Vec<_>>())
    };
    let loaded = results(&inputs, |b| on(b, &|x| b.load(b.input("data", x.0), b.constant(0))));
    let constant = |x: &(DType, u64)| isorand::uops::UOp::new(Kind::Const(x.1), x.0, []);
    for found in loaded.into_iter().chain(results(&[], |b| on(b, &|x| b.push(constant(x))))) {
        assert!(is_right(found), "{op} of {operands:x?} is {found:?}");
    }
}

fn unary<T: Element>(op: Op, values: &[T], expected: impl Fn(T) -> T) {
    values.iter().for_each(|&a| check::<T, T>(op, &[a.to_pattern()], |found| found == expected(a)));
}

fn binary<T: Element, U: Element>(op: Op, left: &[T], right: &[T], expected: impl Fn(T, T) -> U) {
    let is_nan = |x: U| x.partial_cmp(&x).is_none();
    for (&a, &b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
        let is_right = |found| found == expected(a, b) || is_nan(found) && is_nan(expected(a, b));
        check::<T, U>(op, &[a.to_pattern(), b.to_pattern()], is_right);
    }
}

fn choice<T: Element>(yes: [T; 2], no: [T; 2]) {
    for i in 0..8 {
        let (condition, yes, no) = (i & 1 == 1, yes[i >> 1 & 1], no[i >> 2]);
        let operands = [condition.into(), yes.to_pattern(), no.to_pattern()];
        check::<T, T>(Where, &operands, |found| found == if condition { yes } else { no });
    }
}

macro_rules! tests {
    ($($name:ident: $body:expr;)*) => {$(
        #[test]
        fn $name() {
            $body;
        }
    )*};
}

mod test_float_uops {
    use super::*;

    const A: &[f32] = &[-2.0, 0.0, 1.0];
    const B: &[f32] = &[-3.0, 1.0, 0.0];

    fn function(op: Op, exact: fn(f64) -> f64) {
        for &a in A {
            let y = exact(a.into());
            check::<f32, f32>(op, &[a.to_pattern()], |x| match f64::from(x) {
                x if y.is_finite() => (x - y).abs() <= 2e-7 * y.abs(),
                x => x == y || x.is_nan() && y.is_nan(),
            });
        }
    }

    tests! {
        test_neg: unary(Neg, A, |a| -a);
        test_exp2: function(Exp2, f64::exp2);
        test_log2: function(Log2, f64::log2);
        test_sin: function(Sin, f64::sin);
        test_sqrt: function(Sqrt, f64::sqrt);
        test_add: binary(Add, A, B, |a, b| a + b);
        test_sub: binary(Sub, A, B, |a, b| a - b);
        test_mul: binary(Mul, A, B, |a, b| a * b);
        test_div: binary(Div, A, B, |a, b| a / b);
        test_max: binary(Max, A, B, f32::max);
        test_cmplt: binary(CmpLt, A, B, |a, b| a < b);
        test_where: choice([-3f32, 3.0], [-4.0, 4.0]);
    }
}

mod test_non_float_uops {
    use isorand::f16;

    use super::*;

    const A: &[i32] = &[-2, 0, 1];
    const B: &[i32] = &[-3, 1, 0];

    tests! {
        test_neg_int32: unary(Neg, A, |a| -a);
        test_add_int32: binary(Add, A, B, |a, b| a + b);
        test_sub_int32: binary(Sub, A, B, |a, b| a - b);
        test_mul_int32: binary(Mul, A, B, |a, b| a * b);
        test_div_int32: binary(Div, A, &B[..2], |a, b| a / b);
        test_mod_int32: binary(Mod, A, &B[..2], |a, b| a % b);
        test_cmplt_int32: binary(CmpLt, A, B, |a, b| a < b);
        test_mul_bool: binary(Mul, &[true, false], &[true, false], |a, b| a && b);
        test_where_float16: choice([-3.0, 3.0].map(f16::from_f32), [-4.0, 4.0].map(f16::from_f32));
    }
}

mod test_bool_uops {
    use super::*;

    const BOTH: &[bool] = &[false, true];

    tests! {
        test_not_bool: unary(Neg, BOTH, |a| !a);
        test_add_bool: binary(Add, BOTH, BOTH, |a, b| a || b);
        test_mul_bool: binary(Mul, BOTH, BOTH, |a, b| a && b);
        test_xor_bool: binary(Xor, BOTH, BOTH, |a, b| a != b);
        test_cmpeq_bool: binary(CmpEq, BOTH, BOTH, |a, b| a == b);
        test_cmplt_bool: binary(CmpLt, BOTH, BOTH, |a, b| !a && b);
        test_where_bool: choice([false, true], [false, true]);
    }
}

mod test_exec_alu {
    use isorand::DType::{F32, I8, I32, U8};
    use isorand::uops::Value::{self, Bool, Float, Int};
    use isorand::uops::exec_alu;

    use super::*;

    fn gives(op: Op, dtype: DType, operands: &[Value], expected: Value) {
        assert_eq!(exec_alu(op, dtype, operands), Ok(expected), "{op} of {operands:?}");
    }

    fn integers(op: Op, dtype: DType, rows: &[[i128; 3]]) {
        rows.iter().for_each(|&[a, b, result]| gives(op, dtype, &[Int(a), Int(b)], Int(result)));
    }

    tests! {
        test_sqrt: gives(Sqrt, F32, &[Float(0.0)], Float(0.0));
        test_div: {
            integers(Div, I8, &[[8, 2, 4], [7, 3, 2], [7, -3, -2], [-50, 6, -8]]);
            for (a, b) in [(8f32, 2f32), (7.0, 3.0), (7.0, -3.0)] {
                gives(Div, F32, &[Float(a.into()), Float(b.into())], Float((a / b).into()));
            }
        };
        test_bool_neg: for a in [false, true] {
            gives(Neg, DType::Bool, &[Bool(a)], Bool(!a));
        };
        test_bool_cmplt: for (a, b) in [(false, false), (false, true), (true, false), (true, true)] {
            gives(CmpLt, DType::Bool, &[Bool(a), Bool(b)], Bool(!a && b));
        };
        test_bool_where: {
            gives(Where, DType::Bool, &[Bool(false); 3], Bool(false));
            gives(Where, I32, &[Bool(false), Int(2), Int(4)], Int(4));
            gives(Where, F32, &[Bool(false), Float(2.2), Float(4.5)], Float(4.5));
        };
        test_overflow: {
            integers(Add, U8, &[[250, 250, 244], [256, 0, 0]]);
            integers(Sub, U8, &[[0, 1, 255], [0, 1000, 24]]);
            integers(Add, I8, &[[127, 0, 127], [-128, 0, -128], [1, 1, 2]]);
            integers(Sub, I8, &[[-100, 100, 56], [-1000, 0, 24], [-130, 0, 126]]);
        };
    }
}

mod test_constant_folding {
    use super::*;

    /// The ops that are left to run.
    fn ops(convert: fn(&Builder, Node, DType) -> Node, expected: i32) -> Vec<Op> {
        let build = |b: &Builder| convert(b, b.constant(1f32), DType::I32);
        assert!(results::<i32>(&[], build).iter().all(|&found| found == expected));
        let b = Builder::new();
        b.store(b.output("data0", DType::I32), b.constant(0), build(&b));
        let op =
            |uop: &isorand::uops::UOp| if let Kind::Alu(op) = uop.kind { Some(op) } else { None };
        b.build().unwrap().uops().iter().filter_map(op).collect()
    }

    tests! {
        test_cast_const: assert_eq!(ops(Builder::cast, 1), []);
        test_bitcast_const: assert_eq!(ops(Builder::bitcast, 0x3f80_0000), [Bitcast]);
    }
}

mod test_local_access {
    use super::*;

    #[test]
    fn test_local_basic() {
        let found = results::<f32>(&[], |b| {
            let smem = b.local("smem", DType::F32, 16);
            b.store(smem, b.constant(0), b.constant(42f32));
            b.load(smem, b.constant(0))
        });
        assert!(found.iter().all(|&x| x == 42.0), "{found:?}");
    }

    #[test]
    fn test_local_indirect() {
        let found = results::<i32>(&[], |b| {
            let smem = b.local("smem", DType::I32, 16);
            b.store(smem, b.constant(1), b.constant(2));
            b.store(smem, b.constant(2), b.constant(42));
            b.load(smem, b.load(smem, b.constant(1)))
        });
        assert!(found.iter().all(|&x| x == 42), "{found:?}");
    }
}

mod test_assembly {
    use isorand::uops::Axis;

    use super::*;

    #[test]
    fn test_pointer_arithmetics_caching() {
        let b = Builder::new();
        let data = b.output("data0", DType::I32);
        let row = b.alu(Mul, [b.special(Axis::Group(0), 9), b.constant(42)]);
        for column in [0, 1] {
            b.load(data, b.alu(Add, [row, b.constant(column)]));
        }
        let program = b.build().unwrap();

        let loads: Vec<_> = program.uops().iter().filter(|uop| uop.kind == Kind::Load).collect();
        assert_eq!(loads[0].sources[0], loads[1].sources[0]);
        assert_eq!(program[loads[0].sources[0]].kind, Kind::Address);
        assert_eq!(program[loads[0].sources[1]].kind, Kind::Const(0));
        assert_eq!(program[loads[1].sources[1]].kind, Kind::Const(4));
        let (ptx, address) = (program.ptx(), loads[0].sources[0].0);
        assert!(
            ptx.contains(&format!("[%e{address}+0]")) && ptx.contains(&format!("[%e{address}+4]"))
        );
        for device in devices() {
            program.run(&device, [(&mut [0; 8 * 42 + 2]).into()]).unwrap();
            program.run(&device, [(&mut [0; 8 * 42 + 1]).into()]).unwrap_err();
        }
    }
}
