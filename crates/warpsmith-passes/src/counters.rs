//! Makes a loop's exit test look at its counter after the step: `i != n` becomes `i + 1 != n + 1`.
//!
//! The old count is then dead at the step, so one register holds both, and `ptxas` can tell the number of trips.

use warpsmith_ir::{Block, Builder, EntityRef, Flags, Function, IntCond, Op};

pub fn test_counters_after_step(func: &mut Function) {
    let blocks: Vec<Block> = func.blocks().collect();
    let mut rank = vec![0; func.block_count()];
    blocks.iter().enumerate().for_each(|(position, block)| rank[block.index()] = position);
    let mut b = Builder::at_entry(func);
    for latch in blocks {
        move_test(&mut b, &rank, latch);
    }
}

fn move_test(b: &mut Builder, rank: &[usize], latch: Block) -> Option<()> {
    let branch = Some(b.terminator(latch)).filter(|&inst| b[inst].op == Op::Branch)?;
    let test = b.arg(branch, 0);
    let Op::ICmp(cond @ (IntCond::Eq | IntCond::Ne)) = b[test].op else { return None };
    let [x, y] = b.operands(test);
    let is_counter =
        |value| b[value].op == Op::Phi && b.block_of(value).is_some_and(|header| b.succs(latch).contains(&header));
    let (counter, limit) = [(x, y), (y, x)].into_iter().find(|&(counter, _)| is_counter(counter))?;
    let header = b.block_of(counter)?;
    let next = b.arg(counter, b.preds(header).iter().position(|&pred| pred == latch)?);
    let (_, step) = b.with_constant(next, Op::Add).filter(|&(stepped, _)| stepped == counter)?;
    let limit_block = b.block_of(b.definition(limit)).unwrap_or(b.entry());
    if rank[limit_block.index()] >= rank[header.index()] {
        return None;
    }
    // The last step may have overflowed unseen.
    b[next].flags = Flags::NONE;
    b.move_before_terminator(limit_block);
    let limit = b.add(limit, step);
    b.move_before(branch);
    b.args_mut(branch)[0] = b.icmp(cond, next, limit);
    Some(())
}
