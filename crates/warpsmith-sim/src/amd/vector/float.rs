//! What the floating-point instructions compute in one lane, under the wave's modes.

use std::cmp::Ordering::{self, Greater, Less};
use std::f64::consts::TAU;
use std::num::FpCategory;

use warpsmith_amdisa::{Flags, Generation, Inst, Opcode as O, Options, Type};

use super::{Values, apply, float_format};
use crate::amd::scalar::integer;
use crate::amd::wave::{Mode, Wave};
use crate::arith::{Float, Int, Rounding, low_bits};

/// The first 1201 bits of the fraction of 2/π.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
];
/// The reciprocals and roots of doubles are only estimates, with about this many wrong bits.
const ESTIMATE_ERROR_BITS: u32 = 29;

/// The formats and modes of one instruction.
pub struct Math {
    pub source: Float,
    pub result: Float,
    pub flushes_sources: bool,
    flushes_result: bool,
    /// The integer side of a conversion.
    int: Int,
    rounding: Rounding,
    mode: Mode,
    generation: Generation,
}

impl Math {
    pub fn new(opcode: O, source: Type, result: Type, wave: &Wave) -> Math {
        let int = integer(if source.is_float() { result } else { source }, wave);
        let (source, result) = (float_format(source), float_format(result));
        let (source, result) = (source.or(result).unwrap_or(Float::Single), result.or(source).unwrap_or(Float::Single));
        let (info, mode, generation) = (opcode.info(), wave.mode, wave.gpu.generation);
        let named = |parts: &[&str]| parts.iter().any(|part| info.name[2..].starts_with(part));
        let always_flushes = named(&["mad", "mac"]) || info.has(Flags::TRANSCENDENTAL) && source == Float::Single;
        let selects = named(&["min", "max", "med"]) && generation <= Generation::Gfx8;
        let keeps_sources = selects || named(&["cmp_class", "cmpx_class", "div_fmas"]);
        // The mode for halves exists only where there is arithmetic on them.
        let obeys = |format| format != Float::Half || generation >= Generation::Gfx8;
        Math {
            source,
            result,
            flushes_sources: always_flushes || mode.flushes_sources(source) && obeys(source) && !keeps_sources,
            flushes_result: always_flushes || mode.flushes_results(result) && obeys(result) && !selects,
            int,
            rounding: mode.rounding(result),
            mode,
            generation,
        }
    }

    /// Applies the output modifier, flushes, and clamps.
    pub fn finish(&self, inst: &Inst, values: &mut Values) {
        let format = self.result;
        // The hardware ignores the output modifier where IEEE rules or denormal results are asked for.
        if inst.modifiers.omod != 0 && !self.mode.ieee() && self.flushes_result {
            apply(values, |x| format.scale(x, [0, 1, 2, -1][usize::from(inst.modifiers.omod)]));
        }
        if self.flushes_result {
            apply(values, |x| format.flush(x));
        }
        if inst.has(Options::CLAMP) {
            apply(values, |x| if format.is_nan(x) && !self.mode.clamps_nan() { x } else { format.saturate(x) });
        }
    }

    fn value(&self, x: u64) -> f64 {
        self.source.to_f64(x)
    }

    fn encode(&self, value: f64) -> u64 {
        self.result.encode(value, self.rounding)
    }

    fn unary(&self, x: u64, function: fn(f64) -> f64) -> u64 {
        self.result.encode(function(self.value(x)), Rounding::Nearest)
    }

    fn estimate(&self, x: u64, function: fn(f64) -> f64) -> u64 {
        let result = self.unary(x, function);
        let is_estimate = self.result == Float::Double && self.result.classify(result) == FpCategory::Normal;
        if is_estimate { result & !low_bits(ESTIMATE_ERROR_BITS) } else { result }
    }

    fn add(&self, a: u64, b: u64) -> u64 {
        self.result.add(a, b, self.rounding)
    }

    fn mul(&self, a: u64, b: u64) -> u64 {
        self.result.mul(a, b, self.rounding)
    }

    /// Under IEEE rules a signalling NaN wins, and otherwise a number does.
    fn extreme(&self, a: u64, b: u64, wanted: Ordering) -> u64 {
        let signalling = self.mode.ieee() && (class(self.source, a) == 0 || class(self.source, b) == 0);
        self.source.extreme(a, b, wanted, signalling)
    }

