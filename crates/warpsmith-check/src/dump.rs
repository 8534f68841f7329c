//! Prints the input with the marks of the directives under its lines.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::directive::Kind;
use crate::pattern::Origin;
use crate::report::{Finding, Mark};
use crate::source::{Source, Style};
use crate::{Dump, DumpFilter, Options, Verbosity};

const DEFAULT_CONTEXT: usize = 5;
/// The rows of dots that stand for hidden lines. Lines that take no more room than that are shown.
const ELLIPSIS_ROWS: usize = 3;

/// The part of a mark that lies on one line.
struct Annotation<'a> {
    mark: &'a Mark<'a>,
    label: &'a str,
    line: usize,
    columns: Range<usize>,
    is_first: bool,
}

pub fn write(out: &mut Vec<u8>, input: &Source, check_file: &str, marks: &[Mark], options: &Options) {
    let labels = labels(marks);
    let mut annotations: Vec<_> =
        marks.iter().zip(&labels).flat_map(|(mark, label)| split(mark, label, input)).collect();
    annotations.sort_by_key(|annotation| annotation.line);
    let mut lines: Vec<&[u8]> = input.text.split_inclusive(|&byte| byte == b'\n').collect();
    let widest = labels.iter().map(String::len).fold(lines.len().to_string().len(), usize::max);
    // A mark at the very end of the input lies on a line of its own.
    lines.resize(lines.len().max(annotations.last().map_or(0, |last| last.line + 1)), b"");

    let heading = format!("\nInput file: {}\nCheck file: {check_file}\n\n", input.name);
    out.extend(heading.bytes());
    out.extend(b"-dump-input=help explains the following input dump.\n\nInput was:\n<<<<<<\n");
    let mut printer = Printer { out, options, margin: widest + 3 };
    let within = |lines: Range<usize>| {
        let [start, end] = [lines.start, lines.end].map(|line| annotations.partition_point(|it| it.line < line));
        &annotations[start..end]
    };
    let mut start = 0;
    for run in shown_lines(lines.len(), &annotations, options).chunk_by(|first, second| first == second) {
        let numbers = start..start + run.len();
        start = numbers.end;
        if run[0] || run.len() + within(numbers.clone()).len() <= ELLIPSIS_ROWS {
            numbers.for_each(|line| printer.line(line, lines[line], within(line..line + 1)));
        } else {
            printer.ellipsis();
        }
    }
    out.extend(b">>>>>>\n");
}

/// Such as `next:12`, or `next:12'0` if the pattern has several marks.
fn labels(marks: &[Mark]) -> Vec<String> {
    let key = |mark: &Mark| (mark.pattern.origin, mark.pattern.kind == Kind::EndOfInput);
    let mut tallies: FxHashMap<_, Range<usize>> = FxHashMap::default();
    marks.iter().for_each(|mark| tallies.entry(key(mark)).or_default().end += 1);
    let label = |mark: &Mark| {
        let kind = match mark.pattern.kind {
            Kind::EndOfInput => "eof".into(),
            kind => kind.suffix().unwrap_or("check").to_lowercase(),
        };
        let place = match mark.pattern.origin {
            Origin::Line(line) => format!("{kind}:{line}"),
            Origin::Flag(number) => format!("{kind}:imp{number}"),
        };
        let index = tallies.get_mut(&key(mark)).filter(|tally| tally.end > 1).and_then(Iterator::next);
        index.map_or(place.clone(), |index| format!("{place}'{index}"))
    };
    marks.iter().map(label).collect()
}

fn split<'a>(mark: &'a Mark, label: &'a str, input: &Source) -> impl Iterator<Item = Annotation<'a>> + use<'a> {
    let ((first, start), (last, end)) = (input.locate(mark.span.start), input.locate(mark.span.end));
    (first..=last).filter(move |&line| line == first || line < last || end > 0).map(move |line| {
        let columns = if line == first { start } else { 0 }..if line == last { end } else { usize::MAX };
        Annotation { mark, label, line, columns, is_first: line == first }
    })
}

