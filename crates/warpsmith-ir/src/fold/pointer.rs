//! Brings addresses into one shape: `cast(base + variable offsets + constant)`.
//!
//! An access then takes the constant as its own offset, and uses the address in its specific space.

use crate::{Builder, Flags, Function, Op, Space, Type, Value};

/// Accesses leave this much room in their offset, so that passes can split them without overflow.
const OFFSET_LIMIT: i128 = 1 << 30;

/// The pointer in a specific space of which `pointer` is the generic form.
#[inline]
fn specific(func: &Function, pointer: Value) -> Option<Value> {
    (matches!(func[pointer].op, Op::SpaceCast) && func.ty(pointer).space() == Some(Space::GENERIC))
        .then(|| func.arg(pointer, 0))
}

pub(super) fn add(b: &mut Builder, ty: Type, flags: Flags, pointer: Value, offset: Value) -> Option<Value> {
    let step = b.constant_bits(offset);
    if step == Some(0) {
        return Some(pointer);
    }
    if let Some((start, step)) = b.constant_bits(pointer).zip(step) {
        return Some(b.constant(ty, start + step));
    }
    // A narrower pointer would wrap around where the generic one does not, unless it stays inside its object.
    if let Some(inner) = specific(b, pointer)
        && (b.ty(inner).bits() == ty.bits() || flags.contains(Flags::NSW))
    {
        let narrow = b.ty(inner);
        let offset = b.zresize(narrow.as_int(), offset);
        let sum = b.flagged(Op::PtrAdd, narrow, flags, &[inner, offset]);
        return Some(b.op(Op::SpaceCast, ty, &[sum]));
    }
    let (base, first) = b.with_constant(pointer, Op::PtrAdd)?;
    let sum = b.constant(ty.as_int(), first + step?);
    Some(b.flagged(Op::PtrAdd, ty, flags & b[pointer].flags, &[base, sum]))
}

pub(super) fn cast_of_cast(b: &mut Builder, ty: Type, generic: Value) -> Option<Value> {
    specific(b, generic).filter(|&inner| b.ty(inner) == ty)
}

/// Simplifies the address of a load, store or atomic operation in place.
#[inline(never)]
pub(crate) fn address(func: &mut Function, inst: Value) {
    let mut pointer = func.arg(inst, 0);
    if !matches!(func[pointer].op, Op::PtrAdd | Op::SpaceCast) {
        return;
    }
    let mut op = func[inst].op;
    let only_reads = matches!(op, Op::Load(_));
    let Some(access) = op.access_mut() else { return };
    // Once for the generic address, and once for the specific one behind it.
    for _ in 0..2 {
        if let Some((base, step)) = func.with_constant(pointer, Op::PtrAdd)
            && let offset = func.ty(pointer).signed(step) + i128::from(access.offset)
            && offset.abs() < OFFSET_LIMIT
        {
            (pointer, access.offset) = (base, offset as i32);
        }
        match specific(func, pointer) {
            Some(inner) if only_reads || !func.ty(inner).space().is_some_and(Space::is_read_only) => pointer = inner,
            _ => break,
        }
    }
    func[inst].op = op;
    func.args_mut(inst)[0] = pointer;
}
