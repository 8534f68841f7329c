//! Proves an allocation right by following every value through its copies and spills (after Fallin, 2021).
//!
//! It shares only the control-flow graph with the allocator. A *name* is a register of the code as it was, and a
//! *place* a register or slot of the code as it is. Apart from moves, both have the same instructions in the same order.

use super::graph::Graph;
use crate::mir::{Bank, Bits, Code, Inst, Op, Operand, Reg, Regs};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Register(Reg),
    Slot(u32),
}

#[derive(Clone, PartialEq)]
struct State {
    /// Sorted between blocks.
    holds: Vec<(Reg, Place)>,
    /// By name. Any place holds a name that has no value yet.
    has_value: Vec<bool>,
}

fn is_move(inst: &Inst, bank: Bank) -> bool {
    match inst.op {
        Op::Copy => inst.defs[0].bank == bank && inst.args[0].is_in(bank),
        Op::Spill | Op::Reload => inst.operands().all(|regs| regs.bank == bank),
        Op::Define => inst.bits.contains(Bits::PURE) && inst.defs[0].bank == bank,
        _ => false,
    }
}

/// The instructions of each block, by its label.
fn blocks(insts: &[Inst], count: usize) -> Vec<&[Inst]> {
    let mut blocks = vec![&[][..]; count];
    for block in insts.chunk_by(|_, next| !matches!(next.op, Op::Label(_))) {
        if let Op::Label(label) = block[0].op {
            blocks[label.0 as usize] = block;
        }
    }
    blocks
}

/// By name, whether some block reads it before writing it. Forgetting the others between blocks keeps the states small.
fn crossing(blocks: &[&[Inst]], register_count: usize) -> Vec<bool> {
    let (mut crosses, mut writer) = (vec![false; register_count], vec![None; register_count]);
    crosses[..Reg::PHYSICAL_COUNT].fill(true);
    for (block, insts) in blocks.iter().enumerate() {
        for inst in *insts {
            inst.sources().flat_map(Regs::indices).for_each(|name| crosses[name] |= writer[name] != Some(block));
            inst.results().for_each(|regs| writer[regs.indices()].fill(Some(block)));
        }
    }
    crosses
}

/// Tells which read is wrong, if any.
pub(super) fn check(code: &Code, original: &[Inst], bank: Bank) -> Result<(), String> {
    let (graph, count) = (Graph::of(code), code.label_count());
    let (before, after) = (blocks(original, count), blocks(&code.insts, count));
    let order: Vec<u32> =
        original.iter().filter_map(|inst| if let Op::Label(label) = inst.op { Some(label.0) } else { None }).collect();
    let physical = Regs::physical(bank, 0, 256).iter();
    let mut start = State {
        holds: physical.map(|it| (it, Place::Register(it))).collect(),
        has_value: vec![false; code.register_count()],
    };
    start.has_value[..Reg::PHYSICAL_COUNT].fill(true);
    let crosses = crossing(&before, code.register_count());
    let mut ends: Vec<Option<State>> = vec![None; count];
    let (mut has_changed, mut visits, mut visited_at, mut changed_at) = (true, 0, vec![0; count], vec![0; count]);
    while std::mem::take(&mut has_changed) {
        for &block in &order {
            let is_stale = |&pred: &u32| changed_at[pred as usize] >= visited_at[block as usize];
            if ends[block as usize].is_some() && !graph.preds(block, bank).iter().any(is_stale) {
                continue;
            }
            visits += 1;
            visited_at[block as usize] = visits;
            let mut arriving = graph.preds(block, bank).iter().filter_map(|&pred| ends[pred as usize].as_ref());
            let first = arriving.next().unwrap_or(&start).clone();
            let mut state = arriving.fold(first, |state, other| state.meet(other));
            state.run(before[block as usize], after[block as usize], bank)?;
            state.holds.retain(|pair| crosses[pair.0.index()]);
            state.holds.sort_unstable();
            let state = ends[block as usize].as_ref().map_or(state.clone(), |old| state.meet(old));
            if ends[block as usize].as_ref() != Some(&state) {
                (has_changed, changed_at[block as usize], ends[block as usize]) = (true, visits, Some(state));
            }
        }
    }
    Ok(())
}

impl State {
    fn meet(&self, other: &Self) -> Self {
        let agrees = |state: &Self, pair: &(Reg, Place)| {
            !state.has_value[pair.0.index()] || state.holds.binary_search(pair).is_ok()
        };
        let mut holds: Vec<_> = self
            .holds
            .iter()
            .chain(&other.holds)
            .copied()
            .filter(|pair| agrees(self, pair) && agrees(other, pair))
            .collect();
        // Two sorted runs, which this sort only merges.
        holds.sort();
        holds.dedup();
        Self {
            holds,
            has_value: self.has_value.iter().zip(&other.has_value).map(|(ours, theirs)| ours | theirs).collect(),
        }
    }

