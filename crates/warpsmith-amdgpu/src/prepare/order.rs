//! Reorders the blocks that keep too many vector registers busy, as one does that loads all its matrices first.
//!
//! Needs uniformity. From the bottom up, it takes the instruction that frees the most registers or needs the fewest
//! (after Goodman and Hsu, ICS 1988). That leaves each load just ahead of its use, and the scheduler moves it up again
//! as far as there is room.

use std::collections::BinaryHeap;

use warpsmith_ir::analysis::{UseCounts, Variance};
use warpsmith_ir::{Block, Declarations, Effects, EntityRef, Function, Op, Type, Value};

use crate::intrinsics::{Intrinsics, Native};
use crate::select::Flow;

/// A new order that saves fewer registers is not worth the old one's pairs and runs.
const LEAST_GAIN: i32 = 8;
const NONE: u32 = u32::MAX;

/// `roomy` is how many vector registers cost the function nothing.
pub(crate) fn order_crowded_blocks(
    decls: &Declarations,
    intrinsics: &Intrinsics,
    flow: &Flow,
    func: &mut Function,
    roomy: u16,
) {
    let crowded = crowded_blocks(flow, func, roomy.into());
    if crowded.is_empty() {
        return;
    }
    let may_be_passed = |func: &Function, inst: Value| match func[inst].op {
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::CompareSwap(_) | Op::Fence(..) => true,
        Op::Intrinsic(id) if matches!(intrinsics[id], Native::Barrier | Native::Buffer(_)) => true,
        Op::Alloca(_) | Op::StackSave | Op::Asm(_) => false,
        _ => decls.effects(&func[inst]) <= Effects::Reads,
    };
    let mut states = vec![State::default(); func.value_count()];
    for block in crowded {
        let insts: Vec<Value> = func.body(block).collect();
        let runs: Vec<_> = insts.split_inclusive(|&inst| !may_be_passed(func, inst)).collect();
        for (&end, run) in runs.into_iter().filter_map(|run| run.split_last()) {
            for inst in Run::new(decls, flow, func, run, &mut states).better_order().into_iter().flatten() {
                func.remove(inst);
                func.insert(inst, block, Some(end));
            }
        }
    }
}

/// The vector registers that a value takes.
#[inline]
fn weight(flow: &Flow, func: &Function, value: Value) -> i32 {
    match func.ty(value) {
        _ if flow.uniformity.variance(value) == Variance::Scalar => 0,
        Type::I1 => 0,
        ty => ty.bits().div_ceil(32) as i32,
    }
}

/// Takes each value to live from its definition to its last use in the order of the blocks.
fn crowded_blocks(flow: &Flow, func: &Function, roomy: i32) -> Vec<Block> {
    if func.value_count() < 2 * roomy as usize {
        return Vec::new();
    }
    let (mut left, mut busy, mut crowded): (UseCounts, _, _) = (flow.uses.clone(), 0, Vec::new());
    let born = |value| if flow.uses.get(value) == Some(0) { 0 } else { weight(flow, func, value) };
    let mut freed = |value| if left.take_one(value) == 0 { weight(flow, func, value) } else { 0 };
    for &block in flow.loops.order() {
        let is_forward = |pred| flow.loops.position(pred) < flow.loops.position(block);
        for phi in func.phis(block) {
            let incoming = func.args(phi).iter().zip(func.preds(block)).filter(|&(_, &pred)| is_forward(pred));
            busy += born(phi) - incoming.map(|(&arg, _)| freed(arg)).sum::<i32>();
        }
        let mut peak = 0;
        for inst in func.body(block) {
            busy += func.results(inst).map(born).sum::<i32>();
            busy -= func.args(inst).iter().map(|&arg| freed(arg)).sum::<i32>();
            peak = peak.max(busy);
        }
        crowded.extend((peak > roomy).then_some(block));
        for &header in func.succs(block).iter().filter(|&&target| target == block || is_forward(target)) {
            let position = func.preds(header).iter().position(|&pred| pred == block).expect("the edge has two ends");
            busy -= func.phis(header).map(|phi| freed(func.arg(phi, position))).sum::<i32>();
        }
    }
    crowded
}

