//! Finite binary numbers with enough bits to be rounded once, correctly, in any direction.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    /// Ties go to the even neighbour.
    Nearest,
    TowardZero,
    Down,
    Up,
}

impl Rounding {
    /// Whether an inexact number of this sign always grows in magnitude.
    pub(super) fn is_outward(self, negative: bool) -> bool {
        self == if negative { Rounding::Down } else { Rounding::Up }
    }

    /// Rounds to a whole number.
    pub fn to_whole(self, value: f64) -> f64 {
        match self {
            Rounding::Nearest => value.round_ties_even(),
            Rounding::TowardZero => value.trunc(),
            Rounding::Down => value.floor(),
            Rounding::Up => value.ceil(),
        }
    }
}

/// `significand * 2^exponent`. Where bits were lost, the lowest one is set: it lies far below any format's last
/// place, and keeps an inexact number from passing for an exact one or a tie.
#[derive(Debug, Clone, Copy)]
pub(super) struct Exact {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

/// Where `normalised` puts the leading bit. It leaves room for a carry.
const LEADING_BIT: u32 = 125;

impl Exact {
    fn normalised(self) -> Self {
        let shift = self.significand.leading_zeros() - (u128::BITS - 1 - LEADING_BIT);
        Exact { significand: self.significand << shift, exponent: self.exponent - shift as i32, ..self }
    }

    /// The significand in units of `2^exponent`, which is no less than its own unit.
    fn in_units_of(self, exponent: i32) -> u128 {
        let shift = ((exponent - self.exponent) as u32).min(u128::BITS - 1);
        let kept = self.significand >> shift;
        kept | u128::from(kept << shift != self.significand)
    }

    /// The rounding decides only the sign of a zero.
    pub fn plus(self, other: Self, rounding: Rounding) -> Self {
        let (x, y) = match (self.significand, other.significand) {
            (0, 1..) => return other,
            (1.., 0) => return self,
            _ => (self.normalised(), other.normalised()),
        };
        let exponent = x.exponent.max(y.exponent);
        let (a, b) = (x.in_units_of(exponent), y.in_units_of(exponent));
        if x.negative == y.negative {
            return Exact { negative: x.negative, significand: a + b, exponent };
        }
        let negative = if a == b { rounding == Rounding::Down } else { (a > b) == x.negative };
        Exact { negative, significand: a.abs_diff(b), exponent }
    }

    /// Both have at most 53 bits, as do the operands of `over` and `root`.
    pub fn times(self, other: Self) -> Self {
        Exact {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }

    /// The divisor is not zero.
    pub fn over(self, divisor: Self) -> Self {
        let Exact { negative, significand, exponent } = self.normalised();
        Exact {
            negative: negative != divisor.negative,
            significand: (significand / divisor.significand) | u128::from(significand % divisor.significand != 0),
            exponent: exponent - divisor.exponent,
        }
    }

    pub fn root(self) -> Self {
        let Exact { negative, significand, exponent } = self.normalised();
        let square = significand << (exponent & 1);
        let root = square.isqrt();
        Exact { negative, significand: root | u128::from(root * root != square), exponent: exponent >> 1 }
    }

    /// The exponent of the leading bit of a number that is not zero.
    pub fn magnitude(self) -> i32 {
        self.exponent + self.significand.ilog2() as i32
    }

    /// The magnitude as a whole number of units of `2^unit`.
    pub fn round_to(self, unit: i32, rounding: Rounding) -> u128 {
        const GUARD_BITS: i32 = 2;
        if unit - GUARD_BITS < self.exponent {
            let shift = self.exponent - (unit - GUARD_BITS);
            return Exact { significand: self.significand << shift, exponent: unit - GUARD_BITS, ..self }
                .round_to(unit, rounding);
        }
        let quarters = self.in_units_of(unit - GUARD_BITS);
        let (whole, rest) = (quarters >> GUARD_BITS, quarters & 3);
        let up = match rounding {
            Rounding::Nearest => rest + (whole & 1) > 2,
            _ => rest != 0 && rounding.is_outward(self.negative),
        };
        whole + u128::from(up)
    }
}
