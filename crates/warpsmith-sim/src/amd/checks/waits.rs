//! A memory instruction's result exists only after an `s_waitcnt` that proves it complete.
//!
//! A counter says how many operations are outstanding. So a wait for `n` proves an operation complete if at least
//! `n` later ones must finish after it.

use std::ops::Range;
use std::rc::Rc;

use warpsmith_amdisa::{Features, Flags, Format, Generation, Gpu, Opcode, Operand, Unit, WaitCounts};

use crate::FaultKind;
use crate::amd::access::Reached;
use crate::amd::counters::{Counts, Queue, counts};
use crate::amd::step::{Registers, Step};
use crate::amd::{Outcome, fault};

struct Pending {
    step: Rc<Step>,
    queue: Queue,
    /// Those that it will write, or for `StoreData` read.
    registers: Registers,
    /// The bytes of LDS that it will write.
    fills: Vec<Range<u64>>,
    /// How many later operations finish after it.
    followers: u8,
}

impl Pending {
    fn too_early(&self, event: &str) -> Outcome {
        let (source, wait) = (self.step.mention(), self.queue.wait(self.step.gpu, self.followers));
        fault(FaultKind::MissingWait, format!("{event} before {source} is known to be done: that takes `{wait}`"))
    }
}

pub struct Waits {
    limits: Counts,
    pending: Vec<Pending>,
    /// All the registers of `pending`.
    busy: Registers,
}

impl Waits {
    pub fn new(gpu: Gpu) -> Waits {
        let mut limits = counts(WaitCounts::limits(gpu));
        if gpu.has(Features::SPLIT_COUNTERS) {
            limits[Queue::ScalarMemory as usize] = WaitCounts::SCALAR_LIMIT;
        }
        Waits { limits, pending: Vec::new(), busy: Registers::default() }
    }

    pub fn check(&mut self, step: &Step) -> Outcome {
        match step.awaited {
            Some(counts) => self.retire(counts),
            _ if !self.busy.meets(&step.reads.union(&step.writes)) => {}
            _ if matches!(step.info.unit, Unit::Scalar | Unit::Vector) && !step.returns_message() => {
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

    fn retire(&mut self, counts: Counts) {
        self.pending.retain(|pending| pending.followers < counts[pending.queue as usize]);
        self.busy = self.pending.iter().fold(Registers::default(), |busy, pending| busy.union(&pending.registers));
    }

    /// Fails if one of `registers` is pending in a queue that `matters`.
    fn require(&self, registers: &Registers, usage: &str, matters: impl Fn(Queue) -> bool) -> Outcome {
        let clashes = |pending: &&Pending| matters(pending.queue) && pending.registers.meets(registers);
        let Some(pending) = self.pending.iter().rfind(clashes) else { return Ok(()) };
        let register = registers.iter().find(|&register| pending.registers.contains(register)).unwrap_or(Operand::NONE);
        pending.too_early(&format!("{register:?} is {usage}"))
    }

    /// Fails if a load to LDS may not have filled one of `places` yet.
    fn require_lds(&self, places: &[Range<u64>]) -> Outcome {
        let meets =
            |filled: &Range<u64>| places.iter().any(|place| place.start < filled.end && filled.start < place.end);
        let pending = self.pending.iter().rfind(|pending| pending.fills.iter().any(meets));
        pending.map_or(Ok(()), |pending| pending.too_early("LDS is accessed"))
    }

    pub fn start(&mut self, step: &Rc<Step>, reached: Reached) -> Outcome {
        let (gpu, info) = (step.gpu, step.info);
        let flat = step.inst.opcode.encoding(gpu).is_some_and(|encoding| encoding.format == Format::Flat);
        // Before gfx10, a flat instruction leaves the counter of a memory that it does not reach early.
        let ordered = gpu.generation >= Generation::Gfx10;
        let lds = flat && !reached.lds.is_empty();
        let other = reached.other || !lds;
        let (queues, followed) = match info.unit {
            Unit::Scalar | Unit::ScalarMemory => ([Some(Queue::ScalarMemory), None], [None, None]),
            Unit::Lds => ([Some(Queue::Lds), None], [Some(Queue::Lds), None]),
            _ if step.inst.opcode == Opcode::GLOBAL_INV => ([None, None], [Some(Queue::VectorMemory), None]),
            _ if info.has(Flags::EFFECT) => return Ok(()),
            _ => (
                [other.then_some(Queue::VectorMemory), lds.then_some(Queue::Lds)],
                [
                    (step.counts_as_load() && (other || ordered)).then_some(Queue::VectorMemory),
                    (lds || flat && ordered).then_some(Queue::Lds),
                ],
            ),
        };
        // Results of one queue arrive in order, so the later one wins as it should. gfx12 only counts loads in order.
        let overtakes = |queue| queue == Queue::VectorMemory && gpu.generation == Generation::Gfx12;
        self.require(&step.writes, "overwritten", |queue| !followed.contains(&Some(queue)) || overtakes(queue))?;
        self.require_lds(&reached.lds)?;
        followed.into_iter().flatten().for_each(|queue| self.follow(queue));
        queues.into_iter().flatten().for_each(|queue| self.push(step, queue, step.writes, &reached.fills));
        if gpu.generation == Generation::Gfx6 && info.unit == Unit::VectorMemory && !info.has(Flags::LOAD) {
            self.follow(Queue::StoreData);
            self.push(step, Queue::StoreData, step.source(1), &[]);
        }
        // A counter cannot pass its limit, so the oldest operations of a full queue are done.
        self.retire(self.limits);
        Ok(())
    }

    fn follow(&mut self, queue: Queue) {
        self.pending.iter_mut().filter(|pending| pending.queue == queue).for_each(|pending| pending.followers += 1);
    }

    fn push(&mut self, step: &Rc<Step>, queue: Queue, registers: Registers, fills: &[Range<u64>]) {
        if !registers.is_empty() || !fills.is_empty() {
            self.pending.push(Pending { step: Rc::clone(step), queue, registers, fills: fills.to_vec(), followers: 0 });
        }
    }
}
