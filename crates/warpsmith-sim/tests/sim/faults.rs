//! What a GPU would hide, and how it is reported.

use warpsmith_sim::{Fault, FaultKind, Launch, Program};

use crate::{accepted, fault_of, launch, module, threads};

#[track_caller]
fn fault(count: u32, items: &str, body: &str) -> Fault {
    let limited = Launch { step_limit: 100_000, ..threads(count) };
    fault_of(launch(&accepted(Program::from_ptx(&module(items, body))), &limited, count as usize))
}

#[track_caller]
fn check(kind: FaultKind, count: u32, items: &str, rows: &[(&str, &str)]) {
    for (body, message) in rows {
        let fault = fault(count, items, body);
        assert!(fault.kind == kind && fault.message.contains(message), "`{body}` gives {:?}: {fault}", fault.kind);
    }
}

#[test]
fn a_fault_names_kernel_thread_instruction_and_argument() {
    let items = ".func poke(.reg .b64 %at) {\n    st.global.u32 [%at+8], 0;\n}";
    let body = "mov.u32 %r0, %ctaid.y; mad.wide.u32 %rd0, %r0, 16, %mine; call poke, (%rd0);";
    let program = accepted(Program::from_ptx(&module(items, body)));
    let error = launch(&program, &Launch::new("k", [1, 3, 1], [4, 2, 1]), 8).unwrap_err().in_file("poke.ptx");
    let wanted = "out-of-bounds write of 4 bytes in global memory at offset 32 of argument 0, which has 32 bytes
  --> poke.ptx:5:5
   | st.global.u32 [%at+8], 0;
   = kernel `k`, work-group 0,1,0, thread 2,0,0, in function `poke`";
    assert_eq!(error.to_string(), wanted);
    assert_eq!(fault_of::<()>(Err(error)).argument, Some(0));
}

#[test]
fn accesses_out_of_bounds() {
    let items = ".shared .u32 a[2]; .shared .u32 b[2]; .extern .shared .b8 dynamic[];
                 .func (.reg .b64 %at) dangling() { .local .u32 x; mov.u64 %at, x; }";
    let rows = [
        ("ld.global.u32 %r0, [%out+-4];", "offset -4 of argument 0"),
        ("ld.global.u64 %rd0, [%out];", "read of 8 bytes"),
        ("ld.param.u32 %r0, [out+8];", "parameter memory at offset 8 of argument 0"),
        ("st.shared.u32 [a+8], 0;", "offset 8 of variable `a`"),
        ("st.shared.u8 [dynamic], 0;", "the dynamic shared memory, which has 0 bytes"),
        (".local .u32 x, y; st.local.u32 [x+4], 0;", "offset 4 of a local object"),
        ("call (%rd0), dangling; ld.local.u32 %r0, [%rd0];", "local memory"),
        ("ld.u32 %r0, [0];", "address 0x0"),
        ("mov.u64 %rd0, b; ld.u32 %r0, [%rd0];", "the address is a shared one"),
        ("cp.async.ca.shared.global [a+8], [%out], 4;", "offset 8 of variable `a`"),
    ];
    check(FaultKind::OutOfBounds, 1, items, &rows);
}

#[test]
fn misaligned_accesses() {
    let rows = [
        ("ld.global.u32 %r0, [%out+2];", "offset 2 of argument 0"),
        ("st.global.v2.u32 [%out+4], {0, 0};", "write of 8 bytes"),
        ("ld.shared.u64 %rd0, [words];", "offset 0 of variable `words`"),
    ];
    check(FaultKind::Misaligned, 8, ".shared .align 4 .b8 words[16];", &rows);
}

#[test]
fn forbidden_accesses() {
    let rows = [("st.u32 [fixed], 0;", "constant memory"), (".local .u32 x; red.add.u32 [x], 1;", "local memory")];
    check(FaultKind::Forbidden, 1, ".const .u32 fixed;", &rows);
}

