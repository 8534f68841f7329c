//! Memory instructions that a page fault would replay.

use warpsmith_amdisa::Unit;

use super::unit;
use crate::mir::{Bank, Inst, Regs};

/// Bounds the work for each instruction.
const LONGEST_CLAUSE: usize = 128;

/// A run of memory instructions of one unit. After a page fault it is replayed, so it must not destroy what it reads.
#[derive(Default)]
pub(super) struct Clause {
    unit: Option<Unit>,
    reads: Vec<Regs>,
    writes: Vec<Regs>,
    is_destructive: bool,
}

impl Clause {
    pub fn end(&mut self) {
        self.unit = None;
    }

    /// Tells whether the instruction may come next. If not, the run has ended.
    #[inline]
    pub fn admit(&mut self, inst: &Inst) -> bool {
        let unit = unit(inst).filter(|unit| matches!(unit, Unit::ScalarMemory | Unit::VectorMemory));
        if std::mem::replace(&mut self.unit, unit) != unit {
            self.reads.clear();
            self.writes.clear();
            self.is_destructive = false;
        }
        if unit.is_none() {
            return true;
        }
        let (follows_load, is_store) = (!self.writes.is_empty(), inst.args[1].is_in(Bank::Vector));
        let meets = |all: &[Regs], regs: Regs| all.iter().any(|other| other.overlaps(regs));
        self.reads.extend(inst.sources());
        self.is_destructive |= meets(&self.reads, inst.defs[0]) || inst.sources().any(|regs| meets(&self.writes, regs));
        self.writes.extend(inst.results());
        let must_end = follows_load && (self.is_destructive || is_store || self.writes.len() == LONGEST_CLAUSE);
        self.unit = unit.filter(|_| !must_end);
        !must_end
    }
}
