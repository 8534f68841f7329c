//! Computes in a wider integer than the instruction's own. The bits above a wrapped value are junk.

use warpsmith_ir::{Builder, Op, Sign, Type, Value};

use super::{Legalizer, Machine};

/// The low bits of `wide`, as a wrapper if their type is illegal.
pub(super) fn wrap(b: &mut Builder, ty: Type, wide: Value) -> Value {
    // Folding could bring back the very instruction that the wrapper replaces.
    b.folds = b.constant_bits(wide).is_some();
    let wrapper = b.convert(Op::Trunc, ty, wide);
    b.folds = true;
    wrapper
}

impl<M: Machine> Legalizer<'_, M> {
    /// `value` in a type that is at least as wide, with anything in the new bits.
    pub(super) fn pad(b: &mut Builder, ty: Type, value: Value) -> Value {
        match b[value].op {
            Op::Trunc if !Self::is_legal(b.ty(value)) => b.zresize(ty, b.arg(value, 0)),
            Op::Undef => b.undef(ty),
            _ => b.zresize(ty, value),
        }
    }

    pub(super) fn extend(&self, b: &mut Builder, sign: Sign, ty: Type, value: Value) -> Value {
        let (from, wide) = (b.ty(value), Self::widened(ty));
        if Self::is_legal(from) && wide == ty {
            return Self::extend_to_pair(b, sign, value);
        }
        let extended = if Self::is_legal(from) {
            b.resize(sign, wide, value)
        } else {
            // In the register that the value came from, if that is wide enough anyway.
            let source = if b[value].op == Op::Trunc { b.ty(b.arg(value, 0)) } else { from };
            let register = Self::widened(if source.bits() <= wide.bits().min(64) { source } else { from });
            let (padded, spare) = (Self::pad(b, register, value), register.bits() - from.bits());
            let cleaned = if sign == Sign::Unsigned {
                b.and(padded, from.mask())
            } else {
                let raised = b.shl(padded, spare);
                b.ashr(raised, spare)
            };
            b.resize(sign, wide, cleaned)
        };
        wrap(b, ty, extended)
    }

    /// From an illegal type to a legal one.
    pub(super) fn truncate(&self, b: &mut Builder, ty: Type, value: Value) -> Value {
        let source = match b.ty(value) {
            Type::I128 => b.halves(Type::I64, value)[0],
            from => Self::pad(b, Self::widened(from), value),
        };
        b.zresize(ty, source)
    }

    /// Performs an integer operation on `ty` in the type `wide`. `None` if that is not how it is done.
    pub(super) fn in_wider_type(b: &mut Builder, inst: Value, ty: Type, wide: Type) -> Option<Value> {
        let (op, args, spare) = (b[inst].op, b.copy_args(inst), wide.bits() - ty.bits());
        let padded = |b: &mut Builder, index: usize| Self::pad(b, wide, args[index]);
        let extended = |b: &mut Builder, sign, index: usize| b.resize(sign, wide, args[index]);
        let raised = |b: &mut Builder| {
            let padded = padded(b, 0);
            b.shl(padded, spare)
        };
        let result = match op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => {
                let (x, y) = (padded(b, 0), padded(b, 1));
                b.binary(op, x, y)
            }
            Op::Div(sign) | Op::Rem(sign) | Op::Min(sign) | Op::Max(sign) => {
                let (x, y) = (extended(b, sign, 0), extended(b, sign, 1));
                b.binary(op, x, y)
            }
            Op::ICmp(cond) => {
                let (x, y) = (extended(b, cond.sign(), 0), extended(b, cond.sign(), 1));
                return Some(b.icmp(cond, x, y));
            }
            Op::AddSat(sign) | Op::SubSat(sign) if spare > 1 => {
                let (x, y) = (extended(b, sign, 0), extended(b, sign, 1));
                let exact = b.binary(if let Op::AddSat(_) = op { Op::Add } else { Op::Sub }, x, y);
                let most = if sign == Sign::Signed { ty.mask() >> 1 } else { ty.mask() };
                let raised = b.binary(Op::Max(Sign::Signed), exact, if sign == Sign::Signed { !most } else { 0 });
                b.binary(Op::Min(Sign::Signed), raised, most)
            }
            Op::MulHigh(sign) => {
                let (x, y) = (raised(b), extended(b, sign, 1));
                b.binary(op, x, y)
            }
            Op::Shl | Op::Shr(_) => {
                let x = if let Op::Shr(sign) = op { extended(b, sign, 0) } else { padded(b, 0) };
                b.binary(op, x, args[1])
            }
            Op::Select => {
                let (x, y) = (padded(b, 1), padded(b, 2));
                b.select(args[0], x, y)
            }
            Op::Freeze | Op::Abs | Op::CountOnes => {
                let x = extended(b, if op == Op::Abs { Sign::Signed } else { Sign::Unsigned }, 0);
                b.unary(op, x)
            }
            Op::LeadingZeros => {
                let x = extended(b, Sign::Unsigned, 0);
                let zeros = b.unary(op, x);
                b.sub(zeros, spare)
            }
            Op::TrailingZeros => {
                let x = padded(b, 0);
                let stopped = b.or(x, 1u128 << ty.bits());
                b.unary(op, stopped)
            }
            Op::SwapBytes | Op::ReverseBits => {
                let x = raised(b);
                b.unary(op, x)
            }
            _ => return None,
        };
        Some(wrap(b, ty, result))
    }
}
