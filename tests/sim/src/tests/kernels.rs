//! Small kernels that exercise operands, memory, control flow and cooperation between threads.

use super::{launch, module, result_of};
use crate::JUNK;

#[test]
fn literals_in_every_notation() {
    let body = "mov.b64 %d0, 0x10U; add.s64 %d0, %d0, -0b11; /* octal */ add.s64 %d0, %d0, 010;";
    assert_eq!(result_of("", body), 21);
    assert_eq!(result_of("", "add.rn.f64 %d0, 0d3FF0000000000000, -2.5;"), (-1.5_f64).to_bits());
}

#[test]
fn packing_puts_the_low_part_first() {
    let body = "mov.b64 %d1, 0x4444333322221111; mov.b64 {%h0, %h1, _, %h3}, %d1;
        mov.b32 %r0, {%h3, %h0}; cvt.u32.u16 %r1, %h1; mov.b64 %d0, {%r0, %r1};";
    assert_eq!(result_of("", body), 0x2222_1111_4444);
}

#[test]
fn carries_and_borrows_chain() {
    let add =
        "mov.b32 %r0, -1; add.cc.u32 %r0, %r0, 2; addc.cc.u32 %r1, -1, 0; addc.u32 %r1, %r1, 5;
        mov.b64 %d0, {%r0, %r1};";
    assert_eq!(result_of("", add), 0x6_0000_0001);
    assert_eq!(result_of("", "sub.cc.s64 %d1, 0, 1; subc.s64 %d0, 9, 2;"), 6);
}

#[test]
fn guards_loops_and_jump_tables() {
    let body = "mov.b64 %d0, 0; mov.b32 %r0, 0;
        table: .branchtargets one, ten;
        again: and.b32 %r1, %r0, 1; brx.idx %r1, table;
        ten: add.u64 %d0, %d0, 9;
        one: add.u64 %d0, %d0, 1; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 5;
        @!%p0 add.u64 %d0, %d0, 100;
        @%p0 bra again;";
    assert_eq!(result_of("", body), 123);
}

#[test]
fn a_predicate_operand_may_be_negated() {
    let body = "mov.pred %p0, 0; and.pred %p1, !%p0, !%p0; selp.b64 %d0, 1, 2, %p1;";
    assert_eq!(result_of("", body), 1);
}

#[test]
fn inner_scopes_shadow() {
    let body = "mov.b64 %d0, 1; { .reg .b64 %d0; bra skip; trap; skip: mov.b64 %d0, 2; } { skip: }";
    assert_eq!(result_of("", body), 1);
}

#[test]
fn calls_pass_structs_and_pointers_to_locals() {
    let function = ".func (.param .align 8 .b8 pair[16]) read(.param .b64 pointer) {
        .reg .b64 %d<2>; ld.param.b64 %d0, [pointer]; ld.b64 %d1, [%d0+-8];
        st.param.b64 [pair], %d1; st.param.b64 [pair+8], 2; ret; }";
    let body = ".local .align 8 .b8 depot[16]; st.local.b64 [depot], 21;
        mov.b64 %d1, depot; cvta.local.u64 %d1, %d1; add.u64 %d1, %d1, 8;
        { .param .b64 a; .param .align 8 .b8 r[16]; st.param.b64 [a], %d1;
          call.uni (r), read, (a); ld.param.b64 %d2, [r]; ld.param.b64 %d3, [r+8]; }
        mul.lo.u64 %d0, %d2, %d3;";
    assert_eq!(result_of(function, body), 42);
}

#[test]
fn tables_are_initialised_and_padded_with_zeros() {
    let tables =
        ".global .align 4 .b8 bytes[4] = {1, 200}; .const .u64 pointer = generic(bytes)+1;";
    let signed = "ld.const.u64 %d1, [pointer]; ld.global.nc.s8 %d0, [%d1];";
    assert_eq!(result_of(tables, signed) as i64, -56);
    assert_eq!(result_of(tables, "ld.global.v2.u16 {%d1, %d0}, [bytes];"), 0);
}

#[test]
fn nothing_survives_from_an_earlier_thread() {
    let body = ".local .b64 slot; mov.u32 %r0, %tid.x; mad.wide.u32 %d1, %r0, 16, %out;
        ld.local.b64 %d2, [slot]; setp.eq.u32 %p0, %r0, 0; @%p0 mov.b64 %d0, 7;
        st.global.v2.b64 [%d1], {%d0, %d2}; st.local.b64 [slot], 8;";
    assert_eq!(launch(module("", body), [1; 3], [2, 1, 1]).unwrap(), [7, JUNK, JUNK, JUNK]);
}

#[test]
fn threads_exchange_values_across_a_barrier() {
    let body = ".shared .b64 cells[4]; mov.u32 %r0, %tid.x; mov.u32 %r1, cells;
        setp.ge.u32 %p0, %r0, 4; @%p0 exit;
        mad.lo.u32 %r2, %r0, 8, %r1; cvt.u64.u32 %d0, %r0; st.shared.b64 [%r2], %d0;
        bar.sync 0;
        mad.lo.s32 %r2, %r0, -8, %r1; ld.shared.b64 %d0, [%r2+24];
        mad.wide.u32 %d1, %r0, 8, %out; st.global.b64 [%d1], %d0;";
    assert_eq!(launch(module("", body), [2, 1, 1], [6, 1, 1]).unwrap(), [3, 2, 1, 0]);
}

#[test]
fn every_thread_of_a_grid_runs_once() {
    let body = "mov.u32 %r0, %tid.z; mov.u32 %r1, %ctaid.y; mov.u32 %r2, %nctaid.z;
        mad.lo.u32 %r0, %r1, %r2, %r0; cvt.u64.u32 %d0, %r0; red.global.max.u64 [most], %d0;
        atom.global.add.u64 %d0, [count], 1; ld.global.u64 %d1, [most];
        st.global.v2.b64 [%out], {%d0, %d1};";
    let text = module(".global .u64 count; .global .u64 most;", body);
    assert_eq!(launch(text, [2, 3, 4], [1, 2, 5]).unwrap(), [239, 2 * 4 + 4]);
}

#[test]
fn compare_and_swap_stores_only_on_a_match() {
    let body = "atom.global.cas.b32 %r0, [word], 4, 9; atom.global.cas.b32 %r0, [word], 5, 6;
        atom.global.exch.b32 %r1, [word], 0; mov.b64 %d0, {%r0, %r1};";
    assert_eq!(result_of(".global .u32 word = 5;", body), 0x6_0000_0005);
}
