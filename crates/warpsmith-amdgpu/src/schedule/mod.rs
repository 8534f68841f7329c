//! Fills the time that an instruction would wait with later ones, so that loads overlap and hazards need no `s_nop`.
//!
//! Needs virtual registers. The instructions of a stretch are taken in their order, and each goes to the first free
//! moment at which its operands are there. Only a load, and what leads to one, moves far. The registers that such moves
//! keep busy stay within what the function has to spare.

mod pressure;

use warpsmith_amdisa::{Features, Flags, Format, Generation, Gpu, Opcode, Unit, opcodes::*};

use self::pressure::Pressure;
use crate::abi::Budget;
use crate::mir::{Bank, Bits, Code, Inst, Op, Regs};

/// Counts issued instructions, and runs on through the function.
type Moment = u32;

/// Rough, and shorter than they are: only so much can be put in between.
const MEMORY_LATENCY: Moment = 48;
const LOCAL_LATENCY: Moment = 12;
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

#[derive(Clone, Copy, Default)]
struct Plan {
    urgency: Urgency,
    /// Whether it reads `scc`, or sets it for one that does.
    needs_scc: bool,
}

#[derive(Clone, Copy, Default)]
struct Timing {
    written: Moment,
    /// When the value can be read without a stall.
    ready: Moment,
    last_read: Moment,
}

/// Besides the registers, what instructions must take in order.
#[derive(Default)]
struct Queues {
    memory: Moment,
    local: Moment,
    scc_needed: Moment,
    scc_destroyed: Moment,
}

struct Scheduler {
    gpu: Gpu,
    pressure: Pressure,
    /// By register.
    timings: Vec<Timing>,
    queues: Queues,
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
    let plans = plan(code);
    let mut scheduler = Scheduler {
        gpu,
        pressure: Pressure::of(code, budget),
        timings: vec![Timing::default(); code.register_count()],
        queues: Queues::default(),
        is_taken: Vec::new(),
        floor: 0,
        frontier: 0,
        room: [i32::MAX; 2],
    };
    let mut moments = Vec::with_capacity(code.insts.len());
    for (index, plan) in plans.into_iter().enumerate() {
        let moment = scheduler.place(&code.insts[index], index, plan);
        let position = moments.iter().rposition(|&other| other <= moment).map_or(0, |before| before + 1);
        moments.insert(position, moment);
        code.insts[position..=index].rotate_right(1);
    }
    if gpu.may_replay() {
        protect_clauses(&mut code.insts);
    }
}

