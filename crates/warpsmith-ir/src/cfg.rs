//! The order of a function's blocks, and the edges between them.

use cranelift_entity::{EntityList, EntityRef};

use crate::function::BlockData;
use crate::{Block, Flags, Function, Op, Type, Unroll, Value, ValueList};

impl Function {
    /// One more than the highest index of a block: the size of a side table.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn entry(&self) -> Block {
        self.first_block.expect("a body has a block")
    }

    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].next.expand()
    }

    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        std::iter::successors(self.first_block.expand(), |&block| self.next_block(block))
    }

    /// For each block, its place in [`Self::blocks`].
    pub fn block_positions(&self) -> Vec<usize> {
        let mut positions = vec![0; self.block_count()];
        self.blocks().enumerate().for_each(|(position, block)| positions[block.index()] = position);
        positions
    }

    /// Each block that leads here, once however many edges it has.
    #[inline]
    pub fn preds(&self, block: Block) -> &[Block] {
        self.blocks[block].preds.as_slice(&self.edge_pool)
    }

    /// The targets of the block's terminator.
    #[inline]
    pub fn succs(&self, block: Block) -> &[Block] {
        self.blocks[block].succs.as_slice(&self.edge_pool)
    }

    /// The request for the loop whose back edge leaves `latch`.
    pub fn unroll(&self, latch: Block) -> Option<Unroll> {
        self.blocks[latch].unroll
    }

    pub fn set_unroll(&mut self, latch: Block, unroll: Option<Unroll>) {
        self.blocks[latch].unroll = unroll;
    }

    /// A new block that has no place in the order yet.
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Puts `block` ahead of `before`, or else last.
    pub fn insert_block(&mut self, block: Block, before: Option<Block>) {
        let prev = match before {
            Some(next) => std::mem::replace(&mut self.blocks[next].prev, block.into()),
            None => std::mem::replace(&mut self.last_block, block.into()),
        };
        match prev.expand() {
            Some(prev) => self.blocks[prev].next = block.into(),
            None => self.first_block = block.into(),
        }
        (self.blocks[block].prev, self.blocks[block].next) = (prev, before.into());
    }

    fn remove_block(&mut self, block: Block) {
        let BlockData { prev, next, .. } = self.blocks[block];
        match prev.expand() {
            Some(prev) => self.blocks[prev].next = next,
            None => self.first_block = next,
        }
        match next.expand() {
            Some(next) => self.blocks[next].prev = prev,
            None => self.last_block = prev,
        }
    }

    /// Gives a block that had no targets its own. It becomes the last predecessor of each.
    pub fn connect(&mut self, block: Block, targets: &[Block]) {
        self.retarget(block, targets);
        for &target in targets {
            if self.preds(target).last() != Some(&block) {
                self.blocks[target].preds.push(block, &mut self.edge_pool);
            }
        }
    }

    /// Reorders or drops a block's targets. Dropping one calls for [`Self::sort_blocks`].
    pub fn retarget(&mut self, block: Block, targets: &[Block]) {
        self.blocks[block].succs = EntityList::from_slice(targets, &mut self.edge_pool);
    }

    /// Replaces a block's terminator with a jump to one of its targets. Calls for [`Self::sort_blocks`].
    pub fn fold_to_jump(&mut self, block: Block, target: Block) {
        let terminator = self.terminator(block);
        self[terminator].op = Op::Jump;
        self.set_args(terminator, &[]);
        self.retarget(block, &[target]);
    }

    fn rename_in(&mut self, mut list: EntityList<Block>, old: Block, new: Block) {
        for block in list.as_mut_slice(&mut self.edge_pool).iter_mut().filter(|block| **block == old) {
            *block = new;
        }
    }

    /// Leads the edges from `from` to `old` to `new`, as its last predecessor. Calls for [`Self::sort_blocks`].
    pub fn redirect(&mut self, from: Block, old: Block, new: Block) {
        self.rename_in(self.blocks[from].succs, old, new);
        self.blocks[new].preds.push(from, &mut self.edge_pool);
    }

    /// Moves the phis, the predecessors and all that precedes `inst` to a new block, which is left without a terminator.
    ///
    /// It is the head that moves, so that a pass that splits a block again and again moves each instruction once.
    pub fn split_before(&mut self, inst: Value) -> Block {
        let tail = self.block_of(inst).expect("a block is split at one of its instructions");
        let head = self.create_block();
        self.insert_block(head, Some(tail));
        while let Some(moved) = self.first_phi(tail).or(self.first_inst(tail)).filter(|&first| first != inst) {
            self.remove(moved);
            self.insert(moved, head, None);
        }
        self.blocks[head].preds = self.blocks[tail].preds.take();
        for index in 0..self.preds(head).len() {
            self.rename_in(self.blocks[self.preds(head)[index]].succs, tail, head);
        }
        head
    }

    /// Puts a new block on the edges from `from` to `to`, ahead of `before` in the order.
    pub fn split_edge(&mut self, from: Block, to: Block, before: Option<Block>) -> Block {
        let middle = self.create_block();
        self.insert_block(middle, before);
        let jump = self.create(Op::Jump, Type::Void, Flags::NONE, &[], self.loc(self.terminator(from)));
        self.insert(jump, middle, None);
        self.retarget(middle, &[to]);
        self.blocks[middle].preds.push(from, &mut self.edge_pool);
        self.rename_in(self.blocks[from].succs, to, middle);
        self.rename_in(self.blocks[to].preds, from, middle);
        middle
    }

    /// Appends to `block` the one it jumps to, which has no phis and no other predecessor.
    pub fn absorb_successor(&mut self, block: Block) {
        let absorbed = self.succs(block)[0];
        self.remove(self.terminator(block));
        while let Some(moved) = self.first_inst(absorbed) {
            self.remove(moved);
            self.insert(moved, block, None);
        }
        self.blocks[block].succs = self.blocks[absorbed].succs.take();
        self.blocks[block].unroll = self.blocks[absorbed].unroll;
        for index in 0..self.succs(block).len() {
            self.rename_in(self.blocks[self.succs(block)[index]].preds, absorbed, block);
        }
        self.remove_block(absorbed);
    }

    /// Puts the blocks in reverse postorder, and drops unreachable blocks and what phis took from edges that are gone.
    pub fn sort_blocks(&mut self) {
        if self.block_count() == 1 {
            return;
        }
        let order = self.reverse_postorder();
        (self.first_block, self.last_block) = (None.into(), None.into());
        let mut edges_into = vec![0u32; self.block_count()];
        let mut last_source = vec![None; self.block_count()];
        for &block in &order {
            self.insert_block(block, None);
            for &target in self.succs(block) {
                edges_into[target.index()] += u32::from(last_source[target.index()].replace(block) != Some(block));
            }
        }
        let mut is_reachable = vec![false; self.block_count()];
        order.iter().for_each(|block| is_reachable[block.index()] = true);
        for &block in &order {
            if edges_into[block.index()] as usize != self.preds(block).len() {
                self.retain_preds(block, |func, pred| is_reachable[pred.index()] && func.succs(pred).contains(&block));
            }
        }
    }

    /// Drops the predecessors that `keep` rejects, and what the phis took from them.
    pub fn retain_preds(&mut self, block: Block, keep: impl Fn(&Self, Block) -> bool) {
        let preds = self.preds(block).iter().copied().enumerate();
        let (kept, preds): (Vec<usize>, Vec<Block>) = preds.filter(|&(_, pred)| keep(self, pred)).unzip();
        self.blocks[block].preds = EntityList::from_slice(&preds, &mut self.edge_pool);
        let mut phis = self.first_phi(block);
        while let Some(phi) = phis {
            let args: ValueList = kept.iter().map(|&index| self.arg(phi, index)).collect();
            self.set_args(phi, &args);
            phis = self.next(phi);
        }
    }

    /// Of a block's targets, the one that was earlier in the old order comes first.
    fn reverse_postorder(&self) -> Vec<Block> {
        let rank = self.block_positions();
        let mut is_seen = vec![false; self.block_count()];
        let mut order = Vec::with_capacity(self.block_count());
        let mut stack = Vec::with_capacity(2 * self.block_count());
        stack.push((self.entry(), false));
        while let Some((block, is_finished)) = stack.pop() {
            if is_finished {
                order.push(block);
            } else if !std::mem::replace(&mut is_seen[block.index()], true) {
                stack.push((block, true));
                let first = stack.len();
                stack.extend(self.succs(block).iter().map(|&target| (target, false)));
                stack[first..].sort_unstable_by_key(|(target, _)| rank[target.index()]);
            }
        }
        order.reverse();
        order
    }
}
