//! Writes the operations that no AMD GPU has in terms of those that they do, as legalisation meets them.
//!
//! An `FDiv` of one, a `Sqrt`, an `Exp2` or a `Log2` with the `afn` flag stands for the bare instruction.

mod conversions;
mod division;
mod math;
mod wide;

use warpsmith_ir::{Builder, Flags, Op, Type, Value};

/// `None` leaves the instruction to the rules that all back ends share. Its types are legal.
pub(crate) fn expand(b: &mut Builder, inst: Value) -> Option<Value> {
    let (op, ty, flags) = (b[inst].op, b.ty(inst), b[inst].flags);
    match (op, ty, &b.copy_args(inst)[..]) {
        (Op::Div(sign) | Op::Rem(sign), Type::I32 | Type::I64, &[x, y]) => {
            Some(division::divide(b, sign, matches!(op, Op::Rem(_)), x, y))
        }
        (Op::Mul, Type::I64, &[x, y]) => Some(wide::multiply(b, inst, x, y)),
        (Op::MulHigh(sign), Type::I64, &[x, y]) => Some(wide::multiply_high(b, sign, x, y)),
        (Op::CountOnes | Op::LeadingZeros | Op::ReverseBits, Type::I64, &[x]) => Some(wide::bitwise(b, op, x)),
        (Op::SwapBytes, Type::I32, &[x]) => Some(wide::swap_bytes(b, x)),
        (Op::FloatToInt(sign), _, &[x]) => conversions::to_integer(b, sign, ty, x),
        (Op::IntToFloat(sign), _, &[x]) => conversions::to_float(b, sign, ty, x),
        (Op::Round(rounding), Type::F64, &[x]) => conversions::round_double(b, rounding, x),
        (Op::Sqrt, Type::F32, &[x]) => Some(math::square_root(b, flags, x)),
        (Op::Math(function), Type::F32, &[x]) if !flags.contains(Flags::AFN) => math::elementary(b, function, x),
        _ => None,
    }
}

fn bare(b: &mut Builder, op: Op, x: Value) -> Value {
    b.flagged(op, Type::F32, Flags::AFN, &[x])
}
