//! Bad input gives a message and a place, and never a panic.

use std::fs;
use std::path::Path;

use warpsmith::{Compiler, Error, Options, Target};

fn compile(source: &[u8], gpu: &str) -> Result<Vec<u8>, Error> {
    Compiler::new().compile(source, &gpu.parse().unwrap(), &Options::default()).map(|output| output.bytes)
}

/// `marked` has a `^` where the error should point.
#[track_caller]
fn assert_refused(marked: &str, message: &str) {
    let (before, after) = marked.split_once('^').unwrap();
    let error = compile(format!("{before}{after}").as_bytes(), "sm_75").unwrap_err();
    let location = error.location.unwrap();
    let (line, column) = (before.split('\n').count(), before.rsplit('\n').next().unwrap().chars().count() + 1);
    assert!(error.message.contains(message), "{error}");
    assert_eq!((location.line, location.column), (line, column), "{error}");
}

#[track_caller]
fn assert_body_refused(body: &str, message: &str) {
    assert_refused(
        &format!("define void @f(i32 %i, float %x, ptr %p, i1 %c) {{\nentry:\n  {body}\n  ret void\n}}"),
        message,
    );
}

#[test]
fn malformed_text() {
    assert_refused("\n^defin void @f()", "expected a function, variable");
    assert_refused("define void @f() ^{\n  ret void", "never closed");
    assert_refused("@s = constant [1 x i8] c^\"a", "no closing quote");
    assert_refused("@\"é\" = global i8 0\n@\"ü\" = global ^flaot 1.0", "expected a type, found `flaot`");
    assert_refused("@x = global float ^1.0e39", "can hold");
    assert_refused("@x = global i8 0, align ^3", "power of two");
    assert_refused("define void @f() {\n  fence seq_cst\n^}", "expected an instruction");
    assert_body_refused("%y = add i32 %i ^1", "expected `,`");
    assert_body_refused("%y = load { i32 ^], ptr %p", "expected `}`");
    assert_body_refused("%caf^é = add i32 %i, 1", "`é` (U+00E9), which may only be in a comment or between quotes");
    assert_body_refused("%y = ^addd i32 %i, 1", "expected an instruction, found `addd`");
    assert_body_refused("%y = icmp ^olt i32 %i, 1", "expected a condition");
}

#[test]
fn names_that_are_missing_or_taken() {
    assert_body_refused("%y = add i32 ^%z, 1", "`%z` is not defined");
    assert_body_refused("br label ^%nowhere\nnext:", "`%nowhere` is not defined");
    assert_body_refused("call void ^@g()", "`@g` is not defined");
    assert_body_refused("^%i = add i32 1, 1", "`%i` is defined twice");
    assert_body_refused("br label ^%i\nnext:", "a value, not a block");
    assert_refused("@x = global ptr ^@y", "`@y` is not defined");
    assert_refused("@x = global i8 0\n^@x = global i8 0", "defined twice");
    assert_refused("declare void @f(^%missing*)", "`%missing` is not defined");
}

#[test]
fn wrong_types() {
    assert_body_refused("%y = add i64 ^%i, 1", "`%i` has type `i32`, but is used as `i64`");
    assert_body_refused("%y = ^add float %x, %x", "expected an integer, found `float`");
    assert_body_refused("%y = ^add fast i32 %i, 1", "no fast-math flags");
    assert_body_refused("%y = ^zext i32 %i to i8", "cannot turn `i32` into `i8`");
    assert_body_refused("%y = ^select i32 %i, i32 1, i32 2", "expected `i1`");
    assert_body_refused("^store i32 1, i32 %i", "expected a pointer");
    assert_body_refused("%y = ^extractvalue { i32 } poison, 1", "has no member 1");
    assert_body_refused("%y = ^getelementptr { i32 }, ptr %p, i32 0, i32 %i", "expected a constant");
    assert_body_refused("^ret i32 %i\nnext:", "expected `void`, found `i32`");
    assert_body_refused("%y = ^call float @llvm.fma.f32(float %x)", "takes 3 operands, not 1");
    assert_body_refused("%y = ^call float @llvm.nvvm.read.ptx.sreg.tid.x()", "takes () and gives (i32)");
    assert_refused("@x = global [2 x i8] ^[i8 1]", "has 2 members, not 1");
    assert_refused("%t = type { %t }\n^@x = global %t zeroinitializer", "contains itself");
}

