//! The loops of a function, and an order of its blocks that keeps each loop and each dominated region together.
//!
//! Needs loops with one header, whose only predecessors are a preheader and then a latch, and at most one return.

use crate::analysis::Dominators;
use crate::{Block, EntityRef, Function, Op};

#[derive(Clone, Copy, Default)]
struct Node {
    position: u32,
    /// The header of the innermost loop that holds the block.
    header: Option<Block>,
    depth: u32,
    anchor: Option<Block>,
    gets_all_of_anchor: bool,
}

pub struct Loops {
    nodes: Vec<Node>,
    order: Vec<Block>,
    /// For each header, its preheader and its latch.
    ends: Vec<Option<(Block, Block)>>,
}

impl Loops {
    pub fn of(func: &Function) -> Self {
        let (count, dominators) = (func.block_count(), Dominators::of(func));
        let mut loops = Self { nodes: vec![Node::default(); count], order: Vec::new(), ends: vec![None; count] };
        let blocks: Vec<Block> = func.blocks().collect();
        for &block in blocks.iter().rev() {
            if let [a, b] = *func.preds(block)
                && (dominators.dominates(block, a) || dominators.dominates(block, b))
            {
                loops.claim(func, block, if dominators.dominates(block, b) { (a, b) } else { (b, a) });
            }
        }
        for &block in &blocks[1..] {
            loops.place(block, dominators.parent(block).expect("only the entry has no dominator"));
        }
        loops.sort(&blocks);
        // An endless loop may have come last.
        let exit = blocks.iter().position(|&block| func[func.terminator(block)].op == Op::Return);
        if let Some(exit) = exit.filter(|&exit| loops.order.last() != Some(&blocks[exit])) {
            loops.nodes[blocks[exit].index()].anchor = Some(blocks[0]);
            loops.sort(&[&blocks[..exit], &blocks[exit + 1..], &blocks[exit..=exit]].concat());
        }
        loops.find_joins(func);
        loops
    }

    /// Walks back from the latch, stepping over the inner loops, which were claimed before.
    fn claim(&mut self, func: &Function, header: Block, (preheader, latch): (Block, Block)) {
        self.ends[header.index()] = Some((preheader, latch));
        self.nodes[header.index()].header = Some(header);
        let mut pending = vec![latch];
        while let Some(block) = pending.pop() {
            match self.header(block) {
                Some(inner) if inner != header => pending.push(self.preheader(inner)),
                Some(_) => {}
                None => {
                    self.nodes[block.index()].header = Some(header);
                    pending.extend(func.preds(block));
                }
            }
        }
    }

    fn place(&mut self, block: Block, dominator: Block) {
        let (depth, outer_depth) = match self.header(block) {
            Some(header) if header == block => (self.depth(dominator) + 1, self.depth(dominator)),
            Some(header) => (self.depth(header), self.depth(header)),
            None => (0, 0),
        };
        let mut anchor = dominator;
        while let Some(left) = self.header(anchor).filter(|_| self.depth(anchor) > outer_depth) {
            anchor = self.preheader(left);
        }
        self.nodes[block.index()] = Node { depth, anchor: Some(anchor), ..self.nodes[block.index()] };
    }

    /// A preorder of the tree of anchors, in which siblings keep the order of `blocks`.
    fn sort(&mut self, blocks: &[Block]) {
        let mut sizes = vec![1; self.nodes.len()];
        for &block in blocks.iter().rev() {
            if let Some(anchor) = self.anchor(block) {
                sizes[anchor.index()] += sizes[block.index()];
            }
        }
        let mut next_child = vec![1; self.nodes.len()];
        self.order = blocks.to_vec();
        for &block in blocks {
            let Some(anchor) = self.anchor(block) else { continue };
            let position = next_child[anchor.index()];
            next_child[anchor.index()] += sizes[block.index()];
            next_child[block.index()] = position + 1;
            self.nodes[block.index()].position = position;
            self.order[position as usize] = block;
        }
    }

    /// Finds the blocks that no edge from their anchor, or from the blocks between the two, leaps over.
    fn find_joins(&mut self, func: &Function) {
        // The blocks so far whose edges reach further than those of all later ones, and how far.
        let mut reaches: Vec<(u32, u32)> = Vec::new();
        for position in 0..self.order.len() as u32 {
            let block = self.order[position as usize];
            if let Some(anchor) = self.anchor(block) {
                let first = reaches.partition_point(|&(from, _)| from < self.position(anchor));
                self.nodes[block.index()].gets_all_of_anchor = reaches[first].1 <= position;
            }
            let reach = func.succs(block).iter().map(|&target| self.position(target)).max().unwrap_or(0);
            while reaches.pop_if(|(_, shorter)| *shorter <= reach).is_some() {}
            reaches.push((position, reach));
        }
    }

    /// Only back edges lead backwards in it, a latch ends its loop, and the return is last.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.nodes[block.index()].position
    }

    /// The header of the innermost loop that holds the block.
    #[inline]
    pub fn header(&self, block: Block) -> Option<Block> {
        self.nodes[block.index()].header
    }

    /// How many loops hold the block.
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block.index()].depth
    }

    pub fn preheader(&self, header: Block) -> Block {
        self.ends[header.index()].expect("the block is a header").0
    }

    pub fn latch(&self, header: Block) -> Block {
        self.ends[header.index()].expect("the block is a header").1
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        (self.position(header)..=self.position(self.latch(header))).contains(&self.position(block))
    }

    /// The headers of the loops that hold `from` but not `to`, the innermost first.
    #[inline]
    pub fn left_between(&self, from: Block, to: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.header(from), |&header| self.header(self.preheader(header)))
            .take_while(move |&header| !self.contains(header, to))
    }

    /// The nearest dominator that is in no loop which the block is outside of. `None` for the entry.
    pub fn anchor(&self, block: Block) -> Option<Block> {
        self.nodes[block.index()].anchor
    }

    /// Whether every thread that passes the block's anchor comes here next, unless it loops for ever.
    pub fn gets_all_of_anchor(&self, block: Block) -> bool {
        self.nodes[block.index()].gets_all_of_anchor
    }
}
