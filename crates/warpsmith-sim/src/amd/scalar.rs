//! The scalar ALU and control flow.

use warpsmith_amdisa::{Flags, Form, Generation, HardwareRegister, Immediate, Inst, Opcode as O, Operand, Type};

use super::spaces::{PRIVATE_APERTURE, SHARED_APERTURE};
use super::vector::compute_uniform;
use super::vector::integer::{first_from_top, first_set};
use super::wave::{Mode, State, Wave};
use super::{Outcome, fault, unsupported};
use crate::FaultKind;
use crate::arith::{Int, low_bits};

/// The message with which a wave gives its VGPRs back just before it ends.
const DEALLOCATE_VGPRS: u32 = 3;

/// The trap whose handler returns at once where there is no debugger.
const BREAKPOINT: u32 = 3;

pub fn execute(inst: &Inst, wave: &mut Wave) -> Outcome {
    let info = inst.opcode.info();
    let [a, mut b] = [0, 1].map(|index| wave.uniform(inst, index));
    if info.has(Flags::JUMPS) {
        jump(inst, a, wave);
        return Ok(());
    }
    if info.src.iter().chain(info.dst).any(|param| param.ty.is_float()) {
        return compute_uniform(inst, wave);
    }
    let int = info.src.first().or(info.dst.first()).map_or(Int::signed(32), |param| integer(param.ty, wave));
    if info.immediate == Some(Immediate::Number) {
        b = int.wrap(Int { bits: 16, ..int }.value(inst.imm.into()));
    }
    if let Some(test) = info.test {
        wave.scc = test.holds(Some(int.value(a).cmp(&int.value(b))));
        return Ok(());
    }
    let dwords = inst.dst_dwords(wave.gpu, 0);
    if info.has(Flags::WRITES_EXEC) {
        let old = wave.scalar(Operand::EXEC, dwords);
        let Some(new) = bitwise(inst.opcode, a, old) else { return unsupported("this instruction") };
        wave.set_scalar(inst.dst[0], dwords, old);
        wave.set_scalar(Operand::EXEC, dwords, new);
        wave.scc = wave.scalar(Operand::EXEC, dwords) != 0;
        return Ok(());
    }
    let old = if info.has(Flags::TIED) { wave.scalar(inst.dst[0], dwords) } else { 0 };
    let (value, scc) = match arithmetic(inst.opcode, int, [a, b, old], wave.scc) {
        Some((value, scc)) => (value, Some(scc)),
        None => match bitwise(inst.opcode, a, b).or_else(|| other(inst, int, [a, b, old], wave)) {
            Some(value) => (value, None),
            None => return control(inst, a, wave),
        },
    };
    if dwords > 0 {
        wave.set_scalar(inst.dst[0], dwords, value);
    }
    if info.has(Flags::WRITES_SCC) {
        wave.scc = scc.unwrap_or(value & low_bits(32 * u32::from(dwords)) != 0);
    }
    Ok(())
}

pub fn integer(ty: Type, wave: &Wave) -> Int {
    let bits = if ty.is_16_bit() || ty == Type::PkB16 { 16 } else { 32 * u32::from(ty.dwords(wave.gpu)) };
    Int { bits, signed: ty.is_signed() }
}

fn jump(inst: &Inst, target: u64, wave: &mut Wave) {
    let (next, relative) = (wave.pc, wave.pc.wrapping_add_signed(4 * i64::from(inst.imm as i16)));
    let when = |taken: bool| if taken { relative } else { next };
    wave.pc = match inst.opcode {
        O::S_SETPC_B64 | O::S_SWAPPC_B64 => target,
        O::S_CBRANCH_SCC0 => when(!wave.scc),
        O::S_CBRANCH_SCC1 => when(wave.scc),
        O::S_CBRANCH_VCCZ => when(wave.mask(Operand::VCC) == 0),
        O::S_CBRANCH_VCCNZ => when(wave.mask(Operand::VCC) != 0),
        O::S_CBRANCH_EXECZ => when(wave.exec() == 0),
        O::S_CBRANCH_EXECNZ => when(wave.exec() != 0),
        _ => relative,
    };
    match inst.opcode {
        O::S_ENDPGM => wave.state = State::Ended,
        O::S_SWAPPC_B64 | O::S_CALL_B64 => wave.set_scalar(inst.dst[0], 2, next),
        _ => {}
    }
}

