//! With XNACK, a run of memory instructions of one kind is replayed after a page fault. So none of its loads may
//! overwrite a register that the run reads.

use std::collections::VecDeque;
use std::rc::Rc;

use warpsmith_amdisa::{Flags, Unit};

use crate::FaultKind;
use crate::amd::step::{Registers, Step};
use crate::amd::{Outcome, fault};

/// llc keeps the rule only among this many neighbours, so no more can be asked of other code.
const REACH: usize = 6;

/// The end of the current run.
#[derive(Default)]
pub struct Clause(VecDeque<Rc<Step>>);

impl Clause {
    pub fn check(&mut self, step: &Rc<Step>) -> Outcome {
        let unit = step.info.unit;
        if !matches!(unit, Unit::ScalarMemory | Unit::VectorMemory) || step.info.has(Flags::EFFECT) {
            self.0.clear();
            return Ok(());
        }
        self.0.retain(|earlier| earlier.info.unit == unit);
        let follows_load = self.0.iter().any(|earlier| !earlier.writes.is_empty());
        self.0.push_front(Rc::clone(step));
        let all =
            |part: fn(&Step) -> &Registers| self.0.iter().fold(Registers::default(), |all, step| all.union(part(step)));
        if follows_load && all(|step| &step.reads).meets(&all(|step| &step.writes)) {
            let message =
                "with XNACK, consecutive memory instructions must not overwrite a register that one of them reads";
            return fault(FaultKind::Hazard, message);
        }
        self.0.truncate(REACH - 1);
        Ok(())
    }
}
