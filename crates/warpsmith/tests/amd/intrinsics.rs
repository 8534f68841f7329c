//! AMD's intrinsics, with results that follow from their definitions. `conformance/amd_intrinsics.py` has the rest.

use crate::{THREADS, check_on, compile};

const WAVE64: [&str; 4] = ["gfx600", "gfx803", "gfx90a", "gfx950"];
const ALL: [&str; 7] = ["gfx600", "gfx803", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1201"];

/// The threads of `x`'s wave.
fn wave(x: u32, lanes: u32) -> std::ops::Range<u32> {
    x / lanes * lanes..(x / lanes * lanes + lanes).min(THREADS)
}

/// `then` makes `%z` in the threads whose number is a multiple of three. The others give 0.
fn in_every_third(then: &str) -> String {
    format!(
        "%rest = urem i32 %x, 3
         %takes = icmp eq i32 %rest, 0
         br i1 %takes, label %then, label %end
       then:
         {then}
         br label %end
       end:
         %y = phi i32 [%z, %then], [0, %entry]"
    )
}

#[test]
fn ballots_and_reductions_see_the_active_lanes_alone() {
    let thirds = |x, lanes| wave(x, lanes).filter(move |other| x % 3 == 0 && other % 3 == 0);
    let ballot = "%bits = call i64 @llvm.amdgcn.icmp.i64.i32(i32 %x, i32 %seven, i32 34)
                  %count = call i64 @llvm.ctpop.i64(i64 %bits)
                  %z = trunc i64 %count to i32";
    let sum = "%narrow = trunc i32 %x to i8
               %sum = call i8 @llvm.amdgcn.wave.reduce.add.i8(i8 %narrow, i32 0)
               %z = zext i8 %sum to i32";
    for (gpus, lanes) in [(&WAVE64[..], 64), (&ALL[4..], 32)] {
        check_on(gpus, "", "", &in_every_third(ballot), |x| thirds(x, lanes).filter(|&other| other > 7).count() as u32);
        check_on(gpus, "", "", &in_every_third(sum), |x| thirds(x, lanes).sum::<u32>() % 256);
    }
}

#[test]
fn exec_is_read_where_the_call_stands() {
    let body = "%all = call i64 @llvm.read_register.i64(metadata !0)
                %high = call i32 @llvm.read_register.i32(metadata !1)
                %count = call i64 @llvm.ctpop.i64(i64 %all)
                %narrow = trunc i64 %count to i32
                %z = add i32 %narrow, %high";
    for (gpus, lanes) in [(&WAVE64[..], 64), (&ALL[4..], 32)] {
        check_on(gpus, "", "!0 = !{!\"exec\"}\n!1 = !{!\"exec_hi\"}", &in_every_third(body), |x| {
            let active = wave(x, lanes).filter(|other| x % 3 == 0 && other % 3 == 0);
            let exec: u64 = active.map(|other| 1 << (other % lanes)).sum();
            exec.count_ones() + (exec >> 32) as u32
        });
    }
}

#[test]
fn lanes_exchange_values_of_any_type() {
    let body = "%odd = trunc i32 %x to i1
                %first = call i1 @llvm.amdgcn.readlane.i1(i1 %odd, i32 %seven)
                %one = zext i1 %first to i16
                %own = trunc i32 %x to i16
                %new = insertelement <3 x i16> poison, i16 %one, i32 2
                %old = insertelement <3 x i16> poison, i16 %own, i32 2
                %all = call <3 x i16> @llvm.amdgcn.writelane.v3i16(<3 x i16> %new, i32 %seven, <3 x i16> %old)
                %last = extractelement <3 x i16> %all, i32 2
                %y = zext i16 %last to i32";
    check_on(&WAVE64, "", "", body, |x| if x % 64 == 7 { 1 } else { x });
    let pushed = "%next = xor i32 %x, 1
                  %address = shl i32 %next, 2
                  %y = call i32 @llvm.amdgcn.ds.permute(i32 %address, i32 %x)";
    check_on(&ALL[1..], "", "", pushed, |x| x ^ 1);
}

/// Makes `%buffer` of `%base`, with a format that every GPU takes for plain words.
const RESOURCE: &str = "%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %base, i16 0, i64 400, i32 822243328)";

#[test]
fn buffers_take_odd_vectors_and_a_resource_for_each_lane() {
    let body = format!(
        "%base = getelementptr i32, ptr addrspace(1) %out, i32 %x
         {RESOURCE}
         %byte = trunc i32 %x to i8
         %bytes = insertelement <2 x i8> <i8 5, i8 0>, i8 %byte, i32 1
         call void @llvm.amdgcn.raw.ptr.buffer.store.v2i8(<2 x i8> %bytes, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
         %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 %seven, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
         %new = call <2 x i8> @llvm.amdgcn.raw.ptr.buffer.load.v2i8(ptr addrspace(8) %buffer, i32 0, i32 0, i32 1)
         %low = extractelement <2 x i8> %new, i32 0
         %wide = zext i8 %low to i32
         %y = add i32 %old, %wide"
    );
    check_on(&ALL, "", "", &body, |x| (x << 8 | 5) + 12);
}

#[test]
fn a_load_to_shared_memory_adds_its_offset_to_both_addresses() {
    let body = "%own = getelementptr i32, ptr addrspace(1) %out, i32 %x
                %square = mul i32 %x, %x
                store volatile i32 %square, ptr addrspace(1) %own
                %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
                %start = getelementptr i32, ptr addrspace(3) @lds, i32 %first
                %from = getelementptr i8, ptr addrspace(1) %own, i32 -8200
                
                call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %start, i32 4, i32 8200, i32 0)
                %copy = getelementptr [2050 x i32], ptr addrspace(3) @lds, i32 1, i32 %x
                %y = load i32, ptr addrspace(3) %copy";
    check_on(&ALL[2..5], "", "@lds = addrspace(3) global [2200 x i32] poison", body, |x| x * x);
}

#[test]
fn clocks_advance() {
    let body = |clock: &str| {
        format!(
            "%before = call i64 @llvm.{clock}()
             %after = call i64 @llvm.{clock}()
             %later = icmp ugt i64 %after, %before
             %y = zext i1 %later to i32"
        )
    };
    check_on(&ALL, "", "", &body("readcyclecounter"), |_| 1);
    check_on(&ALL[1..], "", "", &body("readsteadycounter"), |_| 1);
}

#[test]
fn misuse_is_refused() {
    let cases = [
        ("gfx1100", "call void @llvm.amdgcn.kill(i1 true)", "for graphics shaders"),
        ("gfx900", "%a = call i32 @llvm.amdgcn.udot4(i32 %n, i32 %n, i32 %n, i1 false)", "not supported on gfx900"),
        ("gfx906", "%a = call i32 @llvm.amdgcn.udot4(i32 %n, i32 %n, i32 %n, i32 %n)", "needs a constant from 0 to 1"),
        ("gfx906", "%a = call i32 @llvm.amdgcn.lerp(i32 %n, i16 1, i32 %n)", "with these operands"),
        ("gfx906", "%a = call i32 @llvm.amdgcn.icmp.i32.i32(i32 %n, i32 %n, i32 99)", "with these operands"),
        (
            "gfx942",
            "call float @llvm.amdgcn.fdot2.f32.bf16(<2 x bfloat> undef, <2 x bfloat> undef, float 0.0, i1 false)",
            "not supported on gfx942",
        ),
        ("gfx906", "%a = call i32 @llvm.r600.read.ngroups.x()", "not with HSA"),
    ];
    for (gpu, call, message) in cases {
        let result = if call.starts_with("%a") { "%a" } else { "0" };
        let source = format!(
            "define amdgpu_kernel void @k(ptr %p, i32 %n) {{\n{call}\nstore i32 {result}, ptr %p\nret void\n}}"
        );
        let error = compile(&source, gpu, |_| {}).unwrap_err();
        assert!(error.contains(message), "{call}: {error}");
    }
}
