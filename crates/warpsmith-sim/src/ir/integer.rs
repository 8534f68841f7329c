//! Integers of 1 to 128 bits.

use std::cmp::Ordering;

use warpsmith_ir::{IntCond, Op, Sign, Value};

use super::Decoded;
use super::function::{Decoder, ones};

/// A way to read some bits as a number.
#[derive(Clone, Copy)]
pub struct Reading {
    bits: u32,
    signed: bool,
}

impl Reading {
    pub fn new(bits: u32, sign: Sign) -> Self {
        Reading { bits, signed: sign == Sign::Signed }
    }

    /// The bit that counts negatively, if any.
    fn sign_bit(self) -> u128 {
        u128::from(self.signed) << (self.bits - 1)
    }

    pub fn is_negative(self, x: u128) -> bool {
        x & self.sign_bit() != 0
    }

    /// The same number in 128 bits.
    pub fn extend(self, x: u128) -> u128 {
        (x ^ self.sign_bit()).wrapping_sub(self.sign_bit())
    }

    pub fn magnitude(self, x: u128) -> u128 {
        negated_if(self.is_negative(x), self.extend(x))
    }

    pub fn compare(self, x: u128, y: u128) -> Ordering {
        (x ^ self.sign_bit()).cmp(&(y ^ self.sign_bit()))
    }

    pub fn extreme(self, x: u128, y: u128, wanted: Ordering) -> u128 {
        if self.compare(x, y) == wanted { x } else { y }
    }

    /// The number nearest to `x` plus or minus a distance.
    pub fn step_saturating(self, x: u128, downward: bool, distance: u128) -> u128 {
        let from_least = x ^ self.sign_bit();
        let moved = if downward { from_least.saturating_sub(distance) } else { from_least.saturating_add(distance) };
        moved.min(ones(self.bits)) ^ self.sign_bit()
    }

    fn mul_high(self, x: u128, y: u128) -> u128 {
        let (low, high) = x.carrying_mul(y, 0);
        let unsigned = low.unbounded_shr(self.bits) | high << (u128::BITS - self.bits);
        // Reading a factor as negative takes the other one off the upper half.
        let correction = |factor, other| if self.is_negative(factor) { other } else { 0 };
        unsigned.wrapping_sub(correction(x, y)).wrapping_sub(correction(y, x))
    }
}

fn negated_if(negative: bool, x: u128) -> u128 {
    if negative { x.wrapping_neg() } else { x }
}

