//! Exponentials and logarithms of `float` and `double`: within 2 ulp, or under `afn` from the machine's approximations.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LN_10, LOG2_10, LOG2_E, LOG10_2, LOG10_E};

use warpsmith_ir::{Builder, Flags, FloatCond, MathFn, Op, Rounding, Sign, Type, Value};

use super::float::power_of_two;
use super::trigonometry::sine_or_cosine;
use super::{Legalizer, Machine};

/// A constant as the nearest `double` and what that leaves over.
#[derive(Clone, Copy)]
struct Precise(f64, f64);

impl Precise {
    /// The same for a type that may be narrower.
    fn split(self, ty: Type) -> (f64, f64) {
        let high = ty.decode_float(ty.encode_float(self.0));
        (high, self.0 - high + self.1)
    }
}

struct Base {
    /// The logarithms of the base: to base 2, and the natural one.
    log2: f64,
    ln: f64,
    /// The logarithms to this base: of 2 and of e.
    of_two: Precise,
    of_e: Precise,
}

const ONE: Precise = Precise(1.0, 0.0);
const BASE_E: Base = Base { log2: LOG2_E, ln: 1.0, of_two: Precise(LN_2, 2.319_046_813_846_299_6e-17), of_e: ONE };
const BASE_2: Base = Base { log2: 1.0, ln: LN_2, of_two: ONE, of_e: Precise(LOG2_E, 2.035_527_374_093_103_3e-17) };
const BASE_10: Base = Base {
    log2: LOG2_10,
    ln: LN_10,
    of_two: Precise(LOG10_2, -2.803_728_127_785_170_4e-18),
    of_e: Precise(LOG10_E, 1.098_319_650_216_765e-17),
};

/// Chebyshev fits of `(ln(1 + f) - f) / f²` for `1 + f` from √½ to √2, the highest power first.
/// Their errors are below 4e-8 and 2e-18.
#[rustfmt::skip]
const LOG_FLOAT: &[f64] = &[
    -0.07673641294240952, 0.12722672522068024, -0.13127554953098297, 0.14204855263233185, -0.16626645624637604,
    0.20001234114170074, -0.2500078082084656, 0.3333333134651184, -0.4999999701976776,
];
#[rustfmt::skip]
const LOG_DOUBLE: &[f64] = &[
    0.0225816753481919, -0.0537484649639652, 0.059923758640456556, -0.05177016329933149, 0.05047506895817194,
    -0.054876135532155916, 0.059001086728995816, -0.06258813397201818, 0.066660095080847, -0.07142239652272084,
    0.07692307267345581, -0.0833335904019828, 0.0909091001546041, -0.09999999357772923, 0.11111111078780506,
    -0.12500000009211296, 0.14285714286182802, -0.1666666666659898, 0.1999999999999723, -0.25000000000000194,
    0.33333333333333337, -0.5,
];

impl<M: Machine> Legalizer<'_, M> {
    pub(super) fn math(&self, b: &mut Builder, function: MathFn, flags: Flags, x: Value) -> Value {
        let (native, base) = match function {
            MathFn::Exp => (MathFn::Exp2, BASE_E),
            MathFn::Exp2 => (MathFn::Exp2, BASE_2),
            MathFn::Exp10 => (MathFn::Exp2, BASE_10),
            MathFn::Log => (MathFn::Log2, BASE_E),
            MathFn::Log2 => (MathFn::Log2, BASE_2),
            MathFn::Log10 => (MathFn::Log2, BASE_10),
            MathFn::Sin | MathFn::Cos => return sine_or_cosine(b, function, x),
        };
        let ty = b.ty(x);
        let approximates = flags.contains(Flags::AFN) && self.machine.has(Op::Math(native), ty, ty, flags);
        match (native, approximates) {
            (MathFn::Exp2, true) => {
                let scaled = b.fmul(x, base.log2);
                b.flagged(Op::Math(native), ty, flags, &[scaled])
            }
            (_, true) => {
                let log2 = b.flagged(Op::Math(native), ty, flags, &[x]);
                b.fmul(log2, base.of_two.0)
            }
            (MathFn::Exp2, false) => exponential(b, &base, x),
            (_, false) => logarithm(b, &base, x),
        }
    }
}

