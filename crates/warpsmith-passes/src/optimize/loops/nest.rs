//! Finds the natural loops, after giving each one preheader and one latch.

use std::ops::Range;

use warpsmith_ir::analysis::Dominators;
use warpsmith_ir::{Block, EntityRef, Function, Value};

use crate::flow::funnel;

pub(in crate::optimize) struct Loop {
    pub header: Block,
    pub preheader: Block,
    pub latch: Block,
    /// An index into [`Nest::loops`].
    pub parent: Option<usize>,
    /// In order, and without those of inner loops.
    pub own_blocks: Vec<Block>,
    pub children: Vec<usize>,
    /// The numbers of the loop and of those within it, in a preorder.
    numbers: Range<usize>,
}

pub(in crate::optimize) struct Nest {
    /// Inner loops come before outer ones.
    pub loops: Vec<Loop>,
    pub dominators: Dominators,
    positions: Vec<usize>,
    innermost: Vec<Option<usize>>,
}

impl Nest {
    /// `None` if no edge leads backwards.
    pub fn of(func: &mut Function) -> Option<Self> {
        let order = func.block_positions();
        let is_entered_again =
            |block: &Block| func.preds(*block).iter().any(|it| order[it.index()] >= order[block.index()]);
        let headers: Vec<Block> = func.blocks().filter(is_entered_again).collect();
        if headers.is_empty() {
            return None;
        }
        let mut dominators = Dominators::of(func);
        if shape(func, &dominators, &headers) {
            dominators = Dominators::of(func);
        }
        let innermost = vec![None; func.block_count()];
        let mut nest = Self { loops: Vec::new(), dominators, positions: func.block_positions(), innermost };
        for &header in func.blocks().collect::<Vec<_>>().iter().rev() {
            match *func.preds(header) {
                [entry, latch] | [latch, entry] if nest.dominators.dominates(header, latch) => {
                    nest.claim(func, header, entry, latch);
                }
                _ => {}
            }
        }
        nest.link(func);
        Some(nest)
    }

    /// Walks back from the latch, stepping over the inner loops, which were claimed before.
    fn claim(&mut self, func: &Function, header: Block, preheader: Block, latch: Block) {
        let index = self.loops.len();
        let (own_blocks, children) = (Vec::new(), Vec::new());
        self.loops.push(Loop { header, preheader, latch, parent: None, own_blocks, children, numbers: 0..1 });
        self.innermost[header.index()] = Some(index);
        let mut pending = vec![latch];
        while let Some(block) = pending.pop() {
            match self.innermost[block.index()] {
                Some(inner) if inner != index => pending.push(self.loops[inner].preheader),
                Some(_) => {}
                None => {
                    self.innermost[block.index()] = Some(index);
                    pending.extend(func.preds(block));
                }
            }
        }
    }

    fn link(&mut self, func: &Function) {
        for block in func.blocks() {
            self.innermost[block.index()].inspect(|&index| self.loops[index].own_blocks.push(block));
        }
        for index in 0..self.loops.len() {
            self.loops[index].parent = self.innermost(self.loops[index].preheader);
            if let Some(parent) = self.loops[index].parent {
                self.loops[parent].children.push(index);
                self.loops[parent].numbers.end += self.loops[index].numbers.end;
            }
        }
        // The next free number within each loop, and last that outside all of them.
        let mut next = vec![0; self.loops.len() + 1];
        for (index, it) in self.loops.iter_mut().enumerate().rev() {
            let outer = it.parent.unwrap_or(next.len() - 1);
            it.numbers = next[outer]..next[outer] + it.numbers.end;
            (next[outer], next[index]) = (it.numbers.end, it.numbers.start + 1);
        }
    }

    pub fn innermost(&self, block: Block) -> Option<usize> {
        self.innermost.get(block.index()).copied().flatten()
    }

    pub fn contains(&self, it: &Loop, block: Block) -> bool {
        self.innermost(block).is_some_and(|inner| it.numbers.contains(&self.loops[inner].numbers.start))
    }

    pub fn is_invariant(&self, func: &Function, it: &Loop, value: Value) -> bool {
        func.block_of(func.definition(value)).is_none_or(|home| !self.contains(it, home))
    }

    /// In order, with those of inner loops.
    pub fn all_blocks(&self, it: &Loop) -> Vec<Block> {
        let (mut blocks, mut pending) = (Vec::new(), vec![it]);
        while let Some(it) = pending.pop() {
            blocks.extend(&it.own_blocks);
            pending.extend(it.children.iter().map(|&child| &self.loops[child]));
        }
        blocks.sort_unstable_by_key(|block: &Block| self.positions[block.index()]);
        blocks
    }
}

/// Tells whether it added any blocks.
fn shape(func: &mut Function, dominators: &Dominators, headers: &[Block]) -> bool {
    let mut funnels = Vec::new();
    for &header in headers {
        let edges = func.preds(header).iter().map(|&pred| (pred, header));
        let (latches, entries): (Vec<_>, Vec<_>) = edges.partition(|&(pred, _)| dominators.dominates(header, pred));
        if !latches.is_empty() && !matches!(entries[..], [(only, _)] if func.succs(only).len() == 1) {
            funnels.push((entries, None));
        }
        if latches.len() > 1 {
            let hint = latches.iter().find_map(|&(latch, _)| func.unroll(latch));
            funnels.push((latches, hint));
        }
    }
    for (edges, hint) in &funnels {
        funnel(func, edges);
        let neck = *func.preds(edges[0].1).last().expect("the funnel leads to the header");
        func.set_unroll(neck, *hint);
    }
    if !funnels.is_empty() {
        func.sort_blocks();
    }
    !funnels.is_empty()
}
