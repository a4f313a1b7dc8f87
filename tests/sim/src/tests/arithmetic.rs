//! Single instructions, against values from the ISA's definitions or from exact arithmetic.

use crate::JUNK;
use crate::isa::{self, Formula};
use crate::ptx::Type;

const NAN: u64 = 0x7fff_ffff;
const ONES: u64 = u64::MAX;

fn formula(mnemonic: &str) -> Option<Formula> {
    let (name, suffixes) = mnemonic.split_once('.')?;
    let types: Vec<_> = suffixes.split('.').filter_map(Type::parse).collect();
    let modifiers: Vec<_> = suffixes.split('.').filter(|s| Type::parse(s).is_none()).collect();
    isa::formula(name, &modifiers, &types)
}

/// Evaluates an instruction with junk above each operand's own bits, as a register may have.
fn eval(formula: &Formula, operands: &[u64]) -> u64 {
    assert_eq!(operands.len(), formula.operands.len());
    let mut raw = [JUNK; 3];
    for ((raw, &value), ty) in raw.iter_mut().zip(operands).zip(&formula.operands) {
        *raw ^= ty.truncate(*raw ^ value);
    }
    formula.result.truncate((formula.eval)(raw[0], raw[1], raw[2]))
}

#[track_caller]
fn check(mnemonic: &str, operands: &[u64], expected: u64) {
    let formula = formula(mnemonic).expect("the instruction is known");
    let (got, expected) = (eval(&formula, operands), formula.result.truncate(expected));
    assert!(got == expected, "{mnemonic} {operands:x?}: got {got:#x}, expected {expected:#x}");
}

fn int(value: i64) -> u64 {
    value as u64
}

fn single(value: f32) -> u64 {
    value.to_bits().into()
}

fn double(value: f64) -> u64 {
    value.to_bits()
}

#[test]
fn products() {
    check("mul.lo.s16", &[0x101, 0x101], 0x201);
    check("mul.hi.u64", &[ONES, ONES], ONES - 1);
    check("mul.hi.s64", &[int(-2), 3], int(-1));
    check("mul.wide.u32", &[ONES, 2], 0x1_ffff_fffe);
    check("mul.wide.s32", &[ONES, 2], int(-2));
    check("mad.wide.u16", &[0xffff, 0xffff, 1], 0xfffe_0002);
}

#[test]
fn signedness() {
    check("div.s32", &[int(-7), 2], int(-3));
    check("rem.s32", &[int(-7), 2], int(-1));
    check("div.u16", &[int(-7), 2], 0x7ffc);
    check("div.s64", &[1 << 63, int(-1)], 1 << 63);
    check("div.u32", &[1, 0], JUNK);
    check("abs.s32", &[int(-7)], 7);
    check("abs.s64", &[1 << 63], JUNK);
    check("min.s16", &[int(-1), 1], int(-1));
    check("min.u16", &[int(-1), 1], 1);
}

#[test]
fn shifts_clamp_their_count() {
    check("shl.b32", &[1, 32], 0);
    check("shl.b64", &[1, 0x100], 0);
    check("shr.u32", &[ONES, 33], 0);
    check("shr.b64", &[ONES, 64], 0);
    check("shr.s16", &[0x8000, ONES], ONES);
    check("shf.l.wrap.b32", &[0xab00_0000, 0x12, 40], 0x12ab);
    check("shf.r.wrap.b32", &[0xab00_0000, 0x12, 40], 0x12ab_0000);
    check("shf.r.clamp.b32", &[0xab00_0000, 0x12, 8], 0x12ab_0000);
    check("shf.r.clamp.b32", &[0xab00_0000, 0x12, 40], 0x12);
}

#[test]
fn bit_fields() {
    check("brev.b32", &[0x8000_00c1], 0x8300_0001);
    check("clz.b32", &[0x0040_0001], 9);
    check("popc.b64", &[0x8000_0000_0040_0001], 3);
    check("clz.b32", &[0], 32);
    check("clz.b64", &[0x0040_0001], 41);
    check("prmt.b32", &[0x3322_1180, 0x7766_5544, 0x8714], 0xff77_1144);
    check("prmt.b32.f4e", &[0x3322_1180, 0x7766_5544, 7], 0x6655_4433);
    check("bfe.u32", &[0xabcd, 4, 8], 0xbc);
    check("bfe.s32", &[0xabcd, 4, 8], int(-0x44));
    check("bfe.s32", &[1 << 31, 28, 8], int(-8));
    check("bfe.s64", &[ONES, 3, 0], 0);
}

#[test]
fn comparisons() {
    let pairs = [[1.0, 2.0], [0.0, -0.0], [2.0, 1.0], [f32::NAN, 1.0]];
    let names = "eq ne lt le gt ge equ neu ltu leu gtu geu num nan".split(' ');
    let truths = "0100 1010 1000 1100 0010 0110 0101 1011 1001 1101 0011 0111 1110 0001";
    for (name, truths) in names.zip(truths.split(' ')) {
        for (pair, truth) in pairs.iter().zip(truths.chars()) {
            check(&format!("setp.{name}.f32"), &pair.map(single), (truth == '1').into());
        }
    }
    check("setp.lt.s16", &[ONES, 0], 1);
    check("setp.lt.u16", &[ONES, 0], 0);
    check("setp.eq.and.b32", &[5, 5, 0], 0);
    check("selp.b32", &[1, 2, 0], 2);
}

