//! The rules that hardware does not enforce, checked on the path that a wave really takes.

mod clause;
mod declared;
mod forwarding;
mod wait_states;
mod waits;

use std::rc::Rc;

use warpsmith_amdisa::Generation;

use self::clause::Clause;
use self::declared::Declared;
use self::forwarding::Forwarding;
use self::wait_states::WaitStates;
use self::waits::Waits;
use super::Outcome;
use super::access::Reached;
use super::dispatch::Dispatch;
use super::step::Step;

/// What the checks remember of one wave.
pub struct Checks {
    declared: Declared,
    waits: Waits,
    wait_states: WaitStates,
    forwarding: Forwarding,
    clause: Option<Clause>,
}

impl Checks {
    pub fn new(dispatch: &Dispatch) -> Checks {
        Checks {
            declared: Declared::new(dispatch.gpu, dispatch.descriptor),
            waits: Waits::new(dispatch.gpu),
            wait_states: WaitStates::default(),
            forwarding: Forwarding::default(),
            clause: dispatch.object.xnack.then(Clause::default),
        }
    }

    /// Fails if the instruction may not issue now. Once it passes, all its registers exist.
    pub fn before(&mut self, step: &Rc<Step>) -> Outcome {
        self.declared.check(step)?;
        self.waits.check(step)?;
        if let Some(clause) = &mut self.clause {
            clause.check(step)?;
        }
        if step.gpu.generation < Generation::Gfx11 { self.wait_states.check(step) } else { self.forwarding.check(step) }
    }

    /// Notes that a memory instruction is under way.
    pub fn start_access(&mut self, step: &Rc<Step>, reached: Reached) -> Outcome {
        self.waits.start(step, reached)
    }
}
