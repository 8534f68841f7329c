//! Ending a launch with an error.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, WaitCounts};

use super::Selector;
use crate::mir::{Bank, Inst, Operand, Regs, When};

/// The trap that the HSA runtime takes for an abort.
const ABORT: i32 = 2;
/// Messages.
const GET_DOORBELL: i32 = 0x80;
const INTERRUPT: i32 = 1;
/// An interrupt names the queue by its doorbell, and has a bit for an abort above that.
const DOORBELL: u32 = 0x3ff;
const WAVE_ABORT: u32 = 0x400;
const FATAL_HALT: i32 = 5;

impl Selector<'_> {
    pub(super) fn trap(&mut self) {
        if !self.cx.options.is_hsa {
            return self.push(Inst::machine(S_ENDPGM, &[], &[]));
        }
        self.push(Inst::immediate(S_TRAP, ABORT));
        if self.gpu.has(Features::TRAP_BUG) {
            self.abort_without_handler();
        }
    }

    /// Does what the trap handler would.
    fn abort_without_handler(&mut self) {
        let queue = self.code.pinned_regs(Bank::Scalar, 1);
        self.push(Inst::machine(S_SENDMSG_RTN_B32, &[queue], &[]).at(GET_DOORBELL));
        self.push(Inst::immediate(S_WAITCNT, WaitCounts::ALL.pack(self.gpu).into()));
        let doorbell = self.scalar(S_AND_B32, 1, &[queue.into(), Operand::word(DOORBELL)]);
        self.push(Inst::machine(S_OR_B32, &[Regs::M0], &[doorbell.into(), Operand::word(WAVE_ABORT)]));
        self.push(Inst::immediate(S_SENDMSG, INTERRUPT));
        let halt = self.continue_block(0);
        self.push(Inst::immediate(S_SETHALT, FATAL_HALT));
        self.branch(When::Lanes(true), halt);
        self.continue_block(0);
    }
}
