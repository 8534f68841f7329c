//! Brings control flow into the shape in which a wave can follow it with a mask of lanes.

mod closing;
mod funnel;
mod reducible;
mod switches;

pub use closing::close_loops;
pub use switches::expand_switches;
use warpsmith_ir::analysis::Dominators;
use warpsmith_ir::{Block, Builder, EntityRef, Function, Op, ValueList};

pub(crate) use self::funnel::funnel;

/// Needs no switches. Leaves at most one return, no `Unreachable`, and loops that have one header, one preheader and one
/// latch: what [`Loops`](warpsmith_ir::analysis::Loops) needs.
pub fn normalize_flow(func: &mut Function) {
    if func.succs(func.entry()).is_empty() {
        return;
    }
    join_exits(func);
    func.sort_blocks();
    reducible::give_cycles_one_entry(func);
    shape_loops(func);
    func.resolve_all();
}

fn join_exits(func: &mut Function) {
    let exits: Vec<Block> = func.blocks().filter(|&block| func.succs(block).is_empty()).collect();
    let returns = || exits.iter().map(|&block| func.terminator(block)).find(|&last| func[last].op == Op::Return);
    let model = returns().map(|inst| func.copy_args(inst));
    if exits.is_empty() || (exits.len() == 1 && model.is_some()) {
        return;
    }
    let join = func.create_block();
    func.insert_block(join, None);
    let mut b = Builder::at_end(func, join);
    let phis: ValueList = model.unwrap_or_default().iter().map(|&value| b.phi(join, b.ty(value))).collect();
    for (index, &phi) in phis.iter().enumerate() {
        let undef = b.func.undef(b.func.ty(phi));
        let result = |&exit: &Block| b.args(b.terminator(exit)).get(index).copied().unwrap_or(undef);
        let results: ValueList = exits.iter().map(result).collect();
        b.set_args(phi, &results);
    }
    b.terminate(Op::Return, &phis, &[]);
    for exit in exits {
        b.fold_to_jump(exit, join);
        b.connect(exit, &[join]);
    }
}

fn shape_loops(func: &mut Function) {
    let dominators = Dominators::of(func);
    // For each block, the nearest header that dominates it.
    let (mut funnels, mut headers) = (Vec::new(), vec![None; func.block_count()]);
    for block in func.blocks() {
        let is_header = func.preds(block).iter().any(|&pred| dominators.dominates(block, pred));
        headers[block.index()] =
            if is_header { Some(block) } else { dominators.parent(block).and_then(|parent| headers[parent.index()]) };
    }
    for header in func.blocks() {
        let edges = func.preds(header).iter().map(|&pred| (pred, header));
        let (latches, entries): (Vec<_>, Vec<_>) = edges.partition(|&(pred, _)| dominators.dominates(header, pred));
        if latches.is_empty() {
            continue;
        }
        if !matches!(entries[..], [(only, _)] if func.succs(only).len() == 1) {
            funnels.push(entries);
        }
        // A latch may be that of an outer loop too, or come after the header of an inner one.
        let may_be_in_two_loops = |latch: Block| {
            let other = func.succs(latch).iter().find(|&&other| other != header);
            other.is_some_and(|&other| dominators.dominates(other, latch) || headers[latch.index()] != Some(header))
        };
        if !matches!(latches[..], [(only, _)] if !may_be_in_two_loops(only)) {
            funnels.push(latches);
        }
    }
    funnels.iter().for_each(|edges| funnel(func, edges));
    if !funnels.is_empty() {
        func.sort_blocks();
    }
}
