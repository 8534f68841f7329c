//! With XNACK, a run of memory instructions of one kind is replayed after a page fault. So none of its loads may
//! overwrite a register that the run reads.

use warpsmith_amdisa::{Flags, Unit};

use super::super::step::{Registers, Step};
use super::super::{Outcome, fault};
use crate::FaultKind;

#[derive(Default)]
pub struct Clause {
    unit: Option<Unit>,
    reads: Registers,
    writes: Registers,
}

impl Clause {
    pub fn check(&mut self, step: &Step) -> Outcome {
        let unit = Some(step.info.unit).filter(|unit| matches!(unit, Unit::ScalarMemory | Unit::VectorMemory));
        if unit.is_none() || unit != self.unit || step.info.has(Flags::EFFECT) {
            *self = Clause { unit, reads: step.reads, writes: step.writes };
            return Ok(());
        }
        let follows_load = !self.writes.is_empty();
        (self.reads, self.writes) = (self.reads.union(&step.reads), self.writes.union(&step.writes));
        if follows_load && self.reads.meets(&self.writes) {
            let message =
                "with XNACK, consecutive memory instructions must not overwrite a register that one of them reads";
            return fault(FaultKind::Hazard, message);
        }
        Ok(())
    }
}
