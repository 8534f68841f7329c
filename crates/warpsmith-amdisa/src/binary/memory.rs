//! The fields of the memory formats.

use super::{Codec, Field};
use crate::{Features, Format, Generation, Inst, Operand, Options, Type};

/// In the scalar base field of gfx9's global and scratch instructions: there is none.
const NO_SCALAR_BASE: u32 = 0x7f;
/// In the offset field of gfx7's scalar loads: the offset follows as a literal.
const LITERAL_OFFSET: u32 = 255;

impl<const READ: bool> Codec<READ> {
    #[inline]
    pub(super) fn memory(&mut self, format: Format, inst: &mut Inst) {
        self.size = 8;
        match format {
            Format::Smem if self.gpu.generation < Generation::Gfx8 => self.smrd(inst),
            Format::Smem => self.smem(inst),
            Format::Ds => self.ds(inst),
            Format::Mubuf => self.mubuf(inst),
            _ => self.flat(format, inst),
        }
    }

    /// An aligned tuple of SGPRs, whose lowest `dropped` bits are not stored.
    fn aligned(&mut self, field: Field, dropped: u32, operand: &mut Operand) {
        let mut code = operand.code(self.gpu) >> dropped;
        self.bits.number(field, &mut code);
        if READ {
            *operand = Operand::from_code(self.gpu, code << dropped);
        }
    }

    /// A scalar register, or the code `absent`.
    fn optional(&mut self, field: Field, absent: u32, operand: &mut Operand) {
        if if READ { self.bits.get(field) == absent } else { *operand == Operand::NONE } {
            self.bits.fixed(field, absent);
        } else {
            self.operand(field, operand);
        }
    }

    /// The bit at `position`, which is `value` when writing.
    fn condition(&mut self, position: u32, mut value: bool) -> bool {
        self.bits.number(Field::bit(position), &mut value);
        value
    }

    fn smrd(&mut self, inst: &mut Inst) {
        self.size = 4;
        let (info, offset) = (inst.opcode.info(), Field(0, 8));
        if !info.dst.is_empty() {
            self.operand(Field(15, 7), &mut inst.dst[0]);
        }
        if info.src.is_empty() {
            return;
        }
        self.aligned(Field(9, 6), 1, &mut inst.src[0]);
        let mut dwords = inst.imm / 4;
        if self.condition(8, inst.src[1] == Operand::NONE && dwords < 256) {
            self.bits.number(offset, &mut dwords);
        } else {
            self.optional(offset, LITERAL_OFFSET, &mut inst.src[1]);
            if inst.src[1] == Operand::NONE {
                self.trailing_dword(&mut dwords);
            }
        }
        inst.imm = dwords.wrapping_mul(4);
    }

    fn smem(&mut self, inst: &mut Inst) {
        let (info, options) = (inst.opcode.info(), &mut inst.modifiers.options);
        let (offset, offset_register) = (Field(32, 21), Field(57, 7));
        if !info.dst.is_empty() {
            self.operand(Field(6, 7), &mut inst.dst[0]);
        }
        if info.src.is_empty() {
            return;
        }
        self.aligned(Field(0, 6), 1, &mut inst.src[0]);
        if self.gpu.generation >= Generation::Gfx11 {
            self.bits.option(13, options, Options::DLC);
            self.bits.option(14, options, Options::GLC);
            self.bits.signed(offset, &mut inst.imm);
            return self.optional(offset_register, Operand::NULL.code(self.gpu), &mut inst.src[1]);
        }
        self.bits.option(16, options, Options::GLC);
        let has_register = inst.src[1] != Operand::NONE;
        if !self.condition(17, !has_register || inst.imm != 0) {
            return self.operand(Field(32, 7), &mut inst.src[1]);
        }
        self.bits.signed(offset, &mut inst.imm);
        if self.condition(14, has_register) {
            self.operand(offset_register, &mut inst.src[1]);
        }
    }

