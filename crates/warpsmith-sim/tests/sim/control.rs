//! Branches and calls, taken differently by the lanes of a warp.

use crate::{each, results};

#[test]
fn lanes_leave_a_loop_at_different_times_and_meet_after_it() {
    // The exit comes first in the text, where the first lanes to leave could run ahead of the others.
    let body = "
        bra head;
        done: activemask.b32 %r0; popc.b32 %r0, %r0; mad.lo.u32 %result, %result, 100, %r0; bra end;
        head: setp.ge.u32 %p0, %result, %t; @%p0 bra done; add.u32 %result, %result, 1; bra head;
        end:";
    assert_eq!(results(40, "", body), each(40, |t| 100 * t + if t < 32 { 32 } else { 8 }));
}

#[test]
fn a_loop_with_two_entries_is_left_together() {
    let body = "
        mov.u32 %r0, %t; and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 1; @%p0 bra odd;
        even: add.u32 %result, %result, 1; setp.lt.u32 %p1, %r0, 2; @%p1 bra out; sub.u32 %r0, %r0, 2;
        odd: add.u32 %result, %result, 1; bra even;
        out: shfl.sync.bfly.b32 %result, %result, 31, 31, -1; activemask.b32 %r2; and.b32 %result, %result, %r2;";
    assert_eq!(results(32, "", body), each(32, |t| 32 - t));
}

#[test]
fn an_indexed_branch_takes_each_lane_to_its_target() {
    let body = "
        rem.u32 %r0, %t, 3; table: .branchtargets one, ten, hundred; brx.idx %r0, table;
        hundred: add.u32 %result, %result, 100; ten: add.u32 %result, %result, 10; one: add.u32 %result, %result, 1;";
    assert_eq!(results(4, "", body), [1, 11, 111, 1]);
}

#[test]
fn recursion_goes_to_a_different_depth_in_each_lane() {
    let sum = "
        .func (.param .b32 total) sum(.param .b32 n) {
            .reg .b32 %r<3>; .reg .pred %p; .local .b32 kept;
            ld.param.u32 %r0, [n]; st.param.b32 [total+0], 0; setp.eq.u32 %p, %r0, 0; @%p ret;
            st.local.b32 [kept], %r0; sub.u32 %r1, %r0, 1;
            { .param .b32 param0; .param .b32 retval0; st.param.b32 [param0+0], %r1;
              call.uni (retval0),
              sum,
              (
              param0
              );
              ld.param.b32 %r2, [retval0+0]; }
            ld.local.b32 %r0, [kept]; add.u32 %r2, %r2, %r0; st.param.b32 [total], %r2;
        }";
    let body = "{ .param .b32 a, b; st.param.b32 [a], %t; call (b), sum, (a); ld.param.b32 %result, [b]; }";
    assert_eq!(results(35, sum, body), each(35, |t| t * (t + 1) / 2));
}

#[test]
fn an_indirect_call_takes_each_lane_to_its_function() {
    let items = "
        .func (.reg .b32 %y) twice(.reg .b32 %x) { add.u32 %y, %x, %x; }
        .func (.reg .b32 %y) square(.reg .b32 %x) { mul.lo.u32 %y, %x, %x; }
        .global .u64 table[2] = {twice, square};";
    let body = "
        and.b32 %r0, %t, 1; mov.u64 %rd0, table; mad.wide.u32 %rd0, %r0, 8, %rd0; ld.global.u64 %rd1, [%rd0];
        unary: .callprototype (.reg .b32 _) _ (.reg .b32 _);
        call (%result), %rd1, (%t), unary;";
    assert_eq!(results(6, items, body), [0, 1, 4, 9, 8, 25]);
}

#[test]
fn a_function_indexes_its_parameter_through_its_address() {
    let pick = "
        .func (.reg .b32 %y) pick(.param .align 4 .b8 words[12], .reg .b32 %index) {
            .reg .b64 %at; .reg .b32 %again;
            mov.b64 %at, words; mad.wide.u32 %at, %index, 4, %at;
            ld.param.u32 %y, [%at]; cvta.local.u64 %at, %at; ld.u32 %again, [%at]; add.u32 %y, %y, %again;
        }";
    let body = "
        .param .align 8 .b8 words[12]; st.param.v2.b32 [words], {1, 20}; st.param.v2.b16 [words+8], {300, 0};
        call (%result), pick, (words, %t);";
    assert_eq!(results(3, pick, body), [2, 40, 600]);
}

#[test]
fn a_parameter_may_have_128_bits() {
    let upper = ".func (.reg .b32 %y) upper(.param .b128 x) { ld.param.u32 %y, [x+12]; }";
    let body = ".param .b128 x; st.param.v2.b64 [x], {1, 0x500000002}; call (%result), upper, (x);";
    assert_eq!(results(1, upper, body), [5]);
}

#[test]
fn braces_have_their_own_registers_and_labels() {
    let step = "{ .reg .b32 %r0; mov.u32 %r0, 3; again: add.u32 %result, %result, %r0; sub.u32 %r0, %r0, 1;
                  setp.ne.u32 %p0, %r0, 0; @%p0 bra again; }";
    let body =
        format!("mov.u32 %r0, 100; {step} {step} {{ {{ bra past; }} }} trap; past: add.u32 %result, %result, %r0;");
    assert_eq!(results(1, "", &body), [112]);
}
