//! Pairs vector instructions that RDNA 3 and 4 can issue at once, in waves of 32 lanes.
//!
//! Needs the waits, and moves nothing across one. Leaves the first of each pair marked as `DUAL`.

use warpsmith_amdisa::{Features, Flags, Gpu, Unit, can_pair};

use crate::mir::{Bank, Bits, Code, Inst, Operand, Regs};
use crate::output::machine_inst;

/// How far an instruction moves up to a partner. Further, and it would wait for its operands.
const REACH: usize = 4;
/// Of the vector registers. Each gives one operand in each position.
const BANKS: u32 = 4;

pub(crate) fn pair_instructions(code: &mut Code, gpu: Gpu) {
    if !gpu.has(Features::VOPD) || gpu.wave_size() != 32 {
        return;
    }
    let mut floor = 0;
    for index in 0..code.insts.len() {
        let inst = &code.insts[index];
        if !may_be_passed(inst) {
            floor = index + 1;
        } else if is_candidate(inst)
            && let Some((place, pair)) = partner(gpu, &code.insts[floor.max(index.saturating_sub(REACH))..index], inst)
        {
            let first = index - place;
            code.insts.copy_within(first + 1..index, first + 2);
            code.insts[first..][..2].copy_from_slice(&pair);
            floor = first + 2;
        }
    }
}

#[inline]
fn may_be_passed(inst: &Inst) -> bool {
    let unusual = Flags::EFFECT | Flags::JUMPS | Flags::WRITES_EXEC | Flags::MATRIX | Flags::SWAPS | Flags::READS_M0;
    let is_plain = |info: &warpsmith_amdisa::Info| info.unit == Unit::Vector || inst.bits.contains(Bits::PURE);
    inst.opcode().is_some_and(|it| !it.info().has(unusual) && is_plain(it.info())) && !inst.writes(Regs::EXEC)
}

#[inline]
fn is_candidate(inst: &Inst) -> bool {
    inst.opcode().is_some_and(|opcode| opcode.info().dual.is_some())
        && inst.neg | inst.abs | inst.select == 0
        && Bits::PURE.contains(inst.bits)
        && inst.args[2].regs().is_none_or(|third| third.bank == Bank::Vector || third.first == Regs::VCC.first)
}

/// How far back the partner stands, and the pair in its order.
fn partner(gpu: Gpu, before: &[Inst], inst: &Inst) -> Option<(usize, [Inst; 2])> {
    for (earlier, distance) in before.iter().rev().zip(1..) {
        if earlier.results().any(|regs| inst.reads(regs) || inst.writes(regs)) {
            return None;
        }
        if (earlier.defs[0].first.0 ^ inst.defs[0].first.0) & 1 == 1
            && is_candidate(earlier)
            && let Some(pair) = paired(gpu, earlier, inst).or_else(|| paired(gpu, inst, earlier))
        {
            return Some((distance, pair));
        }
        if earlier.reads(inst.defs[0]) {
            return None;
        }
    }
    None
}

/// The first half must not overwrite what the second reads. The second is turned round if that parts their banks.
fn paired(gpu: Gpu, x: &Inst, y: &Inst) -> Option<[Inst; 2]> {
    let (x, mut y) = (*x, Some(*y).filter(|y| !y.reads(x.defs[0]))?);
    let bank = |arg: Operand| arg.regs().filter(|regs| regs.bank == Bank::Vector).map(|regs| regs.first.0 % BANKS);
    let clashes = |y: &Inst| (0..2).any(|index| bank(x.args[index]).is_some_and(|it| Some(it) == bank(y.args[index])));
    if clashes(&y) {
        y.exchange_operands(y.opcode()?.swapped(gpu).filter(|_| y.args[0].is_in(Bank::Vector))?);
    }
    let encodable = |inst: &Inst| Some(machine_inst(gpu, inst.opcode()?, inst));
    (!clashes(&y) && can_pair(gpu, &encodable(&x)?, &encodable(&y)?)).then(|| [x.with(Bits::DUAL), y])
}
