//! Turns an offset into what a message shows of it.

use std::borrow::Cow;

/// A line of some text, cut in two at an offset.
pub struct Place<'a> {
    /// Counted from 1.
    pub line: usize,
    /// Without a byte-order mark.
    pub before: String,
    pub after: Cow<'a, str>,
}

impl<'a> Place<'a> {
    pub fn of(source: &'a [u8], offset: usize) -> Self {
        let is_newline = |byte: &u8| *byte == b'\n';
        let (head, tail) = source.split_at(offset.min(source.len()));
        let mut earlier = head.rsplit(is_newline);
        let before = String::from_utf8_lossy(earlier.next().unwrap_or_default());
        Self {
            line: earlier.count() + 1,
            before: before.trim_start_matches('\u{feff}').into(),
            after: String::from_utf8_lossy(tail.split(is_newline).next().unwrap_or_default()),
        }
    }

    /// In characters, counted from 1.
    pub fn column(&self) -> usize {
        self.before.chars().count() + 1
    }
}
