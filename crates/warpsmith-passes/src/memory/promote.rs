//! Keeps in SSA values the slots that are only loaded and stored, at constant offsets.
//!
//! A slot is cut wherever an access starts or ends, and each piece becomes a variable. So unions, and structs that are
//! copied as integers, need no special case.

use std::ops::Range;

use smallvec::SmallVec;
use warpsmith_ir::{Builder, Declarations, EntityRef, Flags, Function, Op, Slot, Type, Value, ValueList};

use super::split::{from_bytes, to_bytes};
use super::value_count;
use crate::remove_dead_code;
use crate::ssa::{Renamer, Variable, Variables};

/// Promoting a slot that holds an address or an index frees others. Front ends stack that only so high.
const MOST_ROUNDS: usize = 4;

/// A slot of more pieces keeps its bytes when its lifetime starts again, so that a marker costs little.
const MOST_FORGOTTEN: usize = 256;

#[derive(Clone, Default)]
struct Usage {
    escapes: bool,
    /// The offset and type of each value that is loaded or stored.
    accesses: SmallVec<[(u32, Type); 2]>,
}

struct Piece {
    start: u32,
    ty: Type,
}

/// The pieces of all slots, which are also the variables.
struct Pieces {
    all: Vec<Piece>,
    /// `None` for a slot that stays in memory.
    of_slot: Vec<Option<Range<Variable>>>,
}

pub fn promote_slots(decls: &Declarations, func: &mut Function) {
    for _ in 0..if func.slots.is_empty() { 0 } else { MOST_ROUNDS } {
        remove_dead_code(decls, func);
        let usages = survey(func);
        let is_last_round = !usages.iter().any(|usage| usage.escapes);
        if !is_last_round && usages.iter().all(|usage| usage.escapes || usage.accesses.is_empty()) {
            return;
        }
        let pieces = Pieces::cut(usages);
        pieces.variables(func).rename(func, |b, renamer, inst| pieces.replace_access(b, renamer, inst));
        if is_last_round {
            return func.forget_slots();
        }
    }
}

/// The slot that `inst` loads or stores in a way that a variable can stand in for, and the offset.
fn slot_access(func: &Function, inst: Value) -> Option<(Slot, u32)> {
    let (Op::Load(access) | Op::Store(access)) = func[inst].op else { return None };
    let Op::Slot(slot) = func[func.arg(inst, 0)].op else { return None };
    let bytes = super::extent(func, inst, access);
    let is_inside = bytes.start >= 0 && bytes.end <= func.slots[slot].size.into();
    (is_inside && !func[inst].flags.contains(Flags::VOLATILE)).then_some((slot, bytes.start as u32))
}

/// Each value that an access moves, with its offset.
#[inline]
fn placed_values(func: &Function, inst: Value, offset: u32) -> impl Iterator<Item = (u32, Value)> {
    let (stored, loaded) = (func.args(inst)[1..].iter().copied(), func.results(inst));
    stored.chain(loaded).zip(0..).map(move |(value, index)| (offset + index * func.ty(value).bytes(), value))
}

fn survey(func: &Function) -> Vec<Usage> {
    let mut usages = vec![Usage::default(); func.slots.len()];
    for inst in func.insts() {
        let access = slot_access(func, inst);
        if let Some((slot, offset)) = access {
            let accesses = &mut usages[slot.index()].accesses;
            for access in placed_values(func, inst, offset).map(|(at, value)| (at, func.ty(value))) {
                // Most slots hold one variable, which is accessed in one way.
                if accesses.last() != Some(&access) {
                    accesses.push(access);
                }
            }
        }
        for &arg in &func.args(inst)[usize::from(access.is_some())..] {
            if let Op::Slot(slot) = func[arg].op {
                usages[slot.index()].escapes = true;
            }
        }
    }
    usages
}

