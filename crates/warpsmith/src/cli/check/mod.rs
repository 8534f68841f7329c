//! `warpsmith check`: the checker behind FileCheck's command line, with its messages and exit statuses.

mod flags;

use std::ffi::OsString;
use std::path::Path;

use anyhow::ensure;
use warpsmith_check::{Checker, Error};
use warpsmith_llvm::MAX_INPUT_BYTES;

use self::flags::{Request, Settings};
use crate::cli::SUCCESS;
use crate::cli::files::{self, say};

const HELP: &str = include_str!("help.txt");
const DUMP_HELP: &str = include_str!("dump_help.txt");
const VERSION: &str =
    concat!("warpsmith ", env!("CARGO_PKG_VERSION"), ", standing in for the FileCheck of\n  LLVM version 22.1.0\n");

/// A check failed, or a flag is not understood.
const FAILED: u8 = 1;
/// There was nothing valid to check.
const INVALID: u8 = 2;

pub fn main(arguments: Vec<OsString>) -> u8 {
    let print = |text: &str| {
        let written = files::print(text.as_bytes());
        written.map_err(|error| failure(INVALID, format!("error: {error:#}")))
    };
    let outcome = match flags::parse(&arguments) {
        Err(error) => Err(failure(FAILED, format!("FileCheck: {error:#}"))),
        Ok(Request::Help) => print(HELP),
        Ok(Request::DumpHelp) => print(DUMP_HELP),
        Ok(Request::Version) => print(VERSION),
        Ok(Request::Run(settings)) if settings.check_files.is_empty() => {
            Err(failure(INVALID, "<check-file> not specified".into()))
        }
        Ok(Request::Run(settings)) if settings.lints => lint(&settings),
        Ok(Request::Run(settings)) => check(*settings, &arguments),
    };
    match outcome {
        Ok(()) => SUCCESS,
        Err(Error { report, exit_status }) => {
            say(&report);
            exit_status
        }
    }
}

fn failure(exit_status: u8, message: String) -> Error {
    Error { report: (message + "\n").into_bytes(), exit_status }
}

fn read(role: &str, path: &Path) -> Result<Vec<u8>, Error> {
    let mut text = Vec::new();
    let outcome = files::read(path, &mut text).and_then(|()| {
        ensure!(text.len() <= MAX_INPUT_BYTES, "it is larger than {MAX_INPUT_BYTES} bytes");
        Ok(text)
    });
    outcome.map_err(|error| {
        failure(INVALID, format!("Could not open {role} file '{}': {}", path.display(), error.root_cause()))
    })
}

fn check(settings: Settings, arguments: &[OsString]) -> Result<(), Error> {
    let Settings { check_files, input, allows_empty, options, .. } = settings;
    if let Some(message) = options.defines.iter().find_map(|define| malformed(define)) {
        return Err(failure(INVALID, message));
    }
    let checker = Checker::new(&files::name(&check_files[0]), read("check", &check_files[0])?, options)?;
    let (name, text) = (files::name(&input), read("input", &input)?);
    if text.is_empty() && !allows_empty {
        let flags = arguments.join(" ".as_ref());
        let command = format!("FileCheck command line:  FileCheck {}", flags.display());
        return Err(failure(INVALID, format!("FileCheck error: '{name}' is empty.\n{command}")));
    }
    let outcome = checker.check(&name, text);
    if !outcome.passed {
        return Err(Error { report: outcome.report, exit_status: FAILED });
    }
    say(&outcome.report);
    Ok(())
}

fn malformed(define: &str) -> Option<String> {
    let missing = match define.find('=') {
        None => "equal sign",
        Some(0) => "variable name",
        Some(_) => return None,
    };
    Some(format!("Missing {missing} in command-line definition '-D{define}'"))
}

/// A file that cannot be read does not hide the findings in the others.
fn lint(settings: &Settings) -> Result<(), Error> {
    let mut all = Error { report: Vec::new(), exit_status: FAILED };
    for path in &settings.check_files {
        match read("check", path) {
            Ok(text) => {
                let lints = warpsmith_check::lint(&files::name(path), &text, &settings.options)?;
                all.report.extend(lints.into_iter().flat_map(|lint| lint.report));
            }
            Err(unread) => {
                all.report.extend(unread.report);
                all.exit_status = unread.exit_status;
            }
        }
    }
    if all.report.is_empty() { Ok(()) } else { Err(all) }
}
