//! A function as the instructions of `warpsmith-amdisa`, with the places that refer to labels and symbols.

use smallvec::SmallVec;
use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{self as isa, Dependencies, Generation, Gpu, Opcode, Type as Data};
use warpsmith_ir::{Declarations, Error, Hole, Loc, Result, SourceLine, Symbol};

use crate::abi::reserved;
use crate::finish::loses_scalar_writes;
use crate::mir::{Assembly, Code, HIGH_FROM_LOW, Inst, Label, Op, Operand, Regs, When};

/// What stands in an instruction's literal, or in its offset if it is a branch.
#[derive(Clone, Copy)]
pub(super) enum Reference {
    Branch(Label),
    Far(Label, Distance),
    Symbol(Symbol, Distance),
    /// A word of the scratch resource that a driver without HSA fills in.
    ScratchBase {
        is_high: bool,
    },
}

/// A word of the distance from the end of the `s_getpc_b64` that comes before.
#[derive(Clone, Copy)]
pub(super) struct Distance {
    pub is_high: bool,
    /// The bytes from there to this word.
    pub since_getpc: u8,
}

pub(super) trait Sink {
    /// For the instructions that follow.
    fn line(&mut self, line: Option<SourceLine>);
    fn inst(&mut self, inst: &isa::Inst, reference: Option<Reference>) -> Result<(), isa::Error>;
    fn pair(&mut self, x: &isa::Inst, y: &isa::Inst) -> Result<(), isa::Error>;
    fn label(&mut self, label: Label);
    fn assembly(&mut self, text: &[u8], loc: Loc) -> Result<()>;
    /// Branches to the end of the bytes that firmware skips when it preloads arguments.
    fn end_header(&mut self) -> Result<(), isa::Error>;
}

fn register(regs: Regs) -> isa::Operand {
    if regs.len == 0 { isa::Operand::NONE } else { isa::Operand::from_index(regs.first.index()) }
}

/// An operand that cannot be encoded becomes none, which the encoder refuses.
#[inline]
pub(crate) fn machine_inst(gpu: Gpu, opcode: Opcode, inst: &Inst) -> isa::Inst {
    let (info, mut out) =
        (opcode.info(), isa::Inst::new(opcode, &inst.defs.map(register)[..opcode.info().dst.len()], &[]));
    out.imm = inst.offset as u32;
    let mut first_literal = None;
    for ((source, &arg), param) in out.src.iter_mut().zip(&inst.args).zip(info.src) {
        *source = match arg.constant().and_then(|bits| isa::Operand::constant(gpu, param.ty, bits)) {
            Some((constant, literal)) if constant == isa::Operand::LITERAL || param.class == isa::Class::LITERAL => {
                out.imm = if param.class == isa::Class::LITERAL { arg.constant().unwrap_or(0) as u32 } else { literal };
                if *first_literal.get_or_insert(out.imm) == out.imm {
                    isa::Operand::LITERAL
                } else {
                    isa::Operand::NONE
                }
            }
            Some((inline, _)) => inline,
            None => arg.regs().map_or(isa::Operand::NONE, register),
        };
    }
    let modifiers = &mut out.modifiers;
    (modifiers.neg, modifiers.abs, modifiers.op_sel) = (inst.neg, inst.abs, inst.select);
    modifiers.options = isa::Options::from_bits_truncate(inst.bits.bits());
    if info.dst.first().is_some_and(|result| matches!(result.ty, Data::PkF16 | Data::PkF32))
        && info.name.starts_with("v_pk")
    {
        modifiers.neg_hi = inst.neg;
        modifiers.op_sel %= HIGH_FROM_LOW;
        modifiers.op_sel_hi &= !(inst.select / HIGH_FROM_LOW);
    }
    super::forms::place(gpu, inst, &mut out);
    out
}

pub(super) fn function(code: &Code, decls: &Declarations, gpu: Gpu, sink: &mut impl Sink) -> Result<()> {
    let (mut cursor, mut current) = (decls.lines.cursor(), decls.lines.at(code.loc));
    if !decls.lines.is_empty() {
        sink.line(current);
    }
    for issued in code.issued() {
        if issued[0].loc != Loc::default()
            && let Some(line) = cursor.at(issued[0].loc)
            && current.replace(line) != Some(line)
        {
            sink.line(current);
        }
        emit(code, decls, gpu, issued, sink)?;
    }
    Ok(())
}

