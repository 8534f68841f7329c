//! Sets of bytes, and the bracket expressions that spell them.

use crate::cursor::Cursor;

const UNBALANCED: &str = "brackets ([ ]) not balanced";
const BAD_RANGE: &str = "invalid character range";
const BAD_ELEMENT: &str = "invalid collating element";

/// Each class as pairs of a first and a last byte.
const CLASSES: [(&str, &[u8]); 12] = [
    ("alnum", b"09AZaz"),
    ("alpha", b"AZaz"),
    ("blank", b"\t\t  "),
    ("cntrl", b"\x01\x1f\x7f\x7f"),
    ("digit", b"09"),
    ("graph", b"!~"),
    ("lower", b"az"),
    ("print", b" ~"),
    ("punct", b"!/:@[`{~"),
    ("space", b"\t\r  "),
    ("upper", b"AZ"),
    ("xdigit", b"09AFaf"),
];

/// POSIX's names for `[.name.]`: a first byte, and the names of it and of those that follow.
const ELEMENT_NAMES: [(u8, &str); 5] = [
    (0x07, "alert backspace tab newline vertical-tab form-feed carriage-return"),
    (
        b' ',
        "space exclamation-mark quotation-mark number-sign dollar-sign percent-sign ampersand apostrophe \
         left-parenthesis right-parenthesis asterisk plus-sign comma hyphen period slash zero one two three four five \
         six seven eight nine colon semicolon less-than-sign equals-sign greater-than-sign question-mark commercial-at",
    ),
    (b'[', "left-square-bracket backslash right-square-bracket circumflex underscore grave-accent"),
    (b'{', "left-brace vertical-line right-brace tilde DEL"),
    (0, "NUL"),
];

#[derive(Clone, Copy, Default)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    pub fn of(byte: u8) -> Self {
        let mut set = Self::default();
        set.add(byte, byte);
        set
    }

    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 == 1
    }

    fn add(&mut self, first: u8, last: u8) {
        (first..=last).for_each(|byte| self.0[usize::from(byte / 64)] |= 1 << (byte % 64));
    }

    /// Every other byte but the newline, which only a class that names it matches.
    pub fn others(mut self) -> Self {
        self.add(b'\n', b'\n');
        Self(self.0.map(|word| !word))
    }

    pub fn in_both_cases(mut self) -> Self {
        for (lower, upper) in (b'a'..=b'z').zip(b'A'..) {
            if self.contains(lower) || self.contains(upper) {
                self.add(lower, lower);
                self.add(upper, upper);
            }
        }
        self
    }

    /// Reads from after the `[` through the `]`.
    pub fn parse(text: &mut Cursor, ignores_case: bool) -> Result<Self, &'static str> {
        let (is_negated, mut set) = (text.eat("^"), Self::default());
        if let Some(first @ (b']' | b'-')) = text.peek() {
            text.byte();
            set.add(first, first);
        }
        while !text.eat("]") {
            set.add_term(text)?;
        }
        set = if ignores_case { set.in_both_cases() } else { set };
        Ok(if is_negated { set.others() } else { set })
    }

    fn add_term(&mut self, text: &mut Cursor) -> Result<(), &'static str> {
        if text.eat("[:") {
            let name = text.take_while(|byte| byte.is_ascii_alphabetic());
            text.peek().ok_or(UNBALANCED)?;
            let class = CLASSES.iter().find(|(known, _)| known.as_bytes() == name.rest() && text.eat(":]"));
            let (_, ranges) = class.ok_or("invalid character class")?;
            ranges.chunks(2).for_each(|range| self.add(range[0], range[1]));
        } else if text.eat("[=") {
            let byte = named_element(text, "=]")?;
            self.add(byte, byte);
        } else if text.starts_with("-") && !text.starts_with("-]") {
            return Err(BAD_RANGE);
        } else {
            let first = element(text)?;
            let is_range = matches!(text.rest(), [b'-', next, ..] if *next != b']') && text.eat("-");
            let last = if is_range { element(text)? } else { first };
            if first > last {
                return Err(BAD_RANGE);
            }
            self.add(first, last);
        }
        Ok(())
    }
}

fn element(text: &mut Cursor) -> Result<u8, &'static str> {
    if text.eat("[.") { named_element(text, ".]") } else { text.byte().ok_or(UNBALANCED) }
}

fn named_element(text: &mut Cursor, closer: &str) -> Result<u8, &'static str> {
    match text.take_through(closer).ok_or(UNBALANCED)?.rest() {
        &[byte] => Ok(byte),
        name => {
            let mut known = ELEMENT_NAMES.iter().flat_map(|&(first, names)| names.split(' ').zip(first..));
            known.find(|(known, _)| known.as_bytes() == name).map(|(_, byte)| byte).ok_or(BAD_ELEMENT)
        }
    }
}
