//! A wave may use only the registers that its descriptor declares: the others belong to other waves.

use warpsmith_amdisa::{Descriptor, Features, Generation, Gpu, Kind, Opcode, Operand};

use crate::FaultKind;
use crate::amd::step::{Registers, Step};
use crate::amd::{Outcome, fault};

pub struct Declared {
    gpu: Gpu,
    vgprs: u16,
    agprs: u16,
    sgprs: u16,
    /// The SGPRs at the top of the allocation that hold the special registers used so far.
    special: u16,
    /// One more than the highest SGPR used so far.
    numbered: u16,
    passed: Registers,
}

impl Declared {
    pub fn new(gpu: Gpu, descriptor: &Descriptor) -> Declared {
        let (vgprs, agprs) = match descriptor.vgprs {
            all if gpu.has(Features::UNIFIED_VGPRS) => (descriptor.accum_offset, all - descriptor.accum_offset),
            each => (each, each),
        };
        let sgprs = if gpu.sgprs_per_simd.is_some() { descriptor.sgprs } else { u16::MAX };
        // Where the hardware sets up `flat_scratch`, it is always there. So is `xnack_mask` if it may be needed.
        let special = if gpu.has(Features::ARCHITECTED_SCRATCH) {
            6
        } else if gpu.may_replay() {
            4
        } else {
            0
        };
        Declared { gpu, vgprs, agprs, sgprs, special, numbered: 0, passed: Registers::default() }
    }

    pub fn check(&mut self, step: &Step) -> Outcome {
        let new = step.reads.union(&step.writes).without(&self.passed);
        if !new.is_empty() {
            new.iter().try_for_each(|register| self.admit(register))?;
            self.passed = self.passed.union(&new);
        }
        let shifts_pair =
            matches!(step.inst.opcode, Opcode::V_LSHLREV_B64 | Opcode::V_LSHRREV_B64 | Opcode::V_ASHRREV_I64);
        if shifts_pair
            && self.gpu.generation == Generation::Gfx90a
            && step.inst.src[0].plus(1) == Operand::vgpr(self.vgprs + self.agprs)
        {
            return fault(
                FaultKind::Hazard,
                "gfx90a cannot take the count of a 64-bit shift from the wave's last VGPR",
            );
        }
        Ok(())
    }

    fn admit(&mut self, register: Operand) -> Outcome {
        match (register, register.kind()) {
            (_, Kind::Sgpr(number)) => self.numbered = self.numbered.max(number + 1),
            (Operand::VCC | Operand::VCC_HI, _) => self.special = self.special.max(2),
            // From gfx8 on, `xnack_mask` lies between the two.
            (Operand::FLAT_SCRATCH | Operand::FLAT_SCRATCH_HI, _) => {
                self.special = if self.gpu.generation < Generation::Gfx8 { 4 } else { 6 };
            }
            _ => {}
        }
        let (needed, declared, file) = match register.kind() {
            Kind::Vgpr(number) => (number + 1, self.vgprs, "VGPRs"),
            Kind::Agpr(number) => (number + 1, self.agprs, "AGPRs"),
            _ => (self.numbered + self.special, self.sgprs, "SGPRs, the special ones included"),
        };
        if needed <= declared {
            return Ok(());
        }
        fault(
            FaultKind::UndeclaredRegister,
            format!("with {register:?} the kernel needs {needed} {file}, and its descriptor declares {declared}"),
        )
    }
}
