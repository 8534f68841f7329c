//! Writes a module out, as text or as a code object. Both take the same instructions from [`stream`].

mod binary;
mod data;
mod forms;
mod image;
mod launch;
mod lines;
mod loadable;
mod metadata;
mod names;
mod profile;
mod relocatable;
mod stream;
mod text;

pub(crate) use binary::size_of;
pub(crate) use forms::{DPP_OF_EIGHT, DPP_ZERO_FILLS};
pub(crate) use stream::machine_inst;
use warpsmith_amdisa::{Descriptor, Generation, Gpu};
use warpsmith_ir::profile::Profile;
use warpsmith_ir::{Declarations, Linkage, Loc, Result, Symbol};

use crate::abi::{Plan, Start, Usage, linking};
use crate::mir::Code;
use crate::{Format, Options};

/// The hardware needs a kernel to start at a multiple of this.
const KERNEL_ALIGN: u64 = 256;
const FUNCTION_ALIGN: u64 = 4;
const DESCRIPTOR_ALIGN: u64 = 64;

pub(crate) struct Compiled {
    pub symbol: Symbol,
    pub code: Code,
    /// For a kernel.
    pub start: Option<Start>,
    pub usage: Usage,
    /// How many scalar and vector registers are spilled.
    pub spills: [u32; 2],
    /// Whether other modules may call it.
    pub is_linkable: bool,
    /// Empty, unless profiles are asked for.
    pub pressure: Vec<(Loc, [u32; 2])>,
}

impl Compiled {
    fn descriptor(&self) -> Option<Descriptor> {
        self.start.as_ref().map(|start| start.descriptor(self.usage))
    }

    fn align(&self) -> u64 {
        if self.start.is_some() { KERNEL_ALIGN } else { FUNCTION_ALIGN }
    }
}

/// All that is written.
struct Unit<'a> {
    decls: &'a Declarations,
    options: &'a Options,
    functions: Vec<Compiled>,
    variables: Vec<data::Placed<'a>>,
    /// By symbol.
    names: Vec<String>,
    /// For a function that other modules call.
    tag: String,
    has_pointer_guard: bool,
}

impl Unit<'_> {
    /// Whether another module's definition may take its place. Calls were compiled for this module's, so a function that
    /// could be replaced by a different one is not, and a second definition fails to link.
    fn is_weak(&self, symbol: Symbol) -> bool {
        let data = &self.decls.symbols[symbol];
        matches!(data.linkage, Linkage::Weak | Linkage::Common)
            && !(data.is_replaceable && linking::is_callee(data, Linkage::Weak))
    }

    /// What follows the symbol's name where the module refers to it.
    fn suffix(&self, symbol: Symbol) -> &str {
        match &self.decls.symbols[symbol] {
            data if linking::is_callee(data, Linkage::Imported) => &self.tag,
            data if linking::is_callee(data, Linkage::Weak) && self.options.format != Format::CodeObject => {
                linking::OWN_COPY
            }
            _ => "",
        }
    }

    fn kernels(&self) -> impl Iterator<Item = &Compiled> {
        self.functions.iter().filter(|function| function.start.is_some())
    }
}

pub(crate) fn module(
    decls: &Declarations,
    plan: &Plan,
    functions: Vec<Compiled>,
    options: &Options,
    out: &mut Vec<u8>,
) -> Result<Vec<Profile>> {
    let (tag, has_pointer_guard) =
        (linking::tag(plan, options), options.format != Format::CodeObject && plan.uses_function_pointers(decls));
    let unit = Unit {
        decls,
        options,
        functions,
        tag,
        has_pointer_guard,
        variables: data::variables(decls, options.format)?,
        names: names::choose(decls)?,
    };
    match options.format {
        Format::Assembly => text::write(&unit, out),
        Format::CodeObject => loadable::write(&unit, out),
        Format::Relocatable => relocatable::write(&unit, out),
    }?;
    if options.profiles { profile::of_unit(&unit) } else { Ok(Vec::new()) }
}

/// The instruction prefetcher reads past the end of the code: the word to pad with, an alignment, and then a count.
fn end_padding(gpu: Gpu) -> Option<(u32, u64, u64)> {
    const S_NOP: u32 = 0xbf80_0000;
    const S_CODE_END: u32 = 0xbf9f_0000;
    match gpu.generation {
        Generation::Gfx90a | Generation::Gfx94 => Some((S_NOP, 64, 256)),
        Generation::Gfx10 => Some((S_CODE_END, 64, 48)),
        Generation::Gfx11 | Generation::Gfx12 => Some((S_CODE_END, 128, 96)),
        _ => None,
    }
}

fn target_id(gpu: Gpu) -> String {
    format!("amdgcn-amd-amdhsa--{}", gpu.target_id())
}
