//! Gives an address or a product that grows by the same amount in each round a variable of its own.

use warpsmith_ir::analysis::UseCounts;
use warpsmith_ir::{Builder, Flags, Function, Op, Sign, Type, Value};

use super::Nest;
use super::nest::Loop;

/// Each takes a register or two for the whole loop.
const MOST_NEW_VARIABLES: usize = 4;
const DEPTH: u32 = 5;

/// A value that is `start` in the first round, and `step` more in each next one.
#[derive(Clone, Copy)]
struct Line {
    start: Value,
    step: Value,
    /// How many instructions in the loop exist only to compute it.
    work: usize,
}

struct Reducer<'a, 'f> {
    b: Builder<'f>,
    nest: &'a Nest,
    it: &'a Loop,
    uses: &'a UseCounts,
}

/// Works on innermost loops, from which the invariants have been hoisted. Leaves dead code.
pub(in crate::optimize) fn reduce_strength(func: &mut Function) {
    let Some(nest) = Nest::of(func) else { return };
    let uses = UseCounts::of(func);
    for it in nest.loops.iter().filter(|it| it.children.is_empty()) {
        let in_each_round = it.own_blocks.iter().filter(|&&block| nest.dominators.dominates(block, it.latch));
        let mut roots: Vec<Value> = in_each_round.flat_map(|&block| func.body(block)).collect();
        roots.retain(|&inst| matches!(func[inst].op, Op::PtrAdd | Op::Mul));
        let mut reducer = Reducer { b: Builder::at_entry(func), nest: &nest, it, uses: &uses };
        // From the last, so that an address takes the products in it along.
        let mut inside = Vec::new();
        let reduced = roots.into_iter().rev().filter_map(|root| reducer.reduce(root, &mut inside));
        reduced.take(MOST_NEW_VARIABLES).for_each(drop);
    }
    func.resolve_all();
}

impl Reducer<'_, '_> {
    /// `inside` collects the values that earlier calls have made dead.
    fn reduce(&mut self, root: Value, inside: &mut Vec<Value>) -> Option<()> {
        let (it, ty, known) = (self.it, self.b.ty(root), inside.len());
        let [base, offset] = self.b.operands(root).map(|operand| self.b.resolve(operand));
        let is_address = ty.is_pointer();
        if inside.contains(&root) || (is_address && !self.is_invariant(base)) {
            return None;
        }
        self.b.move_before_terminator(it.preheader);
        let line = self.line(if is_address { offset } else { root }, ty.as_int(), None, DEPTH, inside);
        let Some(line) = line.filter(|line| !is_address || line.work >= 2) else {
            inside.truncate(known);
            return None;
        };
        let (b, op) = (&mut self.b, if is_address { Op::PtrAdd } else { Op::Add });
        let start = if is_address { b.ptr_add(base, line.start) } else { line.start };
        let phi = b.phi(it.header, ty);
        b.move_before_terminator(it.latch);
        let next = b.op(op, ty, &[phi, line.step]);
        let args = if b.preds(it.header)[0] == it.preheader { [start, next] } else { [next, start] };
        b.set_args(phi, &args);
        b.replace(root, &[phi]);
        Some(())
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.nest.is_invariant(&self.b, self.it, value)
    }

    /// The line of `value`, extended to `ty` as `sign` says. An extension goes inside operations that do not wrap.
    fn line(
        &mut self,
        value: Value,
        ty: Type,
        sign: Option<Sign>,
        depth: u32,
        inside: &mut Vec<Value>,
    ) -> Option<Line> {
        let value = self.b.resolve(value);
        if self.is_invariant(value) {
            return Some(Line { start: self.widen(value, ty, sign), step: self.b.literal(ty, 0), work: 0 });
        }
        let (op, depth, known) = (self.b[value].op, depth.checked_sub(1)?, inside.len());
        let line = match (op, sign) {
            (Op::Phi, _) => return self.counter(value, ty, sign),
            (Op::Extend(extension), None) => {
                let (inner, is_non_negative) = (self.b.arg(value, 0), self.b[value].flags.contains(Flags::NNEG));
                let mut signs = [extension].into_iter().chain(is_non_negative.then_some(Sign::Signed));
                signs.find_map(|sign| self.line(inner, ty, Some(sign), depth, inside))?
            }
            (Op::Add | Op::Sub | Op::Mul | Op::Shl, _) if self.keeps(value, sign) => {
                let [x, y] = self.b.operands(value);
                let is_turned = op == Op::Mul && self.is_invariant(self.b.resolve(x));
                let [x, y] = if is_turned { [y, x] } else { [x, y] };
                let scales = matches!(op, Op::Mul | Op::Shl);
                if scales && !(self.is_invariant(self.b.resolve(y)) && self.b.ty(x) == self.b.ty(y)) {
                    return None;
                }
                let (x, y) = (self.line(x, ty, sign, depth, inside)?, self.line(y, ty, sign, depth, inside)?);
                let step = self.b.binary(op, x.step, if scales { y.start } else { y.step });
                Line { start: self.b.binary(op, x.start, y.start), step, work: x.work + y.work }
            }
            _ => return None,
        };
        if !self.uses.is_used_once(value) {
            inside.truncate(known);
            return Some(Line { work: 0, ..line });
        }
        inside.push(value);
        Some(Line { work: line.work + 1, ..line })
    }

    fn counter(&mut self, phi: Value, ty: Type, sign: Option<Sign>) -> Option<Line> {
        let header = self.b.block_of(phi).filter(|&block| block == self.it.header)?;
        let latch = usize::from(self.b.preds(header)[1] == self.it.latch);
        let [start, next] = [1 - latch, latch].map(|position| self.b.resolve(self.b.arg(phi, position)));
        let is_step = self.b[next].op == Op::Add && self.b.arg(next, 0) == phi && self.keeps(next, sign);
        let step = is_step.then(|| self.b.resolve(self.b.arg(next, 1))).filter(|&step| self.is_invariant(step))?;
        Some(Line { start: self.widen(start, ty, sign), step: self.widen(step, ty, sign), work: 0 })
    }

    /// Whether the instruction promises not to wrap around in the way that the extension would notice.
    fn keeps(&self, inst: Value, sign: Option<Sign>) -> bool {
        sign.is_none_or(|sign| self.b[inst].flags.contains(if sign == Sign::Signed { Flags::NSW } else { Flags::NUW }))
    }

    fn widen(&mut self, value: Value, ty: Type, sign: Option<Sign>) -> Value {
        sign.map_or(value, |sign| self.b.resize(sign, ty, value))
    }
}
