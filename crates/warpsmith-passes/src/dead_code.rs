//! Removes the instructions on which no effect depends, cycles of phis included.

use warpsmith_ir::{Declarations, Effects, EntityRef, Function};

pub fn remove_dead_code(decls: &Declarations, func: &mut Function) {
    let mut is_live = vec![false; func.value_count()];
    let mut pending: Vec<_> = func.insts().filter(|&inst| decls.effects(&func[inst]) >= Effects::Pinned).collect();
    pending.iter().for_each(|inst| is_live[inst.index()] = true);
    while let Some(inst) = pending.pop() {
        for &arg in func.args(inst) {
            let definition = func.definition(arg);
            if !std::mem::replace(&mut is_live[definition.index()], true) {
                pending.push(definition);
            }
        }
    }
    func.retain(|_, inst| is_live[inst.index()]);
}