#[test]
fn fma_rounds_once() {
    let (above, below) = (1.0 + f64::EPSILON, 1.0 - f64::EPSILON);
    check("fma.rn.f64", &[above, below, -1.0].map(double), double(-f64::EPSILON * f64::EPSILON));
    // The exact result lies just inside a tie, onto which f64 would round it.
    check("fma.rn.f32", &[0x9700_0800, 0x1cff_f001, 0x0001_0002], 0x0001_0001);
}

#[test]
fn nans_and_signed_zeros() {
    check("sqrt.rn.f32", &[single(-1.0)], NAN);
    check("add.rn.f32", &[0xffc0_0001, 0], NAN);
    check("neg.f32", &[0x7fc0_0001], NAN);
    check("div.rn.f64", &[0, 0], 0xfff8 << 48);
    check("mul.rn.f64", &[0, (0x7ff0 << 48) + 1], (0x7ff8 << 48) + 1);
    check("max.f32", &[NAN, single(-1.0)], single(-1.0));
    check("min.f32", &[single(1.0), NAN], single(1.0));
    check("min.f32", &[0x7fc0_0000, 0x7fc0_0000], NAN);
    for zeros in [[0.0, -0.0], [-0.0, 0.0]] {
        check("min.f64", &zeros.map(double), double(-0.0));
        check("max.f64", &zeros.map(double), double(0.0));
    }
}

#[test]
fn conversions_to_integers() {
    check("cvt.s32.s8", &[0x80], int(-128));
    check("cvt.u64.s16", &[0x8000], int(-0x8000));
    check("cvt.rzi.s32.f32", &[single(-2.5)], int(-2));
    check("cvt.rzi.u64.f32", &[single(f32::INFINITY)], ONES);
    check("cvt.rzi.u16.f64", &[double(-1.0)], 0);
    check("cvt.rzi.s32.f32", &[NAN], 0);
    check("cvt.rzi.u64.f32", &[NAN], 1 << 63);
    check("cvt.rzi.s32.f64", &[double(f64::NAN)], 1 << 31);
}

#[test]
fn conversions_to_floats() {
    check("cvt.rn.f32.u64", &[(1 << 60) + (1 << 36) + 1], 0x5d80_0001);
    check("cvt.rn.f32.s32", &[int(-(1 << 24) - 1)], single(-16_777_216.0));
    check("cvt.rn.f64.u64", &[ONES], 0x43f0 << 48);
    check("cvt.rn.f32.f64", &[double(1e300)], single(f32::INFINITY));
    check("cvt.rn.f32.f64", &[double(f64::NAN)], NAN);
    check("cvt.f64.f32", &[1], 0x36a0 << 48);
    check("cvt.rmi.f64.f64", &[double(-0.5)], double(-1.0));
}

#[test]
fn halves_at_their_limits() {
    let least = 1.0 / 16_777_216.0;
    let exact = [(0x3c00, 1.0), (0xc500, -5.0), (0x7bff, 65504.0), (1, least), (0x8000, -0.0)];
    for (half, value) in exact.into_iter().chain([(0xfc00, f32::NEG_INFINITY)]) {
        check("cvt.f32.f16", &[half], single(value));
        check("cvt.rn.f16.f32", &[single(value)], half);
    }
    check("cvt.rn.f16.f32", &[single(65520.0) - 1], 0x7bff);
    check("cvt.rn.f16.f32", &[single(65520.0)], 0x7c00);
    check("cvt.rn.f16.f32", &[single(-1e-30)], 0x8000);
    check("cvt.rn.f16.f32", &[0xffc0_0001], 0x7fff);
    check("cvt.f32.f16", &[0xfc01], NAN);
    assert!(["add.rn.f16", "setp.lt.f16", "cvt.f16.f32"].map(formula).iter().all(Option::is_none));
}

#[test]
fn every_tie_between_halves_goes_to_the_even_one() {
    let [up, down] = ["cvt.f32.f16", "cvt.rn.f16.f32"].map(|name| formula(name).unwrap());
    for half in 0..0x7bff {
        let [low, high] = [half, half + 1].map(|half| f32::from_bits(eval(&up, &[half]) as u32));
        let tie = single((low + high) / 2.0);
        let rounded = [single(low), tie - 1, tie, tie + 1].map(|x| eval(&down, &[x]));
        assert_eq!(rounded, [half, half, half + half % 2, half + 1]);
    }
}

#[test]
fn forms_that_ptxas_rejects_are_unknown() {
    let illegal = "add.b32 add.u8 and.u32 shl.u32 neg.u32 mul.u32 mul.wide.u64 setp.lt.b32 \
        selp.pred div.f32 cvt.f32.u32 cvt.s32.f32 cvt.f32.f64 cvt.rn.f64.f32 cvt.b32.b16";
    for mnemonic in illegal.split(' ') {
        assert!(formula(mnemonic).is_none(), "{mnemonic}");
    }
}
