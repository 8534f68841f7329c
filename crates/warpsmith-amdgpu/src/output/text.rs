//! Assembly text, from which `llvm-mc` makes the same code.

use std::io::Write;

use warpsmith_amdisa::{self as isa, Descriptor};
use warpsmith_ir::profile::{Listing, list};
use warpsmith_ir::{EntityRef, Linkage, Loc, Result, SourceLine, Symbol};

use super::data::{Placed, Section};
use super::launch::{directives, write_configuration};
use super::names::quoted;
use super::stream::{self, Distance, Reference, Sink};
use super::{Compiled, DESCRIPTOR_ALIGN, Unit, end_padding, lines, metadata, target_id};
use crate::abi::linking;
use crate::mir::Label;

/// Writing to a vector cannot fail.
macro_rules! write_line {
    ($out:expr, $($format:tt)+) => {
        _ = writeln!($out, $($format)+)
    };
}
pub(super) use write_line as line;

struct Printer<'a> {
    unit: &'a Unit<'a>,
    out: &'a mut Vec<u8>,
    /// Starts the names of the function's labels.
    prefix: String,
}

impl<'a> Printer<'a> {
    /// For the function at that position.
    fn new(unit: &'a Unit, index: usize, out: &'a mut Vec<u8>) -> Self {
        Self { unit, out, prefix: format!(".LBB{index}_") }
    }

    fn label_name(&self, label: Label) -> String {
        [&self.prefix, itoa::Buffer::new().format(label.0)].concat()
    }
}

impl Sink for Printer<'_> {
    #[inline]
    fn inst(&mut self, inst: &isa::Inst, reference: Option<Reference>) -> Result<(), isa::Error> {
        let symbol = match reference {
            None => String::new(),
            Some(Reference::Branch(target)) => self.label_name(target),
            // The dot stands for the start of the instruction, a word ahead of its literal.
            Some(Reference::Far(target, word)) => {
                let (label, behind) = (self.label_name(target), word.since_getpc - 4);
                format!("({label}-.+{behind}){}", if word.is_high { ">>32" } else { "&4294967295" })
            }
            Some(Reference::Symbol(target, Distance { is_high, since_getpc })) => {
                let word = if is_high { "hi" } else { "lo" };
                let is_imported = self.unit.decls.symbols[target].linkage == Linkage::Imported;
                let kind = if is_imported { "gotpcrel32" } else { "rel32" };
                format!(
                    "{}@{kind}@{word}+{since_getpc}",
                    quoted(&self.unit.names[target.index()], self.unit.suffix(target))
                )
            }
            Some(Reference::ScratchBase { is_high }) => format!("SCRATCH_RSRC_DWORD{}", u8::from(is_high)),
        };
        self.out.push(b'\t');
        isa::print_with_symbol(self.unit.options.gpu, inst, symbol.as_bytes(), self.out)?;
        self.out.push(b'\n');
        Ok(())
    }

    fn pair(&mut self, x: &isa::Inst, y: &isa::Inst) -> Result<(), isa::Error> {
        self.out.push(b'\t');
        isa::print_dual(self.unit.options.gpu, x, y, self.out).map(|()| self.out.push(b'\n'))
    }

    fn line(&mut self, line: Option<SourceLine>) {
        let numbers = line.map_or([1, 0, 0], |it| [it.file.index() as u32 + 1, it.line, it.column]);
        self.out.extend_from_slice(b"\t.loc");
        for number in numbers {
            self.out.push(b' ');
            self.out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
        }
        self.out.push(b'\n');
    }

    fn label(&mut self, label: Label) {
        let name = self.label_name(label);
        self.out.extend([name.as_bytes(), b":\n"].concat());
    }

    fn assembly(&mut self, text: &[u8], _: Loc) -> Result<()> {
        self.out.extend([b"\t;;#ASMSTART\n\t", text, b"\n\t;;#ASMEND\n"].concat());
        Ok(())
    }

    fn end_header(&mut self) -> Result<(), isa::Error> {
        line!(
            self.out,
            "\ts_branch {0}body\n\t.p2align {1}\n{0}body:",
            self.prefix,
            Descriptor::PRELOAD_HEADER_BYTES.ilog2()
        );
        Ok(())
    }
}

