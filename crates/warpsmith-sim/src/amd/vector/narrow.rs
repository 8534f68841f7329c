//! Floats of 4, 6 and 8 bits, and the conversions that pack and unpack them.

use warpsmith_amdisa::{Class, Features, Flags, Form, Gpu, Inst, Modifiers};

use super::{float_format, uniform_source};
use crate::amd::wave::{Wave, lanes};
use crate::amd::{Outcome, unsupported};
use crate::arith::{Float, Int, Rounding, low_bits};

/// How a format spends the codes that are no numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Specials {
    /// It has none, and overflow saturates.
    Absent,
    /// One NaN in the place of -0, with a bias that is one higher.
    NegativeZero,
    /// A NaN of each sign, with all other bits set.
    TopCode,
    Ieee,
}

#[derive(Clone, Copy)]
pub struct Narrow {
    pub bits: u32,
    fraction_bits: u32,
    specials: Specials,
}

impl Narrow {
    pub fn named(gpu: Gpu, name: &str) -> Option<Narrow> {
        let eight = |specials| if gpu.has(Features::OCP_FP8) { specials } else { Specials::NegativeZero };
        let (bits, fraction_bits, specials) = match name {
            "fp8" => (8, 3, eight(Specials::TopCode)),
            "bf8" => (8, 2, eight(Specials::Ieee)),
            "fp6" => (6, 3, Specials::Absent),
            "bf6" => (6, 2, Specials::Absent),
            "fp4" => (4, 1, Specials::Absent),
            _ => return None,
        };
        Some(Narrow { bits, fraction_bits, specials })
    }

    fn sign_bit(self) -> u64 {
        1 << (self.bits - 1)
    }

    /// The value of a code without its sign, as if it were a number.
    fn magnitude(self, code: u64) -> f64 {
        let bias = (1 << (self.bits - self.fraction_bits - 2)) - i32::from(self.specials != Specials::NegativeZero);
        let field = code >> self.fraction_bits;
        let significand = code & low_bits(self.fraction_bits) | u64::from(field != 0) << self.fraction_bits;
        significand as f64 * 2f64.powi(field.max(1) as i32 - bias - self.fraction_bits as i32)
    }

    fn largest_code(self) -> u64 {
        self.sign_bit()
            - 1
            - match self.specials {
                Specials::Absent | Specials::NegativeZero => 0,
                Specials::TopCode => 1,
                Specials::Ieee => 1 << self.fraction_bits,
            }
    }

    pub fn value(self, bits: u64) -> f64 {
        let (code, is_negative) = (bits & (self.sign_bit() - 1), bits & self.sign_bit() != 0);
        let magnitude = match self.specials {
            Specials::NegativeZero if code == 0 && is_negative => f64::NAN,
            Specials::Ieee if code == self.largest_code() + 1 => f64::INFINITY,
            _ if code > self.largest_code() => f64::NAN,
            _ => self.magnitude(code),
        };
        if is_negative { -magnitude } else { magnitude }
    }

    /// Rounds to nearest, and a tie to even.
    fn encode(self, value: f64) -> u64 {
        let rounds_to = |&code: &u64| {
            let middle = (self.magnitude(code) + self.magnitude(code + 1)) / 2.0;
            value.abs() < middle || value.abs() == middle && code.is_multiple_of(2)
        };
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        match ((0..=self.largest_code()).find(rounds_to), self.specials) {
            (Some(0), Specials::NegativeZero) => 0,
            (Some(code), _) => sign | code,
            (None, Specials::NegativeZero) => self.sign_bit(),
            (None, Specials::Ieee) if !value.is_nan() => sign | (self.largest_code() + 1),
            (None, _) => sign | (self.sign_bit() - 1),
        }
    }
}

#[derive(Clone, Copy)]
enum Element {
    Wide(Float),
    Narrow(Narrow),
}

impl Element {
    fn named(gpu: Gpu, name: &str) -> Option<Element> {
        Some(match name {
            "f32" => Element::Wide(Float::Single),
            "f16" => Element::Wide(Float::Half),
            "bf16" => Element::Wide(Float::Brain),
            _ => Element::Narrow(Narrow::named(gpu, name)?),
        })
    }

