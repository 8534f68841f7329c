//! Operations on 64 bits, from those on 32.

use warpsmith_ir::analysis::known_zeros;
use warpsmith_ir::{Builder, IntCond, Op, Sign, Type, Value};

const HIGH_WORD: u128 = 0xffff_ffff_0000_0000;

pub(super) fn fits_word(b: &Builder, value: Value) -> bool {
    known_zeros(b, value) & HIGH_WORD == HIGH_WORD
}

/// The low and the high word.
pub(super) fn words(b: &mut Builder, value: Value) -> [Value; 2] {
    match b[value].op {
        _ if fits_word(b, value) => [b.zresize(Type::I32, value), b.constant(Type::I32, 0)],
        Op::Extend(Sign::Signed) => {
            let low = b.zresize(Type::I32, value);
            [low, b.ashr(low, 31)]
        }
        _ => b.halves(Type::I32, value),
    }
}

fn product(b: &mut Builder, x: Value, y: Value) -> Value {
    let is_zero = |value| b.constant_bits(value) == Some(0);
    if is_zero(x) || is_zero(y) {
        b.constant(Type::I64, 0)
    } else {
        b.op(Op::MulWide(Sign::Unsigned), Type::I64, &[x, y])
    }
}

pub(super) fn multiply(b: &mut Builder, inst: Value, x: Value, y: Value) -> Value {
    if let Some(product) = warpsmith_passes::widen_multiply(b, inst) {
        return product;
    }
    let ([x_low, x_high], [y_low, y_high]) = (words(b, x), words(b, y));
    let (whole, crossed) = (product(b, x_low, y_low), [b.mul(x_low, y_high), b.mul(x_high, y_low)]);
    let [low, carried] = b.halves(Type::I32, whole);
    let high = crossed.into_iter().fold(carried, |sum, term| b.add(sum, term));
    b.pack(Type::I64, &[low, high])
}

/// Schoolbook multiplication, in which no column can overflow.
pub(super) fn multiply_high(b: &mut Builder, sign: Sign, x: Value, y: Value) -> Value {
    let ([x_low, x_high], [y_low, y_high]) = (words(b, x), words(b, y));
    let column = |b: &mut Builder, x, y, carry| {
        let (product, carry) = (product(b, x, y), b.zresize(Type::I64, carry));
        b.add(product, carry)
    };
    let first = b.binary(Op::MulHigh(Sign::Unsigned), x_low, y_low);
    let second = column(b, x_high, y_low, first);
    let [kept, carry] = b.halves(Type::I32, second);
    let (third, top) = (column(b, x_low, y_high, kept), column(b, x_high, y_high, carry));
    let carry = b.lshr(third, 32);
    let mut high = b.add(top, carry);
    for (negative, excess) in [(x, y), (y, x)].into_iter().filter(|_| sign == Sign::Signed) {
        let mask = b.ashr(negative, 63);
        let excess = b.and(mask, excess);
        high = b.sub(high, excess);
    }
    high
}

pub(super) fn bitwise(b: &mut Builder, op: Op, x: Value) -> Value {
    let words = words(b, x);
    let [low, high] = words.map(|word| b.unary(op, word));
    let count = match op {
        Op::ReverseBits => return b.pack(Type::I64, &[high, low]),
        Op::CountOnes => b.add(low, high),
        _ => {
            let (is_empty, beyond) = (b.icmp(IntCond::Eq, words[1], 0), b.add(low, 32));
            b.select(is_empty, beyond, high)
        }
    };
    b.zresize(Type::I64, count)
}

pub(super) fn swap_bytes(b: &mut Builder, x: Value) -> Value {
    let [odd, even] = [(8, 0xff00_ff00u32), (24, 0x00ff_00ff)].map(|(amount, kept)| {
        let rotated = b.ternary(Op::FunnelRight, x, x, amount);
        b.and(rotated, kept)
    });
    b.or(odd, even)
}
