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
        let is_live = |value: Value| states[value.index()] == State::Live;
        if !is_live(inst) && decls.effects(&func[inst]) < Effects::Pinned && !func.results(inst).any(is_live) {
            func.results(inst).chain([inst]).for_each(|result| states[result.index()] = State::Unused);
            return unused.push(inst);
        }
        let mut next = Some(inst);
        while let Some(user) = next {
            for &arg in func.args(user) {
                if std::mem::replace(&mut states[arg.index()], State::Live) == State::Unused {
                    let definition = func.definition(arg);
                    func.results(definition).for_each(|result| states[result.index()] = State::Live);
                    pending.push(definition);
                }
            }
            next = pending.pop();
        }
    });
    unused.into_iter().filter(|inst| states[inst.index()] == State::Unused).for_each(|inst| func.remove(inst));
}
