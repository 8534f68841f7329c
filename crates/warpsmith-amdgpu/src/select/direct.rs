//! Selects an intrinsic that is one instruction, as the letters of [`Direct::operands`] say.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{self as isa, Class, Features, Flags, Modifiers, Opcode, Type as Data, Unit, WaitCounts};
use warpsmith_ir::{Op, Result, Type};

use super::Selector;
use super::natives::Call;
use crate::intrinsics::Direct;
use crate::mir::{Bank, Bits, Inst, Operand, Regs};

/// The message that asks for the time.
const GET_REAL_TIME: i32 = 131;

/// An instruction whose operands are being taken.
struct Draft {
    opcode: Opcode,
    inst: Inst,
    old: Option<Operand>,
    m0: Option<Operand>,
}

impl<'a> Selector<'a> {
    pub(super) fn direct(&mut self, call: &mut Call<'a>, Direct { opcode, operands }: Direct) -> Result<()> {
        let mut draft = Draft { opcode, inst: Inst::machine(opcode, &[], &[]), old: None, m0: None };
        operands.bytes().try_for_each(|letter| self.take_letter(call, letter, &mut draft))?;
        let (info, mut inst) = (opcode.info(), draft.inst);
        if let Some(result) = info.dst.first() {
            let bank = if result.class == Class::SGPR { Bank::Scalar } else { Bank::Vector };
            inst.defs[0] = self.code.new_regs(bank, result.ty.dwords(self.gpu).into());
        }
        if let Some(old) = draft.old {
            self.copy(inst.defs[0], old);
            inst.args[3] = inst.defs[0].into();
        }
        if inst.select != 0 && info.has(Flags::EIGHT_BIT) {
            inst.args[0] = self.in_bank(Bank::Vector, 1, inst.args[0]).into();
        }
        // These write a part of their result before they have read all of their sources.
        let is_gradual = info.src.iter().any(|param| param.ty.dwords(self.gpu) > 2) || info.name.contains("qsad");
        inst.bits.set(Bits::EARLY, is_gradual && info.unit == Unit::Vector);
        draft.m0.inspect(|&value| self.set_m0(value));
        if info.unit == Unit::Vector {
            self.push_vector(inst, opcode)
        } else {
            self.push(inst)
        }
        self.wait_behind(opcode);
        match info.dst.first() {
            Some(result) if result.ty == Data::Mask => self.give_mask(call, inst.defs[0].into()),
            _ => self.give(call, inst.defs[0], inst.defs[0].len),
        }
    }

    fn take_letter(&mut self, call: &mut Call<'a>, letter: u8, draft: &mut Draft) -> Result<()> {
        let (info, inst) = (draft.opcode.info(), &mut draft.inst);
        let keeps_half = info.has(Flags::TIED) && info.dst[0].ty.is_16_bit();
        match letter {
            b'0'..=b'2' if usize::from(letter - b'0') < info.src.len() => {
                self.take_source(call, draft.opcode, (letter - b'0').into(), inst)?;
            }
            b't' if info.has(Flags::TIED) => draft.old = Some(self.take_one(call, 1)?),
            b'm' => draft.m0 = Some(self.take_one(call, 1)?),
            b'g' => {
                let resource = self.take_one(call, 1)?;
                draft.m0 = Some(self.binary(Bank::Scalar, Op::Shl, resource, Operand::word(16)));
            }
            b'i' => inst.offset = self.take_instruction_immediate(call, draft.opcode)?,
            b'k' => inst.offset = (self.take_immediate(call, u32::MAX)? & 0xff) as i32,
            b'a' | b'b' => inst.neg |= self.take_flag(call)? << (letter - b'a'),
            b'c' => inst.bits.set(Bits::CLAMP, self.take_flag(call)? == 1),
            b'y' if info.has(Flags::SOURCE_BYTE | Flags::RESULT_BYTE) => {
                inst.select |= isa::Inst::byte_selector(draft.opcode, self.take_immediate(call, 3)? as u8);
            }
            b'w' if info.src[0].ty == Data::B16 => inst.select |= self.take_flag(call)?,
            b'h' if keeps_half => inst.select |= self.take_flag(call)? * Modifiers::DST_HIGH,
            b'f' => inst.select |= self.take_flag(call)?,
            b'z' => inst.select |= self.take_flag(call)? << 1,
            b'-' => _ = self.take_flag(call)?,
            b's' => inst.neg = 0b11,
            b'n' => inst.args[info.src.len() - 1] = Operand::ZERO,
            b'r' => inst.offset = GET_REAL_TIME,
            _ => {}
        }
        Ok(())
    }

    fn take_instruction_immediate(&self, call: &mut Call<'a>, opcode: Opcode) -> Result<i32> {
        Ok(match opcode {
            S_SENDMSG_RTN_B32 | S_SENDMSG_RTN_B64 => self.take_immediate(call, 254)?,
            S_BUFFER_PREFETCH_DATA => {
                self.take_immediate(call, *self.gpu.offset_range(isa::Format::Smem).end() as u32)?
            }
            // As llc does, since callers pass -1 for all ones.
            _ => self.take_immediate(call, u32::MAX)? & 0xffff,
        } as i32)
    }