    fn median(&self, [a, b, c]: [u64; 3]) -> u64 {
        let low = self.extreme(a, b, Less);
        if [a, b, c].iter().any(|&x| self.source.is_nan(x)) {
            return self.extreme(low, c, Less);
        }
        self.extreme(low, self.extreme(self.extreme(a, b, Greater), c, Less), Greater)
    }

    fn whole(&self, value: f64) -> u64 {
        self.int.saturate(value as i128)
    }

    fn whole_pair(&self, a: u64, b: u64, int: Int) -> u64 {
        int.saturate(self.value(a) as i128) | int.saturate(self.value(b) as i128) << 16
    }

    /// A NaN wins.
    fn strict(&self, a: u64, b: u64, wanted: Ordering) -> u64 {
        self.source.extreme(a, b, wanted, true)
    }

    /// The face of a cube that a direction points at, the two coordinates on it, and twice the distance.
    fn cube(&self, direction: [u64; 3], wanted: usize) -> u64 {
        let [x, y, z] = direction.map(|bits| self.value(bits));
        let flipped = |by: f64, value: f64| if by < 0.0 { -value } else { value };
        let (axis, major, s, t) = if z.abs() >= x.abs() && z.abs() >= y.abs() {
            (2.0, z, flipped(z, x), -y)
        } else if y.abs() >= x.abs() {
            (1.0, y, x, flipped(y, z))
        } else {
            (0.0, x, flipped(x, -z), -y)
        };
        self.encode([2.0 * axis + f64::from(major < 0.0), s, t, 2.0 * major][wanted])
    }

    /// A function of gfx6 whose infinite results become `limit`.
    fn limited(&self, x: u64, function: fn(f64) -> f64, limit: u64) -> u64 {
        let result = self.estimate(x, function);
        if self.result.abs(result) == self.result.infinity() { self.result.copysign(limit, result) } else { result }
    }

    fn exponent_field(&self, x: u64) -> i32 {
        (self.source.abs(x) >> self.source.fraction_bits()) as i32
    }

    /// The power of two that leaves a fraction from a half to below one; zero where there is none.
    fn exponent(&self, x: u64) -> i32 {
        if !matches!(self.source.classify(x), FpCategory::Normal | FpCategory::Subnormal) {
            return 0;
        }
        let (value, lift) =
            if self.value(x).is_subnormal() { (self.value(x) * 2f64.powi(64), 64) } else { (self.value(x), 0) };
        (value.abs().to_bits() >> 52) as i32 - 1022 - lift
    }

    /// The power of two by which a division's operands are brought into range.
    fn division_scale(&self) -> i32 {
        if self.source == Float::Single { 64 } else { 128 }
    }

    /// `v_div_scale`: scales `x`, which is one of the other two, so that the steps of a division neither overflow nor
    /// underflow. The flag says that the quotient is scaled too.
    pub fn scale_for_division(&self, [x, denominator, numerator]: [u64; 3]) -> (u64, bool) {
        let (format, scale) = (self.source, self.division_scale());
        let (huge_ratio, tiny_numerator, least_normal) =
            if format == Float::Single { (96, 23, f32::MIN_POSITIVE.into()) } else { (768, 53, f64::MIN_POSITIVE) };
        let (d, n) = (self.value(denominator), self.value(numerator));
        let (tiny_reciprocal, tiny_quotient) = ((1.0 / d).abs() < least_normal, (n / d).abs() < least_normal);
        let only = |operand: u64, power: i32| if x == operand { power } else { 0 };
        let (power, flag) = if d == 0.0 || n == 0.0 {
            return (format.nan(), false);
        } else if self.exponent_field(numerator) - self.exponent_field(denominator) >= huge_ratio {
            (only(denominator, scale), true)
        } else if self.exponent_field(denominator) == 0 {
            (scale, false)
        } else if tiny_reciprocal {
            if tiny_quotient { (only(denominator, -scale), true) } else { (-scale, false) }
        } else if tiny_quotient {
            (only(numerator, scale), true)
        } else {
            (if self.exponent_field(numerator) <= tiny_numerator { scale } else { 0 }, false)
        };
        (format.scale(x, power), flag)
    }

    /// `v_div_fmas`: the last step of a division, which undoes the scaling of its quotient.
    pub fn finish_division(&self, operands: [u64; 3], scaled: bool) -> u64 {
        let direction = if self.value(operands[2]).abs() >= 2.0 { 1 } else { -1 };
        self.result.fma_scaled(operands, if scaled { direction * self.division_scale() } else { 0 }, self.rounding)
    }

