//! Variadic functions. The caller packs the extra arguments into a slot, and passes its address as one more.
//!
//! A `va_list` is a pointer to the next argument. clang reads through it by itself, so the layout is that of its ABIs:
//! natural alignment on NVIDIA's GPUs, and four bytes for everything on AMD's.

use warpsmith_ir::{Align, Flags, Op, Result, SlotData, Space, Type, Value, ensure};

use super::memory::MAX_OBJECT_BYTES;
use super::{Argument, ArgumentType, Lowering, Memory, Operand};
use crate::types::Ty;

impl Lowering<'_> {
    fn variadic_align(&mut self, ty: Ty) -> Result<Align> {
        Ok(if self.types.data_layout.is_amd { Align::of(4) } else { self.layout(ty)?.align })
    }

    /// Replaces the arguments from `fixed` on with the address of their copies.
    pub(super) fn pack_variadic(&mut self, arguments: &mut Vec<Argument>, fixed: usize) -> Result<()> {
        ensure!(fixed <= arguments.len(), self.b.loc, "the call has fewer arguments than its type");
        let slot = self.b.slots.push(SlotData { size: 0, align: Align::of(4) });
        let buffer = self.b.leaf(Op::Slot(slot), self.module.decls.pointers.pointer(Space::PRIVATE));
        for Argument { value, ty } in arguments.drain(fixed..) {
            let pointee = ty.by_value.or(ty.by_reference);
            let copied = pointee.unwrap_or(value.ty);
            let (size, to) = (self.layout(copied)?.size, self.variadic_align(copied)?);
            let offset = u64::from(self.b.slots[slot].size).next_multiple_of(to.bytes());
            ensure!(offset + size < MAX_OBJECT_BYTES, self.b.loc, "the arguments are larger than the limit of 512 MiB");
            self.b.slots[slot] = SlotData { size: (offset + size) as u32, align: self.b.slots[slot].align.max(to) };
            let place = self.b.ptr_add(buffer, offset);
            if pointee.is_some() {
                let args = [place, self.pointer(value)?, self.b.literal(Type::I32, size)];
                self.b.effect(Op::MemCopy { to, from: ty.align.unwrap_or(Align::ONE) }, Flags::NONE, &args);
            } else {
                self.store(value, self.scalar(place), Memory { align: Some(to), ..Memory::PLAIN })?;
            }
        }
        let address = self.b.convert(Op::SpaceCast, self.module.decls.pointers.pointer(Space::GENERIC), buffer);
        let value = self.scalar(address);
        arguments.push(Argument { value, ty: ArgumentType::plain(value.ty) });
        Ok(())
    }

    pub(super) fn variadic_start(&mut self, list: Operand) -> Result<()> {
        ensure!(self.variadic_buffer.is_some(), self.b.loc, "`llvm.va_start` is in a function that is not variadic");
        self.variadic_buffer.into_iter().try_for_each(|buffer| self.store(buffer, list, Memory::PLAIN))
    }

    pub(super) fn variadic_copy(&mut self, to: Operand, from: Operand) -> Result<()> {
        let next = self.next_variadic(from)?;
        self.store(self.scalar(next), to, Memory::PLAIN)
    }

    fn next_variadic(&mut self, list: Operand) -> Result<Value> {
        let next = self.load(Ty::Scalar(self.pointer_type(Space::GENERIC)), list, Memory::PLAIN)?;
        self.pointer(next)
    }

    /// `va_arg`
    pub fn variadic_argument(&mut self, list: Operand, ty: Ty) -> Result<Operand> {
        let (size, align, next) = (self.layout(ty)?.size, self.variadic_align(ty)?, self.next_variadic(list)?);
        let bits = self.b.bits_of(next);
        let negated = self.b.sub_from(0, bits);
        let padding = self.b.and(negated, align.bytes() - 1);
        let place = self.b.ptr_add(next, padding);
        let after = self.b.ptr_add(place, size);
        self.store(self.scalar(after), list, Memory::PLAIN)?;
        self.load(ty, self.scalar(place), Memory { align: Some(align), ..Memory::PLAIN })
    }
}