impl Decoder<'_> {
    /// Of the first operand.
    pub fn width(&self, inst: Value) -> u32 {
        self.func.ty(self.func.arg(inst, 0)).bits()
    }

    pub fn integer_arithmetic(&mut self, inst: Value) -> Decoded {
        let bits = self.width(inst);
        let read = move |sign| Reading::new(bits, sign);
        match self.func[inst].op {
            Op::Sub => self.pure(inst, |[x, y]| x.wrapping_sub(y)),
            Op::Mul => self.pure(inst, |[x, y]| x.wrapping_mul(y)),
            Op::MulHigh(sign) => self.pure(inst, move |[x, y]| read(sign).mul_high(x, y)),
            Op::MulWide(sign) => self.pure(inst, move |[x, y]| read(sign).extend(x).wrapping_mul(read(sign).extend(y))),
            Op::Min(sign) => self.pure(inst, move |[x, y]| read(sign).extreme(x, y, Ordering::Less)),
            Op::Max(sign) => self.pure(inst, move |[x, y]| read(sign).extreme(x, y, Ordering::Greater)),
            op @ (Op::AddSat(sign) | Op::SubSat(sign)) => self.pure(inst, move |[x, y]| {
                let downward = read(sign).is_negative(y) != matches!(op, Op::SubSat(_));
                read(sign).step_saturating(x, downward, read(sign).magnitude(y))
            }),
            Op::Abs => self.pure(inst, move |[x]| read(Sign::Signed).magnitude(x)),
            _ => self.pure(inst, |[x, y]| x.wrapping_add(y)),
        }
    }

    pub fn division(&mut self, inst: Value) -> Decoded {
        let op @ (Op::Div(sign) | Op::Rem(sign)) = self.func[inst].op else { unreachable!("only divisions come here") };
        let read = Reading::new(self.width(inst), sign);
        self.forbid(inst, "a division by zero", |[_, y]| y == 0)?;
        if read.signed {
            self.forbid(inst, "a signed division overflows", move |[x, y]| {
                x == read.sign_bit() && y == ones(read.bits)
            })?;
        }
        self.pure(inst, move |[x, y]| match op {
            Op::Div(_) => negated_if(read.is_negative(x ^ y), read.magnitude(x) / read.magnitude(y)),
            _ => negated_if(read.is_negative(x), read.magnitude(x) % read.magnitude(y)),
        })
    }

    pub fn bitwise(&mut self, inst: Value) -> Decoded {
        let bits = self.width(inst);
        let unused = u128::BITS - bits;
        let count = move |amount: u128| amount.min(bits.into()) as u32;
        let funnel = move |high: u128, low: u128, left: u32| high.unbounded_shl(left) | low.unbounded_shr(bits - left);
        match self.func[inst].op {
            Op::And => self.pure(inst, |[x, y]| x & y),
            Op::Or => self.pure(inst, |[x, y]| x | y),
            Op::Xor => self.pure(inst, |[x, y]| x ^ y),
            Op::Shl => self.pure(inst, move |[x, amount]| x.unbounded_shl(count(amount))),
            Op::Shr(Sign::Unsigned) => self.pure(inst, move |[x, amount]| x.unbounded_shr(count(amount))),
            Op::Shr(sign) => self.pure(inst, move |[x, amount]| {
                Reading::new(bits, sign).extend(x).cast_signed().unbounded_shr(count(amount)).cast_unsigned()
            }),
            Op::FunnelLeft => self.pure(inst, move |[x, y, amount]| funnel(x, y, count(amount % u128::from(bits)))),
            Op::FunnelRight => {
                self.pure(inst, move |[x, y, amount]| funnel(x, y, bits - count(amount % u128::from(bits))))
            }
            Op::CountOnes => self.pure(inst, |[x]| x.count_ones().into()),
            Op::LeadingZeros => self.pure(inst, move |[x]| (x.leading_zeros() - unused).into()),
            Op::TrailingZeros => self.pure(inst, move |[x]| x.trailing_zeros().min(bits).into()),
            Op::SwapBytes => self.pure(inst, move |[x]| x.swap_bytes() >> unused),
            _ => self.pure(inst, move |[x]| x.reverse_bits() >> unused),
        }
    }

    pub fn compare_integers(&mut self, inst: Value) -> Decoded {
        let Op::ICmp(condition) = self.func[inst].op else { unreachable!("only comparisons come here") };
        let (sign, holds): (Sign, fn(Ordering) -> bool) = match condition {
            IntCond::Eq => (Sign::Unsigned, Ordering::is_eq),
            IntCond::Ne => (Sign::Unsigned, Ordering::is_ne),
            IntCond::Lt(sign) => (sign, Ordering::is_lt),
            IntCond::Le(sign) => (sign, Ordering::is_le),
            IntCond::Gt(sign) => (sign, Ordering::is_gt),
            IntCond::Ge(sign) => (sign, Ordering::is_ge),
        };
        let read = Reading::new(self.width(inst), sign);
        self.pure(inst, move |[x, y]| holds(read.compare(x, y)).into())
    }

    pub fn resize(&mut self, inst: Value) -> Decoded {
        let sign = if let Op::Extend(sign) = self.func[inst].op { sign } else { Sign::Unsigned };
        let read = Reading::new(self.width(inst), sign);
        self.pure(inst, move |[x]| read.extend(x))
    }
}
