//! Turns variables into SSA values: phis on the iterated dominance frontier, then renaming down the dominator tree
//! (Cytron et al., 1991). The frontier is found without being stored (Sreedhar and Gao, 1995), and only where the
//! variable is live, so each variable costs what its live range covers.

use std::collections::BinaryHeap;

use smallvec::SmallVec;
use warpsmith_ir::analysis::Dominators;
use warpsmith_ir::{Block, Builder, EntityRef, Function, Type, Value, ValueList};

/// An index into the variables, in the order in which they were declared.
pub type Variable = usize;

type Blocks = SmallVec<[Block; 4]>;
type Phis = SmallVec<[(Variable, Value); 2]>;

struct Declared {
    ty: Type,
    /// Each block once.
    written_in: Blocks,
    /// The blocks that read it before they write it.
    read_in: Blocks,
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
        self.0.push(Declared { ty, written_in: Blocks::new(), read_in: Blocks::new() });
        self.0.len() - 1
    }

    pub fn note_read(&mut self, variable: Variable, block: Block) {
        let declared = &mut self.0[variable];
        if declared.written_in.last() != Some(&block) && declared.read_in.last() != Some(&block) {
            declared.read_in.push(block);
        }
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
        let mut edges_to_phis = vec![SmallVec::<[_; 1]>::new(); b.block_count()];
        for block in b.blocks().filter(|block| !phis[block.index()].is_empty()) {
            b.preds(block)
                .iter()
                .enumerate()
                .for_each(|(position, pred)| edges_to_phis[pred.index()].push((block, position)));
        }

        let current = self.0.iter().map(|declared| b.undef(declared.ty)).collect();
        let mut renamer = Renamer { current, displaced: Vec::with_capacity(2 * self.0.len()) };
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
    fn place_phis(&self, b: &mut Builder, dominators: &Dominators) -> Vec<Phis> {
        let mut placer = None;
        let mut phis = vec![Phis::new(); b.block_count()];
        for (variable, declared) in self.0.iter().enumerate() {
            // What only the entry writes reaches everywhere alone.
            if declared.read_in.is_empty() || declared.written_in.iter().all(|&block| block == b.entry()) {
                continue;
            }
            for join in placer.get_or_insert_with(|| Placer::new(b, dominators)).joins(b, variable, declared) {
                b.move_to_start(join);
                let (phi, count) = (b.phi(join, declared.ty), b.preds(join).len());
                b.set_args(phi, &ValueList::from_elem(phi, count));
                phis[join.index()].push((variable, phi));
            }
        }
        phis
    }
}

/// Each mark names the last variable for which it held, so nothing is cleared between variables.
#[derive(Clone, Default)]
struct Node {
    depth: u32,
    children: Blocks,
    writes: Option<Variable>,
    is_live_in: Option<Variable>,
    is_searched: Option<Variable>,
    has_phi: Option<Variable>,
}

struct Placer(Vec<Node>);

impl Placer {
    fn new(func: &Function, dominators: &Dominators) -> Self {
        let mut nodes = vec![Node::default(); func.block_count()];
        for (block, parent) in func.blocks().filter_map(|block| Some((block, dominators.parent(block)?))) {
            nodes[block.index()].depth = nodes[parent.index()].depth + 1;
            nodes[parent.index()].children.push(block);
        }
        Self(nodes)
    }

    /// The blocks in which the variable needs a phi.
    fn joins(&mut self, func: &Function, variable: Variable, declared: &Declared) -> Blocks {
        let (nodes, this) = (&mut self.0, Some(variable));
        declared.written_in.iter().for_each(|block| nodes[block.index()].writes = this);
        let mut pending = SmallVec::<[Block; 32]>::from_slice(&declared.read_in);
        while let Some(block) = pending.pop() {
            if nodes[block.index()].is_live_in.replace(variable) != this {
                pending.extend(func.preds(block).iter().copied().filter(|pred| nodes[pred.index()].writes != this));
            }
        }

        // From the deepest definition up: an edge that leaves its subtree leads to its frontier.
        let mut roots: BinaryHeap<_> =
            declared.written_in.iter().map(|&block| (nodes[block.index()].depth, block)).collect();
        let mut joins = Blocks::new();
        while let Some((root_depth, root)) = roots.pop() {
            pending.push(root);
            while let Some(block) = pending.pop() {
                if nodes[block.index()].is_searched.replace(variable) == this {
                    continue;
                }
                for &target in func.succs(block) {
                    let node = &mut nodes[target.index()];
                    if node.depth <= root_depth && node.is_live_in == this && node.has_phi.replace(variable) != this {
                        joins.push(target);
                        roots.push((node.depth, target));
                    }
                }
                pending.extend(
                    nodes[block.index()].children.iter().copied().filter(|it| nodes[it.index()].is_live_in == this),
                );
            }
        }
        joins
    }
}
