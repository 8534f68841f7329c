//! The vector ALU: gathers an instruction's sources through their modifiers, and writes its results under exec.

pub mod exchange;
mod float;
pub mod integer;
mod matrix;
mod narrow;
mod packed;

use std::array;
use std::ops::{Deref, DerefMut};

use warpsmith_amdisa::{Class, Flags, Form, Format, Inst, Modifiers, Opcode, Operand, Options, Sdwa, Type, Unused};

use self::float::Math;
use self::narrow::Conversion;
use super::scalar::integer;
use super::step::Step;
use super::wave::{LANES, Wave, lanes};
use super::{Outcome, unsupported};
use crate::Kind;
use crate::arith::integer::look_up_bits;
use crate::arith::{Float, Int, low_bits};

/// A value of up to 64 bits for each lane. Only the first `used` matter, so that a sparse wave is cheap.
#[derive(Clone, Copy)]
struct Values {
    lanes: [u64; LANES],
    used: usize,
}

impl Values {
    #[inline]
    fn new(used: usize, value: impl Fn(usize) -> u64) -> Values {
        let mut values = Values { lanes: [0; LANES], used };
        values.iter_mut().enumerate().for_each(|(lane, slot)| *slot = value(lane));
        values
    }
}

impl Deref for Values {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        &self.lanes[..self.used]
    }
}

impl DerefMut for Values {
    fn deref_mut(&mut self) -> &mut [u64] {
        &mut self.lanes[..self.used]
    }
}

/// What an instruction has computed, and not yet written.
struct Results {
    values: Values,
    /// The comparison's outcome or the carry.
    mask: u64,
    /// The lanes to write.
    active: u64,
}

pub fn float_format(ty: Type) -> Option<Float> {
    match ty {
        Type::F16 | Type::PkF16 => Some(Float::Half),
        Type::Bf16 | Type::PkBf16 => Some(Float::Brain),
        Type::F32 | Type::PkF32 => Some(Float::Single),
        Type::F64 => Some(Float::Double),
        _ => None,
    }
}

pub fn execute(step: &Step, wave: &mut Wave) -> Outcome {
    let inst = &step.inst;
    if step.info.has(Flags::MATRIX) {
        return matrix::multiply(inst, wave);
    }
    if step.info.has(Flags::CROSS_LANE | Flags::SWAPS) {
        return exchange::execute(inst, wave);
    }
    if inst.opcode == Opcode::V_NOP {
        return Ok(());
    }
    if step.info.has(Flags::IGNORES_EXEC) {
        return compute_uniform(inst, wave);
    }
    if matches!(inst.opcode, Opcode::V_QSAD_PK_U16_U8 | Opcode::V_MQSAD_PK_U16_U8 | Opcode::V_MQSAD_U32_U8) {
        packed::sliding_distances(inst, wave);
        return Ok(());
    }
    if step.kind == Kind::Convert
        && let Some(conversion) = Conversion::of(inst, wave.gpu)
    {
        return conversion.execute(inst, wave);
    }
    let reads_other_lanes = matches!(inst.form, Form::Dpp(_) | Form::Dpp8 { .. });
    let used = if reads_other_lanes { LANES } else { LANES - wave.exec().leading_zeros() as usize };
    let blank = || Results { values: Values::new(used, |_| 0), mask: 0, active: 0 };
    let mut results = blank();
    compute(inst, wave, &mut results)?;
    if let Some(partner) = &step.partner {
        let mut results = blank();
        compute(partner, wave, &mut results)?;
        write(partner, &results, wave);
    }
    write(inst, &results, wave);
    Ok(())
}

/// A floating-point instruction whose sources and result are scalar. It computes as one lane of the vector unit does.
pub fn compute_uniform(inst: &Inst, wave: &mut Wave) -> Outcome {
    let info = inst.opcode.info();
    let mut sources = array::from_fn(|index| Values::new(1, |_| wave.uniform(inst, index)));
    if info.has(Flags::TIED) {
        sources[2][0] = wave.scalar(inst.dst[0], 1);
    }
    for (index, (param, values)) in info.src.iter().chain(info.dst).zip(&mut sources).enumerate() {
        modify(inst, index, param.ty, values);
    }
    let mut results = Results { values: Values::new(1, |_| 0), mask: 0, active: 1 };
    compute_float(inst, &mut sources, wave, &mut results)?;
    match info.test {
        Some(_) => wave.scc = results.mask != 0,
        None => wave.set_scalar(inst.dst[0], 1, results.values[0]),
    }
    Ok(())
}

