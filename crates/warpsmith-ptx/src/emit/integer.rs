//! Integer arithmetic, and the instructions that only move bits.

use warpsmith_ir::{IntCond, Op, Sign, Type, Value};

use super::function::FunctionWriter;
use super::text::{Operand, Vector, as_bits, as_moved, as_number};

/// The selector of `prmt` that reverses four bytes.
const REVERSED_BYTES: i64 = 0x0123;

impl FunctionWriter<'_, '_> {
    pub(super) fn integer_instruction(&mut self, inst: Value) {
        let (func, ty) = (self.func, self.func.ty(inst));
        let (first, signed, bits) = (func.arg(inst, 0), as_number(ty, Sign::Signed), as_bits(ty));
        let mnemonic = match func[inst].op {
            Op::Add | Op::PtrAdd => ("add", signed),
            Op::Sub if func.constant_bits(first) == Some(0) => {
                return inst!(self, ("neg", signed), self.result(inst), self.register(func.arg(inst, 1)));
            }
            Op::Sub => ("sub", signed),
            Op::Mul => ("mul.lo", signed),
            Op::MulAdd => ("mad.lo", signed),
            Op::MulHigh(sign) => ("mul.hi", as_number(ty, sign)),
            Op::MulWide(sign) => ("mul.wide", as_number(func.ty(first), sign)),
            Op::Div(sign) => ("div", as_number(ty, sign)),
            Op::Rem(sign) => ("rem", as_number(ty, sign)),
            Op::Min(sign) => ("min", as_number(ty, sign)),
            Op::Max(sign) => ("max", as_number(ty, sign)),
            Op::AddSat(_) => ("add.sat", signed),
            Op::SubSat(_) => ("sub.sat", signed),
            Op::Abs => ("abs", signed),
            Op::And => ("and", bits),
            Op::Or => ("or", bits),
            Op::Xor if func.constant_bits(func.arg(inst, 1)) == Some(ty.mask()) => {
                return inst!(self, ("not", bits), self.result(inst), self.register(first));
            }
            Op::Xor => ("xor", bits),
            Op::Shl => ("shl", bits),
            Op::Shr(sign) => ("shr", as_number(ty, sign)),
            Op::ExtractBits(_) if ty == Type::I16 => {
                return inst!(self, "cvt.s16.s8", self.result(inst), self.register(first));
            }
            Op::ExtractBits(sign) => ("bfe", as_number(ty, sign)),
            Op::ReverseBits => ("brev", bits),
            Op::ICmp(cond) => (condition_mnemonic(cond), compared_type(cond, func.ty(first))),
            _ => return self.irregular_integer_instruction(inst),
        };
        self.plain(mnemonic, inst);
    }

    fn irregular_integer_instruction(&mut self, inst: Value) {
        let (func, op, ty) = (self.func, self.func[inst].op, self.func.ty(inst));
        let (from, source, result) = (func.ty(func.arg(inst, 0)), self.register(func.arg(inst, 0)), self.result(inst));
        match op {
            Op::FunnelLeft | Op::FunnelRight => {
                let mnemonic = if op == Op::FunnelLeft { "shf.l.wrap.b32" } else { "shf.r.wrap.b32" };
                inst!(
                    self,
                    mnemonic,
                    result,
                    self.register(func.arg(inst, 1)),
                    source,
                    self.operand(func.arg(inst, 2))
                );
            }
            Op::SwapBytes => inst!(self, "prmt.b32", result, source, "0", REVERSED_BYTES),
            Op::CountOnes | Op::LeadingZeros => {
                // A count has 32 bits, whatever is counted.
                let count = if ty == Type::I32 { result } else { self.temporary(Type::I32) };
                inst!(self, (if op == Op::CountOnes { "popc" } else { "clz" }, as_bits(ty)), count, source);
                if count != result {
                    inst!(self, "cvt.u64.u32", result, count);
                }
            }
            Op::Trunc if ty == Type::I1 => {
                let low_bit = self.temporary(from);
                inst!(self, ("and", as_bits(from)), low_bit, source, "1");
                inst!(self, ("setp.eq", as_bits(from)), result, low_bit, "1");
            }
            Op::Extend(sign) if from == Type::I1 => {
                inst!(
                    self,
                    ("selp", as_number(ty, sign)),
                    result,
                    if sign == Sign::Signed { "-1" } else { "1" },
                    "0",
                    source
                );
            }
            Op::Extend(sign) => inst!(self, ("cvt", as_number(ty, sign), as_number(from, sign)), result, source),
            Op::Trunc => inst!(self, ("cvt", as_moved(ty), as_moved(from)), result, source),
            _ => unreachable!("legalisation leaves no {op:?}"),
        }
    }

    pub(super) fn data_move(&mut self, inst: Value) {
        let (func, ty) = (self.func, self.func.ty(inst));
        match (func[inst].op, func.args(inst)) {
            (Op::Select, &[condition, if_true, if_false]) => {
                let operands = (self.operand(if_true), ", ", self.operand(if_false), ", ", self.register(condition));
                inst!(
                    self,
                    ("selp", if ty.bits() > 16 && ty.is_float() { as_moved(ty) } else { as_bits(ty) }),
                    self.result(inst),
                    operands
                );
            }
            (Op::Pack, &[low, high]) => {
                let halves: [Operand; 2] = [self.register(low), self.register(high)];
                inst!(self, ("mov", as_bits(ty)), self.result(inst), Vector(&halves));
            }
            (Op::Unpack, &[whole]) => {
                let (source, halves) =
                    (self.register(whole), [0, 1].map(|index| self.result(func.results(inst).get(index))));
                inst!(self, ("mov", as_bits(func.ty(whole))), Vector(&halves), source);
            }
            (Op::Bitcast, &[source]) if self.registers.are_one(inst, source) => {}
            _ => self.plain(("mov", as_bits(ty)), inst),
        }
    }
}

fn condition_mnemonic(cond: IntCond) -> &'static str {
    match cond {
        IntCond::Eq => "setp.eq",
        IntCond::Ne => "setp.ne",
        IntCond::Lt(_) => "setp.lt",
        IntCond::Le(_) => "setp.le",
        IntCond::Gt(_) => "setp.gt",
        IntCond::Ge(_) => "setp.ge",
    }
}

fn compared_type(cond: IntCond, ty: Type) -> &'static str {
    as_number(ty, if matches!(cond, IntCond::Eq | IntCond::Ne) { Sign::Signed } else { cond.sign() })
}
