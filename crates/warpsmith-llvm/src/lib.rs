//! Reads LLVM IR into a [`Module`].
//!
//! `text` and `bitcode` know LLVM's two notations. `lower` knows its types and what its instructions mean, and checks
//! them: vectors and aggregates end there, and address arithmetic becomes explicit. None knows a GPU's instructions.

mod bitcode;
mod data_layout;
mod lower;
mod text;
mod types;

pub use bitcode::is_bitcode;
use warpsmith_ir::{Error, Flags, Loc, Module, Result};

/// Locations are 32-bit offsets.
pub const MAX_INPUT_BYTES: usize = 1 << 30;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The width of generic pointers, whatever the module's triple and data layout say.
    pub pointer_bits: Option<u8>,
    /// Makes shared, constant and private pointers 32 bits wide.
    pub short_pointers: bool,
    /// Gives pointers the widths that they have on AMD GPUs, as the triple `amdgcn` does.
    pub amd_pointers: bool,
    /// Fast-math flags to add to every floating-point instruction.
    pub float_flags: Flags,
    /// Keeps each instruction as it was written, with nothing folded.
    pub verbatim: bool,
    /// Fills the module's table of source lines. After an error, the table still covers the place of the error.
    pub source_lines: bool,
    /// If it is not empty, only these functions are read, with those that they or any variable refer to.
    pub only: Vec<String>,
}

/// Replaces the contents of `module` with what `input` describes, as text or as bitcode.
pub fn read(input: &[u8], options: &Options, module: &mut Module) -> Result<()> {
    module.clear();
    if input.len() > MAX_INPUT_BYTES {
        return Err(Error::new(Loc(0), "the input is larger than the limit of 1 GiB"));
    }
    let outcome =
        if is_bitcode(input) { bitcode::read(input, options, module) } else { text::read(input, options, module) };
    module.decls.lines.sort();
    outcome
}

/// The module's `target triple`, for those who must choose a machine before they read it.
pub fn declared_triple(input: &[u8]) -> Option<String> {
    if is_bitcode(input) { bitcode::declared_triple(input) } else { text::declared_triple(input) }
}
