//! Intrinsics that are shorthand for a few plain instructions.

use warpsmith_ir::{Builder, Flags, IntCond, Op, Result, Rounding, Sign, Type, Value, ValueList};

use super::{Argument, Cast, Lowering, Operand};
use crate::types::Ty;

#[derive(Clone, Copy)]
pub enum Expansion {
    /// An addition, subtraction or multiplication that also tells whether it overflowed.
    Overflow(Op, Sign),
    /// -1, 0 or 1.
    Compare(Sign),
    ShiftSat(Sign),
    Rotate(Op),
    ReduceIntegers(Op),
    ReduceFloats(Op),
    RoundToInteger(Rounding),
    FloatClass,
    Ldexp,
    Frexp,
    PointerMask,
    ObjectSize,
    FromHalfBits,
    ToHalfBits,
}

impl Expansion {
    pub(super) fn named(base: &str) -> Option<Self> {
        use Sign::{Signed, Unsigned};
        Some(match base {
            "sadd.with.overflow" => Self::Overflow(Op::Add, Signed),
            "ssub.with.overflow" => Self::Overflow(Op::Sub, Signed),
            "smul.with.overflow" => Self::Overflow(Op::Mul, Signed),
            "uadd.with.overflow" => Self::Overflow(Op::Add, Unsigned),
            "usub.with.overflow" => Self::Overflow(Op::Sub, Unsigned),
            "umul.with.overflow" => Self::Overflow(Op::Mul, Unsigned),
            "scmp" => Self::Compare(Signed),
            "ucmp" => Self::Compare(Unsigned),
            "sshl.sat" => Self::ShiftSat(Signed),
            "ushl.sat" => Self::ShiftSat(Unsigned),
            "vector.reduce.add" => Self::ReduceIntegers(Op::Add),
            "vector.reduce.mul" => Self::ReduceIntegers(Op::Mul),
            "vector.reduce.and" => Self::ReduceIntegers(Op::And),
            "vector.reduce.or" => Self::ReduceIntegers(Op::Or),
            "vector.reduce.xor" => Self::ReduceIntegers(Op::Xor),
            "vector.reduce.smin" => Self::ReduceIntegers(Op::Min(Signed)),
            "vector.reduce.smax" => Self::ReduceIntegers(Op::Max(Signed)),
            "vector.reduce.umin" => Self::ReduceIntegers(Op::Min(Unsigned)),
            "vector.reduce.umax" => Self::ReduceIntegers(Op::Max(Unsigned)),
            "vector.reduce.fadd" => Self::ReduceFloats(Op::FAdd),
            "vector.reduce.fmul" => Self::ReduceFloats(Op::FMul),
            "vector.reduce.fmin" => Self::ReduceFloats(Op::MinNum),
            "vector.reduce.fmax" => Self::ReduceFloats(Op::MaxNum),
            "vector.reduce.fminimum" => Self::ReduceFloats(Op::Minimum),
            "vector.reduce.fmaximum" => Self::ReduceFloats(Op::Maximum),
            "lround" | "llround" => Self::RoundToInteger(Rounding::NearestAway),
            "lrint" | "llrint" => Self::RoundToInteger(Rounding::NearestEven),
            "is.fpclass" => Self::FloatClass,
            "ldexp" => Self::Ldexp,
            "frexp" => Self::Frexp,
            "ptrmask" => Self::PointerMask,
            "objectsize" => Self::ObjectSize,
            "convert.from.fp16" => Self::FromHalfBits,
            "convert.to.fp16" => Self::ToHalfBits,
            _ => return None,
        })
    }
}

