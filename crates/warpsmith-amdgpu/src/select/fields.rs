//! Takes fields out of words, and joins bytes and halves into them.
//!
//! Narrow values are cut out, extended and put together all the time. So each step first looks at the instruction that
//! made its operand, and goes back to that one's source. The steps in between are then dead code.

use warpsmith_amdisa::Opcode;
use warpsmith_amdisa::opcodes::*;
use warpsmith_ir::analysis::known_zeros;
use warpsmith_ir::{EntityRef, Op, Sign, Type, Value};

use super::Selector;
use super::integer::by_sign;
use crate::mir::{self, Bank, Operand};

/// In a `v_perm_b32` selector, the index of the first operand's lowest byte. The second operand has 0 to 3.
const FIRST_OPERAND: u32 = 4;

/// An instruction, the one that does its work on both halves of words, and how halves must be extended for that.
const PACKED: [(Opcode, Opcode, Option<Sign>); 10] = [
    (V_ADD_U32, V_PK_ADD_U16, None),
    (V_SUB_U32, V_PK_SUB_U16, None),
    (V_MUL_U32_U24, V_PK_MUL_LO_U16, None),
    (V_AND_B32, V_AND_B32, None),
    (V_OR_B32, V_OR_B32, None),
    (V_XOR_B32, V_XOR_B32, None),
    (V_MIN_U32, V_PK_MIN_U16, Some(Sign::Unsigned)),
    (V_MAX_U32, V_PK_MAX_U16, Some(Sign::Unsigned)),
    (V_MIN_I32, V_PK_MIN_I16, Some(Sign::Signed)),
    (V_MAX_I32, V_PK_MAX_I16, Some(Sign::Signed)),
];
const PACKING_DEPTH: u32 = 3;

/// Bits of a word, extended to fill one.
#[derive(Clone, Copy)]
struct Field {
    word: Operand,
    start: u32,
    length: u32,
    sign: Sign,
}

