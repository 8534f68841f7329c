//! Blocks, phis and branches: the wave follows the passages that the uniformity analysis found.
//!
//! No block runs without an active lane. A block that lanes wait for has a mask: those that its anchor had, if all of
//! them come, and otherwise those that have come so far. Each phi has registers of its own for its predecessors to
//! write, so no edge needs a block, and allocation coalesces what it can.

use rustc_hash::FxHashMap;
use warpsmith_amdisa::opcodes::*;
use warpsmith_ir::analysis::Variance;
use warpsmith_ir::{Block, EntityRef, Function, Op, Type, Value};

use super::conditions::{AND, AND_NOT, OR};
use super::{Flow, Selector};
use crate::mir::{self, Bank, Bits, Code, Inst, Label, Operand, Regs, When};

#[derive(Default)]
pub(super) struct Masks {
    /// For each block that is awaited.
    of_block: Vec<Regs>,
    /// Each awaited block behind its anchor, and each mask that leaves a loop behind its preheader. Sorted.
    awaited: Vec<(Block, Block)>,
    escaping: Vec<(Block, Value)>,
    /// For each edge to a block with phis, which of their operands it brings.
    operands: FxHashMap<(Block, Block), usize>,
}

impl Masks {
    /// Also makes two labels for each block: one where it gathers its lanes, and one for its body.
    pub fn new(func: &Function, flow: &Flow, code: &mut Code) -> Self {
        let mut masks = Self { of_block: vec![Regs::NONE; func.block_count()], ..Self::default() };
        for &block in flow.loops.order() {
            (0..2).for_each(|_| _ = code.new_label(flow.loops.depth(block)));
            let anchor = flow.loops.anchor(block).filter(|_| flow.uniformity.passage(block).is_awaited);
            masks.awaited.extend(anchor.map(|anchor| (anchor, block)));
            let preds = func.preds(block).iter().filter(|_| func.first_phi(block).is_some());
            masks.operands.extend(preds.enumerate().map(|(index, &pred)| ((pred, block), index)));
        }
        masks.escaping = flow
            .escapes
            .iter()
            .filter(|&&(copy, _)| func.ty(copy) == Type::I1)
            .map(|&(copy, from)| (from, copy))
            .collect();
        masks.awaited.sort_unstable();
        masks.escaping.sort_unstable();
        masks
    }
}

fn behind<T: Copy>(sorted: &[(Block, T)], block: Block) -> Vec<T> {
    let rest = &sorted[sorted.partition_point(|&(other, _)| other < block)..];
    rest.iter().take_while(|&&(other, _)| other == block).map(|&(_, item)| item).collect()
}

