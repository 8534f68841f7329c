//! Intrinsics. Their operands are checked as they are taken, since the module may declare them with any types.

use warpsmith_ir::{Error, IntCond, IntrinsicId, Result, Type, Value, ensure};

use super::Selector;
use super::rounds::Rounds;
use crate::abi::Inputs;
use crate::intrinsics::Native;
use crate::mir::{Operand, Traffic};

/// One call, and those of its operands that are yet to be taken.
pub(super) struct Call<'a> {
    pub inst: Value,
    pub id: IntrinsicId,
    pub rest: &'a [Value],
    /// The loop that it stands in, if lanes differ in an operand that must be scalar.
    pub rounds: Option<Rounds>,
}

impl<'a> Selector<'a> {
    pub(super) fn misuse(&self, call: &Call, problem: &str) -> Error {
        Error::new(self.func.loc(call.inst), format!("`{}` {problem}", self.cx.decls.intrinsics[call.id].name))
    }

    pub(super) fn require(&self, call: &Call, holds: bool) -> Result<()> {
        if holds { Ok(()) } else { Err(self.misuse(call, "is not supported with these operands or this result")) }
    }

    /// The next operands, which fill so many words. None of them is an `i1`.
    pub(super) fn take_words(&self, call: &mut Call<'a>, words: u16) -> Result<&'a [Value]> {
        let mut ends = call.rest.iter().take_while(|&&value| self.func.ty(value) != Type::I1).scan(0, |end, &value| {
            *end += self.width(value);
            Some(*end)
        });
        let last = ends.position(|end| end == words);
        self.require(call, last.is_some())?;
        Ok(call.rest.split_off(..=last.unwrap_or(0)).unwrap_or_default())
    }

    pub(super) fn take_one(&mut self, call: &mut Call<'a>, words: u16) -> Result<Operand> {
        let values = self.take_words(call, words)?;
        self.require(call, values.len() == 1).map(|()| self.value(values[0]))
    }

    pub(super) fn take_word(&self, call: &mut Call<'a>) -> Result<Value> {
        let word = self.take_words(call, 1)?[0];
        self.require(call, self.func.ty(word).bits() == 32).map(|()| word)
    }

    /// The next operand, a constant 0 or 1.
    pub(super) fn take_flag(&self, call: &mut Call<'a>) -> Result<u8> {
        self.take_immediate(call, 1).map(|flag| flag as u8)
    }

    pub(super) fn take_two_flags(&self, call: &mut Call<'a>) -> Result<u8> {
        Ok(self.take_flag(call)? | self.take_flag(call)? << 1)
    }

    pub(super) fn take_mask(&mut self, call: &mut Call<'a>) -> Result<Operand> {
        let mask = call.rest.split_off_first().filter(|&&value| self.func.ty(value) == Type::I1);
        mask.map(|&mask| self.value(mask)).ok_or_else(|| self.misuse(call, "takes an `i1` here"))
    }

    /// The next operand, a constant that is at most `most`.
    pub(super) fn take_immediate(&self, call: &mut Call<'a>, most: u32) -> Result<u32> {
        let bits = call.rest.split_off_first().and_then(|&value| self.func.constant_bits(value));
        let bits = bits.filter(|&bits| bits <= most.into()).map(|bits| bits as u32);
        bits.ok_or_else(|| self.misuse(call, &format!("needs a constant from 0 to {most} here")))
    }

    pub(super) fn result_words(&self, call: &Call) -> u16 {
        self.func.results(call.inst).map(|result| self.width(result)).fold(0, u16::saturating_add)
    }

    /// Shares out the words among the results.
    pub(super) fn give_words(&mut self, call: &Call, words: &[Operand]) -> Result<()> {
        let has_mask = self.func.results(call.inst).any(|result| self.func.ty(result) == Type::I1);
        self.require(call, usize::from(self.result_words(call)) == words.len() && !has_mask)?;
        let mut rest = words;
        for result in self.func.results(call.inst) {
            let value = match rest.split_off(..usize::from(self.width(result))).unwrap_or_default() {
                &[word] => word,
                words => self.gather(self.bank(result), words).into(),
            };
            self.define(result, value);
        }
        Ok(())
    }

    pub(super) fn give(&mut self, call: &Call, value: impl Into<Operand>, width: u16) -> Result<()> {
        let value = value.into();
        self.give_words(call, &(0..width).map(|index| value.at(index)).collect::<Vec<_>>())
    }

    pub(super) fn give_mask(&mut self, call: &Call, mask: Operand) -> Result<()> {
        self.require(call, self.func.result_types(call.inst)[..] == [Type::I1]).map(|()| self.define(call.inst, mask))
    }

    pub(super) fn native(&mut self, inst: Value, id: IntrinsicId) -> Result<()> {
        let call = &mut Call { inst, id, rest: self.func.args(inst), rounds: None };
        match self.cx.intrinsics[id] {
            Native::Input(input) => {
                ensure!(
                    self.start.is_some() || input != Inputs::ARGUMENTS,
                    self.func.loc(inst),
                    "only a kernel has a pointer to its arguments"
                );
                let regs = self.input(input);
                self.give(call, regs, regs.len)
            }
            Native::ItemId(axis) => {
                let id = self.item_id(axis);
                self.give(call, id, 1)
            }
            Native::WaveSize => self.give(call, Operand::word(self.gpu.wave_size()), 1),
            Native::PointsInto(space) => {
                let (pointer, aperture) = (self.take_one(call, 2)?, self.aperture(space));
                let mask = self.compare_integers(self.is_scalar(inst), IntCond::Eq, 1, pointer.at(1), aperture);
                self.give_mask(call, mask)
            }
            Native::Hint => return self.give_words(call, &[]).map(|()| self.wait(Traffic::empty())),
            Native::AwaitCopies => return self.give_words(call, &[]).map(|()| self.wait(Traffic::LOADS)),
            Native::Missing => Err(self.misuse(call, &format!("is not supported on {}", self.gpu.name))),
            Native::Barrier => self.give_words(call, &[]).map(|()| self.barrier()),
            Native::SignalFirst => self.signal_first(call),
            Native::Cycles => self.cycles(call),
            Native::WaveId => self.wave_id(call),
            Native::FloatMode => self.float_mode(call),
            Native::Rounding => self.rounding(call),
            Native::DebugTrap => self.debug_trap(call),
            Native::GridSize(offset) => self.grid_size(call, offset),
            Native::StaticLds if self.start.is_none() => Err(self.misuse(call, "is only supported in a kernel")),
            Native::StaticLds => self.give(call, Operand::word(self.lds.size), 1),
            Native::Direct(direct) => self.direct(call, direct),
            Native::WideProduct(opcodes) => {
                let args = [self.take_one(call, 1)?, self.take_one(call, 1)?];
                let halves = opcodes.map(|opcode| self.vector(opcode, &args));
                self.give_words(call, &halves)
            }
            Native::ClampedRoot => self.clamped_root(call),
            Native::DivisionScale => self.division_scale(call),
            Native::DivisionFinish => self.division_finish(call),
            Native::Matrix(opcode) => self.matrix(call, opcode),
            Native::MakeResource => self.make_resource(call),
            Native::Buffer(buffer) => self.buffer(call, buffer),
            Native::ScalarBufferLoad => self.scalar_buffer_load(call),
            Native::Access(opcode) => self.special_access(call, opcode),
            Native::LoadToLds => self.global_load_to_lds(call),
            other => self.across_lanes(call, other),
        }?;
        self.require(call, call.rest.is_empty())
    }
}