    fn ds(&mut self, inst: &mut Inst) {
        let info = inst.opcode.info();
        self.bits.number(Field(0, 16), &mut inst.imm);
        for (position, source) in [32, 40, 48].into_iter().zip(&mut inst.src).take(info.src.len()) {
            self.vgpr(position, source);
        }
        if !info.dst.is_empty() {
            self.vgpr(56, &mut inst.dst[0]);
        }
        if self.gpu.has(Features::AGPRS) {
            let [_, first, second, _] = &mut inst.src;
            self.accumulator_bit(25, [&mut inst.dst[0], first, second]);
        }
    }

    /// Transfers option bits. For an atomic, GLC says that it returns the old value: the result says whether it does.
    fn options(&mut self, layout: &[(u32, Options)], inst: &mut Inst) -> bool {
        let (info, options) = (inst.opcode.info(), &mut inst.modifiers.options);
        if info.atomic.is_some() {
            options.set(Options::GLC, inst.dst[0] != Operand::NONE);
        }
        layout.iter().for_each(|&(position, option)| self.bits.option(position, options, option));
        if info.atomic.is_some() { options.contains(Options::GLC) } else { !info.dst.is_empty() }
    }

    fn mubuf(&mut self, inst: &mut Inst) {
        let (offen, idxen, glc) = ((12, Options::OFFEN), (13, Options::IDXEN), (14, Options::GLC));
        let layout: &[_] = match self.gpu.generation {
            Generation::Gfx6 | Generation::Gfx7 => &[offen, idxen, glc, (15, Options::ADDR64), (54, Options::SLC)],
            Generation::Gfx8 | Generation::Gfx94 => &[offen, idxen, glc, (15, Options::SC1), (17, Options::SLC)],
            Generation::Gfx11 => {
                &[(12, Options::SLC), (13, Options::DLC), glc, (54, Options::OFFEN), (55, Options::IDXEN)]
            }
        };
        let has_result = self.options(layout, inst);
        if inst.opcode.info().src.is_empty() {
            return;
        }
        self.bits.number(Field(0, 12), &mut inst.imm);
        if inst.src_dwords(self.gpu, 0) > 0 {
            self.vgpr(32, &mut inst.src[0]);
        }
        self.data(inst, has_result.then_some(40));
        self.aligned(Field(48, 5), 2, &mut inst.src[2]);
        self.operand(Field(56, 8), &mut inst.src[3]);
    }

    fn flat(&mut self, format: Format, inst: &mut Inst) {
        let recent = self.gpu.generation >= Generation::Gfx11;
        let has_result = if recent {
            self.options(&[(13, Options::DLC), (14, Options::GLC), (15, Options::SLC)], inst)
        } else {
            self.options(&[(16, Options::GLC), (17, Options::SLC), (25, Options::SC1)], inst)
        };
        self.bits.signed(Field(0, 13), &mut inst.imm);
        if format != Format::Scratch || self.condition(if recent { 55 } else { 13 }, inst.src[0] != Operand::NONE) {
            self.vgpr(32, &mut inst.src[0]);
        }
        self.data(inst, has_result.then_some(56));
        if recent {
            self.optional(Field(48, 7), Operand::NULL.code(self.gpu), &mut inst.src[2]);
        } else if format != Format::Flat {
            self.optional(Field(48, 7), NO_SCALAR_BASE, &mut inst.src[2]);
        }
    }

    /// The data and the result of a buffer or flat instruction.
    fn data(&mut self, inst: &mut Inst, result_position: Option<u32>) {
        if inst.opcode.info().src.get(1).is_some_and(|param| param.ty != Type::Unused) {
            self.vgpr(40, &mut inst.src[1]);
        }
        if let Some(position) = result_position {
            self.vgpr(position, &mut inst.dst[0]);
        }
        if self.gpu.has(Features::AGPRS) {
            self.accumulator_bit(55, [&mut inst.dst[0], &mut inst.src[1]]);
        }
    }
}
