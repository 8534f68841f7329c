//! IEEE arithmetic in four formats and four rounding directions.
//!
//! Every NaN that an operation produces is the format's canonical one, as on NVIDIA's GPUs below double precision.
//! So a result never depends on the host or on the order of the operands.

use std::cmp::Ordering;
use std::num::FpCategory;

use super::exact::{Exact, Rounding};
use super::low_bits;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Float {
    Half,
    /// bfloat16: the upper half of a single.
    Brain,
    Single,
    Double,
}

/// The outcomes for which a comparison holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Relation {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    pub unordered: bool,
}

impl Relation {
    #[inline]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        match a.partial_cmp(&b) {
            Some(Ordering::Less) => self.less,
            Some(Ordering::Equal) => self.equal,
            Some(Ordering::Greater) => self.greater,
            None => self.unordered,
        }
    }
}

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

fn double(bits: u64) -> f64 {
    f64::from_bits(bits)
}

fn single_bits(value: f32) -> u64 {
    if value.is_nan() { Float::Single.nan() } else { value.to_bits().into() }
}

fn double_bits(value: f64) -> u64 {
    if value.is_nan() { Float::Double.nan() } else { value.to_bits() }
}

/// The formats' fields.
impl Float {
    pub const fn bits(self) -> u32 {
        match self {
            Float::Half | Float::Brain => 16,
            Float::Single => 32,
            Float::Double => 64,
        }
    }

    pub const fn fraction_bits(self) -> u32 {
        match self {
            Float::Half => 10,
            Float::Brain => 7,
            Float::Single => 23,
            Float::Double => 52,
        }
    }

    /// The exponent of the smallest subnormal number.
    fn least_exponent(self) -> i32 {
        let bias = (1 << (self.bits() - self.fraction_bits() - 2)) - 1;
        1 - bias - self.fraction_bits() as i32
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn nan(self) -> u64 {
        self.sign_bit() - 1
    }

    pub fn infinity(self) -> u64 {
        self.nan() & !low_bits(self.fraction_bits())
    }

    pub fn is_negative(self, x: u64) -> bool {
        x & self.sign_bit() != 0
    }

    pub fn is_nan(self, x: u64) -> bool {
        self.abs(x) > self.infinity()
    }

    pub fn classify(self, x: u64) -> FpCategory {
        match self.abs(x) {
            0 => FpCategory::Zero,
            x if x >> self.fraction_bits() == 0 => FpCategory::Subnormal,
            x if x < self.infinity() => FpCategory::Normal,
            x if x == self.infinity() => FpCategory::Infinite,
            _ => FpCategory::Nan,
        }
    }

    pub fn neg(self, x: u64) -> u64 {
        x ^ self.sign_bit()
    }

    pub fn abs(self, x: u64) -> u64 {
        x & !self.sign_bit()
    }

    pub fn copysign(self, magnitude: u64, sign: u64) -> u64 {
        self.abs(magnitude) | sign & self.sign_bit()
    }

    /// Replaces a subnormal number with a zero of its sign.
    pub fn flush(self, x: u64) -> u64 {
        if x & self.infinity() == 0 { x & self.sign_bit() } else { x }
    }

    /// `None` for an infinity or a NaN.
    fn unpack(self, x: u64) -> Option<Exact> {
        let field = self.abs(x) >> self.fraction_bits();
        let leading = u64::from(field != 0);
        (self.abs(x) < self.infinity()).then(|| Exact {
            negative: self.is_negative(x),
            significand: (x & low_bits(self.fraction_bits()) | leading << self.fraction_bits()).into(),
            exponent: self.least_exponent() + (field - leading) as i32,
        })
    }

    fn round(self, x: Exact, rounding: Rounding) -> u64 {
        let sign = if x.negative { self.sign_bit() } else { 0 };
        if x.significand == 0 {
            return sign;
        }
        let unit = (x.magnitude() - self.fraction_bits() as i32).max(self.least_exponent());
        // The leading bit adds itself to the exponent field, as does a carry out of the fraction.
        let bits = (((unit - self.least_exponent()) as u128) << self.fraction_bits()) + x.round_to(unit, rounding);
        let may_overflow = rounding == Rounding::Nearest || rounding.is_outward(x.negative);
        sign | bits.min((self.infinity() - u64::from(!may_overflow)).into()) as u64
    }
}

/// Conversions.
impl Float {
    /// Exact: a double holds every value of every format.
    #[inline]
    pub fn to_f64(self, x: u64) -> f64 {
        /// Between the exponent biases of a single and a half.
        const REBIAS: f32 = (1u128 << 112) as f32;
        match self {
            Float::Double => double(x),
            Float::Single => single(x).into(),
            Float::Brain => single(x << 16).into(),
            Float::Half => {
                let fields = (x & 0x8000) << 16 | self.abs(x) << 13;
                let special = self.abs(x) >= self.infinity();
                if special { single(fields | Float::Single.infinity()) } else { single(fields) * REBIAS }.into()
            }
        }
    }

