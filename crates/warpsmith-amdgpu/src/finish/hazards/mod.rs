//! Separates the pairs of instructions that the hardware does not keep apart itself.
//!
//! Up to CDNA the remedy is a number of wait states: each instruction is one, and `s_nop` is up to eight. On RDNA only
//! vector arithmetic counts, and the remedy is a wait for results, or a `v_nop`.

mod clause;
mod rules;

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Dependencies, Gpu, Unit};

use self::clause::Clause;
use self::rules::{Cause, Event, Rules};
use crate::mir::{Bank, Bits, Code, Inst, Op, When};

const LONGEST_NOP: u8 = 8;

type Events = Vec<Event>;

struct Separator {
    rules: Rules,
    replays: bool,
    events: Events,
    clause: Clause,
    out: Vec<Inst>,
}

pub(crate) fn separate_hazards(code: &mut Code, gpu: Gpu) {
    let mut separator = Separator {
        rules: Rules(gpu),
        replays: gpu.may_replay(),
        events: Events::new(),
        clause: Clause::default(),
        out: Vec::with_capacity(code.insts.len() * 9 / 8),
    };
    let (mut arriving, mut places) = (vec![Events::new(); code.label_count()], vec![None; code.label_count()]);
    for (index, inst) in code.insts.iter().enumerate() {
        match inst.op {
            _ if inst.bits.contains(Bits::DUAL) => {
                separator.make_way(&code.insts[index + 1]);
                separator.instruction(inst);
            }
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
                for regs in operands {
                    separator.events.extend(Rules(gpu).causes_in_assembly(regs).map(|cause| Event {
                        cause,
                        regs,
                        age: 0,
                    }));
                }
            }
            _ => separator.instruction(inst),
        }
    }
    code.insts = separator.out;
}

fn unit(inst: &Inst) -> Option<Unit> {
    inst.opcode().map(|opcode| opcode.info().unit)
}

impl Separator {
    #[inline]
    fn make_way(&mut self, inst: &Inst) {
        let minds_all = Rules::minds_vector_writes(inst);
        let events =
            self.events.iter().filter(|it| minds_all || it.cause != Cause::VectorWrite || it.regs.bank == Bank::Scalar);
        let missing = events.map(|event| self.rules.distance(event, inst).saturating_sub(event.age)).max();
        self.pad(missing.unwrap_or(0).max(self.rules.gap_ahead(inst)));
    }

    #[inline]
    fn instruction(&mut self, inst: &Inst) {
        self.make_way(inst);
        if self.replays && !self.clause.admit(inst) {
            self.pad(1);
            self.clause.admit(inst);
        }
        self.push(*inst);
        let Op::Machine(opcode) = inst.op else { return };
        self.rules.causes(opcode, inst, |cause, regs| self.events.push(Event { cause, regs, age: 0 }));
        self.pad(Rules::gap_behind(opcode));
    }

    /// What a back edge needs for the first instructions of its loop.
    fn close_loop(&mut self, header: usize) {
        let missing = |event: &Event| {
            let (mut age, mut missing) = (event.age + u8::from(!self.rules.is_rdna()), 0);
            for inst in &self.out[header..] {
                let leaves = matches!(inst.op, Op::Branch(..));
                missing = missing.max(
                    if leaves { self.rules.horizon(event) } else { self.rules.distance(event, inst) }
                        .saturating_sub(age),
                );
                age += self.states(inst);
                if leaves || age >= self.rules.horizon(event) {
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
            _ if self.rules.is_rdna() => (unit(inst) == Some(Unit::Vector) && !inst.bits.contains(Bits::DUAL)).into(),
            Op::Machine(S_NOP) => inst.offset as u8 % LONGEST_NOP + 1,
            Op::Machine(_) | Op::Branch(..) | Op::Address(_) => 1,
            _ => 0,
        }
    }

    #[inline]
    fn push(&mut self, inst: Inst) {
        let (states, rules) = (self.states(&inst), self.rules);
        self.events.retain_mut(|event| {
            event.age += states;
            event.age < rules.horizon(event)
        });
        self.out.push(inst);
    }

    #[inline]
    fn pad(&mut self, mut states: u8) {
        if self.rules.is_rdna() && states > 0 {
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
            self.clause.end();
            self.push(Inst::immediate(S_NOP, i32::from(now) - 1));
            states -= now;
        }
    }
}