    /// `v_div_fixup`: gives the quotient its sign, and replaces it where an operand is special.
    fn fix_quotient(&self, [quotient, denominator, numerator]: [u64; 3]) -> u64 {
        let (format, d, n) = (self.source, self.value(denominator), self.value(numerator));
        if d == 0.0 || n == 0.0 || !d.is_finite() || !n.is_finite() {
            return self.encode(n / d);
        }
        let vanishes = if format == Float::Double { -1075 } else { -150 };
        let magnitude = match self.exponent_field(numerator) - self.exponent_field(denominator) {
            difference if difference < vanishes => 0,
            _ => format.abs(quotient).min(format.infinity()),
        };
        format.copysign(magnitude, denominator ^ numerator)
    }

    /// `v_trig_preop_f64`: 53 bits of 2/π, from where they start to matter for the size of `x`.
    fn two_over_pi(&self, x: u64, segment: u64) -> u64 {
        let exponent = self.exponent_field(x);
        let skipped = (segment as i32 & 31) * 53 + (exponent - 1077).max(0);
        let word = |index: usize| u128::from(TWO_OVER_PI.get(skipped as usize / 64 + index).copied().unwrap_or(0));
        let bits = (word(0) << 64 | word(1)) << (skipped % 64) >> (128 - 53);
        Float::Double.scale((bits as f64).to_bits(), if exponent >= 1968 { 128 } else { 0 } - 53 - skipped)
    }

    fn normalized(&self, x: u64, int: Int) -> u64 {
        let (most, least) = (low_bits(16 - u32::from(int.signed)) as f64, if int.signed { -1.0 } else { 0.0 });
        int.wrap((self.value(x).clamp(least, 1.0) * most).round_ties_even() as i128)
    }
}

/// The bit that stands for `x` in the mask of `v_cmp_class`: two kinds of NaN, then from -∞ to +∞.
pub fn class(format: Float, x: u64) -> u32 {
    let from_zero = match format.classify(x) {
        FpCategory::Nan => return (x >> (format.fraction_bits() - 1) & 1) as u32,
        FpCategory::Zero => 0,
        FpCategory::Subnormal => 1,
        FpCategory::Normal => 2,
        FpCategory::Infinite => 3,
    };
    if format.is_negative(x) { 5 - from_zero } else { 6 + from_zero }
}

type Operation = fn(&Math, [u64; 3]) -> u64;

pub fn operation(opcode: O) -> Option<Operation> {
    let opcode = vector_form(opcode);
    arithmetic(opcode).or_else(|| selection(opcode)).or_else(|| function(opcode)).or_else(|| conversion(opcode))
}

/// The vector instruction that computes what a scalar one does. The formats still follow from the scalar one.
fn vector_form(opcode: O) -> O {
    match opcode {
        O::S_ADD_F16 | O::S_ADD_F32 => O::V_ADD_F32,
        O::S_SUB_F16 | O::S_SUB_F32 => O::V_SUB_F32,
        O::S_MUL_F16 | O::S_MUL_F32 => O::V_MUL_F32,
        O::S_FMAC_F16 | O::S_FMAC_F32 | O::S_FMAAK_F32 | O::S_FMAMK_F32 => O::V_FMA_F32,
        O::S_MIN_F16 | O::S_MIN_F32 => O::V_MIN_F32,
        O::S_MAX_F16 | O::S_MAX_F32 => O::V_MAX_F32,
        O::S_MINIMUM_F16 | O::S_MINIMUM_F32 => O::V_MINIMUM_F32,
        O::S_MAXIMUM_F16 | O::S_MAXIMUM_F32 => O::V_MAXIMUM_F32,
        O::S_CEIL_F16 | O::S_CEIL_F32 => O::V_CEIL_F32,
        O::S_FLOOR_F16 | O::S_FLOOR_F32 => O::V_FLOOR_F32,
        O::S_TRUNC_F16 | O::S_TRUNC_F32 => O::V_TRUNC_F32,
        O::S_RNDNE_F16 | O::S_RNDNE_F32 => O::V_RNDNE_F32,
        O::S_CVT_F16_F32 | O::S_CVT_F32_F16 => O::V_CVT_F32_F16,
        O::S_CVT_F32_I32 | O::S_CVT_F32_U32 => O::V_CVT_F32_I32,
        O::S_CVT_I32_F32 | O::S_CVT_U32_F32 => O::V_CVT_I32_F32,
        O::S_CVT_PK_RTZ_F16_F32 => O::V_CVT_PKRTZ_F16_F32,
        O::V_S_EXP_F16 | O::V_S_EXP_F32 => O::V_EXP_F32,
        O::V_S_LOG_F16 | O::V_S_LOG_F32 => O::V_LOG_F32,
        O::V_S_RCP_F16 | O::V_S_RCP_F32 => O::V_RCP_F32,
        O::V_S_RSQ_F16 | O::V_S_RSQ_F32 => O::V_RSQ_F32,
        O::V_S_SQRT_F16 | O::V_S_SQRT_F32 => O::V_SQRT_F32,
        _ => opcode,
    }
}

