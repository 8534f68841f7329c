//! Evaluates operations on constants. `None` leaves an operation for the GPU: its result is undefined, or depends on
//! how the GPU treats NaNs and denormals.

use std::cmp::Ordering;

use crate::{Flags, FloatCond, IntCond, Op, Sign, Type};

pub(super) fn unary(op: Op, from: Type, to: Type, x: u128) -> Option<u128> {
    let unused = Type::MAX_BITS - from.bits();
    Some(match op {
        Op::Bitcast | Op::Freeze | Op::Trunc | Op::Extend(Sign::Unsigned) => x,
        Op::Extend(Sign::Signed) => from.signed(x) as u128,
        Op::Abs => from.signed(x).unsigned_abs(),
        Op::CountOnes => x.count_ones().into(),
        Op::LeadingZeros => (x.leading_zeros() - unused).into(),
        Op::TrailingZeros => x.trailing_zeros().min(from.bits()).into(),
        Op::SwapBytes => x.swap_bytes() >> unused,
        Op::ReverseBits => x.reverse_bits() >> unused,
        Op::FNeg if !from.is_pair() => x ^ from.sign_bit(),
        Op::FAbs if !from.is_pair() => x & !from.sign_bit(),
        Op::FloatExtend | Op::FloatTrunc => round(to, ordinary_float(from, x)?)?,
        Op::IntToFloat(sign) => {
            let number = if sign == Sign::Signed { from.signed(x) } else { x.try_into().ok()? };
            round(to, i32::try_from(number).ok()?.into())?
        }
        _ => return None,
    })
}

pub(super) fn binary(op: Op, ty: Type, x: u128, y: u128) -> Option<u128> {
    if ty.is_float() {
        return float_binary(op, ty, ordinary_float(ty, x)?, ordinary_float(ty, y)?);
    }
    let compare = |sign| if sign == Sign::Signed { ty.signed(x).cmp(&ty.signed(y)) } else { x.cmp(&y) };
    let shift = || (y < ty.bits().into()).then_some(y);
    Some(match op {
        Op::Add => x.wrapping_add(y),
        Op::Sub => x.wrapping_sub(y),
        Op::Mul => x.wrapping_mul(y),
        Op::Div(Sign::Unsigned) => x.checked_div(y)?,
        Op::Rem(Sign::Unsigned) => x.checked_rem(y)?,
        Op::Div(Sign::Signed) => ty.signed(x).checked_div(ty.signed(y))? as u128,
        Op::Rem(Sign::Signed) => ty.signed(x).checked_rem(ty.signed(y))? as u128,
        Op::MulHigh(Sign::Unsigned) => x.checked_mul(y)?.checked_shr(ty.bits())?,
        Op::Min(sign) => [y, x][usize::from(compare(sign).is_lt())],
        Op::Max(sign) => [y, x][usize::from(compare(sign).is_gt())],
        Op::And => x & y,
        Op::Or => x | y,
        Op::Xor => x ^ y,
        Op::Shl => x << shift()?,
        Op::Shr(Sign::Unsigned) => x >> shift()?,
        Op::Shr(Sign::Signed) => (ty.signed(x) >> shift()?) as u128,
        Op::ICmp(cond) => holds(cond, compare(cond.sign())).into(),
        _ => return None,
    })
}

pub(super) fn holds(cond: IntCond, order: Ordering) -> bool {
    match cond {
        IntCond::Eq => order.is_eq(),
        IntCond::Ne => order.is_ne(),
        IntCond::Lt(_) => order.is_lt(),
        IntCond::Le(_) => order.is_le(),
        IntCond::Gt(_) => order.is_gt(),
        IntCond::Ge(_) => order.is_ge(),
    }
}

/// `double` has more than twice the bits of the other types, so rounding its result again does no harm.
fn float_binary(op: Op, ty: Type, x: f64, y: f64) -> Option<u128> {
    match op {
        Op::FAdd => round(ty, x + y),
        Op::FSub => round(ty, x - y),
        Op::FMul => round(ty, x * y),
        Op::FDiv => round(ty, x / y),
        Op::FCmp(cond) => {
            let outcome = match x.partial_cmp(&y)? {
                Ordering::Less => FloatCond::LT,
                Ordering::Equal => FloatCond::EQ,
                Ordering::Greater => FloatCond::GT,
            };
            Some(cond.contains(outcome).into())
        }
        _ => None,
    }
}

/// A factor that does the work of dividing by `divisor`: exactly for a power of two, and else if `arcp` allows.
pub(super) fn reciprocal(ty: Type, divisor: u128, flags: Flags) -> Option<u128> {
    let number = ordinary_float(ty, divisor).filter(|number| number.is_normal() && number.recip().is_normal())?;
    let is_exact = divisor.trailing_zeros() >= ty.fraction_bits();
    round(ty, number.recip()).filter(|_| is_exact || flags.contains(Flags::ARCP))
}

/// The number, unless it is a NaN, a denormal or a pair.
fn ordinary_float(ty: Type, bits: u128) -> Option<f64> {
    if ty.is_pair() {
        return None;
    }
    let magnitude = bits & !ty.sign_bit();
    (magnitude == 0 || (1 << ty.fraction_bits()..=ty.infinity()).contains(&magnitude)).then(|| ty.decode_float(bits))
}

fn round(ty: Type, number: f64) -> Option<u128> {
    let rounds_twice = ty.bits() == 16 && f64::from(number as f32) != number;
    let bits = ty.encode_float(number);
    (!rounds_twice && ordinary_float(ty, bits).is_some()).then_some(bits)
}
