//! The fields of the vector ALU formats, and of the SDWA and DPP dwords that follow them.

use super::formats::SCALE_PREFIX;
use super::{Codec, Field, to_agpr};
use crate::check::comparison_result;
use crate::{
    Class, Dpp, DppControl, Features, Flags, Form, Format, Generation, Inst, Kind, Modifiers, Operand, Options, Param,
    Sdwa, Type,
};

pub(super) const DUAL_OPCODES: [Field; 2] = [Field(22, 4), Field(17, 5)];
const LONG_SOURCES: [Field; 3] = [Field(32, 9), Field(41, 9), Field(50, 9)];
const LONG_NEG: Field = Field(61, 3);

/// Codes in the first source field which say that another dword follows, and holds that source.
const DPP8: u32 = 233;
const DPP8_FETCH_INACTIVE: u32 = 234;
const SDWA: u32 = 249;
const DPP: u32 = 250;

impl<const READ: bool> Codec<READ> {
    #[inline]
    pub(super) fn vector(&mut self, format: Format, inst: &mut Inst) {
        match format {
            Format::Vop3 => self.vop3(inst),
            Format::Vop3p => self.vop3p(inst),
            _ => self.short(format, inst),
        }
        if READ {
            let info = inst.opcode.info();
            for (operand, param) in inst.dst.iter_mut().zip(info.dst).chain(inst.src.iter_mut().zip(info.src)) {
                if param.class == Class::AGPR {
                    to_agpr(operand);
                }
            }
        }
    }

    #[inline]
    fn short(&mut self, format: Format, inst: &mut Inst) {
        let info = inst.opcode.info();
        if READ {
            self.imply_operands(format, inst);
        }
        if let Some(&param) = info.dst.first().filter(|_| format != Format::Vopc) {
            self.register(17, param, &mut inst.dst[0]);
            self.half(17, param, &mut inst.dst[0], &mut inst.modifiers, Modifiers::DST_HIGH);
        }
        if format != Format::Vop1 {
            let second = second_source(inst);
            self.register(9, info.src[second], &mut inst.src[second]);
            self.half(9, info.src[second], &mut inst.src[second], &mut inst.modifiers, 1 << second);
        }
        if let Some(&param) = info.src.first() {
            let position = self.first_source(Field(0, 9), format, inst);
            self.half(position, param, &mut inst.src[0], &mut inst.modifiers, 1);
        }
    }

    /// Fills in the operands that the 32-bit formats have no field for.
    fn imply_operands(&self, format: Format, inst: &mut Inst) {
        let info = inst.opcode.info();
        for (operand, param) in inst.dst.iter_mut().zip(info.dst).chain(inst.src.iter_mut().zip(info.src)) {
            if param.ty == Type::Mask {
                *operand = if format == Format::Vopc { comparison_result(self.gpu, info) } else { Operand::VCC };
            } else if param.class == Class::LITERAL {
                *operand = Operand::LITERAL;
            }
        }
    }

    /// Eight bits for a VGPR, or for a scalar operand where the opcode has one there.
    #[inline(always)]
    fn register(&mut self, position: u32, param: Param, operand: &mut Operand) {
        if param.class.intersects(Class::VECTOR) {
            self.vgpr(position, operand);
        } else {
            self.operand(Field(position, 8), operand);
        }
    }

    /// In the 32-bit formats, the top bit of a 16-bit operand's register number selects the half.
    #[inline(always)]
    fn half(&mut self, position: u32, param: Param, operand: &mut Operand, modifiers: &mut Modifiers, bit: u8) {
        if let Kind::Vgpr(number) = operand.kind()
            && param.ty.is_16_bit()
            && self.gpu.has(Features::TRUE16)
        {
            self.bits.part(Field::bit(position + 7), &mut modifiers.op_sel, bit.trailing_zeros());
            *operand = Operand::vgpr(number % 128);
        }
    }

