//! A code object: a shared library in ELF with three segments, for constants, code and data.

use object::elf;
use object::write::StringId;
use object::write::elf::{ProgramHeader, Rel, SectionHeader, Sym, Writer};
use warpsmith_amdisa::Descriptor;
use warpsmith_ir::{EntityRef, Result};

use super::Unit;
use super::binary::AddressWord;
use super::image::{Contents, Definition, Image, Part, file_header, note, unwritable};

const PAGE: u64 = 4096;
const R_AMDGPU_RELATIVE64: u32 = 13;
const DYNAMIC_ENTRIES: usize = 9;

impl Image {
    fn address(&self, (part, offset): (Part, u64)) -> u64 {
        self.parts[part as usize].address + offset
    }

    /// Once the parts have their addresses. Gives the relocations.
    fn link(&mut self, unit: &Unit) -> Vec<Rel> {
        let addresses: Vec<i64> = self.places.iter().map(|&place| self.address(place) as i64).collect();
        let code = self.parts[Part::Code as usize].address as i64;
        for &AddressWord { offset, target, word } in &self.addresses {
            word.fill(&mut self.parts[Part::Code as usize].bytes, offset, addresses[target.index()] - code);
        }
        self.debug.iter_mut().for_each(|section| section.link(code));
        let constants = &mut self.parts[Part::Constants as usize];
        for (kernel, offset) in unit.kernels().zip((0..).step_by(Descriptor::SIZE)) {
            let entry_offset = addresses[kernel.symbol.index()] - (constants.address + offset as u64) as i64;
            constants.bytes[offset + Descriptor::ENTRY_OFFSET_AT..][..8].copy_from_slice(&entry_offset.to_le_bytes());
        }
        let pointers =
            unit.variables.iter().flat_map(|placed| placed.addresses.iter().map(|address| (placed.symbol, address)));
        let relocation = |(holder, address): (warpsmith_ir::Symbol, &warpsmith_ir::InitialAddress)| Rel {
            r_offset: addresses[holder.index()] as u64 + address.offset,
            r_sym: 0,
            r_type: elf::RelocationType(R_AMDGPU_RELATIVE64),
            r_addend: addresses[address.symbol.index()].wrapping_add(address.addend),
        };
        pointers.map(relocation).collect()
    }
}

/// The offsets of the tables in the first segment, which are their addresses too, and of the dynamic section.
struct Tables {
    note: u64,
    symbols: u64,
    hash: u64,
    strings: u64,
    relocations: u64,
    dynamic: u64,
    /// Each with its name. These are not loaded.
    debug: Vec<(StringId, u64)>,
}

pub(super) fn write(unit: &Unit, out: &mut Vec<u8>) -> Result<()> {
    let (mut image, note) = (Image::of(unit)?, note(unit)?);
    let definitions = std::mem::take(&mut image.definitions);
    let mut file = Vec::new();
    let mut writer = FileWriter {
        w: Writer::new(object::Endianness::Little, true, &mut file),
        unit,
        note: &note,
        definitions: &definitions,
    };
    writer.write(&mut image).map_err(unwritable)?;
    out.append(&mut file);
    Ok(())
}

struct FileWriter<'a> {
    w: Writer<'a>,
    unit: &'a Unit<'a>,
    note: &'a [u8],
    definitions: &'a [Definition],
}

/// The names of the sections that `object` does not know, in the order of the file.
const NAMES: [&str; 6] = {
    let [constants, code, data, zeros] = Part::NAMES;
    [".note", ".rela.dyn", constants, code, data, zeros]
};

