//! The wait states around CDNA's matrix unit, which has no interlocks.

use warpsmith_amdisa::{Features, Flags, Generation, Opcode, Type};

use super::wait_states::{Rule, feeds_vgpr, valu, valu_writes_exec, vector_memory, when};
use crate::amd::step::{Registers, Step};

/// The most wait states that any of these rules needs.
pub const REACH: u64 = 20;

const CDNA1: std::ops::RangeInclusive<Generation> = Generation::Gfx908..=Generation::Gfx908;
const FROM_CDNA2: std::ops::RangeInclusive<Generation> = Generation::Gfx90a..=Generation::Gfx94;

pub const RULES: &[Rule] = &[
    Rule {
        generations: Generation::Gfx908..=Generation::Gfx94,
        reason: "writes exec or a register that the matrix unit reads here",
        second: |step| is_mfma(step) || step.gpu.generation == Generation::Gfx908 && writes_accumulator(step),
        needs: |first, second| {
            let moves_to_agpr = first.gpu.generation == Generation::Gfx908 && writes_accumulator(first);
            let feeds = !is_mfma(first) && !moves_to_agpr && feeds_vgpr(first, second);
            when(valu_writes_exec(first), 4).max(when(feeds, 2))
        },
    },
    Rule {
        generations: CDNA1,
        reason: "is a matrix product that still has a use for these AGPRs",
        second: valu,
        needs: first_cdna_wait,
    },
    Rule {
        generations: CDNA1,
        reason: "writes an AGPR that this reads",
        second: valu,
        needs: |first, second| match writes_accumulator(first) {
            true if first.writes.meets(&factors(second)) => 3,
            true => when(first.writes.meets(&second.reads), 1),
            false => 0,
        },
    },
    Rule {
        generations: CDNA1,
        reason: "copies an AGPR to a VGPR that this memory instruction reads",
        second: vector_memory,
        needs: |first, second| when(first.inst.opcode == Opcode::V_ACCVGPR_READ_B32 && feeds_vgpr(first, second), 2),
    },
    Rule {
        generations: FROM_CDNA2,
        reason: "is a matrix product whose result overlaps this one's accumulator",
        second: is_mfma,
        needs: accumulator_wait,
    },
    Rule {
        generations: FROM_CDNA2,
        reason: "is a matrix product whose result this uses",
        second: |step| valu(step) || vector_memory(step),
        needs: result_wait,
    },
    Rule {
        generations: FROM_CDNA2,
        reason: "is a matrix product that still reads the accumulator which this overwrites",
        second: |step| valu(step) && !is_mfma(step) || vector_memory(step),
        needs: |first, second| match pipeline(first) {
            Some(Pipeline::Dense) if first.source(2).meets(&second.writes) => passes(first) - 1,
            _ => 0,
        },
    },
    Rule {
        generations: FROM_CDNA2,
        reason: "is a matrix product of doubles, whose multiplier this needs",
        second: |step| matches!(step.inst.opcode, Opcode::V_FMA_F64 | Opcode::V_FMAC_F64),
        needs: |first, _| when(is_double_product(first), 2),
    },
];

/// The unit that an MFMA instruction runs on, which follows from the type of its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pipeline {
    /// From gfx94 on.
    Single,
    Double,
    /// The other types. AMD's guides call it XDL.
    Dense,
}

fn pipeline(step: &Step) -> Option<Pipeline> {
    is_mfma(step).then(|| match step.info.src[0].ty {
        Type::F64 => Pipeline::Double,
        _ if step.info.name.ends_with("_f32") && step.gpu.generation == Generation::Gfx94 => Pipeline::Single,
        _ => Pipeline::Dense,
    })
}

pub fn is_mfma(step: &Step) -> bool {
    step.info.passes > 0
}

pub fn is_double_product(step: &Step) -> bool {
    pipeline(step) == Some(Pipeline::Double)
}

fn writes_accumulator(step: &Step) -> bool {
    step.inst.opcode == Opcode::V_ACCVGPR_WRITE_B32
}

fn passes(step: &Step) -> u8 {
    step.inst.passes(step.gpu)
}

/// What a sparse product adds to is its own result.
fn accumulator(step: &Step) -> Registers {
    if step.info.has(Flags::SPARSE) { step.writes } else { step.source(2) }
}

/// The sources other than an accumulator.
fn factors(step: &Step) -> Registers {
    let indices = (0..step.info.src.len()).filter(|&index| index != 2 || step.info.has(Flags::SPARSE));
    indices.fold(Registers::default(), |all, index| all.union(&step.source(index)))
}

/// CDNA 4 delivers a dense result a cycle later.
fn lateness(first: &Step) -> u8 {
    u8::from(first.gpu.has(Features::CDNA4) && passes(first) > 2)
}

fn first_cdna_wait(first: &Step, second: &Step) -> u8 {
    let (passes, result) = (passes(first), &first.writes);
    match second.inst.opcode {
        _ if passes == 0 => 0,
        Opcode::V_ACCVGPR_READ_B32 => when(result.meets(&second.reads), passes + 2),
        Opcode::V_ACCVGPR_WRITE_B32 if result.meets(&second.writes) => passes - 1,
        Opcode::V_ACCVGPR_WRITE_B32 => when(first.source(2).meets(&second.writes), passes.saturating_sub(3)),
        _ if result.meets(&factors(second)) => 4,
        _ => when(result.meets(&second.source(2)) && *result != second.source(2), 2),
    }
}

fn accumulator_wait(first: &Step, second: &Step) -> u8 {
    let (Some(from), Some(to)) = (pipeline(first), pipeline(second)) else { return 0 };
    let (accumulator, passes, is_recent) =
        (accumulator(second), passes(first), first.gpu.generation == Generation::Gfx94);
    match (from, to) {
        _ if !first.writes.meets(&accumulator) => 0,
        // The very same registers are forwarded, unless the product is too short for that.
        (Pipeline::Double, Pipeline::Double) if first.writes == accumulator => {
            when(passes == 4 && second.info.passes == 4, 4)
        }
        _ if first.writes == accumulator => when(passes == 2 && is_recent, 2),
        (Pipeline::Single | Pipeline::Double, Pipeline::Dense) => 0,
        (Pipeline::Double, _) => passes + u8::from(passes > 4),
        (Pipeline::Single, _) => passes,
        (Pipeline::Dense, Pipeline::Dense) if is_recent => passes + 1 + u8::from(first.gpu.has(Features::CDNA4)),
        (Pipeline::Dense, Pipeline::Dense) => passes,
        (Pipeline::Dense, _) => passes + 1 + lateness(first),
    }
}

fn result_wait(first: &Step, second: &Step) -> u8 {
    let reads = first.writes.meets(&if is_mfma(second) { factors(second) } else { second.reads });
    let (passes, is_stored) = (passes(first), reads && vector_memory(second));
    match pipeline(first) {
        _ if !reads && (is_mfma(second) || !first.writes.meets(&second.writes)) => 0,
        None => 0,
        Some(Pipeline::Double) => match (passes, is_stored) {
            (4, false) => 6,
            (4, true) => 9,
            (_, true) => 18,
            (_, false) if reads => passes + 3,
            (_, false) => 11,
        },
        Some(Pipeline::Single) => passes + 2,
        Some(Pipeline::Dense) => passes + 3 + lateness(first),
    }
}
