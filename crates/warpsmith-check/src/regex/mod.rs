//! POSIX extended regular expressions over bytes, with back-references.
//!
//! The usual crates do not fit. They pick the first alternative where POSIX picks the longest, have no
//! back-references, and spend longer on compiling a pattern than a check file spends on its one search.

mod class;
mod program;
mod search;
mod syntax;

use std::ops::Range;

use memchr::memmem;

pub use self::class::ByteSet;
use self::program::Program;
pub use self::syntax::parse;

#[derive(Clone)]
pub enum Node {
    Text(Vec<u8>),
    /// The text with this index among those given to [`find`].
    Hole(usize),
    Set(ByteSet),
    Anchor(Anchor),
    /// Numbered from 1, in the order of the opening parentheses.
    Group {
        number: usize,
        branches: Vec<Vec<Node>>,
    },
    Repeat {
        node: Box<Node>,
        min: usize,
        max: Option<usize>,
    },
    BackReference(usize),
}

#[derive(Clone, Copy)]
pub enum Anchor {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

pub struct Match {
    pub span: Range<usize>,
    /// Where each group starts and ends, two to a group.
    bounds: Vec<usize>,
}

/// The search would take too much time or memory.
pub struct TooComplex;

pub struct Query<'a> {
    pub nodes: &'a [Node],
    pub holes: &'a [Vec<u8>],
    pub ignores_case: bool,
    /// Whether [`Match::group`] will be called.
    pub needs_groups: bool,
}

impl Match {
    /// The span of a group that is inside no other.
    pub fn group(&self, number: usize) -> Range<usize> {
        self.bounds[2 * number]..self.bounds[2 * number + 1]
    }
}

/// The longest of the matches that start first. The ends of `text` count as ends of lines.
pub fn find(query: &Query, text: &[u8]) -> Result<Option<Match>, TooComplex> {
    match query.nodes {
        [Node::Text(fixed)] if !query.ignores_case => {
            Ok(memmem::find(text, fixed).map(|start| Match { span: start..start + fixed.len(), bounds: Vec::new() }))
        }
        _ => search::find(&Program::compile(query)?, query, text),
    }
}