    #[inline]
    pub fn encode(self, value: f64, rounding: Rounding) -> u64 {
        match (self, rounding) {
            (Float::Double, _) => double_bits(value),
            (Float::Single, Rounding::Nearest) => single_bits(value as f32),
            _ => self.encode_in_software(value, rounding),
        }
    }

    fn encode_in_software(self, value: f64, rounding: Rounding) -> u64 {
        match Float::Double.unpack(value.to_bits()) {
            Some(finite) => self.round(finite, rounding),
            None if value.is_nan() => self.nan(),
            None => self.infinity() | if value < 0.0 { self.sign_bit() } else { 0 },
        }
    }

    #[inline]
    pub fn encode_whole(self, negative: bool, magnitude: u128, rounding: Rounding) -> u64 {
        if magnitude >> f64::MANTISSA_DIGITS == 0 {
            let exact = magnitude as i64;
            return self.encode(if negative { -exact } else { exact } as f64, rounding);
        }
        self.round(Exact { negative, significand: magnitude, exponent: 0 }, rounding)
    }

    #[inline]
    pub fn encode_integer(self, value: i128, rounding: Rounding) -> u64 {
        self.encode_whole(value < 0, value.unsigned_abs(), rounding)
    }

    /// Applies a function of doubles, and rounds its result to the nearest.
    #[inline]
    pub fn through_f64<const N: usize>(self, operands: [u64; N], function: impl Fn([f64; N]) -> f64) -> u64 {
        self.encode(function(operands.map(|x| self.to_f64(x))), Rounding::Nearest)
    }
}

/// Arithmetic. The host's own serves where it has the format and the direction.
impl Float {
    /// Rounds what `finite` computes. Where an operand is not finite or `finite` declines, the result is a zero, an
    /// infinity or a NaN, which needs no rounding and is the same in `special`.
    #[inline(never)]
    fn in_software<const N: usize>(
        self,
        operands: [u64; N],
        rounding: Rounding,
        finite: impl Fn([Exact; N]) -> Option<Exact>,
        special: impl Fn([f64; N]) -> f64,
    ) -> u64 {
        let unpacked = operands.map(|x| self.unpack(x));
        let all_finite = unpacked.iter().all(Option::is_some);
        let zero = Exact { negative: false, significand: 0, exponent: 0 };
        match all_finite.then(|| finite(unpacked.map(|x| x.unwrap_or(zero)))).flatten() {
            Some(exact) => self.round(exact, rounding),
            None => self.through_f64(operands, special),
        }
    }

    #[inline]
    pub fn add(self, a: u64, b: u64, rounding: Rounding) -> u64 {
        match (self, rounding) {
            (Float::Single, Rounding::Nearest) => single_bits(single(a) + single(b)),
            (Float::Double, Rounding::Nearest) => double_bits(double(a) + double(b)),
            _ => self.in_software([a, b], rounding, |[a, b]| Some(a.plus(b, rounding)), |[a, b]| a + b),
        }
    }

