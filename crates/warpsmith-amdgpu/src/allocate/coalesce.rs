//! Joins the tuples that copies connect into groups, so that the copies vanish.
//!
//! A group is a row of registers in which each member has its place. Two groups join unless one register of the row
//! would then have to hold two values at once. Copies in the deepest loops go first.

use std::cmp::Reverse;

use smallvec::SmallVec;
use warpsmith_amdisa::opcodes::V_FMA_F32;
use warpsmith_ir::EntityRef;

use super::liveness::{Liveness, Span};
use crate::mir::{Bank, Code, Op, Operand, Reg, Regs, Tuple};

/// A group grows no wider than its widest member, and takes no more members than this, which bounds the work.
const MOST_MEMBERS: usize = 512;

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub tuple: Tuple,
    first: Reg,
    len: u16,
    /// In the group's row.
    pub place: u16,
}

pub(super) struct Group {
    /// Empty if the group has joined another.
    pub members: SmallVec<[Member; 2]>,
    pub width: u16,
    pub align: u16,
    /// A physical register from or to which the group's first register is copied.
    pub hint: Option<Reg>,
    /// A group and a place there. If it starts at that, a multiply-add sums in place, and has a shorter encoding.
    pub addend: Option<(u32, u16)>,
}

impl Group {
    /// Each register with its place.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(u16, Reg)) {
        if let [Member { first, len: 1, place, .. }] = self.members[..] {
            return visit(place, first);
        }
        for member in &self.members {
            (0..member.len).for_each(|index| visit(member.place + index, Reg(member.first.0 + u32::from(index))));
        }
    }

    /// Each register's place and spans.
    pub fn spans<'l>(&self, liveness: &'l Liveness) -> impl Iterator<Item = (u16, &'l [Span])> {
        let registers = self.members.iter().flat_map(|it| (it.place..it.place + it.len).zip(it.first.0..));
        registers.map(|(place, register)| (place, liveness.spans(Reg(register))))
    }
}

pub(super) struct Groups {
    pub groups: Vec<Group>,
    /// The group of each tuple of the bank, and its place there.
    homes: Vec<(u32, u16)>,
}

impl Groups {
    /// `align` gives the multiple at which a tuple of some width must start.
    pub fn of(code: &Code, liveness: &Liveness, bank: Bank, align: impl Fn(u16) -> u16) -> Self {
        let mut all = Self { groups: Vec::with_capacity(code.tuples.len()), homes: vec![(0, 0); code.tuples.len()] };
        let is_used =
            |regs: Regs| regs.bank == bank && regs.iter().any(|register| !liveness.spans(register).is_empty());
        for (tuple, data) in code.tuples.iter().filter(|(_, data)| is_used(data.regs)) {
            all.homes[tuple.index()] = (all.groups.len() as u32, 0);
            let (first, width) = (data.regs.first, data.regs.len);
            let members = SmallVec::from_buf_and_len([Member { tuple, first, len: width, place: 0 }; 2], 1);
            all.groups.push(Group { members, width, align: align(width), hint: None, addend: None });
        }
        let (mut copies, mut sums, mut depth) = (Vec::new(), Vec::new(), 0);
        for inst in &code.insts {
            match (inst.op, inst.args[0]) {
                (Op::Label(label), _) => depth = code.loop_depth(label),
                (Op::Copy, Operand::Regs(from)) if from.bank == bank && inst.defs[0].bank == bank => {
                    copies.push((depth, inst.defs[0].first, from.first));
                }
                (Op::Machine(V_FMA_F32), _) if inst.args[2].is_in(bank) && inst.defs[0].bank == bank => {
                    sums.extend(inst.args[2].regs().map(|addend| (inst.defs[0].first, addend.first)));
                }
                _ => {}
            }
        }
        copies.sort_by_key(|&(depth, ..)| Reverse(depth));
        for &(_, to, from) in copies.iter().filter(|(_, to, from)| to.is_virtual() && from.is_virtual()) {
            all.join(code, liveness, to, from);
        }
        for &(_, to, from) in copies.iter().filter(|(_, to, from)| to.is_virtual() != from.is_virtual()) {
            let ((group, place), fixed) = (all.locate(code, to.max(from)), to.min(from));
            let hint = &mut all.groups[group].hint;
            *hint = hint.or(fixed.0.checked_sub(place.into()).map(Reg));
        }
        for (sum, addend) in sums.into_iter().filter(|(sum, addend)| sum.is_virtual() && addend.is_virtual()) {
            let ((group, place), (other, its_place)) = (all.locate(code, sum), all.locate(code, addend));
            all.groups[group].addend = its_place.checked_sub(place).map(|place| (other as u32, place));
        }
        all
    }

    /// The group of a virtual register, and its place there.
    #[inline]
    pub fn locate(&self, code: &Code, register: Reg) -> (usize, u16) {
        let (tuple, index) = code.tuple_of(register);
        let (group, place) = self.homes[tuple.index()];
        (group as usize, place + index)
    }

    fn join(&mut self, code: &Code, liveness: &Liveness, a: Reg, b: Reg) {
        let (mut host, mut guest) = (self.locate(code, a), self.locate(code, b));
        let size = |(group, _): (usize, u16)| (self.groups[group].width, self.groups[group].members.len());
        if size(host) < size(guest) {
            (host, guest) = (guest, host);
        }
        let (outer, inner) = (&self.groups[host.0], &self.groups[guest.0]);
        let Some(shift) = host.1.checked_sub(guest.1).filter(|_| host.0 != guest.0) else { return };
        let fits = shift + inner.width <= outer.width && shift.is_multiple_of(inner.align);
        if !fits || outer.members.len() + inner.members.len() > MOST_MEMBERS {
            return;
        }
        for ours in &inner.members {
            for theirs in &outer.members {
                let place = ours.place + shift;
                let mut shared = place.max(theirs.place)..(place + ours.len).min(theirs.place + theirs.len);
                let spans = |member: &Member, index: u16| liveness.spans(Reg(member.first.0 + u32::from(index)));
                if shared.any(|at| interfere(spans(ours, at - place), spans(theirs, at - theirs.place))) {
                    return;
                }
            }
        }
        for member in std::mem::take(&mut self.groups[guest.0].members) {
            self.homes[member.tuple.index()] = (host.0 as u32, member.place + shift);
            self.groups[host.0].members.push(Member { place: member.place + shift, ..member });
        }
    }
}

#[inline]
fn interfere(a: &[Span], b: &[Span]) -> bool {
    let (few, many) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    few.iter().any(|span| {
        let later = &many[many.partition_point(|other| other.end <= span.start)..];
        later.iter().take_while(|other| other.start < span.end).any(|other| other.value != span.value)
    })
}
