//! Gives each group the lowest registers that are free wherever it lives: wide groups first, then in order of birth.

use super::File;
use super::coalesce::Groups;
use super::liveness::Liveness;
use super::occupancy::{Occupancy, RegisterSet};
use super::spill::can_spill;
use crate::mir::{Code, Reg};

pub(super) struct Assignment {
    /// The number in its bank of each group's first register.
    pub starts: Vec<u16>,
    /// One more than the highest number in use.
    pub used: u16,
}

/// `None` if some group finds no room.
pub(super) fn assign(code: &Code, liveness: &Liveness, groups: &Groups, file: &File) -> Option<Assignment> {
    let mut occupancy = Occupancy::new(code.insts.len() + 1);
    let mut result = Assignment { starts: vec![0; groups.groups.len()], used: 0 };
    for number in 0..file.size {
        for &span in liveness.spans(Reg::physical(file.bank, number)) {
            occupancy.take(number, span);
            result.used = number + 1;
        }
    }
    let mut reserved = RegisterSet::default();
    file.reserved.iter().for_each(|register| reserved.insert(register.number()));

    for index in order(code, liveness, groups) {
        let group = &groups.groups[index as usize];
        let mut blocked = RegisterSet::default();
        group.each(|place, register| {
            let mut taken = reserved;
            liveness.spans(register).iter().for_each(|&span| occupancy.collect(span, &mut taken));
            blocked.add(&if place == 0 { taken } else { taken.lowered(place) });
        });
        let fits = |start: &u16| start + group.width <= file.limit;
        let addend = group.addend.map(|(other, place)| result.starts[other as usize] + place);
        let hinted = group.hint.and_then(|hint| hint.number_in(file.bank)).or(addend).filter(fits);
        let hinted = hinted.filter(|&start| start.is_multiple_of(group.align) && !blocked.contains(start));
        let start = hinted.or_else(|| blocked.first_gap(group.align)).filter(fits)?;
        group.each(|place, register| {
            liveness.spans(register).iter().for_each(|&span| occupancy.take(start + place, span))
        });
        result.starts[index as usize] = start;
        result.used = result.used.max(start + group.width);
    }
    Some(result)
}

fn order(code: &Code, liveness: &Liveness, groups: &Groups) -> impl Iterator<Item = u32> + use<> {
    let mut order = Vec::with_capacity(groups.groups.len());
    for (group, index) in groups.groups.iter().zip(0..).filter(|(group, _)| !group.members.is_empty()) {
        let mut birth = u32::MAX;
        group.each(|_, register| birth = liveness.spans(register).first().map_or(birth, |span| birth.min(span.start)));
        // What cannot be spilled chooses first, and then what arrives in a fixed register.
        let rank = group.width + 64 * u16::from(group.hint.is_some()) + 128 * u16::from(!can_spill(code, group));
        order.push((u64::from(!rank) << 32 | u64::from(birth), index));
    }
    order.sort_by_key(|&(key, _)| key);
    order.into_iter().map(|(_, index)| index)
}
