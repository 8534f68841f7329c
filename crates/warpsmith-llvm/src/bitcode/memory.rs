//! The records of instructions that touch memory.

use warpsmith_ir::{Align, AtomicOp, Flags, Ordering, Result, Sign, bail, ensure};

use super::Reader;
use super::stream::{Record, text};
use super::values::Reference;
use crate::lower::{Attachments, Memory, Operand};
use crate::types::Ty;

const ALLOCA: u32 = 19;
const LOAD: u32 = 20;
const FENCE: u32 = 36;
/// Until LLVM 12. Its operand's type is left to the pointer's.
const OLD_ATOMIC: u32 = 38;
const ATOMIC_LOAD: u32 = 41;
const STORE: u32 = 44;
const ATOMIC_STORE: u32 = 45;
const COMPARE_SWAP: u32 = 46;
const ATOMIC: u32 = 59;

#[rustfmt::skip]
const ATOMIC_OPS: [AtomicOp; 21] = {
    use AtomicOp::*;
    use Sign::{Signed, Unsigned};
    [
        Swap, Add, Sub, And, Nand, Or, Xor, Max(Signed), Min(Signed), Max(Unsigned), Min(Unsigned),
        FAdd, FSub, MaxNum, MinNum, Increment, Decrement, SubIfAtLeast, SubSat, Maximum, Minimum,
    ]
};

/// From one more than its logarithm, or zero for none.
#[inline]
pub fn alignment(operand: u64) -> Option<Align> {
    operand.checked_sub(1).map(|log2| Align::from_log2(log2.try_into().unwrap_or(u32::MAX)))
}

fn ordering(record: &mut Record) -> Result<Ordering> {
    Ok(match record.next()? {
        1 | 2 => Ordering::Relaxed,
        3 => Ordering::Acquire,
        4 => Ordering::Release,
        5 => Ordering::AcqRel,
        6 => Ordering::SeqCst,
        other => bail!(record.loc, "there is no memory ordering {other}"),
    })
}

#[inline]
fn volatility(record: &mut Record, attached: &Attachments) -> Result<Memory> {
    let flags = if record.next()? != 0 { Flags::VOLATILE } else { Flags::NONE };
    Ok(Memory { flags: flags | attached.flags_of_access(), ..Memory::PLAIN })
}

impl Reader<'_, '_> {
    /// `None` for any other code.
    #[inline(never)]
    pub(super) fn memory_instruction(
        &mut self,
        record: &mut Record,
        attached: &Attachments,
    ) -> Result<Option<Operand>> {
        Ok(Some(match record.code {
            LOAD | ATOMIC_LOAD => {
                let (pointer, ty) = (self.operand(record)?, self.ty(record.next()?)?);
                let value = self.access(record, attached).and_then(|memory| self.ir.load(ty, pointer, memory))?;
                attached.range_bits.inspect(|&bits| self.ir.limit_range(value, bits));
                value
            }
            STORE | ATOMIC_STORE => {
                let (pointer, value) = (self.reference(record)?, self.operand(record)?);
                let (pointer, memory) = (self.build(pointer)?, self.access(record, attached)?);
                self.ir.store(value, pointer, memory).map(|()| Operand::VOID)?
            }
            ATOMIC | OLD_ATOMIC => self.atomic(record, attached)?,
            COMPARE_SWAP => {
                let (pointer, expected) = (self.operand(record)?, self.operand(record)?);
                let (new, memory) = (self.operand_of(expected.ty, record)?, volatility(record, attached)?);
                let memory = self.synchronization(record, memory)?.with_failure(ordering(record)?);
                let [_is_weak, align] = [0; 2].map(|_| record.next_or_zero());
                self.ir.compare_swap(pointer, expected, new, Memory { align: alignment(align), ..memory })?
            }
            FENCE => self.synchronization(record, Memory::PLAIN).and_then(|memory| self.ir.fence(memory))?,
            ALLOCA => self.alloca(record)?,
            _ => return Ok(None),
        }))
    }

    /// The last operands of a load or a store.
    #[inline]
    fn access(&mut self, record: &mut Record, attached: &Attachments) -> Result<Memory> {
        let memory = Memory { align: alignment(record.next()?), ..volatility(record, attached)? };
        if let LOAD | STORE = record.code { Ok(memory) } else { self.synchronization(record, memory) }
    }

    fn synchronization(&mut self, record: &mut Record, memory: Memory) -> Result<Memory> {
        let (ordering, scope) = (ordering(record)?, record.next()?);
        if self.scope_names.is_empty() {
            self.scope_names = match self.unread_scopes.take() {
                Some(block) => {
                    self.with_block(block, |_, names| Ok(names.iter().map(|it| text(it.operands)).collect()))?
                }
                None => vec![b"singlethread".into(), b"".into()],
            };
        }
        match usize::try_from(scope).ok().and_then(|scope| self.scope_names.get(scope)) {
            Some(name) => Ok(Memory { ordering, scope: self.ir.scope(name)?, ..memory }),
            None => bail!(record.loc, "there is no scope {scope}"),
        }
    }

    fn atomic(&mut self, record: &mut Record, attached: &Attachments) -> Result<Operand> {
        let pointer = self.operand(record)?;
        let value = if record.code == ATOMIC {
            self.operand(record)?
        } else {
            let id = self.values.relative(record.next()?);
            let is_known = self.values.get(id).is_some();
            ensure!(is_known, record.loc, "an old `atomicrmw` must come after its operand: pass the IR as text");
            self.build(Reference { id, ty: Ty::Void })?
        };
        let opcode = record.next()?;
        let Some(&op) = usize::try_from(opcode).ok().and_then(|opcode| ATOMIC_OPS.get(opcode)) else {
            bail!(record.loc, "there is no atomic operation {opcode}")
        };
        let memory = volatility(record, attached).and_then(|memory| self.synchronization(record, memory))?;
        self.ir.atomic(op, pointer, value, Memory { align: alignment(record.next_or_zero()), ..memory })
    }

    fn alloca(&mut self, record: &mut Record) -> Result<Operand> {
        // The alignment has five bits below the flags, and three above them.
        const IS_OWN_TYPE: u64 = 1 << 6;
        let [ty, count_type, count, packed] = record.take()?;
        let ty = if packed & IS_OWN_TYPE != 0 { self.ty(ty)? } else { self.pointee(ty) };
        let count = self.checked(Reference { id: count, ty: self.ty(count_type)? })?;
        let usual = self.ir.types.data_layout.alloca_space;
        let space = record.operands.first().map_or(Ok(usual), |&number| self.ir.space(number))?;
        self.ir.alloca(ty, Some(count), alignment(packed & 31 | (packed >> 8 & 7) << 5), space)
    }
}