/// Of one of [`Code::issued`].
#[inline]
pub(super) fn emit(code: &Code, decls: &Declarations, gpu: Gpu, issued: &[Inst], sink: &mut impl Sink) -> Result<()> {
    let inst = &issued[0];
    let plain = |opcode, result: Regs, args: &[isa::Operand]| isa::Inst::new(opcode, &[register(result)], args);
    let emitted = match inst.op {
        Op::Machine(opcode) if let [_, partner @ Inst { op: Op::Machine(other), .. }] = issued => {
            sink.pair(&machine_inst(gpu, opcode, inst), &machine_inst(gpu, *other, partner))
        }
        Op::Machine(opcode) => sink.inst(&machine_inst(gpu, opcode, inst), None),
        Op::Label(label) => {
            sink.label(label);
            Ok(())
        }
        Op::Branch(when, target) => {
            let opcode = match when {
                When::Always => S_BRANCH,
                When::Scc(bit) => [S_CBRANCH_SCC0, S_CBRANCH_SCC1][usize::from(bit)],
                When::Lanes(any) => [S_CBRANCH_EXECZ, S_CBRANCH_EXECNZ][usize::from(any)],
            };
            sink.inst(&plain(opcode, Regs::NONE, &[]), Some(Reference::Branch(target)))
        }
        Op::Address(target) => relative(gpu, inst.defs[0], sink, |word| Reference::Symbol(target, word)),
        Op::FarJump(target) => relative(gpu, reserved::SPARE, sink, |word| Reference::Far(target, word))
            .and_then(|()| sink.inst(&plain(S_SETPC_B64, Regs::NONE, &[register(reserved::SPARE)]), None)),
        Op::ScratchBase => [false, true].into_iter().try_for_each(|is_high| {
            let word = inst.defs[0].part(is_high.into(), 1);
            sink.inst(&plain(S_MOV_B32, word, &[isa::Operand::LITERAL]), Some(Reference::ScratchBase { is_high }))
        }),
        Op::EndOfHeader => sink.end_header(),
        Op::Assembly(index) => {
            let assembly = &code.assembly[index as usize];
            return sink.assembly(&fill_template(code, decls, assembly, index), assembly.loc);
        }
        op => unreachable!("{op:?} was lowered"),
    };
    emitted.map_err(|error| Error::new(code.loc, format!("internal error, in code for this function: {error}")))
}

/// An address, as its distance from the program counter.
fn relative(
    gpu: Gpu,
    result: Regs,
    sink: &mut impl Sink,
    reference: impl Fn(Distance) -> Reference,
) -> Result<(), isa::Error> {
    let [low, high] = [0, 1].map(|index| register(result.part(index, 1)));
    let wait = isa::Inst::new(S_WAITCNT_DEPCTR, &[], &[]).with_imm(Dependencies::SA_SDST.drain().into());
    let mut between = SmallVec::<[isa::Inst; 3]>::new();
    if loses_scalar_writes(gpu) {
        between.push(wait);
    }
    // RDNA 4 gives the 48 bits of the program counter without their sign.
    if gpu.generation >= Generation::Gfx12 {
        between.extend([isa::Inst::new(S_SEXT_I32_I16, &[high], &[high]), wait]);
    }
    sink.inst(&isa::Inst::new(S_GETPC_B64, &[low], &[]), None)?;
    between.iter().try_for_each(|inst| sink.inst(inst, None))?;
    let mut since_getpc = 4 * between.len() as u8 + 4;
    for (opcode, word, is_high) in [(S_ADD_U32, low, false), (S_ADDC_U32, high, true)] {
        if is_high && loses_scalar_writes(gpu) {
            sink.inst(&wait, None)?;
            since_getpc += 4;
        }
        let add = isa::Inst::new(opcode, &[word], &[word, isa::Operand::LITERAL]);
        sink.inst(&add, Some(reference(Distance { is_high, since_getpc })))?;
        since_getpc += 8;
    }
    Ok(())
}

fn fill_template(code: &Code, decls: &Declarations, assembly: &Assembly, index: u32) -> Vec<u8> {
    let (template, mut text, mut done) = (&decls.asms[assembly.id].template, Vec::new(), 0);
    for &(position, hole) in &template.holes {
        text.extend_from_slice(&template.text[std::mem::replace(&mut done, position as usize)..position as usize]);
        let number = match hole {
            Hole::Unique => i64::from(code.loc.0) << 24 | i64::from(index),
            Hole::Operand { index, modifier } => match assembly.operands[index as usize] {
                Operand::Regs(regs) => {
                    isa::print_operand(register(regs), regs.len as u8, &mut text);
                    continue;
                }
                constant if modifier == Some(b'n') => (constant.constant().unwrap_or(0) as i64).wrapping_neg(),
                constant => constant.constant().unwrap_or(0) as i64,
            },
        };
        text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
    text.extend_from_slice(&template.text[done..]);
    text
}
