//! Intrinsics on floats that are shorthand for a few plain instructions.

use warpsmith_ir::{Builder, Flags, FloatCond, IntCond, MathFn, Op, Result, Rounding, Sign, Type, Value, ValueList};

use super::expansions::Expansion;
use super::{Argument, Cast, Lowering, Operand};
use crate::types::Ty;

impl Lowering<'_> {
    pub(super) fn expand_float(
        &mut self,
        expansion: Expansion,
        flags: Flags,
        result: Ty,
        arguments: &[Argument],
    ) -> Result<Operand> {
        let [x] = self.operands(arguments, 1)?;
        let half = x.ty.with_element(Type::F16);
        if let Expansion::FromHalfBits = expansion {
            let half = self.cast(Cast::Bits, Flags::NONE, x, half)?;
            return self.cast(Cast::Numeric(Op::FloatExtend), Flags::NONE, half, result);
        }
        let ty = self.element_of(x.ty, "a float", Type::is_float)?;
        match expansion {
            Expansion::RoundToInteger(rounding) => {
                let rounded = self.float_op(Op::Round(rounding), flags, [x])?;
                self.cast(Cast::Numeric(Op::FloatToIntSat(Sign::Signed)), Flags::NONE, rounded, result)
            }
            Expansion::FloatClass => {
                let classes = self.constant_integer(self.operands::<2>(arguments, 0)?[1])? as u32;
                Ok(self.lanewise(x.ty.with_element(Type::I1), [x], |b, [x]| is_in_class(b, x, classes)))
            }
            Expansion::Ldexp => {
                let [_, power] = self.operands(arguments, 0)?;
                self.expect_type(power, x.ty.with_element(self.element_of(power.ty, "an integer", Type::is_int)?))?;
                Ok(self.lanewise(x.ty, [x, power], |b, [x, power]| {
                    let power = clamp_to_i32(b, power);
                    b.op(Op::Ldexp, ty, &[x, power])
                }))
            }
            Expansion::PowInt => {
                let (power, flags) = (self.integer(self.operands::<2>(arguments, 0)?[1])?, flags | self.float_flags);
                self.spend(32 * (x.ty.length() * self.b.ty(power).bits()) as usize)?;
                Ok(self.lanewise(x.ty, [x], |b, [x]| raise(b, flags, x, power)))
            }
            Expansion::Modf => self.modf(flags, x, result),
            Expansion::SinCos => {
                let sine = self.float_op(Op::Math(MathFn::Sin), flags, [x])?;
                let cosine = self.float_op(Op::Math(MathFn::Cos), flags, [x])?;
                self.compose(result, &[sine, cosine])
            }
            Expansion::Fence => {
                self.globals[self.b.symbol].outcome.has_fence = true;
                Ok(self.lanewise(x.ty, [x], |b, [x]| b.unary(Op::Freeze, x)))
            }
            Expansion::Frexp => self.frexp(x, result),
            Expansion::ToHalfBits => {
                let half = self.cast(Cast::Numeric(Op::FloatTrunc), Flags::NONE, x, half)?;
                self.cast(Cast::Bits, Flags::NONE, half, result)
            }
            _ => unreachable!("`expand` keeps the others"),
        }
    }

    fn frexp(&mut self, x: Operand, result: Ty) -> Result<Operand> {
        let (fractions, powers): (Vec<_>, Vec<_>) = self.lanes(x).iter().map(|&x| frexp(&mut self.b, x)).unzip();
        let power_type = self.member(result, &[1])?.ty;
        let int = self.element_of(power_type, "an integer", Type::is_int)?;
        let powers: ValueList = powers.iter().map(|&power| self.b.resize(Sign::Signed, int, power)).collect();
        let members = [self.operand(x.ty, &fractions), self.operand(x.ty.with_element(int), &powers)];
        self.compose(result, &members)
    }

    fn modf(&mut self, flags: Flags, x: Operand, result: Ty) -> Result<Operand> {
        let whole = self.float_op(Op::Round(Rounding::TowardZero), flags, [x])?;
        let fraction = self.lanewise(x.ty, [x, whole], |b, [x, whole]| {
            // An infinity has no fraction either.
            let (is_whole, rest) = (b.fcmp(FloatCond::EQ, x, whole), b.fsub(x, whole));
            let rest = b.select(is_whole, 0.0, rest);
            b.binary(Op::CopySign, rest, x)
        });
        self.compose(result, &[fraction, whole])
    }
}

fn clamp_to_i32(b: &mut Builder, mut x: Value) -> Value {
    if b.ty(x).bits() > 32 {
        x = b.binary(Op::Min(Sign::Signed), x, i32::MAX);
        x = b.binary(Op::Max(Sign::Signed), x, i32::MIN);
    }
    b.resize(Sign::Signed, Type::I32, x)
}