/// The operations whose scc is something other than whether the result is not zero.
fn arithmetic(opcode: O, int: Int, [a, b, old]: [u64; 3], scc: bool) -> Option<(u64, bool)> {
    let (x, y, carry) = (int.value(a), int.value(b), i128::from(scc));
    let exact = match opcode {
        O::S_ADD_U32 | O::S_ADD_I32 => x + y,
        O::S_SUB_U32 | O::S_SUB_I32 => x - y,
        O::S_ADDC_U32 => x + y + carry,
        O::S_SUBB_U32 => x - y - carry,
        O::S_ADDK_I32 => int.value(old) + y,
        O::S_LSHL1_ADD_U32 => (x << 1) + y,
        O::S_LSHL2_ADD_U32 => (x << 2) + y,
        O::S_LSHL3_ADD_U32 => (x << 3) + y,
        O::S_LSHL4_ADD_U32 => (x << 4) + y,
        O::S_MIN_I32 | O::S_MIN_U32 => return Some((int.wrap(x.min(y)), x < y)),
        O::S_MAX_I32 | O::S_MAX_U32 => return Some((int.wrap(x.max(y)), x > y)),
        O::S_BITCMP0_B32 | O::S_BITCMP0_B64 => return Some((0, a >> (b % u64::from(int.bits)) & 1 == 0)),
        O::S_BITCMP1_B32 | O::S_BITCMP1_B64 => return Some((0, a >> (b % u64::from(int.bits)) & 1 == 1)),
        _ => return None,
    };
    Some((int.wrap(exact), int.value(int.wrap(exact)) != exact))
}

/// For the `saveexec` forms, `b` is exec.
fn bitwise(opcode: O, a: u64, b: u64) -> Option<u64> {
    Some(match opcode {
        O::S_AND_B32 | O::S_AND_B64 | O::S_AND_SAVEEXEC_B32 | O::S_AND_SAVEEXEC_B64 => a & b,
        O::S_OR_B32 | O::S_OR_B64 | O::S_OR_SAVEEXEC_B32 | O::S_OR_SAVEEXEC_B64 => a | b,
        O::S_XOR_B32 | O::S_XOR_B64 | O::S_XOR_SAVEEXEC_B32 | O::S_XOR_SAVEEXEC_B64 => a ^ b,
        O::S_ANDN2_B32 | O::S_ANDN2_B64 | O::S_ANDN2_SAVEEXEC_B32 | O::S_ANDN2_SAVEEXEC_B64 => a & !b,
        O::S_ORN2_B32 | O::S_ORN2_B64 | O::S_ORN2_SAVEEXEC_B32 | O::S_ORN2_SAVEEXEC_B64 => a | !b,
        O::S_NAND_B32 | O::S_NAND_B64 | O::S_NAND_SAVEEXEC_B32 | O::S_NAND_SAVEEXEC_B64 => !(a & b),
        O::S_NOR_B32 | O::S_NOR_B64 | O::S_NOR_SAVEEXEC_B32 | O::S_NOR_SAVEEXEC_B64 => !(a | b),
        O::S_XNOR_B32 | O::S_XNOR_B64 | O::S_XNOR_SAVEEXEC_B32 | O::S_XNOR_SAVEEXEC_B64 => !(a ^ b),
        O::S_ANDN1_SAVEEXEC_B32 | O::S_ANDN1_SAVEEXEC_B64 => !a & b,
        O::S_ORN1_SAVEEXEC_B32 | O::S_ORN1_SAVEEXEC_B64 => !a | b,
        O::S_NOT_B32 | O::S_NOT_B64 => !a,
        _ => return None,
    })
}