/// An accumulator is the third source.
fn arithmetic(opcode: O) -> Option<Operation> {
    Some(match opcode {
        O::V_ADD_F16 | O::V_ADD_F32 | O::V_ADD_F64 => |m, [a, b, _]| m.add(a, b),
        O::V_SUB_F16 | O::V_SUB_F32 => |m, [a, b, _]| m.add(a, m.source.neg(b)),
        O::V_SUBREV_F16 | O::V_SUBREV_F32 => |m, [a, b, _]| m.add(b, m.source.neg(a)),
        O::V_MUL_F16 | O::V_MUL_F32 | O::V_MUL_F64 => |m, [a, b, _]| m.mul(a, b),
        O::V_MUL_LEGACY_F32 => |m, [a, b, _]| if m.value(a) == 0.0 || m.value(b) == 0.0 { 0 } else { m.mul(a, b) },
        O::V_FMA_F16
        | O::V_FMA_LEGACY_F16
        | O::V_FMA_F32
        | O::V_FMA_F64
        | O::V_FMAC_F16
        | O::V_FMAC_F32
        | O::V_FMAC_F64
        | O::V_FMAAK_F16
        | O::V_FMAAK_F32
        | O::V_FMAMK_F16
        | O::V_FMAMK_F32 => |m, [a, b, c]| m.result.fma(a, b, c, m.rounding),
        O::V_FMA_LEGACY_F32 | O::V_FMAC_LEGACY_F32 => {
            |m, [a, b, c]| if m.value(a) == 0.0 || m.value(b) == 0.0 { c } else { m.result.fma(a, b, c, m.rounding) }
        }
        O::V_MAD_F16
        | O::V_MAD_LEGACY_F16
        | O::V_MAD_F32
        | O::V_MAC_F16
        | O::V_MAC_F32
        | O::V_MADAK_F16
        | O::V_MADAK_F32
        | O::V_MADMK_F16
        | O::V_MADMK_F32 => |m, [a, b, c]| m.add(m.result.flush(m.mul(a, b)), c),
        O::V_DIV_FIXUP_F16 | O::V_DIV_FIXUP_LEGACY_F16 | O::V_DIV_FIXUP_F32 | O::V_DIV_FIXUP_F64 => Math::fix_quotient,
        O::V_LDEXP_F16 => |m, [a, b, _]| m.source.scale(a, (b as i16).into()),
        O::V_LDEXP_F32 | O::V_LDEXP_F64 => |m, [a, b, _]| m.source.scale(a, b as i32),
        O::V_TRIG_PREOP_F64 => |m, [a, b, _]| m.two_over_pi(a, b),
        _ => return None,
    })
}

