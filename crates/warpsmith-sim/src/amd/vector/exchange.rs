//! The instructions that move values between lanes, and DPP.

use std::array;

use warpsmith_amdisa::{Class, DppControl, Form, Generation, Inst, Modifiers, Opcode as O};

use super::Values;
use crate::amd::wave::{Row, Wave, lanes};
use crate::amd::{Outcome, unsupported};
use crate::arith::Int;

const ROW: usize = 16;

/// Gives `values` the lanes that the instruction's DPP control selects. Returns the lanes that go on to execute.
pub(super) fn apply_dpp(inst: &Inst, wave: &Wave, values: &mut Values) -> u64 {
    let exec = wave.exec();
    let readable = |lane: usize, fetch_inactive: bool| fetch_inactive || exec >> lane & 1 != 0;
    let mut active = exec;
    match inst.form {
        Form::Dpp(dpp) => {
            let (control, before) = (DppControl::unpack(wave.gpu, dpp.control), *values);
            for lane in lanes(exec) {
                let from = control
                    .and_then(|control| source_lane(control, lane))
                    .filter(|&from| readable(from, dpp.fetch_inactive));
                let enabled = dpp.row_mask >> (lane / ROW) & dpp.bank_mask >> (lane / 4 % 4) & 1 != 0;
                values[lane] = from.map_or(0, |from| before[from]);
                active &= !(u64::from(!enabled || from.is_none() && !dpp.bound_ctrl) << lane);
            }
        }
        Form::Dpp8 { lanes: [low, middle, high], fetch_inactive } => {
            let (selectors, before) = (u32::from_le_bytes([low, middle, high, 0]) as usize, *values);
            for lane in lanes(exec) {
                let from = lane & !7 | selectors >> (3 * (lane % 8)) & 7;
                values[lane] = if readable(from, fetch_inactive) { before[from] } else { 0 };
            }
        }
        _ => {}
    }
    active
}

fn in_quad(selectors: usize, lane: usize) -> usize {
    lane & !3 | selectors >> (2 * (lane % 4)) & 3
}

fn source_lane(control: DppControl, lane: usize) -> Option<usize> {
    let (row, column) = (lane & !(ROW - 1), lane % ROW);
    match control {
        DppControl::QuadPerm(selectors) => Some(in_quad(selectors.into(), lane)),
        DppControl::RowShiftLeft(count) => {
            Some(column + usize::from(count)).filter(|&from| from < ROW).map(|from| row + from)
        }
        DppControl::RowShiftRight(count) => column.checked_sub(count.into()).map(|from| row + from),
        DppControl::RowRotateRight(count) => Some(row + (column + ROW - usize::from(count)) % ROW),
        DppControl::WaveShiftLeft => Some(lane + 1).filter(|&from| from < 64),
        DppControl::WaveRotateLeft => Some((lane + 1) % 64),
        DppControl::WaveShiftRight => lane.checked_sub(1),
        DppControl::WaveRotateRight => Some((lane + 63) % 64),
        DppControl::RowMirror => Some(lane ^ 15),
        DppControl::RowHalfMirror => Some(lane ^ 7),
        DppControl::RowBroadcast15 => row.checked_sub(1),
        DppControl::RowBroadcast31 => (lane >= 32).then_some(31),
        DppControl::RowShare(from) => Some(row + usize::from(from)),
        DppControl::RowXorMask(mask) => Some(lane ^ usize::from(mask)),
    }
}

pub fn execute(inst: &Inst, wave: &mut Wave) -> Outcome {
    let (exec, [result, _], source) = (wave.exec(), inst.dst, inst.src[0]);
    let selected = |wave: &Wave| wave.uniform(inst, 1) as usize % wave.size();
    match inst.opcode {
        O::V_READLANE_B32 => wave.set_scalar(result, 1, wave.row(source)[selected(wave)].into()),
        O::V_READFIRSTLANE_B32 => wave.set_scalar(result, 1, wave.row(source)[lanes(exec).next().unwrap_or(0)].into()),
        O::V_WRITELANE_B32 => wave.set_lane_value(result, 1, selected(wave), wave.uniform(inst, 0)),
        O::V_SWAP_B32 | O::V_SWAP_B16 => swap(inst, wave),
        // In a wave of 32 lanes this does nothing.
        O::V_PERMLANE64_B32 if wave.size() == 32 => {}
        O::V_PERMLANE64_B32 => {
            let row = *wave.row(source);
            write_lanes(inst, wave, |lane| Some(row[lane ^ 32]));
        }
        O::V_PERMLANE16_SWAP_B32 => swap_lanes(inst, wave, ROW),
        O::V_PERMLANE32_SWAP_B32 => swap_lanes(inst, wave, 2 * ROW),
        O::V_PERMLANE16_B32 | O::V_PERMLANEX16_B32 | O::V_PERMLANE16_VAR_B32 | O::V_PERMLANEX16_VAR_B32 => {
            let (row, selectors) = (*wave.row(source), selectors(inst, wave));
            let (fetch_inactive, bound_ctrl) = (inst.modifiers.op_sel & 1 != 0, inst.modifiers.op_sel & 2 != 0);
            let crossing = if matches!(inst.opcode, O::V_PERMLANEX16_B32 | O::V_PERMLANEX16_VAR_B32) { ROW } else { 0 };
            write_lanes(inst, wave, |lane| {
                let from = (lane ^ crossing) & !(ROW - 1) | selectors[lane] as usize & (ROW - 1);
                if fetch_inactive || exec >> from & 1 != 0 { Some(row[from]) } else { bound_ctrl.then_some(0) }
            });
        }
        _ => return unsupported("this instruction"),
    }
    Ok(())
}

