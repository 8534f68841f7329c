//! Splits loads and stores into those that a GPU has.
//!
//! Leaves accesses of a power of two of values, of 1, 2, 4 or 8 bytes each, that the machine can make at once.

use smallvec::SmallVec;
use warpsmith_ir::analysis::pointer_align;
use warpsmith_ir::{Access, Builder, Declarations, Flags, Function, Op, Space, Type, Value, ValueList};

use super::{moved_values, space_of, value_count, vector_length};
use crate::{Machine, rewrite_some};

const WIDEST_VALUE: u32 = 8;

pub fn split_accesses(decls: &Declarations, func: &mut Function, machine: &impl Machine) {
    let is_access = |op| matches!(op, Op::Load(_) | Op::Store(_));
    rewrite_some(func, is_access, |b, inst| {
        let (Op::Load(mut access) | Op::Store(mut access)) = b[inst].op else { return };
        let is_store = matches!(b[inst].op, Op::Store(_));
        let (width, count) = (u32::from(access.width), value_count(b, inst));
        let ty = b.ty(if is_store { b.arg(inst, 1) } else { inst });
        let is_plain_value = ty.bits() == 8 * width && width.is_power_of_two() && width <= WIDEST_VALUE;
        let (pointer, space) = (b.arg(inst, 0), space_of(b, b.arg(inst, 0)));
        let is_aligned = |access: Access| machine.widest_access(space, access.align) >= width;
        if access.is_atomic()
            || (is_plain_value && is_aligned(access) && vector_length(machine, space, access, count) == count)
        {
            return;
        }
        let flags = b[inst].flags;
        access.align = access.align.max(pointer_align(decls, b, pointer).at(access.offset.into()));
        let mut splitter = Splitter { b, machine, space, pointer, flags, is_store, loaded: ValueList::new() };
        let values = moved_values(splitter.b, inst);
        if is_plain_value && is_aligned(access) {
            splitter.in_vectors(access, &values);
        } else {
            (0..).zip(values).for_each(|(index, value)| splitter.in_pieces(access.piece(index * width, width), value));
        }
        let loaded = splitter.loaded;
        b.replace(inst, &loaded);
    });
}

/// For a load, the values that it is given only tell the types.
struct Splitter<'b, 'f, M> {
    b: &'b mut Builder<'f>,
    machine: &'b M,
    space: Space,
    pointer: Value,
    flags: Flags,
    is_store: bool,
    loaded: ValueList,
}

impl<M: Machine> Splitter<'_, '_, M> {
    fn in_vectors(&mut self, mut access: Access, mut values: &[Value]) {
        let (whole, width) = (access, u32::from(access.width));
        while !values.is_empty() {
            let (now, later) = values.split_at(vector_length(self.machine, self.space, access, values.len()));
            if self.is_store {
                let args: ValueList = [self.pointer].iter().chain(now).copied().collect();
                self.b.effect(Op::Store(access), self.flags, &args);
            } else {
                let types: SmallVec<[Type; 4]> = now.iter().map(|&value| self.b.ty(value)).collect();
                self.loaded.extend(self.b.multi(Op::Load(access), &types, self.flags, &[self.pointer]));
            }
            access = whole.piece((access.offset - whole.offset) as u32 + now.len() as u32 * width, width);
            values = later;
        }
    }

    /// One value, as the widest integers that its size and alignment allow.
    fn in_pieces(&mut self, access: Access, value: Value) {
        let b = &mut *self.b;
        let (ty, width) = (b.ty(value), u32::from(access.width));
        let (mut pieces, mut done) = (SmallVec::<[Access; 8]>::new(), 0);
        while done < width {
            let widest = self.machine.widest_access(self.space, access.align.at(done.into()));
            let size = (1 << (width - done).ilog2()).min(WIDEST_VALUE).min(widest);
            pieces.push(access.piece(done, size));
            done += size;
        }
        let types: SmallVec<[Type; 8]> = pieces.iter().map(|piece| Type::Int(8 * piece.width)).collect();
        if self.is_store {
            let bytes = to_bytes(b, value);
            for (piece, part) in pieces.into_iter().zip(b.unpack(bytes, &types)) {
                b.effect(Op::Store(piece), self.flags, &[self.pointer, part]);
            }
        } else {
            let loads = pieces.into_iter().zip(types);
            let parts: ValueList =
                loads.map(|(piece, ty)| b.flagged(Op::Load(piece), ty, self.flags, &[self.pointer])).collect();
            self.loaded.push(from_bytes(b, ty, &parts));
        }
    }
}

/// A value as it lies in memory, where an odd integer is padded to whole bytes.
pub(super) fn to_bytes(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    if ty.is_int() { b.zresize(Type::int(8 * ty.bytes()), value) } else { value }
}

/// The value whose bytes in memory are those of `pieces`.
pub(super) fn from_bytes(b: &mut Builder, ty: Type, pieces: &[Value]) -> Value {
    if !ty.is_int() {
        return b.pack(ty, pieces);
    }
    let bytes = b.pack(Type::int(8 * ty.bytes()), pieces);
    b.zresize(ty, bytes)
}
