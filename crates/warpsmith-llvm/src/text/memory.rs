//! The syntax of instructions that touch memory.

use warpsmith_ir::{AtomicOp, Flags, Op, Ordering, Result, Scope, Sign, Space, bail, ensure};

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
        b"fmin" => AtomicOp::MinNum,
        b"fmax" => AtomicOp::MaxNum,
        b"fminimum" => AtomicOp::Minimum,
        b"fmaximum" => AtomicOp::Maximum,
        _ => return None,
    })
}

impl Parser<'_, '_> {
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
            // AMD's `one-as` scopes order one address space only, so the plain ones stand in for them.
            let plain = name.strip_suffix(b"-one-as").or(name.strip_suffix(b"one-as")).unwrap_or(name);
            memory.scope = match plain {
                b"singlethread" => Scope::Thread,
                b"wavefront" => Scope::Warp,
                b"block" | b"workgroup" => Scope::Block,
                b"cluster" => Scope::Cluster,
                b"device" | b"agent" => Scope::Device,
                b"" => Scope::System,
                _ => bail!(loc, "the scope `{}` is not supported", name.escape_ascii()),
            };
            self.cursor.expect(b')')?;
        }
        memory.ordering = self.ordering()?;
        Ok(())
    }

    /// The alignment and the metadata. Gives the end of the value's range, if they tell it.
    #[inline]
    fn access_options(&mut self, memory: &mut Memory) -> Result<Option<u128>> {
        if self.cursor.eat_option("align") {
            memory.align = Some(self.alignment()?);
        }
        let attachments = self.attachments()?;
        memory.flags |= attachments.flags & (Flags::INVARIANT | Flags::NONTEMPORAL);
        Ok(attachments.range_end)
    }

    pub(super) fn load(&mut self) -> Result<Operand> {
        let (is_atomic, mut memory, ty) = (self.cursor.eat_word("atomic"), self.volatility(), self.ty()?);
        self.cursor.expect(b',')?;
        let pointer = self.typed_operand()?;
        if is_atomic {
            self.synchronization(&mut memory)?;
            let is_valid = !matches!(memory.ordering, Ordering::Release | Ordering::AcqRel);
            ensure!(is_valid, self.ir.b.loc, "a load cannot release");
        }
        let range_end = self.access_options(&mut memory)?;
        let value = self.ir.load(ty, pointer, memory)?;
        range_end.inspect(|&end| self.ir.limit_range(value, end));
        Ok(value)
    }

    pub(super) fn store(&mut self) -> Result<Operand> {
        let (is_atomic, mut memory) = (self.cursor.eat_word("atomic"), self.volatility());
        let [value, pointer] = self.typed_operands()?;
        if is_atomic {
            self.synchronization(&mut memory)?;
            let is_valid = !matches!(memory.ordering, Ordering::Acquire | Ordering::AcqRel);
            ensure!(is_valid, self.ir.b.loc, "a store cannot acquire");
        }
        self.access_options(&mut memory)?;
        self.ir.store(value, pointer, memory).map(|()| Operand::VOID)
    }

    pub(super) fn atomic(&mut self) -> Result<Operand> {
        let mut memory = self.volatility();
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
        // One ordering that is as strong as those for success and for failure.
        memory.ordering = match (memory.ordering, self.ordering()?) {
            (_, Ordering::SeqCst) => Ordering::SeqCst,
            (Ordering::Relaxed, Ordering::Acquire) => Ordering::Acquire,
            (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
            (on_success, _) => on_success,
        };
        self.access_options(&mut memory)?;
        self.ir.compare_swap(pointer, expected, new, memory)
    }

    pub(super) fn fence(&mut self) -> Result<Operand> {
        let mut memory = Memory::PLAIN;
        self.synchronization(&mut memory)?;
        ensure!(memory.ordering != Ordering::Relaxed, self.ir.b.loc, "a fence must acquire or release");
        self.ir.b.effect(Op::Fence(memory.ordering, memory.scope), Flags::NONE, &[]);
        Ok(Operand::VOID)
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
