//! Removes branches: to what is unreachable, to empty blocks, and around code that is cheaper to run than to skip.
//!
//! Only speculable instructions move. The walk goes backwards, so an inner `if` is gone before the outer is weighed.

use warpsmith_ir::{Block, Builder, Declarations, Function, IntCond, Op, Type, Value, ValueList};

use super::{MOST_EDGES, add_incoming, has_few_preds, incoming, remove_edge};
use crate::optimize::costs::{cost, is_speculable};

/// What the instructions and selects that take a branch's place may cost.
const BRANCH_COST: usize = 10;
/// The same where the branch is joined with the next one, and so only made rarer.
const CONDITION_COST: usize = 3;
/// Longer blocks are not looked through, which keeps the walk linear.
const LONGEST_ARM: usize = 32;
const MOST_STEPS_PER_BLOCK: usize = 8;

pub(in crate::optimize) fn simplify_branches(decls: &Declarations, func: &mut Function) {
    let blocks: Vec<Block> = func.blocks().collect();
    let (mut b, mut has_changed) = (Builder::at_entry(func), false);
    for &block in blocks.iter().rev() {
        for _ in 0..MOST_STEPS_PER_BLOCK {
            // A block without a terminator was absorbed, and one without predecessors was cut off.
            let Some(last) = b.last_inst(block).filter(|_| block == b.entry() || !b.preds(block).is_empty()) else {
                break;
            };
            if b.succs(block).len() > MOST_EDGES || !b.succs(block).iter().all(|&it| has_few_preds(&b, it)) {
                break;
            }
            b.resolve_args(last);
            b.move_before(last);
            let is_simpler = match b[last].op {
                Op::Jump => absorb(&mut b, block),
                Op::Switch => prune(&mut b, block) || skip_empty(&mut b, block),
                Op::Branch => {
                    prune(&mut b, block)
                        || select_instead(decls, &mut b, block).is_some()
                        || skip_empty(&mut b, block)
                        || (0..2).any(|side| join_conditions(decls, &mut b, block, side).is_some())
                }
                _ => false,
            };
            has_changed |= is_simpler;
            if !is_simpler {
                break;
            }
        }
    }
    if has_changed {
        func.sort_blocks();
        func.resolve_all();
    }
}

fn is_short(func: &Function, block: Block) -> bool {
    func.phis(block).chain(func.body(block)).nth(LONGEST_ARM).is_none()
}

/// Whether `from` is the only way to `block`.
fn follows(func: &Function, from: Block, block: Block) -> bool {
    func.preds(block) == [from] && block != from
}

fn absorb(func: &mut Function, block: Block) -> bool {
    let next = func.succs(block)[0];
    if !follows(func, block, next)
        || !is_short(func, next)
        || !func.succs(next).iter().all(|&it| has_few_preds(func, it))
    {
        return false;
    }
    while let Some(phi) = func.first_phi(next) {
        func.replace(phi, &[func.arg(phi, 0)]);
    }
    func.absorb_successor(block);
    true
}

/// Drops the targets that do nothing but end in `Unreachable` and the cases that go to the default, and makes what
/// is left a branch or a jump if it can be one.
fn prune(b: &mut Builder, block: Block) -> bool {
    let (last, old) = (b.terminator(block), b.succs(block).to_vec());
    let is_possible = |&target: &Block| b.first_inst(target).is_some_and(|first| b[first].op != Op::Unreachable);
    let default = old.iter().copied().find(is_possible).unwrap_or(old[0]);
    let is_needed = |(target, _): &(Block, Value)| *target != default && is_possible(target);
    let selector = b.arg(last, 0);
    let (mut targets, mut args) = (vec![default], ValueList::from_slice(&[selector]));
    if b[last].op == Op::Switch {
        for (target, case) in old.iter().copied().zip(b.copy_args(last)).skip(1).filter(is_needed) {
            targets.push(target);
            args.push(case);
        }
    } else if is_needed(&(old[1], selector)) {
        return false;
    }
    match targets[..] {
        [only] => b.fold_to_jump(block, only),
        [other, equal] => {
            let is_equal = b.icmp(IntCond::Eq, selector, args[1]);
            b[last].op = Op::Branch;
            b.set_args(last, &[is_equal]);
            b.retarget(block, &[equal, other]);
        }
        _ if targets == old => return false,
        _ => {
            b.set_args(last, &args);
            b.retarget(block, &targets);
        }
    }
    old.into_iter().filter(|target| !targets.contains(target)).for_each(|target| remove_edge(b, block, target));
    true
}

/// Leads edges past the blocks that only jump on.
fn skip_empty(func: &mut Function, block: Block) -> bool {
    let mut has_skipped = false;
    for empty in func.succs(block).to_vec() {
        let [target] = *func.succs(empty) else { continue };
        let is_empty = func.first_phi(empty).is_none() && func.first_inst(empty) == func.last_inst(empty);
        if !is_empty || !follows(func, block, empty) || !has_few_preds(func, target) {
            continue;
        }
        let values = incoming(func, target, empty);
        let is_known = func.preds(target).contains(&block);
        // A block has room for the hint of one loop.
        let hints = [block, empty].map(|latch| func.unroll(latch));
        if (is_known && incoming(func, target, block) != values) || hints.iter().all(Option::is_some) {
            continue;
        }
        if is_known {
            let targets: Vec<Block> =
                func.succs(block).iter().map(|&it| if it == empty { target } else { it }).collect();
            func.retarget(block, &targets);
        } else {
            func.redirect(block, empty, target);
            add_incoming(func, target, &values);
        }
        func.set_unroll(block, hints[0].or(hints[1]));
        remove_edge(func, block, empty);
        remove_edge(func, empty, target);
        has_skipped = true;
    }
    has_skipped
}