    /// The first source, with the dword that it may announce. Returns the position of its register number.
    #[inline(always)]
    fn first_source(&mut self, field: Field, format: Format, inst: &mut Inst) -> u32 {
        if READ {
            inst.form = match self.bits.get(field) {
                SDWA if format.is_short_vector() => Form::Sdwa(Sdwa::default()),
                DPP => Form::Dpp(Dpp::new(DppControl::RowMirror)),
                code @ (DPP8 | DPP8_FETCH_INACTIVE) => Form::Dpp8 { lanes: [0; 3], fetch_inactive: code != DPP8 },
                _ => Form::Shortest,
            };
        }
        let (start, mut form) = (8 * self.size as u32, inst.form);
        let code = match &mut form {
            Form::Sdwa(sdwa) => {
                self.sdwa(format, sdwa, inst);
                SDWA
            }
            Form::Dpp(dpp) => {
                self.dpp(start, dpp, inst);
                DPP
            }
            Form::Dpp8 { lanes, fetch_inactive } => {
                self.vgpr(start, &mut inst.src[0]);
                (1..).zip(lanes).for_each(|(byte, lanes)| self.bits.number(Field(start + 8 * byte, 8), lanes));
                if *fetch_inactive { DPP8_FETCH_INACTIVE } else { DPP8 }
            }
            _ => {
                self.operand(field, &mut inst.src[0]);
                return field.0;
            }
        };
        self.bits.fixed(field, code);
        inst.form = form;
        self.size += 4;
        start
    }

    fn sdwa(&mut self, format: Format, sdwa: &mut Sdwa, inst: &mut Inst) {
        let modifiers = &mut inst.modifiers;
        if format != Format::Vopc {
            self.bits.number(Field(40, 3), &mut sdwa.dst);
            if !inst.opcode.info().has(Flags::EIGHT_BIT) {
                self.bits.number(Field(43, 2), &mut sdwa.unused);
            }
            self.bits.option(45, &mut modifiers.options, Options::CLAMP);
            self.bits.number(Field(46, 2), &mut modifiers.omod);
        } else {
            let mut named = inst.dst[0] != comparison_result(self.gpu, inst.opcode.info());
            self.bits.number(Field::bit(47), &mut named);
            if named {
                self.operand(Field(40, 7), &mut inst.dst[0]);
            }
        }
        let sources = if format == Format::Vop1 { 1 } else { 2 };
        for (index, (number, start)) in (0..sources).zip([(32, 48), (9, 56)]) {
            let source = &mut inst.src[index as usize];
            let mut scalar = !source.is(Class::VGPR);
            self.bits.number(Field::bit(start + 7), &mut scalar);
            if scalar {
                self.operand(Field(number, 8), source);
            } else {
                self.vgpr(number, source);
            }
            self.bits.number(Field(start, 3), &mut sdwa.src[index as usize]);
            self.bits.part(Field::bit(start + 3), &mut sdwa.sext, index);
            self.bits.part(Field::bit(start + 4), &mut modifiers.neg, index);
            self.bits.part(Field::bit(start + 5), &mut modifiers.abs, index);
        }
    }

    fn dpp(&mut self, start: u32, dpp: &mut Dpp, inst: &mut Inst) {
        self.vgpr(start, &mut inst.src[0]);
        self.bits.number(Field(start + 8, 9), &mut dpp.control);
        self.bits.number(Field::bit(start + 18), &mut dpp.fetch_inactive);
        self.bits.number(Field::bit(start + 19), &mut dpp.bound_ctrl);
        self.bits.number(Field(start + 24, 4), &mut dpp.bank_mask);
        self.bits.number(Field(start + 28, 4), &mut dpp.row_mask);
        // VOP3 keeps the signs in its own fields.
        for index in (0..2).filter(|_| start == 32) {
            self.bits.part(Field::bit(52 + 2 * index), &mut inst.modifiers.neg, index);
            self.bits.part(Field::bit(53 + 2 * index), &mut inst.modifiers.abs, index);
        }
    }

    /// The first result and the sources, which VOP3 and VOP3P keep in the same places.
    #[inline(always)]
    fn long_operands(&mut self, inst: &mut Inst) {
        let info = inst.opcode.info();
        self.size = 8;
        if let Some(&param) = info.dst.first() {
            self.register(0, param, &mut inst.dst[0]);
        }
        if !info.src.is_empty() {
            self.first_source(LONG_SOURCES[0], Format::Vop3, inst);
        }
        for (&field, source) in LONG_SOURCES.iter().zip(&mut inst.src).take(info.src.len()).skip(1) {
            self.operand(field, source);
        }
    }

