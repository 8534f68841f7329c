//! Which instructions start a hazard, and how far behind them another must stay.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Flags, Generation, Gpu, Modifiers, Opcode, Type as Data, Unit};

use super::unit;
use crate::mir::{Bank, Bits, Inst, Op, Operand, Regs};
use crate::output::machine_inst;

/// RDNA 3 may forward a stale value to so many vector instructions behind a transcendental one.
const TRANSCENDENTAL_SHADOW: u8 = 6;
/// The most that anything waits for a product of `double` matrices.
const DOUBLE_MATRIX: u8 = 19;
/// Stands for all the hardware registers.
const HARDWARE_REGISTERS: Regs = Regs::physical(Bank::Scalar, 254, 1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    VectorWrite,
    Transcendental,
    /// A result that is shifted into a part of its register.
    PartialWrite,
    DotWrite(Opcode),
    /// With its passes.
    MatrixWrite(Opcode, u8),
    /// gfx908's moves to and from the accumulation registers.
    AccumulatorMove,
    /// The data of a store of more than 64 bits, which is read late.
    WideStore,
    /// Of `m0`, or of a hardware register.
    ScalarWrite,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Event {
    pub cause: Cause,
    pub regs: Regs,
    /// The wait states since.
    pub age: u8,
}

#[derive(Clone, Copy)]
pub(super) struct Rules(pub Gpu);

fn is_on_doubles(opcode: Opcode) -> bool {
    opcode.info().src[0].ty == Data::F64
}

fn needs(holds: bool, states: u8) -> u8 {
    if holds { states } else { 0 }
}

impl Rules {
    #[inline]
    pub fn is_rdna(self) -> bool {
        self.0.generation >= Generation::Gfx10
    }

    /// On gfx6 a scalar buffer load needs this behind any write of its resource. It is too rare to track them for.
    #[inline]
    pub fn gap_ahead(self, inst: &Inst) -> u8 {
        let takes_resource =
            || unit(inst) == Some(Unit::ScalarMemory) && inst.args[0].regs().is_some_and(|base| base.len == 4);
        needs(self.0.generation == Generation::Gfx6 && takes_resource(), 4)
    }

    /// What anything needs behind a product of `double` matrices, which shares its unit with `v_fma_f64`, and on gfx90a
    /// hides a vector instruction before it from a store behind it.
    #[inline]
    pub fn gap_behind(opcode: Opcode) -> u8 {
        needs(opcode.info().has(Flags::MATRIX) && is_on_doubles(opcode), 2)
    }

    /// Tells `note` what the instruction starts.
    #[inline]
    pub fn causes(self, opcode: Opcode, inst: &Inst, mut note: impl FnMut(Cause, Regs)) {
        let (info, gpu, result) = (opcode.info(), self.0, inst.defs[0]);
        match info.unit {
            Unit::Vector if info.has(Flags::MATRIX) => {
                note(Cause::MatrixWrite(opcode, machine_inst(gpu, opcode, inst).passes(gpu)), result)
            }
            _ if info.has(Flags::TRANSCENDENTAL) && gpu.has(Features::TRANSCENDENTAL_HAZARD) => {
                note(Cause::Transcendental, result)
            }
            _ if self.is_rdna() => {}
            Unit::Vector => {
                inst.results().for_each(|regs| note(Cause::VectorWrite, regs));
                let is_partial = inst.select & Modifiers::DST_HIGH != 0
                    || info.has(Flags::RESULT_BYTE | Flags::EIGHT_BIT | Flags::OP_SEL | Flags::MIXED)
                        && inst.select != 0
                    || gpu.has(Features::CDNA4) && info.name.starts_with("v_cvt_scale");
                match (gpu.generation, opcode) {
                    (Generation::Gfx908, V_ACCVGPR_READ_B32 | V_ACCVGPR_WRITE_B32) => {
                        note(Cause::AccumulatorMove, result)
                    }
                    (Generation::Gfx90a | Generation::Gfx94, _) if info.has(Flags::DOT) => {
                        note(Cause::DotWrite(opcode), result)
                    }
                    (Generation::Gfx94, _) if info.has(Flags::TRANSCENDENTAL) => note(Cause::Transcendental, result),
                    (Generation::Gfx94, _) if is_partial => note(Cause::PartialWrite, result),
                    _ => {}
                }
            }
            Unit::VectorMemory if gpu.generation > Generation::Gfx6 => {
                inst.args[1].regs().filter(|data| data.len > 2).inspect(|&data| note(Cause::WideStore, data));
            }
            Unit::Scalar if opcode == S_SETREG_B32 => note(Cause::ScalarWrite, HARDWARE_REGISTERS),
            Unit::Scalar if result == Regs::M0 => note(Cause::ScalarWrite, result),
            _ => {}
        }
    }

    /// What inline assembly may have started with these registers. Matrix products are left to its author.
    pub fn causes_in_assembly(self, regs: Regs) -> impl Iterator<Item = Cause> {
        let (generation, is_vector) = (self.0.generation, regs.bank != Bank::Scalar);
        let causes = [
            (Cause::VectorWrite, !self.is_rdna()),
            (Cause::AccumulatorMove, generation == Generation::Gfx908 && regs.bank == Bank::Accumulator),
            (Cause::PartialWrite, generation == Generation::Gfx94 && is_vector),
            (Cause::Transcendental, self.0.has(Features::TRANSCENDENTAL_HAZARD) && is_vector),
            (Cause::WideStore, !self.is_rdna() && is_vector && regs.len > 2),
        ];
        causes.into_iter().filter_map(|(cause, is_possible)| is_possible.then_some(cause))
    }

    /// The most wait states that anything needs behind the event.
    #[inline]
    pub fn horizon(self, event: &Event) -> u8 {
        match event.cause {
            Cause::VectorWrite if event.regs.bank == Bank::Scalar => 5,
            Cause::VectorWrite | Cause::WideStore | Cause::ScalarWrite => 2,
            Cause::Transcendental if self.is_rdna() => TRANSCENDENTAL_SHADOW,
            Cause::Transcendental | Cause::PartialWrite => 1,
            Cause::DotWrite(_) | Cause::AccumulatorMove => 3,
            Cause::MatrixWrite(..) if self.is_rdna() => 1,
            Cause::MatrixWrite(opcode, _) if is_on_doubles(opcode) => DOUBLE_MATRIX,
            Cause::MatrixWrite(_, passes) => passes + 3 + u8::from(self.0.has(Features::CDNA4)),
        }
    }

    /// Whether the instruction may have to wait for plain arithmetic that wrote vector registers. Few do.
    #[inline]
    pub fn minds_vector_writes(inst: &Inst) -> bool {
        match inst.op {
            Op::Machine(V_ACCVGPR_WRITE_B32 | V_READLANE_B32 | V_READFIRSTLANE_B32 | S_SWAPPC_B64 | S_SETPC_B64) => {
                true
            }
            Op::Machine(opcode) => inst.bits.contains(Bits::DPP) || opcode.info().has(Flags::SWAPS | Flags::MATRIX),
            _ => true,
        }
    }

    /// The wait states that `inst` needs behind the event.
    #[inline]
    pub fn distance(self, event: &Event, inst: &Inst) -> u8 {
        let opcode = match inst.op {
            Op::Assembly(_) | Op::Machine(S_SWAPPC_B64 | S_SETPC_B64) => return self.horizon(event),
            Op::Machine(opcode) => opcode,
            Op::Address(_) => S_GETPC_B64,
            _ => return 0,
        };
        let info = opcode.info();
        if event.cause == Cause::ScalarWrite {
            return match event.regs {
                Regs::M0 => needs(info.has(Flags::READS_M0 | Flags::TO_LDS) || inst.bits.contains(Bits::LDS), 1),
                _ => needs(matches!(opcode, S_GETREG_B32 | S_SETREG_B32), 2),
            };
        }
        let reads = |index: usize| inst.args[index].regs().is_some_and(|regs| regs.overlaps(event.regs));
        let (is_read, is_written) = (inst.reads(event.regs), inst.writes(event.regs));
        if !is_read && !is_written {
            return 0;
        }
        let (is_arithmetic, is_matrix) = (info.unit == Unit::Vector, info.has(Flags::MATRIX));
        let is_factor =
            reads(0) || reads(1) || (info.has(Flags::SPARSE) && reads(2)) || (info.has(Flags::SCALED) && reads(3));
        let is_cdna3 = self.0.generation == Generation::Gfx94;
        match event.cause {
            Cause::Transcendental if self.is_rdna() => needs(is_read && is_arithmetic, TRANSCENDENTAL_SHADOW),
            Cause::MatrixWrite(..) if self.is_rdna() => needs(is_matrix && is_factor, 1),
            Cause::Transcendental => needs(is_read && is_arithmetic && !info.has(Flags::TRANSCENDENTAL), 1),
            Cause::PartialWrite => needs(is_arithmetic, 1),
            Cause::WideStore => needs(is_written && is_arithmetic, 1 + u8::from(is_cdna3)),
            Cause::DotWrite(earlier) => needs(opcode != earlier || is_factor, 3),
            Cause::AccumulatorMove => needs(is_read, 3),
            Cause::MatrixWrite(earlier, passes) if is_matrix && !is_factor && !is_on_doubles(earlier) => {
                let accumulates = opcode == earlier && inst.args.contains(&Operand::Regs(event.regs)) && passes > 2;
                needs(!accumulates, passes + 2)
            }
            Cause::MatrixWrite(..) | Cause::ScalarWrite => self.horizon(event),
            Cause::VectorWrite if event.regs.bank != Bank::Scalar => match opcode {
                _ if inst.bits.contains(Bits::DPP) || info.has(Flags::SWAPS) => 2,
                _ if is_matrix => needs(is_read, 2),
                V_ACCVGPR_WRITE_B32 => needs(is_read && self.0.generation == Generation::Gfx908, 2),
                V_READLANE_B32 | V_READFIRSTLANE_B32 => needs(is_read && is_cdna3, 1),
                _ => 0,
            },
            Cause::VectorWrite => match (info.unit, opcode) {
                _ if !is_read => 0,
                (Unit::VectorMemory, _) => 5,
                (Unit::ScalarMemory, _) => needs(self.0.generation == Generation::Gfx6, 4),
                (_, V_READLANE_B32 | V_WRITELANE_B32) if reads(1) => 4,
                (_, V_DIV_FMAS_F32 | V_DIV_FMAS_F64) if reads(3) => 4,
                _ => needs(is_arithmetic && is_cdna3, 2),
            },
        }
    }
}