/// What it costs to run `arm` whether or not `from` branches to it.
fn speculation_cost(decls: &Declarations, func: &Function, from: Block, arm: Block) -> Option<usize> {
    if !follows(func, from, arm) || func.first_phi(arm).is_some() || !is_short(func, arm) {
        return None;
    }
    let insts = func.body(arm).filter(|&inst| !func[inst].op.is_terminator());
    insts.map(|inst| is_speculable(decls, func, inst).then(|| cost(func, inst))).sum()
}

/// The value that will do for both. An integer does not stand in for an undefined one: it may be poison, and the rules
/// would then trust bits of it that are not there.
fn either(func: &Function, x: Value, y: Value) -> Option<Value> {
    match (func[x].op, func[y].op) {
        _ if x == y => Some(x),
        (Op::Undef, _) if !func.ty(y).is_int() => Some(y),
        (_, Op::Undef) if !func.ty(x).is_int() => Some(x),
        _ => None,
    }
}

fn count_selects(func: &Function, [first, second]: &[ValueList; 2]) -> usize {
    first.iter().zip(second).filter(|&(&x, &y)| either(func, x, y).is_none()).count()
}

fn build_selects(b: &mut Builder, condition: Value, [if_true, if_false]: [ValueList; 2]) -> ValueList {
    let choose = |(x, y)| either(b, x, y).unwrap_or_else(|| b.select(condition, x, y));
    if_true.into_iter().zip(if_false).map(choose).collect()
}

/// Runs both sides of a branch that meet again at once, and selects between their values.
fn select_instead(decls: &Declarations, b: &mut Builder, block: Block) -> Option<()> {
    // For each side: the block from which it reaches the join, the join, and the cost on the way.
    let side = |target: Block| match (b.succs(target), speculation_cost(decls, b, block, target)) {
        (&[join], Some(cost)) => (target, join, cost),
        _ => (block, target, 0),
    };
    let [first, second] = [0, 1].map(|index| side(b.succs(block)[index]));
    let join = Some(first.1).filter(|&join| join == second.1 && has_few_preds(b, join))?;
    let sources = [first.0, second.0];
    let values = sources.map(|source| incoming(b, join, source));
    if first.2 + second.2 + count_selects(b, &values) > BRANCH_COST {
        return None;
    }
    let last = b.terminator(block);
    for source in sources {
        remove_edge(b, source, join);
        if source != block {
            while let Some(inst) = b.first_inst(source).filter(|&inst| b[inst].op != Op::Jump) {
                b.remove(inst);
                b.insert(inst, block, Some(last));
            }
            let hint = b.unroll(block).or(b.unroll(source));
            b.set_unroll(block, hint);
            remove_edge(b, block, source);
        }
    }
    let selected = build_selects(b, b.arg(last, 0), values);
    b.fold_to_jump(block, join);
    b.connect(block, &[join]);
    add_incoming(b, join, &selected);
    Some(())
}

/// Makes one branch of two that share a target, where the second is on the given side of the first.
fn join_conditions(decls: &Declarations, b: &mut Builder, block: Block, side: usize) -> Option<()> {
    let (next, shared) = (b.succs(block)[side], b.succs(block)[1 - side]);
    let cost = speculation_cost(decls, b, block, next)?;
    let (first, second) = (b.terminator(block), Some(b.terminator(next)).filter(|&it| b[it].op == Op::Branch)?);
    let shared_side = b.succs(next).iter().position(|&target| target == shared)?;
    let mut values = [next, block].map(|source| incoming(b, shared, source));
    if cost + count_selects(b, &values) > CONDITION_COST || !has_few_preds(b, b.succs(next)[1 - shared_side]) {
        return None;
    }
    b.resolve_args(second);
    b.move_before(second);
    // Selects, as the second condition may be poison where it did not count.
    let mut conditions = [b.arg(second, 0), b.constant(Type::I1, (shared_side == 0).into())];
    values.rotate_left(side);
    conditions.rotate_left(side);
    let condition = b.arg(first, 0);
    b.args_mut(second)[0] = b.select(condition, conditions[0], conditions[1]);
    let selected = build_selects(b, condition, values);
    remove_edge(b, block, shared);
    let position = b.preds(shared).iter().position(|&pred| pred == next)?;
    for (phi, value) in b.phis(shared).collect::<ValueList>().into_iter().zip(selected) {
        b.args_mut(phi)[position] = value;
    }
    let hint = b.unroll(next).or(b.unroll(block));
    b.fold_to_jump(block, next);
    b.absorb_successor(block);
    b.set_unroll(block, hint);
    Some(())
}
