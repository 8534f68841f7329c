//! Shares a function's budget out: scalar registers first, then the vector registers whose lanes hold the scalar spills,
//! then the other vector registers, whose spills go to accumulation registers or to the frame.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Generation, Gpu};
use warpsmith_ir::{Result, ensure};

use crate::Options;
use crate::abi::{Budget, reserved, total_vgprs};
use crate::allocate::{Allocator, File};
use crate::mir::{Bank, Code, Op, Regs};

/// A word of the frame holds this many scalars, one in each of the first lanes.
pub(crate) const SCALARS_PER_WORD: u32 = 32;

/// With fewer vector registers, the widest instruction might not fit beside reloads that come early.
const LEAST_FOR_WINDOW: u16 = 96;

/// The registers and the private memory of a function.
pub(crate) struct Frame {
    pub sgprs: u16,
    /// Without those of `lanes`.
    pub vgprs: u16,
    pub agprs: u16,
    /// The vector registers that hold scalars. If some are in memory, they pass through the last of these.
    pub lanes: Regs,
    pub scalars_in_lanes: u32,
    /// The accumulation registers that hold the first vector slots.
    pub accumulators: Regs,
    /// Where the other slots start in the frame, and where a called function keeps what its caller had in `lanes`.
    pub scalar_offset: u32,
    pub vector_offset: u32,
    pub saved_offset: u32,
    pub bytes: u32,
}

pub(crate) fn allocate(
    code: &mut Code,
    options: &Options,
    budget: Budget,
    stack_align: u32,
    is_kernel: bool,
) -> Result<Frame> {
    let gpu = options.gpu;
    let scalars = File {
        gpu,
        bank: Bank::Scalar,
        size: gpu.sgprs,
        limit: budget.sgprs,
        reserved: reserved::all(gpu),
        spills_all: !options.improve,
        reload_window: 0,
    };
    let mut allocator = Allocator::default();
    let sgprs = allocator.allocate(code, &scalars)?;

    let (slots, wave_size, most) = (code.spill_slots[Bank::Scalar as usize], gpu.wave_size(), budget.vgprs.min(256));
    let wanted = if options.spills_to_lanes { slots.div_ceil(wave_size) } else { slots.min(1) };
    let room = if slots == 0 { 0 } else { most.saturating_sub(highest_named(code)).min(most / 4).max(1) };
    let lanes = wanted.min(room.into()) as u16;
    let all_fit = (options.spills_to_lanes || slots == 0) && u32::from(lanes) == wanted;
    let has_faulty_shifts = faulty_shift_counts(code, gpu).next().is_some();
    let limit = (most - lanes).min(budget.destroyed_vgprs) - u16::from(has_faulty_shifts);
    // A reload from an accumulation register needs no time to arrive.
    let reloads_are_slow = options.improve && budget.vgprs <= 256 && limit >= LEAST_FOR_WINDOW;
    let reload_window = if reloads_are_slow { limit / 8 } else { 0 };
    let vgprs = allocator.allocate(
        code,
        &File {
            bank: Bank::Vector,
            size: 256,
            limit,
            reserved: Regs::NONE,
            spills_all: false,
            reload_window,
            ..scalars
        },
    )?;

    let last_in_blocks =
        faulty_shift_counts(code, gpu).map(|count| count.first.number()).filter(|number| number % 8 == 7);
    let vgprs = last_in_blocks.fold(vgprs, |vgprs, number| vgprs.max(number + 2));

    let has_accumulators = is_kernel && gpu.has(Features::UNIFIED_VGPRS);
    let spare =
        budget.vgprs.saturating_sub((vgprs + lanes).next_multiple_of(4)).min(256).saturating_sub(code.accumulators);
    let vector_slots = code.spill_slots[Bank::Vector as usize];
    let accumulators = if has_accumulators { vector_slots.min(spare.into()) as u16 } else { 0 };
    let scalars_in_lanes = if all_fit { slots } else { u32::from(lanes - 1) * wave_size };
    let scalar_offset = code.frame_bytes.next_multiple_of(4);
    let saved_offset = scalar_offset + 4 * (slots - scalars_in_lanes).div_ceil(SCALARS_PER_WORD);
    let vector_offset = saved_offset + if is_kernel { 0 } else { 4 * u32::from(lanes) };
    let bytes = (vector_offset + 4 * (vector_slots - u32::from(accumulators))).next_multiple_of(stack_align);

    let agprs = code.accumulators + accumulators;
    let total = total_vgprs(gpu, vgprs + lanes, agprs);
    let is_possible = vgprs + lanes <= 256 && total <= budget.most_vgprs && sgprs <= budget.most_sgprs;
    ensure!(is_possible, code.loc, "the function names more registers than its work-group can have");
    let (lanes, accumulators) = (
        Regs::physical(Bank::Vector, vgprs, lanes),
        Regs::physical(Bank::Accumulator, code.accumulators, accumulators),
    );
    Ok(Frame {
        sgprs,
        vgprs,
        agprs,
        lanes,
        scalars_in_lanes,
        accumulators,
        scalar_offset,
        vector_offset,
        saved_offset,
        bytes,
    })
}

/// On gfx90a, a shift of 64 bits goes wrong if its count is in the last register that the wave has.
fn faulty_shift_counts(code: &Code, gpu: Gpu) -> impl Iterator<Item = Regs> {
    let insts = if gpu.generation == Generation::Gfx90a { &code.insts[..] } else { &[] };
    let shifts =
        insts.iter().filter(|inst| matches!(inst.op, Op::Machine(V_LSHLREV_B64 | V_LSHRREV_B64 | V_ASHRREV_I64)));
    shifts.filter_map(|shift| shift.args[0].regs()).filter(|count| count.bank == Bank::Vector)
}

/// One more than the highest vector register that the code names itself.
fn highest_named(code: &Code) -> u16 {
    let named = code
        .insts
        .iter()
        .flat_map(|inst| inst.defs)
        .filter(|regs| regs.bank == Bank::Vector && !regs.first.is_virtual());
    named.map(Regs::end).max().unwrap_or(0)
}
