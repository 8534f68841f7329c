//! Chooses groups to live outside their bank, and gives each instruction that names one a short-lived copy.
//!
//! A group is spilled as a whole and for all of its life. Those with the fewest uses for their length go first.

use smallvec::SmallVec;
use warpsmith_ir::EntityRef;

use super::coalesce::{Group, Groups};
use super::liveness::Liveness;
use super::peaks::Peaks;
use crate::mir::{Bank, Code, Inst, Op, Operand, Regs};

/// A use in a loop counts this many times as much as one outside.
const LOOP_WEIGHT: f32 = 8.0;

pub(super) fn can_spill(code: &Code, group: &Group) -> bool {
    group.members.iter().any(|member| !code.tuples[member.tuple].is_pinned)
}

/// The groups without which at most `most` registers are live at any point, as far as spilling can bring that about.
/// `fixed` are the spans of the physical registers.
pub(super) fn choose(
    code: &Code,
    liveness: &Liveness,
    groups: &Groups,
    bank: Bank,
    most: u16,
    fixed: Regs,
) -> Vec<usize> {
    let rows: Vec<_> = groups.groups.iter().map(|group| occupied(liveness, group)).collect();
    let mut excess = vec![0i32; code.insts.len() + 2];
    excess[0] = -i32::from(most);
    let fixed = fixed.iter().flat_map(|register| liveness.spans(register)).map(|span| (span.start, span.end));
    for (start, end) in rows.iter().flatten().copied().chain(fixed) {
        excess[start as usize] += 1;
        excess[end as usize] -= 1;
    }
    (1..excess.len()).for_each(|point| excess[point] += excess[point - 1]);
    let crowded: Vec<u32> = (0..).zip(&excess).filter(|&(_, &excess)| excess > 0).map(|(point, _)| point).collect();
    let mut excess = Peaks::new(&crowded.iter().map(|&point| excess[point as usize]).collect::<Vec<_>>());
    let crowded_in = |&(start, end): &(u32, u32)| {
        let [start, end] = [start, end].map(|bound| crowded.partition_point(|&point| point < bound) as u32);
        start..end
    };

    let costs = costs(code, groups, bank);
    let price = |index: usize| {
        let relief: usize = rows[index].iter().map(|row| crowded_in(row).len()).sum();
        (relief > 0 && can_spill(code, &groups.groups[index])).then(|| (costs[index] / relief as f32, index))
    };
    let mut candidates: Vec<(f32, usize)> = (0..rows.len()).filter_map(price).collect();
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut chosen = Vec::new();
    for (_, index) in candidates {
        let ranges: SmallVec<[_; 4]> = rows[index].iter().map(crowded_in).filter(|range| !range.is_empty()).collect();
        if ranges.iter().any(|range| excess.peak(range) > Some(0)) {
            ranges.iter().for_each(|range| excess.add(range, -1));
            chosen.push(index);
        }
    }
    chosen
}

/// For each register of the group's row, the disjoint ranges of points at which it is live.
fn occupied(liveness: &Liveness, group: &Group) -> SmallVec<[(u32, u32); 2]> {
    let spans = group.spans(liveness).flat_map(|(place, spans)| spans.iter().map(move |it| (place, it.start, it.end)));
    let mut spans: SmallVec<[(u16, u32, u32); 4]> = spans.collect();
    spans.sort_unstable();
    spans.dedup_by(|next, last| {
        let touches = next.0 == last.0 && next.1 <= last.2;
        last.2 = if touches { last.2.max(next.2) } else { last.2 };
        touches
    });
    spans.iter().map(|&(_, start, end)| (start, end)).collect()
}

