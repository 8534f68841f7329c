//! Lanes that leave a loop at different times each see the values of their own last round.
//!
//! Every such value is read outside its loop through a divergent `Freeze` that stands behind its definition. A back end
//! makes that a copy which changes only the active lanes.

use rustc_hash::FxHashMap;
use warpsmith_ir::analysis::{Loops, Uniformity, Variance};
use warpsmith_ir::{Block, Flags, Function, Op, Value};

/// Gives each copy, and the preheader of the outermost loop through which it must last.
pub fn close_loops(func: &mut Function, loops: &Loops, uniformity: &mut Uniformity) -> Vec<(Value, Block)> {
    if !uniformity.has_scattering_loop() {
        return Vec::new();
    }
    let mut escapes = Vec::new();
    for block in func.blocks() {
        for inst in func.phis(block).chain(func.body(block)) {
            for (index, &arg) in func.args(inst).iter().enumerate() {
                let user = if func[inst].op == Op::Phi { func.preds(block)[index] } else { block };
                escapes.extend(uniformity.scattering_loop(func, loops, arg, user).map(|header| (inst, index, header)));
            }
        }
    }
    let (mut copies, mut known) = (Vec::new(), FxHashMap::default());
    for (user, index, header) in escapes {
        let value = func.arg(user, index);
        func.args_mut(user)[index] = *known.entry((value, header)).or_insert_with(|| {
            let inst = func.definition(value);
            let home = func.block_of(inst).expect("the value is defined in a loop");
            let copy = func.create(Op::Freeze, func.ty(value), Flags::NONE, &[value], func.loc(inst));
            func.insert(copy, home, if func[inst].op == Op::Phi { func.first_inst(home) } else { func.next(inst) });
            uniformity.set(copy, Variance::Divergent);
            copies.push((copy, loops.preheader(header)));
            copy
        });
    }
    copies
}
