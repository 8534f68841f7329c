//! Moves out of a loop what is the same in every round: arithmetic, and loads that nothing in the loop overwrites.

use warpsmith_ir::analysis::UseCounts;
use warpsmith_ir::{Block, Declarations, Effects, Flags, Function, Op, Type, Value};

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
    let uses = UseCounts::of(func);
    for (it, writes) in nest.loops.iter().zip(&writes) {
        let level = 1 + it.children.iter().map(|&child| levels[child]).max().unwrap_or(0);
        levels.push(level);
        if level <= MOST_LEVELS {
            hoist_from(decls, func, &nest, it, writes, &uses);
        }
    }
}

fn hoist_from(decls: &Declarations, func: &mut Function, nest: &Nest, it: &Loop, writes: &Writes, uses: &UseCounts) {
    let leaves = |block: &Block| func.succs(*block).iter().any(|&target| !nest.contains(it, target));
    let blocks = nest.all_blocks(it);
    let ends: Vec<Block> = blocks.iter().copied().filter(leaves).chain([it.latch]).collect();
    let may_not_return = |inst| {
        matches!(func[inst].op, Op::Call(_) | Op::Intrinsic(_) | Op::Asm(_) | Op::Trap)
            && decls.effects(&func[inst]) == Effects::Writes
    };
    // An inner loop may wait for ever for another thread.
    let may_stop = || !it.children.is_empty() || blocks.iter().flat_map(|&block| func.body(block)).any(may_not_return);
    let can_tell = ends.len() <= MOST_EXITS && (matches!(writes, Writes::Only(_)) || !may_stop());
    let before = func.terminator(it.preheader);
    for &block in &it.own_blocks {
        let always_runs = can_tell && ends.iter().all(|&end| nest.dominators.dominates(block, end));
        let mut insts = func.first_inst(block);
        while let Some(inst) = insts {
            insts = func.next(inst);
            let inst = reassociate(func, nest, it, uses, inst).unwrap_or(inst);
            if func.args(inst).iter().all(|&arg| nest.is_invariant(func, it, arg))
                && (is_speculable(decls, func, inst) || (always_runs && is_repeatable(decls, func, inst, writes)))
            {
                func.remove(inst);
                func.insert(inst, it.preheader, Some(before));
            }
        }
    }
}

/// Turns `(x op y) op z`, where only one of `x` and `y` varies, so that what is alike comes together: two invariants,
/// which can then leave the loop, or two conditions that vary, which neighbours share. Gives the inner instruction.
fn reassociate(func: &mut Function, nest: &Nest, it: &Loop, uses: &UseCounts, inst: Value) -> Option<Value> {
    let op = Some(func[inst].op).filter(|op| matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor))?;
    let is_fixed = |value| nest.is_invariant(func, it, value);
    // A promise not to wrap around is worth more, and so is a constant that can become an offset.
    let is_free =
        |value: Value| !func[value].flags.contains(Flags::NSW) && func.constant_bits(func.arg(value, 1)).is_none();
    let is_inner =
        |&value: &Value| func[value].op == op && uses.is_used_once(value) && !is_fixed(value) && is_free(value);
    let side = func.args(inst).iter().position(is_inner).filter(|_| is_free(inst))?;
    let (inner, z) = (func.arg(inst, side), func.arg(inst, 1 - side));
    let [x, y] = func.operands(inner);
    let (alike, other) = if is_fixed(x) == is_fixed(z) { (x, y) } else { (y, x) };
    if is_fixed(x) == is_fixed(y) || !(is_fixed(z) || func.ty(inst) == Type::I1) {
        return None;
    }
    func.remove(inner);
    func.insert(inner, func.block_of(inst)?, Some(inst));
    for (value, args) in [(inner, [alike, z]), (inst, [other, inner])] {
        func.set_args(value, &args);
        func[value].flags = Flags::NONE;
    }
    Some(inner)
}

/// Whether the instruction gives the same each time that it has the same operands.
fn is_repeatable(decls: &Declarations, func: &Function, inst: Value, writes: &Writes) -> bool {
    match (func[inst].op, decls.effects(&func[inst])) {
        (Op::Load(access), Effects::Reads) => !writes.may_change(func, &Place::of(decls, func, inst, access)),
        (_, effects) => effects == Effects::Pure,
    }
}
