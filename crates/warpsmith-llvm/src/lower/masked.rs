//! Accesses to vectors that need control flow: masked ones, and atomic arithmetic on all lanes at once.
//!
//! A reader's blocks must stay whole until its phis are connected. So an access is first built bare, and gets its
//! branch or loop at the end of the body.

use warpsmith_ir::{Access, Align, AtomicOp, Builder, Flags, Op, Result, Type, Value, ValueList, ensure};

use super::{Argument, Lowering, Operand};
use crate::types::Ty;

/// Where the lanes lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    /// Each at its place in a vector.
    InPlace,
    /// Each at an address of its own.
    Scattered,
    /// The active ones side by side.
    Compressed,
}

pub(super) enum Deferred {
    /// An access that runs only if the condition holds.
    Guarded { inst: Value, condition: Value },
    /// An atomic operation on an integer that stands for several of this type.
    Lanewise { inst: Value, op: AtomicOp, part: Type },
}

impl Lowering<'_> {
    pub(super) fn masked_load(&mut self, spread: Spread, ty: Ty, arguments: &[Argument]) -> Result<Operand> {
        let [address @ .., mask, otherwise] = arguments else { return Err(self.operand_count(3, arguments)) };
        self.expect_type(otherwise.value, ty)?;
        let lanes = self.masked(spread, otherwise.value, address, mask.value, |b, place, old, align| {
            let access = Access::plain(b.ty(old).bytes(), align);
            b.op(Op::Load(access), b.ty(old), &[place])
        })?;
        Ok(self.operand(ty, &lanes))
    }

    pub(super) fn masked_store(&mut self, spread: Spread, arguments: &[Argument]) -> Result<()> {
        let [value, address @ .., mask] = arguments else { return Err(self.operand_count(3, arguments)) };
        let store = |b: &mut Builder, place, new, align| {
            b.store(new, Flags::NONE, place, align, 0);
            b.last_inst(b.block()).expect("the store is there")
        };
        self.masked(spread, value.value, address, mask.value, store).map(drop)
    }

    /// Builds `access` for each lane of `vector` that may be active. Gives the vector with what was loaded.
    fn masked(
        &mut self,
        spread: Spread,
        vector: Operand,
        address: &[Argument],
        mask: Operand,
        access: impl Fn(&mut Builder, Value, Value, Align) -> Value,
    ) -> Result<ValueList> {
        let (element, _) = self.vector_shape(vector)?;
        let is_whole = element.bits() >= 8 && element.bits().is_power_of_two();
        ensure!(is_whole, self.b.loc, "a masked access to `{element}` is not supported");
        self.expect_type(mask, vector.ty.with_element(Type::I1))?;
        let (pointers, align) = match *address {
            [pointer] => (pointer.value, pointer.ty.align.unwrap_or(Align::ONE)),
            // Before LLVM 22, the alignment is an operand.
            [pointer, align] => (pointer.value, Align::of(self.constant_integer(align.value)?.max(1) as u64)),
            _ => return Err(self.operand_count(1, address)),
        };
        let pointer = self.element_of(pointers.ty, "a pointer", Type::is_pointer)?;
        let shape = if spread == Spread::Scattered { vector.ty } else { Ty::I1 };
        self.expect_type(pointers, shape.with_element(pointer))?;

        let (mut lanes, mut next, size) = (self.lanes(vector), self.lane(pointers, 0), element.bytes());
        for (index, lane) in (0..).zip(&mut lanes) {
            let condition = self.lane(mask, index);
            let is_active = self.b.constant_bits(condition).map(|bit| bit == 1);
            if is_active == Some(false) {
                continue;
            }
            let (place, align) = match spread {
                Spread::InPlace => (self.b.ptr_add(next, index * size), align.at((index * size).into())),
                Spread::Scattered => (self.lane(pointers, index), align),
                Spread::Compressed => {
                    let step = self.b.select_as(pointer.as_int(), condition, size, 0);
                    let after = self.b.ptr_add(next, step);
                    (std::mem::replace(&mut next, after), align.at(size.into()))
                }
            };
            let inst = access(&mut self.b, place, *lane, align);
            self.deferred.extend(is_active.is_none().then_some(Deferred::Guarded { inst, condition }));
            if self.b.ty(inst) != Type::Void {
                *lane = self.b.select(condition, inst, *lane);
            }
        }
        Ok(lanes)
    }

    pub(super) fn build_deferred(&mut self) {
        let b = &mut self.b;
        for deferred in self.deferred.drain(..) {
            let (Deferred::Guarded { inst, .. } | Deferred::Lanewise { inst, .. }) = deferred;
            let (op, ty, flags, args) = (b[inst].op, b.ty(inst), b[inst].flags, b.copy_args(inst));
            b.move_before(inst);
            match deferred {
                Deferred::Guarded { condition, .. } if ty == Type::Void => {
                    b.when(condition, [], |b| {
                        b.effect(op, flags, &args);
                        []
                    });
                    b.remove(inst);
                }
                Deferred::Guarded { condition, .. } => {
                    let otherwise = b.undef(ty);
                    let loaded = b.when(condition, [otherwise], |b| [b.flagged(op, ty, flags, &args)]);
                    b.replace(inst, &loaded);
                }
                Deferred::Lanewise { op: atomic, part, .. } => {
                    let access = op.access().expect("an atomic operation has an access");
                    let types = vec![part; (ty.bits() / part.bits()) as usize];
                    let old = b.swap_in_loop(args[0], access, flags, ty, |b, old| {
                        let [old, given] = [old, args[1]].map(|whole| b.unpack(whole, &types));
                        let new: ValueList =
                            old.iter().zip(given).map(|(&x, y)| b.atomic_update(atomic, x, y)).collect();
                        b.pack(ty, &new)
                    });
                    b.replace(inst, &[old]);
                }
            }
        }
    }
}
