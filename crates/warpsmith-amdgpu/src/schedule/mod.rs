//! Fills the time that an instruction would wait with later ones, so that loads overlap and hazards need no `s_nop`.
//!
//! Needs virtual registers. The instructions of a stretch are taken in their order, and each goes to the first free
//! moment at which its operands are there. Only a load, and what leads to one, moves far. The registers that such moves
//! keep busy stay within what the function has to spare. Leaves the same instructions, with loads marked as `EARLY`.

mod plan;
mod pressure;

use warpsmith_amdisa::{Flags, Generation, Gpu, Opcode, Unit};

use self::plan::{Plan, Urgency, plan, takes_time};
use self::pressure::Pressure;
use crate::abi::Budget;
use crate::mir::{Bits, Code, Inst, Regs};

/// Counts issued instructions, and runs on through the function.
type Moment = u32;

/// How far arithmetic goes back to fill a gap, on GCN and on RDNA, and how far a load does.
const NEAR: [Moment; 2] = [32, 160];
const FAR: Moment = 512;

#[derive(Clone, Copy, Default)]
struct Timing {
    written: Moment,
    /// When the value can be read without a stall.
    ready: Moment,
    /// The last read or write.
    last_use: Moment,
}

struct Scheduler {
    pressure: Pressure,
    near: Moment,
    /// By register.
    timings: Vec<Timing>,
    /// The last moment in each of the queues.
    queues: [Moment; 6],
    /// By moment: whether an instruction issues then, and for each bank how many registers are to spare behind it.
    is_taken: Vec<bool>,
    spare: [Vec<i16>; 2],
    /// Nothing goes before this any more.
    floor: Moment,
    /// The latest that is taken.
    frontier: Moment,
}

pub(crate) fn schedule(code: &mut Code, gpu: Gpu, budget: Budget) {
    let (plans, length) = (plan(code, gpu), 3 * code.insts.len());
    let mut scheduler = Scheduler {
        pressure: Pressure::of(code, gpu, budget),
        near: NEAR[usize::from(gpu.generation >= Generation::Gfx10)],
        timings: vec![Timing::default(); code.register_count()],
        queues: [0; _],
        is_taken: vec![false; length],
        spare: [vec![0; length], vec![0; length]],
        floor: 0,
        frontier: 0,
    };
    let placed = code.insts.iter().zip(plans).enumerate();
    let moments: Vec<Moment> = placed.map(|(index, (inst, plan))| scheduler.place(inst, index, plan)).collect();
    code.insts = sorted(&code.insts, &moments, scheduler.frontier);
    if gpu.may_replay() {
        protect_clauses(&mut code.insts);
    }
}