    fn vop3(&mut self, inst: &mut Inst) {
        self.long_operands(inst);
        let (info, modifiers) = (inst.opcode.info(), &mut inst.modifiers);
        if info.has(Flags::TRUTH_TABLE) {
            // The table takes the place of the modifiers for floats.
            let mut table = if let Form::TruthTable(table) = inst.form { table } else { 0 };
            for (field, first) in [(LONG_NEG, 0), (Field(8, 3), 3), (Field(59, 2), 6)] {
                self.bits.part(field, &mut table, first);
            }
            inst.form = Form::TruthTable(table);
            return self.bits.number(Field(11, 4), &mut modifiers.op_sel);
        }
        let early = self.gpu.generation < Generation::Gfx8;
        if info.dst.len() == 2 {
            self.operand(Field(8, 7), &mut inst.dst[1]);
        } else {
            self.bits.number(Field(8, 3), &mut modifiers.abs);
            if early {
                self.bits.option(11, &mut modifiers.options, Options::CLAMP);
            } else {
                self.bits.number(Field(11, 4), &mut modifiers.op_sel);
            }
        }
        if !early {
            self.bits.option(15, &mut modifiers.options, Options::CLAMP);
        }
        self.bits.number(Field(59, 2), &mut modifiers.omod);
        self.bits.number(LONG_NEG, &mut modifiers.neg);
    }

    fn vop3p(&mut self, inst: &mut Inst) {
        self.long_operands(inst);
        let info = inst.opcode.info();
        if info.passes > 0 {
            return self.mfma(inst);
        }
        let modifiers = &mut inst.modifiers;
        // The bits of missing sources are set.
        modifiers.op_sel_hi |= 0b111 << info.src.len() & 0b111;
        self.bits.number(Field(8, 3), if info.has(Flags::MIXED) { &mut modifiers.abs } else { &mut modifiers.neg_hi });
        self.bits.number(Field(11, 3), &mut modifiers.op_sel);
        self.bits.part(Field::bit(14), &mut modifiers.op_sel_hi, 2);
        self.bits.option(15, &mut modifiers.options, Options::CLAMP);
        self.bits.part(Field(59, 2), &mut modifiers.op_sel_hi, 0);
        self.bits.number(LONG_NEG, &mut modifiers.neg);
    }

    fn mfma(&mut self, inst: &mut Inst) {
        let (info, [mut cbsz, mut abid, mut blgp]) = (inst.opcode.info(), inst.swizzles());
        self.bits.number(Field(8, 3), &mut cbsz);
        if info.has(Flags::SCALED) {
            self.bits.fixed(Field(11, 4), 1);
        } else {
            self.bits.number(Field(11, 4), &mut abid);
        }
        self.bits.number(Field(61, 3), &mut blgp);
        if cbsz | abid | blgp != 0 {
            inst.form = Form::Mfma { cbsz, abid, blgp };
        }
        let [a, b, c, ..] = &mut inst.src;
        if !self.gpu.has(Features::UNIFIED_VGPRS) {
            [&mut inst.dst[0], c].into_iter().for_each(to_agpr);
        } else if info.has(Flags::SPARSE) {
            self.accumulator_bit(15, [&mut inst.dst[0]]);
        } else {
            self.accumulator_bit(15, [&mut inst.dst[0], c]);
        }
        self.accumulator_bit(59, [a]);
        self.accumulator_bit(60, [b]);
    }

    /// The prefix of a scaled MFMA instruction.
    pub(super) fn scales(&mut self, inst: &mut Inst) {
        self.size = 16;
        self.bits.fixed(SCALE_PREFIX.0, SCALE_PREFIX.1);
        self.operand(LONG_SOURCES[0], &mut inst.src[3]);
        self.operand(LONG_SOURCES[1], &mut inst.src[4]);
        self.bits.number(Field(11, 2), &mut inst.modifiers.op_sel);
        self.bits.number(Field(59, 2), &mut inst.modifiers.op_sel_hi);
    }

    pub(super) fn dual(&mut self, x: &mut Inst, y: &mut Inst) {
        self.size = 8;
        self.vgpr(56, &mut x.dst[0]);
        // The second result's lowest bit is the opposite of the first's.
        let mut pair = y.dst[0].index() as u8 >> 1;
        self.bits.number(Field(49, 7), &mut pair);
        y.dst[0] = Operand::vgpr(u16::from(pair << 1) | !x.dst[0].index() as u16 & 1);
        for (start, inst) in [(0, &mut *x), (32, &mut *y)] {
            self.imply_operands(Format::Vop2, inst);
            self.operand(Field(start, 9), &mut inst.src[0]);
            if inst.opcode.info().src.len() > 1 {
                self.vgpr(start + 9, &mut inst.src[second_source(inst)]);
            }
        }
        for inst in [x, y].into_iter().filter(|inst| inst.has_literal()) {
            self.size = 8;
            self.trailing_dword(&mut inst.imm);
        }
    }
}

/// Which source the second field of VOP2 holds: `v_fmamk_*` has its literal before it.
#[inline]
fn second_source(inst: &Inst) -> usize {
    if inst.opcode.info().src[1].class == Class::LITERAL { 2 } else { 1 }
}
