//! Chooses groups to live outside their bank.
//!
//! A group is spilled as a whole and for all of its life. Those with the fewest uses for their length go first.

use smallvec::SmallVec;

use super::coalesce::{Group, Groups};
use super::liveness::Liveness;
use super::peaks::Peaks;
use crate::mir::{Bank, Code, Op, Regs};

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