/// By repeated squaring. With a constant power, only the products that count are left.
fn raise(b: &mut Builder, flags: Flags, mut square: Value, power: Value) -> Value {
    let (ty, known) = (b.ty(square), b.signed_constant(power).map(i128::unsigned_abs));
    let (one, magnitude) = (b.literal(ty, 1.0), b.unary(Op::Abs, power));
    let mut product = one;
    for bit in 0..known.map_or(b.ty(power).bits(), |magnitude| u128::BITS - magnitude.leading_zeros()) {
        if bit > 0 {
            square = b.flagged(Op::FMul, ty, flags, &[square, square]);
        }
        let digit = b.and(magnitude, 1u128 << bit);
        let is_set = b.icmp(IntCond::Ne, digit, 0);
        let next = if product == one { square } else { b.flagged(Op::FMul, ty, flags, &[product, square]) };
        product = b.select(is_set, next, product);
    }
    let (is_negative, inverse) = (b.is_negative(power), b.flagged(Op::FDiv, ty, flags, &[one, product]));
    b.select(is_negative, inverse, product)
}

/// Each of `llvm.is.fpclass`'s ten classes is a range of bit patterns, the two kinds of NaN once the sign is cleared.
fn is_in_class(b: &mut Builder, x: Value, classes: u32) -> Value {
    const NAN: u32 = 0b11;
    const ALL: u32 = 0x3ff;
    if classes == NAN || classes == ALL - NAN {
        return b.fcmp(if classes == NAN { FloatCond::UNORDERED } else { !FloatCond::UNORDERED }, x, x);
    }
    let ty = b.ty(x);
    let (normal, infinity, sign) = (1 << ty.fraction_bits(), ty.infinity(), ty.sign_bit());
    let quiet = infinity + normal / 2;
    let bits = b.bits_of(x);
    let magnitude = b.and(bits, sign - 1);
    let mut tests = vec![(1, magnitude, infinity + 1..quiet), (2, magnitude, quiet..sign)];
    for (rank, range) in [0..1, 1..normal, normal..infinity, infinity..infinity + 1].into_iter().enumerate() {
        let (positive, negative) = (1 << (6 + rank), 1 << (5 - rank));
        if classes & positive != 0 && classes & negative != 0 {
            tests.push((positive, magnitude, range));
        } else {
            tests.extend([(negative, bits, sign + range.start..sign + range.end), (positive, bits, range)]);
        }
    }
    tests.retain(|(class, ..)| classes & class != 0);
    tests.sort_by_key(|(_, bits, range)| (*bits, range.start));
    tests.dedup_by(|(_, bits, range), (_, earlier_bits, earlier)| {
        let continues = bits == earlier_bits && range.start == earlier.end;
        earlier.end = if continues { range.end } else { earlier.end };
        continues
    });
    let none = b.constant(Type::I1, 0);
    tests.into_iter().fold(none, |found, (_, bits, range)| {
        let distance = b.sub(bits, range.start);
        let is_inside = b.icmp(IntCond::Lt(Sign::Unsigned), distance, range.end - range.start);
        b.or(found, is_inside)
    })
}

/// In integers, so that a mode that flushes denormals cannot disturb it.
fn frexp(b: &mut Builder, x: Value) -> (Value, Value) {
    let ty = b.ty(x);
    let (fraction_bits, exponent_bits) = (ty.fraction_bits(), ty.bits() - 1 - ty.fraction_bits());
    let bits = b.bits_of(x);
    let magnitude = b.and(bits, ty.sign_bit() - 1);
    let zeros = b.unary(Op::LeadingZeros, magnitude);
    let shift = b.binary(Op::SubSat(Sign::Unsigned), zeros, exponent_bits);
    let normalized = b.shl(magnitude, shift);
    let field = b.lshr(normalized, fraction_bits);
    let power = b.sub(field, shift);
    let power = b.sub(power, ty.exponent_bias() - 1);
    let power = b.resize(Sign::Signed, Type::I32, power);

    let fraction = b.and(normalized, (1u128 << fraction_bits) - 1);
    let sign = b.and(bits, ty.sign_bit());
    let fraction = b.or(fraction, sign);
    let fraction = b.or(fraction, ty.encode_float(0.5));
    let fraction = b.bitcast(ty, fraction);
    let below = b.sub(magnitude, 1);
    let is_special = b.icmp(IntCond::Ge(Sign::Unsigned), below, ty.infinity() - 1);
    (b.select(is_special, x, fraction), b.select(is_special, 0, power))
}
