//! What is known of an integer of up to 64 bits, unless it is poison: a signed range, and bits that are zero.

use warpsmith_ir::{Flags, IntCond, Op, Sign};

#[derive(Clone, Copy, Debug)]
pub(super) struct Facts {
    pub bits: u32,
    pub min: i64,
    pub max: i64,
    /// Counts the bits above the width as zeros.
    zeros: u64,
}

/// The least and the greatest of some numbers.
type Span = (i128, i128);

fn signed_span(bits: u32) -> Span {
    (-1 << (bits - 1), (1 << (bits - 1)) - 1)
}

fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

/// Sets all bits below the highest one.
fn fill(number: u64) -> u64 {
    u64::MAX.unbounded_shr(number.leading_zeros())
}

/// What rules may ask.
impl Facts {
    pub fn is_bool(self) -> bool {
        self.bits == 1
    }

    pub fn is_non_negative(self) -> bool {
        self.min >= 0
    }

    /// The bits that may be set. For a constant, that is its unsigned value.
    pub fn ones(self) -> u64 {
        !self.zeros
    }

    pub fn umin(self) -> u64 {
        if self.min >= 0 || self.max < 0 { self.min as u64 & mask(self.bits) } else { 0 }
    }

    pub fn umax(self) -> u64 {
        self.ones().min(if self.min >= 0 || self.max < 0 { self.max as u64 & mask(self.bits) } else { u64::MAX })
    }

    /// Whether truncating it to the width of `other` keeps its signed value.
    pub fn fits_signed(self, other: Self) -> bool {
        let (least, greatest) = signed_span(other.bits);
        least <= self.min.into() && i128::from(self.max) <= greatest
    }

    pub fn fits_unsigned(self, other: Self) -> bool {
        self.umax() <= mask(other.bits)
    }

    /// Whether it is an amount by which `other` can be shifted.
    pub fn shifts(self, other: Self) -> bool {
        self.umax() < other.bits.into()
    }
}

impl Facts {
    pub fn unknown(bits: u32) -> Self {
        Self::within(bits, signed_span(bits))
    }

    pub fn exactly(bits: u32, number: i64) -> Self {
        Self { bits, min: number, max: number, zeros: !(number as u64 & mask(bits)) }
    }

    /// Of a result that is in the span before it wraps around.
    pub fn within(bits: u32, (min, max): Span) -> Self {
        let (least, greatest) = signed_span(bits);
        let (min, max) = if least <= min && min <= max && max <= greatest { (min, max) } else { (least, greatest) };
        let ones = if min >= 0 { fill(max as u64) } else { mask(bits) };
        Self { bits, min: min as i64, max: max as i64, zeros: !ones }
    }

    pub fn span(self) -> Span {
        (self.min.into(), self.max.into())
    }

    fn unsigned_span(self) -> Span {
        (self.umin().into(), self.umax().into())
    }

    pub fn with_zeros(self, zeros: u64) -> Self {
        let (ones, (min, max)) = (self.ones() & !zeros, self.span());
        let is_non_negative = ones >> (self.bits - 1) == 0;
        let facts = if is_non_negative { Self::within(self.bits, (min.max(0), max.min(ones.into()))) } else { self };
        Self { zeros: facts.zeros | !ones, ..facts }
    }