#[test]
fn broken_control_flow() {
    assert_body_refused(
        "br i1 %c, label %a, label %b\na:\n %y = load i32, ptr %p\n br label %b\nb:\n ^store i32 %y, ptr %p",
        "dominate",
    );
    assert_body_refused("%y = add i32 %y, 0\n ^store i32 %y, ptr %p", "dominate");
    assert_body_refused(
        "br i1 %c, label %a, label %b\na:\n br label %b\nb:\n %y = ^phi i32 [ 1, %a ]",
        "lacks a value",
    );
    assert_body_refused("br label %a\na:\n %y = ^phi i32 [ 1, %entry ], [ 2, %a ]", "does not branch here");
    assert_body_refused(
        "br i1 %c, label %a, label %a\na:\n %y = ^phi i32 [ 1, %entry ], [ 2, %entry ]",
        "two different",
    );
    assert_body_refused("^br label %entry\nnext:", "the entry block cannot be the target");
    assert_body_refused("^switch i32 %i, label %a [ i32 1, label %a i32 1, label %a ]\na:", "same case twice");
}

#[test]
fn what_is_not_supported() {
    assert_body_refused("^call void @llvm.nvvm.teleport()", "the intrinsic `llvm.nvvm.teleport` is unknown");
    assert_body_refused("%y = ^call float @llvm.sqrt.of.kinds(float %x)", "`llvm.sqrt.of.kinds` is unknown");
    assert_body_refused("^call void asm \"\", \"r\"({} zeroinitializer)", "must fill one register");
    assert_refused("^target datalayout = \"p3:128:128\"", "more than 64 bits");
    assert_refused("@s = addrspace(3) global i8 undef\n^@p = global ptr addrspace(3) @s", "a shared variable");
    assert_refused("^define ptx_kernel void @k(ptr byval([8192 x i32]) %p) { ret void }", "at most 32764 bytes");
    assert_body_refused("%y = ^udiv i256 1, 1", "cannot be divided");
    assert_refused("^define amdgpu_ps void @f() { ret void }", "graphics shaders are not supported");
    assert_refused("@x = global i8 0\n^@y = alias i8, ptr @x", "only an alias of a function");
    assert_body_refused("^call void asm \"\", \"v\"(i32 %i)", "no constraint `v`");
    assert_body_refused("^call void asm \"$1\", \"r\"(i32 %i)", "names `$1`");
    assert_body_refused("^store i32 0, ptr addrspace(4) null", "cannot be written");
    assert_refused("^define ptx_kernel void @\"a b\"() { ret void }", "cannot name a kernel");
    assert_refused("^@x = addrspace(3) global i32 1", "cannot have an initialiser");
    assert_refused(&format!("@x = global {}^{}i8", "[1 x ".repeat(200), "[1 x ".repeat(100_000)), "nests deeper");
}

#[test]
fn what_the_gpu_lacks() {
    let redux = "%y = ^call i32 @llvm.nvvm.redux.sync.add(i32 %i, i32 -1)";
    assert_body_refused(redux, "`llvm.nvvm.redux.sync.add` needs sm_80 or newer, and the target is sm_75");
    assert_body_refused("^call void @llvm.nvvm.wgmma.fence.sync.aligned()", "needs sm_90a");
    assert_body_refused("%y = ^call i1 @llvm.nvvm.vote.all(i1 %c)", "older than sm_70");
    assert_body_refused("^call void @llvm.nvvm.tcgen05.wait.ld()", "needs one of sm_100f, sm_100a, sm_101f");
    assert_body_refused("%y = ^atomicrmw xchg ptr %p, i128 0 monotonic", "on 128 bits needs sm_90");
    assert_body_refused("^fence syncscope(\"cluster\") seq_cst", "needs sm_90 or newer");
    assert_body_refused("^call void asm \"cp.async.wait_all;\", \"\"()", "`cp.async.wait_all` needs sm_80");
}

#[test]
fn operands_that_choose_an_instruction() {
    let dot = |half: &str| {
        format!("%y = ^call i32 @llvm.nvvm.idp2a.s.s(i32 1, i32 2, i1 {half}, i32 3)\nstore i32 %y, ptr %p")
    };
    assert_body_refused(&dot("%c"), "operand 3 of `llvm.nvvm.idp2a.s.s` must be a constant from 0 to 1");
    assert_body_refused(
        "^call void @llvm.nvvm.discard.L2(ptr %p, i64 64)",
        "operand 2 of `llvm.nvvm.discard.L2` must be 128",
    );
    assert_body_refused("%y = ^call {i32, i1} @llvm.nvvm.vote.sync(i32 -1, i32 4, i1 %c)", "from 0 to 3");
    assert_body_refused("^call void @llvm.nvvm.wmma.m65535n65535k65535.mma.and.popc.row.col.b1()", "is unknown");
    assert_body_refused("^call void @llvm.nvvm.mma.m16n8k16.row.col.s4()", "is unknown");
    assert_body_refused("^call void @llvm.nvvm.mma.m8n8k4.row.col.f64()", "takes (double, double, double, double)");
}