/// The remaining operations that give a value. `int` is the type of the first source.
fn other(inst: &Inst, int: Int, [a, b, old]: [u64; 3], wave: &Wave) -> Option<u64> {
    let result_bits = 32 * u32::from(inst.dst_dwords(wave.gpu, 0)).max(1);
    let (first_bit, count) = (a as u32 % result_bits, b as u32 % result_bits);
    let (low, high) = (|x: u64| x & 0xffff, |x: u64| x >> 16);
    Some(match inst.opcode {
        O::S_MOV_B32 | O::S_MOV_B64 | O::S_MOVRELS_B32 | O::S_MOVRELS_B64 | O::S_MOVRELD_B32 | O::S_MOVRELD_B64 => a,
        O::S_MOVK_I32 => b,
        O::S_CMOV_B32 | O::S_CMOV_B64 => [old, a][usize::from(wave.scc)],
        O::S_CMOVK_I32 => [old, b][usize::from(wave.scc)],
        O::S_CSELECT_B32 | O::S_CSELECT_B64 => [b, a][usize::from(wave.scc)],
        O::S_GETPC_B64 => wave.pc,
        O::S_LSHL_B32 | O::S_LSHL_B64 => a << count,
        O::S_LSHR_B32 | O::S_LSHR_B64 | O::S_ASHR_I32 | O::S_ASHR_I64 => (int.value(a) >> count) as u64,
        O::S_BFE_U32 | O::S_BFE_I32 | O::S_BFE_U64 | O::S_BFE_I64 => int.extract(a, count, high(b) as u32 & 0x7f),
        O::S_BFM_B32 | O::S_BFM_B64 => low_bits(first_bit) << count,
        O::S_BITSET0_B32 | O::S_BITSET0_B64 => old & !(1 << first_bit),
        O::S_BITSET1_B32 | O::S_BITSET1_B64 => old | 1 << first_bit,
        O::S_MUL_I32 | O::S_MUL_U64 => a.wrapping_mul(b),
        O::S_ADD_NC_U64 => a.wrapping_add(b),
        O::S_SUB_NC_U64 => a.wrapping_sub(b),
        O::S_MULK_I32 => old * b,
        O::S_MUL_HI_U32 | O::S_MUL_HI_I32 => int.mul_high(a, b),
        O::S_ABS_I32 => (a as i32).unsigned_abs().into(),
        O::S_ABSDIFF_I32 => (a as i32).wrapping_sub(b as i32).unsigned_abs().into(),
        O::S_BREV_B32 | O::S_BREV_B64 => int.reverse_bits(a),
        O::S_BCNT0_I32_B32 | O::S_BCNT0_I32_B64 => (int.bits - a.count_ones()).into(),
        O::S_BCNT1_I32_B32 | O::S_BCNT1_I32_B64 => a.count_ones().into(),
        O::S_FF0_I32_B32 | O::S_FF0_I32_B64 => first_set(!a & low_bits(int.bits)),
        O::S_FF1_I32_B32 | O::S_FF1_I32_B64 => first_set(a),
        O::S_FLBIT_I32_B32 | O::S_FLBIT_I32_B64 | O::S_FLBIT_I32 | O::S_FLBIT_I32_I64 => first_from_top(int, a),
        O::S_SEXT_I32_I8 => a as i8 as u64,
        O::S_SEXT_I32_I16 => a as i16 as u64,
        O::S_PACK_LL_B32_B16 => low(a) | low(b) << 16,
        O::S_PACK_LH_B32_B16 => low(a) | high(b) << 16,
        O::S_PACK_HL_B32_B16 => high(a) | low(b) << 16,
        O::S_PACK_HH_B32_B16 => high(a) | high(b) << 16,
        O::S_WQM_B32 | O::S_WQM_B64 => (0..16).map(|quad| 0xf << (4 * quad)).filter(|quad| a & quad != 0).sum(),
        O::S_QUADMASK_B32 | O::S_QUADMASK_B64 => {
            (0..16).map(|quad| u64::from(a >> (4 * quad) & 0xf != 0) << quad).sum()
        }
        O::S_BITREPLICATE_B64_B32 => (0..32).map(|bit| ((a >> bit & 1) * 3) << (2 * bit)).sum(),
        _ => return None,
    })
}