/// Instructions with one moment keep their order.
fn sorted(insts: &[Inst], moments: &[Moment], last: Moment) -> Vec<Inst> {
    let (mut starts, mut order) = (vec![0u32; last as usize + 1], vec![0; insts.len()]);
    moments.iter().for_each(|&moment| starts[moment as usize] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for (&moment, index) in moments.iter().zip(0u32..) {
        order[starts[moment as usize] as usize] = index;
        starts[moment as usize] += 1;
    }
    order.into_iter().map(|index| insts[index as usize]).collect()
}

/// A run of loads that a page fault replays must not overwrite its addresses, or it is cut by an `s_nop`.
fn protect_clauses(insts: &mut [Inst]) {
    let mut previous = None;
    for inst in insts.iter_mut().filter(|inst| takes_time(inst)) {
        let is_load = |opcode: &Opcode| opcode.info().unit == Unit::ScalarMemory || opcode.info().has(Flags::LOAD);
        let unit = inst.opcode().filter(is_load).map(|opcode| opcode.info().unit).filter(|&unit| unit != Unit::Lds);
        if std::mem::replace(&mut previous, unit) == unit && unit.is_some() {
            inst.bits |= Bits::EARLY;
        }
    }
}

impl Scheduler {
    #[inline]
    fn place(&mut self, inst: &Inst, index: usize, plan: Plan) -> Moment {
        let reach = match plan.urgency {
            Urgency::Fixed => {
                self.floor = self.frontier + 2;
                self.advance(self.floor, index);
                return self.floor - 1;
            }
            Urgency::Idle => 0,
            Urgency::Soon => self.near,
            Urgency::Load => FAR,
        };
        let mut moment = self.earliest(inst, plan).max(self.frontier.saturating_sub(reach));
        // A load and what leads to it squeeze in.
        let needs_gap = plan.takes_time && plan.urgency != Urgency::Load;
        moment = self.first_free(needs_gap, moment);
        if moment < self.frontier {
            let growth = self.growth(inst, index, moment);
            moment = self.first_free(needs_gap, self.first_roomy(growth, moment));
            for (spare, growth) in self.spare.iter_mut().zip(growth).filter(|&(_, growth)| growth != 0) {
                let passed = spare.get_mut(moment as usize..self.frontier as usize).unwrap_or_default();
                passed.iter_mut().for_each(|spare| *spare = spare.saturating_sub(growth));
            }
        }
        self.advance(moment.max(self.frontier), index);
        self.take(inst, plan, moment);
        moment
    }

    /// Moves the frontier, behind which as many registers are busy as in the old order behind that instruction.
    #[inline]
    fn advance(&mut self, frontier: Moment, index: usize) {
        let (old, new) = (std::mem::replace(&mut self.frontier, frontier) as usize, frontier as usize);
        if new + 1 >= self.is_taken.len() {
            self.is_taken.resize(2 * new + 2, false);
            self.spare.iter_mut().for_each(|spare| spare.resize(2 * new + 2, 0));
        }
        for (spare, now) in self.spare.iter_mut().zip(self.pressure.spare(index)) {
            let before = spare[old];
            if new > old + 1 {
                spare[old..new].fill(before);
            }
            spare[new] = now;
        }
    }

    #[inline]
    fn earliest(&self, inst: &Inst, plan: Plan) -> Moment {
        let mut moment = self.floor;
        // A chain of products hands its sum on at once, and a copy hands on the wait.
        let handed_on = match plan.gap {
            0 => inst.args[0].regs().unwrap_or(Regs::NONE),
            _ if plan.queues.is_empty() => inst.defs[0],
            _ => Regs::NONE,
        };
        inst.each_read(|register, _| {
            let timing = &self.timings[register.index()];
            let is_handed_on = handed_on.indices().contains(&register.index());
            moment = moment.max(if is_handed_on {
                timing.written
            } else {
                timing.ready.max(timing.written + Moment::from(plan.gap))
            });
        });
        inst.each_written(|register, _| moment = moment.max(self.timings[register.index()].last_use));
        if plan.queues.is_empty() {
            return moment;
        }
        for (pair, lasts) in self.queues.as_chunks::<2>().0.iter().enumerate() {
            match plan.queues.bits() >> (2 * pair) & 3 {
                0 => {}
                1 => moment = moment.max(lasts[1]),
                _ => moment = moment.max(lasts[0]).max(lasts[1]),
            }
        }
        moment
    }

    #[inline]
    fn first_free(&self, needs_gap: bool, mut moment: Moment) -> Moment {
        while needs_gap && self.is_taken.get(moment as usize) == Some(&true) {
            moment += 1;
        }
        moment
    }

    /// For each bank, how many more registers are busy up to the frontier if the instruction runs that early.
    #[inline]
    fn growth(&self, inst: &Inst, index: usize, moment: Moment) -> [i16; 2] {
        let mut growth = [0; 3];
        inst.each_written(|register, bank| {
            growth[bank as usize] += i16::from(self.pressure.starts_at(register, index))
        });
        inst.each_read(|register, bank| {
            let is_freed = self.pressure.ends_at(register, index) && self.timings[register.index()].last_use <= moment;
            growth[bank as usize] -= i16::from(is_freed);
        });
        [growth[0], growth[1]]
    }

    /// The first moment from which on so many registers are to spare.
    #[inline]
    fn first_roomy(&self, growth: [i16; 2], mut moment: Moment) -> Moment {
        for (spare, growth) in self.spare.iter().zip(growth).filter(|&(_, growth)| growth > 0) {
            let passed = &spare[moment as usize..self.frontier as usize];
            moment += passed.iter().rposition(|&spare| spare < growth).map_or(0, |full| full as Moment + 1);
        }
        moment
    }

    #[inline]
    fn take(&mut self, inst: &Inst, plan: Plan, moment: Moment) {
        self.is_taken[moment as usize] |= plan.takes_time;
        let mut ready = moment + Moment::from(plan.latency);
        inst.each_read(|register, _| {
            let timing = &mut self.timings[register.index()];
            timing.last_use = timing.last_use.max(moment);
            ready = ready.max(if plan.gap == 0 { timing.ready } else { 0 });
        });
        inst.each_written(|register, _| {
            self.timings[register.index()] = Timing { written: moment, ready, last_use: moment }
        });
        for (last, queue) in self.queues.iter_mut().zip(0..).take_while(|_| !plan.queues.is_empty()) {
            *last = if plan.queues.bits() >> queue & 1 == 1 { moment.max(*last) } else { *last };
        }
    }
}
