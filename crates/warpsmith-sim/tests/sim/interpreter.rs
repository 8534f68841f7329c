//! LLVM IR, interpreted.

use warpsmith_sim::{Arg, Error, FaultKind, Program};

use crate::{accepted, each, fault_of, launch, threads};

/// As `module` does for PTX, with `%t`, `%out` and `%result`. The body starts on line 6.
fn ir(items: &str, body: &str) -> String {
    format!(
        "target triple = \"nvptx64-nvidia-cuda\"
        define ptx_kernel void @k(ptr addrspace(1) %out) {{
        entry:
          %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
          %mine = getelementptr i32, ptr addrspace(1) %out, i32 %t
          {body}
          store i32 %result, ptr addrspace(1) %mine
          ret void
        }}
        {items}"
    )
}

#[track_caller]
fn results(count: u32, items: &str, body: &str) -> Vec<u32> {
    accepted(launch(&accepted(Program::from_llvm(ir(items, body))), &threads(count), count as usize)).0
}

/// Each row has an instruction, its type and the bits of its result.
#[track_caller]
fn check(rows: &[(&str, &str, u128)]) {
    for &(instruction, ty, wanted) in rows {
        let body =
            format!("%x = {instruction}\nstore {ty} %x, ptr addrspace(1) %out\nret void\nrest: %result = add i32 0, 0");
        let mut bytes = [0; 16];
        accepted(accepted(Program::from_llvm(ir("", &body))).run(&threads(1), &mut [Arg::Buffer(&mut bytes)]));
        let got = u128::from_le_bytes(bytes);
        assert_eq!(got, wanted, "`{instruction}` gives {got:#x}, not {wanted:#x}");
    }
}

#[test]
fn integers_of_any_width() {
    check(&[
        ("add i5 30, 5", "i5", 3),
        ("mul i128 18446744073709551617, -1", "i128", (1_u128 << 64 | 1).wrapping_neg()),
        ("sdiv i67 -7, 2", "i67", (1 << 67) - 3),
        ("srem i3 -4, 3", "i3", 7),
        ("udiv i128 -1, 18446744073709551616", "i128", u64::MAX.into()),
        ("ashr i100 -8, 99", "i100", (1 << 100) - 1),
        ("icmp slt i1 true, false", "i1", 1),
        ("sext i7 -1 to i70", "i70", (1 << 70) - 1),
        ("call i9 @llvm.sadd.sat.i9(i9 200, i9 200)", "i9", 255),
        ("call i128 @llvm.ssub.sat.i128(i128 -2, i128 170141183460469231731687303715884105727)", "i128", 1 << 127),
        ("call i9 @llvm.usub.sat.i9(i9 1, i9 2)", "i9", 0),
        ("call i12 @llvm.fshl.i12(i12 1, i12 -2048, i12 13)", "i12", 3),
        ("call i12 @llvm.fshr.i12(i12 1, i12 6, i12 12)", "i12", 6),
        ("call i24 @llvm.ctlz.i24(i24 1, i1 false)", "i24", 23),
        ("call i24 @llvm.cttz.i24(i24 0, i1 false)", "i24", 24),
        ("call i48 @llvm.bswap.i48(i48 258)", "i48", 0x0201_0000_0000),
        ("call i3 @llvm.bitreverse.i3(i3 3)", "i3", 6),
        ("call i64 @llvm.nvvm.mulhi.ll(i64 -2, i64 3)", "i64", u64::MAX.into()),
        ("bitcast <4 x i3> <i3 1, i3 0, i3 0, i3 7> to i12", "i12", 0xe01),
    ]);
}

#[test]
fn floats_are_exact() {
    check(&[
        ("frem float 0x47E0000000000000, 3.0", "float", 0x4000_0000),
        ("fadd <2 x half> <half 1.0, half 2.0>, <half 1.0, half 2.0>", "<2 x half>", 0x4400_4000),
        ("fptrunc double 0x3FF0020000000001 to half", "half", 0x3c01),
        ("fcmp ult double 0x7FF8000000000000, 0.0", "i1", 1),
        ("fneg float 0x7FF8000000000000", "float", 0xffc0_0000),
        ("sitofp i128 -18446744073709551616 to float", "float", 0xdf80_0000),
        ("fptoui double 0x43F0000000000000 to i128", "i128", 1 << 64),
        ("call i5 @llvm.fptosi.sat.i5.f32(float -100.0)", "i5", 16),
        ("call i5 @llvm.fptoui.sat.i5.f32(float 0x7FF8000000000000)", "i5", 0),
        ("call float @llvm.round.f32(float 2.5)", "float", 0x4040_0000),
        ("call float @llvm.minimum.f32(float 0.0, float -0.0)", "float", 0x8000_0000),
        ("call float @llvm.ldexp.f32.i32(float 3.0, i32 -150)", "float", 2),
        ("call double @llvm.exp2.f64(double 3.0)", "double", 0x4020_0000_0000_0000),
    ]);
}

