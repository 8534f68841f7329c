//! Merges loads, and stores, of neighbouring bytes into vector accesses.
//!
//! Needs accesses that are legal, with constants folded into their offsets. Within a block, loads move up to the
//! first of their group and stores down to the last, but never across anything that may touch the same bytes. A load
//! of what such a group has stored takes the stored values.

use std::ops::Range;

use smallvec::SmallVec;
use warpsmith_ir::analysis::pointer_align;
use warpsmith_ir::{Access, Align, Builder, Declarations, Effects, Flags, Function, Op, Space, Type, Value, ValueList};

use super::alias::Pointee;
use super::{WIDEST_ACCESS, extent, moved_values, space_of, value_count, vector_length};
use crate::Machine;

/// These two bound the work per instruction.
const MOST_GROUPS: usize = 16;
const MOST_MEMBERS: usize = 64;

#[derive(Clone)]
struct Member {
    inst: Value,
    access: Access,
    bytes: Range<i64>,
    /// Its rank in program order.
    position: usize,
}

/// Accesses through one pointer that may be reordered among themselves.
struct Group {
    pointee: Pointee,
    is_store: bool,
    flags: Flags,
    members: SmallVec<[Member; 4]>,
    /// For loads: what is stored through the same pointer after the first of them, or may yet move there.
    overwritten: Vec<Range<i64>>,
}

struct Merger<'d, 'f, M> {
    decls: &'d Declarations,
    machine: &'d M,
    b: Builder<'f>,
    groups: Vec<Group>,
    has_merged: bool,
}

pub fn merge_accesses(decls: &Declarations, func: &mut Function, machine: &impl Machine) {
    let mut merger = Merger { decls, machine, b: Builder::at_entry(func), groups: Vec::new(), has_merged: false };
    let mut blocks = Some(merger.b.entry());
    while let Some(block) = blocks {
        let mut insts = merger.b.first_inst(block);
        while let Some(inst) = insts {
            insts = merger.b.next(inst);
            merger.visit(inst);
        }
        blocks = merger.b.next_block(block);
    }
    if merger.has_merged {
        func.resolve_all();
    }
}

fn overlap(a: &Range<i64>, b: &Range<i64>) -> bool {
    a.start < b.end && b.start < a.end
}

impl<M: Machine> Merger<'_, '_, M> {
    #[inline]
    fn visit(&mut self, inst: Value) {
        let data = self.b[inst];
        match (data.op, self.decls.effects(&data)) {
            (_, Effects::Pure) => {}
            (Op::Load(access) | Op::Store(access), _)
                if !access.is_atomic() && !data.flags.contains(Flags::VOLATILE) =>
            {
                self.add(inst, access);
            }
            (op, effects) if op.is_terminator() || effects == Effects::Writes => self.close(|_, _| true),
            _ => self.close(|_, group| group.is_store),
        }
    }

    fn add(&mut self, inst: Value, access: Access) {
        let pointee = Pointee::of(self.decls, &self.b, self.b.arg(inst, 0));
        let (is_store, flags) = (matches!(self.b[inst].op, Op::Store(_)), self.b[inst].flags);
        let bytes = extent(&self.b, inst, access);
        if !is_store && self.forward_stores(inst, pointee.pointer, access) {
            return;
        }
        let is_fixed = |func: &Function, flags: Flags, pointee: Pointee| {
            flags.contains(Flags::INVARIANT) || func.ty(pointee.pointer).space().is_some_and(Space::is_read_only)
        };
        self.close(|func, group| match (group.is_store, group.pointee.pointer == pointee.pointer) {
            _ if group.members.len() + group.overwritten.len() >= MOST_MEMBERS => true,
            (true, true) => group.members.iter().any(|member| overlap(&member.bytes, &bytes)),
            (true, false) => (is_store || !is_fixed(func, flags, pointee)) && group.pointee.may_overlap(func, pointee),
            (false, true) => !is_store && group.overwritten.iter().any(|stored| overlap(stored, &bytes)),
            (false, false) => {
                is_store && !is_fixed(func, group.flags, group.pointee) && group.pointee.may_overlap(func, pointee)
            }
        });

        let mut home = None;
        for (index, group) in self.groups.iter_mut().enumerate().filter(|(_, it)| it.pointee.pointer == pointee.pointer)
        {
            if is_store && !group.is_store {
                group.overwritten.push(bytes.clone());
            } else if (group.is_store, group.flags) == (is_store, flags) {
                home = Some(index);
            }
        }
        let home = home.unwrap_or_else(|| {
            if self.groups.len() == MOST_GROUPS {
                let oldest = self.groups.remove(0);
                self.merge_group(oldest);
            }
            let stores =
                self.groups.iter().filter(|it| !is_store && it.is_store && it.pointee.pointer == pointee.pointer);
            let overwritten = stores.flat_map(|group| &group.members).map(|member| member.bytes.clone()).collect();
            self.groups.push(Group { pointee, is_store, flags, members: SmallVec::new(), overwritten });
            self.groups.len() - 1
        });
        let members = &mut self.groups[home].members;
        members.push(Member { inst, access, bytes, position: members.len() });
    }

