//! The DWARF sections that lead from an address in the code to its source line.

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, RelocateWriter, Relocation,
    RelocationTarget, Sections, Writer,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, SectionId};
use warpsmith_ir::{EntityRef, SourceFile, SourceLine, SourceLines};

pub(super) const VERSION: u16 = 4;

/// Its relocations are against the start of the code, or of another of these sections.
#[derive(Clone)]
pub(super) struct DebugSection {
    pub id: SectionId,
    pub bytes: EndianVec<LittleEndian>,
    pub relocations: Vec<Relocation>,
}

impl RelocateWriter for DebugSection {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

impl DebugSection {
    /// Fills in the relocations, for code at this address and no other module's sections.
    pub fn link(&mut self, code: i64) {
        for Relocation { offset, size, target, addend, .. } in self.relocations.drain(..) {
            let value = addend + if matches!(target, RelocationTarget::Symbol(_)) { code } else { 0 };
            self.bytes.write_udata_at(offset, value as u64, size).expect("the place was written before");
        }
    }
}

/// As DWARF can hold it: not empty, and with no zero byte.
pub(super) fn file_name(file: &SourceFile) -> String {
    Some(file.path().replace('\0', "?")).filter(|path| !path.is_empty()).unwrap_or_else(|| "?".into())
}

/// `rows` are offsets in the code, in order. Those without a line start a function that has none.
pub(super) fn sections(lines: &SourceLines, rows: &[(usize, Option<SourceLine>)], size: u64) -> Vec<DebugSection> {
    let Some(first) = lines.files.values().next().map(file_name) else { return Vec::new() };
    let (encoding, start) = (
        Encoding { address_size: 8, format: Format::Dwarf32, version: VERSION },
        Address::Symbol { symbol: 0, addend: 0 },
    );
    let string = |text: &str| LineString::String(text.into());
    let steps = LineEncoding { minimum_instruction_length: 4, ..LineEncoding::default() };
    let mut program = LineProgram::new(encoding, steps, string("."), None, string(&first), None);
    let directory = program.default_directory();
    let files: Vec<_> =
        lines.files.values().map(|file| program.add_file(string(&file_name(file)), directory, None)).collect();
    program.begin_sequence(Some(start));
    for &(offset, line) in rows {
        let row = program.row();
        (row.address_offset, row.line, row.column) = (offset as u64, 0, 0);
        if let Some(SourceLine { file, line, column }) = line {
            (row.file, row.line, row.column) = (files[file.index()], line.into(), column.into());
        }
        program.generate_row();
    }
    program.end_sequence(size);

    let mut dwarf = DwarfUnit::new(encoding);
    dwarf.unit.line_program = program;
    let root = dwarf.unit.get_mut(dwarf.unit.root());
    root.set(gimli::DW_AT_name, AttributeValue::String(first.into()));
    root.set(gimli::DW_AT_low_pc, AttributeValue::Address(start));
    root.set(gimli::DW_AT_high_pc, AttributeValue::Udata(size));
    let empty = DebugSection { id: SectionId::DebugInfo, bytes: EndianVec::new(LittleEndian), relocations: Vec::new() };
    let (mut sections, mut written) = (Sections::new(empty), Vec::new());
    dwarf.write(&mut sections).expect("the unit is valid, and a vector takes any bytes");
    let Ok(()) = sections.for_each(|id, section| {
        written.extend((!section.bytes.slice().is_empty()).then(|| DebugSection { id, ..section.clone() }));
        Ok::<_, std::convert::Infallible>(())
    });
    written
}
