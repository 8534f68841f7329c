//! The fields of the scalar ALU formats.

use super::{Codec, Field};
use crate::{Class, Form, Format, Immediate, Inst, Opcode, Operand};

const SOURCES: [Field; 2] = [Field(0, 8), Field(8, 8)];
const DESTINATION: Field = Field(16, 7);
const IMMEDIATE: Field = Field(0, 16);

impl<const READ: bool> Codec<READ> {
    #[inline]
    pub(super) fn scalar(&mut self, format: Format, inst: &mut Inst) {
        let info = inst.opcode.info();
        if !info.dst.is_empty() {
            self.operand(DESTINATION, &mut inst.dst[0]);
        }
        match format {
            Format::Sopk if inst.opcode == Opcode::S_SETREG_IMM32_B32 => {
                let mut register = if let Form::Setreg(register) = inst.form { register } else { 0 };
                self.bits.number(IMMEDIATE, &mut register);
                (inst.form, inst.src[0]) = (Form::Setreg(register), Operand::LITERAL);
            }
            Format::Sopk | Format::Sopp => {
                if !info.src.is_empty() {
                    self.operand(DESTINATION, &mut inst.src[0]);
                }
                match info.immediate {
                    Some(Immediate::Branch) => self.bits.signed(IMMEDIATE, &mut inst.imm),
                    Some(_) => self.bits.number(IMMEDIATE, &mut inst.imm),
                    None => {}
                }
            }
            _ => {
                let mut fields = SOURCES.into_iter();
                for (param, source) in info.src.iter().zip(&mut inst.src) {
                    if param.class == Class::LITERAL {
                        *source = Operand::LITERAL;
                    } else if let Some(field) = fields.next() {
                        self.operand(field, source);
                    }
                }
                // An immediate takes the first source field that is free.
                if let Some(field) = info.immediate.and(fields.next()) {
                    self.bits.number(field, &mut inst.imm);
                }
            }
        }
    }
}
