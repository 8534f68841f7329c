//! Combines instructions into those that PTX has, so that the emitter can write one for one.

use warpsmith_ir::{Builder, Flags, Function, IntCond, Op, Sign, Type, Value};
use warpsmith_passes::{Machine, extract_bits, rewrite_some, widen_multiply};

use crate::Options;

pub(crate) fn select(func: &mut Function, options: &Options) {
    let may_combine =
        |op| matches!(op, Op::Add | Op::Mul | Op::Shl | Op::Shr(_) | Op::And | Op::Select | Op::Pack | Op::Branch);
    rewrite_some(func, may_combine, |b, inst| {
        let combined = match b[inst].op {
            Op::Add if options.improve => multiply_add(b, inst),
            Op::Mul | Op::Shl => widen_multiply(b, inst),
            Op::Shr(Sign::Signed) if b.ty(inst) == Type::I16 => extend_byte(b, inst),
            Op::And | Op::Shr(_) => extract_bits(b, inst),
            Op::Select => extreme(b, inst).or_else(|| options.improve.then(|| select_twice(b, inst))?),
            Op::Pack => round_pair(b, inst, options),
            Op::Branch => return fall_through(b, inst),
            _ => None,
        };
        combined.inspect(|&value| b.replace(inst, &[value]));
    });
}

/// A product that stays for its other users costs no more than it did.
fn multiply_add(b: &mut Builder, sum: Value) -> Option<Value> {
    let is_product = |&value: &Value| matches!(b[value].op, Op::Mul) && b.block_of(value) == Some(b.block());
    let side = b.args(sum).iter().position(is_product)?;
    let ([x, y], addend) = (b.operands(b.arg(sum, side)), b.arg(sum, 1 - side));
    Some(b.op(Op::MulAdd, b.ty(sum), &[x, y, addend]))
}

/// PTX has no 16-bit `bfe`, but this one field is a `cvt`, which `ptxas` can fold into a load.
fn extend_byte(b: &mut Builder, inst: Value) -> Option<Value> {
    let (raised, 8) = b.with_constant(inst, Op::Shr(Sign::Signed))? else { return None };
    let (byte, 8) = b.with_constant(raised, Op::Shl)? else { return None };
    let args = [byte, b.literal(Type::I32, 0), b.literal(Type::I32, 8)];
    Some(b.op(Op::ExtractBits(Sign::Signed), Type::I16, &args))
}

/// The `min`, `max` or `abs` that a comparison and a selection spell out, as unoptimised code has them.
fn extreme(b: &mut Builder, select: Value) -> Option<Value> {
    let ([condition, if_true, if_false], ty) = (b.operands(select), b.ty(select));
    let Op::ICmp(cond) = b[condition].op else { return None };
    let [x, y] = b.operands(condition);
    let (when_less, when_greater) = match cond {
        IntCond::Lt(_) | IntCond::Le(_) if ty.is_int() => (if_true, if_false),
        IntCond::Gt(_) | IntCond::Ge(_) if ty.is_int() => (if_false, if_true),
        _ => return None,
    };
    let is_negated = |it| b[it].op == Op::Sub && b.constant_bits(b.arg(it, 0)) == Some(0) && b.arg(it, 1) == x;
    match (when_less, when_greater) {
        pair if pair == (x, y) => Some(b.binary(Op::Min(cond.sign()), x, y)),
        pair if pair == (y, x) => Some(b.binary(Op::Max(cond.sign()), x, y)),
        _ if when_greater == x
            && is_negated(when_less)
            && cond.sign() == Sign::Signed
            && b.constant_bits(y) == Some(0) =>
        {
            Some(b.unary(Op::Abs, x))
        }
        _ => None,
    }
}

/// Triton picks the size of each copy by a row's condition and a column's. `ptxas` needs more registers for all their
/// conjunctions than for a selection by each.
fn select_twice(b: &mut Builder, select: Value) -> Option<Value> {
    let [condition, if_true, if_false] = b.operands(select);
    let is_constant_word = |value| b.ty(value) == Type::I32 && b.constant_bits(value).is_some();
    if b[condition].op != Op::And || !is_constant_word(if_true) || !is_constant_word(if_false) {
        return None;
    }
    let [outer, inner] = b.operands(condition);
    let chosen = b.select(inner, if_true, if_false);
    Some(b.select(outer, chosen, if_false))
}

fn round_pair(b: &mut Builder, pack: Value, options: &Options) -> Option<Value> {
    let [low, high] = b.operands(pack);
    let pair = b
        .ty(low)
        .pair()
        .filter(|&pair| b.ty(high) == b.ty(low) && options.has(Op::FloatTruncPair, pair, Type::F32, Flags::NONE))?;
    let source =
        |half: Value| (b[half].op == Op::FloatTrunc).then(|| b.arg(half, 0)).filter(|&it| b.ty(it) == Type::F32);
    let args = [source(low)?, source(high)?];
    let rounded = b.op(Op::FloatTruncPair, pair, &args);
    Some(b.bitcast(b.ty(pack), rounded))
}

/// A branch jumps when its condition holds. So if the first target comes next, a comparison just ahead is turned round.
fn fall_through(b: &mut Builder, branch: Value) {
    let (block, condition) = (b.block(), b.arg(branch, 0));
    let &[if_true, if_false] = b.succs(block) else { return };
    let is_fresh_comparison = matches!(b[condition].op, Op::ICmp(_) | Op::FCmp(_)) && b.prev(branch) == Some(condition);
    if b.next_block(block) == Some(if_true) && if_true != if_false && is_fresh_comparison {
        b.args_mut(branch)[0] = b.not(condition);
        b.retarget(block, &[if_false, if_true]);
    }
}
