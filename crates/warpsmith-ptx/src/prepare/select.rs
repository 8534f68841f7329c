//! Combines instructions into those that PTX has, so that the emitter can write one for one.

use warpsmith_ir::{Builder, Flags, Function, Op, Sign, Type, Value};
use warpsmith_passes::{Machine, extract_bits, rewrite, widen_multiply};

use crate::Options;

pub(crate) fn select(func: &mut Function, options: &Options) {
    rewrite(func, |b, inst| {
        let combined = match b[inst].op {
            Op::Mul | Op::Shl => widen_multiply(b, inst),
            Op::Shr(Sign::Signed) if b.ty(inst) == Type::I16 => extend_byte(b, inst),
            Op::And | Op::Shr(_) => extract_bits(b, inst),
            Op::Pack => round_pair(b, inst, options),
            Op::Branch => return fall_through(b, inst),
            _ => None,
        };
        combined.inspect(|&value| b.replace(inst, &[value]));
    });
}

/// PTX has no 16-bit `bfe`, but this one field is a `cvt`, which `ptxas` can fold into a load.
fn extend_byte(b: &mut Builder, inst: Value) -> Option<Value> {
    let (raised, 8) = b.with_constant(inst, Op::Shr(Sign::Signed))? else { return None };
    let (byte, 8) = b.with_constant(raised, Op::Shl)? else { return None };
    let args = [byte, b.literal(Type::I32, 0), b.literal(Type::I32, 8)];
    Some(b.op(Op::ExtractBits(Sign::Signed), Type::I16, &args))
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
