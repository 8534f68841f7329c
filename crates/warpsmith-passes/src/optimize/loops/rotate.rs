//! Moves a loop's test from its top to its bottom, behind a copy that guards the entry.
//!
//! A round then takes one branch, and the body is sure to run once, which lets loads be hoisted.

use warpsmith_ir::{Builder, Declarations, Function, Op};

use super::Nest;
use crate::optimize::copy::Copier;
use crate::optimize::costs::{cost, is_convergent};
use crate::optimize::flow::has_few_preds;

const MOST_HEADER_COST: usize = 16;

/// Leaves phis to fold.
pub(in crate::optimize) fn rotate_loops(decls: &Declarations, func: &mut Function) {
    let Some(nest) = Nest::of(func) else { return };
    let mut rotations = Vec::new();
    for it in &nest.loops {
        let (header, targets) = (it.header, func.succs(it.header));
        let mut inside = targets.iter().filter(|&&target| nest.contains(it, target));
        // A body with other predecessors is an inner loop's header, which the two loops cannot share.
        let has_own_body =
            matches!((inside.next(), inside.next()), (Some(&body), None) if func.preds(body) == [header]);
        if func[func.terminator(header)].op == Op::Branch
            && func[func.terminator(it.latch)].op == Op::Jump
            && has_own_body
            && targets.iter().all(|&target| has_few_preds(func, target))
            && func.body(header).map(|inst| cost(func, inst)).sum::<usize>() <= MOST_HEADER_COST
            && !func.body(header).any(|inst| is_convergent(decls, func, inst))
        {
            rotations.push(it);
        }
    }
    let (mut copier, mut b) = (Copier::default(), Builder::at_entry(func));
    for it in rotations {
        copier.copy_onto_edge(&mut b, it.preheader, &[it.header]);
        let hint = b.unroll(it.latch);
        b.set_unroll(it.header, hint);
        b.set_unroll(it.latch, None);
    }
    copier.finish(func);
}
