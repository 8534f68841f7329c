//! Floats. Fast-math flags only permit, so every result is the exact one, and `fmuladd` is fused.

use std::cmp::Ordering::{Greater, Less};

use warpsmith_ir as ir;
use warpsmith_ir::{FloatCond, MathFn, Op, Type, Value};

use super::Decoded;
use super::function::Decoder;
use super::integer::Reading;
use crate::arith::Rounding::Nearest;
use crate::arith::integer::on_halves;
use crate::arith::{Float, Relation};

/// A float type, as one function treats it.
#[derive(Clone, Copy)]
pub struct Number {
    pub format: Float,
    is_pair: bool,
    /// Whether subnormal operands and results count as zero.
    flushes: bool,
}

impl Number {
    fn trim(self, x: u64) -> u64 {
        if self.flushes { self.format.flush(x) } else { x }
    }

    fn value(self, x: u128) -> f64 {
        self.format.to_f64(self.trim(x as u64))
    }

    #[inline]
    pub fn apply<const N: usize>(self, operands: [u64; N], function: impl Fn(Float, [u64; N]) -> u64) -> u64 {
        let element = |operands: [u64; N]| self.trim(function(self.format, operands.map(|x| self.trim(x))));
        if self.is_pair { on_halves(operands, element) } else { element(operands) }
    }
}

impl Decoder<'_> {
    pub fn number(&self, value: Value) -> Number {
        let ty = self.func.ty(value);
        let format = match ty.element() {
            Type::F16 => Float::Half,
            Type::BF16 => Float::Brain,
            Type::F32 => Float::Single,
            _ => Float::Double,
        };
        Number { format, is_pair: ty.is_pair(), flushes: format == Float::Single && self.flushes_singles }
    }

    fn on_floats<const N: usize>(
        &mut self,
        inst: Value,
        number: Number,
        function: impl Fn(Float, [u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Decoded {
        self.pure(inst, move |operands| number.apply(operands.map(|x| x as u64), &function).into())
    }

    fn through_f64(&mut self, inst: Value, function: fn(f64) -> f64) -> Decoded {
        self.on_floats(inst, self.number(inst), move |format, x| format.through_f64(x, |[x]| function(x)))
    }

    pub fn float_arithmetic(&mut self, inst: Value) -> Decoded {
        let number = self.number(inst);
        match self.func[inst].op {
            Op::FAdd => self.on_floats(inst, number, |format, [x, y]| format.add(x, y, Nearest)),
            Op::FSub => self.on_floats(inst, number, |format, [x, y]| format.sub(x, y, Nearest)),
            Op::FMul => self.on_floats(inst, number, |format, [x, y]| format.mul(x, y, Nearest)),
            Op::FDiv => self.on_floats(inst, number, |format, [x, y]| format.div(x, y, Nearest)),
            Op::FRem => self.on_floats(inst, number, |format, both| format.through_f64(both, |[x, y]| x % y)),
            Op::Fma | Op::FMulAdd => self.on_floats(inst, number, |format, [x, y, z]| format.fma(x, y, z, Nearest)),
            Op::Sqrt => self.on_floats(inst, number, |format, [x]| format.sqrt(x, Nearest)),
            op @ (Op::MinNum | Op::MaxNum | Op::Minimum | Op::Maximum) => {
                let wanted = if matches!(op, Op::MinNum | Op::Minimum) { Less } else { Greater };
                let nan_wins = matches!(op, Op::Minimum | Op::Maximum);
                self.on_floats(inst, number, move |format, [x, y]| format.extreme(x, y, wanted, nan_wins))
            }
            Op::Ldexp => self.pure(inst, move |[x, power]| {
                number.apply([x as u64], |format, [x]| format.scale(x, power as i32)).into()
            }),
            Op::Round(rounding) => self.through_f64(
                inst,
                match rounding {
                    ir::Rounding::Down => f64::floor,
                    ir::Rounding::Up => f64::ceil,
                    ir::Rounding::TowardZero => f64::trunc,
                    ir::Rounding::NearestEven => f64::round_ties_even,
                    ir::Rounding::NearestAway => f64::round,
                },
            ),
            Op::Math(function) => self.through_f64(
                inst,
                match function {
                    MathFn::Exp => f64::exp,
                    MathFn::Exp2 => f64::exp2,
                    MathFn::Exp10 => |x| 10_f64.powf(x),
                    MathFn::Log => f64::ln,
                    MathFn::Log2 => f64::log2,
                    MathFn::Log10 => f64::log10,
                    MathFn::Sin => f64::sin,
                    MathFn::Cos => f64::cos,
                },
            ),
            _ => self.through_f64(inst, |canonical| canonical),
        }
    }

    /// These change the sign bit and nothing else, even of a NaN or a subnormal number.
    pub fn float_sign(&mut self, inst: Value) -> Decoded {
        let number = Number { flushes: false, ..self.number(inst) };
        match self.func[inst].op {
            Op::FNeg => self.on_floats(inst, number, |format, [x]| format.neg(x)),
            Op::FAbs => self.on_floats(inst, number, |format, [x]| format.abs(x)),
            _ => self.on_floats(inst, number, |format, [magnitude, sign]| format.copysign(magnitude, sign)),
        }
    }

    pub fn compare_floats(&mut self, inst: Value) -> Decoded {
        let Op::FCmp(condition) = self.func[inst].op else { unreachable!("only comparisons come here") };
        let [less, equal, greater, unordered] = [FloatCond::LT, FloatCond::EQ, FloatCond::GT, FloatCond::UNORDERED]
            .map(|outcome| condition.contains(outcome));
        let (relation, number) = (Relation { less, equal, greater, unordered }, self.number(self.func.arg(inst, 0)));
        self.pure(inst, move |[x, y]| relation.holds(number.value(x), number.value(y)).into())
    }

    pub fn convert(&mut self, inst: Value) -> Decoded {
        let (to, from) = (self.number(inst), self.number(self.func.arg(inst, 0)));
        match self.func[inst].op {
            Op::FloatToInt(sign) | Op::FloatToIntSat(sign) => {
                let read = Reading::new(self.func.ty(inst).bits(), sign);
                self.pure(inst, move |[x]| read.step_saturating(0, from.value(x) < 0.0, from.value(x).abs() as u128))
            }
            Op::IntToFloat(sign) => {
                let read = Reading::new(self.width(inst), sign);
                self.pure(inst, move |[x]| {
                    to.format.encode_whole(read.is_negative(x), read.magnitude(x), Nearest).into()
                })
            }
            Op::FloatTruncPair => self.pure(inst, move |both| {
                let [low, high] = both.map(|x| to.format.encode(from.value(x), Nearest));
                (high << 16 | low).into()
            }),
            _ => self.pure(inst, move |[x]| to.trim(to.format.encode(from.value(x), Nearest)).into()),
        }
    }
}
