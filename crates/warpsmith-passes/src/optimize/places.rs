//! The bytes that accesses touch, and what an instruction or a loop may overwrite.

use std::ops::Range;

use warpsmith_ir::{Access, Declarations, Effects, Flags, Function, Op, Space, Value};

use super::loops::Nest;
use crate::memory::{Pointee, extent};

/// A loop with more stores than this is taken to write anything.
const MOST_PLACES: usize = 64;

#[derive(Clone)]
pub(super) struct Place {
    pub pointee: Pointee,
    /// Counted from the pointer.
    pub bytes: Range<i64>,
    /// Whether nothing writes there while the kernel runs.
    pub is_fixed: bool,
}

impl Place {
    /// Of a load or store.
    pub fn of(decls: &Declarations, func: &Function, inst: Value, access: Access) -> Self {
        let pointer = func.arg(inst, 0);
        let is_fixed =
            func[inst].flags.contains(Flags::INVARIANT) || func.ty(pointer).space().is_some_and(Space::is_read_only);
        Self { pointee: Pointee::of(decls, func, pointer), bytes: extent(func, inst, access), is_fixed }
    }

    pub fn may_overlap(&self, func: &Function, other: &Self) -> bool {
        if self.pointee.pointer == other.pointee.pointer {
            return self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end;
        }
        !self.is_fixed && !other.is_fixed && self.pointee.may_overlap(func, other.pointee)
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.pointee.pointer == other.pointee.pointer
            && self.bytes.start <= other.bytes.start
            && other.bytes.end <= self.bytes.end
    }
}

/// The access of a load or store that is neither volatile nor atomic.
pub(super) fn plain_access(func: &Function, inst: Value) -> Option<Access> {
    let (Op::Load(access) | Op::Store(access)) = func[inst].op else { return None };
    (!access.is_atomic() && !func[inst].flags.contains(Flags::VOLATILE)).then_some(access)
}

/// Whether an instruction that is no plain access may write, or let other threads' writes be seen. A lifetime marker
/// does not count: it leaves undefined bytes, which may as well be the old ones.
pub(super) fn writes_anything(decls: &Declarations, func: &Function, inst: Value) -> bool {
    decls.effects(&func[inst]) == Effects::Writes && !matches!(func[inst].op, Op::LifetimeStart(_) | Op::LifetimeEnd(_))
}

pub(super) enum Writes {
    Only(Vec<Place>),
    Anything,
}

impl Writes {
    /// For each loop, with those inside it.
    pub fn in_loops(decls: &Declarations, func: &Function, nest: &Nest) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for it in &nest.loops {
            let of_loop = || {
                let mut places = Vec::new();
                for &child in &it.children {
                    let Self::Only(inner) = &all[child] else { return None };
                    places.extend_from_slice(inner);
                }
                for inst in it.own_blocks.iter().flat_map(|&block| func.body(block)) {
                    match (func[inst].op, plain_access(func, inst)) {
                        (Op::Store(_), Some(access)) => places.push(Place::of(decls, func, inst, access)),
                        _ if writes_anything(decls, func, inst) => return None,
                        _ => {}
                    }
                }
                (places.len() <= MOST_PLACES).then_some(places)
            };
            all.push(of_loop().map_or(Self::Anything, Self::Only));
        }
        all
    }

    pub fn may_change(&self, func: &Function, place: &Place) -> bool {
        match self {
            Self::Only(places) => places.iter().any(|written| written.may_overlap(func, place)),
            Self::Anything => !place.is_fixed,
        }
    }
}
