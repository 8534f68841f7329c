//! Addresses, allocas, loads, stores and atomic operations.

use smallvec::SmallVec;
use warpsmith_ir::{
    Access, Align, AtomicOp, Flags, IntCond, Op, Ordering, Result, Scope, Sign, SlotData, Space, Type, Value,
    ValueList, bail, ensure,
};

use super::masked::Deferred;
use super::parts::Packing;
use super::{Lowering, Operand};
use crate::types::{Shape, Ty};

/// Keeps every offset into a slot or a value within an [`Access`].
pub(super) const MAX_OBJECT_BYTES: u64 = 1 << 29;

/// The qualifiers of an instruction that touches memory.
#[derive(Clone, Copy)]
pub struct Memory {
    pub flags: Flags,
    pub align: Option<Align>,
    pub ordering: Ordering,
    pub scope: Scope,
}

impl Memory {
    pub const PLAIN: Self =
        Self { flags: Flags::NONE, align: None, ordering: Ordering::NotAtomic, scope: Scope::System };

    /// For a `cmpxchg`: one ordering that is as strong as those for success and for failure.
    pub fn with_failure(self, on_failure: Ordering) -> Self {
        let ordering = match (self.ordering, on_failure) {
            (_, Ordering::SeqCst) => Ordering::SeqCst,
            (Ordering::Relaxed, Ordering::Acquire) => Ordering::Acquire,
            (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
            (on_success, _) => on_success,
        };
        Self { ordering, ..self }
    }
}

impl Lowering<'_> {
    pub fn scope(&self, name: &[u8]) -> Result<Scope> {
        // AMD's `one-as` scopes order one address space only, so the plain ones stand in for them.
        Ok(match name.strip_suffix(b"-one-as").or(name.strip_suffix(b"one-as")).unwrap_or(name) {
            b"singlethread" => Scope::Thread,
            b"wavefront" => Scope::Warp,
            b"block" | b"workgroup" => Scope::Block,
            b"cluster" => Scope::Cluster,
            b"device" | b"agent" => Scope::Device,
            b"" => Scope::System,
            _ => bail!(self.b.loc, "the scope `{}` is not supported", name.escape_ascii()),
        })
    }

    pub fn fence(&mut self, Memory { ordering, scope, .. }: Memory) -> Result<Operand> {
        ensure!(ordering.acquires() || ordering.releases(), self.b.loc, "a fence must acquire or release");
        self.b.effect(Op::Fence(ordering, scope), Flags::NONE, &[]);
        Ok(Operand::VOID)
    }

    pub fn element_pointer(
        &mut self,
        flags: Flags,
        pointee: Ty,
        base: Operand,
        indices: &[Operand],
    ) -> Result<Operand> {
        let pointer = self.element_of(base.ty, "a pointer", Type::is_pointer)?;
        if indices.iter().chain([&base]).all(|operand| matches!(operand.ty, Ty::Scalar(_))) {
            let base = self.lane(base, 0);
            return self.offset_pointer(flags, pointee, base, indices, 0).map(|address| self.scalar(address));
        }
        let mut shapes = indices.iter().chain([&base]).map(|operand| operand.ty.with_element(pointer));
        let ty = shapes.clone().find(|ty| matches!(ty, Ty::Vector(..))).unwrap_or(base.ty);
        ensure!(shapes.all(|shape| shape == ty || matches!(shape, Ty::Scalar(_))), self.b.loc, "vector lengths differ");
        let mut lanes = ValueList::new();
        for lane in 0..ty.length() {
            let base = self.lane(base, lane);
            lanes.push(self.offset_pointer(flags, pointee, base, indices, lane)?);
            if lane > 0 {
                self.spend(4 * indices.len())?;
            }
        }
        Ok(self.operand(ty, &lanes))
    }