/// What is known of a value while its run is ordered.
#[derive(Clone, Copy)]
struct State {
    /// The node that defines it, and its last entry in [`Run::reads`].
    node: u32,
    last_read: u32,
    uses: u32,
    /// Whether it is needed below the instructions that are placed so far.
    is_live: bool,
}

impl Default for State {
    fn default() -> Self {
        Self { node: NONE, last_read: NONE, uses: 0, is_live: false }
    }
}

#[derive(Clone, Default)]
struct Node {
    /// How many registers are free above it that are busy below, were it placed now.
    relief: i32,
    /// How many that must follow it are yet to be placed.
    followers: u32,
    /// Its part of [`Run::leaders`].
    leaders: std::ops::Range<usize>,
}

/// Instructions that may pass each other, unless one needs another's result or they have effects that clash.
struct Run<'a> {
    flow: &'a Flow,
    func: &'a Function,
    insts: &'a [Value],
    /// By value.
    states: &'a mut [State],
    nodes: Vec<Node>,
    /// The nodes that must come first.
    leaders: Vec<u32>,
    /// A node that reads some value, and the entry before it for that value.
    reads: Vec<(u32, u32)>,
}

impl<'a> Run<'a> {
    fn new(
        decls: &Declarations,
        flow: &'a Flow,
        func: &'a Function,
        insts: &'a [Value],
        states: &'a mut [State],
    ) -> Self {
        let nodes = vec![Node::default(); insts.len()];
        let mut run = Self { flow, func, insts, states, nodes, leaders: Vec::new(), reads: Vec::new() };
        let (mut last_write, mut readers) = (None, Vec::new());
        for (&inst, node) in insts.iter().zip(0..) {
            let first = run.leaders.len();
            func.args(inst).iter().for_each(|&arg| run.note_read(node, arg));
            match decls.effects(&func[inst]) {
                Effects::Pure => {}
                Effects::Reads => {
                    run.leaders.extend(last_write);
                    readers.push(node);
                }
                _ => run.leaders.extend(readers.drain(..).chain(last_write.replace(node))),
            }
            run.nodes[node as usize].leaders = first..run.leaders.len();
            func.results(inst).for_each(|result| run.states[result.index()].node = node);
        }
        run.leaders.iter().for_each(|&leader| run.nodes[leader as usize].followers += 1);
        run
    }

    fn note_read(&mut self, node: u32, value: Value) {
        let state = &mut self.states[value.index()];
        state.uses += 1;
        if self.reads.get(state.last_read as usize).is_none_or(|&(reader, _)| reader != node) {
            let previous = std::mem::replace(&mut state.last_read, self.reads.len() as u32);
            self.reads.push((node, previous));
            self.leaders.extend(Some(state.node).filter(|&leader| leader != NONE));
        }
    }

