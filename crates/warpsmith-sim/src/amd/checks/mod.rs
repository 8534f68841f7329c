//! The rules that hardware does not enforce, checked on the path that a wave really takes.

mod clause;
mod declared;
mod forwarding;
mod matrix;
mod sgpr_reads;
mod wait_states;
mod waits;

use std::rc::Rc;

use warpsmith_amdisa::Generation;

use self::clause::Clause;
use self::declared::Declared;
use self::forwarding::Forwarding;
use self::sgpr_reads::SgprReads;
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
    sgpr_reads: SgprReads,
    clause: Option<Clause>,
}

impl Checks {
    pub fn new(dispatch: &Dispatch) -> Checks {
        Checks {
            declared: Declared::new(dispatch.gpu, dispatch.descriptor),
            waits: Waits::new(dispatch.gpu),
            wait_states: WaitStates::default(),
            forwarding: Forwarding::default(),
            sgpr_reads: SgprReads::default(),
            clause: dispatch.gpu.may_replay().then(Clause::default),
        }
    }

    /// Fails if the instruction may not issue now. Once it passes, all its registers exist.
    pub fn before(&mut self, step: &Rc<Step>) -> Outcome {
        self.declared.check(step)?;
        self.waits.check(step)?;
        if let Some(clause) = &mut self.clause {
            clause.check(step)?;
        }
        match step.gpu.generation {
            Generation::Gfx12 => self.forwarding.check(step).and_then(|()| self.sgpr_reads.check(step)),
            Generation::Gfx11 => self.forwarding.check(step),
            _ => self.wait_states.check(step),
        }
    }

    /// Notes that a memory instruction is under way.
    pub fn start_access(&mut self, step: &Rc<Step>, reached: Reached) -> Outcome {
        self.waits.start(step, reached)
    }
}
