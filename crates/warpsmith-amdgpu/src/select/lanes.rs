//! The intrinsics that move values between lanes.

use std::ops::Range;

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{DppControl, Opcode, Type as Data};
use warpsmith_ir::{IntCond, Op, Result, Type};

use super::Selector;
use super::conditions::AND;
use super::natives::Call;
use crate::intrinsics::Native;
use crate::mir::{Bank, Bits, Inst, Operand, Regs};
use crate::output::{DPP_OF_EIGHT, DPP_ZERO_FILLS};

impl<'a> Selector<'a> {
    pub(super) fn across_lanes(&mut self, call: &mut Call<'a>, native: Native) -> Result<()> {
        let is_boolean = self.func.result_types(call.inst)[..] == [Type::I1];
        let width = if is_boolean { 1 } else { self.result_words(call) };
        let words = match native {
            Native::InverseBallot => {
                let bits = self.take_one(call, self.mask_width())?;
                let mask = self.in_bank(Bank::Scalar, self.mask_width(), bits);
                return self.give_mask(call, mask.into());
            }
            Native::Ballot => {
                let mask = self.take_mask(call)?;
                self.require(call, (1..=2).contains(&width))?;
                self.ballot(mask, 0..width)
            }
            Native::ActiveLanes(first, count) => self.ballot(Operand::ONES, first..first + count),
            Native::FirstLane => {
                let words = self.take_data(call, width)?;
                let first = |word: Operand| {
                    if word.is_in(Bank::Vector) { self.copied(Bank::Scalar, 1, word).into() } else { word }
                };
                words.into_iter().map(first).collect()
            }
            Native::ReadLane => {
                let (words, lane) = (self.take_data(call, width)?, self.take_lane(call)?);
                words.into_iter().map(|word| self.read_lane(word, lane)).collect()
            }
            Native::WriteLane => self.write_lane(call, width)?,
            Native::Shuffle => {
                let (words, lane) = (self.take_data(call, width)?, self.take_one(call, 1)?);
                let address = self.binary(Bank::Vector, Op::Shl, lane, Operand::word(2));
                words.into_iter().map(|word| self.permute_back(address, word)).collect()
            }
            Native::Dpp { takes_old } => self.dpp(call, width, takes_old)?,
            Native::Dpp8 => {
                let (words, lanes) = (self.take_data(call, width)?, self.take_immediate(call, (1 << 24) - 1)?);
                let model = Inst::machine(V_MOV_B32, &[], &[]).at(lanes as i32 | i32::from(DPP_OF_EIGHT) << 24);
                self.for_each_word(model.with(Bits::DPP), &words, None)
            }
            // The instruction does nothing in a wave of 32 lanes.
            Native::SwapHalves if self.gpu.wave_size() == 32 => self.take_data(call, width)?,
            Native::SwapHalves => {
                let words = self.take_data(call, width)?;
                self.for_each_word(Inst::machine(V_PERMLANE64_B32, &[], &[]), &words, None)
            }
            Native::PermuteRows(opcode) => self.permute_rows(call, width, opcode)?,
            Native::SwapLanes(opcode) => self.swap_lanes(call, opcode)?,
            _ => unreachable!("the other intrinsics stay within a lane, or have been expanded"),
        };
        if is_boolean && words.len() == 1 {
            let mask = self.compare_integers(self.is_scalar(call.inst), IntCond::Ne, 1, words[0], Operand::ZERO);
            return self.give_mask(call, mask);
        }
        self.give_words(call, &words)
    }

    /// The next operands as so many words, where an `i1` is a word of 0 or 1.
    pub(super) fn take_data(&mut self, call: &mut Call<'a>, width: u16) -> Result<Vec<Operand>> {
        if width == 1 && call.rest.first().is_some_and(|&value| self.func.ty(value) == Type::I1) {
            return self.take_mask(call).map(|mask| vec![self.blend(mask, Operand::word(1), Operand::ZERO)]);
        }
        self.take_words(call, width).map(|values| self.words(values))
    }

    fn take_lane(&mut self, call: &mut Call<'a>) -> Result<Operand> {
        let lane = self.take_one(call, 1)?;
        Ok(lane.constant().map_or(lane, |lane| Operand::word(lane as u32 % self.gpu.wave_size())))
    }

    /// What the lanes that get no new value keep: `None` if that is undefined.
    fn take_old(&mut self, call: &mut Call<'a>, width: u16) -> Result<Option<Vec<Operand>>> {
        let values = self.take_words(call, width)?;
        Ok(values.iter().any(|&value| self.func[value].op != Op::Undef).then(|| self.words(values)))
    }

    pub(super) fn scalar_or_inline(&mut self, word: Operand) -> Operand {
        let is_inline = word.constant().is_some_and(|bits| self.is_inline(Data::B32, bits));
        if is_inline { word } else { self.in_bank(Bank::Scalar, 1, word).into() }
    }

