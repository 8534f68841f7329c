//! Unrolls loops: wholly if constants bound their rounds, and in part where `llvm.loop` asks for it.
//!
//! Every copy keeps the exits that do not fold, and there is no remainder loop. So the lanes that run a convergent
//! instruction in a copy are those that ran it in that round.

use rustc_hash::FxHashSet;
use warpsmith_ir::{Block, Builder, Declarations, Effects, Function, Op, Unroll, Value, ValueList};

use super::Nest;
use super::nest::Loop;
use crate::memory::Pointee;
use crate::optimize::copy::{Copier, evaluate};
use crate::optimize::costs::{block_size, cost};
use crate::optimize::flow::{add_incoming, has_few_preds, incoming, most_preds, remove_edge, taken_target};

/// What an unrolled loop may cost, leaving out what folds.
const MOST_COST: usize = 400;
/// Likewise if unrolling makes the indices into a private array constant, so that it may be kept in registers.
const MOST_COST_WITH_SLOT: usize = 2500;
/// No loop grows past this size, even with a hint.
const LARGEST_LOOP: usize = 50_000;
/// All copies in a function stay below this many times its size, and one largest loop.
const MOST_GROWTH: usize = 8;
const MOST_ROUNDS: usize = 1024;
/// Of the phis that start as constants, this many are tried as counters.
const MOST_COUNTERS: usize = 256;
/// How many counters and exits are followed to count the rounds.
const MOST_FOLLOWED: usize = 8;

pub(in crate::optimize) struct Unroller {
    budget: usize,
}

enum Plan {
    /// Puts this many rounds ahead of the loop, which is then dead.
    Whole(usize),
    /// Puts this many more copies into each round.
    Part(usize),
}

impl Unroller {
    pub fn new(func: &Function) -> Self {
        Self { budget: MOST_GROWTH * func.value_count() + LARGEST_LOOP }
    }

    /// Unrolls no loop together with one inside it. Tells whether it unrolled any, and leaves phis to fold.
    pub fn unroll_loops(&mut self, decls: &Declarations, func: &mut Function) -> bool {
        let Some(nest) = Nest::of(func) else { return false };
        let mut b = Builder::at_entry(func);
        // `None` for a loop that is out of the question.
        let (mut sizes, mut plans): (Vec<Option<usize>>, _) = (Vec::new(), Vec::new());
        for it in &nest.loops {
            let own = it.own_blocks.iter().map(|&block| Some(block_size(&b, block)));
            let size = own.chain(it.children.iter().map(|&child| sizes[child])).sum::<Option<usize>>();
            let size = size.filter(|&size| size <= LARGEST_LOOP.min(self.budget) / 2);
            let plan = size.and_then(|size| self.plan(decls, &mut b, &nest, it, size));
            sizes.push(size.filter(|_| plan.is_none()));
            plans.extend(plan.map(|plan| (it, plan)));
        }
        let mut copier = Copier::default();
        for (it, plan) in plans {
            let blocks = nest.all_blocks(it);
            match plan {
                Plan::Whole(rounds) => _ = copy_rounds(&mut copier, &mut b, it.preheader, &blocks, rounds),
                Plan::Part(copies) => lengthen(&mut copier, &mut b, it, &blocks, copies),
            }
        }
        copier.finish(func)
    }

    fn plan(&mut self, decls: &Declarations, b: &mut Builder, nest: &Nest, it: &Loop, size: usize) -> Option<Plan> {
        let (hint, counters) = (b.unroll(it.latch), counters(b, it));
        if hint == Some(Unroll::Never) || (hint.is_none() && (counters.is_empty() || size > MOST_COST_WITH_SLOT)) {
            return None;
        }
        let blocks = nest.all_blocks(it);
        let targets = blocks.iter().flat_map(|&block| b.succs(block));
        let exits: Vec<Block> = targets.copied().filter(|&target| !nest.contains(it, target)).collect();
        if !exits.iter().all(|&exit| has_few_preds(b, exit)) {
            return None;
        }
        // Each copy of an exit that does not fold is one more edge into the code behind the loop.
        let spare_edges = |&exit: &Block| most_preds(b, exit).saturating_sub(b.preds(exit).len()) / exits.len();
        let with_exits = exits.iter().map(spare_edges).min().unwrap_or(MOST_ROUNDS);
        let room = (LARGEST_LOOP.min(self.budget) / size).min(if exits.len() > 1 { with_exits } else { MOST_ROUNDS });
        let most_rounds = match hint {
            Some(Unroll::Times(times)) => room.min(times as usize + 1),
            Some(_) => room,
            None => room.min(affordable_rounds(decls, b, it, &blocks, &counters)),
        };
        let plan = match (count_rounds(b, nest, it, counters, most_rounds), hint) {
            (Some(rounds), _) => Plan::Whole(rounds),
            (None, Some(Unroll::Times(times @ 2..))) if times as usize <= room.min(with_exits) => {
                Plan::Part(times as usize - 1)
            }
            _ => return None,
        };
        let (Plan::Whole(copies) | Plan::Part(copies)) = plan;
        self.budget -= copies * size;
        Some(plan)
    }
}

