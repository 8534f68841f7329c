#!/usr/bin/env python3
"""Compile each file for the AMD GPU that its folder names, and set the code object against outside witnesses.

llvm-mc must assemble the text to the same code, descriptors and metadata, as must the relocatable object hold. llc's
descriptors and metadata must agree in all that does not depend on the code.
"""

import argparse
import io
import struct
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgpack  # type: ignore[import-untyped]
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import NoteSection, SymbolTableSection

from harness import Failure, call, report

TRIPLE = "amdgcn-amd-amdhsa"
REL64, REL32_LO, REL32_HI = 5, 10, 11
DESCRIPTOR_BYTES = 64
FIXED_FIELDS = {
    "argument size": (8, 0xFFFF_FFFF),
    "float and group modes": (48, 0xFFFF_F000),
    "exceptions": (52, 0xFF00_6000),
    "wave size and preloaded arguments": (56, 0xFFFF_0400),
}
"""The offset and bits in a descriptor. The others count registers and memory, or ask for inputs that the code uses."""
OWN_KEYS = {".sgpr_count", ".vgpr_count", ".agpr_count", ".sgpr_spill_count", ".vgpr_spill_count"}
OWN_KEYS |= {".private_segment_fixed_size", ".group_segment_fixed_size"}
"""llc moves some allocas to shared memory, so warpsmith may need less of that."""


@dataclass
class Elf:
    file: ELFFile
    symbols: dict[str, tuple[int, int]]
    """The section and the value."""

    @classmethod
    def read(cls, path: Path) -> "Elf":
        file = ELFFile(io.BytesIO(path.read_bytes()))
        table = file.get_section_by_name(".symtab")
        assert isinstance(table, SymbolTableSection)
        return cls(file, {it.name: (it["st_shndx"], it["st_value"]) for it in table.iter_symbols() if it.name})

    def section(self, name: str) -> tuple[int, bytes]:
        section = self.file.get_section_by_name(name)
        return (section["sh_addr"], section.data()) if section else (0, b"")

    def descriptors(self) -> dict[str, bytes]:
        start, data = self.section(".rodata")
        places = {name: value - start for name, (_, value) in self.symbols.items() if name.endswith(".kd")}
        return {name: data[place : place + DESCRIPTOR_BYTES] for name, place in places.items()}

    def metadata(self) -> Any:
        notes = self.file.get_section_by_name(".note")
        assert isinstance(notes, NoteSection)
        return msgpack.unpackb(next(notes.iter_notes())["n_descdata"])

    def header(self) -> tuple[int, int]:
        return self.file["e_flags"], self.file["e_ident"]["EI_ABIVERSION"]

    def relocated(self, name: str, linked: "Elf") -> bytes:
        """A section of this relocatable object, with everything at the addresses that it has in `linked`."""
        data, relocations = bytearray(self.section(name)[1]), self.file.get_section_by_name(".rela" + name)
        if not isinstance(relocations, RelocationSection):
            return bytes(data)
        table = self.file.get_section(relocations["sh_link"])
        assert isinstance(table, SymbolTableSection)
        for relocation in relocations.iter_relocations():
            symbol, offset = table.get_symbol(relocation["r_info_sym"]), relocation["r_offset"]
            target = linked.section(self.file.get_section(symbol["st_shndx"]).name)[0] + symbol["st_value"]
            distance = struct.pack("<q", target + relocation["r_addend"] - linked.section(name)[0] - offset)
            value = {REL64: distance, REL32_LO: distance[:4], REL32_HI: distance[4:]}[relocation["r_info_type"]]
            data[offset : offset + len(value)] = value
        return bytes(data)


def against_object(ours: Elf, other: Elf) -> Iterator[str]:
    for name in (".text", ".rodata"):
        if other.relocated(name, ours) != ours.section(name)[1]:
            yield name
    if other.metadata() != ours.metadata():
        yield "metadata"
    if other.header() != ours.header():
        yield "header"


def differences(ours: Any, theirs: Any, path: str) -> Iterator[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in sorted((ours.keys() | theirs.keys()) - OWN_KEYS):
            yield from differences(ours.get(key), theirs.get(key), path + key)
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif ours != theirs:
        yield f"{path}: {ours!r:.60} and not {theirs!r:.60}"


def against_llc(ours: Elf, theirs: Elf) -> Iterator[str]:
    yield from differences(ours.header(), theirs.header(), "header")
    yield from differences(ours.metadata(), theirs.metadata(), "")
    yield from differences(fixed_fields(ours), fixed_fields(theirs), "")


def fixed_fields(elf: Elf) -> dict[str, int]:
    return {
        f"{name}: {field}": struct.unpack_from("<I", descriptor, offset)[0] & mask
        for name, descriptor in elf.descriptors().items()
        for field, (offset, mask) in FIXED_FIELDS.items()
    }


def problems(tool: str, ir: Path, work: Path) -> Iterator[str]:
    gpu, text, out = ir.parent.name, work / "out.s", work / "out.o"

    def made_by(*command: str | Path) -> Elf:
        call(*command, "-o", out)
        return Elf.read(out)

    ours = made_by(tool, "compile", ir, "--target", gpu, "--emit", "obj")
    call(tool, "compile", ir, "--target", gpu, "-o", text)
    flags = [f"-mcpu={gpu}", "-filetype=obj"]
    assembled = made_by("llvm-mc-22", f"-triple={TRIPLE}", *flags, text)
    yield from (f"llvm-mc gives another {part}" for part in against_object(ours, assembled))
    relocatable = made_by(tool, "llc", f"-mtriple={TRIPLE}", *flags, ir)
    yield from (f"the relocatable object has another {part}" for part in against_object(ours, relocatable))
    yield from against_llc(ours, made_by("llc-22", "-O3", f"-mtriple={TRIPLE}", *flags, ir))


def all_problems(tool: str, ir: Path, work: Path) -> list[str]:
    try:
        return list(problems(tool, ir, work))
    except Failure as error:
        return [str(error)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--tool", default="target/release/warpsmith")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        sys.exit(report((ir, all_problems(args.tool, ir, Path(work))) for ir in args.files))


if __name__ == "__main__":
    main()
