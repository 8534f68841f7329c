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

    /// Whether a constant is likely to be an offset, and not a mask.
    pub fn is_small(self) -> bool {
        self.umax() < 1 << 17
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

    pub fn ends_with_zeros(self, count: Self) -> bool {
        u64::from(self.ones().trailing_zeros()) >= count.umax()
    }

    /// Whether two constants of one width are both powers of two.
    pub fn is_one_bit_like(self, other: Self) -> bool {
        self.bits == other.bits && self.ones().is_power_of_two() && other.ones().is_power_of_two()
    }

    /// Whether two constants add up to their width.
    pub fn complements(self, other: Self) -> bool {
        self.ones().checked_add(other.ones()) == Some(self.bits.into())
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
        Self::within(bits, span).with_zeros(zeros_after(op, operands))
    }

    /// The promises that an operation can make, given its operands.
    pub fn promises(op: Op, operands: &[Self]) -> Flags {
        match (op, operands) {
            (Op::Extend(Sign::Unsigned), &[x]) if x.is_non_negative() => Flags::NNEG,
            (Op::Or, &[x, y]) if x.ones() & y.ones() == 0 => Flags::DISJOINT,
            (Op::Add, &[x, y]) if x.ones() & y.ones() == 0 => Flags::NSW | Flags::NUW,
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

/// The zeros that a range does not show.
fn zeros_after(op: Op, operands: &[Facts]) -> u64 {
    let low = |count: u32| !u64::MAX.unbounded_shl(count);
    match (op, operands) {
        (Op::Add, &[x, y]) if x.ones() & y.ones() == 0 => x.zeros & y.zeros,
        (Op::Add | Op::Sub, &[x, y]) => low((x.ones() | y.ones()).trailing_zeros()),
        (Op::Mul, &[x, y]) => low(x.ones().trailing_zeros() + y.ones().trailing_zeros()),
        (Op::Shl, &[x, y]) if y.min == y.max && y.shifts(x) => !(x.ones() << y.umax()),
        (Op::Shr(Sign::Unsigned), &[x, y]) if y.min == y.max && y.shifts(x) => !(x.ones() >> y.umax()),
        (Op::Extend(Sign::Signed), &[x]) => x.zeros & mask(x.bits),
        _ => 0,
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::optimize::witness::{Outcome, Witness, signed};

    const BITS: u32 = 3;

    fn admits(facts: Facts, number: u8) -> bool {
        (facts.min..=facts.max).contains(&signed(facts.bits, number)) && u64::from(number) & !facts.ones() == 0
    }

    /// Every range, alone and with its lowest bit known, each with the numbers that it admits.
    fn all_facts() -> Vec<(Facts, Vec<u8>)> {
        let ranges = (-4..4).flat_map(|min| (min..4).map(move |max| Facts::within(BITS, (min, max))));
        let all = ranges.flat_map(|facts| [facts, facts.with_zeros(1)]);
        all.map(|facts| (facts, (0..1 << BITS).filter(|&number| admits(facts, number)).collect())).collect()
    }

    fn check(op: Op, flags: Flags, bits: u32, operand_count: usize) {
        let (witness, all) = (Witness::new(op, flags, BITS, bits), all_facts());
        for ((x, xs), (y, ys)) in all.iter().flat_map(|x| all.iter().map(move |y| (x, y))) {
            let operands = &[*x, *y][..operand_count];
            let (facts, promises) = (Facts::after(op, flags, bits, operands), Facts::promises(op, operands));
            let promising = if promises.is_empty() { witness } else { Witness::new(op, flags | promises, BITS, bits) };
            for (&a, &b) in xs.iter().flat_map(|a| ys.iter().map(move |b| (a, b))) {
                let (a, b) = (Outcome::Bits(a), Outcome::Bits(b));
                let Outcome::Bits(result) = witness.of(a, b) else { continue };
                let holds = admits(facts, result) && promising.of(a, b) == Outcome::Bits(result);
                assert!(holds, "{op:?} of {a:?} in {x:?} and {b:?} in {y:?} is not {promises:?} in {facts:?}");
            }
        }
    }

    #[test]
    fn facts_and_promises_hold_for_every_range() {
        for op in [Op::Add, Op::Sub, Op::Mul, Op::Shl] {
            [Flags::NONE, Flags::NSW].into_iter().for_each(|flags| check(op, flags, BITS, 2));
        }
        [Op::And, Op::Or, Op::Xor].into_iter().for_each(|op| check(op, Flags::NONE, BITS, 2));
        [Op::CountOnes, Op::LeadingZeros].into_iter().for_each(|op| check(op, Flags::NONE, BITS, 1));
        check(Op::Trunc, Flags::NONE, 2, 1);
        for sign in [Sign::Signed, Sign::Unsigned] {
            [Op::Min, Op::Max, Op::Div, Op::Rem, Op::Shr].iter().for_each(|op| check(op(sign), Flags::NONE, BITS, 2));
            for cond in [IntCond::Eq, IntCond::Lt(sign), IntCond::Le(sign)] {
                [cond, cond.negated()].into_iter().for_each(|it| check(Op::ICmp(it), Flags::NONE, 1, 2));
            }
            check(Op::Extend(sign), Flags::NONE, 5, 1);
        }
    }
}
