//! Why an instruction cannot be encoded, decoded or parsed.

use std::fmt;

use crate::Opcode;

/// An instruction that the GPU does not have in this form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The instruction breaks a rule, which the text names.
    Illegal(Opcode, &'static str),
    /// The bytes are no instruction that this crate knows. Holds their first dword.
    Unknown(u32),
    /// The code ends inside an instruction.
    Truncated,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Illegal(opcode, rule) => write!(f, "`{opcode:?}` {rule}"),
            Error::Unknown(word) => write!(f, "unknown or unsupported instruction {word:#010x}"),
            Error::Truncated => f.write_str("the code ends inside an instruction"),
        }
    }
}

impl std::error::Error for Error {}

/// A mistake in assembly text. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub line: usize,
    pub column: usize,
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for ParseError {}