impl Pieces {
    fn cut(usages: Vec<Usage>) -> Self {
        let mut pieces = Self { all: Vec::with_capacity(usages.len()), of_slot: Vec::with_capacity(usages.len()) };
        let mut cuts = Vec::new();
        for Usage { escapes, mut accesses } in usages {
            let first = pieces.all.len();
            if escapes {
                accesses.clear();
            }
            if let [(start, ty)] = accesses[..]
                && ty.bits() == 8 * ty.bytes()
            {
                pieces.all.push(Piece { start, ty });
                pieces.of_slot.push(Some(first..first + 1));
                continue;
            }
            // Of the types that fit a piece, a pointer comes first: other passes can follow it.
            accesses.sort_unstable_by_key(|&(start, ty)| (start, ty.bits(), !ty.is_pointer(), ty.is_int()));
            accesses.dedup_by_key(|&mut (start, ty)| (start, ty.bits()));
            cuts.clear();
            cuts.extend(accesses.iter().flat_map(|&(start, ty)| [start, start + ty.bytes()]));
            cuts.sort_unstable();
            cuts.dedup();
            let (mut accesses, mut covered_to) = (accesses.into_iter().peekable(), 0);
            for &[start, end] in cuts.array_windows() {
                let mut fitting = None;
                while let Some((_, ty)) = accesses.next_if(|&(offset, _)| offset == start) {
                    covered_to = covered_to.max(start + ty.bytes());
                    fitting = fitting.or(Some(ty).filter(|ty| ty.bits() == 8 * (end - start)));
                }
                if end <= covered_to {
                    pieces.all.push(Piece { start, ty: fitting.unwrap_or(Type::int(8 * (end - start))) });
                }
            }
            pieces.of_slot.push((!escapes).then_some(first..pieces.all.len()));
        }
        pieces
    }

    /// The pieces that make up a value in a slot, unless the slot stays in memory.
    fn covering(&self, slot: Slot, offset: u32, ty: Type) -> Option<Range<Variable>> {
        let of_slot = self.of_slot[slot.index()].clone()?;
        let index = |offset| of_slot.start + self.all[of_slot.clone()].partition_point(|piece| piece.start < offset);
        Some(index(offset)..index(offset + ty.bytes()))
    }

    /// The slot's only piece, if the access moves it as it is. Most do.
    #[inline]
    fn whole(&self, func: &Function, inst: Value, slot: Slot) -> Option<Variable> {
        let pieces = self.of_slot[slot.index()].as_ref().filter(|pieces| pieces.len() == 1)?;
        let value = func.args(inst).get(1).copied().unwrap_or(inst);
        (func.ty(value) == self.all[pieces.start].ty && value_count(func, inst) == 1).then_some(pieces.start)
    }

    /// The pieces that a marker makes undefined, unless its slot stays in memory.
    fn forgotten_by(&self, op: Op) -> Option<Range<Variable>> {
        let (Op::LifetimeStart(slot) | Op::LifetimeEnd(slot)) = op else { return None };
        let pieces = self.of_slot[slot.index()].clone()?;
        Some(if matches!(op, Op::LifetimeStart(_)) && pieces.len() <= MOST_FORGOTTEN { pieces } else { 0..0 })
    }

    fn variables(&self, func: &Function) -> Variables {
        let mut variables = Variables::default();
        self.all.iter().for_each(|piece| _ = variables.declare(piece.ty));
        for block in func.blocks() {
            for inst in func.body(block) {
                if let Some(pieces) = self.forgotten_by(func[inst].op) {
                    pieces.for_each(|piece| variables.note_write(piece, block));
                }
                let Some((slot, offset)) = slot_access(func, inst) else { continue };
                let note =
                    if matches!(func[inst].op, Op::Load(_)) { Variables::note_read } else { Variables::note_write };
                if let Some(variable) = self.whole(func, inst, slot) {
                    note(&mut variables, variable, block);
                    continue;
                }
                let pieces =
                    placed_values(func, inst, offset).filter_map(|(at, value)| self.covering(slot, at, func.ty(value)));
                pieces.flatten().for_each(|piece| note(&mut variables, piece, block));
            }
        }
        variables
    }

    fn replace_access(&self, b: &mut Builder, renamer: &mut Renamer, inst: Value) {
        if let Some(pieces) = self.forgotten_by(b[inst].op) {
            pieces.for_each(|piece| renamer.write(piece, b.undef(self.all[piece].ty)));
            return b.remove(inst);
        }
        let Some((slot, offset)) = slot_access(b, inst) else { return };
        if let Some(variable) = self.whole(b, inst, slot) {
            let Some(&value) = b.args(inst).get(1) else { return b.replace(inst, &[renamer.read(variable)]) };
            renamer.write(variable, value);
            return b.remove(inst);
        }
        let mut loaded = ValueList::new();
        for (offset, value) in placed_values(b, inst, offset).collect::<SmallVec<[_; 4]>>() {
            let ty = b.ty(value);
            let Some(pieces) = self.covering(slot, offset, ty) else { return };
            if let Op::Load(_) = b[inst].op {
                loaded.push(from_bytes(b, ty, &pieces.map(|piece| renamer.read(piece)).collect::<ValueList>()));
            } else {
                let types: SmallVec<[Type; 8]> = self.all[pieces.clone()].iter().map(|piece| piece.ty).collect();
                let bytes = to_bytes(b, value);
                pieces.zip(b.unpack(bytes, &types)).for_each(|(piece, part)| renamer.write(piece, part));
            }
        }
        b.replace(inst, &loaded);
    }
}
