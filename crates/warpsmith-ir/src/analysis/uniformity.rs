//! Which values are the same in all lanes of a wave, and which way the wave takes when its lanes disagree.
//!
//! The wave visits blocks in the order of [`Loops`]. Lanes that are bound for a later block *wait* for it, and uniform
//! branches stay branches wherever they pass no block that is waited for (after Moll and Hack, PLDI 2018). The phis of
//! a block that is waited for are divergent, and so is a value outside a loop that lanes leave at different times.

use smallvec::SmallVec;

use super::position_sets::{Set, Sets};
use crate::analysis::Loops;
use crate::{Block, EntityRef, Function, Op, Value};

/// A loop whose phis have not settled after this many walks gets divergent ones, which bounds the analysis.
const MOST_WALKS: u8 = 6;
/// A deeper nest of loops is taken for divergent at once, since every walk of an outer loop visits the inner ones.
const DEEPEST: u32 = 24;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variance {
    /// The same in all lanes, and computed once for the wave.
    #[default]
    Scalar,
    /// The same in all lanes, but computed by each.
    Uniform,
    Divergent,
}

/// How the wave passes through one block.
#[derive(Clone, Default)]
pub struct Passage {
    /// Whether lanes may be waiting for the block.
    pub is_awaited: bool,
    /// Whether the wave may bring lanes that did not wait.
    pub is_entered_directly: bool,
    /// Where the wave goes instead, if no lane came to a block that is awaited.
    pub bypass: Option<Block>,
    /// The first block that is awaited after this one, its own divergent branch included.
    pub next_awaited: Option<Block>,
    /// The positions of the blocks that may be awaited as the wave arrives.
    awaited: Set,
    /// For a header: the positions of the blocks behind its loop that an edge from within leads to.
    exits: SmallVec<[u32; 2]>,
    /// For a header: whether lanes leave its loop at different times.
    scatters: bool,
    walks: u8,
}

pub struct Uniformity {
    values: Vec<Variance>,
    passages: Vec<Passage>,
    sets: Sets,
    has_scattering_loop: bool,
}

impl Uniformity {
    /// Needs no switches. `rule` gives the variance of an instruction's results from the greatest of its operands', and
    /// must not decrease as that grows. Parameters have the variance `parameters`.
    pub fn of(
        func: &Function,
        loops: &Loops,
        parameters: Variance,
        rule: impl Fn(Value, Variance) -> Variance,
    ) -> Self {
        let mut this = Self {
            values: vec![Variance::Scalar; func.value_count()],
            passages: vec![Passage::default(); func.block_count()],
            sets: Sets::new(func.block_count()),
            has_scattering_loop: false,
        };
        func.params.iter().for_each(|param| this.values[param.index()] = parameters);
        let mut scattered = vec![false; func.block_count()];
        for &block in loops.order() {
            for &target in func.succs(block) {
                loops
                    .left_between(block, target)
                    .for_each(|header| this.passages[header.index()].exits.push(loops.position(target)));
            }
            for header in loops.left_between(block, func.entry()).take_while(|_| loops.depth(block) > DEEPEST) {
                if std::mem::replace(&mut scattered[header.index()], true) {
                    break;
                }
                let passage = &mut this.passages[header.index()];
                (passage.walks, passage.scatters, this.has_scattering_loop) = (MOST_WALKS, true, true);
            }
        }
        let mut position = 0;
        while let Some(&block) = loops.order().get(position) {
            this.enter(loops, block);
            this.update_phis(func, loops, block);
            for inst in func.body(block) {
                let operands = func.args(inst).iter().map(|&arg| this.seen_from(func, loops, arg, block)).max();
                let variance = rule(inst, operands.unwrap_or_default());
                this.values[inst.index()] = variance;
                func.results(inst).for_each(|result| this.values[result.index()] = variance);
            }
            this.leave(func, loops, block);
            position += 1;
            if let Some(header) = loops.header(block).filter(|&header| loops.latch(header) == block) {
                let passage = &mut this.passages[header.index()];
                let starts_to_scatter =
                    std::mem::replace(&mut scattered[header.index()], passage.scatters) != passage.scatters;
                if this.update_phis(func, loops, header) || starts_to_scatter {
                    this.passages[header.index()].walks += 1;
                    position = loops.position(header) as usize;
                }
            }
        }
        this
    }

    /// Of a value, or of a branch.
    #[inline]
    pub fn variance(&self, value: Value) -> Variance {
        self.values[value.index()]
    }

