//! Takes tokens from the text, on the parser's demand. The cursor always rests on a token's first byte.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3, memmem};
use warpsmith_ir::{Error, Loc, Result};

use crate::lower::unnamed;

const fn byte_set(members: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    let mut index = 0;
    while index < members.len() {
        set[members[index] as usize] = true;
        index += 1;
    }
    set
}

static NAME_BYTES: [bool; 256] = byte_set(b"-$._0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
/// What may start white space or a comment.
static TRIVIA_BYTES: [bool; 256] = byte_set(b" \t\r\n;/");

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
    position: usize,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        let mut cursor = Self { text, position: 0 };
        cursor.advance(if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
        cursor
    }

    #[inline]
    pub fn loc(&self) -> Loc {
        Loc(self.position as u32)
    }

    pub fn at(self, loc: Loc) -> Self {
        Self { position: loc.0 as usize, ..self }
    }

    #[inline]
    pub fn rest(&self) -> &'t [u8] {
        &self.text[self.position..]
    }

    /// The text from `start` up to here.
    pub fn since(&self, start: Loc) -> &'t [u8] {
        &self.text[start.0 as usize..self.position]
    }

    pub fn is_at_end(&self) -> bool {
        self.position == self.text.len()
    }

    /// Zero at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, distance: usize) -> u8 {
        self.text.get(self.position + distance).copied().unwrap_or(0)
    }

    /// Steps over a token of `length` bytes, and the white space and comments after it.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        let end = self.position + length;
        self.position = match self.text.get(end..end + 2) {
            Some(&[next, _]) if !TRIVIA_BYTES[usize::from(next)] => end,
            Some(&[b' ', next]) if !TRIVIA_BYTES[usize::from(next)] => end + 1,
            _ => skip_trivia(self.text, end),
        };
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.loc(), message)
    }

    #[cold]
    pub fn expected(&self, wanted: &str) -> Error {
        const LONGEST_SHOWN: usize = 40;
        let length = (1 + self.run_length(1)).min(LONGEST_SHOWN).min(self.rest().len());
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
            *self = ahead;
        }
        continues
    }

    #[inline]
    fn run_length(&self, skip: usize) -> usize {
        let rest = self.text.get(self.position + skip..).unwrap_or_default();
        rest.iter().position(|&byte| !NAME_BYTES[usize::from(byte)]).unwrap_or(rest.len())
    }

    /// The keyword or number here, which may be empty.
    #[inline]
    pub fn peek_word(&self) -> &'t [u8] {
        &self.rest()[..self.run_length(0)]
    }

    #[inline]
    pub fn word(&mut self) -> &'t [u8] {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let is_there = self.rest().starts_with(word.as_bytes()) && !NAME_BYTES[usize::from(self.peek_at(word.len()))];
        if is_there {
            self.advance(word.len());
        }
        is_there
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.missing(word.as_bytes())) }
    }

    /// Eats a comma and `word`, or nothing.
    #[inline]
    pub fn eat_option(&mut self, word: &str) -> bool {
        let mut ahead = *self;
        let is_there = ahead.eat(b',') && ahead.eat_word(word);
        if is_there {
            *self = ahead;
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
    #[inline]
    pub fn digits(&self, skip: usize) -> (u64, usize) {
        let rest = self.text.get(self.position + skip..).unwrap_or_default();
        let mut value = 0;
        for (length, digit) in rest.iter().map(|byte| byte.wrapping_sub(b'0')).enumerate() {
            if digit > 9 || length == 18 {
                return (value, length);
            }
            value = value * 10 + u64::from(digit);
        }
        (value, rest.len())
    }

    /// Whether a name or number that is `length` bytes long ends there.
    #[inline]
    pub fn ends_after(&self, length: usize) -> bool {
        !NAME_BYTES[usize::from(self.peek_at(length))]
    }

    #[inline]
    pub fn unsigned(&mut self) -> Result<u64> {
        let (value, length) = self.digits(0);
        if length == 0 || self.peek_at(length).is_ascii_digit() {
            return Err(self.expected("a number of at most 18 digits"));
        }
        self.advance(length);
        Ok(value)
    }

    /// A number in parentheses.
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
        Ok(String::from_utf8_lossy(&self.string()?).into_owned())
    }

    /// The number that is the whole name `skip` bytes on, behind its sigil.
    #[inline(always)]
    pub fn numeric_name(&mut self, skip: usize) -> Option<u32> {
        let (number, length) = self.digits(skip);
        ((1..10).contains(&length) && self.ends_after(skip + length)).then(|| {
            self.advance(skip + length);
            number as u32
        })
    }

    /// The name that starts `skip` bytes on.
    #[inline(always)]
    pub fn name(&mut self, skip: usize) -> Result<Name<'t>> {
        match self.numeric_name(skip) {
            Some(number) => Ok(Name::Number(number)),
            None => self.textual_name(skip),
        }
    }

    fn textual_name(&mut self, skip: usize) -> Result<Name<'t>> {
        self.position += skip;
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
        let unclosed = || start.error(format!("this `{}` is never closed", open as char));
        let mut depth = 0usize;
        loop {
            let found = self.position + memchr3(open, close, b'"', self.rest()).ok_or_else(unclosed)?;
            while let Some(before) = self.text.get(self.position..found)
                && let Some(comment) = memchr2(b';', b'/', before)
            {
                let start = self.position + comment;
                self.position = skip_trivia(self.text, start).max(start + 1);
            }
            if self.position > found {
                continue;
            }
            self.position = found;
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

fn line_length(text: &[u8]) -> usize {
    memchr2(b'\n', b'\r', text).unwrap_or(text.len())
}

#[inline(never)]
fn skip_trivia(text: &[u8], start: usize) -> usize {
    let mut rest = &text[start..];
    loop {
        rest = match rest {
            [b'\n', b' ', b' ', rest @ ..] | [b' ' | b'\t' | b'\r' | b'\n', rest @ ..] => rest,
            [b';', ..] => &rest[line_length(rest)..],
            [b'/', b'*', rest @ ..] => &rest[memmem::find(rest, b"*/").map_or(rest.len(), |length| length + 2)..],
            _ => return text.len() - rest.len(),
        };
    }
}

/// Decodes `\\` and `\XX`. Any other backslash stands for itself.
pub fn unescape(mut raw: &[u8]) -> Cow<'_, [u8]> {
    if !raw.contains(&b'\\') {
        return raw.into();
    }
    let hex = |digit: &u8| (*digit as char).to_digit(16);
    let mut bytes = Vec::with_capacity(raw.len());
    loop {
        let (byte, rest) = match raw {
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..] if let Some((high, low)) = hex(high).zip(hex(low)) => {
                ((high << 4 | low) as u8, rest)
            }
            [byte, rest @ ..] => (*byte, rest),
            [] => return bytes.into(),
        };
        bytes.push(byte);
        raw = rest;
    }
}
