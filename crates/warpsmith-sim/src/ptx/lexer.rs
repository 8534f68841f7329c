//! PTX text as tokens.

use super::{Mistake, Parsed};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Token<'s> {
    Name(&'s str),
    /// A directive, a type or a modifier, without its dot.
    Dotted(&'s str),
    Integer(u64),
    /// `0f` and eight hexadecimal digits.
    Single(u32),
    /// `0d` and sixteen hexadecimal digits, or a decimal fraction.
    Double(f64),
    Text,
    Mark(u8),
    End,
}

/// A token of look-ahead over the text.
pub struct Lexer<'s> {
    source: &'s str,
    pub token: Token<'s>,
    /// Where the token starts and ends.
    pub at: usize,
    end: usize,
}

fn continues_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

impl<'s> Lexer<'s> {
    pub fn new(source: &'s str) -> Parsed<Self> {
        let mut lexer = Lexer { source, token: Token::End, at: 0, end: 0 };
        lexer.advance()?;
        Ok(lexer)
    }

    pub fn mistake<T>(&self, message: impl Into<String>) -> Parsed<T> {
        Err(Mistake { at: self.at, message: message.into() })
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        match self.token {
            Token::End => self.mistake(format!("expected {what}, but the text ends")),
            _ => self.mistake(format!("expected {what}, found `{}`", self.source[self.at..self.end].escape_debug())),
        }
    }

    /// Returns the current token and reads the next.
    pub fn advance(&mut self) -> Parsed<Token<'s>> {
        self.skip_blanks()?;
        let rest = &self.source[self.at..];
        let run =
            |from: usize, more: fn(u8) -> bool| from + rest.bytes().skip(from).take_while(|&byte| more(byte)).count();
        let (token, length) = match rest.as_bytes() {
            [] => (Token::End, 0),
            [b'.', next, ..] if continues_name(*next) => {
                let length = run(1, |byte| continues_name(byte) || byte == b':');
                (Token::Dotted(&rest[1..length]), length)
            }
            [b'0'..=b'9', ..] => {
                let mut length = run(0, |byte| continues_name(byte) || byte == b'.');
                let is_decimal = !rest[..length].contains(['x', 'X', 'f', 'F', 'd', 'D']);
                if is_decimal && rest[..length].ends_with(['e', 'E']) && rest[length..].starts_with(['+', '-']) {
                    length = run(length + 1, continues_name);
                }
                match number(&rest[..length]) {
                    Some(token) => (token, length),
                    None => return self.mistake(format!("`{}` is not a number", &rest[..length])),
                }
            }
            [first, ..] if continues_name(*first) || *first == b'%' => {
                let length = run(1, continues_name);
                (Token::Name(&rest[..length]), length)
            }
            [b'"', ..] => match rest[1..].find(['"', '\n']).filter(|&length| rest[1 + length..].starts_with('"')) {
                Some(length) => (Token::Text, length + 2),
                None => return self.mistake("this string does not end on its line"),
            },
            [mark, ..] if mark.is_ascii_punctuation() => (Token::Mark(*mark), 1),
            _ => return self.mistake(format!("unexpected character {:?}", rest.chars().next().unwrap_or_default())),
        };
        self.end = self.at + length;
        Ok(std::mem::replace(&mut self.token, token))
    }

    fn skip_blanks(&mut self) -> Parsed {
        let mut rest = &self.source[self.end..];
        loop {
            rest = rest.trim_ascii_start();
            self.at = self.source.len() - rest.len();
            if rest.starts_with("//") {
                rest = rest.split_once('\n').map_or("", |(_, after)| after);
            } else if let Some(comment) = rest.strip_prefix("/*") {
                let Some((_, after)) = comment.split_once("*/") else { return self.mistake("this comment never ends") };
                rest = after;
            } else {
                return Ok(());
            }
        }
    }

    /// Passes over the rest of the current token's line. Debugging directives have no semicolon.
    pub fn skip_line(&mut self) -> Parsed {
        self.end = self.source[self.at..].find('\n').map_or(self.source.len(), |length| self.at + length);
        self.advance().map(drop)
    }

    /// Passes over a pair of braces and all that is between them.
    pub fn skip_braces(&mut self) -> Parsed {
        self.expect(b'{')?;
        let mut depth = 1_usize;
        while depth > 0 {
            match self.token {
                Token::Mark(b'{') => depth += 1,
                Token::Mark(b'}') => depth -= 1,
                Token::End => return self.expected("`}`"),
                _ => {}
            }
            self.advance()?;
        }
        Ok(())
    }

    fn take(&mut self, token: Token) -> Parsed<bool> {
        let found = self.token == token;
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub fn take_mark(&mut self, mark: u8) -> Parsed<bool> {
        self.take(Token::Mark(mark))
    }

    pub fn take_dotted(&mut self, word: &str) -> Parsed<bool> {
        self.take(Token::Dotted(word))
    }

    pub fn expect(&mut self, mark: u8) -> Parsed {
        if self.take_mark(mark)? { Ok(()) } else { self.expected(&format!("`{}`", char::from(mark))) }
    }

    pub fn name(&mut self) -> Parsed<&'s str> {
        let Token::Name(name) = self.token else { return self.expected("a name") };
        self.advance().map(|_| name)
    }

    pub fn integer(&mut self) -> Parsed<u64> {
        let Token::Integer(value) = self.token else { return self.expected("a whole number") };
        self.advance().map(|_| value)
    }

    /// One or more items with commas between them.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.take_mark(b',')? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items, up to and with the closing mark.
    pub fn list_until<T>(&mut self, close: u8, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let items = if self.token == Token::Mark(close) { Vec::new() } else { self.separated(item)? };
        self.expect(close).map(|()| items)
    }
}

fn number(text: &str) -> Option<Token<'static>> {
    let whole = |digits: &str, radix| u64::from_str_radix(digits.strip_suffix('U').unwrap_or(digits), radix).ok();
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => whole(&text[2..], 16).map(Token::Integer),
        [b'0', b'b' | b'B', ..] => whole(&text[2..], 2).map(Token::Integer),
        [b'0', b'f' | b'F', digits @ ..] if digits.len() == 8 => {
            u32::from_str_radix(&text[2..], 16).ok().map(Token::Single)
        }
        [b'0', b'd' | b'D', digits @ ..] if digits.len() == 16 => {
            u64::from_str_radix(&text[2..], 16).ok().map(|bits| Token::Double(f64::from_bits(bits)))
        }
        _ if text.contains(['.', 'e', 'E']) => text.parse().ok().map(Token::Double),
        [b'0', ..] => whole(text, 8).map(Token::Integer),
        _ => whole(text, 10).map(Token::Integer),
    }
}