    fn run(&mut self, before: &[Inst], after: &[Inst], bank: Bank) -> Result<(), String> {
        let mut after = after.iter().peekable();
        for old in before.iter().map(Some).chain([None]) {
            if let Some(old) = old.filter(|old| is_move(old, bank)) {
                self.rename(old);
                continue;
            }
            while let Some(new) = after.next_if(|new| is_move(new, bank)) {
                self.carry(new);
            }
            match (old, after.next()) {
                (Some(old), Some(new)) if old.op == new.op => self.execute(old, new, bank)?,
                (None, None) => {}
                (old, new) => return Err(format!("{old:?} has become {new:?}")),
            }
        }
        Ok(())
    }

    /// A move of the old code gives a value another name.
    fn rename(&mut self, inst: &Inst) {
        for to in inst.defs[0].iter() {
            let from = inst.args[0].regs().map(|from| from.first);
            let places: Vec<_> =
                self.holds.iter().filter(|pair| Some(pair.0) == from).map(|pair| (to, pair.1)).collect();
            self.holds.retain(|pair| pair.0 != to);
            self.holds.extend(places);
            self.has_value[to.index()] = from.is_some_and(|from| self.has_value[from.index()]);
        }
    }

    /// A move of the new code gives it another place.
    fn carry(&mut self, inst: &Inst) {
        let place = |regs: Option<Regs>, index: u16| {
            regs.map_or(Place::Slot(inst.offset as u32 + u32::from(index)), |regs| Place::Register(regs.at(index)))
        };
        let (to, from) = (inst.results().next(), inst.args[0].regs());
        for index in 0..to.or(from).filter(|_| inst.op != Op::Define).map_or(0, |regs| regs.len) {
            let (to, from) = (place(to, index), place(from, index));
            let names: Vec<_> = self.holds.iter().filter(|pair| pair.1 == from).map(|pair| (pair.0, to)).collect();
            self.holds.retain(|pair| pair.1 != to);
            self.holds.extend(names);
        }
    }

    fn execute(&mut self, old: &Inst, new: &Inst, bank: Bank) -> Result<(), String> {
        let pairs = |old: Operand, new: Operand| {
            let both = old.regs().zip(new.regs()).filter(|(old, _)| old.bank == bank);
            both.into_iter().flat_map(|(old, new)| old.iter().zip(new.iter().map(Place::Register)))
        };
        let reads: Vec<_> = old.args.iter().zip(new.args).flat_map(|(&old, new)| pairs(old, new)).collect();
        let writes: Vec<_> =
            old.defs.iter().zip(new.defs).flat_map(|(&old, new)| pairs(old.into(), new.into())).collect();
        let is_lost =
            |pair: &&(Reg, Place)| pair.0.is_virtual() && self.has_value[pair.0.index()] && !self.holds.contains(pair);
        let is_overwritten = |pair: &&(Reg, Place)| {
            old.bits.contains(Bits::EARLY) && writes.iter().any(|write| write.1 == pair.1 && write.0 != pair.0)
        };
        let is_fixed_and_lost = |pair: &&(Reg, Place)| {
            matches!(old.op, Op::Call | Op::Return | Op::Keep) && !pair.0.is_virtual() && !self.holds.contains(pair)
        };
        if let Some((name, place)) =
            reads.iter().find(|pair| is_lost(pair) || is_overwritten(pair) || is_fixed_and_lost(pair))
        {
            return Err(format!("{place:?} does not hold {name:?} for {old:?}"));
        }
        self.holds.retain(|pair| writes.iter().all(|write| write.0 != pair.0 && write.1 != pair.1));
        writes.iter().for_each(|write| self.has_value[write.0.index()] = true);
        self.holds.extend(writes);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use warpsmith_amdisa::opcodes::*;

    use super::*;

    /// Two values that are live at once, the first of which may go through a slot.
    fn verdict(second: u16, slots: Option<[u32; 2]>) -> Result<(), String> {
        let mut code = Code::default();
        let label = Inst::bare(Op::Label(code.new_label(0)));
        let program = |[x, y]: [Regs; 2]| {
            let sum = Inst::machine(S_ADD_I32, &[x], &[x.into(), y.into()]);
            vec![label, Inst::copy(x, Operand::word(1)), Inst::copy(y, Operand::word(2)), sum]
        };
        let original = program([(); 2].map(|()| code.new_regs(Bank::Scalar, 1)));
        let [x, y] = [0, second].map(|number| Regs::physical(Bank::Scalar, number, 1));
        code.insts = program([x, y]);
        if let Some([spilled, reloaded]) = slots {
            code.insts.insert(3, Inst::reload(x, reloaded));
            code.insts.insert(2, Inst::spill(spilled, x));
        }
        check(&code, &original, Bank::Scalar)
    }

    #[test]
    fn a_shared_register_is_caught() {
        assert_eq!(verdict(1, None), Ok(()));
        assert!(verdict(0, None).is_err());
    }

    #[test]
    fn a_wrong_slot_is_caught() {
        assert_eq!(verdict(1, Some([4, 4])), Ok(()));
        assert!(verdict(1, Some([4, 5])).is_err());
    }
}
