//! Separates the pairs of instructions that the hardware does not keep apart itself.
//!
//! Up to CDNA the remedy is a number of wait states: each instruction is one, and `s_nop` is up to eight. On RDNA only
//! vector arithmetic counts, and the remedy is a wait for results, or a `v_nop`.

use smallvec::SmallVec;
use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Dependencies, Flags, Generation, Gpu, Opcode, Unit};

use crate::Options;
use crate::mir::{Bank, Bits, Code, Inst, Op, Operand, Regs, When};

const LONGEST_NOP: u8 = 8;
/// Bounds the work for each instruction.
const LONGEST_CLAUSE: usize = 128;
/// RDNA 3 may forward a stale value to so many vector instructions behind a transcendental one.
const TRANSCENDENTAL_SHADOW: u8 = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    VectorWrite,
    Transcendental,
    MatrixWrite(Opcode),
    /// The data of a store of more than 64 bits, which is read late.
    WideStore,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Event {
    cause: Cause,
    regs: Regs,
    /// The wait states since.
    age: u8,
}

type Events = SmallVec<[Event; 8]>;

/// A run of memory instructions of one unit. After a page fault it is replayed, so it must not destroy what it reads.
#[derive(Default)]
struct Clause {
    unit: Option<Unit>,
    reads: Vec<Regs>,
    writes: Vec<Regs>,
    is_destructive: bool,
}

