//! Removes the instructions on which no effect depends, cycles of phis included.

use smallvec::SmallVec;
use warpsmith_ir::{Declarations, Effects, EntityRef, Function, Value, ValueList};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unseen,
    Unused,
    Live,
}

pub fn remove_dead_code(decls: &Declarations, func: &mut Function) {
    // Backwards, most uses come before their definitions. The others revive what seemed dead.
    let mut unused = SmallVec::<[Value; 64]>::new();
    let (mut states, mut pending) = (vec![State::Unseen; func.value_count()], ValueList::new());
    func.insts_backwards().for_each(|inst| {
        if states[inst.index()] != State::Live && decls.effects(&func[inst]) < Effects::Pinned {
            states[inst.index()] = State::Unused;
            return unused.push(inst);
        }
        states[inst.index()] = State::Live;
        let mut next = Some(inst);
        while let Some(user) = next {
            for definition in func.args(user).iter().map(|&arg| func.definition(arg)) {
                if std::mem::replace(&mut states[definition.index()], State::Live) == State::Unused {
                    pending.push(definition);
                }
            }
            next = pending.pop();
        }
    });
    unused.into_iter().filter(|inst| states[inst.index()] == State::Unused).for_each(|inst| func.remove(inst));
}
