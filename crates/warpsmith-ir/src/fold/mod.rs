//! Simplifies an instruction as it is built, by looking at its operands' definitions.
//!
//! A rule may ignore an instruction's promises, but adds none that the old instructions did not make. Rules call the
//! builder, and so each other, but only on operands that were folded before: the depth is small.

mod bits;
mod constants;
mod integer;
mod pointer;

pub(crate) use bits::unpack;
pub(crate) use pointer::address;

use crate::{Builder, Flags, Op, Type, Value};

/// A value equal to the given instruction, if there is a better one than the instruction itself.
#[inline]
pub(crate) fn operation(b: &mut Builder, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Option<Value> {
    match *args {
        _ if matches!(op, Op::Pack) => bits::pack(b, ty, args),
        [x] => unary(b, op, ty, x),
        [x, y] => binary(b, op, ty, flags, x, y),
        [x, y, z] => ternary(b, op, ty, flags, [x, y, z]),
        _ => None,
    }
}

fn unary(b: &mut Builder, op: Op, ty: Type, x: Value) -> Option<Value> {
    if let Some(bits) = b.constant_bits(x)
        && let Some(result) = constants::unary(op, b.ty(x), ty, bits)
    {
        return Some(b.constant(ty, result));
    }
    match (op, b[x].op) {
        (Op::Bitcast | Op::Trunc | Op::SpaceCast | Op::FNeg | Op::FloatTrunc, Op::Undef) => Some(b.undef(ty)),
        (Op::Freeze | Op::Extend(_), Op::Undef) => Some(b.constant(ty, 0)),
        (Op::Freeze, Op::Freeze | Op::Symbol(_) | Op::Slot(_)) => Some(x),
        (Op::FNeg, Op::FNeg) => Some(b.arg(x, 0)),
        (Op::Bitcast | Op::Trunc | Op::Extend(_), _) => bits::conversion(b, op, ty, x),
        (Op::SpaceCast, Op::SpaceCast) => pointer::cast_of_cast(b, ty, x),
        _ => None,
    }
}

#[inline]
fn binary(b: &mut Builder, op: Op, ty: Type, flags: Flags, x: Value, y: Value) -> Option<Value> {
    match (b.constant_bits(x), b.constant_bits(y)) {
        _ if matches!(op, Op::PtrAdd) => pointer::add(b, ty, flags, x, y),
        _ if let Op::FCmp(cond) = op
            && (cond.is_empty() || cond.is_all()) =>
        {
            Some(b.constant(ty, cond.is_all().into()))
        }
        (Some(left), Some(right)) => Some(b.func.constant(ty, constants::binary(op, b.func.ty(x), left, right)?)),
        (Some(_), None) => match op {
            Op::ICmp(cond) => Some(b.icmp(cond.swapped(), y, x)),
            _ => op.is_commutative().then(|| b.flagged(op, ty, flags, &[y, x])),
        },

        (None, Some(right)) if matches!(op, Op::FDiv) => {
            let reciprocal = b.func.constant(ty, constants::reciprocal(ty, right, flags)?);
            Some(b.flagged(Op::FMul, ty, flags, &[x, reciprocal]))
        }
        (None, Some(right)) => integer::with_constant(b, op, ty, flags, x, right),
        (None, None) if x == y => integer::with_itself(b, op, ty, x),
        (None, None) => None,
    }
}

fn ternary(b: &mut Builder, op: Op, ty: Type, flags: Flags, [x, y, z]: [Value; 3]) -> Option<Value> {
    match op {
        Op::Select => select(b, ty, x, y, z),
        Op::FunnelLeft | Op::FunnelRight => {
            let amount = (b.constant_bits(z)? % u128::from(ty.bits())) as u32;
            if amount == 0 {
                return Some(if op == Op::FunnelLeft { x } else { y });
            }
            let left = if op == Op::FunnelLeft { amount } else { ty.bits() - amount };
            let bits = b.constant_bits(x)? << left | b.constant_bits(y)? >> (ty.bits() - left);
            Some(b.constant(ty, bits))
        }
        Op::Fma | Op::FMulAdd if b.constant_bits(x).is_some() && b.constant_bits(y).is_none() => {
            Some(b.flagged(op, ty, flags, &[y, x, z]))
        }
        _ => None,
    }
}

fn select(b: &mut Builder, ty: Type, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
    if let Some(bit) = b.constant_bits(condition) {
        return Some(if bit == 1 { if_true } else { if_false });
    }
    if let Some((negated, 1)) = b.with_constant(condition, Op::Xor) {
        return Some(b.select(negated, if_false, if_true));
    }
    match (b.constant_bits(if_true), b.constant_bits(if_false)) {
        _ if if_true == if_false => Some(if_true),
        (Some(1), Some(0)) if ty == Type::I1 => Some(condition),
        (Some(0), Some(1)) if ty == Type::I1 => Some(b.not(condition)),
        _ => None,
    }
}