    /// For a value that was made after the analysis.
    pub fn set(&mut self, value: Value, variance: Variance) {
        self.values.resize(self.values.len().max(value.index() + 1), Variance::Scalar);
        self.values[value.index()] = variance;
    }

    pub fn passage(&self, block: Block) -> &Passage {
        &self.passages[block.index()]
    }

    /// Whether lanes may leave some loop at different times.
    pub fn has_scattering_loop(&self) -> bool {
        self.has_scattering_loop
    }

    /// The outermost loop around the definition of `value` that lanes leave at different times on their way to `user`.
    #[inline]
    pub fn scattering_loop(&self, func: &Function, loops: &Loops, value: Value, user: Block) -> Option<Block> {
        let home = func.block_of(func.definition(value)).filter(|&home| home != user)?;
        loops.left_between(home, user).filter(|&header| self.passage(header).scatters).last()
    }

    #[inline]
    fn seen_from(&self, func: &Function, loops: &Loops, value: Value, user: Block) -> Variance {
        match self.variance(value) {
            Variance::Divergent => Variance::Divergent,
            _ if self.has_scattering_loop && self.scattering_loop(func, loops, value, user).is_some() => {
                Variance::Divergent
            }
            variance => variance,
        }
    }

    /// Tells whether any changed.
    fn update_phis(&mut self, func: &Function, loops: &Loops, block: Block) -> bool {
        let passage = self.passage(block);
        let least =
            if passage.is_awaited || passage.walks >= MOST_WALKS { Variance::Divergent } else { Variance::Scalar };
        let mut has_changed = false;
        for phi in func.phis(block) {
            let incoming = func.args(phi).iter().zip(func.preds(block));
            let variance = incoming.map(|(&arg, &pred)| self.seen_from(func, loops, arg, pred)).fold(least, Ord::max);
            has_changed |= std::mem::replace(&mut self.values[phi.index()], variance) != variance;
        }
        has_changed
    }

    fn enter(&mut self, loops: &Loops, block: Block) {
        let passage = &mut self.passages[block.index()];
        passage.is_awaited |= self.sets.least(passage.awaited) == Some(loops.position(block));
        if passage.scatters {
            passage.awaited = passage.exits.iter().fold(passage.awaited, |set, &exit| self.sets.with(set, exit));
        }
    }

    fn first(&self, loops: &Loops, awaited: Set) -> Option<Block> {
        self.sets.least(awaited).map(|position| loops.order()[position as usize])
    }

    fn leave(&mut self, func: &Function, loops: &Loops, block: Block) {
        let position = loops.position(block);
        let mut awaited = self.sets.without(self.passage(block).awaited, position);
        let first = self.first(loops, awaited);
        let bypass = first.filter(|_| self.passage(block).is_awaited && !loops.gets_all_of_anchor(block));
        bypass.inspect(|&bypass| self.send(bypass, awaited));

        let is_divergent = func[func.terminator(block)].op == Op::Branch
            && self.variance(func.terminator(block)) == Variance::Divergent;
        for &target in func.succs(block) {
            let mut left = loops.left_between(block, target);
            if is_divergent || left.any(|header| first.is_some_and(|next| loops.contains(header, next))) {
                for header in loops.left_between(block, target) {
                    (self.passages[header.index()].scatters, self.has_scattering_loop) = (true, true);
                }
            }
        }
        let mut targets = func.succs(block);
        if is_divergent {
            let late = usize::from(loops.position(targets[1]) > loops.position(targets[0]));
            awaited = self.sets.with(awaited, loops.position(targets[late]));
            targets = &targets[1 - late..][..1];
        }
        let next_awaited = self.first(loops, awaited);
        for &target in targets.iter().filter(|&&target| loops.position(target) > position) {
            match next_awaited.filter(|&next| loops.position(next) < loops.position(target)) {
                Some(next) => {
                    let with_target = self.sets.with(awaited, loops.position(target));
                    self.send(next, with_target);
                }
                None => {
                    self.send(target, awaited);
                    self.passages[target.index()].is_entered_directly = true;
                }
            }
        }
        next_awaited.filter(|_| is_divergent).inspect(|&next| self.send(next, awaited));
        let passage = &mut self.passages[block.index()];
        (passage.bypass, passage.next_awaited) = (bypass, next_awaited);
    }

    /// Notes that the wave may come to `block` while lanes wait for the given positions.
    fn send(&mut self, block: Block, awaited: Set) {
        let known = &mut self.passages[block.index()].awaited;
        *known = self.sets.union(*known, awaited);
    }
}
