//! Small kernels that exercise operands, memory, control flow and cooperation between threads.

use super::{launch, module, result_of};
use crate::JUNK;

#[test]
fn literals_in_every_notation() {
    assert_eq!(result_of("", "mov.b64 %d0, 0x10U; /* decimal */ add.s64 %d0, %d0, -3;"), 13);
    let body = "add.rn.f64 %d0, 0d3FF0000000000000, 0dC004000000000000;";
    assert_eq!(result_of("", body), (-1.5_f64).to_bits());
}

#[test]
fn packing_puts_the_low_part_first() {
    let body = "mov.b64 %d1, 0x4444333322221111; mov.b64 {%r2, %r3}, %d1;
        mov.b32 {%h0, %h1}, %r2; mov.b32 {%h2, %h3}, %r3;
        mov.b32 %r0, {%h3, %h0}; cvt.u32.u16 %r1, %h1; mov.b64 %d0, {%r0, %r1};";
    assert_eq!(result_of("", body), 0x2222_1111_4444);
}

#[test]
fn a_field_is_inserted_up_to_the_width() {
    assert_eq!(result_of("", "bfi.b64 %d0, 0xabc, 0x1111, 4, 8;"), 0x1bc1);
    assert_eq!(result_of("", "bfi.b64 %d0, 0xabc, 7, 60, 8;"), 0xc << 60 | 7);
    assert_eq!(result_of("", "bfi.b64 %d0, 0xabc, 7, 0, 0;"), 7);
}

#[test]
fn carries_and_borrows_pass_along_a_chain() {
    let body =
        "mov.b64 %d1, -1; add.cc.s64 %d1, %d1, 1; addc.cc.s64 %d2, -1, 0; addc.u64 %d0, 40, 1;";
    assert_eq!(result_of("", body), 42);
    let body = "sub.cc.u32 %r0, 1, 2; subc.cc.s64 %d1, 9, 3; subc.s64 %d0, %d1, 1;";
    assert_eq!(result_of("", body), 4);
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
    let tables = ".global .align 4 .b8 bytes[4] = {1, 200};";
    let signed = "mov.b64 %d1, bytes; ld.global.nc.s8 %d0, [%d1+1];";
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
    let body = ".shared .b64 cells[4]; mov.u32 %r0, %tid.x; mov.u64 %d2, cells;
        setp.ge.u32 %p0, %r0, 4; @%p0 exit;
        mad.wide.u32 %d3, %r0, 8, %d2; cvt.u64.u32 %d0, %r0; st.shared.b64 [%d3], %d0;
        barrier.sync 0;
        mad.wide.s32 %d3, %r0, -8, %d2; ld.shared.b64 %d0, [%d3+24];
        mad.wide.u32 %d1, %r0, 8, %out; st.global.b64 [%d1], %d0;";
    assert_eq!(launch(module("", body), [2, 1, 1], [6, 1, 1]).unwrap(), [3, 2, 1, 0]);
}

#[test]
fn every_thread_of_a_grid_runs_once() {
    let body = "mov.u32 %r0, %tid.z; mov.u32 %r1, %ctaid.y; mov.u32 %r2, %nctaid.z;
        mad.lo.u32 %r0, %r1, %r2, %r0; sub.u32 %r0, 100, %r0; red.global.min.u32 [least], %r0;
        ld.global.u64 %d0, [count]; add.u64 %d0, %d0, 1; st.global.u64 [count], %d0;
        ld.global.u32 %d1, [least]; st.global.v2.b64 [%out], {%d0, %d1};";
    let text = module(".global .u64 count; .global .u32 least = 99;", body);
    assert_eq!(launch(text, [2, 3, 4], [1, 2, 5]).unwrap(), [240, 100 - (2 * 4 + 4)]);
}

#[test]
fn halves_travel_in_16_bit_registers() {
    let body = "{ .reg .b16 h; cvt.rn.f16.f32 h, 0f3FC00000; cvt.u32.u16 %r0, h; }
        { .reg .b16 h; add.u32 %r1, %r0, 0x10400; cvt.u16.u32 h, %r1; cvt.f32.f16 %r1, h; }
        mov.b64 %d0, {%r0, %r1};";
    assert_eq!(result_of("", body), 0x4040_0000_0000_3e00);
}

#[test]
fn reductions_of_64_bits() {
    let body = "mov.u32 %r0, %tid.x; shl.b64 %d0, 0x180000000, %r0;
        red.global.add.u64 [cells], %d0; red.relaxed.gpu.global.max.u64 [cells+8], %d0;
        red.global.relaxed.gpu.or.b64 [cells+16], %d0;
        ld.global.u64 %d1, [cells]; st.global.b64 [%out], %d1;
        ld.global.u64 %d1, [cells+8]; st.global.b64 [%out+8], %d1;
        ld.global.u64 %d1, [cells+16]; st.global.b64 [%out+16], %d1;";
    let words = launch(module(".global .u64 cells[3];", body), [1; 3], [3, 1, 1]).unwrap();
    assert_eq!(words, [21 << 31, 12 << 31, 15 << 31]);
}

#[test]
fn a_nested_shared_array_has_short_and_long_addresses() {
    // The subtraction leaves ones above the 32 bits of the address.
    let body = "{ .shared .align 16 .b8 tile[32]; mov.u32 %r0, tile; mov.u64 %d1, tile; }
        { .shared .align 16 .b8 tile[32]; mov.u32 %r1, tile; }
        sub.u32 %r0, %r0, 0xfffffff0; st.shared.v2.b64 [%r0], {1, 2}; st.shared.v2.b64 [%r1+16], {0, 0};
        st.shared.b8 [%r0+1], 3; st.shared.b16 [%d1+18], 4; bar.sync 0;
        ld.shared.v2.b64 {%d0, %d2}, [%d1+16]; ld.shared.u8 %d2, [%r0+8]; add.u64 %d0, %d0, %d2;";
    assert_eq!(result_of("", body), 0x4_0303);
}

#[test]
fn a_function_returns_32_bytes() {
    let function = ".func (.param .align 16 .b8 r[32]) four() {
        st.param.v2.b64 [r], {1, 2}; st.param.v4.b32 [r+16], {3, 4, 5, 6}; ret; }";
    let body = ".param .align 16 .b8 r[32]; call.uni (r), four, (); ld.param.b64 %d0, [r+24];";
    assert_eq!(result_of(function, body), (6 << 32) + 5);
}

#[test]
fn tuning_directives_come_in_any_order() {
    let tuned = "out) .maxnreg 64 .maxntid 2, 1, 1 .minnctapersm 4 {";
    let text = module("", "").replace("out) {", tuned);
    let fits = [2, 3].map(|threads| launch::<0>(text.clone(), [1; 3], [threads, 1, 1]).is_ok());
    assert_eq!(fits, [true, false]);
}
