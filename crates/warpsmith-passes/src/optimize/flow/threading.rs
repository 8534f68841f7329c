//! Leads an edge past a branch that the edge decides, as behind `a && b`, or behind clang's exits from scopes.

use warpsmith_ir::analysis::Dominators;
use warpsmith_ir::{Block, Builder, Declarations, EntityRef, Function, Op, Value};

use super::{MOST_EDGES, has_few_preds, incoming, taken_target};
use crate::optimize::copy::{Copier, evaluate};
use crate::optimize::costs::{block_size, cost, is_convergent};

/// Of a block that is copied for each edge.
const MOST_COST: usize = 4;
const LARGEST_BLOCK: usize = 200;
/// How many blocks are searched for the place at which lanes meet again.
const LONGEST_SEARCH: usize = 200;

/// Tells whether it found any. Leaves phis to fold.
pub(in crate::optimize) fn thread_jumps(decls: &Declarations, func: &mut Function) -> bool {
    let mut candidates: Vec<Block> = func.blocks().filter(|&block| is_candidate(func, block)).collect();
    if candidates.is_empty() {
        return false;
    }
    let order = Order::of(decls, func);
    candidates.retain(|&block| !order.is_in_back_edge(func, block) && order.lanes_are_free(func, block));
    let mut budget = func.value_count();
    let (mut copier, mut b) = (Copier::default(), Builder::at_entry(func));
    for block in candidates {
        let size = block_size(&b, block);
        for pred in b.preds(block).to_vec() {
            let is_editable =
                b.succs(pred).len() <= MOST_EDGES && b.succs(block).iter().all(|&it| has_few_preds(&b, it));
            if size <= budget && is_editable && has_few_preds(&b, block) && decides(&mut b, pred, block) {
                copier.copy_onto_edge(&mut b, pred, &[block]);
                budget -= size;
            }
        }
    }
    copier.finish(func)
}

fn is_candidate(func: &Function, block: Block) -> bool {
    let has_constant =
        |phi| func.args(phi).iter().any(|&arg| func.ty(arg).is_int() && func.constant_bits(arg).is_some());
    (1..=MOST_EDGES).contains(&func.succs(block).len())
        && func.phis(block).any(has_constant)
        && block_size(func, block) <= LARGEST_BLOCK
        && func.body(block).map(|inst| cost(func, inst)).sum::<usize>() <= MOST_COST
}

/// Whether the edge decides the branch that ends `block`, or that ends the block to which it jumps.
fn decides(b: &mut Builder, pred: Block, block: Block) -> bool {
    let phis = b.phis(block).zip(incoming(b, block, pred));
    let mut known: Vec<(Value, Value)> = phis.filter(|&(_, value)| b.constant_bits(value).is_some()).collect();
    let mut deciding = block;
    if let [next] = *b.succs(block) {
        if b.first_inst(block) != b.last_inst(block) || b.body(next).nth(MOST_COST).is_some() {
            return false;
        }
        let passed_on = |(phi, value)| known.iter().find(|&&(old, _)| old == value).map(|&(_, it)| (phi, it));
        (deciding, known) = (next, b.phis(next).zip(incoming(b, next, block)).filter_map(passed_on).collect());
    }
    let last = b.terminator(deciding);
    b.move_before(last);
    matches!(b[last].op, Op::Branch | Op::Switch)
        && evaluate(b, b.arg(last, 0), &known).and_then(|selector| taken_target(b, deciding, selector)).is_some()
}

struct Order {
    blocks: Vec<Block>,
    positions: Vec<usize>,
    /// By position: how many blocks before it hold a convergent or atomic instruction.
    convergent_before: Vec<usize>,
    dominators: Dominators,
}

impl Order {
    fn of(decls: &Declarations, func: &Function) -> Self {
        let (blocks, mut convergent_before): (Vec<Block>, _) = (func.blocks().collect(), vec![0]);
        for (position, &block) in blocks.iter().enumerate() {
            // A lock must be released in the round that takes it, or the lanes that spin keep its holder waiting.
            let is_atomic = |inst: Value| func[inst].op.access().is_some_and(|access| access.is_atomic());
            let is_tied = func.body(block).any(|inst| is_convergent(decls, func, inst) || is_atomic(inst));
            convergent_before.push(convergent_before[position] + usize::from(is_tied));
        }
        Self { blocks, positions: func.block_positions(), convergent_before, dominators: Dominators::of(func) }
    }

    /// Threading a header would give its loop a second entry, and threading a latch a second back edge.
    fn is_in_back_edge(&self, func: &Function, block: Block) -> bool {
        let position = |block: &Block| self.positions[block.index()];
        let is_header = |block: &Block| func.preds(*block).iter().any(|pred| position(pred) >= position(block));
        is_header(&block)
            || func.succs(block).iter().any(|target| position(target) <= position(&block))
            || matches!(func.succs(block), [next] if !has_few_preds(func, *next) || is_header(next))
    }

    /// Lanes that skip the block no longer meet there, and may leave a loop sooner. So nothing may be convergent
    /// from where they part to where they are sure to meet again.
    fn lanes_are_free(&self, func: &Function, block: Block) -> bool {
        if self.convergent_before.last() == Some(&0) {
            return true;
        }
        let here = self.positions[block.index()];
        let mut start = self.dominators.parent(block).map_or(0, |parent| self.positions[parent.index()] + 1);
        let (mut end, mut may_leave) = (here + 1, false);
        for position in (here..self.blocks.len()).take(LONGEST_SEARCH) {
            for target in func.succs(self.blocks[position]) {
                (start, end) = (start.min(self.positions[target.index()]), end.max(self.positions[target.index()]));
            }
            may_leave |= func.succs(self.blocks[position]).iter().all(|it| self.positions[it.index()] <= position);
            if end == position + 1 {
                // A block that only some lanes reach is not where the hardware lets them wait.
                let end = if may_leave { self.blocks.len() } else { end };
                return self.convergent_before[start] == self.convergent_before[end];
            }
        }
        false
    }
}
