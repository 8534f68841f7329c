//! `warpsmith compile` and `warpsmith llc`, as a shell would call them.
#![cfg(feature = "cli")]

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

const WARPSMITH: &str = env!("CARGO_BIN_EXE_warpsmith");
const KERNEL: &str = "target triple = \"nvptx64-nvidia-cuda\"\ndefine ptx_kernel void @k() {\n  ret void\n}\n";

/// Standard output on success, and standard error on failure.
fn run(program: impl AsRef<Path>, folder: &Path, args: &str, input: &str) -> Result<String, String> {
    let mut command = Command::new(program.as_ref());
    command.args(args.split_whitespace()).current_dir(folder);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The command may have given up before it reads.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn piped(args: &str, input: &str) -> Result<String, String> {
    run(WARPSMITH, Path::new("."), args, input)
}

#[test]
fn an_error_is_located_and_leaves_the_output_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("bad.ll"), KERNEL.replace("ret void", "ret i32 0")).unwrap();
    fs::write(folder.path().join("out.ptx"), "old").unwrap();
    for command in ["compile bad.ll --target sm_90 -o out.ptx", "llc bad.ll -o out.ptx"] {
        let error = run(WARPSMITH, folder.path(), command, "").unwrap_err();
        let lines: Vec<&str> = error.lines().map(str::trim).collect();
        assert_eq!(lines[..2], ["error: expected `void`, found `i32`", "--> bad.ll:3:3"]);
        assert_eq!(fs::read_to_string(folder.path().join("out.ptx")).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}

#[test]
fn repeating_gives_the_same_text_once() {
    let (folder, once) = (tempfile::tempdir().unwrap(), piped("compile - --target sm_90", KERNEL).unwrap());
    assert_eq!(piped("compile - --target sm_90 --repeat=3", KERNEL).unwrap(), once);
    run(WARPSMITH, folder.path(), "compile - --target sm_90 --repeat=3 -o k.ptx", KERNEL).unwrap();
    assert_eq!(fs::read_to_string(folder.path().join("k.ptx")).unwrap(), once);
}

#[test]
fn an_empty_file_is_an_empty_module() {
    assert!(piped("compile - --target sm_20", "").unwrap().contains(".version 3.2\n.target sm_20\n.address_size 64"));
}

#[test]
fn llc_writes_beside_its_input() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.ll"), KERNEL).unwrap();
    assert_eq!(run(WARPSMITH, folder.path(), "llc k.ll", "").unwrap(), "");
    assert!(fs::read_to_string(folder.path().join("k.s")).unwrap().contains(".target sm_30"));
}

#[test]
fn llc_takes_flags_in_any_of_its_spellings() {
    let expected = piped("llc -mcpu=sm_86 -mattr=+ptx78", KERNEL).unwrap();
    assert!(expected.contains(".version 7.8\n.target sm_86"));
    let spelled_otherwise =
        "llc --mcpu sm_86 - -O3 --mattr +ptx70,+ptx78 -verify-machineinstrs -relocation-model pic -o=-";
    assert_eq!(piped(spelled_otherwise, KERNEL).unwrap(), expected);
}

