//! Whatever can be simulated, behind one type.

use std::io::Write;

use crate::ptx::without_byte_order_mark;
use crate::{Arg, CodeObject, Error, Launch, Program, Signature, Stats};

pub enum Executable {
    /// PTX or LLVM IR.
    Program(Box<Program>),
    CodeObject(Box<CodeObject>),
}

impl From<Program> for Executable {
    fn from(program: Program) -> Self {
        Self::Program(Box::new(program))
    }
}

impl From<CodeObject> for Executable {
    fn from(object: CodeObject) -> Self {
        Self::CodeObject(Box::new(object))
    }
}

impl Executable {
    /// Takes PTX, an AMD code object, or LLVM IR as text or bitcode, and tells them apart by how they start.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        if bytes.starts_with(&object::elf::ELFMAG) {
            return CodeObject::from_bytes(bytes).map(Self::from);
        }
        let text = String::from_utf8_lossy(bytes);
        let is_ptx =
            ["//", "/*", ".version"].iter().any(|it| without_byte_order_mark(&text).trim_start().starts_with(it));
        if is_ptx { Program::from_ptx(&text) } else { Program::from_llvm(bytes) }.map(Self::from)
    }

    pub fn kernels(&self) -> &[Signature] {
        match self {
            Self::Program(program) => program.kernels(),
            Self::CodeObject(object) => object.kernels(),
        }
    }

    /// Runs a kernel to its end. `printf` prints to `output`.
    pub fn run(&self, launch: &Launch, args: &mut [Arg], output: &mut dyn Write) -> Result<Stats, Error> {
        match self {
            Self::Program(program) => program.run_printing(launch, args, output),
            Self::CodeObject(object) => object.run(launch, args),
        }
    }
}
