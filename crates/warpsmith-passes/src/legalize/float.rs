//! Floating-point operations that the machine lacks. All are exact, unless a flag or an option allows less.

use warpsmith_ir::{Builder, Flags, FloatCond, IntCond, Op, Rounding, Sign, Type, Value, ValueList};

use super::conversions::make_odd;
use super::{Legalizer, Machine};

impl<M: Machine> Legalizer<'_, M> {
    pub(super) fn float(&self, b: &mut Builder, inst: Value) -> Option<Value> {
        let (op, flags, args) = (b[inst].op, b[inst].flags, b.copy_args(inst));
        let ty = b.ty(args[0]);
        let may_be_inexact = self.rules.inexact_like_llc || flags.contains(Flags::AFN);
        Some(match (op, &args[..]) {
            (Op::FMulAdd, &[x, y, z]) if self.rules.never_fuse => {
                let product = b.fmul(x, y);
                b.fadd(product, z)
            }
            (Op::FMulAdd, _) => b.flagged(Op::Fma, ty, flags, &args),
            (Op::Canonicalize, &[x]) => b.fmul(x, 1.0),
            _ if ty.is_pair() => by_element(b, op, flags, &args),
            (Op::CopySign, &[x, sign]) => copy_sign(b, x, sign),
            (Op::FNeg | Op::FAbs, &[x]) if op == Op::FNeg || ty == Type::BF16 => {
                let bits = b.bits_of(x);
                let bits = if op == Op::FNeg { b.xor(bits, ty.sign_bit()) } else { b.and(bits, !ty.sign_bit()) };
                b.bitcast(ty, bits)
            }
            (Op::Fma, &[x, y, z]) if !may_be_inexact => narrow_fma(b, [x, y, z]),
            _ if ty.bits() == 16 => through_float(b, inst),
            (Op::Minimum | Op::Maximum, &[x, y]) => {
                let number = b.binary(if op == Op::Minimum { Op::MinNum } else { Op::MaxNum }, x, y);
                let is_nan = b.fcmp(FloatCond::UNORDERED, x, y);
                b.select(is_nan, f64::NAN, number)
            }
            (Op::Round(Rounding::NearestAway), &[x]) => round_half_away(b, x),
            (Op::FRem, &[x, y]) if self.rules.inexact_like_llc || flags.contains(Flags::AFN | Flags::NINF) => {
                quick_remainder(b, x, y)
            }
            (Op::FRem, &[x, y]) if may_be_inexact => {
                let (quick, size) = (quick_remainder(b, x, y), b.unary(Op::FAbs, y));
                let is_infinite = b.fcmp(FloatCond::EQ, size, f64::INFINITY);
                b.select(is_infinite, x, quick)
            }
            (Op::FRem, &[x, y]) => remainder(b, x, y),
            (Op::Ldexp, &[x, power]) => ldexp(b, x, power),
            (Op::Math(function), &[x]) => self.math(b, function, flags, x),
            _ => return None,
        })
    }
}

fn by_element(b: &mut Builder, op: Op, flags: Flags, args: &[Value]) -> Value {
    let pair = b.ty(args[0]);
    let halves: Vec<[Value; 2]> = args.iter().map(|&arg| b.halves(pair.element(), arg)).collect();
    let results = [0, 1].map(|index| {
        let args: ValueList = halves.iter().map(|halves| halves[index]).collect();
        b.flagged(op, pair.element(), flags, &args)
    });
    b.pack(pair, &results)
}

/// `float` has more than twice the bits of a 16-bit type, so rounding twice gives the right sum, product, quotient and
/// square root (Figueroa, 1995).
fn through_float(b: &mut Builder, inst: Value) -> Value {
    let (op, ty, flags) = (b[inst].op, b.ty(inst), b[inst].flags);
    let args = b.copy_args(inst);
    let widen = |arg| if b.ty(arg).is_float() { b.op(Op::FloatExtend, Type::F32, &[arg]) } else { arg };
    let args: ValueList = args.into_iter().map(widen).collect();
    let wide = if ty.is_float() { Type::F32 } else { ty };
    let result = b.flagged(op, wide, flags, &args);
    b.convert(Op::FloatTrunc, ty, result)
}

/// In `double` the product is exact. So is the sum of halves wherever it matters; that of bfloats is rounded to odd.
fn narrow_fma(b: &mut Builder, args: [Value; 3]) -> Value {
    let ty = b.ty(args[0]);
    let [x, y, z] = args.map(|arg| b.op(Op::FloatExtend, Type::F64, &[arg]));
    let mut sum = b.fma(x, y, z);
    if ty == Type::BF16 {
        // Knuth's two-sum.
        let product = b.fmul(x, y);
        let z_share = b.fsub(sum, product);
        let product_share = b.fsub(sum, z_share);
        let errors = [b.fsub(product, product_share), b.fsub(z, z_share)];
        let error = b.fadd(errors[0], errors[1]);
        sum = make_odd(b, sum, error);
    }
    b.op(Op::FloatTrunc, ty, &[sum])
}

fn copy_sign(b: &mut Builder, x: Value, mut sign: Value) -> Value {
    // Rounding keeps the sign, so it need not happen.
    if b[sign].op == Op::FloatTrunc {
        sign = b.arg(sign, 0);
    }
    let (ty, sign_type) = (b.ty(x), b.ty(sign));
    let [bits, sign] = [x, sign].map(|value| b.bits_of(value));
    let (magnitude, sign) = (b.and(bits, !ty.sign_bit()), b.and(sign, sign_type.sign_bit()));
    let sign = b.lshr(sign, sign_type.bits() - ty.bits());
    let sign = b.zresize(ty.as_int(), sign);
    let bits = b.or(magnitude, sign);
    b.bitcast(ty, bits)
}

