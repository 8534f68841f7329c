//! The wait states that GCN and CDNA need between certain pairs of instructions.
//!
//! Every instruction in between is one wait state, and `s_nop n` is `n + 1`.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHasher;
use warpsmith_amdisa::Generation::{self, Gfx6, Gfx7, Gfx8, Gfx94};
use warpsmith_amdisa::{Class, Flags, Form, Immediate, Modifiers, Opcode, Operand, Select, Type, Unit};

use crate::FaultKind;
use crate::amd::scalar::hardware_register;
use crate::amd::step::{Registers, Step};
use crate::amd::{Outcome, fault};

struct Rule {
    generations: &'static [Generation],
    /// Completes "the first instruction ...".
    reason: &'static str,
    /// Whether an instruction can be the second of the pair.
    second: fn(&Step) -> bool,
    /// The wait states between the first and the second; zero if they do not clash.
    needs: fn(&Step, &Step) -> u8,
}

const ALL: &[Generation] = &[Gfx6, Gfx7, Gfx8, Gfx94];
/// The most that any rule needs after an instruction that is no matrix product, and after one that is.
const REACH: u64 = 5;
const MATRIX_REACH: u64 = 19;

fn when(clash: bool, wait_states: u8) -> u8 {
    if clash { wait_states } else { 0 }
}

fn valu(step: &Step) -> bool {
    step.info.unit == Unit::Vector
}

fn mfma(step: &Step) -> bool {
    step.info.passes > 0
}

fn plain_valu(step: &Step) -> bool {
    valu(step) && !mfma(step)
}

fn vector_memory(step: &Step) -> bool {
    matches!(step.info.unit, Unit::VectorMemory | Unit::Lds)
}

fn valu_writes(first: &Step, registers: &Registers) -> bool {
    valu(first) && first.writes.meets(registers)
}

fn valu_writes_exec(first: &Step) -> bool {
    valu(first) && first.writes.contains(Operand::EXEC)
}

fn feeds_vgpr(first: &Step, second: &Step) -> bool {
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
        generations: ALL,
        reason: "sets the same hardware register",
        second: |step| step.info.immediate == Some(Immediate::Hwreg),
        needs: |first, second| {
            let same = sets_hardware_register(first)
                && hardware_register(&first.inst).id == hardware_register(&second.inst).id;
            when(same, if sets_hardware_register(second) && first.gpu.generation < Gfx8 { 1 } else { 2 })
        },
    },
    Rule {
        generations: &[Gfx8, Gfx94],
        reason: "writes an SGPR that this memory instruction reads",
        second: |step| step.info.unit == Unit::VectorMemory,
        needs: |first, second| when(valu_writes(first, &second.named_scalars), 5),
    },
    Rule {
        generations: &[Gfx6],
        reason: "writes an SGPR that this scalar load reads",
        second: |step| step.info.unit == Unit::ScalarMemory,
        needs: |first, second| {
            let sets_resource = first.info.unit == Unit::Scalar && second.inst.src_dwords(second.gpu, 0) == 4;
            when((valu(first) || sets_resource) && first.writes.meets(&second.named_scalars), 4)
        },
    },
    Rule {
        generations: ALL,
        reason: "writes the SGPR that selects the lane",
        second: selects_lane,
        needs: |first, second| when(valu_writes(first, &second.source(1)), 4),
    },
    Rule {
        generations: ALL,
        reason: "writes the vcc that this division step reads",
        second: |step| valu(step) && step.info.has(Flags::READS_VCC),
        needs: |first, _| when(valu(first) && first.writes.contains(Operand::VCC), 4),
    },
    Rule {
        generations: ALL,
        reason: "writes the mask whose zero flag this reads",
        second: |step| valu(step) && (step.reads.contains(Operand::VCCZ) || step.reads.contains(Operand::EXECZ)),
        needs: |first, _| when(valu_writes_exec(first) || valu(first) && first.writes.contains(Operand::VCC), 5),
    },
    Rule {
        generations: &[Gfx7, Gfx8, Gfx94],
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
        generations: &[Gfx8, Gfx94],
        reason: "writes exec or a VGPR that this DPP instruction reads",
        second: |step| matches!(step.inst.form, Form::Dpp(_)),
        needs: |first, second| when(valu_writes_exec(first), 5).max(when(feeds_vgpr(first, second), 2)),
    },
    Rule {
        generations: &[Gfx94],
        reason: "writes the m0 that this reads",
        second: |step| {
            step.info.unit == Unit::Scalar && step.info.has(Flags::READS_M0) && !step.info.has(Flags::WRITES_M0)
        },
        needs: |first, _| when(first.info.unit == Unit::Scalar && first.writes.contains(Operand::M0), 1),
    },
    Rule {
        generations: &[Gfx94],
        reason: "is transcendental, and this reads its result",
        second: |step| valu(step) && !step.info.has(Flags::TRANSCENDENTAL),
        needs: |first, second| when(first.info.has(Flags::TRANSCENDENTAL) && feeds_vgpr(first, second), 1),
    },
    Rule {
        generations: &[Gfx94],
        reason: "shifts its result into a part of a VGPR that this reads",
        second: valu,
        needs: |first, second| {
            let shifts = match first.inst.form {
                Form::Sdwa(sdwa) => sdwa.dst != Select::Dword,
                _ => first.inst.modifiers.op_sel & Modifiers::DST_HIGH != 0,
            };
            when(shifts && feeds_vgpr(first, second), 1)
        },
    },
    Rule {
        generations: &[Gfx94],
        reason: "is a vector instruction that writes an SGPR which this reads",
        second: valu,
        needs: |first, second| when(valu_writes(first, &second.named_scalars), 2),
    },
    Rule {
        generations: &[Gfx94],
        reason: "writes exec or the VGPR whose lane this reads",
        second: |step| valu(step) && step.info.has(Flags::CROSS_LANE),
        needs: |first, second| {
            when(valu_writes_exec(first), 4).max(when(valu_writes(first, &second.source(0).vectors()), 1))
        },
    },
    Rule {
        generations: &[Gfx94],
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
        generations: &[Gfx94],
        reason: "writes exec or a register that this matrix product reads",
        second: mfma,
        needs: |first, second| when(valu_writes_exec(first), 4).max(when(!mfma(first) && feeds_vgpr(first, second), 2)),
    },
    Rule {
        generations: &[Gfx94],
        reason: "is a matrix product whose result overlaps this one's accumulator",
        second: mfma,
        needs: |first, second| if mfma(first) { accumulator_wait(first, second) } else { 0 },
    },
    Rule {
        generations: &[Gfx94],
        reason: "is a matrix product whose result this uses",
        second: |step| valu(step) || vector_memory(step),
        needs: |first, second| if mfma(first) { result_wait(first, second) } else { 0 },
    },
    Rule {
        generations: &[Gfx94],
        reason: "is a matrix product that still reads the accumulator which this overwrites",
        second: |step| plain_valu(step) || vector_memory(step),
        needs: |first, second| match pipeline(first) {
            Some(Pipeline::Dense) if first.source(2).meets(&second.writes) => first.info.passes - 1,
            _ => 0,
        },
    },
];

