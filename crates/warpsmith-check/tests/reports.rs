//! The diagnostics, the annotated input and the lints.

use warpsmith_check::{Checker, Dump, Options, Verbosity, lint};

fn report(checks: &str, input: &str, options: Options) -> String {
    let checker = Checker::new("checks", checks.as_bytes(), options).unwrap();
    String::from_utf8(checker.check("input", input.as_bytes()).report).unwrap()
}

#[test]
fn a_failure_shows_the_directive_the_variables_and_a_guess() {
    let options = Options { dump: Dump::Never, ..Options::default() };
    let expected = [
        "checks:2:8: error: CHECK: expected string not found in input",
        "CHECK: store [[R]]",
        "       ^",
        "input:1:8: note: scanning from here",
        "load r1",
        "       ^",
        "input:1:8: note: with \"R\" equal to \"r1\"",
        "load r1",
        "       ^",
        "input:2:1: note: possible intended match here",
        "store r2",
        "^",
    ];
    let report = report("CHECK: load [[R:r.]]\nCHECK: store [[R]]", "load r1\nstore r2\n", options);
    assert_eq!(report.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn the_dump_marks_matches_and_hides_distant_lines() {
    let options = Options { verbosity: Verbosity::Matches, dump_context: Some(1), ..Options::default() };
    let expected = [
        "         .",
        "         .",
        "         .",
        "         5: five ",
        "check:1     ^~~~",
        "         6: six ",
        "not:2'0     !~~  error: no match expected",
        "not:2'1      !~  captured var \"A\"",
        ">>>>>>",
    ];
    let report = report("CHECK: five\nCHECK-NOT: s[[A:..]]", "1\n2\n3\n4\nfive\nsix\n", options);
    let dump: Vec<&str> = report.lines().skip_while(|line| *line != "<<<<<<").skip(1).collect();
    assert_eq!(dump, expected);
}

fn lints(body: &str) -> Vec<String> {
    let text = format!("; RUN: a | FileCheck %s\n; RUN: b | FileCheck %s \\\n; RUN: --check-prefixes=GFX9,SI\n{body}");
    lint("test", text.as_bytes(), &Options::default()).unwrap().into_iter().map(|lint| lint.message).collect()
}

#[test]
fn lint_finds_directives_that_never_run() {
    for (body, message) in [
        ("; CHECK-NEXT ret", "missing colon after 'CHECK-NEXT'"),
        ("; GFX9 : ret", "missing colon after 'GFX9'"),
        ("; GFX9: a\n; GFX9 s_nop 0", "missing colon after 'GFX9'"),
        ("; CHECK-NXET: ret", "misspelled directive 'CHECK-NXET': did you mean 'CHECK-NEXT'?"),
        ("; CHEKC-DAG: ret", "misspelled directive 'CHEKC-DAG': did you mean 'CHECK-DAG'?"),
        ("; SI-COUNT: ret", "misspelled directive 'SI-COUNT': did you mean 'SI-COUNT-<n>'?"),
        ("; SI{LITTERAL}: ret", "misspelled modifier after 'SI': the only one is {LITERAL}"),
        ("; GFX8-NEXT: ret", "no RUN line names the prefix 'GFX8'"),
        ("; VI: ret", "no RUN line names the prefix 'VI'"),
        ("-- VI: ret", "no RUN line names the prefix 'VI'"),
    ] {
        assert_eq!(lints(body), [message]);
    }
}

#[test]
fn lint_leaves_prose_labels_and_comments_alone() {
    let body = "; GFX9 has no such instruction.\n; GFX9: a\n; TODO: more\n; COM: VI: b\n; ISD::ADD is legal\nBB1:\n";
    assert_eq!(lints(body), [""; 0]);
}

#[test]
fn lint_learns_prefixes_from_every_kind_of_call() {
    for text in [
        "; RUN: FileCheck %s --check-prefix=SI\n; DEFINE: %{vi} = FileCheck %s --check-prefix=VI\n; VI: a",
        "; RUN: FileCheck %s --check-prefix=SI\n; RUN: warpsmith check %s\n; CHECK: a",
        "; RUN: FileCheck %s --comment-prefixes=RUN,ASIDE\n; ASIDE: a",
    ] {
        assert!(lint("test", text.as_bytes(), &Options::default()).unwrap().is_empty(), "{text}");
    }
}
