//! What the reader lowers by itself. The interpreter shares the reader, so here Rust or the test gives each result.

mod floats;
mod intrinsics;
mod linking;
mod symbols;
mod wide;

use warpsmith::sim::{Arg, CodeObject, Launch, Program};
use warpsmith::{Compiler, Emit, Options};

/// A kernel `k`, whose parameter is `%p`.
fn kernel(items: &str, body: &str) -> String {
    format!("{items}\ndefine ptx_kernel void @k(ptr %p) {{\nentry:\n{body}\nret void\n}}")
}

/// Runs `k` on one thread, and gives what it leaves of `data`. Nothing may lie beyond that.
fn run_on(gpu: &str, compiler: &mut Compiler, source: &str, options: &Options, data: &[u8]) -> Vec<u8> {
    let (mut options, mut data, is_amd) = (options.clone(), data.to_vec(), gpu.starts_with("gfx"));
    options.emit = if is_amd { Emit::Object } else { Emit::Assembly };
    let code = compiler.compile(source.as_bytes(), &gpu.parse().unwrap(), &options);
    let code = code.unwrap_or_else(|error| panic!("on {gpu}: {error}\n{source}"));
    let (launch, args) = (Launch::new("k", [1; 3], [1; 3]), &mut [Arg::Buffer(&mut data)]);
    let outcome = match is_amd {
        true => CodeObject::from_bytes(&code.bytes).and_then(|code| code.run(&launch, args)),
        false => Program::from_ptx(&code.text()).and_then(|code| code.run(&launch, args)),
    };
    outcome.unwrap_or_else(|error| panic!("on {gpu}: {error}\n{source}"));
    data
}

/// The same on a GPU of each vendor, which must agree.
fn run(source: &str, data: &[u8]) -> Vec<u8> {
    let [ptx, amd] =
        ["sm_90", "gfx942"].map(|gpu| run_on(gpu, &mut Compiler::new(), source, &Options::default(), data));
    assert_eq!(ptx, amd, "{source}");
    ptx
}

fn bytes<const N: usize>(words: [i32; N]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// `body` turns the words at `%p` from `before` into `after`.
#[track_caller]
fn check<const N: usize>(items: &str, body: &str, before: [i32; N], after: [i32; N]) {
    assert_eq!(run(&kernel(items, body), &bytes(before)), bytes(after), "{body}");
}

fn refusal(source: &str, options: &Options) -> String {
    Compiler::new().compile(source.as_bytes(), &"sm_90".parse().unwrap(), options).unwrap_err().to_string()
}

#[test]
fn an_interpreted_fault_names_its_source_line() {
    let metadata = "!0 = !DIFile(filename: \"a.cu\", directory: \"\")
                    !1 = distinct !DISubprogram(file: !0, line: 1)
                    !2 = !DILocation(line: 12, column: 5, scope: !1)";
    let program = Program::from_llvm(kernel(metadata, "store i64 0, ptr %p, !dbg !2")).unwrap();
    let fault = program.run(&Launch::new("k", [1; 3], [1; 3]), &mut [Arg::Buffer(&mut [0; 4])]).unwrap_err();
    assert!(fault.to_string().contains("= from a.cu:12:5"), "{fault}");
}

#[test]
fn an_error_in_bitcode_names_its_function() {
    let bitcode = include_bytes!("../../../warpsmith-llvm/tests/samples/old.7.bc");
    let error = Compiler::new().compile(bitcode, &"gfx942".parse().unwrap(), &Options::default()).unwrap_err();
    assert!(error.to_string().contains(", in `kernel`: `llvm.nvvm.read.ptx.sreg.tid.x`"), "{error}");
}

#[test]
fn a_comment_may_hold_brackets_and_quotes() {
    check("", "/* 5\" wide } */ store i32 1, ptr %p /* { ; */ ; \" /* }", [0], [1]);
}

#[test]
fn numbers_may_skip_far_ahead() {
    let numbers = [65_000, 260_128, 845_512, 2_601_664, 7_870_120, 23_675_488, 71_091_592, 213_339_904, 640_084_840];
    let sums = numbers.windows(2).map(|pair| format!("%{} = add i32 %{}, 1\n", pair[1], pair[0]));
    let body = format!("%65000 = load i32, ptr %p\n{}store i32 %640084840, ptr %p", sums.collect::<String>());
    check("", &body, [1], [9]);
}

#[test]
fn a_fat_pointer_is_not_taken_for_a_thin_one() {
    let source = kernel("", "%at = getelementptr { ptr addrspace(7), i32 }, ptr %p, i32 0, i32 1");
    let error = Compiler::new().compile(source.as_bytes(), &"gfx942".parse().unwrap(), &Options::default());
    assert!(error.unwrap_err().to_string().contains("a fat buffer pointer is not supported"));
}