    /// Adds the variable offsets first, so that the constant one can end up in an access.
    fn offset_pointer(
        &mut self,
        flags: Flags,
        mut ty: Ty,
        mut pointer: Value,
        indices: &[Operand],
        lane: u32,
    ) -> Result<Value> {
        let (pointer_type, offset_type) = (self.b.ty(pointer), self.b.ty(pointer).as_int());
        let mut constant = 0u128;
        for (position, &index) in indices.iter().enumerate() {
            self.element_of(index.ty, "an integer index", Type::is_int)?;
            let value = self.lane(index, lane);
            ty = match ty {
                _ if position == 0 => ty,
                Ty::Vector(element, _) => Ty::Scalar(element),
                Ty::Aggregate(id) if let Shape::Array(element, _) = *self.types.shape(id) => element,
                _ => {
                    let field = self.constant_integer(self.scalar(value))?;
                    let field = self.member(ty, &[field.try_into().unwrap_or(u64::MAX)])?;
                    (ty, constant) = (field.ty, constant.wrapping_add(field.offset.into()));
                    continue;
                }
            };
            let stride = self.layout(ty)?.size;
            if let Some(steps) = self.b.signed_constant(value) {
                constant = constant.wrapping_add(steps.wrapping_mul(stride.into()) as u128);
            } else {
                let args = [self.b.resize(Sign::Signed, offset_type, value), self.b.literal(offset_type, stride)];
                let offset = self.b.flagged(Op::Mul, offset_type, flags, &args);
                pointer = self.b.flagged(Op::PtrAdd, pointer_type, flags, &[pointer, offset]);
            }
        }
        if constant == 0 {
            return Ok(pointer);
        }
        let constant = self.b.constant(offset_type, constant);
        Ok(self.b.flagged(Op::PtrAdd, pointer_type, flags, &[pointer, constant]))
    }

    pub fn alloca(&mut self, ty: Ty, count: Option<Operand>, align: Option<Align>, space: Space) -> Result<Operand> {
        let is_private = matches!(space, Space::GENERIC | Space::PRIVATE);
        ensure!(is_private, self.b.loc, "an alloca in address space {} is not supported", space.0);
        let (layout, private) = (self.layout(ty)?, self.pointer_type(Space::PRIVATE));
        let align = align.unwrap_or(layout.align);
        let count = match count {
            Some(count) => self.integer(count)?,
            None => self.b.literal(Type::I32, 1),
        };
        let size = self.b.constant_bits(count).map(|count| count.saturating_mul(layout.size.into()));
        ensure!(size < Some(MAX_OBJECT_BYTES.into()), self.b.loc, "an alloca is larger than the limit of 512 MiB");
        let address = match size {
            Some(size) if self.b.block() == self.b.entry() => {
                let slot = self.b.slots.push(SlotData { size: size as u32, align });
                self.b.leaf(Op::Slot(slot), private)
            }
            _ => {
                let count = self.b.zresize(private.as_int(), count);
                let size = self.b.mul(count, layout.size);
                self.b.op(Op::Alloca(align), private, &[size])
            }
        };
        let address = self.b.convert(Op::SpaceCast, self.module.decls.pointers.pointer(space), address);
        Ok(self.scalar(address))
    }

    pub(super) fn lifetime_marker(&mut self, pointer: Operand, starts: bool) -> Result<()> {
        let mut pointer = self.pointer(pointer)?;
        if self.b[pointer].op == Op::SpaceCast {
            pointer = self.b.arg(pointer, 0);
        }
        match self.b[pointer].op {
            Op::Slot(slot) if starts => self.b.effect(Op::LifetimeStart(slot), Flags::NONE, &[]),
            Op::Slot(slot) => self.b.effect(Op::LifetimeEnd(slot), Flags::NONE, &[]),
            Op::Alloca(_) => {}
            _ => self.has_vague_lifetimes = true,
        }
        Ok(())
    }

    /// The access to a whole value, with its width left open.
    #[inline(always)]
    fn access(&mut self, ty: Ty, memory: Memory) -> Result<Access> {
        let align = match (memory.align, ty) {
            (Some(align), Ty::Scalar(_) | Ty::Vector(..)) => align,
            _ => {
                let layout = self.layout(ty)?;
                ensure!(layout.size < MAX_OBJECT_BYTES, self.b.loc, "a value is larger than the limit of 512 MiB");
                memory.align.unwrap_or(layout.align)
            }
        };
        Ok(Access { offset: 0, align, width: 0, ordering: memory.ordering, scope: memory.scope })
    }

    /// The type of the one value that an atomic operation moves, and its access.
    fn atomic_access(&mut self, ty: Ty, memory: Memory) -> Result<(Type, Access)> {
        self.element_of(ty, "a scalar or vector for an atomic operation", |_| true)?;
        let (part, lanes) = self.part_shape(ty, Packing::Atomic)?;
        let is_whole = lanes == ty.length() && part.bits() >= 8 && part.bits().is_power_of_two();
        ensure!(is_whole, self.b.loc, "an atomic operation on `{}` is not supported", self.types.name(ty));
        let access = self.access(ty, memory)?.piece(0, part.bytes());
        ensure!(
            access.align.bytes() >= part.bytes().into(),
            self.b.loc,
            "an atomic operation must be naturally aligned"
        );
        Ok((part, access))
    }

