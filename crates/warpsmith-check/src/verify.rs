//! Decides where in the input each directive may match, and whether it does.

use std::ops::Range;

use crate::Options;
use crate::directive::Kind;
use crate::pattern::{Attempt, Pattern};
use crate::report::Report;
use crate::script::{Check, Script};
use crate::variables::Values;

/// The reason is in the report.
pub struct Failed;

/// Labels cut the input into blocks. A failure ends its block, and a missing label ends the run.
pub fn run<'a>(script: &'a Script, input: &[u8], options: &Options, report: &mut Report<'a>) -> Result<(), Failed> {
    let mut verifier = Verifier { script, input, options, report, values: script.defined.clone() };
    let (mut start, mut outcome) = (0, Ok(()));
    for (index, checks) in script.checks.split_inclusive(|check| check.pattern.kind == Kind::Label).enumerate() {
        let end = match checks.last().map(|check| &check.pattern) {
            Some(label) if label.kind == Kind::Label => verifier.expect(label, start..input.len())?.end,
            _ => input.len(),
        };
        if index > 0 && options.enable_var_scope {
            verifier.values.forget_locals();
        }
        let block = checks.iter().try_fold(start, |position, check| verifier.check(check, position..end));
        outcome = outcome.and(block.map(drop));
        start = end;
    }
    outcome
}

/// A successful attempt, and the span that it matched.
type Found<'a> = (Range<usize>, Attempt<'a>);

struct Verifier<'a, 'run> {
    script: &'a Script,
    input: &'run [u8],
    options: &'run Options,
    report: &'run mut Report<'a>,
    values: Values,
}

impl<'a> Verifier<'a, '_> {
    /// Gives the end of the match.
    fn check(&mut self, check: &'a Check, range: Range<usize>) -> Result<usize, Failed> {
        let (mut start, mut excluded) = (range.start, Vec::from_iter(&self.script.always_excluded));
        for run in check.lead.chunk_by(|first, second| first.kind == second.kind) {
            if run[0].kind == Kind::Not {
                excluded.extend(run);
                continue;
            }
            let group = self.dag_group(run, start..range.end)?;
            self.exclude(&std::mem::take(&mut excluded), start..group.start)?;
            start = group.end;
        }
        let span = self.expect(&check.pattern, start..range.end)?;
        let allowed_breaks = match check.pattern.kind {
            Kind::Next | Kind::Empty => Some(1),
            Kind::Same => Some(0),
            _ => None,
        };
        if let Some(allowed) = allowed_breaks {
            let next_lines: Vec<usize> = line_starts(self.input, start..span.start).take(2).collect();
            if next_lines.len() != allowed {
                self.report.wrong_line(&check.pattern, start, span, &next_lines);
                return Err(Failed);
            }
        }
        self.exclude(&excluded, start..span.start)?;
        Ok(span.end)
    }

    /// Finds a pattern that has to be there. `round` counts the matches of a `-COUNT`, from 1.
    fn find(&mut self, pattern: &'a Pattern, range: Range<usize>, round: usize) -> Result<Found<'a>, Failed> {
        let attempt = pattern.search(self.input, range.clone(), &mut self.values);
        let Some(span) = attempt.span.clone() else {
            self.report.not_found(pattern, &attempt, range, round);
            return Err(Failed);
        };
        Ok((span, attempt))
    }

    /// The span from the first of the pattern's matches to the last.
    fn expect(&mut self, pattern: &'a Pattern, range: Range<usize>) -> Result<Range<usize>, Failed> {
        let count = if let Kind::Plain(count) = pattern.kind { count } else { 1 };
        let (mut whole, mut idle_rounds) = (range.start..range.start, 0);
        for round in 1..=count {
            let (span, attempt) = self.find(pattern, whole.end..range.end, round)?;
            self.report.found(pattern, &attempt, span.clone(), round);
            idle_rounds = if span.end == whole.end { idle_rounds + 1 } else { 0 };
            whole = if round == 1 { span } else { whole.start..span.end };
            // One empty match may still change a variable. After two, every further round is the same.
            if idle_rounds == 2 {
                break;
            }
        }
        Ok(whole)
    }

    /// Gives each pattern its first match that overlaps no earlier one, and returns the span of them all.
    fn dag_group(&mut self, patterns: &'a [Pattern], range: Range<usize>) -> Result<Range<usize>, Failed> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for pattern in patterns {
            let mut start = range.start;
            loop {
                let (span, attempt) = self.find(pattern, start..range.end, 1)?;
                let index = taken.partition_point(|earlier| earlier.end <= span.start);
                match taken.get(index).filter(|next| next.start < span.end && !self.options.allow_dag_overlap) {
                    Some(overlapped) => {
                        start = overlapped.end;
                        self.report.discarded(pattern, &attempt, span, overlapped.clone());
                    }
                    None => {
                        self.report.found(pattern, &attempt, span.clone(), 1);
                        taken.insert(index, span);
                        break;
                    }
                }
            }
        }
        taken.into_iter().reduce(|all, span| all.start.min(span.start)..all.end.max(span.end)).ok_or(Failed)
    }

    /// Reports every pattern that occurs, not just the first.
    fn exclude(&mut self, patterns: &[&'a Pattern], range: Range<usize>) -> Result<(), Failed> {
        let mut outcome = Ok(());
        for pattern in patterns {
            let attempt = pattern.search(self.input, range.clone(), &mut self.values);
            match attempt.span.clone() {
                Some(span) => self.report.found(pattern, &attempt, span, 1),
                None => self.report.not_found(pattern, &attempt, range.clone(), 1),
            }
            if attempt.span.is_some() || !attempt.faults.is_empty() {
                outcome = Err(Failed);
            }
        }
        outcome
    }
}

/// Where lines start within `range`. A carriage return breaks a line too, unless it is next to a newline.
fn line_starts(input: &[u8], range: Range<usize>) -> impl Iterator<Item = usize> {
    let text = &input[..range.end];
    let after = move |&from: &usize| {
        let at = from + memchr::memchr2(b'\n', b'\r', &text[from..])?;
        Some(at + if matches!(text[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]) { 2 } else { 1 })
    };
    std::iter::successors(after(&range.start), after)
}
