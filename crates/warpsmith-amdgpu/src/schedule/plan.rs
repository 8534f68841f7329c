//! What the scheduler needs to know of each instruction: what it must stay behind, how slow it is, and how urgent.

use warpsmith_amdisa::{Features, Flags, Format, Generation, Gpu, Opcode, Unit};

use crate::mir::{Bank, Bits, Code, Inst, Op, Regs};

/// In issued instructions. They are rough, and shorter than they are: only so much can be put in between.
const MEMORY_LATENCY: u8 = 48;
const LOCAL_LATENCY: u8 = 16;
/// RDNA can issue the next instruction while this one is in the pipeline.
const RDNA_VECTOR_LATENCY: u8 = 5;
const RDNA_SCALAR_LATENCY: u8 = 2;
/// These cover the wait states of the hazards behind a scalar that vector arithmetic writes, ahead of a read across
/// lanes, behind a transcendental on RDNA 3, and behind the passes of a matrix product.
const TO_SCALAR_LATENCY: u8 = 3;
const CROSS_LANE_GAP: u8 = 3;
const TRANSCENDENTAL_LATENCY: u8 = 10;
const MATRIX_DRAIN: u8 = 4;

/// How far an instruction may move up.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urgency {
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
    ///
    /// They come in pairs. The first of a pair stays behind the second, which stays behind both.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Queues: u8 {
        /// It is a plain load, which may pass others.
        const READS_MEMORY = 1;
        const ORDERS_MEMORY = 1 << 1;
        const READS_LOCAL = 1 << 2;
        const ORDERS_LOCAL = 1 << 3;
        const DESTROYS_SCC = 1 << 4;
        /// It reads `scc`, or sets it for one that does.
        const NEEDS_SCC = 1 << 5;
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Plan {
    pub urgency: Urgency,
    pub queues: Queues,
    pub latency: u8,
    /// How long after their writing its operands can be read, at least. It is 0 for a copy.
    pub gap: u8,
    /// Most copies within a bank vanish.
    pub takes_time: bool,
}

#[inline]
pub(super) fn takes_time(inst: &Inst) -> bool {
    inst.op != Op::Define && !(inst.op == Op::Copy && inst.args[0].is_in(inst.defs[0].bank))
}

/// Walks backwards, so that an instruction takes on the urgency of those that read it.
pub(super) fn plan(code: &Code, gpu: Gpu) -> Vec<Plan> {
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
            _ if gpu.has(Features::LDS_NEEDS_M0) && inst.args.contains(&Regs::M0.into()) => return None,
            Op::Machine(opcode) => opcode,
            Op::Copy if result.bank == Bank::Scalar && inst.args[0].is_in(Bank::Vector) => {
                return Some(Self { latency: TO_SCALAR_LATENCY, gap: 2, ..plain });
            }
            Op::Copy | Op::Define => return Some(Self { takes_time: takes_time(inst), ..Self::default() }),
            Op::Address(_) => return Some(Self { queues: Queues::DESTROYS_SCC, ..plain }),
            _ => return None,
        };
        let info = opcode.info();
        let access = |reads: Queues, latency| {
            let queues = Queues::from_bits_retain(reads.bits() << u8::from(!inst.bits.contains(Bits::PURE)));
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
                let latency = if gpu.generation >= Generation::Gfx10 { RDNA_SCALAR_LATENCY } else { 1 };
                queues.set(Queues::NEEDS_SCC, info.has(Flags::READS_SCC));
                queues.set(Queues::DESTROYS_SCC, info.has(Flags::WRITES_SCC));
                inst.bits.contains(Bits::PURE).then_some(Self { queues, latency, ..plain })
            }
            Unit::Lds if info.has(Flags::CROSS_LANE) => access(Queues::empty(), LOCAL_LATENCY),
            Unit::Lds => access(Queues::READS_LOCAL, LOCAL_LATENCY),
            Unit::ScalarMemory => access(Queues::READS_MEMORY, LOCAL_LATENCY),
            Unit::VectorMemory if opcode.encoding(gpu)?.format == Format::Flat => {
                access(Queues::READS_MEMORY | Queues::READS_LOCAL, MEMORY_LATENCY)
            }
            Unit::VectorMemory => access(Queues::READS_MEMORY, MEMORY_LATENCY),
        }
    }
}

#[inline]
fn vector_latency(opcode: Opcode, result: Regs, gpu: Gpu) -> u8 {
    match opcode.info() {
        info if info.has(Flags::MATRIX) => info.passes + MATRIX_DRAIN,
        info if info.has(Flags::TRANSCENDENTAL) && gpu.generation >= Generation::Gfx10 => TRANSCENDENTAL_LATENCY,
        _ if gpu.generation >= Generation::Gfx10 => RDNA_VECTOR_LATENCY,
        info if info.has(Flags::TRANSCENDENTAL) => 2,
        _ if result.bank == Bank::Scalar && gpu.generation == Generation::Gfx94 => TO_SCALAR_LATENCY,
        _ => 1,
    }
}
