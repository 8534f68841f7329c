//! Blocks, branches, and the copies that phis leave on edges.

use warpsmith_ir::{Block, EntityRef, Function, Op, Result, Sign, Type, Unroll, Value};

use super::function::FunctionWriter;
use super::put;

use super::text::{Operand, Piece, as_moved, as_number};

/// Up to this many cases of a switch are tested one by one. More are halved first.
const LINEAR_CASES: usize = 3;

/// An edge into a block that has phis.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    from: Block,
    to: Block,
    /// Which of the phis' operands it carries.
    position: usize,
}

/// Sorted.
fn edges_to_phis(func: &Function) -> Vec<Edge> {
    let into = |to| func.preds(to).iter().enumerate().map(move |(position, &from)| Edge { from, to, position });
    let mut edges: Vec<Edge> = func.blocks().filter(|&block| func.first_phi(block).is_some()).flat_map(into).collect();
    edges.sort_unstable();
    edges
}

impl FunctionWriter<'_, '_> {
    fn label(&self, block: Block) -> impl Piece + Copy + use<> {
        ("$L__BB", self.index, "_", block.index())
    }

    pub(super) fn blocks(&mut self) -> Result<()> {
        let (func, edges) = (self.func, edges_to_phis(self.func));
        let mut is_written = vec![false; func.block_count()];
        for block in func.blocks() {
            if block != func.entry() {
                put(self.out, (self.label(block), ":\n"));
            }
            let mut latches = func.preds(block).iter().filter(|pred| !is_written[pred.index()]);
            if latches.any(|&latch| func.unroll(latch) == Some(Unroll::Never)) {
                inst!(self, ".pragma \"nounroll\"");
            }
            is_written[block.index()] = true;
            self.leaves.clear();
            for phi in func.phis(block) {
                let (entry, own) = (self.registers.entry_of(func, phi), self.result(phi));
                if entry != own {
                    inst!(self, ("mov", as_moved(func.ty(phi))), own, entry);
                }
            }
            for inst in func.body(block) {
                self.locate(func.loc(inst));
                match func[inst].op {
                    Op::Jump | Op::Branch | Op::Switch => {
                        let own = edges.partition_point(|edge| edge.from < block)
                            ..edges.partition_point(|edge| edge.from <= block);
                        self.leave(block, inst, &edges[own]);
                    }
                    Op::Return => self.ret(inst),
                    // Without this `ptxas` would see an edge into whatever comes next.
                    Op::Unreachable => inst!(self, "exit"),
                    _ => self.instruction(inst)?,
                }
            }
        }
        Ok(())
    }

    fn copy_to_phis(&mut self, edge: Edge) {
        for phi in self.func.phis(edge.to) {
            let value = self.func.arg(phi, edge.position);
            if self.func[value].op != Op::Undef {
                let entry = self.registers.entry_of(self.func, phi);
                self.copy(entry, value);
            }
        }
    }

    fn leave(&mut self, block: Block, terminator: Value, edges: &[Edge]) {
        let (func, targets) = (self.func, self.func.succs(block));

        let Op::Branch = func[terminator].op else {
            edges.iter().for_each(|&edge| self.copy_to_phis(edge));
            return match func.args(terminator) {
                [selector, cases @ ..] => self.switch(*selector, cases, targets),
                [] => self.jump(block, targets[0]),
            };
        };
        let is_negated = func.next_block(block) == Some(targets[0]);
        let (taken, other) = if is_negated { (targets[1], targets[0]) } else { (targets[0], targets[1]) };
        let edge = edges.iter().find(|edge| edge.to == taken).copied();
        // `ptxas` serialises `wgmma` if the path that skips its loop sets the sums.
        let may_detour = taken != other && !self.context.options.gpu.has_wgmma();
        let detour = edge.filter(|edge| may_detour && func.has_many_constants(edge.to, edge.position));
        edge.filter(|_| detour.is_none()).inspect(|&edge| self.copy_to_phis(edge));
        let condition = self.register(func.arg(terminator, 0));
        let guard = |is_negated| (if is_negated { "@!" } else { "@" }, condition, " bra");
        if let Some(edge) = detour {
            let around = (self.label(block), "_around");
            inst!(self, guard(!is_negated), around);
            self.copy_to_phis(edge);
            inst!(self, "bra", self.label(taken));
            put(self.out, (around, ":\n"));
        } else {
            inst!(self, guard(is_negated), self.label(taken));
        }
        edges.iter().filter(|edge| edge.to != taken).for_each(|&edge| self.copy_to_phis(edge));
        self.jump(block, other);
    }

    fn jump(&mut self, from: Block, to: Block) {
        if self.func.next_block(from) != Some(to) {
            inst!(self, "bra.uni", self.label(to));
        }
    }

    fn switch(&mut self, selector: Value, cases: &[Value], targets: &[Block]) {
        let number = |&case| self.func.signed_constant(case).expect("a case is a constant") as i64;
        let mut cases: Vec<(i64, Block)> = cases.iter().map(number).zip(targets[1..].iter().copied()).collect();
        cases.sort_unstable();
        let (ty, selector) = (as_number(self.func.ty(selector), Sign::Signed), self.register(selector));
        self.search(selector, ty, &cases, targets[0]);
    }

    fn search(&mut self, selector: Operand, ty: &str, cases: &[(i64, Block)], default: Block) {
        if cases.len() <= LINEAR_CASES {
            for &(case, target) in cases {
                let is_it = self.temporary(Type::I1);
                inst!(self, ("setp.eq", ty), is_it, selector, case);
                inst!(self, ("@", is_it, " bra"), self.label(target));
            }
            return inst!(self, "bra.uni", self.label(default));
        }
        self.unique += 1;
        let ((lower, upper), label) = (cases.split_at(cases.len() / 2), ("$L__case", self.unique));
        let is_upper = self.temporary(Type::I1);
        inst!(self, ("setp.ge", ty), is_upper, selector, upper[0].0);
        inst!(self, ("@", is_upper, " bra"), label);
        self.search(selector, ty, lower, default);
        put(self.out, (label, ":\n"));
        self.search(selector, ty, upper, default);
    }
}
