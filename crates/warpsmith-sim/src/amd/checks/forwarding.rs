//! The hazards of RDNA 3 and 4, where results are forwarded between vector instructions without full interlocks.
//!
//! Distances here count vector instructions only. `s_delay_alu` affects speed alone, and is not checked.

use std::collections::VecDeque;
use std::rc::Rc;

use warpsmith_amdisa::{Class, Dependencies, Features, Flags, Generation, Opcode, Operand, Type, Unit};

use crate::FaultKind;
use crate::amd::step::{Registers, Step};
use crate::amd::{Outcome, fault};

/// A transcendental result is safe after this many vector instructions, or this many transcendental ones.
const TRANSCENDENTAL_REACH: usize = 6;
const TRANSCENDENTALS_IN_FLIGHT: usize = 2;
/// Partial forwarding needs fewer vector instructions than these between the two writes, and after the second.
const BETWEEN_WRITES: usize = 3;
const AFTER_SECOND_WRITE: usize = 5;
const REMEMBERED: usize = BETWEEN_WRITES + AFTER_SECOND_WRITE + 1;

#[derive(Default)]
pub struct Forwarding {
    /// The vector instructions whose results may be in flight, latest first, each with the `exec_writes` at its time.
    in_flight: VecDeque<(Rc<Step>, u64)>,
    /// How often scalar instructions have written exec.
    exec_writes: u64,
    /// The last vector instruction, and the last that was not `v_nop`.
    previous: Option<Rc<Step>>,
    previous_real: Option<Rc<Step>>,
    /// In a 64-lane wave, the SGPRs that a vector instruction may still be reading as a lane mask.
    masks: Registers,
    /// Those of them that a scalar instruction has overwritten since.
    overwritten_masks: Registers,
}

fn hazard(first: &Step, reason: &str, remedy: &str) -> Outcome {
    fault(FaultKind::Hazard, format!("{} {reason}: that takes {remedy} in between", first.mention()))
}

impl Forwarding {
    pub fn check(&mut self, step: &Rc<Step>) -> Outcome {
        let is_wide_gfx11 = step.gpu.wave_size() == 64 && step.gpu.generation == Generation::Gfx11;
        if is_wide_gfx11 {
            self.check_masks(step)?;
        }
        match step.info.unit {
            Unit::Vector => {
                self.check_neighbour(step)?;
                check_overlap(step)?;
                if step.gpu.has(Features::TRANSCENDENTAL_HAZARD) {
                    self.check_transcendental(step)?;
                }
                if is_wide_gfx11 {
                    self.check_partial_forwarding(step)?;
                }
                self.in_flight.push_front((Rc::clone(step), self.exec_writes));
                self.in_flight.truncate(REMEMBERED);
                self.previous = Some(Rc::clone(step));
                if step.inst.opcode != Opcode::V_NOP {
                    self.previous_real = Some(Rc::clone(step));
                }
            }
            // These wait for all vector results by themselves.
            Unit::VectorMemory | Unit::Lds => self.in_flight.clear(),
            _ if drains(step, Dependencies::VA_VDST) => self.in_flight.clear(),
            _ => self.exec_writes += u64::from(step.writes.contains(Operand::EXEC)),
        }
        Ok(())
    }

    fn check_neighbour(&self, step: &Step) -> Outcome {
        let permutes = step.info.name.starts_with("v_permlane");
        let indices = if step.info.has(Flags::SPARSE) { step.source(2) } else { Registers::default() };
        if let Some(first) = self.previous_real.as_ref().filter(|first| permutes && first.info.has(Flags::WRITES_EXEC))
        {
            return hazard(
                first,
                "writes exec just before this permutation",
                "a vector instruction other than `v_nop`",
            );
        }
        match &self.previous {
            Some(first)
                if first.info.has(Flags::MATRIX)
                    && step.info.has(Flags::MATRIX)
                    && first.writes.meets(&step.source(0).union(&step.source(1)).union(&indices)) =>
            {
                hazard(first, "writes a factor of this matrix product", "a vector instruction such as `v_nop`")
            }
            _ => Ok(()),
        }
    }

