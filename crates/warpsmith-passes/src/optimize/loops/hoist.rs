//! Moves out of a loop what is the same in every round: arithmetic, and loads that nothing in the loop overwrites.

use warpsmith_ir::{Block, Declarations, Effects, Function, Op, Value};

use super::Nest;
use super::nest::Loop;
use crate::optimize::costs::is_speculable;
use crate::optimize::places::{Place, Writes};

/// An instruction moves one loop at a time, so only this many levels are worked on, from the inside.
const MOST_LEVELS: usize = 8;
const MOST_EXITS: usize = 16;

pub(in crate::optimize) fn hoist_invariants(decls: &Declarations, func: &mut Function) {
    let Some(nest) = Nest::of(func) else { return };
    let (writes, mut levels) = (Writes::in_loops(decls, func, &nest), Vec::new());
    for (it, writes) in nest.loops.iter().zip(&writes) {
        let level = 1 + it.children.iter().map(|&child| levels[child]).max().unwrap_or(0);
        levels.push(level);
        if level <= MOST_LEVELS {
            hoist_from(decls, func, &nest, it, writes);
        }
    }
}

fn hoist_from(decls: &Declarations, func: &mut Function, nest: &Nest, it: &Loop, writes: &Writes) {
    let leaves = |block: &Block| func.succs(*block).iter().any(|&target| !nest.contains(it, target));
    let ends: Vec<Block> = nest.all_blocks(it).into_iter().filter(leaves).chain([it.latch]).collect();
    // What may write anything may also never come back.
    let can_tell = ends.len() <= MOST_EXITS && !matches!(writes, Writes::Anything);
    let before = func.terminator(it.preheader);
    for &block in &it.own_blocks {
        let always_runs = can_tell && ends.iter().all(|&end| nest.dominators.dominates(block, end));
        let mut insts = func.first_inst(block);
        while let Some(inst) = insts {
            insts = func.next(inst);
            if func.args(inst).iter().all(|&arg| nest.is_invariant(func, it, arg))
                && (is_speculable(decls, func, inst) || (always_runs && is_repeatable(decls, func, inst, writes)))
            {
                func.remove(inst);
                func.insert(inst, it.preheader, Some(before));
            }
        }
    }
}

/// Whether the instruction gives the same each time that it has the same operands.
fn is_repeatable(decls: &Declarations, func: &Function, inst: Value, writes: &Writes) -> bool {
    match (func[inst].op, decls.effects(&func[inst])) {
        (Op::Load(access), Effects::Reads) => !writes.may_change(func, &Place::of(decls, func, inst, access)),
        (_, effects) => effects == Effects::Pure,
    }
}
