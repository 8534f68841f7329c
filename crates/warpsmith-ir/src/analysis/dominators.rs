//! The dominator tree, by the Semi-NCA algorithm (Georgiadis, Tarjan and Werneck, 2006).

use smallvec::{SmallVec, smallvec};

use crate::{Block, EntityRef, Function};

#[derive(Clone, Copy, Default)]
struct Node {
    parent: Option<Block>,
    /// The block's subtree is `start..start + size` in a preorder of the tree.
    start: u32,
    size: u32,
}

pub struct Dominators(Vec<Node>);

impl Dominators {
    pub fn of(func: &Function) -> Self {
        let mut nodes = vec![Node::default(); func.block_count()];
        if func.succs(func.entry()).is_empty() {
            nodes[func.entry().index()].size = 1;
            return Self(nodes);
        }
        let mut search = Search::from_entry(func);
        search.find_immediate_dominators(func);
        let found = &search.found;
        let links = || found.iter().skip(1).map(|it| (it.block, found[it.parent as usize].block));
        found.iter().for_each(|it| nodes[it.block.index()].size = 1);
        // At first, `start` counts back from the end of the parent's subtree.
        for (block, parent) in links().rev() {
            let Node { size, .. } = nodes[block.index()];
            nodes[parent.index()].size += size;
            nodes[block.index()] = Node { parent: Some(parent), start: nodes[parent.index()].size, size };
        }
        for (block, parent) in links() {
            let Node { start, size, .. } = nodes[parent.index()];
            nodes[block.index()].start = start + 1 + size - nodes[block.index()].start;
        }
        Self(nodes)
    }

    /// `None` for the entry.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.0[block.index()].parent
    }

    /// A block dominates itself. An unreachable one dominates nothing.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (self.0[a.index()], self.0[b.index()]);
        b.start.wrapping_sub(a.start) < a.size
    }

    /// The blocks in an order in which each is directly followed by all that it dominates.
    pub fn preorder(&self, func: &Function) -> Vec<Block> {
        let mut order: Vec<Block> = func.blocks().collect();
        order.sort_unstable_by_key(|block| self.0[block.index()].start);
        order
    }
}

/// Blocks are numbered in the order of their discovery.
#[derive(Clone, Copy)]
struct Found {
    block: Block,
    /// Starts as the parent in the search, and ends as the immediate dominator.
    parent: u32,
    /// Starts as the parent too, and is shortened by path compression.
    ancestor: u32,
    semidominator: u32,
    /// The least semidominator on the compressed path to the ancestor.
    least: u32,
}

/// A depth-first search.
struct Search {
    found: Vec<Found>,
    /// By block.
    numbers: Vec<Option<u32>>,
    path: SmallVec<[u32; 16]>,
}

impl Search {
    fn from_entry(func: &Function) -> Self {
        let (mut found, mut numbers) = (Vec::with_capacity(func.block_count()), vec![None; func.block_count()]);
        let mut stack: SmallVec<[_; 32]> = smallvec![(func.entry(), 0)];
        while let Some((block, parent)) = stack.pop() {
            if numbers[block.index()].is_none() {
                let number = found.len() as u32;
                numbers[block.index()] = Some(number);
                func.succs(block).iter().rev().for_each(|&target| stack.push((target, number)));
                found.push(Found { block, parent, ancestor: parent, semidominator: 0, least: number });
            }
        }
        Self { found, numbers, path: SmallVec::new() }
    }

    fn find_immediate_dominators(&mut self, func: &Function) {
        for node in (1..self.found.len()).rev() {
            let Found { block, parent: mut least, .. } = self.found[node];
            for pred in func.preds(block) {
                if let Some(pred) = self.numbers[pred.index()] {
                    least = least.min(self.least_above(pred, node as u32));
                }
            }
            (self.found[node].semidominator, self.found[node].least) = (least, least);
        }
        for node in 1..self.found.len() {
            while self.found[node].parent > self.found[node].semidominator {
                self.found[node].parent = self.found[self.found[node].parent as usize].parent;
            }
        }
    }

    /// The least semidominator among `node` and its ancestors that were discovered after `limit`.
    fn least_above(&mut self, node: u32, limit: u32) -> u32 {
        let mut top = node;
        while top > limit && self.found[top as usize].ancestor > limit {
            self.path.push(top);
            top = self.found[top as usize].ancestor;
        }
        while let Some(below) = self.path.pop() {
            let (above, found) = (self.found[top as usize], &mut self.found[below as usize]);
            (found.least, found.ancestor) = (found.least.min(above.least), above.ancestor);
            top = below;
        }
        self.found[node as usize].least
    }
}
