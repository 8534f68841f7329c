//! Integer division by a variable, from a float reciprocal that Newton's method refines (Rodeheffer, "Software Integer
//! Division", 2008).

use warpsmith_ir::{Builder, Flags, IntCond, Op, Rounding, Sign, Type, Value};

use super::wide::{fits_word, words};

const TWO_TO_THE_32: f64 = 4_294_967_296.0;
/// The largest factors that keep the scaled reciprocal below the true one, though it is an ulp off.
const ALMOST_TWO_TO_THE_32: u128 = 0x4f7f_fffe;
const ALMOST_TWO_TO_THE_64: u128 = 0x5f7f_fffc;

pub(super) fn divide(b: &mut Builder, sign: Sign, wants_remainder: bool, x: Value, y: Value) -> Value {
    let (ty, unsigned) = (b.ty(x), if wants_remainder { Op::Rem(Sign::Unsigned) } else { Op::Div(Sign::Unsigned) });
    if ty == Type::I64 && fits_word(b, x) && fits_word(b, y) {
        let [x, y] = [x, y].map(|value| b.zresize(Type::I32, value));
        let narrow = b.binary(unsigned, x, y);
        return b.zresize(ty, narrow);
    }
    if sign == Sign::Unsigned {
        return by_reciprocal(b, wants_remainder, x, y);
    }
    let [dividend, divisor] = [x, y].map(|value| b.unary(Op::Abs, value));
    let magnitude = b.binary(unsigned, dividend, divisor);
    let signs = if wants_remainder { x } else { b.xor(x, y) };
    let fill = b.ashr(signs, ty.bits() - 1);
    let flipped = b.xor(magnitude, fill);
    b.sub(flipped, fill)
}

fn by_reciprocal(b: &mut Builder, wants_remainder: bool, x: Value, y: Value) -> Value {
    let (high, negated) = (Op::MulHigh(Sign::Unsigned), b.sub_from(0, y));
    let mut inverse = estimate(b, y);
    for _ in 0..b.ty(x).bits() / 32 {
        let error = b.mul(negated, inverse);
        let step = b.binary(high, inverse, error);
        inverse = b.add(inverse, step);
    }
    // The quotient is now too small by two at most.
    let mut quotient = b.binary(high, x, inverse);
    let taken = b.mul(quotient, y);
    let mut remainder = b.sub(x, taken);
    for _ in 0..2 {
        let (fits, more, less) =
            (b.icmp(IntCond::Ge(Sign::Unsigned), remainder, y), b.add(quotient, 1), b.sub(remainder, y));
        (quotient, remainder) = (b.select(fits, more, quotient), b.select(fits, less, remainder));
    }
    if wants_remainder { remainder } else { quotient }
}

/// A little less than `2^bits / y`.
fn estimate(b: &mut Builder, y: Value) -> Value {
    let to_float = |b: &mut Builder, word| b.op(Op::IntToFloat(Sign::Unsigned), Type::F32, &[word]);
    let to_word = |b: &mut Builder, float| b.op(Op::FloatToInt(Sign::Unsigned), Type::I32, &[float]);
    let scaled_reciprocal = |b: &mut Builder, float, scale| {
        let (one, scale) = (b.literal(Type::F32, 1.0), b.constant(Type::F32, scale));
        let reciprocal = b.flagged(Op::FDiv, Type::F32, Flags::AFN, &[one, float]);
        b.fmul(reciprocal, scale)
    };
    if b.ty(y) == Type::I32 {
        let float = to_float(b, y);
        let inverse = scaled_reciprocal(b, float, ALMOST_TWO_TO_THE_32);
        return to_word(b, inverse);
    }
    let [low, high] = words(b, y).map(|word| to_float(b, word));
    let float = b.fma(high, TWO_TO_THE_32, low);
    let inverse = scaled_reciprocal(b, float, ALMOST_TWO_TO_THE_64);
    let high = b.fmul(inverse, 1.0 / TWO_TO_THE_32);
    let high = b.unary(Op::Round(Rounding::TowardZero), high);
    let low = b.fma(high, -TWO_TO_THE_32, inverse);
    let words = [low, high].map(|half| to_word(b, half));
    b.pack(Type::I64, &words)
}
