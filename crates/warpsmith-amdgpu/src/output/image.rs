//! The contents of an ELF file, before they have addresses.

use object::elf;
use object::write::elf::FileHeader;
use warpsmith_amdisa::Descriptor;
use warpsmith_ir::{EntityRef, Error, Linkage, Loc, Result, ensure, in_parallel};

use super::binary::{AddressWord, Encoder};
use super::data::Section;
use super::lines::{self, DebugSection};
use super::{Compiled, DESCRIPTOR_ALIGN, KERNEL_ALIGN, Unit, end_padding, metadata};
use crate::abi::linking;

const ELFOSABI_AMDGPU_HSA: u8 = 64;
const NT_AMDGPU_METADATA: u32 = 32;

/// The sections that hold symbols, in the order of their addresses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Constants,
    Code,
    Data,
    Zeros,
}

impl Part {
    pub const NAMES: [&str; 4] = [".rodata", ".text", ".data", ".bss"];
}

#[derive(Default)]
pub(super) struct Contents {
    /// Empty for the zeros.
    pub bytes: Vec<u8>,
    pub size: u64,
    pub align: u64,
    pub offset: u64,
    pub address: u64,
}

pub(super) struct Definition {
    pub name: String,
    pub part: Part,
    pub offset: u64,
    pub size: u64,
    binding: elf::SymbolBind,
}

impl Definition {
    pub fn is_local(&self) -> bool {
        self.binding == elf::STB_LOCAL
    }

    /// Its binding and type, and its visibility.
    pub fn info(&self) -> (elf::SymbolInfo, elf::SymbolOther) {
        let kind = if self.part == Part::Code { elf::STT_FUNC } else { elf::STT_OBJECT };
        let visibility = if self.is_local() { elf::STV_DEFAULT } else { elf::STV_PROTECTED };
        (elf::SymbolInfo::new(self.binding, kind), visibility.into())
    }
}

/// All that is known before the file is laid out.
pub(super) struct Image {
    pub parts: [Contents; 4],
    /// The local ones first.
    pub definitions: Vec<Definition>,
    /// By symbol.
    pub places: Vec<(Part, u64)>,
    /// The words of the code that depend on where things are.
    pub addresses: Vec<AddressWord>,
    pub debug: Vec<DebugSection>,
}

