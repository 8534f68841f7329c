//! A place in a stretch of source text, and a fault found there.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use crate::Error;

#[derive(Debug)]
pub struct Fault {
    pub at: usize,
    pub message: String,
    pub exit_status: u8,
}

impl Fault {
    pub fn new(at: usize, message: impl Into<String>) -> Self {
        Self { at, message: message.into(), exit_status: Error::INVALID }
    }
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// The source from its start to the end of the stretch, so that `at` is an offset in the source.
    text: &'a [u8],
    pub at: usize,
}

pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a [u8], stretch: Range<usize>) -> Self {
        Self { text: &source[..stretch.end], at: stretch.start }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    pub fn lossy(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.rest())
    }

    pub fn is_empty(&self) -> bool {
        self.rest().is_empty()
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.at += 1)
    }

    pub fn starts_with(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    pub fn take(&mut self, length: usize) -> Self {
        self.at += length;
        Self::new(self.text, self.at - length..self.at)
    }

    pub fn take_while(&mut self, accepts: impl Fn(u8) -> bool) -> Self {
        self.take(self.rest().iter().take_while(|&&byte| accepts(byte)).count())
    }

    /// The text before the first `separator`, which is skipped too.
    pub fn take_through(&mut self, separator: &str) -> Option<Self> {
        let before = self.take(memmem::find(self.rest(), separator.as_bytes())?);
        self.at += separator.len();
        Some(before)
    }

    /// The text from `start` to here.
    pub fn since(&self, start: usize) -> Self {
        Self::new(self.text, start..self.at)
    }

    pub fn skip_blanks(&mut self) -> &mut Self {
        self.take_while(is_blank);
        self
    }

    pub fn trim_end(mut self) -> Self {
        self.take(self.rest().iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1))
    }

    /// A decimal number. The digits are skipped even if they overflow.
    pub fn decimal(&mut self) -> Option<usize> {
        self.take_while(|byte| byte.is_ascii_digit()).lossy().parse().ok()
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.at, message)
    }

    pub fn require(&self, holds: bool, message: &str) -> Result<(), Fault> {
        if holds { Ok(()) } else { Err(self.fault(message)) }
    }
}
