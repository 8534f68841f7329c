//! Identities of integer operations.

use std::cmp::Ordering;

use super::constants;
use crate::analysis::known_zeros;
use crate::{Builder, Flags, IntCond, Op, Sign, Type, Value};

/// `op(x, c)`, where `x` is not constant.
pub(super) fn with_constant(b: &mut Builder, op: Op, ty: Type, flags: Flags, x: Value, c: u128) -> Option<Value> {
    use Sign::Unsigned;
    Some(match op {
        Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr(_) if c == 0 => x,
        Op::Mul | Op::MulHigh(_) | Op::And if c == 0 => b.constant(ty, 0),
        Op::Or if c == ty.mask() => b.constant(ty, c),
        Op::And if (c | known_zeros(b, x)) == ty.mask() => x,
        Op::Mul | Op::Div(_) if c == 1 => x,
        Op::Sub => {
            let no_overflow = if c == ty.sign_bit() { Flags::NONE } else { flags & Flags::NSW };
            let negated = b.constant(ty, c.wrapping_neg());
            b.flagged(Op::Add, ty, no_overflow, &[x, negated])
        }
        Op::Mul if c.is_power_of_two() => {
            let amount = b.literal(ty, c.ilog2());
            b.flagged(Op::Shl, ty, if c == ty.sign_bit() { flags & Flags::NUW } else { flags }, &[x, amount])
        }
        Op::Shl | Op::Shr(_)
            if let Some((y, d)) = b.with_constant(x, op)
                && c.saturating_add(d) < ty.bits().into() =>
        {
            let amount = b.constant(ty, c + d);
            b.flagged(op, ty, flags & b[x].flags, &[y, amount])
        }
        Op::Div(Unsigned) if c.is_power_of_two() => b.lshr(x, c.ilog2()),
        Op::Rem(Unsigned) if c.is_power_of_two() => b.and(x, c - 1),
        Op::Xor if ty == Type::I1 && matches!(b[x].op, Op::ICmp(_) | Op::FCmp(_)) => negate_comparison(b, x),
        Op::Add | Op::And | Op::Or | Op::Xor => return reassociate(b, op, ty, flags, x, c),
        Op::ICmp(cond) => return compare(b, cond, x, c),
        _ => return None,
    })
}

fn negate_comparison(b: &mut Builder, comparison: Value) -> Value {
    let op = match b[comparison].op {
        Op::ICmp(cond) => Op::ICmp(cond.negated()),
        Op::FCmp(cond) => Op::FCmp(!cond),
        _ => unreachable!("the caller matched a comparison"),
    };
    b.flagged(op, Type::I1, b[comparison].flags, &b.operands::<2>(comparison))
}

/// `(y op d) op c` is `y op (d op c)`.
fn reassociate(b: &mut Builder, op: Op, ty: Type, flags: Flags, x: Value, c: u128) -> Option<Value> {
    let (y, d) = b.with_constant(x, op)?;
    let joined = constants::binary(op, ty, c, d)? & ty.mask();
    let mut flags = flags & b[x].flags;
    if ty.signed(c).checked_add(ty.signed(d)) != Some(ty.signed(joined)) {
        flags.remove(Flags::NSW);
    }
    let joined = b.constant(ty, joined);
    Some(b.flagged(op, ty, flags, &[y, joined]))
}

fn compare(b: &mut Builder, cond: IntCond, x: Value, c: u128) -> Option<Value> {
    match (cond, b[x].op, c) {
        (IntCond::Lt(Sign::Unsigned), _, 0) => Some(b.constant(Type::I1, 0)),
        (IntCond::Ge(Sign::Unsigned), _, 0) => Some(b.constant(Type::I1, 1)),
        (IntCond::Eq | IntCond::Ne, Op::Extend(_), 0) if b.ty(b.arg(x, 0)) == Type::I1 => {
            let bit = b.arg(x, 0);
            Some(if cond == IntCond::Ne { bit } else { b.not(bit) })
        }
        _ => None,
    }
}

/// `op(x, x)`.
pub(super) fn with_itself(b: &mut Builder, op: Op, ty: Type, x: Value) -> Option<Value> {
    match op {
        Op::And | Op::Or | Op::Min(_) | Op::Max(_) => Some(x),
        Op::Sub | Op::Xor => Some(b.constant(ty, 0)),
        Op::ICmp(cond) => Some(b.constant(ty, constants::holds(cond, Ordering::Equal).into())),
        _ => None,
    }
}
