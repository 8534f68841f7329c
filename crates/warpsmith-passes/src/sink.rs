//! Moves arithmetic down to the block that needs it: past the loops in between, and behind the branches that skip it.
//!
//! Needs every block to come after its dominators. One walk goes backwards, so users have moved before their operands.

use warpsmith_ir::analysis::Dominators;
use warpsmith_ir::{Block, Declarations, Effects, EntityRef, Function, Op, Value};

/// A search gives up after so many levels of the dominator tree, which keeps the walk linear.
const MOST_STEPS: usize = 64;

struct Sinker {
    dominators: Dominators,
    /// By instruction: a block that dominates its uses so far.
    needed_in: Vec<Option<Block>>,
    /// By block: the position of the innermost cycle's first block, or 0 outside all cycles.
    cycle_starts: Vec<usize>,
    positions: Vec<usize>,
}

pub fn sink(decls: &Declarations, func: &mut Function) {
    let blocks: Vec<Block> = func.blocks().collect();
    if blocks.len() == 1 {
        return;
    }
    let mut sinker = Sinker::new(func, &blocks);
    for &block in &blocks {
        for phi in func.phis(block) {
            func.args(phi).iter().zip(func.preds(block)).for_each(|(&arg, &pred)| sinker.need(func, arg, pred));
        }
    }
    for &block in blocks.iter().rev() {
        let mut insts = func.last_inst(block);
        while let Some(inst) = insts {
            insts = func.prev(inst);
            let target = sinker.target(decls, func, inst, block).unwrap_or(block);
            if target != block {
                func.remove(inst);
                func.insert(inst, target, func.first_inst(target));
            }
            func.args(inst).iter().for_each(|&arg| sinker.need(func, arg, target));
        }
    }
}

impl Sinker {
    fn new(func: &Function, blocks: &[Block]) -> Self {
        let positions = func.block_positions();
        let (mut cycle_starts, mut open) = (vec![0; func.block_count()], Vec::<(usize, usize)>::new());
        for (position, &block) in blocks.iter().enumerate() {
            let end = func.preds(block).iter().map(|pred| positions[pred.index()]).max();
            open.extend(end.map(|end| (position, end)));
            while open.pop_if(|&mut (_, end)| end < position).is_some() {}
            cycle_starts[block.index()] = open.last().map_or(0, |&(start, _)| start);
        }
        Self { dominators: Dominators::of(func), needed_in: vec![None; func.value_count()], cycle_starts, positions }
    }

    fn upwards(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&block| self.dominators.parent(block)).take(MOST_STEPS)
    }

    #[inline]
    fn need(&mut self, func: &Function, value: Value, block: Block) {
        let inst = func.definition(value);
        let Some(home) = func.block_of(inst) else { return };
        self.needed_in[inst.index()] = Some(match self.needed_in[inst.index()] {
            Some(other) if other != block && block != home => {
                self.upwards(block).find(|&above| self.dominators.dominates(above, other)).unwrap_or(home)
            }
            _ => block,
        });
    }

    /// The last block before all uses that is in no cycle which starts behind the instruction.
    #[inline]
    fn target(&self, decls: &Declarations, func: &Function, inst: Value, home: Block) -> Option<Block> {
        let needed_in = self.needed_in[inst.index()].filter(|&block| block != home)?;
        // Assembly that is said to be pure may still tell which lanes are active.
        if decls.effects(&func[inst]) != Effects::Pure || matches!(func[inst].op, Op::Asm(_) | Op::Call(_)) {
            return None;
        }
        self.upwards(needed_in).find(|block| self.cycle_starts[block.index()] <= self.positions[home.index()])
    }
}