impl Selector<'_> {
    fn position(&self, block: Block) -> u32 {
        self.flow.loops.position(block)
    }

    fn body(&self, block: Block) -> Label {
        Label(2 * self.position(block) + 1)
    }

    fn entrance(&self, block: Block) -> Label {
        Label(self.body(block).0 - u32::from(self.flow.uniformity.passage(block).is_awaited))
    }

    pub(super) fn branch(&mut self, when: When, target: Label) {
        self.push(Inst::bare(mir::Op::Branch(when, target)));
    }

    pub(super) fn enter_block(&mut self, block: Block) {
        self.block = block;
        self.recent.clear();
        self.factors.clear();
        let passage = self.flow.uniformity.passage(block);
        if passage.is_awaited {
            let (exec, mask) = (self.exec(), self.masks.of_block[block.index()]);
            self.push(Inst::bare(mir::Op::Label(self.entrance(block))));
            let ends_wave = self.start.is_some() && self.func.body(block).all(|inst| self.func[inst].op == Op::Return);
            if ends_wave && passage.bypass.is_none() {
                // No lane has anything left to do.
            } else if passage.is_entered_directly && !self.flow.loops.gets_all_of_anchor(block) {
                self.mask_op_to(exec, OR, exec, mask);
            } else {
                self.copy(exec, mask.into());
            }
            passage.bypass.inspect(|&bypass| self.branch(When::Lanes(false), self.entrance(bypass)));
        }
        self.label = self.body(block);
        self.block_start = self.code.insts.len();
        self.push(Inst::bare(mir::Op::Label(self.label)));
        for phi in self.func.phis(block) {
            let incoming = self.incoming(phi);
            // Only a back edge can write a phi's registers while its old value is still needed.
            let is_header = self.flow.loops.header(block) == Some(block);
            let home = if is_header { self.copied(incoming.bank, incoming.len, incoming.into()) } else { incoming };
            self.homes[phi.index()] = home.into();
        }
    }

    /// A label within the block, so many loops deeper than that.
    pub(super) fn continue_block(&mut self, loops: u32) -> Label {
        let label = self.code.new_label(self.flow.loops.depth(self.block) + loops);
        self.code.lane_edges.push((std::mem::replace(&mut self.label, label), label));
        self.block_start = self.code.insts.len();
        self.push(Inst::bare(mir::Op::Label(label)));
        label
    }

    fn incoming(&mut self, value: Value) -> Regs {
        let (bank, width) = (self.bank(value), self.width(value));
        *self.incoming.entry(value).or_insert_with(|| self.code.new_regs(bank, width))
    }

    fn start_life(&mut self, regs: Regs) {
        self.push(Inst::new(mir::Op::Define, &[regs], &[]).with(Bits::PURE));
    }

    pub(super) fn leave_block(&mut self, terminator: Value) {
        let (func, block) = (self.func, self.block);
        let is_divergent = func[terminator].op == Op::Branch && self.variance(terminator) == Variance::Divergent;
        let late =
            func.succs(block).iter().copied().max_by_key(|&target| self.position(target)).filter(|_| is_divergent);
        self.prepare_loop();
        let saved = self.start_masks(late);
        let is_set_on_edge = |this: &Self, target| {
            let index =
                this.masks.operands.get(&(block, target)).filter(|_| late.is_none() && func.succs(block).len() == 2);
            index.is_some_and(|&index| func.has_many_constants(target, index))
        };
        for &target in func.succs(block) {
            if !is_set_on_edge(self, target) {
                self.pass_to_phis(target);
            }
        }
        if let Some(late) = late {
            return self.diverge(func.arg(terminator, 0), late, saved);
        }
        saved.inspect(|&saved| self.copy(saved, self.exec().into()));
        let [if_true, if_false] = *func.succs(block) else { return self.go(func.succs(block)[0]) };
        let follows = self.position(if_true) == self.position(block) + 1;
        let (taken, other) = if follows { (if_false, if_true) } else { (if_true, if_false) };
        self.test(func.arg(terminator, 0), !follows);
        let (depth, fork) = (self.flow.loops.depth(block), self.label);
        let needs_detour =
            [other, taken].map(|target| self.overtaken_by(target).is_some() || is_set_on_edge(self, target));
        let detours = needs_detour.map(|is_needed| is_needed.then(|| self.code.new_label(depth)));
        self.branch(When::Scc(true), detours[1].unwrap_or(self.entrance(taken)));
        self.branch(When::Always, detours[0].unwrap_or(self.entrance(other)));
        for (detour, target) in detours.into_iter().zip([other, taken]) {
            let Some(label) = detour else { continue };
            self.push(Inst::bare(mir::Op::Label(label)));
            if is_set_on_edge(self, target) {
                self.code.lane_edges.push((fork, label));
                self.label = label;
                self.recent.clear();
                self.pass_to_phis(target);
            }
            self.go(target);
        }
    }

    /// Starts the masks that have their anchor here, but for two: that of the `late` target of a divergent branch, and
    /// the one that is to hold all of this block's lanes, which it gives.
    fn start_masks(&mut self, late: Option<Block>) -> Option<Regs> {
        let (func, width, mut saved) = (self.func, self.mask_width(), None);
        for awaited in behind(&self.masks.awaited, self.block) {
            self.masks.of_block[awaited.index()] = match () {
                _ if self.flow.loops.gets_all_of_anchor(awaited) => {
                    *saved.get_or_insert_with(|| self.code.new_regs(Bank::Scalar, width))
                }
                _ if Some(awaited) == late => self.code.new_regs(Bank::Scalar, width),
                _ => self.copied(Bank::Scalar, width, Operand::ZERO),
            };
            for phi in func.phis(awaited).filter(|&phi| func.ty(phi) == Type::I1) {
                let incoming = self.incoming(phi);
                self.start_life(incoming);
            }
        }
        for copy in behind(&self.masks.escaping, self.block) {
            let gathered = self.incoming(copy);
            self.start_life(gathered);
        }
        saved
    }

    fn pass_to_phis(&mut self, target: Block) {
        let func = self.func;
        self.code.lane_edges.push((self.label, self.body(target)));
        let Some(&index) = self.masks.operands.get(&(self.block, target)) else { return };
        let others_wait =
            self.flow.uniformity.passage(target).is_awaited && self.flow.loops.anchor(target) != Some(self.block);
        for phi in func.phis(target) {
            let (arg, incoming) = (func.arg(phi, index), self.incoming(phi));
            let (value, is_mask) = (self.value(arg), func.ty(phi) == Type::I1);
            match func[arg].op {
                Op::Undef if is_mask && others_wait => {}
                _ if is_mask && others_wait => self.merge_mask(incoming, value),
                // Junk would differ between the lanes of a uniform value.
                Op::Undef if self.variance(phi) == Variance::Divergent => self.start_life(incoming),
                _ => self.copy(incoming, value),
            }
        }
    }

    /// The awaited block that the wave must visit before it comes to `target`.
    fn overtaken_by(&self, target: Block) -> Option<Block> {
        self.flow
            .uniformity
            .passage(self.block)
            .next_awaited
            .filter(|&next| self.position(next) < self.position(target))
    }

    /// Sends all active lanes to `target`.
    fn go(&mut self, target: Block) {
        let Some(next) = self.overtaken_by(target) else { return self.branch(When::Always, self.entrance(target)) };
        let (exec, mask) = (self.exec(), self.masks.of_block[target.index()]);
        if !self.flow.loops.gets_all_of_anchor(target) {
            self.mask_op_to(mask, OR, mask, exec);
        }
        if self.flow.uniformity.passage(next).is_entered_directly && !self.flow.loops.gets_all_of_anchor(next) {
            self.copy(exec, Operand::ZERO);
        }
        self.branch(When::Always, self.entrance(next));
    }

    fn diverge(&mut self, condition: Value, late: Block, saved: Option<Regs>) {
        let (loops, targets, exec) = (&self.flow.loops, self.func.succs(self.block), self.exec());
        let (condition, waiting) = (self.value(condition), self.masks.of_block[late.index()]);
        let (early, stay, leave) =
            if targets[1] == late { (targets[0], AND, AND_NOT) } else { (targets[1], AND_NOT, AND) };
        if !loops.gets_all_of_anchor(late) && loops.anchor(late) == Some(self.block) {
            self.mask_op_to(waiting, leave, exec, condition);
        } else if !loops.gets_all_of_anchor(late) {
            let leaving = self.mask_op(leave, exec, condition);
            self.mask_op_to(waiting, OR, waiting, leaving);
        }
        let saving = self.for_wave(if stay == AND {
            [S_AND_SAVEEXEC_B32, S_AND_SAVEEXEC_B64]
        } else {
            [S_ANDN1_SAVEEXEC_B32, S_ANDN1_SAVEEXEC_B64]
        });
        match saved {
            Some(saved) if self.has(saving) => self.push(Inst::machine(saving, &[saved, exec], &[condition])),
            _ => {
                saved.inspect(|&saved| self.copy(saved, exec.into()));
                self.mask_op_to(exec, stay, exec, condition);
            }
        }
        let next = self.flow.uniformity.passage(self.block).next_awaited.expect("the late target is awaited");
        if self.position(early) >= self.position(next) {
            return self.go(early);
        }
        self.branch(When::Lanes(false), self.entrance(next));
        self.branch(When::Always, self.entrance(early));
    }
}
