//! The check language: what passes, what fails and what is refused.

use warpsmith_check::{Checker, Options};

#[track_caller]
fn assert_verdicts(options: Options, checks: &str, passing: &[&str], failing: &[&str]) {
    let checker = Checker::new("checks", checks.as_bytes(), options).unwrap();
    for (inputs, expected) in [(passing, true), (failing, false)] {
        for input in inputs {
            let outcome = checker.check("input", input.as_bytes());
            assert_eq!(outcome.passed, expected, "{input:?}\n{}", String::from_utf8_lossy(&outcome.report));
        }
    }
}

#[track_caller]
fn verdicts(checks: &str, passing: &[&str], failing: &[&str]) {
    assert_verdicts(Options::default(), checks, passing, failing);
}

fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(|&item| item.into()).collect()
}

#[test]
fn directives_match_in_order_and_on_their_lines() {
    verdicts("CHECK: a\nCHECK: b", &["ab", "a\n\nb"], &["b a", "a"]);
    verdicts("CHECK: a\nCHECK-NEXT: b", &["a\nb", "a x\ny b"], &["a b", "a\n\nb", "a b\nb"]);
    verdicts("CHECK: a\nCHECK-SAME: b", &["a b"], &["a\nb", "a\rb"]);
    verdicts("CHECK: a\nCHECK-EMPTY:\nCHECK-NEXT: b", &["a\n\nb"], &["a\n \nb", "a\nb\n\nb"]);
    verdicts("CHECK-COUNT-2: a\nCHECK-NOT: a", &["a\na", "aa"], &["a", "aaa"]);
    verdicts("CHECK: a\nCHECK-NOT: x\nCHECK: b", &["x a b x"], &["a x b"]);
    verdicts("CHECK-LABEL: f:\nCHECK: a\nCHECK-LABEL: g:", &["f: a g:"], &["f: g: a", "f: a"]);
    verdicts("COM: CHECK: x\nRUN: CHECK: y\nMY-CHECK: z\nCHECK{LITERAL}: [[a]]{{b}}", &["[[a]]{{b}}"], &["ab"]);
}

#[test]
fn dag_matches_do_not_overlap_or_cross_a_not() {
    verdicts("CHECK-DAG: ab\nCHECK-DAG: b", &["b ab", "ab b"], &["ab"]);
    verdicts("CHECK-DAG: a\nCHECK-NOT: x\nCHECK-DAG: b", &["x a b x"], &["b a", "a x b"]);
    let options = Options { allow_dag_overlap: true, ..Options::default() };
    assert_verdicts(options, "CHECK-DAG: ab\nCHECK-DAG: b", &["ab"], &["b"]);
}

#[test]
fn the_longest_match_wins_and_earlier_groups_take_most() {
    verdicts("CHECK: {{a|ab}}\nCHECK-NOT: b", &["ab"], &["abb"]);
    verdicts("CHECK: [[A:a|ab]][[B:bc|c]]\nCHECK: <[[A]]-[[B]]>", &["abc <ab-c>"], &["abc <a-bc>"]);
    verdicts("CHECK: [[A:a*]]ab\nCHECK: <[[A]]>", &["aaab <aa>"], &["aaab <aaa>"]);
    verdicts("CHECK: [[A:[0-9]+]]{{.*}} [[A]]{{$}}\nCHECK: <[[A]]>", &["12 12 1\n<1>"], &["12 12 1\n<12>"]);
}

#[test]
fn regular_expressions_are_posix() {
    verdicts(r"CHECK: {{\d[\s]([[:xdigit:]]{2,3})$}}", &[r"d\fF", "ds0a1"], &["1 ff", "dsf", "ds0000"]);
    verdicts("CHECK: a{{[^x].?}}b", &["a b"], &["a\nb", "a \nb"]);
    verdicts("CHECK: a{{[[:space:]]+[]-][[.comma.]]}}", &["a\n\n],", "a -,"], &["a],"]);
    verdicts(r"CHECK: {{[[:<:]]([ab])\1[[:>:]]}}", &["x aa", "bb."], &["ab", "xaa", "aa_"]);
}

#[test]
fn variables_hold_text_and_not_patterns() {
    verdicts("CHECK: <[[A:.*]]>\nCHECK: =[[A]]", &["<a.> =a."], &["<a.> =ab"]);
    verdicts("CHECK: <[[A:.*]]>\nCHECK-NOT: [[A]]", &["<> a"], &["<a> a"]);
    verdicts("CHECK-NOT: [[UNDEFINED]]", &[], &["a"]);
    verdicts("\nCHECK: [[@LINE]] [[@LINE+1]] [[#@LINE - 2]]", &["2 3 0"], &["1 2 0"]);
}

