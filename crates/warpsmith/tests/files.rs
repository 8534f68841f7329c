//! Runs the file tests under `tests/` in the workspace's root.
//!
//! Each `; RUN: warpsmith ARGS | FileCheck %s FLAGS` line is a test, where `%s` is the file and FileCheck is
//! `warpsmith check`. Each file is also linted, so that none of its directives is left out of every run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use libtest_mimic::{Arguments, Failed, Trial};
use warpsmith_check::Options;

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    let entries = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut trials = Vec::new();
    for path in entries(root.clone()).flat_map(entries) {
        let (text, name) =
            (fs::read_to_string(&path).unwrap(), path.strip_prefix(&root).unwrap().display().to_string());
        let commands: Vec<String> =
            text.lines().filter_map(|line| line.strip_prefix("; RUN: ")).map(String::from).collect();
        assert!(!commands.is_empty(), "{name} has no RUN line");
        for (index, command) in commands.into_iter().enumerate() {
            let path = path.clone();
            trials.push(Trial::test(format!("{name}#{}", index + 1), move || run(&path, &command)));
        }
        trials.push(Trial::test(format!("{name}#lint"), move || lint(&name, &text)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn run(path: &Path, line: &str) -> Result<(), Failed> {
    let (arguments, flags) = line.split_once(" | FileCheck ").ok_or("a RUN line pipes into `FileCheck`")?;
    let arguments = arguments.strip_prefix("warpsmith ").ok_or("a RUN line starts with `warpsmith`")?;
    let mut producer = warpsmith(arguments, path)?.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let pipe = producer.stdout.take().ok_or("there is no pipe")?;
    let checked = warpsmith(&format!("check {flags}"), path)?.stdin(pipe).output()?;
    let produced = producer.wait_with_output()?;
    succeeded(produced).and(succeeded(checked))
}

fn warpsmith(arguments: &str, path: &Path) -> Result<Command, Failed> {
    let words = shlex::split(arguments).ok_or("a quote is not closed")?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_warpsmith"));
    command.args(words.iter().map(|word| if word == "%s" { path.as_os_str() } else { word.as_ref() }));
    Ok(command)
}

fn succeeded(output: Output) -> Result<(), Failed> {
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

fn lint(name: &str, text: &str) -> Result<(), Failed> {
    let lints = warpsmith_check::lint(name, text.as_bytes(), &Options::default())?;
    let report: Vec<u8> = lints.into_iter().flat_map(|lint| lint.report).collect();
    if report.is_empty() { Ok(()) } else { Err(String::from_utf8_lossy(&report).into()) }
}
