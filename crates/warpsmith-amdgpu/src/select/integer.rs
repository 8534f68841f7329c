//! Integer arithmetic, in the scalar unit or the vector one.

use warpsmith_amdisa::Opcode;
use warpsmith_amdisa::opcodes::*;
use warpsmith_ir::analysis::known_zeros;
use warpsmith_ir::{Op, Sign, Value};

use super::Selector;
use super::operands::Content;
use crate::mir::{Bank, Operand};

/// For `v_perm_b32`: a byte's index for each byte of the result.
const REVERSED_BYTES: u32 = 0x0001_0203;

pub(super) fn by_sign<T>(sign: Sign, signed: T, unsigned: T) -> T {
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
            Op::Trunc => self.word_of(self.func.arg(inst, 0), 0),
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

    /// How a faster multiplier can take the factors, if both have only 24 bits.
    fn short_sign(&self, factors: [Value; 2]) -> Option<Sign> {
        let is_unsigned =
            |&value: &Value| self.func.ty(value).bits() == 16 || known_zeros(self.func, value) >> 24 == 0xff;
        match () {
            _ if factors.iter().all(is_unsigned) => Some(Sign::Unsigned),
            _ => factors.iter().all(|&value| self.is_short_and_signed(value)).then_some(Sign::Signed),
        }
    }

    /// The faster multiplier extends 24 bits itself.
    fn short_factor(&mut self, factor: Value) -> Operand {
        let masked = self.func.with_constant(factor, Op::And).filter(|&(_, mask)| mask == 0xff_ffff);
        self.value(self.extended_from_24_bits(factor).or(masked.map(|(whole, _)| whole)).unwrap_or(factor))
    }

    /// A vector instruction that does the work of two, or a cheaper one.
    fn fused(&mut self, inst: Value) -> Option<Operand> {
        let (op, [x, y]) = (self.func[inst].op, self.func.operands(inst));
        let inner: &[(Op, Opcode)] = match op {
            _ if self.is_scalar(inst) => return None,
            Op::Mul if let Some(sign) = self.short_sign([x, y]) => {
                let args = [x, y].map(|factor| self.short_factor(factor));
                return Some(self.vector(by_sign(sign, V_MUL_I32_I24, V_MUL_U32_U24), &args));
            }
            Op::Mul => {
                let product = Content::Product(self.args(inst));
                return self.recalled(product).map(|regs| regs.part(0, 1).into());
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
        let opcode = if inner == Op::Mul { by_sign(self.short_sign([a, b])?, V_MAD_I32_I24, opcode) } else { opcode };
        // An inner operation that could take in one of its own has done so.
        let is_possible = self.has(opcode) && !self.has_absorbed(first);
        let mut operand = |value| if inner == Op::Mul { self.short_factor(value) } else { self.value(value) };
        let [a, b] = is_possible.then(|| [operand(a), operand(b)])?;
        let args = [a, b, self.value(other)];
        (self.bus_load(&args) <= opcode.constant_bus_limit(self.gpu).into()).then(|| self.absorbing(opcode, &args))
    }

    fn absorbing(&mut self, opcode: Opcode, args: &[Operand]) -> Operand {
        let result = self.vector(opcode, args);
        self.fused.extend(result.regs().map(|regs| regs.first));
        result
    }

    pub(super) fn has_absorbed(&self, value: Value) -> bool {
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
