//! What a kernel does before its body: load the arguments that may not have been preloaded, and find its scratch memory.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Generation, Gpu, HardwareRegister, UserSgprs};

use super::lower::Lowering;
use crate::abi::{Start, Usage, reserved};
use crate::access::scalar_load;
use crate::mir::{Inst, Op, Operand, Regs, Traffic};

/// The last word of a scratch resource, which interleaves the words of the lanes and adds the lane's number.
fn scratch_control(gpu: Gpu) -> u32 {
    const ADD_LANE: u32 = 1 << 23;
    const STRIDE_AT: u32 = 21;
    const WORD_ELEMENTS: u32 = 1 << 19;
    // From gfx8 to gfx9, the bits of a format would be part of the stride.
    const OLD_FORMAT: u32 = 0xf000;
    const RDNA_RAW_FLOATS: u32 = 0x3101_6000;
    let rest = match gpu.generation {
        Generation::Gfx6 | Generation::Gfx7 => WORD_ELEMENTS | OLD_FORMAT,
        Generation::Gfx8 => WORD_ELEMENTS,
        Generation::Gfx10 => RDNA_RAW_FLOATS,
        _ => 0,
    };
    ADD_LANE | (gpu.wave_size() / 8).ilog2() << STRIDE_AT | rest
}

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
                self.copy(word(3), Operand::word(scratch_control(self.gpu)));
            }
        }
        self.emit(S_ADD_U32, word(0), &[word(0).into(), offset]);
        self.emit(S_ADDC_U32, word(1), &[word(1).into(), Operand::ZERO]);
        if let Some(given) = start.user_sgprs(UserSgprs::FLAT_SCRATCH_INIT) {
            self.start_flat_scratch([0, 1].map(|index| given.part(index, 1)), offset);
        }
    }

    fn start_flat_scratch(&mut self, [low, high]: [Regs; 2], wave_offset: Operand) {
        let [first, second] = [0, 1].map(|index| Regs::FLAT_SCRATCH.part(index, 1));
        if self.gpu.generation <= Generation::Gfx8 {
            // It holds a lane's size, and then the wave's offset in units of 256 bytes.
            self.emit(S_ADD_I32, low, &[low.into(), wave_offset]);
            self.emit(S_LSHR_B32, second, &[low.into(), Operand::word(8)]);
            return self.copy(first, high.into());
        }
        // It holds the wave's address, and on RDNA 2 is no operand.
        let is_hidden = self.gpu.generation == Generation::Gfx10;
        self.emit(S_ADD_U32, if is_hidden { low } else { first }, &[low.into(), wave_offset]);
        self.emit(S_ADDC_U32, if is_hidden { high } else { second }, &[high.into(), Operand::ZERO]);
        let halves = [(HardwareRegister::FLAT_SCRATCH_LO, low), (HardwareRegister::FLAT_SCRATCH_HI, high)];
        for (id, word) in halves.into_iter().filter(|_| is_hidden) {
            let register = HardwareRegister { id, offset: 0, width: 32 }.pack() as i16;
            self.out.push(Inst::machine(S_SETREG_B32, &[], &[word.into()]).at(register.into()));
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
            self.out.push(scalar_load(preloaded.part(done, 1 << size), arguments, 4 * i32::from(done)));
            done += 1 << size;
        }
        self.out.extend([Op::Wait(Traffic::LOCAL), Op::EndOfHeader].map(Inst::bare));
    }
}