pub(super) fn write(unit: &Unit, out: &mut Vec<u8>) -> Result<()> {
    let (gpu, is_hsa) = (unit.options.gpu, unit.options.is_hsa);
    if is_hsa {
        line!(out, "\t.amdgcn_target \"{}\"\n\t.amdhsa_code_object_version {}", target_id(gpu), unit.options.version());
    }
    let files: Vec<String> = unit.decls.lines.files.values().map(|file| string(&lines::file_name(file))).collect();
    (1..).zip(&files).for_each(|(number, name)| line!(out, "\t.file\t{number} {name}"));
    line!(out, "\t.text{}", if files.is_empty() { "" } else { "\n.Lcode:" });
    out.extend_from_slice(&unit.decls.module_asm);
    unit.functions.iter().enumerate().try_for_each(|(index, function)| write_function(unit, index, function, out))?;
    if let Some((word, align, count)) = end_padding(gpu) {
        line!(out, "\t.text\n\t.p2alignl {}, {word}\n\t.fill {count}, 4, {word}", align.ilog2());
    }
    files.first().inspect(|name| write_debug_unit(name, out));
    if unit.has_pointer_guard {
        line!(out, "\t.bss\n\t.globl\t{0}\n{0}:", linking::POINTER_GUARD);
    }
    unit.variables.iter().for_each(|variable| write_variable(unit, variable, out));
    if is_hsa {
        let mut yaml = String::new();
        metadata::of(unit)?.write_yaml(0, false, &mut yaml);
        line!(out, "\t.amdgpu_metadata\n---{yaml}\n...\n\t.end_amdgpu_metadata");
    }
    Ok(())
}

fn string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// The assembler makes the line table, which tools only find through a compilation unit.
fn write_debug_unit(name: &str, out: &mut Vec<u8>) {
    use gimli::constants::*;
    let (tag, version) = (DW_TAG_compile_unit.0, lines::VERSION);
    line!(out, "\t.text\n.Lcode_end:\n\t.section\t.debug_abbrev,\"\",@progbits\n.Labbrev:\n\t.byte\t1, {tag}, 0");
    let attributes = [
        (DW_AT_name, DW_FORM_string),
        (DW_AT_stmt_list, DW_FORM_sec_offset),
        (DW_AT_low_pc, DW_FORM_addr),
        (DW_AT_high_pc, DW_FORM_data4),
    ];
    attributes.into_iter().for_each(|(name, form)| line!(out, "\t.byte\t{}, {}", name.0, form.0));
    line!(out, "\t.byte\t0, 0, 0\n\t.section\t.debug_line,\"\",@progbits\n.Llines:");
    line!(out, "\t.section\t.debug_info,\"\",@progbits\n\t.long\t.Lunit_end-.Lunit\n.Lunit:\n\t.short\t{version}");
    line!(out, "\t.long\t.Labbrev\n\t.byte\t8, 1\n\t.asciz\t{name}\n\t.long\t.Llines");
    line!(out, "\t.quad\t.Lcode\n\t.long\t.Lcode_end-.Lcode\n.Lunit_end:");
}

/// Gives a symbol's name with the suffix, and the symbol's linkage and type.
fn declare(unit: &Unit, symbol: Symbol, suffix: &str, out: &mut Vec<u8>) -> String {
    let (name, data) = (quoted(&unit.names[symbol.index()], suffix), &unit.decls.symbols[symbol]);
    match data.linkage {
        Linkage::Internal if !data.function().is_some_and(|function| function.is_kernel) => {}
        _ if unit.is_weak(symbol) => line!(out, "\t.protected\t{name}\n\t.weak\t{name}"),
        _ => line!(out, "\t.protected\t{name}\n\t.globl\t{name}"),
    }
    line!(out, "\t.type\t{name},@{}", if data.function().is_some() { "function" } else { "object" });
    name
}

