//! Puts the first few constants that an innermost loop needs in registers ahead of it.
//!
//! The preheader is selected before anyone knows which they are, so it leaves blanks. Any that stay are dead code.

use std::ops::Range;

use smallvec::SmallVec;
use warpsmith_ir::Block;
use warpsmith_ir::analysis::Loops;

use super::Selector;
use crate::mir::{Bank, Bits, Inst, Op, Operand, Regs};

const MOST_CONSTANTS: usize = 4;

#[derive(Default)]
pub(super) struct Invariants {
    /// Of the loop that was entered last.
    header: Option<Block>,
    blanks: Range<usize>,
    constants: SmallVec<[(Operand, Regs); MOST_CONSTANTS]>,
}

impl Selector<'_> {
    /// For the end of each block, before it changes `exec`.
    pub(super) fn prepare_loop(&mut self) {
        let (loops, start) = (&self.flow.loops, self.code.insts.len());
        if let [header] = *self.func.succs(self.block)
            && loops.header(header) == Some(header)
            && loops.preheader(header) == self.block
            && self.cx.options.improve
            && is_innermost(loops, header)
        {
            self.code.insts.extend([Inst::bare(Op::Define).with(Bits::PURE); MOST_CONSTANTS]);
            self.invariants =
                Invariants { header: Some(header), blanks: start..start + MOST_CONSTANTS, constants: SmallVec::new() };
        }
    }

    /// A register that holds the constant throughout the loop.
    pub(super) fn invariant(&mut self, bank: Bank, word: Operand) -> Option<Regs> {
        let invariants = &mut self.invariants;
        invariants.header.filter(|&header| self.flow.loops.header(self.block) == Some(header))?;
        let known = invariants.constants.iter().find(|&&(other, regs)| (other, regs.bank) == (word, bank));
        known.map(|&(_, regs)| regs).or_else(|| {
            let (blank, regs) = (invariants.blanks.next()?, self.code.new_regs(bank, 1));
            self.code.insts[blank] = Inst::copy(regs, word);
            invariants.constants.push((word, regs));
            Some(regs)
        })
    }
}

/// An outer loop's constants would take registers throughout those within it.
fn is_innermost(loops: &Loops, header: Block) -> bool {
    let following = &loops.order()[loops.position(header) as usize..];
    following.iter().take_while(|&&it| loops.contains(header, it)).all(|&it| loops.header(it) == Some(header))
}
