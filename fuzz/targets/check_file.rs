//! A byte of options, a check file, and then the input to check, behind a zero byte.
#![no_main]

use warpsmith_check::{Checker, Options, Verbosity, lint};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [flags, data @ ..] = data else { return };
    let has = |bit: u8| flags >> bit & 1 == 1;
    let options = Options {
        strict_whitespace: has(0),
        match_full_lines: has(1),
        ignore_case: has(2),
        enable_var_scope: has(3),
        allow_dag_overlap: has(4),
        verbosity: if has(5) { Verbosity::Everything } else { Verbosity::Failures },
        ..Options::default()
    };
    let mut halves = data.splitn(2, |&byte| byte == 0);
    let script = halves.next().unwrap_or_default();
    _ = lint("script", script, &options);
    if let Ok(checker) = Checker::new("script", script, options) {
        checker.check("input", halves.next().unwrap_or(script));
    }
});
