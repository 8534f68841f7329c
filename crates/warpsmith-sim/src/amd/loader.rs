//! Loads a code object as the runtime does: segments, relocations, kernel descriptors and metadata.

use std::ops::Range;

use object::elf::{self, FileHeader64, NoteType, OsAbi, RelocationType};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget, SymbolKind};
use warpsmith_amdisa::{Descriptor, Gpu};

use super::lines::Lines;
use super::{CodeObject, Kernel, metadata};

/// Where address 0 of the file is loaded. The first pages end a 4 GiB block, so that a lost carry in an address
/// relative to the program counter shows.
pub const BASE: u64 = (0x7e00 << 32) - 0x2000;
/// Every launch allocates the segments anew.
const MAX_BYTES: u64 = 1 << 30;

const ELFOSABI_AMDGPU_HSA: OsAbi = OsAbi(64);

const NT_AMDGPU_METADATA: NoteType = NoteType(32);
const R_AMDGPU_ABS32_LO: RelocationType = RelocationType(1);
const R_AMDGPU_ABS32_HI: RelocationType = RelocationType(2);
const R_AMDGPU_ABS64: RelocationType = RelocationType(3);
const R_AMDGPU_RELATIVE64: RelocationType = RelocationType(13);

pub type File<'a> = ElfFile64<'a, LittleEndian>;

pub struct Segment {
    pub range: Range<u64>,
    /// What the file has of it. The rest is zeros, which take no memory until they are written.
    pub bytes: Vec<u8>,
    pub writable: bool,
    pub executable: bool,
}

/// The segment that holds `length` bytes at `address`, and their place in it.
fn locate(segments: &[Segment], address: u64, length: usize) -> Option<(usize, Range<usize>)> {
    let index = segments.iter().position(|segment| segment.range.contains(&address))?;
    let start = (address - segments[index].range.start) as usize;
    (start + length <= segments[index].bytes.len()).then_some((index, start..start + length))
}

fn malformed(error: object::Error) -> String {
    format!("not a well-formed code object: {error}")
}

pub fn load(bytes: &[u8]) -> Result<CodeObject, String> {
    let file = File::parse(bytes).map_err(malformed)?;
    let gpu = target(file.elf_header())?;
    let mut segments = segments(&file)?;
    relocate(&file, &mut segments)?;
    let symbols = || file.symbols().chain(file.dynamic_symbols()).filter(|symbol| !symbol.is_undefined());
    let loaded = |address: u64| BASE.wrapping_add(address);
    let functions = symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
    let mut functions: Vec<_> =
        functions.filter_map(|symbol| Some((loaded(symbol.address()), symbol.name().ok()?.to_owned()))).collect();
    functions.sort_unstable();
    let (mut signatures, mut kernels) = (Vec::new(), Vec::new());
    let modules: Vec<_> = metadata_notes(&file)?.into_iter().map(metadata::kernels).collect::<Result<_, _>>()?;
    for entry in modules.into_iter().flatten() {
        let symbol = file.dynamic_symbols().find(|symbol| symbol.name() == Ok(&entry.symbol));
        let found = symbol.and_then(|symbol| {
            let address = loaded(symbol.address());
            let (index, span) = locate(&segments, address, Descriptor::SIZE)?;
            Some((address, Descriptor::from_bytes(gpu, segments[index].bytes[span].try_into().ok()?)))
        });
        let (descriptor_address, descriptor) =
            found.ok_or_else(|| format!("the descriptor `{}` is not among the dynamic symbols", entry.symbol))?;
        entry.check_against(&descriptor)?;
        signatures.push(entry.signature);
        let (arguments, kernarg_bytes) = (entry.arguments, entry.kernarg_bytes);
        kernels.push(Kernel { descriptor, descriptor_address, arguments, kernarg_bytes });
    }
    Ok(CodeObject { gpu, lines: Lines::of(&file), segments, functions, signatures, kernels })
}

