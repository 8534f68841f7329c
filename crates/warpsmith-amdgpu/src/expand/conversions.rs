//! Conversions between floats and integers of other widths than 32 bits. Each rounds once.

use warpsmith_ir::{Builder, FloatCond, IntCond, Op, Rounding, Sign, Type, Value};

use super::wide::{fits_word, words};

const TWO_TO_THE_32: f64 = 4_294_967_296.0;

pub(super) fn to_integer(b: &mut Builder, sign: Sign, ty: Type, x: Value) -> Option<Value> {
    let from = b.ty(x);
    if from.bits() == 16 {
        let float = b.op(Op::FloatExtend, Type::F32, &[x]);
        return Some(b.op(Op::FloatToInt(sign), ty, &[float]));
    }
    if ty.bits() < 32 {
        let word = b.op(Op::FloatToInt(Sign::Signed), Type::I32, &[x]);
        return Some(b.zresize(ty, word));
    }
    // The low word of a negative `float` could need more bits than it has, so the sign is put back at the end.
    let whole = b.unary(Op::Round(Rounding::TowardZero), x);
    let by_magnitude = sign == Sign::Signed && from == Type::F32;
    let number = if by_magnitude { b.unary(Op::FAbs, whole) } else { whole };
    let high = b.fmul(number, 1.0 / TWO_TO_THE_32);
    let high = b.unary(Op::Round(Rounding::Down), high);
    let low = b.fma(high, -TWO_TO_THE_32, number);
    let halves = [(low, Sign::Unsigned), (high, if by_magnitude { Sign::Unsigned } else { sign })];
    let words = halves.map(|(half, sign)| b.op(Op::FloatToInt(sign), Type::I32, &[half]));
    let integer = b.pack(ty, &words);
    if !by_magnitude {
        return Some(integer);
    }
    let (is_negative, negated) = (b.fcmp(FloatCond::LT, x, 0.0), b.sub_from(0, integer));
    Some(b.select(is_negative, negated, integer))
}

pub(super) fn to_float(b: &mut Builder, sign: Sign, ty: Type, x: Value) -> Option<Value> {
    Some(match (b.ty(x), ty) {
        (Type::I1, _) => return None,
        (Type::I16, _) => {
            let word = b.resize(sign, Type::I32, x);
            b.op(Op::IntToFloat(sign), ty, &[word])
        }
        (_, Type::BF16) => return None,
        // What is finite as a `half` is exact as a `float`.
        (_, Type::F16) => {
            let float = b.op(Op::IntToFloat(sign), Type::F32, &[x]);
            b.op(Op::FloatTrunc, ty, &[float])
        }
        _ if fits_word(b, x) => {
            let word = b.zresize(Type::I32, x);
            b.op(Op::IntToFloat(Sign::Unsigned), ty, &[word])
        }
        (_, Type::F64) => {
            let [low, high] = words(b, x);
            let (low, high) =
                (b.op(Op::IntToFloat(Sign::Unsigned), ty, &[low]), b.op(Op::IntToFloat(sign), ty, &[high]));
            b.fma(high, TWO_TO_THE_32, low)
        }
        _ => wide_to_float(b, sign, x),
    })
}

/// Converts the leading 32 bits, the last of which is set if any bit is dropped.
fn wide_to_float(b: &mut Builder, sign: Sign, x: Value) -> Value {
    let magnitude = if sign == Sign::Signed { b.unary(Op::Abs, x) } else { x };
    let top = words(b, magnitude)[1];
    let zeros = b.unary(Op::LeadingZeros, top);
    let raised = b.op(Op::Shl, Type::I64, &[magnitude, zeros]);
    let [dropped, leading] = b.halves(Type::I32, raised);
    let sticky = b.binary(Op::Min(Sign::Unsigned), dropped, 1);
    let leading = b.or(leading, sticky);
    let (float, power) = (b.op(Op::IntToFloat(Sign::Unsigned), Type::F32, &[leading]), b.sub_from(32, zeros));
    let float = b.op(Op::Ldexp, Type::F32, &[float, power]);
    if sign == Sign::Unsigned {
        return float;
    }
    let high = words(b, x)[1];
    let high = b.bitcast(Type::F32, high);
    b.binary(Op::CopySign, float, high)
}

/// For the GPUs that cannot round a `double`: adding 2^52 pushes its fraction out.
pub(super) fn round_double(b: &mut Builder, rounding: Rounding, x: Value) -> Option<Value> {
    const INTEGRAL_FROM: f64 = (1u64 << 52) as f64;
    if rounding == Rounding::NearestAway {
        return None;
    }
    let size = b.unary(Op::FAbs, x);
    let raised = b.fadd(size, INTEGRAL_FROM);
    let mut whole = b.fsub(raised, INTEGRAL_FROM);
    if rounding != Rounding::NearestEven {
        let bits = b.bits_of(x);
        let grows = match rounding {
            Rounding::Down => b.is_negative(bits),
            Rounding::Up => b.icmp(IntCond::Ge(Sign::Signed), bits, 0),
            _ => b.constant(Type::I1, 0),
        };
        let [up, down] = [(FloatCond::LT, 1.0), (FloatCond::GT, -1.0)].map(|(cond, step)| {
            let is_off = b.fcmp(cond, whole, size);
            b.select_as(Type::F64, is_off, step, 0.0)
        });
        let step = b.select(grows, up, down);
        whole = b.fadd(whole, step);
    }
    let (signed, has_fraction) = (b.binary(Op::CopySign, whole, x), b.fcmp(FloatCond::LT, size, INTEGRAL_FROM));
    Some(b.select(has_fraction, signed, x))
}
