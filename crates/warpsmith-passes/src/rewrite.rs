//! The walk on which most passes stand: visit each instruction, and then whatever was built in its place.

use std::convert::Infallible;

use warpsmith_ir::{Builder, Function, Op, Value};

/// Calls `visit` for each phi and instruction, definitions before uses, with the builder ahead of it.
///
/// The operands of an instruction are up to date, and it has been folded again if they changed. Those of a phi may be
/// stale until the walk ends. `visit` may build anything, control flow too, and replace or remove the instruction that
/// it was given. What it builds is visited next; so is that instruction again, if it is still there.
#[inline]
pub fn try_rewrite<E>(
    func: &mut Function,
    mut visit: impl FnMut(&mut Builder, Value) -> Result<(), E>,
) -> Result<(), E> {
    let mut b = Builder::at_entry(func);
    let mut finished = None;
    while let Some(inst) = b.following(finished) {
        if matches!(b[inst].op, Op::Phi) {
            b.move_to_start(b.block_of(inst).expect("the walk stays inside blocks"));
        } else {
            b.move_before(inst);
            if b.resolve_args(inst) && b.refold(inst) {
                continue;
            }
        }
        visit(&mut b, inst)?;
        if b.following(finished) == Some(inst) {
            finished = Some(inst);
        }
    }
    func.resolve_phis();
    Ok(())
}

/// [`try_rewrite`] for a visitor that cannot fail.
#[inline]
pub fn rewrite(func: &mut Function, mut visit: impl FnMut(&mut Builder, Value)) {
    let Ok(()) = try_rewrite::<Infallible>(func, |b, inst| {
        visit(b, inst);
        Ok(())
    });
}
