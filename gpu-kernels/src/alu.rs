//! The ALU on buffers, and the library that rendered programs call.

use isorand_core::DType::{self, Bf16, F16, F32, F64, I64, U64};
use isorand_core::alu::{Instruction, Op};
use isorand_core::internal::One;

use crate::{memory, thread};

/// Makes the routine `$name` of the library, for each dtype `$T` that a function gives.
macro_rules! functions {
    ($name:literal, $T:ident in $dtypes:tt => $function:ty) => {
        for_each_dtype!($name, $T in $dtypes {
            use isorand_core::internal::functions::Function;

            const _: () = assert!(<$function>::NAME.eq_ignore_ascii_case($name));
            const _: () = assert!(size_of::<$function>() == 0);
            routine!("functions", symbol!(), |a, b, c, address| {
                // SAFETY: it has no bytes to read.
                let function = unsafe { $crate::routine::parameters::<$function>(address) };
                $crate::alu::results([a, b, c], #[inline(always)] |mut machine| function.apply(&mut machine))
            });
        });
    };
}

/// Makes a routine for each op that is more than a few instructions.
macro_rules! ops {
    ($($name:ident: $op:ident $dtype:ident $(to $result:ident)?,)*) => {$(
        routine!("functions", stringify!($name), |a, b, c, _unused| run(Op::$op, $dtype, ($($result,)? $dtype,).0, [a, b, c]));
    )*};
}

ops! {
    exp2_f32: Exp2 F32, log2_f32: Log2 F32, exp_f32: Exp F32, ln_f32: Ln F32,
    exp2_f64: Exp2 F64, log2_f64: Log2 F64, exp_f64: Exp F64, ln_f64: Ln F64,
    sin_f32: Sin F32, cos_f32: Cos F32, sin_f64: Sin F64, cos_f64: Cos F64,
    pow_f32: Pow F32, ln_1p_f32: Ln1p F32, exp_m1_f32: ExpM1 F32, tanh_f32: Tanh F32,
    pow_f64: Pow F64, ln_1p_f64: Ln1p F64, exp_m1_f64: ExpM1 F64, tanh_f64: Tanh F64,
    normal_cdf_f32: NormalCdf F32, normal_quantile_f32: NormalQuantile F32,
    normal_cdf_f64: NormalCdf F64, normal_quantile_f64: NormalQuantile F64,
    threefry_u64: Threefry U64, mulacc_f16: MulAcc F16, mulacc_bf16: MulAcc Bf16,
    f64_to_f16: Cast F64 to F16, i64_to_f16: Cast I64 to F16, u64_to_f16: Cast U64 to F16,
    f64_to_bf16: Cast F64 to Bf16, i64_to_bf16: Cast I64 to Bf16, u64_to_bf16: Cast U64 to Bf16,
}

#[inline(always)]
fn run(op: Op, dtype: DType, result: DType, operands: [u64; 3]) -> [u64; 4] {
    let Ok(instruction) = Instruction::new(op, &[dtype; 3][..op.arity()], result) else {
        return [0; 4];
    };
    results(
        operands,
        #[inline(always)]
        |machine| instruction.run(machine),
    )
}

/// What `step` makes of `operands`.
#[inline(always)]
pub fn results(operands: [u64; 3], step: impl FnOnce(One)) -> [u64; 4] {
    let mut results = [0; 2];
    step(One::new(operands, &mut results));
    [results[0], results[1], 0, 0]
}

kernel!(
    "alu",
    fn apply(code: u32, a: u64, b: u64, c: u64, out: u64, len: u64) {
        let instruction = isorand_core::internal::decode(code);
        let (op, dtype) = (instruction.op(), instruction.dtype());
        // SAFETY: the host passes `len` elements of each dtype, and holds `out` mutably.
        thread::stride(
            len,
            #[inline(always)]
            |i| unsafe {
                let read = |buffer: u64, dtype: DType| {
                    memory::read(buffer + i * dtype.size() as u64, dtype.size() as u32)
                };
                let a = read(a, if op == Op::Where { DType::Bool } else { dtype });
                let b = if op.arity() > 1 { read(b, dtype) } else { 0 };
                let c = if op.arity() > 2 { read(c, dtype) } else { 0 };
                let size = instruction.result().size();
                memory::write(out + i * size as u64, size as u32, instruction.eval(&[a, b, c]));
            },
        );
    }
);
