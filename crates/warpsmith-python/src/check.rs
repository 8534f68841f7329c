//! `check`.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use warpsmith_check::{Checker, Options};

use crate::{bytes_of, exception};

/// Matches `text` against the directives in `checks`, as FileCheck does. Raises `CheckError` with FileCheck's report.
#[pyfunction]
#[pyo3(signature = (
    checks, text, *, prefixes = Vec::new(), defines = None, implicit_check_not = Vec::new(),
    match_full_lines = false, strict_whitespace = false, ignore_case = false,
))]
#[expect(clippy::too_many_arguments, reason = "they are keywords")]
pub fn check(
    checks: &Bound<'_, PyAny>,
    text: &Bound<'_, PyAny>,
    prefixes: Vec<String>,
    defines: Option<&Bound<'_, PyDict>>,
    implicit_check_not: Vec<String>,
    match_full_lines: bool,
    strict_whitespace: bool,
    ignore_case: bool,
) -> PyResult<()> {
    let (py, checks, text) = (checks.py(), bytes_of(checks)?, bytes_of(text)?);
    let options = Options {
        check_prefixes: prefixes,
        defines: defines.into_iter().flatten().map(|(name, value)| format!("{name}={value}")).collect(),
        implicit_check_not,
        match_full_lines,
        strict_whitespace,
        ignore_case,
        ..Options::default()
    };
    let failure = py.detach(|| match Checker::new("<checks>", checks, options) {
        Ok(checker) => Some(checker.check("<input>", text)).filter(|it| !it.passed).map(|it| it.report),
        Err(error) => Some(error.report),
    });
    let raise =
        |report: Vec<u8>| exception(py, "CheckError", String::from_utf8_lossy(&report).trim_end().into(), |_| Ok(()));
    failure.map(raise).map_or(Ok(()), Err)
}
