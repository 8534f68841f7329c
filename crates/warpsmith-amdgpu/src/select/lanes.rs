//! The intrinsics that move values between lanes, matrix products among them.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{DppControl, Opcode, Type as Data};
use warpsmith_ir::{Op, Result};

use super::Selector;
use super::conditions::AND;
use super::natives::Call;
use crate::intrinsics::Native;
use crate::mir::{Bank, Bits, Inst, Operand, Regs};

impl<'a> Selector<'a> {
    pub(super) fn across_lanes(&mut self, call: &mut Call<'a>, native: Native) -> Result<()> {
        let width = self.result_words(call);
        let words = match native {
            Native::Matrix(opcode) => return self.matrix(call, opcode),
            Native::Ballot => self.ballot(call)?,
            Native::FirstLane => self.take_data(call, width)?,
            Native::ReadLane => {
                let (words, lane) = (self.take_data(call, width)?, self.take_one(call, 1)?);
                let lane = lane.constant().map_or(lane, |lane| Operand::word(lane as u32 % self.gpu.wave_size()));
                words.into_iter().map(|word| self.read_lane(word, lane)).collect()
            }
            Native::Swizzle => {
                let (word, pattern) = (self.take_one(call, 1)?, self.take_immediate(call, u16::MAX.into())?);
                vec![self.through_crossbar(DS_SWIZZLE_B32, &[word], pattern)]
            }
            Native::Permute(opcode) => {
                let args = [self.take_one(call, 1)?, self.take_one(call, 1)?];
                vec![self.through_crossbar(opcode, &args, 0)]
            }
            Native::Dpp { takes_old } => self.dpp(call, width, takes_old)?,
            Native::PermuteRows(opcode) => self.permute_rows(call, width, opcode)?,
            _ => unreachable!("the other intrinsics stay within a lane"),
        };
        self.give_words(call, &words)
    }

    fn take_data(&mut self, call: &mut Call<'a>, width: u16) -> Result<Vec<Operand>> {
        self.take_words(call, width).map(|values| self.words(values))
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

    fn ballot(&mut self, call: &mut Call<'a>) -> Result<Vec<Operand>> {
        let (mask, width) = (self.take_mask(call)?, self.result_words(call));
        self.require(call, (self.mask_width()..=2).contains(&width))?;
        let bits = Operand::from(self.mask_op(AND, mask, self.exec()));
        Ok((0..width).map(|index| if index < self.mask_width() { bits.at(index) } else { Operand::ZERO }).collect())
    }

    fn read_lane(&mut self, word: Operand, lane: Operand) -> Operand {
        if !word.is_in(Bank::Vector) {
            return word;
        }
        let (lane, result) = (self.scalar_or_inline(lane), self.code.new_regs(Bank::Scalar, 1));
        self.push(Inst::machine(V_READLANE_B32, &[result], &[word, lane]));
        result.into()
    }

    fn through_crossbar(&mut self, opcode: Opcode, args: &[Operand], offset: u32) -> Operand {
        let args: Vec<Operand> = args.iter().map(|&arg| self.in_bank(Bank::Vector, 1, arg).into()).collect();
        let result = self.code.new_regs(Bank::Vector, 1);
        self.push(Inst::machine(opcode, &[result], &args).at(offset as i32));
        result.into()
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
            results.push(inst.defs[0].into());
        }
        results
    }

    fn dpp(&mut self, call: &mut Call<'a>, width: u16, takes_old: bool) -> Result<Vec<Operand>> {
        let old = if takes_old { self.take_old(call, width)? } else { None };
        let (words, control) = (self.take_data(call, width)?, self.take_immediate(call, u16::MAX.into())?);
        self.require(call, DppControl::unpack(self.gpu, control as u16).is_some())?;
        let (rows, banks, zero_fills) =
            (self.take_immediate(call, 15)?, self.take_immediate(call, 15)?, self.take_immediate(call, 1)?);
        let fields =
            i32::from_le_bytes([control as u8, (control >> 8) as u8, (rows << 4 | banks) as u8, zero_fills as u8]);
        let old = if takes_old { old } else { Some(words.clone()) };
        Ok(self.for_each_word(Inst::machine(V_MOV_B32, &[], &[]).at(fields).with(Bits::DPP), &words, old))
    }

    fn permute_rows(&mut self, call: &mut Call<'a>, width: u16, opcode: Opcode) -> Result<Vec<Operand>> {
        let (old, words) = (self.take_old(call, width)?, self.take_data(call, width)?);
        let [low, high] = [self.take_one(call, 1)?, self.take_one(call, 1)?].map(|lanes| self.scalar_or_inline(lanes));
        let select = (self.take_immediate(call, 1)? | self.take_immediate(call, 1)? << 1) as u8;
        Ok(self.for_each_word(Inst { select, ..Inst::machine(opcode, &[], &[Operand::None, low, high]) }, &words, old))
    }

    fn matrix(&mut self, call: &mut Call<'a>, opcode: Opcode) -> Result<()> {
        let (info, mut inst) = (opcode.info(), Inst::machine(opcode, &[], &[]));
        let has_signs = info.name.contains("_iu");
        for index in 0..2 {
            inst.neg |= if has_signs { (self.take_immediate(call, 1)? as u8) << index } else { 0 };
            let words = self.take_data(call, info.src[index].ty.dwords(self.gpu).into())?;
            inst.args[index] = self.factor(&words).into();
        }
        let width = info.dst[0].ty.dwords(self.gpu).into();
        let (addend, result) = (self.take_data(call, width)?, self.code.new_regs(Bank::Vector, width));
        if info.passes > 0 {
            let [cbsz, abid, blgp] =
                [self.take_immediate(call, 7)?, self.take_immediate(call, 15)?, self.take_immediate(call, 7)?];
            inst.offset = i32::from_le_bytes([cbsz as u8, abid as u8, blgp as u8, 0]);
        } else if has_signs {
            inst.bits.set(Bits::CLAMP, self.take_immediate(call, 1)? == 1);
        }
        // The result is the addend's registers or none of the operands'.
        inst.defs[0] = result;
        if addend.iter().all(|&word| word == Operand::ZERO) {
            (inst.args[2], inst.bits) = (Operand::ZERO, inst.bits | Bits::EARLY);
        } else {
            self.fill(result, &addend);
            inst.args[2] = result.into();
        }
        self.push(inst);
        self.give(call, result, width)
    }

    /// The tuple for a matrix operand, which its neighbours are likely to need too.
    fn factor(&mut self, words: &[Operand]) -> Regs {
        if let Some((_, regs)) = self.factors.iter().find(|(known, _)| known == words) {
            return *regs;
        }
        let regs = self.gather(Bank::Vector, words);
        self.factors.truncate(63);
        self.factors.insert(0, (words.to_vec(), regs));
        regs
    }
}
