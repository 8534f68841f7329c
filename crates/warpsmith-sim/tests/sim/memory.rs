//! Address spaces, variables, atomics, and what a launch passes in.

use warpsmith_sim::{Arg, Kind, Launch, Place, Pointer, Program, Space, Traffic};

use crate::{HEADER, accepted, launch, module, results, threads};

#[test]
fn what_was_never_written_is_not_zero() {
    let items = ".shared .u32 cell;";
    for read in ["mov.b32 %result, %r9;", "ld.shared.u32 %result, [cell];", ".local .u32 x; ld.local.u32 %result, [x];"]
    {
        assert_ne!(results(1, items, read), [0], "{read}");
    }
}

#[test]
fn initialisers_hold_addresses_whole_and_byte_by_byte() {
    let bytes: Vec<_> = (0..8).map(|byte| format!("{:#x}(generic(table)+8)", 0xff_u64 << (8 * byte))).collect();
    let items = format!(
        ".const .u32 table[4] = {{1, 20, 300}}; .global .u64 own = table+4; .global .align 8 .u8 packed[] = {{{}}};",
        bytes.join(", ")
    );
    let body = "
        ld.global.u64 %rd0, [own]; ld.const.u32 %r0, [%rd0];
        ld.global.u64 %rd1, [packed]; ld.u32 %r1, [%rd1]; ld.u32 %r2, [%rd1+4];
        add.u32 %r0, %r0, %r1; add.u32 %result, %r0, %r2;";
    assert_eq!(results(1, &items, body), [320]);
}

#[test]
fn narrow_loads_extend_by_their_type() {
    let body = "st.global.u16 [%out], 0x1280; ld.global.v2.s8 {%r0, %r1}, [%out]; add.s32 %result, %r0, %r1;";
    assert_eq!(results(1, "", body), [(-128 + 0x12_i32) as u32]);
}

#[test]
fn a_generic_pointer_knows_its_space() {
    let body = "
        cvta.shared.u64 %rd0, cell; st.u32 [%rd0], 5; cvta.to.shared.u64 %rd1, %rd0; ld.shared.u32 %result, [%rd1];
        isspacep.shared %p0, %rd0; isspacep.global %p1, %rd0; @!%p0 trap; @%p1 trap;
        cvta.param.u64 %rd2, out; ld.u64 %rd3, [%rd2]; setp.ne.u64 %p2, %rd3, %out; @%p2 trap;";
    assert_eq!(results(1, ".shared .u32 cell;", body), [5]);
}

#[test]
fn pointers_may_have_32_bits() {
    let ptx = ".version 6.0 .target sm_50 .address_size 32
        .entry k(.param .u32 out) {
            .reg .b32 %r<3>; .local .u32 x;
            cvta.local.u32 %r1, x; st.u32 [%r1], 6; ld.param.u32 %r0, [out]; ld.local.u32 %r2, [x]; st.u32 [%r0+4], %r2;
        }";
    assert_eq!(accepted(launch(&accepted(Program::from_ptx(ptx)), &threads(1), 2)).0, [0, 6]);
}

#[test]
fn restoring_the_stack_frees_what_was_allocated() {
    let body = "
        again: stacksave.u64 %rd0; alloca.u64 %rd1, 4096, 16; st.local.v4.b32 [%rd1+4080], {1, 1, 1, 1};
        ld.local.u32 %r0, [%rd1+4092]; stackrestore.u64 %rd0;
        add.u32 %result, %result, %r0; setp.lt.u32 %p0, %result, 1000; @%p0 bra again;";
    assert_eq!(results(1, "", body), [1000]);
}

#[test]
fn atomics_apply_lane_after_lane() {
    let old_values = |atomic: &str| results(5, ".global .u32 cell = 1;", atomic);
    assert_eq!(old_values("atom.global.inc.u32 %result, [cell], 2;"), [1, 2, 0, 1, 2]);
    assert_eq!(old_values("atom.global.dec.u32 %result, [cell], 2;"), [1, 0, 2, 1, 0]);
    assert_eq!(old_values("neg.s32 %r0, %t; atom.min.s32 %result, [cell], %r0;"), [1, 0, !0, !1, !2]);
    assert_eq!(old_values("atom.global.cas.b16 %rs0, [cell+2], 0, 3; ld.global.u32 %result, [cell];"), [0x3_0001; 5]);
    // In global memory, the subnormal number that the cell starts with counts as zero.
    assert_eq!(old_values("atom.global.add.f32 %result, [cell], 0.0;"), [1, 0, 0, 0, 0]);
    assert_eq!(old_values("mov.b32 %r0, 0x10001; atom.add.noftz.f16x2 %result, [cell], %r0;")[4], 0x4_0005);
}