/// Which lane of a row each lane reads: it has a VGPR for that, or else four bits of two scalars.
fn selectors(inst: &Inst, wave: &Wave) -> Row {
    if inst.src[1].is(Class::VGPR) {
        return *wave.row(inst.src[1]);
    }
    let packed = wave.uniform(inst, 1) | wave.uniform(inst, 2) << 32;
    array::from_fn(|lane| (packed >> (4 * (lane % ROW))) as u32)
}

/// Swaps the result's upper `span` lanes of each two spans with the source's lower ones.
fn swap_lanes(inst: &Inst, wave: &mut Wave, span: usize) {
    let (exec, registers) = (wave.exec(), [inst.src[0], inst.dst[0]]);
    let (fetch_inactive, bound_ctrl) = (inst.modifiers.op_sel & 1 != 0, inst.modifiers.op_sel & 2 != 0);
    let rows = registers.map(|register| *wave.row(register));
    for lane in lanes(exec) {
        let (side, from) = (usize::from(lane & span != 0), lane ^ span);
        if fetch_inactive || exec >> from & 1 != 0 {
            wave.row_mut(registers[side])[lane] = rows[1 - side][from];
        } else if bound_ctrl {
            wave.row_mut(registers[side])[lane] = 0;
        }
    }
}

fn write_lanes(inst: &Inst, wave: &mut Wave, value: impl Fn(usize) -> Option<u32>) {
    let (exec, row) = (wave.exec(), wave.row_mut(inst.dst[0]));
    lanes(exec).for_each(|lane| row[lane] = value(lane).unwrap_or(row[lane]));
}

fn swap(inst: &Inst, wave: &mut Wave) {
    let (int, bits) = (Int::unsigned(32), if inst.opcode == O::V_SWAP_B16 { 16 } else { 32 });
    let start = |bit: u8| if inst.modifiers.op_sel & bit != 0 { 16 } else { 0 };
    let places = [(inst.dst[0], start(Modifiers::DST_HIGH)), (inst.src[0], start(1))];
    for lane in lanes(wave.exec()) {
        let values = places.map(|(register, start)| wave.lane_value(register, 1, lane) >> start);
        for ((register, start), value) in places.into_iter().zip(values.into_iter().rev()) {
            wave.set_lane_value(register, 1, lane, int.insert(value, wave.lane_value(register, 1, lane), start, bits));
        }
    }
}

/// The permutations that use the LDS crossbar without touching its memory. An inactive lane reads as zero.
pub fn through_lds(inst: &Inst, wave: &mut Wave) -> Outcome {
    const QUAD_MODE: usize = 0x8000;
    const ROTATE_AND_FFT_MODES: usize = 0xc000;
    let (exec, offset, first) = (wave.exec(), inst.imm as usize, *wave.row(inst.src[0]));
    let data = if inst.opcode == O::DS_SWIZZLE_B32 { first } else { *wave.row(inst.src[1]) };
    let read = |from: usize| if exec >> from & 1 != 0 || inst.opcode == O::DS_BPERMUTE_FI_B32 { data[from] } else { 0 };
    // gfx10 and gfx11 permute within each half of a 64-lane wave.
    let span = if matches!(wave.gpu.generation, Generation::Gfx10 | Generation::Gfx11) { 32 } else { wave.size() };
    let addressed = |lane: usize| lane / span * span + (first[lane] as usize + offset) / 4 % span;
    let result: Row = match inst.opcode {
        O::DS_BPERMUTE_B32 | O::DS_BPERMUTE_FI_B32 => array::from_fn(|lane| read(addressed(lane))),
        O::DS_PERMUTE_B32 => {
            let mut row = [0; 64];
            lanes(exec).for_each(|lane| row[addressed(lane)] = data[lane]);
            row
        }
        _ if offset >= ROTATE_AND_FFT_MODES => return unsupported("the rotating and FFT modes of `ds_swizzle_b32`"),
        _ if offset >= QUAD_MODE => array::from_fn(|lane| read(in_quad(offset, lane))),
        _ => array::from_fn(|lane| read(lane & 32 | ((lane & offset | offset >> 5) ^ offset >> 10) & 31)),
    };
    write_lanes(inst, wave, |lane| Some(result[lane]));
    Ok(())
}
