//! Gives spilled groups their slots, and each instruction that names one a short-lived copy.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_ir::EntityRef;

use super::coalesce::Group;
use super::liveness::Liveness;
use crate::mir::{Bank, Code, Inst, Op, Operand, Regs};

/// A reload comes no more instructions ahead of its use than this.
const MOST_AHEAD: usize = 256;
/// The position of a spill that the next one has made needless.
const DROPPED: usize = usize::MAX;

/// The first slot of each tuple that is spilled.
pub(super) struct Slots(Vec<Option<u32>>);

impl Slots {
    /// Takes the next free slots of the bank. Vector groups whose lives are apart share theirs.
    pub fn new(code: &mut Code, liveness: &Liveness, bank: Bank, groups: &[&Group]) -> Self {
        let life = |group: &Group| {
            let spans = group.spans(liveness).flat_map(|(_, spans)| spans);
            spans.fold((u32::MAX, 0), |(start, end), span| (start.min(span.start), end.max(span.end)))
        };
        let life = |group| if bank == Bank::Vector { life(group) } else { (0, u32::MAX) };
        let mut lives: Vec<_> = groups.iter().map(|&group| (life(group), group)).collect();
        lives.sort_by_key(|&((start, _), _)| start);
        let (mut slots, mut taken) = (vec![None; code.tuples.len()], FxHashMap::<u16, BinaryHeap<_>>::default());
        for ((start, end), group) in lives {
            let (taken, count) = (taken.entry(group.width).or_default(), &mut code.spill_slots[bank as usize]);
            let first = match taken.peek() {
                Some(&(Reverse(free_from), first)) if free_from <= start => {
                    taken.pop();
                    first
                }
                _ => std::mem::replace(count, *count + u32::from(group.width)),
            };
            taken.push((Reverse(end), first));
            for member in group.members.iter().filter(|member| !code.tuples[member.tuple].is_pinned) {
                slots[member.tuple.index()] = Some(first + u32::from(member.place));
            }
        }
        Self(slots)
    }

    fn of(&self, code: &Code, regs: Regs) -> Option<u32> {
        let (tuple, index) = regs.first.is_virtual().then(|| code.tuple_of(regs.first))?;
        Some((*self.0.get(tuple.index())?)? + u32::from(index))
    }

    /// So many registers as `window` may hold copies between their uses, or wait for them.
    pub fn rewrite(&self, code: &mut Code, window: u16) {
        let old = std::mem::take(&mut code.insts);
        let mut rewriter = Rewriter {
            slots: self,
            code,
            out: Vec::new(),
            window,
            copies: VecDeque::new(),
            floor: 0,
            written: FxHashMap::default(),
        };
        for (position, &inst) in old.iter().enumerate() {
            if inst.operands().all(|regs| self.of(rewriter.code, regs).is_none()) {
                rewriter.out.push((position, inst));
            } else if inst.op != Op::Define && !rewriter.copy(position, &inst) {
                rewriter.operands(position, inst);
            }
            let is_plain = matches!(inst.op, Op::Machine(_) | Op::Copy | Op::Define | Op::Spill | Op::Reload);
            if !is_plain || inst.writes(Regs::EXEC) {
                rewriter.copies.clear();
                rewriter.floor = position + 1;
            }
        }
        let mut out = rewriter.out;
        out.retain(|&(position, _)| position != DROPPED);
        out.sort_by_key(|&(position, _)| position);
        code.insts = out.into_iter().map(|(_, inst)| inst).collect();
    }
}

/// Registers that hold what some slots do.
struct Held {
    slot: u32,
    regs: Regs,
    last_use: usize,
    is_stale: bool,
    /// Where in the new code they are spilled, if nothing has been reloaded from that since.
    unread_spill: Option<usize>,
}

impl Held {
    fn overlaps(&self, slot: u32, len: u16) -> bool {
        self.slot < slot + u32::from(len) && slot < self.slot + u32::from(self.regs.len)
    }
}

struct Rewriter<'a> {
    slots: &'a Slots,
    code: &'a mut Code,
    /// Each with the position in the old code to which it belongs.
    out: Vec<(usize, Inst)>,
    window: u16,
    /// Those in the window, the last used last.
    copies: VecDeque<Held>,
    /// No reload goes before this position, nor before the one at which its slot was `written`.
    floor: usize,
    written: FxHashMap<u32, usize>,
}