impl Selector<'_> {
    /// The field that a vector register is known to hold.
    #[inline]
    fn as_field(&self, operand: Operand) -> Option<Field> {
        let inst = self.producer(operand).filter(|inst| inst.bits == mir::Bits::PURE)?;
        let mir::Op::Machine(opcode) = inst.op else { return None };
        let number = |index: usize| inst.args[index].constant().map(|bits| bits as u32);
        let sign = if matches!(opcode, V_BFE_I32 | V_ASHRREV_I32) { Sign::Signed } else { Sign::Unsigned };
        let (word, start, length) = match opcode {
            V_BFE_U32 | V_BFE_I32 => (inst.args[0], number(1)?, number(2)?),
            V_LSHRREV_B32 | V_ASHRREV_I32 => (inst.args[1], number(0)?, 32u32.checked_sub(number(0)?)?),
            V_AND_B32 => (inst.args[1], 0, number(0).filter(|mask| mask & mask.wrapping_add(1) == 0)?.count_ones()),
            _ => return None,
        };
        let is_sound = (1..32).contains(&length) && start <= 32 - length && word.is_in(Bank::Vector);
        is_sound.then_some(Field { word, start, length, sign })
    }

    /// The word and the amount, for a register that holds a word shifted up.
    fn as_raised(&self, operand: Operand) -> Option<(Operand, u32)> {
        let shift = self.producer(operand).filter(|inst| inst.op == mir::Op::Machine(V_LSHLREV_B32))?;
        Some((shift.args[1], shift.args[0].constant().filter(|&amount| amount < 32)? as u32))
    }

    /// The earliest word that has these bits of the operand, and where they start in it.
    fn source(&self, operand: Operand, start: u32, length: u32) -> (Operand, u32) {
        let (word, start) = match self.as_raised(operand) {
            Some((word, amount)) if start >= amount => (word, start - amount),
            _ => (operand, start),
        };
        let field = self.as_field(word).filter(|field| start + length <= field.length);
        field.map_or((word, start), |field| (field.word, field.start + start))
    }

    /// The word of which a 16-bit value is the high half.
    pub(super) fn high_half_of(&self, half: Operand) -> Option<Operand> {
        Some(self.source(half, 0, 16)).filter(|&(_, start)| start == 16).map(|(word, _)| word)
    }

    /// `length` bits of a word from `start` on, padded with zeros.
    pub(super) fn field(&mut self, bank: Bank, word: Operand, start: u32, length: u32) -> Operand {
        self.extract(bank, Sign::Unsigned, word, start, length)
    }

    fn extract(&mut self, bank: Bank, sign: Sign, operand: Operand, start: u32, length: u32) -> Operand {
        let length = length.min(32 - start);
        let is_extended =
            |it: Field| (it.sign == sign && it.length <= length) || (it.sign == Sign::Unsigned && it.length < length);
        if start == 0 && self.as_field(operand).is_some_and(is_extended) {
            return operand;
        }
        let (word, start) = if bank == Bank::Vector { self.source(operand, start, length) } else { (operand, start) };
        match bank {
            _ if start + length == 32 => self.binary(bank, Op::Shr(sign), word, Operand::word(start)),
            _ if start == 0 && sign == Sign::Unsigned => {
                self.binary(bank, Op::And, word, Operand::word((1 << length) - 1))
            }
            Bank::Scalar => {
                self.scalar(by_sign(sign, S_BFE_I32, S_BFE_U32), 1, &[word, Operand::word(length << 16 | start)]).into()
            }
            _ => self.vector(by_sign(sign, V_BFE_I32, V_BFE_U32), &[word, Operand::word(start), Operand::word(length)]),
        }
    }

    /// A shift or mask by a constant that cuts a field from a word, or moves one.
    pub(super) fn bit_field(&mut self, inst: Value) -> Option<Operand> {
        let (func, op, bank) = (self.func, self.func[inst].op, self.bank(inst));
        let [shifted, constant] = func.operands(inst);
        let fits = matches!(op, Op::And) || (matches!(op, Op::Shl | Op::Shr(_)) && func.ty(inst) == Type::I32);
        let constant = func.constant_bits(constant).filter(|_| fits)?;
        let (sign, inner) =
            if op == Op::And { (Sign::Unsigned, Op::Shr(Sign::Unsigned)) } else { (Sign::Signed, Op::Shl) };
        let first = func
            .with_constant(shifted, inner)
            .filter(|&(_, amount)| amount < 32 && self.can_absorb(shifted) && func.ty(inst) == Type::I32);
        let (whole, start, length) = match (op, first) {
            (Op::And, Some((whole, amount))) if constant > 0 && (constant + 1).is_power_of_two() => {
                (whole, amount, constant.count_ones())
            }
            (Op::Shr(Sign::Signed), Some((whole, amount))) if (amount..32).contains(&constant) => {
                (whole, constant - amount, 32 - constant as u32)
            }
            (Op::Shl | Op::Shr(_) | Op::And, _) if bank == Bank::Vector => {
                return self.change_field(op, shifted, constant);
            }
            _ => return None,
        };
        let whole = self.value(whole);
        Some(self.extract(bank, sign, whole, start as u32, length))
    }

    /// A shift or mask of what is a field already.
    fn change_field(&mut self, op: Op, value: Value, amount: u128) -> Option<Operand> {
        let (operand, amount) = (self.value(value), u32::try_from(amount).ok()?);
        let Field { word, start, length, sign } = self.as_field(operand)?;
        match op {
            Op::Shr(own) if amount < length && (own == sign || sign == Sign::Unsigned) => {
                Some(self.extract(Bank::Vector, sign, word, start + amount, length - amount))
            }
            Op::And if amount < 1 << 31 && (amount + 1).is_power_of_two() && amount > 0 => {
                Some(self.field(Bank::Vector, operand, 0, amount.count_ones()))
            }
            Op::Shl if amount == 16 && length >= 16 && start % 16 == 0 => {
                Some(self.join_halves(Bank::Vector, [Operand::ZERO, operand]))
            }
            _ => None,
        }
    }

    /// The low halves of two words as one.
    pub(super) fn join_halves(&mut self, bank: Bank, [low, high]: [Operand; 2]) -> Operand {
        match (bank, self.source(high, 0, 16)) {
            (Bank::Vector, (word, 16)) if low == Operand::ZERO => {
                self.binary(bank, Op::And, word, Operand::word(!0xffff))
            }
            (Bank::Vector, (word, 0)) if low == Operand::ZERO => self.binary(bank, Op::Shl, word, Operand::word(16)),
            _ if low == Operand::ZERO => self.binary(bank, Op::Shl, high, Operand::word(16)),
            _ if high == Operand::ZERO => self.field(bank, low, 0, 16),
            (Bank::Scalar, _) if self.has(S_PACK_LL_B32_B16) => self.scalar(S_PACK_LL_B32_B16, 1, &[low, high]).into(),
            (Bank::Vector, _) if let Some(word) = self.as_one_word([low, high], PACKING_DEPTH) => word,
            (Bank::Vector, _) if self.has(V_PERM_B32) => self.permute([low, high], 2),
            _ => {
                let (low, high) = (self.field(bank, low, 0, 16), self.binary(bank, Op::Shl, high, Operand::word(16)));
                self.binary(bank, Op::Or, low, high)
            }
        }
    }

    /// Does again, on whole words, the arithmetic that made two halves from the halves of other words.
    fn as_one_word(&mut self, halves: [Operand; 2], depth: u32) -> Option<Operand> {
        if let [(word, 0), (same, 16)] = halves.map(|half| self.source(half, 0, 16))
            && word == same
        {
            return Some(word);
        }
        let (depth, low, high) = (depth.checked_sub(1)?, *self.producer(halves[0])?, *self.producer(halves[1])?);
        let &(_, packed, extension) = PACKED.iter().find(|row| low.op == mir::Op::Machine(row.0) && self.has(row.1))?;
        let is_exact = |arg: Operand| extension.is_none_or(|sign| self.is_extended_half(arg, sign, depth));
        let is_plain =
            |inst: &mir::Inst| inst.bits == mir::Bits::PURE && inst.args[..2].iter().all(|&arg| is_exact(arg));
        if low.op != high.op || !is_plain(&low) || !is_plain(&high) {
            return None;
        }
        let x = self.as_one_word([low.args[0], high.args[0]], depth)?;
        let y = self.as_one_word([low.args[1], high.args[1]], depth)?;
        Some(self.vector(packed, &[x, y]))
    }

    /// The least or greatest of such words is one too.
    fn is_extended_half(&self, word: Operand, sign: Sign, depth: u32) -> bool {
        let chooses_among_such = |inst: &mir::Inst| {
            PACKED.iter().any(|row| inst.op == mir::Op::Machine(row.0) && row.2 == Some(sign))
                && inst.bits == mir::Bits::PURE
                && inst.args[..2].iter().all(|&arg| self.is_extended_half(arg, sign, depth - 1))
        };
        self.as_field(word).is_some_and(|field| field.length == 16 && field.sign == sign)
            || (depth > 0 && self.producer(word).is_some_and(chooses_among_such))
    }

    /// Whether the value is a signed number of 24 bits, which a faster multiplier takes.
    pub(super) fn is_short_and_signed(&self, value: Value) -> bool {
        let fits = |field: Field| field.length < 24 + u32::from(field.sign == Sign::Signed);
        match self.func.signed_constant(value) {
            Some(number) => (-1 << 23..1 << 23).contains(&number),
            None if self.extended_from_24_bits(value).is_some() => true,
            None => self.as_field(self.homes[value.index()]).is_some_and(fits),
        }
    }

    pub(super) fn extended_from_24_bits(&self, value: Value) -> Option<Value> {
        let by_a_byte = |value, op| self.func.with_constant(value, op).filter(|it| it.1 == 8).map(|it| it.0);
        by_a_byte(by_a_byte(value, Op::Shr(Sign::Signed))?, Op::Shl).filter(|_| self.func.ty(value) == Type::I32)
    }

    /// The low bytes of up to four words as one.
    pub(super) fn join_bytes(&mut self, bytes: &[Operand]) -> Operand {
        let (whole, _) = self.source(bytes[0], 0, 8);
        match *bytes {
            _ if bytes.iter().zip(0..).all(|(&byte, index)| self.source(byte, 0, 8) == (whole, 8 * index)) => whole,
            [only] => only,
            [low, high] if self.has(V_PERM_B32) => self.permute([low, high], 1),
            [low, high] => {
                let raised = self.binary(Bank::Vector, Op::Shl, high, Operand::word(8));
                self.vector(V_BFI_B32, &[Operand::word(0xff), low, raised])
            }
            _ => {
                let halves = [self.join_bytes(&bytes[..2]), self.join_bytes(&bytes[2..])];
                self.join_halves(Bank::Vector, halves)
            }
        }
    }

    /// So many low bytes of the one and then of the other.
    fn permute(&mut self, pieces: [Operand; 2], bytes: u32) -> Operand {
        let source =
            |piece| Some(self.source(piece, 0, 8 * bytes)).filter(|(_, start)| start % 8 == 0).unwrap_or((piece, 0));
        let [(low, first), (high, second)] = pieces.map(source);
        if (low, first, second) == (high, 0, 8 * bytes) {
            return low;
        }
        let indices = [first / 8, FIRST_OPERAND + second / 8].into_iter().flat_map(|start| start..start + bytes);
        let selector = indices.rev().fold(0, |selector, index| selector << 8 | index);
        self.vector(V_PERM_B32, &[high, low, Operand::word(selector)])
    }

    pub(super) fn extend(&mut self, inst: Value, sign: Sign) -> Operand {
        let (func, bank) = (self.func, self.bank(inst));
        let narrow = func.arg(inst, 0);
        let low = match (func.ty(narrow).bits(), self.value(narrow)) {
            (1, _) => self.choose_words(
                bank,
                narrow,
                &[(by_sign(sign, Operand::ONES.at(0), Operand::word(1)), Operand::ZERO)],
            )[0],
            (16, word) if sign == Sign::Unsigned && self.is_padded(narrow) => word,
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

    /// Whether there are zeros above a 16-bit value.
    fn is_padded(&self, value: Value) -> bool {
        let (func, inst) = (self.func, self.func.definition(value));
        match func[inst].op {
            Op::Load(access) if access.width == 1 || func.results(inst).len() == 1 => true,
            // The high half of a word is shifted down.
            Op::Load(access) if self.is_scalar(value) => {
                ((access.offset & 2) / 2 + (value.index() - inst.index()) as i32) % 2 == 1
            }
            Op::Trunc => known_zeros(func, func.arg(inst, 0)) as u32 >> 16 == 0xffff,
            _ => false,
        }
    }
}
