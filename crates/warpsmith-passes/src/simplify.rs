//! Folds instructions, phis and branches, and gives equal computations one value, in a single walk.
//!
//! Blocks come after their dominators, so a branch is folded before the walk reaches its targets: code that a constant
//! cuts off is never visited, and does not hold up the phis behind it.

use warpsmith_ir::analysis::Dominators;
use warpsmith_ir::{Block, Builder, Declarations, Effects, EntityRef, Function, Op, Value, ValueList};

use crate::numbering::{Computation, Numbering};
use crate::{refold_replaced, rewrite};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Unvisited,
    Live,
    Dead,
}

struct Simplifier<'d> {
    decls: &'d Declarations,
    /// Of the graph as it was. Folding branches only adds to what they say.
    dominators: Dominators,
    reach: Vec<Reach>,
    computed: Numbering,
    has_folded_branch: bool,
    folds_all: bool,
}

pub fn simplify(decls: &Declarations, func: &mut Function) {
    let mut simplifier = Simplifier {
        decls,
        dominators: Dominators::of(func),
        reach: vec![Reach::Unvisited; func.block_count()],
        computed: Numbering::new(func.value_count()),
        has_folded_branch: false,
        folds_all: std::mem::take(&mut func.may_fold),
    };
    rewrite(func, |b, inst| simplifier.visit(b, inst));
    if simplifier.has_folded_branch {
        func.sort_blocks();
    }
    join_blocks(func);
}

impl Simplifier<'_> {
    #[inline]
    fn visit(&mut self, b: &mut Builder, inst: Value) {
        let block = b.block();
        if self.reach[block.index()] == Reach::Unvisited {
            let is_live = block == b.entry() || b.preds(block).iter().any(|&pred| self.may_enter(b, pred, block));
            self.reach[block.index()] = if is_live { Reach::Live } else { Reach::Dead };
        }
        let op = b[inst].op;
        match op {
            _ if self.reach[block.index()] == Reach::Dead => {}
            Op::Phi => self.fold_phi(b, inst),
            Op::Branch | Op::Switch => self.fold_branch(b, inst),
            // These look beyond their operands: at what is known of the bits, and at how an address is made.
            _ if (self.folds_all || matches!(op, Op::And) || op.access().is_some()) && b.refold(inst) => {}
            _ if self.decls.effects(&b[inst]) == Effects::Pure => self.reuse_equal(b, inst),
            _ => {}
        }
    }

    /// Whether the edge can be taken. One that the walk has yet to reach is presumed so.
    fn is_open(&self, func: &Function, pred: Block, block: Block) -> bool {
        self.reach[pred.index()] != Reach::Dead && !matches!(*func.succs(pred), [only] if only != block)
    }

    /// Whether the edge can be the first way into the block.
    fn may_enter(&self, func: &Function, pred: Block, block: Block) -> bool {
        self.is_open(func, pred, block) && !self.dominators.dominates(block, pred)
    }

    fn fold_phi(&mut self, b: &mut Builder, phi: Value) {
        let block = b.block();
        let (mut only, mut has_undef, mut is_entered) = (None, false, false);
        for (&arg, &pred) in b.args(phi).iter().zip(b.preds(block)).filter(|&(_, &pred)| self.is_open(b, pred, block)) {
            is_entered |= pred != block && self.reach[pred.index()] == Reach::Live;
            match b.resolve(arg) {
                arg if arg == phi || Some(arg) == only => {}
                arg if b[arg].op == Op::Undef => has_undef = true,
                _ if only.is_some() => return,
                arg => only = Some(arg),
            }
        }
        let comes_first = |value| {
            b.block_of(b.definition(value)).is_none_or(|home| home != block && self.dominators.dominates(home, block))
        };
        if is_entered && (!has_undef || only.is_none_or(comes_first)) {
            let value = only.unwrap_or_else(|| b.func.undef(b.func.ty(phi)));
            // The value may be poison where it stands in for an undefined one, of which some bits could be relied on.
            let may_be_poison = has_undef && b.ty(phi).is_int() && !b[value].op.is_leaf();
            let value = if may_be_poison { b.unary(Op::Freeze, value) } else { value };
            b.replace(phi, &[value]);
        }
    }

    fn fold_branch(&mut self, b: &mut Builder, inst: Value) {
        let (block, selector) = (b.block(), b.arg(inst, 0));
        let targets = b.succs(block);
        let taken = match (b[inst].op, b.constant_bits(selector)) {
            _ if targets.iter().all(|&target| target == targets[0]) => 0,
            (Op::Branch, Some(bit)) => usize::from(bit == 0),
            (_, Some(_)) => b.args(inst).iter().rposition(|&case| case == selector).unwrap_or(0),
            (Op::Branch, None) if let Some((negated, 1)) = b.with_constant(selector, Op::Xor) => {
                let swapped = [targets[1], targets[0]];
                b.retarget(block, &swapped);
                return b.set_args(inst, &[negated]);
            }
            _ => return,
        };
        let target = targets[taken];
        b.fold_to_jump(block, target);
        self.has_folded_branch = true;
    }

    #[inline]
    fn reuse_equal(&mut self, b: &mut Builder, inst: Value) {
        let op = b[inst].op;
        let mut args = match *b.args(inst) {
            [] => [Value::new(0); 3],
            [x] => [x; 3],
            [x, y] if op != Op::Pack || x != y => [x, y, y],
            [x, y, z] if op != Op::Pack => [x, y, z],
            _ => return,
        };
        if op.is_commutative() && args[0] > args[1] && b.args(inst).len() == 2 {
            args = [args[1], args[0], args[0]];
        }
        let known = self.computed.entry(Computation(op, b.ty(inst), args), inst);
        let is_available = |home| self.dominators.dominates(home, b.block());
        if *known != inst
            && b.block_of(*known).is_some_and(is_available)
            && b.results(*known).map(|it| b.ty(it)).eq(b.results(inst).map(|it| b.ty(it)))
        {
            take_over(b, *known, inst);
        } else {
            *known = inst;
        }
    }
}

/// Replaces `inst` with `earlier`, which keeps only the promises that both made.
fn take_over(func: &mut Function, earlier: Value, inst: Value) {
    func[earlier].flags = func[earlier].flags & func[inst].flags;
    if func.significant_bits.get(&earlier) != func.significant_bits.get(&inst) {
        func.significant_bits.remove(&earlier);
    }
    func.replace(inst, &func.results(earlier).collect::<ValueList>());
}

/// Joins each block with the one it jumps to, if nothing else leads there.
fn join_blocks(func: &mut Function) {
    let mut has_replaced = false;
    let mut blocks = Some(func.entry());
    while let Some(block) = blocks {
        while let [target] = *func.succs(block)
            && func.preds(target) == [block]
        {
            while let Some(phi) = func.first_phi(target) {
                func.replace(phi, &[func.arg(phi, 0)]);
                has_replaced = true;
            }
            func.absorb_successor(block);
        }
        blocks = func.next_block(block);
    }
    if has_replaced {
        refold_replaced(func);
    }
}
