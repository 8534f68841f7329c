//! Simplifies control flow, and edits single edges.

mod branches;
mod threading;

pub(super) use branches::simplify_branches;
pub(super) use threading::thread_jumps;
use warpsmith_ir::{Block, Function, Op, Value, ValueList};

/// Editing an edge takes time for each other edge at its ends, so blocks with more than this are left alone.
pub(super) const MOST_EDGES: usize = 256;

/// How many edges into the block can be edited. Each edit rewrites all its phis.
pub(super) fn most_preds(func: &Function, block: Block) -> usize {
    const FEW: usize = 16;
    if func.phis(block).nth(FEW).is_some() { FEW } else { MOST_EDGES }
}

pub(super) fn has_few_preds(func: &Function, block: Block) -> bool {
    func.preds(block).len() <= most_preds(func, block)
}

/// What each phi of `block` takes from `pred`.
pub(super) fn incoming(func: &Function, block: Block, pred: Block) -> ValueList {
    let position = func.first_phi(block).and_then(|_| func.preds(block).iter().position(|&other| other == pred));
    position.map_or_else(ValueList::new, |at| func.phis(block).map(|phi| func.resolve(func.arg(phi, at))).collect())
}

/// Gives each phi of `block` its operand for a new last predecessor.
pub(super) fn add_incoming(func: &mut Function, block: Block, values: &[Value]) {
    for (phi, &value) in func.phis(block).collect::<ValueList>().into_iter().zip(values) {
        let mut args = func.copy_args(phi);
        args.push(value);
        func.set_args(phi, &args);
    }
}

/// Makes `to` and its phis forget a predecessor.
pub(super) fn remove_edge(func: &mut Function, from: Block, to: Block) {
    func.retain_preds(to, |_, pred| pred != from);
}

/// Where the block's branch or switch goes if `selector` is a constant.
pub(super) fn taken_target(func: &Function, block: Block, selector: Value) -> Option<Block> {
    let (last, bits) = (func.terminator(block), func.constant_bits(selector)?);
    let index = match func[last].op {
        Op::Branch => usize::from(bits == 0),
        Op::Switch => func.args(last).iter().rposition(|&case| case == selector).unwrap_or(0),
        _ => return None,
    };
    Some(func.succs(block)[index])
}