    #[inline]
    pub fn sub(self, a: u64, b: u64, rounding: Rounding) -> u64 {
        self.add(a, self.neg(b), rounding)
    }

    #[inline]
    pub fn mul(self, a: u64, b: u64, rounding: Rounding) -> u64 {
        match (self, rounding) {
            (Float::Single, Rounding::Nearest) => single_bits(single(a) * single(b)),
            (Float::Double, Rounding::Nearest) => double_bits(double(a) * double(b)),
            _ => self.in_software([a, b], rounding, |[a, b]| Some(a.times(b)), |[a, b]| a * b),
        }
    }

    #[inline]
    pub fn fma(self, a: u64, b: u64, c: u64, rounding: Rounding) -> u64 {
        match (self, rounding) {
            (Float::Single, Rounding::Nearest) => single_bits(single(a).mul_add(single(b), single(c))),
            (Float::Double, Rounding::Nearest) => double_bits(double(a).mul_add(double(b), double(c))),
            _ => {
                let fused = |[a, b, c]: [Exact; 3]| Some(a.times(b).plus(c, rounding));
                self.in_software([a, b, c], rounding, fused, |[a, b, c]| a.mul_add(b, c))
            }
        }
    }

    /// `(a * b + c) * 2^power`, rounded once.
    pub fn fma_scaled(self, operands: [u64; 3], power: i32, rounding: Rounding) -> u64 {
        let fused = |[a, b, c]: [Exact; 3]| {
            let sum = a.times(b).plus(c, rounding);
            Some(Exact { exponent: sum.exponent + power, ..sum })
        };
        self.in_software(operands, rounding, fused, |[a, b, c]| a.mul_add(b, c))
    }

    #[inline]
    pub fn div(self, a: u64, b: u64, rounding: Rounding) -> u64 {
        match (self, rounding) {
            (Float::Single, Rounding::Nearest) => single_bits(single(a) / single(b)),
            (Float::Double, Rounding::Nearest) => double_bits(double(a) / double(b)),
            _ => self.in_software([a, b], rounding, |[a, b]| (b.significand != 0).then(|| a.over(b)), |[a, b]| a / b),
        }
    }

    #[inline]
    pub fn sqrt(self, a: u64, rounding: Rounding) -> u64 {
        match (self, rounding) {
            (Float::Single, Rounding::Nearest) => single_bits(single(a).sqrt()),
            (Float::Double, Rounding::Nearest) => double_bits(double(a).sqrt()),
            _ => self.in_software([a], rounding, |[a]| (!a.negative).then(|| a.root()), |[a]| a.sqrt()),
        }
    }

    /// `x * 2^power`, rounded to the nearest.
    pub fn scale(self, x: u64, power: i32) -> u64 {
        /// Takes any number of any format to zero or to infinity.
        const FAR: i32 = 1 << 12;
        let scaled = |[x]: [Exact; 1]| Some(Exact { exponent: x.exponent + power.clamp(-FAR, FAR), ..x });
        self.in_software([x], Rounding::Nearest, scaled, |[x]| x)
    }

    /// The operand that is `wanted` of the two, where -0 is less than +0. A NaN loses to a number unless `nan_wins`.
    #[inline]
    pub fn extreme(self, a: u64, b: u64, wanted: Ordering, nan_wins: bool) -> u64 {
        match (self.is_nan(a), self.is_nan(b)) {
            (false, false) if self.to_f64(a).total_cmp(&self.to_f64(b)) == wanted => a,
            (false, false) => b,
            (false, true) if !nan_wins => a,
            (true, false) if !nan_wins => b,
            _ => self.nan(),
        }
    }

    /// Clamps to the range from +0 to 1, and a NaN to +0.
    pub fn saturate(self, x: u64) -> u64 {
        self.through_f64([x], |[x]| if x > 0.0 { x.min(1.0) } else { 0.0 })
    }

    /// Replaces a negative number with +0.
    pub fn relu(self, x: u64) -> u64 {
        self.extreme(x, 0, Ordering::Greater, true)
    }