/// The instructions that act on the wave rather than compute.
fn control(inst: &Inst, a: u64, wave: &mut Wave) -> Outcome {
    let set_mode = |wave: &mut Wave, start: u32, width: u32, value: u64| {
        wave.mode.0 = Int::unsigned(32).insert(value, wave.mode.0.into(), start, width) as u32;
    };
    let set_m0 = |wave: &mut Wave, start: u32, width: u32, value: u64| {
        wave.set_scalar(Operand::M0, 1, Int::unsigned(32).insert(value, wave.scalar(Operand::M0, 1), start, width));
    };
    match inst.opcode {
        O::S_BARRIER | O::S_BARRIER_SIGNAL | O::S_BARRIER_SIGNAL_ISFIRST | O::S_BARRIER_WAIT => {
            return barrier(inst, a, wave);
        }
        O::S_TRAP if inst.imm == BREAKPOINT => {}
        O::S_TRAP | O::S_SETHALT | O::S_CODE_END => return fault(FaultKind::Trap, "the kernel has trapped"),
        O::S_GETREG_B32 => {
            let HardwareRegister { id, offset, width } = hardware_register(inst);
            wave.set_scalar(inst.dst[0], 1, read_hardware_register(id, wave)? >> offset & low_bits(width.into()));
        }
        O::S_SETREG_B32 | O::S_SETREG_IMM32_B32 => match hardware_register(inst) {
            HardwareRegister { id: HardwareRegister::MODE, offset, width } => {
                set_mode(wave, offset.into(), width.into(), a)
            }
            HardwareRegister {
                id: id @ (HardwareRegister::FLAT_SCRATCH_LO | HardwareRegister::FLAT_SCRATCH_HI),
                offset: 0,
                width: 32,
            } if wave.gpu.generation == Generation::Gfx10 => {
                wave.set_scalar(Operand::FLAT_SCRATCH.plus((id - HardwareRegister::FLAT_SCRATCH_LO).into()), 1, a);
            }
            _ => return unsupported("a write to this hardware register"),
        },
        O::S_ROUND_MODE => set_mode(wave, Mode::ROUNDING, 4, inst.imm.into()),
        O::S_DENORM_MODE => set_mode(wave, Mode::DENORMALS, 4, inst.imm.into()),
        O::S_SET_GPR_IDX_ON => {
            set_m0(wave, 0, 8, a);
            set_m0(wave, 12, 4, inst.imm.into());
            wave.indexes_vgprs = true;
        }
        O::S_SET_GPR_IDX_IDX => set_m0(wave, 0, 8, a),
        O::S_SET_GPR_IDX_OFF => wave.indexes_vgprs = false,
        O::S_SENDMSG if inst.imm == DEALLOCATE_VGPRS => {}
        // These matter to timing alone, and so to the checks.
        O::S_INCPERFLEVEL
        | O::S_DECPERFLEVEL
        | O::S_TTRACEDATA
        | O::S_TTRACEDATA_IMM
        | O::S_SLEEP_VAR
        | O::S_WAKEUP => {}
        O::S_NOP | O::S_SLEEP | O::S_SETPRIO | O::S_CLAUSE | O::S_DELAY_ALU | O::S_INST_PREFETCH | O::S_ICACHE_INV => {}
        _ if inst.opcode.info().name.starts_with("s_wait") => {}
        _ => return unsupported("this instruction"),
    }
    Ok(())
}

/// `s_barrier` both signals and waits. From gfx12 on these are two steps.
fn barrier(inst: &Inst, signalled: u64, wave: &mut Wave) -> Outcome {
    const WORK_GROUP_BARRIER: u16 = u16::MAX;
    let (signals, waits) = (inst.opcode != O::S_BARRIER_WAIT, inst.opcode.info().src.is_empty());
    let number = if waits { inst.imm as u16 } else { signalled as u16 };
    if inst.opcode != O::S_BARRIER && number != WORK_GROUP_BARRIER {
        return unsupported("barriers other than the work-group's");
    }
    if inst.opcode == O::S_BARRIER_SIGNAL_ISFIRST {
        wave.scc = wave.group_signals <= wave.signals;
    }
    wave.signals += u64::from(signals);
    wave.barrier_waits += u64::from(waits);
    if !(wave.barrier_waits..=wave.barrier_waits + 1).contains(&wave.signals) {
        return fault(FaultKind::Hazard, "a wave must signal the barrier and wait for it in turn");
    }
    if waits {
        wave.state = State::AtBarrier;
    }
    Ok(())
}

fn read_hardware_register(id: u8, wave: &Wave) -> Outcome<u64> {
    const HIGH_CYCLES: u8 = HardwareRegister::SHADER_CYCLES + 1;
    Ok(match (id, wave.gpu.generation) {
        (HardwareRegister::MODE, _) => wave.mode.0.into(),
        (HardwareRegister::MEMORY_BASES, generation) if (Generation::Gfx9..Generation::Gfx12).contains(&generation) => {
            PRIVATE_APERTURE >> 48 | SHARED_APERTURE >> 48 << 16
        }
        (HardwareRegister::SHADER_CYCLES, Generation::Gfx10 | Generation::Gfx11) => wave.clock & low_bits(20),
        (HardwareRegister::SHADER_CYCLES, Generation::Gfx12) => wave.clock & low_bits(32),
        (HIGH_CYCLES, Generation::Gfx12) => wave.clock >> 32,
        _ => return unsupported("a read of this hardware register"),
    })
}

/// The register that `s_getreg_b32` or either form of `s_setreg` names.
pub fn hardware_register(inst: &Inst) -> HardwareRegister {
    HardwareRegister::unpack(if let Form::Setreg(bits) = inst.form { bits } else { inst.imm as u16 })
}
