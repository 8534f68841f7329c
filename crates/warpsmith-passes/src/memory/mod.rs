//! Passes over slots, addresses and accesses.

mod alias;
mod intrinsics;
mod merge;
mod offsets;
mod promote;
mod slots;
mod spaces;
mod split;

pub(crate) use alias::Pointee;
pub use intrinsics::expand_memory_intrinsics;
pub use merge::merge_accesses;
pub use offsets::hoist_constant_offsets;
pub use promote::promote_slots;
pub use slots::{fix_allocas, share_slots};
pub use spaces::{infer_address_spaces, mark_invariant_loads};
pub use split::split_accesses;

use std::ops::Range;

use warpsmith_ir::{Access, Function, Op, Space, Value, ValueList};

use crate::Machine;

/// The most bytes that one load or store moves.
pub const WIDEST_ACCESS: u32 = 16;

/// How many values a load or store moves.
fn value_count(func: &Function, inst: Value) -> usize {
    if matches!(func[inst].op, Op::Store(_)) { func.args(inst).len() - 1 } else { func.results(inst).len() }
}

/// The values that a load gives or a store takes.
pub(crate) fn moved_values(func: &Function, inst: Value) -> ValueList {
    if matches!(func[inst].op, Op::Store(_)) { func.args(inst)[1..].into() } else { func.results(inst).collect() }
}

/// The bytes that a load or store touches, counted from its address operand.
pub(crate) fn extent(func: &Function, inst: Value, access: Access) -> Range<i64> {
    access.offset.into()..i64::from(access.offset) + i64::from(access.width) * value_count(func, inst) as i64
}

/// How many of `available` values one instruction moves, from the start of `access`.
fn vector_length<M: Machine>(machine: &M, space: Space, access: Access, available: usize) -> usize {
    let bytes = machine.widest_access(space, access.align);
    1 << (bytes / u32::from(access.width)).clamp(1, M::LONGEST_ACCESS.min(available as u32)).ilog2()
}

fn space_of(func: &Function, pointer: Value) -> Space {
    func.ty(pointer).space().unwrap_or_default()
}
