//! Puts virtual registers in physical ones, one bank at a time.
//!
//! Needs no SSA. Leaves only physical registers, with `Spill` and `Reload` where the bank was too small. A value keeps
//! its register for life, so no moves are added: copies that connect values are coalesced first, the groups that
//! result are packed by first fit, and if one finds no room some are spilled and the bank is done again.

mod assign;
mod check;
mod coalesce;
mod graph;
mod liveness;
mod occupancy;
mod peaks;
mod pressure;
mod slots;
mod spill;

pub(crate) use pressure::pressure;
use warpsmith_amdisa::Gpu;
use warpsmith_ir::{Result, ensure};

use self::coalesce::Groups;
use self::graph::Graph;
use self::liveness::Liveness;
use self::slots::Slots;
use crate::mir::{Bank, Code, Operand, Reg, Regs};

/// The registers of one bank that a function may use.
pub(crate) struct File {
    pub gpu: Gpu,
    pub bank: Bank,
    /// How many the GPU has. The code may name any of them itself.
    pub size: u16,
    /// Values go below this.
    pub limit: u16,
    pub reserved: Regs,
    /// Whether every value that outlives its block is spilled.
    pub spills_all: bool,
    /// How many are set aside, if any are spilled, for reloads to arrive in early.
    pub reload_window: u16,
}

/// Keeps what it knows of the code from one bank to the next.
#[derive(Default)]
pub(crate) struct Allocator {
    liveness: Option<Liveness>,
}

impl Allocator {
    /// Gives one more than the highest number in use.
    pub fn allocate(&mut self, code: &mut Code, file: &File) -> Result<u16> {
        let original = cfg!(debug_assertions).then(|| code.insts.clone());
        let (mut margin, mut spills_all, mut window) = (0, file.spills_all, file.reload_window);
        loop {
            let liveness = self.liveness.take().unwrap_or_else(|| Liveness::of(code));
            let groups = Groups::of(code, &liveness, file.bank, |width| crate::abi::align(file.gpu, file.bank, width));
            let mut victims =
                if std::mem::take(&mut spills_all) { outliving(code, &liveness, &groups) } else { Vec::new() };
            if victims.is_empty() {
                if let Some(assignment) = assign::assign(code, &liveness, &groups, file) {
                    rename(code, &groups, &assignment.starts, file.bank);
                    if let Some(Err(problem)) = original.map(|original| check::check(code, &original, file.bank)) {
                        panic!("the allocation is wrong: {problem}");
                    }
                    self.liveness = Some(liveness);
                    return Ok(assignment.used);
                }
                let room =
                    file.limit - file.reserved.iter().filter(|register| register.number() < file.limit).count() as u16;
                let fixed = Regs::physical(file.bank, 0, file.limit);
                // Tuples may not fit although there are enough registers, so each round leaves more of them free.
                while victims.is_empty() && margin <= 2 * room + 2 {
                    margin = 2 * margin + 1;
                    victims = spill::choose(
                        code,
                        &liveness,
                        &groups,
                        file.bank,
                        room.saturating_sub(margin + 1 + window),
                        fixed,
                    );
                }
                victims = if victims.is_empty() { (0..groups.groups.len()).collect() } else { victims };
            }
            victims.sort_unstable();
            let victims = victims.into_iter().map(|victim| &groups.groups[victim]);
            let victims: Vec<_> = victims.filter(|group| spill::can_spill(code, group)).collect();
            let (limit, bank) = (file.limit, if file.bank == Bank::Scalar { "scalar" } else { "vector" });
            ensure!(
                !victims.is_empty(),
                code.loc,
                "one instruction needs more than the {limit} {bank} registers that the function may use"
            );
            Slots::new(code, &liveness, file.bank, &victims).rewrite(code, std::mem::take(&mut window));
        }
    }
}

/// The groups that are live at the end of some block.
fn outliving(code: &Code, liveness: &Liveness, groups: &Groups) -> Vec<usize> {
    let graph = Graph::of(code);
    let mut is_start = vec![false; code.insts.len() + 2];
    (0..graph.block_count() as u32).for_each(|block| is_start[graph.points(block).start as usize] = true);
    let is_live_in = |index: &usize| {
        let mut spans = groups.groups[*index].spans(liveness).flat_map(|(_, spans)| spans);
        spans.any(|span| is_start[span.start as usize..span.end as usize].contains(&true))
    };
    (0..groups.groups.len()).filter(is_live_in).collect()
}

fn rename(code: &mut Code, groups: &Groups, starts: &[u16], bank: Bank) {
    let mut places = vec![Reg(0); code.register_count()];
    for (group, &start) in groups.groups.iter().zip(starts) {
        group.each(|place, register| places[register.index()] = Reg::physical(bank, start + place));
    }
    let place = |regs: &mut Regs| {
        if regs.bank == bank && regs.first.is_virtual() {
            regs.first = places[regs.first.index()];
        }
    };
    for inst in &mut code.insts {
        inst.defs.iter_mut().for_each(place);
        inst.args.iter_mut().filter_map(Operand::regs_mut).for_each(place);
    }
}