fn selection(opcode: O) -> Option<Operation> {
    Some(match opcode {
        O::V_MIN_F16 | O::V_MIN_F32 | O::V_MIN_F64 => |m, [a, b, _]| m.extreme(a, b, Less),
        O::V_MAX_F16 | O::V_MAX_F32 | O::V_MAX_F64 => |m, [a, b, _]| m.extreme(a, b, Greater),
        O::V_MIN3_F16 | O::V_MIN3_F32 => |m, [a, b, c]| m.extreme(m.extreme(a, b, Less), c, Less),
        O::V_MAX3_F16 | O::V_MAX3_F32 => |m, [a, b, c]| m.extreme(m.extreme(a, b, Greater), c, Greater),
        O::V_MINMAX_F16 | O::V_MINMAX_F32 => |m, [a, b, c]| m.extreme(m.extreme(a, b, Less), c, Greater),
        O::V_MAXMIN_F16 | O::V_MAXMIN_F32 => |m, [a, b, c]| m.extreme(m.extreme(a, b, Greater), c, Less),
        O::V_MED3_F16 | O::V_MED3_F32 => Math::median,
        O::V_MIN_LEGACY_F32 => |m, [a, b, _]| if m.value(a) < m.value(b) { a } else { b },
        O::V_MAX_LEGACY_F32 => |m, [a, b, _]| if m.value(a) > m.value(b) { a } else { b },
        O::V_MINIMUM_F16 | O::V_MINIMUM_F32 | O::V_MINIMUM_F64 => |m, [a, b, _]| m.strict(a, b, Less),
        O::V_MAXIMUM_F16 | O::V_MAXIMUM_F32 | O::V_MAXIMUM_F64 => |m, [a, b, _]| m.strict(a, b, Greater),
        O::V_MINIMUM3_F16 | O::V_MINIMUM3_F32 => |m, [a, b, c]| m.strict(m.strict(a, b, Less), c, Less),
        O::V_MAXIMUM3_F16 | O::V_MAXIMUM3_F32 => |m, [a, b, c]| m.strict(m.strict(a, b, Greater), c, Greater),
        O::V_MINIMUMMAXIMUM_F16 | O::V_MINIMUMMAXIMUM_F32 => |m, [a, b, c]| m.strict(m.strict(a, b, Less), c, Greater),
        O::V_MAXIMUMMINIMUM_F16 | O::V_MAXIMUMMINIMUM_F32 => |m, [a, b, c]| m.strict(m.strict(a, b, Greater), c, Less),
        _ => return None,
    })
}

fn function(opcode: O) -> Option<Operation> {
    Some(match opcode {
        O::V_TRUNC_F16 | O::V_TRUNC_F32 | O::V_TRUNC_F64 => |m, [a, ..]| m.unary(a, f64::trunc),
        O::V_CEIL_F16 | O::V_CEIL_F32 | O::V_CEIL_F64 => |m, [a, ..]| m.unary(a, f64::ceil),
        O::V_FLOOR_F16 | O::V_FLOOR_F32 | O::V_FLOOR_F64 => |m, [a, ..]| m.unary(a, f64::floor),
        O::V_RNDNE_F16 | O::V_RNDNE_F32 | O::V_RNDNE_F64 => |m, [a, ..]| m.unary(a, f64::round_ties_even),
        O::V_FRACT_F16 | O::V_FRACT_F32 | O::V_FRACT_F64 => |m, [a, ..]| {
            let fraction = m.unary(a, |x| x - x.floor());
            // The result stays below one.
            fraction - u64::from(m.value(fraction) == 1.0)
        },
        O::V_RCP_F16 | O::V_RCP_F32 | O::V_RCP_IFLAG_F32 | O::V_RCP_F64 => |m, [a, ..]| m.estimate(a, f64::recip),
        O::V_RSQ_F16 | O::V_RSQ_F32 | O::V_RSQ_F64 => |m, [a, ..]| m.estimate(a, |x| x.sqrt().recip()),
        O::V_SQRT_F16 | O::V_SQRT_F32 | O::V_SQRT_F64 => |m, [a, ..]| m.estimate(a, f64::sqrt),
        O::V_EXP_F16 | O::V_EXP_F32 => |m, [a, ..]| m.unary(a, f64::exp2),
        O::V_LOG_F16 | O::V_LOG_F32 => |m, [a, ..]| m.unary(a, f64::log2),
        O::V_RCP_LEGACY_F32 => |m, [a, ..]| m.limited(a, f64::recip, 0),
        O::V_RSQ_LEGACY_F32 => |m, [a, ..]| m.limited(a, |x| x.sqrt().recip(), 0),
        O::V_RSQ_CLAMP_F32 | O::V_RSQ_CLAMP_F64 => {
            |m, [a, ..]| m.limited(a, |x| x.sqrt().recip(), m.result.infinity() - 1)
        }
        O::V_LOG_CLAMP_F32 => |m, [a, ..]| m.limited(a, f64::log2, m.result.infinity() - 1),
        O::V_CUBEID_F32 => |m, direction| m.cube(direction, 0),
        O::V_CUBESC_F32 => |m, direction| m.cube(direction, 1),
        O::V_CUBETC_F32 => |m, direction| m.cube(direction, 2),
        O::V_CUBEMA_F32 => |m, direction| m.cube(direction, 3),
        // The argument counts whole turns.
        O::V_SIN_F16 | O::V_SIN_F32 => |m, [a, ..]| m.unary(a, |x| (x % 1.0 * TAU).sin()),
        O::V_COS_F16 | O::V_COS_F32 => |m, [a, ..]| m.unary(a, |x| (x % 1.0 * TAU).cos()),
        O::V_FREXP_MANT_F16 | O::V_FREXP_MANT_F32 | O::V_FREXP_MANT_F64 => |m, [a, ..]| {
            let spoiled = m.generation == Generation::Gfx6 && m.value(a).is_infinite();
            if spoiled { m.source.nan() } else { m.source.scale(a, -m.exponent(a)) }
        },
        O::V_FREXP_EXP_I16_F16 | O::V_FREXP_EXP_I32_F32 | O::V_FREXP_EXP_I32_F64 => |m, [a, ..]| m.exponent(a) as u64,
        _ => return None,
    })
}