/// Starts a symbol's definition, and gives its name.
fn define(unit: &Unit, symbol: Symbol, align: u64, out: &mut Vec<u8>) -> String {
    let name = declare(unit, symbol, "", out);
    line!(out, "\t.p2align\t{}\n{name}:", align.ilog2());
    name
}

fn write_function(unit: &Unit, index: usize, function: &Compiled, out: &mut Vec<u8>) -> Result<()> {
    let (gpu, code) = (unit.options.gpu, &function.code);
    if let Some(descriptor) = function.descriptor().filter(|_| !unit.options.is_hsa) {
        write_configuration(gpu, descriptor, out);
    }
    line!(out, "\t.text");
    let name = define(unit, function.symbol, function.align(), out);
    if !unit.suffix(function.symbol).is_empty() {
        line!(out, "{}:", quoted(&unit.names[function.symbol.index()], linking::OWN_COPY));
    }
    stream::function(code, unit.decls, gpu, &mut Printer::new(unit, index, out))?;
    line!(out, ".Lfunc_end{index}:\n\t.size\t{name}, .Lfunc_end{index}-{name}");
    if function.is_linkable {
        let tagged = declare(unit, function.symbol, &unit.tag, out);
        line!(out, "\t.set\t{tagged}, {name}");
    }
    if let Some(start) = function.start.as_ref().filter(|_| unit.options.is_hsa) {
        line!(
            out,
            "\t.section\t.rodata,\"a\",@progbits\n\t.p2align\t{}, 0x0\n\t.amdhsa_kernel {name}",
            DESCRIPTOR_ALIGN.ilog2()
        );
        for (_, directive, value) in directives(gpu, function, start).into_iter().filter(|directive| directive.0) {
            line!(out, "\t\t.amdhsa_{directive} {value}");
        }
        line!(out, "\t.end_amdhsa_kernel");
    }
    Ok(())
}

/// The instructions and labels of the function at that position.
pub(super) fn listing(unit: &Unit, index: usize, function: &Compiled) -> Result<Listing> {
    let (mut listing, mut text) = (Listing::new(), Vec::new());
    let mut printer = Printer::new(unit, index, &mut text);
    for issued in function.code.issued() {
        stream::emit(&function.code, unit.decls, unit.options.gpu, issued, &mut printer)?;
        listing.extend(list(issued[0].loc, printer.out));
        printer.out.clear();
    }
    Ok(listing)
}

fn write_variable(unit: &Unit, placed: &Placed, out: &mut Vec<u8>) {
    let section = match placed.section {
        Section::Constants => ".rodata,\"a\",@progbits",
        Section::Data => ".data,\"aw\",@progbits",
        Section::Zeros => ".bss,\"aw\",@nobits",
    };
    line!(out, "\t.section\t{section}");
    let (name, size) = (define(unit, placed.symbol, placed.variable.align.bytes(), out), placed.variable.size);
    let fill = |out: &mut Vec<u8>, from: u64, to: u64| {
        let known = placed
            .bytes
            .get(from as usize..placed.bytes.len().min(to as usize))
            .filter(|_| placed.section != Section::Zeros);
        for row in known.unwrap_or_default().chunks(16) {
            let numbers: Vec<String> = row.iter().map(|&byte| itoa::Buffer::new().format(byte).into()).collect();
            line!(out, "\t.byte\t{}", numbers.join(","));
        }
        let zeros = to - from - known.map_or(0, |known| known.len() as u64);
        if zeros > 0 {
            line!(out, "\t.zero\t{zeros}");
        }
    };
    let mut done = 0;
    for address in placed.addresses {
        fill(out, std::mem::replace(&mut done, address.offset + 8), address.offset);
        line!(
            out,
            "\t.quad\t{}{:+}",
            quoted(&unit.names[address.symbol.index()], unit.suffix(address.symbol)),
            address.addend
        );
    }
    fill(out, done, size);
    line!(out, "\t.size\t{name}, {size}");
}
