//! Floating-point arithmetic and conversions.  The mode is IEEE's, but a kernel may flush denormals.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Generation, HardwareRegister, Opcode, Type as Data};
use warpsmith_ir::{Flags, MathFn, Op, Rounding, Sign, Type, Value};

use super::Selector;
use super::operands::Content;
use crate::abi::Denormals;
use crate::intrinsics::Native;
use crate::mir::{Bank, Inst, Operand, Regs};

/// Bits of `v_cmp_class`.
const ZEROS_AND_POSITIVE_INFINITY: u32 = 1 << 5 | 1 << 6 | 1 << 9;

/// How many definitions are looked through to tell that a NaN is quiet.
const QUIET_DEPTH: u32 = 3;

/// The bits of the mode that keep denormals, of every width.
const DENORMAL_MODE: i32 = HardwareRegister { id: HardwareRegister::MODE, offset: 4, width: 4 }.pack() as i32;

/// The instructions for `half`, `float` and `double`.
fn opcodes(op: Op) -> [Opcode; 3] {
    match op {
        Op::FAdd => [V_ADD_F16, V_ADD_F32, V_ADD_F64],
        Op::FSub => [V_SUB_F16, V_SUB_F32, V_ADD_F64],
        Op::FMul => [V_MUL_F16, V_MUL_F32, V_MUL_F64],
        Op::Fma => [V_FMA_F16, V_FMA_F32, V_FMA_F64],
        Op::MinNum => [V_MIN_F16, V_MIN_F32, V_MIN_F64],
        Op::MaxNum => [V_MAX_F16, V_MAX_F32, V_MAX_F64],
        Op::Sqrt => [V_SQRT_F16, V_SQRT_F32, V_SQRT_F64],
        Op::Ldexp => [V_LDEXP_F16, V_LDEXP_F32, V_LDEXP_F64],
        Op::Round(Rounding::Down) => [V_FLOOR_F16, V_FLOOR_F32, V_FLOOR_F64],
        Op::Round(Rounding::Up) => [V_CEIL_F16, V_CEIL_F32, V_CEIL_F64],
        Op::Round(Rounding::TowardZero) => [V_TRUNC_F16, V_TRUNC_F32, V_TRUNC_F64],
        Op::Round(Rounding::NearestEven) => [V_RNDNE_F16, V_RNDNE_F32, V_RNDNE_F64],
        _ => unreachable!("legalisation leaves no {op:?}"),
    }
}

fn opcode(op: Op, ty: Type) -> Opcode {
    match (op, ty) {
        (Op::FAdd | Op::FSub, Type::F16x2) => V_PK_ADD_F16,
        (Op::FMul, Type::F16x2) => V_PK_MUL_F16,
        (Op::Fma, Type::F16x2) => V_PK_FMA_F16,
        (Op::MinNum, Type::F16x2) => V_PK_MIN_F16,
        (Op::MaxNum, Type::F16x2) => V_PK_MAX_F16,
        _ => opcodes(op)[ty.bits().ilog2() as usize - 4],
    }
}

fn number(ty: Type, number: f64) -> Operand {
    Operand::bits(ty.encode_float(number) as u64)
}

