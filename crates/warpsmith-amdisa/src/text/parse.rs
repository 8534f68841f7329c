//! Parses assembly text: labels, mnemonics and operands.

use half::{bf16, f16};

use super::scanner::{Number, Parsed, Scanner};
use super::*;
use crate::check::{check_pair, comparison_result};
use crate::{Class, Dpp, Error, Form, Inst, Modifiers, Param, ParseError, Sdwa, Unused, check};

/// A piece of assembly text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statement<'a> {
    Label(&'a str),
    Inst(Inst),
    /// A branch whose offset is still to be filled in, and the label that it names.
    Branch(Inst, &'a str),
    Dual(Inst, Inst),
}

/// The statements of `text`, each with its line. Every instruction is legal on `gpu`. Directives are refused.
pub fn parse(gpu: Gpu, text: &str) -> Result<Vec<(usize, Statement<'_>)>, ParseError> {
    let mut statements = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let mut scanner = Scanner::new(line, index + 1);
        while !scanner.is_done() {
            statements.push((scanner.line_number(), statement(gpu, &mut scanner)?));
        }
    }
    Ok(statements)
}

fn statement<'a>(gpu: Gpu, scanner: &mut Scanner<'a>) -> Parsed<Statement<'a>> {
    let start = *scanner;
    let word = scanner.word();
    if !word.is_empty() && scanner.eat(":") {
        return Ok(Statement::Label(word));
    }
    *scanner = start;
    let located = |error: Error| start.error(error.to_string());
    let (inst, target) = instruction(gpu, scanner)?;
    let statement = if word.starts_with("v_dual_") {
        scanner.expect("::")?;
        let (partner, _) = instruction(gpu, scanner)?;
        check_pair(gpu, &inst, &partner).or_else(located)?;
        Statement::Dual(inst, partner)
    } else {
        check(gpu, &inst).map(drop).or_else(located)?;
        target.map_or(Statement::Inst(inst), |label| Statement::Branch(inst, label))
    };
    if scanner.is_done() { Ok(statement) } else { scanner.error("expected the end of the line") }
}

fn instruction<'a>(gpu: Gpu, scanner: &mut Scanner<'a>) -> Parsed<(Inst, Option<&'a str>)> {
    let start = *scanner;
    let word = scanner.word();
    let lowercase = word.to_ascii_lowercase().replacen("v_dual_", "v_", 1);
    let sdwa = Form::Sdwa(Sdwa { unused: Unused::Preserve, ..Sdwa::default() });
    let dpp = Form::Dpp(Dpp { control: u16::MAX, ..Dpp::new(DppControl::RowMirror) });
    let suffixes = [("_e64_dpp", dpp), ("_dpp", dpp), ("_sdwa", sdwa), ("_e64", Form::Long), ("_e32", Form::Shortest)];
    let suffixed = suffixes.into_iter().find_map(|(suffix, form)| Some((lowercase.strip_suffix(suffix)?, form)));
    let (name, form) = suffixed.unwrap_or((&lowercase, Form::Shortest));
    let Some((opcode, encoding)) = Opcode::named(gpu, name).and_then(|opcode| Some((opcode, opcode.encoding(gpu)?)))
    else {
        return start.error(format!("`{word}` is not an instruction that is supported on {}", gpu.name));
    };
    let format = encoding.format;
    let form = if form == Form::Long && !format.is_short_vector() { Form::Shortest } else { form };
    let form = match format {
        Format::Mtbuf => Form::Typed(USUAL_DATA_FORMAT),
        _ if opcode.info().has(Flags::TRUTH_TABLE) => Form::TruthTable(0),
        _ => form,
    };
    let inst = Inst::new(opcode, &[], &[]).with_form(form);
    let mut parser = Parser { gpu, scanner: *scanner, inst, format, widths: [None; 5], target: None };
    parser.operands()?;
    parser.modifiers()?;
    parser.finish(start)?;
    *scanner = parser.scanner;
    Ok((parser.inst, parser.target))
}

pub(super) struct Parser<'a> {
    pub gpu: Gpu,
    pub scanner: Scanner<'a>,
    pub inst: Inst,
    pub format: Format,
    /// How many registers each source was written with, which only the modifiers can confirm.
    widths: [Option<u8>; 5],
    pub target: Option<&'a str>,
}

