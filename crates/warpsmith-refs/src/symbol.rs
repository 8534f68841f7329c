//! A symbol, and where it stands as a whole identifier.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use grep_matcher::{LineMatchKind, LineTerminator, Match, Matcher, NoCaptures, NoError};
use memchr::memmem::Finder;

const MAX_CHAR_BYTES: usize = 4;

#[derive(Clone, Debug)]
pub struct Symbol {
    text: String,
    finder: Box<Finder<'static>>,
}

#[derive(Debug)]
pub struct InvalidSymbol;

impl FromStr for Symbol {
    type Err = InvalidSymbol;

    fn from_str(text: &str) -> Result<Self, InvalidSymbol> {
        if text.is_empty() || text.contains(|it: char| it.is_whitespace() || it.is_control()) {
            return Err(InvalidSymbol);
        }
        Ok(Self { text: text.into(), finder: Box::new(Finder::new(text).into_owned()) })
    }
}

impl Symbol {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The first occurrence at or after `from` that does not run on into a longer identifier.
    pub fn find(&self, text: &[u8], mut from: usize) -> Option<Range<usize>> {
        loop {
            let start = from + self.finder.find(&text[from..])?;
            let end = start + self.text.len();
            let before = String::from_utf8_lossy(&text[start.saturating_sub(MAX_CHAR_BYTES)..start]);
            let after = String::from_utf8_lossy(&text[end..text.len().min(end + MAX_CHAR_BYTES)]);
            let joins =
                |left: &str, right: &str| left.ends_with(is_in_identifier) && right.starts_with(is_in_identifier);
            if !joins(&before, &self.text) && !joins(&self.text, &after) {
                return Some(start..end);
            }
            from = start + 1;
        }
    }
}

/// A byte that is not UTF-8 is taken for an accented letter in an older encoding.
fn is_in_identifier(character: char) -> bool {
    unicode_ident::is_xid_continue(character) || character == char::REPLACEMENT_CHARACTER
}

impl Matcher for Symbol {
    type Captures = NoCaptures;
    type Error = NoError;

    fn find_at(&self, text: &[u8], from: usize) -> Result<Option<Match>, NoError> {
        Ok(Symbol::find(self, text, from).map(|span| Match::new(span.start, span.end)))
    }

    fn new_captures(&self) -> Result<NoCaptures, NoError> {
        Ok(NoCaptures::new())
    }

    /// With these two the searcher scans a whole buffer at once, and not line by line.
    fn line_terminator(&self) -> Option<LineTerminator> {
        Some(LineTerminator::default())
    }

    fn find_candidate_line(&self, text: &[u8]) -> Result<Option<LineMatchKind>, NoError> {
        Ok(Symbol::find(self, text, 0).map(|span| LineMatchKind::Confirmed(span.start)))
    }
}

impl fmt::Display for InvalidSymbol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a symbol is one or more characters with no white space among them")
    }
}

impl std::error::Error for InvalidSymbol {}
