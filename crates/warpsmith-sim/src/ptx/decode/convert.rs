//! Conversions between numbers.

use super::Decoder;
use super::float::{ROUNDINGS, Trim};
use crate::arith::matrix::TENSOR_FLOAT_MASK;
use crate::arith::{Float, Int, Rounding};
use crate::ptx::Parsed;
use crate::ptx::types::{B32, F32, Type};

const TO_WHOLE: [(&str, Rounding); 4] =
    [("rni", Rounding::Nearest), ("rzi", Rounding::TowardZero), ("rmi", Rounding::Down), ("rpi", Rounding::Up)];

impl Decoder<'_, '_, '_> {
    pub(super) fn convert(&mut self) -> Parsed {
        if self.flag("tf32") {
            return self.narrow_to_tensor_float();
        }
        let to = self.type_where(|ty| matches!(ty, Type::Int(_) | Type::Float(_) | Type::FloatPair(_)))?;
        let from =
            self.type_where(|ty| if to.is_pair() { ty == F32 } else { matches!(ty, Type::Int(_) | Type::Float(_)) })?;
        // Here `.ftz` concerns singles alone.
        let flush = (to == F32 || from == F32) && self.flag("ftz");
        let (trim, saturate) = (Trim { flush: flush && from == F32, ..Trim::default() }, self.flag("sat"));
        let result_trim = Trim { flush: flush && to == F32, saturate, relu: false };
        let (source, target) = (from.int(), to.int());
        match (to.format(), from.format()) {
            (None, None) if saturate => self.conversion(to, from, move |x| target.saturate(source.value(x))),
            (None, None) => self.conversion(to, from, move |x| target.wrap(source.value(x))),
            (None, Some(format)) => {
                let rounding = self.choice(&TO_WHOLE)?;
                self.conversion(to, from, move |x| to_integer(target, format, trim.operand(format, x), rounding))
            }
            (Some(format), None) => {
                let rounding = self.choice(&ROUNDINGS)?;
                self.conversion(to, from, move |x| {
                    result_trim.result(format, format.encode_integer(source.value(x), rounding))
                })
            }
            (Some(target), Some(source)) => {
                let convert = self.between_floats(target, source, result_trim)?;
                let convert = move |x| convert(trim.operand(source, x));
                if to.is_pair() {
                    self.operation(to, [from; 2], move |[upper, lower]| convert(upper) << 16 | convert(lower))
                } else {
                    self.conversion(to, from, convert)
                }
            }
        }
    }

    fn between_floats(&mut self, target: Float, source: Float, trim: Trim) -> Parsed<impl Fn(u64) -> u64 + use<>> {
        let whole = if target == source { self.option(&TO_WHOLE) } else { None };
        let rounding = if target.bits() < source.bits() {
            self.choice(&ROUNDINGS)?
        } else {
            let is_optional = target != source && (target == Float::Brain || source == Float::Brain);
            self.option(if is_optional { &ROUNDINGS } else { &[] }).unwrap_or(Rounding::Nearest)
        };
        let packs_singles = source == Float::Single && target.bits() == 16;
        let (relu, keeps_finite) = (packs_singles && self.flag("relu"), packs_singles && self.flag("satfinite"));
        Ok(move |x| {
            let value = source.to_f64(x);
            let converted = target.encode(whole.map_or(value, |whole| whole.to_whole(value)), rounding);
            Trim { relu, ..trim }.result(target, if keeps_finite { target.finite(converted) } else { converted })
        })
    }

    /// Either register may be wider than its type. The result is then extended by its sign, or with zeroes.
    fn conversion(&mut self, to: Type, from: Type, convert: impl Fn(u64) -> u64 + Send + Sync + 'static) -> Parsed {
        let (result, operand) = (self.operand()?, self.operand()?);
        let ((result, register), source) = (self.writable(&result, to, true)?, self.readable(&operand, from, true)?);
        let (read, written, register) = (Int::unsigned(from.bits()), to.int(), register.int());
        self.code().compute(result, [source], move |[x]| register.wrap(written.value(convert(read.wrap(x.into())))));
        Ok(())
    }

    fn narrow_to_tensor_float(&mut self) -> Parsed {
        const HALF_UNIT: u64 = 0x1000;
        let (ty, format) = self.float_type(&[F32])?;
        type Increment = fn(u64) -> u64;
        let increments: [(&str, Increment); 3] =
            [("rna", |_| HALF_UNIT), ("rn", |x| HALF_UNIT - u64::from(x & (2 * HALF_UNIT) == 0)), ("rz", |_| 0)];
        let (increment, keeps_finite) = (self.choice(&increments)?, self.flag("satfinite"));
        let trim = Trim { relu: self.flag("relu"), ..Trim::default() };
        self.operation(B32, [ty], move |[x]| {
            let rounded = if format.is_nan(x) { format.nan() } else { (x + increment(x)) & TENSOR_FLOAT_MASK };
            trim.result(format, if keeps_finite { format.finite(rounded) } else { rounded }) & TENSOR_FLOAT_MASK
        })
    }
}

/// Clamps to the type's range. A NaN gives 0, or the top bit alone if either side has 64 bits.
fn to_integer(target: Int, source: Float, x: u64, rounding: Rounding) -> u64 {
    if source.is_nan(x) && (source == Float::Double || target.bits == 64) {
        return 1 << (target.bits - 1);
    }
    target.saturate(rounding.to_whole(source.to_f64(x)) as i128)
}
