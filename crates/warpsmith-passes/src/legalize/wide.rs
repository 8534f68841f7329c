//! Computes with `i128` in two halves.

use warpsmith_ir::{Builder, IntCond, Op, Sign, Type, Value};

use super::{Legalizer, Machine};

const HALF: u32 = 64;

fn halves(b: &mut Builder, value: Value) -> [Value; 2] {
    b.halves(Type::I64, value)
}

fn join(b: &mut Builder, halves: [Value; 2]) -> Value {
    b.pack(Type::I128, &halves)
}

impl<M: Machine> Legalizer<'_, M> {
    pub(super) fn extend_to_pair(b: &mut Builder, sign: Sign, value: Value) -> Value {
        let low = b.resize(sign, Type::I64, value);
        let high = if sign == Sign::Signed { b.ashr(low, HALF - 1) } else { b.constant(Type::I64, 0) };
        join(b, [low, high])
    }
}

/// `None` for an operation that is better written in terms of others.
pub(super) fn in_halves(b: &mut Builder, inst: Value) -> Option<Value> {
    let (op, args) = (b[inst].op, b.copy_args(inst));
    let result = match (op, &args[..]) {
        (Op::Select, &[condition, x, y]) => {
            let (x, y) = (halves(b, x), halves(b, y));
            [0, 1].map(|half| b.select(condition, x[half], y[half]))
        }
        (Op::Shl | Op::Shr(_), &[x, amount]) => shift(b, op, x, amount),
        (Op::Div(sign) | Op::Rem(sign), &[x, y]) => return Some(divide(b, sign, matches!(op, Op::Rem(_)), x, y)),
        (Op::MulHigh(sign), &[x, y]) => return Some(high_product(b, sign, x, y)),
        (Op::ICmp(cond), &[x, y]) => return Some(compare(b, cond, x, y)),
        (_, &[x, y]) => arithmetic(b, op, x, y)?,
        (_, &[x]) => unary(b, op, x)?,
        _ => return None,
    };
    Some(join(b, result))
}

fn arithmetic(b: &mut Builder, op: Op, x: Value, y: Value) -> Option<[Value; 2]> {
    if !matches!(op, Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor) {
        return None;
    }
    let ([x_low, x_high], [y_low, y_high]) = (halves(b, x), halves(b, y));
    let low = b.binary(op, x_low, y_low);
    if op == Op::Mul {
        let carried = b.binary(Op::MulHigh(Sign::Unsigned), x_low, y_low);
        let crossed = [b.mul(x_low, y_high), b.mul(x_high, y_low)];
        return Some([low, crossed.into_iter().fold(carried, |sum, term| b.add(sum, term))]);
    }
    let high = b.binary(op, x_high, y_high);
    let carry = match op {
        Op::Add => b.icmp(IntCond::Lt(Sign::Unsigned), low, x_low),
        Op::Sub => b.icmp(IntCond::Lt(Sign::Unsigned), x_low, y_low),
        _ => return Some([low, high]),
    };
    let carry = b.zresize(Type::I64, carry);
    Some([low, b.binary(op, high, carry)])
}

fn unary(b: &mut Builder, op: Op, x: Value) -> Option<[Value; 2]> {
    if op == Op::Abs {
        return None;
    }
    let (x, zero) = (halves(b, x), b.constant(Type::I64, 0));
    let [low, high] = x.map(|half| b.unary(op, half));
    Some(match op {
        Op::SwapBytes | Op::ReverseBits => [high, low],
        Op::CountOnes => [b.add(low, high), zero],
        Op::LeadingZeros | Op::TrailingZeros => {
            let (first, near, far) = if op == Op::LeadingZeros { (x[1], high, low) } else { (x[0], low, high) };
            let (is_empty, beyond) = (b.icmp(IntCond::Eq, first, 0), b.add(far, HALF));
            [b.select(is_empty, beyond, near), zero]
        }
        _ => [low, high],
    })
}

fn compare(b: &mut Builder, cond: IntCond, x: Value, y: Value) -> Value {
    let ([x_low, x_high], [y_low, y_high]) = (halves(b, x), halves(b, y));
    let (by_low, by_high) = (b.icmp(cond.with_sign(Sign::Unsigned), x_low, y_low), b.icmp(cond, x_high, y_high));
    let is_tied = b.icmp(IntCond::Eq, x_high, y_high);
    b.select(is_tied, by_low, by_high)
}

