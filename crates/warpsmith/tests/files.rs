//! Runs the file tests under `tests/` in the workspace's root.
//!
//! Each `; RUN: warpsmith ARGS | FileCheck %s [--check-prefixes=A,B]` line is a test, where `%s` is the file. The output
//! is matched as FileCheck would, for the directives `CHECK`, `-LABEL`, `-NEXT` and `-NOT`, with `{{regex}}`,
//! `[[NAME:regex]]` and `[[NAME]]`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Arguments, Failed, Trial};
use regex_lite::Regex;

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
            let (path, text) = (path.clone(), text.clone());
            trials.push(Trial::test(format!("{name}#{}", index + 1), move || run(&path, &text, &command)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn run(path: &Path, text: &str, command: &str) -> Result<(), Failed> {
    let (tool, checker) = command.split_once(" | FileCheck %s").ok_or("a RUN line pipes into `FileCheck %s`")?;
    let words = tool.strip_prefix("warpsmith ").ok_or("a RUN line starts with `warpsmith`")?.split_whitespace();
    let args = words.map(|word| if word == "%s" { path.as_os_str() } else { word.as_ref() });
    let output = Command::new(env!("CARGO_BIN_EXE_warpsmith")).args(args).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let prefixes = checker.trim().strip_prefix("--check-prefixes=").unwrap_or("CHECK").replace(',', "|");
    let directive = Regex::new(&format!(r"(?m)^\s*; (?:{prefixes})(-\w+)?: (.*)"))?;
    let directives: Vec<(&str, &str)> = directive
        .captures_iter(text)
        .map(|it| (it.get(1).map_or("", |kind| kind.as_str()), it.get(2).unwrap().as_str()))
        .collect();
    let output = Regex::new(r"[ \t]+")?.replace_all(&String::from_utf8_lossy(&output.stdout), " ").into_owned();
    check(&directives, &output).map_err(|problem| format!("{problem}, in:\n{output}").into())
}

/// Labels cut the output into stretches, and each stretch is matched alone.
fn check(directives: &[(&str, &str)], output: &str) -> Result<(), String> {
    let mut matcher = Matcher::default();
    let (mut rest, mut groups) = (output, directives.split_inclusive(|&(kind, _)| kind == "-LABEL").peekable());
    groups.peek().ok_or("there is nothing to check")?;
    for group in groups {
        let end = match *group {
            [.., ("-LABEL", label)] => matcher.regex(label).find(rest).ok_or(format!("no label `{label}`"))?.end(),
            _ => rest.len(),
        };
        matcher.check_stretch(group, &rest[..end])?;
        rest = &rest[end..];
    }
    Ok(())
}

#[derive(Default)]
struct Matcher {
    variables: HashMap<String, String>,
}

impl Matcher {
    fn regex(&self, pattern: &str) -> Regex {
        let special = Regex::new(r"\{\{([^{].*?)\}\}|\[\[(\w+)(?::((?:\[[^\]]*\]|[^\]])*))?\]\]").unwrap();
        let (mut regex, mut done) = (String::from("(?m)"), 0);
        for found in special.captures_iter(pattern) {
            let whole = found.get(0).unwrap();
            regex += &regex_lite::escape(&pattern[std::mem::replace(&mut done, whole.end())..whole.start()]);
            regex += &match (found.get(1), found.get(3)) {
                (Some(inner), _) => format!("(?:{})", inner.as_str()),
                (_, Some(inner)) => format!("(?<{}>{})", &found[2], inner.as_str()),
                _ => regex_lite::escape(&self.variables[&found[2]]),
            };
        }
        Regex::new(&(regex + &regex_lite::escape(&pattern[done..]))).unwrap()
    }

    fn check_stretch(&mut self, directives: &[(&str, &str)], mut rest: &str) -> Result<(), String> {
        let mut forbidden = Vec::new();
        for &(kind, pattern) in directives {
            let regex = self.regex(pattern);
            if kind == "-NOT" {
                forbidden.push(regex);
                continue;
            }
            let found = regex.captures(rest).ok_or(format!("`{pattern}` is missing"))?;
            let (skipped, whole) = (&rest[..found.get(0).unwrap().start()], found.get(0).unwrap());
            match kind {
                "-NEXT" if skipped.matches('\n').count() != 1 => {
                    return Err(format!("`{pattern}` is not on the next line"));
                }
                "" | "-LABEL" | "-NEXT" => forbid(forbidden.drain(..), skipped)?,
                _ => return Err(format!("there is no directive `{kind}`")),
            }
            self.variables.extend(regex.capture_names().flatten().map(|name| (name.into(), found[name].into())));
            rest = &rest[whole.end()..];
        }
        forbid(forbidden.into_iter(), rest)
    }
}

fn forbid(mut patterns: impl Iterator<Item = Regex>, text: &str) -> Result<(), String> {
    patterns.find(|pattern| pattern.is_match(text)).map_or(Ok(()), |pattern| Err(format!("`{pattern}` is there")))
}