#[test]
fn nvvm_intrinsics_and_assembly_run_as_ptx() {
    check(&[
        ("call float @llvm.nvvm.add.rp.f(float 1.0, float 0x36A0000000000000)", "float", 0x3f80_0001),
        ("call i32 @llvm.nvvm.d2i.rm(double -0.5)", "i32", 0xffff_ffff),
        ("call i32 @llvm.nvvm.d2i.hi(double 1.0)", "i32", 0x3ff0_0000),
        ("call float @llvm.nvvm.fmax.nan.f(float 1.0, float 0x7FF8000000000000)", "float", 0x7fff_ffff),
        ("call i32 @llvm.nvvm.prmt(i32 258, i32 0, i32 8705)", "i32", 0x0201),
        ("call i32 @llvm.nvvm.barrier0.popc(i32 5)", "i32", 1),
        (
            "call i32 asm \"{ .reg .b32 x; shl.b32 x, $1, $2; or.b32 $0, $0, x; }\", \"=r,r,n,0\"(i32 3, i32 4, i32 1)",
            "i32",
            49,
        ),
    ]);
}

#[test]
fn the_phis_of_a_block_change_at_once() {
    let body = "br label %loop
        loop:
          %a = phi i32 [1, %entry], [%b, %loop]
          %b = phi i32 [2, %entry], [%a, %loop]
          %n = phi i32 [0, %entry], [%next, %loop]
          %next = add i32 %n, 1
          %done = icmp eq i32 %n, %t
          br i1 %done, label %end, label %loop
        end:
          %result = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %a, i32 1, i32 31)";
    assert_eq!(results(34, "", body), each(34, |t| 2 - t % 2));
}

#[test]
fn a_callee_changes_only_its_own_copy_of_a_byval_argument() {
    let items = "@table = addrspace(4) constant [2 x i32] [i32 10, i32 20]
        define i32 @spoil(ptr byval([2 x i32]) %copy, i32 %t) {
          %second = getelementptr i32, ptr %copy, i32 1
          switch i32 %t, label %read [i32 1, label %clear]
        clear:
          call void @llvm.memset.p0.i32(ptr %second, i8 0, i32 4, i1 false)
          br label %read
        read:
          %x = load i32, ptr %second
          store i32 -1, ptr %copy
          ret i32 %x
        }";
    let body = "%pair = alloca [2 x i32]
        call void @llvm.memcpy.p0.p4.i64(ptr %pair, ptr addrspace(4) @table, i64 8, i1 false)
        %got = call i32 @spoil(ptr byval([2 x i32]) %pair, i32 %t)
        %kept = load i32, ptr %pair
        %result = add i32 %got, %kept";
    assert_eq!(results(3, items, body), [30, 10, 30]);
}

#[test]
fn warps_meet_in_shared_memory() {
    let body = "store i8 0, ptr addrspace(3) @count
        call void @llvm.nvvm.barrier0()
        %old = atomicrmw add ptr addrspacecast (ptr addrspace(3) @count to ptr), i8 7 monotonic
        call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
        %sum = load i8, ptr addrspace(3) @count
        %result = zext i8 %sum to i32";
    assert_eq!(results(50, "@count = addrspace(3) global i8 undef", body), [50 * 7 % 256; 50]);
}

#[test]
fn reflection_answers_from_the_module() {
    let items = "@question = addrspace(4) constant [11 x i8] c\"__CUDA_FTZ\\00\"
        declare i32 @__nvvm_reflect(ptr)
        !llvm.module.flags = !{!0}
        !0 = !{i32 4, !\"nvvm-reflect-ftz\", i32 1}";
    let body = "%result = call i32 @__nvvm_reflect(ptr addrspacecast (ptr addrspace(4) @question to ptr))";
    assert_eq!(results(1, items, body), [1]);
}

#[test]
fn a_fault_names_its_line() {
    let rows = [
        ("%result = load i32, ptr addrspace(1) %mine, align 8", FaultKind::Misaligned, 1),
        ("%result = atomicrmw xchg ptr null, i32 0 monotonic", FaultKind::OutOfBounds, 0),
        ("%result = udiv i32 1, %t", FaultKind::Undefined, 0),
        ("%result = sdiv i32 -2147483648, -1", FaultKind::Undefined, 0),
        ("%result = call i32 asm \"trap;\", \"=r\"()", FaultKind::Trap, 0),
    ];
    for (line, kind, thread) in rows {
        let fault = fault_of(launch(&accepted(Program::from_llvm(ir("", line))), &threads(2), 2));
        assert_eq!(
            (fault.kind, fault.thread[0], fault.location.line, fault.location.text.as_str()),
            (kind, thread, 6, line)
        );
    }
}

#[test]
fn what_is_not_interpreted_is_a_located_error() {
    let rows = [
        ("%result = call i32 @llvm.amdgcn.workitem.id.x()", "does not know the intrinsic"),
        (
            "%result = call i32 asm \"frob $0;\", \"=r\"()",
            "in the assembly: the simulator does not know the instruction",
        ),
    ];
    for (line, wanted) in rows {
        let Err(Error::Input { message, location }) = Program::from_llvm(ir("", line)) else {
            panic!("`{line}` passes")
        };
        assert!(message.contains(wanted) && location.line == 6, "{message}\n{location}");
    }
}

#[test]
fn a_breakpoint_is_a_trap() {
    let program = accepted(Program::from_llvm(ir("", "call void @llvm.debugtrap()\n%result = add i32 0, 0")));
    assert_eq!(fault_of(launch(&program, &threads(1), 1)).kind, FaultKind::Trap);
}
