//! Conversions to and from floats that the machine lacks. Each rounds once.

use warpsmith_ir::{Builder, FloatCond, IntCond, Op, Rounding, Sign, Type, Value};

use super::narrow::wrap;
use super::{Legalizer, Machine};

const TWO_TO_THE_64: f64 = (1u128 << 64) as f64;

impl<M: Machine> Legalizer<'_, M> {
    pub(super) fn conversion(&self, b: &mut Builder, inst: Value) -> Value {
        let (op, to, x) = (b[inst].op, b.ty(inst), b.arg(inst, 0));
        let from = b.ty(x);
        let is_narrow = |ty: Type| ty == Type::I1 || (!Self::is_legal(ty) && ty != Type::I128);
        match op {
            Op::FloatExtend if to == Type::F32 => widen_bfloat(b, x),
            Op::FloatTrunc if from == Type::F32 => round_to_bfloat(b, x),
            Op::FloatTrunc => {
                let odd = round_to_odd_float(b, x);
                b.op(op, to, &[odd])
            }
            Op::FloatToIntSat(sign) => saturate(b, sign, to, x),
            Op::FloatToInt(_) if is_narrow(to) => {
                let wide = b.op(op, Self::widened(to), &[x]);
                wrap(b, to, wide)
            }
            Op::FloatToInt(sign) if to == Type::I128 => to_wide_integer(b, sign, x),
            Op::IntToFloat(sign) if from == Type::I1 => {
                b.select_as(to, x, if sign == Sign::Signed { -1.0 } else { 1.0 }, 0.0)
            }
            Op::IntToFloat(sign) if is_narrow(from) => {
                let wide = b.resize(sign, Self::widened(from), x);
                b.op(op, to, &[wide])
            }
            Op::IntToFloat(sign) => from_integer(b, sign, to, x),
            _ => {
                let float = b.op(Op::FloatExtend, Type::F32, &[x]);
                b.op(op, to, &[float])
            }
        }
    }
}

fn widen_bfloat(b: &mut Builder, x: Value) -> Value {
    let half = if b[x].op == Op::Bitcast { b.arg(x, 0) } else { x };
    let unpack = b.definition(half);
    if b[unpack].op != Op::Unpack || b.ty(b.arg(unpack, 0)).bits() != 32 || b.results(unpack).len() != 2 {
        let zero = b.constant(Type::I16, 0);
        return b.pack(Type::F32, &[zero, x]);
    }
    // One instruction takes either half from its word.
    let word = b.bits_of(b.arg(unpack, 0));
    let bits = if half == unpack { b.shl(word, 16) } else { b.and(word, 0xffff_0000u32) };
    b.bitcast(Type::F32, bits)
}

fn round_to_bfloat(b: &mut Builder, x: Value) -> Value {
    const QUIET: u32 = 1 << 22;
    let bits = b.bits_of(x);
    let kept = b.lshr(bits, 16);
    let is_odd = b.and(kept, 1);
    let almost_half = b.add(bits, 0x7fff);
    let (rounded, quiet, is_nan) = (b.add(almost_half, is_odd), b.or(bits, QUIET), b.is_nan(x));
    let bits = b.select(is_nan, quiet, rounded);
    b.unpack(bits, &[Type::I16, Type::BF16])[1]
}

/// Of `nearest` and its neighbour in the direction of `error`, the one whose last bit is set; `nearest` itself if it
/// is exact. Rounding that to a narrower type gives what rounding the exact value would (Boldo and Melquiond, 2008).
pub(super) fn make_odd(b: &mut Builder, nearest: Value, error: Value) -> Value {
    let bits = b.bits_of(nearest);
    let error_bits = b.bits_of(error);
    let signs = [bits, error_bits].map(|bits| b.is_negative(bits));
    let (is_too_large, lower) = (b.xor(signs[0], signs[1]), b.sub(bits, 1));
    let truncated = b.select(is_too_large, lower, bits);
    let odd = b.or(truncated, 1);
    let odd = b.bitcast(b.ty(nearest), odd);
    let is_inexact = b.fcmp(FloatCond::LT | FloatCond::GT, error, 0.0);
    b.select(is_inexact, odd, nearest)
}

