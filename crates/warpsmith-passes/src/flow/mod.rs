//! Brings control flow into the shape in which a wave can follow it with a mask of lanes.

mod closing;
mod funnel;
mod reducible;
mod switches;

pub use closing::close_loops;
pub use switches::expand_switches;
use warpsmith_ir::analysis::Dominators;
use warpsmith_ir::{Block, Builder, Function, Op, ValueList};

use self::funnel::funnel;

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
    let mut funnels = Vec::new();
    for header in func.blocks() {
        let edges = func.preds(header).iter().map(|&pred| (pred, header));
        let (latches, entries): (Vec<_>, Vec<_>) = edges.partition(|&(pred, _)| dominators.dominates(header, pred));
        if latches.is_empty() {
            continue;
        }
        if !matches!(entries[..], [(only, _)] if func.succs(only).len() == 1) {
            funnels.push(entries);
        }
        if !matches!(latches[..], [(only, _)] if !may_be_in_two_loops(func, &dominators, header, only)) {
            funnels.push(latches);
        }
    }
    funnels.iter().for_each(|edges| funnel(func, edges));
    if !funnels.is_empty() {
        func.sort_blocks();
    }
}

/// Whether a latch of `header` is a latch of an outer loop too, or comes after the header of an inner one.
fn may_be_in_two_loops(func: &Function, dominators: &Dominators, header: Block, latch: Block) -> bool {
    let Some(&other) = func.succs(latch).iter().find(|&&other| other != header) else { return false };
    let is_header = |block: Block| func.preds(block).iter().any(|&pred| dominators.dominates(block, pred));
    let above = std::iter::successors(Some(latch), |&block| dominators.parent(block));
    dominators.dominates(other, latch) || above.take_while(|&block| block != header).any(is_header)
}