/// A run of loads that a page fault replays must not overwrite its addresses, or it is cut by an `s_nop`.
fn protect_clauses(insts: &mut [Inst]) {
    let mut previous = None;
    for inst in insts.iter_mut().filter(|inst| Scheduler::takes_time(inst)) {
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

/// Whether all that it depends on or changes is in its operands, `scc` or memory.
#[inline]
fn is_movable(inst: &Inst) -> bool {
    const UNUSUAL: Flags =
        Flags::EFFECT.union(Flags::JUMPS).union(Flags::WRITES_EXEC).union(Flags::READS_M0).union(Flags::WRITES_M0);
    let is_plain = match inst.op {
        Op::Machine(opcode) if opcode.info().unit == Unit::Scalar => inst.bits.contains(Bits::PURE),
        Op::Machine(opcode) => !opcode.info().has(UNUSUAL | Flags::TO_LDS) && !inst.bits.contains(Bits::LDS),
        op => matches!(op, Op::Copy | Op::Define | Op::Address(_)),
    };
    let is_named = |regs: &Regs| regs.len > 0 && !regs.first.is_virtual() && regs.first != Regs::VCC.first;
    is_plain && !inst.defs.iter().any(is_named) && inst.operands().next().is_some()
}

fn scc_flags(inst: &Inst) -> Flags {
    match inst.op {
        Op::Machine(opcode) => opcode.info().flags,
        Op::Copy | Op::Define => Flags::empty(),
        Op::Address(_) => Flags::WRITES_SCC,
        _ => Flags::READS_SCC,
    }
}

/// Walks backwards, so that an instruction takes on the urgency of those that read it.
fn plan(code: &Code) -> Vec<Plan> {
    let (mut plans, mut wanted) =
        (vec![Plan::default(); code.insts.len()], vec![(0, Urgency::Idle); code.register_count()]);
    let (mut stretch, mut is_scc_read) = (1u32, false);
    for (inst, plan) in code.insts.iter().zip(&mut plans).rev() {
        let flags = scc_flags(inst);
        plan.needs_scc = flags.contains(Flags::READS_SCC) || (is_scc_read && flags.contains(Flags::WRITES_SCC));
        is_scc_read = flags.contains(Flags::READS_SCC) || (is_scc_read && !flags.contains(Flags::WRITES_SCC));
        if !is_movable(inst) {
            (plan.urgency, stretch) = (Urgency::Fixed, stretch + 1);
            continue;
        }
        plan.urgency = match opcode(inst).map(|opcode| opcode.info().unit) {
            None | Some(Unit::Scalar | Unit::Vector) => {
                let readers = wanted[inst.defs[0].indices()].iter().filter(|&&(of, _)| of == stretch);
                readers.map(|&(_, urgency)| urgency).max().unwrap_or_default()
            }
            Some(_) if inst.defs[0].len > 0 => Urgency::Load,
            Some(_) => Urgency::Soon,
        };
        let urgency = (stretch, plan.urgency.max(Urgency::Soon));
        inst.sources().for_each(|regs| wanted[regs.indices()].iter_mut().for_each(|it| *it = urgency.max(*it)));
    }
    plans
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
        self.room = [0, 1].map(|bank| self.room[bank].min(spare[bank]));
        let mut moment = self.first_free(inst, self.earliest(inst, plan).max(self.frontier.saturating_sub(reach)));
        if moment < self.frontier {
            let growth = self.growth(inst, index, moment);
            if (0..2).all(|bank| growth[bank] <= self.room[bank].max(0)) {
                self.room = [0, 1].map(|bank| self.room[bank] - growth[bank].max(0));
            } else {
                (self.floor, self.room) = (self.frontier, spare);
                moment = self.first_free(inst, self.frontier);
            }
        }
        self.take(inst, plan, moment);
        moment
    }

    /// Instructions with one moment keep their order.
    #[inline]
    fn earliest(&self, inst: &Inst, plan: Plan) -> Moment {
        let (mut moment, queues) = (self.floor, &self.queues);
        let (is_matrix, gap) = opcode(inst).map_or((false, 1), |opcode| {
            let is_matrix = opcode.info().has(Flags::MATRIX);
            let reads_early = is_matrix || inst.bits.contains(Bits::DPP) || opcode.info().has(Flags::CROSS_LANE);
            (is_matrix, if reads_early { 3 } else { 1 })
        });
        for regs in inst.sources() {
            // A chain of products hands its sum on at once.
            let accumulates = (is_matrix && regs == inst.defs[0]) || inst.op == Op::Copy;
            for timing in &self.timings[regs.indices()] {
                moment = moment.max(if accumulates { timing.written } else { timing.ready.max(timing.written + gap) });
            }
        }
        for timing in inst.results().flat_map(|regs| &self.timings[regs.indices()]) {
            moment = moment.max(timing.written).max(timing.last_read);
        }
        if scc_flags(inst).intersects(Flags::READS_SCC | Flags::WRITES_SCC) {
            moment = moment.max(queues.scc_needed).max(if plan.needs_scc { queues.scc_destroyed } else { 0 });
        }
        let [in_memory, in_local] = self.queues_of(inst);
        moment.max(if in_memory { queues.memory } else { 0 }).max(if in_local { queues.local } else { 0 })
    }

    /// Accesses keep their order, unless one is to the local data share and the other cannot be.
    #[inline]
    fn queues_of(&self, inst: &Inst) -> [bool; 2] {
        let Some(opcode) = opcode(inst) else { return [false; 2] };
        match opcode.info().unit {
            Unit::VectorMemory => [true, opcode.encoding(self.gpu).is_some_and(|it| it.format == Format::Flat)],
            Unit::ScalarMemory => [true, false],
            unit => [false, unit == Unit::Lds],
        }
    }

    /// Most copies between registers of one bank vanish, and so take no time.
    #[inline]
    fn takes_time(inst: &Inst) -> bool {
        inst.op != Op::Define && !(inst.op == Op::Copy && inst.args[0].is_in(inst.defs[0].bank))
    }

    #[inline]
    fn first_free(&self, inst: &Inst, from: Moment) -> Moment {
        let rest = self.is_taken.get(from as usize..).filter(|_| Self::takes_time(inst)).unwrap_or_default();
        from + rest.iter().take_while(|&&is_taken| is_taken).count() as Moment
    }

    /// How many more registers of each bank are busy if the instruction runs that early.
    fn growth(&self, inst: &Inst, index: usize, moment: Moment) -> [i32; 2] {
        let mut growth = [0; 2];
        let is_counted = |regs: &Regs| regs.first.is_virtual();
        inst.results().filter(is_counted).for_each(|regs| growth[regs.bank as usize] += i32::from(regs.len));
        for regs in inst.sources().filter(is_counted) {
            let is_freed = |&register: &crate::mir::Reg| {
                self.pressure.ends_at(register, index) && self.timings[register.index()].last_read <= moment
            };
            growth[regs.bank as usize] -= regs.iter().filter(is_freed).count() as i32;
        }
        growth
    }

    #[inline]
    fn take(&mut self, inst: &Inst, plan: Plan, moment: Moment) {
        if Self::takes_time(inst) {
            self.is_taken.resize(self.is_taken.len().max(moment as usize + 1), false);
            self.is_taken[moment as usize] = true;
        }
        self.frontier = self.frontier.max(moment);
        let mut ready = moment + self.latency(inst);
        for regs in inst.sources() {
            for timing in &mut self.timings[regs.indices()] {
                timing.last_read = timing.last_read.max(moment);
                ready = if inst.op == Op::Copy { ready.max(timing.ready) } else { ready };
            }
        }
        inst.results()
            .for_each(|regs| self.timings[regs.indices()].fill(Timing { written: moment, ready, last_read: 0 }));
        let [in_memory, in_local] = self.queues_of(inst);
        let (queues, sets_scc) = (&mut self.queues, scc_flags(inst).contains(Flags::WRITES_SCC));
        for (is_in, queue) in [
            (in_memory, &mut queues.memory),
            (in_local, &mut queues.local),
            (plan.needs_scc, &mut queues.scc_needed),
            (sets_scc, &mut queues.scc_destroyed),
        ] {
            *queue = if is_in { moment.max(*queue) } else { *queue };
        }
    }

    #[inline]
    fn latency(&self, inst: &Inst) -> Moment {
        let Some(opcode) = opcode(inst) else {
            return if inst.defs[0].bank == Bank::Scalar && inst.args[0].is_in(Bank::Vector) { 3 } else { 0 };
        };
        let info = opcode.info();
        match info.unit {
            Unit::VectorMemory => MEMORY_LATENCY,
            Unit::Lds | Unit::ScalarMemory => LOCAL_LATENCY,
            Unit::Vector if info.has(Flags::MATRIX) => Moment::from(info.passes) + 4,
            Unit::Vector if info.has(Flags::TRANSCENDENTAL) && self.gpu.has(Features::TRANSCENDENTAL_HAZARD) => 6,
            Unit::Vector if info.has(Flags::TRANSCENDENTAL) => 2,
            Unit::Vector if matches!(opcode, V_DIV_SCALE_F32 | V_DIV_SCALE_F64) => 1,
            Unit::Vector if inst.defs[0].bank == Bank::Scalar && self.gpu.generation == Generation::Gfx94 => 3,
            _ => 1,
        }
    }
}
