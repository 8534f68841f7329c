//! Programs and launches that are refused before anything runs.

use warpsmith_sim::{Arg, Error, Launch, Program};

use crate::{HEADER, accepted, launch, module, threads};

#[test]
fn a_mistake_in_the_text_is_located() {
    let rows = [
        ("wgmma.fence.sync.aligned;", "does not know the instruction `wgmma`"),
        ("add.fast.s32 %r0, %r0, 1;", "`add` with `.fast` here is not known"),
        ("add.b32 %r0, %r0, 1;", "does not take the type `.b32`"),
        ("add.s32 %r0, %rd0, 1;", "needs a `.s32` operand, and `%rd0` is `.b64`"),
        ("add.s32 %r0, %f0, 1;", "`%f0` is `.f32`"),
        ("add.f32 %f0, %f0, 1;", "constant that cannot be a `.f32`"),
        ("add.s32 %r0, %r0;", "too few operands"),
        ("add.s32 %r0, %r0, 1, 1;", "too many operands"),
        ("add.s32 %r16, 1, 1;", "`%r16` is neither declared"),
        ("fma.f32 %f0, %f0, %f0, %f0;", "only with `.rn` or"),
        ("cvt.s32.f32 %r0, %f0;", "only with `.rni` or"),
        ("setp.lt.b32 %p0, %r0, 0;", "only with `.eq` or `.ne`"),
        ("ld.global.u32 %r0, [%r1];", "needs a `.u64` operand"),
        ("ld.global.v2.u32 {%r0}, [%out];", "needs 2 operands"),
        ("ld.shared.u32 %r0, [out];", "`out` is in parameter memory"),
        (".param .b32 x; st.param.b32 [x+4], 0;", "beyond the end"),
        ("@%r0 ret;", "`%r0` is not a predicate"),
        ("bra nowhere;", "there is no label `nowhere`"),
        ("twice: twice:", "defined twice"),
        (".reg .b32 %t;", "declared twice"),
        ("mov.b32 %r0, 0x1g;", "is not a number"),
        ("/* unfinished", "comment never ends"),
    ];
    for (line, wanted) in rows {
        let Err(Error::Input { message, location }) = Program::from_ptx(&module("", line)) else {
            panic!("`{line}` passes")
        };
        assert!(message.contains(wanted), "`{line}` gives: {message}");
        assert_eq!((location.line, location.text.as_str()), (9, line));
    }
}

#[test]
fn a_short_text_cannot_ask_for_vast_time_or_memory() {
    let rows = [
        (format!(".func (.param .b8 y[65536]) f() {{ {} }}", "ret;".repeat(3000)), "too large"),
        (format!(".func f(.param .b8 x[65536]) {{ call f, (x{}); }}", ",x".repeat(3000)), "too large"),
        (
            format!(".func f() {{ l: t: .branchtargets l{}; {} }}", ",l".repeat(9000), "brx.idx 0, t;".repeat(2000)),
            "too large",
        ),
        (format!(".func f() {{ {} }}", "{ .param .b8 x[65536]; }".repeat(3000)), "too large"),
        (format!(".func f() {{ .reg .b32 %r<2>; mov.b32 %r{}, 0; }}", "1".repeat(1 << 20)), "neither declared"),
    ];
    for (items, wanted) in rows {
        let Err(Error::Input { message, .. }) = Program::from_ptx(&module(&items, "")) else {
            panic!("{items:.60} passes")
        };
        assert!(message.contains(wanted), "{items:.60} gives: {message:.200}");
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let clean = module(".file 1 \"k.cu\"", ".loc 1 2 3\n// a remark\nadd.u32 %result, %t, 7;");
    let run = |text: &str| accepted(launch(&accepted(Program::from_ptx(text)), &threads(2), 2));
    assert_eq!(run(&clean).0, [7, 8]);
    assert_eq!(run(&format!("\u{feff}{}", clean.replace('\n', "\r\n"))), run(&clean));
}

#[test]
fn every_truncation_of_a_module_is_refused_or_has_no_kernel() {
    let items =
        ".global .u64 g[2] = {1, generic(g)+8}; .func (.param .b32 y) f(.param .align 8 .b8 x[8]) { ret; } // é";
    let text = module(items, "{ .reg .pred p; l: @!p bra l; } shfl.sync.up.b32 %r0|%p0, %t, 1, 0, -1;");
    assert_eq!(accepted(Program::from_ptx(&text)).kernels().len(), 1);
    for (end, _) in text.char_indices() {
        assert!(
            Program::from_ptx(&text[..end]).map_or(true, |program| program.kernels().is_empty()),
            "{}",
            &text[..end]
        );
    }
}

#[test]
fn a_launch_that_does_not_fit_is_refused() {
    let ptx = format!("{HEADER} .entry k(.param .u64 .ptr .global out, .param .f32 x) .reqntid 2 {{ trap; }}");
    let program = accepted(Program::from_ptx(&ptx));
    let refusal = |launch: Launch, args: &mut [Arg]| match program.run(&launch, args) {
        Err(Error::Launch(message)) => message,
        other => panic!("expected a refusal, not {other:?}"),
    };
    let (word, null) = (&[0; 4][..], || Arg::Integer(&[0; 8]));
    let rows = [
        (refusal(Launch::new("j", [1; 3], [1; 3]), &mut []), "there is no kernel `j`; the program has `k`"),
        (refusal(Launch::new("k", [1, 0, 1], [2, 1, 1]), &mut []), "the grid is 1,0,1"),
        (refusal(Launch::new("k", [1; 3], [64, 64, 1]), &mut []), "the block has 4096 threads"),
        (refusal(threads(3), &mut []), "`k` requires a block of 2,1,1, not 3,1,1"),
        (refusal(Launch { shared_bytes: 1 << 20, ..threads(2) }, &mut []), "1048576 bytes of shared memory"),
        (refusal(threads(2), &mut [null()]), "`k` takes 2 arguments, not 1"),
        (refusal(threads(2), &mut [null(), Arg::Integer(word)]), "argument 1 is an integer of 4 bytes"),
        (refusal(threads(2), &mut [null(), Arg::Float(&[0; 8])]), "`k` takes a float of 4 bytes there"),
        (refusal(threads(2), &mut [null(), Arg::Buffer(&mut [])]), "argument 1 is a buffer"),
        (refusal(threads(2), &mut [Arg::Shared(4), Arg::Bytes(word)]), "takes a pointer to global memory"),
    ];
    for (message, wanted) in rows {
        assert!(message.contains(wanted), "{message}");
    }
}