    pub fn load(&mut self, ty: Ty, pointer: Operand, memory: Memory) -> Result<Operand> {
        let pointer = self.pointer(pointer)?;
        if memory.ordering != Ordering::NotAtomic {
            ensure!(
                !matches!(memory.ordering, Ordering::Release | Ordering::AcqRel),
                self.b.loc,
                "a load cannot release"
            );
            let (part, access) = self.atomic_access(ty, memory)?;
            let mut results = self.b.multi(Op::Load(access), &[part], memory.flags, &[pointer]);
            return self.take_parts(ty, Packing::Atomic, &mut results);
        }
        let access = self.access(ty, memory)?;
        if let Ty::Scalar(scalar) = ty {
            let value = self.b.append(Op::Load(access.piece(0, scalar.bytes())), scalar, memory.flags, &[pointer]);
            return Ok(self.scalar(value));
        }
        let mut parts = ValueList::new();
        for leaf in self.leaves(ty)?.iter() {
            let (part, lanes) = self.part_shape(leaf.ty, Packing::Memory)?;
            let types = SmallVec::<[Type; 8]>::from_elem(part, (leaf.ty.length() / lanes) as usize);
            let op = Op::Load(access.piece(leaf.offset as u32, part.bytes()));
            parts.extend(self.b.multi(op, &types, memory.flags, &[pointer]));
        }
        self.take_parts(ty, Packing::Memory, &mut parts.iter().copied())
    }

    pub fn store(&mut self, value: Operand, pointer: Operand, memory: Memory) -> Result<()> {
        let pointer = self.pointer(pointer)?;
        if memory.ordering != Ordering::NotAtomic {
            ensure!(
                !matches!(memory.ordering, Ordering::Acquire | Ordering::AcqRel),
                self.b.loc,
                "a store cannot acquire"
            );
            let (_, access) = self.atomic_access(value.ty, memory)?;
            let part = self.parts(value, Packing::Atomic)?[0];
            self.b.effect(Op::Store(access), memory.flags, &[pointer, part]);
            return Ok(());
        }
        let access = self.access(value.ty, memory)?;
        if let Ty::Scalar(scalar) = value.ty {
            let args = [pointer, self.lane(value, 0)];
            self.b.effect(Op::Store(access.piece(0, scalar.bytes())), memory.flags, &args);
            return Ok(());
        }
        let mut parts = self.parts(value, Packing::Memory)?.into_iter();
        for leaf in self.leaves(value.ty)?.iter() {
            let (part, lanes) = self.part_shape(leaf.ty, Packing::Memory)?;
            let mut args = ValueList::from_slice(&[pointer]);
            args.extend(parts.by_ref().take((leaf.ty.length() / lanes) as usize));
            self.b.effect(Op::Store(access.piece(leaf.offset as u32, part.bytes())), memory.flags, &args);
        }
        Ok(())
    }

    pub fn atomic(&mut self, op: AtomicOp, pointer: Operand, value: Operand, memory: Memory) -> Result<Operand> {
        use AtomicOp::*;
        let pointer = self.pointer(pointer)?;
        let (part, access) = self.atomic_access(value.ty, memory)?;
        let is_float = matches!(op, FAdd | FSub | MinNum | MaxNum | Minimum | Maximum);
        let element = match op {
            Swap => part,
            _ if is_float => self.element_of(value.ty, "a float", Type::is_float)?,
            _ => self.element_of(value.ty, "an integer", Type::is_int)?,
        };
        let args = [pointer, self.parts(value, Packing::Atomic)?[0]];
        let mut results = self.b.multi(Op::Atomic(op, access), &[part], memory.flags, &args);
        if element != part.element() {
            let part = element.pair().unwrap_or(element);
            self.deferred.push(Deferred::Lanewise { inst: results.get(0), op, part });
        }
        self.take_parts(value.ty, Packing::Atomic, &mut results)
    }

    /// Gives LLVM's pair of the old value and whether it was the expected one.
    pub fn compare_swap(
        &mut self,
        pointer: Operand,
        expected: Operand,
        new: Operand,
        memory: Memory,
    ) -> Result<Operand> {
        self.expect_type(new, expected.ty)?;
        let (part, access) = self.atomic_access(new.ty, memory)?;
        let word = |operand| self.scalar_of(operand, "an integer or a pointer", |ty| !ty.is_float());
        let args = [self.pointer(pointer)?, word(expected)?, word(new)?];
        let old = self.b.flagged(Op::CompareSwap(access), part, memory.flags, &args);
        let lanes = [old, self.b.icmp(IntCond::Eq, old, args[1])];
        let ty = self.types.tuple(&[new.ty, Ty::I1]);
        Ok(self.operand(ty, &lanes))
    }
}
