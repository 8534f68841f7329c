//! What FileCheck's flags control.

use crate::Error;
use crate::directive::is_word_byte;

pub(crate) const DEFAULT_PREFIX: &str = "CHECK";
const DEFAULT_COMMENT_PREFIXES: [&str; 2] = ["COM", "RUN"];

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `CHECK` if there are none.
    pub check_prefixes: Vec<String>,
    /// `COM` and `RUN` if there are none.
    pub comment_prefixes: Vec<String>,
    pub allow_unused_prefixes: bool,
    /// Patterns that must not occur between any two matches.
    pub implicit_check_not: Vec<String>,
    /// Variables, each as `NAME=TEXT` or `#FORMAT,NAME=EXPRESSION`.
    pub defines: Vec<String>,
    pub strict_whitespace: bool,
    pub match_full_lines: bool,
    pub ignore_case: bool,
    /// Forget the variables without a `$` at each label.
    pub enable_var_scope: bool,
    pub allow_dag_overlap: bool,
    pub verbosity: Verbosity,
    pub dump: Dump,
    /// By default all lines under [`Dump::Always`], and otherwise those with errors.
    pub dump_filter: Option<DumpFilter>,
    /// Lines shown on each side of those that the filter picks. Five by default.
    pub dump_context: Option<usize>,
    pub color: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verbosity {
    #[default]
    Failures,
    /// `-v`
    Matches,
    /// `-vv`
    Everything,
}

/// When the report ends with the annotated input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dump {
    Never,
    #[default]
    OnFailure,
    Always,
}

/// Which lines the annotated input shows, from the fewest to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DumpFilter {
    ErrorStarts,
    AnnotationStarts,
    Annotations,
    All,
}

/// The prefixes in force.
pub(crate) struct Prefixes<'a> {
    pub checks: Vec<&'a str>,
    pub comments: Vec<&'a str>,
}

impl Options {
    pub(crate) fn prefixes(&self) -> Result<Prefixes<'_>, Error> {
        let (mut checks, mut comments) = (Vec::new(), Vec::new());
        if self.check_prefixes.is_empty() {
            checks.push(DEFAULT_PREFIX);
        }
        if self.comment_prefixes.is_empty() {
            comments.extend(DEFAULT_COMMENT_PREFIXES);
        }
        add_prefixes("check", &self.check_prefixes, &mut checks, &comments)?;
        add_prefixes("comment", &self.comment_prefixes, &mut comments, &checks)?;
        Ok(Prefixes { checks, comments })
    }
}

fn add_prefixes<'a>(kind: &str, given: &'a [String], list: &mut Vec<&'a str>, others: &[&str]) -> Result<(), Error> {
    for prefix in given.iter().map(String::as_str) {
        let rule = if prefix.is_empty() {
            "not be the empty string".into()
        } else if !prefix.bytes().all(is_word_byte) {
            format!(
                "start with a letter and contain only alphanumeric characters, hyphens, and underscores: '{prefix}'"
            )
        } else if list.contains(&prefix) || others.contains(&prefix) {
            format!("be unique among check and comment prefixes: '{prefix}'")
        } else {
            list.push(prefix);
            continue;
        };
        return Err(Error::unlocated(format!("supplied {kind} prefix must {rule}")));
    }
    Ok(())
}
