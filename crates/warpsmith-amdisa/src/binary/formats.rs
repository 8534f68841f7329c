//! The bits that tell the formats apart, and where each keeps its opcode.

use super::{Bits, Field};
use crate::{Format, Generation, Gpu, Opcode};

/// The top six bits of the first dword, which identify most formats.
pub(super) const MAJOR: Field = Field(26, 6);
pub(super) const VOPD: u32 = 0b110010;

/// A scaled MFMA instruction is a prefix with this top half, followed by the unscaled instruction.
pub(super) const SCALE_PREFIX: (Field, u32) = (Field(16, 16), 0xd3ac);
/// What the table adds to the number of a scaled instruction, which tells it from the unscaled one.
pub(super) const SCALED: u16 = 128;

pub(super) struct Header {
    /// The first dword has these bits under `mask`.
    pattern: u32,
    mask: u32,
    opcode: Field,
    /// Where the opcode's top bit lies, if it is apart from the others.
    top_bit: Option<u32>,
}

impl Header {
    /// A format whose first dword starts with the `length` bits of `prefix`.
    const fn new(prefix: u32, length: u32, opcode: Field) -> Header {
        Header { pattern: prefix << (32 - length), mask: u32::MAX << (32 - length), opcode, top_bit: None }
    }

    /// The same, with `value` in the bits of `mask` from `position` on.
    const fn and(self, position: u32, mask: u32, value: u32) -> Header {
        Header { pattern: self.pattern | value << position, mask: self.mask | mask << position, ..self }
    }

    fn read(&self, bits: &Bits<true>) -> u16 {
        (bits.get(self.opcode) | self.top_bit.map_or(0, |position| bits.get(Field::bit(position)) << self.opcode.1))
            as u16
    }

    #[inline]
    pub fn write(&self, bits: &mut Bits<false>, number: u16) {
        bits.0 = self.pattern.into();
        bits.fixed(self.opcode, number.into());
        if let Some(position) = self.top_bit {
            bits.fixed(Field::bit(position), (number >> self.opcode.1).into());
        }
    }
}

#[inline]
pub(super) fn header(gpu: Gpu, format: Format) -> Header {
    use Generation::*;
    let flat = |segment: u32| match gpu.generation {
        Gfx12 => Header::new(0b111011, 6, Field(14, 8)).and(24, 3, segment),
        Gfx11 => Header::new(0b110111, 6, Field(18, 7)).and(16, 3, segment),
        _ => Header::new(0b110111, 6, Field(18, 7)).and(14, 3, segment),
    };
    match (format, gpu.generation) {
        (Format::Sop1, _) => Header::new(0b1_0111_1101, 9, Field(8, 8)),
        (Format::Sopc, _) => Header::new(0b1_0111_1110, 9, Field(16, 7)),
        (Format::Sopp, _) => Header::new(0b1_0111_1111, 9, Field(16, 7)),
        (Format::Sopk, _) => Header::new(0b1011, 4, Field(23, 5)),
        (Format::Sop2, _) => Header::new(0b10, 2, Field(23, 7)),
        (Format::Vop1, _) => Header::new(0b011_1111, 7, Field(9, 8)),
        (Format::Vopc, _) => Header::new(0b011_1110, 7, Field(17, 8)),
        (Format::Vop2, _) => Header::new(0b0, 1, Field(25, 6)),
        (Format::Vop3, Gfx6 | Gfx7) => Header::new(0b110100, 6, Field(17, 9)),
        (Format::Vop3, Gfx10 | Gfx11 | Gfx12) => Header::new(0b110101, 6, Field(16, 10)),
        (Format::Vop3, _) => Header::new(0b110100, 6, Field(16, 10)),
        (Format::Vop3p, Gfx10 | Gfx11 | Gfx12) => Header::new(0b1100_1100, 8, Field(16, 7)),
        (Format::Vop3p, _) => Header::new(0b1_1010_0111, 9, Field(16, 7)),
        (Format::Smem, Gfx6 | Gfx7) => Header::new(0b11000, 5, Field(22, 5)),
        (Format::Smem, Gfx10 | Gfx11) => Header::new(0b111101, 6, Field(18, 8)),
        (Format::Smem, Gfx12) => Header::new(0b111101, 6, Field(13, 6)),
        (Format::Smem, _) => Header::new(0b110000, 6, Field(18, 8)),
        (Format::Ds, _) => Header::new(0b110110, 6, Field(gds_position(gpu) + 1, 8)),
        (Format::Mubuf | Format::Mtbuf, Gfx12) => {
            Header::new(0b110001, 6, Field(14, 7)).and(21, 1, (format == Format::Mtbuf).into())
        }
        (Format::Mubuf, _) => Header::new(0b111000, 6, Field(18, 8)),
        (Format::Mtbuf, Gfx6 | Gfx7) => Header::new(0b111010, 6, Field(16, 3)),
        (Format::Mtbuf, Gfx10) => Header { top_bit: Some(53), ..Header::new(0b111010, 6, Field(16, 3)) },
        (Format::Mtbuf, _) => Header::new(0b111010, 6, Field(15, 4)),
        (Format::Flat, _) => flat(0),
        (Format::Scratch, _) => flat(1),
        (Format::Global, _) => flat(2),
    }
}

/// Whether the GPU has the layouts of gfx8, from which gfx10 went back to older ones.
#[inline]
fn follows_gfx8(gpu: Gpu) -> bool {
    (Generation::Gfx8..Generation::Gfx10).contains(&gpu.generation)
}

#[inline]
pub(super) fn gds_position(gpu: Gpu) -> u32 {
    if follows_gfx8(gpu) { 16 } else { 17 }
}

/// What is added to the number of an opcode of format `own` when it is encoded as `used`.
#[inline]
pub(super) fn vop3_base(gpu: Gpu, own: Format, used: Format) -> u16 {
    match own {
        _ if own == used => 0,
        Format::Vop2 => 256,
        Format::Vop1 if follows_gfx8(gpu) => 320,
        Format::Vop1 => 384,
        _ => 0,
    }
}

/// The format of the instruction in `bits`, and its opcode.
pub(super) fn identify(gpu: Gpu, bits: &Bits<true>) -> Option<(Format, Opcode)> {
    use Format::*;
    // A longer prefix comes before the shorter one that it extends.
    let formats =
        [Vop1, Vopc, Vop2, Sop1, Sopc, Sopp, Sopk, Sop2, Vop3p, Vop3, Smem, Ds, Mubuf, Mtbuf, Flat, Scratch, Global];
    let matches = |&format: &Format| {
        let header = header(gpu, format);
        bits.0 as u32 & header.mask == header.pattern && (format != Vop3p || gpu.generation > Generation::Gfx8)
    };
    let format = formats.into_iter().find(matches)?;
    let number = header(gpu, format).read(bits);
    let owners: &[Format] = if format == Vop3 { &[Vop3, Vopc, Vop2, Vop1] } else { &[format] };
    let numbered = |&own: &Format| Opcode::numbered(gpu, own, number.checked_sub(vop3_base(gpu, own, format))?);
    Some((format, owners.iter().find_map(numbered)?))
}
