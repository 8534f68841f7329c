//! Threads that exchange values, and wait for each other.

use warpsmith_sim::{Launch, Program};

use crate::{accepted, each, launch, module, results, threads};

#[test]
fn shuffles_stay_in_their_segments() {
    let shuffle =
        |operation: &str| results(32, "", &format!("shfl.sync.{operation}, -1; @!%p0 add.u32 %result, %result, 100;"));
    assert_eq!(shuffle("up.b32 %result|%p0, %t, 2, 0x1800"), each(32, |t| if t % 8 >= 2 { t - 2 } else { t + 100 }));
    assert_eq!(shuffle("down.b32 %result|%p0, %t, 3, 0x181f"), each(32, |t| if t % 8 < 5 { t + 3 } else { t + 100 }));
    assert_eq!(shuffle("bfly.b32 %result|%p0, %t, 8, 0x181f"), each(32, |t| if t & 8 != 0 { t - 8 } else { t + 100 }));
    assert_eq!(shuffle("idx.b32 %result|%p0, %t, 11, 0x181f"), each(32, |t| t / 8 * 8 + 3));
}

#[test]
fn lanes_exchange_between_two_different_instructions() {
    let body = "
        setp.lt.u32 %p0, %t, 16; @%p0 bra low;
        add.u32 %r0, %t, 1000; shfl.sync.bfly.b32 %result, %r0, 16, 31, -1; bra end;
        low: shfl.sync.bfly.b32 %result, %t, 16, 31, -1;
        end:";
    assert_eq!(results(32, "", body), each(32, |t| if t < 16 { t + 1016 } else { t - 16 }));
}

#[test]
fn votes_and_reductions_count_only_living_members() {
    let after_exits = |rest: &str| results(8, "", &format!("setp.ge.u32 %p0, %t, 6; @%p0 exit; {rest}"))[..6].to_vec();
    assert_eq!(after_exits("setp.ne.u32 %p1, %t, 2; vote.sync.ballot.b32 %result, %p1, -1;"), [0b11_1011; 6]);
    assert_eq!(after_exits("vote.sync.all.pred %p1, !%p0, -1; selp.b32 %result, 1, 0, %p1;"), [1; 6]);
    assert_eq!(after_exits("sub.s32 %r0, 3, %t; redux.sync.min.s32 %result, %r0, -1;"), [-2_i32 as u32; 6]);
    assert_eq!(after_exits("rem.u32 %r0, %t, 3; match.any.sync.b32 %result, %r0, -1;"), [9, 18, 36, 9, 18, 36]);
    assert_eq!(after_exits("match.all.sync.b32 %result|%p1, 7, -1;"), [63; 6]);
    assert_eq!(after_exits("elect.sync %r0|%p1, -1; selp.b32 %result, 1, %r0, %p1;"), [1, 0, 0, 0, 0, 0]);
}

#[test]
fn two_masks_make_two_reductions() {
    let body = "and.b32 %r0, %t, 1; shl.b32 %r0, 0x55555555, %r0; redux.sync.add.u32 %result, %t, %r0;";
    assert_eq!(results(32, "", body), each(32, |t| 240 + t % 2 * 16));
}

#[test]
fn a_barrier_orders_warps_and_the_last_may_be_partial() {
    let body = "
        mov.u32 %r0, cells; mad.lo.u32 %r1, %t, 4, %r0; st.shared.u32 [%r1], %t;
        and.b32 %r2, %t, 3; setp.eq.u32 %p0, %r2, 0; bar.red.popc.u32 %r3, 0, %p0;
        mad.lo.s32 %r1, %t, -4, %r0; ld.shared.u32 %r4, [%r1+276]; mad.lo.u32 %result, %r3, 1000, %r4;";
    assert_eq!(results(70, ".shared .u32 cells[70];", body), each(70, |t| 18_069 - t));
}

#[test]
fn an_unaligned_barrier_joins_two_branches() {
    let body = "
        setp.eq.u32 %p0, %t, 5; @%p0 bra producer;
        barrier.sync 0; ld.shared.u32 %result, [cell]; bra end;
        producer: st.shared.u32 [cell], 9; barrier.sync 0;
        end:";
    assert_eq!(results(8, ".shared .u32 cell;", body), [9, 9, 9, 9, 9, 0, 9, 9]);
}

#[test]
fn a_counted_barrier_hands_over_between_two_warps_of_three() {
    let body = "
        shr.u32 %r0, %t, 5; setp.eq.u32 %p0, %r0, 0; setp.eq.u32 %p2, %r0, 2;
        @%p0 bar.sync 3, 64; @%p0 ld.shared.u32 %result, [cell];
        @%p2 st.shared.u32 [cell], 7; @%p2 bar.arrive 3, 64;";
    assert_eq!(results(96, ".shared .u32 cell;", body), each(96, |t| if t < 32 { 7 } else { 0 }));
}

#[test]
fn exited_threads_open_a_barrier_when_that_is_allowed() {
    let body = "setp.ge.u32 %p0, %t, 20; @%p0 exit; bar.red.popc.u32 %result, 0, !%p0;";
    let lenient = Launch { allow_early_exit: true, ..threads(64) };
    let (words, _) = accepted(launch(&accepted(Program::from_ptx(&module("", body))), &lenient, 64));
    assert_eq!(words, each(64, |t| if t < 20 { 20 } else { 0 }));
}

#[test]
fn every_lane_gets_through_a_spin_lock() {
    let body = "
        spin: atom.acquire.gpu.global.cas.b32 %r0, [lock], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra spin;
        ld.global.u32 %result, [count]; add.u32 %r1, %result, 1; st.global.u32 [count], %r1;
        st.release.gpu.global.u32 [lock], 0;";
    let mut tickets = results(70, ".global .u32 lock; .global .u32 count;", body);
    tickets.sort_unstable();
    assert_eq!(tickets, each(70, |t| t));
}

#[test]
fn each_thread_can_wait_for_the_next() {
    let body = "
        sub.u32 %r1, 39, %t;
        spin: ld.volatile.global.u32 %result, [turn]; setp.ne.u32 %p0, %result, %r1; @%p0 bra spin;
        red.global.add.u32 [turn], 1;";
    assert_eq!(results(40, ".global .u32 turn;", body), each(40, |t| 39 - t));
}
