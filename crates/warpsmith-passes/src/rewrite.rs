//! The walk on which most passes stand: visit each instruction, and then whatever was built in its place.

use std::convert::Infallible;

use warpsmith_ir::{Builder, Function, Op, Value};

/// Calls `visit` for each phi and instruction, definitions before uses, with the builder ahead of it.
///
/// The operands of an instruction are up to date, and it has been folded again if they changed. Those of a phi may be
/// stale until the walk ends. `visit` may build anything, control flow too, and replace or remove the instruction that
/// it was given. What it builds is visited next; so is that instruction again, if it is still there.
#[inline]
pub fn try_rewrite<E>(func: &mut Function, visit: impl FnMut(&mut Builder, Value) -> Result<(), E>) -> Result<(), E> {
    try_rewrite_some(func, |_| true, visit)
}

/// [`try_rewrite`] for a visitor that wants only some operations. The others cost far less.
#[inline]
pub fn try_rewrite_some<E>(
    func: &mut Function,
    is_wanted: impl Fn(Op) -> bool,
    mut visit: impl FnMut(&mut Builder, Value) -> Result<(), E>,
) -> Result<(), E> {
    let mut b = Builder::at_entry(func);
    let (mut finished, mut next) = (None, b.following(None));
    while let Some(inst) = next {
        let op = b[inst].op;
        let has_changed = !matches!(op, Op::Phi) && b.resolve_args(inst);
        if has_changed || is_wanted(op) {
            match op {
                Op::Phi => b.move_to_start(b.block_of(inst).expect("the walk stays inside blocks")),
                _ => b.move_before(inst),
            }
            if !(has_changed && b.refold(inst)) && is_wanted(op) {
                visit(&mut b, inst)?;
            }
            next = b.following(finished);
            if next != Some(inst) {
                continue;
            }
        }
        (finished, next) = (next, b.following(next));
    }
    func.resolve_phis();
    Ok(())
}

/// [`try_rewrite`] for a visitor that cannot fail.
#[inline]
pub fn rewrite(func: &mut Function, visit: impl FnMut(&mut Builder, Value)) {
    rewrite_some(func, |_| true, visit);
}

/// [`try_rewrite_some`] for a visitor that cannot fail.
#[inline]
pub fn rewrite_some(func: &mut Function, is_wanted: impl Fn(Op) -> bool, mut visit: impl FnMut(&mut Builder, Value)) {
    let Ok(()) = try_rewrite_some::<Infallible>(func, is_wanted, |b, inst| {
        visit(b, inst);
        Ok(())
    });
}

/// Carries out the replacements that are noted, and folds what they change.
pub fn refold_replaced(func: &mut Function) {
    rewrite_some(func, |_| false, |_, _| {});
}
