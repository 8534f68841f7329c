//! Fills the time that an instruction would wait with later ones, so that loads overlap and hazards need no `s_nop`.
//!
//! Needs virtual registers. The instructions of a stretch are taken in their order, and each goes to the first free
//! moment at which its operands are there. Only a load, and what leads to one, moves far. The registers that such moves
//! keep busy stay within what the function has to spare. Leaves the same instructions, with loads marked as `EARLY`.

mod pressure;

use warpsmith_amdisa::{Features, Flags, Format, Generation, Gpu, Opcode, Unit};

use self::pressure::Pressure;
use crate::abi::Budget;
use crate::mir::{Bank, Bits, Code, Inst, Op, Regs};

/// Counts issued instructions, and runs on through the function.
type Moment = u32;

/// Rough, and shorter than they are: only so much can be put in between.
const MEMORY_LATENCY: u8 = 48;
const LOCAL_LATENCY: u8 = 12;
/// These cover the wait states of the hazards behind a scalar that vector arithmetic writes, ahead of a read across
/// lanes, behind a transcendental on RDNA 3, and behind the passes of a matrix product.
const TO_SCALAR_LATENCY: u8 = 3;
const CROSS_LANE_GAP: u8 = 3;
const TRANSCENDENTAL_LATENCY: u8 = 6;
const MATRIX_DRAIN: u8 = 4;
/// How far arithmetic goes back to fill a gap, and how far a load does.
const NEAR: Moment = 6;
const FAR: Moment = 256;

/// How far an instruction may move up.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    /// Nothing in the stretch reads its results, so it would only lengthen their lives.
    #[default]
    Idle,
    Soon,
    Load,
    /// It ends a stretch, and nothing passes it.
    Fixed,
}

bitflags::bitflags! {
    /// What an instruction must take in order with others, besides its registers.
    #[derive(Clone, Copy, Default)]
    struct Queues: u8 {
        const MEMORY = 1;
        const LOCAL = 2;
        /// It reads `scc`, or sets it for one that does.
        const NEEDS_SCC = 4;
        const DESTROYS_SCC = 8;
    }
}

#[derive(Clone, Copy, Default)]
struct Plan {
    urgency: Urgency,
    queues: Queues,
    latency: u8,
    /// How long after their writing its operands can be read, at least. It is 0 for a copy.
    gap: u8,
    /// Most copies within a bank vanish.
    takes_time: bool,
}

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
    /// By register.
    timings: Vec<Timing>,
    /// The last moment in each of the [`Queues`].
    queues: [Moment; 4],
    /// By moment.
    is_taken: Vec<bool>,
    /// Nothing goes before this any more.
    floor: Moment,
    /// The latest that is taken.
    frontier: Moment,
    /// For each bank, how many more registers those that go between the floor and the frontier may keep busy.
    room: [i32; 2],
}

pub(crate) fn schedule(code: &mut Code, gpu: Gpu, budget: Budget) {
    let plans = plan(code, gpu);
    let mut scheduler = Scheduler {
        pressure: Pressure::of(code, budget),
        timings: vec![Timing::default(); code.register_count()],
        queues: [0; 4],
        is_taken: vec![false; 2 * code.insts.len()],
        floor: 0,
        frontier: 0,
        room: [i32::MAX; 2],
    };
    let placed = code.insts.iter().zip(plans).zip(0..);
    let mut order: Vec<(Moment, u32)> =
        placed.map(|((inst, plan), index)| (scheduler.place(inst, index as usize, plan), index)).collect();
    order.sort_by_key(|&(moment, _)| moment);
    code.insts = order.into_iter().map(|(_, index)| code.insts[index as usize]).collect();
    if gpu.may_replay() {
        protect_clauses(&mut code.insts);
    }
}

/// A run of loads that a page fault replays must not overwrite its addresses, or it is cut by an `s_nop`.
fn protect_clauses(insts: &mut [Inst]) {
    let mut previous = None;
    for inst in insts.iter_mut().filter(|inst| takes_time(inst)) {
        let is_load = |opcode: &Opcode| opcode.info().unit == Unit::ScalarMemory || opcode.info().has(Flags::LOAD);
        let unit = opcode(inst).filter(is_load).map(|opcode| opcode.info().unit).filter(|&unit| unit != Unit::Lds);
        if std::mem::replace(&mut previous, unit) == unit && unit.is_some() {
            inst.bits |= Bits::EARLY;
        }
    }
}

