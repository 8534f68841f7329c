//! Expands `MemCopy`, `MemMove` and `MemSet`: into plain accesses if they are short, and else into loops.

use warpsmith_ir::analysis::{known_zeros, pointer_align};
use warpsmith_ir::{Align, Builder, Declarations, Flags, Function, IntCond, Op, Sign, Space, Type, Value, ValueList};

use super::WIDEST_ACCESS;
use crate::rewrite_some;

/// Up to this many words are moved without a loop. That lets small structs and arrays stay in registers.
const MOST_UNROLLED_WORDS: u128 = 64;
const WIDEST_WORD: u32 = 8;

#[derive(Clone, Copy)]
struct Transfer {
    target: Value,
    /// A pointer, or the byte to fill with.
    source: Value,
    align: Align,
    flags: Flags,
}

pub fn expand_memory_intrinsics(decls: &Declarations, func: &mut Function) {
    let is_intrinsic = |op| matches!(op, Op::MemCopy { .. } | Op::MemMove { .. } | Op::MemSet(_));
    if !func.mentions(is_intrinsic) {
        return;
    }
    rewrite_some(func, is_intrinsic, |b, inst| {
        let (to, from) = match b[inst].op {
            Op::MemCopy { to, from } | Op::MemMove { to, from } => (to, from),
            Op::MemSet(to) => (to, Align::of(0)),
            _ => return,
        };
        let [target, source, length] = b.operands(inst);
        let align = to.max(pointer_align(decls, b, target)).min(from.max(pointer_align(decls, b, source)));
        let transfer =
            Transfer { target, source, align: align.min(Align::of(WIDEST_ACCESS.into())), flags: b[inst].flags };
        let is_move = matches!(b[inst].op, Op::MemMove { .. });
        match b.constant_bits(length) {
            Some(length) if length <= MOST_UNROLLED_WORDS * u128::from(transfer.word()) => {
                transfer.unrolled(b, length as u32)
            }
            _ if is_move => transfer.overlapping(b, length),
            _ => transfer.disjoint(b, length),
        }
        b.remove(inst);
    });
}

impl Transfer {
    fn word(self) -> u32 {
        WIDEST_WORD.min(self.align.bytes() as u32)
    }

    /// Reads everything before it writes, so the ranges may overlap.
    fn unrolled(self, b: &mut Builder, length: u32) {
        let (mut words, mut offset) = (ValueList::new(), 0);
        while offset < length {
            let ty = Type::int(8 * self.word().min(1 << (length - offset).ilog2()));
            words.push(if b.ty(self.source).is_pointer() {
                b.load(ty, self.flags, self.source, self.align, offset)
            } else {
                let byte = b.zresize(ty, self.source);
                b.mul(byte, ty.mask() / 0xff)
            });
            offset += ty.bytes();
        }
        offset = 0;
        for word in words {
            b.store(word, self.flags, self.target, self.align, offset);
            offset += b.ty(word).bytes();
        }
    }

    fn advanced(self, b: &mut Builder, offset: Value) -> Self {
        let [target, source] = [self.target, self.source].map(|pointer| match b.ty(pointer) {
            ty @ Type::Ptr { .. } => {
                let offset = b.zresize(ty.as_int(), offset);
                b.flagged(Op::PtrAdd, ty, Flags::NSW, &[pointer, offset])
            }
            _ => pointer,
        });
        Self { target, source, ..self }
    }

    /// Moves `length` bytes, a multiple of the alignment, from the end down if `goes_down` holds.
    fn in_loop(self, b: &mut Builder, length: Value, goes_down: Value) {
        let step = self.align.bytes() as u32;
        let has_work = b.icmp(IntCond::Ne, length, 0);
        b.when(has_work, [], |b| {
            let zero = b.literal(b.ty(length), 0);
            b.repeat([zero], |b, [done]| {
                let next = b.add(done, step);
                let from_end = b.sub(length, next);
                let offset = b.select(goes_down, from_end, done);
                self.advanced(b, offset).unrolled(b, step);
                ([next], b.icmp(IntCond::Ne, next, length))
            });
            []
        });
    }

    fn disjoint(self, b: &mut Builder, length: Value) {
        let (odd_bits, upwards) = (self.align.bytes() - 1, b.constant(Type::I1, 0));
        let (bulk, tail) = (b.and(length, !u128::from(odd_bits)), b.and(length, odd_bits));
        self.in_loop(b, bulk, upwards);
        let rest = self.advanced(b, bulk);
        match b.constant_bits(tail) {
            Some(tail) => rest.unrolled(b, tail as u32),
            None => Self { align: Align::ONE, ..rest }.in_loop(b, tail, upwards),
        }
    }

    fn overlapping(self, b: &mut Builder, length: Value) {
        let (to, from) = (b.ty(self.target), b.ty(self.source));
        let widest = Type::Ptr { space: Space::GENERIC, bits: to.bits().max(from.bits()) as u8 };
        let goes_down = match to.space().zip(from.space()) {
            Some((a, c)) if a.may_overlap(c) && !c.is_read_only() => {
                let common = if a == c { to } else { widest };
                let [target, source] = [self.target, self.source].map(|it| b.convert(Op::SpaceCast, common, it));
                b.icmp(IntCond::Gt(Sign::Unsigned), target, source)
            }
            _ => b.constant(Type::I1, 0),
        };
        let align = self.align.min(Align::from_log2(known_zeros(b, length).trailing_ones()));
        Self { align, ..self }.in_loop(b, length, goes_down);
    }
}