/// Fills in a source's bits, before any modifier.
fn read_source(inst: &Inst, index: usize, ty: Type, wave: &Wave, values: &mut Values) {
    let source = inst.src[index];
    if ty == Type::Mask {
        let mask = wave.uniform(inst, index);
        values.iter_mut().enumerate().for_each(|(lane, value)| *value = mask >> lane & 1);
    } else if source.is(Class::VECTOR) {
        read_registers(source, ty, wave, values);
    } else {
        values.fill(uniform_source(inst, index, wave));
    }
}

/// As [`Wave::uniform`], but with the high half of a literal, which `op_sel` can reach.
fn uniform_source(inst: &Inst, index: usize, wave: &Wave) -> u64 {
    let is_half = inst.opcode.info().src[index].ty.is_16_bit();
    if is_half && inst.src[index] == Operand::LITERAL { inst.imm.into() } else { wave.uniform(inst, index) }
}

fn read_registers(first: Operand, ty: Type, wave: &Wave, values: &mut Values) {
    values.iter_mut().zip(wave.row(first)).for_each(|(value, &low)| *value = low.into());
    if ty.dwords(wave.gpu) == 2 {
        values.iter_mut().zip(wave.row(first.plus(1))).for_each(|(value, &high)| *value |= u64::from(high) << 32);
    }
}

fn apply(values: &mut Values, change: impl Fn(u64) -> u64) {
    values.iter_mut().for_each(|value| *value = change(*value));
}

fn apply_signs(values: &mut Values, format: Float, abs: bool, neg: bool) {
    if abs || neg {
        apply(values, |x| (if abs { format.abs(x) } else { x }) ^ if neg { format.sign_bit() } else { 0 });
    }
}

/// Applies a source's selection of bytes or halves, and its signs.
fn modify(inst: &Inst, index: usize, ty: Type, values: &mut Values) {
    let has = |mask: u8| mask >> index & 1 != 0;
    if let (Form::Sdwa(sdwa), 0..2) = (inst.form, index) {
        let (start, length) = sdwa.src[index].bits();
        apply(values, |x| Int { bits: 32, signed: has(sdwa.sext) }.extract(x, start, length));
    }
    if ty.is_16_bit() {
        let start = if has(inst.modifiers.op_sel) { 16 } else { 0 };
        apply(values, |x| x >> start & 0xffff);
    }
    let format = float_format(ty).unwrap_or(if ty.is_16_bit() { Float::Half } else { Float::Single });
    apply_signs(values, format, has(inst.modifiers.abs), has(inst.modifiers.neg));
}

fn compute(inst: &Inst, wave: &Wave, results: &mut Results) -> Outcome {
    let info = inst.opcode.info();
    let sources = &mut [results.values; 3];
    for (index, (param, values)) in info.src.iter().zip(sources.iter_mut()).enumerate() {
        read_source(inst, index, param.ty, wave, values);
    }
    results.active = exchange::apply_dpp(inst, wave, &mut sources[0]);
    if inst.opcode.encoding(wave.gpu).is_some_and(|encoding| encoding.format == Format::Vop3p) && info.src.len() > 1 {
        return packed::compute(inst, sources, wave, results);
    }
    for (index, param) in info.src.iter().enumerate() {
        modify(inst, index, param.ty, &mut sources[index]);
    }
    if info.has(Flags::TIED) {
        read_registers(inst.dst[0], info.dst[0].ty, wave, &mut sources[2]);
        if info.dst[0].ty.is_16_bit() {
            let start = if inst.modifiers.op_sel & Modifiers::DST_HIGH != 0 { 16 } else { 0 };
            apply(&mut sources[2], |x| x >> start & 0xffff);
        }
    }
    if info.has(Flags::DOT) {
        packed::dot(inst, sources, wave, results);
        Ok(())
    } else if info.src[0].ty.is_float() || info.dst[0].ty.is_float() {
        compute_float(inst, sources, wave, results)
    } else {
        compute_integer(inst, sources, wave, results)
    }
}

impl Results {
    /// Sets each active lane's value and its bit of the mask.
    #[inline]
    fn fill(&mut self, sources: &[Values; 3], compute: impl Fn([u64; 3], usize) -> (u64, bool)) {
        for lane in lanes(self.active) {
            let (value, flag) = compute([sources[0][lane], sources[1][lane], sources[2][lane]], lane);
            self.values[lane] = value;
            self.mask |= u64::from(flag) << lane;
        }
    }
}

