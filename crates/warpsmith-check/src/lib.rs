//! Matches text against the directives of a check file, as FileCheck 22 does.
//!
//! Owns the check language, its diagnostics and its lints. Knows nothing of the compiler, and reads no files.
//!
//! ```
//! use warpsmith_check::{Checker, Options};
//!
//! let checks = b"CHECK: load [[R:r[0-9]+]]\nCHECK-NEXT: store [[R]]";
//! let checker = Checker::new("copy.ll", checks, Options::default())?;
//! assert!(checker.check("copy.s", b"load r7\nstore r7\n").passed);
//! assert!(!checker.check("copy.s", b"load r7\nstore r8\n").passed);
//! # Ok::<(), warpsmith_check::Error>(())
//! ```

mod cursor;
mod defines;
mod directive;
mod dump;
mod lint;
mod numeric;
mod options;
mod pattern;
mod regex;
mod report;
mod script;
mod source;
mod variables;
mod verify;

use std::fmt;

pub use lint::{Lint, lint};
pub use options::{Dump, DumpFilter, Options, Verbosity};

use crate::report::Report;
use crate::script::Script;
use crate::source::{BYTE_ORDER_MARK, Source, without_byte_order_mark};

/// A parsed check file, which can check any number of inputs.
pub struct Checker {
    script: Script,
    options: Options,
}

pub struct Outcome {
    pub passed: bool,
    /// What FileCheck prints on standard error: the diagnostics, then the annotated input.
    pub report: Vec<u8>,
}

/// The check file or the options are not valid.
#[derive(Debug)]
pub struct Error {
    /// The diagnostic, as FileCheck prints it.
    pub report: Vec<u8>,
    /// The status with which FileCheck exits.
    pub exit_status: u8,
}

impl Checker {
    /// `name` stands for the check file in diagnostics.
    pub fn new(name: &str, text: impl Into<Vec<u8>>, options: Options) -> Result<Self, Error> {
        let text = without_byte_order_mark(text.into());
        let script = Script::parse(Source::normalized(name, text, options.strict_whitespace), &options)?;
        Ok(Self { script, options })
    }

    pub fn check(&self, name: &str, input: impl Into<Vec<u8>>) -> Outcome {
        let Self { script, options } = self;
        let input = if script.mentions(BYTE_ORDER_MARK) { input.into() } else { without_byte_order_mark(input.into()) };
        let input = Source::normalized(name, input, options.strict_whitespace);
        let mut report = Report::new(&input, options);
        let passed = verify::run(script, &input.text, options, &mut report).is_ok();
        let Report { mut text, marks, .. } = report;
        if options.dump == Dump::Always || (options.dump == Dump::OnFailure && !passed) {
            dump::write(&mut text, &input, &script.file.name, &marks, options);
        }
        Outcome { passed, report: text }
    }
}

impl Error {
    const INVALID: u8 = 2;

    fn unlocated(message: String) -> Self {
        Self { report: format!("error: {message}\n").into_bytes(), exit_status: Self::INVALID }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(String::from_utf8_lossy(&self.report).trim_end())
    }
}

impl std::error::Error for Error {}