impl Selector<'_> {
    pub(super) fn float(&mut self, inst: Value) -> Operand {
        let (func, op, ty) = (self.func, self.func[inst].op, self.func.ty(inst));
        match op {
            Op::FNeg | Op::FAbs | Op::CopySign => self.sign_op(inst),
            Op::FDiv => self.divide(inst),
            Op::Sqrt if ty == Type::F64 => self.double_root(inst),
            Op::Math(function) => self.elementary(inst, function),
            Op::MinNum | Op::MaxNum => self.extreme(inst),
            _ if let Some(low) = self.packed(inst) => low,
            _ => {
                let mut result = self.with_modifiers(opcode(op, ty), func.args(inst));
                if op == Op::FSub && matches!(ty, Type::F64 | Type::F16x2) {
                    result.neg ^= 0b10;
                }
                let shorter = if op == Op::Fma && ty == Type::F32 { self.fma_with_literal(&result) } else { None };
                shorter.unwrap_or_else(|| self.vector_inst(result))
            }
        }
    }

    fn extreme(&mut self, inst: Value) -> Operand {
        let (func, op, ty, [x, y]) = (self.func, self.func[inst].op, self.func.ty(inst), self.func.operands(inst));
        let three = [(x, y), (y, x)].into_iter().filter(|_| ty == Type::F32).find_map(|(inner, other)| {
            let [a, b] = self.absorbed(inner, op).filter(|_| !self.has_absorbed(inner))?;
            Some(([a, b, other], func[inner].flags & func[inst].flags))
        });
        let (opcode, args, flags) = match &three {
            Some((args, flags)) => (if op == Op::MinNum { V_MIN3_F32 } else { V_MAX3_F32 }, &args[..], *flags),
            None => (opcode(op, ty), func.args(inst), func[inst].flags),
        };
        let mut extreme = self.with_modifiers(opcode, args);
        // In IEEE mode a signalling NaN would be passed on, not ignored.
        for (operand, &arg) in extreme.args.iter_mut().zip(args) {
            if !flags.contains(Flags::NNAN) && !self.is_quiet(arg, QUIET_DEPTH) {
                let quiet = |this: &mut Self| this.vector(self::opcode(Op::MaxNum, ty), &[*operand; 2]).regs();
                *operand = self.remembered(Content::Quiet(arg), |this| quiet(this).expect("it has a result")).into();
            }
        }
        let result = self.vector_inst(extreme);
        self.fused.extend(three.and(result.regs()).map(|regs| regs.first));
        result
    }

    pub(super) fn has_sign_modifier(&self, value: Value) -> bool {
        matches!(self.func[value].op, Op::FNeg | Op::FAbs)
    }

    /// An instruction without results, which takes in the negations and magnitudes among its operands.
    pub(super) fn with_modifiers(&mut self, opcode: Opcode, args: &[Value]) -> Inst {
        let (func, mut inst) = (self.func, Inst::machine(opcode, &[], &[]));
        for (index, mut arg) in args.iter().copied().enumerate() {
            if func[arg].op == Op::FNeg && func.ty(arg).element() != Type::BF16 {
                (arg, inst.neg) = (func.arg(arg, 0), inst.neg | 1 << index);
            }
            if func[arg].op == Op::FAbs && matches!(func.ty(arg), Type::F16 | Type::F32 | Type::F64) {
                (arg, inst.abs) = (func.arg(arg, 0), inst.abs | 1 << index);
            }
            inst.args[index] = self.value(arg);
        }
        inst
    }

    pub(super) fn float_op(&mut self, opcode: Opcode, args: &[Value]) -> Operand {
        let inst = self.with_modifiers(opcode, args);
        self.vector_inst(inst)
    }

    /// `-(a * b) + c`.
    fn negated_fma(&mut self, ty: Type, a: Operand, b: Operand, c: Operand) -> Operand {
        self.vector_inst(Inst { neg: 1, ..Inst::machine(opcode(Op::Fma, ty), &[], &[a, b, c]) })
    }

    /// Two short instructions have a literal, which the long encoding lacks before RDNA.
    fn fma_with_literal(&mut self, fma: &Inst) -> Option<Operand> {
        let [a, b, c, _] = fma.args;
        let is_literal = |arg: Operand| arg.constant().is_some_and(|bits| !self.is_inline(Data::B32, bits));
        let is_vector = |arg: Operand| arg.is_in(Bank::Vector);
        let opcode = match () {
            _ if !self.has(V_FMAAK_F32) || fma.neg | fma.abs != 0 || !is_vector(a) => return None,
            _ if is_vector(b) && is_literal(c) => V_FMAAK_F32,
            _ if is_literal(b) && is_vector(c) => V_FMAMK_F32,
            _ => return None,
        };
        let result = self.code.new_regs(Bank::Vector, 1);
        self.push(Inst::machine(opcode, &[result], &[a, b, c]).with(crate::mir::Bits::PURE));
        Some(result.into())
    }

    /// Whether the value is no signalling NaN.
    fn is_quiet(&self, value: Value, depth: u32) -> bool {
        use Op::*;
        let (func, inst) = (self.func, self.func.definition(value));
        let all = |values: &[Value]| depth > 0 && values.iter().all(|&value| self.is_quiet(value, depth - 1));
        match (func[inst].op, func.args(inst)) {
            (Const(_), _) => {
                !func.ty(value).is_pair()
                    && func.constant_bits(value).is_some_and(|bits| !func.ty(value).decode_float(bits).is_nan())
            }
            (FNeg | FAbs, args) | (Select, [_, args @ ..]) | (Phi, args @ [_, _]) => all(args),
            (Intrinsic(id), args) if let Native::Dpp { takes_old } = self.cx.intrinsics[id] => {
                let moved = args.get(..=usize::from(takes_old)).filter(|_| func.results(inst).len() == 1);
                moved.is_some_and(|moved| moved.iter().all(|&it| func.ty(it) == func.ty(value)) && all(moved))
            }
            (FAdd | FSub | FMul | FDiv | Fma | MinNum | MaxNum | Sqrt | Math(_) | Ldexp | Round(_), _) => true,
            (op, _) => matches!(op, FloatTrunc | FloatExtend | IntToFloat(_)),
        }
    }

    fn sign_op(&mut self, inst: Value) -> Operand {
        let (op, ty, bank, x) = (self.func[inst].op, self.func.ty(inst), self.bank(inst), self.arg(inst, 0));
        let top = self.width(inst) - 1;
        let signs: u32 = if ty.is_pair() { 0x8000_8000 } else { 1 << ((ty.bits() - 1) % 32) };
        let word = match op {
            Op::FNeg => self.binary(bank, Op::Xor, x.at(top), Operand::word(signs)),
            Op::FAbs => self.binary(bank, Op::And, x.at(top), Operand::word(!signs)),
            _ => {
                let sign = self.arg(inst, 1).at(top);
                self.vector(V_BFI_B32, &[Operand::word(!signs), x.at(top), sign])
            }
        };
        if top == 0 { word } else { self.gather(bank, &[x.at(0), word]).into() }
    }

    pub(super) fn convert(&mut self, inst: Value) -> Operand {
        let (func, from) = (self.func, self.func.ty(self.func.arg(inst, 0)));
        let is_double = from == Type::F64 || func.ty(inst) == Type::F64;
        let [single, double] = match func[inst].op {
            Op::FloatTrunc => [V_CVT_F16_F32, V_CVT_F32_F64],
            Op::FloatExtend => [V_CVT_F32_F16, V_CVT_F64_F32],
            Op::IntToFloat(Sign::Signed) => [V_CVT_F32_I32, V_CVT_F64_I32],
            Op::IntToFloat(Sign::Unsigned) => [V_CVT_F32_U32, V_CVT_F64_U32],
            Op::FloatToInt(Sign::Signed) | Op::FloatToIntSat(Sign::Signed) => [V_CVT_I32_F32, V_CVT_I32_F64],
            _ => [V_CVT_U32_F32, V_CVT_U32_F64],
        };
        let mut conversion = self.with_modifiers(if is_double { double } else { single }, func.args(inst));
        if from == Type::F16
            && (self.gpu.has(Features::SDWA) || self.gpu.names_halves())
            && let Some(word) = self.high_half_of(conversion.args[0])
        {
            (conversion.args[0], conversion.select) = (word, 1);
        }
        self.vector_inst(conversion)
    }

    fn elementary(&mut self, inst: Value, function: MathFn) -> Operand {
        let opcode = match function {
            MathFn::Exp2 => return self.float_op(V_EXP_F32, self.func.args(inst)),
            MathFn::Log2 => return self.float_op(V_LOG_F32, self.func.args(inst)),
            MathFn::Sin => V_SIN_F32,
            _ => V_COS_F32,
        };
        // These take whole turns, and only a few hundred of them.
        let radians = self.arg(inst, 0);
        let turns = self.vector(V_MUL_F32, &[radians, number(Type::F32, 1.0 / std::f64::consts::TAU)]);
        let turns = if self.gpu.generation > Generation::Gfx8 { turns } else { self.vector(V_FRACT_F32, &[turns]) };
        self.vector(opcode, &[turns])
    }

    fn divide(&mut self, inst: Value) -> Operand {
        let (ty, flags, [x, y]) = (self.func.ty(inst), self.func[inst].flags, self.func.operands(inst));
        if ty == Type::F32 && flags.contains(Flags::AFN) {
            let (reciprocal, dividend) = (self.float_op(V_RCP_F32, &[y]), self.value(x));
            return if dividend == number(ty, 1.0) {
                reciprocal
            } else {
                self.vector(V_MUL_F32, &[dividend, reciprocal])
            };
        }
        if ty == Type::F32 && flags.contains(Flags::LOOSE) && self.gpu.generation > Generation::Gfx6 {
            return self.divide_significands(x, y);
        }
        let [x, y] = [x, y].map(|value| self.value_in(Bank::Vector, value).into());
        self.divide_exactly(ty, x, y)
    }

    /// Within 2.5 ulp. The reciprocal instruction knows no denormals, so the exponents go round it.
    fn divide_significands(&mut self, x: Value, y: Value) -> Operand {
        let split = |this: &mut Self, value: Value| match this.known(value).map(|bits| f32::from_bits(bits as u32)) {
            Some(power) if power.abs() == 1.0 => (number(Type::F32, power.into()), Operand::ZERO),
            _ => (this.float_op(V_FREXP_MANT_F32, &[value]), this.float_op(V_FREXP_EXP_I32_F32, &[value])),
        };
        // A vector is often divided by one number.
        let parts = self.remembered(Content::Inverse(y), |this| {
            let (divisor, exponent) = split(this, y);
            let reciprocal = this.vector(V_RCP_F32, &[divisor]);
            this.gather(Bank::Vector, &[reciprocal, exponent])
        });
        let [reciprocal, below] = [0, 1].map(|index| parts.part(index, 1).into());
        let (dividend, above) = split(self, x);
        let power = self.binary(Bank::Vector, Op::Sub, above, below);
        let quotient = if dividend == number(Type::F32, 1.0) {
            reciprocal
        } else {
            self.vector(V_MUL_F32, &[dividend, reciprocal])
        };
        self.vector(V_LDEXP_F32, &[quotient, power])
    }

    /// Newton's method on operands that the GPU scales away from the ends of the range, and puts right at the end.
    fn divide_exactly(&mut self, ty: Type, x: Operand, y: Operand) -> Operand {
        let [scale, estimate, finish, fix] = match ty {
            Type::F32 => [V_DIV_SCALE_F32, V_RCP_F32, V_DIV_FMAS_F32, V_DIV_FIXUP_F32],
            _ => [V_DIV_SCALE_F64, V_RCP_F64, V_DIV_FMAS_F64, V_DIV_FIXUP_F64],
        };
        let (fma, vcc) = (opcode(Op::Fma, ty), self.vcc());
        let [unused, is_scaled] = [self.carry(), self.carry()];
        let divisor = self.vector_inst(Inst::machine(scale, &[Regs::NONE, unused], &[y, y, x]));
        let mut reciprocal = self.vector(estimate, &[divisor]);
        let dividend = self.vector_inst(Inst::machine(scale, &[Regs::NONE, is_scaled], &[x, y, x]));
        // The residuals may be denormal.
        let own_mode = self.keep_denormals();
        for _ in 0..ty.bits() / 32 {
            let error = self.negated_fma(ty, divisor, reciprocal, number(ty, 1.0));
            reciprocal = self.vector(fma, &[reciprocal, error, reciprocal]);
        }
        let mut quotient = self.vector(opcode(Op::FMul, ty), &[dividend, reciprocal]);
        let mut rest = self.negated_fma(ty, divisor, quotient, dividend);
        if ty == Type::F32 {
            quotient = self.vector(fma, &[rest, reciprocal, quotient]);
            rest = self.negated_fma(ty, divisor, quotient, dividend);
        } else if self.gpu.generation == Generation::Gfx6 {
            // The flag that `v_div_scale_f64` leaves is of no use here: see for ourselves which operand it scaled.
            let kept =
                [(y, divisor), (x, dividend)].map(|(old, new)| self.vector(V_CMP_EQ_U32, &[old.at(1), new.at(1)]));
            self.scalar_to(S_XOR_B64, vcc, &kept);
        }
        if let Some(mode) = own_mode {
            self.set_denormal_mode(mode);
        }
        if is_scaled != vcc {
            self.copy(vcc, is_scaled.into());
        }
        let scaled = self.vector(finish, &[rest, reciprocal, quotient, vcc.into()]);
        self.vector(fix, &[scaled, y, x])
    }

    /// Gives the mode to go back to, if it may be another.
    fn keep_denormals(&mut self) -> Option<Regs> {
        let may_flush = self.start.map_or(self.cx.plan.may_flush, |start| start.denormals != Denormals::KEPT);
        may_flush.then(|| {
            let own_mode = self.code.new_regs(Bank::Scalar, 1);
            self.push(Inst::machine(S_GETREG_B32, &[own_mode], &[]).at(DENORMAL_MODE));
            let kept = self.in_bank(Bank::Scalar, 1, Operand::word(0b1111));
            self.set_denormal_mode(kept);
            own_mode
        })
    }

    /// Two of these need two instructions between them, which a division always has.
    fn set_denormal_mode(&mut self, mode: Regs) {
        self.push(Inst::machine(S_SETREG_B32, &[], &[mode.into()]).at(DENORMAL_MODE));
    }

    /// Goldschmidt's iteration from the reciprocal root, and two of Newton's steps (Markstein, 2004).
    fn double_root(&mut self, inst: Value) -> Operand {
        const LIFT: i32 = 256;
        let (ty, x) = (Type::F64, self.arg(inst, 0));
        let is_small = self.vector(V_CMP_LT_F64, &[x, number(ty, 2f64.powi(-767))]);
        let lift = self.blend(is_small, Operand::word(LIFT as u32), Operand::ZERO);
        let x = self.vector(V_LDEXP_F64, &[x, lift]);
        let inverse = self.vector(V_RSQ_F64, &[x]);
        let [root, half] = [x, number(ty, 0.5)].map(|factor| self.vector(V_MUL_F64, &[factor, inverse]));
        let error = self.negated_fma(ty, half, root, number(ty, 0.5));
        let [mut root, half] = [root, half].map(|it| self.vector(V_FMA_F64, &[it, error, it]));
        for _ in 0..2 {
            let rest = self.negated_fma(ty, root, root, x);
            root = self.vector(V_FMA_F64, &[rest, half, root]);
        }
        let drop = self.blend(is_small, Operand::word((-LIFT / 2) as u32), Operand::ZERO);
        let root = self.vector(V_LDEXP_F64, &[root, drop]);
        let is_own_root = self.vector(V_CMP_CLASS_F64, &[x, Operand::word(ZEROS_AND_POSITIVE_INFINITY)]);
        let words = [0, 1].map(|index| self.blend(is_own_root, x.at(index), root.at(index)));
        self.gather(Bank::Vector, &words).into()
    }
}