impl<'a> FileWriter<'a> {
    fn exported(&self) -> &'a [Definition] {
        &self.definitions[self.definitions.partition_point(Definition::is_local)..]
    }

    fn write(&mut self, image: &mut Image) -> object::write::Result<()> {
        let (exported, has_relocations, w) = (self.exported(), self.relocation_count() > 0, &mut self.w);
        let names = NAMES.map(|name| w.add_section_name(name.as_bytes()));
        w.reserve_section_index();
        let dynamic_symbols = w.reserve_dynsym_section_index();
        _ = (w.reserve_hash_section_index(), w.reserve_dynstr_section_index());
        // As with `ld.lld`, there is no empty section of relocations. tinygrad's loader fails on one.
        has_relocations.then(|| w.reserve_section_index());
        let [constants, code] = [(); 2].map(|()| w.reserve_section_index());
        w.reserve_dynamic_section_index();
        let sections = [constants, code, w.reserve_section_index(), w.reserve_section_index()];
        image.debug.iter().for_each(|_| _ = w.reserve_section_index());
        _ = (w.reserve_symtab_section_index(), w.reserve_strtab_section_index(), w.reserve_shstrtab_section_index());
        _ = (
            w.require_dynstr(),
            w.require_strtab(),
            w.reserve_null_dynamic_symbol_index(),
            w.reserve_null_symbol_index(),
        );
        let dynamic_names: Vec<_> = exported
            .iter()
            .map(|it| (w.reserve_dynamic_symbol_index(), w.add_dynamic_string(it.name.as_bytes())).1)
            .collect();
        let all_names: Vec<_> = self
            .definitions
            .iter()
            .map(|it| (w.reserve_symbol_index(None), w.add_string(it.name.as_bytes())).1)
            .collect();

        let tables = self.lay_out(image)?;
        let relocations = image.link(self.unit);
        let symbol = |definition: &Definition, st_name| Sym {
            section: Some(sections[definition.part as usize].0),
            st_name,
            st_info: definition.info().0,
            st_other: definition.info().1,
            st_shndx: elf::SHN_UNDEF,
            st_value: image.address((definition.part, definition.offset)),
            st_size: definition.size,
        };
        self.write_headers(image, &tables)?;
        let w = &mut self.w;
        w.write(self.note);
        w.write_null_dynamic_symbol();
        exported
            .iter()
            .zip(dynamic_names)
            .for_each(|(it, name)| _ = w.write_dynamic_symbol(&symbol(it, w.dynamic_string_offset(Some(name)))));
        let count = exported.len() as u32 + 1;
        w.write_hash(count, count, |index| {
            Some(elf::hash(exported.get((index as usize).checked_sub(1)?)?.name.as_bytes()))
        });
        w.write_dynstr();
        w.pad_until(tables.relocations);
        relocations.iter().for_each(|relocation| w.write_relocation(true, relocation));
        self.write_parts(image, &tables, relocations.len())?;
        let w = &mut self.w;
        w.write_null_symbol();
        self.definitions
            .iter()
            .zip(all_names)
            .for_each(|(it, name)| _ = w.write_symbol(&symbol(it, w.string_offset(Some(name)))));
        w.write_strtab();
        w.write_shstrtab();
        self.write_section_headers(
            image,
            &tables,
            names.map(|name| self.w.section_name_offset(Some(name))),
            dynamic_symbols.0,
        );
        Ok(())
    }

    fn relocation_count(&self) -> usize {
        self.unit.variables.iter().map(|placed| placed.addresses.len()).sum()
    }

    /// Each segment's addresses are a page further from its offsets than the last one's, so that none shares a page.
    fn lay_out(&mut self, image: &mut Image) -> object::write::Result<Tables> {
        let (count, relocation_count, w) = (self.exported().len() as u32 + 1, self.relocation_count(), &mut self.w);
        w.reserve_file_header();
        w.reserve_program_headers(5);
        let (note, symbols, hash) =
            (w.reserve(self.note.len() as u64, 4), w.reserve_dynsym(), w.reserve_hash(count, count));
        let (strings, relocations) = (w.reserve_dynstr()?, w.reserve_relocations(relocation_count, true));
        let (step, mut dynamic) = (image.parts.iter().map(|part| part.align).fold(PAGE, u64::max), 0);
        for (index, part) in image.parts.iter_mut().enumerate() {
            if index == Part::Data as usize {
                dynamic = w.reserve_dynamic(DYNAMIC_ENTRIES);
            }
            part.offset = w.reserve(if index == Part::Zeros as usize { 0 } else { part.size }, part.align.max(1));
            part.address = part.offset + step * index.min(Part::Data as usize) as u64;
        }
        let debug = image
            .debug
            .iter()
            .map(|it| (w.add_section_name(it.id.name().as_bytes()), w.reserve(it.bytes.slice().len() as u64, 1)))
            .collect();
        w.reserve_symtab();
        w.reserve_strtab()?;
        w.reserve_shstrtab()?;
        w.reserve_section_headers();
        Ok(Tables { note, symbols, hash, strings, relocations, dynamic, debug })
    }

    fn write_headers(&mut self, image: &Image, tables: &Tables) -> object::write::Result<()> {
        let [constants, code, data, zeros] = &image.parts;
        let (dynamic_address, data_bytes) =
            (data.address - data.offset + tables.dynamic, zeros.offset - tables.dynamic);
        let (read, constant_bytes) = (elf::PF_R, constants.offset + constants.size);
        let segments = [
            (elf::PT_LOAD, read, 0, 0, constant_bytes, 0, PAGE),
            (elf::PT_LOAD, read | elf::PF_X, code.offset, code.address, code.size, 0, PAGE),
            (elf::PT_LOAD, read | elf::PF_W, tables.dynamic, dynamic_address, data_bytes, zeros.size, PAGE),
            (elf::PT_DYNAMIC, read | elf::PF_W, tables.dynamic, dynamic_address, 16 * DYNAMIC_ENTRIES as u64, 0, 8),
            (elf::PT_NOTE, read, tables.note, tables.note, self.note.len() as u64, 0, 4),
        ];
        self.w.write_file_header(&file_header(self.unit))?;
        self.w.write_align_program_headers();
        for (p_type, p_flags, p_offset, p_vaddr, p_filesz, zeros, p_align) in segments {
            let p_memsz = p_filesz + zeros;
            self.w.write_program_header(&ProgramHeader {
                p_type,
                p_flags,
                p_offset,
                p_vaddr,
                p_paddr: p_vaddr,
                p_filesz,
                p_memsz,
                p_align,
            });
        }
        Ok(())
    }

    fn write_parts(&mut self, image: &Image, tables: &Tables, relocation_count: usize) -> object::write::Result<()> {
        const ENTRY_BYTES: u64 = 24;
        let entries: [_; DYNAMIC_ENTRIES] = [
            (elf::DT_RELA, tables.relocations),
            (elf::DT_RELASZ, ENTRY_BYTES * relocation_count as u64),
            (elf::DT_RELAENT, ENTRY_BYTES),
            (elf::DT_SYMTAB, tables.symbols),
            (elf::DT_SYMENT, ENTRY_BYTES),
            (elf::DT_STRTAB, tables.strings),
            (elf::DT_STRSZ, self.w.dynstr_len().into()),
            (elf::DT_HASH, tables.hash),
            (elf::DT_NULL, 0),
        ];
        for (index, part) in image.parts.iter().enumerate() {
            if index == Part::Data as usize {
                self.w.pad_until(tables.dynamic);
                entries.iter().try_for_each(|&(tag, value)| self.w.write_dynamic(tag, value))?;
            }
            self.w.pad_until(part.offset);
            self.w.write(&part.bytes);
        }
        image.debug.iter().for_each(|section| self.w.write(section.bytes.slice()));
        Ok(())
    }

    fn write_section_headers(&mut self, image: &Image, tables: &Tables, names: [u32; 6], dynamic_symbols: u32) {
        let header = |name: usize, sh_type, sh_flags, part: &Contents| SectionHeader {
            sh_name: names[name],
            sh_type,
            sh_flags: elf::SHF_ALLOC | sh_flags,
            sh_addr: part.address,
            sh_offset: part.offset,
            sh_size: part.size,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: part.align.max(1),
            sh_entsize: 0,
        };
        let table = |offset, size: usize, align| Contents {
            offset,
            address: offset,
            size: size as u64,
            align,
            ..Contents::default()
        };
        let ([constants, code, data, zeros], none) = (&image.parts, elf::SectionFlags(0));
        let relocations = header(1, elf::SHT_RELA, none, &table(tables.relocations, 24 * self.relocation_count(), 8));
        let (locals, w) = ((self.definitions.len() - self.exported().len()) as u32, &mut self.w);
        w.write_null_section_header();
        w.write_section_header(&header(0, elf::SHT_NOTE, none, &table(tables.note, self.note.len(), 4)));
        w.write_dynsym_section_header(tables.symbols, 1);
        w.write_hash_section_header(tables.hash);
        w.write_dynstr_section_header(tables.strings);
        if relocations.sh_size > 0 {
            w.write_section_header(&SectionHeader { sh_link: dynamic_symbols, sh_entsize: 24, ..relocations });
        }
        w.write_section_header(&header(2, elf::SHT_PROGBITS, none, constants));
        w.write_section_header(&header(3, elf::SHT_PROGBITS, elf::SHF_EXECINSTR, code));
        w.write_dynamic_section_header(data.address - data.offset + tables.dynamic);
        w.write_section_header(&header(4, elf::SHT_PROGBITS, elf::SHF_WRITE, data));
        w.write_section_header(&header(5, elf::SHT_NOBITS, elf::SHF_WRITE, zeros));
        for (section, &(name, offset)) in image.debug.iter().zip(&tables.debug) {
            let loaded = header(0, elf::SHT_PROGBITS, none, &table(offset, section.bytes.slice().len(), 1));
            w.write_section_header(&SectionHeader {
                sh_name: w.section_name_offset(Some(name)),
                sh_flags: none,
                sh_addr: 0,
                ..loaded
            });
        }
        w.write_symtab_section_header(locals + 1);
        w.write_strtab_section_header();
        w.write_shstrtab_section_header();
    }
}