#[test]
fn llc_refuses_what_it_does_not_know() {
    for (flags, message) in [
        ("-frobnicate", "the flag `-frobnicate`: it is unknown"),
        ("-mcpu=sm_99", "unknown GPU `sm_99`"),
        ("-mattr=+sse2", "`+sse2` is unknown"),
        ("-mtriple=x86_64-linux-gnu", "`x86_64-linux-gnu` is not supported"),
        ("-fp-contract=maybe", "none of off, on, fast"),
        ("-o", "needs a value"),
        ("missing.ll", "cannot read missing.ll"),
    ] {
        let error = piped(&format!("llc {flags}"), KERNEL).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn every_listed_target_compiles() {
    let list = piped("targets", "").unwrap();
    let names: Vec<_> = list.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(["sm_20", "sm_100a", "sm_121f", "gfx942"].iter().all(|name| names.contains(name)), "{list}");
    for name in names {
        let code = piped(&format!("compile - --target {name}"), "define void @f() { ret void }").unwrap();
        assert!(code.contains(name), "{code}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_named_llc_is_llc() {
    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join("llc");
    std::os::unix::fs::symlink(WARPSMITH, &link).unwrap();
    assert!(run(&link, folder.path(), "-march=nvptx", KERNEL).unwrap().contains(".address_size 32"));
    assert!(run(&link, folder.path(), "--version", "").unwrap().contains("LLVM version 22"));
}

#[test]
fn passes_are_printed_and_timed() {
    let mut options = warpsmith::Options::default();
    (options.optimize, options.time_passes) = (true, true);
    options.print_after = vec!["combine".into(), "insert_waits".into()];
    let source = "define amdgpu_kernel void @k() {\n  ret void\n}";
    let output = warpsmith::Compiler::new().compile(source.as_bytes(), &"gfx942".parse().unwrap(), &options).unwrap();
    assert!(output.printed.starts_with("; after combine\nkernel \"k\"()"));
    assert!(output.printed.split_once("; after insert_waits\n").unwrap().1.contains("s_endpgm"));
    let names: Vec<&str> = output.times.iter().map(|&(name, _)| name).collect();
    assert!(["read", "inline_calls", "legalize", "allocate", "emit"].iter().all(|name| names.contains(name)));

    let error = piped("compile - --target sm_90 --print-after combine", KERNEL).unwrap_err();
    assert!(error.starts_with("error: no pass is named `combine`: there are read, fold_reflect, "), "{error}");
}

#[test]
fn many_files_are_compiled_although_one_is_bad() {
    let folder = tempfile::tempdir().unwrap();
    let names: Vec<String> = (0..9).map(|index| format!("é{index}.v1.ll")).collect();
    for (index, name) in names.iter().enumerate() {
        let source = if index == 4 { "nonsense".into() } else { KERNEL.replace("@k", &format!("@k{index}")) };
        fs::write(folder.path().join(name), source).unwrap();
    }
    let compile = |rest: &str| run(WARPSMITH, folder.path(), &format!("compile --target sm_90 {rest}"), "");
    let error = compile(&format!("{} -j 3 --out-dir out", names.join(" "))).unwrap_err();
    assert!(error.contains("--> é4.v1.ll:1:1") && error.matches("error:").count() == 1, "{error}");
    for (index, name) in names.iter().enumerate() {
        let written = fs::read_to_string(folder.path().join(format!("out/é{index}.v1.ptx")));
        assert_eq!(written.ok(), compile(name).ok());
    }

    fs::write(folder.path().join("é0.v1.bc"), KERNEL).unwrap();
    for (rest, message) in [
        ("é0.v1.ll é1.v1.ll", "pass `--out-dir DIR`"),
        ("é0.v1.ll é0.v1.bc --out-dir other", "would both be written to"),
        ("- --out-dir other", "cannot name a file after <stdin>"),
    ] {
        assert!(compile(rest).unwrap_err().contains(message), "{rest}");
    }
}

#[test]
fn no_input_or_library_is_written_over() {
    let (folder, names) = (tempfile::tempdir().unwrap(), ["a.ll", "a.ptx", "lib.ll"]);
    names.iter().for_each(|name| fs::write(folder.path().join(name), KERNEL).unwrap());
    for rest in
        ["a.ll -o ./a.ll", "a.ll --link lib.ll -o lib.ll", "a.ptx --out-dir .", "a.ll --link a.ptx --out-dir new/.."]
    {
        let error = run(WARPSMITH, folder.path(), &format!("compile --target sm_90 {rest}"), "").unwrap_err();
        assert!(error.contains("would replace the input"), "{rest}: {error}");
    }
    assert!(names.iter().all(|name| fs::read_to_string(folder.path().join(name)).unwrap() == KERNEL));
}

#[test]
fn what_is_said_of_one_of_many_files_names_it() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("good.ll"), KERNEL).unwrap();
    fs::write(folder.path().join("bad.ll"), "").unwrap();
    let args = "compile bad.ll good.ll --target sm_90 --only k --report --time-passes".split(' ');
    let output = Command::new(WARPSMITH).args(args).current_dir(&folder).output().unwrap();
    let [table, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.code() == Some(1) && table.contains("good.ll: k "), "{table}");
    assert!(said.starts_with("error: bad.ll: the module defines no function `k`\n; in good.ll\n"), "{said}");
}

#[test]
fn a_report_takes_the_place_of_the_code() {
    let table = piped("compile - --target sm_90 --report --block 32", KERNEL).unwrap();
    let row: Vec<&str> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(row.join(" "), "k ptxas ptxas 0 0 32 <= 32/64 (50%) block size");
    assert!(table.contains("Only ptxas knows registers") && !table.contains(".entry"));

    let (folder, source) = (tempfile::tempdir().unwrap(), "define amdgpu_kernel void @\"<k>\"() { ret void }");
    let command = "compile - --target gfx942 --emit obj -o k.hsaco --report=json --shared 40000";
    let json: serde_json::Value = run(WARPSMITH, folder.path(), command, source).unwrap().parse().unwrap();
    assert_eq!(json["kernels"][0]["name"], "<k>");
    assert_eq!(json["kernels"][0]["occupancy"]["limited_by"][0], "shared memory");
    assert!(fs::read(folder.path().join("k.hsaco")).unwrap().starts_with(b"\x7fELF"));
}

#[test]
fn a_slip_in_a_name_gets_a_suggestion() {
    let source = "define ptx_kernel void @_Z5saxpyv() { ret void }\ndefine void @helper() { ret void }";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.ll"), source).unwrap();
    for (command, name) in [
        ("compile k.ll --target sm90", "sm_90"),
        ("compile k.ll --target compute_86", "sm_86"),
        ("compile k.ll --target gfx924", "gfx942"),
        ("llc k.ll -mcpu=GFX1100", "gfx1100"),
        ("compile k.ll --target sm_90 --only hleper", "helper"),
        ("run k.ll --kernel saxpy --grid 1 --block 1", "_Z5saxpyv"),
    ] {
        let error = run(WARPSMITH, folder.path(), command, "").unwrap_err();
        assert!(error.contains(&format!("did you mean `{name}`?")), "{error}");
    }
}

#[test]
fn completions_know_the_flags_and_the_gpus() {
    for shell in ["bash", "zsh", "fish"] {
        let script = piped(&format!("completions {shell}"), "").unwrap();
        assert!(["fp-contract", "gfx942", "sm_90a"].iter().all(|word| script.contains(word)), "{shell}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let saxpy = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/saxpy.ll");
    for (args, status) in [
        (&["compile", saxpy, "--target=sm_90", "--time-passes"][..], 0),
        (&["compile", saxpy, "--target=sm_90", "--report=html"], 0),
        (&["completions", "bash"], 0),
        (&["--help"], 0),
        (&["compile", "missing.ll", "--target=sm_90"], 1),
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let mut command = Command::new(WARPSMITH);
        command.args(args).stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(status), "{args:?}");
    }
}
