//! Leaves only the `Pack` and `Unpack` that join two halves in 32 or 64 bits. The rest become shifts.

use smallvec::SmallVec;
use warpsmith_ir::{Builder, Op, Type, Value, ValueList};

use super::{Legalizer, Machine};

impl<M: Machine> Legalizer<'_, M> {
    pub(super) fn pack_or_unpack(&self, b: &mut Builder, inst: Value) {
        let is_pack = b[inst].op == Op::Pack;
        let (whole, pieces) =
            if is_pack { (inst, b.copy_args(inst)) } else { (b.arg(inst, 0), b.results(inst).collect()) };
        let types: SmallVec<[Type; 8]> = pieces.iter().map(|&piece| b.ty(piece)).collect();
        let middle = Self::middle(b.ty(whole), &types);
        // With 128 bits this is a wrapper, whose halves must be integers.
        if middle == Some(1)
            && types.len() == 2
            && (b.ty(whole).bits() <= 64 || (is_pack && types[..] == [Type::I64; 2]))
        {
            return;
        }
        if b.refold(inst) {
            return;
        }
        let values = match (is_pack, middle) {
            (true, Some(middle)) => {
                let half = Type::int(b.ty(whole).bits() / 2);
                let halves = [b.pack(half, &pieces[..middle]), b.pack(half, &pieces[middle..])];
                ValueList::from_slice(&[b.pack(b.ty(whole), &halves)])
            }
            (false, Some(middle)) => {
                let [low, high] = b.halves(Type::int(b.ty(whole).bits() / 2), whole);
                b.unpack(low, &types[..middle]).into_iter().chain(b.unpack(high, &types[middle..])).collect()
            }
            (true, None) => ValueList::from_slice(&[pack_with_shifts(b, b.ty(whole), &pieces)]),
            (false, None) => unpack_with_shifts(b, whole, &types),
        };
        b.replace(inst, &values);
    }

    /// How many pieces fill the low half, if the halves are worth a register each.
    fn middle(whole: Type, pieces: &[Type]) -> Option<usize> {
        let half = whole.bits() / 2;
        let mut ends = pieces.iter().scan(0, |end, piece| {
            *end += piece.bits();
            Some(*end)
        });
        let is_worthwhile = matches!(whole.bits(), 64 | 128) || (whole.bits() == 32 && pieces.len() == 2);
        ends.position(|end| end == half)
            .filter(|_| is_worthwhile && Self::is_legal(Type::int(half)))
            .map(|last| last + 1)
    }
}

fn pack_with_shifts(b: &mut Builder, ty: Type, pieces: &[Value]) -> Value {
    let (mut bits, mut position) = (b.constant(ty.as_int(), 0), 0);
    for &piece in pieces {
        let integer = b.bits_of(piece);
        let integer = b.zresize(ty.as_int(), integer);
        let shifted = b.shl(integer, position);
        bits = b.or(bits, shifted);
        position += b.ty(piece).bits();
    }
    b.bitcast(ty, bits)
}

fn unpack_with_shifts(b: &mut Builder, whole: Value, types: &[Type]) -> ValueList {
    let (bits, mut position) = (b.bits_of(whole), 0);
    let take = |&ty: &Type| {
        let shifted = b.lshr(bits, position);
        let piece = b.zresize(ty.as_int(), shifted);
        position += ty.bits();
        b.bitcast(ty, piece)
    };
    types.iter().map(take).collect()
}