    /// Replaces an infinity with the largest finite number of its sign.
    pub fn finite(self, x: u64) -> u64 {
        x - u64::from(self.abs(x) == self.infinity())
    }
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
    use rustc_apfloat::{Float as Reference, FloatConvert, Round};

    use super::*;
    use crate::memory::junk;

    const DIRECTIONS: [(Rounding, Round); 4] = [
        (Rounding::Nearest, Round::NearestTiesToEven),
        (Rounding::TowardZero, Round::TowardZero),
        (Rounding::Down, Round::TowardNegative),
        (Rounding::Up, Round::TowardPositive),
    ];

    /// Random bits, often with a short fraction or an exponent near the middle or an end: ties, cancellation,
    /// overflow and underflow are then common.
    fn sample(format: Float, seed: u64) -> u64 {
        let (bits, choice) = (junk::word(seed) & low_bits(format.bits()), junk::word(!seed));
        let fraction = bits & low_bits(format.fraction_bits());
        let fraction =
            [fraction, 0, fraction & !(low_bits(format.fraction_bits()) >> 3), fraction & 3][choice as usize % 4];
        let (top, near) = (format.infinity() >> format.fraction_bits(), (choice >> 8) % 3);
        let field =
            [bits >> format.fraction_bits() & top, near, top / 2 + near, top - near][(choice >> 4) as usize % 4];
        bits & format.sign_bit() | field << format.fraction_bits() | fraction
    }

    fn agrees_with<R>(format: Float)
    where
        Double: FloatConvert<R>,
        R: Reference + FloatConvert<Double>,
    {
        let bits = |value: R| if value.is_nan() { format.nan() } else { value.to_bits() as u64 };
        for seed in 0..20_000 {
            let [a, b, c] = [0, 1, 2].map(|operand| sample(format, 3 * seed + operand));
            let [x, y, z] = [a, b, c].map(|operand| R::from_bits(operand.into()));
            let wide = sample(Float::Double, seed);
            let whole = i128::from(junk::word(seed) as i64 >> (seed % 64));
            let widened: Double = x.convert(&mut false).value;
            assert!(x.is_nan() || format.to_f64(a).to_bits() == widened.to_bits() as u64, "{format:?} {a:#x}");
            for (ours, theirs) in DIRECTIONS {
                let results = [
                    (format.add(a, b, ours), x.add_r(y, theirs).value),
                    (format.sub(a, b, ours), x.sub_r(y, theirs).value),
                    (format.mul(a, b, ours), x.mul_r(y, theirs).value),
                    (format.div(a, b, ours), x.div_r(y, theirs).value),
                    (format.fma(a, b, c, ours), x.mul_add_r(y, z, theirs).value),
                    (
                        format.encode(double(wide), ours),
                        Double::from_bits(wide.into()).convert_r(theirs, &mut false).value,
                    ),
                    (format.encode_integer(whole, ours), R::from_i128_r(whole, theirs).value),
                ];
                for (operation, (got, wanted)) in results.into_iter().enumerate() {
                    assert_eq!(got, bits(wanted), "{format:?} {ours:?} operation {operation} on {a:#x} {b:#x} {c:#x}");
                }
            }
        }
    }

    #[test]
    fn arithmetic_agrees_with_an_independent_implementation() {
        agrees_with::<Half>(Float::Half);
        agrees_with::<BFloat>(Float::Brain);
        agrees_with::<Single>(Float::Single);
        agrees_with::<Double>(Float::Double);
    }

    #[test]
    fn directed_square_roots_enclose_the_true_one() {
        let format = Float::Single;
        for x in (0..20_000).map(|seed| format.abs(sample(format, seed))).filter(|&x| x < format.infinity()) {
            let [below, above] = [Rounding::Down, Rounding::Up].map(|direction| format.sqrt(x, direction));
            let square = |root| format.to_f64(root).powi(2);
            assert!(square(below) <= format.to_f64(x) && format.to_f64(x) <= square(above), "{x:#x}");
            assert_eq!(above - below, u64::from(square(below) != format.to_f64(x)), "{x:#x}");
        }
    }
}
