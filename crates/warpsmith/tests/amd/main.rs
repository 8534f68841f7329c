//! Runs AMD code objects in the simulator, and compares with what Rust computes.

mod arithmetic;
mod assembly;
mod calls;
mod flow;
mod intrinsics;
mod memory;
mod registers;

use warpsmith::sim::{Arg, CodeObject, Launch};
use warpsmith::{Compiler, Emit, Options};

const GPUS: [&str; 12] = [
    "gfx600", "gfx701", "gfx802", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100",
    "gfx1201",
];
const THREADS: u32 = 100;

fn compile(source: &str, gpu: &str, adjust: impl FnOnce(&mut Options)) -> Result<Vec<u8>, String> {
    let mut options = Options::default();
    options.emit = Emit::Object;
    adjust(&mut options);
    let output = Compiler::new().compile(source.as_bytes(), &gpu.parse().unwrap(), &options);
    output.map(|output| output.bytes).map_err(|error| error.to_string())
}

/// `body` makes an `i32 %y` of the thread's number `%x`. It runs on every GPU, as it is and with everything spilled.
fn check(definitions: &str, body: &str, expected: impl Fn(u32) -> u32) {
    check_with("", definitions, body, expected);
}

fn check_with(attributes: &str, definitions: &str, body: &str, expected: impl Fn(u32) -> u32) {
    check_on(&GPUS, attributes, definitions, body, expected);
}

fn check_on(gpus: &[&str], attributes: &str, definitions: &str, body: &str, expected: impl Fn(u32) -> u32) {
    let source = format!(
        "{definitions}
         define amdgpu_kernel void @map(ptr addrspace(1) %out, i32 %seven) \"amdgpu-flat-work-group-size\"=\"1,128\" {attributes} {{
         entry:
           %x = call i32 @llvm.amdgcn.workitem.id.x()
           {body}
           %place = getelementptr i32, ptr addrspace(1) %out, i32 %x
           store i32 %y, ptr addrspace(1) %place
           ret void
         }}"
    );
    for (gpu, level) in gpus.iter().flat_map(|gpu| (0..3).map(move |level| (gpu, level))) {
        let adjust =
            |options: &mut Options| (options.unoptimized, options.spill_scalars_to_memory) = (level > 0, level > 1);
        let (code, mut bytes) = (compile(&source, gpu, adjust).unwrap(), vec![0; 4 * THREADS as usize]);
        let mut args = [Arg::Buffer(&mut bytes), Arg::Bytes(&[7, 0, 0, 0])];
        let outcome = CodeObject::from_bytes(&code)
            .and_then(|code| code.run(&Launch::new("map", [1, 1, 1], [THREADS, 1, 1]), &mut args));
        outcome.unwrap_or_else(|error| panic!("on {gpu} at level {level}: {error}"));
        let found: Vec<u32> = bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
        assert_eq!(found, (0..THREADS).map(&expected).collect::<Vec<_>>(), "on {gpu} at level {level}");
    }
}

#[test]
fn what_is_not_supported_is_refused() {
    let cases = [
        ("gfx942", "call void @elsewhere()", "`elsewhere` is not defined"),
        ("gfx942", "%a = call i32 @llvm.amdgcn.permlanex16.i32(i32 0)", "not supported on gfx942"),
        ("gfx942", "%a = call i64 @llvm.amdgcn.workitem.id.x()\nstore i64 %a, ptr %p", "with these operands"),
        ("gfx942", "call void @llvm.amdgcn.s.sleep(i32 %n)", "needs a constant"),
        ("gfx942", "call void asm \"\", \"~{s32}\"()", "reserved"),
        ("gfx942", "call void asm \"no such thing\", \"\"()", "in the assembly"),
        ("gfx600", "store i32 0, ptr addrspace(2) null", "`ptr addrspace(2)` is not supported"),
    ];
    for (gpu, body, message) in cases {
        let source =
            format!("declare void @elsewhere()\ndefine amdgpu_kernel void @k(ptr %p, i32 %n) {{\n{body}\nret void\n}}");
        let error = compile(&source, gpu, |_| {}).unwrap_err();
        assert!(error.contains(message), "{body}: {error}");
    }
}

#[test]
fn a_fault_names_the_source_line() {
    let source = "define amdgpu_kernel void @k(ptr addrspace(1) %p) !dbg !2 {
          store volatile i32 1, ptr addrspace(1) %p, !dbg !3
          %beyond = getelementptr i32, ptr addrspace(1) %p, i32 1, !dbg !3
          store volatile i32 2, ptr addrspace(1) %beyond, !dbg !4
          ret void, !dbg !3
        }
        !1 = !DIFile(filename: \"k.hip\", directory: \"/src\")
        !2 = distinct !DISubprogram(name: \"k\", file: !1, line: 7)
        !3 = !DILocation(line: 8, column: 3, scope: !2)
        !4 = !DILocation(line: 9, column: 5, scope: !2)";
    for gpu in ["gfx701", "gfx1201"] {
        let code = CodeObject::from_bytes(&compile(source, gpu, |_| {}).unwrap()).unwrap();
        let error = code.run(&Launch::new("k", [1; 3], [1; 3]), &mut [Arg::Buffer(&mut [0; 4])]).unwrap_err();
        assert!(error.to_string().contains("/src/k.hip:9:5"), "{gpu}: {error}");
    }
}