fn round_to_odd_float(b: &mut Builder, x: Value) -> Value {
    let nearest = b.op(Op::FloatTrunc, Type::F32, &[x]);
    let back = b.op(Op::FloatExtend, Type::F64, &[nearest]);
    let error = b.fsub(x, back);
    make_odd(b, nearest, error)
}

fn saturate(b: &mut Builder, sign: Sign, ty: Type, x: Value) -> Value {
    let (least, most) = if sign == Sign::Signed { (ty.sign_bit(), ty.sign_bit() - 1) } else { (0, ty.mask()) };
    let beyond = 2f64.powi(most.count_ones() as i32);
    let limits = [
        (FloatCond::GT | FloatCond::EQ, beyond, most),
        (FloatCond::LT | FloatCond::EQ, if sign == Sign::Signed { -beyond } else { 0.0 }, least),
        (FloatCond::UNORDERED, 0.0, 0),
    ];
    let converted = b.op(Op::FloatToInt(sign), ty, &[x]);
    limits.into_iter().fold(converted, |value, (cond, limit, clamped)| {
        let is_outside = b.fcmp(cond, x, limit);
        b.select(is_outside, clamped, value)
    })
}

fn to_wide_integer(b: &mut Builder, sign: Sign, x: Value) -> Value {
    let x = b.convert(Op::FloatExtend, Type::F64, x);
    let magnitude = b.unary(Op::FAbs, x);
    let scaled = b.fmul(magnitude, 1.0 / TWO_TO_THE_64);
    let high = b.unary(Op::Round(Rounding::TowardZero), scaled);
    let low = b.fma(high, -TWO_TO_THE_64, magnitude);
    let halves = [low, high].map(|half| b.op(Op::FloatToInt(Sign::Unsigned), Type::I64, &[half]));
    let whole = b.pack(Type::I128, &halves);
    if sign == Sign::Unsigned {
        return whole;
    }
    let (is_negative, negated) = (b.fcmp(FloatCond::LT, x, 0.0), b.sub_from(0, whole));
    b.select(is_negative, negated, whole)
}

/// Keeps the leading bits, and sets the last of them if any is dropped: that is all that rounding needs to know.
fn from_integer(b: &mut Builder, sign: Sign, to: Type, x: Value) -> Value {
    let from = b.ty(x);
    // A 16-bit result is rounded from a `float` that holds the kept bits exactly.
    let (float, kept) = if to.bits() == 16 { (Type::F32, 24) } else { (to, 64) };
    let magnitude = if sign == Sign::Signed { b.unary(Op::Abs, x) } else { x };
    let zeros = b.unary(Op::LeadingZeros, magnitude);
    let zeros = b.zresize(Type::I32, zeros);
    let spare = b.literal(Type::I32, from.bits().saturating_sub(kept));
    let shift = b.binary(Op::SubSat(Sign::Unsigned), spare, zeros);
    let leading = b.lshr(magnitude, shift);
    let restored = b.shl(leading, shift);
    let is_inexact = b.icmp(IntCond::Ne, restored, magnitude);
    let [leading, sticky] = [leading, is_inexact].map(|bits| b.zresize(Type::I64, bits));
    let leading = b.or(leading, sticky);

    let converted = b.op(Op::IntToFloat(Sign::Unsigned), float, &[leading]);
    let scale = super::float::power_of_two(b, float, shift);
    let mut result = b.fmul(converted, scale);
    if sign == Sign::Signed {
        let (is_negative, negated) = (b.is_negative(x), b.unary(Op::FNeg, result));
        result = b.select(is_negative, negated, result);
    }
    b.convert(Op::FloatTrunc, to, result)
}
