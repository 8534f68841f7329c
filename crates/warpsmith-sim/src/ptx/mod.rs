//! Reads PTX text and decodes it for the machine.
//!
//! Follows NVIDIA's "Parallel Thread Execution ISA". An opcode, a modifier or an operand that is not known here is
//! an error; none is ever ignored.

mod body;
mod decode;
mod lexer;
mod lines;
mod module;
mod scope;
mod syntax;
mod types;

use warpsmith_ir::Loc;

use self::body::{BodyReader, Role};
use self::lexer::{Lexer, Token};
use self::module::{Bodies, Module};
use self::scope::{Binding, Scopes};
use self::types::Type;
use crate::error::BYTE_ORDER_MARK;
use crate::machine::Builder;
use crate::machine::code::Reg;
use crate::memory::Image;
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

/// Decodes statements into a function that is not itself PTX. They call the given registers `%0`, `%1` and so on,
/// and each comes with its width.
pub fn inline(
    text: &str,
    registers: &[(Reg, u32)],
    code: &mut Builder,
    image: &mut Image,
    carry: &mut Option<Reg>,
) -> Parsed {
    let names: Vec<_> = (0..registers.len()).map(|index| format!("%{index}")).collect();
    let mut scopes = Scopes::new();
    scopes.open(0)?;
    for (name, &(register, bits)) in names.iter().zip(registers) {
        scopes.bind(name, 0, Binding::Register(register, if bits == 1 { Type::Pred } else { Type::Bits(bits) }))?;
    }
    let mut reader = BodyReader { carry: *carry, ..BodyReader::new(&mut scopes, image, code, Role::Inline, &[]) };
    reader.statements(&mut Lexer::new(text)?, Token::End)?;
    *carry = reader.carry;
    scopes.close(code)
}

pub fn without_byte_order_mark(text: &str) -> &str {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)
}

fn read(text: &str, bodies: Bodies) -> Result<Program, Error> {
    let text = without_byte_order_mark(text);
    let lines = lines::read(text);
    match Module::read(text, bodies) {
        Ok(mut program) => {
            program.lines = lines;
            Ok(program)
        }
        Err(Mistake { at, message }) => {
            let location = Box::new(Location::with_origin(text.as_bytes(), &lines, Loc(at as u32)));
            Err(Error::Input { message, location })
        }
    }
}
