//! Words the result of each search, as a message and as marks for the annotated input.

use std::ops::Range;

use crate::directive::Kind;
use crate::pattern::{Attempt, Pattern};
use crate::source::{Severity, Source};
use crate::{Dump, Options, Verbosity};

pub struct Report<'a> {
    input: &'a Source,
    options: &'a Options,
    pub text: Vec<u8>,
    pub marks: Vec<Mark<'a>>,
}

pub struct Mark<'a> {
    pub pattern: &'a Pattern,
    pub finding: Finding,
    pub span: Range<usize>,
    /// Takes the place of the finding's own words.
    pub note: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Finding {
    Match,
    ExcludedMatch,
    WrongLine,
    Overlap,
    /// A `-NOT` pattern is absent, as it should be.
    Absent,
    Missing,
    InvalidPattern,
    Resemblance,
}

impl Finding {
    pub fn is_error(self) -> bool {
        !matches!(self, Finding::Match | Finding::Overlap | Finding::Absent)
    }
}

impl<'a> Report<'a> {
    pub fn new(input: &'a Source, options: &'a Options) -> Self {
        Self { input, options, text: Vec::new(), marks: Vec::new() }
    }

    pub fn found(&mut self, pattern: &'a Pattern, attempt: &Attempt, span: Range<usize>, round: usize) {
        let (finding, needed) = match pattern.kind {
            Kind::Not => (Finding::ExcludedMatch, Verbosity::Failures),
            Kind::EndOfInput => (Finding::Match, Verbosity::Everything),
            _ => (Finding::Match, Verbosity::Matches),
        };
        if self.options.verbosity < needed {
            return;
        }
        self.mark(pattern, finding, span.clone(), None);
        if self.prints(finding) {
            self.headline(pattern, finding, "found", round);
            self.note(span.clone(), "found here");
        }
        for sentence in pattern.explain(attempt) {
            self.remark(pattern, finding, span.start..span.start, sentence);
        }
        for (name, span) in &attempt.captured {
            self.remark(pattern, finding, span.clone(), format!("captured var \"{name}\""));
        }
    }

    pub fn not_found(&mut self, pattern: &'a Pattern, attempt: &Attempt, range: Range<usize>, round: usize) {
        let finding = match pattern.kind {
            _ if !attempt.faults.is_empty() => Finding::InvalidPattern,
            Kind::Not if self.options.verbosity < Verbosity::Everything => return,
            Kind::Not => Finding::Absent,
            _ => Finding::Missing,
        };
        let start = range.start..range.start;
        self.mark(pattern, finding, range.clone(), None);
        for fault in &attempt.faults {
            self.at_pattern(pattern, fault.at, Severity::Error, &fault.message);
            self.mark(pattern, finding, start.clone(), Some(fault.message.clone()));
        }
        if attempt.faults.is_empty() && self.prints(finding) {
            self.headline(pattern, finding, "not found", round);
            self.note(start.clone(), "scanning from here");
        }
        for sentence in pattern.explain(attempt) {
            self.remark(pattern, finding, start.clone(), sentence);
        }
        if pattern.kind != Kind::Not
            && let Some(offset) = pattern.closest(&self.input.text[range.clone()])
        {
            let guess = range.start + offset..range.start + offset;
            self.mark(pattern, Finding::Resemblance, guess.clone(), None);
            self.note(guess, "possible intended match here");
        }
    }

    /// A `-DAG` pattern matched at `span`, where `earlier` had been taken.
    pub fn discarded(&mut self, pattern: &'a Pattern, attempt: &Attempt, span: Range<usize>, earlier: Range<usize>) {
        if self.options.verbosity < Verbosity::Everything {
            return;
        }
        let first = self.marks.len();
        self.found(pattern, attempt, span, 1);
        self.marks[first..].iter_mut().for_each(|mark| mark.finding = Finding::Overlap);
        if self.prints(Finding::Overlap) {
            self.note(earlier, "match discarded, overlaps earlier DAG match here");
        }
    }

    /// `next_lines` holds the starts of the first lines between the previous match's end and `span`.
    pub fn wrong_line(&mut self, pattern: &'a Pattern, previous_end: usize, span: Range<usize>, next_lines: &[usize]) {
        let (suffix, is_same) = (pattern.kind.suffix().unwrap_or_default(), pattern.kind == Kind::Same);
        let problem = match next_lines {
            _ if is_same => "is not on the same line as the previous match",
            [] => "is on the same line as previous match",
            _ => "is not on the line after the previous match",
        };
        self.at_pattern(pattern, pattern.at, Severity::Error, &format!("{}-{suffix}: {problem}", pattern.prefix));
        self.note(span.start..span.start, "'next' match was here");
        self.note(previous_end..previous_end, "previous match ended here");
        if !is_same && let Some(&line) = next_lines.first() {
            self.note(line..line, "non-matching line after previous match is here");
        }
        if self.options.verbosity == Verbosity::Failures {
            self.mark(pattern, Finding::WrongLine, span, None);
        }
        let own = self.marks.iter_mut().rev().take_while(|mark| mark.pattern.origin == pattern.origin);
        own.for_each(|mark| mark.finding = Finding::WrongLine);
    }

    /// What is not an error appears in the annotated input instead, if there may be one.
    fn prints(&self, finding: Finding) -> bool {
        finding.is_error() || self.options.dump == Dump::Never
    }

    fn mark(&mut self, pattern: &'a Pattern, finding: Finding, span: Range<usize>, note: Option<String>) {
        self.marks.push(Mark { pattern, finding, span, note });
    }

    fn remark(&mut self, pattern: &'a Pattern, finding: Finding, span: Range<usize>, sentence: String) {
        if self.prints(finding) {
            self.note(span.clone(), &sentence);
        }
        self.mark(pattern, finding, span, Some(sentence));
    }

    fn headline(&mut self, pattern: &Pattern, finding: Finding, outcome: &str, round: usize) {
        let role = if pattern.kind == Kind::Not { "excluded" } else { "expected" };
        let mut message = format!("{}: {role} string {outcome} in input", pattern.title());
        if let Kind::Plain(count @ 2..) = pattern.kind {
            message += &format!(" ({round} out of {count})");
        }
        let severity = if finding.is_error() { Severity::Error } else { Severity::Remark };
        self.at_pattern(pattern, pattern.at, severity, &message);
    }

    fn at_pattern(&mut self, pattern: &Pattern, at: usize, severity: Severity, message: &str) {
        pattern.source.point(&mut self.text, self.options.color, at..at, severity, message);
    }

    fn note(&mut self, span: Range<usize>, message: &str) {
        self.input.point(&mut self.text, self.options.color, span, Severity::Note, message);
    }
}