impl Clause {
    /// Tells whether the instruction may come next. If not, the run has ended.
    #[inline]
    fn admit(&mut self, inst: &Inst) -> bool {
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

struct Separator {
    gpu: Gpu,
    replays: bool,
    events: Events,
    clause: Clause,
    out: Vec<Inst>,
}

pub(crate) fn separate_hazards(code: &mut Code, options: &Options) {
    let mut separator = Separator {
        gpu: options.gpu,
        replays: options.may_replay_faults(),
        events: Events::new(),
        clause: Clause::default(),
        out: Vec::with_capacity(code.insts.len() * 9 / 8),
    };
    let (mut arriving, mut places) = (vec![Events::new(); code.label_count()], vec![None; code.label_count()]);
    for inst in &code.insts {
        match inst.op {
            Op::Label(label) => {
                separator.events.extend(std::mem::take(&mut arriving[label.0 as usize]));
                places[label.0 as usize] = Some(separator.out.len());
                separator.out.push(*inst);
            }
            Op::Branch(when, target) => {
                places[target.0 as usize].inspect(|&header| separator.close_loop(header));
                separator.instruction(inst);
                let waiting = &mut arriving[target.0 as usize];
                let new: Events = separator.events.iter().filter(|event| !waiting.contains(event)).copied().collect();
                waiting.extend(new);
                separator.events.retain(|_| when != When::Always);
            }
            Op::Assembly(index) => {
                separator.instruction(inst);
                let operands = code.assembly[index as usize].operands.iter().filter_map(|operand| operand.regs());
                separator.events.extend(operands.map(|regs| Event { cause: Cause::VectorWrite, regs, age: 0 }));
            }
            _ => separator.instruction(inst),
        }
    }
    code.insts = separator.out;
}

fn unit(inst: &Inst) -> Option<Unit> {
    if let Op::Machine(opcode) = inst.op { Some(opcode.info().unit) } else { None }
}

impl Separator {
    fn is_rdna(&self) -> bool {
        self.gpu.generation >= Generation::Gfx11
    }

    /// The most wait states that anything needs behind the event.
    #[inline]
    fn horizon(&self, event: &Event) -> u8 {
        match event.cause {
            Cause::VectorWrite if self.is_rdna() => 0,
            Cause::VectorWrite if event.regs.bank == Bank::Scalar => 5,
            Cause::VectorWrite | Cause::WideStore => 2,
            Cause::Transcendental if self.is_rdna() => TRANSCENDENTAL_SHADOW,
            Cause::Transcendental => 1,
            Cause::MatrixWrite(_) if self.is_rdna() => 1,
            Cause::MatrixWrite(opcode) => opcode.info().passes + 3,
        }
    }

    /// The wait states that `inst` needs behind the event.
    #[inline]
    fn distance(&self, event: &Event, inst: &Inst) -> u8 {
        let opcode = match inst.op {
            Op::Assembly(_) | Op::Machine(S_SWAPPC_B64 | S_SETPC_B64) => return self.horizon(event),
            Op::Machine(opcode) => opcode,
            Op::Address(_) => S_GETPC_B64,
            _ => return 0,
        };
        let reads = |index: usize| inst.args[index].regs().is_some_and(|regs| regs.overlaps(event.regs));
        let (is_read, is_written) = ((0..4).any(reads), inst.results().any(|regs| regs.overlaps(event.regs)));
        if !is_read && !is_written {
            return 0;
        }
        let (info, is_cdna) = (opcode.info(), self.gpu.generation == Generation::Gfx94);
        let (is_arithmetic, is_matrix) = (info.unit == Unit::Vector, info.has(Flags::MATRIX));
        let needs = |holds: bool, states: u8| if holds { states } else { 0 };
        match event.cause {
            Cause::Transcendental if self.is_rdna() => needs(is_read && is_arithmetic, TRANSCENDENTAL_SHADOW),
            Cause::MatrixWrite(_) if self.is_rdna() => needs(is_matrix && (reads(0) || reads(1)), 1),
            Cause::Transcendental => needs(is_read && is_arithmetic && !info.has(Flags::TRANSCENDENTAL), 1),
            Cause::WideStore => needs(is_written && is_arithmetic, 1 + u8::from(is_cdna)),
            Cause::MatrixWrite(earlier) if is_matrix && !reads(0) && !reads(1) => {
                let accumulates = opcode == earlier && inst.args[2] == Operand::Regs(event.regs) && info.passes > 2;
                needs(!accumulates, earlier.info().passes + 2)
            }
            Cause::MatrixWrite(_) => self.horizon(event),
            Cause::VectorWrite if event.regs.bank != Bank::Scalar => match opcode {
                _ if inst.bits.contains(Bits::DPP) || is_matrix => needs(is_read || inst.bits.contains(Bits::DPP), 2),
                V_READLANE_B32 | V_READFIRSTLANE_B32 => needs(is_read && is_cdna, 1),
                _ => 0,
            },
            Cause::VectorWrite => match (info.unit, opcode) {
                _ if !is_read => 0,
                (Unit::VectorMemory, _) => 5,
                (Unit::ScalarMemory, _) => needs(self.gpu.generation == Generation::Gfx6, 4),
                (_, V_READLANE_B32 | V_WRITELANE_B32) if reads(1) => 4,
                (_, V_DIV_FMAS_F32 | V_DIV_FMAS_F64) if reads(3) => 4,
                _ => needs(is_arithmetic && is_cdna, 2),
            },
        }
    }

    #[inline]
    fn instruction(&mut self, inst: &Inst) {
        let missing = self.events.iter().map(|event| self.distance(event, inst).saturating_sub(event.age)).max();
        self.pad(missing.unwrap_or(0));
        if self.replays && !self.clause.admit(inst) {
            self.pad(1);
            self.clause.admit(inst);
        }
        self.push(*inst);
        let Op::Machine(opcode) = inst.op else { return };
        let (info, generation) = (opcode.info(), self.gpu.generation);
        let mut note = |cause, regs| self.events.push(Event { cause, regs, age: 0 });
        match info.unit {
            Unit::Vector if info.has(Flags::MATRIX) => note(Cause::MatrixWrite(opcode), inst.defs[0]),
            Unit::Vector => {
                if info.has(Flags::TRANSCENDENTAL) && generation >= Generation::Gfx94 {
                    note(Cause::Transcendental, inst.defs[0]);
                }
                inst.results()
                    .filter(|_| generation < Generation::Gfx11)
                    .for_each(|regs| note(Cause::VectorWrite, regs));
            }
            Unit::VectorMemory if (Generation::Gfx7..=Generation::Gfx94).contains(&generation) => {
                inst.args[1].regs().filter(|data| data.len > 2).inspect(|&data| note(Cause::WideStore, data));
            }
            _ => {}
        }
    }

    /// What a back edge needs for the first instructions of its loop.
    fn close_loop(&mut self, header: usize) {
        let missing = |event: &Event| {
            let (mut age, mut missing) = (event.age + u8::from(!self.is_rdna()), 0);
            for inst in &self.out[header..] {
                let leaves = matches!(inst.op, Op::Branch(..));
                missing = missing
                    .max(if leaves { self.horizon(event) } else { self.distance(event, inst) }.saturating_sub(age));
                age += self.states(inst);
                if leaves || age >= self.horizon(event) {
                    return missing;
                }
            }
            missing
        };
        self.pad(self.events.iter().map(missing).max().unwrap_or(0));
    }

    /// The wait states that an instruction is worth, at least.
    #[inline]
    fn states(&self, inst: &Inst) -> u8 {
        match inst.op {
            _ if self.is_rdna() => (unit(inst) == Some(Unit::Vector)).into(),
            Op::Machine(S_NOP) => inst.offset as u8 % LONGEST_NOP + 1,
            Op::Machine(_) | Op::Branch(..) | Op::Address(_) => 1,
            _ => 0,
        }
    }

    #[inline]
    fn push(&mut self, inst: Inst) {
        let (states, mut events) = (self.states(&inst), std::mem::take(&mut self.events));
        events.retain(|event| {
            event.age += states;
            event.age < self.horizon(event)
        });
        self.events = events;
        self.out.push(inst);
    }

    #[inline]
    fn pad(&mut self, mut states: u8) {
        if self.is_rdna() && states > 0 {
            if self.events.iter().any(|event| event.cause == Cause::Transcendental) {
                self.out.push(Inst::immediate(S_WAITCNT_DEPCTR, Dependencies::VA_VDST.drain().into()));
                self.events.retain(|event| event.cause != Cause::Transcendental);
            }
            if !self.events.is_empty() {
                self.push(Inst::machine(V_NOP, &[], &[]));
            }
            return;
        }
        while states > 0 {
            let now = states.min(LONGEST_NOP);
            self.clause.unit = None;
            self.push(Inst::immediate(S_NOP, i32::from(now) - 1));
            states -= now;
        }
    }
}