#[test]
fn what_the_version_lacks() {
    let mut target: Target = "sm_70".parse().unwrap();
    let source = b"define void @f() {\n  call void @llvm.nvvm.nanosleep(i32 1)\n  ret void\n}";
    let mut compile_for = |version: &str| {
        target.ptx_version = version.parse().ok();
        Compiler::new().compile(source, &target, &Options::default()).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(compile_for("6.3"), Ok(()));
    assert_eq!(
        compile_for("6.2").unwrap_err(),
        "2:3: `llvm.nvvm.nanosleep` needs PTX 6.3 or newer, and 6.2 was asked for"
    );
    assert_eq!(compile_for("5.0").unwrap_err(), "sm_70 needs PTX 6.0 or newer, and 5.0 was asked for");
}

fn samples() -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/ptx");
    let mut samples: Vec<String> =
        fs::read_dir(folder).unwrap().map(|it| fs::read_to_string(it.unwrap().path()).unwrap()).collect();
    samples.sort();
    samples
}

fn gpu_for(sample: &str) -> &'static str {
    if sample.contains("--target sm_100a") { "sm_100a" } else { "sm_90" }
}

#[test]
fn files_as_people_save_them() {
    for clean in samples() {
        let expected = compile(clean.as_bytes(), gpu_for(&clean)).unwrap();
        let variants = [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            format!("\u{feff}{clean}"),
            clean.replace("\n  ", "\n\t"),
            clean.trim_end().into(),
        ];
        variants.iter().for_each(|variant| assert_eq!(compile(variant.as_bytes(), gpu_for(&clean)).unwrap(), expected));
    }
}

/// In a debug build, whatever is accepted also passes the verifier after every pass.
#[test]
fn damaged_files_compile_or_are_refused() {
    let (mut rng, mut compiler) = (fastrand::Rng::with_seed(1), Compiler::new());
    let mut refused = 0;
    for sample in samples() {
        let target = gpu_for(&sample).parse().unwrap();
        let code: String = sample.split_inclusive('\n').filter(|line| !line.starts_with(';')).collect();
        let words: Vec<&str> = code.split_inclusive([' ', '\n']).collect();
        for _ in 0..400 {
            let mut damaged = words.clone();
            damaged[rng.usize(..words.len())] = if rng.u8(..4) == 0 { "" } else { words[rng.usize(..words.len())] };
            if let Err(error) = compiler.compile(damaged.concat().as_bytes(), &target, &Options::default()) {
                assert!(error.location.is_some());
                refused += 1;
            }
        }
        // Failures leave nothing behind in the compiler.
        let again = compiler.compile(sample.as_bytes(), &target, &Options::default()).unwrap();
        assert_eq!(again.bytes, compile(sample.as_bytes(), gpu_for(&sample)).unwrap());
    }
    assert!(refused > 1000);
}

#[test]
fn errors_name_the_source_line() {
    let origin = |instruction: &str| {
        let ir = format!(
            "define void @f(i32 %i) !dbg !3 {{
               %a = add i32 %i, 1, !dbg !5
               {instruction}
               ret void, !dbg !5
             }}
             !1 = !DIFile(filename: \"main.cu\", directory: \"/src\")
             !2 = !DIFile(filename: \"/include/a.h\", directory: \"/src\", checksumkind: CSK_MD5, checksum: \"00\")
             !3 = distinct !DISubprogram(name: \"f, (\", file: !1, line: 7, flags: DIFlagA | DIFlagB, retainedNodes: !{{}})
             !4 = !DILexicalBlockFile(scope: !3, file: !2, discriminator: 0)
             !5 = !DILocation(line: 8, column: 3, scope: !3)
             !6 = !DILocation(line: 90, scope: !4, inlinedAt: !5)
             !7 = !DILocation(line: 0, scope: !3)"
        );
        compile(ir.as_bytes(), "sm_75").unwrap_err().origin.map(|origin| origin.to_string())
    };
    assert_eq!(origin("%b = fadd i32 %i, 1, !dbg !5").as_deref(), Some("/src/main.cu:8:3"));
    assert_eq!(origin("call void @llvm.nvvm.unheard.of(), !dbg !6").as_deref(), Some("/include/a.h:90"));
    assert_eq!(origin("call void @llvm.nvvm.unheard.of(), !dbg !7"), None);
    assert_eq!(origin("call void @llvm.nvvm.unheard.of()"), None);
}
