//! What lets a function be called from another module, once a linker has joined the two.
//!
//! The calling convention is not LLVM's, and a callee's needs cannot be known to such a caller. So the caller names the
//! function with a tag, which only a module of warpsmith's defines, for the same modes, and only if the function keeps
//! within these bounds. Any other call fails to link.

use warpsmith_ir::{Declarations, Function, Linkage, SymbolData};

use super::{Inputs, Plan, Usage};
use crate::Options;

/// Starts each suffix, and is part of no other name.
pub(crate) const MARK: &str = ".warpsmith";
/// Names a module's own copy of a weak function, which is the one that its callers were compiled for.
pub(crate) const OWN_COPY: &str = ".warpsmith.own";
/// A call through a pointer names no function, so two modules that could pass one both define this, and do not link.
pub(crate) const POINTER_GUARD: &str = "only_one_module_may_use_function_pointers.warpsmith";
pub(super) const STACK_ALIGN: u32 = 16;
pub(crate) const USAGE: Usage =
    Usage { sgprs: 64, vgprs: 56, all_vgprs: 56, agprs: 0, stack_bytes: 0, has_unknown_stack: true };

pub(crate) fn tag(plan: &Plan, options: &Options) -> String {
    let modes =
        [(options.cu_mode && options.gpu.has(warpsmith_amdisa::Features::WAVE32), "cu"), (plan.may_flush, "ftz")];
    let modes: String = modes.into_iter().filter(|mode| mode.0).map(|mode| mode.1).collect();
    format!("{MARK}{}{modes}", options.gpu.wave_size())
}

/// Those that the caller passes.
pub(super) fn inputs(options: &Options) -> Inputs {
    let mut inputs = Inputs::all() - Inputs::ARGUMENTS;
    inputs.set(Inputs::OF_HSA, options.is_hsa);
    inputs.set(Inputs::FLAT_SCRATCH, options.initializes_flat_scratch());
    inputs
}

/// Whether it is a function that is not a kernel, with this linkage.
pub(crate) fn is_callee(symbol: &SymbolData, linkage: Linkage) -> bool {
    symbol.linkage == linkage && symbol.function().is_some_and(|function| !function.is_kernel)
}

/// Whether a caller in another module does enough for the function.
pub(crate) fn is_linkable(decls: &Declarations, plan: &Plan, func: &Function, usage: Usage, options: &Options) -> bool {
    let (symbol, lds) = (&decls.symbols[func.symbol], &plan.common.lds);
    let needs = &plan.needs[plan.body(func.symbol).expect("the function has a body")];
    let is_exported = is_callee(symbol, Linkage::Exported) || is_callee(symbol, Linkage::Weak);
    let is_modest = usage.sgprs <= USAGE.sgprs
        && usage.all_vgprs <= USAGE.vgprs
        && usage.agprs == 0
        && plan.stack_align <= STACK_ALIGN;
    let is_closed = !needs.calls_unknown && lds.size == 0 && lds.dynamic_align.is_none();
    is_exported && is_modest && is_closed && inputs(options).contains(needs.inputs)
}