/// The unit that an MFMA instruction runs on, which follows from the type of its inputs.
#[derive(PartialEq, Eq)]
enum Pipeline {
    Single,
    Double,
    /// The narrower types, which AMD's guides call XDL.
    Dense,
}

fn pipeline(step: &Step) -> Option<Pipeline> {
    mfma(step).then(|| match step.info.src[0].ty {
        Type::F64 => Pipeline::Double,
        _ if step.info.name.ends_with("_f32") => Pipeline::Single,
        _ => Pipeline::Dense,
    })
}

fn accumulator_wait(first: &Step, second: &Step) -> u8 {
    let (accumulator, passes) = (second.source(2), first.info.passes);
    let small_double = |step: &Step| pipeline(step) == Some(Pipeline::Double) && step.info.passes == 4;
    match pipeline(first) {
        _ if !first.writes.meets(&accumulator) => 0,
        // The very same registers are forwarded, unless the product is too short for that.
        _ if first.writes == accumulator => {
            when(passes == 2, 2).max(when(small_double(first) && small_double(second), 4))
        }
        Some(Pipeline::Dense) => passes + 1,
        _ if pipeline(second) == Some(Pipeline::Dense) => 0,
        Some(Pipeline::Double) if passes == 8 => 9,
        _ => passes,
    }
}

fn result_wait(first: &Step, second: &Step) -> u8 {
    let used =
        if mfma(second) { second.source(0).union(&second.source(1)) } else { second.reads.union(&second.writes) };
    let (passes, stored) = (first.info.passes, vector_memory(second) && first.writes.meets(&second.reads));
    match pipeline(first) {
        _ if !first.writes.meets(&used) => 0,
        Some(Pipeline::Double) if stored => {
            if passes == 8 {
                18
            } else {
                9
            }
        }
        Some(Pipeline::Double) => {
            if passes == 8 {
                11
            } else {
                6
            }
        }
        Some(Pipeline::Single) => passes + 2,
        _ => passes + 3,
    }
}

#[derive(Default)]
pub struct WaitStates {
    now: u64,
    /// The instructions that a rule may still reach, each with the time just after it.
    recent: Vec<(Rc<Step>, u64)>,
}

impl WaitStates {
    pub fn check(&mut self, step: &Rc<Step>) -> Outcome {
        let now = self.now;
        self.recent.retain(|(first, then)| now - then < if mfma(first) { MATRIX_REACH } else { REACH });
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

    fn apply_rules(&self, step: &Step) -> Outcome {
        let rules = RULES.iter().filter(|rule| rule.generations.contains(&step.gpu.generation) && (rule.second)(step));
        for rule in rules {
            for (first, then) in &self.recent {
                let (needed, passed) = ((rule.needs)(first, step), self.now - then);
                if passed < needed.into() {
                    let (first, reason) = (first.mention(), rule.reason);
                    return fault(
                        FaultKind::Hazard,
                        format!("{first} {reason}: that takes {needed} wait states in between, not {passed}"),
                    );
                }
            }
        }
        Ok(())
    }
}