impl Image {
    pub fn of(unit: &Unit) -> Result<Self> {
        let has_assembly = !unit.decls.module_asm.trim_ascii().is_empty();
        ensure!(!has_assembly, Loc::default(), "`module asm` needs an assembler: use `--emit asm`");
        let (places, mut encoder) = (vec![(Part::Code, 0); unit.names.len()], Encoder::new(unit.options.gpu));
        let mut image = Self {
            parts: Default::default(),
            definitions: Vec::new(),
            places,
            addresses: Vec::new(),
            debug: Vec::new(),
        };
        let binding = |symbol| match unit.decls.symbols[symbol].linkage {
            Linkage::Internal => elf::STB_LOCAL,
            _ if unit.is_weak(symbol) => elf::STB_WEAK,
            _ => elf::STB_GLOBAL,
        };
        let encode = |function: &Compiled| Encoder::new(unit.options.gpu).function(&function.code, unit.decls);
        let encoded = in_parallel(unit.options.threads, unit.functions.iter(), encode)?;
        for (function, code) in unit.functions.iter().zip(encoded) {
            encoder.align(function.align());
            let (offset, name) = (encoder.bytes.len() as u64, unit.names[function.symbol.index()].clone());
            encoder.append(code);
            let (size, mut binding) = (encoder.bytes.len() as u64 - offset, binding(function.symbol));
            if let Some(descriptor) = function.descriptor() {
                binding = if binding == elf::STB_LOCAL { elf::STB_GLOBAL } else { binding };
                image.add(
                    format!("{name}.kd"),
                    Part::Constants,
                    &descriptor.to_bytes(unit.options.gpu),
                    Descriptor::SIZE as u64,
                    DESCRIPTOR_ALIGN,
                    binding,
                );
            }
            image.places[function.symbol.index()] = (Part::Code, offset);
            let define = |suffix: &str, binding| Definition {
                name: [&name, suffix].concat(),
                part: Part::Code,
                offset,
                size,
                binding,
            };
            let own_copy = Some(unit.suffix(function.symbol)).filter(|suffix| !suffix.is_empty());
            image.definitions.push(define("", binding));
            image.definitions.extend(function.is_linkable.then(|| define(&unit.tag, binding)));
            image.definitions.extend(own_copy.map(|suffix| define(suffix, elf::STB_LOCAL)));
        }
        if let Some((word, align, count)) = end_padding(unit.options.gpu) {
            let end = (encoder.bytes.len() as u64).next_multiple_of(align) + 4 * count;
            encoder.bytes.extend(word.to_le_bytes().repeat((end as usize - encoder.bytes.len()) / 4));
        }
        let (size, Encoder { bytes, addresses, lines, .. }) = (encoder.bytes.len() as u64, encoder);
        image.parts[Part::Code as usize] = Contents { bytes, size, align: KERNEL_ALIGN, ..Contents::default() };
        (image.addresses, image.debug) = (addresses, lines::sections(&unit.decls.lines, &lines, size));
        for placed in &unit.variables {
            let part = match placed.section {
                Section::Constants => Part::Constants,
                Section::Data => Part::Data,
                Section::Zeros => Part::Zeros,
            };
            let (name, variable) = (unit.names[placed.symbol.index()].clone(), placed.variable);
            let offset =
                image.add(name, part, placed.bytes, variable.size, variable.align.bytes(), binding(placed.symbol));
            image.places[placed.symbol.index()] = (part, offset);
        }
        if unit.has_pointer_guard {
            image.add(linking::POINTER_GUARD.into(), Part::Zeros, &[], 0, 1, elf::STB_GLOBAL);
        }
        image.definitions.sort_by_key(|definition| !definition.is_local());
        Ok(image)
    }

    fn add(&mut self, name: String, part: Part, bytes: &[u8], size: u64, align: u64, binding: elf::SymbolBind) -> u64 {
        let contents = &mut self.parts[part as usize];
        let offset = contents.size.next_multiple_of(align);
        (contents.size, contents.align) = (offset + size, contents.align.max(align));
        if part != Part::Zeros {
            contents.bytes.resize(offset as usize, 0);
            contents.bytes.extend_from_slice(bytes);
            contents.bytes.resize(contents.size as usize, 0);
        }
        self.definitions.push(Definition { name, part, offset, size, binding });
        offset
    }
}

pub(super) fn note(unit: &Unit) -> Result<Vec<u8>> {
    const OWNER: &[u8; 8] = b"AMDGPU\0\0";
    let mut description = Vec::new();
    metadata::of(unit)?.pack(&mut description);
    let header = [OWNER.len() as u32 - 1, description.len() as u32, NT_AMDGPU_METADATA];
    let mut note = [header.map(u32::to_le_bytes).as_flattened(), OWNER, &description].concat();
    note.resize(note.len().next_multiple_of(4), 0);
    Ok(note)
}

pub(super) fn file_header(unit: &Unit) -> FileHeader {
    let gpu = unit.options.gpu;
    FileHeader {
        os_abi: elf::OsAbi(ELFOSABI_AMDGPU_HSA),
        abi_version: unit.options.version() - 2,
        e_type: elf::ET_DYN,
        e_machine: elf::EM_AMDGPU,
        e_entry: 0,
        e_flags: elf::FileFlags(gpu.elf_flags()),
    }
}

pub(super) fn unwritable(error: object::write::Error) -> Error {
    Error::new(Loc::default(), format!("the object cannot be written: {error}"))
}