    /// Tells whether stores that nothing can have overwritten gave all the values of the load.
    fn forward_stores(&mut self, load: Value, pointer: Value, access: Access) -> bool {
        let (b, width) = (&mut self.b, i64::from(access.width));
        let groups = self.groups.iter().filter(|group| group.is_store && group.pointee.pointer == pointer);
        let stores = groups.flat_map(|group| &group.members).filter(|store| store.access.width == access.width);
        let stored_at = |start: i64| {
            let store = stores.clone().find(|it| it.bytes.contains(&start) && (start - it.bytes.start) % width == 0)?;
            Some(b.resolve(b.arg(store.inst, 1 + ((start - store.bytes.start) / width) as usize)))
        };
        let stored: Option<ValueList> = extent(b, load, access).step_by(width as usize).map(stored_at).collect();
        let Some(stored) = stored else { return false };
        b.move_before(load);
        let values: ValueList = b.results(load).zip(stored).map(|(old, new)| b.bitcast(b.ty(old), new)).collect();
        b.replace(load, &values);
        self.has_merged = true;
        true
    }

    /// Merges, and forgets, the groups that may grow no further.
    #[inline]
    fn close(&mut self, must_close: impl Fn(&Function, &Group) -> bool) {
        while let Some(index) = self.groups.iter().position(|group| must_close(&self.b, group)) {
            let group = self.groups.remove(index);
            self.merge_group(group);
        }
    }

    fn merge_group(&mut self, mut group: Group) {
        if group.members.len() < 2 {
            return;
        }
        let members = &mut group.members;
        if !group.is_store && members.iter().any(|member| member.access.width != members[0].access.width) {
            self.halve_before_words(members);
        }
        members.sort_by_key(|member| (member.access.width, member.bytes.start));
        members.dedup_by(|later, first| self.reuse_load(first, later));

        // Nothing else depends on how a slot is aligned.
        if let Op::Slot(slot) = self.b[group.pointee.pointer].op {
            let slot = &mut self.b.slots[slot];
            slot.align = slot.align.max(Align::of(WIDEST_ACCESS.min(1 << slot.size.max(1).ilog2()).into()));
        }
        let base = (0, pointer_align(self.decls, &self.b, group.pointee.pointer));
        let known = members.iter().map(|member| (member.bytes.start, member.access.align));
        let (anchor, anchor_align) = known.fold(base, |best, next| if next.1 > best.1 { next } else { best });

        let mut rest = &members[..];
        while let [first, ..] = rest {
            let access =
                Access { align: first.access.align.max(anchor_align.at(first.bytes.start - anchor)), ..first.access };
            let run = self.longest_run(rest, access);
            if run > 1 {
                self.merge_run(&rest[..run], access, group.is_store);
            }
            rest = &rest[run..];
        }
    }

    /// Loads 64 bits as two words where they then make one access with the next two, as a pointer may with two sizes.
    fn halve_before_words(&mut self, loads: &mut [Member]) {
        const WORD: u8 = 4;
        const PAIR: i64 = 2 * WORD as i64;
        for index in 0..loads.len() {
            let (b, Member { inst, access, bytes, .. }) = (&mut self.b, loads[index].clone());
            let is_next = |it: &&Member| it.access.width == WORD && (0..PAIR).contains(&(it.bytes.start - bytes.end));
            let following: i64 = loads.iter().filter(is_next).map(|other| other.bytes.end - other.bytes.start).sum();
            let (pointer, flags) = (b.arg(inst, 0), b[inst].flags);
            let fits = self.machine.widest_access(space_of(b, pointer), access.align) >= WIDEST_ACCESS;
            if access.width == 2 * WORD && b.results(inst).len() == 1 && following == PAIR && fits {
                b.move_before(inst);
                let access = Access { width: WORD, ..access };
                let words = b.multi(Op::Load(access), &[Type::I32; 2], flags, &[pointer]);
                let whole = b.pack(b.ty(inst), &[words.get(0), words.get(1)]);
                b.replace(inst, &[whole]);
                (loads[index].inst, loads[index].access, self.has_merged) = (words.get(0), access, true);
            }
        }
    }

    /// Replaces a load with an earlier one of the same bytes.
    fn reuse_load(&mut self, first: &Member, later: &Member) -> bool {
        let is_same =
            (&first.bytes, self.b.result_types(first.inst)) == (&later.bytes, self.b.result_types(later.inst));
        if is_same {
            let values = moved_values(&self.b, first.inst);
            self.b.significant_bits.remove(&first.inst);
            self.b.replace(later.inst, &values);
            self.has_merged = true;
        }
        is_same
    }

    /// How many of the leading members make up one access.
    fn longest_run(&self, members: &[Member], access: Access) -> usize {
        let most = vector_length(self.machine, space_of(&self.b, self.b.arg(members[0].inst, 0)), access, usize::MAX);
        let (mut best, mut values, mut end) = (1, 0, members[0].bytes.start);
        for (index, member) in members.iter().enumerate() {
            values += value_count(&self.b, member.inst);
            if member.access.width != access.width || member.bytes.start != end || values > most {
                break;
            }
            end = member.bytes.end;
            if values.is_power_of_two() {
                best = index + 1;
            }
        }
        best
    }

    fn merge_run(&mut self, run: &[Member], access: Access, is_store: bool) {
        let b = &mut self.b;
        let place =
            if is_store { run.iter().max_by_key(|it| it.position) } else { run.iter().min_by_key(|it| it.position) };
        let place = place.expect("a run has members").inst;
        let (pointer, flags) = (b.arg(place, 0), b[place].flags);
        let mut values: ValueList = run.iter().flat_map(|member| moved_values(b, member.inst)).collect();
        b.move_before(place);
        if is_store {
            values.insert(0, pointer);
            b.effect(Op::Store(access), flags, &values);
        } else {
            let types: SmallVec<[Type; 4]> = values.iter().map(|&value| b.ty(value)).collect();
            let results = b.multi(Op::Load(access), &types, flags, &[pointer]);
            values.iter().zip(results).for_each(|(&old, new)| b.replace_uses(old, new));
        }
        run.iter().for_each(|member| b.remove(member.inst));
        self.has_merged = true;
    }
}
