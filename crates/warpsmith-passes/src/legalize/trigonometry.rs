//! Sines and cosines of `float` and `double`, within 2 ulp for any argument.
//!
//! The significand is multiplied by just those bits of 2/π that decide the quadrant and the angle within it (Payne and
//! Hanek, 1983). There are no branches and no tables in memory.

use std::f64::consts::FRAC_PI_4;

use warpsmith_ir::{Builder, FloatCond, IntCond, MathFn, Op, Sign, Type, Value};

use super::float::decompose;
use super::math::polynomial;

/// The first word is the whole part.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 20] = [
    0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
];
const PI_IN_125_BITS: u128 = 0x6487_ed51_10b4_611a_6263_3145_c06e_0e68;
/// The place in the table of the bit that makes two quadrants of the number one.
const FIRST_BIT: i32 = 62;

pub(super) fn sine_or_cosine(b: &mut Builder, function: MathFn, x: Value) -> Value {
    let (ty, size) = (b.ty(x), b.unary(Op::FAbs, x));
    let (quadrant, angle) = reduce(b, size);
    let is_small = b.fcmp(FloatCond::LT, size, FRAC_PI_4);
    let (quadrant, angle) = (b.select(is_small, 0, quadrant), b.select(is_small, size, angle));
    let quadrant = b.add(quadrant, u32::from(function == MathFn::Cos));

    let square = b.fmul(angle, angle);
    let last = if ty == Type::F32 { 10 } else { 18 };
    let [sine, cosine] = [3u64, 2].map(|first| {
        let term = |power: u64| if power % 4 < 2 { 1.0 } else { -1.0 } / (1..=power).product::<u64>() as f64;
        let powers = (first..=last).rev().filter(|power| power % 2 == first % 2);
        let series = polynomial(b, square, powers.map(term));
        b.fmul(series, square)
    });
    let (sine, cosine) = (b.fma(sine, angle, angle), b.fadd(cosine, 1.0));
    let is_odd = b.zresize(Type::I1, quadrant);
    let value = b.select(is_odd, cosine, sine);

    let half_turn = b.lshr(quadrant, 1);
    let mut is_negative = b.zresize(Type::I1, half_turn);
    if function == MathFn::Sin {
        let bits = b.bits_of(x);
        let is_mirrored = b.is_negative(bits);
        is_negative = b.xor(is_negative, is_mirrored);
    }
    let (negated, is_finite) = (b.unary(Op::FNeg, value), b.fcmp(FloatCond::LT, size, f64::INFINITY));
    let signed = b.select(is_negative, negated, value);
    b.select_as(ty, is_finite, signed, f64::NAN)
}

/// The nearest multiple of π/2, modulo 4, and the distance from it.
fn reduce(b: &mut Builder, size: Value) -> (Value, Value) {
    let (ty, (significand, exponent)) = (b.ty(size), decompose(b, size));
    let start = b.add(exponent, FIRST_BIT - (ty.exponent_bias() + ty.fraction_bits()) as i32);
    let (index, shift) = (b.lshr(start, 6), b.zresize(Type::I64, start));
    let last_index = (FIRST_BIT as u32 + ty.exponent_bias() - ty.fraction_bits()) as usize / 64;
    let word = |b: &mut Builder, skip: usize| {
        let first = b.literal(Type::I64, TWO_OVER_PI[skip]);
        (1..=last_index).fold(first, |word, candidate| {
            let is_it = b.icmp(IntCond::Eq, index, candidate as u32);
            b.select(is_it, TWO_OVER_PI[candidate + skip], word)
        })
    };
    let words: Vec<Value> = (0..if ty == Type::F32 { 3 } else { 4 }).map(|skip| word(b, skip)).collect();
    let window: Vec<Value> = words.windows(2).map(|pair| b.ternary(Op::FunnelLeft, pair[0], pair[1], shift)).collect();

    // Turns, as a fraction of 128 bits.
    let (leading, wide) = (b.pack(Type::I128, &[window[1], window[0]]), b.zresize(Type::I128, significand));
    let mut turns = b.mul(leading, wide);
    if let Some(&last) = window.get(2) {
        let carried = b.binary(Op::MulHigh(Sign::Unsigned), last, significand);
        let carried = b.zresize(Type::I128, carried);
        turns = b.add(turns, carried);
    }
    let rounded = b.add(turns, 1u128 << 125);
    let (quadrant, rest) = (b.lshr(rounded, 126), b.shl(turns, 2));
    // In integers, so that the angle is rounded only once.
    let radians = b.binary(Op::MulHigh(Sign::Signed), rest, PI_IN_125_BITS);
    let radians = b.op(Op::IntToFloat(Sign::Signed), ty, &[radians]);
    (b.zresize(Type::I32, quadrant), b.fmul(radians, 2f64.powi(-126)))
}
