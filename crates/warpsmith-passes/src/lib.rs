//! Passes from IR to IR, for every back end: clean-up, optimisation, memory and legalisation.
//!
//! They know a GPU only through [`Machine`]. Each takes and leaves a function that passes the verifier, and runs in
//! time that is about linear in the function's size; SSA construction, in the size of the variables' live ranges.

mod counters;
mod dead_code;
mod flow;
mod fuse;
mod legalize;
mod memory;
mod numbering;
mod optimize;
mod rewrite;
mod simplify;
mod sink;
mod ssa;
mod trace;

pub use counters::test_counters_after_step;
pub use dead_code::remove_dead_code;
pub use flow::{close_loops, expand_switches, normalize_flow};
pub use fuse::{extract_bits, fuse_multiply_adds, widen_multiply};
pub use legalize::{FloatRules, Machine, legalize};
pub use memory::{
    WIDEST_ACCESS, expand_memory_intrinsics, fix_allocas, hoist_constant_offsets, infer_address_spaces,
    mark_invariant_loads, merge_accesses, promote_slots, share_slots, split_accesses,
};
pub use optimize::optimize;
pub use rewrite::{refold_replaced, rewrite, rewrite_some, try_rewrite, try_rewrite_some};
pub use simplify::simplify;
pub use sink::sink;
pub use trace::{Log, Trace};
