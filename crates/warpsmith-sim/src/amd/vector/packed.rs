//! The instructions that work on parts of registers: packed pairs, mixed precision, and dot products.

use std::array;

use warpsmith_amdisa::{Class, Flags, Inst, Opcode as O, Options, Type};

use super::float::Math;
use super::integer::distance;
use super::narrow::Narrow;
use super::{Results, Values, apply, apply_signs, compute_float, compute_integer, float_format};
use crate::amd::scalar::integer;
use crate::amd::wave::{Wave, lanes};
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
        O::V_PK_MINIMUM_F16 => O::V_MINIMUM_F16,
        O::V_PK_MAXIMUM_F16 => O::V_MAXIMUM_F16,
        O::V_PK_MINIMUM3_F16 => O::V_MINIMUM3_F16,
        O::V_PK_MAXIMUM3_F16 => O::V_MAXIMUM3_F16,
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
        }
        if info.src[2].ty.is_float() {
            apply_signs(&mut sources[2], Float::Single, false, inst.modifiers.neg & 0b100 != 0);
        }
        dot(inst, sources, wave, results);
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

/// A single-precision multiply-add whose sources and result may each be a half.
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
    let (rounding, name) = (wave.mode.rounding(single), inst.opcode.info().name);
    if name.starts_with("v_mad") {
        let flushed = |x| single.flush(x);
        results.fill(sources, |[a, b, c], _| {
            (single.add(flushed(single.mul(flushed(a), flushed(b), rounding)), flushed(c), rounding), false)
        });
    } else {
        results.fill(sources, |[a, b, c], _| (single.fma(a, b, c, rounding), false));
    }
    if name.ends_with("f32") {
        return Math::new(inst.opcode, Type::F32, Type::F32, wave).finish(inst, &mut results.values);
    }
    apply(&mut results.values, |x| Float::Half.encode(single.to_f64(x), wave.mode.rounding(Float::Half)));
    Math::new(O::V_CVT_F16_F32, Type::F32, Type::F16, wave).finish(inst, &mut results.values);
    let start = if name.contains("mixhi") { 16 } else { 0 };
    for (value, &old) in results.values.iter_mut().zip(wave.row(inst.dst[0])) {
        *value = Int::unsigned(32).insert(*value, old.into(), start, 16);
    }
}

/// `v_qsad` and `v_mqsad`: the distances of the second source from four windows of the first, each a byte further on.
pub fn sliding_distances(inst: &Inst, wave: &mut Wave) {
    let sum = Int::unsigned(8 * u32::from(inst.dst_dwords(wave.gpu, 0)));
    for lane in lanes(wave.exec()) {
        let field = |index: usize, start: u32, length: u32| match inst.src[index] {
            source if source.is(Class::VECTOR) => i128::from(wave.lane_bits(source, lane, start, length)),
            _ => Int::unsigned(64).extract(wave.uniform(inst, index), start, length).into(),
        };
        let masked = inst.opcode != O::V_QSAD_PK_U16_U8;
        let sums = [0, 1, 2, 3]
            .map(|at| distance(field(0, 8 * at, 32), field(1, 0, 32), 8, masked) + field(2, at * sum.bits, sum.bits));
        for (at, exact) in (0..).zip(sums) {
            let value = if inst.has(Options::CLAMP) { sum.saturate(exact) } else { sum.wrap(exact) };
            wave.set_lane_bits(inst.dst[0], lane, at * sum.bits, sum.bits, value);
        }
    }
}

/// The third source plus the products of the elements of the first two.
pub fn dot(inst: &Inst, sources: &[Values; 3], wave: &Wave, results: &mut Results) {
    let info = inst.opcode.info();
    let clamps = inst.has(Options::CLAMP);
    if let (Some(element), Some(sum)) = (float_format(info.src[0].ty), float_format(info.dst[0].ty)) {
        return results.fill(sources, |[a, b, c], _| {
            let product = |start: u32| element.to_f64(a >> start & 0xffff) * element.to_f64(b >> start & 0xffff);
            let value = sum.encode(product(0) + product(16) + sum.to_f64(c), Rounding::Nearest);
            (if clamps { sum.saturate(value) } else { value }, false)
        });
    }
    let mut narrow = info.name.rsplit('_').map(|name| Narrow::named(wave.gpu, name));
    if let (Some(Some(second)), Some(Some(first))) = (narrow.next(), narrow.next()) {
        return results.fill(sources, |[a, b, c], _| {
            let products = [0, 8, 16, 24].map(|start| first.value(a >> start) * second.value(b >> start));
            (Float::Single.encode(products.iter().sum::<f64>() + Float::Single.to_f64(c), Rounding::Nearest), false)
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