    fn bits(self) -> u32 {
        match self {
            Element::Wide(format) => format.bits(),
            Element::Narrow(format) => format.bits,
        }
    }
}

/// What a name such as `v_cvt_scalef32_pk32_f16_fp6` says.
pub struct Conversion {
    to: Element,
    from: Element,
    count: u32,
    is_scaled: bool,
}

impl Conversion {
    /// `None` unless the instruction converts to or from a narrow float.
    pub fn of(inst: &Inst, gpu: Gpu) -> Option<Conversion> {
        let name = inst.opcode.info().name.strip_prefix("v_cvt_")?;
        let mut parts = name.rsplit('_');
        let (from, to) = (Element::named(gpu, parts.next()?)?, Element::named(gpu, parts.next()?)?);
        let count = match parts.next() {
            Some("pk") => 2,
            Some("pk32" | "2xpk16") => 32,
            _ => 1,
        };
        let conversion = Conversion { to, from, count, is_scaled: name.starts_with("scale") };
        (to.bits().min(from.bits()) <= 8).then_some(conversion)
    }

    pub fn execute(&self, inst: &Inst, wave: &mut Wave) -> Outcome {
        let info = inst.opcode.info();
        if info.name.contains("_sr_") || matches!(inst.form, Form::Dpp(_) | Form::Dpp8 { .. }) {
            return unsupported("stochastic rounding, or DPP in a conversion of narrow floats");
        }
        let start = match inst.modifiers.op_sel {
            _ if info.has(Flags::RESULT_BYTE) => 8 * u32::from(inst.selected_byte()),
            op_sel => 16 * u32::from(op_sel & Modifiers::DST_HIGH != 0),
        };
        for lane in lanes(wave.exec()) {
            let results: Vec<u64> = (0..self.count).map(|item| self.convert(inst, wave, lane, item)).collect();
            for (item, result) in (0..).zip(results) {
                wave.set_lane_bits(inst.dst[0], lane, start + item * self.to.bits(), self.to.bits(), result);
            }
        }
        Ok(())
    }

    fn convert(&self, inst: &Inst, wave: &Wave, lane: usize, item: u32) -> u64 {
        let info = inst.opcode.info();
        let inputs = info.src.len() - usize::from(self.is_scaled);
        let first = match inst.form {
            Form::Sdwa(sdwa) => sdwa.src[0].bits().0,
            _ if info.has(Flags::SOURCE_BYTE) => 8 * u32::from(inst.selected_byte()),
            _ => 16 * u32::from(inst.modifiers.op_sel & 1),
        };
        // Two inputs take turns.
        let (index, start) = (item as usize % inputs, first + item / inputs as u32 * self.from.bits());
        let bits = source_bits(inst, wave, lane, index, start, self.from.bits());
        let value = match self.from {
            Element::Wide(format) => format.to_f64(bits),
            Element::Narrow(format) => format.value(bits),
        };
        let signed = float_format(info.src[index].ty).is_some();
        let value = if signed && inst.modifiers.abs >> index & 1 != 0 { value.abs() } else { value };
        let value = if signed && inst.modifiers.neg >> index & 1 != 0 { -value } else { value };
        // Of a scale only the exponent counts.
        let scale = if self.is_scaled { power_of_two(source_bits(inst, wave, lane, inputs, 23, 8)) } else { 1.0 };
        match self.to {
            Element::Wide(format) => format.encode(value * scale, Rounding::Nearest),
            Element::Narrow(format) => format.encode(value / scale),
        }
    }
}

fn power_of_two(exponent_field: u64) -> f64 {
    if exponent_field == 255 { f64::NAN } else { 2f64.powi(exponent_field as i32 - 127) }
}

fn source_bits(inst: &Inst, wave: &Wave, lane: usize, index: usize, start: u32, length: u32) -> u64 {
    if inst.src[index].is(Class::VECTOR) {
        wave.lane_bits(inst.src[index], lane, start, length)
    } else {
        Int::unsigned(64).extract(uniform_source(inst, index, wave), start, length)
    }
}
