//! Integer arithmetic on 64 bits.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Generation, Opcode, Type as Data};
use warpsmith_ir::{Op, Sign, Value};

use super::Selector;
use super::operands::Content;
use crate::mir::{Bank, Bits, Inst, Operand, Regs};

/// `v_lshl_add_u64` shifts by no more than this.
const MOST_FUSED_SHIFT: u128 = 4;

impl Selector<'_> {
    pub(super) fn wide_integer(&mut self, inst: Value) -> Operand {
        let (op, bank, [x, y]) = (self.func[inst].op, self.bank(inst), self.args(inst));
        let result = match op {
            Op::Add | Op::PtrAdd => {
                let [a, b] = self.func.operands(inst);
                return self
                    .fused_add(b, x)
                    .or_else(|| self.fused_add(a, y))
                    .unwrap_or_else(|| self.add_wide(bank, x, y).into());
            }
            Op::Sub => self.carry_chain(bank, [S_SUB_U32, S_SUBB_U32], [V_SUB_CO_U32, V_SUBB_CO_U32], x, y),
            Op::MulWide(sign) => return self.multiply_wide(bank, sign, x, y),
            Op::Shl | Op::Shr(_) => return self.shift_wide(bank, op, x, y),
            Op::And if bank == Bank::Scalar && y.regs().is_some() => self.scalar(S_AND_B64, 2, &[x, y]),
            Op::Or if bank == Bank::Scalar && y.regs().is_some() => self.scalar(S_OR_B64, 2, &[x, y]),
            Op::Xor if bank == Bank::Scalar && y.regs().is_some() => self.scalar(S_XOR_B64, 2, &[x, y]),
            _ => {
                let words = [0, 1].map(|index| self.bitwise_word(inst, index));
                let has_absorbed = self.producer(words[1]).is_some_and(|it| it.opcode() == Some(V_XOR3_B32));
                let whole = self.gather(bank, &words);
                self.fused.extend(has_absorbed.then_some(whole.first));
                whole
            }
        };
        result.into()
    }

    /// One word of an `And`, `Or` or `Xor`.
    fn bitwise_word(&mut self, inst: Value, index: u16) -> Operand {
        let (op, operands) = (self.func[inst].op, self.func.operands::<2>(inst));
        for (inner, other) in [(operands[0], operands[1]), (operands[1], operands[0])] {
            let Some([a, b]) = self.absorbed(inner, Op::Xor).filter(|_| !self.is_scalar(inst)) else { continue };
            if op == Op::And && self.func.signed_constant(b) == Some(-1) {
                let args = [self.word_of(a, index), Operand::ZERO, self.word_of(other, index)];
                return self.vector(V_BFI_B32, &args);
            }
            if op == Op::Xor && self.has(V_XOR3_B32) && !self.has_absorbed(inner) && self.known(b).is_none() {
                let args = [a, b, other].map(|value| self.word_of(value, index));
                return self.vector(V_XOR3_B32, &args);
            }
        }
        let [x, y] = operands.map(|value| self.word_of(value, index));
        self.binary(self.bank(inst), op, x, y)
    }

    /// One word of a 64-bit value, from where it was before it was copied there.
    pub(super) fn word_of(&mut self, value: Value, index: u16) -> Operand {
        match self.func[value].op {
            _ if self.width(value) == 1 => self.value(value),
            Op::Pack => self.arg(value, index.into()),
            Op::Shr(_) if index == 0 && self.func.constant_bits(self.func.arg(value, 1)) == Some(32) => {
                self.arg(value, 0).at(1)
            }
            Op::Shl
                if index == 0
                    && !self.is_scalar(value)
                    && let Some((narrow, amount @ ..32)) = self.func.with_constant(value, Op::Shl)
                    && matches!(self.func[narrow].op, Op::Extend(_))
                    && self.func.block_of(value) == Some(self.block) =>
            {
                let shift = |this: &mut Self| {
                    let word = this.word_of(narrow, 0);
                    let shifted = this.binary(Bank::Vector, Op::Shl, word, Operand::word(amount as u32));
                    this.in_bank(Bank::Vector, 1, shifted)
                };
                self.remembered(Content::LowWord(value), shift).into()
            }
            Op::Extend(Sign::Unsigned) if index == 1 => Operand::ZERO,
            Op::Extend(_) if index == 0 && self.func.ty(self.func.arg(value, 0)).bits() == 32 => self.arg(value, 0),
            _ => self.value(value).at(index),
        }
    }

    pub(super) fn add_wide(&mut self, bank: Bank, x: Operand, y: Operand) -> Regs {
        let is_inline = y.constant().is_none_or(|bits| self.is_inline(Data::B64, bits));
        if bank == Bank::Vector && self.has(V_LSHL_ADD_U64) && (is_inline || x.is_in(Bank::Vector)) {
            let sum = self.vector(V_LSHL_ADD_U64, &[x, Operand::ZERO, y]);
            return self.in_bank(bank, 2, sum);
        }
        self.carry_chain(bank, [S_ADD_U32, S_ADDC_U32], [V_ADD_CO_U32, V_ADDC_CO_U32], x, y)
    }

    fn carry_chain(&mut self, bank: Bank, scalar: [Opcode; 2], vector: [Opcode; 2], x: Operand, y: Operand) -> Regs {
        let (result, carries) = (self.code.new_regs(bank, 2), [self.carry(), self.carry()]);
        for index in 0..2 {
            let (word, args) = (result.part(index, 1), [x.at(index), y.at(index), carries[0].into()]);
            match (bank, usize::from(index)) {
                (Bank::Scalar, step) => self.scalar_to(scalar[step], word, &args[..2]),
                (_, step) => self
                    .push_vector(Inst::machine(vector[step], &[word, carries[step]], &args[..2 + step]), vector[step]),
            }
        }
        result
    }

    /// `value + addend` in one instruction, if `value` is a product or a small shift.
    fn fused_add(&mut self, value: Value, addend: Operand) -> Option<Operand> {
        let op = self.func[value].op;
        let [a, b] = matches!(op, Op::MulWide(_) | Op::Shl).then(|| self.absorbed(value, op))??;
        let args = [self.value(a), self.value(b), addend];
        match op {
            Op::MulWide(sign) => self.multiply_add_wide(sign, &args),
            _ if self.has(V_LSHL_ADD_U64) && self.func.constant_bits(b)? <= MOST_FUSED_SHIFT => {
                Some(self.vector(V_LSHL_ADD_U64, &args))
            }
            _ => None,
        }
    }

    fn multiply_add_wide(&mut self, sign: Sign, args: &[Operand; 3]) -> Option<Operand> {
        let opcode = if sign == Sign::Signed { V_MAD_I64_I32 } else { V_MAD_U64_U32 };
        // RDNA 3 forwards the low word of the result to the instruction's own second step.
        let bits = if self.gpu.generation >= Generation::Gfx11 { Bits::EARLY } else { Bits::empty() };
        let product = Inst::machine(opcode, &[Regs::NONE, self.carry()], args).with(bits);
        self.has(opcode).then(|| self.vector_inst(product))
    }

    fn multiply_wide(&mut self, bank: Bank, sign: Sign, x: Operand, y: Operand) -> Operand {
        let whole = if bank == Bank::Vector { self.multiply_add_wide(sign, &[x, y, Operand::ZERO]) } else { None };
        let now = self.code.insts.len();
        self.recent.extend(whole.and_then(Operand::regs).map(|regs| (Content::Product([x, y]), (regs, now))));
        whole.unwrap_or_else(|| {
            let words = [Op::Mul, Op::MulHigh(sign)].map(|op| self.binary(bank, op, x, y));
            self.gather(bank, &words).into()
        })
    }

    fn shift_wide(&mut self, bank: Bank, op: Op, x: Operand, amount: Operand) -> Operand {
        if let Some(rest) = amount.constant().and_then(|amount| (amount as u32 % 64).checked_sub(32)) {
            let moved = self.binary(bank, op, x.at(u16::from(op != Op::Shl)), Operand::word(rest));
            let fill = if op == Op::Shr(Sign::Signed) {
                self.binary(bank, op, x.at(1), Operand::word(31))
            } else {
                Operand::ZERO
            };
            return self.gather(bank, &if op == Op::Shl { [fill, moved] } else { [moved, fill] }).into();
        }
        let (scalar, reversed, old) = match op {
            Op::Shl => (S_LSHL_B64, V_LSHLREV_B64, V_LSHL_B64),
            Op::Shr(Sign::Signed) => (S_ASHR_I64, V_ASHRREV_I64, V_ASHR_I64),
            _ => (S_LSHR_B64, V_LSHRREV_B64, V_LSHR_B64),
        };
        match bank {
            Bank::Scalar => self.scalar(scalar, 2, &[x, amount]).into(),
            _ if self.has(reversed) => self.vector(reversed, &[amount, x]),
            _ => self.vector(old, &[x, amount]),
        }
    }
}
