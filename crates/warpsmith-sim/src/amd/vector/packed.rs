//! The instructions that work on parts of registers: packed pairs, mixed precision, and dot products.

use std::array;

use warpsmith_amdisa::{Flags, Inst, Opcode as O, Options, Type};

use super::float::Math;
use super::{Results, Values, apply, apply_signs, compute_float, compute_integer, float_format};
use crate::amd::scalar::integer;
use crate::amd::wave::Wave;
use crate::amd::{Outcome, unsupported};
use crate::arith::{Float, Int, Rounding, low_bits};

/// The instruction that a packed one applies to each half.
fn unpacked(opcode: O) -> Option<O> {
    Some(match opcode {
        O::V_PK_ADD_U16 => O::V_ADD_U16,
        O::V_PK_ADD_I16 => O::V_ADD_I16,
        O::V_PK_SUB_U16 => O::V_SUB_U16,
        O::V_PK_SUB_I16 => O::V_SUB_I16,
        O::V_PK_MUL_LO_U16 => O::V_MUL_LO_U16,
        O::V_PK_MAD_U16 => O::V_MAD_U16,
        O::V_PK_MAD_I16 => O::V_MAD_I16,
        O::V_PK_MIN_U16 => O::V_MIN_U16,
        O::V_PK_MIN_I16 => O::V_MIN_I16,
        O::V_PK_MAX_U16 => O::V_MAX_U16,
        O::V_PK_MAX_I16 => O::V_MAX_I16,
        O::V_PK_LSHLREV_B16 => O::V_LSHLREV_B16,
        O::V_PK_LSHRREV_B16 => O::V_LSHRREV_B16,
        O::V_PK_ASHRREV_I16 => O::V_ASHRREV_I16,
        O::V_PK_ADD_F16 => O::V_ADD_F16,
        O::V_PK_MUL_F16 => O::V_MUL_F16,
        O::V_PK_FMA_F16 => O::V_FMA_F16,
        O::V_PK_MIN_F16 => O::V_MIN_F16,
        O::V_PK_MAX_F16 => O::V_MAX_F16,
        O::V_PK_ADD_F32 => O::V_ADD_F32,
        O::V_PK_MUL_F32 => O::V_MUL_F32,
        O::V_PK_FMA_F32 => O::V_FMA_F32,
        _ => return None,
    })
}

/// The sources of the low or the high half of the result.
fn halves(inst: &Inst, sources: &[Values; 3], high: bool) -> [Values; 3] {
    let modifiers = inst.modifiers;
    let (select, neg) = if high { (modifiers.op_sel_hi, modifiers.neg_hi) } else { (modifiers.op_sel, modifiers.neg) };
    let format = float_format(inst.opcode.info().src[0].ty).unwrap_or(Float::Half);
    array::from_fn(|index| {
        let start = u32::from(select >> index & 1) * format.bits();
        let mut values = sources[index];
        apply(&mut values, |x| x >> start & low_bits(format.bits()));
        apply_signs(&mut values, format, false, neg >> index & 1 != 0);
        values
    })
}

