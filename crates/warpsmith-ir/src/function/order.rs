//! The order of instructions. A block keeps its phis apart from its body.

use cranelift_entity::EntityRef;

use super::{Block, Chain, Function, Place, Value};
use crate::{Op, ValueList};

impl Function {
    /// `None` for a leaf, a further result, and an instruction that was removed.
    #[inline]
    pub fn block_of(&self, inst: Value) -> Option<Block> {
        self.places[inst.index()].block.expand()
    }

    #[inline]
    pub fn next(&self, inst: Value) -> Option<Value> {
        self.places[inst.index()].next.expand()
    }

    #[inline]
    pub fn prev(&self, inst: Value) -> Option<Value> {
        self.places[inst.index()].prev.expand()
    }

    pub fn first_phi(&self, block: Block) -> Option<Value> {
        self.blocks[block].phis.first.expand()
    }

    pub fn first_inst(&self, block: Block) -> Option<Value> {
        self.blocks[block].body.first.expand()
    }

    pub fn last_inst(&self, block: Block) -> Option<Value> {
        self.blocks[block].body.last.expand()
    }

    pub fn terminator(&self, block: Block) -> Value {
        self.last_inst(block).expect("a finished block has a terminator")
    }

    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> {
        std::iter::successors(self.first_phi(block), |&phi| self.next(phi))
    }

    /// Whether the edge at this position gives the block's phis so many constants that they are better set only once it
    /// is taken, as the sums are that a skipped loop leaves.
    pub fn has_many_constants(&self, block: Block, position: usize) -> bool {
        const MANY: usize = 4;
        self.phis(block).filter(|&phi| matches!(self[self.arg(phi, position)].op, Op::Const(_))).count() >= MANY
    }

    #[inline]
    pub fn body(&self, block: Block) -> impl Iterator<Item = Value> {
        std::iter::successors(self.first_inst(block), |&inst| self.next(inst))
    }

    /// The phis and then the body of each block.
    #[inline]
    pub fn insts(&self) -> impl Iterator<Item = Value> {
        std::iter::successors(self.following(None), |&inst| self.following(Some(inst)))
    }

    /// Those of [`Self::insts`] that have such an operation. Most functions have none, which is found out sooner.
    #[inline]
    pub fn insts_with(&self, is_wanted: impl Fn(Op) -> bool) -> ValueList {
        let mut found = ValueList::new();
        if self.mentions(&is_wanted) {
            self.insts().filter(|&inst| is_wanted(self[inst].op)).for_each(|inst| found.push(inst));
        }
        found
    }

    /// [`Self::insts`] from the last to the first.
    #[inline]
    pub fn insts_backwards(&self) -> impl Iterator<Item = Value> {
        let blocks = std::iter::successors(self.last_block.expand(), |&block| self.blocks[block].prev.expand());
        let chains = blocks.flat_map(|block| [self.blocks[block].body, self.blocks[block].phis]);
        chains.flat_map(|chain| std::iter::successors(chain.last.expand(), |&inst| self.prev(inst)))
    }

    /// What comes after `inst` in [`Self::insts`], or first.
    #[inline(always)]
    pub fn following(&self, inst: Option<Value>) -> Option<Value> {
        match inst.and_then(|inst| self.next(inst)) {
            None => self.start_of_next_chain(inst),
            next => next,
        }
    }

    fn start_of_next_chain(&self, last: Option<Value>) -> Option<Value> {
        let block = match last {
            Some(phi) if matches!(self[phi].op, Op::Phi) => return self.first_inst(self.block_of(phi)?),
            Some(terminator) => self.next_block(self.block_of(terminator)?)?,
            None => self.entry(),
        };
        self.first_phi(block).or(self.first_inst(block))
    }

    #[inline]
    fn chain(&mut self, block: Block, inst: Value) -> &mut Chain {
        let block = &mut self.blocks[block];
        if matches!(self.insts[inst].op, Op::Phi) { &mut block.phis } else { &mut block.body }
    }

    /// Puts `inst` ahead of `before`, or else last among the block's phis or in its body.
    #[inline(always)]
    pub fn insert(&mut self, inst: Value, block: Block, before: Option<Value>) {
        let prev = match before {
            Some(next) => std::mem::replace(&mut self.places[next.index()].prev, inst.into()),
            None => std::mem::replace(&mut self.chain(block, inst).last, inst.into()),
        };
        match prev.expand() {
            Some(prev) => self.places[prev.index()].next = inst.into(),
            None => self.chain(block, inst).first = inst.into(),
        }
        let place = &mut self.places[inst.index()];
        (place.block, place.prev, place.next) = (block.into(), prev, before.into());
    }

    /// Takes an instruction out of its block. It may be inserted again.
    #[inline]
    pub fn remove(&mut self, inst: Value) {
        let Place { block, prev, next, .. } = self.places[inst.index()];
        let block = block.expect("only an instruction in a block is removed");
        match prev.expand() {
            Some(prev) => self.places[prev.index()].next = next,
            None => self.chain(block, inst).first = next,
        }
        match next.expand() {
            Some(next) => self.places[next.index()].prev = prev,
            None => self.chain(block, inst).last = prev,
        }
        self.places[inst.index()].block = None.into();
    }

    /// Removes the phis and instructions that `keep` rejects.
    pub fn retain(&mut self, mut keep: impl FnMut(&Self, Value) -> bool) {
        let mut blocks = self.first_block.expand();
        while let Some(block) = blocks {
            for mut insts in [self.first_phi(block), self.first_inst(block)] {
                while let Some(inst) = insts {
                    insts = self.next(inst);
                    if !keep(self, inst) {
                        self.remove(inst);
                    }
                }
            }
            blocks = self.next_block(block);
        }
    }
}