#[inline]
fn opcode(inst: &Inst) -> Option<Opcode> {
    if let Op::Machine(opcode) = inst.op { Some(opcode) } else { None }
}

#[inline]
fn takes_time(inst: &Inst) -> bool {
    inst.op != Op::Define && !(inst.op == Op::Copy && inst.args[0].is_in(inst.defs[0].bank))
}

/// Walks backwards, so that an instruction takes on the urgency of those that read it.
fn plan(code: &Code, gpu: Gpu) -> Vec<Plan> {
    let mut plans = vec![Plan::default(); code.insts.len()];
    // By register: the greatest urgency of its readers, above the number of their stretch.
    let mut wanted = vec![(0u32, Urgency::Idle); code.register_count()];
    let (mut stretch, mut is_scc_read) = (1, false);
    for (inst, plan) in code.insts.iter().zip(&mut plans).rev() {
        *plan = Plan::of(inst, gpu).unwrap_or(Plan { urgency: Urgency::Fixed, ..Plan::default() });
        let (reads_scc, sets_scc) =
            (plan.queues.contains(Queues::NEEDS_SCC), plan.queues.contains(Queues::DESTROYS_SCC));
        plan.queues.set(Queues::NEEDS_SCC, reads_scc || (is_scc_read && sets_scc));
        is_scc_read = reads_scc || (is_scc_read && !sets_scc) || plan.urgency == Urgency::Fixed;
        if plan.urgency == Urgency::Fixed {
            stretch += 1;
            continue;
        }
        inst.each_written(|register, _| {
            let (of, urgency) = wanted[register.index()];
            plan.urgency = if of == stretch { plan.urgency.max(urgency) } else { plan.urgency };
        });
        let urgency = (stretch, plan.urgency.max(Urgency::Soon));
        inst.each_read(|register, _| wanted[register.index()] = urgency.max(wanted[register.index()]));
    }
    plans
}

impl Plan {
    /// `None` unless all that the instruction depends on or changes is in its operands, `scc` or memory.
    #[inline]
    fn of(inst: &Inst, gpu: Gpu) -> Option<Self> {
        const UNUSUAL: Flags = Flags::EFFECT
            .union(Flags::JUMPS)
            .union(Flags::WRITES_EXEC)
            .union(Flags::READS_M0)
            .union(Flags::WRITES_M0)
            .union(Flags::TO_LDS);
        let is_named = |regs: Regs| regs.len > 0 && !regs.first.is_virtual() && regs.first != Regs::VCC.first;
        let (result, plain) = (inst.defs[0], Self { latency: 1, gap: 1, takes_time: true, ..Self::default() });
        let opcode = match inst.op {
            _ if is_named(result) || is_named(inst.defs[1]) => return None,
            // An access to the local data share may later be given a write of `m0`.
            _ if inst.args.contains(&Regs::M0.into()) => return None,
            Op::Machine(opcode) => opcode,
            Op::Copy if result.bank == Bank::Scalar && inst.args[0].is_in(Bank::Vector) => {
                return Some(Self { latency: TO_SCALAR_LATENCY, gap: 2, ..plain });
            }
            Op::Copy | Op::Define => return Some(Self { takes_time: takes_time(inst), ..Self::default() }),
            Op::Address(_) => return Some(Self { queues: Queues::DESTROYS_SCC, ..plain }),
            _ => return None,
        };
        let info = opcode.info();
        // Accesses keep their order, unless one is to the local data share and the other cannot be.
        let access = |queues, latency| {
            let urgency = if result.len > 0 { Urgency::Load } else { Urgency::Soon };
            inst.operands().next().map(|_| Self { urgency, queues, latency, ..plain })
        };
        match info.unit {
            _ if info.has(UNUSUAL) || inst.bits.contains(Bits::LDS) => None,
            Unit::Vector => {
                let reads_early = inst.bits.contains(Bits::DPP) || info.has(Flags::MATRIX | Flags::CROSS_LANE);
                Some(Self {
                    latency: vector_latency(opcode, result, gpu),
                    gap: if reads_early { CROSS_LANE_GAP } else { 1 },
                    ..plain
                })
            }
            Unit::Scalar => {
                let mut queues = Queues::empty();
                queues.set(Queues::NEEDS_SCC, info.has(Flags::READS_SCC));
                queues.set(Queues::DESTROYS_SCC, info.has(Flags::WRITES_SCC));
                inst.bits.contains(Bits::PURE).then_some(Self { queues, ..plain })
            }
            Unit::Lds => access(Queues::LOCAL, LOCAL_LATENCY),
            Unit::ScalarMemory => access(Queues::MEMORY, LOCAL_LATENCY),
            Unit::VectorMemory if opcode.encoding(gpu)?.format == Format::Flat => {
                access(Queues::MEMORY | Queues::LOCAL, MEMORY_LATENCY)
            }
            Unit::VectorMemory => access(Queues::MEMORY, MEMORY_LATENCY),
        }
    }
}

