//! Notes what later passes cannot see for themselves.

use warpsmith_ir::analysis::{Loops, known_zeros};
use warpsmith_ir::{
    Access, Align, Declarations, Effects, Flags, Function, Op, Result, Space, SymbolKind, Type, Value, ValueList,
    Variable,
};
use warpsmith_passes::WIDEST_ACCESS;

use crate::abi::largest_group;
use crate::intrinsics::{Buffer, Intrinsics, Native};

/// Marks a kernel's loads from global memory that nothing before them can have written, as the scalar cache needs.
pub(crate) fn mark_unwritten_loads(decls: &Declarations, intrinsics: &Intrinsics, loops: &Loops, func: &mut Function) {
    let is_barrier = |op| matches!(op, Op::Intrinsic(id) if intrinsics[id] == Native::Barrier);
    let may_write = |func: &Function, inst: Value| {
        let space = func[inst].op.access().and_then(|_| func.ty(func.arg(inst, 0)).space());
        decls.effects(&func[inst]) == Effects::Writes && !matches!(space, Some(Space::SHARED | Space::PRIVATE))
    };
    let synchronises =
        |op: Op| is_barrier(op) || matches!(op, Op::Fence(..)) || op.access().is_some_and(Access::is_atomic);
    let (mut loads, mut settled, mut unsynchronised) = (Vec::new(), 0, None);
    let blocks = loops.order().iter().filter(|_| decls.of(func).is_kernel);
    let mut insts = blocks.flat_map(|&block| func.body(block).map(move |inst| (block, inst)));
    for (block, inst) in insts.by_ref() {
        let op = func[inst].op;
        if synchronises(op) {
            unsynchronised.get_or_insert(settled);
        }
        if may_write(func, inst) && !is_barrier(op) && !matches!(op, Op::Fence(..)) {
            // Through a later barrier, atomic access or call, another wave's write may come ahead of an earlier load.
            let may_tell = |inst: Value| match func[inst].op {
                Op::Call(_) | Op::Asm(_) | Op::Intrinsic(_) => may_write(func, inst),
                op => synchronises(op),
            };
            let is_told = |_: &usize| loops.depth(block) > 0 || may_tell(inst) || insts.any(|(_, inst)| may_tell(inst));
            settled = unsynchronised.filter(is_told).unwrap_or(settled);
            break;
        }
        if matches!(op, Op::Load(_)) && func.ty(func.arg(inst, 0)).space() == Some(Space::GLOBAL) {
            loads.push(inst);
        }
        // In a loop, a write that stands further down comes before the load's next round.
        settled = if loops.depth(block) == 0 { loads.len() } else { settled };
    }
    drop(insts);
    loads[..settled].iter().for_each(|&load| func[load].flags |= Flags::INVARIANT);
}

/// Flags the accesses to buffers whose last operand, the cache policy, says that they are volatile.
pub(crate) fn mark_volatile_buffer_accesses(intrinsics: &Intrinsics, func: &mut Function) {
    let is_buffer = |op| matches!(op, Op::Intrinsic(id) if matches!(intrinsics[id], Native::Buffer(_)));
    for inst in func.insts_with(is_buffer) {
        let policy = func.args(inst).last().and_then(|&policy| func.constant_bits(policy)).unwrap_or(0);
        if policy as u32 & Buffer::VOLATILE != 0 {
            func[inst].flags |= Flags::VOLATILE;
        }
    }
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
