//! What a kernel does before its body: load the arguments that may not have been preloaded, and find its scratch memory.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Generation, UserSgprs};

use super::lower::Lowering;
use crate::abi::{Start, Usage, reserved};
use crate::mir::{Inst, Op, Operand, Regs, Traffic};

/// The last word of a scratch resource: interleave the words of 64 lanes, and add the lane's number.
const SWIZZLED: u32 = 0x00e8_0000;
/// Before gfx8 it needs a valid format too. From then on those bits would be part of the stride.
const ANY_FORMAT: u32 = 0xf000;

impl Lowering<'_> {
    pub fn start_kernel(&mut self, start: &Start, usage: Usage, is_hsa: bool) {
        self.load_preloaded(start);
        if !usage.has_stack() || self.gpu.has(Features::ARCHITECTED_SCRATCH) {
            return;
        }
        let (resource, offset) = (reserved::SCRATCH, start.wave_offset().into());
        let word = |index| resource.part(index, 1);
        match start.user_sgprs(UserSgprs::PRIVATE_SEGMENT_BUFFER).filter(|_| is_hsa) {
            Some(given) => (0..4).for_each(|index| self.copy(word(index), given.part(index, 1).into())),
            None => {
                self.out.push(Inst::new(Op::ScratchBase, &[resource.part(0, 2)], &[]));
                self.copy(word(2), Operand::word(u32::MAX));
                self.copy(
                    word(3),
                    Operand::word(SWIZZLED | if self.gpu.generation < Generation::Gfx8 { ANY_FORMAT } else { 0 }),
                );
            }
        }
        self.emit(S_ADD_U32, word(0), &[word(0).into(), offset]);
        self.emit(S_ADDC_U32, word(1), &[word(1).into(), Operand::ZERO]);
        if let Some(given) = start.user_sgprs(UserSgprs::FLAT_SCRATCH_INIT) {
            // It holds a lane's size, and then the wave's offset in units of 256 bytes.
            let (base, size) = (given.part(0, 1), given.part(1, 1));
            self.emit(S_ADD_I32, base, &[base.into(), offset]);
            self.emit(S_LSHR_B32, Regs::FLAT_SCRATCH.part(1, 1), &[base.into(), Operand::word(8)]);
            self.copy(Regs::FLAT_SCRATCH.part(0, 1), size.into());
        }
    }

    /// Firmware that preloads arguments starts behind this.
    fn load_preloaded(&mut self, start: &Start) {
        let (preloaded, mut done) = (start.preloaded(), 0);
        let Some(arguments) = start.user_sgprs(UserSgprs::KERNARG_POINTER).filter(|_| preloaded.len > 0) else {
            return;
        };
        while done < preloaded.len {
            let most = if preloaded.at(done).0.is_multiple_of(4) { 8 } else { 2 };
            let size = (preloaded.len - done).min(most).ilog2();
            let opcode = [S_LOAD_DWORD, S_LOAD_DWORDX2, S_LOAD_DWORDX4, S_LOAD_DWORDX8][size as usize];
            self.out.push(
                Inst::machine(opcode, &[preloaded.part(done, 1 << size)], &[arguments.into()]).at(4 * i32::from(done)),
            );
            done += 1 << size;
        }
        self.out.extend([Op::Wait(Traffic::LOCAL), Op::EndOfHeader].map(Inst::bare));
    }
}
