//! Divides by a constant with a multiplication (Granlund and Montgomery, 1994). GPUs have no integer divider.

use warpsmith_ir::{Builder, Op, Sign, Value};

/// For a `Div` or `Rem` of at most 64 bits. `None` unless the divisor is a constant other than zero.
pub(super) fn by_constant(b: &mut Builder, inst: Value) -> Option<Value> {
    let op @ (Op::Div(sign) | Op::Rem(sign)) = b[inst].op else { return None };
    let (x, divisor) = b.with_constant(inst, op).filter(|&(_, divisor)| divisor != 0)?;
    let quotient = match (sign, b.ty(x).signed(divisor)) {
        (Sign::Unsigned, _) => unsigned_quotient(b, x, divisor),
        (Sign::Signed, positive @ 0..) => signed_quotient(b, x, positive.unsigned_abs()),
        (Sign::Signed, negative) => {
            let opposite = signed_quotient(b, x, negative.unsigned_abs());
            b.sub_from(0, opposite)
        }
    };
    if let Op::Div(_) = op {
        return Some(quotient);
    }
    let multiple = b.mul(quotient, divisor);
    Some(b.sub(x, multiple))
}

/// `2^power / divisor` rounded up, if it is close enough for dividends of `precision` bits.
fn reciprocal(divisor: u128, power: u32, precision: u32) -> Option<u128> {
    let factor = (1u128 << power).div_ceil(divisor);
    (factor * divisor - (1 << power) <= 1 << (power - precision)).then_some(factor)
}

fn unsigned_quotient(b: &mut Builder, x: Value, divisor: u128) -> Value {
    let (bits, shift) = (b.ty(x).bits(), divisor.ilog2());
    if divisor.is_power_of_two() {
        return b.lshr(x, shift);
    }
    let high = match reciprocal(divisor, bits + shift, bits) {
        Some(factor) => b.binary(Op::MulHigh(Sign::Unsigned), x, factor),
        None => {
            // The factor needs one bit more than the type has. That bit's share, `x`, is added without overflow.
            let low_bits = ((((2 << shift) - divisor) << bits) / divisor) + 1;
            let product = b.binary(Op::MulHigh(Sign::Unsigned), x, low_bits);
            let difference = b.sub(x, product);
            let half = b.lshr(difference, 1);
            b.add(half, product)
        }
    };
    b.lshr(high, shift)
}

fn signed_quotient(b: &mut Builder, x: Value, divisor: u128) -> Value {
    let (bits, shift) = (b.ty(x).bits(), divisor.ilog2());
    if divisor == 1 {
        return x;
    }
    if divisor.is_power_of_two() {
        let sign = b.ashr(x, bits - 1);
        let bias = b.lshr(sign, bits - shift);
        let biased = b.add(x, bias);
        return b.ashr(biased, shift);
    }
    let rounded_down = match reciprocal(divisor, bits + shift - 1, bits - 1) {
        Some(factor) => {
            let high = b.binary(Op::MulHigh(Sign::Signed), x, factor);
            b.ashr(high, shift - 1)
        }
        None => {
            // This factor reads as negative, which takes `x` off the product.
            let high = b.binary(Op::MulHigh(Sign::Signed), x, (1u128 << (bits + shift)).div_ceil(divisor));
            let high = b.add(high, x);
            b.ashr(high, shift)
        }
    };
    let is_negative = b.lshr(x, bits - 1);
    b.add(rounded_down, is_negative)
}
