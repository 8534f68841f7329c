//! Roots, exponentials and logarithms of `float`. The instructions are within an ulp, but know no denormals.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use warpsmith_ir::{Builder, Flags, FloatCond, MathFn, Op, Rounding, Sign, Type, Value};

use super::bare;

const LEAST_NORMAL: f64 = f32::MIN_POSITIVE as f64;

/// `x * 2^power` where the condition holds, and `x` elsewhere.
fn scale_if(b: &mut Builder, condition: Value, x: Value, power: i32) -> Value {
    let power = b.select_as(Type::I32, condition, power, 0);
    b.op(Op::Ldexp, Type::F32, &[x, power])
}

pub(super) fn square_root(b: &mut Builder, flags: Flags, x: Value) -> Value {
    // Much below this the residuals would be denormal, and the mode may flush those.
    let is_small = b.fcmp(FloatCond::LT, x, 2f64.powi(-64));
    let x = scale_if(b, is_small, x, 64);
    let estimate = bare(b, Op::Sqrt, x);
    let mut root = estimate;
    // The sign of `x - neighbour * estimate` tells on which side of the midpoint between the two the true root is.
    for (step, cond) in [(-1, FloatCond::LT | FloatCond::EQ), (1, FloatCond::GT)] {
        if !flags.contains(Flags::LOOSE) {
            let bits = b.bits_of(estimate);
            let bits = b.add(bits, step);
            let neighbour = b.bitcast(Type::F32, bits);
            let negated = b.unary(Op::FNeg, neighbour);
            let residual = b.fma(negated, estimate, x);
            let is_nearer = b.fcmp(cond, residual, 0.0);
            root = b.select(is_nearer, neighbour, root);
        }
    }
    scale_if(b, is_small, root, -32)
}

pub(super) fn elementary(b: &mut Builder, function: MathFn, x: Value) -> Option<Value> {
    Some(match function {
        MathFn::Exp2 => {
            let is_small = b.fcmp(FloatCond::LT, x, -126.0);
            let lift = b.select_as(Type::F32, is_small, 64.0, 0.0);
            let lifted = b.fadd(x, lift);
            let power = bare(b, Op::Math(MathFn::Exp2), lifted);
            scale_if(b, is_small, power, -64)
        }
        MathFn::Log2 => {
            let is_small = b.fcmp(FloatCond::LT, x, LEAST_NORMAL);
            let lifted = scale_if(b, is_small, x, 32);
            let (log, lift) = (bare(b, Op::Math(MathFn::Log2), lifted), b.select_as(Type::F32, is_small, 32.0, 0.0));
            b.fsub(log, lift)
        }
        MathFn::Exp => exponential(b, x, LOG2_E),
        MathFn::Exp10 => exponential(b, x, LOG2_10),
        MathFn::Log => logarithm(b, x, LN_2),
        MathFn::Log10 => logarithm(b, x, LOG10_2),
        MathFn::Sin | MathFn::Cos => return None,
    })
}

/// `x * factor`, as the nearest `float` and what that leaves over.
fn precise_product(b: &mut Builder, x: Value, factor: f64) -> (Value, Value) {
    let leading = f64::from(factor as f32);
    let high = b.fmul(x, leading);
    let negated = b.unary(Op::FNeg, high);
    let low = b.fma(x, leading, negated);
    (high, b.fma(x, factor - leading, low))
}

fn exponential(b: &mut Builder, x: Value, log2_of_base: f64) -> Value {
    let (high, low) = precise_product(b, x, log2_of_base);
    let whole = b.unary(Op::Round(Rounding::NearestEven), high);
    let fraction = b.fsub(high, whole);
    let fraction = b.fadd(fraction, low);
    let args = [bare(b, Op::Math(MathFn::Exp2), fraction), b.op(Op::FloatToInt(Sign::Signed), Type::I32, &[whole])];
    let power = b.op(Op::Ldexp, Type::F32, &args);
    [(FloatCond::LT, -160.0, 0.0), (FloatCond::GT, 130.0, f64::INFINITY)].into_iter().fold(
        power,
        |power, (cond, limit, beyond)| {
            let is_outside = b.fcmp(cond, high, limit);
            b.select(is_outside, beyond, power)
        },
    )
}

fn logarithm(b: &mut Builder, x: Value, log_of_two: f64) -> Value {
    let log2 = b.unary(Op::Math(MathFn::Log2), x);
    let (high, low) = precise_product(b, log2, log_of_two);
    let (sum, size) = (b.fadd(high, low), b.unary(Op::FAbs, log2));
    let is_finite = b.fcmp(FloatCond::LT, size, f64::INFINITY);
    b.select(is_finite, sum, log2)
}