impl Rewriter<'_> {
    /// A copy within a bank needs no register of its own if one side has one, and nothing if both share their slots.
    fn copy(&mut self, position: usize, inst: &Inst) -> bool {
        let (Op::Copy, to, Operand::Regs(from)) = (inst.op, inst.defs[0], inst.args[0]) else { return false };
        match (self.slots.of(self.code, to), self.slots.of(self.code, from)) {
            // A reload is a vector instruction, and those have hazards when they write `exec`.
            _ if to.bank != from.bank || to.overlaps(Regs::EXEC) => return false,
            (Some(slot), None) => self.spill(position, slot, from),
            (None, Some(slot)) => self.reload(position, slot, to),
            (to, from) => return to == from,
        }
        true
    }

    fn operands(&mut self, position: usize, mut inst: Inst) {
        // An operand that is named twice, as a tied one is, has one copy.
        let mut copies: SmallVec<[(Regs, Regs); 4]> = SmallVec::new();
        let known = |copies: &[(Regs, Regs)], regs| copies.iter().find(|&&(old, _)| old == regs).map(|&(_, copy)| copy);
        for regs in inst.args.iter_mut().filter_map(Operand::regs_mut) {
            let Some(slot) = self.slots.of(self.code, *regs) else { continue };
            let copy = known(&copies, *regs).unwrap_or_else(|| self.reloaded(position, slot, *regs));
            copies.push((std::mem::replace(regs, copy), copy));
        }
        let stores = inst.defs.each_mut().map(|regs| {
            let slot = self.slots.of(self.code, *regs)?;
            *regs = known(&copies, *regs).unwrap_or_else(|| self.code.pinned_regs(regs.bank, regs.len));
            Some((slot, *regs))
        });
        self.out.push((position, inst));
        for (slot, regs) in stores.into_iter().flatten() {
            self.spill(position, slot, regs);
            if self.make_room(regs.len) {
                let unread_spill = Some(self.out.len() - 1);
                self.copies.push_back(Held { slot, regs, last_use: position, is_stale: false, unread_spill });
            }
        }
    }

    fn spill(&mut self, position: usize, slot: u32, regs: Regs) {
        for held in self.copies.iter_mut().filter(|held| held.overlaps(slot, regs.len)) {
            if let Some(index) = held.unread_spill.take()
                && (held.slot, held.regs.len) == (slot, regs.len)
            {
                self.out[index].0 = DROPPED;
            }
            held.is_stale = true;
        }
        // A sum that is added to in place needs no more room.
        self.copies.retain(|held| held.regs != regs);
        self.written.extend((slot..slot + u32::from(regs.len)).map(|slot| (slot, position + 1)));
        self.out.push((position, Inst::spill(slot, regs)));
    }

    fn reload(&mut self, position: usize, slot: u32, regs: Regs) {
        self.copies.iter_mut().filter(|held| held.overlaps(slot, regs.len)).for_each(|held| held.unread_spill = None);
        self.out.push((position, Inst::reload(regs, slot)));
    }

    /// A copy that is still in the window, or a new one that is loaded as soon as it fits there.
    fn reloaded(&mut self, position: usize, slot: u32, like: Regs) -> Regs {
        let found = self.copies.iter().position(|it| (it.slot, it.regs.len, it.is_stale) == (slot, like.len, false));
        if let Some(held) = found.and_then(|index| self.copies.remove(index)) {
            return self.copies.push_back_mut(Held { last_use: position, ..held }).regs;
        }
        let (fits, regs) = (self.make_room(like.len), self.code.pinned_regs(like.bank, like.len));
        let written = (slot..slot + u32::from(like.len)).filter_map(|slot| self.written.get(&slot).copied());
        let earliest = written.fold(self.floor.max(position.saturating_sub(MOST_AHEAD)), usize::max);
        self.reload(if fits { earliest.min(position) } else { position }, slot, regs);
        self.copies.extend(fits.then_some(Held {
            slot,
            regs,
            last_use: position,
            is_stale: false,
            unread_spill: None,
        }));
        regs
    }

    /// Drops the oldest copies until so many more registers fit the window, and tells whether they do.
    fn make_room(&mut self, len: u16) -> bool {
        let mut needed = self.copies.iter().map(|held| held.regs.len).sum::<u16>() + len;
        while let Some(evicted) = self.copies.pop_front_if(|_| needed > self.window) {
            (needed, self.floor) = (needed - evicted.regs.len, self.floor.max(evicted.last_use + 1));
        }
        needed <= self.window
    }
}
