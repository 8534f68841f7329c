//! How a number is spelled: `%u`, `%d`, `%x` or `%X`, with `#` and a precision.

use num_bigint::{BigInt, Sign};

use crate::cursor::{Cursor, Fault};

const MAX_PRECISION: usize = u16::MAX as usize;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Format {
    conversion: Conversion,
    /// The least number of digits.
    precision: usize,
    has_0x: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Conversion {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

const CONVERSIONS: [(&str, Conversion); 4] =
    [("u", Conversion::Unsigned), ("d", Conversion::Signed), ("x", Conversion::LowerHex), ("X", Conversion::UpperHex)];

impl Format {
    /// Gives the format if the text names a conversion, and the one to use if no variable implies another.
    pub fn parse(mut text: Cursor) -> Result<(Option<Self>, Self), Fault> {
        const MALFORMED: &str = "invalid matching format specification in expression";
        text = text.skip_blanks().trim_end();
        let has_percent = text.eat("%");
        text.require(has_percent, MALFORMED)?;
        let flag = text;
        let mut format = Self { has_0x: text.eat("#"), ..Self::default() };
        if text.eat(".") {
            let precision = text.decimal().filter(|&digits| digits <= MAX_PRECISION);
            format.precision = precision.ok_or_else(|| text.fault("invalid precision in format specifier"))?;
        }
        let is_explicit = !text.is_empty();
        if is_explicit {
            let found = CONVERSIONS.iter().find(|(letter, _)| text.eat(letter));
            format.conversion = found.ok_or_else(|| text.fault("invalid format specifier in expression"))?.1;
        }
        flag.require(!format.has_0x || format.radix() == 16, "alternate form only supported for hex values")?;
        text.skip_blanks();
        text.require(text.is_empty(), MALFORMED)?;
        Ok((is_explicit.then_some(format), format))
    }

    pub fn letter(self) -> &'static str {
        CONVERSIONS[self.conversion as usize].0
    }

    fn radix(self) -> u32 {
        if matches!(self.conversion, Conversion::LowerHex | Conversion::UpperHex) { 16 } else { 10 }
    }

    fn prefix(self) -> &'static str {
        if self.has_0x { "0x" } else { "" }
    }

    /// A regular expression for any number in this format.
    pub fn wildcard(self) -> String {
        let (lead, letters) = match self.conversion {
            Conversion::Unsigned => ("", ""),
            Conversion::Signed => ("-?", ""),
            Conversion::LowerHex => (self.prefix(), "a-f"),
            Conversion::UpperHex => (self.prefix(), "A-F"),
        };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            digits => format!("{lead}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}"),
        }
    }

    /// `None` for a negative value in a format without a sign.
    pub fn spell(self, value: &BigInt) -> Option<String> {
        let sign = match (value.sign(), self.conversion) {
            (Sign::Minus, Conversion::Signed) => "-",
            (Sign::Minus, _) => return None,
            _ => "",
        };
        let mut digits = value.magnitude().to_str_radix(self.radix());
        if self.conversion == Conversion::UpperHex {
            digits.make_ascii_uppercase();
        }
        Some(format!("{sign}{}{digits:0>width$}", self.prefix(), width = self.precision))
    }

    /// The value of a text that [`Self::wildcard`] matches.
    pub fn read(self, text: &[u8]) -> Option<BigInt> {
        BigInt::parse_bytes(text.get(self.prefix().len()..)?, self.radix())
    }
}
