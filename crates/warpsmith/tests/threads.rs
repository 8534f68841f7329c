//! A module gives the same bytes, or the same error, on any number of threads.

use std::fmt::Write;

use warpsmith::{Compiler, Emit, Options};

const KERNELS: usize = 60;

/// Later kernels bring intrinsics, assembly, files, signatures and taken addresses that earlier ones lack.
fn module(is_amd: bool) -> String {
    let (convention, id, register) = match is_amd {
        true => ("amdgpu_kernel", "llvm.amdgcn.workitem.id", "=v,v"),
        false => ("ptx_kernel", "llvm.nvvm.read.ptx.sreg.tid", "=r,r"),
    };
    let mut text = format!("define i32 @first() {{\n%a = call i32 @{id}.y()\nret i32 %a\n}}\n");
    for kernel in 0..KERNELS {
        let (axis, node) = (["x", "z", "y"][3 * kernel / KERNELS], 10 * kernel);
        let [file, scope, line, names] = [1, 2, 3, 4].map(|offset| node + offset);
        let target = if kernel == KERNELS - 1 { "%callee" } else { "@last" };
        write!(
            text,
            "define {convention} void @k{kernel}(ptr %p) !dbg !{scope} !kernel_arg_name !{names} {{
               ; {padding}
               %a = call i32 @{id}.{axis}(), !dbg !{line}
               %b = call i32 @first()
               %c = call i32 asm \"// {kernel} ${{:uid}}\", \"{register}\"(i32 %a)
               %is = icmp eq i32 %a, %b
               %callee = select i1 %is, ptr {taken}, ptr null
               %d = call i32 {target}(i32 %c)
               store i32 %d, ptr %p, !dbg !{line}
               ret void
             }}
             !{file} = !DIFile(filename: \"{axis}.cu\", directory: \"\")
             !{scope} = distinct !DISubprogram(file: !{file}, line: 1)
             !{line} = !DILocation(line: {line}, scope: !{scope})
             !{names} = !{{!\"p{kernel}\"}}\n",
            padding = "-".repeat(20_000),
            taken = if kernel == KERNELS - 1 { "@last" } else { "null" },
        )
        .unwrap();
    }
    text + "define i32 @last(i32 %x) {\nret i32 %x\n}
            @other = alias i32 (i32), ptr @last
            @table = addrspace(1) global [2 x ptr] [ptr @first, ptr null]
            @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @start, ptr null }]
            define void @start() {\nstore ptr null, ptr addrspace(1) @table\nret void\n}"
}

fn compile(compiler: &mut Compiler, source: &str, gpu: &str, options: &Options) -> Result<Vec<u8>, String> {
    let output = compiler.compile(source.as_bytes(), &gpu.parse().unwrap(), options);
    output.map(|output| output.bytes).map_err(|error| error.to_string())
}

#[test]
fn threads_change_nothing() {
    let mut compiler = Compiler::new();
    for (gpu, emit) in [("sm_90", Emit::Assembly), ("gfx942", Emit::Assembly), ("gfx1100", Emit::Object)] {
        let good = module(gpu.starts_with("gfx"));
        let unreadable = good.replace("// 20 ${:uid}", "$9").replace("// 50 ${:uid}", "$8");
        let unsupported = good.replace(".z()", ".q()");
        for (source, optimize) in [(&good, false), (&good, true), (&unreadable, false), (&unsupported, false)] {
            let mut options = Options::default();
            (options.emit, options.optimize) = (emit, optimize);
            let alone = compile(&mut compiler, source, gpu, &options);
            assert_eq!(alone.is_ok(), *source == good, "{gpu}: {:?}", alone.as_ref().err());
            for threads in [2, 3, 9] {
                options.threads = threads;
                assert!(compile(&mut compiler, source, gpu, &options) == alone, "{gpu} on {threads} threads");
            }
        }
    }
}

#[test]
fn threads_share_the_limit_on_work() {
    let shuffle = "shufflevector <4096 x i32> poison, <4096 x i32> poison, <4096 x i32> zeroinitializer\n";
    let function =
        |name| format!("define void @{name}() {{\n;{}\n{}ret void\n}}\n", "-".repeat(1 << 18), shuffle.repeat(300));
    for (source, is_too_much) in [(function("a"), false), (["a", "b", "c", "d"].map(function).concat(), true)] {
        for threads in [1, 4] {
            let mut options = Options::default();
            options.threads = threads;
            let outcome = compile(&mut Compiler::new(), &source, "sm_90", &options);
            assert_eq!(outcome.is_err_and(|error| error.contains("more scalars than the limit")), is_too_much);
        }
    }
}
