//! The hazard of RDNA 4: once a vector instruction has read a pair of SGPRs, later writes to the pair are not
//! interlocked with the instructions that read them.

use warpsmith_amdisa::{Dependencies, Format, Kind, Operand, Unit};

use super::forwarding::drains;
use crate::FaultKind;
use crate::amd::step::{Registers, Step};
use crate::amd::{Outcome, fault};

#[derive(Default)]
pub struct SgprReads {
    /// A bit for each pair that a vector instruction has read. vcc counts as a pair.
    exposed: u64,
    /// The exposed registers that scalar instructions, and vector ones, have written since the last wait.
    by_scalar: Registers,
    by_vector: Registers,
}

fn is_vcc(register: Operand) -> bool {
    matches!(register, Operand::VCC | Operand::VCC_HI)
}

fn pair(register: Operand) -> u64 {
    if is_vcc(register) || matches!(register.kind(), Kind::Sgpr(_)) { 1 << (register.index() / 2) } else { 0 }
}

impl SgprReads {
    pub fn check(&mut self, step: &Step) -> Outcome {
        let vcc = Registers::of(Operand::VCC, 2);
        let format = step.inst.opcode.encoding(step.gpu).map(|encoding| encoding.format);
        // These wait for all scalar results by themselves.
        let drains_all = matches!(format, Some(Format::Smem | Format::Mubuf | Format::Mtbuf));
        // So does a scalar instruction, for the kind of result that it reads from the vector unit.
        let scalar_reads = |of_vcc: bool| {
            step.info.unit == Unit::Scalar && step.reads.iter().any(|read| pair(read) != 0 && is_vcc(read) == of_vcc)
        };
        if drains_all || drains(step, Dependencies::SA_SDST) {
            self.by_scalar = Registers::default();
        }
        if drains_all || drains(step, Dependencies::VA_VCC) || scalar_reads(true) {
            self.by_vector = self.by_vector.without(&vcc);
        }
        if drains_all || drains(step, Dependencies::VA_SDST) || scalar_reads(false) {
            self.by_vector = self.by_vector.without(&self.by_vector.without(&vcc));
        }
        if matches!(step.info.unit, Unit::Scalar | Unit::Vector) {
            self.check_reads(step)?;
            // A callee may return at once: llc never waits for the address that the call wrote.
            if step.kind != crate::Kind::Call {
                self.note(step, &vcc);
            }
        }
        Ok(())
    }

    fn check_reads(&self, step: &Step) -> Outcome {
        for register in step.reads.scalars().iter() {
            let counter = match register {
                _ if self.by_scalar.contains(register) => Dependencies::SA_SDST,
                _ if !self.by_vector.contains(register) => continue,
                _ if is_vcc(register) => Dependencies::VA_VCC,
                _ => Dependencies::VA_SDST,
            };
            let message = format!(
                "{register:?} was written after a vector instruction had read its pair: that takes `s_wait_alu {}(0)` before it is read",
                counter.name
            );
            return fault(FaultKind::Hazard, message);
        }
        Ok(())
    }

    fn note(&mut self, step: &Step, vcc: &Registers) {
        let is_vector = step.info.unit == Unit::Vector;
        if is_vector {
            self.exposed |= step.reads.scalars().iter().map(pair).fold(0, |pairs, pair| pairs | pair);
        }
        // Only the last write of vcc counts.
        if step.writes.meets(vcc) {
            (self.by_scalar, self.by_vector) = (self.by_scalar.without(vcc), self.by_vector.without(vcc));
        }
        let written = if is_vector { &mut self.by_vector } else { &mut self.by_scalar };
        for register in step.writes.scalars().iter().filter(|&register| self.exposed & pair(register) != 0) {
            *written = written.union(&Registers::of(register, 1));
        }
    }
}