    fn values(&self) -> impl Iterator<Item = Value> + use<'a> {
        let func = self.func;
        self.insts.iter().flat_map(move |&inst| func.args(inst).iter().copied().chain(func.results(inst)))
    }

    /// Makes live what is needed behind the run, or in the next round of its loop.
    fn start(&mut self) {
        let header = |value| self.func.block_of(self.func.definition(value)).and_then(|it| self.flow.loops.header(it));
        let own = self.insts.first().and_then(|&inst| header(inst));
        for value in self.values() {
            let state = &mut self.states[value.index()];
            state.is_live = Some(state.uses) != self.flow.uses.get(value) || header(value) != own;
        }
    }

    /// Gives how many more registers are busy above the node than below, and tells `woken` each value that is newly so.
    #[inline]
    fn place(&mut self, node: usize, mut woken: impl FnMut(&mut Self, Value, i32)) -> i32 {
        let (flow, func, inst) = (self.flow, self.func, self.insts[node]);
        let live = func.results(inst).filter(|result| self.states[result.index()].is_live);
        let mut growth = -live.map(|result| weight(flow, func, result)).sum::<i32>();
        for &arg in func.args(inst) {
            if !std::mem::replace(&mut self.states[arg.index()].is_live, true) {
                growth += weight(flow, func, arg);
                woken(self, arg, weight(flow, func, arg));
            }
        }
        growth
    }

    fn readers(&self, value: Value) -> impl Iterator<Item = u32> {
        let entry = |index: u32| self.reads.get(index as usize);
        std::iter::successors(entry(self.states[value.index()].last_read), move |read| entry(read.1)).map(|read| read.0)
    }

    fn better_order(mut self) -> Option<impl Iterator<Item = Value> + use<>> {
        self.start();
        let growths = (0..self.insts.len()).rev().map(|node| self.place(node, |_, _, _| {}));
        let old_peak = growths.fold((0, 0), |(busy, peak), growth| (busy + growth, peak.max(busy + growth))).1;
        let (order, peak) = self.greedy_order();
        self.values().for_each(|value| self.states[value.index()] = State::default());
        (peak + LEAST_GAIN <= old_peak).then(|| order.into_iter().rev())
    }

    /// Whether the node is free to stay ahead of the next, with which it may become one packed instruction.
    fn are_twins(&self, node: usize) -> bool {
        let [first, second] = [node, node + 1].map(|node| &self.func[self.insts[node]]);
        let is_packable = matches!(first.op, Op::FAdd | Op::FSub | Op::FMul | Op::Fma) && first.ty == Type::F32;
        is_packable && first.op == second.op && self.nodes[node].followers == 0
    }

    /// From the last to the first, with its peak.
    fn greedy_order(&mut self) -> (Vec<Value>, i32) {
        self.start();
        for (node, &inst) in self.insts.iter().enumerate() {
            let (args, is_live) = (self.func.args(inst), |value: &Value| self.states[value.index()].is_live);
            let of = |value| weight(self.flow, self.func, value);
            let unmet = args.iter().enumerate().filter(|&(index, arg)| !is_live(arg) && !args[..index].contains(arg));
            self.nodes[node].relief = self.func.results(inst).filter(is_live).map(of).sum::<i32>()
                - unmet.map(|(_, &arg)| of(arg)).sum::<i32>();
        }
        // Of equals, the last in the old order comes first.
        let free = self.nodes.iter().zip(0u32..).filter(|(node, _)| node.followers == 0);
        let mut ready: BinaryHeap<(i32, u32)> = free.map(|(node, index)| (node.relief, index)).collect();
        let (mut order, mut busy, mut peak, mut touched) = (Vec::with_capacity(self.insts.len()), 0, 0, Vec::new());
        let mut partner = None;
        while let Some(node) = partner.or_else(|| ready.pop().map(|(_, node)| node)) {
            if std::mem::replace(&mut self.nodes[node as usize].followers, NONE) == NONE {
                continue;
            }
            order.push(self.insts[node as usize]);
            busy += self.place(node as usize, |run, value, weight| {
                let definer = Some(run.states[value.index()].node).filter(|&node| node != NONE);
                touched.extend(run.readers(value).chain(definer).filter(|_| weight > 0).map(|node| (node, weight)));
            });
            peak = peak.max(busy);
            for (other, weight) in touched.drain(..) {
                let Node { relief, followers, .. } = &mut self.nodes[other as usize];
                *relief += weight;
                ready.extend((*followers == 0).then_some((*relief, other)));
            }
            for &leader in &self.leaders[self.nodes[node as usize].leaders.clone()] {
                let Node { relief, followers, .. } = &mut self.nodes[leader as usize];
                *followers -= 1;
                ready.extend((*followers == 0).then_some((*relief, leader)));
            }
            partner = node.checked_sub(1).filter(|&before| partner.is_none() && self.are_twins(before as usize));
        }
        (order, peak)
    }
}
