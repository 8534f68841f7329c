//! Named texts, and messages that point into them.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::{memchr_iter, memchr2, memrchr2};

use crate::Error;
use crate::cursor::{Fault, is_blank};

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const TAB_STOP: usize = 8;

pub struct Source {
    pub name: String,
    pub text: Vec<u8>,
    /// Only diagnostics need them.
    newlines: OnceLock<Vec<usize>>,
}

#[derive(Clone, Copy)]
pub enum Severity {
    Error,
    Warning,
    Remark,
    Note,
}

/// The parameters of a terminal's escape sequence.
#[derive(Clone, Copy)]
pub struct Style(&'static str);

impl Style {
    pub const BOLD: Self = Self("1");
    pub const GREY: Self = Self("0;1;30");
    pub const RED: Self = Self("0;1;31");
    pub const GREEN: Self = Self("0;1;32");
    pub const BLUE: Self = Self("0;1;34");
    pub const MAGENTA: Self = Self("0;1;35");
    pub const CYAN: Self = Self("0;1;36");
    pub const ON_CYAN: Self = Self("0;1;46");

    pub fn paint(self, out: &mut Vec<u8>, color: bool, text: impl AsRef<[u8]>) {
        if color {
            out.extend([b"\x1b[", self.0.as_bytes(), b"m", text.as_ref(), b"\x1b[0m"].concat());
        } else {
            out.extend_from_slice(text.as_ref());
        }
    }
}

pub fn without_byte_order_mark(mut text: Vec<u8>) -> Vec<u8> {
    if text.starts_with(BYTE_ORDER_MARK) {
        text.drain(..BYTE_ORDER_MARK.len());
    }
    text
}

impl Source {
    pub fn new(name: &str, text: Vec<u8>) -> Self {
        Self { name: name.into(), text, newlines: OnceLock::new() }
    }

    /// Turns CRLF into LF and, unless `keeps_blanks`, each run of spaces and tabs into one space.
    pub fn normalized(name: &str, mut text: Vec<u8>, keeps_blanks: bool) -> Self {
        let (mut length, mut previous) = (0, 0);
        for index in 0..text.len() {
            let byte = text[index];
            let collapses = is_blank(byte) && !keeps_blanks;
            length -= usize::from((collapses && is_blank(previous)) || (byte == b'\n' && previous == b'\r'));
            text[length] = if collapses { b' ' } else { byte };
            length += 1;
            previous = byte;
        }
        text.truncate(length);
        Self::new(name, text)
    }

    /// The line and the column of an offset, both from 0.
    pub fn locate(&self, offset: usize) -> (usize, usize) {
        let newlines = self.newlines.get_or_init(|| memchr_iter(b'\n', &self.text).collect());
        let line = newlines.partition_point(|&newline| newline < offset);
        (line, offset - line.checked_sub(1).map_or(0, |previous| newlines[previous] + 1))
    }

    /// Writes the message, the line where `span` starts, and a mark under the span.
    pub fn point(&self, out: &mut Vec<u8>, color: bool, span: Range<usize>, severity: Severity, message: &str) {
        let start = memrchr2(b'\n', b'\r', &self.text[..span.start]).map_or(0, |newline| newline + 1);
        let line = &self.text[start..];
        let line = &line[..memchr2(b'\n', b'\r', line).unwrap_or(line.len())];
        let (label, style) = match severity {
            Severity::Error => ("error: ", Style::RED),
            Severity::Warning => ("warning: ", Style::MAGENTA),
            Severity::Remark => ("remark: ", Style::BLUE),
            Severity::Note => ("note: ", Style::GREY),
        };
        let (row, column) = (self.locate(span.start).0, span.start - start);
        Style::BOLD.paint(out, color, format!("{}:{}:{}: ", self.name, row + 1, column + 1));
        style.paint(out, color, label);
        Style::BOLD.paint(out, color, format!("{message}\n"));
        out.extend(expand_tabs(line, line, |_| b' '));
        // The width of other characters is not known.
        if line.is_ascii() {
            let mut marks = vec![b' '; column];
            marks.push(b'^');
            marks.resize((span.end - start).min(line.len()).max(column + 1), b'~');
            Style::GREEN.paint(out, color, expand_tabs(&marks, line, |mark| mark));
        }
    }

    pub fn error(&self, color: bool, fault: Fault) -> Error {
        let mut report = Vec::new();
        self.point(&mut report, color, fault.at..fault.at, Severity::Error, &fault.message);
        Error { report, exit_status: fault.exit_status }
    }
}

/// Ends `row` with a newline, and widens it to the next tab stop wherever `line` has a tab.
fn expand_tabs(row: &[u8], line: &[u8], filler: impl Fn(u8) -> u8) -> Vec<u8> {
    let mut expanded = Vec::new();
    for (column, &byte) in row.iter().enumerate() {
        match line.get(column) {
            Some(b'\t') => expanded.resize((expanded.len() + 1).next_multiple_of(TAB_STOP), filler(byte)),
            _ => expanded.push(byte),
        }
    }
    expanded.push(b'\n');
    expanded
}
