//! Integer arithmetic, in the scalar unit or the vector one.

use warpsmith_amdisa::Opcode;
use warpsmith_amdisa::opcodes::*;
use warpsmith_ir::analysis::known_zeros;
use warpsmith_ir::{Op, Sign, Type, Value};

use super::Selector;
use crate::mir::{Bank, Operand};

/// `v_perm_b32` selectors: a byte's index for each byte of the result, where 4 to 7 are in the first operand.
const LOW_HALVES: u32 = 0x0504_0100;
const REVERSED_BYTES: u32 = 0x0001_0203;

fn by_sign<T>(sign: Sign, signed: T, unsigned: T) -> T {
    if sign == Sign::Signed { signed } else { unsigned }
}

/// The scalar and the vector instruction for an operation on two words.
fn opcodes(op: Op) -> (Opcode, Opcode) {
    match op {
        Op::Add | Op::PtrAdd => (S_ADD_I32, V_ADD_U32),
        Op::Sub => (S_SUB_I32, V_SUB_U32),
        Op::Mul => (S_MUL_I32, V_MUL_LO_U32),
        Op::MulHigh(sign) => by_sign(sign, (S_MUL_HI_I32, V_MUL_HI_I32), (S_MUL_HI_U32, V_MUL_HI_U32)),
        Op::Min(sign) => by_sign(sign, (S_MIN_I32, V_MIN_I32), (S_MIN_U32, V_MIN_U32)),
        Op::Max(sign) => by_sign(sign, (S_MAX_I32, V_MAX_I32), (S_MAX_U32, V_MAX_U32)),
        Op::And => (S_AND_B32, V_AND_B32),
        Op::Or => (S_OR_B32, V_OR_B32),
        Op::Xor => (S_XOR_B32, V_XOR_B32),
        Op::Shl => (S_LSHL_B32, V_LSHLREV_B32),
        Op::Shr(sign) => by_sign(sign, (S_ASHR_I32, V_ASHRREV_I32), (S_LSHR_B32, V_LSHRREV_B32)),
        _ => unreachable!("legalisation leaves no {op:?}"),
    }
}

