//! Floating-point arithmetic.
//!
//! An instruction without a rounding modifier rounds to the nearest and is never fused with its neighbours, although
//! `ptxas` may fuse it. The approximate instructions give the correctly rounded result or its neighbour, which is
//! within the manual's bounds but not bit for bit what a GPU gives.

use std::cmp::Ordering;

use super::Decoder;
use crate::arith::{Float, Rounding};
use crate::ptx::Parsed;
use crate::ptx::types::{F32, F64, FLOATS, Type};

pub(super) const ROUNDINGS: [(&str, Rounding); 4] =
    [("rn", Rounding::Nearest), ("rz", Rounding::TowardZero), ("rm", Rounding::Down), ("rp", Rounding::Up)];

/// What modifiers do to the operands and to the result of an operation.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Trim {
    pub flush: bool,
    pub saturate: bool,
    pub relu: bool,
}

impl Trim {
    #[inline]
    pub fn operand(self, format: Float, x: u64) -> u64 {
        if self.flush { format.flush(x) } else { x }
    }

    #[inline]
    pub fn result(self, format: Float, x: u64) -> u64 {
        match self.operand(format, x) {
            x if self.saturate => format.saturate(x),
            x if self.relu => format.relu(x),
            x => x,
        }
    }
}

impl Decoder<'_, '_, '_> {
    pub(super) fn float_type(&mut self, allowed: &[Type]) -> Parsed<(Type, Float)> {
        let ty = self.ty(allowed)?;
        Ok((ty, ty.format().unwrap_or(Float::Single)))
    }

    /// `.ftz`, for the formats that have it.
    pub(super) fn flushing(&mut self, format: Float) -> Trim {
        Trim { flush: matches!(format, Float::Half | Float::Single) && self.flag("ftz"), ..Trim::default() }
    }

    fn trimmed<const N: usize>(
        &mut self,
        (ty, format): (Type, Float),
        trim: Trim,
        function: impl Fn(Float, [u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Parsed {
        // The commonest case gets a loop of its own, in which the format is a constant.
        if ty == F32 && trim == Trim::default() {
            return self.operation(ty, [ty; N], move |operands| function(Float::Single, operands));
        }
        self.elementwise(ty, move |operands| {
            trim.result(format, function(format, operands.map(|x| trim.operand(format, x))))
        })
    }

    pub(super) fn float_arithmetic(&mut self) -> Parsed {
        let typed @ (_, format) = self.float_type(&FLOATS)?;
        let is_fused = matches!(self.opcode, "fma" | "mad");
        let directions = if format.bits() == 16 { &ROUNDINGS[..1] } else { &ROUNDINGS };
        let rounding =
            if is_fused { self.choice(directions)? } else { self.option(directions).unwrap_or(Rounding::Nearest) };
        let saturate = matches!(format, Float::Half | Float::Single) && self.flag("sat");
        let relu = is_fused && format.bits() == 16 && self.flag("relu");
        let trim = Trim { saturate, relu, ..self.flushing(format) };
        match self.opcode {
            "add" => self.trimmed(typed, trim, move |format, [a, b]| format.add(a, b, rounding)),
            "sub" => self.trimmed(typed, trim, move |format, [a, b]| format.sub(a, b, rounding)),
            "mul" => self.trimmed(typed, trim, move |format, [a, b]| format.mul(a, b, rounding)),
            _ => self.trimmed(typed, trim, move |format, [a, b, c]| format.fma(a, b, c, rounding)),
        }
    }

    pub(super) fn float_extreme(&mut self) -> Parsed {
        let typed @ (ty, format) = self.float_type(&FLOATS)?;
        let wanted = if self.opcode == "min" { Ordering::Less } else { Ordering::Greater };
        let (trim, nan_wins) = (self.flushing(format), ty != F64 && self.flag("NaN"));
        if ty != F64 && self.flag("xorsign") {
            self.require("abs")?;
            return self.trimmed(typed, trim, move |format, [a, b]| {
                let magnitude = format.extreme(format.abs(a), format.abs(b), wanted, nan_wins);
                if format.is_nan(magnitude) { magnitude } else { format.copysign(magnitude, a ^ b) }
            });
        }
        self.trimmed(typed, trim, move |format, [a, b]| format.extreme(a, b, wanted, nan_wins))
    }

    pub(super) fn float_sign(&mut self) -> Parsed {
        if self.opcode == "copysign" {
            let (ty, format) = self.float_type(&[F32, F64])?;
            return self.operation(ty, [ty; 2], move |[sign, magnitude]| format.copysign(magnitude, sign));
        }
        let typed @ (_, format) = self.float_type(&FLOATS)?;
        let (trim, negates) = (self.flushing(format), self.opcode == "neg");
        self.trimmed(typed, trim, move |format, [a]| if negates { format.neg(a) } else { format.abs(a) })
    }

    /// `div`, `rcp` and `sqrt`, which are rounded or approximate.
    pub(super) fn float_division(&mut self) -> Parsed {
        let typed @ (ty, format) = self.float_type(&[F32, F64])?;
        let is_approximate = (ty == F32 || self.opcode == "rcp") && self.flag("approx");
        let is_full = ty == F32 && self.opcode == "div" && !is_approximate && self.flag("full");
        let rounding = if is_approximate || is_full { Rounding::Nearest } else { self.choice(&ROUNDINGS)? };
        let trim = Trim { flush: (ty == F32 || is_approximate) && self.flag("ftz"), ..Trim::default() };
        let one = format.encode(1.0, rounding);
        match self.opcode {
            "div" if is_approximate => self.trimmed(typed, trim, move |format, [a, b]| {
                // It multiplies by the reciprocal, which underflows for the largest divisors.
                let reciprocal = format.flush(format.div(one, b, rounding));
                if format.abs(reciprocal) == 0 {
                    format.mul(a, reciprocal, rounding)
                } else {
                    format.div(a, b, rounding)
                }
            }),
            "div" => self.trimmed(typed, trim, move |format, [a, b]| format.div(a, b, rounding)),
            "rcp" if is_approximate && ty == F64 => self.coarse_double(trim, f64::recip),
            "rcp" => self.trimmed(typed, trim, move |format, [a]| format.div(one, a, rounding)),
            _ => self.trimmed(typed, trim, move |format, [a]| format.sqrt(a, rounding)),
        }
    }

    pub(super) fn approximation(&mut self) -> Parsed {
        let (function, types): (fn(f64) -> f64, &[Type]) = match self.opcode {
            "rsqrt" => (|x| x.sqrt().recip(), &[F32, F64]),
            "sin" => (f64::sin, &[F32]),
            "cos" => (f64::cos, &[F32]),
            "lg2" => (f64::log2, &[F32]),
            "ex2" => (f64::exp2, &FLOATS[..5]),
            _ => (f64::tanh, &FLOATS[..5]),
        };
        self.require("approx")?;
        let typed @ (ty, _) = self.float_type(types)?;
        let trim = Trim { flush: self.opcode != "tanh" && self.flag("ftz"), ..Trim::default() };
        if ty == F64 && trim.flush {
            return self.coarse_double(trim, function);
        }
        self.trimmed(typed, trim, move |format, a| format.through_f64(a, |[a]| function(a)))
    }

    /// The seeds for Newton's iteration, which read and write only the upper word of a double.
    fn coarse_double(&mut self, trim: Trim, function: fn(f64) -> f64) -> Parsed {
        const UPPER_WORD: u64 = u64::MAX << 32;
        self.trimmed((F64, Float::Double), trim, move |format, [a]| {
            let operand = if format.is_nan(a) { a } else { a & UPPER_WORD };
            format.through_f64([operand], |[a]| function(a)) & UPPER_WORD
        })
    }
}
