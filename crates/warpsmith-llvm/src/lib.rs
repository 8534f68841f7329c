//! Reads LLVM IR into a [`Module`].
//!
//! `text` and `bitcode` know LLVM's two notations. `lower` knows its types and what its instructions mean, and checks
//! them: vectors and aggregates end there, and address arithmetic becomes explicit. None knows a GPU's instructions.
//! `link` adds to a module what it needs of libraries.

mod bitcode;
mod data_layout;
mod link;
mod lower;
mod shares;
mod text;
mod types;

pub use bitcode::is_bitcode;
pub use link::Library;
use rustc_hash::FxHashSet;
use warpsmith_ir::{Error, Flags, Linkage, Loc, Module, PointerWidths, Result, Symbol, bail, did_you_mean};

use crate::lower::Outcomes;
use crate::shares::Share;

/// Locations are 32-bit offsets.
pub const MAX_INPUT_BYTES: usize = 1 << 30;
/// A module is read again when a library needs a function that [`Options::only`] has left out.
const MAX_READINGS: usize = 200;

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
    /// Set for a library alone: the widths of all pointers, which are those of the module that it is linked into.
    pub pointers: Option<PointerWidths>,
    /// How many may share the bodies. Zero stands for one.
    pub threads: usize,
}

impl Options {
    fn is_library(&self) -> bool {
        self.pointers.is_some()
    }
}

/// Replaces the contents of `module` with what `input` describes, as text or as bitcode.
pub fn read(input: &[u8], options: &Options, module: &mut Module) -> Result<()> {
    read_linked(input, options, &mut [], module)
}

/// The same, with what it needs of the libraries.
pub fn read_linked(input: &[u8], options: &Options, libraries: &mut [Library], module: &mut Module) -> Result<()> {
    let mut options = options.clone();
    for _ in 0..MAX_READINGS {
        let outcomes = read_bodies(input, &options, module)?;
        check_defined(module, options.only.as_deref().unwrap_or_default())?;
        let linked = link::link(module, &outcomes, input.len(), &options, libraries)?;
        if !linked.unread.is_empty() {
            let names = linked.unread.iter().map(|&symbol| module.decls.symbols[symbol].name.clone());
            options.only.get_or_insert_default().extend(names);
            continue;
        }
        for (symbol, _) in outcomes.iter().filter(|(_, outcome)| outcome.is_unread) {
            if !has_body(module, symbol) {
                module.decls.symbols[symbol].linkage = Linkage::Imported;
            }
        }
        if linked.has_fence || outcomes.values().any(|outcome| outcome.has_fence) {
            forbid_contraction(module);
        }
        return Ok(());
    }
    bail!(Loc(0), "the libraries call back into unread functions deeper than the limit of {MAX_READINGS}")
}

fn has_body(module: &Module, symbol: Symbol) -> bool {
    module.functions.binary_search_by_key(&symbol, |func| func.symbol).is_ok()
}

fn check_defined(module: &Module, names: &[String]) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let defined: FxHashSet<_> = module.functions.iter().map(|func| &module.decls.symbols[func.symbol].name).collect();
    let Some(name) = names.iter().find(|name| !defined.contains(name)) else { return Ok(()) };
    let others = module.decls.symbols.values().map(|data| &data.name).filter(|&other| other != name);
    bail!(Loc::OPTIONS, "the module defines no function `{name}`{}", did_you_mean(name, others).unwrap_or_default())
}

/// `ptxas` looks through any copy, and inlining can bring a product and a sum from anywhere to the sides of a fence.
fn forbid_contraction(module: &mut Module) {
    for func in &mut module.functions {
        for inst in func.insts().collect::<Vec<_>>() {
            func[inst].flags -= Flags::CONTRACT;
        }
    }
}

/// Leaves what is not read with the linkage of a definition.
fn read_bodies(input: &[u8], options: &Options, module: &mut Module) -> Result<Outcomes> {
    module.clear();
    if input.len() > MAX_INPUT_BYTES {
        return Err(Error::new(Loc(0), "the input is larger than the limit of 1 GiB"));
    }
    let outcome =
        shares::read(input, options, module).map_or_else(|| read_share(input, options, Share::ALL, module), Ok);
    module.decls.lines.sort();
    outcome
}

fn read_share(input: &[u8], options: &Options, share: Share, module: &mut Module) -> Result<Outcomes> {
    if is_bitcode(input) {
        bitcode::read(input, options, share, module)
    } else {
        text::read(input, options, share, module)
    }
}

/// The module's `target triple`, for those who must choose a machine before they read it.
pub fn declared_triple(input: &[u8]) -> Option<String> {
    if is_bitcode(input) { bitcode::declared_triple(input) } else { text::declared_triple(input) }
}
