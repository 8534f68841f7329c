//! Pulls constants out of address arithmetic: `&a[i + 1]` becomes `&a[i] + 4`.
//!
//! Neighbouring accesses then share a base, which lets them merge, and the constant costs no instruction.

use warpsmith_ir::{Builder, Flags, Function, Op, Sign, Type, Value};

use crate::rewrite_some;

const DEPTH: u32 = 4;

pub fn hoist_constant_offsets(func: &mut Function) {
    let is_step = |op| matches!(op, Op::PtrAdd);
    rewrite_some(func, is_step, |b, inst| {
        if b.constant_bits(b.arg(inst, 1)).is_some() {
            return;
        }
        let [pointer, offset] = b.operands(inst);
        let (base, first) = b.with_constant(pointer, Op::PtrAdd).unwrap_or((pointer, 0));
        let (rest, second) = peel(b, offset, b.ty(offset), None, DEPTH).unwrap_or((offset, 0));
        if (base, rest) != (pointer, offset) {
            let variable = b.ptr_add(base, rest);
            let sum = b.ptr_add(variable, first.wrapping_add(second));
            b.replace(inst, &[sum]);
        }
    });
}

/// Splits `value`, extended to `ty` as `sign` says, into a rest and a constant whose sum it is. Builds nothing for `None`.
fn peel(b: &mut Builder, value: Value, ty: Type, sign: Option<Sign>, depth: u32) -> Option<(Value, u128)> {
    let (op, flags, depth) = (b[value].op, b[value].flags, depth.checked_sub(1)?);
    if let (Op::Extend(extension), None) = (op, sign) {
        let inner = b.arg(value, 0);
        let as_signed = |b: &mut Builder| peel(b, inner, ty, Some(Sign::Signed), depth);
        return peel(b, inner, ty, Some(extension), depth)
            .or_else(|| flags.contains(Flags::NNEG).then(|| as_signed(b))?);
    }
    // An extension goes inside an operation that does not wrap.
    let distributes = match (op, sign) {
        (Op::Or, _) => flags.contains(Flags::DISJOINT),
        (Op::Add | Op::Sub | Op::Mul | Op::Shl, None) => true,
        (Op::Add | Op::Sub | Op::Mul | Op::Shl, Some(Sign::Signed)) => flags.contains(Flags::NSW),
        (Op::Add | Op::Mul | Op::Shl, Some(Sign::Unsigned)) => flags.contains(Flags::NUW),
        _ => false,
    };
    if !distributes {
        return None;
    }
    let [x, y] = b.operands(value);
    let constant =
        if sign == Some(Sign::Unsigned) { b.constant_bits(y) } else { b.signed_constant(y).map(|c| c as u128) };
    match (op, constant) {
        (Op::Add | Op::Or, Some(constant)) => {
            let (rest, inner) =
                peel(b, x, ty, sign, depth).unwrap_or_else(|| (b.resize(sign.unwrap_or(Sign::Signed), ty, x), 0));
            Some((rest, inner.wrapping_add(constant)))
        }
        (Op::Mul, Some(factor)) => {
            peel(b, x, ty, sign, depth).map(|(rest, c)| (b.mul(rest, factor), c.wrapping_mul(factor)))
        }
        (Op::Shl, Some(amount @ ..64)) => {
            peel(b, x, ty, sign, depth).map(|(rest, c)| (b.shl(rest, amount), c << amount))
        }
        (Op::Sub, None) => {
            let minuend = b.signed_constant(x).filter(|&minuend| minuend != 0)?;
            let subtrahend = b.resize(Sign::Signed, ty, y);
            Some((b.sub_from(0, subtrahend), minuend as u128))
        }
        (Op::Add, None) if sign.is_none() => {
            let ((rest, constant), other) = match peel(b, x, ty, sign, depth) {
                Some(peeled) => (peeled, y),
                None => (peel(b, y, ty, sign, depth)?, x),
            };
            Some((b.add(rest, other), constant))
        }
        _ => None,
    }
}
