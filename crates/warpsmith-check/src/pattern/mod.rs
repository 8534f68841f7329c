//! What a directive looks for, and the search for it.

mod parse;
mod resemblance;

use std::ops::Range;
use std::sync::Arc;

pub use self::parse::Context;
use crate::cursor::Fault;
use crate::directive::Kind;
use crate::numeric::{Expression, Format};
use crate::regex::{self, Node, Query, TooComplex};
use crate::source::Source;
use crate::variables::{self, Values};

pub struct Pattern {
    pub kind: Kind,
    pub prefix: Arc<str>,
    pub source: Arc<Source>,
    /// Where the pattern starts in `source`.
    pub at: usize,
    pub origin: Origin,
    is_literal: bool,
    ignores_case: bool,
    nodes: Vec<Node>,
    /// One for each hole among the nodes.
    substitutions: Vec<Substitution>,
    captures: Vec<Capture>,
    /// The pattern written as one regular expression, or its text if it needs none.
    spelling: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    Line(usize),
    /// Which `--implicit-check-not` flag it is, from 1.
    Flag(usize),
}

struct Substitution {
    /// The variable's name, or the numeric block.
    text: String,
    at: usize,
    number: Option<(Expression, Format)>,
}

struct Capture {
    name: String,
    group: usize,
    /// `None` for a string.
    format: Option<Format>,
}

/// The result of one search. Positions are offsets in the whole input.
#[derive(Default)]
pub struct Attempt<'a> {
    pub span: Option<Range<usize>>,
    /// Why no search was possible.
    pub faults: Vec<Fault>,
    pub captured: Vec<(&'a str, Range<usize>)>,
    substituted: Vec<Option<Vec<u8>>>,
}

impl Pattern {
    /// The directive as messages name it, such as `CHECK-NEXT`.
    pub fn title(&self) -> String {
        let modifier = if self.is_literal { "{LITERAL}" } else { "" };
        match (self.kind, self.kind.suffix()) {
            (Kind::EndOfInput, _) => "implicit EOF".into(),
            (_, Some(suffix)) => format!("{}-{suffix}{modifier}", self.prefix),
            (_, None) => format!("{}{modifier}", self.prefix),
        }
    }

    /// Looks within `range`, and on a match gives the variables that it defines their values.
    pub fn search(&self, input: &[u8], range: Range<usize>, values: &mut Values) -> Attempt<'_> {
        let mut attempt = Attempt::default();
        if self.kind == Kind::EndOfInput {
            attempt.span = Some(range.end..range.end);
            return attempt;
        }
        for substitution in &self.substitutions {
            attempt.substituted.push(substitution.value(values).map_err(|faults| attempt.faults.extend(faults)).ok());
        }
        let Some(holes) = attempt.substituted.iter().cloned().collect::<Option<Vec<_>>>() else { return attempt };
        // To FileCheck a pattern of nothing but empty variables is an empty regular expression, which matches nowhere.
        if holes.iter().all(Vec::is_empty) && self.nodes.iter().all(|node| matches!(node, Node::Hole(_))) {
            return attempt;
        }
        let (ignores_case, needs_groups) = (self.ignores_case, !self.captures.is_empty());
        let query = Query { nodes: &self.nodes, holes: &holes, ignores_case, needs_groups };
        let in_input = |span: Range<usize>| range.start + span.start..range.start + span.end;
        match regex::find(&query, &input[range.clone()]) {
            Err(TooComplex) => attempt.faults.push(Fault::new(self.at, "pattern is too complex to match: simplify it")),
            Ok(None) => {}
            Ok(Some(found)) => {
                for capture in &self.captures {
                    let span = in_input(found.group(capture.group));
                    capture.assign(&input[span.clone()], values);
                    attempt.captured.push((&capture.name, span));
                }
                // An empty line is found by the newline before it, which is no part of the match.
                let skipped = usize::from(self.kind == Kind::Empty);
                attempt.span = Some(in_input(found.span.start + skipped..found.span.end));
            }
        }
        attempt
    }

    /// A sentence for each substitution that had a value.
    pub fn explain(&self, attempt: &Attempt) -> Vec<String> {
        let pairs = self.substitutions.iter().zip(&attempt.substituted);
        pairs
            .filter_map(|(it, value)| Some(format!("with \"{}\" equal to {}", it.text, quote(value.as_ref()?))))
            .collect()
    }
}

impl Substitution {
    fn value(&self, values: &Values) -> Result<Vec<u8>, Vec<Fault>> {
        match &self.number {
            None => {
                values.strings.get(&self.text).cloned().ok_or_else(|| vec![variables::undefined(&self.text, self.at)])
            }
            Some((expression, format)) => {
                let spelled = format.spell(&expression.evaluate(values)?);
                spelled.map(String::into_bytes).ok_or_else(|| vec![expression.overflow()])
            }
        }
    }
}

impl Capture {
    fn assign(&self, text: &[u8], values: &mut Values) {
        match self.format {
            None => _ = values.strings.insert(self.name.clone(), text.to_vec()),
            Some(format) => values.numbers.extend(format.read(text).map(|value| (self.name.clone(), value))),
        }
    }
}

fn quote(value: &[u8]) -> String {
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'"';
    if value.iter().all(|&byte| is_plain(byte)) {
        return format!("\"{}\"", String::from_utf8_lossy(value));
    }
    let escape = |&byte: &u8| match byte {
        b'\\' | b'"' | b'\t' | b'\n' => byte.escape_ascii().to_string(),
        _ if is_plain(byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\" (escaped value)", value.iter().map(escape).collect::<String>())
}
