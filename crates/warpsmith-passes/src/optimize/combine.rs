//! Applies the rewrite rules, in one walk that also works out [`Facts`] and follows what branches have decided.

use warpsmith_ir::analysis::{Dominators, known_zeros};
use warpsmith_ir::{Block, Builder, Declarations, Effects, EntityRef, Flags, Function, Op, Type, Value};

use super::facts::Facts;
use super::packs::regroup;
use super::rules::{self, Knowledge};
use crate::rewrite;

/// Rules that undid each other would stop here.
const MOST_REWRITES_PER_VALUE: usize = 4;

#[derive(Clone, Copy, Default)]
struct Note {
    facts: Option<Facts>,
    /// An estimate, and 0 for a value that is newer than the walk.
    uses: u32,
    /// For a condition: a block in which, and below which, it is false, and one for true.
    decided_in: [Option<Block>; 2],
}

struct Combiner<'d> {
    decls: &'d Declarations,
    dominators: Dominators,
    /// By value.
    notes: Vec<Note>,
    fuel: usize,
}

pub(super) fn combine(decls: &Declarations, func: &mut Function) {
    let mut notes = vec![Note::default(); func.value_count()];
    func.insts().flat_map(|inst| func.args(inst)).for_each(|arg| notes[arg.index()].uses += 1);
    let fuel = MOST_REWRITES_PER_VALUE * func.value_count();
    let mut combiner = Combiner { decls, dominators: Dominators::of(func), notes, fuel };
    rewrite(func, |b, inst| combiner.visit(b, inst));
}

fn width(ty: Type) -> Option<u32> {
    Some(ty.bits()).filter(|&bits| ty.is_int() && bits <= 64)
}

fn evident_facts(func: &Function, value: Value) -> Option<Facts> {
    let bits = width(func.ty(value))?;
    Some(func.signed_constant(value).map_or(Facts::unknown(bits), |number| Facts::exactly(bits, number as i64)))
}

/// One comparison for two of the same floats.
fn join_comparisons(b: &mut Builder, inst: Value) -> Option<Value> {
    let [x, y] = b.operands(inst);
    let (Op::FCmp(first), Op::FCmp(second)) = (b[x].op, b[y].op) else { return None };
    let cond = if b[inst].op == Op::And { first & second } else { first | second };
    (b.args(x) == b.args(y)).then(|| b.op(Op::FCmp(cond), Type::I1, &b.operands::<2>(x)))
}

impl Knowledge for Combiner<'_> {
    #[inline]
    fn facts(&self, func: &Function, value: Value) -> Option<Facts> {
        self.notes.get(value.index()).and_then(|note| note.facts).or_else(|| evident_facts(func, value))
    }

    fn is_used_once(&self, value: Value) -> bool {
        self.notes.get(value.index()).is_none_or(|note| note.uses <= 1)
    }
}

