//! The tokens of one line of assembly.

use crate::ParseError;

pub(super) type Parsed<T> = Result<T, ParseError>;

#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    line: &'a str,
    line_number: usize,
    rest: &'a str,
}

#[derive(Clone, Copy)]
pub(super) enum Number {
    Integer(i64),
    Float(f64),
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$')
}

impl<'a> Scanner<'a> {
    /// Scans `line` up to its comment.
    pub fn new(line: &'a str, line_number: usize) -> Scanner<'a> {
        let end = [line.find(';'), line.find("//")].into_iter().flatten().min().unwrap_or(line.len());
        Scanner { line: &line[..end], line_number, rest: line[..end].trim_start() }
    }

    pub fn line_number(&self) -> usize {
        self.line_number
    }

    pub fn error<T>(&self, message: impl Into<String>) -> Parsed<T> {
        let column = self.line.len() - self.rest.len() + 1;
        Err(ParseError { line: self.line_number, column, message: message.into() })
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        token
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn sees(&self, text: &str) -> bool {
        self.rest.starts_with(text)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.sees(text) && !self.advance(text.len()).is_empty()
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.error(format!("expected `{text}`")) }
    }

    pub fn sees_number(&self) -> bool {
        self.rest.strip_prefix('-').unwrap_or(self.rest).starts_with(|c: char| c.is_ascii_digit())
    }

    /// Letters, digits, `_`, `.` and `$`; empty if there are none.
    pub fn word(&mut self) -> &'a str {
        self.advance(self.rest.find(|c| !is_word_character(c)).unwrap_or(self.rest.len()))
    }

    /// The next word, or else the next character.
    pub fn word_or_character(&mut self) -> &'a str {
        match self.word() {
            "" => self.advance(self.rest.chars().next().map_or(0, char::len_utf8)),
            word => word,
        }
    }

    /// A word that is one of `names`, as its position among them.
    pub fn choice(&mut self, names: &[&str]) -> Parsed<usize> {
        let (start, word) = (*self, self.word());
        match names.iter().position(|&name| name == word) {
            Some(position) => Ok(position),
            None => start.error(format!("expected one of {}", names.join(", "))),
        }
    }

    pub fn number(&mut self) -> Parsed<Number> {
        let start = *self;
        let negative = self.eat("-");
        let digits = self.rest;
        let mut word = self.word();
        if word.contains('.') && word.ends_with(['e', 'E']) && (self.eat("-") || self.eat("+")) {
            self.word();
            word = digits[..digits.len() - self.rest.len()].trim_end();
        }
        let integer = match word.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => u64::from_str_radix(digits, 16),
            Some(("0b", digits)) => u64::from_str_radix(digits, 2),
            _ if word.starts_with('0') => u64::from_str_radix(word, 8),
            _ => word.parse(),
        };
        match (integer, word.parse::<f64>()) {
            (Ok(value), _) => Ok(Number::Integer(if negative { value.wrapping_neg() } else { value } as i64)),
            (_, Ok(value)) if word.contains('.') => Ok(Number::Float(if negative { -value } else { value })),
            _ => start.error("expected a number"),
        }
    }

    /// An integer, or a sum of integers, within `range`.
    pub fn integer(&mut self, range: std::ops::RangeInclusive<i64>) -> Parsed<i64> {
        let (start, mut sum) = (*self, 0i64);
        loop {
            let Number::Integer(term) = self.number()? else { return start.error("expected an integer") };
            sum = sum.wrapping_add(term);
            if !self.eat("+") {
                break;
            }
        }
        if range.contains(&sum) {
            Ok(sum)
        } else {
            start.error(format!("expected {} to {}", range.start(), range.end()))
        }
    }

    /// `[a,b,c]` with at most `most` values of `width` bits each, packed from the lowest bit on; and their count.
    pub fn packed_array(&mut self, width: u32, most: u32) -> Parsed<(u32, u32)> {
        self.expect("[")?;
        let (mut packed, mut count) = (0, 0);
        while count == 0 || count < most && self.eat(",") {
            packed |= (self.integer(0..=(1 << width) - 1)? as u32) << (width * count);
            count += 1;
        }
        self.expect("]")?;
        Ok((packed, count))
    }
}
