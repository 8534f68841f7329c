//! Replaces loads with the values that were last loaded or stored there, and removes stores that change nothing or
//! that are overwritten unread.
//!
//! Needs addresses as a numbered base and a constant. One walk carries what memory holds from block to block. A join
//! keeps what all its predecessors know, and a loop's header what the loop cannot change.

use std::rc::Rc;

use warpsmith_ir::{Access, Block, Builder, Declarations, Effects, EntityRef, Function, Op, Space, Value, ValueList};

use super::loops::Nest;
use super::places::{Place, Writes, plain_access, writes_anything};
use crate::memory::moved_values;
use crate::rewrite;

/// These two bound the work per access.
const MOST_CONTENTS: usize = 96;
const MOST_UNREAD: usize = 16;

/// A value that lies in memory.
#[derive(Clone)]
struct Content {
    /// Counts up through the walk.
    number: usize,
    place: Place,
    value: Value,
}

/// In the order of their numbers.
type Contents = Rc<Vec<Content>>;

struct Forwarder<'d> {
    decls: &'d Declarations,
    contents: Contents,
    next_number: usize,
    /// The stores of this block that nothing may have read yet.
    unread: Vec<(Value, Place)>,
    dead_stores: Vec<Value>,
}

pub(super) fn forward_accesses(decls: &Declarations, func: &mut Function) {
    let loops = Nest::of(func).map(|nest| (Writes::in_loops(decls, func, &nest), nest));
    let order = func.block_positions();
    // For the blocks still to come: what all the edges so far agree on.
    let mut arriving: Vec<Option<Contents>> = vec![None; func.block_count()];
    let mut forwarder =
        Forwarder { decls, contents: Rc::default(), next_number: 0, unread: Vec::new(), dead_stores: Vec::new() };
    let mut current = func.entry();
    rewrite(func, |b, inst| {
        let is_ahead = |block: Block, of: Block| order[block.index()] > order[of.index()];
        if std::mem::replace(&mut current, b.block()) != b.block() {
            forwarder.contents = arriving[current.index()].take().unwrap_or_default();
            if !b.preds(current).iter().all(|&pred| is_ahead(current, pred)) {
                let writes = writes_around(loops.as_ref(), current);
                Rc::make_mut(&mut forwarder.contents).retain(|it| !writes.may_change(b, &it.place));
            }
        }
        forwarder.visit(b, inst);
        if b[inst].op.is_terminator() {
            let onward = b.succs(current).iter().filter(|&&target| is_ahead(target, current));
            onward.for_each(|target| meet(&mut arriving[target.index()], &forwarder.contents));
        }
    });
    forwarder.dead_stores.into_iter().for_each(|store| func.remove(store));
}

/// What may be written on the way back to a block. Of an irreducible cycle, nothing is known.
fn writes_around(loops: Option<&(Vec<Writes>, Nest)>, block: Block) -> &Writes {
    let of_loop = loops.and_then(|(writes, nest)| {
        nest.innermost(block).filter(|&index| nest.loops[index].header == block).map(|index| &writes[index])
    });
    of_loop.unwrap_or(&Writes::Anything)
}

fn meet(known: &mut Option<Contents>, other: &Contents) {
    let common = known.get_or_insert_with(|| other.clone());
    if !Rc::ptr_eq(common, other) {
        Rc::make_mut(common).retain(|it| other.binary_search_by_key(&it.number, |it| it.number).is_ok());
    }
}

impl Forwarder<'_> {
    #[inline]
    fn visit(&mut self, b: &mut Builder, inst: Value) {
        match (b[inst].op, plain_access(b, inst)) {
            (Op::Load(_), Some(access)) => self.load(b, inst, access),
            (_, Some(access)) => self.store(b, inst, access),
            _ if self.decls.effects(&b[inst]) == Effects::Pure => {}
            _ => {
                self.unread.clear();
                if writes_anything(self.decls, b, inst) {
                    Rc::make_mut(&mut self.contents).retain(|it| it.place.is_fixed);
                }
            }
        }
    }

    /// The values that are known to fill a place, each as wide as the access has them.
    fn known(&self, place: &Place, access: Access) -> Option<ValueList> {
        let at = |start| {
            let bytes = start..start + i64::from(access.width);
            let is_it = |it: &&Content| it.place.pointee.pointer == place.pointee.pointer && it.place.bytes == bytes;
            self.contents.iter().rfind(is_it).map(|it| it.value)
        };
        place.bytes.clone().step_by(access.width.into()).map(at).collect()
    }

    fn note(&mut self, func: &Function, inst: Value, place: &Place, access: Access) {
        let contents = Rc::make_mut(&mut self.contents);
        for (start, value) in place.bytes.clone().step_by(access.width.into()).zip(moved_values(func, inst)) {
            if func.ty(value).bits() == 8 * u32::from(access.width) {
                let place = Place { bytes: start..start + i64::from(access.width), ..*place };
                contents.push(Content { number: self.next_number, place, value });
                self.next_number += 1;
            }
        }
        if contents.len() > MOST_CONTENTS {
            contents.drain(..contents.len() - MOST_CONTENTS * 3 / 4);
        }
    }

    fn load(&mut self, b: &mut Builder, load: Value, access: Access) {
        let place = Place::of(self.decls, b, load, access);
        let fits =
            |values: &ValueList| b.results(load).zip(values).all(|(old, &new)| b.ty(old).bits() == b.ty(new).bits());
        let Some(values) = self.known(&place, access).filter(fits) else {
            self.unread.retain(|(_, stored)| !stored.may_overlap(b, &place));
            return self.note(b, load, &place, access);
        };
        // A range that only the earlier load promised would be a new promise here.
        for (old, new) in b.results(load).zip(&values) {
            if matches!(b[b.definition(*new)].op, Op::Load(_))
                && b.significant_bits.get(new) != b.significant_bits.get(&old)
            {
                b.significant_bits.remove(new);
            }
        }
        let values: ValueList = b.results(load).zip(values).map(|(old, new)| b.bitcast(b.ty(old), new)).collect();
        b.replace(load, &values);
    }

    fn store(&mut self, b: &mut Builder, store: Value, access: Access) {
        let place = Place::of(self.decls, b, store, access);
        // A slot's lifetime may have ended and started again since, and then only this store defines it.
        let has_no_lifetime = matches!(b.ty(place.pointee.pointer).space(), Some(Space::GLOBAL | Space::SHARED));
        if has_no_lifetime && self.known(&place, access).is_some_and(|values| values[..] == b.args(store)[1..]) {
            return b.remove(store);
        }
        self.dead_stores.extend(self.unread.extract_if(.., |(_, stored)| place.covers(stored)).map(|(dead, _)| dead));
        if self.unread.len() == MOST_UNREAD {
            self.unread.remove(0);
        }
        Rc::make_mut(&mut self.contents).retain(|it| !it.place.may_overlap(b, &place));
        self.note(b, store, &place, access);
        self.unread.push((store, place));
    }
}