fn target(header: &FileHeader64<LittleEndian>) -> Result<Gpu, String> {
    let flags = header.e_flags(LittleEndian).0;
    if header.e_machine(LittleEndian) != elf::EM_AMDGPU || header.e_ident.os_abi != ELFOSABI_AMDGPU_HSA {
        return Err("this ELF file is not a code object for AMD's HSA runtime".to_owned());
    }
    if header.e_type(LittleEndian) != elf::ET_DYN {
        return Err("this object is not linked; `ld.lld -shared` makes a code object of it".to_owned());
    }
    let gpu = Gpu::from_elf_flags(flags)
        .ok_or_else(|| format!("the simulator does not know GPU number {:#x}", flags as u8))?;
    // The other syntax cannot express every instruction.
    Ok(gpu.with_feature("real-true16", true).unwrap_or(gpu))
}

fn segments(file: &File) -> Result<Vec<Segment>, String> {
    let mut segments: Vec<Segment> = Vec::new();
    for header in file.elf_program_headers().iter().filter(|header| header.p_type(LittleEndian) == elf::PT_LOAD) {
        let (start, size) = (header.p_vaddr(LittleEndian), header.p_memsz(LittleEndian));
        let initial =
            header.data(LittleEndian, file.data()).map_err(|()| "a segment lies beyond the end of the file")?;
        if start.saturating_add(size) > MAX_BYTES || initial.len() as u64 > size {
            return Err(format!("a segment is malformed, or ends beyond the limit of {MAX_BYTES} bytes"));
        }
        if segments.last().is_some_and(|last| last.range.end > BASE + start) {
            return Err("the segments overlap, or are out of order".to_owned());
        }
        let flags = header.p_flags(LittleEndian);
        let (writable, executable) = (flags.contains(elf::PF_W), flags.contains(elf::PF_X));
        segments.push(Segment {
            range: BASE + start..BASE + start + size,
            bytes: initial.into(),
            writable,
            executable,
        });
    }
    Ok(segments)
}

fn relocate(file: &File, segments: &mut [Segment]) -> Result<(), String> {
    for (place, relocation) in file.dynamic_relocations().into_iter().flatten() {
        let mut value = BASE.wrapping_add_signed(relocation.addend());
        if let (RelocationTarget::Symbol(index), Some(symbols)) = (relocation.target(), file.dynamic_symbol_table()) {
            let symbol = symbols.symbol_by_index(index).map_err(malformed)?;
            if symbol.is_undefined() {
                return Err(format!("the symbol `{}` is not defined", symbol.name().unwrap_or("?")));
            }
            value = value.wrapping_add(symbol.address());
        }
        let bytes = value.to_le_bytes();
        let bytes = match relocation.flags() {
            RelocationFlags::Elf { r_type: R_AMDGPU_ABS64 | R_AMDGPU_RELATIVE64 } => &bytes[..],
            RelocationFlags::Elf { r_type: R_AMDGPU_ABS32_LO } => &bytes[..4],
            RelocationFlags::Elf { r_type: R_AMDGPU_ABS32_HI } => &bytes[4..],
            other => return Err(format!("the runtime does not apply the relocation at {place:#x} ({other:?})")),
        };
        let (index, span) = locate(segments, BASE.wrapping_add(place), bytes.len())
            .ok_or_else(|| format!("the relocation at {place:#x} lies outside the segments"))?;
        segments[index].bytes[span].copy_from_slice(bytes);
    }
    Ok(())
}

/// A linker leaves one for each module.
fn metadata_notes<'a>(file: &File<'a>) -> Result<Vec<&'a [u8]>, String> {
    let mut notes = Vec::new();
    for header in file.elf_program_headers() {
        for note in header.notes(LittleEndian, file.data()).map_err(malformed)?.into_iter().flatten() {
            let note = note.map_err(malformed)?;
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian) == NT_AMDGPU_METADATA {
                notes.push(note.desc());
            }
        }
    }
    if notes.is_empty() { Err("the code object has no metadata note".to_owned()) } else { Ok(notes) }
}