impl Lowering<'_> {
    pub(super) fn expand(
        &mut self,
        expansion: Expansion,
        flags: Flags,
        result: Ty,
        arguments: &[Argument],
    ) -> Result<Operand> {
        match expansion {
            Expansion::Overflow(op, sign) => {
                let [x, y] = self.operands(arguments, 0)?;
                let wrapped = self.integer_op(op, Flags::NONE, [x, y])?;
                let flag = self.lanewise(x.ty.with_element(Type::I1), [x, y, wrapped], |b, [x, y, wrapped]| {
                    b.overflowed(op, sign, [x, y], wrapped)
                });
                self.compose(result, &[wrapped, flag])
            }
            Expansion::Compare(sign) => {
                let ([x, y], ty) = (self.operands(arguments, 0)?, self.element_of(result, "an integer", Type::is_int)?);
                let sides = [self.icmp(IntCond::Lt(sign), x, y)?, self.icmp(IntCond::Gt(sign), x, y)?];
                Ok(self.lanewise(x.ty.with_element(ty), sides, |b, [is_less, is_greater]| {
                    let positive = b.zresize(ty, is_greater);
                    b.select(is_less, -1, positive)
                }))
            }
            Expansion::ShiftSat(sign) => {
                let [x, amount] = self.operands(arguments, 0)?;
                let shifted = self.integer_op(Op::Shl, Flags::NONE, [x, amount])?;
                Ok(self.lanewise(x.ty, [x, amount, shifted], |b, args| saturate_shift(b, sign, args)))
            }
            Expansion::Rotate(op) => {
                let [x, amount] = self.operands(arguments, 0)?;
                let (ty, amount) = (self.b.ty(self.integer(x)?), self.integer(amount)?);
                let amount = self.b.zresize(ty, amount);
                self.integer_op(op, Flags::NONE, [x, x, self.scalar(amount)])
            }
            Expansion::ReduceIntegers(op) | Expansion::ReduceFloats(op) => self.reduce(expansion, op, flags, arguments),
            Expansion::PointerMask => {
                let [pointer, mask] = self.operands(arguments, 0)?;
                let ty = self.element_of(pointer.ty, "a pointer", Type::is_pointer)?;
                self.expect_type(mask, pointer.ty.with_element(ty.as_int()))?;
                Ok(self.lanewise(pointer.ty, [pointer, mask], |b, [pointer, mask]| {
                    let bits = b.bits_of(pointer);
                    let masked = b.and(bits, mask);
                    b.bitcast(ty, masked)
                }))
            }
            Expansion::ObjectSize => {
                let [_, wants_least] = self.operands(arguments, 2)?;
                let unknown = if self.constant_integer(wants_least)? == 1 { 0 } else { u128::MAX };
                Ok(self.constant(self.element_of(result, "an integer", Type::is_int)?, unknown))
            }
            _ => self.expand_float(expansion, flags, result, arguments),
        }
    }

    fn expand_float(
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
                self.expect_type(power, x.ty.with_element(Type::I32))?;
                Ok(self.lanewise(x.ty, [x, power], |b, args| b.op(Op::Ldexp, ty, &args)))
            }
            Expansion::Frexp => {
                let (fractions, powers): (Vec<_>, Vec<_>) =
                    self.lanes(x).iter().map(|&x| frexp(&mut self.b, x)).unzip();
                let members = [self.operand(x.ty, &fractions), self.operand(x.ty.with_element(Type::I32), &powers)];
                self.compose(result, &members)
            }
            _ => {
                let half = self.cast(Cast::Numeric(Op::FloatTrunc), Flags::NONE, x, half)?;
                self.cast(Cast::Bits, Flags::NONE, half, result)
            }
        }
    }

    /// In the order of the lanes, which sums and products of floats must keep.
    fn reduce(&mut self, expansion: Expansion, op: Op, flags: Flags, arguments: &[Argument]) -> Result<Operand> {
        let (start, vector) = match op {
            Op::FAdd | Op::FMul => self.operands(arguments, 0).map(|[start, vector]| (Some(start), vector))?,
            _ => (None, self.operands::<1>(arguments, 0)?[0]),
        };
        self.vector_shape(vector)?;
        let lanes: ValueList = self.lanes(vector);
        let operands: Vec<Operand> = start.into_iter().chain(lanes.iter().map(|&lane| self.scalar(lane))).collect();
        operands[1..].iter().try_fold(operands[0], |sum, &next| match expansion {
            Expansion::ReduceFloats(_) => self.float_op(op, flags, [sum, next]),
            _ => self.integer_op(op, Flags::NONE, [sum, next]),
        })
    }
}

fn saturate_shift(b: &mut Builder, sign: Sign, [x, amount, shifted]: [Value; 3]) -> Value {
    let ty = b.ty(x);
    let back = b.binary(Op::Shr(sign), shifted, amount);
    let lost_bits = b.icmp(IntCond::Ne, back, x);
    let limit = match sign {
        Sign::Unsigned => b.literal(ty, -1),
        Sign::Signed => {
            let is_negative = b.is_negative(x);
            b.select_as(ty, is_negative, ty.sign_bit(), ty.sign_bit() - 1)
        }
    };
    b.select(lost_bits, limit, shifted)
}

/// Each of `llvm.is.fpclass`'s ten classes is a range of bit patterns, the two kinds of NaN once the sign is cleared.
fn is_in_class(b: &mut Builder, x: Value, classes: u32) -> Value {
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
    let none = b.constant(Type::I1, 0);
    tests.into_iter().filter(|(class, ..)| classes & class != 0).fold(none, |found, (_, bits, range)| {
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