#[test]
fn an_asynchronous_copy_lands_only_when_it_is_awaited() {
    let items = ".global .align 8 .u32 from[2] = {7, 8}; .shared .align 8 .u32 to[4];";
    let read = |wait: &str, offset: u32| {
        let body = format!(
            "st.shared.v2.u32 [to], {{1, 1}}; st.shared.v2.u32 [to+8], {{1, 1}};
             cp.async.ca.shared.global [to], [from], 8, 4; cp.async.commit_group;
             cp.async.ca.shared.global [to+8], [from], 8; cp.async.commit_group;
             {wait} ld.shared.u32 %result, [to+{offset}];"
        );
        results(1, items, &body)[0]
    };
    assert_eq!([0, 4, 8, 12].map(|offset| read("", offset)), [1, 1, 1, 1]);
    assert_eq!([0, 4, 8, 12].map(|offset| read("cp.async.wait_group 1;", offset)), [7, 0, 1, 1]);
    assert_eq!([0, 4, 8, 12].map(|offset| read("cp.async.wait_all;", offset)), [7, 0, 7, 8]);
}

#[test]
fn every_launch_and_work_group_starts_afresh() {
    let items = ".global .u32 visits = 10; .shared .u32 cell;";
    let body = "
        ld.shared.u32 %r0, [cell]; setp.eq.u32 %p0, %r0, 99; @%p0 trap; st.shared.u32 [cell], 99;
        mov.u32 %r1, %ctaid.z; mov.u32 %r2, %nctaid.y; mov.u32 %r3, %ctaid.y; mad.lo.u32 %r1, %r1, %r2, %r3;
        mad.wide.u32 %mine, %r1, 4, %out; atom.global.add.u32 %result, [visits], 1;";
    let (program, grid) = (accepted(Program::from_ptx(&module(items, body))), Launch::new("k", [1, 2, 3], [1; 3]));
    for _ in 0..2 {
        assert_eq!(accepted(launch(&program, &grid, 6)).0, [10, 11, 12, 13, 14, 15]);
    }
}

#[test]
fn a_launch_passes_values_shared_memory_and_pointers_inside_buffers() {
    let ptx = format!(
        "{HEADER} .extern .shared .align 4 .b8 dynamic[];
        .entry k(.param .u64 holder, .param .u64 target, .param .u64 .ptr .shared scratch,
                 .param .align 4 .b8 pair[8]) {{
            .reg .b32 %r<2>; .reg .b64 %rd<2>;
            ld.param.u64 %rd0, [scratch]; ld.param.u32 %r0, [pair+4];
            st.shared.u32 [%rd0+4], %r0; st.shared.v2.u32 [dynamic], {{0, 0}}; ld.shared.u32 %r1, [%rd0+4];
            ld.param.u64 %rd1, [holder]; ld.global.u64 %rd1, [%rd1+8]; st.global.u8 [%rd1], %r1;
        }}"
    );
    let pointer = Pointer { at: Place { argument: 0, offset: 8 }, to: Place { argument: 1, offset: 2 } };
    let launch = Launch { shared_bytes: 8, pointers: vec![pointer], ..threads(1) };
    let (mut holder, mut target) = ([3; 16], [0; 4]);
    let mut args =
        [Arg::Buffer(&mut holder), Arg::Buffer(&mut target), Arg::Shared(8), Arg::Bytes(&[1, 0, 0, 0, 9, 0, 0, 0])];
    accepted(accepted(Program::from_ptx(&ptx)).run(&launch, &mut args));
    assert_eq!((holder, target), ([3; 16], [0, 0, 9, 0]));
}

#[test]
fn statistics_count_instructions_and_bytes() {
    let body = "add.f32 %f0, 1.0, 2.0; cvta.shared.u64 %rd0, cell; atom.add.u64 %rd1, [%rd0], 1; fence.sc.gpu;";
    let program = accepted(Program::from_ptx(&module(".shared .u64 cell;", body)));
    let (_, stats) = accepted(launch(&program, &threads(40), 40));
    assert_eq!((stats.thread_instructions(), stats.warp_instructions()), (9 * 40, 9 * 2));
    assert_eq!([Kind::Float, Kind::Move, Kind::Atomic, Kind::Call].map(|kind| stats.executed(kind)), [40, 80, 40, 0]);
    assert_eq!(stats.traffic(Space::Shared), Traffic { read: 320, written: 320 });
    assert_eq!(stats.traffic(Space::Global), Traffic { read: 0, written: 160 });
}
