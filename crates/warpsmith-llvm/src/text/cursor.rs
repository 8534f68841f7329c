//! Takes tokens from the text, on the parser's demand. The cursor always rests on a token's first byte.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3};
use warpsmith_ir::{Error, Loc, Result};

use super::bytes::{ByteSet, byte_set, digits, is_in_name, is_trivia, name_length, run_length, skip_trivia};
use crate::lower::{string_of, unnamed};

/// Up to this length, a look at each byte is quicker than `memchr`.
const SHORT_GROUP: usize = 65;

/// What follows `%` or `@`, or comes before a label's colon.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Name<'t> {
    Number(u32),
    Text(Cow<'t, [u8]>),
}

impl Name<'_> {
    /// That of a symbol in the output.
    pub fn of_symbol(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Number(number) => unnamed(*number).into(),
            Self::Text(text) => Cow::Borrowed(text),
        }
    }
}

impl std::fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => String::from_utf8_lossy(text).fmt(f),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    text: &'t [u8],
    /// The end of `text`, from the cursor on.
    rest: &'t [u8],
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        Self { text, rest: skip_trivia(text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)) }
    }

    #[inline(always)]
    pub fn loc(&self) -> Loc {
        Loc((self.text.len() - self.rest.len()) as u32)
    }

    pub fn at(self, loc: Loc) -> Self {
        Self { rest: &self.text[loc.0 as usize..], ..self }
    }

    #[inline(always)]
    pub fn rest(&self) -> &'t [u8] {
        self.rest
    }

    /// The text from `start` up to here.
    pub fn since(&self, start: Loc) -> &'t [u8] {
        &self.text[start.0 as usize..self.loc().0 as usize]
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    /// Zero at the end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline(always)]
    pub fn peek_at(&self, distance: usize) -> u8 {
        self.rest.get(distance).copied().unwrap_or(0)
    }

    /// Steps over a token of `length` bytes, and the white space and comments after it.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        self.resume(&self.rest[length..]);
    }

    /// The same for a token that `after` follows.
    #[inline(always)]
    fn resume(&mut self, after: &'t [u8]) {
        self.rest = match *after {
            [b' ', next, ..] if !is_trivia(next) => &after[1..],
            [next, _, ..] if !is_trivia(next) => after,
            _ => skip_trivia(after),
        };
    }

    /// Steps over `length` bytes, if a word ends there.
    #[inline(always)]
    pub fn eat_whole(&mut self, length: usize) -> bool {
        let after = &self.rest[length..];
        self.rest = match *after {
            [b' ', next, ..] if !is_trivia(next) => &after[1..],
            [b',', _, ..] => after,
            [next, ..] if is_in_name(next) => return false,
            _ => skip_trivia(after),
        };
        true
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.loc(), message)
    }

    #[cold]
    pub fn expected(&self, wanted: &str) -> Error {
        const LONGEST_SHOWN: usize = 40;
        let length = (1 + name_length(self.behind(1))).min(LONGEST_SHOWN).min(self.rest().len());
        let found = match self.peek() {
            _ if self.is_at_end() => "the end of the input".into(),
            b',' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'=' | b'*' => {
                format!("`{}`", self.peek() as char)
            }
            0x80.. => {
                let text = String::from_utf8_lossy(&self.rest()[..self.rest().len().min(4)]);
                let letter = text.chars().next().unwrap_or_default();
                format!("`{letter}` (U+{:04X}), which may only be in a comment or between quotes", u32::from(letter))
            }
            _ => format!("`{}`", self.rest()[..length].escape_ascii()),
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == byte;
        if is_there {
            self.advance(1);
        }
        is_there
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.missing(&[byte])) }
    }

    #[cold]
    fn missing(&self, token: &[u8]) -> Error {
        self.expected(&format!("`{}`", token.escape_ascii()))
    }

    /// Eats a comma that continues a list, but not one that starts an instruction's metadata.
    #[inline]
    pub fn eat_list_comma(&mut self) -> bool {
        let mut ahead = *self;
        let continues = ahead.eat(b',') && ahead.peek() != b'!';
        if continues {
            self.rest = ahead.rest;
        }
        continues
    }

    #[inline(always)]
    fn behind(&self, skip: usize) -> &'t [u8] {
        self.rest.get(skip..).unwrap_or_default()
    }

    /// The keyword or number here, which may be empty.
    #[inline(always)]
    pub fn peek_word(&self) -> &'t [u8] {
        &self.rest[..name_length(self.rest)]
    }

    #[inline(always)]
    pub fn word(&mut self) -> &'t [u8] {
        let (word, after) = self.rest.split_at(name_length(self.rest));
        self.resume(after);
        word
    }

    /// Rules out `i32`, and whatever does not start with a letter, at a glance.
    #[inline(always)]
    pub fn may_be_at_keyword(&self) -> bool {
        matches!(self.rest, [b'a'..=b'z', b'a'..=b'z', ..])
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek() == word.as_bytes()[0] && self.rest.starts_with(word.as_bytes()) && self.eat_whole(word.len())
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.missing(word.as_bytes())) }
    }

    /// Eats a comma and `word`, or nothing.
    #[inline(always)]
    pub fn eat_option(&mut self, word: &str) -> bool {
        let mut ahead = *self;
        let is_there = ahead.eat(b',') && ahead.eat_word(word);
        if is_there {
            self.rest = ahead.rest;
        }
        is_there
    }

    /// Eats the keyword for which `meaning` has an answer.
    #[inline]
    pub fn keyword<T>(&mut self, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        meaning(word).inspect(|_| self.advance(word.len()))
    }

    /// The value of the digits that start `skip` bytes on, and how many they are. At most 18 are read.
    #[inline(always)]
    pub fn digits(&self, skip: usize) -> (u64, usize) {
        digits(self.behind(skip))
    }

    #[inline(always)]
    pub fn unsigned(&mut self) -> Result<u64> {
        let (value, length) = match *self.rest {
            [digit @ b'0'..=b'9', next, ..] if !next.is_ascii_digit() => ((digit - b'0').into(), 1),
            _ => self.digits(0),
        };
        if length == 0 || self.peek_at(length).is_ascii_digit() {
            return Err(self.expected("a number of at most 18 digits"));
        }
        self.advance(length);
        Ok(value)
    }

    /// A number in parentheses.
    #[inline(always)]
    pub fn argument(&mut self) -> Result<u64> {
        self.expect(b'(')?;
        let value = self.unsigned()?;
        self.expect(b')').map(|()| value)
    }

    /// A quoted string as it is written, escapes and all.
    pub fn raw_string(&mut self) -> Result<&'t [u8]> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let inside = &self.rest()[1..];
        let length = memchr(b'"', inside).ok_or_else(|| self.error("the string has no closing quote"))?;
        self.advance(length + 2);
        Ok(&inside[..length])
    }

    pub fn string(&mut self) -> Result<Cow<'t, [u8]>> {
        self.raw_string().map(unescape)
    }

    pub fn text_string(&mut self) -> Result<String> {
        Ok(string_of(&self.string()?))
    }

    /// The number that is the whole name `skip` bytes on, behind its sigil.
    #[inline(always)]
    pub fn numeric_name(&mut self, skip: usize) -> Option<u32> {
        let (number, length) = self.digits(skip);
        ((1..10).contains(&length) && self.eat_whole(skip + length)).then_some(number as u32)
    }

    /// The name that starts `skip` bytes on.
    #[inline(always)]
    pub fn name(&mut self, skip: usize) -> Result<Name<'t>> {
        match self.numeric_name(skip) {
            Some(number) => Ok(Name::Number(number)),
            None => self.textual_name(skip),
        }
    }

    pub fn textual_name(&mut self, skip: usize) -> Result<Name<'t>> {
        self.rest = self.behind(skip);
        if self.peek() == b'"' {
            return self.string().map(Name::Text);
        }
        match self.word() {
            [] => Err(self.expected("a name")),
            word => Ok(Name::Text(word.into())),
        }
    }

    /// Steps over the bracket here and all up to its partner, at the speed of `memchr`.
    pub fn skip_group(&mut self) -> Result<()> {
        let (start, open) = (*self, self.peek());
        let close = match open {
            b'(' => b')',
            b'[' => b']',
            b'{' => b'}',
            b'<' => b'>',
            _ => return Err(self.expected("a bracket")),
        };
        // Most are a few words, such as the fields of a source line.
        static PLAIN: ByteSet = byte_set(b" ,:-._0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ!");
        let length = 1 + run_length(&self.rest[1..self.rest.len().min(SHORT_GROUP)], &PLAIN);
        if self.peek_at(length) == close {
            self.advance(length + 1);
            return Ok(());
        }
        let unclosed = || start.error(format!("this `{}` is never closed", open as char));
        let mut depth = 0usize;
        loop {
            let length = memchr3(open, close, b'"', self.rest).ok_or_else(unclosed)?;
            let found = &self.rest[length..];
            while let Some(length) = self.rest.len().checked_sub(found.len())
                && let Some(start) = memchr2(b';', b'/', &self.rest[..length])
            {
                let (comment, after) = (&self.rest[start..], skip_trivia(&self.rest[start..]));
                self.rest = if after.len() < comment.len() { after } else { &comment[1..] };
            }
            if self.rest.len() < found.len() {
                continue;
            }
            self.rest = found;
            if self.peek() == b'"' {
                self.raw_string()?;
                continue;
            }
            depth = if self.peek() == open { depth + 1 } else { depth - 1 };
            self.advance(1);
            if depth == 0 {
                return Ok(());
            }
        }
    }
}

/// Decodes `\\` and `\XX`. Any other backslash stands for itself.
pub fn unescape(mut raw: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'\\', raw).is_none() {
        return raw.into();
    }
    let hex = |digit: &u8| (*digit as char).to_digit(16);
    let mut bytes = Vec::with_capacity(raw.len());
    while let Some(start) = raw.iter().position(|&byte| byte == b'\\') {
        bytes.extend_from_slice(&raw[..start]);
        let (byte, rest) = match &raw[start + 1..] {
            [b'\\', rest @ ..] => (b'\\', rest),
            [high, low, rest @ ..] if let Some((high, low)) = hex(high).zip(hex(low)) => {
                ((high << 4 | low) as u8, rest)
            }
            rest => (b'\\', rest),
        };
        bytes.push(byte);
        raw = rest;
    }
    bytes.extend_from_slice(raw);
    bytes.into()
}
