//! An object for a linker, which makes a code object of it.

use gimli::write::RelocationTarget;
use object::write::{self, Object, Relocation, SectionId, SymbolId, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionKind, SymbolFlags, elf};
use warpsmith_amdisa::Descriptor;
use warpsmith_ir::{EntityRef, Linkage, Result, Symbol};

use super::Unit;
use super::binary::AddressWord;
use super::image::{self, Definition, Image, Part};
use super::lines::DebugSection;

const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_REL64: u32 = 5;
const R_AMDGPU_ABS32: u32 = 6;
/// Each is followed by the type for the high word.
const R_AMDGPU_GOTPCREL32_LO: u32 = 8;
const R_AMDGPU_REL32_LO: u32 = 10;
/// Of `e_machine` in the file.
const MACHINE_AT: usize = 18;

struct Builder<'a> {
    unit: &'a Unit<'a>,
    object: Object<'a>,
    sections: [SectionId; 4],
}

pub(super) fn write(unit: &Unit, out: &mut Vec<u8>) -> Result<()> {
    let (image, header) = (Image::of(unit)?, image::file_header(unit));
    // `object` has no name for this machine, whose files differ from x86-64's in that number alone.
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    object.flags = FileFlags::Elf { os_abi: header.os_abi, abi_version: header.abi_version, e_flags: header.e_flags };
    let kinds = [SectionKind::ReadOnlyData, SectionKind::Text, SectionKind::Data, SectionKind::UninitializedData];
    let sections = std::array::from_fn(|index| {
        let (section, part) =
            (object.add_section(vec![], Part::NAMES[index].into(), kinds[index]), &image.parts[index]);
        match kinds[index] {
            SectionKind::UninitializedData => object.append_section_bss(section, part.size, part.align.max(1)),
            _ => object.append_section_data(section, &part.bytes, part.align.max(1)),
        };
        section
    });
    let note = object.add_section(vec![], b".note".into(), SectionKind::Note);
    object.append_section_data(note, &image::note(unit)?, 4);
    *object.section_flags_mut(note) = object::SectionFlags::Elf { sh_type: elf::SHT_NOTE, sh_flags: elf::SHF_ALLOC };
    let mut builder = Builder { unit, object, sections };
    image.definitions.iter().for_each(|definition| builder.define(definition));
    let mut file = builder.relocate(&image).and_then(|()| builder.object.write()).map_err(image::unwritable)?;
    file[MACHINE_AT..][..2].copy_from_slice(&header.e_machine.0.to_le_bytes());
    out.append(&mut file);
    Ok(())
}

impl Builder<'_> {
    fn define(&mut self, definition: &Definition) {
        let section = SymbolSection::Section(self.sections[definition.part as usize]);
        let (st_info, st_other) = definition.info();
        let scope = if definition.is_local() { object::SymbolScope::Compilation } else { object::SymbolScope::Dynamic };
        let (value, size, flags) = (definition.offset, definition.size, SymbolFlags::Elf { st_info, st_other });
        self.object.add_symbol(write::Symbol { value, size, scope, section, flags, ..undefined(&definition.name) });
    }

    fn symbol(&mut self, symbol: Symbol) -> SymbolId {
        let name = &[&self.unit.names[symbol.index()], self.unit.suffix(symbol)].concat();
        self.object.symbol_id(name.as_bytes()).unwrap_or_else(|| self.object.add_symbol(undefined(name)))
    }

    fn add(&mut self, (part, offset): (Part, u64), r_type: u32, target: Symbol, addend: i64) -> write::Result<()> {
        let (symbol, flags) = (self.symbol(target), RelocationFlags::Elf { r_type: elf::RelocationType(r_type) });
        self.object.add_relocation(self.sections[part as usize], Relocation { offset, symbol, addend, flags })
    }

    fn relocate(&mut self, image: &Image) -> write::Result<()> {
        for &AddressWord { offset, target, word } in &image.addresses {
            let is_imported = self.unit.decls.symbols[target].linkage == Linkage::Imported;
            let r_type = if is_imported { R_AMDGPU_GOTPCREL32_LO } else { R_AMDGPU_REL32_LO } + u32::from(word.is_high);
            self.add((Part::Code, offset as u64), r_type, target, word.since_getpc.into())?;
        }
        for (kernel, offset) in
            self.unit.kernels().zip((Descriptor::ENTRY_OFFSET_AT as u64..).step_by(Descriptor::SIZE))
        {
            self.add((Part::Constants, offset), R_AMDGPU_REL64, kernel.symbol, Descriptor::ENTRY_OFFSET_AT as i64)?;
        }
        for placed in &self.unit.variables {
            let (part, start) = image.places[placed.symbol.index()];
            for address in placed.addresses {
                self.add((part, start + address.offset), R_AMDGPU_ABS64, address.symbol, address.addend)?;
            }
        }
        self.add_debug(&image.debug)
    }

    fn add_debug(&mut self, all: &[DebugSection]) -> write::Result<()> {
        let object = &mut self.object;
        let ids: Vec<_> =
            all.iter().map(|it| object.add_section(vec![], it.id.name().into(), SectionKind::Debug)).collect();
        for (section, &id) in all.iter().zip(&ids) {
            object.append_section_data(id, section.bytes.slice(), 1);
            for relocation in &section.relocations {
                let (target, r_type) =
                    match all.iter().position(|it| relocation.target == RelocationTarget::Section(it.id)) {
                        Some(index) => (ids[index], R_AMDGPU_ABS32),
                        None => (self.sections[Part::Code as usize], R_AMDGPU_ABS64),
                    };
                let (symbol, flags) =
                    (object.section_symbol(target), RelocationFlags::Elf { r_type: elf::RelocationType(r_type) });
                object.add_relocation(
                    id,
                    Relocation { offset: relocation.offset as u64, symbol, addend: relocation.addend, flags },
                )?;
            }
        }
        Ok(())
    }
}

fn undefined(name: &str) -> write::Symbol {
    write::Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: object::SymbolKind::Data,
        scope: object::SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    }
}