fn costs(code: &Code, groups: &Groups, bank: Bank) -> Vec<f32> {
    let (mut costs, mut weight) = (vec![0.0; groups.groups.len()], 1.0);
    for inst in &code.insts {
        if let Op::Label(label) = inst.op {
            weight = LOOP_WEIGHT.powi(code.loop_depth(label).min(8).into());
        }
        let named = inst.operands().filter(|regs| regs.bank == bank && regs.first.is_virtual());
        let named: SmallVec<[_; 6]> = named.map(|regs| (groups.locate(code, regs.first).0, regs.len)).collect();
        if !matches!((inst.op, &named[..]), (Op::Copy, [to, from]) if to == from) {
            named.iter().for_each(|&(group, len)| costs[group] += weight * f32::from(len));
        }
    }
    costs
}

/// The first slot of each tuple that is spilled.
pub(super) struct Slots(Vec<Option<u32>>);

impl Slots {
    pub fn new(code: &Code) -> Self {
        Self(vec![None; code.tuples.len()])
    }

    /// Takes the next free slots of the bank, and tells whether there was anything to put there.
    pub fn add(&mut self, code: &mut Code, group: &Group, bank: Bank) -> bool {
        if !can_spill(code, group) {
            return false;
        }
        for member in group.members.iter().filter(|member| !code.tuples[member.tuple].is_pinned) {
            self.0[member.tuple.index()] = Some(code.spill_slots[bank as usize] + u32::from(member.place));
        }
        code.spill_slots[bank as usize] += u32::from(group.width);
        true
    }

    fn of(&self, code: &Code, regs: Regs) -> Option<u32> {
        let (tuple, index) = regs.first.is_virtual().then(|| code.tuple_of(regs.first))?;
        Some((*self.0.get(tuple.index())?)? + u32::from(index))
    }

    pub fn rewrite(&self, code: &mut Code) {
        let old = std::mem::take(&mut code.insts);
        code.insts.reserve(old.len() + old.len() / 4);
        for inst in old {
            if inst.operands().all(|regs| self.of(code, regs).is_none()) {
                code.insts.push(inst);
            } else if inst.op != Op::Define && !self.rewrite_copy(code, &inst) {
                self.rewrite_operands(code, inst);
            }
        }
    }

    /// A copy within a bank needs no register of its own if one side has one, and nothing if both share their slots.
    fn rewrite_copy(&self, code: &mut Code, inst: &Inst) -> bool {
        let (Op::Copy, to, Operand::Regs(from)) = (inst.op, inst.defs[0], inst.args[0]) else { return false };
        match (self.of(code, to), self.of(code, from)) {
            // A reload is a vector instruction, and those have hazards when they write `exec`.
            _ if to.bank != from.bank || to.overlaps(Regs::EXEC) => return false,
            (Some(slot), None) => code.insts.push(Inst::spill(slot, from)),
            (None, Some(slot)) => code.insts.push(Inst::reload(to, slot)),
            (to, from) => return to == from,
        }
        true
    }

    fn rewrite_operands(&self, code: &mut Code, mut inst: Inst) {
        // An operand that is named twice, as a tied one is, has one copy.
        let mut copies: SmallVec<[(Regs, Regs); 4]> = SmallVec::new();
        let mut copy_of = |code: &mut Code, regs: Regs| match copies.iter().find(|(old, _)| *old == regs) {
            Some(&(_, copy)) => (copy, false),
            None => {
                copies.push((regs, code.pinned_regs(regs.bank, regs.len)));
                (copies[copies.len() - 1].1, true)
            }
        };
        for arg in &mut inst.args {
            let Operand::Regs(regs) = arg else { continue };
            let Some(slot) = self.of(code, *regs) else { continue };
            let (copy, is_new) = copy_of(code, *regs);
            code.insts.extend(is_new.then(|| Inst::reload(copy, slot)));
            *regs = copy;
        }
        let stores = inst.defs.each_mut().map(|regs| {
            let slot = self.of(code, *regs)?;
            *regs = copy_of(code, *regs).0;
            Some(Inst::spill(slot, *regs))
        });
        code.insts.push(inst);
        code.insts.extend(stores.into_iter().flatten());
    }
}