    fn ballot(&mut self, mask: Operand, words: Range<u16>) -> Vec<Operand> {
        let bits = Operand::from(self.mask_op(AND, mask, self.exec()));
        words.map(|index| if index < self.mask_width() { bits.at(index) } else { Operand::ZERO }).collect()
    }

    fn read_lane(&mut self, word: Operand, lane: Operand) -> Operand {
        if !word.is_in(Bank::Vector) {
            return word;
        }
        let (lane, result) = (self.scalar_or_inline(lane), self.code.new_regs(Bank::Scalar, 1));
        self.push(Inst::machine(V_READLANE_B32, &[result], &[word, lane]));
        result.into()
    }

    fn write_lane(&mut self, call: &mut Call<'a>, width: u16) -> Result<Vec<Operand>> {
        let (words, lane, old) = (self.take_data(call, width)?, self.take_lane(call)?, self.take_data(call, width)?);
        let write = |(word, old)| {
            let (word, mut lane) = (self.scalar_or_inline(word), self.scalar_or_inline(lane));
            let result = self.copied(Bank::Vector, 1, old);
            // m0 is the only second register that the older constant bus carries.
            if self.bus_load(&[word, lane]) > V_WRITELANE_B32.constant_bus_limit(self.gpu).into() {
                self.set_m0(std::mem::replace(&mut lane, Regs::M0.into()));
            }
            self.push(Inst::machine(V_WRITELANE_B32, &[result], &[word, lane, Operand::None, result.into()]));
            result.into()
        };
        Ok(words.into_iter().zip(old).map(write).collect())
    }

    fn permute_back(&mut self, address: Operand, word: Operand) -> Operand {
        let args = [address, word].map(|arg| self.in_bank(Bank::Vector, 1, arg).into());
        let result = self.code.new_regs(Bank::Vector, 1);
        self.push(Inst::machine(DS_BPERMUTE_B32, &[result], &args));
        result.into()
    }

    /// Both operands are results too.
    fn swap_lanes(&mut self, call: &mut Call<'a>, opcode: Opcode) -> Result<Vec<Operand>> {
        let both = [self.take_one(call, 1)?, self.take_one(call, 1)?].map(|word| self.copied(Bank::Vector, 1, word));
        let select = self.take_two_flags(call)?;
        self.push(Inst {
            select,
            ..Inst::machine(opcode, &both, &[both[1].into(), Operand::None, Operand::None, both[0].into()])
        });
        Ok(both.map(Operand::from).to_vec())
    }

    /// Runs `model` on each word as its first operand, over the old value if there is one.
    fn for_each_word(&mut self, model: Inst, words: &[Operand], old: Option<Vec<Operand>>) -> Vec<Operand> {
        let mut results = Vec::new();
        for (index, &word) in words.iter().enumerate() {
            let mut inst = model;
            inst.args[0] = self.in_bank(Bank::Vector, 1, word).into();
            inst.defs[0] = self.code.new_regs(Bank::Vector, 1);
            if let Some(old) = &old {
                self.copy(inst.defs[0], old[index]);
                inst.args[3] = inst.defs[0].into();
            }
            self.push(inst);
            if model.bits.contains(Bits::PURE) {
                self.note_producer(inst.defs[0]);
            }
            results.push(inst.defs[0].into());
        }
        results
    }

    fn dpp(&mut self, call: &mut Call<'a>, width: u16, takes_old: bool) -> Result<Vec<Operand>> {
        let old = if takes_old { self.take_old(call, width)? } else { None };
        let (words, control) = (self.take_data(call, width)?, self.take_immediate(call, u16::MAX.into())?);
        self.require(call, DppControl::unpack(self.gpu, control as u16).is_some())?;
        let (rows, banks, zero_fills) = (
            self.take_immediate(call, u32::MAX)? & 15,
            self.take_immediate(call, u32::MAX)? & 15,
            self.take_flag(call)?,
        );
        let fields = i32::from_le_bytes([
            control as u8,
            (control >> 8) as u8,
            (rows << 4 | banks) as u8,
            zero_fills * DPP_ZERO_FILLS,
        ]);
        let model = Inst::machine(V_MOV_B32, &[], &[]).at(fields).with(Bits::DPP);
        Ok(match (rows, banks, zero_fills) {
            (15, 15, 1) => self.for_each_word(model.with(Bits::PURE), &words, None),
            _ => self.for_each_word(model, &words, if takes_old { old } else { Some(words.clone()) }),
        })
    }

    fn permute_rows(&mut self, call: &mut Call<'a>, width: u16, opcode: Opcode) -> Result<Vec<Operand>> {
        let (old, words) = (self.take_old(call, width)?, self.take_data(call, width)?);
        let [low, high] = [self.take_one(call, 1)?, self.take_one(call, 1)?].map(|lanes| self.scalar_or_inline(lanes));
        let select = self.take_two_flags(call)?;
        Ok(self.for_each_word(Inst { select, ..Inst::machine(opcode, &[], &[Operand::None, low, high]) }, &words, old))
    }
}
