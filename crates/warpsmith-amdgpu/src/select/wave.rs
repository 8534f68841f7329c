//! The intrinsics that read or change the state of the wave: its clock, its modes and its place in the grid.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Generation, HardwareRegister};
use warpsmith_ir::Result;

use super::Selector;
use super::natives::Call;
use crate::abi::Inputs;
use crate::mir::{Bank, Inst, Operand, Regs};

impl<'a> Selector<'a> {
    fn hardware_register(&mut self, id: u8, offset: u8, width: u8) -> Operand {
        let word = self.code.new_regs(Bank::Scalar, 1);
        self.push(Inst::machine(S_GETREG_B32, &[word], &[]).at(HardwareRegister { id, offset, width }.pack().into()));
        word.into()
    }

    pub(super) fn wave_id(&mut self, call: &Call) -> Result<()> {
        const TTMP8: Regs = Regs::physical(Bank::Scalar, 116, 1);
        let id = self.field(Bank::Scalar, TTMP8.into(), 25, 5);
        self.give(call, id, 1)
    }

    pub(super) fn grid_size(&mut self, call: &Call, offset: i32) -> Result<()> {
        if self.cx.options.is_hsa || self.start.is_none() {
            return Err(self.misuse(call, "is only supported in a kernel, and not with HSA"));
        }
        let arguments = self.input(Inputs::ARGUMENTS);
        let size = self.load_scalars(arguments, offset, 1);
        self.give(call, size, 1)
    }

    /// Only HSA has a trap handler, which returns at once unless a debugger is there.
    pub(super) fn debug_trap(&mut self, call: &Call) -> Result<()> {
        const BREAKPOINT: i32 = 3;
        if self.cx.options.is_hsa {
            self.push(Inst::immediate(S_TRAP, BREAKPOINT));
        }
        self.give_words(call, &[])
    }

    pub(super) fn float_mode(&mut self, call: &Call) -> Result<()> {
        const MODES_AND_EXCEPTIONS: u32 = 0x7_f3ff;
        const HALF_OVERFLOW: u32 = 1 << 23;
        let fields = MODES_AND_EXCEPTIONS | if self.gpu.generation >= Generation::Gfx9 { HALF_OVERFLOW } else { 0 };
        let mode = self.hardware_register(HardwareRegister::MODE, 0, fields.ilog2() as u8 + 1);
        let mode = self.scalar(S_AND_B32, 1, &[mode, Operand::word(fields)]);
        self.give(call, mode, 1)
    }

    /// C numbers the four modes from towards zero, which is the GPU's last. From 8 on, the twelve pairs follow in
    /// which `float` has one mode and the other types another.
    pub(super) fn rounding(&mut self, call: &Call) -> Result<()> {
        let [single, double] = [0, 2].map(|offset| self.hardware_register(HardwareRegister::MODE, offset, 2));
        let mut word =
            |opcode, args: &[Operand]| Operand::from(self.scalar(opcode, opcode.info().dst.len() as u16, args));
        let next = word(S_ADD_I32, &[single, Operand::word(1)]);
        let common = word(S_AND_B32, &[next, Operand::word(3)]);
        let row = word(S_MUL_I32, &[single, Operand::word(3)]);
        let column = word(S_ADD_I32, &[double, Operand::word(7)]);
        word(S_CMP_LT_U32, &[double, single]);
        let pair = word(S_ADDC_U32, &[row, column]);
        word(S_CMP_EQ_U32, &[double, single]);
        let number = word(S_CSELECT_B32, &[common, pair]);
        self.give(call, number, 1)
    }

    pub(super) fn signal_first(&mut self, call: &mut Call<'a>) -> Result<()> {
        let barrier = self.take_immediate(call, u32::MAX)?;
        self.require(call, barrier == u32::MAX)?;
        // A wave that is its whole work-group has no barrier, and `scc` then stays as it is.
        self.push(Inst::machine(S_CMP_EQ_U32, &[], &[Operand::ZERO; 2]));
        self.push(Inst::machine(S_BARRIER_SIGNAL_ISFIRST, &[], &[Operand::ONES]));
        let mask = self.mask_op([S_CSELECT_B32, S_CSELECT_B64], Operand::ONES, Operand::ZERO);
        self.give_mask(call, mask.into())
    }

    pub(super) fn cycles(&mut self, call: &mut Call<'a>) -> Result<()> {
        const LOW: u8 = HardwareRegister::SHADER_CYCLES;
        if self.gpu.generation < Generation::Gfx12 {
            let words = [self.hardware_register(LOW, 0, 20), Operand::ZERO];
            return self.give_words(call, &words);
        }
        // If the low word has wrapped between the two reads of the high one, it was zero at some time in between.
        let [before, low, high] = [LOW + 1, LOW, LOW + 1].map(|id| self.hardware_register(id, 0, 32));
        self.scalar(S_CMP_EQ_U32, 0, &[before, high]);
        let low = self.scalar(S_CSELECT_B32, 1, &[low, Operand::ZERO]);
        self.give_words(call, &[low.into(), high])
    }
}
