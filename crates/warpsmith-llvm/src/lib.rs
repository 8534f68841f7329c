//! Reads LLVM IR into a [`Module`].
//!
//! `text` and `bitcode` know LLVM's two notations. `lower` knows its types and what its instructions mean, and checks
//! them: vectors and aggregates end there, and address arithmetic becomes explicit. None knows a GPU's instructions.
//! `link` adds to a module what it needs of libraries.

mod bitcode;
mod data_layout;
mod link;
mod lower;
mod text;
mod types;

pub use bitcode::is_bitcode;
pub use link::{Library, link};
use warpsmith_ir::{Error, Flags, Linkage, Loc, Module, PointerWidths, Result, bail};

/// Locations are 32-bit offsets.
pub const MAX_INPUT_BYTES: usize = 1 << 30;

#[derive(Clone, Debug, Default, PartialEq)]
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
    /// The only functions to read, with those that they or any variable refer to. The rest become declarations.
    pub only: Option<Vec<String>>,
    /// The widths of all pointers, whatever else is said. A library takes those of the module that it is linked into.
    pub pointers: Option<PointerWidths>,
}

/// Replaces the contents of `module` with what `input` describes, as text or as bitcode.
pub fn read(input: &[u8], options: &Options, module: &mut Module) -> Result<()> {
    read_bodies(input, options, module)?;
    let Some(names) = &options.only else { return Ok(()) };
    for (symbol, data) in module.decls.symbols.iter_mut().filter(|(_, data)| data.function().is_some()) {
        if module.functions.binary_search_by_key(&symbol, |func| func.symbol).is_err() {
            data.linkage = Linkage::Imported;
        }
    }
    let is_read = |name: &&String| module.functions.iter().any(|func| module.decls.symbols[func.symbol].name == **name);
    match names.iter().find(|name| !is_read(name)) {
        Some(name) => bail!(Loc(0), "the module defines no function `{name}`"),
        None => Ok(()),
    }
}

/// Leaves a function whose body is not read with the linkage of a definition.
fn read_bodies(input: &[u8], options: &Options, module: &mut Module) -> Result<()> {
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
