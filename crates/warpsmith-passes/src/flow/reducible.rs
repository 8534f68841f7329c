//! Gives a cycle with several entries one header, which chooses among them by a number. No code is copied, and every
//! definition still dominates its uses.

use warpsmith_ir::analysis::Dominators;
use warpsmith_ir::{Block, EntityRef, Function};

use super::funnel::funnel;

/// Needs the blocks in reverse postorder, and leaves them so.
pub(super) fn give_cycles_one_entry(func: &mut Function) {
    loop {
        let dominators = Dominators::of(func);
        let (mut is_seen, mut is_taken) = (vec![false; func.block_count()], vec![false; func.block_count()]);
        let mut cycles = Vec::new();
        for block in func.blocks() {
            is_seen[block.index()] = true;
            let is_side_entry = |&pred: &Block| !is_seen[pred.index()] && !dominators.dominates(block, pred);
            if !is_taken[block.index()] && func.preds(block).iter().any(is_side_entry) {
                cycles.push(entries_of_cycle(func, &dominators, block, &mut is_taken));
            }
        }
        if cycles.is_empty() {
            return;
        }
        for entries in cycles {
            let mut edges = Vec::new();
            for entry in entries {
                for pred in func.preds(entry).to_vec() {
                    let has_others = func.succs(pred).len() > 1;
                    edges.push((if has_others { func.split_edge(pred, entry, Some(entry)) } else { pred }, entry));
                }
            }
            funnel(func, &edges);
        }
        func.sort_blocks();
    }
}

/// Of the largest cycle through `block` that avoids its dominator. Marks the members as taken.
fn entries_of_cycle(func: &Function, dominators: &Dominators, block: Block, is_taken: &mut [bool]) -> Vec<Block> {
    let above = dominators.parent(block).expect("the entry is in no cycle");
    let search = |neighbours: for<'f> fn(&'f Function, Block) -> &'f [Block]| {
        let (mut is_found, mut pending) = (vec![false; func.block_count()], vec![block]);
        while let Some(next) = pending.pop() {
            let is_below = next != above && dominators.dominates(above, next);
            if is_below && !std::mem::replace(&mut is_found[next.index()], true) {
                pending.extend(neighbours(func, next));
            }
        }
        is_found
    };
    let (follows, precedes) = (search(Function::succs), search(Function::preds));
    let is_member = |block: &Block| follows[block.index()] && precedes[block.index()];
    let members = func.blocks().filter(is_member).inspect(|member| is_taken[member.index()] = true);
    members.filter(|&member| !func.preds(member).iter().all(is_member)).collect()
}