impl Combiner<'_> {
    fn note(&mut self, value: Value) -> &mut Note {
        if value.index() >= self.notes.len() {
            self.notes.resize(value.index() + 1, Note::default());
        }
        &mut self.notes[value.index()]
    }

    fn visit(&mut self, b: &mut Builder, inst: Value) {
        let op = b[inst].op;
        if op == Op::Phi {
            return self.note(inst).facts = self.of_phi(b, inst);
        }
        if self.use_decisions(b, inst) && b.refold(inst) {
            return;
        }
        if op == Op::Branch {
            return self.decide(b, inst);
        }
        let facts = self.of_result(b, inst);
        self.note(inst).facts = facts;
        if self.decls.effects(&b[inst]) != Effects::Pure || b.results(inst).len() != 1 || self.fuel == 0 {
            return;
        }
        let ty = b.ty(inst);
        let constant = facts.filter(|it| it.min == it.max).map(|it| b.literal(ty, it.min));
        if let Some(value) = constant.or_else(|| self.improve(b, inst)) {
            let uses = self.note(inst).uses;
            self.note(value).uses += uses;
            self.fuel -= 1;
            b.replace(inst, &[value]);
        }
    }

    fn improve(&self, b: &mut Builder, inst: Value) -> Option<Value> {
        let op = b[inst].op;
        match op {
            Op::Pack => regroup(b, inst),
            Op::And | Op::Or if let Some(joined) = join_comparisons(b, inst) => Some(joined),
            _ => self.redundant_select(b, inst).or_else(|| rules::apply(b, self, inst)),
        }
    }

    fn of_result(&self, func: &mut Function, inst: Value) -> Option<Facts> {
        let (op, bits) = (func[inst].op, width(func.ty(inst))?);
        let facts = match *func.args(inst) {
            [x] => self.of_operation(func, inst, bits, [x]),
            [x, y] => self.of_operation(func, inst, bits, [x, y]),
            [x, y, z] => self.of_operation(func, inst, bits, [x, y, z]),
            _ => None,
        };
        let facts = facts.unwrap_or(Facts::unknown(bits));
        let may_have_range = matches!(op, Op::Load(_) | Op::Intrinsic(_) | Op::Call(_));
        Some(if may_have_range { facts.with_zeros(known_zeros(func, inst) as u64) } else { facts })
    }

    /// Also gives the instruction the promises that its operands prove.
    fn of_operation<const N: usize>(
        &self,
        func: &mut Function,
        inst: Value,
        bits: u32,
        args: [Value; N],
    ) -> Option<Facts> {
        let (op, mut operands) = (func[inst].op, [Facts::exactly(1, 0); N]);
        for (facts, arg) in operands.iter_mut().zip(args) {
            *facts = self.facts(func, arg)?;
        }
        func[inst].flags |= Facts::promises(op, &operands);
        Some(Facts::after(op, func[inst].flags, bits, &operands))
    }

    /// A counter that cannot wrap around stays on one side of its start.
    fn of_phi(&self, func: &Function, phi: Value) -> Option<Facts> {
        let all = Facts::unknown(width(func.ty(phi))?);
        let (mut starts, mut falls, mut rises) = (None, false, false);
        for arg in func.args(phi).iter().map(|&arg| func.resolve(arg)) {
            let is_step = func[arg].op == Op::Add && func[arg].flags.contains(Flags::NSW) && func.arg(arg, 0) == phi;
            let facts = self.facts(func, if is_step { func.resolve(func.arg(arg, 1)) } else { arg })?;
            if is_step {
                (falls, rises) = (falls || facts.min < 0, rises || facts.max > 0);
            } else {
                starts = Some(facts.or(starts.unwrap_or(facts)));
            }
        }
        let starts = starts?;
        let (min, max) = (if falls { all.min } else { starts.min }, if rises { all.max } else { starts.max });
        Some(if falls || rises { Facts::within(all.bits, (min.into(), max.into())) } else { starts })
    }

    /// The phi that a select takes on one side, if a branch on the same condition has given it the other side too.
    fn redundant_select(&self, func: &Function, select: Value) -> Option<Value> {
        let (Op::Select, &[condition, if_true, if_false]) = (func[select].op, func.args(select)) else { return None };
        let has_other = |&(phi, other, side): &(Value, Value, usize)| {
            let Some(join) = func.block_of(phi).filter(|_| func[phi].op == Op::Phi) else { return false };
            let Some(fork) = self.dominators.parent(join).filter(|_| func.preds(join).len() == 2) else { return false };
            let branch = func.terminator(fork);
            func[branch].op == Op::Branch && func.arg(branch, 0) == condition && {
                let arm = func.succs(fork)[side];
                let is_in_arm = |pred| arm != join && func.preds(arm) == [fork] && self.dominators.dominates(arm, pred);
                let is_other = |pred, arg| !self.dominators.dominates(join, pred) && func.resolve(arg) == other;
                func.preds(join).iter().zip(func.args(phi)).all(|(&pred, &arg)| is_in_arm(pred) || is_other(pred, arg))
            }
        };
        [(if_true, if_false, 0), (if_false, if_true, 1)].into_iter().find(has_other).map(|(phi, ..)| phi)
    }

    fn decide(&mut self, func: &Function, branch: Value) {
        let (block, condition) = (func.block_of(branch).expect("the branch ends a block"), func.arg(branch, 0));
        let [if_true, if_false] = *func.succs(block) else { return };
        for (outcome, target) in [(0, if_false), (1, if_true)] {
            if if_true != if_false && func.preds(target) == [block] && !func[condition].op.is_leaf() {
                self.note(condition).decided_in[outcome] = Some(target);
            }
        }
    }

    /// Puts constants in the place of the conditions that are decided here. Tells whether there were any.
    fn use_decisions(&self, b: &mut Builder, inst: Value) -> bool {
        let mut has_changed = false;
        for index in 0..b.args(inst).len() {
            let note = self.notes.get(b.arg(inst, index).index());
            let Some(note) = note.filter(|note| note.decided_in != [None; 2]) else { continue };
            let holds = |block: &Option<Block>| block.is_some_and(|block| self.dominators.dominates(block, b.block()));
            if let Some(outcome) = note.decided_in.iter().position(holds) {
                b.args_mut(inst)[index] = b.constant(Type::I1, outcome as u128);
                has_changed = true;
            }
        }
        has_changed
    }
}
