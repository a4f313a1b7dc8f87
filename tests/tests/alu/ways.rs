//! Every way to run an op, and buffers whose dtype is chosen at run time.

use isorand::uops::{Binding, Builder, Instruction, Kind, Op, UOp, apply};
use isorand::{DType, Device, Element, bf16, f16};
use isorand_tests::devices;

/// A buffer of any dtype.
pub trait Column {
    fn binding(&mut self) -> Binding<'_>;
    fn patterns(&self) -> Vec<u64>;
}

impl<T: Element> Column for Vec<T> {
    fn binding(&mut self) -> Binding<'_> {
        self.into()
    }

    fn patterns(&self) -> Vec<u64> {
        self.iter().map(|x| x.to_pattern()).collect()
    }
}

pub fn column(dtype: DType, patterns: impl IntoIterator<Item = u64>) -> Box<dyn Column> {
    macro_rules! of {
        ($($type:ty),*) => {$(if dtype == <$type>::DTYPE {
            return Box::new(patterns.into_iter().map(<$type>::from_pattern).collect::<Vec<_>>());
        })*};
    }
    of!(bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64);
    unreachable!()
}

pub fn operand_dtypes(op: Op, dtype: DType) -> Vec<DType> {
    [if op == Op::Where { DType::Bool } else { dtype }, dtype, dtype][..op.arity()].into()
}

/// `op` on `dtype`, if it is defined. Only a cast heeds `to`.
pub fn instruction(op: Op, dtype: DType, to: DType) -> Option<Instruction> {
    let result = if matches!(op, Op::Cast | Op::Bitcast) { to } else { op.result(dtype) };
    Instruction::new(op, &operand_dtypes(op, dtype), result).ok()
}

/// Every instruction there is.
pub fn instructions() -> Vec<Instruction> {
    let mut all = Vec::new();
    for (op, dtype) in Op::ALL.into_iter().flat_map(|op| DType::ALL.map(|dtype| (op, dtype))) {
        all.extend(DType::ALL.into_iter().filter_map(|to| instruction(op, dtype, to)));
    }
    all.dedup();
    all
}

/// The ALU's result for each row of operands, once the constant folder, the CPU executor at each
/// width, the ALU kernel and rendered PTX have all given the same bits.
pub fn every_way(instruction: Instruction, rows: &[[u64; 3]]) -> Vec<u64> {
    let expected = on(&devices(), instruction, rows);
    if instruction.op() != Op::Bitcast {
        compare("the folder", instruction, rows, &folded(instruction, rows), &expected);
    }
    expected
}

/// Like [`every_way`], on some devices and without the folder.
pub fn on(devices: &[Device], instruction: Instruction, rows: &[[u64; 3]]) -> Vec<u64> {
    let (op, result) = (instruction.op(), instruction.result());
    let dtypes = operand_dtypes(op, instruction.dtype());
    let expected: Vec<_> = rows.iter().map(|row| instruction.eval(row)).collect();

    let b = Builder::new();
    let loads: Vec<_> =
        dtypes.iter().map(|&dtype| b.load(b.input("in", dtype), b.item())).collect();
    b.store(b.output("out", result), b.item(), b.push(UOp::new(Kind::Alu(op), result, loads)));
    let program = b.build().unwrap();

    let operand = |i: usize| column(dtypes[i], rows.iter().map(|row| row[i]));
    let mut operands: Vec<_> = (0..op.arity()).map(operand).collect();
    for device in devices {
        let unwritten = || column(result, expected.iter().map(|bits| !bits));
        let (mut out, bindings) = (unwritten(), operands.iter_mut().map(|x| x.binding()));
        program.run_over(device, 0..rows.len() as u64, bindings.chain([out.binding()])).unwrap();
        compare(&format!("a program on {device}"), instruction, rows, &out.patterns(), &expected);

        let mut out = unwritten();
        apply(device, op, operands.iter_mut().map(|x| x.binding()), out.binding()).unwrap();
        compare(&format!("`apply` on {device}"), instruction, rows, &out.patterns(), &expected);
    }
    expected
}

fn folded(instruction: Instruction, rows: &[[u64; 3]]) -> Vec<u64> {
    let (op, result, b) = (instruction.op(), instruction.result(), Builder::new());
    let (out, index) = (b.output("out", result), b.constant(0));
    for row in rows {
        let operands = operand_dtypes(op, instruction.dtype()).into_iter().zip(row);
        let constants =
            operands.map(|(dtype, &bits)| b.push(UOp::new(Kind::Const(bits), dtype, [])));
        b.store(out, index, b.push(UOp::new(Kind::Alu(op), result, constants.collect::<Vec<_>>())));
    }
    let program = b.build().unwrap();
    let stores = program.uops().iter().filter(|uop| uop.kind == Kind::Store);
    let value = |store: &UOp| match program[store.sources[2]].kind {
        Kind::Const(bits) => bits,
        _ => panic!("{instruction:?} was not folded"),
    };
    stores.map(value).collect()
}

pub fn compare(way: &str, op: Instruction, rows: &[[u64; 3]], found: &[u64], expected: &[u64]) {
    assert_eq!(found.len(), expected.len());
    for ((row, found), expected) in rows.iter().zip(found).zip(expected) {
        assert!(found == expected, "{way}: {op:?} of {row:x?} is {found:x}, expected {expected:x}");
    }
}

/// The number of representable values between two floats.
pub fn ulps(dtype: DType, a: u64, b: u64) -> u128 {
    let magnitude = dtype.mask() / 2;
    let place = |x: u64| if x > magnitude { -i128::from(x & magnitude) } else { x.into() };
    place(a).abs_diff(place(b))
}
