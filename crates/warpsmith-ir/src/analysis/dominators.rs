//! The dominator tree, by the Semi-NCA algorithm (Georgiadis, Tarjan and Werneck, 2006).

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
        let mut search = Search::from_entry(func);
        let parents = search.immediate_dominators(func);
        let mut nodes = vec![Node::default(); func.block_count()];
        let links = || search.blocks.iter().zip(&parents).map(|(&block, &parent)| (block, search.blocks[parent]));
        for (position, (block, parent)) in links().enumerate().rev() {
            nodes[block.index()].size += 1;
            if position > 0 {
                nodes[block.index()].parent = Some(parent);
                nodes[parent.index()].size += nodes[block.index()].size;
            }
        }
        let mut next_child = vec![1; func.block_count()];
        for (block, parent) in links().skip(1) {
            let start = next_child[parent.index()];
            next_child[parent.index()] += nodes[block.index()].size;
            nodes[block.index()].start = start;
            next_child[block.index()] = start + 1;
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

/// A depth-first search. All vectors but `number` are indexed by the order of discovery.
struct Search {
    blocks: Vec<Block>,
    number: Vec<Option<usize>>,
    /// Starts as the parent in the search, and is shortened by path compression.
    ancestor: Vec<usize>,
    /// The least semidominator on the compressed path to the ancestor.
    least: Vec<usize>,
    path: Vec<usize>,
}

impl Search {
    fn from_entry(func: &Function) -> Self {
        let (mut blocks, mut ancestor) =
            (Vec::with_capacity(func.block_count()), Vec::with_capacity(func.block_count()));
        let mut number = vec![None; func.block_count()];
        let mut stack = vec![(func.entry(), 0)];
        while let Some((block, parent)) = stack.pop() {
            if number[block.index()].is_none() {
                number[block.index()] = Some(blocks.len());
                stack.extend(func.succs(block).iter().rev().map(|&target| (target, blocks.len())));
                blocks.push(block);
                ancestor.push(parent);
            }
        }
        Self { least: (0..blocks.len()).collect(), blocks, number, ancestor, path: Vec::new() }
    }

    fn immediate_dominators(&mut self, func: &Function) -> Vec<usize> {
        let mut parents = self.ancestor.clone();
        let mut semidominators = vec![0; parents.len()];
        for node in (1..parents.len()).rev() {
            let mut least = parents[node];
            for pred in func.preds(self.blocks[node]) {
                if let Some(pred) = self.number[pred.index()] {
                    least = least.min(self.least_above(pred, node));
                }
            }
            (semidominators[node], self.least[node]) = (least, least);
        }
        for node in 1..parents.len() {
            while parents[node] > semidominators[node] {
                parents[node] = parents[parents[node]];
            }
        }
        parents
    }

    /// The least semidominator among `node` and its ancestors that were discovered after `limit`.
    fn least_above(&mut self, node: usize, limit: usize) -> usize {
        let mut top = node;
        while top > limit && self.ancestor[top] > limit {
            self.path.push(top);
            top = self.ancestor[top];
        }
        while let Some(below) = self.path.pop() {
            self.least[below] = self.least[below].min(self.least[top]);
            self.ancestor[below] = self.ancestor[top];
            top = below;
        }
        self.least[node]
    }
}