    fn take_source(&mut self, call: &mut Call<'a>, opcode: Opcode, index: usize, inst: &mut Inst) -> Result<()> {
        let (info, param) = (opcode.info(), opcode.info().src[index]);
        let width = param.ty.dwords(self.gpu).into();
        let values = self.take_words(call, width)?;
        self.require(call, Direct::reads(param.ty, self.func.ty(values[0])))?;
        let takes_signs = opcode.abilities(self.gpu).contains(isa::Abilities::ABS) && !info.has(Flags::DOT);
        let source = match *values {
            [value] if takes_signs && matches!(param.ty, Data::F16 | Data::F32 | Data::F64) => {
                let modified = self.with_modifiers(opcode, &[value]);
                (inst.neg, inst.abs) = (inst.neg | modified.neg << index, inst.abs | modified.abs << index);
                modified.args[0]
            }
            [value] => self.value(value),
            _ => {
                let words = self.words(values);
                self.gather(if param.class.contains(Class::VGPR) { Bank::Vector } else { Bank::Scalar }, &words).into()
            }
        };
        // The GPUs differ in how a constant fills these.
        let is_packed = matches!(param.ty, Data::PkB16 | Data::PkF16 | Data::PkBf16 | Data::Bf16 | Data::B16);
        inst.args[index] = match param.class {
            _ if opcode == S_BARRIER_SIGNAL => {
                let is_inline = source.constant().is_some_and(|bits| self.is_inline(Data::B32, bits));
                self.require(call, is_inline).map(|()| source)?
            }
            Class::ANY if is_packed && source.constant().is_some() => self.in_bank(Bank::Scalar, 1, source).into(),
            Class::ANY => source,
            // Its one register must be even on gfx90a.
            _ if info.has(Flags::GDS) => self.gather(Bank::Vector, &[source.at(0); 2]).part(0, 1).into(),
            class if class.contains(Class::VGPR) => self.in_bank(Bank::Vector, width, source).into(),
            _ => self.in_bank(Bank::Scalar, width, source).into(),
        };
        Ok(())
    }

    /// For the next instruction. The value must be the same in all lanes.
    pub(super) fn set_m0(&mut self, value: Operand) {
        let value = if value.is_in(Bank::Vector) { self.in_bank(Bank::Scalar, 1, value).into() } else { value };
        self.copy(Regs::M0, value);
    }

    /// The waits that do not follow from an instruction's unit and registers.
    fn wait_behind(&mut self, opcode: Opcode) {
        let counts = match opcode {
            S_SENDMSG_RTN_B32 | S_SENDMSG_RTN_B64 if self.gpu.has(Features::SPLIT_COUNTERS) => {
                return self.push(Inst::immediate(S_WAIT_KMCNT, 0));
            }
            S_SENDMSG_RTN_B32 | S_SENDMSG_RTN_B64 => WaitCounts { lgkm: 0, ..WaitCounts::NONE },
            _ if opcode.info().has(Flags::GDS) => WaitCounts::ALL,
            _ => return,
        };
        self.push(Inst::immediate(S_WAITCNT, counts.pack(self.gpu).into()));
    }

    /// One of two instructions, for `float` and for `double`, by the first result.
    fn by_precision(&self, call: &Call, opcodes: [Opcode; 2]) -> Result<Opcode> {
        let ty = self.func.ty(call.inst);
        self.require(call, matches!(ty, Type::F32 | Type::F64)).map(|()| opcodes[usize::from(ty == Type::F64)])
    }

    /// The next operand in vector registers, if it has the width of the first result.
    fn take_like_result(&mut self, call: &mut Call<'a>) -> Result<Operand> {
        let width = self.width(call.inst);
        self.take_one(call, width).map(|operand| self.in_bank(Bank::Vector, width, operand).into())
    }

    pub(super) fn clamped_root(&mut self, call: &mut Call<'a>) -> Result<()> {
        let (opcode, ty) = (self.by_precision(call, [V_RSQ_F32, V_RSQ_F64])?, self.func.ty(call.inst));
        let mut root = self.take_like_result(call).map(|x| self.vector(opcode, &[x]))?;
        for (limit, opcodes) in [(f64::INFINITY, [V_MIN_F32, V_MIN_F64]), (f64::NEG_INFINITY, [V_MAX_F32, V_MAX_F64])] {
            let largest = Operand::bits(ty.encode_float(limit) as u64 - 1);
            root = self.vector(self.by_precision(call, opcodes)?, &[root, largest]);
        }
        self.give(call, root, self.width(call.inst))
    }

    pub(super) fn division_scale(&mut self, call: &mut Call<'a>) -> Result<()> {
        let opcode = self.by_precision(call, [V_DIV_SCALE_F32, V_DIV_SCALE_F64])?;
        let (dividend, divisor) = (self.take_like_result(call)?, self.take_like_result(call)?);
        let chosen = if self.take_flag(call)? == 1 { dividend } else { divisor };
        self.require(call, self.func.result_types(call.inst)[1..] == [Type::I1])?;
        let scaled = self.vector(opcode, &[chosen, divisor, dividend]);
        let flag = self.copied(Bank::Scalar, self.mask_width(), self.vcc().into());
        self.func.results(call.inst).zip([scaled, flag.into()]).for_each(|(result, home)| self.define(result, home));
        Ok(())
    }

    pub(super) fn division_finish(&mut self, call: &mut Call<'a>) -> Result<()> {
        let (opcode, vcc) = (self.by_precision(call, [V_DIV_FMAS_F32, V_DIV_FMAS_F64])?, self.vcc());
        let args =
            [self.take_like_result(call)?, self.take_like_result(call)?, self.take_like_result(call)?, vcc.into()];
        self.take_mask(call).map(|is_scaled| self.copy(vcc, is_scaled))?;
        let quotient = self.vector(opcode, &args);
        self.give(call, quotient, self.width(call.inst))
    }
}
