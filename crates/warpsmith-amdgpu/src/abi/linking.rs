//! What lets a function be called from another module, once a linker has joined the two.
//!
//! The calling convention is not LLVM's, and a callee's needs cannot be known to such a caller. So the caller names the
//! function with a tag, which only a module of warpsmith's defines, and only if the function keeps within these bounds.
//! Anything else fails to link.

use super::{Inputs, Usage};
use crate::Options;

pub(crate) const TAG: &str = ".warpsmith";
pub(crate) const STACK_ALIGN: u32 = 16;
pub(crate) const USAGE: Usage =
    Usage { sgprs: 64, vgprs: 56, all_vgprs: 56, agprs: 0, stack_bytes: 0, has_unknown_stack: true };

/// Those that the caller passes.
pub(crate) fn inputs(options: &Options) -> Inputs {
    let mut inputs = Inputs::all() - Inputs::ARGUMENTS;
    inputs.set(Inputs::OF_HSA, options.is_hsa);
    inputs.set(Inputs::FLAT_SCRATCH, options.initializes_flat_scratch());
    inputs
}
