//! Writes a lowered module as PTX text.

/// Appends an instruction: its mnemonic, and its operands, which are evaluated first as that may append others.
macro_rules! inst {
    ($writer:expr, $mnemonic:expr) => {{
        let line = ("\t", $mnemonic, ";\n");
        $crate::emit::text::Piece::put(&line, &mut $writer.out);
    }};
    ($writer:expr, $mnemonic:expr, $first:expr $(, $rest:expr)* $(,)?) => {{
        let line = ("\t", $mnemonic, " \t", ($first, $((", ", $rest)),*), ";\n");
        $crate::emit::text::Piece::put(&line, &mut $writer.out);
    }};
}

mod calls;
mod coalesce;
mod control;
mod float;
mod function;
mod headers;
mod integer;
mod memory;
mod names;
mod registers;
mod templates;
mod text;
mod variables;

use std::fmt::Display;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_ir::profile::Listing;
use warpsmith_ir::{Declarations, EntityRef, Error, IntrinsicId, Linkage, Loc, Module, Result, Space, Symbol};

use self::function::FunctionWriter;
use self::text::{Escaped, Piece};
use crate::gpu::Needs;
use crate::intrinsics::{Intrinsics, Lowering};
use crate::prepare::needs_of_asm;
use crate::{Options, Version};

/// What does not change while a module is written.
#[derive(Clone, Copy)]
struct Context<'m> {
    decls: &'m Declarations,
    intrinsics: &'m Intrinsics,
    options: &'m Options,
    /// By symbol.
    names: &'m [String],
    /// Ends the names of parameters and results.
    suffix: &'m str,
}

impl<'m> Context<'m> {
    fn name(self, symbol: Symbol) -> &'m str {
        &self.names[symbol.index()]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
    Unused,
    /// Named before any definition, so a function needs a declaration.
    Named,
    Defined,
    NamedThenDefined,
}

type Modes = SmallVec<[Option<u64>; 4]>;

/// What the text so far has asked for.
struct Demands {
    version: Version,
    /// By symbol.
    usage: Vec<Usage>,
    is_asm_checked: Vec<bool>,
    /// For the intrinsics that have modes, by the values of those.
    lowerings: FxHashMap<(IntrinsicId, Modes), Rc<Lowering>>,
    /// Counts up, for labels that must differ across the module.
    unique: u32,
}

impl Demands {
    fn require(&mut self, options: &Options, needs: Needs, loc: Loc, what: impl Display) -> Result<()> {
        if let Some(shortfall) = needs.shortfall(options.gpu, options.version) {
            return Err(Error::new(loc, format!("{what} needs {shortfall}")));
        }
        self.version = self.version.max(needs.version_on(options.gpu));
        Ok(())
    }

    fn require_for_asm(&mut self, options: &Options, text: &[u8], loc: Loc) -> Result<()> {
        needs_of_asm(text)
            .into_iter()
            .try_for_each(|(word, needs)| self.require(options, needs, loc, format_args!("`{word}`")))
    }

    fn name(&mut self, symbol: Symbol) {
        let usage = &mut self.usage[symbol.index()];
        if *usage == Usage::Unused {
            *usage = Usage::Named;
        }
    }
}

/// Gives each function's listing, if profiles are asked for.
pub(crate) fn module(
    module: &Module,
    intrinsics: &Intrinsics,
    options: &Options,
    out: &mut Vec<u8>,
) -> Result<Vec<Listing>> {
    let decls = &module.decls;
    let names = names::choose(decls)?;
    let context = Context { decls, intrinsics, options, names: &names, suffix: &names::parameter_suffix(&names) };
    let mut demands = Demands {
        version: options.version.unwrap_or(options.gpu.first_version()),
        usage: vec![Usage::Unused; decls.symbols.len()],
        is_asm_checked: vec![false; decls.asms.len()],
        lowerings: FxHashMap::default(),
        unique: 0,
    };
    demands.require_for_asm(options, &decls.module_asm, Loc(0))?;
    name_symbols_in_asm(decls, &mut demands);
    let (start, mut listings) = (out.len(), Vec::new());
    for (index, func) in module.functions.iter().enumerate() {
        let usage = &mut demands.usage[func.symbol.index()];
        *usage = if *usage == Usage::Named { Usage::NamedThenDefined } else { Usage::Defined };
        listings.extend(FunctionWriter::write(context, &mut demands, func, index, out)?);
    }
    for (file, source) in &decls.lines.files {
        put(out, ("\t.file\t", file.index() + 1, " \"", Escaped(&source.path().replace('\\', "/")), "\"\n"));
    }
    // What comes first is known last.
    let preamble = preamble(context, &mut demands)?;
    out.splice(start..start, preamble);
    Ok(listings)
}

fn preamble(context: Context, demands: &mut Demands) -> Result<Vec<u8>> {
    let decls = context.decls;

    let mut variables = Vec::new();
    let in_variables = variables::write_all(context, demands, &mut variables)?;
    let mut declarations = Vec::new();
    for (symbol, _) in decls.symbols.iter().filter(|(_, data)| data.function().is_some()) {
        let is_early = matches!(demands.usage[symbol.index()], Usage::Named | Usage::NamedThenDefined);
        if is_early || in_variables.contains(&symbol) {
            headers::declaration(context, symbol, &mut declarations);
        }
    }
    let (version, gpu, bits) = (demands.version, context.options.gpu, decls.pointers.pointer(Space::GENERIC).bits());
    let mut text = format!("// Generated by warpsmith\n\n.version {version}\n.target {gpu}\n.address_size {bits}\n\n")
        .into_bytes();
    text.extend([&decls.module_asm, &declarations, &variables].into_iter().flatten());
    Ok(text)
}

/// Assembly can refer to a symbol without the IR knowing.
fn name_symbols_in_asm(decls: &Declarations, demands: &mut Demands) {
    let symbols: FxHashMap<&[u8], Symbol> =
        decls.symbols.iter().map(|(symbol, data)| (data.name.as_bytes(), symbol)).collect();
    let texts = decls.asms.values().map(|asm| &asm.template.text).chain([&decls.module_asm]);
    let words = texts.flat_map(|text| text.split(|&byte| !names::is_plain(byte.into())));
    words.filter_map(|word| symbols.get(word)).for_each(|&symbol| demands.name(symbol));
}

fn linkage_directive(linkage: Linkage) -> &'static str {
    match linkage {
        Linkage::Imported => ".extern ",
        Linkage::Exported => ".visible ",
        Linkage::Weak | Linkage::Common => ".weak ",
        Linkage::Internal => "",
    }
}

fn put(out: &mut Vec<u8>, piece: impl Piece) {
    piece.put(out);
}
