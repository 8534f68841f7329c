//! `check`.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use warpsmith_check::{Checker, Options};

use crate::{bytes_of, detached, exception};

/// Stands for the directives in a report.
const CHECKS: &str = "<checks>";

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
    let failure = detached(py, "CheckError", || match Checker::new(CHECKS, checks, options) {
        Ok(checker) => Some(checker.check("<input>", text)).filter(|it| !it.passed).map(|it| it.report),
        Err(error) => Some(error.report),
    })?;
    failure.map_or(Ok(()), |report| Err(check_error(py, String::from_utf8_lossy(&report).trim_end())))
}

fn check_error(py: Python<'_>, report: &str) -> PyErr {
    exception(py, "CheckError", report.into(), |it| {
        let headline = report.lines().next().and_then(|line| line.split_once("error: "));
        let Some((place, message)) = headline else { return Ok(()) };
        let (line, column) = place_in_checks(place).unzip();
        it.setattr("message", message)?;
        it.setattr("line", line)?;
        it.setattr("column", column)
    })
}

/// Reads FileCheck's `FILE:LINE:COLUMN: `. A fault may also be in an option, or have no place.
fn place_in_checks(place: &str) -> Option<(usize, usize)> {
    let (line, column) = place.strip_prefix(CHECKS)?.trim_matches([':', ' ']).split_once(':')?;
    line.parse().ok().zip(column.parse().ok())
}