fn compute_integer(inst: &Inst, sources: &[Values; 3], wave: &Wave, results: &mut Results) -> Outcome {
    let info = inst.opcode.info();
    if let Some(test) = info.test {
        let int = integer(info.src[0].ty, wave);
        results.fill(sources, |[a, b, _], _| (0, test.holds(Some(int.value(a).cmp(&int.value(b))))));
        return Ok(());
    }
    let int = integer(info.dst[0].ty, wave);
    if let Form::TruthTable(table) = inst.form {
        results.fill(sources, |[a, b, c], _| (look_up_bits(a, b, c, table.into()), false));
    } else if let Some(bits) = integer::bitwise(inst.opcode) {
        results.fill(sources, |operands, lane| (bits(int, operands, lane), false));
    } else if let Some(exact) = integer::arithmetic(inst.opcode) {
        let types: [Int; 3] = array::from_fn(|index| info.src.get(index).map_or(int, |param| integer(param.ty, wave)));
        results.fill(sources, |operands, _| {
            let exact = exact(array::from_fn(|index| types[index].value(operands[index])));
            let value = if inst.has(Options::CLAMP) { int.saturate(exact) } else { int.wrap(exact) };
            (value, int.value(int.wrap(exact)) != exact)
        });
    } else {
        return unsupported("this instruction");
    }
    Ok(())
}

fn compute_float(inst: &Inst, sources: &mut [Values; 3], wave: &Wave, results: &mut Results) -> Outcome {
    let info = inst.opcode.info();
    let result = info.dst.first().map_or(Type::Mask, |param| param.ty);
    let math = Math::new(inst.opcode, info.src[0].ty, result, wave);
    if math.flushes_sources {
        let tied = info.dst.first().filter(|_| info.has(Flags::TIED));
        for (values, _) in sources.iter_mut().zip(info.src.iter().chain(tied)).filter(|(_, param)| param.ty.is_float())
        {
            apply(values, |x| math.source.flush(x));
        }
    }
    let value = |x| math.source.to_f64(x);
    if let Some(test) = info.test {
        results.fill(sources, |[a, b, _], _| (0, test.holds(value(a).partial_cmp(&value(b)))));
    } else if result == Type::Mask {
        results.fill(sources, |[a, classes, _], _| (0, classes >> float::class(math.source, a) & 1 != 0));
    } else if matches!(inst.opcode, Opcode::V_DIV_SCALE_F32 | Opcode::V_DIV_SCALE_F64) {
        results.fill(sources, |operands, _| math.scale_for_division(operands));
    } else if info.has(Flags::READS_VCC) {
        let scaled = wave.mask(Operand::VCC);
        results.fill(sources, |operands, lane| (math.finish_division(operands, scaled >> lane & 1 != 0), false));
    } else if let Some(operation) = float::operation(inst.opcode) {
        results.fill(sources, |operands, _| (operation(&math, operands), false));
    } else {
        return unsupported("this instruction");
    }
    if matches!(result, Type::F16 | Type::F32 | Type::F64) {
        math.finish(inst, &mut results.values);
    }
    Ok(())
}

fn write(inst: &Inst, results: &Results, wave: &mut Wave) {
    let info = inst.opcode.info();
    if let Some(index) = info.dst.iter().position(|param| param.ty == Type::Mask) {
        wave.set_mask(inst.dst[index], results.mask);
        if info.has(Flags::WRITES_EXEC) {
            wave.set_mask(Operand::EXEC, results.mask);
        }
        if index == 0 {
            return;
        }
    }
    let (ty, first) = (info.dst[0].ty, inst.dst[0]);
    let whole = if ty.is_16_bit() { 0xffff } else { u64::MAX };
    let (start, length, unused) = match inst.form {
        Form::Sdwa(Sdwa { dst, unused, .. }) => (dst.bits().0, dst.bits().1, unused),
        _ if !ty.is_16_bit() => (0, 32, Unused::Pad),
        _ if inst.modifiers.op_sel & Modifiers::DST_HIGH != 0 => (16, 16, Unused::Preserve),
        _ => (0, 16, if inst.opcode.keeps_other_half(wave.gpu) { Unused::Preserve } else { Unused::Pad }),
    };
    let kept = if unused == Unused::Preserve { !(low_bits(length) << start) as u32 } else { 0 };
    let (part, row) = (Int { bits: length, signed: unused == Unused::Sext }, wave.row_mut(first));
    for lane in lanes(results.active) {
        row[lane] = row[lane] & kept | (part.value(results.values[lane] & whole) as u32) << start;
    }
    if ty.dwords(wave.gpu) == 2 {
        let row = wave.row_mut(first.plus(1));
        lanes(results.active).for_each(|lane| row[lane] = (results.values[lane] >> 32) as u32);
    }
}
