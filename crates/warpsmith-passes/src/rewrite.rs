//! The walk on which most passes stand: visit each instruction, and then whatever was built in its place.

use std::convert::Infallible;

use warpsmith_ir::{Block, Builder, Function, Op, Value};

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
    while let Some(inst) = following(&b, finished) {
        if matches!(b[inst].op, Op::Phi) {
            b.move_to_start(b.block_of(inst).expect("the walk stays inside blocks"));
        } else {
            b.move_before(inst);
            if b.resolve_args(inst) && b.refold(inst) {
                continue;
            }
        }
        visit(&mut b, inst)?;
        if following(&b, finished) == Some(inst) {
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

#[inline]
fn following(func: &Function, inst: Option<Value>) -> Option<Value> {
    let start = |block: Block| func.first_phi(block).or(func.first_inst(block));
    let Some(inst) = inst else { return start(func.entry()) };
    func.next(inst).or_else(|| {
        let block = func.block_of(inst)?;
        if func[inst].op == Op::Phi { func.first_inst(block) } else { start(func.next_block(block)?) }
    })
}
