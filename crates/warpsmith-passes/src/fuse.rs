//! Joins two instructions, where a GPU does both in one.

use warpsmith_ir::analysis::UseCounts;
use warpsmith_ir::{Builder, Flags, Function, Op, Sign, Type, Value};

use crate::{Machine, rewrite_some};

/// Turns `a * b + c` into an `Fma`, where both operations allow contraction and nothing else needs the product.
pub fn fuse_multiply_adds(func: &mut Function, machine: &impl Machine) {
    if !func.insts().any(|inst| func[inst].op == Op::FMul && func[inst].flags.contains(Flags::CONTRACT)) {
        return;
    }
    let uses = UseCounts::of(func);
    let is_sum = |op| matches!(op, Op::FAdd | Op::FSub);
    rewrite_some(func, is_sum, |b, inst| {
        let (op, ty, flags) = (b[inst].op, b[inst].ty, b[inst].flags);
        if !flags.contains(Flags::CONTRACT) || !machine.has(Op::Fma, ty, ty, flags) {
            return;
        }
        let is_product = |&value: &Value| {
            b[value].op == Op::FMul && b[value].flags.contains(Flags::CONTRACT) && uses.is_used_once(value)
        };
        let Some(side) = b.args(inst).iter().position(is_product) else { return };
        let [x, y] = b.operands(b.arg(inst, side));
        let mut args = [x, y, b.arg(inst, 1 - side)];
        if op == Op::FSub {
            let negated = if side == 0 { 2 } else { 0 };
            args[negated] = b.unary(Op::FNeg, args[negated]);
        }
        let fused = b.flagged(Op::Fma, ty, flags, &args);
        b.replace(inst, &[fused]);
    });
}

/// The `MulWide` for a `Mul` or `Shl` that is a 64-bit product of two 32-bit numbers. Array indexing is full of them.
pub fn widen_multiply(b: &mut Builder, inst: Value) -> Option<Value> {
    let [x, y] = b.operands(inst);
    let Op::Extend(sign) = b[x].op else { return None };
    let narrow = |value| Some(b.arg(value, 0)).filter(|&inner| b.ty(inner) == Type::I32);
    let left = narrow(x)?;
    let fits = |factor: &i128| match sign {
        Sign::Signed => i32::try_from(*factor).is_ok(),
        Sign::Unsigned => u32::try_from(*factor).is_ok(),
    };
    let right = match (b[inst].op, b.signed_constant(y)) {
        (Op::Mul, None) if b[y].op == Op::Extend(sign) => narrow(y)?,
        (Op::Mul, Some(factor)) if fits(&factor) => b.literal(Type::I32, factor),
        (Op::Shl, Some(amount @ 0..32)) if fits(&(1 << amount)) => b.literal(Type::I32, 1u32 << amount),
        _ => return None,
    };
    Some(b.op(Op::MulWide(sign), Type::I64, &[left, right]))
}

/// The `ExtractBits` for 32 bits that are shifted down and masked, or shifted up and then down with their sign.
pub fn extract_bits(b: &mut Builder, inst: Value) -> Option<Value> {
    let op = b[inst].op;
    let (shifted, constant) = b.with_constant(inst, op).filter(|_| b.ty(inst) == Type::I32)?;
    let (sign, whole, start, length) = match op {
        Op::And if (constant + 1).is_power_of_two() => {
            // The field ends within the word, so it is all one what was shifted in.
            let (whole, start) =
                [Sign::Unsigned, Sign::Signed].iter().find_map(|&it| b.with_constant(shifted, Op::Shr(it)))?;
            (Sign::Unsigned, whole, start, constant.count_ones().into())
        }
        Op::Shr(Sign::Signed) => {
            let (whole, raised) = b.with_constant(shifted, Op::Shl)?;
            (Sign::Signed, whole, constant.checked_sub(raised)?, 32u128.checked_sub(constant)?)
        }
        _ => return None,
    };
    (start + length <= 32).then(|| b.ternary(Op::ExtractBits(sign), whole, start, length))
}