/// The header's integer phis that start as constants, with those.
fn counters(func: &Function, it: &Loop) -> Vec<(Value, Value)> {
    let starts = func.phis(it.header).zip(incoming(func, it.header, it.preheader));
    starts
        .filter(|&(phi, start)| func.ty(phi).is_int() && func.constant_bits(start).is_some())
        .take(MOST_COUNTERS)
        .collect()
}

fn affordable_rounds(
    decls: &Declarations,
    b: &mut Builder,
    it: &Loop,
    blocks: &[Block],
    counters: &[(Value, Value)],
) -> usize {
    b.move_before_terminator(it.latch);
    let mut folds: FxHashSet<Value> = step(b, it, counters).into_iter().map(|(phi, _)| phi).collect();
    let (mut total, mut indexes_slot) = (1, false);
    for inst in blocks.iter().flat_map(|&block| b.body(block)) {
        let is_constant = |arg: &Value| b.constant_bits(*arg).is_some() || folds.contains(arg);
        let args = b.args(inst);
        if b[inst].op == Op::PtrAdd && folds.contains(&args[1]) {
            indexes_slot |= Pointee::of(decls, b, args[0]).is_in_slot(b);
        } else if args.iter().all(is_constant)
            && (b[inst].op.is_terminator() || decls.effects(&b[inst]) == Effects::Pure)
        {
            folds.insert(inst);
        } else {
            total += cost(b, inst);
        }
    }
    // The last round may be only the test.
    1 + if indexes_slot { MOST_COST_WITH_SLOT } else { MOST_COST } / total
}

/// The counters that are still constant a round later.
fn step(b: &mut Builder, it: &Loop, known: &[(Value, Value)]) -> Vec<(Value, Value)> {
    let latch = usize::from(b.preds(it.header)[1] == it.latch);
    let next = |&(phi, _): &(Value, Value)| Some((phi, evaluate(b, b.arg(phi, latch), known)?));
    known.iter().filter_map(next).take(MOST_FOLLOWED).collect()
}

/// How often the header runs at most, found by stepping the counters until one of them leaves the loop.
fn count_rounds(b: &mut Builder, nest: &Nest, it: &Loop, mut known: Vec<(Value, Value)>, most: usize) -> Option<usize> {
    let is_test = |&&block: &&Block| {
        nest.dominators.dominates(block, it.latch) && b.succs(block).iter().any(|&target| !nest.contains(it, target))
    };
    let tests: Vec<Block> = it.own_blocks.iter().filter(is_test).take(MOST_FOLLOWED).copied().collect();
    b.move_before_terminator(it.latch);
    for round in 1..=most {
        let mut is_counted = false;
        for &test in &tests {
            let selector = evaluate(b, b.arg(b.terminator(test), 0), &known);
            match selector.and_then(|selector| taken_target(b, test, selector)) {
                Some(target) if !nest.contains(it, target) => return Some(round),
                target => is_counted |= target.is_some(),
            }
        }
        known = is_counted.then(|| step(b, it, &known))?;
    }
    None
}

/// Puts rounds on the edge from `from` to the header. Gives the block that then leads there, if any does.
fn copy_rounds(copier: &mut Copier, b: &mut Builder, from: Block, blocks: &[Block], rounds: usize) -> Option<Block> {
    (0..rounds).try_fold(from, |from, _| copier.copy_onto_edge(b, from, blocks))
}

/// The copies go behind a block that stands in for the latch, which keeps its own edge until they are made.
fn lengthen(copier: &mut Copier, b: &mut Builder, it: &Loop, blocks: &[Block], copies: usize) {
    let stand_in = b.create_block();
    b.insert_block(stand_in, Some(it.header));
    b.move_to_end(stand_in);
    let values = incoming(b, it.header, it.latch);
    let phis: ValueList = values.iter().map(|&value| b.phi(stand_in, b.ty(value))).collect();
    b.terminate(Op::Jump, &[], &[it.header]);
    add_incoming(b, it.header, &phis);
    if let Some(latch) = copy_rounds(copier, b, stand_in, blocks, copies) {
        b.set_unroll(latch, Some(Unroll::Never));
    }
    b.set_unroll(it.latch, None);
    b.redirect(it.latch, it.header, stand_in);
    add_incoming(b, stand_in, &values);
    remove_edge(b, it.latch, it.header);
}
