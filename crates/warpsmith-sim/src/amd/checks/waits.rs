//! A memory instruction's result exists only after an `s_waitcnt` that proves it complete.
//!
//! A counter says how many operations are outstanding. So a wait for `n` proves an operation complete if at least
//! `n` later ones must finish after it.

use std::rc::Rc;

use warpsmith_amdisa::{Features, Flags, Format, Generation, Gpu, Opcode, Operand, Unit, WaitCounts};

use crate::FaultKind;
use crate::amd::access::Reached;
use crate::amd::step::{Registers, Step};
use crate::amd::{Outcome, fault};

/// Operations that share a counter and, but for scalar loads, finish in order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Queue {
    VectorMemory,
    Lds,
    ScalarMemory,
    /// gfx6 reads the data of a store some time after it issues.
    StoreData,
}

struct Pending {
    step: Rc<Step>,
    queue: Queue,
    /// Those that it will write, or for `StoreData` read.
    registers: Registers,
    /// How many later operations finish after it.
    followers: u8,
}

pub struct Waits {
    limits: WaitCounts,
    pending: Vec<Pending>,
    /// All the registers of `pending`.
    busy: Registers,
}

impl Queue {
    fn counter(self, counts: WaitCounts) -> (&'static str, u8) {
        match self {
            Queue::VectorMemory => ("vmcnt", counts.vm),
            Queue::Lds | Queue::ScalarMemory => ("lgkmcnt", counts.lgkm),
            Queue::StoreData => ("expcnt", counts.exp),
        }
    }
}

impl Waits {
    pub fn new(gpu: Gpu) -> Waits {
        Waits { limits: WaitCounts::limits(gpu), pending: Vec::new(), busy: Registers::default() }
    }

    pub fn check(&mut self, step: &Step) -> Outcome {
        let count = step.inst.imm.min(u8::MAX.into()) as u8;
        match step.inst.opcode {
            Opcode::S_WAITCNT => self.retire(WaitCounts::unpack(step.gpu, step.inst.imm as u16)),
            Opcode::S_WAITCNT_VMCNT => self.retire(WaitCounts { vm: count, ..WaitCounts::NONE }),
            Opcode::S_WAITCNT_LGKMCNT => self.retire(WaitCounts { lgkm: count, ..WaitCounts::NONE }),
            Opcode::S_WAIT_IDLE => self.retire(WaitCounts::ALL),
            _ if !self.busy.meets(&step.reads.union(&step.writes)) => {}
            _ if matches!(step.info.unit, Unit::Scalar | Unit::Vector) => {
                self.require(&step.reads, "read", |queue| queue != Queue::StoreData)?;
                self.require(&step.writes, "overwritten", |_| true)?;
            }
            // What a load writes, or keeps of a register, is checked once its queue is known.
            _ => {
                let sources = (0..4).fold(Registers::default(), |all, index| all.union(&step.source(index)));
                self.require(&sources.union(&step.reads.scalars()), "read", |queue| queue != Queue::StoreData)?;
            }
        }
        Ok(())
    }

    fn retire(&mut self, counts: WaitCounts) {
        self.pending.retain(|pending| pending.followers < pending.queue.counter(counts).1);
        self.busy = self.pending.iter().fold(Registers::default(), |busy, pending| busy.union(&pending.registers));
    }

    /// Fails if one of `registers` is pending in a queue that `matters`.
    fn require(&self, registers: &Registers, usage: &str, matters: impl Fn(Queue) -> bool) -> Outcome {
        let clashes = |pending: &&Pending| matters(pending.queue) && pending.registers.meets(registers);
        let Some(pending) = self.pending.iter().rfind(clashes) else { return Ok(()) };
        let register = registers.iter().find(|&register| pending.registers.contains(register)).unwrap_or(Operand::NONE);
        let (source, counter, count) =
            (pending.step.mention(), pending.queue.counter(self.limits).0, pending.followers);
        let message = format!(
            "{register:?} is {usage} before {source} is known to be done: that takes `s_waitcnt {counter}({count})`"
        );
        fault(FaultKind::MissingWait, message)
    }

    pub fn start(&mut self, step: &Rc<Step>, reached: Reached) -> Outcome {
        let (gpu, info) = (step.gpu, step.info);
        let flat = step.inst.opcode.encoding(gpu).is_some_and(|encoding| encoding.format == Format::Flat);
        // Before gfx10, a flat instruction leaves the counter of a memory that it does not reach early.
        let ordered = gpu.generation >= Generation::Gfx11;
        let counts_as_load = !gpu.has(Features::STORE_COUNTER) || !step.writes.is_empty();
        let (lds, other) = (flat && reached.lds, !flat || reached.other || !reached.lds);
        let (queues, followed) = match info.unit {
            Unit::ScalarMemory => ([Some(Queue::ScalarMemory), None], [None, None]),
            Unit::Lds => ([Some(Queue::Lds), None], [Some(Queue::Lds), None]),
            _ if info.has(Flags::EFFECT) => return Ok(()),
            _ => (
                [other.then_some(Queue::VectorMemory), lds.then_some(Queue::Lds)],
                [
                    (counts_as_load && (other || ordered)).then_some(Queue::VectorMemory),
                    (lds || flat && ordered).then_some(Queue::Lds),
                ],
            ),
        };
        // Results of one queue arrive in order, so the later one wins as it should.
        self.require(&step.writes, "overwritten", |queue| !followed.contains(&Some(queue)))?;
        followed.into_iter().flatten().for_each(|queue| self.follow(queue));
        queues.into_iter().flatten().for_each(|queue| self.push(step, queue, step.writes));
        if gpu.generation == Generation::Gfx6 && info.unit == Unit::VectorMemory && !info.has(Flags::LOAD) {
            self.follow(Queue::StoreData);
            self.push(step, Queue::StoreData, step.source(1));
        }
        // A counter cannot pass its limit, so the oldest operations of a full queue are done.
        self.retire(self.limits);
        Ok(())
    }

    fn follow(&mut self, queue: Queue) {
        self.pending.iter_mut().filter(|pending| pending.queue == queue).for_each(|pending| pending.followers += 1);
    }

    fn push(&mut self, step: &Rc<Step>, queue: Queue, registers: Registers) {
        if !registers.is_empty() {
            self.pending.push(Pending { step: Rc::clone(step), queue, registers, followers: 0 });
        }
    }
}
