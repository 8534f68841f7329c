//! Finds the directives in a check file.

use crate::cursor::{Cursor, Fault};
use crate::options::Prefixes;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// `CHECK` or `CHECK-COUNT-n`, with its number of matches.
    Plain(usize),
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
    /// Stands after the last directive, so that trailing `-NOT` and `-DAG` lines precede a match like any others.
    EndOfInput,
}

pub const SUFFIXES: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("SAME", Kind::Same),
    ("EMPTY", Kind::Empty),
    ("NOT", Kind::Not),
    ("DAG", Kind::Dag),
    ("LABEL", Kind::Label),
];
const MAX_COUNT: usize = i32::MAX as usize;

impl Kind {
    pub fn suffix(self) -> Option<&'static str> {
        match self {
            Kind::Plain(2..) => Some("COUNT"),
            _ => SUFFIXES.iter().find(|(_, kind)| *kind == self).map(|&(suffix, _)| suffix),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Directive<'a> {
    pub prefix: &'a str,
    pub kind: Kind,
    pub is_literal: bool,
    /// Where the prefix starts.
    pub at: usize,
    /// From the colon to the end of the line.
    pub body: Cursor<'a>,
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

/// Yields each line's first directive, unless that is a comment.
pub struct Scanner<'a> {
    prefixes: &'a Prefixes<'a>,
    starts_a_prefix: [bool; 256],
    text: &'a [u8],
    cursor: Cursor<'a>,
    /// The end of the last directive, or of the last word that began like one.
    pub last_end: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], prefixes: &'a Prefixes<'a>) -> Self {
        let mut starts_a_prefix = [false; 256];
        for first in prefixes.checks.iter().chain(&prefixes.comments).filter_map(|prefix| prefix.bytes().next()) {
            starts_a_prefix[usize::from(first)] = true;
        }
        Self { prefixes, starts_a_prefix, text, cursor: Cursor::new(text, 0..text.len()), last_end: 0 }
    }

    /// Reads what starts at the cursor, and always moves on.
    fn candidate(&mut self) -> Result<Option<Directive<'a>>, Fault> {
        let Prefixes { checks, comments } = self.prefixes;
        let (mut head, at) = (self.cursor, self.cursor.at);
        self.cursor.take_while(is_word_byte);
        let longest = checks.iter().chain(comments).filter(|prefix| head.starts_with(prefix)).max_by_key(|it| it.len());
        let Some(&prefix) = longest else { return Ok(None) };
        self.last_end = self.cursor.at;
        if self.text[..at].last().is_some_and(|&before| is_word_byte(before)) {
            return Ok(None);
        }
        head.eat(prefix);
        let meaning = match comments.contains(&prefix) {
            true if head.eat(":") => None,
            true => return Ok(None),
            false => match after_prefix(&mut head, prefix)? {
                None => return Ok(None),
                meaning => meaning,
            },
        };
        let body = head.take_while(|byte| byte != b'\n' && byte != b'\r');
        (self.cursor, self.last_end) = (head, head.at);
        Ok(meaning.map(|(kind, is_literal)| Directive { prefix, kind, is_literal, at, body }))
    }
}

impl<'a> Iterator for Scanner<'a> {
    type Item = Result<Directive<'a>, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            self.cursor.take_while(|byte| !self.starts_a_prefix[usize::from(byte)]);
            self.cursor.peek()?;
            if let Some(found) = self.candidate().transpose() {
                return Some(found);
            }
        }
    }
}

/// Reads through the colon, and gives the kind and whether it is literal. `None` means that this is plain text.
fn after_prefix(cursor: &mut Cursor, prefix: &str) -> Result<Option<(Kind, bool)>, Fault> {
    let (start, has_underscore) = (cursor.at - prefix.len(), cursor.starts_with("_"));
    let kind = if cursor.eat("-") || cursor.eat("_") { suffix(cursor, prefix) } else { Ok(Some(Kind::Plain(1))) };
    match kind.map(|kind| kind.zip(modifiers(cursor))) {
        Ok(Some(_)) | Err(_) if has_underscore => {
            Err(Fault::new(start, format!("misspelled directive '{}'", cursor.since(start).lossy())))
        }
        meaning => meaning,
    }
}

fn suffix(cursor: &mut Cursor, prefix: &str) -> Result<Option<Kind>, Fault> {
    if cursor.eat("COUNT-") {
        let count = cursor.decimal().filter(|count| (1..=MAX_COUNT).contains(count));
        return match (count, cursor.peek()) {
            (Some(count), Some(b':' | b'{')) => Ok(Some(Kind::Plain(count))),
            _ => Err(cursor.fault(format!("invalid count in -COUNT specification on prefix '{prefix}'"))),
        };
    }
    let simple = |cursor: &mut Cursor| SUFFIXES.iter().find(|(name, _)| cursor.eat(name)).map(|&(_, kind)| kind);
    let mut ahead = *cursor;
    let Some(first) = simple(&mut ahead) else { return Ok(None) };
    if !ahead.eat("-") {
        *cursor = ahead;
        return Ok(Some(first));
    }
    match (first, simple(&mut ahead).filter(|_| ahead.eat(":"))) {
        (Kind::Not, Some(other)) | (other, Some(Kind::Not)) if other != Kind::Not && other != Kind::Label => {
            Err(cursor.fault(format!("unsupported -NOT combo on prefix '{prefix}'")))
        }
        _ => Ok(None),
    }
}

/// Reads `:` or `{LITERAL}:`, and tells which.
pub fn modifiers(cursor: &mut Cursor) -> Option<bool> {
    if !cursor.eat("{") {
        return cursor.eat(":").then_some(false);
    }
    while cursor.skip_blanks().eat("LITERAL") {
        if !cursor.skip_blanks().eat(",") {
            return cursor.eat("}:").then_some(true);
        }
    }
    None
}
