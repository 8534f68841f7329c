//! The fields of the memory formats.

use super::formats::gds_position;
use super::{Codec, Field};
use crate::{Features, Flags, Form, Format, Generation, Inst, Kind, Operand, Options, Type};

/// In the scalar base field of gfx9's global and scratch instructions: there is none.
const NO_SCALAR_BASE: u32 = 0x7f;
/// In the offset field of gfx7's scalar loads: the offset follows as a literal.
const LITERAL_OFFSET: u32 = 255;

const WIDE_POLICY: [(u32, Options); 5] =
    [(50, Options::SCOPE_SE), (51, Options::SCOPE_DEV), (52, Options::GLC), (53, Options::SLC), (54, Options::DLC)];

impl<const READ: bool> Codec<READ> {
    #[inline]
    pub(super) fn memory(&mut self, format: Format, inst: &mut Inst) {
        self.size = 8;
        match format {
            Format::Smem if self.gpu.generation < Generation::Gfx8 => self.smrd(inst),
            Format::Smem => self.smem(inst),
            Format::Ds => self.ds(inst),
            _ if self.gpu.generation == Generation::Gfx12 => self.wide(format, inst),
            Format::Mubuf | Format::Mtbuf => self.buffer(format, inst),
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
        let info = inst.opcode.info();
        let (offset, offset_register) = (Field(32, 21), Field(57, 7));
        if !info.dst.is_empty() {
            self.operand(Field(6, 7), &mut inst.dst[0]);
        }
        if info.src.is_empty() {
            return;
        }
        self.aligned(Field(0, 6), 1, &mut inst.src[0]);
        if self.gpu.generation >= Generation::Gfx10 {
            let (layout, offset): (&[_], _) = match self.gpu.generation {
                Generation::Gfx10 => (&[(14, Options::DLC), (16, Options::GLC)], offset),
                Generation::Gfx11 => (&[(13, Options::DLC), (14, Options::GLC)], offset),
                _ => (
                    &[(21, Options::SCOPE_SE), (22, Options::SCOPE_DEV), (23, Options::TH_NT), (24, Options::TH_HT)],
                    Field(32, 24),
                ),
            };
            self.options(layout, inst);
            self.bits.signed(offset, &mut inst.imm);
            if info.src.len() > 2 {
                self.prefetch_count(&mut inst.src[2]);
            }
            return self.optional(offset_register, Operand::NULL.code(self.gpu), &mut inst.src[1]);
        }
        self.bits.option(16, &mut inst.modifiers.options, Options::GLC);
        let has_register = inst.src[1] != Operand::NONE;
        if !self.condition(17, !has_register || inst.imm != 0) {
            return self.operand(Field(32, 7), &mut inst.src[1]);
        }
        self.bits.signed(offset, &mut inst.imm);
        if self.condition(14, has_register) {
            self.operand(offset_register, &mut inst.src[1]);
        }
    }

    fn prefetch_count(&mut self, operand: &mut Operand) {
        let mut count = if let Kind::Integer(count) = operand.kind() { count as u8 } else { 0 };
        self.bits.number(Field(6, 5), &mut count);
        *operand = Operand::ZERO.plus(count.into());
    }

    fn ds(&mut self, inst: &mut Inst) {
        let info = inst.opcode.info();
        self.bits.number(Field(0, 16), &mut inst.imm);
        self.bits.fixed(Field::bit(gds_position(self.gpu)), info.has(Flags::GDS).into());
        for (position, source) in [32, 40, 48].into_iter().zip(&mut inst.src).take(info.src.len()) {
            self.vgpr(position, source);
        }
        if !info.dst.is_empty() {
            self.vgpr(56, &mut inst.dst[0]);
        }
        if self.gpu.has(Features::UNIFIED_VGPRS) {
            let [_, first, second, ..] = &mut inst.src;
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
        if info.atomic.is_some() {
            options.contains(Options::GLC)
        } else {
            !info.dst.is_empty() && !options.contains(Options::LDS)
        }
    }

    fn buffer(&mut self, format: Format, inst: &mut Inst) {
        use Generation::*;
        let (offen, idxen, glc) = ((12, Options::OFFEN), (13, Options::IDXEN), (14, Options::GLC));
        let (late_slc, lds) = ((54, Options::SLC), (16, Options::LDS));
        let layout: &[_] = match (self.gpu.generation, format) {
            (Gfx6 | Gfx7, Format::Mubuf) => &[offen, idxen, glc, (15, Options::ADDR64), late_slc, lds],
            (Gfx6 | Gfx7, _) => &[offen, idxen, glc, (15, Options::ADDR64), late_slc],
            (Gfx10, Format::Mubuf) => &[offen, idxen, glc, (15, Options::DLC), late_slc, lds],
            (Gfx10, _) => &[offen, idxen, glc, (15, Options::DLC), late_slc],
            (Gfx11, _) => &[(12, Options::SLC), (13, Options::DLC), glc, (54, Options::OFFEN), (55, Options::IDXEN)],
            (_, Format::Mubuf) => &[offen, idxen, glc, (15, Options::SC1), (17, Options::SLC), lds],
            _ => &[offen, idxen, glc, (53, Options::SC1), late_slc],
        };
        let has_result = self.options(layout, inst);
        if inst.opcode.info().src.is_empty() {
            return;
        }
        if format == Format::Mtbuf {
            self.data_format(19, inst);
        }
        self.bits.number(Field(0, 12), &mut inst.imm);
        if inst.src_dwords(self.gpu, 0) > 0 {
            self.vgpr(32, &mut inst.src[0]);
        }
        self.data(inst, 40, has_result.then_some(40));
        self.aligned(Field(48, 5), 2, &mut inst.src[2]);
        self.operand(Field(56, 8), &mut inst.src[3]);
    }

    fn data_format(&mut self, position: u32, inst: &mut Inst) {
        let mut number = if let Form::Typed(number) = inst.form { number } else { 0 };
        self.bits.number(Field(position, 7), &mut number);
        inst.form = Form::Typed(number);
    }

    fn flat(&mut self, format: Format, inst: &mut Inst) {
        let generation = self.gpu.generation;
        let (glc, slc, lds) = ((16, Options::GLC), (17, Options::SLC), (13, Options::LDS));
        let layout: &[_] = match generation {
            Generation::Gfx11 => &[(13, Options::DLC), (14, Options::GLC), (15, Options::SLC)],
            Generation::Gfx10 => &[glc, slc, lds, (12, Options::DLC)],
            Generation::Gfx94 => &[glc, slc, (25, Options::SC1)],
            _ => &[glc, slc, lds, (25, Options::SC1)],
        };
        let has_result = self.options(layout, inst);
        self.bits.signed(Field(0, if generation == Generation::Gfx10 { 12 } else { 13 }), &mut inst.imm);
        self.data(inst, 40, has_result.then_some(56));
        let base = Field(48, 7);
        let no_base = if self.gpu.has(Features::NULL) { Operand::NULL.code(self.gpu) } else { NO_SCALAR_BASE };
        let has_vector = inst.src[0] != Operand::NONE;
        let has_vector = match generation {
            _ if format != Format::Scratch => true,
            Generation::Gfx11 => self.condition(55, has_vector),
            Generation::Gfx94 => self.condition(13, has_vector),
            // The VGPR counts where there is no SGPR, and gfx10 has a further code for neither.
            _ if READ => self.bits.get(base) == no_base,
            _ => has_vector,
        };
        if has_vector {
            self.vgpr(32, &mut inst.src[0]);
        }
        if format != Format::Flat || self.gpu.has(Features::NULL) {
            let neither = !has_vector && generation == Generation::Gfx10;
            self.optional(base, if neither { NO_SCALAR_BASE } else { no_base }, &mut inst.src[2]);
        }
    }

    /// gfx12 gives buffer and flat instructions three dwords, with most fields in common.
    fn wide(&mut self, format: Format, inst: &mut Inst) {
        self.size = 12;
        let (scalar, null) = (Field(0, 7), Operand::NULL.code(self.gpu));
        let has_result = self.options(&WIDE_POLICY, inst);
        self.bits.signed(Field(72, 24), &mut inst.imm);
        let has_vector = if format.is_buffer() {
            self.bits.option(62, &mut inst.modifiers.options, Options::OFFEN);
            self.bits.option(63, &mut inst.modifiers.options, Options::IDXEN);
            if format == Format::Mtbuf {
                self.data_format(55, inst)
            } else {
                self.bits.fixed(Field::bit(55), 1)
            }
            self.operand(Field(41, 7), &mut inst.src[2]);
            self.operand(scalar, &mut inst.src[3]);
            inst.src_dwords(self.gpu, 0) > 0
        } else {
            self.optional(scalar, null, &mut inst.src[2]);
            match format {
                Format::Scratch => self.condition(49, inst.src[0] != Operand::NONE),
                _ => !inst.opcode.info().src.is_empty(),
            }
        };
        if has_vector {
            self.vgpr(64, &mut inst.src[0]);
        }
        self.data(inst, if format.is_buffer() { 32 } else { 55 }, has_result.then_some(32));
    }

    /// The data and the result of a buffer or flat instruction.
    fn data(&mut self, inst: &mut Inst, data_position: u32, result_position: Option<u32>) {
        if inst.opcode.info().src.get(1).is_some_and(|param| param.ty != Type::Unused) {
            self.vgpr(data_position, &mut inst.src[1]);
        }
        if let Some(position) = result_position {
            self.vgpr(position, &mut inst.dst[0]);
        }
        if self.gpu.has(Features::UNIFIED_VGPRS) {
            self.accumulator_bit(55, [&mut inst.dst[0], &mut inst.src[1]]);
        }
    }
}