/// Bits leave the `source` half and enter the `target` half.
fn shift(b: &mut Builder, op: Op, x: Value, amount: Value) -> [Value; 2] {
    let [low, high] = halves(b, x);
    let (source, target, funnel) =
        if op == Op::Shl { (low, high, Op::FunnelLeft) } else { (high, low, Op::FunnelRight) };
    let within = b.and(amount, HALF - 1);
    let (shifted, wide_amount) = (b.binary(op, source, within), b.zresize(Type::I64, within));
    let joined = b.ternary(funnel, high, low, wide_amount);
    let emptied = if op == Op::Shr(Sign::Signed) { b.ashr(high, HALF - 1) } else { b.literal(b.ty(target), 0) };
    let is_far = b.icmp(IntCond::Ge(Sign::Unsigned), amount, HALF);
    let (source, target) = (b.select(is_far, emptied, shifted), b.select(is_far, shifted, joined));
    if op == Op::Shl { [source, target] } else { [target, source] }
}

fn high_product(b: &mut Builder, sign: Sign, x: Value, y: Value) -> Value {
    let [[x_low, x_high], [y_low, y_high]] = [x, y].map(|it| halves(b, it).map(|half| b.zresize(Type::I128, half)));
    // Schoolbook multiplication: no column can overflow.
    let mut multiply_add = |x, y, carry_from: Option<Value>| {
        let product = b.mul(x, y);
        let carry = carry_from.map(|column| b.lshr(column, HALF));
        carry.map_or(product, |carry| b.add(product, carry))
    };
    let first = multiply_add(x_low, y_low, None);
    let second = multiply_add(x_high, y_low, Some(first));
    let (other, top) = (multiply_add(x_low, y_high, None), multiply_add(x_high, y_high, Some(second)));
    let kept = b.and(second, u64::MAX);
    let other = b.add(other, kept);
    let carry = b.lshr(other, HALF);
    let mut high = b.add(top, carry);
    if sign == Sign::Signed {
        for (negative, excess) in [(x, y), (y, x)] {
            let mask = b.ashr(negative, 2 * HALF - 1);
            let excess = b.and(mask, excess);
            high = b.sub(high, excess);
        }
    }
    high
}

fn divide(b: &mut Builder, sign: Sign, wants_remainder: bool, x: Value, y: Value) -> Value {
    let op = if wants_remainder { Op::Rem(Sign::Unsigned) } else { Op::Div(Sign::Unsigned) };
    if sign == Sign::Signed {
        let [dividend, divisor] = [x, y].map(|it| b.unary(Op::Abs, it));
        let magnitude = b.binary(op, dividend, divisor);
        let signs = if wants_remainder { x } else { b.xor(x, y) };
        let (is_negative, negated) = (b.is_negative(signs), b.sub_from(0, magnitude));
        return b.select(is_negative, negated, magnitude);
    }
    let ([x_low, x_high], [y_low, y_high]) = (halves(b, x), halves(b, y));
    let high_bits = b.or(x_high, y_high);
    let is_wide = b.icmp(IntCond::Ne, high_bits, 0);
    let divisor = b.select(is_wide, 1, y_low);
    let narrow = b.binary(op, x_low, divisor);
    let narrow = b.zresize(Type::I128, narrow);
    b.when(is_wide, [narrow], |b| [long_division(b, x, y)[usize::from(wants_remainder)]])[0]
}

/// The quotient and the remainder, a bit at a time. The quotient's bits enter as the dividend's leave.
fn long_division(b: &mut Builder, x: Value, y: Value) -> [Value; 2] {
    let start = [x, b.constant(Type::I128, 0), b.literal(Type::I32, 2 * HALF)];
    let [quotient, remainder, _] = b.repeat(start, |b, [bits, remainder, steps]| {
        // After k steps the remainder is below 2^k, so doubling it cannot overflow.
        let remainder = b.ternary(Op::FunnelLeft, remainder, bits, 1);
        let (fits, reduced) = (b.icmp(IntCond::Ge(Sign::Unsigned), remainder, y), b.sub(remainder, y));
        let (bits, bit, steps) = (b.shl(bits, 1), b.zresize(Type::I128, fits), b.sub(steps, 1));
        ([b.or(bits, bit), b.select(fits, reduced, remainder), steps], b.icmp(IntCond::Ne, steps, 0))
    });
    [quotient, remainder]
}