#[test]
fn numbers_keep_their_format_and_have_any_width() {
    verdicts("CHECK: [[#%#.4X,A:]]\nCHECK: [[#A + 1]]", &["0x00FF 0x0100"], &["0x00FF 0x100", "0xFF 0x0100"]);
    verdicts("CHECK: [[#%d,A:]]\nCHECK: <[[#div(A, 2) - (1 + max(010, 0x2))]]>", &["-7 <-12>"], &["-7 <-13>"]);
    verdicts("CHECK: [[#mul(0x100000000, 0x100000000)]]", &["18446744073709551616"], &["0"]);
    verdicts("CHECK-NOT: [[#0 - 1]]", &[], &["a"]);
    verdicts("CHECK-NOT: [[#div(1, 0)]]", &[], &["a"]);
}

#[test]
fn options_change_what_matches() {
    let base = Options::default;
    assert_verdicts(Options { match_full_lines: true, ..base() }, "CHECK: a b", &["  a\tb "], &["a b c"]);
    assert_verdicts(Options { strict_whitespace: true, ..base() }, "CHECK: a b", &["a b"], &["a  b", "a\tb"]);
    assert_verdicts(Options { ignore_case: true, ..base() }, "CHECK: a{{[^b]}}", &["Ac"], &["AB"]);
    assert_verdicts(Options { implicit_check_not: strings(&["x"]), ..base() }, "CHECK: ax", &["ax"], &["xax", "axx"]);
    let options = Options { defines: strings(&["A=a", "$B=b", "#%x,$N=9+1"]), enable_var_scope: true, ..base() };
    assert_verdicts(options.clone(), "CHECK: [[A]]\nCHECK-LABEL: :\nCHECK: [[$B]][[#$N]]", &["a:ba"], &["a:b10"]);
    assert_verdicts(options, "CHECK-LABEL: :\nCHECK: [[A]]", &[], &[":a"]);
}

#[test]
fn line_ends_tabs_and_byte_order_marks_do_not_count() {
    let checks = "\u{feff}CHECK:\t{{^}}é\tb{{$}}\r\nCHECK-NEXT: c";
    verdicts(checks, &["é b\nc\n", "\u{feff}é \t b\r\nc"], &["e b\nc\n"]);
    verdicts("CHECK: \u{feff}a", &["\u{feff}a"], &["a"]);
}

#[test]
fn a_bad_directive_is_refused_at_its_place() {
    let nested = format!("CHECK: {{{{{}}}}}", "(".repeat(100_000));
    for (checks, start) in [
        ("CHECK:", "checks:1:7: error: found empty check string"),
        ("CHECK-NEXT: a", "checks:1:1: error: found 'CHECK-NEXT' without previous"),
        ("CHECK_NOT: a", "checks:1:1: error: misspelled directive 'CHECK_NOT:'"),
        ("CHECK-COUNT-0: a", "checks:1:14: error: invalid count"),
        ("CHECK-DAG-NOT: a", "checks:1:7: error: unsupported -NOT combo"),
        ("CHECK: {{a**}}", "checks:1:10: error: invalid regex: repetition-operator"),
        ("CHECK: [[a", "checks:1:8: error: Invalid substitution block"),
        ("CHECK: [[#1*2]]", "checks:1:12: error: unsupported operation '*'"),
        ("CHECK: [[#A:]] [[#A]]", "checks:1:19: error: numeric variable 'A' defined earlier"),
        ("CHECK-LABEL: [[A:a]]", "checks:1:1: error: found 'CHECK-LABEL:' with variable"),
        (&nested, "checks:1:10: error: invalid regex: parentheses nested too deeply"),
        ("nothing", "error: no check strings found with prefix 'CHECK:'"),
    ] {
        let error = Checker::new("checks", checks.as_bytes(), Options::default()).err().unwrap();
        assert!(error.to_string().starts_with(start) && error.exit_status == 2, "{error}");
    }
}

#[test]
fn no_pattern_takes_exponential_time() {
    let line = "a".repeat(20_000);
    verdicts("CHECK: {{(a*)*(a|aa)+[b]}}", &[&format!("{line}b")], &[&line]);
    verdicts("CHECK: [[A:.*]][[B:.*]]{{.*[b]}}", &[&format!("{line}b")], &[&line]);
    verdicts("CHECK-COUNT-2147483647: {{b*}}", &["a"], &[]);
    let checker = Checker::new("checks", b"CHECK-NOT: {{(((a{255}){255}){255})}}", Options::default()).unwrap();
    let outcome = checker.check("input", b"a");
    assert!(!outcome.passed && outcome.report.starts_with(b"checks:1:12: error: pattern is too complex"));
}
