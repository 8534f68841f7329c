//! Reads PTX text and decodes it for the machine.
//!
//! Follows NVIDIA's "Parallel Thread Execution ISA". An opcode, a modifier or an operand that is not known here is
//! an error; none is ever ignored.

mod body;
mod decode;
mod lexer;
mod module;
mod scope;
mod syntax;
mod types;

use self::module::{Bodies, Module};
use crate::{Error, Location, Program, Signature};

/// An error at an offset in the text.
#[derive(Debug)]
pub struct Mistake {
    pub at: usize,
    pub message: String,
}

type Parsed<T = ()> = Result<T, Mistake>;

impl Program {
    /// Reads and decodes a PTX module.
    pub fn from_ptx(text: &str) -> Result<Program, Error> {
        read(text, Bodies::Decode)
    }
}

/// The kernels of a module, whatever instructions they use.
pub fn kernels(text: &str) -> Result<Vec<Signature>, Error> {
    read(text, Bodies::Skip).map(|program| program.kernels)
}

pub fn without_byte_order_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

fn read(text: &str, bodies: Bodies) -> Result<Program, Error> {
    let text = without_byte_order_mark(text);
    Module::read(text, bodies)
        .map_err(|Mistake { at, message }| Error::Input { message, location: Box::new(Location::of(text, at)) })
}
