//! Intrinsics that are shorthand for a few plain instructions.

use warpsmith_ir::{Builder, Flags, IntCond, Op, Result, Rounding, Sign, Type, Value, ValueList, ensure};

use super::{Argument, Lowering, Operand};
use crate::types::Ty;

#[derive(Clone, Copy)]
pub enum Expansion {
    /// An addition, subtraction or multiplication that also tells whether it overflowed.
    Overflow(Op, Sign),
    /// -1, 0 or 1.
    Compare(Sign),
    ShiftSat(Sign),
    /// A product of fixed-point numbers.
    MulFixed {
        sign: Sign,
        saturates: bool,
    },
    Rotate(Op),
    ReduceIntegers(Op),
    ReduceFloats(Op),
    RoundToInteger(Rounding),
    FloatClass,
    Ldexp,
    Frexp,
    Modf,
    SinCos,
    PowInt,
    /// Keeps the operations on its two sides from being fused.
    Fence,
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
            "smul.fix" => Self::MulFixed { sign: Signed, saturates: false },
            "umul.fix" => Self::MulFixed { sign: Unsigned, saturates: false },
            "smul.fix.sat" => Self::MulFixed { sign: Signed, saturates: true },
            "umul.fix.sat" => Self::MulFixed { sign: Unsigned, saturates: true },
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
            "modf" => Self::Modf,
            "sincos" => Self::SinCos,
            "powi" => Self::PowInt,
            "arithmetic.fence" => Self::Fence,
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
            Expansion::MulFixed { sign, saturates } => {
                let [x, y, scale] = self.operands(arguments, 0)?;
                let (low, scale) = (self.integer_op(Op::Mul, Flags::NONE, [x, y])?, self.constant_integer(scale)?);
                let bits = self.element_of(x.ty, "an integer", Type::is_int)?.bits();
                ensure!(scale <= bits.into(), self.b.loc, "the scale is larger than the width");
                Ok(self.lanewise(x.ty, [x, y, low], |b, args| scale_product(b, sign, saturates, args, scale as u32)))
            }
            Expansion::Rotate(op) => {
                let [x, amount] = self.operands(arguments, 0)?;
                let (ty, amount) = (self.b.ty(self.integer(x)?), self.integer(amount)?);
                let amount = self.b.zresize(ty, amount);
                self.integer_op(op, Flags::NONE, [x, x, self.scalar(amount)])
            }
            Expansion::ReduceIntegers(op) | Expansion::ReduceFloats(op) => self.reduce(expansion, op, flags, arguments),
            Expansion::PointerMask => self.operands(arguments, 0).and_then(|[it, mask]| self.mask_pointer(it, mask)),
            Expansion::ObjectSize => {
                let [_, wants_least] = self.operands(arguments, 2)?;
                let unknown = if self.constant_integer(wants_least)? == 1 { 0 } else { u128::MAX };
                Ok(self.constant(self.element_of(result, "an integer", Type::is_int)?, unknown))
            }
            _ => self.expand_float(expansion, flags, result, arguments),
        }
    }

    /// A narrow mask covers the low bits. Beyond it, it clears an address and leaves a buffer's descriptor.
    fn mask_pointer(&mut self, pointer: Operand, mask: Operand) -> Result<Operand> {
        let ty = self.element_of(pointer.ty, "a pointer", Type::is_pointer)?;
        let narrow = self.element_of(mask.ty, "an integer", Type::is_int)?;
        self.expect_type(mask, pointer.ty.with_element(narrow))?;
        let kept = if ty.bits() > 64 { !narrow.mask() } else { 0 };
        Ok(self.lanewise(pointer.ty, [pointer, mask], |b, [pointer, mask]| {
            let (bits, mask) = (b.bits_of(pointer), b.zresize(ty.as_int(), mask));
            let mask = b.or(mask, kept);
            let masked = b.and(bits, mask);
            b.bitcast(ty, masked)
        }))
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

/// The whole product of `x` and `y`, whose low half is given, shifted down by `scale`.
fn scale_product(b: &mut Builder, sign: Sign, saturates: bool, [x, y, low]: [Value; 3], scale: u32) -> Value {
    let (ty, high) = (b.ty(x), b.binary(Op::MulHigh(sign), x, y));
    if scale == ty.bits() {
        return high;
    }
    let scaled = b.ternary(Op::FunnelRight, high, low, scale);
    if !saturates {
        return scaled;
    }
    let lost = b.binary(Op::Shr(sign), high, scale);
    let fill = if sign == Sign::Signed { b.ashr(scaled, ty.bits() - 1) } else { b.literal(ty, 0) };
    let (has_overflowed, limit) = (b.icmp(IntCond::Ne, lost, fill), limit_towards(b, sign, high));
    b.select(has_overflowed, limit, scaled)
}

/// The largest number, or the smallest if `x` is negative.
fn limit_towards(b: &mut Builder, sign: Sign, x: Value) -> Value {
    let ty = b.ty(x);
    match sign {
        Sign::Unsigned => b.literal(ty, -1),
        Sign::Signed => {
            let is_negative = b.is_negative(x);
            b.select_as(ty, is_negative, ty.sign_bit(), ty.sign_bit() - 1)
        }
    }
}

fn saturate_shift(b: &mut Builder, sign: Sign, [x, amount, shifted]: [Value; 3]) -> Value {
    let back = b.binary(Op::Shr(sign), shifted, amount);
    let (lost_bits, limit) = (b.icmp(IntCond::Ne, back, x), limit_towards(b, sign, x));
    b.select(lost_bits, limit, shifted)
}
