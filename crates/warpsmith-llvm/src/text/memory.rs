//! The syntax of instructions that touch memory.

use warpsmith_ir::{AtomicOp, Error, Flags, Ordering, Result, Sign, Space};

use super::Parser;
use crate::lower::{Memory, Operand};

fn ordering_named(word: &[u8]) -> Option<Ordering> {
    Some(match word {
        b"unordered" | b"monotonic" => Ordering::Relaxed,
        b"acquire" => Ordering::Acquire,
        b"release" => Ordering::Release,
        b"acq_rel" => Ordering::AcqRel,
        b"seq_cst" => Ordering::SeqCst,
        _ => return None,
    })
}

fn atomic_op_named(word: &[u8]) -> Option<AtomicOp> {
    Some(match word {
        b"xchg" => AtomicOp::Swap,
        b"add" => AtomicOp::Add,
        b"sub" => AtomicOp::Sub,
        b"and" => AtomicOp::And,
        b"nand" => AtomicOp::Nand,
        b"or" => AtomicOp::Or,
        b"xor" => AtomicOp::Xor,
        b"min" => AtomicOp::Min(Sign::Signed),
        b"max" => AtomicOp::Max(Sign::Signed),
        b"umin" => AtomicOp::Min(Sign::Unsigned),
        b"umax" => AtomicOp::Max(Sign::Unsigned),
        b"uinc_wrap" => AtomicOp::Increment,
        b"udec_wrap" => AtomicOp::Decrement,
        b"usub_cond" => AtomicOp::SubIfAtLeast,
        b"usub_sat" => AtomicOp::SubSat,
        b"fadd" => AtomicOp::FAdd,
        b"fsub" => AtomicOp::FSub,
        b"fmin" | b"fminimumnum" => AtomicOp::MinNum,
        b"fmax" | b"fmaximumnum" => AtomicOp::MaxNum,
        b"fminimum" => AtomicOp::Minimum,
        b"fmaximum" => AtomicOp::Maximum,
        _ => return None,
    })
}

impl Parser<'_, '_> {
    #[inline(always)]
    fn volatility(&mut self) -> Memory {
        Memory { flags: if self.cursor.eat_word("volatile") { Flags::VOLATILE } else { Flags::NONE }, ..Memory::PLAIN }
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.cursor.keyword(ordering_named).ok_or_else(|| self.cursor.expected("a memory ordering"))
    }

    /// The scope, if any, and the ordering.
    fn synchronization(&mut self, memory: &mut Memory) -> Result<()> {
        if self.cursor.eat_word("syncscope") {
            self.cursor.expect(b'(')?;
            let (loc, name) = (self.cursor.loc(), self.cursor.raw_string()?);
            memory.scope = self.ir.scope(name).map_err(|error| Error::new(loc, error.message()))?;
            self.cursor.expect(b')')?;
        }
        memory.ordering = self.ordering()?;
        Ok(())
    }

    /// The alignment and the metadata. Gives how many of the value's bits can be set, if they tell it.
    #[inline(always)]
    fn access_options(&mut self, memory: &mut Memory) -> Result<Option<u8>> {
        if self.cursor.eat_option("align") {
            memory.align = Some(self.alignment()?);
        }
        let attachments = self.attachments()?;
        memory.flags |= attachments.flags_of_access();
        Ok(attachments.range_bits)
    }

    pub(super) fn load(&mut self) -> Result<Operand> {
        let (is_atomic, mut memory, ty) = (self.cursor.eat_word("atomic"), self.volatility(), self.ty()?);
        self.cursor.expect(b',')?;
        let pointer = self.typed_operand()?;
        if is_atomic {
            self.synchronization(&mut memory)?;
        }
        let range_bits = self.access_options(&mut memory)?;
        let value = self.ir.load(ty, pointer, memory)?;
        range_bits.inspect(|&bits| self.ir.limit_range(value, bits));
        Ok(value)
    }

    pub(super) fn store(&mut self) -> Result<Operand> {
        let (is_atomic, mut memory) = (self.cursor.eat_word("atomic"), self.volatility());
        let [value, pointer] = self.typed_operands()?;
        if is_atomic {
            self.synchronization(&mut memory)?;
        }
        self.access_options(&mut memory)?;
        self.ir.store(value, pointer, memory).map(|()| Operand::VOID)
    }

    pub(super) fn atomic(&mut self) -> Result<Operand> {
        let mut memory = self.volatility();
        // It allows the lanes to be changed one by one, and does not ask for that.
        self.cursor.eat_word("elementwise");
        let op = self.cursor.keyword(atomic_op_named).ok_or_else(|| self.cursor.expected("an atomic operation"))?;
        let [pointer, value] = self.typed_operands()?;
        self.synchronization(&mut memory)?;
        self.access_options(&mut memory)?;
        self.ir.atomic(op, pointer, value, memory)
    }

    pub(super) fn compare_swap(&mut self) -> Result<Operand> {
        self.cursor.eat_word("weak");
        let mut memory = self.volatility();
        let [pointer, expected, new] = self.typed_operands()?;
        self.synchronization(&mut memory)?;
        memory = memory.with_failure(self.ordering()?);
        self.access_options(&mut memory)?;
        self.ir.compare_swap(pointer, expected, new, memory)
    }

    pub(super) fn fence(&mut self) -> Result<Operand> {
        let mut memory = Memory::PLAIN;
        self.synchronization(&mut memory)?;
        self.ir.fence(memory)
    }

    pub(super) fn alloca(&mut self) -> Result<Operand> {
        let ty = self.ty()?;
        let (mut count, mut align, mut space) = (None, None, Space::GENERIC);
        while self.cursor.eat_list_comma() {
            match self.cursor.peek_word() {
                b"addrspace" => space = self.address_space()?,
                _ if self.cursor.eat_word("align") => align = Some(self.alignment()?),
                _ => count = Some(self.typed_operand()?),
            }
        }
        self.ir.alloca(ty, count, align, space)
    }
}
