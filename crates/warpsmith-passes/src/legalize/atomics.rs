//! Performs the atomic operations that the machine lacks with those that it has, at worst in a compare-and-swap loop.

use warpsmith_ir::{
    Access, Align, AtomicOp, Builder, Flags, IntCond, Op, Ordering, Result, Space, Type, Value, ensure,
};

use super::{Legalizer, Machine};

/// Every GPU can compare and swap this many bytes.
const WORD: u32 = 4;

/// The word that holds a narrow value, and the value's place in it.
struct Container {
    pointer: Value,
    access: Access,
    shift: Value,
}

impl<M: Machine> Legalizer<'_, M> {
    pub(super) fn atomic(&self, b: &mut Builder, inst: Value) -> Result<()> {
        let (op, ty, flags, args) = (b[inst].op, b.ty(inst), b[inst].flags, b.copy_args(inst));
        let (pointer, access) = (args[0], op.access().expect("an atomic operation has an access"));
        let address = b.ty(pointer);
        let has = |op, ty| Self::is_legal(ty) && self.machine.has(op, ty, address, flags);
        let update = |b: &mut Builder, old| updated(b, op, &args, old);
        let old = match op {
            _ if address.space() == Some(Space::PRIVATE) => unshared(b, pointer, access, flags, ty, update),
            Op::Atomic(AtomicOp::Sub, _) if has(Op::Atomic(AtomicOp::Add, access), ty) => {
                let negated = b.sub_from(0, args[1]);
                b.flagged(Op::Atomic(AtomicOp::Add, access), ty, flags, &[pointer, negated])
            }
            Op::Atomic(..) if has(Op::CompareSwap(access), ty.as_int()) => {
                b.swap_in_loop(pointer, access, flags, ty, update)
            }
            _ => {
                let is_narrow = ty.bytes() < WORD && has(Op::CompareSwap(access), Type::I32);
                ensure!(is_narrow, b.loc, "an atomic operation on `{ty}` through a `{address}` is not supported");
                Container::around(b, pointer, access).update(b, flags, ty, update)
            }
        };
        b.replace(inst, &[old]);
        Ok(())
    }

    /// Any access to 128 bits. Those that are not atomic were split, or come from [`unshared`].
    pub(super) fn wide_atomic(&self, b: &mut Builder, inst: Value) -> Result<()> {
        let (op, ty, flags, args) = (b[inst].op, b.ty(inst), b[inst].flags, b.copy_args(inst));
        let (pointer, access) = (args[0], op.access().expect("an atomic operation has an access"));
        let is_private = b.ty(pointer).space() == Some(Space::PRIVATE);
        ensure!(M::HAS_WIDE_ATOMICS || is_private, b.loc, "an atomic operation on 128 bits is not supported");
        let update = |b: &mut Builder, old| updated(b, op, &args, old);
        let old = match op {
            Op::Atomic(..) | Op::CompareSwap(_) if is_private => unshared(b, pointer, access, flags, ty, update),
            Op::Atomic(op, _) if op != AtomicOp::Swap => b.swap_in_loop(pointer, access, flags, ty, update),
            _ => {
                let ordering = if is_private { Ordering::NotAtomic } else { access.ordering };
                *b[inst].op.access_mut().expect("it had one") = Access { width: 8, ordering, ..access };
                self.boundary(b, inst);
                return Ok(());
            }
        };
        b.replace(inst, &[old]);
        Ok(())
    }
}

/// What an `Atomic` or a `CompareSwap` with these operands leaves in memory.
fn updated(b: &mut Builder, op: Op, args: &[Value], old: Value) -> Value {
    if let Op::Atomic(op, _) = op {
        return b.atomic_update(op, old, args[1]);
    }
    let is_expected = b.icmp(IntCond::Eq, old, args[1]);
    b.select(is_expected, args[2], old)
}

/// Stores `update(old)` to private memory, which no other thread can see. Gives the old value.
fn unshared(
    b: &mut Builder,
    pointer: Value,
    access: Access,
    flags: Flags,
    ty: Type,
    update: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let access = Access { ordering: Ordering::NotAtomic, ..access };
    let old = b.flagged(Op::Load(access), ty, flags, &[pointer]);
    let new = update(b, old);
    b.effect(Op::Store(access), flags, &[pointer, new]);
    old
}

impl Container {
    fn around(b: &mut Builder, pointer: Value, access: Access) -> Self {
        let word = Access { width: WORD as u8, align: access.align.max(Align::of(WORD.into())), ..access };
        if word.align == access.align {
            return Self { pointer, access: word, shift: b.constant(Type::I32, 0) };
        }
        let address = b.ptr_add(pointer, access.offset);
        let bits = b.bits_of(address);
        let (aligned, byte) = (b.and(bits, -i64::from(WORD)), b.and(bits, WORD - 1));
        let byte = b.zresize(Type::I32, byte);
        Self { pointer: b.bitcast(b.ty(pointer), aligned), access: Access { offset: 0, ..word }, shift: b.shl(byte, 3) }
    }

    fn extract(&self, b: &mut Builder, ty: Type, word: Value) -> Value {
        let shifted = b.lshr(word, self.shift);
        let bits = b.zresize(ty.as_int(), shifted);
        b.bitcast(ty, bits)
    }

    fn update(
        &self,
        b: &mut Builder,
        flags: Flags,
        ty: Type,
        update: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Value {
        let word = b.swap_in_loop(self.pointer, self.access, flags, Type::I32, |b, word| {
            let old = self.extract(b, ty, word);
            let new = update(b, old);
            let [old, new] = [old, new].map(|value| b.bits_of(value));
            let change = b.xor(old, new);
            let change = b.zresize(Type::I32, change);
            let change = b.shl(change, self.shift);
            b.xor(word, change)
        });
        self.extract(b, ty, word)
    }
}