    pub fn or(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max), zeros: self.zeros & other.zeros, ..self }
    }

    /// Of the result of an operation.
    pub fn after(op: Op, flags: Flags, bits: u32, operands: &[Self]) -> Self {
        use Sign::{Signed, Unsigned};
        let (least, greatest) = signed_span(bits);
        let span = match (op, operands) {
            (Op::Select, &[_, x, y]) => return x.or(y),
            (Op::Trunc, &[x]) => return Self::within(bits, x.span()).with_zeros(x.zeros),
            (Op::Extend(Signed), &[x]) => x.span(),
            (Op::Extend(Unsigned), &[x]) => return Self::within(bits, x.unsigned_span()).with_zeros(x.zeros),
            (Op::CountOnes | Op::LeadingZeros | Op::TrailingZeros, _) => (0, bits.into()),
            (Op::And, &[x, y]) => return Self::unknown(bits).with_zeros(x.zeros | y.zeros),
            (Op::Or | Op::Xor, &[x, y]) => return Self::unknown(bits).with_zeros(x.zeros & y.zeros),
            (Op::Min(Signed), &[x, y]) => (x.min.min(y.min).into(), x.max.min(y.max).into()),
            (Op::Max(Signed), &[x, y]) => (x.min.max(y.min).into(), x.max.max(y.max).into()),
            (Op::Min(Unsigned), &[x, y]) => (x.umin().min(y.umin()).into(), x.umax().min(y.umax()).into()),
            (Op::Max(Unsigned), &[x, y]) => (x.umin().max(y.umin()).into(), x.umax().max(y.umax()).into()),
            (Op::Div(Unsigned), &[x, y]) => (0, (x.umax() / y.umin().max(1)).into()),
            (Op::Rem(Unsigned), &[x, y]) => (0, x.umax().min(y.umax().saturating_sub(1)).into()),
            (Op::Div(Signed), &[x, y]) if y.min > 0 => ((x.min / y.min).min(0).into(), (x.max / y.min).max(0).into()),
            (Op::Rem(Signed), &[x, y]) if y.min > 0 => {
                (x.min.clamp(1 - y.max, 0).into(), x.max.clamp(0, y.max - 1).into())
            }
            (Op::Shr(Unsigned), &[x, y]) if y.umin() < bits.into() => (0, (x.umax() >> y.umin()).into()),
            (Op::Shr(Signed), &[x, y]) if y.min == y.max && y.shifts(x) => {
                ((x.min >> y.umin()).into(), (x.max >> y.umin()).into())
            }
            (Op::ICmp(cond), &[x, y]) => (-i128::from(!always(cond.negated(), x, y)), -i128::from(always(cond, x, y))),
            (_, &[x, y]) if let Some((min, max)) = unwrapped(op, x, y) => {
                if flags.contains(Flags::NSW) {
                    (min.max(least), max.min(greatest))
                } else {
                    (min, max)
                }
            }
            _ => (least, greatest),
        };
        Self::within(bits, span)
    }

    /// The promises that an operation can make, given its operands.
    pub fn promises(op: Op, operands: &[Self]) -> Flags {
        match (op, operands) {
            (Op::Extend(Sign::Unsigned), &[x]) if x.is_non_negative() => Flags::NNEG,
            (Op::Or, &[x, y]) if x.ones() & y.ones() == 0 => Flags::DISJOINT,
            (_, &[x, y]) if let Some((min, max)) = unwrapped(op, x, y) => {
                let (least, greatest) = signed_span(x.bits);
                match (least <= min && max <= greatest, min >= 0 && x.min >= 0 && y.min >= 0) {
                    (true, true) => Flags::NSW | Flags::NUW,
                    (true, false) => Flags::NSW,
                    (false, _) => Flags::NONE,
                }
            }
            _ => Flags::NONE,
        }
    }
}

/// The results of an operation that may overflow, as if it had all the bits that it needs.
fn unwrapped(op: Op, x: Facts, y: Facts) -> Option<Span> {
    let ((a, b), (c, d)) = (x.span(), y.span());
    let product =
        |c: i128, d: i128| ((a * c).min(a * d).min(b * c).min(b * d), (a * c).max(a * d).max(b * c).max(b * d));
    match op {
        Op::Add => Some((a + c, b + d)),
        Op::Sub => Some((a - d, b - c)),
        Op::Mul => Some(product(c, d)),
        Op::Shl if y.shifts(x) => Some(product(1 << y.umin().min(y.umax()), 1 << y.umax())),
        _ => None,
    }
}

fn always(cond: IntCond, x: Facts, y: Facts) -> bool {
    let span = if cond.sign() == Sign::Signed { Facts::span } else { Facts::unsigned_span };
    let ((a, b), (c, d)) = (span(x), span(y));
    match cond {
        IntCond::Eq => b <= c && d <= a,
        IntCond::Ne => b < c || d < a || x.max < y.min || y.max < x.min,
        IntCond::Lt(_) => b < c,
        IntCond::Le(_) => b <= c,
        IntCond::Gt(_) => a > d,
        IntCond::Ge(_) => a >= d,
    }
}