/// Horner's rule, for coefficients from the highest power down.
pub(super) fn polynomial(b: &mut Builder, x: Value, mut coefficients: impl Iterator<Item = f64>) -> Value {
    let highest = b.literal(b.ty(x), coefficients.next().unwrap_or(0.0));
    coefficients.fold(highest, |sum, coefficient| b.fma(sum, x, coefficient))
}

/// `x * factor + addend`, the small part of the factor first.
fn precise_fma(b: &mut Builder, x: Value, factor: Precise, addend: Value) -> Value {
    let (high, low) = factor.split(b.ty(x));
    let addend = if low == 0.0 { addend } else { b.fma(x, low, addend) };
    b.fma(x, high, addend)
}

/// `2^n * e^r`, with an integer `n` and `|r| <= ln 2 / 2`, where Taylor's series is short.
fn exponential(b: &mut Builder, base: &Base, mut x: Value) -> Value {
    let ty = b.ty(x);
    // Beyond this the result is zero or infinite. Comparing, unlike taking the minimum, lets a NaN through.
    let limit = f64::from(ty.exponent_bias() + ty.fraction_bits() + 4) / base.log2;
    for (cond, limit) in [(FloatCond::GT, limit), (FloatCond::LT, -limit)] {
        let is_outside = b.fcmp(cond, x, limit);
        x = b.select(is_outside, limit, x);
    }
    let doublings = b.fmul(x, base.log2);
    let n = b.unary(Op::Round(Rounding::NearestEven), doublings);
    // The large part goes first here, as it cancels exactly.
    let (high, low) = base.of_two.split(ty);
    let rest = b.fma(n, -high, x);
    let rest = b.fma(n, -low, rest);
    let r = b.fmul(rest, base.ln);
    let degree = if ty == Type::F32 { 7 } else { 13 };
    let series = polynomial(b, r, (0..=degree).rev().map(|power| 1.0 / (1..=power).product::<u64>() as f64));

    // In two factors, as `2^n` may be no normal number.
    let n = b.op(Op::FloatToInt(Sign::Signed), Type::I32, &[n]);
    let first = b.ashr(n, 1);
    [first, b.sub(n, first)].into_iter().fold(series, |product, power| {
        let factor = power_of_two(b, ty, power);
        b.fmul(product, factor)
    })
}

/// `n * log 2 + log(1 + f)`, for `x = 2^n * (1 + f)` with `1 + f` from √½ to √2.
fn logarithm(b: &mut Builder, base: &Base, x: Value) -> Value {
    let (ty, fraction_bits) = (b.ty(x), b.ty(x).fraction_bits());
    let is_denormal = b.fcmp(FloatCond::LT, x, ty.decode_float(1 << fraction_bits));
    let raised = b.fmul(x, (1u64 << fraction_bits) as f64);
    let normal = b.select(is_denormal, raised, x);
    let bits = b.bits_of(normal);
    let distance = b.sub(bits, ty.encode_float(FRAC_1_SQRT_2));
    let n = b.ashr(distance, fraction_bits);
    let scale = b.shl(n, fraction_bits);
    let near_one = b.sub(bits, scale);
    let near_one = b.bitcast(ty, near_one);
    let f = b.fsub(near_one, 1.0);
    let (n, raised_by) = (b.zresize(Type::I32, n), b.select_as(Type::I32, is_denormal, fraction_bits, 0));
    let n = b.sub(n, raised_by);
    let n = b.op(Op::IntToFloat(Sign::Signed), ty, &[n]);

    let fit = polynomial(b, f, if ty == Type::F32 { LOG_FLOAT } else { LOG_DOUBLE }.iter().copied());
    let (slope, scaled) = (b.fmul(fit, f), b.fmul(f, base.of_e.0));
    let tail = b.fmul(slope, scaled);
    let fraction = precise_fma(b, f, base.of_e, tail);
    let result = precise_fma(b, n, base.of_two, fraction);

    let special_cases = [
        (FloatCond::EQ, f64::INFINITY, f64::INFINITY),
        (FloatCond::EQ, 0.0, f64::NEG_INFINITY),
        (FloatCond::LT | FloatCond::UNORDERED, 0.0, f64::NAN),
    ];
    special_cases.into_iter().fold(result, |result, (cond, input, output)| {
        let is_it = b.fcmp(cond, x, input);
        b.select(is_it, output, result)
    })
}