#[inline]
fn vector_latency(opcode: Opcode, result: Regs, gpu: Gpu) -> u8 {
    match opcode.info() {
        info if info.has(Flags::MATRIX) => info.passes + MATRIX_DRAIN,
        info if info.has(Flags::TRANSCENDENTAL) && gpu.has(Features::TRANSCENDENTAL_HAZARD) => TRANSCENDENTAL_LATENCY,
        info if info.has(Flags::TRANSCENDENTAL) => 2,
        _ if result.bank == Bank::Scalar && gpu.generation == Generation::Gfx94 => TO_SCALAR_LATENCY,
        _ => 1,
    }
}

impl Scheduler {
    #[inline]
    fn place(&mut self, inst: &Inst, index: usize, plan: Plan) -> Moment {
        let reach = match plan.urgency {
            Urgency::Fixed => {
                self.frontier += 1;
                (self.floor, self.room) = (self.frontier + 1, [i32::MAX; 2]);
                return self.frontier;
            }
            Urgency::Idle => 0,
            Urgency::Soon => NEAR,
            Urgency::Load => FAR,
        };
        let spare = self.pressure.spare(index);
        self.room = [self.room[0].min(spare[0]), self.room[1].min(spare[1])];
        let mut moment = self.first_free(plan, self.earliest(inst, plan).max(self.frontier.saturating_sub(reach)));
        if moment < self.frontier && !self.make_room(inst, index, moment) {
            (self.floor, self.room) = (self.frontier, spare);
            moment = self.first_free(plan, self.frontier);
        }
        self.take(inst, plan, moment);
        moment
    }

    /// Instructions with one moment keep their order.
    #[inline]
    fn earliest(&self, inst: &Inst, plan: Plan) -> Moment {
        let mut moment = self.floor;
        // A chain of products hands its sum on at once, and a copy hands on the wait.
        let handed_on = if plan.gap == 0 { inst.args[0].regs().unwrap_or(Regs::NONE) } else { inst.defs[0] };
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
        // Those that only destroy `scc` may pass each other, but none that needs it.
        let [memory, local, needs_scc, destroys_scc] = self.queues;
        let behind = [
            (Queues::MEMORY, memory),
            (Queues::LOCAL, local),
            (Queues::NEEDS_SCC, needs_scc.max(destroys_scc)),
            (Queues::DESTROYS_SCC, needs_scc),
        ];
        behind
            .into_iter()
            .filter(|&(queue, _)| plan.queues.contains(queue))
            .fold(moment, |all, (_, last)| all.max(last))
    }

    #[inline]
    fn first_free(&self, plan: Plan, mut moment: Moment) -> Moment {
        while plan.takes_time && self.is_taken.get(moment as usize) == Some(&true) {
            moment += 1;
        }
        moment
    }

    /// Takes from the room the registers that are busy longer if the instruction runs that early, if there are so many.
    fn make_room(&mut self, inst: &Inst, index: usize, moment: Moment) -> bool {
        let mut growth = [0; 3];
        inst.each_written(|register, bank| growth[bank as usize] += i32::from(register.is_virtual()));
        inst.each_read(|register, bank| {
            let is_freed = self.pressure.ends_at(register, index) && self.timings[register.index()].last_use <= moment;
            growth[bank as usize] -= i32::from(is_freed && register.is_virtual());
        });
        let fits = (0..2).all(|bank| growth[bank] <= self.room[bank].max(0));
        (0..2).for_each(|bank| self.room[bank] -= growth[bank].max(0));
        fits
    }

    #[inline]
    fn take(&mut self, inst: &Inst, plan: Plan, moment: Moment) {
        if moment as usize >= self.is_taken.len() {
            self.is_taken.resize(2 * moment as usize + 1, false);
        }
        self.is_taken[moment as usize] |= plan.takes_time;
        self.frontier = self.frontier.max(moment);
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