fn shown_lines(count: usize, annotations: &[Annotation], options: &Options) -> Vec<bool> {
    let default = if options.dump == Dump::Always { DumpFilter::All } else { DumpFilter::ErrorStarts };
    let (filter, context) = (options.dump_filter.unwrap_or(default), options.dump_context.unwrap_or(DEFAULT_CONTEXT));
    let is_picked = |annotation: &&Annotation| match filter {
        DumpFilter::ErrorStarts => annotation.is_first && annotation.mark.finding.is_error(),
        DumpFilter::AnnotationStarts => annotation.is_first,
        DumpFilter::Annotations | DumpFilter::All => true,
    };
    let (mut shown, mut done) = (vec![filter == DumpFilter::All; count], 0);
    for &Annotation { line, .. } in annotations.iter().filter(is_picked) {
        let end = count.min((line + 1).saturating_add(context));
        shown[line.saturating_sub(context).max(done)..end].fill(true);
        done = end;
    }
    shown
}

fn appearance(finding: Finding) -> (char, Style, &'static str) {
    match finding {
        Finding::Match => ('^', Style::GREEN, ""),
        Finding::ExcludedMatch => ('!', Style::RED, "error: no match expected"),
        Finding::WrongLine => ('!', Style::RED, "error: match on wrong line"),
        Finding::Overlap => ('!', Style::CYAN, "discard: overlaps earlier match"),
        Finding::Absent => ('X', Style::GREEN, ""),
        Finding::Missing => ('X', Style::RED, "error: no match found"),
        Finding::InvalidPattern => ('X', Style::RED, "error: match failed for invalid pattern"),
        Finding::Resemblance => ('?', Style::MAGENTA, "possible intended match"),
    }
}

struct Printer<'a> {
    out: &'a mut Vec<u8>,
    options: &'a Options,
    margin: usize,
}

impl Printer<'_> {
    fn ellipsis(&mut self) {
        let dots = format!("{:>1$}\n", ".", self.margin).repeat(ELLIPSIS_ROWS);
        Style::GREY.paint(self.out, self.options.color, dots);
    }

    fn line(&mut self, index: usize, text: &[u8], annotations: &[Annotation]) {
        let color = self.options.color;
        Style::GREY.paint(self.out, color, format!("{:>1$}: ", index + 1, self.margin));
        // The newline shows as a space, so that a mark can stand under it.
        let text: Vec<u8> = text.iter().map(|&byte| if byte == b'\n' { b' ' } else { byte }).collect();
        if color && self.options.verbosity > Verbosity::Failures {
            self.highlight_unmatched(&text, annotations);
        } else {
            self.out.extend(&text);
        }
        self.out.push(b'\n');
        annotations.iter().for_each(|annotation| self.annotation(annotation, text.len()));
    }

    fn highlight_unmatched(&mut self, text: &[u8], annotations: &[Annotation]) {
        let is_matched =
            |column| annotations.iter().any(|it| it.mark.finding == Finding::Match && it.columns.contains(&column));
        let cells: Vec<(bool, u8)> =
            text.iter().enumerate().map(|(column, &byte)| (is_matched(column), byte)).collect();
        for run in cells.chunk_by(|first, second| first.0 == second.0) {
            Style::ON_CYAN.paint(self.out, !run[0].0, Vec::from_iter(run.iter().map(|&(_, byte)| byte)));
        }
    }

    fn annotation(&mut self, annotation: &Annotation, width: usize) {
        let Annotation { mark, label, columns, is_first, .. } = annotation;
        let (lead, style, words) = appearance(mark.finding);
        let (lead, note) = match &mark.note {
            _ if !is_first => ('~', ""),
            Some(note) => (if mark.span.is_empty() { ' ' } else { lead }, note.as_str()),
            None => (lead, words),
        };
        let tail = "~".repeat(columns.end.min(width).saturating_sub(columns.start + 1));
        let mut row = format!("{}{lead}{tail}", " ".repeat(columns.start));
        if !note.is_empty() {
            row.extend([&" ".repeat(width.saturating_sub(row.len()) + 1), note]);
        }
        style.paint(self.out, self.options.color, format!("{label:0$}  {row}\n", self.margin));
    }
}