/// Any VOP3P instruction but the matrix products. `sources` are without their modifiers.
pub fn compute(inst: &Inst, sources: &mut [Values; 3], wave: &Wave, results: &mut Results) -> Outcome {
    let info = inst.opcode.info();
    if info.has(Flags::MIXED) {
        mixed(inst, sources, wave, results);
    } else if info.has(Flags::DOT) {
        if info.src[0].ty != Type::B32 {
            let [low, high] = [false, true].map(|high| halves(inst, sources, high));
            (0..2).for_each(|index| {
                sources[index] = Values::new(low[index].used, |lane| low[index][lane] | high[index][lane] << 16)
            });
            apply_signs(&mut sources[2], Float::Single, false, inst.modifiers.neg & 0b100 != 0);
        }
        dot(inst, sources, results);
    } else if inst.opcode == O::V_PK_MOV_B32 {
        // Here `op_sel` picks the half of each source, and the first source gives the low result.
        let picked = halves(inst, sources, false);
        results.fill(&picked, |[low, high, _], _| (low | high << 32, false));
    } else {
        let Some(opcode) = unpacked(inst.opcode) else { return unsupported("this instruction") };
        let (half, ty) = (Inst { opcode, ..*inst }, opcode.info().dst[0].ty);
        let (bits, mut packed) = (integer(ty, wave).bits, results.values);
        for (high, shift) in [(false, 0), (true, bits)] {
            let sources = &mut halves(inst, sources, high);
            if ty.is_float() {
                compute_float(&half, sources, wave, results)?
            } else {
                compute_integer(&half, sources, wave, results)?
            }
            packed
                .iter_mut()
                .zip(results.values.iter())
                .for_each(|(both, one)| *both |= (one & low_bits(bits)) << shift);
        }
        results.values = packed;
    }
    Ok(())
}

/// A single-precision `fma` whose sources and result may each be a half.
fn mixed(inst: &Inst, sources: &mut [Values; 3], wave: &Wave, results: &mut Results) {
    let (modifiers, single) = (inst.modifiers, Float::Single);
    for (index, values) in sources.iter_mut().enumerate() {
        let has = |mask: u8| mask >> index & 1 != 0;
        if has(modifiers.op_sel_hi) {
            let start = if has(modifiers.op_sel) { 16 } else { 0 };
            apply(values, |x| single.encode(Float::Half.to_f64(x >> start & 0xffff), Rounding::Nearest));
        } else if let Some(constant) = inst.src[index].value(wave.gpu, Type::F32, inst.imm) {
            values.fill(constant);
        }
        apply_signs(values, single, has(modifiers.abs), has(modifiers.neg));
    }
    results.fill(sources, |[a, b, c], _| (single.fma(a, b, c, wave.mode.rounding(single)), false));
    if inst.opcode == O::V_FMA_MIX_F32 {
        return Math::new(inst.opcode, Type::F32, Type::F32, wave).finish(inst, &mut results.values);
    }
    apply(&mut results.values, |x| Float::Half.encode(single.to_f64(x), wave.mode.rounding(Float::Half)));
    Math::new(inst.opcode, Type::F32, Type::F16, wave).finish(inst, &mut results.values);
    let start = if inst.opcode == O::V_FMA_MIXHI_F16 { 16 } else { 0 };
    for (value, &old) in results.values.iter_mut().zip(wave.row(inst.dst[0])) {
        *value = Int::unsigned(32).insert(*value, old.into(), start, 16);
    }
}

/// The third source plus the products of the elements of the first two.
pub fn dot(inst: &Inst, sources: &[Values; 3], results: &mut Results) {
    let info = inst.opcode.info();
    let clamps = inst.has(Options::CLAMP);
    if let (Some(element), Some(sum)) = (float_format(info.src[0].ty), float_format(info.dst[0].ty)) {
        return results.fill(sources, |[a, b, c], _| {
            let product = |start: u32| element.to_f64(a >> start & 0xffff) * element.to_f64(b >> start & 0xffff);
            let value = sum.encode(product(0) + product(16) + sum.to_f64(c), Rounding::Nearest);
            (if clamps { sum.saturate(value) } else { value }, false)
        });
    }
    // The name ends in the type of the elements; with `iu`, `neg` marks each signed source.
    let (kind, bits) = super::matrix::element_name(info.name);
    let element = |index: u32| Int { bits, signed: kind == "i" || inst.modifiers.neg >> index & 1 != 0 };
    let sum = Int { bits: 32, signed: kind != "u" };
    results.fill(sources, |[a, b, c], _| {
        let products =
            (0..32).step_by(bits as usize).map(|start| element(0).value(a >> start) * element(1).value(b >> start));
        let exact = products.sum::<i128>() + sum.value(c);
        (if clamps { sum.saturate(exact) } else { sum.wrap(exact) }, false)
    });
}
