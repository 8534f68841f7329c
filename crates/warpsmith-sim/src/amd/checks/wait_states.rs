//! The wait states that GCN, CDNA and RDNA 2 need between certain pairs of instructions.
//!
//! Every instruction in between is one wait state, and `s_nop n` is `n + 1`.

use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::rc::Rc;

use rustc_hash::FxHasher;
use warpsmith_amdisa::Generation::{self, Gfx6, Gfx7, Gfx8, Gfx9, Gfx10, Gfx90a, Gfx94};
use warpsmith_amdisa::{Class, Flags, Form, Immediate, Modifiers, Opcode, Operand, Select, Unit};

use super::matrix::{self, is_double_product, is_mfma};
use crate::FaultKind;
use crate::amd::scalar::hardware_register;
use crate::amd::step::{Registers, Step};
use crate::amd::{Outcome, fault};

pub struct Rule {
    pub generations: RangeInclusive<Generation>,
    /// Completes "the first instruction ...".
    pub reason: &'static str,
    /// Whether an instruction can be the second of the pair.
    pub second: fn(&Step) -> bool,
    /// The wait states between the first and the second; zero if they do not clash.
    pub needs: fn(&Step, &Step) -> u8,
}

/// With CDNA, which descends from it.
const GCN: RangeInclusive<Generation> = Gfx6..=Gfx94;
/// The most that any rule needs after an instruction that is no matrix product.
const REACH: u64 = 5;

pub fn when(clash: bool, wait_states: u8) -> u8 {
    if clash { wait_states } else { 0 }
}

pub fn valu(step: &Step) -> bool {
    step.info.unit == Unit::Vector
}

pub fn vector_memory(step: &Step) -> bool {
    matches!(step.info.unit, Unit::VectorMemory | Unit::Lds)
}

fn valu_writes(first: &Step, registers: &Registers) -> bool {
    valu(first) && first.writes.meets(registers)
}

pub fn valu_writes_exec(first: &Step) -> bool {
    valu(first) && first.writes.contains(Operand::EXEC)
}

pub fn feeds_vgpr(first: &Step, second: &Step) -> bool {
    valu_writes(first, &second.reads.vectors())
}

fn selects_lane(step: &Step) -> bool {
    matches!(step.inst.opcode, Opcode::V_READLANE_B32 | Opcode::V_WRITELANE_B32)
}

fn sets_hardware_register(step: &Step) -> bool {
    matches!(step.inst.opcode, Opcode::S_SETREG_B32 | Opcode::S_SETREG_IMM32_B32)
}

const RULES: &[Rule] = &[
    Rule {
        generations: GCN,
        reason: "sets the same hardware register",
        second: |step| step.info.immediate == Some(Immediate::Hwreg),
        needs: |first, second| {
            let same = sets_hardware_register(first)
                && hardware_register(&first.inst).id == hardware_register(&second.inst).id;
            when(same, if sets_hardware_register(second) && first.gpu.generation < Gfx8 { 1 } else { 2 })
        },
    },
    Rule {
        generations: Gfx8..=Gfx94,
        reason: "writes an SGPR that this memory instruction reads",
        second: |step| step.info.unit == Unit::VectorMemory,
        needs: |first, second| when(valu_writes(first, &second.named_scalars), 5),
    },
    Rule {
        generations: Gfx6..=Gfx6,
        reason: "writes an SGPR that this scalar load reads",
        second: |step| step.info.unit == Unit::ScalarMemory,
        needs: |first, second| {
            let sets_resource = first.info.unit == Unit::Scalar && second.inst.src_dwords(second.gpu, 0) == 4;
            when((valu(first) || sets_resource) && first.writes.meets(&second.named_scalars), 4)
        },
    },
    Rule {
        generations: GCN,
        reason: "writes the SGPR that selects the lane",
        second: selects_lane,
        needs: |first, second| when(valu_writes(first, &second.source(1)), 4),
    },
    Rule {
        generations: GCN,
        reason: "writes the vcc that this division step reads",
        second: |step| valu(step) && step.info.has(Flags::READS_VCC),
        needs: |first, _| when(valu(first) && first.writes.contains(Operand::VCC), 4),
    },
    Rule {
        generations: GCN,
        reason: "writes the mask whose zero flag this reads",
        second: |step| valu(step) && (step.reads.contains(Operand::VCCZ) || step.reads.contains(Operand::EXECZ)),
        needs: |first, _| when(valu_writes_exec(first) || valu(first) && first.writes.contains(Operand::VCC), 5),
    },
    Rule {
        generations: Gfx7..=Gfx94,
        reason: "stores more than 64 bits from registers that this overwrites",
        second: valu,
        needs: |first, second| {
            // An offset in an SGPR delays a buffer store enough.
            let stores = first.info.unit == Unit::VectorMemory && !first.inst.src[3].is(Class::SGPR);
            let clash = stores && first.inst.src_dwords(first.gpu, 1) > 2 && first.source(1).meets(&second.writes);
            when(clash, if first.gpu.generation == Gfx94 { 2 } else { 1 })
        },
    },
    Rule {
        generations: Gfx8..=Gfx94,
        reason: "writes exec or a VGPR that this DPP instruction reads",
        second: |step| matches!(step.inst.form, Form::Dpp(_)),
        needs: |first, second| when(valu_writes_exec(first), 5).max(when(feeds_vgpr(first, second), 2)),
    },
    Rule {
        generations: Gfx8..=Gfx94,
        reason: "writes the m0 that this reads",
        second: |step| {
            let indexes = step.info.name.starts_with("s_movrel") || step.inst.loads_to_lds();
            let sends = matches!(step.inst.opcode, Opcode::S_SENDMSG | Opcode::S_SENDMSGHALT | Opcode::S_TTRACEDATA);
            sends || step.info.has(Flags::GDS) || indexes && step.gpu.generation >= Gfx9
        },
        needs: |first, _| when(first.info.unit == Unit::Scalar && first.writes.contains(Operand::M0), 1),
    },
    Rule {
        generations: Gfx94..=Gfx94,
        reason: "is transcendental, and this reads its result",
        second: |step| valu(step) && !step.info.has(Flags::TRANSCENDENTAL),
        needs: |first, second| when(first.info.has(Flags::TRANSCENDENTAL) && feeds_vgpr(first, second), 1),
    },
    Rule {
        generations: Gfx94..=Gfx94,
        reason: "shifts its result into a part of a VGPR that this uses",
        second: valu,
        needs: |first, second| {
            let shifts = match first.inst.form {
                Form::Sdwa(sdwa) => sdwa.dst != Select::Dword,
                _ if first.info.has(Flags::RESULT_BYTE) => {
                    first.inst.selected_byte() != 0 || first.info.name.contains("fp4")
                }
                _ => first.inst.modifiers.op_sel & Modifiers::DST_HIGH != 0,
            };
            when(shifts && first.writes.vectors().meets(&second.reads.union(&second.writes)), 1)
        },
    },
    Rule {
        generations: Gfx94..=Gfx94,
        reason: "is a vector instruction that writes an SGPR which this reads",
        second: valu,
        needs: |first, second| when(valu_writes(first, &second.named_scalars), 2),
    },
    Rule {
        generations: Gfx94..=Gfx94,
        reason: "writes exec or the VGPR whose lane this reads",
        second: |step| valu(step) && step.info.has(Flags::CROSS_LANE),
        needs: |first, second| {
            when(valu_writes_exec(first), 4).max(when(valu_writes(first, &second.source(0).vectors()), 1))
        },
    },
    Rule {
        generations: Gfx90a..=Gfx94,
        reason: "is a dot product whose result this uses",
        second: |step| valu(step) || vector_memory(step),
        needs: |first, second| {
            if !first.info.has(Flags::DOT) {
                return 0;
            }
            // The same instruction can go on accumulating.
            let same = first.inst.opcode == second.inst.opcode;
            let used =
                if same { second.source(0).union(&second.source(1)) } else { second.reads.union(&second.writes) };
            when(first.writes.meets(&used), 3)
        },
    },
    Rule {
        generations: Gfx94..=Gfx94,
        reason: "writes a VGPR whose lanes this swaps",
        second: |step| step.info.has(Flags::SWAPS) && step.info.has(Flags::CROSS_LANE),
        needs: |first, second| when(feeds_vgpr(first, second), 2),
    },
];

