//! Replaces loads with the values that were last loaded or stored there, and removes stores that change nothing or
//! that are overwritten unread.
//!
//! Needs addresses as a numbered base and a constant. One walk carries what memory holds from block to block. A join
//! keeps what all its predecessors know, and a loop's header what the loop cannot change.

use std::rc::Rc;

use warpsmith_ir::{Access, Block, Builder, Declarations, Effects, EntityRef, Function, Op, Value, ValueList};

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

struct Forwarder<'d> {
    decls: &'d Declarations,
    /// In the order of their numbers.
    contents: Rc<Vec<Content>>,
    next_number: usize,
    /// The stores of this block that nothing may have read yet.
    unread: Vec<(Value, Place)>,
    dead_stores: Vec<Value>,
}

pub(super) fn forward_accesses(decls: &Declarations, func: &mut Function) {
    let loops = Nest::of(func).map(|nest| (Writes::in_loops(decls, func, &nest), nest));
    let mut at_end: Vec<Option<Rc<Vec<Content>>>> = vec![None; func.block_count()];
    let mut forwarder =
        Forwarder { decls, contents: Rc::default(), next_number: 0, unread: Vec::new(), dead_stores: Vec::new() };
    let mut current = func.entry();
    rewrite(func, |b, inst| {
        if std::mem::replace(&mut current, b.block()) != b.block() {
            forwarder.contents = at_start(b, current, &at_end, loops.as_ref()).unwrap_or_default();
        }
        forwarder.visit(b, inst);
        if b[inst].op.is_terminator() {
            at_end[current.index()] = Some(forwarder.contents.clone());
        }
    });
    forwarder.dead_stores.into_iter().for_each(|store| func.remove(store));
}

/// `None` at the entry of an irreducible cycle.
fn at_start(
    func: &Function,
    block: Block,
    at_end: &[Option<Rc<Vec<Content>>>],
    loops: Option<&(Vec<Writes>, Nest)>,
) -> Option<Rc<Vec<Content>>> {
    if let Some((writes, nest)) = loops
        && let Some(index) = nest.innermost(block).filter(|&index| nest.loops[index].header == block)
    {
        let before = at_end[nest.loops[index].preheader.index()].as_ref()?;
        return Some(Rc::new(before.iter().filter(|it| !writes[index].may_change(func, &it.place)).cloned().collect()));
    }
    let mut common = at_end[func.preds(block)[0].index()].clone()?;
    for pred in &func.preds(block)[1..] {
        let other = at_end[pred.index()].as_ref()?;
        if !Rc::ptr_eq(&common, other) {
            Rc::make_mut(&mut common).retain(|it| other.binary_search_by_key(&it.number, |it| it.number).is_ok());
        }
    }
    Some(common)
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
        if matches!(b[values[0]].op, Op::Load(_)) && b.significant_bits.get(&values[0]) != b.significant_bits.get(&load)
        {
            b.significant_bits.remove(&values[0]);
        }
        let values: ValueList = b.results(load).zip(values).map(|(old, new)| b.bitcast(b.ty(old), new)).collect();
        b.replace(load, &values);
    }

    fn store(&mut self, b: &mut Builder, store: Value, access: Access) {
        let place = Place::of(self.decls, b, store, access);
        if self.known(&place, access).is_some_and(|values| values[..] == b.args(store)[1..]) {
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
