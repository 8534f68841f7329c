//! Turns variables into SSA values: phis on the iterated dominance frontier, then renaming down the dominator tree
//! (Cytron et al., 1991). A variable that no block reads before writing it gets no phis (Briggs et al., 1998).

use warpsmith_ir::analysis::Dominators;
use warpsmith_ir::{Block, Builder, EntityRef, Function, Type, Value, ValueList};

/// An index into the variables, in the order in which they were declared.
pub type Variable = usize;

struct Declared {
    ty: Type,
    /// Each block once.
    written_in: Vec<Block>,
    crosses_blocks: bool,
}

/// Collects the reads and writes, which must be told block by block and in order.
#[derive(Default)]
pub struct Variables(Vec<Declared>);

/// The value of each variable at one point.
pub struct Renamer {
    current: Vec<Value>,
    /// What each write displaced, to be put back when the walk leaves the writer's subtree.
    displaced: Vec<(Variable, Value)>,
}

impl Renamer {
    pub fn read(&self, variable: Variable) -> Value {
        self.current[variable]
    }

    pub fn write(&mut self, variable: Variable, value: Value) {
        self.displaced.push((variable, std::mem::replace(&mut self.current[variable], value)));
    }
}

impl Variables {
    pub fn declare(&mut self, ty: Type) -> Variable {
        self.0.push(Declared { ty, written_in: Vec::new(), crosses_blocks: false });
        self.0.len() - 1
    }

    pub fn note_read(&mut self, variable: Variable, block: Block) {
        let declared = &mut self.0[variable];
        declared.crosses_blocks |= declared.written_in.last() != Some(&block);
    }

    pub fn note_write(&mut self, variable: Variable, block: Block) {
        let written_in = &mut self.0[variable].written_in;
        if written_in.last() != Some(&block) {
            written_in.push(block);
        }
    }

    /// Places phis, and then shows `visit` each instruction with the builder ahead of it, to replace the reads and
    /// writes. Variables start undefined.
    pub fn rename(self, func: &mut Function, mut visit: impl FnMut(&mut Builder, &mut Renamer, Value)) {
        let dominators = Dominators::of(func);
        let mut b = Builder::at_entry(func);
        let phis = self.place_phis(&mut b, &dominators);
        let mut edges_to_phis = vec![Vec::new(); b.block_count()];
        for block in b.blocks().filter(|block| !phis[block.index()].is_empty()) {
            b.preds(block)
                .iter()
                .enumerate()
                .for_each(|(position, pred)| edges_to_phis[pred.index()].push((block, position)));
        }

        let current = self.0.iter().map(|declared| b.undef(declared.ty)).collect();
        let mut renamer = Renamer { current, displaced: Vec::new() };
        let mut ancestors: Vec<(Block, usize)> = Vec::new();
        for block in dominators.preorder(&b) {
            while let Some((_, writes)) = ancestors.pop_if(|(ancestor, _)| !dominators.dominates(*ancestor, block)) {
                renamer.displaced.drain(writes..).rev().for_each(|(variable, old)| renamer.current[variable] = old);
            }
            ancestors.push((block, renamer.displaced.len()));
            phis[block.index()].iter().for_each(|&(variable, phi)| renamer.write(variable, phi));
            let mut insts = b.first_inst(block);
            while let Some(inst) = insts {
                insts = b.next(inst);
                b.move_before(inst);
                if !(b.resolve_args(inst) && b.refold(inst)) {
                    visit(&mut b, &mut renamer, inst);
                }
            }
            for &(target, position) in &edges_to_phis[block.index()] {
                phis[target.index()]
                    .iter()
                    .for_each(|&(variable, phi)| b.args_mut(phi)[position] = renamer.read(variable));
            }
        }
        func.resolve_phis();
    }

    /// The new phis of each block.
    fn place_phis(&self, b: &mut Builder, dominators: &Dominators) -> Vec<Vec<(Variable, Value)>> {
        let frontiers = frontiers(b, dominators);
        let mut phis = vec![Vec::<(Variable, Value)>::new(); b.block_count()];
        let mut pending = Vec::new();
        for (variable, declared) in self.0.iter().enumerate().filter(|(_, declared)| declared.crosses_blocks) {
            pending.extend(&declared.written_in);
            while let Some(writer) = pending.pop() {
                for &join in &frontiers[Block::index(writer)] {
                    if phis[join.index()].last().is_none_or(|&(last, _)| last != variable) {
                        b.move_to_start(join);
                        let (phi, count) = (b.phi(join, declared.ty), b.preds(join).len());
                        b.set_args(phi, &ValueList::from_elem(phi, count));
                        phis[join.index()].push((variable, phi));
                        pending.push(join);
                    }
                }
            }
        }
        phis
    }
}

/// For each block, the joins at which its dominance ends.
fn frontiers(func: &Function, dominators: &Dominators) -> Vec<Vec<Block>> {
    let mut frontiers = vec![Vec::new(); func.block_count()];
    for join in func.blocks().filter(|&block| func.preds(block).len() > 1) {
        for &pred in func.preds(join) {
            let ancestors = std::iter::successors(Some(pred), |&block| dominators.parent(block));
            for block in ancestors.take_while(|&block| Some(block) != dominators.parent(join)) {
                if frontiers[block.index()].last() == Some(&join) {
                    break;
                }
                frontiers[block.index()].push(join);
            }
        }
    }
    frontiers
}
