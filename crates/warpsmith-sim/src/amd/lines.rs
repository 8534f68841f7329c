//! Finds the source line of an instruction in a code object's DWARF line table.

use addr2line::Context;
use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian, SectionId};
use object::{Object, ObjectSection};
use warpsmith_ir::SourcePlace;

use super::loader::File;

/// The debug sections, which are parsed only when a kernel faults.
pub struct Lines(Vec<(String, Vec<u8>)>);

impl Lines {
    pub fn of(file: &File) -> Lines {
        let named = file.sections().filter_map(|section| Some((section.name().ok()?, section.data().ok()?)));
        let mut sections: Vec<(String, Vec<u8>)> = Vec::new();
        for (name, data) in named {
            if SECTIONS.iter().any(|id| id.name() == name) && sections.iter().all(|section| section.0 != name) {
                sections.push((name.to_owned(), data.to_vec()));
            }
        }
        Lines(sections)
    }

    /// `None` too if the tables are malformed: the fault matters more.
    pub fn find(&self, address: u64) -> Option<SourcePlace> {
        let section = |id: SectionId| {
            let data = self.0.iter().find(|section| section.0 == id.name()).map_or(&[][..], |section| &section.1);
            Ok::<_, ()>(EndianSlice::new(data, LittleEndian))
        };
        let context = Context::from_dwarf(Dwarf::load(section).ok()?).ok()?;
        let found = context.find_location(address).ok()??;
        Some(SourcePlace { path: found.file?.to_owned(), line: found.line?, column: found.column.unwrap_or(0) })
    }
}

const SECTIONS: [SectionId; 9] = [
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugInfo,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
];
