//! Gets values into the registers that an instruction needs them in.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Opcode, Type as Data};
use warpsmith_ir::{EntityRef, Linkage, Op, Result, Sign, Space, Symbol, Type, Value, ensure};

use super::Selector;
use crate::abi::spaces::{CONSTANT_32_BIT, LAST};
use crate::abi::{Inputs, reserved};
use crate::mir::{self, Bank, Bits, Inst, Operand, Regs};

/// A copy or constant is made again after this many instructions without a use, rather than keep its register.
const MOST_IDLE: usize = 96;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Content {
    Copy(Operand, Bank, u16),
    Leaf(Value),
    LowWord(Value),
    /// The reciprocal of a float's significand, and its exponent.
    Inverse(Value),
    /// A float without its sign modifiers, and no signalling NaN.
    Quiet(Value),
    /// A pointer and an offset.
    Sum(Value, i32),
    /// A buffer resource for the memory from an address on.
    Resource(Operand),
    /// All 64 bits of the product of two words.
    Product([Operand; 2]),
}

impl Selector<'_> {
    /// Refuses the pointers that registers cannot hold.
    pub(super) fn check_values(&self) -> Result<()> {
        let func = self.func;
        let is_unusual = |value: Value| match func.ty(value).space() {
            None | Some(Space::GENERIC | Space::GLOBAL | Space::SHARED | Space::CONSTANT | Space::PRIVATE) => false,
            Some(CONSTANT_32_BIT) => matches!(func[value].op, Op::Symbol(_)),
            Some(space) => space.0 <= LAST.0,
        };
        if (0..func.value_count()).map(Value::new).any(is_unusual) {
            for inst in func.insts() {
                for value in func.args(inst).iter().copied().chain(func.results(inst)) {
                    ensure!(!is_unusual(value), func.loc(inst), "this use of a `{}` is not supported", func.ty(value));
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn value(&mut self, value: Value) -> Operand {
        match self.homes[value.index()] {
            Operand::None => self.leaf(value),
            home => home,
        }
    }

    #[inline]
    pub(super) fn arg(&mut self, inst: Value, index: usize) -> Operand {
        self.value(self.func.arg(inst, index))
    }

    #[inline]
    pub(super) fn args<const N: usize>(&mut self, inst: Value) -> [Operand; N] {
        self.func.operands(inst).map(|arg| self.value(arg))
    }

    /// The bits of a value that is known before the kernel runs.
    pub(super) fn known(&self, value: Value) -> Option<u64> {
        let func = self.func;
        match func[value].op {
            Op::Const(_) if func.ty(value) == Type::I1 => func.signed_constant(value).map(|bit| bit as u64),
            Op::Const(_) => func.constant_bits(value).map(|bits| bits as u64),
            Op::Undef => Some(0),
            Op::Symbol(symbol) if func.ty(value).space() == Some(Space::SHARED) => {
                Some(self.lds.address(symbol).into())
            }
            Op::Slot(slot) if self.start.is_some() => Some(self.slot_offsets[slot.index()].into()),
            _ => self.homes[value.index()].constant(),
        }
    }

    fn leaf(&mut self, value: Value) -> Operand {
        if let Some(bits) = self.known(value) {
            return Operand::bits(bits);
        }
        let make = |this: &mut Self| match this.func[value].op {
            Op::Symbol(symbol) => this.address_of(symbol),
            Op::Slot(slot) => this.frame_address(this.slot_offsets[slot.index()]),
            Op::ParamAddress(index) => {
                let (base, offset) = (this.input(Inputs::ARGUMENTS), this.argument_offset(index));
                this.add_wide(Bank::Scalar, base.into(), Operand::word(offset))
            }
            op => unreachable!("{op:?} is selected before its uses"),
        };
        self.remembered(Content::Leaf(value), make).into()
    }

    pub(super) fn address_of(&mut self, symbol: Symbol) -> Regs {
        let address = self.code.new_regs(Bank::Scalar, 2);
        self.push(Inst::new(mir::Op::Address(symbol), &[address], &[]).with(Bits::PURE));
        // For a symbol of another module, that is the address of its entry in the global offset table.
        if self.cx.decls.symbols[symbol].linkage == Linkage::Imported {
            self.load_scalars(address, 0, 2)
        } else {
            address
        }
    }

    /// The private address of a byte in a called function's frame.
    pub(super) fn frame_address(&mut self, offset: u32) -> Regs {
        let shift = Operand::word(reserved::frame_shift(self.gpu));
        let frame = self.binary(Bank::Scalar, Op::Shr(Sign::Unsigned), reserved::FRAME.into(), shift);
        self.scalar(S_ADD_I32, 1, &[frame, Operand::word(offset)])
    }

    /// The vector arithmetic in this block that wrote a register.
    #[inline]
    pub(super) fn producer(&self, operand: Operand) -> Option<&Inst> {
        let regs = operand.regs().filter(|regs| regs.bank == Bank::Vector && regs.first.is_virtual())?;
        let position = *self.producers.get(self.code.tuple_of(regs.first).0.index())?;
        (position > self.block_start).then(|| &self.code.insts[position])
    }

    /// Notes the last instruction as the producer of its result, which nothing else writes.
    #[inline]
    pub(super) fn note_producer(&mut self, result: Regs) {
        let tuple = self.code.tuple_of(result.first).0.index();
        self.producers.resize(self.producers.len().max(tuple + 1), 0);
        self.producers[tuple] = self.code.insts.len() - 1;
    }

    pub(super) fn remembered(&mut self, content: Content, make: impl FnOnce(&mut Self) -> Regs) -> Regs {
        self.recalled(content).unwrap_or_else(|| {
            let (now, regs) = (self.code.insts.len(), make(self));
            self.recent.insert(content, (regs, now));
            regs
        })
    }

    pub(super) fn recalled(&mut self, content: Content) -> Option<Regs> {
        let now = self.code.insts.len();
        let (regs, last_use) = self.recent.get_mut(&content).filter(|(_, last_use)| now - last_use < MOST_IDLE)?;
        *last_use = now;
        Some(*regs)
    }

    #[inline]
    pub(super) fn copy(&mut self, to: Regs, from: Operand) {
        (0..to.len).for_each(|index| self.push(Inst::copy(to.part(index, 1), from.at(index))));
    }

    /// New registers, which the caller may overwrite.
    pub(super) fn copied(&mut self, bank: Bank, width: u16, from: Operand) -> Regs {
        let to = self.code.new_regs(bank, width);
        self.copy(to, from);
        to
    }

    /// The operand in registers of the given bank. For the scalar bank it must be uniform.
    #[inline]
    pub(super) fn in_bank(&mut self, bank: Bank, width: u16, operand: Operand) -> Regs {
        match operand {
            Operand::Regs(regs) if regs.bank == bank => regs,
            Operand::Constant(_)
                if width == 1
                    && let Some(regs) = self.invariant(bank, operand.at(0)) =>
            {
                regs
            }
            _ => self.remembered(Content::Copy(operand, bank, width), |this| this.copied(bank, width, operand)),
        }
    }

    pub(super) fn value_in(&mut self, bank: Bank, value: Value) -> Regs {
        let operand = self.value(value);
        self.in_bank(bank, self.width(value), operand)
    }

    /// The words as one tuple: the one that they are in, if they lie in it suitably.
    pub(super) fn gather(&mut self, bank: Bank, words: &[Operand]) -> Regs {
        let len = words.len() as u16;
        if let Some(first) = words[0].regs().filter(|first| first.bank == bank && first.first.is_virtual()) {
            let (whole, (tuple, place)) = (Regs { len, ..first }, self.code.tuple_of(first.first));
            let fits = place + len <= self.code.tuples[tuple].regs.len
                && place.is_multiple_of(crate::abi::align(self.gpu, bank, len));
            if fits && words.iter().zip(0..).all(|(&word, index)| word == whole.part(index, 1).into()) {
                return whole;
            }
        }
        if let [word] = *words {
            return self.in_bank(bank, 1, word);
        }
        let whole = self.code.new_regs(bank, len);
        self.fill(whole, words);
        whole
    }

    pub(super) fn fill(&mut self, whole: Regs, words: &[Operand]) {
        words.iter().zip(0..).for_each(|(&word, index)| self.push(Inst::copy(whole.part(index, 1), word)));
    }

    /// Each 32-bit word of each value.
    pub(super) fn words(&mut self, values: &[Value]) -> Vec<Operand> {
        let mut words = Vec::with_capacity(values.len());
        for &value in values {
            let operand = self.value(value);
            words.extend((0..self.width(value)).map(|index| operand.at(index)));
        }
        words
    }

    /// Whether the constant costs nothing as an operand of this type.
    #[inline]
    pub(super) fn is_inline(&self, ty: Data, bits: u64) -> bool {
        // A constant fills only one half of a packed operand.
        if ty == Data::PkF16 { bits == 0 } else { warpsmith_amdisa::Operand::inline(self.gpu, ty, bits).is_some() }
    }

    /// A scalar instruction with one result, or with none if `width` is zero.
    #[inline]
    pub(super) fn scalar(&mut self, opcode: Opcode, width: u16, args: &[Operand]) -> Regs {
        let result = if width == 0 { Regs::NONE } else { self.code.new_regs(Bank::Scalar, width) };
        self.scalar_to(opcode, result, args);
        result
    }

    /// The copies that its operands need leave `scc` as it is.
    pub(super) fn scalar_to(&mut self, opcode: Opcode, result: Regs, args: &[Operand]) {
        let (mut inst, mut literal) = (Inst::machine(opcode, &[result], args).with(Bits::PURE), None);
        for (index, arg) in inst.args[..args.len()].iter_mut().enumerate() {
            let ty = opcode.info().src[index].ty;
            let fits = match arg.constant() {
                Some(bits) if self.is_inline(ty, bits) => true,
                Some(bits) => ty.dwords(self.gpu) == 1 && *literal.get_or_insert(bits as u32) == bits as u32,
                None => arg.is_in(Bank::Scalar),
            };
            if !fits {
                *arg = self.in_bank(Bank::Scalar, ty.dwords(self.gpu).into(), *arg).into();
            }
        }
        self.push(inst);
    }

    pub(super) fn pack(&mut self, inst: Value) -> Operand {
        let (bank, halves) = (self.bank(inst), self.args::<2>(inst));
        match self.width(inst) {
            2 => self.gather(bank, &halves).into(),
            _ => self.load_into_halves(inst).unwrap_or_else(|| self.join_halves(bank, halves)),
        }
    }

    pub(super) fn unpack(&mut self, inst: Value) {
        let whole = self.arg(inst, 0);
        for (result, index) in self.func.results(inst).zip(0..) {
            let half = match self.func.ty(result).bits() {
                32 => whole.at(index),

                _ if index == 0 => whole,
                _ => self.field(self.bank(inst), whole, 16, 16),
            };
            self.define(result, half);
        }
    }
}
