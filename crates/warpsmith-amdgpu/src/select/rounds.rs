//! Loops over the values that lanes have in operands which an instruction takes from scalar registers.
//!
//! In each round the lanes that agree with the first one are active, and then leave.

use warpsmith_amdisa::opcodes::*;

use super::Selector;
use super::conditions::{AND, AND_NOT};
use crate::mir::{Bank, Label, Operand, Regs, When};

/// A loop that is open.
#[must_use]
pub(super) struct Rounds {
    header: Label,
    /// The lanes that came to the loop, and those that came to this round.
    all: Regs,
    left: Regs,
}

impl Selector<'_> {
    /// Replaces the words that lie in vector registers with their values in this round.
    pub(super) fn begin_rounds(&mut self, words: &mut [Operand]) -> Rounds {
        let (exec, width) = (self.exec(), self.mask_width());
        let all = self.copied(Bank::Scalar, width, exec.into());
        let header = self.continue_block(1);
        let left = self.copied(Bank::Scalar, width, exec.into());
        let mut agrees = left;
        for word in words.iter_mut().filter(|word| word.is_in(Bank::Vector)) {
            let first = self.copied(Bank::Scalar, 1, *word).into();
            let is_same = self.vector(V_CMP_EQ_U32, &[first, std::mem::replace(word, first)]);
            agrees = self.mask_op(AND, agrees, is_same);
        }
        self.copy(exec, agrees.into());
        Rounds { header, all, left }
    }

    pub(super) fn end_rounds(&mut self, rounds: Rounds) {
        let exec = self.exec();
        self.mask_op_to(exec, AND_NOT, rounds.left, exec);
        self.branch(When::Lanes(true), rounds.header);
        self.code.lane_edges.push((self.label, rounds.header));
        self.continue_block(0);
        self.copy(exec, rounds.all.into());
        self.recent.clear();
    }
}
