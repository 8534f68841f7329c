//! Floating-point arithmetic and conversions.

use warpsmith_ir::{Flags, MathFn, Op, Rounding, Sign, Type, Value};

use super::function::FunctionWriter;
use super::text::as_number;
use crate::Division;

/// By the bits of a `FloatCond`. The first and the last are folded away.
const CONDITIONS: [&str; 16] =
    ["", ".eq", ".gt", ".ge", ".lt", ".le", ".ne", ".num", ".nan", ".equ", ".gtu", ".geu", ".ltu", ".leu", ".neu", ""];

impl FunctionWriter<'_, '_> {
    pub(super) fn float_instruction(&mut self, inst: Value) {
        let (func, options) = (self.func, self.context.options);
        let (op, flags, ty) = (func[inst].op, func[inst].flags, func.ty(func.arg(inst, 0)));
        let ftz = if matches!(ty.element(), Type::F32 | Type::F16) { self.ftz } else { "" };
        // `ptxas` may fuse what has no rounding mode.
        let rounding = if flags.contains(Flags::CONTRACT) && !options.float_rules.never_fuse { "" } else { ".rn" };
        let may_approximate = ty == Type::F32 && flags.contains(Flags::AFN);
        let (name, mode, ftz) = match op {
            Op::FAdd => ("add", rounding, ftz),
            Op::FSub => ("sub", rounding, ftz),
            Op::FMul => ("mul", rounding, ftz),
            Op::Fma => ("fma", ".rn", ftz),
            Op::FDiv => return self.divide(inst, ftz, may_approximate),
            Op::Sqrt if may_approximate || (ty == Type::F32 && options.approximate_sqrt) => ("sqrt", ".approx", ftz),
            Op::Sqrt => ("sqrt", ".rn", ftz),
            Op::FNeg => ("neg", "", ftz),
            Op::FAbs => ("abs", "", ftz),
            Op::MinNum => ("min", "", ftz),
            Op::MaxNum => ("max", "", ftz),
            Op::Minimum => ("min", ftz, ".NaN"),
            Op::Maximum => ("max", ftz, ".NaN"),
            Op::Math(MathFn::Exp2) => ("ex2", ".approx", ftz),
            Op::Math(MathFn::Log2) => ("lg2", ".approx", ftz),
            Op::Math(MathFn::Sin) => ("sin", ".approx", ""),
            Op::Math(MathFn::Cos) => ("cos", ".approx", ""),
            Op::FCmp(cond) => ("setp", CONDITIONS[usize::from(cond.bits())], ftz),
            Op::CopySign | Op::FloatTruncPair => return self.with_operands_swapped(inst),
            _ => return self.convert(inst),
        };
        self.plain((name, mode, ftz, as_number(ty, Sign::Signed)), inst);
    }

    fn divide(&mut self, inst: Value, ftz: &'static str, may_approximate: bool) {
        let ([dividend, divisor], ty) = (self.func.operands(inst), self.func.ty(inst));
        let (mode, ftz) = match self.context.options.division {
            _ if ty == Type::F64 => (".rn", ""),
            _ if may_approximate => (".approx", ftz),
            Division::Approximate => (".approx", ftz),
            Division::Full => (".full", ftz),
            Division::Exact => (".rn", ftz),
            Division::ExactWithDenormals => (".rn", ""),
        };
        let ty_name = as_number(ty, Sign::Signed);
        if self.func.constant_bits(dividend) == Some(ty.encode_float(1.0)) {
            let mode = if mode == ".full" { ".approx" } else { mode };
            return inst!(self, ("rcp", mode, ftz, ty_name), self.result(inst), self.register(divisor));
        }
        self.plain(("div", mode, ftz, ty_name), inst);
    }

    fn with_operands_swapped(&mut self, inst: Value) {
        let ty = as_number(self.func.ty(inst), Sign::Signed);
        let mnemonic = if self.func[inst].op == Op::CopySign { ("copysign", ty, "") } else { ("cvt.rn", ty, ".f32") };
        let [first, second] = self.func.operands(inst).map(|arg| self.operand(arg));
        inst!(self, mnemonic, self.result(inst), second, first);
    }

    fn convert(&mut self, inst: Value) {
        let (op, to, from) = (self.func[inst].op, self.func.ty(inst), self.func.ty(self.func.arg(inst, 0)));
        let (mode, sign) = match op {
            Op::Round(Rounding::Down) => (".rmi", Sign::Signed),
            Op::Round(Rounding::Up) => (".rpi", Sign::Signed),
            Op::Round(Rounding::TowardZero) => (".rzi", Sign::Signed),
            Op::Round(Rounding::NearestEven) => (".rni", Sign::Signed),
            Op::FloatExtend => ("", Sign::Signed),
            Op::FloatTrunc => (".rn", Sign::Signed),
            Op::FloatToInt(sign) | Op::FloatToIntSat(sign) => (".rzi", sign),
            Op::IntToFloat(sign) => (".rn", sign),
            _ => unreachable!("legalisation leaves no {op:?}"),
        };
        let flushes = (from == Type::F32 && to.bits() > 16) || (to == Type::F32 && from.is_float());
        self.plain(("cvt", mode, flushes.then_some(self.ftz), as_number(to, sign), as_number(from, sign)), inst);
    }
}
