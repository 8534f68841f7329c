//! Chooses how to perform an integer operation that the machine lacks, and writes some in terms of others.

use warpsmith_ir::{Builder, IntCond, Op, Sign, Type, Value};

use super::{Legalizer, Machine, wide};

impl<M: Machine> Legalizer<'_, M> {
    /// `ty` is the type that the operation works on.
    pub(super) fn integer(&self, b: &mut Builder, inst: Value, ty: Type) -> Option<Value> {
        let (op, args) = (b[inst].op, b.copy_args(inst));
        if !ty.is_int() {
            return None;
        }
        if ty == Type::I1
            && let Some(value) = boolean(b, op, &args)
        {
            return Some(value);
        }
        let wider = if Self::is_legal(ty) && ty != Type::I1 { Type::I32 } else { Self::widened(ty) };
        let direct = match ty {
            Type::I128 => wide::in_halves(b, inst),
            _ if wider.bits() > ty.bits() => Self::in_wider_type(b, inst, ty, wider),
            _ => None,
        };
        direct.or_else(|| match (op, &args[..]) {
            (Op::FunnelLeft | Op::FunnelRight, &[high, low, amount]) => Some(self.funnel(b, op, high, low, amount)),
            (_, &[x]) => unary(b, op, x),
            (_, &[x, y]) => binary(b, op, x, y),
            _ => None,
        })
    }

    fn funnel(&self, b: &mut Builder, op: Op, high: Value, low: Value, amount: Value) -> Value {
        let (ty, bits) = (b.ty(high), b.ty(high).bits());
        let amount = if bits == 1 { b.constant(ty, 0) } else { b.binary(Op::Rem(Sign::Unsigned), amount, bits) };
        if let Some(amount) = b.constant_bits(amount).map(|amount| amount as u32) {
            let left = if op == Op::FunnelLeft { amount } else { bits - amount };
            return match left {
                0 => high,
                _ if left == bits => low,
                _ if ty == Type::I64 && self.has(Op::FunnelLeft, Type::I32) => {
                    let words = [b.halves(Type::I32, low), b.halves(Type::I32, high)].concat();
                    let top = if left < 32 { 3 } else { 2 };
                    let halves =
                        [top - 1, top].map(|word| b.ternary(Op::FunnelLeft, words[word], words[word - 1], left));
                    b.pack(ty, &halves)
                }
                _ => {
                    let (high, low) = (b.shl(high, left), b.lshr(low, bits - left));
                    b.or(high, low)
                }
            };
        }
        // The other operand is shifted in two steps, since a shift by the whole width is undefined.
        let rest = b.sub_from(bits - 1, amount);
        let (main, other, forward, backward) = match op {
            Op::FunnelLeft => (high, low, Op::Shl, Op::Shr(Sign::Unsigned)),
            _ => (low, high, Op::Shr(Sign::Unsigned), Op::Shl),
        };
        let (main, other) = (b.binary(forward, main, amount), b.binary(backward, other, 1));
        let other = b.binary(backward, other, rest);
        b.or(main, other)
    }
}

fn boolean(b: &mut Builder, op: Op, args: &[Value]) -> Option<Value> {
    Some(match (op, args) {
        (Op::Add | Op::Sub | Op::ICmp(IntCond::Ne), &[x, y]) => b.xor(x, y),
        (Op::Mul, &[x, y]) => b.and(x, y),
        (Op::ICmp(IntCond::Eq), &[x, y]) => {
            let differ = b.xor(x, y);
            b.not(differ)
        }
        (Op::Select, &[condition, x, y]) if b.constant_bits(x) == Some(1) => b.or(condition, y),
        (Op::Select, &[condition, x, y]) => {
            let negated = b.not(condition);
            let (x, y) = (b.and(condition, x), b.and(negated, y));
            b.or(x, y)
        }
        _ => return None,
    })
}

fn unary(b: &mut Builder, op: Op, x: Value) -> Option<Value> {
    let ty = b.ty(x);
    Some(match op {
        Op::Abs => {
            let (is_negative, negated) = (b.is_negative(x), b.sub_from(0, x));
            b.select(is_negative, negated, x)
        }
        Op::TrailingZeros => {
            let reversed = b.unary(Op::ReverseBits, x);
            b.unary(Op::LeadingZeros, reversed)
        }
        Op::SwapBytes if ty == Type::I64 => {
            let [low, high] = b.halves(Type::I32, x).map(|half| b.unary(op, half));
            b.pack(ty, &[high, low])
        }
        _ => return None,
    })
}

fn binary(b: &mut Builder, op: Op, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x);
    Some(match op {
        Op::Min(sign) | Op::Max(sign) => {
            let keeps_x = b.icmp(if let Op::Min(_) = op { IntCond::Lt(sign) } else { IntCond::Gt(sign) }, x, y);
            b.select(keeps_x, x, y)
        }
        Op::AddSat(Sign::Unsigned) => {
            let room = b.not(y);
            let clamped = b.binary(Op::Min(Sign::Unsigned), x, room);
            b.add(clamped, y)
        }
        Op::SubSat(Sign::Unsigned) => {
            let clamped = b.binary(Op::Max(Sign::Unsigned), x, y);
            b.sub(clamped, y)
        }
        Op::AddSat(sign) | Op::SubSat(sign) => {
            let plain = if let Op::AddSat(_) = op { Op::Add } else { Op::Sub };
            let wrapped = b.binary(plain, x, y);
            let (overflowed, is_negative) = (b.overflowed(plain, sign, [x, y], wrapped), b.is_negative(x));
            let limit = b.select_as(ty, is_negative, ty.sign_bit(), ty.sign_bit() - 1);
            b.select(overflowed, limit, wrapped)
        }
        _ => return None,
    })
}