fn conversion(opcode: O) -> Option<Operation> {
    Some(match opcode {
        O::V_CVT_F16_F32 | O::V_CVT_F32_F16 | O::V_CVT_F32_F64 | O::V_CVT_F64_F32 => |m, [a, ..]| m.encode(m.value(a)),
        O::V_CVT_F16_I16
        | O::V_CVT_F16_U16
        | O::V_CVT_F32_I32
        | O::V_CVT_F32_U32
        | O::V_CVT_F64_I32
        | O::V_CVT_F64_U32 => |m, [a, ..]| m.result.encode_integer(m.int.value(a), m.rounding),
        O::V_CVT_I16_F16
        | O::V_CVT_U16_F16
        | O::V_CVT_I32_F32
        | O::V_CVT_U32_F32
        | O::V_CVT_I32_F64
        | O::V_CVT_U32_F64 => |m, [a, ..]| m.whole(m.value(a)),
        O::V_CVT_FLR_I32_F32 => |m, [a, ..]| m.whole(m.value(a).floor()),
        O::V_CVT_RPI_I32_F32 => |m, [a, ..]| m.whole((m.value(a) + 0.5).floor()),
        O::V_CVT_F32_UBYTE0 => |m, [a, ..]| m.encode((a as u8).into()),
        O::V_CVT_F32_UBYTE1 => |m, [a, ..]| m.encode(((a >> 8) as u8).into()),
        O::V_CVT_F32_UBYTE2 => |m, [a, ..]| m.encode(((a >> 16) as u8).into()),
        O::V_CVT_F32_UBYTE3 => |m, [a, ..]| m.encode(((a >> 24) as u8).into()),
        O::S_CVT_HI_F32_F16 => |m, [a, ..]| m.encode(Float::Half.to_f64(a >> 16)),
        O::V_CVT_F32_BF16 => |_, [a, ..]| a << 16,
        O::V_CVT_OFF_F32_I4 => |m, [a, ..]| m.encode(Int::signed(4).value(a) as f64 / 16.0),
        O::V_CVT_PK_F16_F32 | O::V_CVT_PK_BF16_F32 => |m, [a, b, _]| m.unary(a, |x| x) | m.unary(b, |x| x) << 16,
        O::V_CVT_PK_I16_F32 => |m, [a, b, _]| m.whole_pair(a, b, Int::signed(16)),
        O::V_CVT_PK_U16_F32 => |m, [a, b, _]| m.whole_pair(a, b, Int::unsigned(16)),
        O::V_CVT_PK_U8_F32 => |m, [a, byte, old]| {
            let value = Int::unsigned(8).saturate(m.value(a).round_ties_even() as i128);
            Int::unsigned(32).insert(value, old, 8 * (byte as u32 % 4), 8)
        },
        O::V_PACK_B32_F16 => |_, [a, b, _]| a | b << 16,
        O::V_CVT_PKRTZ_F16_F32 => |m, [a, b, _]| {
            let half = |x| Float::Half.encode(m.value(x), Rounding::TowardZero);
            half(a) | half(b) << 16
        },
        O::V_CVT_PKNORM_I16_F16 | O::V_CVT_PKNORM_I16_F32 => {
            |m, [a, b, _]| m.normalized(a, Int::signed(16)) | m.normalized(b, Int::signed(16)) << 16
        }
        O::V_CVT_PKNORM_U16_F16 | O::V_CVT_PKNORM_U16_F32 => {
            |m, [a, b, _]| m.normalized(a, Int::unsigned(16)) | m.normalized(b, Int::unsigned(16)) << 16
        }
        _ => return None,
    })
}
