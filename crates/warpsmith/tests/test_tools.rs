//! `warpsmith check` and `warpsmith refs`: their flags, streams and exit statuses.
#![cfg(all(feature = "cli", unix))]

use std::fs;
use std::process::Command;

/// The exit status and both streams of a shell command, in a folder with the link `FileCheck` and a few files.
fn shell(command: &str) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    for name in ["warpsmith", "FileCheck"] {
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_warpsmith"), folder.path().join(name)).unwrap();
    }
    fs::write(folder.path().join("checks"), "CHECK: one\nOTHER: [[X]]\nOTHER-NEXT two\n").unwrap();
    fs::write(folder.path().join("many"), "add  r0\n".repeat(11)).unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{command} 2>&1")]).env_remove("FILECHECK_OPTS").current_dir(folder.path());
    let output = shell.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn check_takes_filechecks_flags_and_gives_its_statuses() {
    for (command, status, start) in [
        ("echo one | ./FileCheck checks", 0, ""),
        ("echo two | ./warpsmith check checks", 1, "checks:1:8: error: CHECK: expected string not found"),
        ("echo a=b | ./warpsmith check -check-prefix OTHER -DX=a=b -- checks", 0, ""),
        ("FILECHECK_OPTS='-v --dump-input never' ./FileCheck checks --input-file=checks", 0, "checks:1:8: remark:"),
        ("./FileCheck checks </dev/null", 2, "FileCheck error: '<stdin>' is empty."),
        ("./FileCheck checks --allow-empty </dev/null", 1, "checks:1:8: error:"),
        ("./FileCheck checks -DX", 2, "Missing equal sign"),
        ("./FileCheck absent", 2, "Could not open check file 'absent'"),
        ("./FileCheck checks --fast", 1, "FileCheck: Unknown command line argument '--fast'"),
        ("./FileCheck checks --implicit-check-not $(printf '\\377')", 1, "FileCheck: for the --implicit-check-not"),
        ("echo ONE | ./FileCheck checks --ignore-case=", 0, ""),
        ("./warpsmith check --help", 0, "Usage: warpsmith check"),
        ("./FileCheck --lint many", 0, ""),
        ("./FileCheck --lint checks many --check-prefixes=CHECK,OTHER", 1, "checks:3:1: warning: missing colon"),
    ] {
        let (actual, output) = shell(command);
        assert!(actual == status && output.starts_with(start), "{command}: {actual}\n{output}");
        assert_eq!(output.is_empty(), start.is_empty(), "{command}");
    }
}

#[test]
fn refs_lists_a_file_whole_and_previews_a_tree() {
    let rows = |count: usize| (1..=count).map(|number| format!("{number} add r0\n")).collect::<String>();
    assert_eq!(shell("./warpsmith refs add many"), (0, format!("Lines Matching refs:add\n{}", rows(11))));
    assert_eq!(shell("./warpsmith refs add - <many"), shell("./warpsmith refs add many"));
    assert_eq!(shell("./warpsmith refs add ."), (0, format!("./\nmany\n{}[all …]\n", rows(10))));
    assert_eq!(shell("./warpsmith refs add --all"), (0, format!("./\nmany\n{}", rows(11))));
    assert_eq!(shell("./warpsmith refs add --json").1.lines().count(), 11);
    assert!(shell("./warpsmith refs add many --color always").1.contains("\x1b[31madd\x1b[0m r0"));
}

#[test]
fn refs_has_greps_statuses() {
    assert_eq!(shell("./warpsmith refs ad many"), (1, String::new()));
    let (status, output) = shell("./warpsmith refs one checks absent");
    assert!(status == 2 && output.starts_with("./\nchecks\n1 CHECK: one\nerror: absent: "), "{output}");
}