impl Selector<'_> {
    pub(super) fn has(&self, opcode: Opcode) -> bool {
        opcode.exists(self.gpu)
    }

    pub(super) fn integer(&mut self, inst: Value) -> Operand {
        let (op, bank) = (self.func[inst].op, self.bank(inst));
        match op {
            Op::Trunc => self.arg(inst, 0).at(0),
            Op::Extend(sign) => self.extend(inst, sign),
            _ if self.width(inst) == 2 => self.wide_integer(inst),
            Op::FunnelLeft | Op::FunnelRight => {
                let [high, low, amount] = self.args(inst);
                self.funnel(op, high, low, amount)
            }
            _ if self.func.args(inst).len() == 1 => self.unary(inst),
            _ => self.bit_field(inst).or_else(|| self.fused(inst)).unwrap_or_else(|| {
                let [x, y] = self.args(inst);
                self.binary(bank, op, x, y)
            }),
        }
    }

    /// An operation on two words.
    pub(super) fn binary(&mut self, bank: Bank, op: Op, x: Operand, y: Operand) -> Operand {
        let (scalar, vector) = opcodes(op);
        match (op, y.constant().map(|bits| bits as u32)) {
            (Op::And, Some(u32::MAX)) | (Op::Add | Op::PtrAdd | Op::Or | Op::Xor | Op::Shl | Op::Shr(_), Some(0)) => x,
            (Op::And, Some(0)) | (Op::Or, Some(u32::MAX)) => y,
            (Op::Or | Op::Xor, _) if x == Operand::ZERO => y,
            _ if bank == Bank::Scalar && self.has(scalar) => self.scalar(scalar, 1, &[x, y]).into(),
            (Op::Shl | Op::Shr(_), _) => self.vector(vector, &[y, x]),
            _ if self.has(vector) => self.vector(vector, &[x, y]),
            _ => self.vector(if op == Op::Sub { V_SUB_CO_U32 } else { V_ADD_CO_U32 }, &[x, y]),
        }
    }

    fn unary(&mut self, inst: Value) -> Operand {
        let (op, bank, x) = (self.func[inst].op, self.bank(inst), self.arg(inst, 0));
        let either = |this: &mut Self, scalar, vector| match bank {
            Bank::Scalar => this.scalar(scalar, 1, &[x]).into(),
            _ => this.vector(vector, &[x]),
        };
        // The instructions that look for a bit give all ones if there is none.
        let position = match (op, bank) {
            (Op::LeadingZeros, _) => either(self, S_FLBIT_I32_B32, V_FFBH_U32),
            (Op::TrailingZeros, _) => either(self, S_FF1_I32_B32, V_FFBL_B32),
            (Op::ReverseBits, _) => return either(self, S_BREV_B32, V_BFREV_B32),
            (Op::CountOnes, Bank::Scalar) => return self.scalar(S_BCNT1_I32_B32, 1, &[x]).into(),
            (Op::CountOnes, _) => return self.vector(V_BCNT_U32_B32, &[x, Operand::ZERO]),
            (Op::Abs, Bank::Scalar) => return self.scalar(S_ABS_I32, 1, &[x]).into(),
            (Op::Abs, _) => {
                let negated = self.binary(bank, Op::Sub, Operand::ZERO, x);
                return self.binary(bank, Op::Max(Sign::Signed), x, negated);
            }
            (Op::SwapBytes, _) => return self.vector(V_PERM_B32, &[Operand::ZERO, x, Operand::word(REVERSED_BYTES)]),
            _ => unreachable!("legalisation leaves no {op:?}"),
        };
        self.binary(bank, Op::Min(Sign::Unsigned), position, Operand::word(32))
    }

    fn funnel(&mut self, op: Op, high: Operand, low: Operand, amount: Operand) -> Operand {
        let args = match amount.constant().map(|amount| amount as u32 % 32) {
            _ if op == Op::FunnelRight => [high, low, amount],
            Some(0) => return high,
            Some(left) => [high, low, Operand::word(32 - left)],
            // One bit to the right and then the rest, since the instruction cannot shift by 32.
            None => {
                let (one, bank) = (Operand::word(1), amount.regs().map_or(Bank::Scalar, |regs| regs.bank));
                let top = self.binary(Bank::Vector, Op::Shr(Sign::Unsigned), high, one);
                [top, self.vector(V_ALIGNBIT_B32, &[high, low, one]), self.binary(bank, Op::Xor, amount, Operand::ONES)]
            }
        };
        self.vector(V_ALIGNBIT_B32, &args)
    }

    /// `length` bits of a word from `start` on, padded with zeros.
    pub(super) fn field(&mut self, bank: Bank, word: Operand, start: u32, length: u32) -> Operand {
        self.extract(bank, Sign::Unsigned, word, start, length)
    }

    fn extract(&mut self, bank: Bank, sign: Sign, word: Operand, start: u32, length: u32) -> Operand {
        match bank {
            _ if start + length >= 32 => self.binary(bank, Op::Shr(sign), word, Operand::word(start)),
            _ if start == 0 && sign == Sign::Unsigned => {
                self.binary(bank, Op::And, word, Operand::word((1 << length) - 1))
            }
            Bank::Scalar => {
                self.scalar(by_sign(sign, S_BFE_I32, S_BFE_U32), 1, &[word, Operand::word(length << 16 | start)]).into()
            }
            _ => self.vector(by_sign(sign, V_BFE_I32, V_BFE_U32), &[word, Operand::word(start), Operand::word(length)]),
        }
    }

    /// A word that is shifted down and masked, or shifted up and then down with its sign.
    fn bit_field(&mut self, inst: Value) -> Option<Operand> {
        let (func, op) = (self.func, self.func[inst].op);
        let (shifted, constant) = func.with_constant(inst, op).filter(|_| func.ty(inst) == Type::I32)?;
        let (sign, inner) =
            if op == Op::And { (Sign::Unsigned, Op::Shr(Sign::Unsigned)) } else { (Sign::Signed, Op::Shl) };
        let (whole, amount) =
            func.with_constant(shifted, inner).filter(|&(_, amount)| amount < 32 && self.can_absorb(shifted))?;
        let (start, length) = match op {
            Op::And if constant > 0 && (constant + 1).is_power_of_two() => (amount, constant.count_ones()),
            Op::Shr(Sign::Signed) if constant < 32 => (constant.checked_sub(amount)?, 32 - constant as u32),
            _ => return None,
        };
        let whole = self.value(whole);
        Some(self.extract(self.bank(inst), sign, whole, start as u32, length))
    }

    /// The low halves of two words as one.
    pub(super) fn join_halves(&mut self, bank: Bank, [low, high]: [Operand; 2]) -> Operand {
        match bank {
            _ if low == Operand::ZERO => self.binary(bank, Op::Shl, high, Operand::word(16)),
            _ if high == Operand::ZERO => self.field(bank, low, 0, 16),
            Bank::Scalar if self.has(S_PACK_LL_B32_B16) => self.scalar(S_PACK_LL_B32_B16, 1, &[low, high]).into(),
            Bank::Vector if self.has(V_PERM_B32) => self.vector(V_PERM_B32, &[high, low, Operand::word(LOW_HALVES)]),
            _ => {
                let (low, high) = (self.field(bank, low, 0, 16), self.binary(bank, Op::Shl, high, Operand::word(16)));
                self.binary(bank, Op::Or, low, high)
            }
        }
    }

    fn extend(&mut self, inst: Value, sign: Sign) -> Operand {
        let (func, bank) = (self.func, self.bank(inst));
        let narrow = func.arg(inst, 0);
        let low = match (func.ty(narrow).bits(), self.value(narrow)) {
            (1, _) => self.choose_words(
                bank,
                narrow,
                &[(by_sign(sign, Operand::ONES.at(0), Operand::word(1)), Operand::ZERO)],
            )[0],
            // Loads pad with zeros.
            (16, word) if sign == Sign::Unsigned && matches!(func[func.definition(narrow)].op, Op::Load(_)) => word,
            (16, word) => self.extract(bank, sign, word, 0, 16),
            (_, word) => word,
        };
        if self.width(inst) == 1 {
            return low;
        }
        let is_positive = sign == Sign::Unsigned || known_zeros(func, narrow) & func.ty(narrow).sign_bit() != 0;
        let high = if is_positive { Operand::ZERO } else { self.binary(bank, Op::Shr(sign), low, Operand::word(31)) };
        self.gather(bank, &[low, high]).into()
    }

    fn fits_24_bits(&self, value: Value) -> bool {
        self.func.ty(value).bits() == 16 || known_zeros(self.func, value) >> 24 == 0xff
    }

    /// A vector instruction that does the work of two, or a cheaper one.
    fn fused(&mut self, inst: Value) -> Option<Operand> {
        let (op, [x, y]) = (self.func[inst].op, self.func.operands(inst));
        let inner: &[(Op, Opcode)] = match op {
            _ if self.is_scalar(inst) => return None,
            Op::Mul if self.fits_24_bits(x) && self.fits_24_bits(y) => {
                let args = self.args::<2>(inst);
                return Some(self.vector(V_MUL_U32_U24, &args));
            }
            Op::Add | Op::PtrAdd => {
                &[(Op::Shl, V_LSHL_ADD_U32), (Op::Mul, V_MAD_U32_U24), (Op::Add, V_ADD3_U32), (Op::Xor, V_XAD_U32)]
            }
            Op::Or => &[(Op::Shl, V_LSHL_OR_B32), (Op::And, V_AND_OR_B32), (Op::Or, V_OR3_B32)],
            Op::Xor => {
                return self
                    .bit_select(x, y)
                    .or_else(|| self.bit_select(y, x))
                    .or_else(|| self.three(Op::Xor, V_XOR3_B32, x, y))
                    .or_else(|| self.three(Op::Xor, V_XOR3_B32, y, x));
            }
            Op::Shl => return self.three(Op::Add, V_ADD_LSHL_U32, x, y),
            Op::Min(sign) => &[(op, by_sign(sign, V_MIN3_I32, V_MIN3_U32))],
            Op::Max(sign) => &[(op, by_sign(sign, V_MAX3_I32, V_MAX3_U32))],
            Op::And => return self.and_not(x, y).or_else(|| self.and_not(y, x)),
            _ => return None,
        };
        inner
            .iter()
            .find_map(|&(inner, opcode)| self.three(inner, opcode, x, y).or_else(|| self.three(inner, opcode, y, x)))
    }

    /// `opcode(a, b, other)`, where `first` is `inner(a, b)`.
    fn three(&mut self, inner: Op, opcode: Opcode, first: Value, other: Value) -> Option<Operand> {
        let [a, b] = self.absorbed(first, inner)?;
        // An inner operation that could take in one of its own has done so.
        let is_possible = self.has(opcode)
            && !self.has_absorbed(first)
            && (inner != Op::Mul || (self.fits_24_bits(a) && self.fits_24_bits(b)));
        let args = is_possible.then(|| [a, b, other].map(|value| self.value(value)))?;
        (self.bus_load(&args) <= opcode.constant_bus_limit(self.gpu).into()).then(|| self.absorbing(opcode, &args))
    }

    fn absorbing(&mut self, opcode: Opcode, args: &[Operand]) -> Operand {
        let result = self.vector(opcode, args);
        self.fused.extend(result.regs().map(|regs| regs.first));
        result
    }

    fn has_absorbed(&self, value: Value) -> bool {
        let home = self.homes[warpsmith_ir::EntityRef::index(value)].regs();
        home.is_some_and(|regs| self.fused.binary_search(&regs.first).is_ok())
    }

    /// `((a ^ other) & mask) ^ other` takes `a` where the mask is set, and `other` elsewhere.
    fn bit_select(&mut self, masked: Value, other: Value) -> Option<Operand> {
        let [p, q] = self.absorbed(masked, Op::And)?;
        let (mask, a) = [(p, q), (q, p)]
            .into_iter()
            .filter(|&(_, difference)| self.func[difference].op == Op::Xor)
            .find_map(|(mask, difference)| {
                let [a, b] = self.func.operands(difference);
                (a == other || b == other).then_some((mask, if a == other { b } else { a }))
            })?;
        let args = [mask, a, other].map(|value| self.value(value));
        Some(self.absorbing(V_BFI_B32, &args))
    }

    fn and_not(&mut self, inverted: Value, other: Value) -> Option<Operand> {
        let [mask, ones] = self.absorbed(inverted, Op::Xor)?;
        let args = (self.func.signed_constant(ones) == Some(-1))
            .then(|| [self.value(mask), Operand::ZERO, self.value(other)])?;
        Some(self.absorbing(V_BFI_B32, &args))
    }
}
