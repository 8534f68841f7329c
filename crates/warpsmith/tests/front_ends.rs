//! Compiles and runs the examples of what front ends write. `conformance/front_ends.py` does so from their sources.

use std::path::Path;

use warpsmith::sim::{Arg, CodeObject, Error, FaultKind, Launch, Program};
use warpsmith::{Compiler, Emit, Options};

const THREADS: u32 = 32;

fn example(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/front-ends").join(name)).unwrap()
}

fn compile(source: &[u8], gpu: &str, unoptimized: bool) -> Vec<u8> {
    let mut options = Options::default();
    options.unoptimized = unoptimized;
    options.emit = if gpu.starts_with("gfx") { Emit::Object } else { Emit::Assembly };
    let output = Compiler::new().compile(source, &gpu.parse().unwrap(), &options);
    output.unwrap_or_else(|error| panic!("{gpu}: {error}")).bytes
}

/// The IR as it is written, and its PTX with and without the passes that improve it.
fn programs(source: &[u8]) -> [Program; 3] {
    let ptx = |unoptimized| Program::from_ptx(str::from_utf8(&compile(source, "sm_80", unoptimized)).unwrap());
    [Program::from_llvm(source), ptx(false), ptx(true)].map(Result::unwrap)
}

fn words(word: impl Fn(u32) -> u32) -> Vec<u8> {
    (0..THREADS).flat_map(|thread| word(thread).to_le_bytes()).collect()
}

/// Launches a warp on a buffer and then some values. Gives the buffer, and what was printed.
fn run(program: &Program, kernel: &str, values: &[&[u8]]) -> Result<(Vec<u8>, String), Error> {
    let (mut out, mut printed) = (words(|_| 0), Vec::new());
    let mut args: Vec<_> = [Arg::Buffer(&mut out)].into_iter().chain(values.iter().map(|it| Arg::Bytes(it))).collect();
    program.run_printing(&Launch::new(kernel, [1; 3], [THREADS, 1, 1]), &mut args, &mut printed)?;
    Ok((out, String::from_utf8(printed).unwrap()))
}

#[track_caller]
fn assert_gives(source: &[u8], kernel: &str, values: &[&[u8]], printed: &str, word: impl Fn(u32) -> u32) {
    for program in programs(source) {
        assert_eq!(run(&program, kernel, values).unwrap(), (words(&word), printed.to_owned()));
    }
}

#[track_caller]
fn assert_traps(source: &[u8], kernel: &str, values: &[&[u8]], thread: u32) {
    for program in programs(source) {
        let Err(Error::Fault(fault)) = run(&program, kernel, values) else { panic!("it does not fault") };
        assert_eq!((fault.kind, fault.thread), (FaultKind::Trap, [thread, 0, 0]));
    }
}

#[track_caller]
fn assert_amd_gives(source: &[u8], launch: &Launch, inputs: &[u8], word: impl Fn(u32) -> u32) {
    for unoptimized in [false, true] {
        let (mut out, mut inputs) = (words(|_| 0), inputs.to_vec());
        let mut args = vec![Arg::Buffer(&mut out)];
        args.extend((!inputs.is_empty()).then(|| Arg::Buffer(&mut inputs)));
        CodeObject::from_bytes(&compile(source, "gfx942", unoptimized)).unwrap().run(launch, &mut args).unwrap();
        assert_eq!(out, words(&word));
    }
}

#[test]
fn cuda_and_hip() {
    let word = |t| 10 * if t % 2 == 1 { t * t } else { 2 * t } + 1003;
    assert_gives(&example("shapes.nvptx.ll"), "shapes", &[], "square 3 has area 9.0\n", word);
    assert_amd_gives(&example("shapes.amdgcn.ll"), &Launch::new("shapes", [1; 3], [THREADS, 1, 1]), &[], word);
}

#[test]
fn opencl() {
    let word = |t| 4 * (31 - t) + 10;
    assert_gives(&example("reverse.nvptx.ll"), "reverse", &[], "", word);
    assert_amd_gives(&example("reverse.amdgcn.ll"), &Launch::new("reverse", [1; 3], [THREADS, 1, 1]), &[], word);
}

#[test]
fn numba() {
    assert_gives(&example("numba.ll"), "lanes", &[], "", |t| 496 + 8 + 100 + 31.min(t + 1) + t.saturating_sub(1) + 5);
}

#[test]
fn tinygrad() {
    // Row r holds the x for which 2x + 1 is the square of 2r + 1.
    let rows: Vec<u8> = (0..THREADS).flat_map(|row| ((2 * row * (row + 1)) as f32).to_le_bytes().repeat(64)).collect();
    let launch = Launch::new("r_32_16_4", [THREADS, 1, 1], [16, 1, 1]);
    assert_amd_gives(&example("tinygrad.ll"), &launch, &rows, |row| 64 * (2 * row + 1));
}

#[test]
fn rust() {
    let word =
        |t: u32| ((u128::from(t + 1) << 100) / 1_000_003 % 1000) as u32 + t.checked_mul(1 << 28).map_or(0, |_| 5000);
    assert_gives(&example("rust.ll"), "digits", &[&32u64.to_le_bytes()], "", word);
    assert_traps(&example("rust.ll"), "digits", &[&20u64.to_le_bytes()], 20);
}

#[test]
fn julia() {
    let (source, state) = (example("julia.ll"), [0; 8]);
    let table: Vec<u8> = (0..256u32).flat_map(|index| (index * index).to_le_bytes()).collect();
    let shape = |length: u64| [4 * length, length].map(u64::to_le_bytes).concat();
    assert_gives(&source, "gather", &[&shape(32), &table, &state], "", |t| (8 * t + 7).pow(2));
    assert_traps(&source, "gather", &[&shape(9), &table, &state], 9);
    let ptx = String::from_utf8(compile(&source, "sm_80", false)).unwrap();
    assert!(!ptx.contains(".local"), "the table is copied:\n{ptx}");
}

#[test]
fn constructors_run_first_and_by_priority() {
    let source = b"@count = global i32 1
        @llvm.global_ctors = appending global [2 x {i32, ptr, ptr}]
            [{i32, ptr, ptr} {i32 200, ptr @add, ptr null}, {i32, ptr, ptr} {i32 100, ptr @triple, ptr null}]
        define internal void @add() {
            %_ = atomicrmw add ptr @count, i32 4 monotonic
            ret void
        }
        define internal void @triple() {
            %old = load i32, ptr @count
            %new = mul i32 %old, 3
            store i32 %new, ptr @count
            ret void
        }
        define ptx_kernel void @read(ptr %out) {
            %count = load i32, ptr @count
            store i32 %count, ptr %out
            ret void
        }";
    assert_gives(source, "read", &[], "", |t| if t == 0 { 7 } else { 0 });
}