fn round_half_away(b: &mut Builder, x: Value) -> Value {
    let ty = b.ty(x);
    let half = b.literal(ty, 0.5);
    let half = copy_sign(b, half, x);
    let (moved, magnitude) = (b.fadd(x, half), b.unary(Op::FAbs, x));
    // Below a half the sum may round up to one. From 2^p on all numbers are integers, and the sum may be the next.
    let is_small = b.fcmp(FloatCond::LT, magnitude, 0.5);
    let is_large = b.fcmp(FloatCond::GT, magnitude, (1u64 << ty.fraction_bits()) as f64);
    let stays = b.or(is_small, is_large);
    let chosen = b.select(stays, x, moved);
    b.unary(Op::Round(Rounding::TowardZero), chosen)
}

fn quick_remainder(b: &mut Builder, x: Value, y: Value) -> Value {
    let (ty, quotient) = (b.ty(x), b.binary(Op::FDiv, x, y));
    let whole = b.unary(Op::Round(Rounding::TowardZero), quotient);
    let taken = b.flagged(Op::FMul, ty, Flags::CONTRACT, &[whole, y]);
    b.flagged(Op::FSub, ty, Flags::CONTRACT, &[x, taken])
}

/// A magnitude as `significand * 2^(exponent - bias - fraction bits)`, in an `i64` and an `i32`.
pub(super) fn decompose(b: &mut Builder, magnitude: Value) -> (Value, Value) {
    let fraction_bits = b.ty(magnitude).fraction_bits();
    let bits = b.bits_of(magnitude);
    let field = b.lshr(bits, fraction_bits);
    let exponent = b.binary(Op::Max(Sign::Unsigned), field, 1);
    let above_least = b.sub(exponent, 1);
    let excess = b.shl(above_least, fraction_bits);
    let significand = b.sub(bits, excess);
    (b.zresize(Type::I64, significand), b.zresize(Type::I32, exponent))
}

/// Long division of the significands, by as many bits at a time as 64 leave room for.
fn remainder(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let [x_size, y_size] = [x, y].map(|value| b.unary(Op::FAbs, value));
    let ((dividend, x_exponent), (divisor, y_exponent)) = (decompose(b, x_size), decompose(b, y_size));
    let divisor = b.binary(Op::Max(Sign::Unsigned), divisor, 1);
    let distance = b.binary(Op::SubSat(Sign::Unsigned), x_exponent, y_exponent);
    let [rest, _] = b.repeat([dividend, distance], |b, [rest, distance]| {
        let step = b.binary(Op::Min(Sign::Unsigned), distance, 63 - ty.fraction_bits());
        let (shifted, distance) = (b.shl(rest, step), b.sub(distance, step));
        ([b.binary(Op::Rem(Sign::Unsigned), shifted, divisor), distance], b.icmp(IntCond::Ne, distance, 0))
    });
    let rest = b.op(Op::IntToFloat(Sign::Unsigned), ty, &[rest]);
    let power = b.sub(y_exponent, ty.exponent_bias() + ty.fraction_bits());
    let rest = b.op(Op::Ldexp, ty, &[rest, power]);
    let signed = b.binary(Op::CopySign, rest, x);

    let is_small = b.fcmp(FloatCond::LT, x_size, y_size);
    let result = b.select(is_small, x, signed);
    let equal_or_nan = FloatCond::EQ | FloatCond::UNORDERED;
    let faults = [b.fcmp(equal_or_nan, x_size, f64::INFINITY), b.fcmp(equal_or_nan, y, 0.0)];
    let is_undefined = b.or(faults[0], faults[1]);
    b.select(is_undefined, f64::NAN, result)
}

/// For an `i32` within the range of normal exponents.
pub(super) fn power_of_two(b: &mut Builder, ty: Type, power: Value) -> Value {
    let field = b.add(power, ty.exponent_bias());
    let field = b.zresize(ty.as_int(), field);
    let bits = b.shl(field, ty.fraction_bits());
    b.bitcast(ty, bits)
}

/// Three factors reach from any float to any other. A step down stops a significand's width short of the denormals, so
/// that a result which is not zero is rounded only once.
fn ldexp(b: &mut Builder, mut x: Value, mut power: Value) -> Value {
    let ty = b.ty(x);
    let (most, least) = (ty.exponent_bias() as i32, 1 - ty.exponent_bias() as i32);
    for _ in 0..2 {
        let is_low = b.icmp(IntCond::Lt(Sign::Signed), power, least);
        let is_high = b.icmp(IntCond::Gt(Sign::Signed), power, most);
        let step = b.select_as(Type::I32, is_low, least + ty.fraction_bits() as i32 + 1, 0);
        let step = b.select(is_high, most, step);
        let factor = power_of_two(b, ty, step);
        (x, power) = (b.fmul(x, factor), b.sub(power, step));
    }
    let power = b.binary(Op::Min(Sign::Signed), power, most);
    let power = b.binary(Op::Max(Sign::Signed), power, least);
    let factor = power_of_two(b, ty, power);
    b.fmul(x, factor)
}