#[derive(Default)]
pub struct WaitStates {
    now: u64,
    /// The instructions that a rule may still reach, each with the time just after it.
    recent: Vec<(Rc<Step>, u64)>,
}

impl WaitStates {
    pub fn check(&mut self, step: &Rc<Step>) -> Outcome {
        let now = self.now;
        self.recent.retain(|(first, then)| now - then < if is_mfma(first) { matrix::REACH } else { REACH });
        let mut history = FxHasher::default();
        for (first, then) in &self.recent {
            // The operands matter where m0 has been added to them.
            (first.address, now - then, first.inst.dst[0], first.inst.src[0]).hash(&mut history);
        }
        if step.cleared_after.get() != Some(history.finish()) {
            self.apply_rules(step)?;
            step.cleared_after.set(Some(history.finish()));
        }
        let repeats = if step.gpu.generation < Gfx8 { 7 } else { 15 };
        self.now += 1 + if step.inst.opcode == Opcode::S_NOP { u64::from(step.inst.imm & repeats) } else { 0 };
        self.recent.push((Rc::clone(step), self.now));
        Ok(())
    }

    /// The rules that depend on the instructions in between.
    fn check_neighbours(&self, step: &Step) -> Outcome {
        let mut before = self.recent.iter().rev().map(|(first, then)| (first, self.now - then));
        if step.gpu.generation == Gfx10 && step.inst.opcode == Opcode::S_DENORM_MODE {
            let settles = |step: &Step| valu(step) || step.info.name.starts_with("s_wait");
            let is_float_atomic = |step: &Step| {
                step.info.unit == Unit::VectorMemory && step.info.atomic.is_some() && step.info.src[1].ty.is_float()
            };
            if let Some((first, passed)) =
                before.take_while(|(first, _)| !settles(first)).find(|(first, _)| is_float_atomic(first))
            {
                return require(first, "is an atomic on floats, which still needs the denormal mode", 3, passed);
            }
        } else if step.gpu.generation == Gfx90a
            && vector_memory(step)
            && let (Some((between, _)), Some((first, passed))) = (before.next(), before.next())
            && is_double_product(between)
            && feeds_vgpr(first, step)
        {
            return require(first, "writes a VGPR that this reads across a matrix product of doubles", 2, passed);
        }
        Ok(())
    }

    fn apply_rules(&self, step: &Step) -> Outcome {
        self.check_neighbours(step)?;
        let rules = RULES
            .iter()
            .chain(matrix::RULES)
            .filter(|rule| rule.generations.contains(&step.gpu.generation) && (rule.second)(step));
        for rule in rules {
            for (first, then) in &self.recent {
                require(first, rule.reason, (rule.needs)(first, step), self.now - then)?;
            }
        }
        Ok(())
    }
}

fn require(first: &Step, reason: &str, needed: u8, passed: u64) -> Outcome {
    if passed >= needed.into() {
        return Ok(());
    }
    let first = first.mention();
    fault(FaultKind::Hazard, format!("{first} {reason}: that takes {needed} wait states in between, not {passed}"))
}
