//! Moves registers to and from their slots. Leaves `vcc` as it is, and `scc` too when it moves scalars.

use warpsmith_amdisa::Features;
use warpsmith_amdisa::opcodes::*;

use super::lower::Lowering;
use crate::abi::reserved;
use crate::access::{Address, REACH};
use crate::mir::{Bank, Inst, Operand, Regs};
use crate::registers::SCALARS_PER_WORD;

/// Leaves room for all words of an access.
const NEAR: u32 = REACH - 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Spill,
    Reload,
}

impl Lowering<'_> {
    pub fn spill(&mut self, slot: u32, regs: Regs) {
        self.transfer(Direction::Spill, slot, regs);
    }

    pub fn reload(&mut self, slot: u32, regs: Regs) {
        self.transfer(Direction::Reload, slot, regs);
    }

    fn transfer(&mut self, direction: Direction, first_slot: u32, regs: Regs) {
        let (frame, mut done) = (self.frame, 0);
        while done < regs.len {
            let (slot, register) = (first_slot + u32::from(done), regs.part(done, 1));
            done += match (regs.bank, slot.checked_sub(frame.accumulators.len.into())) {
                (Bank::Scalar, _) => {
                    self.scalar(direction, slot, register);
                    1
                }
                (_, None) => {
                    let home = frame.accumulators.part(slot as u16, 1);
                    if direction == Direction::Spill {
                        self.copy(home, register.into())
                    } else {
                        self.copy(register, home.into())
                    }
                    1
                }
                (_, Some(word)) => {
                    let is_aligned = register.first.0.is_multiple_of(2) || !self.gpu.has(Features::ALIGNED_VGPRS);
                    let len = if is_aligned { (regs.len - done).min(4) } else { 1 };
                    self.in_frame(direction, frame.vector_offset + 4 * word, regs.part(done, len));
                    len
                }
            };
        }
    }

    fn scalar(&mut self, direction: Direction, slot: u32, register: Regs) {
        let (frame, wave_size) = (self.frame, self.gpu.wave_size());
        let Some(slot) = slot.checked_sub(frame.scalars_in_lanes) else {
            return self.in_lane(direction, register, frame.lanes.part((slot / wave_size) as u16, 1), slot % wave_size);
        };
        let (passage, lane) = (frame.lanes.part(frame.lanes.len - 1, 1), slot % SCALARS_PER_WORD);
        let offset = frame.scalar_offset + 4 * (slot / SCALARS_PER_WORD);
        if direction == Direction::Spill {
            self.in_lane(direction, register, passage, lane);
        }
        self.with_lanes(1 << lane, |this| this.in_frame(direction, offset, passage));
        if direction == Direction::Reload {
            self.in_lane(direction, register, passage, lane);
        }
    }

    fn in_lane(&mut self, direction: Direction, scalar: Regs, vector: Regs, lane: u32) {
        match direction {
            Direction::Spill => {
                self.emit(V_WRITELANE_B32, vector, &[scalar.into(), Operand::word(lane), Operand::None, vector.into()])
            }
            Direction::Reload => self.emit(V_READLANE_B32, scalar, &[vector.into(), Operand::word(lane)]),
        }
    }

    fn with_lanes(&mut self, mask: u64, emit: impl FnOnce(&mut Self)) {
        let words = 0..u16::from(self.gpu.mask_dwords());
        let set = |this: &mut Self, to: Regs, from: Operand| {
            words.clone().for_each(|index| this.copy(to.part(index, 1), from.at(index)))
        };
        set(self, reserved::SPARE, Regs::EXEC.into());
        set(self, Regs::EXEC, Operand::bits(mask));
        emit(self);
        set(self, Regs::EXEC, reserved::SPARE.into());
    }

    fn in_frame(&mut self, direction: Direction, offset: u32, regs: Regs) {
        let (mut base, far) = ((!self.is_kernel).then_some(reserved::FRAME), offset / NEAR * NEAR);
        if far > 0 {
            self.far_base(base.replace(reserved::FAR_OFFSET), far);
        }
        let (address, bytes) =
            (Address::private(self.gpu, Operand::None, base, (offset - far) as i32), 4 * u32::from(regs.len));
        match direction {
            Direction::Spill => self.out.extend(address.stores(regs, bytes)),
            Direction::Reload => self.out.extend(address.loads(regs, bytes)),
        }
    }

    /// An addition would change `scc`, so that travels in the lowest bit, which both summands have clear.
    fn far_base(&mut self, frame: Option<Regs>, offset: u32) {
        let (base, offset, lowest) = (reserved::FAR_OFFSET, self.frame_units(offset), Operand::ZERO);
        let Some(frame) = frame else { return self.copy(base, offset) };
        self.emit(S_ADDC_U32, base, &[frame.into(), offset]);
        self.out.push(Inst::machine(S_BITCMP1_B32, &[], &[base.into(), lowest]));
        self.emit(S_BITSET0_B32, base, &[lowest]);
    }

    /// The caller may have values in any lane of the registers that a called function spills scalars to.
    pub fn save_lanes(&mut self) {
        self.transfer_lanes(Direction::Spill);
    }

    pub fn restore_lanes(&mut self) {
        self.transfer_lanes(Direction::Reload);
    }

    fn transfer_lanes(&mut self, direction: Direction) {
        let (lanes, offset) = (self.frame.lanes, self.frame.saved_offset);
        if lanes.len > 0 {
            self.with_lanes(u64::MAX, |this| {
                (0..lanes.len)
                    .for_each(|index| this.in_frame(direction, offset + 4 * u32::from(index), lanes.part(index, 1)))
            });
        }
    }
}
