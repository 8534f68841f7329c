//! Keeps the stack frame static and small.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use warpsmith_ir::analysis::{Origin, Origins};
use warpsmith_ir::{Block, Declarations, EntityRef, Function, Op, Slot, SlotData, Space, Value};

use crate::rewrite;

/// Finding a slot's lifetime may visit every block, so this bounds the pass.
const MOST_SHARED_SLOTS: usize = 512;

/// Gives a slot to each alloca of constant size, unless it may run again while its last memory is still in use.
pub fn fix_allocas(func: &mut Function) {
    if !func.mentions(|op| matches!(op, Op::Alloca(_))) {
        return;
    }
    let is_in_cycle = blocks_in_cycles(func);
    let origins = Origins::of(func, |value| match func[value].op {
        Op::Alloca(_) => Some(Origin::Known(value)),
        Op::Phi | Op::Select => Some(Origin::Mixed),
        _ => None,
    });
    let mut escapes = vec![false; func.value_count()];
    for inst in func.insts() {
        let addresses = match func[inst].op {
            Op::MemCopy { .. } | Op::MemMove { .. } => 2,
            op => usize::from(op.access().is_some() || matches!(op, Op::PtrAdd | Op::SpaceCast | Op::MemSet(_))),
        };
        func.args(inst)[addresses..]
            .iter()
            .filter_map(|&arg| origins.known(arg))
            .for_each(|it| escapes[it.index()] = true);
    }
    let mut is_any_left = false;
    rewrite(func, |b, inst| {
        let Op::Alloca(align) = b[inst].op else { return };
        match b.constant_bits(b.arg(inst, 0)).and_then(|size| i32::try_from(size).ok()) {
            Some(size) if !is_in_cycle[b.block().index()] || !escapes[inst.index()] => {
                let (slot, ty) = (b.slots.push(SlotData { size: size as u32, align }), b.ty(inst));
                let address = b.leaf(Op::Slot(slot), ty);
                b.replace(inst, &[address]);
            }
            _ => is_any_left = true,
        }
    });
    if !is_any_left {
        func.retain(|func, inst| func[inst].op != Op::StackRestore);
    }
}

/// A superset: the blocks that lie between the two ends of a backward edge.
fn blocks_in_cycles(func: &Function) -> Vec<bool> {
    let position = func.block_positions();
    let mut is_in_cycle = vec![false; func.block_count()];
    let mut cycle_end = 0;
    for block in func.blocks() {
        cycle_end = func.preds(block).iter().map(|pred| position[pred.index()] + 1).fold(cycle_end, usize::max);
        is_in_cycle[block.index()] = position[block.index()] < cycle_end;
    }
    is_in_cycle
}

/// Lets slots whose lifetimes do not overlap use the same memory, and removes the lifetime markers.
pub fn share_slots(decls: &Declarations, func: &mut Function) {
    let is_marker = |op| matches!(op, Op::LifetimeStart(_) | Op::LifetimeEnd(_));
    if func.slots.is_empty() || !func.insts().any(|inst| is_marker(func[inst].op)) {
        return;
    }
    let mut spans = Lifetimes::of(func).spans(func);
    spans.sort_unstable_by_key(|(span, _)| span.start);
    let private = decls.pointers.pointer(Space::PRIVATE);
    let mut in_use = BinaryHeap::<Reverse<(usize, Slot)>>::new();
    let mut free: Vec<Slot> = Vec::new();
    for (span, slot) in spans {
        while let Some(&Reverse((_, ended))) = in_use.peek().filter(|Reverse((end, _))| *end < span.start) {
            free.push(ended);
            in_use.pop();
        }
        let SlotData { size, align } = func.slots[slot];
        let closest = (0..free.len()).min_by_key(|&index| func.slots[free[index]].size.abs_diff(size));
        let host = closest.map_or(slot, |index| free.swap_remove(index));
        if host != slot {
            func.slots[host] =
                SlotData { size: size.max(func.slots[host].size), align: align.max(func.slots[host].align) };
            let [guest, host]: [Value; 2] = [slot, host].map(|slot| func.leaf(Op::Slot(slot), private));
            func.replace_uses(guest, host);
        }
        in_use.push(Reverse((span.end, host)));
    }
    func.retain(|func, inst| !is_marker(func[inst].op));
    func.resolve_all();
}

/// The lifetime markers, at positions that count up through the function.
struct Lifetimes {
    blocks: Vec<Range<usize>>,
    starts: Vec<Vec<(usize, Block)>>,
    ends: Vec<Vec<usize>>,
}

impl Lifetimes {
    fn of(func: &Function) -> Self {
        let slots = func.slots.len();
        let mut all =
            Self { blocks: vec![0..0; func.block_count()], starts: vec![vec![]; slots], ends: vec![vec![]; slots] };
        let mut position = 0;
        for block in func.blocks() {
            let first = position;
            for inst in func.body(block) {
                match func[inst].op {
                    Op::LifetimeStart(slot) => all.starts[slot.index()].push((position, block)),
                    Op::LifetimeEnd(slot) => all.ends[slot.index()].push(position),
                    _ => {}
                }
                position += 1;
            }
            all.blocks[block.index()] = first..position;
        }
        all
    }

    /// For slots that have a start, the positions from the first to the last at which they may be alive.
    fn spans(&self, func: &Function) -> Vec<(Range<usize>, Slot)> {
        let mut visitor = vec![None; func.block_count()];
        let marked = func.slots.keys().filter(|slot| !self.starts[slot.index()].is_empty()).take(MOST_SHARED_SLOTS);
        let span = |slot: Slot| {
            let (ends, mut pending) = (&self.ends[slot.index()], self.starts[slot.index()].clone());
            let (mut first, mut last) = (usize::MAX, 0);
            while let Some((from, block)) = pending.pop() {
                let block_end = self.blocks[block.index()].end;
                let end = ends.get(ends.partition_point(|&end| end < from)).filter(|&&end| end < block_end);
                (first, last) = (first.min(from), last.max(*end.unwrap_or(&block_end)));
                let onward = func.succs(block).iter().filter(|_| end.is_none());
                let unseen = onward.filter(|next| visitor[next.index()].replace(slot) != Some(slot));
                pending.extend(unseen.map(|&next| (self.blocks[next.index()].start, next)));
            }
            (first..last, slot)
        };
        marked.map(span).collect()
    }
}