/// A register operand as it was written.
struct Register {
    first: Operand,
    /// `None` for names that fit any width.
    dwords: Option<u8>,
    high: bool,
}

impl Parser<'_> {
    fn operands(&mut self) -> Parsed<()> {
        let (opcode, info) = (self.inst.opcode, self.inst.opcode.info());
        let mut ahead = self.scanner;
        let mut words = std::iter::from_fn(|| (!ahead.is_done()).then(|| ahead.word_or_character()));
        let returns = match info.atomic {
            Some(_) => words.any(|word| matches!(word, "glc" | "sc0") || word.ends_with("_RETURN")),
            None => info.unit != Unit::VectorMemory || !words.any(|word| word == "lds"),
        };
        if self.format == Format::Vopc {
            self.inst.dst[0] = comparison_result(self.gpu, info);
        }
        for (position, slot) in slots(self.gpu, opcode, self.format, returns).enumerate() {
            if position > 0 && !self.scanner.eat(",") {
                match slot {
                    Slot::Src(2) if opcode == Opcode::V_CNDMASK_B32 => self.inst.src[2] = Operand::VCC,
                    Slot::ScalarOffset => {}
                    _ => return self.scanner.error("expected `,` and another operand"),
                }
                break;
            }
            match slot {
                Slot::Dst(index) => self.result(index)?,
                Slot::Src(index) => self.source(index)?,
                Slot::Immediate(meaning) => self.immediate(meaning)?,
                Slot::ScalarOffset if self.scanner.sees_number() => {
                    let unit = if self.gpu.generation < Generation::Gfx8 { 4 } else { 1 };
                    self.inst.imm = (self.scanner.integer(-(1 << 28)..=1 << 28)? * unit) as u32;
                }
                Slot::ScalarOffset => self.inst.src[1] = self.register()?.first,
                Slot::PrefetchOffset => {
                    self.inst.imm = self.scanner.integer(-(1 << 28)..=1 << 28)? as u32;
                    self.scanner.expect(",")?;
                    self.inst.src[1] = self.register()?.first;
                }
            }
        }
        if self.format == Format::Smem && self.inst.src[1] == Operand::NULL {
            self.inst.src[1] = Operand::NONE;
        }
        if self.format == Format::Mubuf && info.atomic.is_some() && returns {
            self.inst.dst[0] = self.inst.src[1];
        }
        Ok(())
    }

    fn finish(&self, start: Scanner) -> Parsed<()> {
        for (index, written) in self.widths.iter().enumerate() {
            let needed = self.inst.src_dwords(self.gpu, index);
            if written.is_some_and(|written| written != needed) {
                return start.error(format!("a source must be {needed} registers wide"));
            }
        }
        Ok(())
    }

    fn result(&mut self, index: usize) -> Parsed<()> {
        let (start, needed) = (self.scanner, self.inst.dst_dwords(self.gpu, index));
        let register = self.register()?;
        if register.dwords.is_some_and(|written| written != needed) {
            return start.error(format!("the result must be {needed} registers wide"));
        }
        self.inst.dst[index] = register.first;
        self.inst.modifiers.op_sel |= if register.high { Modifiers::DST_HIGH } else { 0 };
        Ok(())
    }

    fn source(&mut self, index: usize) -> Parsed<()> {
        let (scanner, bit) = (&mut self.scanner, 1 << index);
        let minus = !scanner.sees_number() && scanner.eat("-");
        let (neg, bars) = (scanner.eat("neg("), scanner.eat("|"));
        let (abs, sext, forced) = (scanner.eat("abs("), scanner.eat("sext("), scanner.eat("lit("));
        self.inst.modifiers.neg |= if minus || neg { bit } else { 0 };
        self.inst.modifiers.abs |= if bars || abs { bit } else { 0 };
        if sext {
            self.sdwa().sext |= bit;
        }
        if self.scanner.sees_number() {
            self.inst.src[index] = self.constant(self.inst.opcode.info().src[index], forced)?;
        } else {
            let register = self.register()?;
            (self.inst.src[index], self.widths[index]) = (register.first, register.dwords);
            self.inst.modifiers.op_sel |= if register.high { bit } else { 0 };
        }
        let closers = [(forced, ")"), (sext, ")"), (abs, ")"), (bars, "|"), (neg, ")")];
        closers.into_iter().filter(|closer| closer.0).try_for_each(|closer| self.scanner.expect(closer.1))
    }

    fn constant(&mut self, Param { ty, class }: Param, forced: bool) -> Parsed<Operand> {
        let start = self.scanner;
        let wide = matches!(ty, Type::B64 | Type::I64 | Type::F64) || ty == Type::Mask && self.gpu.wave_size() == 64;
        let bits = match self.scanner.number()? {
            Number::Float(value) => match ty {
                Type::F16 | Type::PkF16 => f16::from_f64(value).to_bits().into(),
                // The hardware's 1/(2π) is truncated in this format.
                Type::Bf16 | Type::PkBf16 if value as f32 == 0.15915494 => ((value as f32).to_bits() >> 16).into(),
                Type::Bf16 | Type::PkBf16 => bf16::from_f64(value).to_bits().into(),
                Type::B16 | Type::I16 => return start.error("this operand takes an integer"),
                _ if wide => value.to_bits(),
                _ => (value as f32).to_bits().into(),
            },
            Number::Integer(value) if !forced && Operand::integer(value).is_some() => value as u64,
            // Beyond the inline constants, a 32-bit number is the literal itself, however the hardware extends it.
            Number::Integer(value) if (-(1 << 31)..1 << 32).contains(&value) && wide => {
                return self.literal(start, value as u32);
            }
            Number::Integer(value) => {
                let limit = if ty.is_16_bit() { 1 << 16 } else { 1 << 32 };
                if !wide && !(-limit / 2..limit).contains(&value) {
                    return start.error("the number does not fit this operand");
                }
                value as u64
            }
        };
        match Operand::constant(self.gpu, ty, bits) {
            Some((Operand::LITERAL, literal)) => self.literal(start, literal),
            Some(_) if forced || class == Class::LITERAL => {
                self.literal(start, if ty.is_16_bit() { (bits as u16).into() } else { bits as u32 })
            }
            Some((inline, _)) => Ok(inline),
            None => start.error("no literal has this 64-bit value"),
        }
    }

    fn literal(&mut self, start: Scanner, value: u32) -> Parsed<Operand> {
        if self.inst.has_literal() && self.inst.imm != value {
            return start.error("an instruction has room for one literal only");
        }
        self.inst.imm = value;
        Ok(Operand::LITERAL)
    }

    fn register(&mut self) -> Parsed<Register> {
        let start = self.scanner;
        let word = self.scanner.word();
        if word == "off" {
            return Ok(Register { first: Operand::NONE, dwords: None, high: false });
        }
        let named = |names: &&(_, &str, &str)| [names.1, names.2, names.1.trim_start_matches("src_")].contains(&word);
        if let Some(&(first, narrow, wide)) = SPECIAL_REGISTERS.iter().find(named) {
            let dwords = (narrow != wide).then_some(if word == wide { 2 } else { 1 });
            return Ok(Register { first, dwords, high: false });
        }
        let (name, half) = word.split_once('.').unwrap_or((word, "l"));
        let (file, digits): (fn(u16) -> Operand, _) = match name.split_at_checked(1) {
            _ if let Some(digits) = name.strip_prefix("ttmp") => (Operand::ttmp, digits),
            Some(("s", digits)) => (Operand::sgpr, digits),
            Some(("v", digits)) => (Operand::vgpr, digits),
            Some(("a", digits)) => (Operand::agpr, digits.trim_start_matches("cc")),
            _ => return start.error("expected a register or a number"),
        };
        let (first, last) = match digits.parse() {
            Ok(number) if matches!(half, "l" | "h") => (number, number),
            _ if digits.is_empty() && self.scanner.eat("[") => {
                let first = self.scanner.integer(0..=255)?;
                let last = if self.scanner.eat(":") { self.scanner.integer(first..=first + 31)? } else { first };
                self.scanner.expect("]")?;
                (first as u16, last as u16)
            }
            _ => return start.error("expected a register or a number"),
        };
        Ok(Register { first: file(first), dwords: Some((last - first + 1) as u8), high: half == "h" })
    }
}