    fn check_transcendental(&self, step: &Step) -> Outcome {
        let near = self.in_flight.iter().take(TRANSCENDENTAL_REACH).map(|(first, _)| first);
        let mut unsafe_results =
            near.filter(|first| first.info.has(Flags::TRANSCENDENTAL)).take(TRANSCENDENTALS_IN_FLIGHT);
        match unsafe_results.find(|first| first.writes.meets(&step.reads)) {
            Some(first) => {
                hazard(first, "is transcendental, and this reads its result", "`s_waitcnt_depctr depctr_va_vdst(0)`")
            }
            None => Ok(()),
        }
    }

    /// Two sources, of which one was written before a scalar instruction changed exec, and the other after.
    fn check_partial_forwarding(&self, step: &Step) -> Outcome {
        let last_write = |register| self.in_flight.iter().position(|(first, _)| first.writes.contains(register));
        let writes: Vec<usize> = step.reads.vectors().iter().filter_map(last_write).collect();
        for &second in writes.iter().filter(|&&second| second < AFTER_SECOND_WRITE) {
            let straddles = |&&first: &&usize| {
                (second + 1..=second + BETWEEN_WRITES).contains(&first)
                    && self.in_flight[first].1 != self.in_flight[second].1
            };
            if let Some(&first) = writes.iter().find(straddles) {
                let reason = "writes one source of this under another exec than a second source has";
                return hazard(&self.in_flight[first].0, reason, "`s_waitcnt_depctr depctr_va_vdst(0)`");
            }
        }
        Ok(())
    }

    /// A scalar instruction overwrites what a vector one has read as its lane mask, and the new value is then read.
    fn check_masks(&mut self, step: &Step) -> Outcome {
        if drains(step, Dependencies::SA_SDST) {
            (self.masks, self.overwritten_masks) = Default::default();
        } else if matches!(step.info.unit, Unit::Scalar | Unit::Vector) && step.reads.meets(&self.overwritten_masks) {
            let message = "this reads an SGPR that a scalar instruction wrote just after its use as a lane mask: \
                           that takes `s_waitcnt_depctr depctr_sa_sdst(0)` in between";
            return fault(FaultKind::Hazard, message);
        } else if step.info.unit == Unit::Scalar {
            for register in step.writes.iter().filter(|&register| self.masks.contains(register)) {
                self.overwritten_masks = self.overwritten_masks.union(&Registers::of(register, 1));
            }
        } else if step.info.unit == Unit::Vector {
            if step.info.src.get(2).is_some_and(|param| param.ty == Type::Mask) && step.inst.src[2] != Operand::EXEC {
                self.masks = step.source(2);
            } else if step.inst.src.iter().chain(&step.inst.dst).any(|operand| operand.is(Class::SGPR | Class::LITERAL))
            {
                self.masks = Registers::default();
            }
        }
        Ok(())
    }
}

/// llc lets the result overlap the addend.
fn check_overlap(step: &Step) -> Outcome {
    let is_wide_mad = matches!(step.inst.opcode, Opcode::V_MAD_U64_U32 | Opcode::V_MAD_I64_I32);
    let is_overwritten = |factor: &Operand| (0..2).any(|word| *factor == step.inst.dst[0].plus(word));
    if is_wide_mad && step.gpu.has(Features::MAD_FORWARDING_BUG) && step.inst.src[..2].iter().any(is_overwritten) {
        return fault(
            FaultKind::Hazard,
            "on this GPU the result of a 64-bit multiply-add must not overlap its factors",
        );
    }
    Ok(())
}

pub fn drains(step: &Step, counter: Dependencies) -> bool {
    step.inst.opcode == Opcode::S_WAITCNT_DEPCTR && counter.is_drained_by(step.inst.imm as u16)
}
