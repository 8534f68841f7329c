//! Waits for the writes of scalar registers that RDNA 3 and 4 lose track of.
//!
//! Once a vector instruction has read a pair of them, a later write may not be waited for by those who read it: on RDNA 4
//! after any read, and in RDNA 3's waves of 64 lanes after a read as a mask. In those waves, vector results may also be
//! forwarded wrongly across a change of `exec`.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Dependencies, Generation, Gpu, Type as Data, Unit};

use crate::mir::{Bank, Code, Inst, Op, Regs};

/// A bit for each pair of scalar registers, up to `vcc`.
type Pairs = u64;

pub(crate) fn loses_scalar_writes(gpu: Gpu) -> bool {
    gpu.generation >= Generation::Gfx12 || (gpu.generation == Generation::Gfx11 && gpu.wave_size() == 64)
}

#[inline]
fn pairs(all: impl Iterator<Item = Regs>) -> Pairs {
    let of = |regs: Regs| {
        let (first, last) = (regs.first.number() / 2, regs.at(regs.len - 1).number() / 2);
        (2 << last) - (1 << first)
    };
    let end = Regs::VCC.at(Regs::VCC.len);
    all.filter(|regs| regs.bank == Bank::Scalar && regs.len > 0 && regs.first < end).map(of).fold(0, |a, b| a | b)
}

/// Those that some vector instruction may have read in the way that matters.
fn exposed(code: &Code, gpu: Gpu, is_kernel: bool) -> Pairs {
    let of = |inst: &Inst| match inst.op {
        Op::Assembly(_) | Op::Machine(S_SWAPPC_B64) => Pairs::MAX,
        Op::Machine(opcode) if opcode.info().unit == Unit::Vector => {
            let is_mask = |index: usize| opcode.info().src.get(index).is_none_or(|param| param.ty == Data::Mask);
            let args = inst
                .args
                .iter()
                .enumerate()
                .filter(|&(index, _)| gpu.generation >= Generation::Gfx12 || is_mask(index));
            pairs(args.filter_map(|(_, arg)| arg.regs()))
        }
        _ => 0,
    };
    if is_kernel { code.insts.iter().map(of).fold(0, |a, b| a | b) } else { Pairs::MAX }
}

pub(crate) fn await_scalar_writes(code: &mut Code, gpu: Gpu, is_kernel: bool) {
    if !loses_scalar_writes(gpu) {
        return;
    }
    let (exposed, vcc) = (exposed(code, gpu, is_kernel), pairs([Regs::VCC].into_iter()));
    let counters = [Dependencies::SA_SDST, Dependencies::VA_SDST, Dependencies::VA_VCC];

    let (mut pending, mut out) = ([0; 3], Vec::with_capacity(code.insts.len() * 5 / 4));
    let wait = |operand: u16| Inst::immediate(S_WAITCNT_DEPCTR, operand.into());
    for inst in &code.insts {
        // Nothing stays pending where the wave may leave or others may join.
        let (read, unit) = match inst.op {
            Op::Machine(S_ENDPGM) => (0, Unit::Scalar),
            Op::Machine(opcode) if !matches!(opcode, S_SWAPPC_B64 | S_SETPC_B64) => match opcode.info().unit {
                unit @ (Unit::Scalar | Unit::Vector) => (pairs(inst.sources()), unit),
                unit => (0, unit),
            },
            _ => (Pairs::MAX, Unit::Scalar),
        };
        let due = pending.iter_mut().zip(counters).filter(|(pending, _)| **pending & read != 0);
        let operand = due.map(|(pending, counter)| (*pending = 0, counter.drain()).1).reduce(|a, b| a & b);
        out.extend(operand.map(wait).into_iter().chain([*inst]));
        let written = pairs(inst.results()) & exposed;
        match (inst.op, unit) {
            (Op::Assembly(_), _) => pending = [Pairs::MAX; 3],

            (_, Unit::Scalar) => pending[0] |= written,
            (_, Unit::Vector) => (pending[1], pending[2]) = (pending[1] | written & !vcc, pending[2] | written & vcc),
            _ => {}
        }
        if gpu.generation == Generation::Gfx11 && inst.results().any(|regs| regs.overlaps(Regs::EXEC)) {
            out.push(wait(Dependencies::VA_VDST.drain()));
        }
    }
    code.insts = out;
}