#[test]
fn barriers_that_some_threads_never_reach() {
    let rows = [
        ("setp.eq.u32 %p0, %t, 37; @%p0 ret; bar.sync 0;", "thread 37,0,0 has exited and never reaches this barrier"),
        ("setp.lt.u32 %p0, %t, 32; @%p0 bar.sync 0;", "has exited"),
        ("setp.lt.u32 %p0, %t, 32; @%p0 bar.sync 0; bar.sync 1;", "thread 32,0,0 never reaches this barrier"),
        ("setp.lt.u32 %p0, %t, 9; @%p0 bar.sync 0; @!%p0 bar.sync 0;", "thread 9,0,0 never reaches this barrier"),
        ("setp.lt.u32 %p0, %t, 32; @%p0 bar.sync 0; @!%p0 bar.sync 0;", "thread 32,0,0 waits at another barrier"),
        ("bar.sync 0, 96;", "too few threads"),
        ("setp.lt.u32 %p0, %t, 9; @%p0 bar.warp.sync -1; bar.sync 0;", "thread 9,0,0 never reaches this operation"),
        ("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [tile];", "too few threads"),
    ];
    check(FaultKind::Barrier, 40, ".shared .align 16 .b8 tile[16];", &rows);
}

#[test]
fn warps_may_meet_at_two_instructions_unless_those_forbid_it() {
    let opens = |barrier: &str, allow_early_exit| {
        let text = module("", &format!("setp.lt.u32 %p0, %t, 32; @%p0 {barrier}; @!%p0 {barrier};"));
        launch(&accepted(Program::from_ptx(&text)), &Launch { allow_early_exit, ..threads(64) }, 64).is_ok()
    };
    assert!(opens("barrier.sync 0", false) && opens("bar.sync 0, 64", false) && opens("bar.sync 0", true));
    assert!(!opens("barrier.sync.aligned 0", false));
}

#[test]
fn a_trap_names_the_thread_that_took_it() {
    let fault = fault(64, "", "setp.eq.u32 %p0, %t, 45; @%p0 trap;");
    assert_eq!((fault.kind, fault.thread), (FaultKind::Trap, [45, 0, 0]));
}

#[test]
fn runs_past_the_step_limit() {
    let rows =
        [("forever: bra forever;", "limit of 100000 steps"), ("a: nanosleep.u32 1; b: bar.sync 0; bra a;", "limit")];
    check(FaultKind::StepLimit, 40, "", &rows);
}

#[test]
fn stack_overflows() {
    let rows = [("call endless;", "calls are nested"), ("alloca.u64 %rd0, -1;", "local memory is full")];
    check(FaultKind::StackOverflow, 1, ".func endless() { call endless; }", &rows);
}

#[test]
fn the_warps_of_a_large_block_share_the_room_for_calls() {
    let items = ".func endless() { .param .b8 wide[65536]; call endless; }";
    check(FaultKind::StackOverflow, 1024, items, &[("call endless;", "nested 15 deep")]);
    // Each lane makes its calls apart from the others, and then waits at the deepest.
    let items = ".func down(.reg .b32 %n) {
        .param .b8 wide[65536]; .reg .pred %p;
        setp.eq.u32 %p, %n, 0; @%p barrier.sync 0; @%p ret; sub.u32 %n, %n, 1; call down, (%n);
    }";
    let body: String = (0..32).map(|t| format!("setp.eq.u32 %p0, %t, {t}; @%p0 call down, (%r0);")).collect();
    check(FaultKind::StackOverflow, 1024, items, &[(&format!("mov.u32 %r0, 3; {body}"), "calls are nested")]);
}

#[test]
fn bad_calls() {
    let rows = [
        ("call absent;", "`absent`, which the program does not define"),
        ("call unary, (%rd0);", "values of [8] -> [] bytes to `unary`, which has [4] -> []"),
        ("nullary: .callprototype _ (); call %out, (), nullary;", "which is no function"),
    ];
    check(FaultKind::BadCall, 1, ".extern .func absent(); .func unary(.reg .b32 %x) {}", &rows);
}

#[test]
fn other_undefined_behaviour() {
    let rows = [
        ("vote.sync.any.pred %p0, %p1, 1;", "lane 1 takes part"),
        ("list: .branchtargets end; brx.idx %t, list; end:", "target 1 of a list of 1"),
        ("bar.sync 16;", "barrier 16"),
        ("st.global.u8 [%out+3], 1; ld.global.nc.u32 %r0, [%out];", "stale non-coherent read"),
    ];
    check(FaultKind::Undefined, 2, "", &rows);
}
