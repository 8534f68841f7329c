//! Notes what later passes cannot see for themselves.

use warpsmith_ir::analysis::{Loops, known_zeros};
use warpsmith_ir::{
    Align, Declarations, Effects, Flags, Function, Op, Result, Space, SymbolKind, Type, Value, ValueList, Variable,
};
use warpsmith_passes::WIDEST_ACCESS;

use crate::abi::largest_group;
use crate::intrinsics::{Intrinsics, Native};

/// Marks a kernel's loads from global memory that nothing before them can have written, as the scalar cache needs.
pub(crate) fn mark_unwritten_loads(decls: &Declarations, loops: &Loops, func: &mut Function) {
    let may_write = |func: &Function, inst: Value| {
        let space = func[inst]
            .op
            .access()
            .filter(|access| !access.ordering.acquires())
            .and_then(|_| func.ty(func.arg(inst, 0)).space());
        decls.effects(&func[inst]) == Effects::Writes && !matches!(space, Some(Space::SHARED | Space::PRIVATE))
    };
    let (mut loads, mut settled) = (Vec::new(), 0);
    'search: for &block in loops.order().iter().filter(|_| decls.of(func).is_kernel) {
        for inst in func.body(block) {
            if may_write(func, inst) {
                break 'search;
            }
            if matches!(func[inst].op, Op::Load(_)) && func.ty(func.arg(inst, 0)).space() == Some(Space::GLOBAL) {
                loads.push(inst);
            }
            // In a loop, a write that stands further down comes before the load's next round.
            settled = if loops.depth(block) == 0 { loads.len() } else { settled };
        }
    }
    loads[..settled].iter().for_each(|&load| func[load].flags |= Flags::INVARIANT);
}

/// Aligns the variables in the local data share as far as that costs no padding, so that their accesses can merge.
pub(crate) fn align_shared_variables(decls: &mut Declarations) {
    for symbol in decls.symbols.values_mut() {
        if let SymbolKind::Variable(variable @ Variable { space: Space::SHARED, size: 1.., .. }) = &mut symbol.kind {
            variable.align = variable.align.max(Align::of(variable.size | u64::from(WIDEST_ACCESS)));
        }
    }
}

/// Tells later passes how few bits a work-item ID has.
pub(crate) fn bound_item_ids(decls: &Declarations, intrinsics: &Intrinsics, func: &mut Function) -> Result<()> {
    let bits = largest_group(&decls.symbols[func.symbol])?.next_power_of_two().ilog2() as u8;
    let is_id =
        |&inst: &Value| matches!(func[inst].op, Op::Intrinsic(id) if matches!(intrinsics[id], Native::ItemId(_)));
    for id in func.insts().filter(is_id).collect::<ValueList>() {
        func.bound(id, bits);
    }
    // Triton finds a wave's number this way.
    let is_first_lane = |&inst: &Value| {
        matches!(func[inst].op, Op::Intrinsic(id) if intrinsics[id] == Native::FirstLane)
            && func.ty(inst) == Type::I32
            && matches!(func.args(inst), &[source] if func.ty(source) == Type::I32)
    };
    for inst in func.insts().filter(is_first_lane).collect::<ValueList>() {
        func.bound(inst, 32 - (known_zeros(func, func.arg(inst, 0)) as u32).leading_ones() as u8);
    }
    Ok(())
}
