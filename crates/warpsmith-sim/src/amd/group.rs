//! Work-groups: their waves' turns, the barrier between them, and the path of one instruction.

use std::rc::Rc;

use warpsmith_amdisa::{self as isa, Class, Opcode, Operand, Unit};

use super::checks::Checks;
use super::cycles::Timeline;
use super::dispatch::Dispatch;
use super::spaces::Spaces;
use super::step::{Step, Steps};
use super::wave::{State, Wave};
use super::{Incident, Outcome, access, fault, scalar, vector};
use crate::memory::Memory;
use crate::{Dim3, FaultKind, Stats};

/// The instructions that a wave issues before the next wave's turn, so that one that spins lets the others on.
const TURN: u64 = 4096;

struct Machine<'a> {
    dispatch: &'a Dispatch<'a>,
    spaces: Spaces<'a>,
    steps: Steps,
    stats: Stats,
    /// The instructions that this work-group has issued.
    issued: u64,
}

/// What follows one wave as it runs.
struct Observers {
    checks: Checks,
    timeline: Timeline,
}

pub fn run_grid<'a>(dispatch: &'a Dispatch<'a>, memory: Memory<'a>) -> Result<Stats, Incident> {
    let spaces = Spaces::new(dispatch, memory);
    let mut machine = Machine { dispatch, spaces, steps: Steps::default(), stats: Stats::default(), issued: 0 };
    let new_waves: Vec<_> = (0..dispatch.waves()).map(|index| dispatch.new_wave(index)).collect();
    dispatch.launch.groups().try_for_each(|group| machine.run_group(group, &new_waves))?;
    machine.stats.traffic = machine.spaces.traffic;
    Ok(machine.stats)
}

impl Machine<'_> {
    fn run_group(&mut self, group: Dim3, new_waves: &[Wave]) -> Result<(), Incident> {
        self.issued = 0;
        self.spaces.start_work_group();
        let observers = || Observers { checks: Checks::new(self.dispatch), timeline: Timeline::default() };
        let start = |wave: &Wave| (self.dispatch.place_wave(wave.clone(), group), observers());
        let mut waves: Vec<_> = new_waves.iter().map(start).collect();
        let mut most_signals = 0;
        while !waves.is_empty() {
            for (wave, observers) in &mut waves {
                wave.group_signals = most_signals;
                self.take_turn(group, wave, observers)?;
                most_signals = most_signals.max(wave.signals);
            }
            // A barrier does not wait for waves that have ended.
            waves.retain(|(wave, _)| wave.state != State::Ended);
            let completed = waves.iter().map(|(wave, _)| wave.signals).min();
            for (wave, _) in waves.iter_mut().filter(|(wave, _)| Some(wave.barrier_waits) <= completed) {
                wave.state = State::Running;
            }
        }
        Ok(())
    }

    fn take_turn(&mut self, group: Dim3, wave: &mut Wave, observers: &mut Observers) -> Result<(), Incident> {
        let (end, mut last) = (self.issued + TURN, None);
        while wave.state == State::Running && self.issued < end {
            let fetched = self.steps.fetch(wave.gpu, &self.dispatch.object.segments, wave.pc);
            // What cannot be fetched is blamed on the instruction that led there.
            if let Err(problem) = fetched.and_then(|step| self.issue(last.insert(step), wave, observers)) {
                let (address, instruction) = last.map_or((wave.pc, String::new()), |step| (step.address, step.text()));
                return Err(Incident {
                    problem,
                    group,
                    thread: wave.index * wave.size() + wave.lane,
                    address,
                    instruction,
                });
            }
        }
        Ok(())
    }

    fn issue(&mut self, step: &Rc<Step>, wave: &mut Wave, Observers { checks, timeline }: &mut Observers) -> Outcome {
        let (exec, limit) = (wave.exec(), self.dispatch.launch.step_limit);
        wave.lane = exec.trailing_zeros() as usize % 64;
        self.issued += 1;
        if self.issued > limit {
            return fault(FaultKind::StepLimit, format!("the work-group has not ended after {limit} instructions"));
        }
        let indexed = index_registers(step, wave)?;
        let step = indexed.as_ref().unwrap_or(step);
        checks.before(step)?;
        wave.pc += step.size;
        wave.clock += 1;
        self.stats.count(step.kind, exec.count_ones());
        match step.info.unit {
            Unit::Scalar if !step.returns_message() => scalar::execute(&step.inst, wave)?,
            Unit::Vector => vector::execute(step, wave)?,
            _ => {
                let reached = access::execute(step, wave, &mut self.spaces)?;
                checks.start_access(step, reached)?;
            }
        }
        self.stats.estimated_cycles += timeline.issue(step, wave.pc != step.address + step.size);
        Ok(())
    }
}

/// The instruction with m0 added to its registers, if it addresses them through m0.
fn index_registers(step: &Step, wave: &Wave) -> Outcome<Option<Rc<Step>>> {
    /// Under `s_set_gpr_idx_on`, m0 has the index in its low byte, and from this bit on which operands it applies to.
    const INDEXED_OPERANDS: u32 = 12;
    let m0 = wave.scalar(Operand::M0, 1);
    // Bits 0 to 2 stand for the sources, and bit 3 for the result.
    let (operands, offset) = match step.inst.opcode {
        Opcode::S_MOVRELS_B32 | Opcode::S_MOVRELS_B64 | Opcode::V_MOVRELS_B32 => (0b0001, m0),
        Opcode::S_MOVRELD_B32 | Opcode::S_MOVRELD_B64 | Opcode::V_MOVRELD_B32 => (0b1000, m0),
        Opcode::V_MOVRELSD_B32 => (0b1001, m0),
        _ if wave.indexes_vgprs && step.info.unit == Unit::Vector => (m0 >> INDEXED_OPERANDS & 0xf, m0 & 0xff),
        _ => return Ok(None),
    };
    let mut inst = step.inst;
    let file = if step.info.unit == Unit::Vector { Class::VGPR } else { Class::SGPR };
    let mut in_range = true;
    for (bit, operand) in inst.src[..3].iter_mut().chain(&mut inst.dst[..1]).enumerate() {
        if operands >> bit & 1 != 0 && operand.is(file) {
            *operand = Operand::from_index(operand.index().wrapping_add_signed(offset as i32 as isize));
            in_range &= operand.is(file);
        }
    }
    if !in_range || isa::check(wave.gpu, &inst).is_err() {
        return fault(FaultKind::UndeclaredRegister, format!("the index {} leads out of the registers", offset as i32));
    }
    Ok(Some(Rc::new(Step::new(wave.gpu, step.address, step.size, inst, None))))
}
